"""What the agent keeps of its own walk: obstacles, rooms and people."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from navlens.agent.dygeovln.concepts import Concepts
from navlens.agent.dygeovln.obstacles import RANGE_M, Obstacles
from navlens.agent.dygeovln.people import People, crowding
from navlens.agent.dygeovln.percept import Percept, Pose
from navlens.agent.dygeovln.rooms import Rooms
from navlens.agent.dygeovln.walk import IDLE_STEPS, MOST_TURNS, STUCK_STEPS, Walk
from navlens.agent.shapes import CELL, COLUMNS, DEPTH_SIZE, ROWS, TOKENS
from navlens.recordings.geometry import pixel_rays
from navlens.recordings.schema import Action

CONCEPTS = Concepts(("wall", "person"), ("red",), ("kitchen",))
RAYS, START = pixel_rays(*DEPTH_SIZE, 90), Pose(np.zeros(3), 0.0)


def ahead(metres, turn=0.0):
    return START.moved(np.array([metres, 0, turn]))


def test_a_wall_that_left_the_view_stays_in_the_scan():
    obstacles, turned = Obstacles(), ahead(0, math.pi / 2)
    obstacles.add(START, RAYS, np.full(DEPTH_SIZE, 1.0), np.zeros(DEPTH_SIZE, bool))
    obstacles.add(turned, RAYS, np.full(DEPTH_SIZE, 9.0), np.zeros(DEPTH_SIZE, bool))
    range_m, lane_m = obstacles.scan(turned)
    assert range_m[27] == pytest.approx(1.0, abs=0.01)  # to the right
    assert lane_m[9] == RANGE_M


def test_the_way_to_an_earlier_room_leads_through_its_doorways_and_coming_back_makes_no_new_room():
    rooms = Rooms()
    for metres in range(9):
        rooms.add(ahead(metres), 90)
        if metres in (3, 6):
            rooms.cross(ahead(metres))
    points = np.array([ahead(1).position + (2, 0, 0), ahead(9).position])
    first, hops = rooms.ways(points, np.array([0, 8]))
    assert hops.tolist() == [2, 0]
    np.testing.assert_allclose(first, [ahead(5.6).position, points[1]], atol=1e-6)
    rooms.cross(ahead(5.8, math.pi))
    assert (rooms.here, rooms.count) == (1, 3)


def show_person(people, distance_m):
    shares = np.zeros((ROWS, COLUMNS))
    shares[4:10, 8] = distance_m is not None
    people.add(START, RAYS, np.where(shares.repeat(CELL, 0).repeat(CELL, 1), distance_m or 0, 8.0), shares)


def test_someone_who_walks_up_is_forecast_to_be_in_the_way_and_is_forgotten_once_gone():
    people = People()
    for step in range(6):
        show_person(people, 4 - 0.2 * step)
    forecast = people.forecast(START)
    assert forecast.shape[1] == 1
    np.testing.assert_allclose(forecast[[0, 5], 0], [(3.1, -0.2), (2.1, -0.13)], atol=0.1)
    straight, aside = crowding(forecast, np.array([0, math.pi / 2]), np.array([2.0, 2.0]))
    assert straight > 0.2 and aside == 0
    for _ in range(3):
        show_person(people, None)
    assert people.forecast(START).shape[1] == 0


@given(st.lists(st.booleans(), min_size=MOST_TURNS + 1, max_size=MOST_TURNS + 1))
def test_it_can_neither_dither_nor_spin_for_ever(wishes):
    walk, turns = Walk(CONCEPTS), []
    empty = sight((0, 0, 0), 0)
    walk.advance(empty, 90, None)
    for wants_left in wishes:
        allowed = [turn for turn in (Action.LEFT, Action.RIGHT) if not walk.barred()[turn]]
        if allowed:
            turns.append(allowed[0 if wants_left else -1])
            walk.advance(empty, 90, turns[-1])
    assert len(turns) == min(MOST_TURNS, IDLE_STEPS - 1)
    assert np.count_nonzero(np.diff(turns)) <= 1
    assert not walk.barred()[Action.FORWARD]


def sight(motion, person):
    tokens = np.zeros((TOKENS, CONCEPTS.width))
    tokens[:, 1] = person
    return Percept(np.array(motion, float), np.full(DEPTH_SIZE, 5.0), tokens, np.ones(TOKENS))


def test_the_command_stands_in_for_vision_only_while_a_person_blocks_either_frame():
    walk, headings = Walk(CONCEPTS), []
    walk.advance(sight((0, 0, 0), 0), 90, None)
    for person in (0.2, 0.9, 0, 0):
        walk.advance(sight((0, 0, math.radians(1)), person), 90, Action.LEFT)
        headings.append(math.degrees(walk.pose.heading))
    assert headings == pytest.approx([1, 16, 31, 32])


@pytest.mark.parametrize("stride_m, is_stuck", [(0.0, True), (0.05, False)])
def test_it_is_stuck_after_long_on_one_spot_until_a_new_instruction(stride_m, is_stuck):
    walk = Walk(CONCEPTS)
    for _ in range(STUCK_STEPS):
        assert not walk.is_stuck
        walk.advance(sight((stride_m, 0, 0), 0), 90, Action.FORWARD)
    assert walk.is_stuck == is_stuck
    walk.restart()
    assert not walk.is_stuck


def test_after_idling_on_one_spot_it_must_walk_on_where_the_way_is_free():
    walk, still = Walk(CONCEPTS), sight((0, 0, 0), 0)
    for _ in range(IDLE_STEPS - 1):
        walk.advance(still, 90, None)
    assert not any(walk.barred()[:4])
    walk.advance(still, 90, None)
    assert [action for action in Action if not walk.barred()[action]] == [Action.FORWARD]
