import shutil

import numpy as np
import pytest
import torch
import transformers as hf
from footage_poses import errors
from navlens.agent.settings import Settings
from navlens.app.library import DEMOS
from navlens.episodes.lab import Lab
from navlens.episodes.world import same_world
from navlens.recordings import Recorder, open_recording
from navlens.viewers.reconstruction import Reconstruction
from navlens.viewers.track import Track


@pytest.fixture(scope="module")
def walk(tmp_path_factory):
    """A demo's first steps as a depth camera's recording, with the lens covered at step 6."""
    demo = open_recording(DEMOS[1])
    world, path = same_world(demo), tmp_path_factory.mktemp("walk") / "walk.mcap"
    with Recorder(path, "Find the sofa", depth_unit="m", camera_axes="opencv") as recorder:
        for index, step in zip(range(12), demo, strict=False):
            seen = {"rgb": step.rgb, "depth": world.depth(), "pose": step.truth.world_from_camera}
            recorder.step(**seen)
            if index == 5:
                recorder.step(**seen | {"rgb": 0 * step.rgb, "depth": 0 * seen["depth"]})
            world.step(step.action)
    return path


def test_odometry_follows_a_walk_and_says_where_it_was_lost(imported, walk):
    recording = imported(walk, "--pose", "odometry")
    assert errors(recording)["worst position error, m"] < 0.05
    assert [step.index for step in recording if step.decision.tracking_lost] == [6]
    assert "first at step 6" in recording.said and np.isnan(recording[6].decision.tokens.points).all()


def test_simulated_pruning_is_labelled_and_is_what_the_lab_does(imported, walk):
    recording = imported(walk)
    assert (recording.header.simulated_tokens, recording.header.depth_source) == (True, "recorded")
    assert len(set(recording.fates(12))) > 2
    assert (Lab(recording, Settings()).census(12).fates == recording.fates(12)).all()


def test_our_weights_on_footage_are_labelled_as_outside_their_training(imported, walk):
    suggested, alone = imported(walk, "--agent", "dygeovln"), imported(walk, "--pose", "dgfm")
    assert (suggested.header.outside_training, alone.header.outside_training) == (("actions",), ("geometry",))
    assert suggested[3].action is None and suggested[3].decision.attention.words == ("Find", "the", "sofa")
    np.testing.assert_array_equal(suggested.token_points(3), imported(walk).token_points(3))
    assert errors(alone)["median error of a move, m"] < 0.05


def depth_model(folder, kind):
    torch.manual_seed(0)
    sizes = {"hidden_size": 16, "num_hidden_layers": 4, "num_attention_heads": 2, "image_size": 56}
    backbone = hf.Dinov2Config(**sizes, out_indices=[1, 2, 3, 4], reshape_hidden_states=False)
    widths = {"reassemble_hidden_size": 16, "neck_hidden_sizes": [8] * 4, "fusion_hidden_size": 8}
    config = hf.DepthAnythingConfig(
        backbone_config=backbone, depth_estimation_type=kind, max_depth=6, **widths
    )
    hf.DepthAnythingForDepthEstimation(config).save_pretrained(folder)
    return folder


def test_a_depth_model_from_a_folder_gives_metres_and_a_wrong_one_is_refused(
    imported, navlens, write_video, tmp_path
):
    video = write_video(tmp_path / "a.mp4", 2)
    recording = imported(video, "--depth-model", depth_model(tmp_path / "metric", "metric"))
    assert recording.header.estimators == "Depth Anything, Open3D odometry" and "--hfov" in recording.said
    np.testing.assert_allclose(
        recording[0].decision.depth_m, np.full((56, 70), 3), atol=0.1
    )  # half its range
    relative = depth_model(tmp_path / "relative", "relative")
    assert "gives metres" in navlens("import", video, "--depth-model", relative).err


def test_without_its_depth_model_footage_opens_and_says_how_to_get_one(
    navlens, write_video, tmp_path, monkeypatch
):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    recording = open_recording(
        navlens("import", write_video(tmp_path / "a.mp4", 2), "--json").json()["recording"]
    )
    assert recording.layers == ["rgb"] and "--depth-model" in recording.header.geometry_note


@pytest.mark.parametrize(
    "name, steps",
    [
        ("habitat-frames", [51, 35]),
        ("real-internnav", [135, 153]),
        ("real-uninavid", [9, 8, 13, 13, 11, 74, 36]),
        ("ros2-bag-tiny", [3]),
    ],
)
def test_the_shared_footage_imports_as_it_is(imported, shared_data, name, steps):
    made = imported(shared_data(name)).report["recordings"]
    assert [each["steps"] for each in made] == steps
    assert name == "ros2-bag-tiny" or len(open_recording(made[-1]["recording"])[0].instruction) > 20


def test_rotated_videos_come_out_upright(imported, shared_data):
    clips = [imported(shared_data("video-rotation") / f"video_{x}.mov") for x in (0, 90, 180, 270)]
    assert [clip.image_size for clip in clips] == [(568, 320), (320, 568), (568, 320), (320, 568)]


def test_odometry_on_7scenes_without_its_poses_is_within_3_cm(imported, shared_data, tmp_path):
    bare = shutil.copytree(
        shared_data("rgbd-7scenes"), tmp_path / "a", ignore=shutil.ignore_patterns("*pose*")
    )
    true = np.array([np.loadtxt(path) for path in sorted(shared_data("rgbd-7scenes").glob("*.pose.txt"))])
    found = np.array([step.decision.agent_from_camera for step in imported(bare)])
    assert np.linalg.norm((true[0] @ np.linalg.inv(found[0]) @ found - true)[:, :3, 3], axis=1).max() < 0.03


def test_the_hololens_rooms_have_one_level_floor(imported, shared_data):
    track = Track(imported(shared_data("rgbd-hololens")))
    cloud = Reconstruction(track)
    cloud.grow(74)
    counts, edges = np.histogram(cloud.at(74)[0][:, 1], np.arange(-3, 3, 0.1))
    assert counts.max() > 0.1 * counts.sum() and counts[: counts.argmax() - 1].sum() < 0.02 * counts.sum()
