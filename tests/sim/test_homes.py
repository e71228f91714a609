import hashlib
import subprocess
import sys
from collections import Counter
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from navlens.recordings.errors import NavLensError
from navlens.sim.labels import COLORS, OBJECTS, ROOMS
from navlens.sim.loading import load_scene
from scipy.ndimage import label

homes = st.integers(0, 2**31).map(lambda seed: load_scene(f"home:{seed}"))
ESSENTIALS = {
    "living room": {"sofa", "coffee table", "tv"},
    "kitchen": {"stove", "fridge", "sink", "counter"},
    "dining room": {"dining table", "chair"},
    "bedroom": {"bed", "nightstand", "wardrobe"},
    "bathroom": {"bathtub", "toilet", "sink"},
    "office": {"desk", "computer", "bookshelf"},
    "hallway": set(),
}
HUNG = {"painting", "mirror", "clock", "cabinet"}


def corners(home):
    return (np.array([item.position + side * item.size / 2 for item in home.items]) for side in (-1, 1))


@settings(max_examples=20)
@given(homes)
def test_rooms_hold_what_they_are_named_for(home):
    names = [room.name for room in home.rooms]
    assert 4 <= len(names) <= 10
    assert {"living room", "kitchen", "bedroom", "bathroom"} <= set(names) <= set(ROOMS)
    for index, name in enumerate(names):
        assert ESSENTIALS[name] <= {item.category for item in home.items if item.room == index}


@settings(max_examples=20)
@given(homes)
def test_nothing_overlaps_floats_or_pierces_a_wall(home):
    lows, highs = corners(home)
    shared_m = (np.minimum(highs[:, None], highs) - np.maximum(lows[:, None], lows)).min(2)
    assert np.triu(shared_m, 1).max() < 0.02  # furniture stands in the pile of rugs
    for index, (item, low, high) in enumerate(zip(home.items, lows, highs, strict=True)):
        bounds = np.array(home.rooms[item.room].bounds)
        to_wall_m = min(*(low[::2] - bounds[:2]), *(bounds[2:] - high[::2])) - 0.05
        assert to_wall_m > -0.01
        on_another = ((np.abs(highs[:, 1] - low[1]) < 0.04) & (shared_m[index] > -0.01)).any()
        assert low[1] < 0.02 or on_another or (item.category in HUNG and to_wall_m < 0.02)


@settings(max_examples=20)
@given(homes)
def test_doorways_are_apart_and_joined_by_wide_aisles(home):
    for door in home.doors:
        assert 0.9 <= door.width_m <= 1.2
        assert tuple(home.room_at(door.center + np.outer((-0.3, 0.3), door.normal))) == door.rooms
    for a, b in combinations(home.doors, 2):
        assert not set(a.rooms) & set(b.rooms) or np.linalg.norm(a.center - b.center) > 2
    walkable = home.walkable
    cells = np.round((walkable.points - walkable.points.min(0))[:, ::2] / 0.05).astype(int)
    wide = np.zeros(cells.max(0) + 1, bool)
    wide[tuple(cells.T)] = walkable.clearance_m > 0.45 - 0.08  # rounding to cells takes up to 8 cm
    regions = label(wide, np.ones((3, 3)))[0][tuple(cells.T)]
    reached = {regions[walkable.index(door.center)] for door in home.doors}
    assert len(reached) == 1 and 0 not in reached


@settings(max_examples=20)
@given(homes)
def test_the_start_is_in_the_open_and_reaches_every_room(home):
    walkable = home.walkable
    assert walkable.clearance_m[walkable.index(home.start_position)] >= 0.45
    reached = np.isfinite(walkable.field(home.start_position).distances_m)
    assert set(home.room_at(walkable.points[reached])) == set(range(len(home.rooms)))


def test_homes_vary_and_nearly_every_item_can_be_walked_up_to():
    categories, colors, plans, gaps_m = Counter(), set(), set(), []
    for home in (load_scene(f"home:{seed}") for seed in range(16)):
        categories.update(item.category for item in home.items)
        colors.update(item.color for item in home.items)
        plans.add(home.rooms)
        gaps_m += [home.walkable.field(item).distances_m.min() for item in home.items[::3]]
    assert set(categories) == set(OBJECTS) and colors == set(COLORS) and len(plans) == 16
    assert np.mean(np.array(gaps_m) < 1) > 0.98


def test_homes_are_those_that_the_shipped_weights_were_trained_in():
    contents = [
        (home.rooms, [(item.category, item.color, item.room) for item in home.items])
        for home in (load_scene(f"home:{seed}") for seed in range(4))
    ]
    assert hashlib.sha256(repr(contents).encode()).hexdigest()[:12] == "90a52e53bfac"


def test_another_process_builds_the_same_mesh():
    script = (
        "import sys; from navlens.sim.loading import load_scene;"
        "sys.stdout.buffer.write(load_scene('home:5').mesh.vertices.tobytes())"
    )
    theirs = subprocess.run([sys.executable, "-c", script], capture_output=True, check=True).stdout
    assert theirs == load_scene("home:5").mesh.vertices.tobytes()


@pytest.mark.parametrize(
    "spec",
    ["", "home:", "home:-1", "home:1.5", "home:" + "9" * 5000, "castle", "a\0b.glb"],
    ids=lambda s: repr(s[:9]),
)
def test_an_unknown_scene_says_what_to_type(spec):
    with pytest.raises(NavLensError, match="home:SEED"):
        load_scene(spec)


@pytest.mark.parametrize("spec", ["home: 3", "Home:3", " HOME : 003 "])
def test_a_home_is_found_however_it_is_typed(spec):
    assert load_scene(spec) is load_scene("home:3")
