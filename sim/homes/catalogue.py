"""Every kind of thing that a home may hold: what it is called, its sizes and colours, and who draws it."""

# ruff: noqa: E501 (the table reads best with one row to a line)

import math
from collections.abc import Callable
from random import Random
from typing import NamedTuple

from . import appliances, decor, furniture
from .paints import BRIGHT, Paint, paint
from .parts import Frame, Kit, Vector

Range = tuple[float, float]
Box = tuple[float, float, float, float, float, float]  # x0, y0, z0, x1, y1, z1

CLOTH = (*BRIGHT, "red", "green", "blue", "grey", "grey", "brown", "white", "black")
TIMBER = ("brown", "brown", "brown", "white", "white", "black", "grey")
PAINTED = (*TIMBER, "blue", "green", "yellow", "red")
ENAMEL = ("white", "white", "grey", "grey", "black", "red", "blue")


class Kind(NamedTuple):
    category: str
    draw: Callable[[Kit, Random, Vector, Paint], None]
    width: Range
    height: Range
    depth: Range
    colors: tuple[str, ...]
    front_m: float = 0.0  # kept empty before it
    texture: str = ""  # brown things without one are wooden


KINDS = {
    "sofa": Kind("sofa", furniture.sofa, (1.7, 2.4), (0.82, 0.92), (0.88, 0.96), CLOTH, 0.4, "fabric"),
    "armchair": Kind("armchair", furniture.sofa, (0.8, 0.92), (0.84, 1.0), (0.78, 0.85), CLOTH, 0.45, "fabric"),
    "chair": Kind("chair", furniture.chair, (0.42, 0.46), (0.86, 0.98), (0.42, 0.44), (*PAINTED, "orange")),
    "office chair": Kind("chair", furniture.office_chair, (0.54, 0.58), (0.95, 1.1), (0.54, 0.56), CLOTH, 0, "fabric"),
    "bench": Kind("bench", furniture.bench, (0.95, 1.3), (0.44, 0.5), (0.34, 0.4), CLOTH, 0.6, "fabric"),
    "coffee table": Kind("coffee table", furniture.coffee_table, (0.9, 1.2), (0.38, 0.45), (0.5, 0.62), TIMBER),
    "dining table": Kind("dining table", furniture.dining_table, (1.4, 2.0), (0.74, 0.77), (0.85, 0.95), TIMBER),
    "kitchen table": Kind("dining table", furniture.dining_table, (0.85, 1.0), (0.74, 0.77), (0.8, 0.85), TIMBER),
    "desk": Kind("desk", furniture.desk, (1.25, 1.6), (0.74, 0.76), (0.62, 0.7), TIMBER),
    "bed": Kind("bed", furniture.bed, (1.1, 1.85), (0.95, 1.25), (2.0, 2.12), CLOTH, 0.6, "fabric"),
    "nightstand": Kind("nightstand", furniture.nightstand, (0.42, 0.5), (0.5, 0.58), (0.38, 0.42), PAINTED, 0.7),
    "dresser": Kind("dresser", furniture.dresser, (0.9, 1.35), (0.8, 0.98), (0.44, 0.5), PAINTED, 0.7),
    "wardrobe": Kind("wardrobe", furniture.wardrobe, (1.0, 1.6), (1.88, 2.0), (0.55, 0.6), PAINTED, 0.7),
    "tv stand": Kind("cabinet", furniture.tv_stand, (1.4, 1.8), (0.45, 0.55), (0.38, 0.44), TIMBER, 0.8),
    "cabinet": Kind("cabinet", furniture.cabinet, (0.85, 1.5), (0.78, 0.94), (0.34, 0.42), PAINTED, 0.7),
    "bookshelf": Kind("bookshelf", furniture.bookshelf, (0.8, 1.3), (1.45, 2.0), (0.3, 0.34), PAINTED, 0.7),
    "piano": Kind("piano", furniture.piano, (1.4, 1.5), (1.15, 1.28), (0.6, 0.62), ("black", "black", "brown", "white"), 0.8),
    "fireplace": Kind("fireplace", furniture.fireplace, (1.3, 1.6), (1.1, 1.25), (0.42, 0.48), ("red", "white", "grey"), 0.9),
    "counter": Kind("counter", appliances.counter, (0.5, 0.95), (0.9, 0.9), (0.62, 0.62), PAINTED, 0.85),
    "island": Kind("counter", appliances.counter, (1.2, 1.6), (0.9, 0.9), (0.7, 0.8), PAINTED, 0.85),
    "kitchen sink": Kind("sink", appliances.kitchen_sink, (0.8, 0.95), (0.93, 0.93), (0.62, 0.62), PAINTED, 0.85),
    "wall cabinet": Kind("cabinet", appliances.wall_cabinet, (0.6, 0.9), (0.55, 0.55), (0.34, 0.34), PAINTED),
    "stove": Kind("stove", appliances.stove, (0.62, 0.8), (1.0, 1.0), (0.62, 0.62), ENAMEL, 0.85),
    "hood": Kind("clutter", appliances.hood, (0.6, 0.6), (1.0, 1.0), (0.46, 0.46), ("grey",)),
    "fridge": Kind("fridge", appliances.fridge, (0.68, 0.88), (1.65, 1.92), (0.68, 0.72), ENAMEL, 0.85),
    "trash can": Kind("trash can", appliances.trash_can, (0.3, 0.36), (0.45, 0.65), (0, 0), (*ENAMEL, "green", "yellow"), 0.4),
    "toilet": Kind("toilet", appliances.toilet, (0.7, 0.8), (0.76, 0.82), (0.68, 0.7), ("white",), 0.6),
    "bathtub": Kind("bathtub", appliances.bathtub, (1.55, 1.8), (0.54, 0.6), (0.72, 0.8), ("white",) * 5 + ("blue", "green", "pink", "black"), 0.15),
    "washbasin": Kind("sink", appliances.washbasin, (0.58, 0.85), (0.84, 0.88), (0.44, 0.5), ("white", "white", *PAINTED), 0.65),
    "washing machine": Kind("washing machine", appliances.washing_machine, (0.6, 0.62), (0.85, 0.88), (0.6, 0.62), ("white", "white", "grey"), 0.6),
    "towel rail": Kind("clutter", appliances.towel_rail, (0.6, 0.75), (0.55, 0.65), (0.07, 0.07), BRIGHT, 0.3, "fabric"),
    "tv": Kind("tv", appliances.tv, (1.05, 1.35), (0.72, 0.82), (0.22, 0.22), ("black",), 0.8),
    "computer": Kind("computer", appliances.computer, (0.56, 0.66), (0.46, 0.52), (0.44, 0.44), ("black", "white", "grey")),
    "plant": Kind("plant", decor.plant, (0.55, 0.7), (0.95, 1.6), (0, 0), ("green",), 0.3),
    "floor lamp": Kind("lamp", decor.lamp, (0.4, 0.48), (1.45, 1.7), (0, 0), ("white", "white", *BRIGHT), 0.3),
    "table lamp": Kind("lamp", decor.lamp, (0.25, 0.29), (0.4, 0.48), (0, 0), ("white", "white", *BRIGHT)),
    "ceiling lamp": Kind("ceiling", decor.ceiling_lamp, (0.36, 0.46), (0.1, 0.12), (0, 0), ("white",)),
    "pendant": Kind("ceiling", decor.ceiling_lamp, (0.4, 0.5), (0.6, 0.6), (0, 0), ENAMEL),
    "rug": Kind("rug", decor.rug, (1.6, 2.3), (0.012, 0.012), (1.2, 1.6), (*BRIGHT, "red", "blue", "grey")),
    "painting": Kind("painting", decor.painting, (0.6, 1.2), (0.55, 0.8), (0.04, 0.04), BRIGHT, 0.7),
    "mirror": Kind("mirror", decor.mirror, (0.5, 0.7), (0.7, 0.85), (0.04, 0.04), ("grey",), 0.6),
    "clock": Kind("clock", decor.clock, (0.38, 0.48), (0, 0), (0.05, 0.05), ("black", "brown", "red", "blue", "green", "yellow"), 0.7),
    "coat hooks": Kind("clutter", decor.coat_hooks, (0.8, 0.9), (0.85, 0.9), (0.08, 0.08), ("brown",), 0.5),
    "window": Kind("window", decor.window, (1.5, 2.3), (1.3, 1.3), (0.08, 0.08), (*BRIGHT, "grey"), 0.65, "fabric"),
}  # fmt: skip


class Piece(NamedTuple):
    """One thing, chosen but not yet drawn. Pieces with the same seed get the same style."""

    kind: Kind
    size: Vector
    color: str
    main: Paint
    seed: int
    frame: Frame = Frame()

    def at(self, x: float, z: float, yaw: float = 0.0, y: float = 0.0) -> Piece:
        return self._replace(frame=Frame(x, z, yaw, y))

    def backed(self, x: float = 0.0, y: float = 0.0) -> Piece:
        """With its back to a wall that runs along the X axis."""
        return self.at(x, self.size[2] / 2 + (0.02 if y == 0 else 0), y=y)

    def within(self, frame: Frame) -> Piece:
        return self._replace(frame=frame.at(*self.frame))

    def box(self, front_m: float = 0.0) -> Box:
        """Its axis-aligned bounds, lengthened forwards by `front_m`."""
        (width, height, depth), (x, z, yaw, y) = self.size, self.frame.at(0, front_m / 2)
        sin, cos, depth = abs(math.sin(yaw)), abs(math.cos(yaw)), depth + front_m
        dx, dz = (width * cos + depth * sin) / 2, (width * sin + depth * cos) / 2
        return x - dx, y, z - dz, x + dx, y + height, z + dz


def choose(rng: Random, name: str, width: float = 0, depth: float = 0, like: Piece | None = None) -> Piece:
    """A random thing of a kind, finished `like` another if one is given. A range of 0 means as wide."""
    kind = KINDS[name]
    width = width or rng.uniform(*kind.width)
    size = (width, rng.uniform(*kind.height) or width, depth or rng.uniform(*kind.depth) or width)
    if like:
        return Piece(kind, size, like.color, like.main, like.seed)
    color = rng.choice(kind.colors)
    main = paint(rng, color, kind.texture or ("wood" if color == "brown" else ""), 0.6 if kind.texture else 1)
    return Piece(kind, size, color, main, rng.getrandbits(32))
