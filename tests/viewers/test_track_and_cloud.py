from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from navlens.agent.settings import Settings
from navlens.episodes.lab import Lab
from navlens.recordings.geometry import camera_pose
from navlens.recordings.recording import Recording
from navlens.recordings.schema import Decision, Header, Step
from navlens.viewers import framing
from navlens.viewers.focus import Focus
from navlens.viewers.occupancy import CELL_M, FREE, OCCUPIED, UNKNOWN, Occupancy
from navlens.viewers.reconstruction import VOXEL_M, Reconstruction
from navlens.viewers.track import DRIFT, Track
from navlens.viewers.trails import RECENT, segments, trail
from navlens.viewers.viser_tokens import voxels

ACTIONS = [2, 2, 1, 1, 3, 1, 1, 0]


def track_of(recording):
    track = Track(recording)
    track.catch_up()
    return track


def standing_before(*depths):
    """A camera that stands still, 1.25 m up and facing -Z, with these depth maps."""
    recording = Recording(Header())
    for index, depth in enumerate(depths):
        pose = camera_pose(np.zeros(3), 0)
        recording.append(Step(index, decision=Decision(depth_m=np.float32(depth), agent_from_camera=pose)))
    return track_of(recording)


def cloud_of(*depths):
    cloud = Reconstruction(standing_before(*depths))
    cloud.grow(len(depths) - 1)
    return cloud


def wall(box_m=4.0):
    depth = np.full((48, 64), 4.0)
    depth[20:40, 20:40] = box_m
    return depth


@pytest.mark.parametrize("heading", [0.0, 2.1, -0.7])
def test_exact_estimates_land_on_the_true_path_whichever_way_the_walk_starts(walk, heading):
    track = track_of(walk(ACTIONS, heading=heading))
    assert np.allclose(track.estimated_path(7), track.true_path(7), atol=1e-4)
    assert len(track.true_path(3)) == 4


def test_drift_is_shown_and_not_aligned_away(walk):
    drifting = Recording(Header())
    for step in walk(ACTIONS):
        pose = step.decision.agent_from_camera.copy()
        pose[0, 3] += 0.1 * step.index
        drifting.append(replace(step, decision=replace(step.decision, agent_from_camera=pose)))
    errors = [signals[DRIFT, "error"] for signals in track_of(drifting).signals]
    assert errors == pytest.approx(0.1 * np.arange(8), abs=1e-4)


def test_the_plan_on_the_floor_is_where_those_actions_lead(walk):
    recording = walk(ACTIONS)
    assert not any(step.truth.collided for step in recording)
    _, position, heading = track_of(recording).plan(recording[1])[-1]
    assert np.allclose(position, recording[5].truth.position, atol=1e-4)
    assert np.cos(heading - recording[5].truth.heading) == pytest.approx(1)
    assert [action for action, *_ in track_of(recording).plan(recording[6])] == [1, 0]


def test_occupied_voxels_hold_their_tokens(walk):
    track = track_of(walk(ACTIONS, heading=0.6))
    focus = Focus(track, track.recording[0], Lab(track.recording, Settings()).census(0))
    _, centres, edges_m = voxels(focus, focus.kept)
    distances = np.linalg.norm(focus.points[:, None] - centres, axis=2) / edges_m
    assert len(centres) < len(focus.points) and np.nanmax(distances.min(axis=1)) <= 3**0.5 / 2


def test_space_is_free_up_to_a_wall_and_unknown_behind_it():
    cells = Occupancy(standing_before(wall())).slice(0, 1.25)
    ahead = {x: -cells.centres(x)[abs(cells.centres(x)[:, 0]) < 0.2, 2] for x in (FREE, OCCUPIED, UNKNOWN)}
    assert ahead[OCCUPIED] == pytest.approx(4.0, abs=CELL_M) and len(ahead[OCCUPIED])
    assert len(ahead[FREE]) > 30 and ahead[FREE].max() < ahead[OCCUPIED].min() < ahead[UNKNOWN].max()


def test_a_passer_by_fades_from_the_occupancy():
    occupancy = Occupancy(standing_before(wall(box_m=2.0), wall(), wall(), wall()))
    nearest_m = [-occupancy.slice(step, 1.1).centres(OCCUPIED)[:, 2].max() for step in (0, 3)]
    assert nearest_m == pytest.approx([2.0, 4.0], abs=CELL_M)


def test_the_confidence_filter_drops_the_far_points_first():
    points, _ = cloud_of(wall(box_m=2.0)).at(0, confidence=0.6)
    assert set(np.round(-points[:, 2], 2)) == {2.0}


def test_no_point_flies_between_a_box_and_the_wall_behind_it():
    points, _ = cloud_of(wall(box_m=2.0)).at(0)
    assert set(np.round(-points[:, 2], 2)) == {2.0, 4.0}


def test_the_ceiling_is_cut_and_a_view_seen_again_adds_nothing():
    cloud = cloud_of(wall(), wall())
    points, _ = cloud.at(0)
    assert 1.25 < points[:, 1].max() < 1.8
    assert len(np.unique(np.floor(points / VOXEL_M), axis=0)) == len(points) == len(cloud.at(1)[0])


def test_someone_who_walks_away_leaves_no_trail_and_comes_back_on_rewinding():
    cloud = cloud_of(wall(box_m=2.0), wall())
    assert [(-cloud.at(step)[0][:, 2]).min().round(1) for step in (0, 1)] == [2.0, 4.0]


def test_depth_without_a_measurement_makes_no_points():
    assert not len(cloud_of(np.zeros((48, 64)), np.full((48, 64), np.nan)).at(1)[0])


def test_rewinding_shows_what_was_shown_live(walk):
    track = track_of(walk(ACTIONS))
    whole, early = Reconstruction(track), Reconstruction(track)
    whole.grow(7)
    early.grow(3)
    assert len(early.at(3)[0]) > 1000
    assert set(map(tuple, whole.at(3)[0])) == set(map(tuple, early.at(3)[0]))


@given(st.integers(0, 2**32 - 1), st.integers(0, 300), st.floats(0.4, 3))
def test_the_following_camera_always_has_the_agent_in_view(seed, count, aspect):
    rng = np.random.default_rng(seed)
    agent = rng.uniform(-50, 50, 3)
    eye, _ = framing.frame(agent, agent + rng.normal(rng.uniform(-4, 4, 3), 3, (count, 3)), aspect)
    x, y, behind = framing.AXES @ (agent - eye)
    assert max(abs(x) / aspect, abs(y)) < -behind * np.tan(framing.FOV / 2)


def test_a_trail_keeps_all_of_a_single_pass_and_does_not_grow_with_laps():
    angles = np.linspace(0, 2 * np.pi, 81)[:-1]
    lap = np.column_stack([3 * np.cos(angles), 0 * angles, 3 * np.sin(angles)])
    line = np.outer(np.arange(1000), (0.07, 0, 0.03))
    assert np.array_equal(trail(line), segments(line))
    few, many = (trail(np.tile(lap, (laps, 1))) for laps in (5, 50))
    assert np.array_equal(few, many) and np.array_equal(
        many[-RECENT:], segments(np.tile(lap, (5, 1)))[-RECENT:]
    )
    assert trail(lap[:1]).shape == trail(lap[:0]).shape == (0, 2, 3)
