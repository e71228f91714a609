"""Kills recording, evaluation and note-taking at random moments, and checks what each kill leaves.

python benchmarks/endurance_kills.py [KILLS] [SEED]
"""

# pyright: reportMissingImports=false

import json
import multiprocessing
import os
import random
import signal
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
from navlens.agent.loading import load_agent
from navlens.analysis.notes import Note, Notes
from navlens.episodes.evaluation import evaluate
from navlens.episodes.loop import Episode
from navlens.episodes.reports import open_report
from navlens.episodes.results import Plan
from navlens.recordings import Recorder, open_recording
from navlens.recordings.recorder import BACKLOG
from navlens.sim.loading import load_scene
from navlens.sim.simulator import Simulator

STEPS = 5  # few, so that many kills meet a file's beginning or its end
PLAN, EPISODES = Plan(agent="random", max_steps=STEPS), 3
SHARES = {"run": 0.25, "recorder": 0.25, "notes": 0.3, "evaluation": 0.2}
Tell = Callable[[int], None]  # is given the count of finished steps or notes
FORK = multiprocessing.get_context("fork")  # so that no kill is spent on imports


def kill(work: Callable[[Tell], object], after_s: float, whole_group: bool = True) -> tuple[int, bool]:
    """The last count that the work told, and whether it was still going on."""
    told = FORK.RawValue("q", 0)
    process = FORK.Process(target=lambda: (os.setsid(), work(partial(setattr, told, "value"))))
    process.start()
    process.join(after_s)
    assert process.pid
    if process.is_alive():
        with suppress(ProcessLookupError):
            (os.killpg if whole_group else os.kill)(process.pid, signal.SIGKILL)
        process.kill()
    process.join()
    assert process.exitcode in (0, -signal.SIGKILL)
    return told.value, process.exitcode != 0


def run(folder: Path, tell: Tell) -> None:
    """The loop of `navlens run` and of the live page."""
    for number in count():
        with Episode(
            Simulator(load_scene("home:1")), load_agent("random"), folder / f"{number}.mcap"
        ) as walk:
            for step in range(STEPS):
                walk.step(2)
                tell(number * STEPS + step + 1)


def record(folder: Path, tell: Tell) -> None:
    rgb = np.random.default_rng(0).integers(0, 255, (240, 320, 3), np.uint8)
    for number in count():
        with Recorder(folder / f"{number}.mcap") as recorder:
            for step in range(STEPS):
                recorder.step(rgb=rgb, action=2)
                tell(number * STEPS + step + 1)


def kill_recording(work: Any, may_lose: int, folder: Path, rng: random.Random, kills: int) -> None:
    for number in range(kills):
        (place := folder / str(number)).mkdir()
        told, _ = kill(partial(work, place), rng.uniform(0, 0.5))
        found = [open_recording(path) for path in sorted(place.glob("*.mcap"), key=lambda x: int(x.stem))]
        assert all(each.complete and len(each) == STEPS for each in found[:-1])
        steps = [each[index] for each in found for index in range(len(each))]
        assert len(steps) >= told - may_lose
        assert all(step.action == 2 and step.rgb is not None for step in steps)


def kill_notes(folder: Path, rng: random.Random, kills: int) -> None:
    notes = Notes(folder)

    def note(index: int) -> Note:
        return Note(("tag",), f"{index} " + "é" * 500)

    def write(first: int, tell: Tell) -> None:
        for index in count(first):
            notes.set(str(index), note(index).tags, note(index).text)
            tell(index + 1)

    for _ in range(kills):
        before = len(notes.all())
        told, _ = kill(partial(write, before), rng.uniform(0, 0.3))
        kept = notes.all()
        assert len(kept) >= max(told, before)
        assert kept == {str(index): note(index) for index in range(len(kept))}


def contents(folder: Path) -> dict[str, Any]:
    """An evaluation's files. Of a recording, all but its timings."""
    found: dict[str, Any] = {path.name: json.loads(path.read_bytes()) for path in folder.rglob("*.json")}
    for path in folder.rglob("*.mcap"):
        walk = open_recording(path)
        assert walk.complete
        found[path.name] = [(walk.jpeg(x), walk.without_image(x).action) for x in range(len(walk))]
    return found


def kill_evaluation(folder: Path, rng: random.Random, kills: int) -> None:
    """Each run is killed again and again, its driver alone or its workers too, until it is complete."""

    def work(out: Path, _: Tell) -> None:
        sys.stderr = open(os.devnull, "w")  # noqa: SIM115
        evaluate(PLAN, out, EPISODES, 1)

    began = time.monotonic()
    kill(partial(work, folder / "whole"), 600)
    whole_s, whole = time.monotonic() - began, contents(folder / "whole")
    for number in count():
        out, was_killed, finished = folder / str(number), True, {}
        while was_killed:
            after_s = rng.uniform(0, whole_s) if kills else 600
            _, was_killed = kill(partial(work, out), after_s, rng.random() < 0.5)
            kills -= was_killed
            assert contents(out).items() <= whole.items()
            now = {path: path.stat().st_mtime_ns for path in out.glob("episodes/*.json")}
            assert finished.items() <= now.items()
            assert not (finished := now) or open_report(out, None).episodes == len(now)
        assert contents(out) == whole and not any(out.rglob("*.partial"))
        if not kills:
            return


CHECKS = {
    "run": partial(kill_recording, run, 0),
    "recorder": partial(kill_recording, record, min(BACKLOG + 1, STEPS)),
    "notes": kill_notes,
    "evaluation": kill_evaluation,
}


def main(kills: int = 100, seed: int = 0) -> None:
    Simulator(load_scene("home:1")).observe()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        os.environ["NAVLENS_RECORDINGS"] = name
        os.environ["TMPDIR"] = tempfile.tempdir = tempfile.mkdtemp(dir=name)
        for kind, check in CHECKS.items():
            (folder / kind).mkdir()
            check(folder / kind, random.Random(seed), share := round(kills * SHARES[kind]))
            print(f"{kind}: {share} kills, nothing lost", flush=True)
        time.sleep(2)
        assert not (left := os.listdir(tempfile.tempdir)), f"left in the temporary folder: {left}"


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
