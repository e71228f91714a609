"""What `navlens report` costs against importing its libraries and parsing its files, and at 10x the size.

python benchmarks/report_speed.py R2R_VLNCE_v1-3_preprocessed/val_unseen/val_unseen.json.gz [RUN...]

The runs are made from that file's walks, of which about 60% get a planted fault. The report and its floor
take turns, and each figure is the least of five in CPU seconds, user and system. The large run is timed once.
"""

# pyright: reportMissingImports=false

import gzip
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import Any

FLOOR = """
import glob, gzip, json, sys, numpy, typer
from pydantic import BaseModel, Field, RootModel, TypeAdapter
kept = []
for name in (name for pattern in sys.argv[1:] for name in glob.glob(pattern, recursive=True)):
    with (gzip.open if name.endswith(".gz") else open)(name) as file:
        kept.append(list(map(json.loads, file)) if name.endswith("result.json") else json.load(file))
"""
REPORT = "from navlens.app.cli import main; main()"
# Each run, and whether it is joined with the episode file.
CASES = (
    ("vlnce", False), ("vlnce", True), ("streamvln", False), ("navid", False), ("own", False),
    ("paths", False), ("paths", True),
)  # fmt: skip


def walked(dataset: Path) -> list[Any]:
    """A scored `Result` for each episode."""
    import numpy as np
    from navlens.analysis.estimates import measure
    from planted_faults import FAULTS, plant, r2r_lessons

    random, results = np.random.default_rng(0), []
    for lesson in r2r_lessons(dataset):
        case = plant(lesson, random.choice(list(FAULTS)), random) if random.random() < 0.6 else None
        results.append(
            replace(lesson.task, path=case[0].path if case else np.array(lesson.positions).tolist())
        )
    return [
        replace(r, metrics=r.metrics | r.estimates, steps=len(r.path), estimates={}) for r in measure(results)
    ]


def files(results: list[Any], episodes: list[dict], truth: dict) -> Iterator[tuple[str, str]]:
    """The same episodes as each tool would save them."""
    names = {"sr": "success", "osr": "oracle_success", "ne": "distance_to_goal", "spl": "spl", "ndtw": "ndtw"}
    scores = {
        r.id: {key: r.metrics[name] for name, key in names.items()} | {"steps": r.steps} for r in results
    }
    rows = (
        {"episode_id": result.id, "scene_id": episode["scene_id"], **scores[result.id]}
        | {"episode_instruction": episode["instruction"]["instruction_text"]}
        for result, episode in zip(results, episodes, strict=True)
    )
    yield "data/val.json.gz", json.dumps({"episodes": episodes})
    yield "data/val_gt.json.gz", json.dumps(truth)
    yield "vlnce/stats_ep_ckpt_0_val_unseen_r0_w1.json", json.dumps(scores, indent=4)
    yield "streamvln/result.json", "\n".join(map(json.dumps, rows))
    yield "paths/paths.json", json.dumps({result.id: result.path for result in results})
    yield "own/plan.json", "{}"
    for result in results:
        yield (
            f"navid/log/stats_{result.id}.json",
            json.dumps({"id": result.id, **scores[result.id]}, indent=4),
        )
        yield f"own/episodes/{result.id}.json", json.dumps(vars(result))


def write_runs(dataset: Path, folder: Path) -> None:
    from navlens.importers.vlnce import ground_truth_path

    results = walked(dataset)
    episodes = json.loads(gzip.decompress(dataset.read_bytes()))["episodes"]
    truth = json.loads(gzip.decompress(ground_truth_path(dataset).read_bytes()))
    for times in (1, 10):
        shifts = range(0, times * 10**5, 10**5)
        for name, text in files(
            [replace(each, id=str(int(each.id) + shift)) for shift in shifts for each in results],
            [each | {"episode_id": each["episode_id"] + shift} for shift in shifts for each in episodes],
            {int(key) + shift: walk for shift in shifts for key, walk in truth.items()},
        ):
            file = folder / str(times) / name
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(gzip.compress(text.encode(), 1) if name.endswith(".gz") else text.encode())


def cost(script: str, *arguments: object) -> tuple[float, float]:
    """CPU seconds and peak megabytes."""
    command = [sys.executable, "-c", script, *map(str, arguments)]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, used = os.wait4(process.pid, 0)
    assert status == 0, command
    return used.ru_utime + used.ru_stime, used.ru_maxrss / 1024


def report_cost(run: Path, data: Path | None) -> tuple[float, float]:
    return cost(REPORT, "report", run, "--json", *(["--dataset", data / "val.json.gz"] if data else []))


def against_floor(run: Path, data: Path | None) -> tuple[float, float]:
    patterns = [run / "**/*.json", *([data / "*"] if data else [])]
    reports, floors = zip(*((report_cost(run, data), cost(FLOOR, *patterns)) for _ in range(5)), strict=True)
    (report_s, megabytes), (floor_s, _) = min(reports), min(floors)
    title = run.name + " with the episode file" * bool(data)
    print(f"{title}: {report_s:.2f} s, {report_s / floor_s:.2f}x the floor of {floor_s:.2f} s")
    return report_s, megabytes


def main(dataset: Path, *runs: Path) -> None:
    for run in runs:
        against_floor(run, None)
    with tempfile.TemporaryDirectory() as scratch:
        with ProcessPoolExecutor(1) as pool:  # a child's peak memory starts from its parent's
            pool.submit(write_runs, dataset, Path(scratch)).result()
        one, ten = Path(scratch, "1"), Path(scratch, "10")
        for name, joined in CASES:
            small = against_floor(one / name, one / "data" if joined else None)
            large = report_cost(ten / name, ten / "data" if joined else None)
            print(f"  ten times: {large[0] / small[0]:.1f}x the time, {large[1] / small[1]:.1f}x the memory")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
