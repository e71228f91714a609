"""The shipped NaVid-4D, on the real ViT and rendered frames of validation homes."""

import numpy as np
import pytest
from navlens.agent.loading import load_agent
from navlens.episodes.loop import Episode
from navlens.recordings.schema import Action
from navlens.sim.loading import load_scene
from navlens.sim.simulator import Simulator
from navlens.viewers.filmstrip import filmstrip
from navlens.viewers.focus import Focus
from navlens.viewers.track import Track


def walk(instruction, steps, **settings):
    simulator = Simulator(load_scene("home:1000000"))
    with Episode(simulator, load_agent("navid4d", settings), max_steps=steps) as episode:
        episode.instruct(instruction)
        while not episode.stop_reason:
            episode.step()
    return episode.recording


@pytest.mark.parametrize("side, action", [("left", Action.LEFT), ("right", Action.RIGHT)])
def test_the_words_decide_which_way_it_turns(side, action):
    assert walk(f"Turn {side} and go through the door. Then stop by the sofa.", 1)[0].action == action


def test_a_queued_step_shows_the_frames_and_the_attention_that_decided_it():
    recording = walk("Turn around and go through the door. Then stop by the sofa.", 6)
    assert [step.decision.decided_at for step in recording] == [None, 0, 0, 0, None, 4]
    (track := Track(recording)).catch_up()
    focus = Focus.plain(track, 5)
    pooled = filmstrip(focus)["pooled"]
    assert (focus.decided_on.index, pooled["first"], len(pooled["strengths"])) == (4, 0, 5)
    assert focus.decision.attention.shares(focus.in_window).sum() == pytest.approx(1, abs=0.01)


def test_each_source_of_depth_is_named_and_reaches_the_decision():
    recordings = [walk("Find the sofa.", 1, depth=depth) for depth in ("captured", "estimated", "none")]
    captured, estimated, none = (recording[0].decision for recording in recordings)
    assert [recording.header.depth_source for recording in recordings[:2]] == ["recorded", "estimated"]
    assert 0 < np.median(np.abs(estimated.depth_m / captured.depth_m - 1)) < 0.1 and none.depth_m is None
    assert not np.allclose(none.action_probs, captured.action_probs, atol=1e-3)
