"""Runs a benchmark's own kind of episode into a folder that resumes, and that `navlens compare` reads."""

# pyright: reportMissingImports=false

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from navlens.episodes.evaluation import identify, run_into
from navlens.episodes.jobs import Job, Site
from navlens.episodes.results import Plan, begin_or_resume, claim, refuse_foreign
from navlens.episodes.workers import open_workers
from navlens.recordings.runs import Result


def run_episodes(
    plan: Plan, folder: Path, episodes: Sequence[Callable[[], Result]], workers: int, **identity: str
) -> list[Result]:
    """A result for each, whose index is its place. Those of an earlier run of the same plan are kept."""
    refuse_foreign(folder)
    with open_workers(workers, None) as pool, claim(folder):
        done = begin_or_resume(folder, identify(pool, plan, len(episodes)) | identity)
        jobs = [Job(partial(_run, episode)) for index, episode in enumerate(episodes) if index not in done]
        done |= run_into(folder, pool, jobs, len(jobs), len(episodes))
    return [done[index] for index in range(len(episodes))]


def _run(episode: Callable[[], Result], _: Site) -> Result:
    return episode()
