import colorsys
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from navlens.recordings.geometry import camera_pose, heading_of, pixel_rays, transform
from navlens.sim.homes.home import build_home
from navlens.sim.labels import CATEGORIES, COLORS
from navlens.sim.loading import load_scene
from navlens.sim.plan import WALL_RGB, floor_plan
from navlens.sim.raster import Raster
from navlens.sim.rendering import Camera
from navlens.sim.simulator import LOOK_DOWN, LOOK_UP, Simulator

HUES_DEG = {"red": 0, "orange": 27, "yellow": 48, "green": 125, "blue": 215, "purple": 272, "pink": 337}


def points_seen(simulator, view):
    rays = pixel_rays(*view.depth_m.shape, simulator.body.hfov_deg)
    return transform(simulator.truth().world_from_camera, rays * view.depth_m[..., None])


def test_depth_is_planar_and_zero_where_nothing_is_hit(partitioned_room):
    simulator = Simulator(load_scene(partitioned_room))
    simulator.reset(np.zeros(3), 0)
    view = simulator.view(64, 48)
    assert view.depth_m[24, [32, 12, 52]] == pytest.approx(4, abs=1e-3)
    assert view.depth_m[0, 32] == 0 and view.category[0, 32] == -1


def test_looking_down_tilts_the_camera_alone(partitioned_room):
    simulator = Simulator(load_scene(partitioned_room))
    simulator.reset(np.zeros(3), 0)
    simulator.step(LOOK_DOWN)
    assert simulator.view(65, 49, shaded=False).depth_m[24, 32] == pytest.approx(
        1.25 / np.sin(np.radians(30)), abs=1e-3
    )
    assert simulator.truth().heading == 0
    simulator.step(LOOK_UP)
    assert simulator.view(65, 49, shaded=False).depth_m[24, 32] == pytest.approx(4, abs=1e-3)


@pytest.mark.parametrize("seed", range(3))
def test_labels_depth_and_pose_agree_with_the_items(seed):
    simulator = Simulator(home := load_scene(f"home:{seed}"))
    view = simulator.view(160, 120, shaded=False)
    points = points_seen(simulator, view)
    assert view.rgb is None and view.depth_m.min() > 0
    assert len(seen := np.unique(view.item[view.item >= 0])) >= 5
    for index in seen:
        item, where = home.items[index], view.item == index
        assert (np.abs(points[where] - item.position) <= item.size / 2 + 1e-3).all()
        assert set(view.category[where]) == {CATEGORIES.index(item.category)}
        assert set(view.color[where]) == {COLORS.index(item.color)}
    assert np.abs(points[view.category == CATEGORIES.index("floor"), 1]).max() < 0.01
    assert (view.color[view.item < 0] == -1).all()


def test_things_have_the_colour_that_they_are_called():
    right = []
    for home in (load_scene(f"home:{seed}") for seed in range(3)):
        simulator, walkable = Simulator(home), home.walkable
        rooms = np.where(walkable.clearance_m > 0.4, home.room_at(walkable.points), -1)
        for index, item in enumerate(home.items):
            spots = walkable.points[rooms == item.room]
            spot = spots[np.abs(np.linalg.norm((spots - item.position)[:, ::2], axis=1) - 2).argmin()]
            simulator.reset(spot, heading_of(item.position - spot))
            view = simulator.view(80, 60)
            if item.color in HUES_DEG and (view.item == index).sum() > 40:
                pixels = view.rgb[(view.item == index) & (np.ptp(view.rgb, axis=2) > 25)] / 255
                hues = np.array([360 * colorsys.rgb_to_hsv(*pixel)[0] for pixel in pixels])
                right.append(np.median(np.abs((hues - HUES_DEG[item.color] + 180) % 360 - 180)) < 25)
    assert len(right) > 30 and np.mean(right) > 0.95


def test_edges_are_smoothed():
    simulator = Simulator(load_scene("home:0"))
    large = simulator.view(960, 720).rgb.astype(float)
    ideal = large.reshape(240, 3, 320, 3, 3).mean((1, 3))
    jagged, smooth = (
        (np.abs(rgb - ideal).max(2) > 30).mean() for rgb in (large[1::3, 1::3], simulator.observe())
    )
    assert smooth < jagged / 3


def test_the_floor_is_darker_beside_furniture():
    home = load_scene("home:1")
    light, walkable = home.mesh.look.light, home.walkable
    cells = np.round((walkable.points + (0, 0.05, 0) - light.origin) / light.spacing_m).astype(int)
    upward = light.levels[3][tuple(cells.T)]
    assert upward[walkable.clearance_m < 0.15].mean() < 0.9 * upward[walkable.clearance_m > 0.8].mean()


def test_threads_share_a_fresh_scene():
    home = build_home(2, radius_m=0.1, height_m=1.5)
    with ThreadPoolExecutor(3) as pool:
        pictures = list(pool.map(lambda _: Simulator(home).observe(), range(3)))
    assert all((picture == Simulator(load_scene("home:2")).observe()).all() for picture in pictures)


def test_the_plan_shows_walls_and_open_doorways_where_they_are():
    home = load_scene("home:0")
    plan = floor_plan(home)

    def is_wall(position):
        column, row = ((position[::2] - plan.origin_xz) / plan.metres_per_pixel).astype(int)
        return np.abs(plan.image[row, column] - np.array(WALL_RGB)).max() < 25

    for door in home.doors:
        assert not is_wall(door.center)
        assert is_wall(door.center + np.cross(door.normal, (0, 1, 0)) * (door.width_m / 2 + 0.2))


@pytest.mark.slow
def test_the_first_run_after_installing_renders_what_later_ones_do(tmp_path):
    """Numba compiles in the first and reads its cache in the second. A fork depends on equal pixels."""
    script = """if True:
        import zlib
        from navlens.sim.loading import load_scene
        from navlens.sim.simulator import Simulator
        simulator = Simulator(load_scene("home:7"), people=12)
        for action in [2] * 24 + [1] * 6:
            print(zlib.crc32(simulator.observe()), (simulator.view(64, 48).category == PERSON).any())
            simulator.step(action)
    """.replace("PERSON", str(CATEGORIES.index("person")))
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    first, second = (subprocess.check_output([sys.executable, "-c", script], env=environment) for _ in "12")
    assert first == second and b"True" in first


@given(st.integers(0, 2**32), st.sampled_from([0.05, 0.5, 5.0]), st.integers(1, 60), st.integers(1, 40))
def test_the_raster_finds_what_embree_finds_of_triangles_all_around_the_eye(seed, size_m, width, height):
    rng = np.random.default_rng(seed)
    corners = rng.normal(0, 2, (60, 1, 3)) + rng.normal(0, size_m, (60, 3, 3))
    mesh = replace(
        load_scene("home:0").mesh,
        vertices=corners.reshape(-1, 3).astype(np.float32),
        faces=np.arange(180, dtype=np.int32).reshape(-1, 3),
    )
    counts = rng.integers(0, 4, width * height)
    rows, columns = np.divmod(np.repeat(np.arange(width * height), counts), width)
    xs, ys = ((at + rng.random(len(at))).astype(np.float32) for at in (columns, rows))
    lens = np.array([(20, 0, width / 2), (0, 20, height / 2), (0, 0, 1)])
    rays = (np.column_stack([xs, ys, np.ones_like(xs)]) @ np.linalg.inv(lens).T).astype(np.float32)
    starts = np.append(0, counts.cumsum()).astype(np.int32)
    ours = Raster(mesh, np.zeros(3, np.float32), lens, (width, height)).cast(xs, ys, starts)
    theirs = mesh.cast(np.zeros_like(rays), rays)
    same = ours["primID"] == theirs["primID"]
    assert (~same).sum() <= 1  # on an edge
    for name in ("tfar", "u", "v"):
        hit = same & (ours["primID"] >= 0)
        assert ours[name][hit] == pytest.approx(theirs[name][hit], rel=5e-3, abs=5e-3)


def test_no_ray_slips_between_the_triangles_of_a_home():
    simulator = Simulator(load_scene("home:1"))
    for _ in range(24):
        simulator.step(2)
        assert simulator.view(320, 240, shaded=False).depth_m.min() > 0


@pytest.mark.parametrize("size", [(65, 49), (321, 241)])
def test_a_surface_at_eye_level_does_not_hide_what_the_middle_row_sees(size):
    corners = np.random.default_rng(0).uniform((-3, 1.25, -6), (3, 1.25, -2), (60, 3))
    wall = [(-99, -99, -8), (99, -99, -8), (0, 99, -8)]
    mesh = replace(
        load_scene("home:0").mesh,
        vertices=np.vstack([corners, wall]).astype(np.float32),
        faces=np.arange(63, dtype=np.int32).reshape(-1, 3),
    )
    for heading in np.linspace(-0.4, 0.4, 9):
        pose = camera_pose(np.array([0, 1.25, 0]), heading)
        depth_m = Camera(mesh, pose, size, 90).view(shaded=False).depth_m
        np.testing.assert_allclose(depth_m, -8 / (pixel_rays(*size[::-1], 90) @ pose[2, :3]), rtol=1e-4)
