"""A live feed that is recorded on a thread of its own, with an agent's suggestions once it is instructed."""

import logging
import threading
import time
from collections.abc import Callable

import numpy as np

from ..agent.protocol import Agent, check_instruction
from ..importers.footage.feeds import Feed
from ..importers.footage.frames import Footage, Frame
from ..recordings.errors import NavLensError
from ..recordings.folders import new_recording_path
from ..recordings.recording import Recording
from .surveying import Method
from .watching import Watcher

MAX_STEPS_PER_S = 5
MAX_STEPS = 1500  # in one recording. The feed then goes on in a new one


class Spectator:
    def __init__(
        self, feed: Feed, method: Method, hfov_deg: float | None, new_agent: Callable[[], Agent]
    ) -> None:
        self.feed, self._method, self._new_agent = feed, method, new_agent
        self._hfov_deg = hfov_deg
        self.state, self.error = "running", ""
        self.recording: Recording | None = None
        self._instruction = ""
        self._watcher: Watcher | None = None
        self._is_single = False
        self._thread = threading.Thread(target=self._work, name="navlens-spectator", daemon=True)
        self._thread.start()

    @property
    def status(self) -> str:
        doing = {"paused": "Paused", "stopped": "The video has ended", "failed": "Failed"}.get(self.state)
        doing = doing or self.feed.trouble or ("Suggesting moves" if self._instruction else "Watching")
        return f"{doing} · {self.feed.dropped:,} frames dropped"

    def go(self, text: str) -> None:
        if self.state in ("stopped", "failed"):
            raise NavLensError("This stream has ended. Reset to start it again.")
        self._instruction = check_instruction(text) if text.strip() else self._instruction
        self.state, self._is_single = "running", False

    def step(self, text: str) -> None:
        self.go(text)
        self._is_single = True

    def pause(self) -> None:
        self.state = "paused" if self.state == "running" else self.state

    def stop(self) -> None:
        """Drop the instruction, and go on watching."""
        self._instruction = ""

    def close(self) -> None:
        self.state = "closed"
        self.feed.close()
        self._thread.join()

    def _work(self) -> None:
        try:
            self._new_watcher((4, 3)).close("user")  # loads the models, before a video starts to play
            self.feed.start()
            while self.state in ("running", "paused"):
                due = time.monotonic() + 1 / MAX_STEPS_PER_S
                rgb = self.feed.take(1 / MAX_STEPS_PER_S) if self.state == "running" else None
                if rgb is not None:
                    self._add(rgb)
                elif self.feed.has_ended and self.state == "running":
                    self.state, self.error = "failed" if self.feed.error else "stopped", self.feed.error
                time.sleep(max(due - time.monotonic(), 0))
        except Exception as error:
            if not isinstance(error, NavLensError):
                logging.getLogger(__name__).exception("A live stream failed.")
            self.error = str(error) if isinstance(error, NavLensError) else f"Unexpected error: {error!r}"
            self.state = "failed"
        self.feed.close()
        if self._watcher:
            self._watcher.close({"stopped": "ended", "failed": "error"}.get(self.state, "user"))

    def _add(self, rgb: np.ndarray) -> None:
        """A recording has an agent from its first step, or never, so an instruction begins a new one."""
        watcher, text = self._watcher, self._instruction
        is_full = watcher and len(watcher.recording or ()) >= MAX_STEPS
        if not watcher or is_full or bool(watcher.instruction) != bool(text):
            if watcher:
                watcher.close("ended")
            watcher = self._watcher = self._new_watcher(rgb.shape[1::-1], text)
        elif text != watcher.instruction:
            watcher.instruct(text)
        watcher.add(Frame(rgb))
        self.recording = watcher.recording
        if self._is_single:
            self.pause()

    def _new_watcher(self, size: tuple[int, ...], text: str = "") -> Watcher:
        footage = Footage(self.feed.name, instruction=text, lens=self._hfov_deg)
        agent = self._new_agent() if text else None
        return Watcher(footage, size, self._method, agent, new_recording_path("stream"))
