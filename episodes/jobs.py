"""Work that can be done anywhere, and twice: it writes only to scratch, and its files return as bytes."""

import errno
import socket
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import redirect_stdout
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Protocol

from ..recordings.errors import NavLensError

TRIES = 4
Files = dict[str, bytes]  # by path within the scratch folder


@dataclass(frozen=True)
class Site:
    """Where a job finds itself."""

    scratch: Path
    copies: Mapping[str, str]  # from the driver's paths to ours, where they differ

    def find(self, path: str) -> str:
        return self.copies.get(path, path)


@dataclass(frozen=True)
class Job[T]:
    work: Callable[[Site], T]
    needs: tuple[str, ...] = ()  # checkpoint folders and mesh files on the driver's disk

    def perform(self, folder: Path, copies: Mapping[str, str]) -> tuple[T, Files]:
        try:
            with TemporaryDirectory(dir=folder) as name, redirect_stdout(sys.stderr):
                value = self.work(Site(Path(name), copies))
                files = (path for path in Path(name).rglob("*") if path.is_file())
                return value, {path.relative_to(name).as_posix(): path.read_bytes() for path in files}
        except (OSError, NavLensError) as error:
            if getattr(error.__cause__ or error, "errno", None) in (errno.ENOSPC, errno.EDQUOT):
                raise no_room(folder) from error
            raise


def no_room(folder: Path) -> NavLensError:
    return NavLensError(
        f"{folder.parent} on {socket.gethostname()} has no room for a worker's files. Finished work is "
        "kept: free some space or set TMPDIR there, and run the command again to resume."
    )


class WorkerDied(Exception):
    pass


class Workers(Protocol):
    size: int  # how many jobs run at once

    def submit(self, job: Job[Any]) -> Future[Any]: ...

    def outcome(self, future: Future[Any]) -> tuple[Any, Files]:
        """What the job returned or raised, or `WorkerDied`."""
        ...


def run_jobs[T](workers: Workers, jobs: Iterable[Job[T]]) -> Iterator[tuple[T, Files]]:
    """Each job's value and files, once, as it ends. No more are under way than there are workers."""
    waiting = iter(jobs)
    running = {workers.submit(job): (job, 1) for job in islice(waiting, workers.size)}
    while running:
        future = wait(running, return_when=FIRST_COMPLETED).done.pop()
        job, tries = running.pop(future)
        try:
            outcome = workers.outcome(future)
        except WorkerDied as error:
            if tries == TRIES:
                raise NavLensError(
                    f"A worker process died {TRIES} times at the same work, perhaps for lack of memory. "
                    "Finished work is kept: run the command again to resume, with fewer --workers."
                ) from error
            running[workers.submit(job)] = job, tries + 1
        else:
            running |= {workers.submit(job): (job, 1) for job in islice(waiting, 1)}
            yield outcome
