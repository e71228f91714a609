"""Turns a visit's latest state into the next frame for its browser."""

import threading
from typing import Any

from ..recordings.recording import Recording
from ..viewers import layers, panels, pictures
from ..viewers.reconstruction import Reconstruction
from ..viewers.rerun_view import RerunView
from ..viewers.track import CONFIDENCE, Track
from ..viewers.viser_view import ViserView
from . import status
from .library import Library
from .visit import Visit

RECONSTRUCTION_BUDGET_S = 0.3  # a frame's share: a long recording builds up over several


class Shown:
    """What is built up for the recording on screen, and dropped with it."""

    def __init__(self, recording: Recording, library: Library) -> None:
        self.track = Track(recording)
        self.cloud = Reconstruction(self.track)
        self.rerun = RerunView(self.track)
        header, truth = recording.header, recording.without_image(0).truth
        self.plan = truth and library.floor_plan(header.scene, header.up, float(truth.position[1]))


class Screen:
    def __init__(self, visit: Visit) -> None:
        self.visit = visit
        self.layers: frozenset[str] = frozenset()
        self.plot = CONFIDENCE
        self.rerun_height = 0  # in pixels, once that viewer has started
        self.viser: ViserView | None = None
        self._shown: Shown | None = None
        self._sent: object = None
        self._parts: dict[str, Any] = {}  # what the browser has of the parts that seldom change
        self._stamp = 0
        self._lock = threading.Lock()

    def stale(self) -> bool:
        """Whether the browser would see something new. Cheap enough to ask many times a second."""
        return self._key() != self._sent

    def frame(self) -> dict[str, Any]:
        """Update the 3D view, and return all else that the page needs."""
        with self._lock:
            self._sent = self._key()
            frame, recording = status.describe(self.visit), self.visit.recording
            try:
                return frame | self._draw(recording)
            except (LookupError, ValueError, TypeError) as error:
                notice = f"This recording cannot be drawn, as its layers do not fit together ({error})."
                return frame | {"notice": notice, "step": 0, "last": 0, "parts": {}, "present": {}}

    def close(self) -> None:
        with self._lock:
            self._replace(None)

    def _key(self) -> object:
        recording = self.visit.recording
        last = len(recording) - 1
        views = self.layers, self.plot, self.rerun_height, self.viser
        return recording, last, self.visit.cursor.at(last), views, status.describe(self.visit)

    def _replace(self, shown: Shown | None) -> None:
        if self._shown is not None:
            self._shown.rerun.close()
        self._shown = shown

    def _draw(self, recording: Recording) -> dict[str, Any]:
        shown = self._shown
        if shown is None or shown.track.recording is not recording:
            self._replace(shown := Shown(recording, self.visit.library))
        track = shown.track
        track.catch_up()
        index = self.visit.cursor.at(len(track) - 1)
        step, attention = recording[index], "patch-attention" in self.layers
        frame: dict[str, Any] = {"recording": shown.rerun.id, "step": index, "last": len(track) - 1}

        if viser := self.viser:
            shown.cloud.grow(index, RECONSTRUCTION_BUDGET_S)
            if shown.cloud.steps <= index:
                self._sent = None
            self._stamp = frame["stamp"] = self._stamp + 1
            viser.draw(track, index, shown.cloud.at(index), shown.plan, self.layers, self._stamp)
        plots = track.plots()
        plot = self.plot if self.plot in plots else next(iter(plots), self.plot)
        if self.rerun_height:
            frame["rrd"] = shown.rerun.draw(index, plot, attention, self.rerun_height)
        elif camera := pictures.camera(step, attention):
            frame["still"] = pictures.data_url(camera)

        parts: dict[str, Any] = panels.step_panels(track, index, plot, self.visit.moments)
        parts["map"] = panels.map_backdrop(track, shown.plan)
        frame["parts"] = {name: part for name, part in parts.items() if part != self._parts.get(name)}
        others = {"signals": plots, "space": track.pose(step), "plan": shown.plan}
        others |= {"reference": recording.header.reference_path, "target": recording.header.goal_position}
        frame["present"] = layers.present(step) | {name: bool(value) for name, value in others.items()}
        self._parts = parts
        return frame
