"""Each tool's folder, as that tool lays it out."""

import json
from pathlib import Path

import pytest
from navlens.episodes.reports import open_report
from navlens.importers.finding import find_runs
from navlens.recordings.errors import NavLensError

WON = {"success": 1.0, "oracle_success": 1.0, "spl": 0.8, "distance_to_goal": 1.0, "path_length": 10.0}
LOST = {"success": 0.0, "oracle_success": 0.0, "spl": 0.0, "distance_to_goal": 9.0, "path_length": 6.0}
PUBLISHED = {
    "success": "sr", "oracle_success": "osr", "spl": "spl", "distance_to_goal": "ne", "ndtw": "ndtw",
    "path_length": "tl", "steps_taken": "steps", "collisions": "collisions",
    "sucs_all": "sr", "oss_all": "osr", "spls_all": "spl", "ones_all": "ne", "nes_all": "ne",
}  # fmt: skip


def stream_rows(*rows):
    base = {"scene_id": "X", "spl": 0, "os": 0, "ne": 9, "steps": 50, "episode_instruction": "Go."}
    return "".join(json.dumps(base | row) + "\n" for row in rows)


def videos(report):
    return {key: row.result.video and Path(row.result.video).name for key, row in report.rows.items()}


@pytest.mark.parametrize(
    ("folder", "summary", "tool", "episodes"),
    [
        ("eval-cwp-stats/cont-cwp-cma-ori", "stats_ckpt_0_val_unseen.json", "VLN-CE", 1839),
        ("eval-cwp-stats/cont-cwp-vlnbert-ori", "stats_ckpt_0_val_unseen.json", "VLN-CE", 1839),
        ("eval-cwp-stats/cont-cwp-vlnbert-ori-new", "stats_ckpt_0_val_unseen.json", "VLN-CE", 1839),
        ("eval-internnav", "result.json", "InternNav", 8),
        ("eval-janusvln", "result.json", "StreamVLN or JanusVLN", 30),
    ],
)
def test_real_means_equal_the_published_ones(shared_data, folder, summary, tool, episodes):
    text = (shared_data(folder) / summary).read_text()
    stated = {PUBLISHED[k]: v for k, v in json.loads(text[text.rindex("{") :]).items() if k in PUBLISHED}
    report = open_report(shared_data(folder))
    assert (report.run.format, len(report.rows)) == (tool, episodes) and len(stated) >= 4
    for name, value in stated.items():
        assert report.metrics[name].value == pytest.approx(value, abs=1e-6)
        assert report.metrics[name].low is not None  # from the episodes, and not copied


def test_a_real_streamvln_run_has_no_summary_and_no_path_metrics(shared_data):
    rows = list(map(json.loads, (shared_data("eval-streamvln") / "result.json").read_text().splitlines()))
    metrics = open_report(shared_data("eval-streamvln")).as_json()["metrics"]
    for ours, theirs in (("sr", "success"), ("osr", "os"), ("spl", "spl"), ("ne", "ne")):
        assert metrics[ours] == pytest.approx(sum(row[theirs] for row in rows) / 6, abs=1e-9)
    assert metrics["ndtw"] is metrics["tl"] is metrics["cr"] is None


def test_only_the_runs_among_the_real_files_are_taken_for_runs(shared_data):
    found = find_runs(shared_data("eval-cwp-stats").parent)
    folders = {source.name.split("/")[1] for source in found}
    assert folders >= {"eval-cwp-stats", "eval-internnav", "eval-janusvln", "eval-streamvln", "traj-grid2sim"}
    assert all(name.startswith(("eval-", "traj-")) for name in folders)


def test_vlnce_averages_alone_give_no_interval_and_no_group(write):
    report = open_report(write("stats_ckpt_3_val_seen.json", WON | {"success": 0.4}))
    assert (report.metrics["sr"].value, report.metrics["sr"].low, report.failures) == (0.4, None, {})
    assert "only as an average" in report.warnings[0]


def test_vlnce_checkpoints_are_runs_of_their_own_with_their_own_videos(write, tmp_path):
    for checkpoint in (1, 2):
        first = write(f"stats_ep_ckpt_{checkpoint}_val_unseen_r0_w2.json", {"1": WON})
        write(f"stats_ep_ckpt_{checkpoint}_val_unseen_r1_w2.json", {"2": LOST})
        write(f"videos/episode=1-ckpt={checkpoint}-spl=0.80.mp4")
    with pytest.raises(NavLensError, match="holds 2 runs"):
        open_report(tmp_path)
    assert videos(open_report(first)) == {"1": "episode=1-ckpt=2-spl=0.80.mp4", "2": None}


def test_streamvln_videos_and_janusvlns_forced_stop(write, tmp_path):
    write(
        "result.json",
        stream_rows({"episode_id": 1, "success": 0, "steps": 401}, {"episode_id": 2, "success": 0}),
    )
    write("vis_0/X_2.mp4")
    write("vis_0/Y_1.mp4")
    write("check_sim_0/rgb_0.jpg")
    report = open_report(tmp_path)
    assert videos(report) == {"1": None, "2": "X_2.mp4"}
    assert report.failures == {"forced_stop": ["1"], "stopped_far": ["2"]}


def test_internnav_lists_the_failures_that_have_no_video(write, tmp_path):
    write("progress.json", stream_rows(*({"episode_id": n, "success": n <= 6} for n in range(1, 11))))
    for n in range(1, 7):
        write(f"vis_0/X/{n:04}.mp4")
    write("vis_debug/epoch_0/X_0001.mp4")
    write("vis_debug/epoch_0/X_0010.mp4")
    report = open_report(tmp_path)
    assert list(videos(report).values()) == [*(f"{n:04}.mp4" for n in range(1, 7)), *[None] * 3, "X_0010.mp4"]
    assert "successes only" in report.run.video_note
    assert report.failures["stopped_far"][0] == "10"  # the one that can be watched


def test_navid_with_a_gif_and_a_file_that_a_kill_left_empty(write, tmp_path):
    write("log/stats_1.json", {"id": "1"} | WON)
    write("log/stats_2.json", {"id": "2"} | LOST)
    write("log/stats_3.json")
    write("video/2.gif")
    for path in (tmp_path, tmp_path / "log", tmp_path / "log/stats_1.json"):
        report = open_report(path)
        assert (report.run.format, videos(report)) == ("NaVid", {"1": None, "2": "2.gif"})
        assert len(report.warnings) == 1 and "stats_3.json" in report.warnings[0]


def test_navila_says_that_a_chunk_is_missing_and_keeps_its_path_as_it_grows(write, tmp_path):
    chunk = write("val_unseen/val_unseen_2-1.json", {"7": LOST | {"oracle_spl": 0.0}})
    write("val_unseen/videos/episode=7-ckpt=0-spl=0.00.mp4")
    partial = open_report(chunk)
    assert partial.run.format == "NaVILA" and "partial" in partial.warnings[0] and videos(partial)["7"]
    write("val_unseen/val_unseen_2-0.json", {"3": WON | {"oracle_spl": 0.9}})
    whole = open_report(tmp_path)
    assert (list(whole.rows), whole.warnings, whole.run.path) == (["3", "7"], [], partial.run.path)
    assert whole.metrics["ospl"].value == 0.45


def test_ha_vln_keeps_its_strict_success_apart_from_arriving(write, tmp_path):
    write("stats_ckpt_0_val_unseen.json", {"success": 0.5, "SR": 0.25, "TCR": 1.5, "CR": 0.5})
    detail = {"collisions_detail": {"count": 2, "is_collision": False, "steps": [False, True, True, False]}}
    write("stats_ckpt_0_val_unseen_info.json", {"1": detail | {"distance_to_human": {"a": [1.0, 20.0]}}})
    report = open_report(tmp_path)
    values = {name: figure.value for name, figure in report.metrics.items()}
    assert values == {"sr": 0.25, "arrived": 0.5, "tcr": 1.5, "cr": 0.5, "collisions": 2}
    assert (report.run.format, report.rows["1"].result.collisions) == ("HA-VLN", [1, 2])
    assert report.rows["1"].failed is None


def test_ha_vln_scores_by_episode_tell_a_collision_from_a_miss(write):
    rows = {"1": WON | {"SR": 0, "TCR": 2}, "2": WON | {"SR": 1, "TCR": 0}, "3": LOST | {"SR": 0, "TCR": 0}}
    assert open_report(write("scores.json", rows)).failures == {"hit_person": ["1"], "stopped_far": ["3"]}


STATES = [{"position": [0, 0, -z], "heading": 0, "stop": z == 2} for z in range(3)]


@pytest.mark.parametrize(
    ("content", "tool"),
    [
        ({"1": STATES}, "R2R leaderboard predictions"),
        (
            {"instruction_id": 1, "path": [state["position"] for state in STATES]},
            "RxR leaderboard predictions",
        ),
        ({"1": [state["position"] for state in STATES]}, "positions by episode"),
    ],
)
def test_paths_without_goals_give_their_length_and_leave_success_unknown(write, tmp_path, content, tool):
    write("any name.json", content)
    report = open_report(tmp_path)
    assert (report.run.format, report.metrics["tl"].value, report.estimates) == (tool, 2, {})
    assert report.as_json()["metrics"]["sr"] is None and "--dataset" in report.warnings[0]


def test_a_pile_of_failures_at_the_most_steps_is_taken_for_the_limit(shared_data):
    report = open_report(shared_data("eval-cwp-stats/cont-cwp-vlnbert-ori"))
    assert len(report.failures["never_stopped"]) == 23  # they end within 3 m, and are no successes
    assert {report.rows[key].result.steps for key in report.failures["out_of_steps"]} == {20}
    assert "taken to be the step limit" in report.warnings[0]
