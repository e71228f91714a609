"""Records frames that no agent of ours steers: footage, a live stream, or a robot's."""

import math
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ..agent.dygeovln.memory import Memory
from ..agent.protocol import Agent, check_instruction, needs_depth
from ..agent.settings import Settings
from ..agent.shapes import COLUMNS, ROWS
from ..importers.footage.frames import Footage, Frame
from ..recordings.assembly import frame_tokens
from ..recordings.axes import truth_under
from ..recordings.errors import NavLensError
from ..recordings.recording import Recording
from ..recordings.schema import Decision, FrameTokens, Header, Observation, Step, lens_fields
from ..recordings.writer import Writer
from .lab import depths_from
from .surveying import Method, Surveyor, fed_sight

ASSUMED_FOV_DEG = 70.0  # along the longer side: about a phone's or a webcam's


class Watcher:
    """An agent, if there is one, says what it would do at each frame. The file is made at the first.

    Tokens lie where the footage's geometry puts their patches. If the agent has none, they are simulated.
    """

    def __init__(
        self, footage: Footage, size: tuple[int, ...], method: Method, agent: Agent | None, path: Path | None
    ) -> None:
        self._footage, self._agent, self._path = footage, agent, path
        half = math.tan(math.radians(ASSUMED_FOV_DEG) / 2) * size[0] / max(size)
        self._lens = footage.lens or 2 * math.degrees(math.atan(half))
        self.surveyor = Surveyor(footage, self._lens, method)
        self.instruction, self.recording = footage.instruction, None
        self._facts: dict[str, Any] = agent.describe() if agent else {}
        self._is_ours = bool(self._facts.get("weights_sha256"))
        self._sight = fed_sight(agent, self._lens) if Header(**self._facts).is_small_dygeovln else None
        self._memory = Memory(Settings())
        self._last = Frame(np.zeros((size[1], size[0], 3), np.uint8))
        self._writer: Writer | None = None
        if agent:
            self.instruction = check_instruction(self.instruction)
            agent.reset()

    def instruct(self, text: str) -> None:
        self.instruction = check_instruction(text)
        if self._agent:
            self._agent.instruct()

    def add(self, frame: Frame, decision: Decision | None = None, obeyed: bool = False) -> Step:
        """`decision` is one that was made elsewhere. If it is `obeyed`, its action is the one taken."""
        depth_m, pose = self.surveyor.depth(frame), frame.world_from_camera
        decision = decision or self._decide(frame, depth_m)
        has_own_geometry = (
            self.surveyor.uses_dgfm
            if self._sight
            else self._agent is not None and not self.surveyor.has_depth
        )
        if self.recording is None:
            self.recording = Recording(self._header(decision, has_own_geometry), self._path)
        if not has_own_geometry:
            decision = self._placed(decision, self.surveyor.survey(frame.rgb, depth_m), pose)
        truth = None if pose is None else truth_under(pose, self._footage.camera_height_m)
        action = decision.action if obeyed else frame.action
        step = Step(len(self.recording), self.instruction, frame.rgb, action, decision, truth)
        self.recording.append(step)
        if self._path:
            self._writer = self._writer or Writer(self._path, self.recording.header)
            self._writer.append(self.recording.settle(action))
        self._last = Frame(self._last.rgb if frame.rgb is None else frame.rgb, action=action)
        return step

    def close(self, stop_reason: str) -> None:
        if self.recording is not None and not self.recording.complete:
            self.recording.stop_reason = stop_reason
            if self._writer:
                self._writer.close(stop_reason)

    def _decide(self, frame: Frame, depth_m: np.ndarray | None) -> Decision:
        """In place of a missing picture it is shown the one before, so that its steps stay ours."""
        agent: Any = self._agent
        if agent is None:
            return Decision()
        if self._sight:
            agent.sight, self._sight.depth_m = self._sight, depth_m
        if needs_depth(agent) and depth_m is None:
            raise NavLensError(
                f"{self._facts['agent']} needs depth, and this frame has none. {self.surveyor.note}"
            )
        rgb = self._last.rgb if frame.rgb is None else frame.rgb
        assert rgb is not None
        hfov_deg = lens_fields(self._lens)["hfov_deg"]
        given = depth_m if needs_depth(agent) else None
        return agent.decide(Observation(rgb, hfov_deg, self.instruction, self._last.action, given))

    def _header(self, first: Decision, has_own_geometry: bool) -> Header:
        facts = self._facts | self.surveyor.describe() | lens_fields(self._lens)
        simulates = first.tokens is None and self.surveyor.places_points
        if not has_own_geometry:  # the lab takes settings at the top for those that pruned these very points
            pruning = Settings().model_dump() if simulates else {}
            facts["settings"] = pruning | ({"agent": facts["settings"]} if facts.get("settings") else {})
        doubts = {"actions": self._is_ours, "geometry": self.surveyor.uses_dgfm}
        return Header(
            **facts,
            scene=self._footage.name,
            camera_height_m=self._footage.camera_height_m,
            simulated_tokens=simulates,
            outside_training=tuple(name for name, holds in doubts.items() if holds),
        )

    def _placed(self, decision: Decision, found: Decision, recorded: np.ndarray | None) -> Decision:
        assert self.recording is not None
        camera = found.agent_from_camera
        camera = recorded if camera is None and not found.tracking_lost else camera
        depth_m, tokens = found.depth_m, decision.tokens
        decision = replace(decision, depth_m=depth_m, agent_from_camera=found.agent_from_camera)
        decision = replace(decision, tracking_lost=found.tracking_lost)
        if self.recording.header.simulated_tokens:
            if tokens is not None:
                raise NavLensError(
                    "The agent gave attention or masks only after its first step. Give them from the first."
                )
            tokens = frame_tokens((ROWS, COLUMNS), depth_m, camera, self._lens)
            points = tokens.points.reshape(-1, 3)
            change = self._memory.add(
                points, depths_from(camera, points), tokens.norms.ravel(), points[:, :0]
            )
            return replace(decision, tokens=tokens, memory=change)
        if tokens is None:
            return decision
        points = frame_tokens(tokens.norms.shape, depth_m, camera, self._lens).points
        return replace(decision, tokens=FrameTokens(points, tokens.norms))
