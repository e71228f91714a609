import math
from dataclasses import replace
from itertools import islice

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from navlens.analysis.estimates import measure
from navlens.analysis.failures import GROUPS, diagnose
from navlens.analysis.moments import moments, parting_step
from navlens.recordings.runs import Result
from planted_faults import FAULTS, r2r_lessons
from planted_faults import measure as measure_faults

MOVES = {"n": (0, 0, -0.25), "s": (0, 0, 0.25), "e": (0.25, 0, 0), "w": (-0.25, 0, 0), "u": (0.2, 0.15, 0)}
SQUARE = "e" * 8 + "s" * 4 + "w" * 8 + "n" * 4


def path(moves):
    """A letter for each step: a direction, u for up the stairs, or a dot for none."""
    return np.cumsum([(0, 0, 0), *(MOVES.get(move, (0, 0, 0)) for move in moves)], axis=0).tolist()


def walked(moves, route="n" * 48, **fields):
    return measure([Result("1", path=path(moves), reference=path(route), goal=path(route)[-1], **fields)])[0]


def scored(ne=9.0, tl=8.0, osr=0.0, **fields):
    return Result("1", metrics={"sr": 0.0, "osr": osr, "ne": ne, "tl": tl}, **fields)


WALKS = [
    (walked("n" * 48), None, None),
    (walked("n" * 16), "stopped_short", 16),
    (walked("n" * 16 + "e" * 20), "wrong_turn", 16),
    (walked("n" * 16 + "s" * 12), "wrong_turn", 16),
    (walked("n" * 4 + "e" * 8 + "w" * 8 + "n" * 12 + "w" * 20), "wrong_turn", 32),  # the detour does not last
    (walked("n" * 16 + "u" * 20), "wrong_floor", 16),
    (walked("n" * 16 + SQUARE * 3), "loop", 16),
    (walked("n" * 16 + "." * 40), "stuck", 16),
    (walked("n" * 48 + "e" * 20), "reached_and_left", 48),
    (walked("n" * 48, stop_reason="max_steps"), "never_stopped", 48),
    (walked("n" * 16, stop_reason="max_steps"), "out_of_steps", 16),
    (walked("n" * 16 + "." * 40, stop_reason="max_steps", contacts=[50]), "hit_person", 16),
    (walked("n" * 16 + "e" * 20, stop_reason="gave_up"), "gave_up", 16),
    (walked("n" * 48, stop_reason="gave_up"), "gave_up", 48),
    (walked("n" * 16, stop_reason="unparsed"), "forced_stop", 16),
    (walked(".."), "stopped_at_start", 2),
]
SCORES = [
    (scored(ne=None, unreachable=True), "unreachable"),
    (scored(ne=None), "unexplained"),
    (scored(osr=1.0), "reached_and_left"),
    (scored(tl=0.25, steps=500, stop_reason="max_steps"), "stuck"),
    (scored(ne=5.0, tl=5.5, shortest_m=10.0), "stopped_short"),
    (scored(ne=5.0, shortest_m=6.0), "stopped_near"),
    (scored(shortest_m=6.0), "wrong_way"),
    (scored(), "stopped_far"),
]


@pytest.mark.parametrize(("result", "group", "step"), WALKS)
def test_a_walk_gets_its_group_and_its_departure(result, group, step):
    assert diagnose(result) == (group, step)


@pytest.mark.parametrize(("result", "group"), SCORES)
def test_scores_alone_give_a_group_and_no_step(result, group):
    assert diagnose(result) == (group, None)


def test_every_group_has_an_example_here_and_a_rule_in_the_manual(repository):
    assert {case[1] for case in WALKS + SCORES} - {None} == GROUPS.keys()
    manual = (repository / "docs" / "runs.md").read_text(encoding="utf-8")
    assert sorted(GROUPS, key=lambda group: manual.index(f"| `{group}` |")) == list(GROUPS)


def test_following_a_route_that_crosses_itself_is_no_loop():
    route = "n" * 8 + SQUARE + "n" * 40
    assert diagnose(walked(route[:34], route))[0] == "stopped_short"


@given(st.integers(4, 30), st.sampled_from("ews"), st.floats(-math.pi, math.pi), st.floats(-90, 90))
def test_a_wrong_turn_is_found_wherever_the_home_stands(step, way, angle, shift):
    result = walked("n" * step + way * 20)
    turn = np.array(
        [[math.cos(angle), 0, math.sin(angle)], [0, 1, 0], [-math.sin(angle), 0, math.cos(angle)]]
    )
    moved = {name: (getattr(result, name) @ turn + shift).tolist() for name in ("path", "reference", "goal")}
    assert diagnose(replace(result, **moved)) == ("wrong_turn", step)


@given(st.text("nnsewu.", max_size=80), st.text("nsewu", max_size=30))
def test_any_failure_has_one_group_and_moments_on_its_timeline(moves, route):
    result = walked(moves, route)
    group, step = diagnose(result)
    assert (group in GROUPS) == (result.estimates["sr"] == 0) == (step is not None)
    steps = [moment.step for moment in moments(result)]
    assert steps == sorted(steps) and steps[-1] == len(moves) and (step is None or step in steps)


def test_the_timeline_marks_departure_collisions_and_closest_approach():
    result = walked("n" * 16 + "e" * 20, collisions=[3, 20, 21, 22], stop_reason="gave_up")
    assert [(moment.step, moment.text) for moment in moments(result)] == [
        (3, "Collides"),
        (16, "Leaves the reference path"),
        (16, "Closest to the goal: 8.0 m in a straight line"),
        (20, "Collides for 3 steps"),
        (36, "Gives up"),
    ]


def test_two_walks_part_where_their_paths_do_and_not_their_clocks():
    quick, slow = walked("n" * 48), walked("." * 6 + "n" * 16 + "e" * 20)
    assert (parting_step(quick, slow), parting_step(slow, quick)) == ((16, 22), (22, 16))
    assert parting_step(quick, walked("..." + "n" * 48)) is None and parting_step(quick, scored()) is None


def test_faults_planted_in_real_walks_are_named_and_timed(shared_data):
    file = shared_data("r2r-ce/R2R_VLNCE_v1-3_preprocessed/val_unseen/val_unseen.json.gz")
    figures = measure_faults(islice(r2r_lessons(file), 0, None, 6), tries=10)
    for fault in FAULTS:
        assert figures[fault]["episodes"] > 250
        assert min(figures[fault]["group_right"], figures[fault]["step_within_3"]) >= 0.95, fault
