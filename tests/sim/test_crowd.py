import math
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from navlens.recordings.errors import NavLensError
from navlens.recordings.geometry import forward, heading_of
from navlens.recordings.schema import Action
from navlens.sim.capsules import Capsules
from navlens.sim.crowd import MOST_PEOPLE, Crowd
from navlens.sim.figures import STRIDE_M, Stance, pose_figures
from navlens.sim.labels import CATEGORIES, COLORS
from navlens.sim.loading import load_scene
from navlens.sim.simulator import Simulator
from scipy.spatial.distance import cdist, pdist

homes = st.integers(0, 3).map(lambda seed: load_scene(f"home:{seed}"))
seeds = st.integers(0, 10**6)


def tracks(crowd, ticks):
    return np.array([crowd.poses(tick) for tick in range(ticks)])


def facing_someone_who_stands():
    """A simulator whose agent is about a metre from the only person."""
    home = load_scene("home:1")
    way = home.walkable.field(home.doors[-1].center, keep_clear=True).path(home.start_position)
    simulators = (Simulator(home, people=1, seed=seed, people_near=way) for seed in range(20))
    simulator = next(s for s in simulators if s.crowd.people[0].activity == "standing")
    them = simulator.crowd.poses(0)[0]
    spots = home.walkable.points[np.abs(np.linalg.norm(home.walkable.points - them[:3], axis=1) - 1.2) < 0.1]
    spot = next(spot for spot in spots if home.walkable.is_clear(spot, them[:3], 0.15))
    simulator.reset(spot, heading_of(them[:3] - spot))
    return simulator, them[:3]


@settings(max_examples=10)
@given(homes, seeds)
def test_people_keep_to_the_floor_and_clear_of_each_other(home, seed):
    crowd = Crowd(home, 6, seed, home.start_position)
    walked = tracks(crowd, 100)[..., :3]
    assert np.linalg.norm(walked[0] - home.start_position, axis=1).min() > 1.4
    assert min(pdist(places).min() for places in walked) > 0.4
    assert min(home.walkable.clearance_m[home.walkable.index(p)] for p in walked[::5].reshape(-1, 3)) > 0.15
    steps_m = np.linalg.norm(np.diff(walked, axis=0), axis=2)
    assert steps_m.max() < 0.25
    assert [person.activity == "walking" for person in crowd.people] == list(steps_m.sum(0) > 2)


@settings(max_examples=5)
@given(homes, seeds)
def test_poses_depend_only_on_the_seed_and_the_tick(home, seed):
    in_order, at_once, other = (Crowd(home, 4, s, home.start_position) for s in (seed, seed, seed + 1))
    late, walked = at_once.poses(59), tracks(in_order, 60)
    assert (walked[59] == late).all() and (walked[7] == at_once.poses(7)).all()
    assert (walked[0] != other.poses(0)).any()


def test_people_vary_cross_doorways_and_face_those_they_talk_to():
    home = load_scene("home:0")
    crowd = Crowd(home, 14, 1, home.start_position)
    assert {person.activity for person in crowd.people} == {"walking", "standing", "talking"}
    assert len({person.top_color for person in crowd.people}) == len(COLORS)
    assert np.ptp([person.height_m for person in crowd.people]) > 0.2
    assert max(len(set(rooms)) for rooms in home.room_at(tracks(crowd, 120)[..., :3]).T) >= 3
    talkers = crowd.poses(0)[[person.activity == "talking" for person in crowd.people]]
    for x, y, z, heading in talkers:
        assert cdist([(x, y, z) + 0.88 * forward(heading)], talkers[:, :3]).min() < 0.15


@settings(max_examples=10)
@given(homes, seeds)
def test_people_near_a_path_leave_it_passable(home, seed):
    way = home.walkable.field(home.doors[-1].center, keep_clear=True).path(home.start_position)
    crowd = Crowd(home, 3, seed, way[0], way)
    gaps_m = np.array([cdist(poses[:, :3], way).min(1) for poses in tracks(crowd, 40)])
    standing = [person.activity != "walking" for person in crowd.people]
    assert gaps_m[:, standing].min(initial=1) > 0.5
    assert gaps_m.min() < 2


def test_nobody_starts_on_the_agent_wherever_it_is_put():
    simulator = Simulator(load_scene("home:0"), people=5)
    for pose in simulator.truth().people:
        simulator.reset(pose[:3])
        assert cdist(simulator.truth().people[:, :3], [pose[:3]]).min() > 0.7


def test_walking_into_a_person_is_a_touch_and_does_not_pass_through():
    simulator, them = facing_someone_who_stands()
    assert not simulator.truth().touched_person
    for _ in range(5):
        simulator.step(Action.FORWARD)
        assert math.dist(simulator.truth().position, them) > 0.34
    assert simulator.truth().touched_person and simulator.truth().collided


def test_a_person_is_seen_where_the_truth_puts_them():
    simulator, them = facing_someone_who_stands()
    view = simulator.view(80, 60)
    assert view.category[30, 40] == CATEGORIES.index("person") and view.item[30, 40] == -1
    assert COLORS[view.color[30, 40]] == simulator.crowd.people[0].top_color
    assert view.depth_m[30, 40] == pytest.approx(math.dist(simulator.truth().position, them), abs=0.3)


def test_a_walker_keeps_a_foot_down_and_it_hardly_slips():
    home = load_scene("home:0")
    person = Crowd(home, 1, 0, home.start_position).people[0]
    lowest, walked = [], np.linspace(0, 2 * STRIDE_M, 61)
    for walked_m in walked:
        ends = pose_figures([person], [Stance(0, 0, -walked_m, 0, walked_m, 1)], 0).ends[0].reshape(-1, 4)
        assert (ends[:, 1] - ends[:, 3]).min() == pytest.approx(0)
        assert (ends[:, 1] + ends[:, 3]).max() == pytest.approx(person.height_m, abs=0.08)
        lowest.append(ends[(ends[:, 1] - ends[:, 3]).argmin(), 2])
    assert np.median(np.abs(np.diff(lowest))) < 0.5 * walked[1]


@given(st.tuples(*[st.floats(-0.5, 0.5)] * 3), st.floats(0.03, 0.15))
def test_rays_enter_a_capsule_on_its_surface(offset, radius):
    ends = np.array([(0, 0, 3, 0.1), (*np.add(offset, (0, 0, 3)), radius)])
    directions = np.ones((400, 3), np.float32)
    directions[:, :2] = np.random.default_rng(0).normal(0, 0.06, (400, 2))
    distances = np.full(400, 9, np.float32)
    capsule = Capsules(ends[None, None], np.zeros((1, 3)), np.zeros(1), np.zeros((0, 3)))
    rays, _, _ = capsule.cast(np.zeros(3), directions, distances)
    spheres = np.linspace(*ends, 400)
    outside_m = (cdist(directions[rays] * distances[rays, None], spheres[:, :3]) - spheres[:, 3]).min(1)
    assert len(rays) > 10 and np.abs(outside_m).max() < 0.01


@pytest.mark.parametrize("count", [-1, MOST_PEOPLE + 1])
def test_an_impossible_crowd_is_refused(count):
    with pytest.raises(NavLensError, match=f"0 to {MOST_PEOPLE}"):
        Simulator(load_scene("home:0"), people=count)


def test_a_room_too_small_for_the_crowd_says_so(walled, tmp_path):
    walled(1, 1, 2.5).export(tmp_path / "closet.ply")
    with pytest.raises(NavLensError, match="fewer"):
        Simulator(load_scene(tmp_path / "closet.ply"), people=4)


def test_people_walk_the_same_when_two_threads_ask_where_they_are():
    home = load_scene("home:1")
    alone, shared = (Crowd(home, 4, 0, home.start_position) for _ in range(2))
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(shared.poses, [200, 200]))
    np.testing.assert_array_equal(tracks(shared, 200), tracks(alone, 200))
