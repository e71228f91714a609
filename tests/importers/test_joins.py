import math

import numpy as np
import pytest
from navlens.analysis.slices import slices
from navlens.episodes.reports import open_report
from navlens.importers.connectivity import find_graph, read_graph
from navlens.recordings.errors import NavLensError

LINE = [[0.0, 0.0, -0.25 * step] for step in range(25)]


def episode(key, **changes):
    return {
        "episode_id": key,
        "scene_id": "mp3d/X/X.glb",
        "start_position": LINE[0],
        "start_rotation": [0, 0, 0, 1],
        "goals": [{"position": LINE[-1]}],
        "reference_path": [LINE[0], LINE[-1]],
        "instruction": {"instruction_text": "Go straight on."},
    } | changes


@pytest.fixture(scope="module")
def grid2sim(shared_data):
    return open_report(shared_data("traj-grid2sim"), shared_data("r2r-ce"))


def test_real_paths_find_their_split_despite_their_name_and_begin_on_their_references(grid2sim):
    assert (grid2sim.run.dataset.name, grid2sim.episodes) == ("val_unseen.json.gz", 420)
    for result in grid2sim.run.results:
        assert math.dist(result.path[0], result.reference[0]) < 0.01 and not result.waypoints_only
    assert "sr" not in grid2sim.metrics and grid2sim.estimates["sr"].value == 0.3


def test_real_references_lie_on_their_floor_plans(grid2sim, shared_data):
    for scene in {result.scene for result in grid2sim.run.results}:
        graph = find_graph(scene, [shared_data("traj-grid2sim")])
        starts = np.array([result.reference[0] for result in grid2sim.run.results if result.scene == scene])
        gaps_m = np.linalg.norm(starts[:, None] - graph.points, axis=2).min(axis=1)
        assert np.median(gaps_m) < 0.25 and len(graph.edges) >= len(graph.points) - 1


@pytest.mark.parametrize("run", ["eval-cwp-stats/cont-cwp-cma-ori", "eval-janusvln", "traj-grid2sim"])
def test_another_real_split_with_the_same_ids_is_not_joined(shared_data, run):
    report = open_report(shared_data(run), shared_data("r2r-ce/R2R_VLNCE_v1-3/val_seen/val_seen.json.gz"))
    assert report.run.dataset is None and any("another split" in text for text in report.warnings)


def test_a_dataset_in_the_checkout_is_found_without_being_named(write):
    dataset = write("data/datasets/R2R/val_unseen/val_unseen.json.gz", {"episodes": [episode(1), episode(2)]})
    report = open_report(write("results/mine/paths.json", {"1": LINE, "2": LINE[:5], "3": LINE}))
    assert report.run.dataset == dataset and report.failures == {"stopped_short": ["2"]}
    assert report.rows["3"].failed is None and report.warnings[0].endswith("Episodes (1): 3.")
    assert "ndtw" in report.estimates and "ndtw" not in report.metrics  # only waypoints are known


def test_ground_truth_makes_ndtw_exact_and_a_missing_start_is_put_back(write):
    dataset = write("data/val.json.gz", {"episodes": [episode(1)]})
    write("data/val_gt.json.gz", {"1": {"locations": LINE, "actions": [2, 3, *[1] * 24, 0]}})
    report = open_report(write("paths.json", {"1": LINE[1:]}), dataset)
    assert (report.metrics["ndtw"].value, report.metrics["tl"].value) == pytest.approx((1, 6))
    assert report.as_json()["metrics"]["sr"] is None and report.as_json()["estimates"]["sr"] == 1


def test_numbers_in_quotes_are_positions_too(write):
    run = write("paths.json", {"1": [[0.0, "0", "0.0"], *LINE[1:]]})
    assert open_report(run, write("data/val.json", {"episodes": [episode(1)]})).estimates["sr"].value == 1


def test_a_prediction_that_reaches_the_goal_without_a_stop_has_failed(write):
    states = [{"position": position, "heading": 0.0, "stop": False} for position in LINE]
    run = write("predictions.json", {"1": states, "2": [*states, states[-1] | {"stop": True}]})
    report = open_report(run, write("data/val.json", {"episodes": [episode(1), episode(2)]}))
    assert (report.estimates["sr"].value, report.failures) == (0.5, {"never_stopped": ["1"]})


def test_rxr_is_joined_by_instruction_id_and_sliced_by_its_references(write):
    words = {"instruction_text": "सीधे आगे चलो। " * 200, "language": "hi-IN"}
    episodes = [
        episode("1", instruction=words | {"instruction_id": "2"}),
        episode(
            "2", instruction=words | {"instruction_id": "9"}, reference_path=[LINE[0], [4, 0, -3], LINE[-1]]
        ),
    ]
    run = write(
        "rxr.jsonl", f'{{"instruction_id": 2, "path": {LINE}}}\n{{"instruction_id": 9, "path": {LINE[:1]}}}'
    )
    report = open_report(run, write("data/val_unseen_guide.json.gz", {"episodes": episodes}))
    assert report.rows["9"].result.instruction.startswith("सीधे") and report.rows["9"].failed
    assert [(part.label, part.ids) for part in slices(report)["Path length"]] == [
        ("9 m or more", ["9"]),
        ("under 7 m", ["2"]),
    ]


def test_a_test_split_leaves_success_unknown(write):
    dataset = write("data/test.json", {"episodes": [episode(1, goals=None, reference_path=None)]})
    report = open_report(write("paths.json", {"1": LINE}), dataset)
    assert (report.estimates, report.failures) == ({}, {}) and "no goals" in report.warnings[0]


def test_a_graph_is_turned_to_y_up_and_put_on_the_floor(write):
    def viewpoint(x, y, linked, included=True):
        pose = [1, 0, 0, x, 0, 1, 0, y, 0, 0, 1, 1.5, 0, 0, 0, 1]
        return {"pose": pose, "height": 1.5, "included": included, "unobstructed": linked}

    viewpoints = [viewpoint(1, 2, [0, 1, 1]), viewpoint(9, 9, [1, 0, 0], False), viewpoint(3, 4, [1, 0, 0])]
    graph = read_graph(write("X_connectivity.json", viewpoints))
    assert (graph.points.tolist(), graph.edges.tolist()) == ([[1, 0, -2], [3, 0, -4]], [[0, 1]])
    with pytest.raises(NavLensError, match="not a whole connectivity graph"):
        read_graph(write("X_connectivity.json", viewpoints[:2]))
