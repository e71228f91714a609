import os
import resource
import signal
import subprocess
import sys
import time
from contextlib import contextmanager

import psutil
import pytest
from navlens.agent.random_agent import RandomAgent
from navlens.episodes.live import LiveRun
from navlens.episodes.loop import Episode
from navlens.recordings import open_recording
from navlens.recordings.errors import NavLensError
from navlens.recordings.schema import Header
from navlens.recordings.writer import Writer
from navlens.sim.loading import load_scene
from navlens.sim.simulator import Simulator
from navlens.viewers.exports.writing import export
from navlens.viewers.gif import Gif
from PIL import Image


@contextmanager
def room_for(size):
    """No file may grow past that many bytes."""
    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, usual[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)


def test_a_recording_that_cannot_begin_leaves_no_file_in_the_way(tmp_path):
    with pytest.raises(NavLensError, match="Cannot create .*a.mcap: File too large"), room_for(100):
        Writer(tmp_path / "a.mcap", Header())
    assert os.listdir(tmp_path) == []
    Writer(tmp_path / "a.mcap", Header()).close("user")
    assert os.listdir(tmp_path) == ["a.mcap"] and open_recording(tmp_path / "a.mcap").complete


def test_a_recording_begins_on_a_file_system_without_links(tmp_path, monkeypatch):
    def refuse(*_):
        raise PermissionError

    monkeypatch.setattr(os, "link", refuse)
    Writer(tmp_path / "a.mcap", Header()).close("user")
    assert os.listdir(tmp_path) == ["a.mcap"] and open_recording(tmp_path / "a.mcap").complete


def test_a_key_that_is_still_held_does_not_hide_why_a_live_run_failed(tmp_path):
    (tmp_path / "file").touch()
    run = LiveRun(Episode(Simulator(load_scene("home:1")), RandomAgent(), tmp_path / "file" / "a.mcap"))
    run.drive(2)
    assert run.wait(60)
    with pytest.raises(NavLensError, match="Cannot create .*a.mcap.* Reset"):
        run.drive(2)


@pytest.mark.parametrize(("name", "size"), [("a.ply", 100), ("a.rrd", 1)])
def test_an_export_that_does_not_fit_says_so_and_leaves_nothing(repository, tmp_path, name, size):
    recording = open_recording(min(repository.glob("assets/demos/*.mcap")))
    with pytest.raises(NavLensError, match=f"Cannot write .*{name}: File too large"), room_for(size):
        export(recording, tmp_path / name, step=3)
    assert os.listdir(tmp_path) == []


def test_a_gif_holds_no_file_open(tmp_path):
    first, *rest = (Image.new("RGB", (8, 8), color) for color in ("red", "green", "blue"))
    first.save(path := tmp_path / "a.gif", save_all=True, append_images=rest)
    gif = Gif(path)
    assert len(gif) == 3 and gif.jpeg(1)
    assert str(path) not in [file.path for file in psutil.Process().open_files()]


@pytest.mark.parametrize(
    "holding",
    [
        "from navlens.episodes.workers import open_workers\nwith open_workers(1, None):",
        "from navlens.app.uploads import Uploads\nwith (tab := Uploads()).new_file('a/0.png', 0).open('xb'):",
    ],
    ids=["workers", "drops"],
)
def test_a_killed_process_leaves_no_temporary_folder(holding, tmp_path):
    script = f"{holding} input('ready\\n')"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "start_new_session": True}
    with subprocess.Popen(
        [sys.executable, "-c", script], env=os.environ | {"TMPDIR": tmp_path}, **pipes
    ) as driver:
        assert driver.stdout.readline() == b"ready\n" and os.listdir(tmp_path)
        os.killpg(driver.pid, signal.SIGKILL)
    deadline = time.monotonic() + 30
    while os.listdir(tmp_path):
        assert time.monotonic() < deadline
        time.sleep(0.02)
