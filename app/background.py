"""A tab's slow work, one job at a time and off the thread that draws."""

import logging
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass

from ..episodes.turns import Turns
from ..recordings.errors import NavLensError


class Cancelled(Exception):
    pass


@dataclass
class Job:
    title: str
    is_asked_for: bool  # by a button, or else started by looking at a pane
    step: int | None = None  # that its replay has reached
    place_in_line: int = 0  # while other runs take up the machine
    is_cancelled: bool = False
    is_done: bool = False
    error: str = ""

    def progress(self, step: int) -> None:
        if self.is_cancelled:
            raise Cancelled
        self.step = step


class Background:
    def __init__(self, turns: Turns, refusal: str = "") -> None:
        self._turns, self._refusal = turns, refusal
        self.job = Job("", is_asked_for=False, is_done=True)  # the latest
        self.started = 0
        self._pool = ThreadPoolExecutor(1, "navlens-why")

    def start(self, job: Job, work: Callable[[Job], None]) -> Future[None]:
        """What the user asks for displaces a job that they did not ask for."""
        if self._refusal:
            raise NavLensError(self._refusal)
        if self.job.is_asked_for and not self.job.is_done:
            raise NavLensError(f"{self.job.title} is still going on. Wait for it, or cancel it.")
        self.job.is_cancelled = True
        self.job, self.started = job, self.started + 1
        return self._pool.submit(_run, job, work, self._turns)

    def close(self) -> None:
        self.job.is_cancelled = True
        self._pool.shutdown()


def _run(job: Job, work: Callable[[Job], None], turns: Turns) -> None:
    try:
        while not job.is_cancelled and (place := turns.ask(job)):
            job.place_in_line = place
            time.sleep(0.05)
        job.place_in_line = 0
        if job.is_cancelled:
            raise Cancelled
        work(job)
    except Cancelled:
        pass
    except (NavLensError, OSError) as error:
        job.error = str(error)
    except Exception as error:
        logging.getLogger(__name__).exception("A replay failed.")
        job.error = f"Unexpected error: {error!r}"
    turns.leave(job)
    job.is_done = True
