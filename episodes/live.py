"""An episode that a person steers while it runs on a thread of its own."""

import logging
import threading
from collections import deque
from contextlib import suppress
from typing import Literal

from ..agent.protocol import check_instruction
from ..recordings.errors import NavLensError
from ..recordings.recording import Recording
from ..recordings.schema import Action
from .breakpoints import breakpoint_hit
from .loop import Episode
from .turns import Turns

State = Literal["ready", "running", "paused", "stopped", "failed", "closed"]
MAX_WAITING_STEPS = 2  # a held key repeats faster than the agent steps, and must not build a backlog
TURN_POLL_S = 0.05


class LiveRun:
    """Every control but `close` returns at once, and takes effect after the step in progress."""

    def __init__(self, episode: Episode, turns: Turns | None = None) -> None:
        self.episode, self._turns = episode, turns or Turns(1)
        self.place_in_line = 0  # while other runs take up the machine
        self.state: State = "ready"
        self.error: str | None = None
        self.stop_reason: str | None = None  # in state "stopped": "stop", "gave_up", "max_steps" or "user"
        self.breakpoints: frozenset[str] = frozenset()  # of `BREAKPOINTS`
        self.paused_by: str | None = None  # the one that it has paused at
        self._checked_step = -1
        self._instruction = ""
        self._instruction_is_new = self._instruction_has_ended = False
        self._waiting: deque[int | None] = deque()  # single steps: a driver's action, or None for the agent's
        self._stepping = False
        self._changed = threading.Condition()
        self._thread = threading.Thread(target=self._work, name="navlens-live", daemon=True)
        self._thread.start()

    @property
    def recording(self) -> Recording:
        return self.episode.recording

    def instruct(self, text: str) -> None:
        """Set the instruction for the next step, without starting to walk."""
        with self._changed:
            self._instruct(text)

    def go(self, text: str | None = None) -> None:
        """Walk until the agent stops. The same words resume a pause; otherwise they are a follow-up."""
        with self._changed:
            self._instruct(text)
            self._waiting.clear()
            self._enter("running")

    def step(self, text: str | None = None) -> None:
        """Let the agent take one step, then pause. `text` is as for `go`."""
        with self._changed:
            self._instruct(text)
            self._queue(None)

    def drive(self, action: int, text: str | None = None) -> None:
        """Take one step in the agent's place, then pause. This needs no instruction."""
        with self._changed:
            self._refuse_if_ended()
            if text and text.strip():
                self._instruct(text)
            self._queue(Action(action))

    def pause(self) -> None:
        with self._changed:
            if self.state == "running":
                self._enter("paused")

    def stop(self) -> None:
        """Give up the instruction. The recording stays open for a follow-up."""
        with self._changed:
            if self.state in ("running", "paused"):
                self._waiting.clear()
                self._enter("stopped", "user")

    def close(self) -> None:
        """Wait for the step in progress, then finish the recording and close the simulator."""
        with self._changed:
            self.state = "closed"
            self._changed.notify_all()
        self._thread.join()

    def wait(self, timeout_s: float | None = None) -> bool:
        """Wait until there is nothing left to do. False if the time ran out first."""
        with self._changed:
            return self._changed.wait_for(lambda: not (self._stepping or self._has_work()), timeout_s)

    def _refuse_if_ended(self) -> None:
        if self.state in ("failed", "closed"):
            raise NavLensError(
                f"{self.error or ''} This episode has ended. Reset to start a new one.".lstrip()
            )

    def _instruct(self, text: str | None) -> None:
        self._refuse_if_ended()
        text = check_instruction(self._instruction if text is None else text)
        if text != self._instruction or self._instruction_has_ended:
            self._instruction, self._instruction_is_new, self._instruction_has_ended = text, True, False

    def _queue(self, action: int | None) -> None:
        if len(self._waiting) < MAX_WAITING_STEPS:
            self._waiting.append(action)
        self._enter("paused")

    def _enter(self, state: State, stop_reason: str | None = None) -> None:
        self.state, self.stop_reason, self.paused_by = state, stop_reason, None
        self._instruction_has_ended |= state == "stopped"
        self._changed.notify_all()

    def _has_work(self) -> bool:
        return self.state == "running" or (self.state == "paused" and bool(self._waiting))

    def _has_turn(self) -> bool:
        """It holds its turn for as long as it has work."""
        if not self._has_work():
            self._turns.leave(self)
        self.place_in_line = self._turns.ask(self) if self._has_work() else 0
        return self._has_work() and not self.place_in_line

    def _work(self) -> None:
        try:
            while self._step_when_asked():
                pass
            self.episode.close()
        except Exception as error:
            if not isinstance(error, NavLensError):
                logging.getLogger(__name__).exception("A live episode failed.")
            with suppress(NavLensError):  # the first error is the one to show
                self.episode.close("error")
            with self._changed:
                self.error = str(error) if isinstance(error, NavLensError) else f"Unexpected error: {error!r}"
                self._stepping = False
                self._enter("failed")
        finally:
            self._turns.leave(self)
            self.episode.simulator.close()

    def _pauses(self) -> bool:
        """Let the agent decide, and pause before it acts if that meets a breakpoint for the first time."""
        index = self.episode.look().index
        hit = breakpoint_hit(self.recording, self.breakpoints) if index > self._checked_step else None
        self._checked_step = index
        with self._changed:
            if hit is None or self.state != "running":
                return False
            self._stepping = False
            self._enter("paused")
            self.paused_by = hit
        return True

    def _step_when_asked(self) -> bool:
        with self._changed:
            while self.state != "closed" and not self._has_turn():
                self._changed.wait(TURN_POLL_S if self.place_in_line else None)
            if self.state == "closed":
                return False
            follow_up = self._instruction if self._instruction_is_new else None
            self._instruction_is_new, self._stepping = False, True
            action = self._waiting.popleft() if self._waiting else None
        if follow_up:
            self.episode.instruct(follow_up)
        if action is None and self._pauses():
            return True
        self.episode.step(action)
        if action not in (None, Action.STOP):
            self.episode.look()  # a driver wants to see where the move led
        with self._changed:
            self._stepping = False
            # A follow-up that came during the agent's last step must not be lost to that step's stop.
            if self.episode.stop_reason and not self._instruction_is_new and self.state != "closed":
                self._waiting.clear()
                self._enter("stopped", self.episode.stop_reason)
            self._changed.notify_all()
        return True
