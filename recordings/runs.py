"""What an evaluation leaves behind, whichever tool ran it. Importers fill it in, and analysis reads it."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path
from typing import Sequence

import numpy as np

SUCCESS_M = 3.0  # in R2R-CE, RxR-CE and HA-VLN
SHARES = ("sr", "sr_3m", "arrived", "osr", "spl", "ospl", "ndtw", "sdtw", "cr")  # metrics from 0 to 1
RATES = ("sr", "sr_3m", "arrived", "osr", "cr")  # each 0 or 1 for an episode


@dataclass
class Result:
    """How one episode went. Whatever its files do not say is left at the default."""

    id: str
    index: int = 0
    scene: str = ""
    instruction: str = ""
    simulator: str = ""
    success_m: float = SUCCESS_M
    metrics: dict[str, float | None] = field(default_factory=dict)  # as scored; None or absent if unknown
    stop_reason: str | None = None  # stop, max_steps, gave_up, forced or unparsed
    steps: int | None = None
    path: Sequence[Sequence[float]] = ()  # the position at each step, start first
    headings: Sequence[float] = ()  # radians, one for each position
    distances_m: Sequence[float] = ()  # geodesic, from each position to the goal
    collisions: Sequence[int] = ()  # the steps that a move was cut short on the way to
    contacts: Sequence[int] = ()  # the steps at which it touched a person
    reference: Sequence[Sequence[float]] = ()  # ground truth; not paired with the steps
    waypoints_only: bool = False  # the reference is a few viewpoints, and not the walk between them
    goal: Sequence[float] | None = None
    shortest_m: float | None = None  # geodesic, from the start to the goal
    unreachable: bool = False  # its final distance to the goal was infinite
    route: str = ""  # shared by the episodes that word one reference path differently
    recording: str | None = None  # an .mcap file: relative in the folder's own files, absolute once read
    video: str | None = None  # an MP4 or a GIF
    estimates: dict[str, float] = field(default_factory=dict)  # ours, for metrics that the files lack
    warnings: list[str] = field(default_factory=list)

    def best(self, name: str) -> float | None:
        """A metric as scored, or else our estimate of it."""
        value = self.scored(name)
        return self.estimates.get(name) if value is None else value

    def scored(self, name: str) -> float | None:
        return self.steps if name == "steps" else self.metrics.get(name)


@dataclass
class Run:
    """One agent on one set of episodes."""

    name: str
    path: Path  # the file or folder that opens it
    format: str  # in words, such as "StreamVLN or JanusVLN"
    results: list[Result] = field(default_factory=list)  # one for each id; none if only averages were saved
    published: dict[str, float] = field(default_factory=dict)  # the averages that its own files state
    published_count: int | None = None  # the number of episodes behind those
    conditions: dict[str, str] = field(default_factory=dict)  # two runs compare fairly if these agree
    dataset: Path | None = None  # the episode file that it is joined with
    video_note: str = ""  # why an episode may have no video
    warnings: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Moment:
    """A mark on an episode's timeline."""

    step: int
    kind: str  # departure, collision, contact, closest, loop, stuck, lost or end
    text: str


@dataclass(frozen=True)
class FloorGraph:
    """A Matterport3D connectivity graph: a floor plan for a scene without a mesh."""

    points: np.ndarray  # (V, 3) on the floor, world frame
    edges: np.ndarray  # (E, 2) indexes into points


def naming(text: str, ids: Sequence[str]) -> str:
    """A warning, with the episodes that it is about."""
    return f"{text} Episodes ({len(ids)}): {', '.join(ids)}."


def scene_name(scene: str) -> str:
    """X for mp3d/X/X.glb, and for a mesh file anywhere under X/matterport_mesh."""
    return scene.replace("\\", "/").partition("/matterport_mesh/")[0].rpartition("/")[2].partition(".")[0]
