"""Runs the agent of a recording again, as it was or with a change. It and its world are deterministic."""

from collections import ChainMap
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import count
from pathlib import Path

import numpy as np

from ..agent.dygeovln.agent import DyGeoVLN
from ..agent.dygeovln.edits import EditedMemory
from ..agent.dygeovln.percept import Percept, Pose, token_depths
from ..agent.dygeovln.sight import RecallingSight
from ..agent.loading import SHIPPED, load_agent
from ..agent.protocol import Agent, check_instruction
from ..recordings.errors import NavLensError
from ..recordings.geometry import camera_pose, heading_of
from ..recordings.recording import Recording
from ..recordings.schema import Action, Change, Header, Step
from ..sim.simulator import Simulator
from .loop import Episode
from .world import apply_changes, check_same, same_world

SAME_PROBABILITY = 1e-3
SKY_M = 10.0  # the depth that training gives a ray that hits nothing
Progress = Callable[[int], object]  # is told each step, and may raise to end the work


class Replay:
    """`agent` names the weights, which must be those of the recording. By default its header does."""

    def __init__(self, recording: Recording, agent: str | None = None) -> None:
        self.recording, header = recording, recording.header
        same_world(recording)
        if header.agent != "random" and not header.weights_sha256:
            raise NavLensError(
                f"This episode was walked by {header.agent or 'an unnamed agent'}, which NavLens cannot run "
                "again. Only those of our own agents can be replayed."
            )
        is_at_hand = (Path(header.agent) / "config.json").is_file()
        self._agent = agent or (header.agent if is_at_hand else shipped_name(header))
        weights = load_agent(self._agent).describe().get("weights_sha256", "")
        if weights != header.weights_sha256:
            raise NavLensError(
                f"This episode was recorded with other weights ({header.weights_sha256[:8] or 'none'}, and "
                f"{self._agent} has {weights[:8] or 'none'}), so a replay would not be the same agent. Give "
                "their folder to `navlens fork --agent`, or run the episode again."
            )
        self.differs_from: int | None = None  # the first step that was decided otherwise than recorded
        self._percepts: dict[bytes, Percept] = {}

    @property
    def warnings(self) -> list[str]:
        text = (
            f"From step {self.differs_from} on, this machine's decisions differ from the recorded ones, "
            "as happens on another processor. Compare a branch with an unchanged fork, and not the recording."
        )
        return [] if self.differs_from is None else [text]

    def fork(self, change: Change, path: Path | None = None, progress: Progress | None = None) -> Recording:
        """The whole branch, written to `path` if there is one."""
        branch = self.recording
        for episode, step in self.play(change, path):
            branch = episode.recording
            if progress:
                progress(step.index)
        return branch

    def play(self, change: Change, path: Path | None = None) -> Iterator[tuple[Episode, Step]]:
        """Each step of a branch, once it is decided and before it is acted on.

        Up to the change, the recorded actions are taken. After it, what the user did in the original (a
        follow-up, or driving) happens again for as long as the two keep in step.
        """
        original, change = self.recording, self._checked(change)
        is_unchanged, in_step = change == Change(change.step), True
        percepts = ChainMap(self._percepts)
        with self._episode(change, path, percepts) as episode:
            for index in count():
                if index == change.step and change.instruction is not None:
                    episode.instruct(change.instruction)
                    in_step = False
                recorded = original.without_image(index) if in_step and index < len(original) else None
                if recorded is None and (episode.stop_reason or (in_step and is_unchanged)):
                    break
                if recorded is None and len(percepts.maps) == 1:
                    percepts.maps.insert(0, {})  # no other branch is likely to come this way
                if recorded and (recorded.instructed or recorded.instruction != episode.instruction):
                    episode.instruct(recorded.instruction)
                assert isinstance(episode.simulator, Simulator)
                apply_changes(episode.simulator, episode.recording.header)
                step = episode.look()
                if recorded and (index < change.step or is_unchanged):
                    check_same(episode.simulator, recorded.truth)
                    if not change.settings:
                        self._compare(step, recorded)
                yield episode, step

                if recorded and recorded.action is None and is_unchanged:
                    break
                action = _imposed(change, index, recorded)
                taken = episode.step(None if action == _chosen(step) else action).action
                in_step = recorded is not None and taken == recorded.action
            episode.close(original.stop_reason if in_step and is_unchanged else None)

    def _checked(self, change: Change) -> Change:
        original, last = self.recording, len(self.recording) - 1
        if not 0 <= change.step <= last:
            raise NavLensError(f"There is no step {change.step}. This episode has steps 0 to {last}.")
        if change.action not in (None, *Action):
            raise NavLensError(f"There is no action {change.action}: 0 stops, 1 goes forward, 2 and 3 turn.")
        seen = len(original.fates(change.step))
        is_inward = change.removed or change.restored or change.true_depth or change.true_pose
        if is_inward and not original.header.is_small_dygeovln:
            raise NavLensError(
                f"Only the small DyGeoVLN's tokens, depth and pose can be changed, and this is "
                f"{original.header.agent}. Change its instruction, an action or a setting."
            )
        if unseen := [token for token in change.removed + change.restored if not 0 <= token < seen]:
            raise NavLensError(f"There is no token {unseen[0]} at step {change.step}. Ids end at {seen - 1}.")
        if both := set(change.removed) & set(change.restored):
            raise NavLensError(f"Token {min(both)} cannot be both removed and restored. Choose one.")
        if change.instruction is None:
            return change
        text = check_instruction(change.instruction)
        is_same = text == original.without_image(change.step).instruction
        return replace(change, instruction=None if is_same else text)

    def _episode(self, change: Change, path: Path | None, percepts: ChainMap[bytes, Percept]) -> Episode:
        original, header = self.recording, self.recording.header
        is_unchanged = change == Change(change.step)
        changes = (*(x for x in header.changes if x.step <= change.step or is_unchanged), change)
        settings = {key: str(value) for key, value in header.settings.items()} | change.settings
        simulator, agent = same_world(original), load_agent(self._agent, settings)
        truths = (original.without_image(index).truth for index in range(len(original)))
        episode = Episode(
            simulator,
            agent,
            path,
            max_steps=header.max_steps,
            episode_id=header.episode_id,
            success_m=header.success_m,
            goal_position=header.goal_position,
            reference_path=header.reference_path,
            changes=changes,
            parent=original.path.name if original.path else "",
            parent_path=tuple(tuple(truth.position.round(3).tolist()) for truth in truths if truth),
        )
        _intervene(agent, simulator, changes, percepts)
        return episode

    def _compare(self, step: Step, recorded: Step) -> None:
        ours, theirs = (each.decision and each.decision.action_probs for each in (step, recorded))
        differs = ours is None or theirs is None or not np.allclose(ours, theirs, atol=SAME_PROBABILITY)
        if differs and (self.differs_from is None or step.index < self.differs_from):
            self.differs_from = step.index


def shipped_name(header: Header) -> str:
    """The agent to try without loading any folder that a header names."""
    return header.agent if header.agent in (*SHIPPED, "random") else "dygeovln"


def _chosen(step: Step) -> int | None:
    return step.decision.action if step.decision else None


def _imposed(change: Change, index: int, recorded: Step | None) -> int | None:
    """The action that is taken whatever the agent decides, if any."""
    if index == change.step and change.action is not None:
        return change.action
    if recorded and (index < change.step or recorded.action != _chosen(recorded)):
        return recorded.action
    return None


def _intervene(
    agent: Agent, simulator: Simulator, changes: tuple[Change, ...], percepts: ChainMap[bytes, Percept]
) -> None:
    """The one place where an agent is handed the simulator's truth. The branch's header says so."""
    if not isinstance(agent, DyGeoVLN):
        return
    own_sight = RecallingSight(agent.model.perception, percepts)
    agent_from_world = camera_pose(np.zeros(3), 0) @ np.linalg.inv(simulator.truth().world_from_camera)

    def sight(rgb: np.ndarray, hfov_deg: float) -> Percept:
        percept, in_force = own_sight(rgb, hfov_deg), [x for x in changes if x.step <= simulator.tick]
        if any(change.true_depth for change in in_force):
            depth_m = simulator.view(*percept.depth_m.shape[::-1], shaded=False).depth_m
            depth_m = np.where(depth_m > 0, depth_m, np.float32(SKY_M))
            token_depth_m = token_depths(depth_m, percept.tokens[:, -1], percept.token_depth_m)
            percept = percept._replace(depth_m=depth_m, token_depth_m=token_depth_m)
        if any(change.true_pose for change in in_force):
            camera = agent_from_world @ simulator.truth().world_from_camera
            percept = percept._replace(pose=Pose(camera[:3, 3], float(heading_of(camera[:3, 2]))))
        return percept

    agent.sight = sight
    if any(change.removed or change.restored for change in changes):
        agent.memory = EditedMemory(agent.settings, changes)
