"""Gives a run's episodes their scene, instruction, goal and reference path from the episode file.

Ids start again in every split, and file names mislead, so a join is checked against what the results say.
"""

import math
import re
from pathlib import Path

from ..recordings.errors import NavLensError
from ..recordings.runs import Result, Run, naming, scene_name
from .fields import episode_id
from .finding import find_datasets
from .results import RXR
from .vlnce import Dataset, DatasetEpisode, ground_truth_path, read_dataset

MAX_CONFLICTS = 0.1  # as a share of the episodes
FIRST_STEP_M = 0.6
SPL_TOLERANCE = 0.1
Pairs = list[tuple[Result, DatasetEpisode]]


def join_dataset(run: Run, given: Path | None) -> None:
    """With the file given, or the best fit in the folder given, or else one that lies beside the run."""
    if given and not given.exists():
        raise NavLensError(f"{given} does not exist. Name an episode file, such as val_unseen.json.gz.")
    files = find_datasets(given) if given else _nearby(run)
    if given and not files:
        raise NavLensError(f"{given} holds no episode file. Name one such as val_unseen.json.gz.")
    checkable = any(r.scene or r.path or r.instruction or r.metrics.get("tl") for r in run.results)
    fits, misfits = [], []
    for file in sorted(files, key=lambda file: _promise(run, file), reverse=True) if run.results else []:
        try:
            dataset = read_dataset(file)
        except NavLensError as error:
            if file == given:
                raise
            misfits.append(str(error))
            continue
        pairs = _pairs(run, dataset)
        if misfit := _misfit(pairs):
            misfits.append(f"{file} is not joined: {misfit}. Is it another split?")
            continue
        same_ids = len(pairs) == len(run.results) == len(dataset.episodes)
        if checkable or same_ids or given:
            fits.append(((len(pairs), same_ids), file, dataset, pairs))
        if same_ids or (checkable and len(pairs) == len(run.results)):
            break
    if fits:
        (_, same_ids), file, dataset, pairs = max(fits, key=lambda fit: fit[0])
        _join(run, file, dataset, pairs)
        if not (checkable or same_ids):
            run.warnings.append(f"{file.name} is joined by id alone. Check that it is the run's split.")
    elif given:
        run.warnings += misfits[:3]
    if not run.dataset and any(result.path and not result.metrics for result in run.results):
        run.warnings.append(
            "The files hold paths and no goals, so success is unknown. Name the episode file with --dataset."
        )


def _nearby(run: Run) -> list[Path]:
    """In the run's own folder, and in data/datasets of the checkout that it lies in."""
    home = run.path if run.path.is_dir() else run.path.parent
    files = sorted(home.glob("*.json.gz"))
    split = run.conditions.get("split", "val_*")
    for folder in (home, *home.parents[:5]):
        for depth in ("*", "*/*"):
            files += folder.glob(f"data/datasets/{depth}/{split}/*.json.gz")
    return [file for file in files if file != run.path and not file.name.endswith("_gt.json.gz")]


def _promise(run: Run, file: Path) -> tuple[bool, bool, bool, str]:
    """The likeliest file is tried first: of the run's split, with ground truth, and of the newest version."""
    split = run.conditions.get("split", "val_unseen")
    return split in file.name, ground_truth_path(file).exists(), "train" not in file.name, str(file)


def _pairs(run: Run, dataset: Dataset) -> Pairs:
    episodes = {}
    for episode in dataset.episodes:
        key = episode_id(episode.instruction.instruction_id if run.format == RXR else episode.episode_id)
        episodes[key] = episode
    return [(result, episodes[result.id]) for result in run.results if result.id in episodes]


def _misfit(pairs: Pairs) -> str | None:
    if not pairs:
        return "it has none of the run's ids"
    conflicts = sum(_conflict(*pair) for pair in pairs)
    if conflicts == len(pairs) or conflicts > max(1, MAX_CONFLICTS * len(pairs)):
        return f"{conflicts} of {len(pairs)} episodes differ in scene, words, start or length"
    return None


def _conflict(result: Result, episode: DatasetEpisode) -> bool:
    if result.scene and result.scene != scene_name(episode.scene_id):
        return True
    if result.path:
        return math.dist(result.path[0], episode.start_position) > FIRST_STEP_M
    if result.instruction:
        return _opening(result.instruction) != _opening(episode.instruction.instruction_text)
    shortest_m, walked_m, spl = episode.shortest_m, result.metrics.get("tl"), result.metrics.get("spl")
    if not (shortest_m and walked_m) or "arrived" in result.metrics:  # HA-VLN's distances are straight lines
        return False
    if spl:
        return abs(spl - shortest_m / max(shortest_m, walked_m)) > SPL_TOLERANCE
    final_m = result.metrics.get("ne")
    return final_m is not None and abs(final_m - shortest_m) > walked_m + 1


def _opening(instruction: str) -> str:
    return re.sub(r"\W", "", instruction[:100].lower())[:20]


def _join(run: Run, file: Path, dataset: Dataset, pairs: Pairs) -> None:
    run.dataset = file
    conflicts = {
        result.id for result, episode in pairs if (result.scene or result.path) and _conflict(result, episode)
    }
    pairs = [pair for pair in pairs if pair[0].id not in conflicts]
    # A tool that logs after each action leaves out the start. That shows wherever the first action is a move.
    late = any(
        r.path and not r.headings and math.dist(r.path[0][::2], e.start_position[::2]) > 0.05
        for r, e in pairs
    )
    for result, episode in pairs:
        walk = dataset.true_paths.get(episode.episode_id)
        result.scene = scene_name(episode.scene_id)
        result.instruction = result.instruction or " ".join(episode.instruction.instruction_text.split())
        result.reference, result.waypoints_only = walk or episode.reference_path or (), not walk
        result.goal = episode.goals[0].position if episode.goals else None
        result.shortest_m, result.route = episode.shortest_m, episode.trajectory_id or ""
        if late and result.path:
            result.path = [episode.start_position, *result.path]
    joined = {result.id for result, _ in pairs}
    if missing := [result.id for result in run.results if result.id not in joined]:
        run.warnings.append(
            naming(f"Not joined, because {file.name} has no such episode, or another under its id.", missing)
        )
    if len(pairs) < len(dataset.episodes):
        run.warnings.append(
            f"The run covers {len(pairs)} of the {len(dataset.episodes)} episodes in {file.name}."
        )
    if any(result.path and not result.metrics for result, _ in pairs):
        if not any(episode.goals for _, episode in pairs):
            run.warnings.append(f"{file.name} has no goals, as in a test split, so success is unknown.")
        elif not dataset.true_paths:
            run.warnings.append(f"nDTW is an estimate from waypoints, without {ground_truth_path(file)}.")
