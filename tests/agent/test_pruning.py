import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from navlens.agent.dygeovln.memory import Memory
from navlens.agent.dygeovln.pruning import Candidates, prune, voxel_keys, voxel_levels
from navlens.agent.settings import Settings
from navlens.recordings.errors import NavLensError
from navlens.recordings.schema import Fate, is_kept

SIZE = 12
BARE = {"keep_ratio": 0, "smoothing": False, "budget": None}

settings = st.builds(
    Settings,
    window=st.integers(1, 4),
    voxel_m=st.sampled_from([0.1, 0.25, 1.0]),
    rule=st.sampled_from(["latest", "priority"]),
    top_k=st.integers(1, 3),
    keep_ratio=st.floats(0, 1),
    smoothing=st.booleans(),
    budget=st.none() | st.integers(0, 60),
)


@st.composite
def histories(draw):
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    count = SIZE * draw(st.integers(1, 12))
    depth_m = np.where(rng.random(count) < 0.1, np.nan, rng.uniform(0.3, 8, count))
    points = rng.normal(0, draw(st.sampled_from([0.2, 2.0])), (count, 3)) + 0 * depth_m[:, None]
    levels = np.concatenate([voxel_levels(frame) for frame in depth_m.reshape(-1, SIZE)])
    return Candidates(np.arange(count), points, depth_m, levels, rng.random(count))


def along_x(xs, depth_m=1.0, levels=0, norms=1.0):
    ones = np.ones(len(xs))
    points = np.outer(xs, (1, 0, 0))
    return Candidates(np.arange(len(xs)), points, ones * depth_m, (ones * levels).astype(int), ones * norms)


def changed(chosen, **values):
    return chosen.model_copy(update=values)


@given(histories(), settings)
def test_every_frame_keeps_its_floor(tokens, chosen):
    kept = is_kept(prune(tokens, SIZE, changed(chosen, budget=None)).fates)
    assert kept.reshape(-1, SIZE).sum(1).min() >= math.ceil(chosen.keep_ratio * SIZE)


@given(histories(), settings, st.integers(SIZE, 60))
def test_the_budget_holds_and_spares_the_first_frame(tokens, chosen, budget):
    kept = is_kept(prune(tokens, SIZE, changed(chosen, budget=budget)).fates)
    assert kept.sum() <= budget
    assert np.array_equal(
        kept[:SIZE], is_kept(prune(tokens, SIZE, changed(chosen, budget=None)).fates)[:SIZE]
    )


@given(histories(), settings)
def test_a_voxel_keeps_at_most_k_and_each_loser_names_a_token_in_it(tokens, chosen):
    fates, displaced_by, _ = prune(tokens, SIZE, changed(chosen, **BARE))
    keys = voxel_keys(tokens.points, tokens.levels, chosen.voxel_m)
    assert np.unique(keys[is_kept(fates)], return_counts=True)[1].max(initial=0) <= chosen.top_k
    lost = np.isin(fates, (Fate.DISPLACED, Fate.COVERED_BY_FINER))
    assert np.array_equal(lost, displaced_by >= 0)
    assert np.array_equal(
        voxel_keys(tokens.points[displaced_by[lost]], tokens.levels[lost], chosen.voxel_m), keys[lost]
    )
    assert np.array_equal(fates == Fate.NO_DEPTH, np.isnan(tokens.depth_m))


@given(histories(), settings)
def test_the_changes_that_memory_reports_rebuild_its_content(tokens, chosen):
    memory, fates = Memory(chosen), np.zeros(len(tokens.ids), np.uint8)
    for ids in tokens.ids.reshape(-1, SIZE):
        change = memory.add(tokens.points[ids], tokens.depth_m[ids], tokens.norms[ids], ids[:, None])
        fates[change.ids] = change.fates
        assert np.array_equal(np.flatnonzero(is_kept(fates[: ids[-1] + 1])), memory.tokens.ids)
        assert np.array_equal(memory.cache[:, 0], memory.tokens.ids)
        in_window = (memory.fates == Fate.WINDOW).sum() // SIZE
        assert min(ids[0] // SIZE + 1, chosen.window) <= in_window < 2 * chosen.window


def test_latest_prefers_the_newest_and_priority_a_near_and_fairly_new_view():
    tokens = along_x([0.1, 0.1, 0.1], depth_m=np.array([1.9, 0.5, 1.9]))
    assert prune(tokens, 1, Settings(**BARE)).displaced_by.tolist() == [2, 2, -1]
    assert prune(tokens, 1, Settings(rule="priority", **BARE)).displaced_by.tolist() == [1, -1, 1]


def test_voxels_on_both_sides_of_zero_differ():
    assert is_kept(prune(along_x([-0.1, 0.1]), 1, Settings(**BARE)).fates).all()


def test_a_near_view_ousts_a_later_far_one():
    verdict = prune(along_x([-0.1, -0.9], levels=np.array([0, 2])), 1, Settings(**BARE))
    assert verdict.fates.tolist() == [Fate.REPRESENTS_VOXEL, Fate.COVERED_BY_FINER]


def test_voxels_grow_with_the_tokens_depth_and_with_the_frames():
    assert voxel_levels(np.array([1, 2.5, 6])).tolist() == [0, 1, 2]
    assert voxel_levels(np.array([1, 6, 6])).tolist() == [1, 2, 2]


def test_smoothing_is_a_majority_vote_that_leaves_the_end_frames():
    # Patch 0 wins its voxel in the middle frame only; patch 1 in both others.
    tokens = along_x([1, 2, 1, 3, np.nan, 3])
    fates = prune(tokens, 2, Settings(keep_ratio=0, budget=None)).fates
    assert fates[[0, 2, 3]].tolist() == [Fate.DISPLACED, Fate.SMOOTHED_AWAY, Fate.KEPT_BY_SMOOTHING]


def test_completion_takes_the_most_important():
    tokens = along_x([1, 2, 1, 2], norms=np.array([0.1, 0.9, 1, 1]))
    fates = prune(tokens, 2, Settings(keep_ratio=0.5)).fates
    assert fates[:2].tolist() == [Fate.DISPLACED, Fate.KEPT_BY_COMPLETION]


def test_settings_are_read_from_text():
    assert Settings.parse({"budget": "None", "smoothing": "false"}) == Settings(budget=None, smoothing=False)


@pytest.mark.parametrize(
    "key, value", [("voxel", "1"), ("voxel_m", "0"), ("voxel_m", "nan"), ("rule", "best")]
)
def test_a_bad_setting_is_named(key, value):
    with pytest.raises(NavLensError, match=key):
        Settings.parse({key: value})
