"""Tokens, watchers and many visitors. These need no browser."""

import json
import re
import threading
from contextlib import ExitStack

import httpx
import pytest
from chromium import running_app
from navlens.app import setting_up
from navlens.app.access import Access
from navlens.app.encoders import Encoders
from navlens.app.gestures import command
from navlens.app.library import Library
from navlens.app.screen import Screen
from navlens.app.status import describe
from navlens.app.visit import Visit
from navlens.episodes.turns import Turns
from navlens.recordings import NavLensError, Recorder
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

ACCESS = Access("a-token-for-these-tests")


@pytest.fixture(scope="module")
def locked():
    with (
        running_app(access=ACCESS) as app,
        httpx.Client(base_url=app.url, trust_env=False, timeout=60) as client,
    ):
        yield app, client


def stream(app, name, token):
    return connect(f"{app.url.replace('http', 'ws')}/visit/{name}?token={token}", proxy=None, max_size=None)


def frame_where(socket, condition):
    while True:
        socket.send('{"type": "drawn"}')
        if condition(frame := json.loads(socket.recv(60))):
            return frame


@pytest.mark.parametrize(
    "host, url, is_locked",
    [
        ("127.0.0.1", "", False),
        ("::1", "", False),
        ("0.0.0.0", "", True),
        ("lab", "", True),
        ("::1", "http://a/b", True),
    ],
)
def test_a_token_is_made_wherever_others_can_reach_the_app(host, url, is_locked):
    first, second = Access.of(host, url), Access.of(host, url)
    assert (first.token != second.token, first.token is not None) == (is_locked, is_locked)


def test_every_route_and_websocket_needs_the_token(locked):
    app, client = locked
    paths = [
        "/",
        "/config",
        "/page/main.js",
        "/demo/0.jpg",
        "/runs/plotly.js",
        "/gradio_api/file=a",
        "/viser/a/",
    ]
    for token in ("", "wrong", ACCESS.token[:-1], "é"):
        assert {client.get(path, params={"token": token}).status_code for path in paths} == {401}
        assert client.post("/incoming/a.mcap", params={"token": token, "offset": 0}).status_code == 401
    with pytest.raises(InvalidStatus, match="403"):
        stream(app, "a", "wrong")


def test_the_token_becomes_a_cookie_that_no_other_site_can_use(locked):
    entry = locked[1].get("/", params={"token": ACCESS.token})
    assert entry.status_code == 303 and re.search("HttpOnly.*SameSite=lax", entry.headers["set-cookie"])
    assert locked[1].get("/config").status_code == 200
    assert locked[1].get("/config", headers={"Origin": "http://other.example"}).status_code == 403
    assert "set-cookie" not in locked[1].get("/", params={"token": ACCESS.watch_token}).headers
    locked[1].cookies.clear()


def test_gradio_fetches_no_address_for_anyone(locked):
    app, client = locked
    file = {"path": f"{app.url}/config", "meta": {"_type": "gradio.FileData"}}
    event, token = {"fn_index": 0, "data": [file]}, {"token": ACCESS.token}
    for route in ("run/predict", "queue/join", "api/predict"):
        assert client.post(f"/gradio_api/{route}", params=token, json=event).status_code == 403
    for route in ("file=", "proxy=", "file/"):
        assert client.get(f"/gradio_api/{route}{app.url}/config", params=token).status_code == 403


def test_a_damaged_link_is_named_and_recordings_of_one_name_get_a_link_each(tmp_path):
    paths = [tmp_path / name / "ep.mcap" for name in "ab"]
    for path in paths:
        with Recorder(path) as recorder:
            recorder.step()
    screen = Screen(Visit(Library(paths), Encoders()))
    state = {"episode": screen.visit.library.recordings()[paths[1]]}
    command(screen, {"type": "link", "state": state | {"pick": '["region", [NaN, 0, 1, 1]]'}})
    assert "damaged" in screen.visit.notice
    command(screen, {"type": "link", "state": state})
    assert screen.visit.recording.path == paths[1]


def test_a_recorder_with_a_wrong_token_is_told_so_and_keeps_its_file(locked, capfd):
    with Recorder(viewer=f"{locked[0].url}/?token=wrong") as recorder:
        recorder.step()
    assert not recorder.wait() and recorder.path.exists() and "needs its token" in capfd.readouterr().err


def test_without_a_token_a_proxy_is_refused(app):
    answer = httpx.get(app.url, headers={"X-Forwarded-For": "192.0.2.9"}, trust_env=False)
    assert answer.status_code == 403 and "--public-url" in answer.text


def test_five_visitors_keep_their_own_state_and_leave_nothing_behind(locked):
    app, _ = locked
    with ExitStack() as stack:
        sockets = [stack.enter_context(stream(app, f"v{number}", ACCESS.token)) for number in range(5)]
        for number, socket in enumerate(sockets):
            socket.send(json.dumps({"type": "seek", "step": number}))
        for number, socket in enumerate(sockets):
            frame_where(socket, lambda frame, step=number: frame["step"] == step)
        assert [app.screens[f"v{number}"].visit.cursor.at(9) for number in range(5)] == [*range(5)]
    for _ in range(600):
        threading.Event().wait(0.05 * bool(app.screens))
    assert not app.screens


def test_a_watcher_sees_a_stream_and_runs_nothing(locked):
    app, client = locked
    for path in (
        "/incoming/a.mcap",
        "/gradio_api/upload",
        "/runs/note",
        "/visit/w/drop",
        "/visit/w/export/mp4",
    ):
        assert client.post(path, params={"token": ACCESS.watch_token}).status_code == 403
    with stream(app, "w", ACCESS.watch_token) as watcher:
        for message in ({"type": "drive", "action": 1, "text": ""}, {"type": "fork", "form": {}}):
            before = app.screens["w"].visit.requests
            watcher.send(json.dumps(message))
            assert "watching only" in frame_where(watcher, lambda x, n=before: x["requests"] > n)["notice"]
        watcher.send('{"type": "look", "values": {"pane": "attention"}}')
        frame_where(watcher, lambda frame: "watching only" in frame["parts"].get("attention-body", ""))
        with Recorder(viewer=f"{app.url}/?token={ACCESS.token}", agent="mine") as recorder:
            recorder.step(action=0)
        frame_where(watcher, lambda frame: frame["status"] == "From mine: the agent chose to stop")
        assert app.screens["w"].visit.stage.run is None and not app.screens["w"].visit.background.started


def test_runs_beyond_the_capacity_wait_in_order_and_a_closed_tab_makes_room():
    encoders, library = Encoders(), Library([])
    encoders.turns = Turns(1)
    encoders.turns.ask(busy := object())
    visits = [Visit(library, encoders) for _ in range(2)]
    for place, visit in enumerate(visits, 1):
        setting_up.choose_agent(visit, "random")
        visit.go("Walk")
        while not visit.stage.run.place_in_line:
            visit.stage.run.wait(0.01)
        assert f"number {place} in line" in describe(visit)["status"] and not len(visit.stage.run.recording)
    visits[0].close()
    encoders.turns.leave(busy)
    assert visits[1].stage.run.wait(60) and len(visits[1].stage.run.recording)
    visits[1].close()
    assert encoders.turns.ask(busy) == 0


def test_a_bad_address_or_a_weak_token_is_refused(monkeypatch):
    with pytest.raises(NavLensError, match="--public-url"):
        Access.of("127.0.0.1", "lab/navlens")
    monkeypatch.setenv("NAVLENS_TOKEN", "1234")
    with pytest.raises(NavLensError, match="16 or more"):
        Access.of("0.0.0.0")
