"""Reads one run, of any tool, from all of its files."""

import re
from collections import Counter
from pathlib import Path

from ..recordings.errors import NavLensError
from ..recordings.runs import Result, Run, naming
from .finding import LAYOUTS, Source, find_runs
from .own import read_own
from .rows import TABLE_SUFFIXES, Sheet, read_sheet
from .videos import attach_videos

RXR, POSITIONS, STREAM = "RxR leaderboard predictions", "positions by episode", "StreamVLN or JanusVLN"
_SPLIT = re.compile(r"(?<![a-z])val_(?:un)?seen")


def open_run(path: Path) -> Run:
    """The one run at a path. Whatever else is there and cannot be read becomes a warning."""
    if not path.expanduser().exists():
        raise NavLensError(f"{path} does not exist. Name an evaluation's folder, or a file of its results.")
    sources = find_runs(path)
    sources = [each for each in sources if each.path.samefile(path.expanduser())] or sources
    runs, problems = [], []
    for source in sources:
        try:
            runs.append(read_run(source))
        except NavLensError as error:
            problems.append(str(error))
        if len(runs) > 1:
            listed = "".join(f"\n  {each.path}" for each in sources[:20]) + "\n  ..." * (len(sources) > 20)
            raise NavLensError(f"{path} holds {len(sources)} runs. Name one of them:{listed}")
    if not runs:
        raise NavLensError(
            " ".join(problems)
            or f"{path} holds no results that NavLens knows. Name an evaluation's folder, or a JSON or CSV "
            "file with an id and scores or positions for each episode."
        )
    runs[0].warnings += problems
    return runs[0]


def read_run(source: Source) -> Run:
    if source.layout == "NavLens":
        return read_own(source.name, source.path)
    sheets, problems = [], []
    for file in source.files:
        try:
            sheets.append((file, read_sheet(file)))
        except NavLensError as error:
            problems.append(str(error))
    if not sheets:
        raise NavLensError(" ".join(problems[:3]))
    run = Run(source.name, source.path, _format(source, [sheet for _, sheet in sheets]))
    run.warnings = [
        *problems,
        *(text for _, sheet in sheets for text in sheet.warnings),
        *_missing_parts(source),
    ]
    for _, sheet in sheets:
        if sheet.averages:
            run.published, run.published_count = sheet.averages, sheet.count
    # HA-VLN keeps each episode's collisions in a file of their own.
    details = [each for file, sheet in sheets if file.stem.endswith("_info") for each in sheet.results]
    results = [each for file, sheet in sheets if not file.stem.endswith("_info") for each in sheet.results]
    run.results = _distinct(results or details, run.warnings)
    collisions = {result.id: result.collisions for result in details}
    for index, result in enumerate(run.results):
        result.index, result.collisions = index, collisions.get(result.id, result.collisions)
    _describe(run, source)
    attach_videos(run, source)
    return run


def _format(source: Source, sheets: list[Sheet]) -> str:
    keys = set().union(*(sheet.keys for sheet in sheets))
    results = [result for sheet in sheets for result in sheet.results]
    if source.path.suffix.lower() in TABLE_SUFFIXES:
        return "CSV"
    if keys & {"TCR", "collisions_detail", "strict_success"}:
        return "HA-VLN"
    if "nes_all" in keys or any(file.name == "progress.json" for file in source.files):
        return "InternNav"
    if keys & {"episode_instruction", "sucs_all"}:
        return STREAM
    if any(result.headings for result in results):
        return "R2R leaderboard predictions"
    if any(result.path for result in results):
        return RXR if "instruction_id" in keys else POSITIONS
    return source.layout if source.layout in ("VLN-CE", "NaVid", "NaVILA") else "scores by episode"


def _missing_parts(source: Source) -> list[str]:
    """NaVILA and distributed VLN-CE runs write one file for each worker, when it ends."""
    matches = [LAYOUTS[source.layout].fullmatch(file.name) for file in source.files if source.layout]
    parts = [match for match in matches if match and match.groupdict().get("parts")]
    numbers = sorted({int(match["part"]) for match in parts})  # a worker may write an _info file too
    if not parts or len(numbers) >= int(parts[0]["parts"]):
        return []
    present = ", ".join(map(str, numbers))
    return [f"The run is partial: of its {parts[0]['parts']} workers' files, only number {present} is here."]


def _distinct(results: list[Result], warnings: list[str]) -> list[Result]:
    """A resumed run repeats episodes, and its last try counts. Some data sets number each scene from 0."""
    scenes = Counter(key for key, _ in {(result.id, result.scene) for result in results if result.scene})
    if any(count > 1 for count in scenes.values()):
        warnings.append("Some ids occur in several scenes, so those episodes are named scene/id.")
        for result in results:
            result.id = f"{result.scene}/{result.id}" if scenes[result.id] > 1 else result.id
    if repeated := [key for key, count in Counter(result.id for result in results).items() if count > 1]:
        warnings.append(
            naming("An id has duplicate rows: the last is used, and the others are left out.", repeated)
        )
    return list({result.id: result for result in results}.values())


def _describe(run: Run, source: Source) -> None:
    strict = "arrived" in run.published or any("arrived" in result.metrics for result in run.results)
    run.conditions["success rule"] = "arriving without a collision" if strict else "arriving"
    if strict:
        run.warnings.append("As in HA-VLN, SR demands that there was no collision. Arrived is plain success.")
    if source.layout and (splits := _SPLIT.findall("/".join(source.files[0].parts[-3:]))):
        run.conditions["split"] = splits[-1]
    if run.published and not any("sr" in result.metrics or result.path for result in run.results):
        run.warnings.append(
            "Success is saved only as an average, so there are no intervals and no failure groups. "
            "Save each episode's scores, or its path with VLN-CE's inference mode."
        )
