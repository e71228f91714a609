import gzip
import json
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from navlens.importers import files, vlnce
from navlens.importers.vlnce import DatasetEpisode, find_scene, read_dataset
from navlens.recordings.errors import NavLensError
from navlens.recordings.geometry import forward, wrap

EPISODE = {
    "episode_id": 7,
    "scene_id": "mp3d/X/X.glb",
    "start_position": [0, 0, 0],
    "start_rotation": [0, 0, 0, 1],
    "instruction": {"instruction_text": "Go."},
}


def test_real_start_headings_predict_the_first_true_move(shared_data):
    path = shared_data("r2r-ce") / "R2R_VLNCE_v1-3_preprocessed" / "val_unseen" / "val_unseen.json.gz"
    dataset = read_dataset(path)
    walks = json.loads(gzip.decompress(vlnce.ground_truth_path(path).read_bytes()))
    right = 0
    for episode in dataset.episodes:
        actions = walks[episode.episode_id]["actions"]
        turns = actions[: actions.index(1)]
        heading = episode.start_heading + math.radians(15) * (turns.count(2) - turns.count(3))
        expected = episode.start_position + 0.25 * forward(heading)
        right += np.linalg.norm((dataset.true_paths[episode.episode_id][1] - expected)[::2]) < 0.01
    assert (dataset.name, len(dataset.episodes)) == ("R2R-CE", 1839)
    assert right >= 1827  # the others begin by bumping into something


def test_the_real_test_split_has_no_goals(shared_data):
    dataset = read_dataset(shared_data("r2r-ce") / "R2R_VLNCE_v1-3" / "test" / "test.json.gz")
    assert (len(dataset.episodes), dataset.episodes[0].goals, dataset.true_paths) == (3408, None, {})


@given(st.floats(-math.pi, math.pi), st.sampled_from([1, -1, 0.5]))
def test_a_heading_survives_its_quaternion_of_either_sign(heading, scale):
    rotation = [0, scale * math.sin(heading / 2), 0, scale * math.cos(heading / 2)]
    assert abs(wrap(DatasetEpisode(**EPISODE | {"start_rotation": rotation}).start_heading - heading)) < 1e-9


def test_rxr_is_known_by_its_language(tmp_path):
    episode = EPISODE | {
        "episode_id": "7",
        "instruction": {"instruction_text": "आगे चलो", "language": "hi-IN"},
    }
    text = json.dumps({"episodes": [episode]}, ensure_ascii=False)
    (tmp_path / "val_guide.json").write_text(text, encoding="utf-8-sig")
    (tmp_path / "val_guide_gt.json").write_text('{"7": {"locations": [[0, 0, 1]]}}')
    dataset = read_dataset(tmp_path / "val_guide.json")
    assert (dataset.name, dataset.true_paths) == ("RxR-CE", {"7": [(0, 0, 1)]})
    assert dataset.episodes[0].instruction.instruction_text == "आगे चलो"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ({"episodes": []}, "at least 1"),
        ({"7": {"locations": []}}, "At episodes: Field required"),
        ({"episodes": [EPISODE, EPISODE | {"episode_id": "7"}]}, "2 episodes with the id 7"),
        ({"episodes": [EPISODE | {"start_position": [0, 0]}]}, "episodes.0.start_position"),
        ({"episodes": [EPISODE | {"start_position": [0, math.nan, 0]}]}, "finite"),
    ],
)
def test_a_wrong_file_is_refused_with_the_place(tmp_path, content, message):
    (tmp_path / "x.json").write_text(json.dumps(content))
    with pytest.raises(NavLensError, match=message):
        read_dataset(tmp_path / "x.json")


def test_cut_off_and_oversized_archives_are_refused(tmp_path, monkeypatch):
    archive = gzip.compress(json.dumps({"episodes": [EPISODE]}).encode())
    (tmp_path / "cut.json.gz").write_bytes(archive[:-20])
    with pytest.raises(NavLensError, match="Cannot read"):
        read_dataset(tmp_path / "cut.json.gz")
    (tmp_path / "large.json.gz").write_bytes(archive)
    monkeypatch.setattr(files, "MAX_BYTES", 50)
    with pytest.raises(NavLensError, match="holds more than"):
        read_dataset(tmp_path / "large.json.gz")


def test_a_scene_is_found_from_any_folder_above_it_and_never_outside(tmp_path):
    scene = tmp_path / "mp3d" / "X" / "X.glb"
    scene.parent.mkdir(parents=True)
    scene.touch()
    assert [find_scene(folder, "mp3d/X/X.glb") for folder in scene.parents[:3]] == [scene] * 3
    (tmp_path / "empty").mkdir()
    assert find_scene(tmp_path / "empty", "../mp3d/X/X.glb") is None


def test_a_scans_own_obj_is_preferred_only_on_request(tmp_path):
    glb, obj = tmp_path / "mp3d/X/X.glb", tmp_path / "mp3d/X/matterport_mesh/5f/5f.obj"
    obj.parent.mkdir(parents=True)
    glb.touch()
    obj.touch()
    assert find_scene(tmp_path, "mp3d/X/X.glb") == glb
    assert find_scene(tmp_path, "mp3d/X/X.glb", prefer_obj=True) == obj
