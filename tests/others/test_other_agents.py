import io
import json
import socket
import subprocess
import sys
import threading
from contextlib import contextmanager

import httpx
import numpy as np
import pytest
import uvicorn
from chromium import running_app
from fastapi import FastAPI, Form, UploadFile
from navlens.agent.others import wire
from navlens.agent.others.wire import Reply
from navlens.app.library import Library
from navlens.app.sources import Sources
from navlens.episodes.robot import Robot
from navlens.recordings import Recorder, open_recording
from navlens.recordings.folders import recordings_folder
from PIL import Image

RED = np.full((48, 64, 3), (200, 30, 10), np.uint8)


@contextmanager
def model_server(route, *replies):
    """Reads requests as that project's server does. The last reply repeats."""
    app, seen = FastAPI(), []

    @app.post(f"/{route}")
    def answer(image: UploadFile, form: str = Form(alias="json"), depth: UploadFile | None = None):
        rgb = np.asarray(Image.open(image.file).convert("RGB"))
        depth_m = depth and np.asarray(Image.open(depth.file).convert("I")) / 10000
        seen.append(
            json.loads(form) | {"rgb": rgb[..., ::-1] if route == "eval_vln" else rgb, "depth": depth_m}
        )
        return replies[min(len(seen), len(replies)) - 1]

    with socket.create_server(("127.0.0.1", 0)) as listener:
        server = uvicorn.Server(uvicorn.Config(app, log_level="warning"))
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}", seen
        finally:
            server.should_exit = True
            thread.join()


def run(navlens, agent, *more):
    done = navlens("run", "Walk on", "--scene", "home:1", "--agent", agent, "--json", *more)
    assert done.code == 0, done.err
    return open_recording(done.json()["recording"])


def test_a_streamvln_server_is_asked_once_for_each_four_actions(navlens):
    with model_server("eval_vln", {"action": [2, 2, 3, 1]}, {"action": [0]}) as (url, seen):
        recording = run(navlens, url)
    assert [step.action for step in recording] == [2, 2, 3, 1, 0]
    assert [step.decision.decided_at for step in recording] == [None, 0, 0, 0, None]
    assert [each["reset"] for each in seen] == [True, False]
    assert abs(seen[1]["rgb"].mean((0, 1)) - recording[4].rgb.mean((0, 1))).max() < 1


def test_an_internnav_server_gets_depth_and_its_trajectory_is_followed(navlens):
    path = {"trajectory": [[0.1 * i, 0] for i in range(6)], "pixel_goal": [200, 30]}
    with model_server("eval_dual", {"discrete_action": [5]}, path, {"discrete_action": [0]}) as (url, seen):
        recording = run(navlens, f"{url}/eval_dual")
    assert [step.action for step in recording] == [1, 1, 0]
    assert (recording[0].decision.goal_pixel, recording.header.depth_source) == ((30, 200), "recorded")
    np.testing.assert_allclose(seen[0]["depth"], recording[0].decision.depth_m.clip(0, 6.5535), atol=1e-3)


@pytest.mark.parametrize("left, turn", [(0.5, 2), (-0.5, 3)])
def test_a_path_that_bears_to_one_side_turns_that_way(left, turn):
    assert Reply(trajectory=np.linspace(0, (1, left), 20).tolist()).actions() == [turn, turn, 1, 1]


def test_a_server_that_answers_nonsense_or_is_gone_is_named(navlens):
    with model_server("eval_vln", {"action": "left"}) as (url, _):
        assert "holds no actions" in navlens("run", "Go", "--scene", "home:1", "--agent", url).err
    refusal = navlens("run", "Go", "--scene", "home:1", "--agent", url.replace("//", "//me:secret@"))
    assert refusal.code == 1 and "did not answer" in refusal.err and "secret" not in refusal.err


def test_a_class_gets_its_settings_and_depth(navlens, repository, monkeypatch):
    monkeypatch.chdir(repository)
    monkeypatch.setattr(sys, "path", sys.path[:])
    recording = run(navlens, "examples.wanderer:Wanderer", "--set", "clearance_m=99", "--max-steps", 3)
    assert [step.action for step in recording] == [2, 2, 2] and "are free" in recording[0].decision.reply
    assert "cannot run again" in navlens("fork", recording.path, "--step", 1).err


@pytest.mark.parametrize(
    "name, body, words",
    [
        ("a", "return 7", "chose 7"),
        ("b", "return {'act': 1}", "The keys are"),
        ("c", "1 / 0", "c.py:2 with Zero"),
    ],
)
def test_a_mistake_in_a_class_is_named(navlens, tmp_path, monkeypatch, name, body, words):
    (tmp_path / f"mine_{name}.py").write_text(f"class Mine:\n    def act(self, observation): {body}\n")
    monkeypatch.syspath_prepend(tmp_path)
    refusal = navlens("run", "Go", "--scene", "home:1", "--agent", f"mine_{name}:Mine")
    assert refusal.code == 1 and words in refusal.err


def test_smolvlm_walks_with_its_attention_on_patches_and_words(navlens):
    recording = run(navlens, "hf:HuggingFaceTB/SmolVLM-256M-Instruct", "--max-steps", 1)
    decision = recording[0].decision
    assert recording.token_grid == (8, 8) and decision.attention.words == ("Walk", "on")
    assert decision.action_probs.sum() == pytest.approx(1) and decision.reply
    assert 0.01 < decision.attention.token_weights.sum() < 1 and decision.attention.word_weights.min() > 0


@pytest.mark.slow
def test_the_attention_example_runs(repository, tmp_path):
    Image.fromarray(RED).save(tmp_path / "a.png")
    example = repository / "examples" / "capture_attention.py"
    subprocess.run([sys.executable, example, tmp_path / "a.mcap", tmp_path / "a.png"], check=True)
    assert {"attention", "rgb"} <= set(open_recording(tmp_path / "a.mcap").layers)


def as_robot(url, route, **form):
    """Sends what that project's client does."""

    def encoded(pixels, kind):
        Image.fromarray(pixels).save(buffer := io.BytesIO(), kind)
        return buffer.getvalue()

    files = {"image": ("rgb_image", encoded(RED[..., ::-1] if route == "eval_vln" else RED, "JPEG"))}
    if route == "eval_dual":
        files["depth"] = "depth_image", encoded(np.full((48, 64), 20000, np.uint16), "PNG")
    return httpx.post(
        f"{url}/{route}", files=files, data={"json": json.dumps(form)}, trust_env=False, timeout=99
    )


def test_a_robot_is_told_to_stop_until_instructed_and_then_gets_our_agents_move():
    robot = Robot("dygeovln", {}, "", None)
    with running_app(Library([], sources=Sources(robot=robot))) as app:
        assert as_robot(app.url, "eval_vln", reset=True).json() == {"action": [0]}
        robot.go("Turn left")
        assert as_robot(app.url, "eval_dual", reset=True, idx=0).json() == {"discrete_action": [2]}
        robot.pause()
        assert as_robot(app.url, "eval_dual", reset=False, idx=1).json() == {"discrete_action": [0]}
        assert httpx.post(f"{app.url}/eval_vln", data={"json": "{}"}, trust_env=False).status_code == 400
    recording = open_recording(robot.recording.path)
    assert recording.complete and recording.header.outside_training == ("actions", "geometry")


@pytest.mark.parametrize(
    "route, reply",
    [("eval_vln", {"action": [3, 1, 1, 1]}), ("eval_dual", {"discrete_action": [3], "more": 1})],
)
def test_a_relay_passes_both_ways_unchanged_and_records_each_episode(route, reply):
    with model_server(route, reply) as (url, seen):
        robot, paths = Robot(url, {}, "", None), []
        with running_app(Library([], sources=Sources(robot=robot))) as app:
            for reset in (True, False, True):
                assert as_robot(app.url, route, reset=reset).json() == reply
                paths.append(robot.recording.path)
    first = open_recording(paths[0])
    assert [each["reset"] for each in seen] == [True, False, True] and paths[2] != paths[1]
    assert [step.action for step in first] == [3, 3] and json.loads(first[0].decision.reply) == reply
    assert abs(first[0].rgb - RED.astype(int)).max() < 6 and abs(seen[0]["rgb"] - RED.astype(int)).max() < 6
    assert route == "eval_vln" or (first[0].decision.depth_m == 2).all()


def test_a_reset_that_comes_during_a_pause_still_reaches_the_server():
    with model_server("eval_vln", {"action": [1]}) as (url, seen):
        robot, files = Robot(url, {}, "", None), {"image": wire.files("eval_vln", RED, None)["image"][1]}
        robot.pause()
        assert robot.answer("eval_vln", files, '{"reset": true}') == '{"action":[0]}'
        robot.go("")
        for _ in range(2):
            robot.answer("eval_vln", files, '{"reset": false}')
        robot.finish()
    assert [each["reset"] for each in seen] == [True, False]


def test_a_forked_worker_sends_its_whole_episode_before_it_ends():
    script = """
import multiprocessing, sys
from navlens.recordings import Recorder
def work():
    with Recorder(viewer=sys.argv[1]) as recorder:
        recorder.step(action=0)
multiprocessing.get_context("fork").Process(target=work).start()
"""
    with running_app(library := Library([])) as app:
        subprocess.run([sys.executable, "-c", script, app.url], check=True)
    assert open_recording(library.received).stop_reason == "stop"


def test_a_stream_loses_no_step_to_a_viewer_that_is_absent_and_then_restarts():
    def record(count):
        for _ in range(count):
            recorder.step(rgb=RED, action=1)

    with socket.create_server(("127.0.0.1", 0)) as reserved:
        port = reserved.getsockname()[1]
    with Recorder(viewer=f"127.0.0.1:{port}", agent="restarting") as recorder:
        record(20)
        with running_app(library := Library([]), port):
            while not library.received:
                recorder.wait(0.05)
        record(20)
    assert not recorder.wait(0.1)
    with running_app(port=port):
        assert recorder.wait(60)
    received = open_recording(library.received)
    assert (len(received), received.complete, recorder.path.exists()) == (40, True, False)


def test_the_inlets_refuse_what_is_too_large_or_no_recording_and_robots_need_the_flag():
    before = set(recordings_folder().glob("*"))
    with running_app() as app, httpx.Client(base_url=app.url, trust_env=False) as client:
        assert client.post("/incoming/a.mcap?offset=0", content=b"#!/bin/sh").status_code == 400
        assert client.post("/incoming/a.py?offset=0", content=b"\x89MCAP0\r\n").status_code == 400
        assert client.post("/incoming/a.mcap?offset=0", content=bytes(2**22 + 1)).status_code == 413
        assert client.post("/incoming/a.mcap?offset=0", content=iter([b"x"])).status_code == 411
        assert client.post("/visit/nobody/drop?name=a", content=b"x").status_code == 404
        assert as_robot(app.url, "eval_vln").status_code in (404, 405)
    assert set(recordings_folder().glob("*")) == before
