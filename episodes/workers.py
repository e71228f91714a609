"""Single-threaded workers, here or on a cluster, so that results do not depend on how many there are."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import ExitStack, contextmanager
from importlib.util import find_spec
from multiprocessing.connection import Connection, wait
from pathlib import Path
from typing import Any

from ..agent import DEVICE_VARIABLE, PRECISION_VARIABLE
from ..recordings.errors import NavLensError
from .jobs import Files, Job, WorkerDied, Workers
from .scratch import scratch_folder

_ONE_THREAD = {f"{name}_NUM_THREADS": "1" for name in ("OMP", "MKL", "OPENBLAS", "RAYON")}


def core_count() -> int:
    return os.process_cpu_count() or 1


@contextmanager
def open_workers(most: int | None, ray: str | None, device: str | None = None) -> Iterator[Workers]:
    """One a core unless `most` says otherwise: of this machine, or of the Ray cluster at that address."""
    chosen = {DEVICE_VARIABLE: device, PRECISION_VARIABLE: os.environ.get(PRECISION_VARIABLE)}
    environment = _ONE_THREAD | {name: value for name, value in chosen.items() if value}
    if ray is None:
        os.environ.update(environment)
        with scratch_folder() as folder, ExitStack() as pools:
            yield _Processes(most or core_count(), folder, pools)
    elif find_spec("ray"):
        from .cluster import ray_cluster

        with ray_cluster(ray, most, environment, cuda=device == "cuda") as cluster:
            yield cluster
    else:
        raise NavLensError("--ray needs Ray. Install it with `pip install ray`, or leave out --ray.")


class _Processes:
    def __init__(self, size: int, folder: Path, pools: ExitStack) -> None:
        self.size, self._folder, self._pools = size, folder, pools
        self._pool = pools.enter_context(worker_pool(size))

    def submit(self, job: Job[Any]) -> Future[Any]:
        try:
            return self._pool.submit(job.perform, self._folder, {})
        except BrokenProcessPool:  # one death ends the whole pool
            self._pools.close()
            self._pool = self._pools.enter_context(worker_pool(self.size))
            return self.submit(job)

    def outcome(self, future: Future[Any]) -> tuple[Any, Files]:
        try:
            return future.result()
        except BrokenProcessPool as error:
            raise WorkerDied from error


@contextmanager
def worker_pool(workers: int) -> Iterator[ProcessPoolExecutor]:
    """The workers end at once when the block does, and when this process is killed."""
    # Each worker reads these as it imports its libraries, which is before `_prepare` runs.
    os.environ.update(_ONE_THREAD)
    context = multiprocessing.get_context("spawn")
    lifeline, our_end = context.Pipe(duplex=False)
    with lifeline, our_end, ProcessPoolExecutor(workers, context, _prepare, (lifeline,)) as pool:
        try:
            yield pool
        except BrokenProcessPool as error:
            raise NavLensError(
                "A worker process died, perhaps for lack of memory. Finished work is kept: run the "
                "command again to resume."
            ) from error
        except BaseException:
            our_end.close()
            raise


def _prepare(lifeline: Connection) -> None:
    def exit_when_cut() -> None:
        wait([lifeline])
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent to answer
    threading.Thread(target=exit_when_cut, daemon=True).start()
