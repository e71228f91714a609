"""Forks, explanations and the lab, on a short episode of the shipped agent among people."""

from dataclasses import replace

import numpy as np
import pytest
from navlens.agent.loading import load_agent
from navlens.agent.settings import Settings
from navlens.episodes.diagnosis import diagnose
from navlens.episodes.explaining import Explainer
from navlens.episodes.lab import Lab, uniform_frames
from navlens.episodes.loop import Episode
from navlens.episodes.replay import Replay
from navlens.episodes.world import World
from navlens.recordings.errors import NavLensError
from navlens.recordings.reader import open_recording
from navlens.recordings.recording import Recording
from navlens.recordings.schema import Action, Change, Fate, is_kept
from navlens.sim.loading import load_scene
from navlens.sim.simulator import Simulator
from navlens.sim.tasks import suggestions
from navlens.viewers.track import DRIFT, Track

STEPS, LATE = 10, 11


def record(path, agent="dygeovln"):
    """With all that a user can do: a move by hand, and a follow-up."""
    scene = load_scene("home:3")
    simulator = Simulator(scene, people=2, seed=5, noisy=True)
    simulator.reset()
    *_, first, second = suggestions(scene, scene.start_position, scene.start_heading, 3)
    with Episode(simulator, load_agent(agent), path, max_steps=STEPS) as episode:
        episode.instruct(first)
        for action in (None, Action.LEFT, None, Action.RIGHT):
            episode.step(action)
        episode.instruct(second)
        while not episode.stop_reason:
            episode.step()
    return open_recording(path)


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    return record(tmp_path_factory.mktemp("what-if") / "original.mcap")


@pytest.fixture(scope="module")
def replay(original):
    return Replay(original)


def same_steps(a, b, count):
    for index, x, y in zip(range(count), a, b, strict=False):
        assert a.jpeg(index) == b.jpeg(index) and x.instruction == y.instruction
        assert np.array_equal(x.decision.action_probs, y.decision.action_probs)
        assert np.array_equal(x.truth.people, y.truth.people) and x.action == y.action
    return min(len(a), len(b)) >= count


def with_header(recording, **changes):
    copy = Recording(replace(recording.header, **changes))
    for step in recording:
        copy.append(step)
    return copy


@pytest.mark.parametrize("step", [0, 2, LATE])
def test_an_unchanged_fork_is_the_original_bit_for_bit(original, replay, step):
    branch = replay.fork(Change(step))
    assert same_steps(branch, original, len(original)) and len(branch) == len(original)
    assert branch.stop_reason == original.stop_reason and not replay.warnings
    assert np.array_equal(
        branch[-1].decision.attention.token_weights, original[-1].decision.attention.token_weights
    )


def test_the_random_agent_forks_exactly_and_has_no_geometry_to_swap(tmp_path):
    replay = Replay(walk := record(tmp_path / "random.mcap", "random"))
    assert same_steps(replay.fork(Change(1)), walk, len(walk))
    with pytest.raises(NavLensError, match="tokens, depth and pose can be changed"):
        replay.fork(Change(1, true_depth=True))


def test_a_change_starts_at_its_step_and_a_branch_forks_again(original, replay, tmp_path):
    forced = Action.LEFT if original[LATE].action != Action.LEFT else Action.RIGHT
    replay.fork(Change(LATE, action=forced, no_people=True), tmp_path / "branch.mcap")
    branch = open_recording(tmp_path / "branch.mcap")
    assert same_steps(branch, original, LATE) and branch.first_other_action(original) == LATE
    assert branch[LATE].action == forced and branch[LATE].truth.people is None
    assert branch.header.parent == "original.mcap" and len(branch.header.parent_path) == len(original)
    assert same_steps(Replay(branch).fork(Change(3)), branch, len(branch))


def test_other_words_reach_the_agent(replay):
    branch = replay.fork(Change(LATE, instruction="Stop right here"))
    assert branch[LATE].decision.attention.words == ("Stop", "right", "here")
    assert branch[LATE - 1].instruction != branch[LATE].instruction


def test_tokens_leave_and_rejoin_what_the_decoder_reads(original, replay):
    fates = original.fates(LATE)
    kept, pruned = int(np.flatnonzero(is_kept(fates))[0]), int(np.flatnonzero(~is_kept(fates))[0])
    branch = replay.fork(Change(LATE, removed=(kept,), restored=(pruned,)))
    before, after = (set(each[LATE].decision.attention.token_ids) for each in (original, branch))
    assert (before - after, after - before) == ({kept}, {pruned})
    assert branch.fates(-1)[[kept, pruned]].tolist() == [Fate.REMOVED, Fate.RESTORED]


def test_true_geometry_leaves_no_error(original, replay):
    branch = replay.fork(Change(LATE, true_depth=True, true_pose=True))
    track, true_m = Track(branch), World(branch).view(LATE).depth_m
    track.catch_up()
    assert track.signals[LATE][DRIFT, "error"] < 1e-4 < track.signals[LATE - 1][DRIFT, "error"]
    assert np.allclose(branch[LATE].decision.depth_m[true_m > 0], true_m[true_m > 0], atol=1e-3)


def test_other_weights_and_a_changed_world_are_refused(original):
    with pytest.raises(NavLensError, match="other weights"):
        Replay(with_header(original, weights_sha256="0" * 64))
    with pytest.raises(NavLensError, match="no longer gives what was recorded"):
        Replay(with_header(original, seed=6)).fork(Change(LATE))


def test_every_question_about_a_changed_world_gets_the_same_refusal(original):
    first, second = original[0], original[1]
    moved = Recording(original.header)
    moved.append(first)
    moved.append(replace(second, truth=replace(second.truth, position=second.truth.position + 1)))
    explainer = Explainer(Replay(moved))
    for ask in (explainer.explain, explainer.causes):
        with pytest.raises(NavLensError, match="At step 1 the simulator no longer gives"):
            ask(1)


def test_the_lab_prunes_as_the_agent_does_under_any_settings(original, replay):
    assert np.array_equal(Lab(original, Settings()).census(LATE).fates, original.fates(LATE))
    branch = replay.fork(Change(LATE, settings={"voxel_m": "0.6", "rule": "priority"}))
    fates = Lab(original, Settings(voxel_m=0.6, rule="priority")).census(LATE).fates
    assert np.array_equal(fates, branch.fates(LATE)) and not np.array_equal(fates, original.fates(LATE))
    assert abs(uniform_frames(fates, 192).sum() - is_kept(fates).sum()) <= 192 / 2


def test_the_heads_average_to_the_recorded_attention_and_causes_match_a_fork(original, replay):
    explainer, decision = Explainer(replay), original[LATE].decision
    heads = [head.token_weights for layer in explainer.explain(LATE).heads for head in layer]
    assert np.allclose(np.mean(heads, axis=0), decision.attention.token_weights, atol=1e-5)
    causes, frame = explainer.causes(LATE), np.arange(LATE * 192, (LATE + 1) * 192)
    assert causes.probability == pytest.approx(decision.action_probs[0].max(), abs=1e-5)
    without = replay.fork(Change(LATE, removed=tuple(frame.tolist())))[LATE].decision.action_probs[0]
    assert causes.frames[LATE] == pytest.approx(causes.probability - without[causes.action], abs=1e-3)


def test_diagnosis_reports_each_swap_that_it_ran(original, replay, tmp_path):
    world, paths = World(original), (tmp_path / f"{number}.mcap" for number in range(9))
    far = max(
        world.scene.items, key=lambda item: world.distance_m(item, original[-1].truth.position) % np.inf
    )
    runs = list(diagnose(replay, world, far, lambda: next(paths)))
    assert [cause for cause, *_ in runs] == ["geometry", "memory", "people"]
    assert all(open_recording(branch.path).complete and not end.succeeded for _, branch, end in runs)


def test_the_command_forks_and_names_what_is_wrong(original, navlens, tmp_path):
    result = navlens("fork", original.path, "--step", LATE, "--out", tmp_path / "same.mcap", "--json").json()
    assert result["parts_at"] is None and result["steps"] == len(original)
    for arguments, message in (
        (["--step", 99], "There is no step 99"),
        (["--step", 1, "--remove", "a-b"], "no list of token ids"),
        (["--step", 1, "--remove", "5", "--restore", "5"], "both removed and restored"),
        (["--step", 1, "--set", "voxels=1"], "voxels is no setting"),
        (["--step", 1, "--out", original.path], "already exists"),
    ):
        result = navlens("fork", original.path, *arguments)
        assert result.code == 1 and message in result.err
