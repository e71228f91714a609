"""Floors, walls, ceilings, skirting and door frames."""

import math
from collections.abc import Sequence
from random import Random

from ..contents import Door, Room
from .paints import OAK, WALNUT, WHITE, Paint
from .parts import Frame, Kit
from .placement import CEILING_M, HALF_WALL_M, in_frame, walls

LINING_M = 0.02
CASING_M = 0.1
WALL_COLORS = (
    (244, 234, 214), (238, 226, 204), (212, 228, 212), (204, 222, 234), (242, 218, 204), (226, 222, 236),
    (246, 236, 196), (196, 220, 216), (232, 230, 226), (224, 212, 196),
)  # fmt: skip
TILE_COLORS = ((176, 214, 224), (186, 220, 204), (238, 240, 240), (236, 214, 200), (170, 196, 226))
PAPERS = (
    ("plaster", 1.3),
    ("stripes", 1.0),
    ("trellis", 1.1),
    ("sprigs", 1.1),
    ("plaster", 1.3),
    ("bricks", 1.3),
)
WOOD_COLORS = ((222, 182, 132), (198, 150, 104), (168, 122, 86), (224, 198, 160), (190, 166, 140))
STONE_COLORS = ((228, 224, 214), (196, 202, 206), (216, 178, 148), (200, 214, 214))
CARPET_COLORS = ((214, 202, 184), (182, 190, 200), (190, 198, 180))
FRAMES = (WALNUT, WALNUT.shade(1.12), OAK.shade(0.78), Paint((76, 84, 96)))


def build_shell(kit: Kit, rng: Random, rooms: Sequence[Room], doors: Sequence[Door]) -> None:
    boards = Paint(rng.choice(WOOD_COLORS), *rng.choice((("planks", 2.0), ("planks", 2.4), ("parquet", 1.8))))
    for index, room in enumerate(rooms):
        x0, z0, x1, z1 = room.bounds
        kit.frame = Frame((x0 + x1) / 2, (z0 + z1) / 2)
        kit.label("floor")
        kit.box((x1 - x0, 0.1, z1 - z0), (0, -0.1, 0), _flooring(rng, room.name, boards))
        kit.label("ceiling")
        kit.box((x1 - x0, 0.1, z1 - z0), (0, CEILING_M, 0), Paint((240, 240, 238)))
        _light(kit, x1 - x0, z1 - z0)
        bands = _wall_bands(rng, room.name)
        for kit.frame, length in walls(room):
            spots = [(*in_frame(kit.frame, *door.center[::2]), door) for door in doors if index in door.rooms]
            _wall(
                kit,
                length,
                sorted((x, door.width_m, door.height_m) for x, z, door in spots if abs(z) < 0.1),
                bands,
            )
    finish = rng.choice(FRAMES)
    for door in doors:
        _door_frame(kit, door, finish)


def _light(kit: Kit, width: float, depth: float) -> None:
    """Lights that hang unseen below the ceiling: one in a square room, two along a narrow one."""
    if max(width, depth) < 2 * min(width, depth):
        kit.lamp((0, 2.0, 0), 0.2 + 0.05 * min(width, depth))
        return
    for side in (-1, 1):
        kit.lamp((side * width / 4, 2.0, 0) if width > depth else (0, 2.0, side * depth / 4), 0.24)


def _flooring(rng: Random, room: str, boards: Paint) -> Paint:
    if room == "bathroom" or (room == "kitchen" and rng.random() < 0.85):
        return Paint(
            rng.choice(STONE_COLORS), rng.choice(("tiles", "tiles", "checks")), rng.uniform(1.1, 1.7)
        )
    if room in ("bedroom", "office") and rng.random() < 0.4:
        return Paint(rng.choice(CARPET_COLORS), "carpet", 1.5)
    return boards


def _wall_bands(rng: Random, room: str) -> list[tuple[float, float, Paint]]:
    """From what height to what height each finish goes."""
    wet = room in ("bathroom", "kitchen")
    paper = Paint(rng.choice(WALL_COLORS), *(PAPERS[0] if wet else rng.choice(PAPERS)))
    if wet:
        split, lower = 1.45, Paint(rng.choice(TILE_COLORS), rng.choice(("metro", "tiles")), 0.9)
    elif rng.random() < 0.35:
        split, lower = 0.92, rng.choice((WHITE, paper.shade(0.84))).on("panels", 1.4)
    else:
        return [(0, CEILING_M, paper)]
    return [(0, split, lower), (split, CEILING_M, paper)]


def _wall(
    kit: Kit,
    length: float,
    doorways: list[tuple[float, float, float]],
    bands: list[tuple[float, float, Paint]],
) -> None:
    """This room's half of a wall, around doorways given by their middle, width and height."""
    kit.label("wall")
    edges = [-length / 2 - HALF_WALL_M]
    for x, width, height in doorways:
        edges += [x - width / 2 - LINING_M, x + width / 2 + LINING_M]
        over = (width + 2 * LINING_M, CEILING_M - height - LINING_M, HALF_WALL_M)
        kit.box(over, (x, height + LINING_M, -HALF_WALL_M / 2), bands[-1][2])
    edges.append(length / 2 + HALF_WALL_M)
    for left, right in zip(edges[::2], edges[1::2], strict=True):
        width, x = right - left, (left + right) / 2
        for low, high, finish in bands:
            kit.box((width, high - low, HALF_WALL_M), (x, low, -HALF_WALL_M / 2), finish)
            kit.box((width, 0.035 if low else 0.11, 0.014), (x, low, 0.007), WHITE)
    kit.box((length, 0.07, 0.03), (0, CEILING_M - 0.07, 0.015), WHITE)


def _door_frame(kit: Kit, door: Door, finish: Paint) -> None:
    kit.frame = Frame(door.center[0], door.center[2], math.pi / 2 * abs(door.normal[0]))
    depth = 2 * HALF_WALL_M + 0.05
    kit.label("door frame")
    for side in (-1, 1):
        kit.box((CASING_M, door.height_m, depth), (side * (door.width_m + CASING_M) / 2, 0, 0), finish, 0.01)
    kit.box(
        (door.width_m + 2 * CASING_M + 0.04, CASING_M + 0.01, depth + 0.02),
        (0, door.height_m, 0),
        finish,
        0.01,
    )
    kit.label("floor")
    kit.box((door.width_m, 0.004, depth - 0.02), (0, 0, 0), OAK)
