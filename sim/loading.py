"""From what a user types to a scene."""

import re
from functools import lru_cache

from ..recordings.errors import NavLensError
from .homes.home import build_home
from .scene import Scene


def load_scene(spec: str, up: str | None = "auto", radius_m: float = 0.1, height_m: float = 1.5) -> Scene:
    """The scene named by "home:SEED", with its floor worked out for a body of this size."""
    if home := re.fullmatch(r"home:([0-9]{1,18})", spec):
        return _home(int(home[1]), radius_m, height_m)
    raise NavLensError(f"There is no scene {spec!r}. Use home:SEED with a whole number, such as home:7.")


_home = lru_cache(maxsize=8)(build_home)
