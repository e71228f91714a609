"""The one loop: observe, decide, record, act."""

from dataclasses import asdict, fields, replace
from pathlib import Path
from types import TracebackType
from typing import Any, Self

from ..agent.protocol import Agent, check_instruction, needs_depth
from ..recordings.assembly import frame_tokens
from ..recordings.errors import NavLensError
from ..recordings.recording import Recording
from ..recordings.schema import Action, Header, Observation, Step
from ..recordings.writer import Writer
from ..sim.backend import Backend
from .world import move

MAX_STEPS = Header.max_steps


class Episode:
    """One walk from where the simulator stands, under any number of instructions in turn.

    The file is made at the first step. `header` gives further `Header` fields, such as the goal.
    """

    def __init__(
        self,
        simulator: Backend,
        agent: Agent,
        path: Path | None = None,
        *,
        max_steps: int = MAX_STEPS,
        **header: Any,
    ) -> None:
        self.simulator, self.agent, self.max_steps = simulator, agent, max_steps
        body = asdict(simulator.body)
        known = {field.name: body[field.name] for field in fields(Header) if field.name in body}
        known |= simulator.describe() | agent.describe() | {"max_steps": max_steps}
        self.recording = Recording(Header(**known | header), path)
        self.instruction = ""
        self.stop_reason: str | None = None  # why the instruction in force has ended
        self._instructed = False  # since the last step
        self._own_steps = 0  # taken by the agent under that instruction
        self._last_action: int | None = None
        self._looking: Step | None = None  # decided, and not yet acted on
        self._writer: Writer | None = None
        agent.reset()

    def instruct(self, text: str) -> None:
        """Give the first instruction, or a follow-up from where the agent stands."""
        text = check_instruction(text)
        if self._looking:
            self.step(Action.STOP)  # that decision answered the old words
        self.instruction, self.stop_reason, self._own_steps = text, None, 0
        self._instructed = True
        self.agent.instruct()

    def look(self) -> Step:
        """Observe and decide without acting yet: the recording's newest step then has no action."""
        if self.recording.complete:
            raise NavLensError("This episode has ended. Start a new one.")
        if self._looking is None:
            rgb, truth = self.simulator.observe(), self.simulator.truth()
            depth_m = self.simulator.depth() if needs_depth(self.agent) else None
            hfov_deg = self.recording.header.hfov_deg
            observation = Observation(rgb, hfov_deg, self.instruction, self._last_action, depth_m)
            decision = self.agent.decide(observation)
            if decision.tokens and decision.agent_from_camera is None and decision.depth_m is not None:
                # The agent has no pose, so for the viewers alone its tokens lie where the true one puts them.
                placed = frame_tokens(
                    decision.tokens.norms.shape, decision.depth_m, truth.world_from_camera, hfov_deg
                )
                decision = replace(decision, tokens=replace(decision.tokens, points=placed.points))
            step = Step(len(self.recording), self.instruction, rgb, None, decision, truth, self._instructed)
            self.recording.append(step)
            self._looking, self._instructed = step, False
        return self._looking

    def step(self, action: int | None = None) -> Step:
        """Take one step. An action given overrules the agent, whose decision is still recorded."""
        step = self.look()
        taken = int(Action(step.decision.action if action is None and step.decision else action))
        self._write(taken)
        move(self.simulator, replace(step, action=taken))
        self._last_action = taken
        self._own_steps += action is None
        if taken == Action.STOP:
            gave_up = step.decision is not None and step.decision.gave_up
            self.stop_reason = "user" if action is not None else "gave_up" if gave_up else "stop"
        else:
            self.stop_reason = "max_steps" if action is None and self._own_steps >= self.max_steps else None
        return replace(step, action=taken)

    def close(self, stop_reason: str | None = None) -> None:
        """End the recording. The simulator stays open: it belongs to the caller."""
        if self.recording.complete:
            return
        self.recording.stop_reason = stop_reason or self.stop_reason or "user"
        if self._looking:
            self._write(None)
        if self._writer:
            self._writer.close(self.recording.stop_reason)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: TracebackType | None) -> None:
        self.close("error" if isinstance(error, Exception) else None)

    def _write(self, action: int | None) -> None:
        stored, self._looking = self.recording.settle(action), None
        if self.recording.path:
            self._writer = self._writer or Writer(self.recording.path, self.recording.header)
            self._writer.append(stored)
