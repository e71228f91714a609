import threading

import numpy as np
import pytest
from navlens.episodes.live import LiveRun
from navlens.episodes.loop import Episode
from navlens.recordings.errors import NavLensError
from navlens.recordings.reader import open_recording
from navlens.recordings.schema import Action, Decision
from navlens.sim.body import Body
from navlens.sim.loading import load_scene
from navlens.sim.simulator import Simulator

PATIENCE_S = 60


class Counter:
    """Follows "turn N": N left turns, then a stop. With a gate, each decision waits to be let through."""

    def __init__(self, gated=False):
        self.gate = threading.Semaphore(0 if gated else 10**6)
        self.deciding = threading.Semaphore(0)

    def reset(self):
        self.seen, self.turns = [], 0

    def instruct(self):
        self.turns = 0

    def decide(self, observation):
        self.deciding.release()
        assert self.gate.acquire(timeout=PATIENCE_S)
        self.seen.append(observation)
        self.turns += 1
        wanted = int(observation.instruction.split()[-1]) if observation.instruction else 0
        return Decision(action=Action.LEFT if self.turns <= wanted else Action.STOP)

    def describe(self):
        return {"agent": "counter"}


@pytest.fixture
def episode(tmp_path):
    def make(agent=None, **options):
        simulator = Simulator(load_scene("home:1"), Body(image_size=(32, 24)))
        return Episode(simulator, agent or Counter(), tmp_path / "walk.mcap", **options)

    return make


def actions(recording):
    return [step.action for step in recording]


def settled(run):
    assert run.wait(PATIENCE_S)
    return run.state, run.stop_reason


def test_a_follow_up_continues_the_walk_and_the_file(episode):
    with episode() as walk:
        for text in ("turn  2", "turn 1"):
            walk.instruct(text)
            while not walk.stop_reason:
                walk.step()
    recording = open_recording(walk.recording.path)
    assert (actions(recording), recording.stop_reason) == ([2, 2, 0, 2, 0], "stop")
    assert [step.instruction for step in recording] == ["turn 2"] * 3 + ["turn 1"] * 2
    assert [seen.previous_action for seen in walk.agent.seen] == [None, 2, 2, 0, 2]
    assert recording[3].truth.heading == recording[2].truth.heading != recording[1].truth.heading
    assert (recording.header.scene, recording.header.agent) == ("home:1", "counter")
    with pytest.raises(NavLensError, match="has ended"):
        walk.step()


def test_each_instruction_gets_its_own_limit_of_steps(episode):
    run = LiveRun(episode(max_steps=3))
    for total in (3, 6):
        run.go("turn 99")
        assert (settled(run), len(run.recording)) == (("stopped", "max_steps"), total)
    run.close()
    assert open_recording(run.recording.path).stop_reason == "max_steps"


def test_pause_step_resume_and_stop(episode):
    agent = Counter(gated=True)
    run = LiveRun(episode(agent))
    run.go("turn 9")
    assert agent.deciding.acquire(timeout=PATIENCE_S)
    run.pause()
    agent.gate.release(2)
    assert (settled(run), len(run.recording)) == (("paused", None), 1)
    run.step("turn 9")
    assert (settled(run), len(run.recording), agent.turns) == (("paused", None), 2, 2)
    assert len(open_recording(run.recording.path)) == 2  # the disk has every step while the run is live
    run.stop()
    assert settled(run) == ("stopped", "user")
    run.close()
    assert run.state == "closed"
    assert open_recording(run.recording.path).stop_reason == "user"


def test_a_follow_up_given_during_the_last_step_is_not_lost(episode):
    agent = Counter(gated=True)
    run = LiveRun(episode(agent))
    run.go("turn 0")
    assert agent.deciding.acquire(timeout=PATIENCE_S)
    run.go("turn 1")
    agent.gate.release(9)
    assert (settled(run), actions(run.recording)) == (("stopped", "stop"), [0, 2, 0])
    run.close()


def test_a_driver_overrules_the_agent_and_sees_where_the_move_led(episode):
    run = LiveRun(episode())
    for _ in range(2):
        run.drive(Action.RIGHT)
        settled(run)
    assert actions(run.recording) == [3, 3, None]
    assert [step.decision.action for step in run.recording] == [0, 0, 0]
    np.testing.assert_equal(run.recording[-1].truth.heading, run.episode.simulator.truth().heading)
    run.go("turn 1")
    settled(run)
    run.drive(Action.LEFT)
    settled(run)
    run.close()
    assert actions(open_recording(run.recording.path)) == [3, 3, 0, 2, 0, 2, None]
    assert len(run.episode.agent.seen) == 7  # one decision a step, or token ids would slip


def test_the_same_words_after_a_stop_and_a_drive_are_a_new_instruction(episode):
    run = LiveRun(episode())
    for control, argument in [(run.go, "turn 1"), (run.drive, Action.RIGHT), (run.go, "turn 1")]:
        control(argument)
        settled(run)
    run.close()
    assert actions(run.recording) == [2, 0, 3, 0, 2, 0]


def test_a_held_key_builds_no_backlog(episode):
    agent = Counter(gated=True)
    run = LiveRun(episode(agent))
    for _ in range(50):
        run.drive(Action.LEFT)
    agent.gate.release(99)
    settled(run)
    assert 2 <= actions(run.recording).count(Action.LEFT) <= 3
    run.close()


def test_a_bad_instruction_is_refused_and_leaves_no_file(episode):
    run = LiveRun(episode())
    for text, message in [(" ", "empty"), (None, "empty"), ("go " * 999, "limit")]:
        with pytest.raises(NavLensError, match=message):
            run.go(text)
    assert run.state == "ready"
    run.close()
    assert not run.recording.path.exists()


def test_an_agent_that_fails_ends_the_run_and_keeps_the_recording(episode):
    run = LiveRun(episode())
    run.go("turn 1")
    settled(run)
    run.go("turn many")
    assert settled(run) == ("failed", None)
    assert "ValueError" in run.error
    with pytest.raises(NavLensError, match="Reset"):
        run.go("turn 1")
    run.close()
    recording = open_recording(run.recording.path)
    assert (len(recording), recording.stop_reason) == (2, "error")
