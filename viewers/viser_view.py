"""The 3D view of one browser: a step of a recording as a Viser scene."""

from collections.abc import Set

import numpy as np
import trimesh
import viser
from viser.transforms import SO3

from ..recordings.geometry import forward
from ..recordings.schema import Action, Attention, Decision, Fate, Step, is_kept
from . import framing, palette
from .pictures import FloorPlan
from .reconstruction import CEILING_ABOVE_CAMERA_M, VOXEL_M
from .track import Track, finite
from .viser_nodes import Nodes

MOST_ATTENDED = 24  # of the window's tokens, and as many again of memory's
ATTENTION_RAYS = 5
MAX_PRUNED = 20_000  # the newest
BACKDROP_BRIGHTNESS = 0.78  # of the reconstruction, so that marks stand out against white walls
_UP = np.array([0.0, 1.0, 0.0])
_STANDING = trimesh.transformations.rotation_matrix(-np.pi / 2, (1, 0, 0))
_CUBE = trimesh.creation.box()
_BALL = trimesh.creation.icosphere(1)
_PERSON_PROFILE = (
    (0, 0),
    (0.13, 0),
    (0.22, 1.25),
    (0.2, 1.38),
    (0.05, 1.45),
    (0.12, 1.55),
    (0.1, 1.68),
    (0, 1.72),
)
_PERSON = trimesh.creation.revolve(np.array(_PERSON_PROFILE), sections=10, transform=_STANDING)


def style(server: viser.ViserServer) -> None:
    """Set what all browsers' scenes share."""
    server.gui.configure_theme(dark_mode=True, show_logo=False, show_share_button=False)
    server.scene.set_up_direction("+y")
    server.scene.configure_environment_map(None)
    server.scene.configure_default_lights(enabled=False, cast_shadow=False)
    server.scene.add_light_ambient("/ambient", intensity=1.0)
    server.scene.add_light_directional("/sun", intensity=1.6, position=(2, 6, 3))


class ViserView:
    def __init__(self, client: viser.ClientHandle) -> None:
        self._client = client
        self._nodes = Nodes(client.scene)
        # The page watches this node's position to learn which update the viewer has reached.
        self._stamp = client.scene.add_frame("/stamp", show_axes=False)
        client.camera.fov = framing.FOV

    def draw(
        self,
        track: Track,
        index: int,
        cloud: tuple[np.ndarray, np.ndarray],
        plan: FloorPlan | None,
        layers: Set[str],
        stamp: int,
    ) -> None:
        """Show a step. `layers` names those of `layers.LAYERS` to draw, and "follow" to move the camera."""
        step, (points, colors), nodes = track.recording.without_image(index), cloud, self._nodes
        truth, camera = step.truth, self._client.camera
        with self._client.atomic(), nodes.redrawing():
            if "reconstruction" in layers:
                nodes.points("reconstruction", points, colors * BACKDROP_BRIGHTNESS, VOXEL_M * 1.2, "square")
            if "plan" in layers and plan is not None:
                nodes.floor("plan", plan, track.true_path(0)[0, 1] - 0.2)  # under a floor estimated too low
            self._paths(track, step, layers)
            if step.decision is not None and step.decision.tokens is not None:
                self._tokens(track, step, step.decision, layers)
            if "actions" in layers:
                nodes.lines("actions", _plan_marks(track.plan(step)), palette.ACTION, 4)
            if "people" in layers and truth is not None and truth.people is not None:
                nodes.shapes("people", _PERSON, truth.people[:, :3], palette.PERSON)
            if "follow" in layers and (pose := track.pose(step)):
                camera.position, camera.look_at = framing.frame(pose[0], points, camera.aspect or 1.0)
                camera.up_direction = _UP
            self._stamp.position = (stamp, 0, 0)
        self._client.flush()

    def _paths(self, track: Track, step: Step, layers: Set[str]) -> None:
        hfov_deg = track.recording.header.hfov_deg
        if "true-path" in layers:
            path = track.true_path(step.index)
            self._nodes.lines("true-path", _segments(path + 0.12 * _UP), palette.TRUTH, 3.5)
            if step.truth is not None:
                pyramid = _view_pyramid(step.truth.world_from_camera, path[-1], hfov_deg)
                self._nodes.lines("true-camera", pyramid, palette.TRUTH, 1.5)
        if "estimated-path" in layers:
            path = track.estimated_path(step.index)
            dashes = _segments(path + 0.16 * _UP)  # so that colour is not all that tells the two apart
            dashes[:, 1] = dashes.mean(axis=1)
            self._nodes.lines("estimated-path", dashes, palette.ESTIMATE, 3.6)
            if (camera := track.estimated_camera(step)) is not None:
                pyramid = _view_pyramid(camera, path[-1], hfov_deg)
                self._nodes.lines("estimated-camera", pyramid, palette.ESTIMATE, 2)

    def _tokens(self, track: Track, step: Step, decision: Decision, layers: Set[str]) -> None:
        points, fates, nodes = track.token_points(step.index), track.recording.fates(step.index), self._nodes
        pose = track.pose(step)
        heights = points[:, 1] - (pose[0][1] if pose else 0.0)
        under_cut = heights < track.camera_height_m + CEILING_ABOVE_CAMERA_M
        kept, in_window = is_kept(fates), fates == Fate.WINDOW
        lifted = points + 0.1 * framing.AXES[2]  # clear of the surfaces that they lie on
        if "kept" in layers:
            nodes.points("kept", lifted[under_cut & kept & ~in_window], palette.KEPT, 0.065, "circle")
            nodes.points("window", lifted[under_cut & in_window], palette.KEPT, 0.03, "circle")
        if "pruned" in layers:
            nodes.points("pruned", lifted[under_cut & ~kept][-MAX_PRUNED:], palette.PRUNED, 0.06, "diamond")
        if "occupancy" in layers:
            centres, voxel_m = track.occupancy(step.index, under_cut & (heights > 0.25))
            turn = SO3.from_matrix(track.world_from_agent[:3, :3]).wxyz
            nodes.shapes("occupancy", _CUBE, centres, palette.OCCUPIED, voxel_m * 0.88, turn)
        if "attention" in layers and decision.attention is not None:
            self._attention(decision.attention, lifted, in_window, track.estimated_camera(step))
        if "goal" in layers and decision.goal_token is not None:
            for goal in finite(points[[decision.goal_token]]):
                head = goal + _UP * 0.5
                pin = np.concatenate(
                    [[(goal, head)], _ring(head + 0.18 * framing.AXES[1], 0.18, framing.AXES[1])]
                )
                nodes.lines("goal", pin, palette.GOAL, 3.5)

    def _attention(
        self, attention: Attention, points: np.ndarray, in_window: np.ndarray, camera: np.ndarray | None
    ) -> None:
        order = np.argsort(-attention.token_weights)
        ids, strengths = attention.token_ids[order], palette.strengths(attention.token_weights)[order]
        placed = np.isfinite(points[ids]).all(axis=1) & (strengths > 0.01)
        groups = (np.flatnonzero(placed & (in_window[ids] == side))[:MOST_ATTENDED] for side in (True, False))
        top = np.sort(np.concatenate(list(groups)))
        at, strengths = points[ids[top]], strengths[top]
        self._nodes.shapes(
            "attention", _BALL, at, palette.attention_colors(strengths), 0.03 + 0.09 * strengths**0.5
        )
        if camera is not None:
            rays = np.stack(np.broadcast_arrays(camera[:3, 3], at[:ATTENTION_RAYS]), axis=1)
            self._nodes.lines("attention-rays", rays, palette.ATTENTION, 1.2)


def _segments(path: np.ndarray) -> np.ndarray:
    """(N, 2, 3) line segments along a path, leaving out where it stands still."""
    return np.stack([path[:-1], path[1:]], axis=1)[(path[:-1] != path[1:]).any(axis=1)]


def _ring(centre: np.ndarray, radius_m: float, second_axis: np.ndarray) -> np.ndarray:
    angles = np.linspace(0, 2 * np.pi, 25)[:, None]
    return _segments(centre + radius_m * (np.cos(angles) * (1, 0, 0) + np.sin(angles) * second_axis))


def _plan_marks(plan: list[tuple[Action, np.ndarray, float]]) -> np.ndarray:
    """A chevron where each move ends, an arrow along the heading after a last turn, and a ring at a stop."""
    marks = [np.empty((0, 2, 3))]
    for number, (action, position, heading) in enumerate(plan, 1):
        at, last_turn = position + 0.2 * _UP, number == len(plan) and action in (Action.LEFT, Action.RIGHT)
        tip = at + forward(heading) * (0.65 if last_turn else 0.1)
        if action == Action.STOP:
            marks.append(_ring(at, 0.3, forward(0.0)))
        elif action == Action.FORWARD or last_turn:
            marks.append(np.array([(tip, tip - 0.2 * forward(heading + side)) for side in (-0.8, 0.8)]))
        if last_turn:
            marks.append(np.array([(at + 0.2 * forward(heading), tip)]))
    return np.concatenate(marks)


def _view_pyramid(world_from_camera: np.ndarray, foot: np.ndarray, hfov_deg: float) -> np.ndarray:
    """Segments of a camera's field of view, on a pole."""
    half = np.tan(np.radians(hfov_deg) / 2)
    local = 0.22 * np.array([(x * half, y * half * 0.75, 1) for x, y in ((-1, -1), (1, -1), (1, 1), (-1, 1))])
    eye = world_from_camera[:3, 3]
    corners = local @ world_from_camera[:3, :3].T + eye
    rim = np.stack([corners, np.roll(corners, 1, axis=0)], axis=1)
    return np.concatenate([rim, [(eye, end) for end in (*corners, foot)]])
