import gzip
import json
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from navlens.analysis.metrics import ha_vln_score, ndtw, ndtws, score

TRUE_PATH = [(0, 0), (2, 0), (4, 0), (6, 0)]
paths = st.lists(st.tuples(st.integers(-5, 5), st.integers(-5, 5)), min_size=1, max_size=9)


def on_floor(points):
    return np.array([(x, 0, z) for x, z in points], float)


def open_floor_score(points, stopped, success_m=3, contacts=None):
    path, reference = on_floor(points), on_floor(TRUE_PATH)
    distances_m = np.linalg.norm(path - reference[-1], axis=1).tolist()
    return score(
        path,
        stopped=stopped,
        success_m=success_m,
        distances_m=distances_m,
        reference=reference,
        contacts=contacts,
    )


@pytest.mark.parametrize(
    ("points", "stopped", "expected"),
    [
        ([(0, 0), (2, 0), (2, 0), (2, 2), (4, 2), (6, 2)], True, (2, 1, 1, 8, 0.75, 0.606531, 0.606531)),
        ([(0, 0), (2, 0), (3, 0)], True, (3, 0, 0, 3, 0, 0.716531, 0)),
        (TRUE_PATH, False, (0, 0, 1, 6, 0, 1, 0)),
        ([*TRUE_PATH, (10, 0)], True, (4, 0, 1, 10, 0, 0.716531, 0)),
    ],
)
def test_scores_equal_those_of_vln_ces_own_measures(points, stopped, expected):
    got = open_floor_score(points, stopped)
    assert [got[name] for name in ("ne", "sr", "osr", "tl", "spl", "ndtw", "sdtw")] == pytest.approx(
        expected, abs=1e-6
    )


def test_dtw_is_exact_where_fastdtw_is_not():
    path = on_floor([(0, 0), (0, 2), (0, 0), (0, 2), (0, 4), (0, 2), (0, 0), (2, 0)])
    assert ndtw(path, on_floor([(x, 0) for x in range(0, 16, 2)]), 3) == pytest.approx(0.114559, abs=1e-6)


@given(paths, paths)
def test_dtw_equals_the_textbook_recurrence(points, reference):
    walk = [point for point, before in zip(points, [None, *points], strict=False) if point != before]
    table = np.full((len(walk) + 1, len(reference) + 1), np.inf)
    table[0, 0] = 0
    for i, j in np.ndindex(len(walk), len(reference)):
        table[i + 1, j + 1] = math.dist(walk[i], reference[j]) + min(
            table[i, j], table[i + 1, j], table[i, j + 1]
        )
    expected = math.exp(-table[-1, -1] / (3 * len(reference)))
    assert ndtw(on_floor(points), on_floor(reference), 3) == pytest.approx(expected)


@given(paths, st.booleans())
def test_metrics_keep_their_order(points, stopped):
    got = open_floor_score(points, stopped, success_m=1.5)
    assert 0 <= got["spl"] <= got["sr"] <= min(got["osr"], got["sr_3m"]) <= 1
    assert 0 <= got["sdtw"] <= got["ndtw"] <= 1


def test_real_ground_truth_paths_succeed_against_themselves(shared_data):
    folder = shared_data("r2r-ce") / "R2R_VLNCE_v1-3_preprocessed" / "val_unseen"
    walks = json.loads(gzip.decompress((folder / "val_unseen_gt.json.gz").read_bytes()))
    for walk in list(walks.values())[:50]:
        path = np.array(walk["locations"])
        assert ndtw(path.repeat(2, axis=0), path, 3) == pytest.approx(1)


@pytest.mark.parametrize(
    ("given", "expected"), [((5, 2, True), (3, 1, 0)), ((1, 1, True), (0, 0, 1)), ((0, 0, False), (0, 0, 0))]
)
def test_ha_vln_keeps_its_own_definition(given, expected):
    assert ha_vln_score(*given) == dict(zip(("tcr", "cr", "sr"), expected, strict=True))


def test_contact_with_people_is_counted_and_does_not_undo_success():
    got = open_floor_score(TRUE_PATH, True, contacts=3)
    assert (got["tcr"], got["cr"], got["sr"]) == (3, 1, 1)


def test_what_cannot_be_known_is_none():
    got = score(on_floor(TRUE_PATH), stopped=True, success_m=3)
    assert {name: value for name, value in got.items() if value is not None} == {"tl": 6}


def test_a_stop_on_the_goal_without_a_step_has_full_spl():
    assert open_floor_score([(6, 0)], True)["spl"] == 1


@given(st.lists(st.tuples(paths, paths), min_size=1, max_size=6))
def test_warping_many_pairs_at_once_equals_warping_each(pairs):
    walks, references = ([on_floor(points) for points in side] for side in zip(*pairs, strict=True))
    alone = [ndtw(walk, reference, 3) for walk, reference in zip(walks, references, strict=True)]
    assert ndtws(walks, references, 3) == pytest.approx(alone)
