import os
import time

import pytest
from navlens.episodes.workers import worker_pool
from navlens.recordings.errors import NavLensError


def test_a_worker_that_dies_gets_a_message():
    with pytest.raises(NavLensError, match="worker process died"), worker_pool(1) as pool:
        pool.submit(os._exit, 1).result()


def test_an_interruption_does_not_wait_for_waiting_work():
    with pytest.raises(KeyboardInterrupt), worker_pool(1) as pool:
        jobs = [pool.submit(time.sleep, 60) for _ in range(3)]
        raise KeyboardInterrupt
    assert all(job.exception() for job in jobs)
