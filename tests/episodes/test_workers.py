import os
import time
from concurrent.futures import Future
from functools import partial

import pytest
from navlens.episodes.evaluation import identify
from navlens.episodes.jobs import Job, run_jobs
from navlens.episodes.results import Plan
from navlens.episodes.workers import open_workers, worker_pool
from navlens.recordings.errors import NavLensError


def test_a_worker_that_dies_gets_a_message():
    with pytest.raises(NavLensError, match="worker process died"), worker_pool(1) as pool:
        pool.submit(os._exit, 1).result()


def leave_a_file(number, tries, site):
    with tries.open("a") as log:
        log.write(str(number))
    (site.scratch / f"{os.getpid()}.txt").write_text(str(number))
    if number == 1 and tries.read_text().count("1") == 1:
        os._exit(1)
    return number


def test_the_job_of_a_dead_worker_is_done_again_and_delivered_once(tmp_path):
    jobs = (Job(partial(leave_a_file, number, tmp_path / "tries")) for number in range(4))
    with open_workers(1, None) as workers:
        delivered = [(number, *files.values()) for number, files in run_jobs(workers, jobs)]
    assert delivered == [(0, b"0"), (1, b"1"), (2, b"2"), (3, b"3")]
    assert (tmp_path / "tries").read_text() == "01123"


def die(site):
    os._exit(1)


@pytest.mark.slow
def test_a_job_that_kills_every_worker_is_given_up():
    with pytest.raises(NavLensError, match="died 4 times"), open_workers(1, None) as workers:
        list(run_jobs(workers, [Job(die)]))


def test_jobs_are_taken_only_as_results_are():
    waiting = iter([Job(bool)] * 100)
    with open_workers(1, None) as workers:
        next(run_jobs(workers, waiting))
    assert len(list(waiting)) == 98


@pytest.mark.parametrize(("episodes", "loads"), [(100, 3), (2, 2)])
def test_every_worker_that_will_have_an_episode_loads_the_agent_at_once(episodes, loads, tmp_path):
    events = []

    class Inline:
        size = 3

        def submit(self, job):
            events.append("submit")
            (future := Future()).set_result(job.perform(tmp_path, {}))
            return future

        def outcome(self, future):
            events.append("outcome")
            return future.result()

    assert identify(Inline(), Plan("random"), episodes)["agent"] == "random"
    assert events == ["submit"] * loads + ["outcome"] * loads


def test_an_interruption_does_not_wait_for_waiting_work():
    with pytest.raises(KeyboardInterrupt), worker_pool(1) as pool:
        jobs = [pool.submit(time.sleep, 60) for _ in range(3)]
        raise KeyboardInterrupt
    assert all(job.exception() for job in jobs)
