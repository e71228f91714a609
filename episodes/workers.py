"""A pool of single-threaded processes, so that results do not depend on how many there are."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from multiprocessing.connection import Connection, wait

from ..recordings.errors import NavLensError

_THREAD_POOLS = ("OMP", "MKL", "OPENBLAS", "RAYON")


def core_count() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def worker_pool(workers: int) -> Iterator[ProcessPoolExecutor]:
    """The workers end at once when the block does, and when this process is killed."""
    # Each worker reads these as it imports its libraries, which is before `_prepare` runs.
    os.environ.update({f"{name}_NUM_THREADS": "1" for name in _THREAD_POOLS})
    context = multiprocessing.get_context("spawn")
    lifeline, our_end = context.Pipe(duplex=False)
    with lifeline, our_end, ProcessPoolExecutor(workers, context, _prepare, (lifeline,)) as pool:
        try:
            yield pool
        except BrokenProcessPool as error:
            raise NavLensError(
                "A worker process died, perhaps for lack of memory. Finished work is kept: run the "
                "command again to resume (`eval` needs less memory with fewer --workers)."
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
