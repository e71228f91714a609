"""The typed records that everything produces and everything shown is a function of.

The world frame is Habitat's: metres, +Y up, heading 0 along -Z, left turns positive. Cameras use OpenCV
axes. An agent is told no pose, so its estimates live in the *agent frame*: world-like axes, with the origin
at its first camera and heading 0 along that camera's view. Where no pose is estimated, it is the world frame.

A token's id is ``step * tokens_per_frame + patch``, with patches in row-major order.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any

import numpy as np

from .geometry import Intrinsics, Lens, forward

TICK_S = 0.5  # how long a velocity holds


class Action(IntEnum):
    STOP = 0
    FORWARD = 1
    LEFT = 2
    RIGHT = 3


class Fate(IntEnum):
    """Why a token is in the decoder's context, or why it is not."""

    WINDOW = 0  # its frame is in the sliding window
    REPRESENTS_VOXEL = 1
    KEPT_BY_SMOOTHING = 2
    KEPT_BY_COMPLETION = 3
    DISPLACED = 4  # another token represents its voxel
    COVERED_BY_FINER = 5  # its voxel holds a survivor seen from closer
    SMOOTHED_AWAY = 6
    OVER_BUDGET = 7
    NO_DEPTH = 8
    REMOVED = 9  # by a `Change`
    RESTORED = 10  # by a `Change`
    SAMPLED = 11  # its frame is kept whole by uniform frame sampling
    SKIPPED = 12  # its frame is not
    MASKED_IN = 13  # by a user's own agent, which gives no reason
    MASKED_OUT = 14
    POOLED = 15  # into the few tokens that stand for its frame


_IS_KEPT = np.isin(
    np.arange(256), (*range(Fate.KEPT_BY_COMPLETION + 1), Fate.RESTORED, Fate.SAMPLED, Fate.MASKED_IN)
)


def is_kept(fates: np.ndarray) -> np.ndarray:
    """Which of these fates leave a token in the decoder's context."""
    return _IS_KEPT.take(fates)


@dataclass(frozen=True)
class Observation:
    """All that an agent is shown."""

    rgb: np.ndarray  # (H, W, 3) uint8
    hfov_deg: float
    instruction: str
    previous_action: int | None  # as executed; None on the first step
    depth_m: np.ndarray | None = None  # (h, w) float32, only for an agent that has a depth camera


@dataclass(frozen=True)
class FrameTokens:
    """The tokens that one frame adds."""

    points: np.ndarray  # (rows, columns, 3) float32, agent frame; NaN without valid depth
    norms: np.ndarray  # (rows, columns) float32, feature magnitude
    labels: np.ndarray | None = None  # (rows, columns) uint8, estimated; indexes Header.token_labels


@dataclass(frozen=True)
class MemoryChange:
    """The older tokens whose fate changed at this step. A frame's own tokens start as `Fate.WINDOW`."""

    ids: np.ndarray  # (N,) int32
    fates: np.ndarray  # (N,) uint8
    displaced_by: np.ndarray  # (N,) int32 token id, or -1


@dataclass(frozen=True)
class Attention:
    """The deciding tokens' attention, averaged over layers and heads. All weights together sum to 1."""

    words: tuple[str, ...]  # the instruction, split at white space
    word_weights: np.ndarray  # (len(words),) float32
    token_ids: np.ndarray  # (N,) int32: every token in memory and in the window
    token_weights: np.ndarray  # (N,) float32
    other_weight: float = 0.0  # on the agent's own trail and on special tokens
    depth_weights: np.ndarray | None = None  # (rows, columns): on the deciding frame's depth tokens
    pooled_weights: np.ndarray | None = None  # (frames, 5): on each frame's quarters and context, up to it

    def shares(self, in_window: np.ndarray) -> np.ndarray:
        """How it divides between the `SHARES`, given which tokens are in the window, by id."""
        window = self.token_weights[in_window[self.token_ids]].sum()
        depth, pooled = (0 if x is None else x.sum() for x in (self.depth_weights, self.pooled_weights))
        memory = self.token_weights.sum() - window + pooled
        return np.array([self.word_weights.sum(), window + depth, memory, self.other_weight])


SHARES = ("words", "window", "memory", "other")


@dataclass(frozen=True)
class Trajectories:
    """The ways that a diffusion head drew to the pixel goal."""

    samples: np.ndarray  # (S, N, 2) float32, metres forward and left from where the step began
    chosen: int

    @property
    def path(self) -> np.ndarray:
        return self.samples[self.chosen]

    def on_floor(self, position: np.ndarray, heading: float) -> np.ndarray:
        """(S, N, 3), for a step that began at that pose."""
        return position + self.samples @ np.array([forward(heading), forward(heading + np.pi / 2)])


@dataclass(frozen=True)
class Decision:
    """What an agent chose and the tensors behind the choice. Estimated, unless the `Header` says not."""

    action: int | None = None
    action_probs: np.ndarray | None = None  # (chunk, 4) float32; row 0 is this step
    depth_m: np.ndarray | None = None  # (h, w) float32, planar, at the model's resolution
    agent_from_camera: np.ndarray | None = None  # (4, 4)
    tokens: FrameTokens | None = None
    memory: MemoryChange | None = None
    attention: Attention | None = None
    goal_token: int | None = None  # the token that it is heading for, if it has one
    goal_pixel: tuple[float, ...] | None = None  # x and y of that goal in this picture, if it is in view
    gave_up: bool = False  # it stops because it cannot find what was asked for
    scalars: dict[str, float] = field(default_factory=dict)
    reply: str | None = None  # the model's raw text
    decided_at: int | None = None  # the earlier step that queued this action
    tracking_lost: bool | None = None  # odometry found no pose for this frame
    trajectories: Trajectories | None = None
    velocity: tuple[float, ...] | None = None  # m/s forward and rad/s left for a tick, in place of `action`


@dataclass(frozen=True)
class Truth:
    """What only the simulator knows at the moment of the observation, or what a real rig recorded."""

    position: np.ndarray  # (3,) on the floor, world frame
    heading: float  # radians
    world_from_camera: np.ndarray  # (4, 4)
    collided: bool = False  # the action that led here was cut short
    touched_person: bool = False
    people: np.ndarray | None = None  # (P, 4): x, y, z, heading


@dataclass(frozen=True)
class Step:
    """One observation and the action taken from it. Every layer is optional."""

    index: int
    instruction: str = ""  # the one in force
    rgb: np.ndarray | None = None  # (H, W, 3) uint8
    action: int | None = None  # as executed: a user who drives can overrule the decision
    decision: Decision | None = None
    truth: Truth | None = None
    instructed: bool = False  # the instruction was given at this step, even if in the same words as before

    @property
    def velocity(self) -> tuple[float, ...] | None:
        """What the body was driven at, unless it took a discrete action."""
        return self.decision.velocity if self.decision and self.decision.action == self.action else None


@dataclass(frozen=True)
class Change:
    """What a branch does otherwise than the episode that it was forked from, from one step on."""

    step: int
    instruction: str | None = None  # given as a follow-up at that step
    action: int | None = None  # taken at that step, whatever the agent decides
    settings: dict[str, str] = field(default_factory=dict)  # as if the agent had had them all along
    removed: tuple[int, ...] = ()  # token ids
    restored: tuple[int, ...] = ()
    true_depth: bool = False
    true_pose: bool = False
    no_people: bool = False

    def __str__(self) -> str:
        parts = [] if self.instruction is None else [f'told "{self.instruction}"']
        parts += [] if self.action is None else [f"forced {Action(self.action).name.lower()}"]
        parts += [f"{key}={value}" for key, value in self.settings.items()]
        for verb, ids in (("removed", self.removed), ("restored", self.restored)):
            parts += [f"{len(ids)} token{'s' * (len(ids) > 1)} {verb}"] * bool(ids)
        parts += [name.replace("_", " ") for name in SWAPS if getattr(self, name)]
        return ", ".join(parts) or "unchanged"


SWAPS = ("true_depth", "true_pose", "no_people")


@dataclass(frozen=True)
class Header:
    """What holds for a whole episode, and all that is needed to simulate it again."""

    scene: str = ""  # "home:SEED" or a mesh file
    agent: str = ""
    hfov_deg: float = 90.0
    step_m: float = 0.25
    turn_deg: float = 15.0
    people: int = 0
    seed: int = 0
    weights_sha256: str = ""
    settings: dict[str, object] = field(default_factory=dict)  # the agent's
    token_labels: tuple[str, ...] = ()
    goal_position: tuple[float, ...] | None = None  # ground truth, where the task has one
    reference_path: tuple[tuple[float, ...], ...] = ()
    simulator: str = ""  # "navlens", or "habitat-sim" and its version
    episode_id: str = ""  # in a benchmark or a data set
    radius_m: float = 0.1
    height_m: float = 1.5
    camera_height_m: float = 1.25
    sliding: bool = True
    noisy: bool = False
    up: str = "auto"  # a mesh file's up axis
    max_steps: int = 200  # under one instruction
    success_m: float = 1.5  # how near the goal a stop must be
    changes: tuple[Change, ...] = ()  # a branch's own comes last, after those that it inherits
    parent: str = ""  # a branch's: the name of the file that it was forked from
    parent_path: tuple[tuple[float, ...], ...] = ()  # and the true positions there, one a step
    intrinsics: tuple[float, ...] = ()  # an `Intrinsics`, where the camera has more to it than `hfov_deg`
    depth_source: str = "estimated"  # or "recorded"
    estimators: str = ""  # what made the depth or the pose, where that was not the agent
    simulated_tokens: bool = False  # no model saw them: they are what pruning would make of the footage
    geometry_note: str = ""  # why there is no depth or no pose, and how to get them
    outside_training: tuple[str, ...] = ()  # "actions" and "geometry", where our weights made them of footage

    @property
    def is_small_dygeovln(self) -> bool:
        """Of our agents, only that one says what its tokens show."""
        return bool(self.weights_sha256 and self.token_labels)

    @property
    def lens(self) -> Lens:
        return Intrinsics(*self.intrinsics) if self.intrinsics else self.hfov_deg


def lens_fields(lens: Lens) -> dict[str, Any]:
    """The `Header` fields that hold a lens."""
    if isinstance(lens, Intrinsics):
        return {"hfov_deg": lens.hfov_deg, "intrinsics": tuple(lens)}
    return {"hfov_deg": float(lens)}
