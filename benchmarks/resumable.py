"""Runs a benchmark's own kind of episode into a folder that resumes, and that `navlens compare` reads."""

# pyright: reportMissingImports=false

from collections.abc import Callable, Sequence
from concurrent.futures import as_completed
from dataclasses import asdict
from pathlib import Path

from navlens.episodes.evaluation import agent_identity
from navlens.episodes.results import Plan, begin_or_resume, claim, refuse_foreign, save_result
from navlens.episodes.workers import worker_pool
from navlens.recordings.runs import Result
from tqdm import tqdm


def run_jobs(
    plan: Plan, folder: Path, jobs: Sequence[Callable[[], Result]], workers: int, **identity: str
) -> list[Result]:
    """A result for each job, whose index is its place. Those of an earlier run of the same plan are kept."""
    refuse_foreign(folder)
    with worker_pool(workers) as pool, claim(folder):
        done = begin_or_resume(folder, asdict(plan) | pool.submit(agent_identity, plan).result() | identity)
        futures = [pool.submit(job) for index, job in enumerate(jobs) if index not in done]
        for future in tqdm(as_completed(futures), total=len(jobs), initial=len(done), unit="episode"):
            result = done[future.result().index] = future.result()
            save_result(folder, result)
    return [done[index] for index in range(len(jobs))]
