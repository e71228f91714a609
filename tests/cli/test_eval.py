import json
import math
import os
import signal
import subprocess
import sys
import time
from dataclasses import asdict, replace

import numpy as np
import pytest
import trimesh
from hypothesis import given
from hypothesis import strategies as st
from navlens.episodes.results import Plan, begin_or_resume, claim, write_whole
from navlens.episodes.trials import Trial, shuffle_instructions
from navlens.recordings.errors import NavLensError
from navlens.recordings.reader import open_recording

CROWD = ("eval", "--agent", "random", "--suite", "crowd", "--episodes", 3, "--max-steps", 8, "--json")


def results(folder):
    return {path.stem: json.loads(path.read_text()) for path in (folder / "episodes").glob("*.json")}


def test_the_expert_succeeds_and_leaves_results_and_recordings(navlens, tmp_path):
    ran = navlens("eval", "--agent", "expert", "--episodes", 2, "--workers", 1, "--out", tmp_path, "--json")
    summary, metrics = ran.json(), ran.json()["metrics"]
    assert (summary["episodes"], summary["failures"], summary["simulator"]) == (2, {}, "navlens")
    assert metrics["sr"] == metrics["osr"] == 1 and metrics["cr"] == metrics["tcr"] == 0
    assert metrics["ne"] < 1.5 and metrics["spl"] > 0.7 and metrics["ndtw"] > 0.8 and metrics["tl"] > 3.5
    assert "2/2" in ran.err
    for result in results(tmp_path).values():
        recording = open_recording(tmp_path / result["recording"])
        assert (len(recording), recording.header.episode_id) == (result["steps"], result["id"])
        assert recording[0].instruction == result["instruction"]
        np.testing.assert_allclose(recording[-1].truth.position, result["path"][-1], atol=1e-4)
    again = navlens("eval", "--agent", "expert", "--seed", 1, "--device", "mps", "--out", tmp_path)
    assert again.code == 1 and "seed 0 (now 1); device cpu (now mps)" in again.err


def test_a_killed_run_resumes_to_the_same_results_on_any_number_of_workers(navlens, repository, tmp_path):
    whole, broken = tmp_path / "whole", tmp_path / "broken"
    expected = navlens(*CROWD, "--workers", 2, "--out", whole).json()
    command = [sys.executable, repository / "app.py", *map(str, CROWD), "--workers", "1", "--out", broken]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None and not any(broken.glob("episodes/*.json")):
            time.sleep(0.005)
        process.send_signal(signal.SIGKILL)
        assert process.stdout.read() == b""  # returns only once the workers, which share it, are gone too
    finished = {path: path.stat().st_mtime_ns for path in broken.glob("episodes/*.json")}
    assert 1 <= len(finished) < 3
    assert navlens(*CROWD, "--workers", 1, "--out", broken).json() == expected | {"out": str(broken)}
    assert results(broken) == results(whole)
    assert {path: path.stat().st_mtime_ns for path in finished} == finished
    assert all(open_recording(path).complete for path in broken.glob("episodes/*.mcap"))


def test_noise_and_unseen_wording_change_the_steps_and_the_words_of_the_same_episode(navlens, tmp_path):
    expert = ("eval", "--agent", "expert", "--split", "validation", "--episodes", 1, "--max-steps", 5)
    navlens(*expert, "--out", tmp_path / "a")
    assert (
        "unseen wording, noisy"
        in navlens(*expert, "--noisy", "--unseen-wording", "--out", tmp_path / "b").out
    )
    a, b = (results(tmp_path / name)["routes-0"] for name in "ab")
    assert (a["scene"], a["path"][0], a["goal"]) == (b["scene"], b["path"][0], b["goal"])
    assert a["instruction"] != b["instruction"] and a["headings"] != b["headings"]


def test_two_evaluations_cannot_share_a_folder(tmp_path):
    with claim(tmp_path), pytest.raises(NavLensError, match="Another evaluation"), claim(tmp_path):
        pass


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
def test_a_full_disk_leaves_the_earlier_file_and_no_part_of_the_new_one(tmp_path):
    write_whole(tmp_path / "summary.json", b"earlier")
    (tmp_path / "summary.json.partial").symlink_to("/dev/full")
    with pytest.raises(NavLensError, match="No space left on device. Finished work is kept"):
        write_whole(tmp_path / "summary.json", b"later")
    assert [path.name for path in tmp_path.iterdir()] == ["summary.json"]
    assert (tmp_path / "summary.json").read_bytes() == b"earlier"


def test_a_read_only_folder_gets_a_message(tmp_path):
    (folder := tmp_path / "locked").mkdir(0o500)
    if os.access(folder, os.W_OK):
        pytest.skip("this user may write anywhere")
    with pytest.raises(NavLensError, match="Cannot write to .*locked: Permission denied"), claim(folder):
        pass


@given(st.lists(st.sampled_from("abcdef"), min_size=1, max_size=12), st.integers(0, 99))
def test_shuffling_gives_every_episode_other_words(texts, seed):
    base = Trial("", 0, "", np.zeros(3), 0, "", None, None)
    trials = [replace(base, index=index, instruction=text) for index, text in enumerate(texts)]
    if 2 * max(map(texts.count, texts)) > len(texts):
        with pytest.raises(NavLensError, match="too few"):
            shuffle_instructions(trials, seed)
        return
    dealt = [trial.instruction for trial in shuffle_instructions(trials, seed)]
    assert sorted(dealt) == sorted(texts) and all(map(str.__ne__, dealt, texts, strict=False))


def dataset_episode(episode_id, text="Go round the wall.", **changes):
    return {
        "episode_id": episode_id,
        "scene_id": "mp3d/room/room.glb",
        "start_position": [-1, 0.1, 1],
        "start_rotation": [0, math.sin(0.5), 0, math.cos(0.5)],
        "goals": [{"position": [-1, 0.1, 3], "radius": 3}],
        "instruction": {"instruction_text": text},
    } | changes


def evaluate_dataset(navlens, room, folder, episodes, *options):
    (folder / "val.json").write_text(json.dumps({"episodes": episodes}))
    sources = ("--dataset", folder / "val.json", "--scenes", room.parents[2])
    return navlens("eval", *sources, "--workers", 1, "--out", folder / "out", "--json", *options).json()


def test_r2r_episodes_run_under_their_own_settings_and_what_is_left_out_is_named(navlens, room, tmp_path):
    legs = np.linspace((-1, 0, 1), (1.3, 0, 1.7), 10), np.linspace((1.3, 0, 2.3), (-1, 0, 3), 10)
    true_path = np.concatenate(legs).tolist()
    (tmp_path / "val_gt.json").write_text(json.dumps({"1": {"locations": true_path}}))
    episodes = [
        dataset_episode(1),
        dataset_episode(2, scene_id="mp3d/gone/gone.glb"),
        dataset_episode("../3", start_position=[40, 0, 0]),
    ]
    summary = evaluate_dataset(navlens, room, tmp_path, episodes, "--agent", "expert")
    assert (summary["episodes"], summary["success_m"], summary["metrics"]["sr"]) == (1, 3, 1)
    assert summary["metrics"]["tl"] > 4 and 0.8 < summary["metrics"]["ndtw"] < 1  # round, not through
    simulator, missing, off_floor = summary["warnings"]
    assert "cannot be compared" in simulator and "mp3d/gone/gone.glb" in missing and "../3" in off_floor
    recording = open_recording(tmp_path / "out" / "episodes" / "1.mcap")
    assert (recording.image_size, recording[0].truth.heading) == ((224, 224), pytest.approx(1))
    assert set(results(tmp_path / "out")) == {"1", "..%2F3"}


def test_a_try_that_ran_no_episode_can_be_corrected_in_the_same_folder(navlens, room, tmp_path):
    (tmp_path / "val.json").write_text(json.dumps({"episodes": [dataset_episode(1)]}))
    sources = ("--dataset", tmp_path / "val.json", "--scenes", room.parents[2], "--out", tmp_path / "out")
    command = ("eval", *sources, "--agent", "random", "--max-steps", 1, "--json")
    assert "Run more of them" in navlens(*command, "--shuffle-instructions").err
    assert navlens(*command).json()["episodes"] == 1


def test_a_plan_that_is_not_ours_is_left_alone(tmp_path):
    (tmp_path / "plan.json").write_text('{"mine": 1}')
    with pytest.raises(NavLensError, match="other settings"):
        begin_or_resume(tmp_path, asdict(Plan()))
    assert (tmp_path / "plan.json").read_text() == '{"mine": 1}'


def test_rxr_episodes_get_their_own_body_and_shuffled_words(navlens, room, tmp_path):
    texts = {"a": ("en-US", "Go left."), "b": ("en-IN", "Go on. " * 200), "c": ("hi-IN", "आगे चलो")}
    episodes = [
        dataset_episode(name, instruction={"instruction_text": text, "language": language}, goals=None)
        for name, (language, text) in texts.items()
    ]
    options = ("--agent", "random", "--max-steps", 2, "--language", "en", "--shuffle-instructions")
    summary = evaluate_dataset(navlens, room, tmp_path, episodes, *options)
    assert (summary["episodes"], summary["metrics"]["sr"], summary["metrics"]["ndtw"]) == (2, None, None)
    assert summary["warnings"][-1].endswith("1,000 characters. Episodes (1): a.")
    recording = open_recording(tmp_path / "out" / "episodes" / "b.mcap")
    header = recording.header
    assert (header.turn_deg, header.hfov_deg, header.sliding, recording.image_size) == (
        30,
        79,
        False,
        (640, 480),
    )
    assert recording[0].truth.world_from_camera[1, 3] == pytest.approx(0.88, abs=0.01)
    assert recording[0].instruction == "Go left."


def test_a_real_data_set_without_its_scenes_names_them(navlens, shared_data, tmp_path):
    dataset = shared_data("r2r-ce") / "R2R_VLNCE_v1-3" / "val_unseen" / "val_unseen.json.gz"
    ran = navlens("eval", "--dataset", dataset, "--scenes", tmp_path, "--out", tmp_path / "out")
    assert ran.code == 1 and ran.err.count(".glb") == 11 and "mp3d/zsNo4HB9uLZ/zsNo4HB9uLZ.glb" in ran.err


def test_a_real_episode_runs_on_a_bare_floor_where_its_scan_would_be(navlens, shared_data, tmp_path):
    dataset = shared_data("r2r-ce") / "R2R_VLNCE_v1-3_preprocessed" / "val_unseen" / "val_unseen.json.gz"
    trimesh.creation.box(bounds=[[11, -3, 0], [17, 6, 0.1]]).export(tmp_path / "zsNo4HB9uLZ.glb")
    options = ("--agent", "expert", "--episodes", 1, "--out", tmp_path / "out", "--json")
    summary = navlens("eval", "--dataset", dataset, "--scenes", tmp_path, *options).json()
    assert summary["metrics"]["sr"] == 1 and 0.5 < summary["metrics"]["ndtw"] < 1
    assert summary["warnings"][1].count(".glb") == 10
    assert results(tmp_path / "out")["1"]["instruction"].startswith("Exit the bedroom")
