import json
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from navlens.recordings.errors import NavLensError
from navlens.recordings.schema import Action, Decision
from navlens.sim.expert import Expert
from navlens.sim.labels import OBJECTS, ROOMS
from navlens.sim.loading import load_scene
from navlens.sim.simulator import Body, Simulator
from own_words import Entry, Instruction, carry_out, distances_m, load_entries, run_all, succeeded, table

ENTRIES = load_entries()
BY_HOME = sorted(range(len(ENTRIES)), key=lambda index: ENTRIES[index].home)  # each home is built once
LONGEST_M = 12.5


class Scripted:
    """Does what the labels of `script` say, whatever it is told."""

    def __init__(self, simulator, script):
        self.simulator, self.script, self.start = simulator, iter(script), simulator.truth().position
        self.seen = []  # for each instruction, the objects in view

    def reset(self):
        pass

    def describe(self):
        return {"agent": "scripted"}

    def instruct(self):
        self.asked = next(self.script)
        self.actions = self.plan()
        self.seen.append(set())

    def decide(self, observation):
        items = np.unique(self.simulator.view(16, 12, shaded=False).item)
        self.seen[-1] |= {self.simulator.scene.items[index] for index in items[items >= 0]}
        return Decision(action=next(self.actions, Action.STOP), gave_up=bool(self.asked.absent))

    def plan(self):
        if move := self.asked.move:
            yield from [Action.LEFT if move.turn_deg > 0 else Action.RIGHT] * round(abs(move.turn_deg) / 15)
            yield from [Action.FORWARD] * round(move.forward_m / 0.25)
        for place in self.asked.to:
            yield from iter(Expert(self.simulator, self.nearest(place)).act, Action.STOP)
        if self.asked.back:
            yield from iter(Expert(self.simulator, self.start).act, Action.STOP)

    def nearest(self, place):
        scene, here = self.simulator.scene, [self.simulator.truth().position]
        bounds = [scene.rooms[room].bounds for room in place.rooms(scene)]
        middles = [np.array([(x0 + x1) / 2, 0, (z0 + z1) / 2]) for x0, z0, x1, z1 in bounds]
        goals = place.items(scene) if place.objects else middles
        return min(goals, key=lambda goal: distances_m(scene, goal, here)[0])


def perform(entry, script=None):
    simulator = Simulator(load_scene(f"home:{entry.home}"), Body(image_size=(4, 3)))
    agent = Scripted(simulator, script or entry.instructions)
    return simulator.scene, carry_out(entry, simulator, agent), agent.seen


def test_there_are_120_different_entries_spread_evenly_over_the_kinds():
    kinds = Counter(entry.kind for entry in ENTRIES)
    assert len({entry.instructions[-1].text for entry in ENTRIES}) == len(ENTRIES) == 120
    assert len(kinds) == 11 and set(kinds.values()) == {10, 11}
    assert {entry.home for entry in ENTRIES} <= set(range(60))


@pytest.mark.parametrize("index", BY_HOME)
def test_an_entry_can_be_done_in_its_home_and_not_by_standing_still(index):
    entry = ENTRIES[index]
    scene, walks, seen = perform(entry)
    for number, (asked, walk) in enumerate(zip(entry.instructions, walks, strict=True)):
        assert sum(map(bool, (asked.to or asked.back, asked.move, asked.absent))) == 1
        assert succeeded(scene, asked, walks[: number + 1])
        still = replace(walk, path=walk.path[:1], end_heading=walk.start_heading, stop_reason="stop")
        assert not succeeded(scene, asked, [*walks[:number], still])
        walked_m = np.append(0, np.linalg.norm(np.diff(walk.path, axis=0), axis=1).cumsum())
        if asked.to:
            assert 1 <= walked_m[np.flatnonzero(~asked.to[-1].holds(scene, walk.path))[-1]] <= LONGEST_M
        assert walked_m[-1] <= LONGEST_M + 3  # the script walks on into the middle of a room

    asked = entry.instructions[-1]
    if len(asked.to) > 1:  # the first goal is not simply on the way to the second
        _, shortcut, _ = perform(entry, [asked.model_copy(update={"to": asked.to[1:]})])
        assert not succeeded(scene, asked, shortcut)
    if place := asked.absent:
        assert not (place.items(scene) if place.objects else place.rooms(scene))
        assert all(name in OBJECTS + ROOMS or name in asked.text for name in place.objects or [place.room])
    if entry.kind == "follow-ups":
        place, earlier = asked.to[-1], set().union(*seen[:-1])
        assert len(place.items(scene) if place.objects else place.rooms(scene)) == 1
        assert earlier & set(place.items(scene) if place.objects else scene.items)


def to(*objects, **more):
    return {"to": [{"objects": [name]} for name in objects], **more}


def move(turn_deg, forward_m=0):
    return {"move": {"turn_deg": turn_deg, "forward_m": forward_m}}


def armchair(**facts):
    return {"to": [{"objects": ["armchair"], **facts}]}


BACK, NO_PIANO = {"back": True}, {"absent": {"objects": ["piano"]}}
CASES = {  # in home:0: what is asked, what is done, and whether that is right
    "another object": ([to("fridge")], [to("sofa")], False),
    "any object that fits": ([armchair()], [armchair(color="blue")], True),
    "another colour": ([armchair(color="blue")], [armchair(room="living room")], False),
    "its like in another room": ([armchair(room=4)], [armchair(room=5)], False),
    "going on past the goal": ([to("sofa")], [to("sofa", "fridge")], False),
    "another room": ([{"to": [{"room": "dining room"}]}], [{"to": [{"room": "kitchen"}]}], False),
    "two goals": ([to("bookshelf", "fridge")], [to("bookshelf", "fridge")], True),
    "the first goal skipped": ([to("bed", "fridge")], [to("fridge")], False),
    "two goals reversed": ([to("bed", "fridge")], [to("fridge", "bed")], False),
    "not coming back": ([to("fridge"), BACK], [to("fridge"), to("dining table")], False),
    "back without having left": ([to("fridge"), BACK], [move(0, 1), BACK], False),
    "a round trip elsewhere": ([to("fridge", back=True)], [to("bed", back=True)], False),
    "a follow-up without having left": ([to("fridge"), to("sofa")], [to("sofa"), move(0)], False),
    "a turn 30 degrees off": ([move(180)], [move(-150)], True),
    "a turn 45 degrees off": ([move(180)], [move(135)], False),
    "a turn the wrong way": ([move(90)], [move(-90)], False),
    "a turn, then walking off": ([move(15)], [move(15, 1)], False),
    "too short a move": ([move(0, 1)], [move(0, 0.25)], False),
    "giving up on what is absent": ([NO_PIANO], [NO_PIANO], True),
    "stopping for what is absent": ([NO_PIANO], [to("sofa")], False),
    "giving up on what is there": ([to("sofa")], [NO_PIANO], False),
}


@pytest.mark.parametrize("case", CASES)
def test_the_judge_tells_right_walks_from_wrong_ones(case):
    *scripts, right = CASES[case]
    asked, done = ([Instruction(text="Go", **goal) for goal in script] for script in scripts)
    scene, walks, _ = perform(Entry(kind="", home=0, instructions=asked), done)
    assert succeeded(scene, asked[-1], walks) == right
    assert not succeeded(scene, asked[-1], [*walks[:-1], replace(walks[-1], stop_reason="max_steps")])


def test_a_run_resumes_and_refuses_other_entries(tmp_path):
    entries = ENTRIES[-2:]
    assert run_all("random", tmp_path, entries, 1) == [False, False]  # it never gives up
    kept, lost = sorted(tmp_path.glob("episodes/*.json"))
    kept.write_text(json.dumps(json.loads(kept.read_text()) | {"metrics": {"sr": 1.0}}))
    before = lost.read_text()
    lost.unlink()
    successes = run_all("random", tmp_path, entries, 1)
    assert successes == [True, False] and lost.read_text() == before
    assert "| all | 1 of 2 | 50% | 9% to 91% |" in table(entries, successes)
    with pytest.raises(NavLensError, match="entries_sha256"):
        run_all("random", tmp_path, ENTRIES[:2], 1)
