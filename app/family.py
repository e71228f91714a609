"""An episode and the branches that one tab has forked from it."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from ..episodes.diagnosis import Goal, Outcome, diagnose, outcome, swaps
from ..episodes.world import World
from ..recordings.errors import NavLensError
from ..recordings.folders import new_recording_path
from ..recordings.recording import Recording
from ..recordings.schema import Change
from .background import Job
from .inquiry import Inquiry
from .selecting import item_name, selected_item

KEPT_BRANCHES = 12  # of one episode, in memory. Their files stay, and open from the Episode tab


@dataclass
class Diagnosis:
    goal: str
    causes: list[str]
    found: dict[str, Member] = field(default_factory=dict)  # those that have been run


@dataclass(eq=False)
class Member:
    inquiry: Inquiry
    parent: Member | None = None
    outcome: Outcome | None = None  # of a branch, where there was a goal to judge it by
    branches: list[Member] = field(default_factory=list)
    diagnosis: Diagnosis | None = None

    @property
    def recording(self) -> Recording:
        return self.inquiry.recording

    def family(self) -> Iterator[Member]:
        return self.parent.family() if self.parent else self._descendants()

    def relatives(self) -> tuple[np.ndarray, ...]:
        """The true paths to draw beside this one: its original's and its branches'."""
        paths: list[tuple[object, ...]] = [self.recording.header.parent_path]
        for branch in self.branches:
            steps = map(branch.recording.without_image, range(len(branch.recording)))
            paths.append(tuple(step.truth.position for step in steps if step.truth))
        return tuple(np.array(path) for path in paths if path)

    def goal(self) -> tuple[Goal | None, str]:
        """What its branches are judged by, and its name: the episode's own, or else the selected object."""
        world, item = self.inquiry.world, selected_item(self.inquiry)
        if world.goal is not None or item is None:
            return world.goal, "the episode's goal"
        return item, item_name(world.scene, item)

    def fork(self, change: Change) -> None:
        inquiry, (goal, _) = self.inquiry, self.goal()

        def work(job: Job) -> None:
            branch = inquiry.replay.fork(change, self._new_path(f"fork-{change.step}"), job.progress)
            self._adopt(branch, None if goal is None else outcome(World(branch), branch, goal))

        inquiry.background.start(Job("The fork", is_asked_for=True), work)

    def diagnose(self) -> None:
        inquiry, (goal, name) = self.inquiry, self.goal()
        if goal is None:
            raise NavLensError(
                "This episode names no goal. Under Selection, pick the object that it should have reached."
            )
        diagnosis = Diagnosis(name, list(swaps(self.recording)))

        def work(job: Job) -> None:
            runs = diagnose(
                inquiry.replay, inquiry.new_world(), goal, lambda: self._new_path("swap"), job.progress
            )
            for cause, branch, ending in runs:
                diagnosis.found[cause], self.diagnosis = self._adopt(branch, ending), diagnosis

        inquiry.background.start(Job("The diagnosis", is_asked_for=True), work)

    def _adopt(self, branch: Recording, ending: Outcome | None) -> Member:
        inquiry = self.inquiry
        member = Member(Inquiry(branch, inquiry.library, inquiry.encoders, inquiry.background), self, ending)
        self.branches = [*self.branches, member][-KEPT_BRANCHES:]
        return member

    def _new_path(self, kind: str) -> Path:
        return new_recording_path(self.recording.header.scene, kind)

    def _descendants(self) -> Iterator[Member]:
        yield self
        for branch in {*self.branches, *(self.diagnosis.found.values() if self.diagnosis else ())}:
            yield from branch._descendants()
