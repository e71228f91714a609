"""A real Ray cluster on loopback, whose node has a temporary folder of its own."""

import json
import os
import secrets
import shutil
import socket
import sys
import tempfile
import threading
from importlib import metadata
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import ray
import trimesh
from navlens.agent.loading import ASSETS
from navlens.episodes.jobs import Job, run_jobs
from navlens.episodes.luggage import files_of
from navlens.episodes.workers import open_workers
from navlens.recordings.errors import NavLensError
from navlens.recordings.reader import open_recording
from PIL import Image
from ray.cluster_utils import Cluster

# Walks by what it sees. Given a fuse, it kills its own process once, in the middle of an episode.
WALKER = """
import os, pathlib, signal

class Walker:
    steps = 0

    def act(self, observation):
        self.steps += 1
        fuse = pathlib.Path(__file__).with_name("fuse")
        if self.steps == 3 and observation.instruction == "Walk 1." and fuse.exists():
            fuse.unlink()
            os.kill(os.getpid(), signal.SIGKILL)
        print("An agent may chatter.")
        return 1 + int(observation.rgb.sum()) % 3
"""


@pytest.fixture(scope="module")
def cluster():
    """It claims a GPU that it does not have, which is enough for Ray to hand out."""
    with pytest.MonkeyPatch.context() as patch, tempfile.TemporaryDirectory(dir="/tmp") as folder:
        # Ray's API server asks cloud metadata addresses where it runs, even with usage statistics off.
        patch.setattr("ray._private.node.Node.start_api_server", lambda *_, **__: None)
        patch.setattr("ray._private.ray_constants.ENABLE_RAY_CLUSTER", False)  # loopback only
        patch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")
        patch.setenv("RAY_USAGE_STATS_ENABLED", "0")
        patch.setenv("RAY_TMPDIR", folder)
        patch.setenv("RAY_AUTH_TOKEN", secrets.token_hex())  # or Ray writes one into the home folder
        with pytest.MonkeyPatch.context() as there:
            there.setenv("TMPDIR", folder)
            there.setenv("RAY_enable_worker_prestart", "0")
            there.setenv("RAY_prestart_worker_first_driver", "0")
            light = {"include_dashboard": False, "no_monitor": True, "include_log_monitor": False}
            nodes = Cluster(initialize_head=True, head_node_args={"num_cpus": 2, "num_gpus": 1, **light})
        yield SimpleNamespace(address=nodes.address, folder=Path(folder))
        nodes.shutdown()


@pytest.fixture
def dataset(tmp_path):
    """The options for three episodes on a textured OBJ floor, among files that it does not need."""
    (scenes := tmp_path / "scenes" / "textures").mkdir(parents=True)
    pixels = np.random.default_rng(0).integers(0, 256, (16, 16, 3), np.uint8)
    for name in ("worn oak.png", "unused.png"):
        Image.fromarray(pixels).save(scenes / name)
    (scenes.parent / "oak.mtl").write_text("newmtl oak\nmap_Kd textures/worn oak.png\n")
    (scenes.parent / "floor.obj").write_text(
        "mtllib oak.mtl\nv -3 -3 0\nv 3 -3 0\nv 3 3 0\nv -3 3 0\nvt 0 0\nvt 1 0\nvt 1 1\nvt 0 1\n"
        "usemtl oak\nf 1/1 2/2 3/3\nf 1/1 3/3 4/4\n"
    )
    episodes = [
        {
            "episode_id": number,
            "scene_id": "floor.obj",
            "start_position": [number - 1, 0, 2],
            "start_rotation": [0, 0, 0, 1],
            "goals": [{"position": [0, 0, -2], "radius": 3}],
            "instruction": {"instruction_text": f"Walk {number}."},
        }
        for number in range(3)
    ]
    (tmp_path / "val.json").write_text(json.dumps({"episodes": episodes}))
    return "--dataset", tmp_path / "val.json", "--scenes", scenes.parent


def contents(folder, pattern="*"):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob(pattern) if path.is_file()}


def walks(folder):
    """Each recording, but for how long its decisions took."""
    return {
        path.name: (
            recording.header,
            recording.stop_reason,
            [(step.action, step.rgb.tobytes(), step.truth.position.tolist()) for step in recording],
        )
        for path in folder.glob("episodes/*.mcap")
        for recording in [open_recording(path)]
    }


def test_a_killed_worker_changes_nothing_and_meshes_travel(navlens, cluster, dataset, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("walker.py").write_text(WALKER)
    command = ("eval", *dataset, "--agent", "walker:Walker", "--max-steps", 5, "--workers", 1, "--json")
    expected = navlens(*command, "--out", "here").json()
    Path("fuse").touch()
    ran = navlens(*command, "--ray", cluster.address, "--out", "there")
    assert ran.json() == expected | {"out": "there"}
    assert not Path("fuse").exists() and expected["episodes"] == 3
    here, there = Path("here"), Path("there")
    assert contents(there).keys() == contents(here).keys()
    assert contents(there, "*.json") == contents(here, "*.json")
    assert walks(there) == walks(here)
    assert not list(cluster.folder.glob("navlens-*"))


def test_a_worker_gets_the_device_one_copy_of_a_checkpoint_and_its_errors_back(cluster, tmp_path):
    (tmp_path / "config.json").write_text("{}")
    checkpoint = str(tmp_path)

    def look(site):
        config = Path(site.find(checkpoint), "config.json")
        variables = [os.environ[name] for name in ("NAVLENS_DEVICE", "OMP_NUM_THREADS")]
        share = ray.get_runtime_context().get_assigned_resources()["GPU"]
        return config, config.stat().st_mtime_ns, config.read_text(), *variables, share

    def refuse(site):
        raise NavLensError(f"{site.find(checkpoint)} is wrong. Mend it.")

    with open_workers(None, cluster.address, "cuda") as workers:
        [(first, _)], [(second, _)] = (run_jobs(workers, [Job(look, (checkpoint,))]) for _ in range(2))
        assert first == second and first[0].is_relative_to(cluster.folder)
        assert first[2:] == ("{}", "cuda", "1", 0.5)
        with pytest.raises(NavLensError) as refusal:
            list(run_jobs(workers, [Job(refuse, (checkpoint,))]))
    assert str(refusal.value) == f"{checkpoint} is wrong. Mend it."


def test_a_mesh_takes_along_only_what_it_names(dataset):
    scenes = dataset[-1]
    trimesh.creation.box().export(scenes / "box.glb")
    (scenes / "box.navmesh").touch()
    assert {file.name for file in files_of(scenes / "floor.obj")} == {"floor.obj", "oak.mtl", "worn oak.png"}
    assert {file.name for file in files_of(scenes / "box.glb")} == {"box.glb", "box.navmesh"}


def test_a_wrong_address_or_no_ray_is_told_at_once(navlens, tmp_path, monkeypatch):
    def answer_as_a_web_server():
        with other.accept()[0] as connection:
            connection.sendall(b"HTTP/1.1 400 Bad Request\r\n\r\n")

    with socket.create_server(("127.0.0.1", 0)) as other, socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        threading.Thread(target=answer_as_a_web_server, daemon=True).start()
        ports = other.getsockname()[1], closed.getsockname()[1], "port", 99999
        for address in ("", "127.0.0.1", *(f"127.0.0.1:{port}" for port in ports)):
            ran = navlens("collect", "--ray", address, "--out", tmp_path / "out")
            assert ran.code == 1 and f"No Ray cluster answers at '{address}'" in ran.err
    monkeypatch.setitem(sys.modules, "ray", None)
    assert "pip install ray" in navlens("eval", "--ray", "127.0.0.1", "--out", tmp_path / "out").err
    assert not (tmp_path / "out").exists()


@pytest.mark.slow
def test_what_a_node_lacks_is_named(navlens, cluster, dataset, tmp_path, monkeypatch):
    command = ("eval", *dataset, "--ray", cluster.address, "--workers", 1, "--out", tmp_path / "out")
    for options in (("--agent", "absent:Agent"), ("--agent", "random", "--habitat", tmp_path / "python")):
        assert "needs it too" in navlens(*command, *options).err
    assert "Leave out --ray" in navlens(*command, "--agent", f"http://{cluster.address}").err
    monkeypatch.setattr(metadata, "version", lambda name: "99.0")
    assert "and this is 99.0. Install the same version" in navlens(*command, "--agent", "random").err


@pytest.mark.slow
@pytest.mark.parametrize(
    "command",
    [
        "collect --trajectories 3",
        "eval --agent random --suite crowd --episodes 4 --max-steps 8 --shuffle-instructions",
    ],
)
def test_a_cluster_writes_the_same_bytes(navlens, cluster, tmp_path, command):
    here, there = tmp_path / "here" / "out", tmp_path / "there" / "out"
    assert navlens(*command.split(), "--workers", 1, "--out", here).code == 0
    assert navlens(*command.split(), "--ray", cluster.address, "--out", there).code == 0
    assert contents(there) == contents(here)


@pytest.mark.slow
def test_a_checkpoint_travels_and_keeps_its_name(navlens, cluster, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(ASSETS / "dygeovln", "mine")
    command = ("eval", "--agent", "mine", "--episodes", 2, "--max-steps", 6)
    assert navlens(*command, "--workers", 1, "--out", "here").code == 0
    assert navlens(*command, "--ray", cluster.address, "--out", "there").code == 0
    assert contents(Path("there"), "*.json") == contents(Path("here"), "*.json")
    assert walks(Path("there")) == walks(Path("here"))
    assert open_recording("there/episodes/routes-0.mcap").header.agent == "mine"
