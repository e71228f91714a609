import json
import sys
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path

import pytest
from navlens.agent.loading import load_agent
from navlens.episodes.loop import Episode
from navlens.episodes.simulators import open_simulator
from navlens.recordings.errors import NavLensError
from navlens.recordings.reader import open_recording
from navlens.recordings.schema import Action
from navlens.sim.body import Body
from navlens.sim.habitat.backend import HabitatBackend
from navlens.sim.habitat.conformance import run_suite


@pytest.fixture
def habitat(python38, monkeypatch):
    """Python 3.8 with a stand-in for habitat-sim."""

    def prepare(version="0.3.3", fault=""):
        monkeypatch.setenv("PYTHONPATH", str(Path(__file__).with_name("stand_in")))
        monkeypatch.setenv("STAND_IN_PYTHON", sys.executable)
        monkeypatch.setenv("STAND_IN_VERSION", version)
        monkeypatch.setenv("STAND_IN_FAULT", fault)
        return str(python38)

    return prepare


def failures(problems):
    assert len(problems) == 13
    return {name: problem for name, problem in problems.items() if problem}


def test_the_built_in_simulator_conforms():
    assert failures(run_suite(partial(open_simulator, up="z"))) == {}


def test_it_conforms_through_the_worker_on_python_38(habitat):
    assert failures(run_suite(partial(HabitatBackend, habitat("0.1.7")))) == {}


@pytest.mark.parametrize(
    ("change", "caught_by"),
    [({"sliding": False}, "slides"), ({"hfov_deg": 84}, "sees"), ({"radius_m": 0.1}, "farther from walls")],
)
def test_the_suite_catches_a_backend_that_ignores_a_setting(change, caught_by):
    class Ignoring:
        def __init__(self, scene, body):
            self.body, self.real = body, open_simulator(scene, replace(body, **change), up="z")

        def __getattr__(self, name):
            return getattr(self.real, name)

    assert any(caught_by in name for name in failures(run_suite(Ignoring)))


def test_doctor_runs_the_suite_on_the_users_habitat_and_names_what_differs(navlens, habitat):
    ran = navlens("doctor", "--habitat", habitat(fault="always slides"), "--json")
    (problem,) = [check for check in ran.json()["checks"] if not check["ok"]]
    assert (ran.code, problem["name"]) == (1, "Habitat")
    assert "habitat-sim 0.3.3 passes 12 of 13" in problem["detail"]
    assert "halts at a wall when sliding is off" in problem["detail"]


@pytest.mark.parametrize(
    ("fault", "message"),
    [("dies", "(?s)died during `step`.*GL::Context: lost"), ("hangs", "no answer to `step`")],
)
def test_a_worker_that_dies_or_hangs_keeps_the_recording(habitat, room, tmp_path, fault, message):
    with closing(HabitatBackend(habitat(fault=fault), str(room), Body())) as backend:
        backend.observe()
        backend.step(Action.FORWARD)
        backend.timeout_s = 2  # only now that the first, slow calls are over
        episode = Episode(backend, load_agent("random"), tmp_path / "walk.mcap")
        with pytest.raises(NavLensError, match=message), episode:
            for _ in range(9):
                episode.step(Action.LEFT)
        with pytest.raises(NavLensError, match="has ended"):
            backend.observe()
    recording = open_recording(tmp_path / "walk.mcap")
    assert (len(recording), recording.stop_reason) == (2, "error")


def test_run_and_eval_reach_habitat_and_say_so(navlens, habitat, room, tmp_path):
    options = ("--agent", "random", "--habitat", habitat(), "--max-steps", 3, "--json")
    ran = navlens("run", "Go", "--scene", room, *options).json()
    assert open_recording(ran["recording"]).header.simulator == ran["simulator"] == "habitat-sim 0.3.3"
    episode = {
        "scene_id": "mp3d/room/room.glb",
        "start_position": [0, 0, 0],
        "start_rotation": [0, 0, 0, 1],
        "goals": [{"position": [0, 0, -1]}],
        "instruction": {"instruction_text": "Go."},
    }
    (tmp_path / "val.json").write_text(
        json.dumps({"episodes": [episode | {"episode_id": n} for n in (1, 2)]})
    )
    sources = ("--dataset", tmp_path / "val.json", "--scenes", room.parent, "--workers", 1)
    summary = navlens("eval", *sources, "--out", tmp_path / "out", *options).json()
    assert (summary["simulator"], summary["episodes"], summary["metrics"]["osr"]) == (
        "habitat-sim 0.3.3",
        2,
        1,
    )


def test_a_wrong_interpreter_or_scene_gets_a_clear_message(python38, room):
    for python, scene, message in [
        (python38, room, "No module named 'habitat_sim'"),
        (room.with_name("python"), room, "Cannot start.*Name the Python interpreter"),
        ("false", room, r"died during `open` \(exit status 1\)"),
        (python38, "home:1", "needs a mesh file"),
    ]:
        with pytest.raises(NavLensError, match=message):
            HabitatBackend(str(python), str(scene), Body())
