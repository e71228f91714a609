"""The named parts of a home."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Room:
    name: str
    bounds: tuple[float, float, float, float]  # x0, z0, x1, z1, on the centre lines of its walls


@dataclass(frozen=True, eq=False)
class Door:
    rooms: tuple[int, int]
    center: np.ndarray  # (3,) on the floor
    normal: np.ndarray  # (3,) unit, from the first room into the second
    width_m: float
    height_m: float


@dataclass(frozen=True, eq=False)
class Item:
    category: str
    color: str  # what a person would call it
    room: int
    position: np.ndarray  # (3,) the centre of its box
    size: np.ndarray  # (3,) axis-aligned
