"""A user's mesh as a scene: stood upright, with its floors found and a place to start."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from ..recordings.errors import NavLensError
from ..recordings.geometry import forward
from . import grid
from .floors import find_floors, voxelise
from .lighting import SPACING_M, even_light, light_lattice
from .mesh import Light, Mesh
from .mesh_files import Watch, read_mesh
from .navigation import Walkable
from .scene import Scene

STOREY_M = (2.0, 3.4)
LARGEST_LIT_M3 = 8000
Z_UP = np.array([[1, 0, 0], [0, 0, -1], [0, 1, 0]], np.float32)  # (x, y, z) to (x, z, -y), as Habitat does


def open_scan(path: Path, up: str, radius_m: float, height_m: float, watch: Watch) -> Scene:
    mesh, warnings = read_mesh(path, watch)
    up = _guess_up(mesh) if up == "auto" else up
    if up == "z":
        mesh = replace(mesh, vertices=mesh.vertices @ Z_UP, normals=mesh.normals @ Z_UP)
    mesh = replace(mesh, light=partial(_light, mesh.vertices, mesh.faces))
    floor = partial(find_floors, mesh.vertices, mesh.faces)
    try:
        walkable = Walkable(floor(height_m), radius_m)
    except NavLensError as error:
        raise NavLensError(f"{path.name}, with {up.upper()} up: {error}") from error
    position, heading = _open_view(mesh, walkable)
    return Scene(str(path), mesh, floor, walkable, height_m, position, heading, up=up, warnings=warnings)


def _guess_up(mesh: Mesh) -> str:
    """The axis that alone is one storey long, or else the one that gives the largest connected floor."""
    y_fits, z_fits = (STOREY_M[0] <= extent <= STOREY_M[1] for extent in np.ptp(mesh.vertices, axis=0)[1:])
    if y_fits != z_fits:
        return "y" if y_fits else "z"
    floors = (find_floors(vertices, mesh.faces, 1.8) for vertices in (mesh.vertices, mesh.vertices @ Z_UP))
    y_area, z_area = (
        np.bincount(grid.islands(grid.link(cells))).max() if len(cells) else 0 for cells in floors
    )
    return "z" if z_area > 1.1 * y_area else "y"


def _light(vertices: np.ndarray, faces: np.ndarray) -> Light:
    """Ambient occlusion for a modelled scene, told by its exactly square walls. Scans have their own."""
    a, b, c = vertices[faces.T]
    normals = np.abs(np.cross(b - a, c - a))
    areas = np.linalg.norm(normals, axis=1)
    modelled = areas[normals.max(1) > 0.9999 * areas].sum() > areas.sum() / 2
    if not modelled or np.prod(np.ptp(vertices, axis=0)) > LARGEST_LIT_M3:
        return even_light()
    voxels, corner = voxelise(vertices, faces, np.full(3, SPACING_M))
    clear = np.pad(voxels.transpose(0, 2, 1) == 0, 1, constant_values=True).astype(np.float32, order="C")
    return light_lattice(clear, (corner - 0.5) * SPACING_M, lamps=np.zeros((0, 4)))


def _open_view(mesh: Mesh, walkable: Walkable) -> tuple[np.ndarray, float]:
    """A roomy spot of the largest floor, enclosed if it can be, and the heading that sees furthest."""
    clearance_m = walkable.clearance_m * (walkable.islands == np.bincount(walkable.islands).argmax())
    spots = walkable.points[clearance_m >= min(0.6, clearance_m.max())]
    spots = spots[:: len(spots) // 200 + 1]
    headings = np.radians(np.arange(-180, 180, 15))
    directions = np.tile(np.array([forward(heading) for heading in headings], np.float32), (len(spots), 1))
    hits = mesh.cast((spots + (0, 1.2, 0)).astype(np.float32).repeat(len(headings), 0), directions)
    met = (hits["primID"] >= 0).reshape(len(spots), -1)
    seen_m = np.where(met, np.minimum(hits["tfar"], 6).reshape(met.shape), 1.5)
    ahead_m = np.average([np.roll(seen_m, shift, 1) for shift in range(-3, 4)], 0, (1, 2, 3, 3, 3, 2, 1))
    scores = ahead_m + 2 * met.mean(1, keepdims=True) - spots[:, 1:2]  # downstairs, for choice
    spot, heading = np.unravel_index(scores.argmax(), scores.shape)
    return spots[spot], float(headings[heading])
