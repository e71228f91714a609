"""The 3D view of one browser: a step of a recording as a Viser scene."""

from collections.abc import Callable

import numpy as np
import trimesh
import viser

from ..recordings.geometry import forward
from ..recordings.schema import Action
from . import framing, occupancy, palette
from .focus import Focus
from .picking import Targets, pick
from .reconstruction import VOXEL_M
from .space import Space
from .trails import segments, trail
from .viser_nodes import CUBE, UP, Nodes, ring
from .viser_tokens import draw_tokens

BACKDROP_BRIGHTNESS = 0.78  # of the reconstruction, so that marks stand out against white walls
TRAIL_STEPS = 10  # behind a person
CAMERA_SPACING_M = 0.7
_STANDING = trimesh.transformations.rotation_matrix(-np.pi / 2, (1, 0, 0))
_TILE = trimesh.creation.box((1, 0.05, 1))
_PROFILE = (0, 0), (0.13, 0), (0.22, 1.25), (0.2, 1.38), (0.05, 1.45), (0.12, 1.55), (0.1, 1.68), (0, 1.72)
_PERSON = trimesh.creation.revolve(np.array(_PROFILE), sections=10, transform=_STANDING)
_NOTHING = np.empty((0, 3))


class ViserView:
    """`on_pick` is told of a click on a token, a voxel or a camera, with the token's id or the step."""

    def __init__(self, client: viser.ClientHandle, on_pick: Callable[[str, int], None]) -> None:
        self._client = client
        self._nodes = Nodes(client.scene)
        self.targets: list[Targets] = []
        # The page watches this node's position to learn which update the viewer has reached.
        self._stamp = client.scene.add_frame("/stamp", show_axes=False)
        client.camera.fov = framing.FOV

        @client.scene.on_click()
        def _(click: viser.SceneClickEvent) -> None:
            ray = np.array(click.ray_origin), np.array(click.ray_direction)
            if picked := pick(self.targets, *ray, client.camera.fov):
                on_pick(*picked)

    def draw(self, focus: Focus, space: Space, stamp: int) -> None:
        with self._client.atomic(), self._nodes.redrawing():
            self._space(focus, space)
            targets = self._paths(focus)
            if focus.decision.tokens is not None:
                targets += draw_tokens(self._nodes, focus)
            if "actions" in focus.look.layers:
                self._actions(focus)
            if "people" in focus.look.layers:
                self._people(focus)
            self._aim(focus, space.points)
            self.targets, self._stamp.position = targets, (stamp, 0, 0)
        self._client.flush()

    def _space(self, focus: Focus, space: Space) -> None:
        nodes, layers = self._nodes, focus.look.layers
        if "reconstruction" in layers:
            nodes.points(
                "cloud", space.points, space.colors * BACKDROP_BRIGHTNESS, space.voxel_m * 1.2, "square"
            )
        if "seen-people" in layers:
            nodes.points("seen-people", space.people, palette.PERSON, VOXEL_M * 1.2, "square")
        if "plan" in layers and space.plan is not None:
            nodes.floor(
                "plan", space.plan, focus.track.true_path(0)[0, 1] - 0.2
            )  # under a floor estimated low
        if space.true_points is not None:
            nodes.points("true-points", space.true_points, palette.TRUTH, 0.035, "circle")
        if space.global_points is not None:
            nodes.points("global-points", space.global_points, palette.ESTIMATE, 0.09, "diamond")
        if "occupancy" in layers and (cells := space.cells):
            edge_m = occupancy.CELL_M * 0.92
            nodes.shapes("occupied", CUBE, cells.centres(occupancy.OCCUPIED), palette.OCCUPIED, edge_m)
            nodes.shapes("free", _TILE, cells.centres(occupancy.FREE), palette.FREE, edge_m, opacity=0.5)
            nodes.shapes(
                "unknown", _TILE, cells.centres(occupancy.UNKNOWN), palette.UNKNOWN, edge_m, opacity=0.6
            )

    def _paths(self, focus: Focus) -> list[Targets]:
        nodes, track, step, layers = self._nodes, focus.track, focus.step, focus.look.layers
        hfov_deg, is_inside = track.recording.header.hfov_deg, focus.look.camera == "eye"
        if "true-path" in layers:
            path = track.true_path(step.index)
            nodes.lines("true-path", trail(path + 0.12 * UP), palette.TRUTH, 3.5)
            if step.truth is not None and not is_inside:
                pyramid = _view_pyramid(step.truth.world_from_camera, hfov_deg, path[-1])
                nodes.lines("true-camera", pyramid, palette.TRUTH, 1.5)
        relatives = [trail(path + 0.35 * UP) for path in (_NOTHING, *focus.relatives)]
        nodes.lines("relatives", np.concatenate(relatives), palette.BRANCH, 2.5)
        cameras = {}
        if "estimated-path" in layers:
            path = track.estimated_path(step.index)
            dashes = trail(path + 0.16 * UP)  # so that colour is not all that tells the two apart
            dashes[:, 1] = dashes.mean(axis=1)
            nodes.lines("estimated-path", dashes, palette.ESTIMATE, 3.6)
            if (camera := track.estimated_camera(step)) is not None and not is_inside:
                nodes.lines(
                    "estimated-camera", _view_pyramid(camera, hfov_deg, path[-1]), palette.ESTIMATE, 2
                )
                cameras[step.index] = camera
        if "cameras" in layers and (past := track.spaced_cameras(step.index - 1, CAMERA_SPACING_M)):
            pyramids = [_view_pyramid(camera, hfov_deg) for camera in past.values()]
            nodes.lines("cameras", np.concatenate(pyramids), palette.ESTIMATE, 1.2)
            cameras |= past
        centres = [camera[:3, 3] + 0.13 * camera[:3, 2] for camera in cameras.values()]
        return [Targets("camera", np.array([*cameras]), np.reshape(centres, (-1, 3)), 0.2)]

    def _actions(self, focus: Focus) -> None:
        samples, chosen = focus.trajectories
        if not len(samples):
            return self._nodes.lines("actions", _plan_marks(focus.track.plan(focus.step)), palette.ACTION, 4)
        self._nodes.lines(
            "samples", np.concatenate([segments(x + 0.18 * UP) for x in samples]), palette.MUTED, 1
        )
        self._nodes.lines("actions", segments(chosen + 0.2 * UP), palette.ACTION, 4)

    def _people(self, focus: Focus) -> None:
        """One who is walking has a trail."""
        recording, index = focus.track.recording, focus.step.index
        if focus.step.truth is None or (now := focus.step.truth.people) is None:
            return
        self._nodes.shapes("people", _PERSON, now[:, :3], palette.PERSON, opacity=0.55)
        truths = (
            recording.without_image(each).truth for each in range(max(index - TRAIL_STEPS, 0), index + 1)
        )
        places = [x.people[:, :3] for x in truths if x and x.people is not None and len(x.people) == len(now)]
        trails = [segments(path + 0.1 * UP) for path in (_NOTHING, *np.swapaxes(places, 0, 1))]
        self._nodes.lines("trails", np.concatenate(trails), palette.PERSON, 3)

    def _aim(self, focus: Focus, cloud: np.ndarray) -> None:
        camera, mode, track, step = self._client.camera, focus.look.camera, focus.track, focus.step
        eye = track.estimated_camera(step)
        eye = step.truth.world_from_camera if eye is None and step.truth else eye
        if mode == "free" or eye is None or (pose := track.pose(step)) is None:
            return
        aspect, fov = camera.aspect or 1.0, framing.FOV
        if mode == "eye":
            fov = 2 * np.arctan(np.tan(np.radians(track.recording.header.hfov_deg) / 2) / aspect)
            camera.position, camera.look_at = eye[:3, 3], eye[:3, 3] + 2 * eye[:3, 2]
        elif mode == "top":
            camera.position, camera.look_at = framing.frame(pose[0], cloud, aspect, framing.ABOVE, np.inf)
        else:
            camera.position, camera.look_at = framing.frame(pose[0], cloud, aspect)
        camera.up_direction, camera.fov = UP, fov


def _plan_marks(plan: list[tuple[Action, np.ndarray, float]]) -> np.ndarray:
    """A chevron where each move ends, an arrow along the heading after a last turn, and a ring at a stop."""
    marks = [np.empty((0, 2, 3))]
    for number, (action, position, heading) in enumerate(plan, 1):
        at, last_turn = position + 0.2 * UP, number == len(plan) and action in (Action.LEFT, Action.RIGHT)
        tip = at + forward(heading) * (0.65 if last_turn else 0.1)
        if action == Action.STOP:
            marks.append(ring(at, 0.3, forward(0.0)))
        elif action == Action.FORWARD or last_turn:
            marks.append(np.array([(tip, tip - 0.2 * forward(heading + side)) for side in (-0.8, 0.8)]))
        if last_turn:
            marks.append(np.array([(at + 0.2 * forward(heading), tip)]))
    return np.concatenate(marks)


def _view_pyramid(world_from_camera: np.ndarray, hfov_deg: float, *foot: np.ndarray) -> np.ndarray:
    """Segments of a camera's field of view, on a pole if it has a foot."""
    half = np.tan(np.radians(hfov_deg) / 2)
    local = 0.22 * np.array([(x * half, y * half * 0.75, 1) for x, y in ((-1, -1), (1, -1), (1, 1), (-1, 1))])
    eye = world_from_camera[:3, 3]
    corners = local @ world_from_camera[:3, :3].T + eye
    rim = np.stack([corners, np.roll(corners, 1, axis=0)], axis=1)
    return np.concatenate([rim, [(eye, end) for end in (*corners, *foot)]])
