"""What the viewers need from every step so far: paths and signals, in the world frame."""

import math
from itertools import groupby

import numpy as np

from ..recordings.geometry import forward, heading_of, transform
from ..recordings.recording import Recording
from ..recordings.runs import Moment
from ..recordings.schema import SHARES, Action, Decision, Fate, Step, is_kept

CONFIDENCE, TOKENS, DRIFT, SHARE = "Confidence", "Tokens", "Position error (m)", "Attention share"

OWN_SCALARS = {
    "goal_confidence": (CONFIDENCE, "goal"),
    "decide_ms": ("Decision time (ms)", "time"),
    "leg": ("Believed leg", "leg"),
}

Signals = dict[tuple[str, str], float]  # (plot, line) -> value


class Track:
    """A recording, with its estimates aligned to the world through the first step's true camera.

    Later true poses play no part in the alignment, so drift shows as it is.
    """

    def __init__(self, recording: Recording) -> None:
        self.recording = recording
        self.signals: list[Signals] = []
        self.events = [Moment(x.step, "parting", f"forked: {x}") for x in recording.header.changes]
        self._true: list[np.ndarray] = []
        self._estimated: list[np.ndarray] = []
        self.camera_height_m = recording.header.camera_height_m
        self.world_from_agent = np.eye(4)
        self.floor = np.zeros(3)  # under the first camera
        self._is_aligned = False
        self._lines: set[tuple[str, str]] = set()
        self._points = np.empty((0, 3), np.float32)  # by token id, with room to spare
        self._fates, self._kept = np.empty(0, np.uint8), 0  # at the newest step
        self._align(recording.without_image(0))

    def __len__(self) -> int:
        return len(self.signals)

    def catch_up(self) -> None:
        """Take in the steps that the recording has gained."""
        for index in range(len(self), len(self.recording)):
            step = self.recording.without_image(index)
            self._align(step)
            pose = self.estimated_pose(step)
            self._true.append(np.full(3, np.nan) if step.truth is None else step.truth.position)
            self._estimated.append(np.full(3, np.nan) if pose is None else pose[0])
            self._add_tokens(index, step.decision or Decision())
            self.signals.append(self._signals(index, step))
            self._lines.update(self.signals[-1])
            if index and (
                step.instructed or step.instruction != self.recording.without_image(index - 1).instruction
            ):
                self.events.append(Moment(index, "instruction", step.instruction))
            if step.decision and step.decision.tracking_lost:
                self.events.append(Moment(index, "lost", "tracking lost"))
            if step.truth is not None and step.truth.touched_person:
                self.events.append(Moment(index, "contact", "touched a person"))
            elif step.truth is not None and step.truth.collided:
                self.events.append(Moment(index, "collision", "bumped into something"))

    def plots(self) -> dict[str, list[str]]:
        """The names of each plot's lines."""
        lines = sorted(self._lines)
        return {plot: [line for _, line in group] for plot, group in groupby(lines, lambda key: key[0])}

    def true_path(self, index: int) -> np.ndarray:
        """(N, 3) floor positions up to a step."""
        return finite(np.array(self._true[: index + 1]))

    def estimated_path(self, index: int) -> np.ndarray:
        return finite(np.array(self._estimated[: index + 1]))

    def estimated_camera(self, step: Step) -> np.ndarray | None:
        """(4, 4) world from camera, as the agent believes it."""
        pose = step.decision and step.decision.agent_from_camera
        return None if pose is None or not np.isfinite(pose).all() else self.world_from_agent @ pose

    def camera(self, step: Step) -> np.ndarray | None:
        """The one that places this step's depth: the estimated camera, or the true one if none ever is."""
        pose = self.recording.camera(step)
        return None if pose is None else self.world_from_agent @ pose

    def estimated_pose(self, step: Step) -> tuple[np.ndarray, float] | None:
        """The floor position and heading under the estimated camera."""
        camera = self.estimated_camera(step)
        if camera is None:
            return None
        return camera[:3, 3] - [0, self.camera_height_m, 0], float(heading_of(camera[:3, 2]))

    def pose(self, step: Step) -> tuple[np.ndarray, float] | None:
        """Where to draw the agent: where it believes it is, or else where it is."""
        return self.estimated_pose(step) or (step.truth and (step.truth.position, step.truth.heading))

    def token_points(self, index: int) -> np.ndarray:
        """(N, 3) world points of every token up to a step, by id; NaN where a token has none."""
        return self._points[: (index + 1) * math.prod(self.recording.token_grid)]

    def spaced_cameras(self, index: int, spacing_m: float) -> dict[int, np.ndarray]:
        """Estimated cameras up to a step, by step, each that far from the one before."""
        cameras, last = {}, np.full(3, np.inf)
        for step, position in enumerate(self._estimated[: index + 1]):
            if np.linalg.norm(position - last) >= spacing_m:
                cameras[step], last = self.estimated_camera(self.recording.without_image(step)), position
        return cameras

    def plan(self, step: Step) -> list[tuple[Action, np.ndarray, float]]:
        """The likeliest next actions up to a stop, each with the position and heading that it leads to."""
        pose, decision = self.pose(step), step.decision
        if pose is None or decision is None:
            return []
        (position, heading), header, plan = pose, self.recording.header, []
        for action in planned_actions(decision):
            position = position + forward(heading) * header.step_m * (action == Action.FORWARD)
            heading += np.radians(header.turn_deg) * ((action == Action.LEFT) - (action == Action.RIGHT))
            plan.append((action, position, heading))
            if action == Action.STOP:
                break
        return plan

    def _align(self, step: Step) -> None:
        """By the first step that has a camera. Without a true one, it is only raised off the floor."""
        camera, truth = self.recording.camera(step), step.truth
        if self._is_aligned or camera is None:
            return
        if truth is None:
            self.world_from_agent[1, 3] = self.camera_height_m - camera[1, 3]
            self.floor = camera[:3, 3] * (1, 0, 1)
        else:
            self.camera_height_m = float(truth.world_from_camera[1, 3] - truth.position[1])
            self.world_from_agent, self.floor = (
                truth.world_from_camera @ np.linalg.inv(camera),
                truth.position,
            )
        self._is_aligned = True

    def _add_tokens(self, index: int, decision: Decision) -> None:
        size, change = math.prod(self.recording.token_grid), decision.memory
        own = slice(index * size, (index + 1) * size)
        if own.stop > len(self._points):
            self._points = np.pad(
                self._points, ((0, 2 * own.stop - len(self._points)), (0, 0)), constant_values=np.nan
            )
        self._fates = fates = np.pad(
            self._fates, (0, own.stop - len(self._fates)), constant_values=Fate.NO_DEPTH
        )
        if decision.tokens is not None:
            self._points[own] = transform(self.world_from_agent, decision.tokens.points.reshape(-1, 3))
            fates[own], self._kept = Fate.WINDOW, self._kept + size
        if change is not None:
            self._kept += int(is_kept(change.fates).sum()) - int(is_kept(fates[change.ids]).sum())
            fates[change.ids] = change.fates

    def _signals(self, index: int, step: Step) -> Signals:
        decision, signals = step.decision, {}
        if decision is None:
            return signals
        if decision.action_probs is not None:
            signals[CONFIDENCE, "action"] = decision.action_probs[0].max()
            signals[CONFIDENCE, "stop"] = decision.action_probs[0, Action.STOP]
        if decision.tokens is not None:
            is_pooled = decision.attention and decision.attention.pooled_weights is not None
            signals[TOKENS, "kept"] = self._kept
            signals[TOKENS, "pooled" if is_pooled else "pruned"] = len(self._fates) - self._kept
            if decision.attention is not None:
                shares = decision.attention.shares(self._fates == Fate.WINDOW.value)
                signals |= {(SHARE, name): share for name, share in zip(SHARES[:3], shares, strict=False)}
        signals[DRIFT, "error"] = np.linalg.norm(self._true[index] - self._estimated[index])
        for name, value in decision.scalars.items():
            signals[OWN_SCALARS.get(name, (name, name))] = value
        return {key: float(value) for key, value in signals.items() if np.isfinite(value)}


def planned_actions(decision: Decision) -> list[Action]:
    """The action chosen, which for an agent that samples need not be the likeliest, then the likeliest."""
    if decision.action_probs is None:
        return [] if decision.action is None else [Action(decision.action)]
    first, *later = decision.action_probs.argmax(axis=1)
    return [*map(Action, (first if decision.action is None else decision.action, *later))]


def finite(points: np.ndarray) -> np.ndarray:
    """The rows of (N, 3) points that hold no NaN."""
    return points[np.isfinite(points).all(axis=1)]


def voxel_keys(points: np.ndarray, voxel_m: float) -> np.ndarray:
    """One int64 for each of (N, 3) points, equal where they share a voxel."""
    return np.floor(points / voxel_m).astype(np.int64) @ np.array([1 << 42, 1 << 21, 1])
