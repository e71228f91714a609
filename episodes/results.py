"""An evaluation's folder: the plan that it was made with, and a result and a recording for each episode."""

import json
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import quote

from filelock import FileLock, Timeout

from ..agent import DEVICE_VARIABLE
from ..importers.finding import OWN_EPISODES as EPISODES
from ..importers.finding import OWN_PLAN as PLAN
from ..recordings.errors import NavLensError
from ..recordings.runs import Result
from ..recordings.whole import draft_of, replacing

SUMMARY, LOCK = "summary.json", ".lock"


@dataclass(frozen=True)
class Plan:
    """Everything that can change an episode's result. Either a suite or a data set is named."""

    agent: str = "dygeovln"
    settings: dict[str, str] = field(default_factory=dict)
    suite: str | None = "routes"
    split: str = "test"
    seed: int = 0
    max_steps: int | None = None  # None for the benchmark's own limit
    shuffle_instructions: bool = False
    unseen_wording: bool = False
    noisy: bool = False
    dataset: str | None = None
    scenes: str | None = None
    language: str | None = None
    up: str = "auto"
    habitat: str | None = None
    device: str = field(default_factory=lambda: os.environ.get(DEVICE_VARIABLE) or "cpu")


def refuse_foreign(folder: Path) -> None:
    """Results go only into a new folder, an empty one, or an evaluation's."""
    if folder.is_file():
        raise NavLensError(f"{folder} is a file. Choose a new or empty folder for --out.")
    others = {path.name for path in folder.glob("[!.]*")} - {draft_of(folder / PLAN).name}
    if others and PLAN not in others:
        raise NavLensError(f"{folder} holds other files. Choose a new or empty folder for --out.")


@contextmanager
def claim(folder: Path) -> Iterator[None]:
    """Keep any other evaluation out of the folder."""
    with ExitStack() as stack:
        with writing(folder):
            folder.mkdir(parents=True, exist_ok=True)
            try:
                stack.enter_context(FileLock(folder / LOCK, timeout=0))
            except Timeout:
                raise NavLensError(
                    f"Another evaluation is running in {folder}. Choose another --out."
                ) from None
        yield


def begin_or_resume(folder: Path, plan: dict[str, Any]) -> dict[int, Result]:
    """The results so far by index, provided that they were made with this plan."""
    if not (folder / PLAN).exists():
        write_json(folder / PLAN, plan)
    elif _never_began(folder):
        for not_run in (folder / EPISODES).glob("*.json"):
            not_run.unlink()
        write_json(folder / PLAN, plan)
    earlier = _read_json(folder / PLAN)
    changes = [
        f"{key} {earlier.get(key)} (now {now})" for key, now in plan.items() if earlier.get(key) != now
    ]
    if changes:
        raise NavLensError(
            f"{folder} was made with other settings: {'; '.join(changes)}. "
            "Repeat those to resume it, or choose another --out."
        )
    with writing(folder):
        (folder / EPISODES).mkdir(exist_ok=True)
    results = (_read_result(path) for path in (folder / EPISODES).glob("*.json"))
    return {result.index: result for result in results}


def _never_began(folder: Path) -> bool:
    """Whether an earlier try ended before its first step, so that correcting its options loses nothing."""
    if not _read_json(folder / PLAN).keys() >= asdict(Plan()).keys():
        return False
    episodes = folder / EPISODES
    scored = (_read_result(path).metrics for path in episodes.glob("*.json"))
    return not any(episodes.glob("*.mcap")) and not any(scored)


def recording_path(folder: Path, episode_id: str) -> Path:
    return folder / EPISODES / f"{quote(episode_id, safe='')}.mcap"


def save_result(folder: Path, result: Result) -> None:
    write_json(recording_path(folder, result.id).with_suffix(".json"), asdict(result))


def write_json(path: Path, content: dict[str, Any]) -> None:
    write_whole(path, (json.dumps(content, allow_nan=False) + "\n").encode())


def write_whole(path: Path, content: bytes) -> None:
    with writing(path.parent), replacing(path) as draft:
        draft.write_bytes(content)


@contextmanager
def writing(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise NavLensError(
            f"Cannot write to {folder}: {error.strerror}. Finished work is kept: free some space or allow "
            "writing, and run the command again to resume. Or choose another folder."
        ) from error


def _read_json(path: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(path.read_bytes()))
    except (ValueError, TypeError) as error:
        raise NavLensError(f"{path} is damaged. Delete it, or choose another --out.") from error


def _read_result(path: Path) -> Result:
    try:
        return Result(**_read_json(path))
    except TypeError as error:
        raise NavLensError(f"{path} is not an episode's result. Move it out of that folder.") from error
