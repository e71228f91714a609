"""Opens the built-in simulator or the user's Habitat, as one `Backend`."""

import numpy as np

from ..recordings.errors import NavLensError
from ..sim.backend import Backend
from ..sim.body import Body
from ..sim.habitat.backend import HabitatBackend
from ..sim.loading import load_scene
from ..sim.simulator import Simulator


def open_simulator(
    scene: str,
    body: Body,
    *,
    up: str = "auto",
    habitat: str | None = None,
    people: int = 0,
    seed: int = 0,
    noisy: bool = False,
    people_near: np.ndarray | None = None,
) -> Backend:
    """`habitat` is the Python interpreter that has habitat-sim, or None for the built-in simulator."""
    if habitat is None:
        world = load_scene(scene, up=up, radius_m=body.radius_m, height_m=body.height_m)
        return Simulator(world, body, people, seed, noisy, people_near)
    if people:
        raise NavLensError("People walk only in the built-in simulator. Leave out --people or --habitat.")
    assert not noisy, "only the built-in simulator errs"
    if up == "y":
        raise NavLensError("Habitat takes mesh files to be Z-up. Leave out --up or --habitat.")
    return HabitatBackend(habitat, scene, body, seed=seed)


def scene_warnings(simulator: Backend) -> list[str]:
    """What a mesh file names but lacks, such as a texture."""
    return list(simulator.scene.warnings) if isinstance(simulator, Simulator) else []
