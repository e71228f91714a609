"""What the server refuses. These need no browser."""

import shutil
import socket
import threading
import time
from dataclasses import replace
from queue import Queue

import httpx
import numpy as np
import pytest
from navlens.app import encoders, server, setting_up, status
from navlens.app.encoders import Encoders
from navlens.app.library import DEMO, Library
from navlens.app.screen import Screen
from navlens.app.server import serve
from navlens.app.visit import Visit
from navlens.recordings.errors import NavLensError
from navlens.recordings.folders import recordings_folder
from navlens.recordings.recording import Recording
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect


def get(app, path, headers):
    return httpx.get(app.url + path, headers=headers, trust_env=False, timeout=60)


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "other.example"},
        {"Origin": "http://other.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "iframe"},
        {"Sec-Fetch-Site": "same-site", "Sec-Fetch-Dest": "script"},
    ],
)
@pytest.mark.parametrize("path", ["/", "/config"])
def test_another_site_is_refused(app, path, headers):
    assert get(app, path, headers).status_code == 403


def test_a_link_and_a_forwarded_port_reach_the_page(app):
    for headers in (
        {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"},
        {"Host": "localhost:9000"},
    ):
        response = get(app, "/", headers)
        assert (
            response.status_code == 200
            and "default-src 'self'" in response.headers["content-security-policy"]
        )


def test_only_our_page_gets_a_stream_and_never_a_backlog(app):
    address = app.url.replace("http", "ws") + "/visit/own"
    with pytest.raises(InvalidStatus, match="403"):
        connect(address, origin="http://other.example", proxy=None)
    with connect(address, origin=app.url, proxy=None, max_size=None) as stream:
        stream.recv(60)
        for step in (1, 2, 3):
            stream.send(f'{{"type": "seek", "step": {step}}}')
        with pytest.raises(TimeoutError):
            stream.recv(0.5)
        stream.send('{"type": "drawn"}')
        assert '"step":3,' in stream.recv(60)


def test_the_server_starts_while_the_call_that_opens_the_browser_lasts(monkeypatch):
    serving, answered = threading.Event(), Queue()
    monkeypatch.setattr(server, "create_app", lambda *_: None)
    monkeypatch.setattr(server.uvicorn.Server, "run", lambda *_: serving.set())
    monkeypatch.setattr(server.webbrowser, "open", lambda url: answered.put(serving.wait(10)))
    serve(Library([]), "127.0.0.1", 0, open_browser=True)
    assert answered.get(timeout=60)


def test_the_page_takes_a_home_however_it_is_typed():
    visit = Visit(Library([]), Encoders())
    setting_up.choose_scene(visit, "Home: 03", "auto")
    assert visit.stage.setup.scene == "home:3"


def test_a_port_in_use_is_named():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        with pytest.raises(NavLensError, match=f"Port {port} is in use"):
            serve(Library([]), "127.0.0.1", port, open_browser=False)


@pytest.mark.parametrize(
    ("name", "message"),
    [("absent", "does not exist"), ("notes.txt", "not a NavLens recording"), (".", "holds no recording")],
)
def test_the_app_does_not_start_on_what_is_no_recording(tmp_path, name, message):
    (tmp_path / "notes.txt").write_text("no recording")
    with pytest.raises(NavLensError, match=message):
        Library([tmp_path / name])


def test_only_files_in_the_given_folders_open(tmp_path):
    (tmp_path / "runs").mkdir()
    given, outside = (shutil.copy(DEMO, tmp_path / name) for name in ("runs/a.mcap", "b.mcap"))
    (tmp_path / "runs/link.mcap").symlink_to(outside)
    visit = Visit(Library([tmp_path / "runs"]), Encoders())
    assert visit.tab == "episode" and visit.recording.path == given
    for path in (outside, tmp_path / "runs/../b.mcap", tmp_path / "runs/link.mcap"):
        with pytest.raises(NavLensError, match="not on offer"):
            visit.open(str(path))
    assert visit.library.holds(str(tmp_path / "runs/flat.glb"))
    assert not any(map(visit.library.holds, (str(tmp_path / "flat.glb"), "", "home:1/../../flat.glb")))


def test_a_refused_scene_leaves_no_copy_and_changes_nothing(tmp_path):
    visit = Visit(Library([]), Encoders())
    setup = visit.stage.setup
    (tmp_path / "empty.obj").write_text("# nothing")
    for name in ("empty.obj", "texture.png"):
        with pytest.raises(NavLensError):
            setting_up.upload_scene(visit, [str(tmp_path / name)], "auto")
    assert visit.stage.setup is setup and not list(recordings_folder().rglob("empty.obj"))


def test_a_recording_whose_layers_do_not_fit_gets_a_notice():
    visit = Visit(Library([]), Encoders())
    step = visit.demo[0]
    attention = replace(
        step.decision.attention, token_ids=step.decision.attention.token_ids + np.int32(10**6)
    )
    visit.demo = Recording(visit.demo.header)
    visit.demo.append(replace(step, decision=replace(step.decision, attention=attention)))
    screen = Screen(visit)
    assert "do not fit together" in screen.frame()["notice"]
    screen.close()


def test_a_download_shows_its_progress_and_holds_back_the_agent(monkeypatch):
    done = threading.Event()
    monkeypatch.setattr(encoders, "encoders_ready", done.is_set)
    monkeypatch.setattr(encoders, "download_encoders", lambda report: (report(0.4), done.wait(60)))
    visit = Visit(Library([]), Encoders())
    with pytest.raises(NavLensError, match="still downloading"):
        visit.go("Walk to the sofa")
    while visit.encoders.progress == 0:
        time.sleep(0.01)
    shown = status.describe(visit)
    done.set()
    assert shown["download"] == 0.4 and "40%" in shown["status"] and visit.recording is visit.demo
