"""Records a user's own agent, on a thread of its own."""

from __future__ import annotations

import atexit
import secrets
import tempfile
import threading
import time
from collections import deque
from pathlib import Path
from typing import Any, Callable

from . import axes, given
from .assembly import Assembler
from .codec import StoredStep
from .errors import NavLensError
from .folders import new_recording_path
from .schema import Action, Header, Step, lens_fields
from .streaming import Parcel, courier
from .writer import Writer, make_room

BACKLOG = 8  # steps that may wait for the disk, and that a kill can lose
POLL_S = 0.01  # waking the writer would cost the caller more than copying a picture does


class Recorder:
    """One episode, to a file, to a running NavLens, or both. docs/own-agent.md describes every argument."""

    def __init__(
        self,
        path: str | Path | None = None,
        instruction: str = "",
        *,
        viewer: str | None = None,
        agent: str = "",
        scene: str = "",
        simulator: str = "",
        episode_id: Any = "",
        goal: Any = None,
        reference_path: Any = None,
        success_m: float = 3.0,
        step_m: float = Header.step_m,
        turn_deg: float = Header.turn_deg,
        depth_is_estimated: bool = False,
        **camera: Any,
    ) -> None:
        self._assembler = Assembler(instruction=instruction, **camera)
        world = axes.WORLDS[self._assembler.up]
        names = {"agent": agent, "scene": scene, "simulator": simulator, "episode_id": episode_id}
        sizes = {"success_m": success_m, "step_m": step_m, "turn_deg": turn_deg}
        self._facts: dict[str, Any] = {
            **{name: given.text(value) for name, value in names.items()},
            **{name: given.number(name, value) for name, value in sizes.items()},
            "camera_height_m": self._assembler.camera_height_m,
            "depth_source": "estimated" if depth_is_estimated else "recorded",
        }
        if goal is not None:
            self._facts["goal_position"] = (world @ given.finite("goal", goal, (3,))).tolist()
        if reference_path is not None:
            points = given.finite("reference_path", reference_path, (None, 3))
            self._facts["reference_path"] = (points @ world.T).tolist()

        sender = None if viewer is None else courier(viewer)
        is_spool = path is None and sender is not None
        if is_spool:
            path = Path(tempfile.mkdtemp(prefix="navlens-")) / f"{secrets.token_hex(3)}.mcap"
        self.path = Path(path or new_recording_path(scene or agent or "agent")).expanduser().absolute()
        make_room(self.path)
        label = f"{agent}-{episode_id}" if is_spool else self.path.stem
        self._parcel = Parcel(self.path, new_recording_path(label.strip("-") or "agent").name, is_spool)
        self._sender = sender
        self._queue: deque[Callable[[], Step]] = deque()
        self._writer: Writer | None = None
        self._error: Exception | None = None
        self._last_action: int | None = None
        self._is_closed = False
        self._thread = threading.Thread(target=self._write, name="navlens-recorder", daemon=True)
        self._thread.start()
        atexit.register(self.close)

    def step(self, **layers: Any) -> None:
        """One observation and the action taken from it. It takes the arguments of `Assembler.take`."""
        if self._is_closed:
            raise NavLensError(f"{self.path.name} is closed. Make a new Recorder for each episode.")
        if self._error:
            raise self._error
        self._queue.append(self._assembler.take(**layers))
        while len(self._queue) > BACKLOG:
            time.sleep(0.001)

    def close(self, stop_reason: str | None = None) -> None:
        """Finish the file. By default the reason is "stop" after action 0, and otherwise "ended"."""
        if self._is_closed:
            return
        self._is_closed = True
        atexit.unregister(self.close)
        self._thread.join()
        try:
            if self._error:
                raise self._error
            reason = stop_reason or ("stop" if self._last_action == Action.STOP else "ended")
            self._opened().close(given.text(reason))
        finally:
            self._parcel.is_finished = True

    def wait(self, timeout_s: float | None = None) -> bool:
        """After `close`: wait until the viewer has every step. False if it refused, or the time ran out."""
        return self._sender is None or (self._parcel.settled.wait(timeout_s) and self._parcel.is_delivered)

    def __enter__(self) -> Recorder:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        self.close(reason_of(error))

    def _opened(self) -> Writer:
        """The header waits for the first step, whose picture gives the intrinsics their scale."""
        if self._writer is None:
            self._writer = Writer(self.path, Header(**self._facts, **lens_fields(self._assembler.lens)))
            if self._sender:
                self._sender.add(self._parcel)
        return self._writer

    def _write(self) -> None:
        while not self._is_closed or self._queue:
            if not self._queue:
                time.sleep(POLL_S)
                continue
            finish = self._queue.popleft()
            try:
                if self._error is None:
                    step = finish()
                    self._opened().append(StoredStep.of(step))
                    self._last_action = step.action
            except Exception as error:  # the caller's next call raises it
                self._error = error


def reason_of(error: BaseException | None) -> str | None:
    """The stop reason of an episode that this cut short."""
    if error is None:
        return None
    return "error" if isinstance(error, Exception) else "user"
