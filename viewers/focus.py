"""What every panel draws: one step of a recording, as the user has chosen to look at it."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

import numpy as np

from ..recordings.census import Census
from ..recordings.schema import Decision, Fate, Step, is_kept
from .track import Track

Kind = Literal["", "token", "voxel", "frame", "object", "room", "region"]
CameraMode = Literal["follow", "top", "eye", "free"]


@dataclass(frozen=True)
class Look:
    """The switches of the page that change no data."""

    layers: frozenset[str] = frozenset()  # of `layers.LAYERS`, and "patch-attention"
    camera: CameraMode = "follow"
    presenting: bool = False
    points: Literal["all", "frame"] = "all"
    confidence: float = 0.0  # the least of a point that is drawn
    height_m: float = 0.5  # of the slice through the occupancy
    pane: Literal["", "selection", "attention", "geometry", "lab", "what-if"] = ""
    probe: Literal["heads", "causes", "fusion"] = "heads"
    layer: int | None = None  # of the decoder, whose attention is shown in place of the mean
    head: int | None = None
    mask: Literal["lab", "uniform", "grid"] = "lab"  # whose tokens the lab puts on the panels


@dataclass(frozen=True, eq=False)
class Selection:
    kind: Kind = ""
    name: str = ""
    ids: np.ndarray = field(default_factory=lambda: np.empty(0, int))  # of its tokens, up to the cursor
    token: int | None = None  # the one that was picked
    rivals: np.ndarray = field(default_factory=lambda: np.empty(0, int))  # for that one's voxel
    corners: np.ndarray | None = None  # (2, 2, 2, 3) of its box in the world, by x, y and z


def box_corners(low: np.ndarray, high: np.ndarray) -> np.ndarray:
    return np.stack(np.meshgrid(*zip(low, high, strict=True), indexing="ij"), axis=-1)


@dataclass(frozen=True, eq=False)
class Focus:
    track: Track
    step: Step  # its attention is the recorded mean, or that of the chosen layer or head
    census: Census  # as recorded, or as the pruning lab has it
    look: Look = Look()
    selection: Selection = Selection()
    relatives: tuple[np.ndarray, ...] = ()  # the true paths of its branches, and of its original

    @classmethod
    def plain(cls, track: Track, index: int, look: Look = Look()) -> Focus:  # noqa: B008 (it is frozen)
        return cls(track, track.recording[index], track.recording.census(index), look)

    @property
    def decision(self) -> Decision:
        return self.step.decision or Decision()

    @cached_property
    def decided_on(self) -> Step:
        """The step whose frame the decision was made on: an earlier one, if this action was queued."""
        earlier = self.decision.decided_at
        return self.step if earlier is None else self.track.recording[earlier]

    @property
    def pooled_weights(self) -> np.ndarray | None:
        return self.decision.attention and self.decision.attention.pooled_weights

    @cached_property
    def trajectories(self) -> tuple[np.ndarray, np.ndarray]:
        """The (S, N, 3) sampled ones in the world, and the (N, 3) chosen one. Both are empty without any."""
        drawn, pose = self.decision.trajectories, self.track.pose(self.step)
        if drawn is None or pose is None:
            return np.empty((0, 0, 3)), np.empty((0, 3))
        samples = drawn.on_floor(*pose)
        return samples, samples[drawn.chosen]

    @property
    def frame_size(self) -> int:
        rows, columns = self.track.recording.token_grid
        return rows * columns

    @cached_property
    def points(self) -> np.ndarray:
        """(N, 3) in the world, by token id."""
        return self.track.token_points(self.step.index)

    @cached_property
    def kept(self) -> np.ndarray:
        return is_kept(self.census.fates)

    @cached_property
    def in_window(self) -> np.ndarray:
        return self.census.fates == Fate.WINDOW.value  # an enum would have NumPy widen every fate

    @cached_property
    def weights(self) -> np.ndarray:
        """The attention on each token, by id."""
        weights, attention = np.zeros(len(self.census.fates)), self.decision.attention
        if attention is not None and self.frame_size:
            weights[attention.token_ids] = np.nan_to_num(attention.token_weights)
        return weights

    @cached_property
    def attended(self) -> np.ndarray:
        """The ids of the tokens that have any attention, the strongest first."""
        ids = np.flatnonzero(self.weights > 0)
        return ids[np.argsort(-self.weights[ids])]

    @cached_property
    def selected(self) -> np.ndarray:
        is_selected = np.zeros(len(self.census.fates), bool)
        is_selected[self.selection.ids] = True
        return is_selected

    def patches(self, values: np.ndarray, frame: int | None = None) -> np.ndarray:
        """The (rows, columns) of one frame, by default this step's, from values by token id."""
        return values.reshape(-1, *self.track.recording.token_grid)[
            self.step.index if frame is None else frame
        ]

    def label(self, token: int) -> str:
        """What the agent took a token to show."""
        recording, (frame, patch) = self.track.recording, divmod(token, self.frame_size)
        tokens = (recording.without_image(frame).decision or Decision()).tokens
        label = -1 if tokens is None or tokens.labels is None else int(tokens.labels.flat[patch])
        return dict(enumerate(recording.header.token_labels)).get(label, f"patch {patch}")
