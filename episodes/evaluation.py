"""Runs a benchmark into a folder, on several processes, carrying on from whatever is already there."""

import hashlib
from concurrent.futures import Executor, as_completed
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

from tqdm import tqdm

from ..agent.loading import is_url, load_agent
from ..analysis.summary import Report, summarise
from ..importers.own import own_run
from ..recordings.errors import NavLensError
from ..recordings.runs import Result
from ..sim.tasks import SUITES
from .results import SUMMARY, Plan, begin_or_resume, claim, refuse_foreign, save_result, write_json
from .scoring import run_trial
from .trials import Trial, dataset_trials, shuffle_instructions, suite_trial
from .workers import worker_pool

SUITE_EPISODES = 100


def evaluate(plan: Plan, folder: Path, episodes: int | None, workers: int) -> Report:
    """The report on the first `episodes` episodes: by default 100 of a suite, or all of a data set."""
    refuse_foreign(folder)
    trials, warnings = _choose(plan, episodes)
    workers = 1 if is_url(plan.agent) else workers  # such a server keeps one session for all its clients
    with worker_pool(min(workers, len(trials))) as pool:
        identity = asdict(plan) | pool.submit(agent_identity, plan).result()
        if plan.dataset:
            identity["dataset_sha256"] = hashlib.sha256(Path(plan.dataset).read_bytes()).hexdigest()
        if plan.shuffle_instructions:
            identity["episodes"] = len(trials)  # which instruction an episode gets depends on the others
        with claim(folder):
            done = begin_or_resume(folder, identity)
            indexes = [trial.index if isinstance(trial, Trial) else trial for trial in trials]
            if plan.shuffle_instructions and not done.keys() >= set(indexes):
                built = tqdm(pool.map(partial(_build, plan), trials), "Planning", len(trials), unit="episode")
                trials = shuffle_instructions(list(built), plan.seed)
            waiting = [trial for trial, index in zip(trials, indexes, strict=True) if index not in done]
            done |= _run_all(pool, plan, folder, waiting, len(trials))
            report = summarise(own_run(folder, identity, [done[index] for index in indexes], warnings))
            write_json(folder / SUMMARY, summary(plan, report))
    return report


def summary(plan: Plan, report: Report) -> dict[str, Any]:
    return report.as_json() | {
        "benchmark": report.run.conditions["benchmark"],
        "simulator": report.run.conditions["simulator"],
        "success_m": report.run.results[0].success_m,
        "plan": asdict(plan),
    }


def _choose(plan: Plan, episodes: int | None) -> tuple[list[Trial] | list[int], list[str]]:
    """A suite's trials stay indexes for now, because making one means building its home."""
    if plan.dataset and plan.scenes:
        trials, warnings = dataset_trials(
            Path(plan.dataset), Path(plan.scenes), plan.language, prefer_obj=not plan.habitat
        )
        return trials[:episodes], warnings
    if plan.suite not in SUITES:
        raise NavLensError(f"{plan.suite} is no suite. Choose from {', '.join(SUITES)}.")
    return list(range(episodes or SUITE_EPISODES)), []


def agent_identity(plan: Plan) -> dict[str, Any]:
    """Loading the agent once also checks its settings and fetches its encoders, before any episode."""
    if plan.agent == "expert":
        if plan.settings:
            raise NavLensError("The expert has no settings. Leave out --set.")
        return {}
    return {"weights_sha256": load_agent(plan.agent, plan.settings).describe().get("weights_sha256")}


def _build(plan: Plan, trial: Trial | int) -> Trial:
    if isinstance(trial, Trial):
        return trial
    return suite_trial(str(plan.suite), plan.seed, plan.split, trial, plan.unseen_wording)


def _run(plan: Plan, folder: Path, trial: Trial | int) -> Result:
    result = run_trial(plan, folder, _build(plan, trial))
    save_result(folder, result)
    return result


def _run_all(
    pool: Executor, plan: Plan, folder: Path, trials: list[Trial | int], total: int
) -> dict[int, Result]:
    # Episodes of one scene go together, so that a worker loads each scene once.
    trials = sorted(trials, key=lambda trial: trial.scene if isinstance(trial, Trial) else "")
    finished = as_completed([pool.submit(_run, plan, folder, trial) for trial in trials])
    with tqdm(finished, "Evaluating", total, initial=total - len(trials), unit="episode") as progress:
        return {future.result().index: future.result() for future in progress}
