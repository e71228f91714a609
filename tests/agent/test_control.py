import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from navlens.agent.control.ground import clearance_m, ground_map
from navlens.agent.control.mpc import follow, roll_out
from navlens.agent.control.pilot import Pilot
from navlens.agent.loading import load_agent, load_control
from navlens.agent.others import wire
from navlens.episodes.loop import Episode
from navlens.episodes.replay import Replay
from navlens.episodes.robot import Robot
from navlens.recordings.geometry import pixel_rays
from navlens.recordings.reader import open_recording
from navlens.recordings.schema import Change, Trajectories
from navlens.sim.loading import load_scene
from navlens.sim.simulator import Simulator
from navlens.viewers import pictures
from navlens.viewers.focus import Focus
from navlens.viewers.track import Track

SETTINGS = {"control": "diffusion"}


@settings(max_examples=10)
@given(st.floats(0, 0.5), st.floats(-0.9, 0.9))
def test_the_simulator_drives_as_the_mpc_predicts(speed, turn):
    simulator = Simulator(load_scene("home:0"))
    simulator.reset(simulator.walkable.points[simulator.walkable.clearance_m.argmax()], 1.0)
    start = simulator.truth()
    simulator.drive(speed, turn)
    ((*moved, turned),) = roll_out(np.array([(speed, turn)]))
    expected = Trajectories(np.array([[moved]]), 0).on_floor(start.position, start.heading)[0, 0]
    np.testing.assert_allclose(simulator.truth().position, expected, atol=2e-3)
    assert simulator.truth().heading == pytest.approx(start.heading + turned)


@pytest.mark.parametrize("left", [-1, 1])
def test_the_mpc_turns_towards_its_path_and_halts_at_the_end(left):
    speed, turn = follow(np.array([(0, 0), (2, left)]))
    assert speed > 0.1 and turn * left > 0.2
    assert follow(np.array([(0, 0), (0.01, 0)]))[0] < 0.05


def test_the_head_goes_around_a_box_that_stands_before_its_goal():
    right, down, _ = np.moveaxis(pixel_rays(48, 64, 90), -1, 0)
    depth_m = np.minimum(1.25 / np.maximum(down, 1e-6), 6)
    depth_m[(abs(2.2 * right) < 0.3) & (2.2 * down > 0.9) & (depth_m > 2.2)] = 2.2
    path = (
        Pilot(load_control("diffusion"), 1.25)
        .plan(depth_m, np.array([0.5, 0.5 + 1.25 / 4.5 * 2 / 3]), 90)
        .path
    )
    np.testing.assert_allclose(path[[0, -1]], [(0, 0), (4.5, 0)], atol=0.2)
    assert clearance_m(ground_map(depth_m, 90, 1.25), path).min() > 0.15


def test_a_driven_episode_is_drawn_replayed_and_answered_to_a_robot(tmp_path):
    scene, frames = load_scene("home:2"), []
    with Episode(Simulator(scene), load_agent("dygeovln", SETTINGS), tmp_path / "a.mcap") as episode:
        episode.instruct("Stop at the lamp straight ahead.")
        while sum(step.velocity is not None for step in frames) < 2:
            frames.append(episode.step())
    recording = open_recording(tmp_path / "a.mcap")
    driven = next(step for step in recording if step.velocity)
    moved_m = np.linalg.norm(recording[driven.index + 1].truth.position - driven.truth.position)
    assert moved_m == pytest.approx(0.5 * driven.velocity[0], abs=0.01)

    replay = Replay(recording)
    assert len(replay.fork(Change(0))) == len(recording) and not replay.warnings

    track = Track(recording)
    track.catch_up()
    drawn = np.asarray(pictures.camera(Focus.plain(track, driven.index)))
    assert (drawn == 255).all(axis=2).sum() > 30 and (drawn == pictures.palette.GOAL).all(axis=2).any()

    robot = Robot("dygeovln", SETTINGS, driven.instruction, 90)
    files = ({"image": wire.files("eval_dual", step.rgb, None)["image"][1]} for step in frames)
    reply = next(
        x for x in (json.loads(robot.answer("eval_dual", each, "{}")) for each in files) if "trajectory" in x
    )
    answered = robot.recording[-1].decision
    robot.finish()
    assert reply["trajectory"] == answered.trajectories.path.tolist()
    assert reply["pixel_goal"] == list(answered.goal_pixel[::-1])
