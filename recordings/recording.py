"""The sequence of steps that every viewer reads, whether it is finished or still growing."""

from __future__ import annotations

from dataclasses import replace
from itertools import zip_longest
from pathlib import Path
from typing import Iterator

import numpy as np

from .census import Census, take_census
from .codec import StoredStep
from .schema import Fate, FrameTokens, Header, Step


class Recording:
    """Steps are appended whole and never removed, so any thread may read while one appends."""

    def __init__(self, header: Header, path: Path | None = None) -> None:
        self.header = header
        self.path = path
        self.stop_reason: str | None = None  # None while it is live, and if it was cut off
        self.warnings: list[str] = []  # what was wrong with the file
        self.token_grid: tuple[int, int] = (0, 0)  # rows and columns; zeros until a step has tokens
        self.has_estimated_poses = False
        self._stored: list[StoredStep] = []

    @property
    def complete(self) -> bool:
        return self.stop_reason is not None

    def __len__(self) -> int:
        return len(self._stored)

    def __getitem__(self, index: int) -> Step:
        return self._stored[index].restore()

    def __iter__(self) -> Iterator[Step]:
        return (stored.restore() for stored in self._stored[:])

    def without_image(self, index: int) -> Step:
        """A step with `rgb` left out, which spares decoding it."""
        return self._stored[index].restore(image=False)

    def jpeg(self, index: int) -> bytes | None:
        """A step's picture as it is stored."""
        return self._stored[index].jpeg

    def append(self, step: Step | StoredStep) -> None:
        stored = step if isinstance(step, StoredStep) else StoredStep.of(step)
        if stored.step.index != len(self):
            raise ValueError(f"step {stored.step.index} came where step {len(self)} was due")
        tokens = _tokens(stored.step)
        if tokens is not None:
            rows, columns = tokens.points.shape[:2]
            if self.token_grid not in ((0, 0), (rows, columns)):
                raise ValueError(f"the token grid changed from {self.token_grid} to {(rows, columns)}")
            self.token_grid = (rows, columns)
        decision = stored.step.decision
        if decision and (decision.agent_from_camera is not None or decision.tracking_lost):
            self.has_estimated_poses = True
        self._stored.append(stored)

    def camera(self, step: Step) -> np.ndarray | None:
        """(4, 4) out of a step's camera, into the frame of its tokens: the estimated pose, if any are."""
        if self.has_estimated_poses:
            pose = step.decision and step.decision.agent_from_camera
        else:
            pose = step.truth and step.truth.world_from_camera
        return None if pose is None or not np.isfinite(pose).all() else pose

    def settle(self, action: int | None) -> StoredStep:
        """Fill in the newest step's action, which a live step lacks until it is taken."""
        newest = self._stored[-1]
        self._stored[-1] = replace(newest, step=replace(newest.step, action=action))
        return self._stored[-1]

    def fates(self, index: int) -> np.ndarray:
        """((index + 1) * L,) uint8: the `Fate` at that step of every token seen so far, by id."""
        return self.census(index).fates

    def census(self, index: int) -> Census:
        """The same, with the step that each fate dates from and the token that caused it."""
        steps = self._steps_through(index)
        changes = [step.decision.memory if step.decision else None for step in steps]
        census = take_census(changes, self.token_grid[0] * self.token_grid[1])
        census.fates.reshape(len(steps), -1)[[_tokens(step) is None for step in steps]] = Fate.NO_DEPTH
        return census

    def token_points(self, index: int) -> np.ndarray:
        """((index + 1) * L, 3) float32: every token's point in the agent frame, by id. NaN without one."""
        steps = self._steps_through(index)
        points = np.full((len(steps), *self.token_grid, 3), np.nan, np.float32)
        for step in steps:
            tokens = _tokens(step)
            if tokens is not None:
                points[step.index] = tokens.points
        return points.reshape(-1, 3)

    def first_other_action(self, other: Recording) -> int | None:
        """The step at which two recordings first act differently, or at which one has ended."""
        ours, theirs = ([stored.step.action for stored in each._stored[:]] for each in (self, other))
        return next((i for i, (a, b) in enumerate(zip_longest(ours, theirs, fillvalue=-1)) if a != b), None)

    @property
    def image_size(self) -> tuple[int, int] | None:
        """Width and height of the first picture."""
        return next((stored.picture().size for stored in self._stored if stored.jpeg), None)

    @property
    def layers(self) -> list[str]:
        """Which of the layers that a panel can show are present in at least one step."""
        steps = [stored.step for stored in self._stored]
        decisions = [step.decision for step in steps if step.decision]
        present = {
            "rgb": any(stored.jpeg for stored in self._stored),
            "depth": any(stored.depth_mm is not None for stored in self._stored),
            "pose": any(s.truth for s in steps) or any(d.agent_from_camera is not None for d in decisions),
            "voxels": any(d.tokens and np.isfinite(d.tokens.points).any() for d in decisions),
            "tokens": any(d.tokens for d in decisions),
            "attention": any(d.attention for d in decisions),
            "actions": any(step.action is not None for step in steps),
        }
        return [name for name, found in present.items() if found]

    def _steps_through(self, index: int) -> list[Step]:
        return [stored.step for stored in self._stored[: range(len(self))[index] + 1]]


def _tokens(step: Step) -> FrameTokens | None:
    return step.decision.tokens if step.decision else None
