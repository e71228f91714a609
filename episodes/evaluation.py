"""Runs a benchmark into a folder, on any number of workers, carrying on from whatever is already there."""

import hashlib
from collections.abc import Iterable, Iterator
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Any

from tqdm import tqdm

from ..agent.loading import SHIPPED, is_url, load_agent
from ..analysis.summary import Report, summarise
from ..importers.own import own_run
from ..recordings.codec import StoredStep
from ..recordings.errors import NavLensError
from ..recordings.reader import open_recording
from ..recordings.runs import Result
from ..recordings.writer import Writer
from ..sim.tasks import SUITES
from .jobs import Job, Site, Workers, run_jobs
from .results import (
    SUMMARY,
    Plan,
    begin_or_resume,
    claim,
    refuse_foreign,
    save_result,
    write_json,
    write_whole,
)
from .scoring import run_trial
from .trials import Trial, dataset_trials, shuffle_instructions, suite_trial
from .workers import open_workers

SUITE_EPISODES = 100


def evaluate(
    plan: Plan, folder: Path, episodes: int | None, workers: int | None, ray: str | None = None
) -> Report:
    """The report on the first `episodes` episodes: by default 100 of a suite, or all of a data set."""
    refuse_foreign(folder)
    trials, warnings = _choose(plan, episodes)
    if is_url(plan.agent):  # such a server keeps one session for all its clients
        if ray is not None:
            raise NavLensError(
                "A server takes one episode at a time, so a cluster cannot help. Leave out --ray."
            )
        workers = 1
    with open_workers(workers, ray, plan.device) as pool:
        identity = identify(pool, plan, len(trials))
        if plan.dataset:
            identity["dataset_sha256"] = hashlib.sha256(Path(plan.dataset).read_bytes()).hexdigest()
        if plan.shuffle_instructions:
            identity["episodes"] = len(trials)  # which instruction an episode gets depends on the others
        with claim(folder):
            done = begin_or_resume(folder, identity)
            indexes = [trial.index if isinstance(trial, Trial) else trial for trial in trials]
            if plan.shuffle_instructions and not done.keys() >= set(indexes):
                trials = shuffle_instructions(_build_all(pool, plan, trials), plan.seed)
            waiting = [trial for trial, index in zip(trials, indexes, strict=True) if index not in done]
            done |= run_into(folder, pool, _jobs(plan, waiting), len(waiting), len(trials))
            report = summarise(own_run(folder, identity, [done[index] for index in indexes], warnings))
            write_json(folder / SUMMARY, summary(plan, report))
    return report


def identify(pool: Workers, plan: Plan, episodes: int) -> dict[str, Any]:
    """What a folder must have been made with. This also checks the agent's settings, before any episode."""
    # All workers load the agent side by side, or the others would begin only when the first was ready.
    jobs = [Job(partial(_weights, plan), _checkpoints(plan))] * min(pool.size, max(episodes, 1))
    (weights, _), *_ = run_jobs(pool, jobs)
    return asdict(plan) | weights


def run_into(
    folder: Path, pool: Workers, jobs: Iterable[Job[Result]], left: int, total: int
) -> dict[int, Result]:
    """Save each result and its recording as it comes. There are `left` jobs, of `total` episodes."""
    finished, results = run_jobs(pool, jobs), {}
    with tqdm(finished, "Evaluating", total, initial=total - left, unit="episode") as progress:
        for result, files in progress:
            if result.recording:
                write_whole(folder / result.recording, files[result.recording])
            save_result(folder, result)  # last, as it marks the episode as done
            results[result.index] = result
    return results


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


def _build_all(pool: Workers, plan: Plan, trials: list[Trial] | list[int]) -> list[Trial]:
    built = [trial for trial in trials if isinstance(trial, Trial)]
    if not built:
        finished = run_jobs(pool, (Job(partial(_build, plan, index)) for index in trials))
        built = [trial for trial, _ in tqdm(finished, "Planning", len(trials), unit="episode")]
    return sorted(built, key=lambda trial: trial.index)


def _jobs(plan: Plan, trials: list[Trial | int]) -> Iterator[Job[Result]]:
    def meshes(trial: Trial | int) -> tuple[str, ...]:
        return (trial.scene,) if plan.dataset and isinstance(trial, Trial) else ()

    # Episodes of one scene go together, so that a worker loads each scene once.
    checkpoints, ordered = _checkpoints(plan), sorted(trials, key=meshes)
    return (Job(partial(_run, plan, trial), checkpoints + meshes(trial)) for trial in ordered)


def _checkpoints(plan: Plan) -> tuple[str, ...]:
    """The folders that the plan names. Every node has the shipped ones."""
    names = (plan.agent, plan.settings.get("control"))
    built_in = ("expert", "random", "diffusion", *SHIPPED)
    return tuple(name for name in names if name and name not in built_in and Path(name).is_dir())


def _at(site: Site, plan: Plan) -> Plan:
    control = {key: site.find(value) for key, value in plan.settings.items() if key == "control"}
    return replace(plan, agent=site.find(plan.agent), settings=plan.settings | control)


def _weights(plan: Plan, site: Site) -> dict[str, Any]:
    if plan.agent == "expert":
        if plan.settings:
            raise NavLensError("The expert has no settings. Leave out --set.")
        return {}
    plan = _at(site, plan)
    return {"weights_sha256": load_agent(plan.agent, plan.settings).describe().get("weights_sha256")}


def _build(plan: Plan, trial: Trial | int, _: Site) -> Trial:
    if isinstance(trial, Trial):
        return trial
    return suite_trial(str(plan.suite), plan.seed, plan.split, trial, plan.unseen_wording)


def _run(plan: Plan, trial: Trial | int, site: Site) -> Result:
    trial = _build(plan, trial, site)
    result = run_trial(_at(site, plan), site.scratch, replace(trial, scene=site.find(trial.scene)))
    if site.copies and result.recording:
        _name_originals(site.scratch / result.recording, site)
    return replace(result, scene=trial.scene)


def _name_originals(file: Path, site: Site) -> None:
    """Write a recording again, with the driver's paths in place of this node's copies."""
    originals = {copy: path for path, copy in site.copies.items()}

    def original(value: Any) -> Any:
        return originals.get(value, value) if isinstance(value, str) else value

    recording = open_recording(file)
    header = recording.header
    settings = {key: original(value) for key, value in header.settings.items()}
    header = replace(header, scene=original(header.scene), agent=original(header.agent), settings=settings)
    file.unlink()
    writer = Writer(file, header)
    for index in range(len(recording)):
        writer.append(replace(StoredStep.of(recording.without_image(index)), jpeg=recording.jpeg(index)))
    writer.close(str(recording.stop_reason))
