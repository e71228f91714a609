import math
import os
import signal
import subprocess
import sys
import time
from types import SimpleNamespace as Namespace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from navlens.recordings import NavLensError, RecordedEnv, Recorder, open_recording
from navlens.recordings.assembly import Assembler
from navlens.recordings.geometry import camera_pose, forward
from navlens.recordings.reader import Reader
from navlens.recordings.schema import is_kept
from scipy.spatial.transform import Rotation

RGB, WALL = np.full((24, 32, 3), 90, np.uint8), np.full((24, 32), 2.0)


def one(options=None, **layers):
    return Assembler(**options or {}).take(**layers)()


def test_every_layer_comes_back_though_the_caller_reuses_its_tensors(tmp_path):
    rgb, hot = torch.full((1, 3, 24, 32), 0.5), torch.zeros(2, 4, dtype=torch.bfloat16)
    with Recorder(
        tmp_path / "a" / "b.mcap", "Go home", depth_unit="mm", goal=[1, 0, 2], agent="mine"
    ) as recorder:
        hot[1, 2] = 0.5
        recorder.step(rgb=rgb, depth=np.uint16(WALL * 1000), position=[1, 0, 0], heading=0, attention=hot)
        rgb.zero_(), hot.zero_()
        recorder.step(
            action=torch.tensor([0]),
            action_probs=torch.tensor([0.7, 0.1, 0.1, 0.1], requires_grad=True),
            reply="I stop",
            word_attention=[0.25, 0.5],
            kept={0: np.eye(2, 4), 1: True},
            scalars={"loss": torch.tensor(0.5)},
            attention=None,
        )
    recording = open_recording(recorder.path)
    first, second = recording
    assert (recording.stop_reason, recording.header.goal_position) == ("stop", (1, 0, 2))
    assert abs(first.rgb.astype(int) - 128).max() <= 1 and (first.decision.depth_m == 2).all()
    assert first.decision.attention.token_ids.tolist() == [6] and first.decision.attention.other_weight == 0.5
    np.testing.assert_allclose(recording.token_points(0)[6], (1.5, 0.5, -2), atol=1e-6)
    assert (second.decision.reply, second.decision.scalars) == ("I stop", {"loss": 0.5})
    assert np.flatnonzero(is_kept(recording.fates(1))).tolist() == [0, 5, *range(8, 16)]


@pytest.mark.parametrize("value, unit", [(2.0, "m"), (2000, "MM"), (20000, 1e-4), (0.2, 10)])
def test_a_wall_is_as_far_in_any_declared_unit(value, unit):
    depth = np.full((24, 32, 1), value, np.float32 if isinstance(value, float) else np.uint16)
    np.testing.assert_allclose(one({"depth_unit": unit}, depth=depth).decision.depth_m, WALL, rtol=1e-6)


def test_sparse_depth_is_in_its_declared_unit():
    depth = np.zeros((240, 320), np.uint16)
    depth[121] = 2000  # a planar lidar's one row
    assert one({"depth_unit": "mm"}, depth=depth).decision.depth_m.max() == pytest.approx(2)


@pytest.mark.parametrize(
    "options, depth, words",
    [
        ({}, WALL, "Declare its depth_unit"),
        ({"depth_unit": "m"}, WALL / 10, "normalised"),
        ({"depth_unit": 1e-4}, np.full((4, 4), 65535, np.uint16), "saturated at 6.55 m"),
    ],
)
def test_doubtful_depth_is_warned_of(options, depth, words):
    with pytest.warns(UserWarning, match=words):
        one(options, depth=depth)


@given(st.floats(-3, 3), st.tuples(*[st.floats(-9, 9)] * 3))
def test_every_convention_gives_the_same_camera(heading, position):
    x, y, z = position
    expected = camera_pose(np.array([x, y + 1.25, z]), heading)
    about_y, about_z = (Rotation.from_euler(axis, heading) for axis in "yz")

    def pose(rotation, at):
        return np.column_stack([rotation.as_matrix(), at])

    ros = {"up": "z", "camera_axes": "ros"}
    for step in (
        one(position=position, heading=heading),
        one(position=position, rotation=about_y.as_quat()),
        one({"camera_axes": "opencv"}, pose=expected),
        one({"camera_axes": "OpenGL"}, pose=pose(about_y, expected[:3, 3])),
        one(ros, position=(-z, -x, y), heading=heading),
        one(ros, position=(-z, -x, y), rotation=about_z.as_quat()),
        one(ros, pose=pose(about_z, (-z, -x, y + 1.25))),
    ):
        np.testing.assert_allclose(step.truth.world_from_camera, expected, atol=1e-9)
        np.testing.assert_allclose(step.truth.position, position, atol=1e-9)


def test_habitats_quarter_turn_faces_minus_x():
    step = one(position=(0, 0, 0), rotation=[0, 0.7071, 0, 0.7071])
    np.testing.assert_allclose(forward(step.truth.heading), (-1, 0, 0), atol=1e-6)


@pytest.mark.parametrize(
    "layers, words",
    [
        ({"rgb": np.zeros((24, 32))}, r"rgb has the shape \(24, 32\)"),
        ({"rgb": np.random.default_rng(0).normal(size=(3, 8, 8))}, "before it was normalised"),
        ({"rgb": "frame.png"}, "must hold numbers"),
        ({"depth": WALL * 1000}, "median of 2000 m"),
        ({"position": (1, 2)}, r"position has the shape \(2,\)"),
        ({"position": (1, 2, math.nan)}, "NaN"),
        ({"position": (0, 0, 0), "rotation": (0.7071, 0, 0.7071, 0)}, "order x, y, z, w"),
        ({"pose": np.eye(4)}, "camera_axes"),
        ({"action": -1}, "no action -1"),
        ({"action_probs": (2.0, -1.0, 0.1, 0.3)}, "logits"),
        ({"attention": np.ones(64)}, r"attention has the shape \(64,\)"),
        ({"attention": np.ones((3, 3))}, r"others have \(2, 4\)"),
        ({"kept": {7: True}}, "only steps 0 to 1"),
        ({"word_attention": [1, 2, 3]}, "each word"),
        ({"scalars": {"x": [1, 2]}}, "The scalar x"),
    ],
)
def test_a_mistake_is_named_at_the_call_and_costs_only_that_call(tmp_path, layers, words):
    with Recorder(tmp_path / "a.mcap", "Go home", depth_unit="m") as recorder:
        recorder.step(attention=np.ones((2, 4)))
        with pytest.raises(NavLensError, match=words):
            recorder.step(**layers)
        recorder.step(action="TURN_LEFT")
    assert [step.action for step in open_recording(recorder.path)] == [None, 2]


def test_intrinsics_place_points_at_any_resolution_of_depth():
    matrix = [(32, 0, 11.5), (0, 16, 11.5), (0, 0, 1)]
    options = {"intrinsics": matrix, "depth_unit": "m"}
    step = one(options, rgb=RGB, depth=WALL[::2, ::2], position=(0, 0, 0), heading=0, kept=np.ones((2, 2)))
    np.testing.assert_allclose(step.decision.tokens.points[0, 0], (-0.25, 2, -2), atol=1e-6)


def test_it_overwrites_nothing_and_says_when_the_caller_failed(tmp_path):
    with pytest.raises(KeyError), Recorder(tmp_path / "a.mcap") as recorder:
        recorder.step(rgb=RGB)
        raise KeyError
    with pytest.raises(NavLensError, match="already exists"):
        Recorder(tmp_path / "a.mcap")
    with pytest.raises(NavLensError, match="is closed"):
        recorder.step()
    assert open_recording(recorder.path).stop_reason == "error"


def test_a_growing_file_is_read_piece_by_piece_as_it_is_whole(tmp_path):
    with Recorder(tmp_path / "a.mcap") as recorder:
        for index in range(6):
            recorder.step(rgb=RGB, action=index % 4)
    data, growing = recorder.path.read_bytes(), tmp_path / "b.mcap"
    reader, counts = Reader(growing), []
    for end in [*range(1200, len(data), 97), len(data)]:
        growing.write_bytes(data[:end])
        counts.append(len(reader.catch_up()))
    assert {*counts} == {*range(7)} and reader.catch_up().complete
    assert [step.action for step in reader.catch_up()] == [0, 1, 2, 3, 0, 1]


def test_after_a_kill_the_file_lacks_only_the_last_few_steps(tmp_path):
    script = """
import sys, numpy as np
from navlens.recordings import Recorder
recorder, rgb = Recorder(sys.argv[1]), np.random.randint(0, 255, (240, 320, 3), np.uint8)
for index in range(10**6):
    recorder.step(rgb=rgb)
    print(index + 1, flush=True)
"""
    with subprocess.Popen(
        [sys.executable, "-c", script, tmp_path / "a.mcap"], stdout=subprocess.PIPE
    ) as child:
        while int(child.stdout.readline()) < 40:
            pass
        os.kill(child.pid, signal.SIGKILL)
        taken = int([b"40", *child.stdout.read().split()][-1])
    assert taken - 9 <= len(open_recording(tmp_path / "a.mcap")) <= taken + 1


def test_a_recorder_that_is_never_closed_is_finished_at_exit(tmp_path):
    script = "import sys; from navlens.recordings import Recorder; Recorder(sys.argv[1]).step(action=1)"
    subprocess.run([sys.executable, "-c", script, tmp_path / "a.mcap"], check=True)
    assert open_recording(tmp_path / "a.mcap").stop_reason == "ended"


def test_the_example_runs_on_python_38(python38, repository, tmp_path):
    (tmp_path / "navlens").mkdir()
    (tmp_path / "navlens" / "recordings").symlink_to(repository / "recordings")
    example = repository / "examples" / "record_an_agent.py"
    command = [python38, "-B", "-W", "error", example, tmp_path / "a.mcap"]
    subprocess.run(command, env={"PYTHONPATH": str(tmp_path)}, check=True)
    recording = open_recording(tmp_path / "a.mcap")
    assert recording.stop_reason == "stop" and len(recording.layers) == 7


class Env:
    """As much of habitat-lab's as the wrapper reads, with its keys in either case."""

    def __init__(self, case):
        def config(**values):
            return Namespace(**{case(key): value for key, value in values.items()})

        camera = {"hfov": 79, "position": [0, 0.88, 0]}
        depth = config(**camera, min_depth=0.5, max_depth=5.5, normalize_depth=True)
        self.sim = Namespace(
            habitat_config=config(forward_step_size=0.25, turn_angle=30),
            sensor_suite=Namespace(
                sensors={"rgb": Namespace(config=config(**camera)), "depth": Namespace(config=depth)}
            ),
            get_agent_state=self._state,
            previous_step_collided=False,
        )
        words = Namespace(instruction_text="Walk on")
        self.current_episode = Namespace(
            episode_id="7", scene_id="mp3d/a/a.glb", instruction=words, goals=[Namespace(position=[0, 0, -1])]
        )

    def _state(self):
        turn = Namespace(x=0, y=0, z=0, w=1)
        return Namespace(
            sensor_states={"rgb": Namespace(position=np.array([0, 0.88, self.z]), rotation=turn)}
        )

    def reset(self):
        self.z, self.episode_over = 0.0, False
        return {"rgb": RGB, "depth": np.full((24, 32, 1), 0.3, np.float32)}

    def step(self, action):
        self.z -= 0.25
        self.episode_over = action == 0 or self.z <= -0.75
        return {"rgb": RGB, "depth": np.ones((24, 32, 1), np.float32)}

    def close(self):
        self.closed_at = time.time()


@pytest.mark.parametrize("case", [str.lower, str.upper])
def test_a_wrapped_env_records_each_episode_in_metres(tmp_path, case):
    with RecordedEnv(Env(case), tmp_path) as env:
        for actions in ([1, 0], [{"action": "MOVE_FORWARD"}, 1, 1]):
            env.reset()
            for action in actions:
                env.step(action, reply="because")
            assert env.episode_over
    stopped, cut = (open_recording(tmp_path / name) for name in ("a_7.mcap", "a_7-2.mcap"))
    assert (stopped.stop_reason, cut.stop_reason) == ("stop", "max_steps")
    assert [step.action for step in cut] == [1, 1, 1, None]
    assert (cut.header.hfov_deg, cut.header.turn_deg, cut[0].instruction) == (79, 30, "Walk on")
    np.testing.assert_allclose(cut[3].truth.position, (0, 0, -0.75), atol=1e-9)
    assert (cut[0].decision.depth_m == 2).all() and not cut[1].decision.depth_m.any()


def test_a_wrapped_env_numbers_repeats_in_the_home_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    with RecordedEnv(Env(str.lower), "~/runs") as env:
        env.reset()
        env.reset()
    assert {path.name for path in (tmp_path / "runs").iterdir()} == {"a_7.mcap", "a_7-2.mcap"}


@pytest.mark.parametrize("error, reason", [(KeyError, "error"), (KeyboardInterrupt, "user")])
def test_a_wrapped_env_says_what_cut_its_episode_short(tmp_path, error, reason):
    with pytest.raises(error), RecordedEnv(Env(str.lower), tmp_path) as env:
        env.reset()
        raise error
    assert open_recording(tmp_path / "a_7.mcap").stop_reason == reason
