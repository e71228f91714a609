"""From what a user types to a scene."""

import os
import re
from functools import lru_cache
from pathlib import Path

from ..recordings.errors import NavLensError
from .homes.home import build_home
from .scene import Scene

MESH_SUFFIXES = (".glb", ".obj", ".ply")
COMPANION_SUFFIXES = (".mtl", ".png", ".jpg", ".jpeg")  # of an OBJ's materials

Stamp = tuple[int, int] | None  # when a file last changed and its size, if it is there


def load_scene(spec: str, up: str | None = "auto", radius_m: float = 0.1, height_m: float = 1.5) -> Scene:
    """The scene named by "home:SEED" or a mesh file, with its floor worked out for a body of this size.

    `up` says which axis of a mesh file points up: "y", "z", or "auto" to tell by its shape.
    """
    spec, up = str(spec), (up or "auto").lower()
    if up not in ("auto", "y", "z"):
        raise NavLensError(f"The up axis is auto, y or z, not {up!r}.")
    if (seed := home_seed(spec)) is not None:
        return _home(seed, radius_m, height_m)
    if not os.path.isfile(os.path.expanduser(spec)):
        raise NavLensError(
            f"There is no scene {spec[:200]!r}. Use home:SEED with a whole number, such as home:7, "
            "or the path of a GLB, OBJ or PLY file."
        )
    path = Path(spec).expanduser().absolute()
    if path.suffix.lower() not in MESH_SUFFIXES:
        raise NavLensError(f"{path.name} is not a GLB, OBJ or PLY file. Export the scene as one of those.")
    scene, stamps = _scan(path, up, radius_m, height_m)
    if any(_stamp(file) != stamp for file, stamp in stamps.items()):
        _scan.cache_clear()
        scene, _ = _scan(path, up, radius_m, height_m)
    return scene


def home_seed(spec: str) -> int | None:
    """The seed in "home:SEED", in any case and with any spaces, or None if that is not what `spec` is."""
    home = re.fullmatch(r"\s*home\s*:\s*([0-9]{1,18})\s*", spec, re.IGNORECASE)
    return int(home[1]) if home else None


_home = lru_cache(maxsize=4)(build_home)


@lru_cache(maxsize=2)
def _scan(path: Path, up: str, radius_m: float, height_m: float) -> tuple[Scene, dict[Path, Stamp]]:
    """The scene, and how each file stood that it was read from or that it lacked."""
    from .scans import open_scan  # trimesh takes a while to import, and homes do not need it

    stamps = {path: _stamp(path)}
    return open_scan(path, up, radius_m, height_m, lambda file: stamps.setdefault(file, _stamp(file))), stamps


def _stamp(path: Path) -> Stamp:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size
