import resource
import subprocess
import sys

import numpy as np
import pytest
from navlens.recordings.reader import open_recording

RANDOM_RUN = ("run", "Walk to the sofa", "--agent", "random", "--scene")


def test_scene_describes_a_home(navlens):
    home = navlens("scene", "home:3", "--json").json()
    rooms = [room["name"] for room in home["rooms"]]
    assert home["start"]["room"] in rooms and len(home["start"]["position"]) == 3
    assert home["objects"] and all(
        item["room"] in rooms and min(item["size"]) > 0 for item in home["objects"]
    )
    assert "{color} {category}".format(**home["objects"][0]) in navlens("scene", "home:3").out


def test_run_records_a_walk_that_inspect_reads(navlens, tmp_path):
    start = navlens("scene", "home:3", "--json").json()["start"]["position"]
    out = tmp_path / "new" / "walk.mcap"
    ran = navlens(
        "run", "Go", "--scene", "home:3", "--people", 2, "--max-steps", 2, "--out", out, "--json"
    ).json()
    assert (ran["recording"], len(ran["path"])) == (str(out), ran["steps"])
    np.testing.assert_allclose(ran["path"][0], start)
    recording = open_recording(out)
    assert ran["path"] == [step.truth.position.tolist() for step in recording]
    assert ran["stop_reason"] == ("stop" if recording[-1].action == 0 else "max_steps")
    assert len(recording[0].truth.people) == 2
    held = navlens("inspect", out, "--json").json()
    assert (held["steps"], held["complete"], held["image_size"]) == (ran["steps"], True, [320, 240])
    assert held["layers"] == ["rgb", "depth", "pose", "voxels", "tokens", "attention", "actions"]
    assert held["tokens"] == {"seen": 192 * ran["steps"], "kept": 192 * ran["steps"]}


def test_inspect_says_that_a_file_was_cut_off(navlens, tmp_path):
    whole = navlens(*RANDOM_RUN, "home:3", "--max-steps", 6, "--json").json()
    with open(whole["recording"], "r+b") as file:
        file.truncate(len(file.read()) * 2 // 3)
    ran = navlens("inspect", whole["recording"], "--json")
    assert (ran.code, ran.json()["complete"]) == (0, False)
    assert ran.json()["steps"] < whole["steps"] and "no ending" in ran.err


def test_a_full_disk_gets_a_message_and_keeps_the_steps_before_it(navlens, repository, tmp_path):
    navlens(*RANDOM_RUN, "home:3", "--max-steps", 5)  # so that Numba has written its cache

    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (40_000, 40_000))

    command = [sys.executable, repository / "app.py", *RANDOM_RUN, "home:3", "--out", tmp_path / "walk.mcap"]
    ran = subprocess.run(command, capture_output=True, text=True, preexec_fn=limit_file_size)
    kept = len(open_recording(tmp_path / "walk.mcap"))
    assert ran.returncode == 1 and kept > 0
    assert f"Its first {kept} steps are safe" in ran.stderr and "Traceback" not in ran.stderr


def test_a_mesh_is_described_and_walked(navlens, room):
    described = navlens("scene", room, "--up", "z", "--json").json()
    assert (described["rooms"], described["start"]["room"]) == ([], None)
    np.testing.assert_allclose(described["walkable_bounds"], [[-2.9, 0, -3.9], [2.9, 0, 3.9]], atol=0.06)
    ran = navlens(*RANDOM_RUN, room, "--up", "z", "--max-steps", 3, "--json").json()
    assert ran["path"][0] == described["start"]["position"]


def test_a_missing_texture_is_named(navlens, tmp_path):
    (tmp_path / "floor.obj").write_text(
        "mtllib gone.mtl\nv 0 0 0\nv 0 0 4\nv 4 0 4\nv 4 0 0\nv 0 2 0\nf 1 2 3\nf 1 3 4\nf 1 4 5\n"
    )
    for command in (("scene",), (*RANDOM_RUN[:-1], "--max-steps", 1, "--scene")):
        assert "gone.mtl" in navlens(*command, tmp_path / "floor.obj", "--up", "y").err


def test_collect_reports_what_it_made(navlens, tmp_path):
    made = navlens("collect", "--out", tmp_path, "--trajectories", 1, "--json").json()
    assert made["frames"] == len(list(tmp_path.glob("*/rgb/*"))) > 0


def test_doctor_finds_this_installation_healthy(navlens):
    ran = navlens("doctor")
    assert ran.code == 0 and "passes 13 of 13" in ran.out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("run", " ", "--scene", "home:1"), "instruction is empty"),
        (("run", "go " * 999, "--scene", "home:1"), "the limit is 1,000"),
        (("run", "Go", "--scene", "castle"), "castle"),
        (("run", "Go", "--scene", "home:1", "--agent", "nobody"), "nobody is no agent"),
        (("run", "Go", "--scene", "home:1", "--set", "window"), "KEY=VALUE"),
        (("run", "Go", "--scene", "home:1", "--set", "windows=3"), "windows is no setting"),
        (("run", "Go", "--scene", "home:1", "--max-steps", "0"), "--max-steps"),
        (("run", "Go", "--scene", "home:1", "--people", "100000"), "people"),
        ((*RANDOM_RUN, "home:1", "--out", "notes.txt"), "already exists"),
        ((*RANDOM_RUN, "home:1", "--out", "notes.txt/walk.mcap"), "Cannot create"),
        (("scene", "home:x"), "home:"),
        (("inspect", "notes.txt"), "not a NavLens recording"),
        (("notes.txt",), "not a NavLens recording"),
        (("train", "--scale", "0"), "out of range"),
        (("evl",), "not a file, a folder or a command"),
        (("--port", "99999"), "--port"),
        (("eval", "--out", "x", "--suite", "maze"), "routes, search, crowd"),
        (("eval", "--out", "x", "--dataset", "notes.txt"), "needs --scenes"),
        (("eval", "--out", "x", "--dataset", "notes.txt", "--scenes", "."), "not an R2R-CE"),
        (("eval", "--out", "x", "--habitat", "python"), "Add --dataset"),
        (("eval", "--out", ".", "--agent", "random"), "holds other files"),
        (("eval", "--out", "notes.txt", "--agent", "random"), "is a file"),
    ],
)
def test_bad_input_gets_a_short_message_and_changes_nothing(
    navlens, tmp_path, monkeypatch, arguments, message
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "notes.txt").write_text("mine")
    ran = navlens(*arguments)
    assert ran.code != 0 and message in ran.err and not ran.out
    assert len(ran.err.splitlines()) <= 4
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"notes.txt": "mine"}


def test_app_py_is_the_same_program(navlens, repository):
    ran = subprocess.run([sys.executable, "app.py", "--help"], cwd=repository, capture_output=True, text=True)
    assert ran.stdout.split() == navlens("--help").out.split()
