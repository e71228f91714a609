"""Small things that make furniture look used. They stand at a point of the kit's frame."""

import math
from random import Random

from .paints import BRASS, OAK, STEEL, WHITE, Paint, accent, paint
from .parts import Kit, Vector

SIDES = (-1, 1)


def legs(kit: Kit, width: float, height: float, depth: float, finish: Paint, thick: float = 0.045) -> None:
    """Four tapered legs, just inside a rectangle."""
    for x in SIDES:
        for z in SIDES:
            at = (x * (width / 2 - thick), 0, z * (depth / 2 - thick))
            kit.box((thick * 0.7, height, thick * 0.7), at, finish, taper=1.5)


def fronts(
    kit: Kit, size: tuple[float, float], at: Vector, grid: tuple[int, int], finish: Paint, handle: Paint
) -> None:
    """Columns of doors, or rows of drawers, with handles. They add 4 cm in front of `at`."""
    (columns, rows), (x, y, z) = grid, at
    width, height = size[0] / columns, size[1] / rows
    for column in range(columns):
        for row in range(rows):
            middle, base = x + (column + 0.5) * width - size[0] / 2, y + row * height
            kit.box((width - 0.02, height - 0.02, 0.02), (middle, base + 0.01, z + 0.01), finish)
            if height > width:
                edge, length = middle + (width / 2 - 0.06) * (-1) ** column, min(0.22 * height, 0.28)
                grip = base + (0.06 if y > 1 else min(0.62 * height, 0.85))
                kit.box((0.022, length, 0.02), (edge, grip, z + 0.03), handle)
            else:
                kit.box((min(width / 3, 0.18), 0.022, 0.02), (middle, base + height / 2, z + 0.03), handle)


def leaves(kit: Kit, rng: Random, at: Vector, count: int, size: Vector, lean: tuple[float, float]) -> None:
    """Leaves that fan out from one point."""
    green = paint(rng, "green")
    for index in range(count):
        share = (index + 0.5) / count
        tilt, yaw = lean[0] + (lean[1] - lean[0]) * share, index * 2.4 + at[1] * 9
        length = size[1] * rng.uniform(0.8, 1)
        out, up = math.sin(tilt) * length / 2, (math.cos(tilt) - 1) * length / 2
        base = (at[0] + out * math.sin(yaw), at[1] + up, at[2] + out * math.cos(yaw))
        kit.add(
            "leaf", (size[0], length, size[2]), base, green.shade(rng.uniform(0.8, 1.12)), turn=(tilt, yaw, 0)
        )


def book_row(kit: Kit, rng: Random, width: float, at: Vector, tallest: float) -> None:
    x, end = at[0] - width / 2, at[0] + width / 2
    while (thick := rng.uniform(0.035, 0.065)) < end - x:
        cover = rng.choice((accent(rng).shade(0.85), accent(rng), Paint((232, 224, 204))))
        kit.box((thick - 0.003, tallest * rng.uniform(0.7, 1), 0.18), (x + thick / 2, at[1], at[2]), cover)
        x += thick


def book_pile(kit: Kit, rng: Random, at: Vector) -> None:
    for level in range(rng.randint(2, 3)):
        size = (0.22 - 0.02 * level, 0.03, 0.16 - 0.01 * level)
        kit.box(size, (at[0], at[1] + 0.03 * level, at[2]), accent(rng), turn=(0, rng.uniform(-0.3, 0.3), 0))


def vase(kit: Kit, rng: Random, at: Vector) -> None:
    glaze, (x, y, z) = rng.choice((WHITE, accent(rng))), at
    kit.ball((0.13, 0.16, 0.13), at, glaze)
    kit.cylinder(0.045, 0.08, (x, y + 0.14, z), glaze, taper=1.3)


def fruit_bowl(kit: Kit, rng: Random, at: Vector) -> None:
    x, y, z = at
    kit.cylinder(0.13, 0.06, at, rng.choice((WHITE, OAK)), taper=2)
    for dx, dz in ((-0.045, -0.02), (0.045, -0.02), (0, 0.05)):
        kit.ball(
            (0.08, 0.08, 0.08), (x + dx, y + 0.03, z + dz), paint(rng, rng.choice(("red", "orange", "green")))
        )


def candles(kit: Kit, rng: Random, at: Vector) -> None:
    for side in SIDES:
        x, height = at[0] + side * 0.05, rng.uniform(0.05, 0.1)
        kit.cylinder(0.06, height, (x, at[1], at[2]), BRASS, taper=0.4)
        kit.cylinder(0.025, 0.12, (x, at[1] + height, at[2]), WHITE)


def jars(kit: Kit, rng: Random, at: Vector) -> None:
    glaze = accent(rng)
    for x, height in ((at[0] - 0.06, 0.17), (at[0] + 0.06, 0.12)):
        kit.cylinder(0.1, height, (x, at[1], at[2]), glaze)
        kit.cylinder(0.105, 0.02, (x, at[1] + height, at[2]), OAK)


def pot(kit: Kit, rng: Random, at: Vector) -> None:
    finish, (x, y, z) = rng.choice((STEEL, accent(rng))), at
    kit.cylinder(0.2, 0.12, at, finish)
    kit.cylinder(0.21, 0.025, (x, y + 0.12, z), finish.shade(0.85), taper=0.3)
    kit.box((0.28, 0.015, 0.04), (x, y + 0.09, z), finish.shade(0.4))


def tap(kit: Kit, at: Vector, height: float) -> None:
    x, y, z = at
    kit.cylinder(0.035, height, at, STEEL.shade(0.85))
    kit.box((0.03, 0.028, 0.16), (x, y + height - 0.02, z + 0.07), STEEL.shade(0.85), 0.01)
    for side in SIDES:
        kit.cylinder(0.04, 0.045, (x + side * 0.08, y, z), STEEL.shade(0.85))


def basin(kit: Kit, size: Vector, at: Vector, rim: float, finish: Paint, inside: Paint) -> None:
    """Four rounded walls around a sunken surface."""
    (width, height, depth), (x, y, z) = size, at
    for side in SIDES:
        kit.box((width, height, rim), (x, y, z + side * (depth - rim) / 2), finish, rim * 0.45)
        kit.box((rim, height, depth), (x + side * (width - rim) / 2, y, z), finish, rim * 0.45)
    kit.box((width - rim, height * 0.7, depth - rim), at, inside)


def ornaments(kit: Kit, rng: Random, y: float, xs: tuple[float, ...], z: float = 0) -> None:
    """A different small thing at most of these places."""
    kit.label("clutter")
    for x, prop in zip(xs, rng.sample((book_pile, vase, candles, fruit_bowl), len(xs)), strict=True):
        if rng.random() < 0.8:
            prop(kit, rng, (x, y, z))
