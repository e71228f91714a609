"""Turns a visit's latest state into the next frame for its browser."""

import ctypes
import platform
import threading
import time
import uuid
from collections.abc import Callable
from contextlib import suppress
from dataclasses import astuple, replace
from typing import TYPE_CHECKING, Any

import numpy as np
from fastapi import HTTPException

from ..recordings.errors import NavLensError
from ..recordings.geometry import transform, unproject
from ..recordings.recording import Recording
from ..viewers import layers, panels, pictures
from ..viewers.filmstrip import filmstrip
from ..viewers.focus import Focus, Look
from ..viewers.occupancy import Occupancy, Slice
from ..viewers.reconstruction import Reconstruction
from ..viewers.space import Space
from ..viewers.track import CONFIDENCE, Track
from . import panes, status
from .family import Member
from .inquiry import Inquiry
from .library import Library
from .story import story
from .visit import Visit

if TYPE_CHECKING:  # the first frame is a still, which need not wait for the viewers' libraries
    from ..viewers.rerun_view import RerunView
    from ..viewers.viser_view import ViserView

STILL_WIDTH = 640
HURRIED_S, UNHURRIED_S = 0.15, 4.0  # a frame's share of a long reconstruction


class Shown:
    """What is built up for the recording on screen, and dropped with it."""

    def __init__(self, recording: Recording) -> None:
        self.track = Track(recording)
        self.cloud, self.occupancy = Reconstruction(self.track), Occupancy(self.track)
        self.id = uuid.uuid4().hex
        self._rerun: RerunView | None = None
        self.plan: pictures.FloorPlan | None = None
        self.awaits_plan = bool(recording.header.simulator)

    def fetch_plan(self, library: Library) -> None:
        header, truth = self.track.recording.header, self.track.recording.without_image(0).truth
        self.plan = truth and library.floor_plan(header.scene, header.up, float(truth.position[1]))
        self.awaits_plan = False

    @property
    def rerun(self) -> RerunView:
        from ..viewers.rerun_view import RerunView

        self._rerun = self._rerun or RerunView(self.track, self.id)
        return self._rerun

    def close(self) -> None:
        if self._rerun:
            self._rerun.close()


class Screen:
    def __init__(self, visit: Visit) -> None:
        self.visit = visit
        self.look = Look()
        self.plot = CONFIDENCE
        self.rerun_height = 0  # in pixels, once that viewer has started
        self.viser: ViserView | None = None
        self.shown: Shown | None = None
        self.selected = np.empty(0, int)  # the ids of the tokens that the last frame showed as selected
        self._sent: object = None
        self._unbuilt: object = None  # the state of the last frame whose reconstruction was partial
        self._parts: dict[str, Any] = {}  # what the browser has of the parts that seldom change
        self._stamp = 0
        self._lock = threading.Lock()

    def select(self, kind: str, value: Any) -> None:
        """A camera is entered. Anything else opens the drawer, if that is shut."""
        if kind == "camera":
            self.visit.cursor.seek(value, len(self.visit.recording) - 1)
            self.look = replace(self.look, camera="eye")
            return
        self.visit.member.inquiry.pick = kind, value
        if kind and self.look.pane in ("", "geometry"):
            self.look = replace(self.look, pane="selection")

    def stale(self) -> bool:
        """Whether the browser would see something new. Cheap enough to ask many times a second."""
        return self.visit.is_behind or self._key() != self._sent

    def frame(self) -> dict[str, Any]:
        """Update the 3D view, and return all else that the page needs."""
        with self._lock:
            self.visit.catch_up()
            self._sent = self._key()
            frame, look = status.describe(self.visit), self.look
            frame["flags"] |= {"pane": look.pane, "camera": look.camera}
            try:
                return frame | self._draw(self.visit.member, look, frame["flags"])
            except (LookupError, ValueError, TypeError) as error:
                notice = f"This recording cannot be drawn, as its layers do not fit together ({error})."
                return frame | {"notice": notice, "step": 0, "last": 0, "parts": {}, "present": {}}

    def close(self) -> None:
        with self._lock:
            self._replace(None)

    def _key(self) -> object:
        visit, member = self.visit, self.visit.member
        inquiry, last = member.inquiry, len(member.recording) - 1
        views = self.look, self.plot, self.rerun_height, self.viser
        asked = inquiry.pick, inquiry.lab_settings, inquiry.lab_resets, member.branches
        work = visit.background.started, astuple(visit.background.job)
        return member, last, visit.cursor.at(last), views, asked, work, status.describe(visit)

    def _has_time(self) -> Callable[[], bool]:
        """Whether this frame may go on building. Each partial one costs the browser a paint.

        So a frame hurries only if it has something else to show, or the user has since asked for more.
        """
        started, most_s = time.monotonic(), UNHURRIED_S if self._unbuilt == self._sent else HURRIED_S

        def has_time() -> bool:
            spent_s = time.monotonic() - started
            return spent_s < HURRIED_S or (spent_s < most_s and self._key() == self._sent)

        return has_time

    def _replace(self, shown: Shown | None) -> None:
        if self.shown is not None:
            self.shown.close()
            _return_free_memory()
        self.shown = shown

    def _draw(self, member: Member, look: Look, flags: dict[str, Any]) -> dict[str, Any]:
        shown, recording = self.shown, member.recording
        is_elsewhere = shown is None or shown.track.recording.header.scene != recording.header.scene
        if shown is None or shown.track.recording is not recording:
            self._replace(shown := Shown(recording))
        if shown.awaits_plan and not (
            is_elsewhere and len(recording) > 1
        ):  # drawing it would hold up a replay
            shown.fetch_plan(self.visit.library)
        track = shown.track
        track.catch_up()
        index = self.visit.cursor.at(len(track) - 1)
        is_still = not flags["playing"] and not flags["growing"]
        focus = panes.focus_on(member, track, index, look, is_still)
        self.selected, step = focus.selection.ids, focus.step
        frame: dict[str, Any] = {"recording": shown.id, "step": index, "last": len(track) - 1}
        frame |= {"pick": member.inquiry.pick, "size": recording.image_size}
        has_cells = "occupancy" in look.layers or look.pane == "geometry"
        cells = shown.occupancy.slice(index, look.height_m) if has_cells else None

        if viser := self.viser:
            self._stamp = frame["stamp"] = self._stamp + 1
            viser.draw(focus, self._space(shown, member.inquiry, focus, cells), self._stamp)
            flags["built"] = not shown.awaits_plan and (look.points != "all" or shown.cloud.steps > index)
        if shown.awaits_plan:
            self._sent = None
        plots = track.plots()
        plot = self.plot if self.plot in plots else next(iter(plots), self.plot)
        if self.rerun_height and not look.presenting:
            frame["rrd"] = shown.rerun.draw(focus, plot, self.rerun_height)
        elif camera := pictures.camera(focus, STILL_WIDTH):
            frame["still"] = pictures.data_url(camera)

        parts: dict[str, Any] = panels.step_panels(focus, plot, self.visit.moments)
        parts |= panes.panes(member, focus, cells, is_still)
        if look.presenting:
            run = self.visit.stage.run
            is_live = run is not None and run.recording is recording
            parts["said"] = parts["words"]
            parts["told"] = story(
                member, focus, run.stop_reason if run and is_live else recording.stop_reason
            )
        parts["map"] = panels.map_backdrop(track, shown.plan)
        parts["film"] = filmstrip(focus) | {"recording": shown.id}
        frame["parts"] = {name: part for name, part in parts.items() if part != self._parts.get(name)}
        others = {
            "signals": plots,
            "space": recording.has_estimated_poses or step.truth,
            "plan": shown.plan,
            "relatives": focus.relatives,
        }
        others |= {"reference": recording.header.reference_path, "target": recording.header.goal_position}
        frame["present"] = layers.present(recording, step) | {
            name: bool(value) for name, value in others.items()
        }
        self._parts |= parts
        return frame

    def _space(self, shown: Shown, inquiry: Inquiry, focus: Focus, cells: Slice | None) -> Space:
        look, step, track = focus.look, focus.step, focus.track
        points, colors, is_person = shown.cloud.of_frame(step, look.confidence)
        space = Space(
            points[~is_person],
            colors[~is_person],
            points[is_person],
            shown.plan,
            cells,
            voxel_m=shown.cloud.voxel_m,
        )
        if look.points == "all":
            shown.cloud.grow(step.index, self._has_time())
            if shown.cloud.steps <= step.index:
                self._unbuilt, self._sent = self._sent, None
            points, colors = shown.cloud.at(step.index, look.confidence)
            space = replace(space, points=points, colors=colors)
        if "true-points" in look.layers and step.truth:
            with suppress(NavLensError):  # the Geometry pane says why there is no true depth
                depth_m = inquiry.world.view(step.index).depth_m
                local = unproject(depth_m, track.recording.header.hfov_deg)
                space = replace(
                    space, true_points=transform(step.truth.world_from_camera, local[depth_m > 0])
                )
        if "global-points" in look.layers and (found := panes.explanation(inquiry, step.index)):
            previous = track.estimated_camera(track.recording.without_image(max(step.index - 1, 0)))
            if previous is not None:
                space = replace(space, global_points=transform(previous, found.global_points))
        return space


def _return_free_memory() -> None:
    """glibc keeps what each thread frees for that thread, which after a dozen homes is half a gigabyte."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)


def screen_of(screens: dict[str, Screen], visit_id: str) -> Screen:
    if visit_id not in screens:
        raise HTTPException(404)
    return screens[visit_id]
