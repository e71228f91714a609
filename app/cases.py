"""One episode of a run, or the same one in two, with as much to look at as the files allow."""

from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

from ..analysis.failures import last_step
from ..analysis.moments import moments, parting_step
from ..analysis.summary import Report, Row
from ..importers.connectivity import find_graph
from ..recordings.errors import NavLensError
from ..recordings.recording import Recording
from ..recordings.runs import FloorGraph, Moment, Result
from ..viewers import panels
from ..viewers.gif import Gif
from ..viewers.pictures import FloorPlan
from ..viewers.route_map import progress, route_map
from .library import Library, read
from .wording import render


def row_of(report: Report, episode_id: str) -> Row:
    if episode_id not in report.rows:
        raise NavLensError(f"{report.run.name} no longer holds episode {episode_id}. Press Reload.")
    return report.rows[episode_id]


def heading(report: Report, row: Row) -> dict[str, Any]:
    """What the bar above an episode says, whichever view is under it."""
    return {"html": render("case", report=report, row=row, moments=moments(row.result))}


def trace(
    library: Library, report: Report, row: Row, other: Result | None = None, parting: int | None = None
) -> dict[str, Any]:
    """The episode without the workbench. `other` is the same episode in the run that it is compared with."""
    result, marks = row.result, moments(row.result)
    if parting is not None:
        marks.append(Moment(parting, "parting", "The two runs part"))
    problems, frames = [], 0
    try:
        frames = len(frames_of(result) or ())
    except (NavLensError, OSError) as error:
        problems.append(str(error))
    media = "frames" if frames else "video" if is_mp4(result) else None
    floor = _floor(library, report, result, problems)
    charts = {"map": route_map(result, marks, floor, other), "progress": progress(result)}
    timed = bool(result.path or result.steps)
    last = last_step(result) if timed else max(frames - 1, 0)
    start = row.departure if parting is None else parting
    return {
        "html": render(
            "trace",
            report=report,
            row=row,
            media=media,
            charts=charts,
            floor=floor is not None,
            problems=problems,
            last=last if result.path or media or result.collisions else 0,
            events=panels.timeline(marks, last),
            siblings=_siblings(report, result),
        ),
        "charts": {name: figure for name, figure in charts.items() if figure},
        "path": [(x, z) for x, _, z in result.path],
        "frames": frames,
        "step": min(start or 0, last),
        "last": last,
        "unit": "step" if timed else "frame",
    }


def pair(library: Library, a: Report, b: Report, episode_id: str) -> dict[str, Any]:
    first, second = row_of(a, episode_id), row_of(b, episode_id)
    steps = parting_step(first.result, second.result)
    step_a, step_b = steps or (None, None)
    return {
        "html": render("pair", a=first.result, b=second.result, steps=steps),
        "sides": [
            trace(library, a, first, second.result, step_a),
            trace(library, b, second, first.result, step_b),
        ],
    }


def is_mp4(result: Result) -> bool:
    return Path(result.video or "").suffix.lower() == ".mp4"


def frames_of(result: Result) -> Recording | Gif | None:
    """The episode's pictures, where they are served one at a time."""
    name = result.recording or result.video or ""
    if Path(name).suffix.lower() not in (".mcap", ".gif"):
        return None
    if not Path(name).is_file():
        raise NavLensError(f"{name} is missing, so there are no pictures.")
    return _frames(Path(name), Path(name).stat().st_mtime_ns)


@lru_cache(maxsize=4)
def _frames(path: Path, _modified: int) -> Recording | Gif:
    return Gif(path) if path.suffix.lower() == ".gif" else read(path)


def _floor(
    library: Library, report: Report, result: Result, problems: list[str]
) -> FloorGraph | FloorPlan | None:
    if not (result.scene and (result.path or result.reference)):
        return None
    scene, up = result.scene, "auto"
    with suppress(NavLensError, OSError):  # already among the problems
        if isinstance(recording := frames_of(result), Recording):
            scene, up = recording.header.scene, recording.header.up
    if plan := library.floor_plan(scene, up, (result.path or result.reference)[0][1]):
        return plan
    folders = [*library.paths, *filter(None, (library.dataset, report.run.dataset)), report.run.path]
    try:
        return find_graph(result.scene, folders)
    except NavLensError as error:
        problems.append(str(error))
        return None


def _siblings(report: Report, result: Result) -> list[Row]:
    """The other wordings of the same route."""
    same = (row for row in report.rows.values() if result.route and row.result.route == result.route)
    return [row for row in same if row.result is not result][:8]
