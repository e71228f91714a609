import numpy as np
import pytest
from navlens.episodes.live import LiveRun
from navlens.episodes.loop import Episode
from navlens.recordings.schema import Action, Decision
from navlens.sim.loading import load_scene
from navlens.sim.simulator import Simulator


class Scripted:
    def __init__(self, actions, unsure_at=()):
        self._decisions = (
            Decision(action, np.full((1, 4), 0.25) if index in unsure_at else np.eye(4)[[action]])
            for index, action in enumerate([*actions, Action.STOP])
        )

    reset = instruct = lambda self: None

    def describe(self):
        return {}

    def decide(self, observation):
        return next(self._decisions)


def pauses(agent, name):
    """The recording, and the steps at which it paused before acting."""
    simulator = Simulator(load_scene("home:3"))
    simulator.reset()
    run, steps = LiveRun(Episode(simulator, agent)), []
    run.breakpoints = frozenset([name])
    while run.state != "stopped":
        run.go("Walk on")
        assert run.wait(60) and run.state != "failed"
        if run.paused_by:
            assert run.paused_by == name and run.recording[-1].action is None
            steps.append(len(run.recording) - 1)
    run.close()
    return run.recording, steps


@pytest.mark.parametrize(
    ("name", "agent", "expected"),
    [
        ("stop", Scripted([2, 2]), [2]),
        ("confidence", Scripted([2] * 8, unsure_at=(2, 3, 6)), [2, 6]),
        ("loop", Scripted([2] * 30), []),
        ("loop", Scripted([2] * 60), [47]),
    ],
)
def test_a_run_pauses_where_a_breakpoint_begins_and_resumes(name, agent, expected):
    assert pauses(agent, name)[1] == expected


def test_a_run_pauses_at_its_first_collision():
    recording, steps = pauses(Scripted([1] * 70), "collision")
    assert steps[0] == next(step.index for step in recording if step.truth.collided)
