"""The world of a recording, simulated again. No agent is needed for that."""

from dataclasses import fields

import numpy as np

from ..recordings.errors import NavLensError
from ..recordings.recording import Recording
from ..recordings.schema import Header, Step, Truth
from ..sim.backend import Backend
from ..sim.body import Body
from ..sim.loading import load_scene
from ..sim.scene import Item
from ..sim.simulator import Simulator, View

VIEW_SIZE = 64, 48
SEEN_SHARE = 1 / 8  # of a patch, for it to count as showing an object


def same_world(recording: Recording) -> Simulator:
    """A simulator as it stood at the first step."""
    header, start = recording.header, recording.without_image(0).truth if len(recording) else None
    if header.simulator != "navlens" or start is None:
        raise NavLensError("Only an episode of the built-in simulator can be replayed, and this is not one.")
    sizes = {field.name: getattr(header, field.name) for field in fields(Body) if hasattr(header, field.name)}
    body = Body(**sizes, image_size=recording.image_size or Body.image_size)
    scene = load_scene(header.scene, up=header.up, radius_m=body.radius_m, height_m=body.height_m)
    near = np.array(header.reference_path) if header.reference_path else None
    simulator = Simulator(scene, body, header.people, header.seed, header.noisy, near)
    simulator.reset(start.position, start.heading)
    return simulator


def move(simulator: Backend, step: Step) -> None:
    """Do what a step did."""
    if step.velocity is None:
        simulator.step(step.action or 0)
    elif isinstance(simulator, Simulator):
        simulator.drive(*step.velocity)
    else:
        raise NavLensError("Only the built-in simulator has a unicycle body. Leave out --set control.")


def apply_changes(simulator: Simulator, header: Header) -> None:
    """Before each step: whatever a branch does to the world at that one."""
    if any(change.no_people and change.step == simulator.tick for change in header.changes):
        simulator.send_people_away()


def check_same(simulator: Simulator, recorded: Truth | None) -> None:
    now = simulator.truth()
    if recorded is None or _places(now).shape != _places(recorded).shape:
        is_same = False
    else:
        is_same = np.allclose(_places(now), _places(recorded), atol=1e-3)
    if not is_same:
        raise NavLensError(
            f"At step {simulator.tick} the simulator no longer gives what was recorded, so its scene or "
            "NavLens has changed since. Run the episode again, and use the new recording."
        )


def _places(truth: Truth) -> np.ndarray:
    return np.vstack([truth.position, *([] if truth.people is None else truth.people[:, :3])])


class World:
    """The ground truth that a recording leaves out, worked out as far as it is asked for."""

    def __init__(self, recording: Recording) -> None:
        self._recording, self._simulator = recording, same_world(recording)
        self.scene = self._simulator.scene
        self._views: list[View] = []

    def view(self, index: int) -> View:
        """True depth and labels."""
        recording, simulator = self._recording, self._simulator
        while len(self._views) <= index:
            if simulator.tick < len(self._views):
                move(simulator, recording.without_image(simulator.tick))
            apply_changes(simulator, recording.header)
            check_same(simulator, recording.without_image(simulator.tick).truth)
            self._views.append(simulator.view(*VIEW_SIZE, shaded=False))
        return self._views[index]

    def tokens_showing(self, item: int, index: int) -> np.ndarray:
        """The ids of the tokens up to a step whose patch truly shows one of the scene's items."""
        self.view(index)
        (rows, columns), (width, height) = self._recording.token_grid, VIEW_SIZE
        frame, y, x = np.argwhere([view.item == item for view in self._views[: index + 1]]).T
        ids, pixels = np.unique(
            (frame * rows + y * rows // height) * columns + x * columns // width, return_counts=True
        )
        return ids[pixels * rows * columns >= SEEN_SHARE * width * height] if rows else ids[:0]

    @property
    def goal(self) -> Item | np.ndarray | None:
        """That of a benchmark's or a data set's episode."""
        position = self._recording.header.goal_position
        if position is None:
            return None
        return next((x for x in self.scene.items if np.allclose(x.position, position)), np.array(position))

    def distance_m(self, goal: Item | np.ndarray, position: np.ndarray) -> float:
        if isinstance(goal, Item):
            return self.scene.walkable.field(goal).distance(position)
        return self._simulator.geodesic(position, goal)
