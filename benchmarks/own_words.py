"""Success on instructions as visitors type them: python benchmarks/own_words.py [--agent A] --out DIR

The entries of own_words.json were written apart from the phrase book and are model-labelled. Never train
or tune on them. The agent carries out all of an entry's instructions in one walk, from the home's own
start, and the last one is scored from the simulator's truth. Run the command again to resume.
"""

# pyright: reportMissingImports=false

import argparse
import hashlib
import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from navlens.agent.loading import load_agent
from navlens.agent.protocol import Agent
from navlens.analysis.intervals import rate
from navlens.episodes.loop import Episode
from navlens.episodes.results import Plan
from navlens.episodes.workers import core_count
from navlens.recordings.errors import NavLensError
from navlens.recordings.geometry import forward, wrap
from navlens.recordings.runs import Result
from navlens.sim.loading import load_scene
from navlens.sim.scene import Item, Scene
from navlens.sim.simulator import Simulator
from pydantic import BaseModel, TypeAdapter
from resumable import run_episodes

ENTRIES = Path(__file__).with_suffix(".json")
MAX_STEPS = 200  # an instruction
SUCCESS_M = 1.5  # geodesic, as is AWAY_M
AWAY_M = 2.5  # from the start, before coming back counts
MOVE_M, MOVE_DEG = 0.5, 30  # how far a turn or a small move may be off


class Place(BaseModel, extra="forbid"):
    """Any object that fits or, if no objects are named, any room that does."""

    objects: tuple[str, ...] = ()
    color: str | None = None
    room: str | int | None = None  # a name, or an index where directions lead to one room

    def rooms(self, scene: Scene) -> list[int]:
        return [index for index, room in enumerate(scene.rooms) if self.room in (None, index, room.name)]

    def items(self, scene: Scene) -> list[Item]:
        named = [item for item in scene.items if item.category in self.objects]
        return [item for item in named if self.color in (None, item.color) and item.room in self.rooms(scene)]

    def holds(self, scene: Scene, path: np.ndarray) -> np.ndarray:
        """Which of (N, 3) positions are at this place."""
        if not self.objects:
            return np.isin(scene.room_at(path), self.rooms(scene))
        return np.min([distances_m(scene, item, path) for item in self.items(scene)], axis=0) <= SUCCESS_M


class Move(BaseModel, extra="forbid"):
    turn_deg: float  # positive to the left
    forward_m: float  # after the turn


class Instruction(BaseModel, extra="forbid"):
    """The words, and what they ask for."""

    text: str
    to: tuple[Place, ...] = ()  # in order
    back: bool = False  # to the home's start, after those places
    move: Move | None = None
    absent: Place | None = None


class Entry(BaseModel, extra="forbid"):
    kind: str
    home: int
    instructions: tuple[Instruction, ...]


@dataclass(frozen=True, eq=False)
class Walk:
    """What truly happened under one instruction."""

    path: np.ndarray  # (N, 3), from where it was given to where it ended
    start_heading: float
    end_heading: float
    stop_reason: str


def load_entries() -> list[Entry]:
    return TypeAdapter(list[Entry]).validate_json(ENTRIES.read_bytes())


def distances_m(scene: Scene, goal: Item | np.ndarray, path: np.ndarray) -> np.ndarray:
    field = scene.walkable.field(goal)
    return np.array([field.distance(position) for position in path])


def carry_out(entry: Entry, simulator: Simulator, agent: Agent) -> list[Walk]:
    walks = []
    with Episode(simulator, agent, max_steps=MAX_STEPS) as episode:
        for instruction in entry.instructions:
            episode.instruct(instruction.text)
            truths = [simulator.truth()]
            while not episode.stop_reason:
                episode.step()
                truths.append(simulator.truth())
            path = np.array([truth.position for truth in truths])
            walks.append(Walk(path, truths[0].heading, truths[-1].heading, episode.stop_reason))
    return walks


def succeeded(scene: Scene, asked: Instruction, walks: Sequence[Walk]) -> bool:
    """Whether the last of the walks so far did what was asked."""
    walk = walks[-1]
    if asked.absent:
        return walk.stop_reason == "gave_up"
    if walk.stop_reason != "stop" or not _visited_in_order(scene, asked.to, walk.path):
        return False
    if asked.move:
        return _moved(asked.move, walk)
    if asked.back:
        from_start_m = distances_m(scene, walks[0].path[0], np.concatenate([each.path for each in walks]))
        return bool(from_start_m.max() > AWAY_M and from_start_m[-1] <= SUCCESS_M)
    return bool(asked.to[-1].holds(scene, walk.path[-1:])[0])


def _visited_in_order(scene: Scene, places: Sequence[Place], path: np.ndarray) -> bool:
    """Each must be reached from outside: a follow-up earns nothing for an agent that never left."""
    for place in places:
        there = place.holds(scene, path)
        arrivals = np.flatnonzero(there[1:] & ~there[:-1]) + 1
        if not len(arrivals):
            return False
        path = path[arrivals[0] :]
    return True


def _moved(move: Move, walk: Walk) -> bool:
    heading = walk.start_heading + math.radians(move.turn_deg)
    off_deg = round(abs(math.degrees(wrap(walk.end_heading - heading))), 6)  # two turns are exactly the limit
    offsets = walk.path - walk.path[0]
    strayed = np.linalg.norm(offsets, axis=1).max() > move.forward_m + MOVE_M
    missed = math.dist(offsets[-1], move.forward_m * forward(heading)) > MOVE_M
    return off_deg <= MOVE_DEG and not (strayed or missed)


def run_entry(agent: str, index: int, entry: Entry) -> Result:
    scene = load_scene(f"home:{entry.home}")
    walks = carry_out(entry, Simulator(scene), load_agent(agent))
    *earlier, last = (succeeded(scene, asked, walks[: n + 1]) for n, asked in enumerate(entry.instructions))
    return Result(
        f"own-words-{index}",
        index,
        scene.name,
        entry.instructions[-1].text,
        "navlens",
        SUCCESS_M,
        metrics={"sr": float(last)},
        stop_reason=walks[-1].stop_reason,
        steps=len(walks[-1].path) - 1,
        path=walks[-1].path.round(4).tolist(),
        warnings=[f"Earlier instruction {n} failed." for n, good in enumerate(earlier, 1) if not good],
    )


def run_all(agent: str, folder: Path, entries: Sequence[Entry], workers: int) -> list[bool]:
    """Whether each entry succeeded."""
    plan = Plan(agent, suite="own-words", max_steps=MAX_STEPS)
    jobs = [partial(run_entry, agent, index, entry) for index, entry in enumerate(entries)]
    digest = hashlib.sha256(repr(entries).encode()).hexdigest()
    results = run_episodes(plan, folder, jobs, workers, entries_sha256=digest)
    return [result.metrics["sr"] == 1 for result in results]


def table(entries: Sequence[Entry], successes: Sequence[bool]) -> str:
    kinds: dict[str, list[bool]] = {"all": list(successes)}
    for entry, success in zip(entries, successes, strict=True):
        kinds.setdefault(entry.kind, []).append(success)
    rows = ["| Kind (model-labelled) | Succeeded | SR | 95% interval |", "|---|---|---|---|"]
    for kind, outcomes in kinds.items():
        good = sum(outcomes)
        sr = rate(good, len(outcomes))
        rows.append(f"| {kind} | {good} of {sr.count} | {sr.value:.0%} | {sr.low:.0%} to {sr.high:.0%} |")
    return "\n".join(rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--agent", default="dygeovln", help="dygeovln, random or a checkpoint folder")
    parser.add_argument("--out", type=Path, required=True, help="a new folder, or one to resume")
    parser.add_argument("--workers", type=int, default=core_count())
    options, entries = parser.parse_args(), load_entries()
    if options.workers < 1:
        parser.error("--workers must be at least 1")
    try:
        print(table(entries, run_all(options.agent, options.out, entries, options.workers)))
    except NavLensError as error:
        raise SystemExit(str(error)) from None


if __name__ == "__main__":
    main()
