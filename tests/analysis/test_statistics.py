"""Intervals, comparisons and slices."""

from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from navlens.analysis.comparison import compare
from navlens.analysis.intervals import mean, rate
from navlens.analysis.slices import slices
from navlens.analysis.summary import summarise
from navlens.recordings.runs import Result, Run
from scipy import stats


def report(results, **fields):
    return summarise(Run("run", Path(), "", list(results), **fields))


def outcomes(successes, first=0, **fields):
    return [Result(str(n), metrics={"sr": float(won)}, **fields) for n, won in enumerate(successes, first)]


@given(st.integers(1, 500), st.floats(0, 1))
def test_wilson_intervals_agree_with_scipy(count, share):
    found = rate(round(share * count), count)
    expected = stats.binomtest(round(share * count), count).proportion_ci(method="wilson")
    assert (found.low, found.high) == pytest.approx(tuple(expected), abs=1e-9)


@pytest.mark.parametrize("count", [2, 30, 200, 201, 1839])
def test_student_intervals_agree_with_scipy(count):
    values = np.random.default_rng(count).normal(size=count).tolist()
    expected = stats.ttest_1samp(values, 0).confidence_interval()
    assert (mean(values).low, mean(values).high) == pytest.approx(tuple(expected), abs=1e-6)


@given(st.lists(st.tuples(st.booleans(), st.booleans()), min_size=1, max_size=40))
def test_a_comparison_is_mcnemars_and_mirrors_when_the_runs_swap(pairs):
    a, b = (report(outcomes(side)) for side in zip(*pairs, strict=True))
    there, back = compare(a, b), compare(b, a)
    up, down, found = pairs.count((False, True)), pairs.count((True, False)), there.differences["sr"]
    assert (len(there.fixed), len(there.broken)) == (up, down)
    assert (there.fixed, there.broken) == (back.broken, back.fixed)
    assert found.p_value == pytest.approx(stats.binomtest(up, up + down).pvalue if up + down else 1)
    assert found.change.low <= found.change.value == pytest.approx(found.b - found.a)
    assert found.change.low == pytest.approx(-back.differences["sr"].change.high)


def test_the_paired_interval_covers_the_true_difference():
    random, covered = np.random.default_rng(0), 0
    for _ in range(200):
        pairs = random.choice([[0, 0], [1, 1], [0, 1], [1, 0]], 50, p=[0.3, 0.4, 0.2, 0.1])
        change = compare(*(report(outcomes(side)) for side in pairs.T)).differences["sr"].change
        covered += change.low <= 0.1 <= change.high
    assert 184 <= covered <= 198


def test_a_difference_of_means_is_students_paired_test():
    errors_m = np.random.default_rng(0).uniform(0, 9, (2, 20))
    runs = (report(Result(str(n), metrics={"ne": m}) for n, m in enumerate(side)) for side in errors_m)
    found, expected = compare(*runs).differences["ne"], stats.ttest_rel(errors_m[1], errors_m[0])
    assert found.p_value == pytest.approx(expected.pvalue)
    assert (found.change.low, found.change.high) == pytest.approx(tuple(expected.confidence_interval()))


def test_partial_runs_are_compared_on_what_they_share():
    found = compare(report(outcomes([1, 1, 0, 0])), report(outcomes([1, 0, 1], first=2)))
    assert (found.shared, found.fixed, found.unfair) == (["2", "3"], ["2"], [])
    assert (found.differences["sr"].a, found.differences["sr"].b) == (0, 0.5)
    assert "on the 2 that they share" in found.warnings[0]


@pytest.mark.parametrize(
    ("other", "shared", "reason"),
    [
        (report(outcomes([1], first=5)), 0, "no episode id in common"),
        (report(outcomes([1], scene="Y")), 0, "another scene or start"),
        (report([], published={"sr": 0.5}), 0, "B holds only averages"),
        (report(outcomes([1], instruction="Go right.")), 1, "another instruction"),
        (report(outcomes([1]), conditions={"split": "val_seen"}), 1, "val_unseen in A, val_seen in B"),
        (report([Result("0", path=[(0, 0, 0)], goal=(0, 0, 1))]), 1, "estimate in B alone"),
    ],
)
def test_an_unfair_comparison_says_why(other, shared, reason):
    first = report(outcomes([0], scene="X", instruction="Go left."), conditions={"split": "val_unseen"})
    found = compare(first, other)
    assert len(found.shared) == shared and len(found.unfair) == 1 and reason in found.warnings[0]


def test_slices_put_a_planted_weakness_first_and_one_unlucky_episode_later():
    hard = outcomes(
        [0] * 18 + [1] * 2, scene="tower", shortest_m=14.0, instruction="Go up the STAIRS, then stop."
    )
    easy = outcomes([1] * 50 + [0] * 10, 20, scene="flat", shortest_m=5.0, instruction="Go ahead, stop.")
    found = slices(
        report(hard + easy + outcomes([0], 80, scene="hut", shortest_m=5.0, instruction="Go, stop"))
    )
    assert [part.label for part in found["Scene"]] == ["tower", "hut", "flat"]
    assert [part.label for part in found["Instruction words"]] == ["stairs", "up", "ahead"]
    assert found["Path length"][0].ids == found["Scene"][0].ids == [each.id for each in hard]
    assert found["Instruction length"][0].ids == found["Scene"][0].ids
    for title in ("Scene", "Path length", "Instruction length"):
        assert sum(len(part.ids) for part in found[title]) == 81
