"""The shipped weights, on the real encoders and rendered frames of validation homes."""

import math
from dataclasses import replace

import numpy as np
import pytest
from navlens.agent.loading import ASSETS, SHIPPED, load_agent
from navlens.agent.protocol import check_instruction
from navlens.agent.shapes import COLUMNS, TOKENS
from navlens.episodes.loop import Episode
from navlens.recordings.geometry import transform, wrap
from navlens.recordings.schema import Action, Observation, is_kept
from navlens.sim.loading import load_scene
from navlens.sim.simulator import Simulator
from navlens.sim.tasks import benchmark_task


def first_view(instruction):
    return Observation(Simulator(load_scene("home:1000000")).observe(), 90, instruction, None)


@pytest.fixture(scope="module")
def walks():
    results = []
    for index in range(3):
        task = benchmark_task("routes", 1, index, "validation")
        simulator = Simulator(load_scene(task.scene))
        simulator.reset(task.start_position, task.start_heading)
        with Episode(simulator, load_agent(), max_steps=110) as episode:
            episode.instruct(task.instruction)
            while not episode.stop_reason:
                episode.step()
        distance_m = simulator.walkable.field(task.goal).distance(simulator.truth().position)
        results.append((episode.recording, episode.stop_reason == "stop" and distance_m < 1.5))
    return results


def test_it_follows_directions_in_homes_it_has_not_seen(walks):
    assert sum(success for _, success in walks) >= 2


def test_its_own_pose_stays_near_the_true_one(walks):
    errors_m = []
    for recording, _ in walks:
        first, last = recording[0], recording[len(recording) - 1]
        world_from_agent = first.truth.world_from_camera @ np.linalg.inv(first.decision.agent_from_camera)
        estimate = transform(world_from_agent, last.decision.agent_from_camera[:3, 3])
        errors_m.append(np.linalg.norm(estimate - last.truth.world_from_camera[:3, 3]))
    assert np.median(errors_m) < 0.3


def test_attention_sums_to_one_over_exactly_the_tokens_that_are_kept(walks):
    recording, _ = walks[0]
    for index in range(len(recording)):
        attention = recording.without_image(index).decision.attention
        assert np.array_equal(attention.token_ids, np.flatnonzero(is_kept(recording.fates(index))))
        total = attention.word_weights.sum() + attention.token_weights.sum() + attention.other_weight
        assert total == pytest.approx(1, abs=0.01)


@pytest.mark.parametrize("side, action", [("left", Action.LEFT), ("right", Action.RIGHT)])
def test_the_words_decide_which_way_it_turns(side, action):
    assert load_agent().decide(first_view(f"Turn {side} and go through the door.")).action == action


def test_the_goal_pixel_lies_where_the_goal_token_was_seen(walks):
    recording, offsets = walks[0][0], []
    for index in range(len(recording)):
        decision = recording.without_image(index).decision
        if decision.goal_token is not None and decision.goal_token // TOKENS == index:
            row, column = divmod(decision.goal_token % TOKENS, COLUMNS)
            patch_px = recording[index].rgb.shape[1] / COLUMNS
            offsets.append(np.array(decision.goal_pixel) / patch_px - (column + 0.5, row + 0.5))
    assert offsets and np.abs(offsets).max() < 0.1


def carry_out(*instructions, settings=None):
    """The last stop reason, and the truth at the start and after each instruction."""
    simulator = Simulator(load_scene("home:1000000"))
    truths = [simulator.truth()]
    with Episode(simulator, load_agent(settings=settings)) as episode:
        for text in instructions:
            episode.instruct(text)
            while not episode.stop_reason:
                episode.step()
            truths.append(simulator.truth())
        return episode.stop_reason, truths


def test_it_turns_around_when_asked_nicely():
    reason, (start, end) = carry_out("Would you TURN AROUND, please?")
    assert reason == "stop"
    assert abs(np.degrees(wrap(end.heading - start.heading))) >= 150


@pytest.mark.slow
def test_a_follow_up_leads_back_to_the_start():
    reason, (start, away, end) = carry_out("leave the room", "now go back to where you started")
    assert reason == "stop"
    assert math.dist(end.position, start.position) < 1 < math.dist(away.position, start.position)


def test_it_gives_up_on_a_thing_that_it_does_not_know_and_when_its_patience_ends():
    assert carry_out("find the giraffe")[0] == "gave_up"
    assert carry_out("find the piano", settings={"patience": "2"})[0] == "gave_up"


def test_geometry_does_not_depend_on_the_action_that_it_is_told_of():
    simulator, estimates = Simulator(load_scene("home:1000000")), []
    start = first_view("Find the bed")
    simulator.step(Action.LEFT)
    for told in (Action.LEFT, Action.FORWARD):
        agent = load_agent()
        agent.decide(start)
        decision = agent.decide(replace(start, rgb=simulator.observe(), previous_action=told))
        estimates.append(decision.agent_from_camera)
    assert np.array_equal(*estimates)
    assert np.degrees(np.arcsin(-estimates[0][0, 2])) == pytest.approx(15, abs=1)


@pytest.mark.parametrize("text", ["a, " * 333, "去 厨房", "sofa \udcff", "\u200b bed \x00"])
def test_any_instruction_within_the_limit_gets_a_weight_for_each_word(text):
    attention = load_agent().decide(first_view(check_instruction(text))).attention
    assert len(attention.word_weights) == len(text.split())
    assert np.isfinite(attention.word_weights).all()


def test_the_weights_are_at_most_25_mb():
    for name in SHIPPED:
        assert sum(file.stat().st_size for file in (ASSETS / name).iterdir()) <= 25e6
