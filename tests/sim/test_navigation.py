import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from navlens.recordings.errors import NavLensError
from navlens.recordings.schema import Action
from navlens.sim.loading import load_scene
from navlens.sim.simulator import Body, Simulator

RXR = Body(turn_deg=30, radius_m=0.18, height_m=0.88, camera_height_m=0.88, hfov_deg=79, sliding=False)
CELL_M = 0.05
shares = st.floats(0, 1, exclude_max=True)


def point(home, share):
    return home.walkable.points[int(share * len(home.walkable.points))]


def length(path):
    return np.linalg.norm(np.diff(path, axis=0), axis=1).sum()


@pytest.mark.parametrize(("body", "edge_m", "geodesic_m"), [(Body(), 2.9, 4.87699), (RXR, 2.8, 5.09718)])
def test_edges_and_geodesics_match_habitat(partitioned_room, body, edge_m, geodesic_m):
    simulator = Simulator(load_scene(partitioned_room), body)
    for side in (-1, 1):
        assert simulator.walkable.snap(np.array([side * 3.5, 0, 0]))[0] == pytest.approx(
            side * edge_m, abs=1e-3
        )
    assert simulator.geodesic(np.array([-1, 0, 1]), np.array([-1, 0, 3])) == pytest.approx(
        geodesic_m, rel=0.01
    )


@pytest.mark.parametrize(
    ("sliding", "ends"), [(True, [(2.9, -0.17678), (2.9, -0.35355)]), (False, [(2.9, -0.1), (2.9, -0.1)])]
)
def test_a_blocked_step_ends_where_habitat_ends_it(partitioned_room, sliding, ends):
    simulator = Simulator(load_scene(partitioned_room), Body(sliding=sliding))
    simulator.reset(np.array([2.8, 0, 0]), math.radians(-45))
    for end in ends:
        simulator.step(Action.FORWARD)
        assert simulator.truth().position[::2] == pytest.approx(end, abs=1e-3)
        assert simulator.truth().collided and not simulator.truth().touched_person
    simulator.step(Action.LEFT)
    assert not simulator.truth().collided


@pytest.mark.parametrize(("turns", "end"), [(0, (0, 0, -0.25)), (6, (-0.25, 0, 0))])
def test_a_free_step_follows_habitats_axes(partitioned_room, turns, end):
    simulator = Simulator(load_scene(partitioned_room))
    simulator.reset(np.zeros(3), 0)
    for action in [Action.LEFT] * turns + [Action.FORWARD]:
        simulator.step(action)
    assert simulator.truth().position == pytest.approx(end, abs=1e-4)
    assert not simulator.truth().collided


@given(st.floats(-2.7, 2.7), st.floats(-3.7, 1.7))
def test_geodesics_over_open_floor_are_straight(partitioned_room, x, z):
    start, goal = np.array([x, 0, z]), np.array([0.31, 0, -1.02])
    field = load_scene(partitioned_room).walkable.field(goal)
    assert field.distance(start) == pytest.approx(math.dist(start, goal), rel=0.01, abs=0.02)
    assert field.distance(goal) < 1e-6


def test_there_is_no_way_into_a_sealed_room_or_off_the_floor(walled, tmp_path):
    walled(3, 4, 2.5, [(-3, 0, 1), (3, 2.5, 1.1)]).export(tmp_path / "sealed.ply")
    simulator, sealed = Simulator(load_scene(tmp_path / "sealed.ply")), np.array([0, 0, 3])
    assert (
        simulator.geodesic(np.zeros(3), sealed)
        == simulator.geodesic(np.zeros(3), np.array([9, 0, 0]))
        == math.inf
    )
    assert len(simulator.walkable.field(sealed).path(np.zeros(3))) == 1
    assert simulator.walkable.step(np.array([0, 0, 0.85]), np.array([0, 0, 1.6]))[2] < 1


@given(shares, shares, st.booleans())
def test_a_path_can_be_walked_and_is_as_long_as_the_distance(a, b, keep_clear):
    home = load_scene("home:3")
    start, goal = point(home, a), point(home, b)
    field = home.walkable.field(goal, keep_clear)
    path = field.path(start)
    assert path[0] == pytest.approx(start) and path[-1] == pytest.approx(goal)
    assert length(path) == pytest.approx(field.distance(start), rel=0.04, abs=0.08)
    assert length(field.path(start, max_m=1)) < 1.3
    for here, there in zip(path, path[1:], strict=False):
        assert math.dist(home.walkable.step(here, there), there) < 1e-3


@given(shares, st.floats(-math.pi, math.pi), st.booleans())
def test_a_step_stays_on_the_floor_and_goes_no_further_than_asked(share, heading, sliding):
    home = load_scene("home:3")
    start = point(home, share)
    target = start + 0.25 * np.array([math.cos(heading), 0, math.sin(heading)])
    end = home.walkable.step(start, target, sliding)
    assert home.walkable.snap(end) == pytest.approx(end, abs=1e-9)
    assert math.dist(start, end) < 0.25 + CELL_M / 2
    assert not home.walkable.is_clear(start, target) or end == pytest.approx(target, abs=1e-4)


def test_careful_paths_take_doorways_in_the_middle():
    home = load_scene("home:3")
    for door in home.doors:
        path = home.walkable.field(door.center + 0.8 * door.normal, keep_clear=True).path(
            door.center - 0.8 * door.normal
        )
        assert np.linalg.norm(path - door.center, axis=1).min() < 0.12


def test_an_item_is_not_near_from_behind_its_wall():
    home, checked = load_scene("home:0"), 0
    rooms = home.room_at(home.walkable.points)
    for item in home.items:
        straight_m = np.linalg.norm((home.walkable.points - item.position)[:, ::2], axis=1)
        behind = (rooms != item.room) & (straight_m < 0.6)
        if behind.any():
            doors_m = min(np.linalg.norm((door.center - item.position)[::2]) for door in home.doors)
            assert home.walkable.field(item).distances_m[behind].min() > 2 * doors_m - 1.2 - item.size.max()
            checked += doors_m > 1.5
    assert checked


def test_noise_has_the_stated_spread_and_repeats(partitioned_room):
    simulator = Simulator(load_scene(partitioned_room), noisy=True, seed=4)

    def walk():
        simulator.reset(np.zeros(3), 0)
        truths = [simulator.truth()]
        for action in [Action.FORWARD, Action.LEFT, Action.LEFT, Action.LEFT, Action.LEFT] * 60:
            simulator.step(action)
            truths.append(simulator.truth())
        return np.array([[*truth.position, truth.heading] for truth in truths])

    poses = walk()
    assert np.linalg.norm(np.diff(poses[:, :3], axis=0), axis=1)[::5].std() == pytest.approx(0.025, rel=0.3)
    assert np.degrees(np.diff(np.unwrap(poses[:, 3])))[1::5].std() == pytest.approx(1.5, rel=0.3)
    assert (walk() == poses).all()


@pytest.mark.parametrize(
    "misuse",
    [
        lambda simulator: simulator.step(6),
        lambda simulator: simulator.reset(np.array([0, np.nan, 0])),
        lambda simulator: simulator.reset(np.zeros(2)),
        lambda simulator: simulator.reset(heading=math.inf),
        lambda simulator: Body(radius_m=0),
        lambda simulator: Body(image_size=(320, 10**6)),
    ],
)
def test_impossible_requests_are_refused(misuse):
    with pytest.raises(NavLensError):
        misuse(Simulator(load_scene("home:3")))
