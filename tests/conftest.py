import json
import os
from pathlib import Path
from types import SimpleNamespace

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


@pytest.fixture(autouse=True)
def device_undone():
    """`--device` holds for the rest of a process, which here runs many commands."""
    before = os.environ.get("NAVLENS_DEVICE", "")
    yield
    os.environ["NAVLENS_DEVICE"] = before


@pytest.fixture(scope="session")
def python38():
    """A real Python 3.8 with the dependencies of recordings/."""
    python = REPOSITORY / ".venv" / "py38" / "bin" / "python"
    if not python.exists():
        pytest.skip("there is no .venv/py38: ./check installs it")
    return python


@pytest.fixture
def navlens(capfd):
    """Runs the command line in this process. The result has `code`, `out`, `err` and `json()`."""
    from navlens.app.cli import main

    def refuse(constant):
        raise ValueError(f"{constant} is not JSON")

    def run(*arguments):
        with pytest.raises(SystemExit) as ending:
            main([str(argument) for argument in arguments])
        out, err = capfd.readouterr()
        return SimpleNamespace(
            code=ending.value.code, out=out, err=err, json=lambda: json.loads(out, parse_constant=refuse)
        )

    return run


@pytest.fixture(scope="session")
def room(tmp_path_factory):
    """The conformance suite's room, as a Z-up GLB at scenes/mp3d/room/room.glb."""
    from navlens.sim.habitat.conformance import write_room

    folder = tmp_path_factory.mktemp("scenes") / "mp3d" / "room"
    folder.mkdir(parents=True)
    return write_room(folder / "room.glb")
