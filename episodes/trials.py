"""The episodes of an evaluation, from one of our suites or from a data set."""

from collections import Counter
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from ..agent.protocol import MAX_INSTRUCTION_CHARACTERS
from ..importers import vlnce
from ..recordings import runs
from ..recordings.errors import NavLensError
from ..recordings.schema import Header
from ..sim.body import Body
from ..sim.scene import Item
from ..sim.tasks import benchmark_task
from .loop import MAX_STEPS

SUCCESS_M = Header.success_m


@dataclass(frozen=True)
class Trial:
    """All that it takes to run one episode and score it."""

    id: str
    index: int  # its place in its suite or its file
    scene: str
    start_position: np.ndarray
    start_heading: float
    instruction: str
    goal: Item | np.ndarray | None
    reference_path: np.ndarray | None  # (M, 3), about a step apart
    body: Body = field(default_factory=Body)
    success_m: float = SUCCESS_M
    max_steps: int = MAX_STEPS
    people: int = 0
    seed: int = 0
    warnings: tuple[str, ...] = ()  # about its instruction


def suite_trial(suite: str, seed: int, split: str, index: int, unseen_wording: bool = False) -> Trial:
    task = benchmark_task(suite, seed, index, split, unseen_wording)
    return Trial(
        task.id,
        index,
        task.scene,
        task.start_position,
        task.start_heading,
        task.instruction,
        task.goal,
        task.reference_path,
        people=task.people,
        seed=task.seed,
    )


def dataset_trials(
    path: Path, scenes: Path, language: str | None, prefer_obj: bool
) -> tuple[list[Trial], list[str]]:
    """The episodes whose scenes are in the folder, and warnings about what is missing."""
    dataset = vlnce.read_dataset(path)
    episodes = [
        (index, episode)
        for index, episode in enumerate(dataset.episodes)
        if (episode.instruction.language or "en").startswith(language or "")
    ]
    if not episodes:
        raise NavLensError(f"{path} has no episode in the language {language}. Leave out --language.")
    counts = Counter(episode.scene_id for _, episode in episodes)
    files = {scene_id: vlnce.find_scene(scenes, scene_id, prefer_obj) for scene_id in counts}
    missing = sorted(scene_id for scene_id, file in files.items() if file is None)
    if len(missing) == len(files):
        raise NavLensError(
            f"{scenes} holds none of the scenes that {path.name} needs: {', '.join(missing)}. "
            "Point --scenes at the folder that holds them."
        )
    warnings = []
    if missing:
        warnings.append(
            f"{sum(counts[scene_id] for scene_id in missing)} of {len(episodes)} episodes are left out, "
            f"because {scenes} lacks {', '.join(missing)}."
        )
    if not dataset.true_paths:
        warnings.append(f"nDTW and SDTW are unknown without {vlnce.ground_truth_path(path)}.")
    trials = [
        _dataset_trial(dataset, index, str(file.resolve()))
        for index, episode in episodes
        if (file := files[episode.scene_id])
    ]
    return trials, warnings


def _dataset_trial(dataset: vlnce.Dataset, index: int, scene: str) -> Trial:
    episode = dataset.episodes[index]
    text, warnings = " ".join(episode.instruction.instruction_text.split()), ()
    if len(text) > MAX_INSTRUCTION_CHARACTERS:
        text = text[: MAX_INSTRUCTION_CHARACTERS + 1].rsplit(" ", 1)[0][:MAX_INSTRUCTION_CHARACTERS]
        warnings = (f"The instruction was cut to the limit of {MAX_INSTRUCTION_CHARACTERS:,} characters.",)
    true_path = dataset.true_paths.get(episode.episode_id)
    return Trial(
        episode.episode_id,
        index,
        scene,
        np.array(episode.start_position),
        episode.start_heading,
        text,
        np.array(episode.goals[0].position) if episode.goals else None,
        np.array(true_path) if true_path else None,
        Body(**vlnce.BODIES[dataset.name]),
        runs.SUCCESS_M,
        vlnce.MAX_STEPS,
        warnings=warnings,
    )


def shuffle_instructions(trials: list[Trial], seed: int) -> list[Trial]:
    """Deal the instructions out again, so that no episode keeps its own or gets the same words."""
    texts = [trial.instruction for trial in trials]
    most = max(Counter(texts).values())
    if 2 * most > len(trials):
        raise NavLensError("These episodes have too few different instructions to shuffle. Run more of them.")
    # With equal texts side by side, moving along by the longest such run always lands on other words.
    distinct = sorted(set(texts))
    rank = dict(zip(distinct, np.random.default_rng(seed).permutation(len(distinct)), strict=True))
    order = sorted(range(len(trials)), key=lambda index: rank[texts[index]])
    donors = dict(zip(order, order[most:] + order[:most], strict=True))
    return [
        replace(trial, instruction=texts[donors[index]], warnings=trials[donors[index]].warnings)
        for index, trial in enumerate(trials)
    ]
