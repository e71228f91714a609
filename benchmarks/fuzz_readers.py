"""Damages each kind of file that NavLens reads, and reads it in a child process with capped memory and time.

python benchmarks/fuzz_readers.py [--cases N] [--seed S] [--only PATTERN] [--keep FOLDER]

It needs Linux. docs/limits.md explains the outcomes.
"""

# pyright: reportMissingImports=false

import argparse
import hashlib
import json
import os
import re
import resource
import shutil
import signal
import sys
import tempfile
import traceback
import warnings
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import redirect_stdout
from dataclasses import asdict
from functools import partial
from pathlib import Path
from random import Random
from typing import Any

import fuzz_damage as damage
import fuzz_samples as samples
import numpy as np
from navlens.analysis.moments import moments
from navlens.analysis.notes import Notes
from navlens.analysis.slices import slices
from navlens.analysis.table import table, to_csv
from navlens.app.commands.inspect import inspect
from navlens.app.commands.report import report_lines
from navlens.episodes.importing import import_footage
from navlens.episodes.reports import open_report
from navlens.episodes.surveying import Method
from navlens.importers.connectivity import find_graph
from navlens.importers.footage.finding import find_footage
from navlens.importers.footage.frames import Options
from navlens.recordings import NavLensError, open_recording
from navlens.recordings.codec import encode

CPU_S, WALL_S, MEMORY_MIB = 5, 120, 1024
ADDRESS_MIB = 4 * MEMORY_MIB  # well above the cap, or a reader could pass by catching its own MemoryError
CHECKSUMMED = re.compile(r".*\.(mcap|gz|png)")
# Nothing in these says where they end, so one that is cut off is another valid file.
OPEN_ENDED = re.compile(r".*\.(txt|csv|jsonl|obj|mtl|mts|mpg|gif)|(result|progress)\.json")
SAME, PART, REFUSED, CHANGED, FAULT = OUTCOMES = "same", "part", "refused", "changed", "fault"
Reading = tuple[dict[Any, Any], list[str]]  # each part of the content by its place, and the warnings


def read_recording(path: Path) -> Reading:
    inspect(path, as_json=True)
    recording = open_recording(path)
    if len(recording):
        recording.token_points(-1)
    steps = {step.index: digest(encode(step)) for step in recording}
    return steps | {"header": recording.header, "end": recording.stop_reason}, recording.warnings


def read_notes(run: Path) -> Reading:
    notes = Notes(run).all()
    to_csv([{"tags": " ".join(note.tags), "note": note.text.strip()} for note in notes.values()])
    return notes, []


def read_checkpoint(folder: Path) -> Reading:
    from navlens.agent.checkpoint import load_checkpoint

    weights = load_checkpoint(folder).model.state_dict()
    return {name: finite(weight.numpy()) for name, weight in weights.items()}, []


def read_run(path: Path, dataset: Path | None = None) -> Reading:
    report = open_report(path, dataset)
    slices(report)
    to_csv(table(report, {}))
    "".join(report_lines(report)).encode()
    for row in report.rows.values():
        moments(row.result)
    json.dumps(report.as_json(), allow_nan=False)
    fields = ("metrics", "path", "goal", "reference", "collisions")
    content = {(each.id, name): getattr(each, name) or None for each in report.run.results for name in fields}
    return content | report.run.published, list(report.warnings)


def read_graph(folder: Path) -> Reading:
    return {name: finite(part) for name, part in asdict(find_graph("X", [folder])).items()}, []


def read_footage(path: Path) -> Reading:
    footage = find_footage(path)[0][1](Options())
    frames = footage.frames
    content: dict[Any, Any] = {"instruction": footage.instruction, "lens": footage.lens}

    def noted() -> Iterator[Any]:
        for index, frame in enumerate(frames()):
            content.update({(index, name): finite(part) for name, part in vars(frame).items()})
            yield frame

    footage.frames = noted
    with tempfile.TemporaryDirectory() as folder:
        recording = import_footage(footage, Path(folder, "a.mcap"), Method("none", "none"))
        assert open_recording(Path(folder, "a.mcap")).complete
    return content, recording.warnings


def read_scene(path: Path) -> Reading:
    from navlens.sim.loading import load_scene

    path.touch()  # or its companions' changes are hidden by a cache
    scene = load_scene(str(path))
    texels = scene.mesh.textures().texels
    look = finite(texels) if len(texels) else None
    return {"shape": finite(scene.mesh.vertices), "look": look}, [*scene.warnings]


def read_drop(names: Path) -> Reading:
    from navlens.app.uploads import Uploads

    uploads = Uploads()
    try:
        for name in names.read_text(errors="replace").splitlines()[:100]:
            uploads.new_file(name, 0).open("xb").close()
        top = uploads.finish()
        return {"names": sorted(str(each.relative_to(top)) for each in top.rglob("*"))}, []
    finally:
        uploads.close()


# What writes each sample, what reads it, and the files of it that are damaged.
READERS: dict[str, tuple[samples.Write, Callable[[Path], Reading], str]] = {
    "recording": (samples.recording, read_recording, "*"),
    "notes": (samples.notes, read_notes, "*.json"),
    "evaluation": (samples.evaluation, read_run, "[p0]*.json"),
    **{f"results, {name}": (write, read_run, "*") for name, write in samples.RESULTS.items()},
    "data set": (samples.dataset, lambda x: read_run(x / "paths.json", x / "val.json.gz"), "*"),
    "connectivity": (samples.graph, read_graph, "*"),
    **{f"folder, {name}": (write, read_footage, "*") for name, write in samples.FOLDERS.items()},
    "folder, InternData": (samples.interndata, read_footage, "episode*"),
    **{f"video, {x}": (partial(samples.video, x), read_footage, "*") for x in samples.VIDEO_CODECS},
    "bag, ROS 1": (samples.ros1, read_footage, "*"),
    "bag, SQLite": (samples.ros2, read_footage, "*"),
    "bag, MCAP": (samples.ros2_mcap, read_footage, "*.mcap"),
    **{f"mesh, {x}": (partial(samples.mesh, f"room.{x}"), read_scene, "*") for x in ("glb", "obj", "ply")},
    "mesh, text PLY": (partial(samples.mesh, "room.ply", encoding="ascii"), read_scene, "*"),
    "drop": (samples.drop, read_drop, "*"),
    "checkpoint": (samples.checkpoint, read_checkpoint, "*"),  # last, as torch makes forking slow
}


def digest(content: Any) -> str:
    return hashlib.sha256(
        content.tobytes() if isinstance(content, np.ndarray) else repr(content).encode()
    ).hexdigest()


def finite(part: Any) -> Any:
    if not isinstance(part, np.ndarray):
        return part
    assert np.isfinite(part).all(), "it gave NaN or infinity"
    return digest(part)


def judge(read: Callable[[], Reading], whole: Reading, is_evident: bool) -> str:
    """`is_evident` says that the format lets a reader notice this damage."""
    try:
        content, said = read()
    except NavLensError:
        return REFUSED
    except BaseException as error:
        frames = traceback.extract_tb(error.__traceback__)
        at = [each for each in frames if "site-packages" not in each.filename][-1]
        return f"{Path(at.filename).name}:{at.lineno} {error!r:.120}"
    if content == whole[0]:
        return SAME
    if {*said} - {*whole[1]} and all(x is None or x == whole[0].get(key) for key, x in content.items()):
        return PART
    return "misread" if is_evident else CHANGED


def capped(work: Callable[[], str]) -> tuple[str, float, float]:
    """Its answer from a child process, with the CPU seconds and the further MiB that it took."""
    pages = Path("/proc/self/statm").read_text().split()[:3]
    address, resident, shared = (int(count) * resource.getpagesize() for count in pages)
    answer, into = os.pipe()
    if not (child := os.fork()):
        address += ADDRESS_MIB * 2**20
        resource.setrlimit(resource.RLIMIT_AS, (address, address))
        resource.setrlimit(resource.RLIMIT_CPU, (CPU_S, CPU_S))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        signal.alarm(WALL_S)
        for stream in (1, 2):
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
        try:
            os.write(into, work().encode(errors="replace"))
        finally:
            os._exit(0)
    os.close(into)
    _, status, usage = os.wait4(child, 0)
    with os.fdopen(answer) as pipe:
        outcome = pipe.read() or f"ended by signal {os.WTERMSIG(status)}"
    mib = usage.ru_maxrss / 2**10 - (resident - shared) / 2**20
    return f"took {mib:,.0f} MiB" if mib > MEMORY_MIB else outcome, usage.ru_utime + usage.ru_stime, mib


def cases(name: str, file: Path, count: int, seed: int) -> Iterator[tuple[str, bytes, bool]]:
    """Each one's label, its bytes, and whether the damage is evident."""
    data, is_sealed = file.read_bytes(), bool(CHECKSUMMED.fullmatch(file.name))
    ways = (damage.cut, damage.flip, damage.splice, damage.size, damage.number, damage.flood, None, None)
    yield from [(label, bomb, False) for label, bomb in damage.bombs(file)]
    for index in range(count):
        way, random = ways[index % len(ways)], Random(f"{seed} {name} {file.name} {index}")
        if way is None:
            yield f"inside {index}", damage.inside(file.suffix, data, random), False
        else:
            is_evident = is_sealed or (way is damage.cut and not OPEN_ENDED.fullmatch(file.name))
            yield f"{way.__name__} {index}", way(data, random), is_evident


def fuzz(name: str, folder: Path, options: argparse.Namespace) -> Iterator[tuple[str, float, float]]:
    write, reader, pattern = READERS[name]
    os.environ["NAVLENS_RECORDINGS"] = str(folder)
    read = partial(reader, write(folder))
    with redirect_stdout(None):
        whole = read()
    # Of files whose names differ only in their numbers, one stands for all.
    files = {re.sub(r"\d", "", str(x)): x for x in sorted(folder.rglob(pattern)) if x.is_file()}
    for file in files.values():
        original = file.read_bytes()
        for label, data, is_evident in cases(name, file, options.cases, options.seed):
            file.write_bytes(data)
            outcome, cpu_s, mib = capped(partial(judge, read, whole, is_evident))
            if outcome not in OUTCOMES:
                print(f"FAULT {name}, {file.name}, {label}: {outcome}", file=sys.stderr)
                if options.keep:
                    shutil.copytree(
                        folder, options.keep / f"{name}, {file.name}, {label}", dirs_exist_ok=True
                    )
            yield outcome if outcome in OUTCOMES else FAULT, cpu_s, mib
        file.write_bytes(original)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", type=int, default=64, help="random ones for each file")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", default="", help="a regular expression for the samples' names")
    parser.add_argument("--keep", type=Path, help="a folder for the files that found a fault")
    warnings.simplefilter("ignore")
    options, total = parser.parse_args(), Counter()
    print(f"{'':30}", *(f"{each:>8}" for each in (*OUTCOMES, "most s", "most MiB")))
    for name in filter(re.compile(options.only).search, READERS):
        with tempfile.TemporaryDirectory() as folder:
            outcomes, seconds, mibs = zip(*fuzz(name, Path(folder), options), strict=True)
        total.update(outcomes)
        counts = (f"{outcomes.count(each):8}" for each in OUTCOMES)
        print(f"{name:30}", *counts, f"{max(seconds):8.2f} {max(mibs):8.0f}", flush=True)
    print(f"{f'all {total.total():,}':30}", *(f"{total[each]:8}" for each in OUTCOMES))
    sys.exit(total[FAULT] > 0)


if __name__ == "__main__":
    main()
