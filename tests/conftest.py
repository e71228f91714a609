import os
from pathlib import Path

import pytest
from hypothesis import settings

os.environ.setdefault("RERUN_STRICT", "1")
settings.register_profile("navlens", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("navlens")

REPOSITORY = Path(__file__).resolve().parents[1]


@pytest.fixture(scope="session")
def repository():
    return REPOSITORY


@pytest.fixture(scope="session")
def shared_data():
    """Finds a set of outside data beside the repository, or skips the test."""

    def find(name):
        path = REPOSITORY.parent / "shared" / "data" / name
        if not path.exists():
            pytest.skip(f"../shared/data/{name} is not here")
        return path

    return find


@pytest.fixture(scope="session", autouse=True)
def private_recordings_folder(tmp_path_factory):
    """No test, and no process that one starts, writes among the user's own recordings."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("NAVLENS_RECORDINGS", str(tmp_path_factory.mktemp("recordings")))
        yield
