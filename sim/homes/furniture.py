"""Seats, tables, beds and storage. Each is drawn in a box of the given size, facing +Z, mostly in `main`."""

import math
from random import Random

from . import props
from .paints import BLACK, BRASS, LINEN, OAK, STEEL, WALNUT, WHITE, Paint, accent
from .parts import Kit, Vector
from .props import SIDES


def sofa(kit: Kit, rng: Random, size: Vector, main: Paint) -> None:
    width, height, depth = size
    lift, arm, rounding = rng.choice((0.06, 0.14)), rng.uniform(0.13, 0.2), rng.choice((0.04, 0.09))
    props.legs(kit, width - 0.06, lift, depth - 0.06, rng.choice((OAK, WALNUT, BLACK)), 0.05)
    kit.box((width - 0.04, 0.31 - lift, depth - 0.05), (0, lift, -0.01), main.shade(0.88), 0.02)
    kit.box((width - 0.06, height - lift - 0.08, 0.18), (0, lift, 0.09 - depth / 2), main.shade(0.92), 0.05)
    for side in SIDES:
        kit.box(
            (arm, 0.62 - lift, depth - 0.02), (side * (width - arm) / 2, lift, 0), main.shade(0.95), rounding
        )
    inner = width - 2 * arm
    count = max(round(inner / 0.68), 1)
    for seat in range(count):
        x = (seat + 0.5) * inner / count - inner / 2
        kit.box((inner / count, 0.16, depth - 0.2), (x, 0.3, 0.1), main, 0.055)
        kit.box((inner / count, height - 0.44, 0.17), (x, 0.43, 0.24 - depth / 2), main, 0.07, (-0.18, 0, 0))
    pillow = rng.choice((LINEN, main.shade(1.45), accent(rng)))
    for side in SIDES if count > 1 else ():
        at = (side * (inner / 2 - 0.2), 0.45, 0.42 - depth / 2)
        kit.box((0.33, 0.3, 0.11), at, pillow, 0.055, (-0.35, -side * 0.35, 0))


def chair(kit: Kit, rng: Random, size: Vector, main: Paint) -> None:
    width, height, depth = size
    style, back = rng.randrange(3), 0.03 - depth / 2
    props.legs(kit, width, 0.42, depth, main if style < 2 else rng.choice((OAK, WALNUT)), 0.04)
    kit.box((width, 0.06, depth), (0, 0.41, 0), main, 0.02)
    if style == 2:
        kit.box((width - 0.02, height - 0.45, 0.06), (0, 0.45, back), main, 0.028, taper=0.92)
        return
    kit.box((width, 0.11, 0.04), (0, height - 0.11, back), main, 0.015)
    for x in (-1, 1) if style else (-1, -0.35, 0.35, 1):
        kit.box((0.04, height - 0.5, 0.03), (x * (width / 2 - 0.035), 0.45, back), main)
    if style:
        kit.box((width - 0.06, 0.08, 0.025), (0, 0.6, back), main)


def office_chair(kit: Kit, rng: Random, size: Vector, main: Paint) -> None:
    width, height, depth = size
    for spoke in range(5):
        yaw = spoke * 2 * math.pi / 5
        kit.box(
            (0.045, 0.03, 0.24), (0.12 * math.sin(yaw), 0.05, 0.12 * math.cos(yaw)), BLACK, turn=(0, yaw, 0)
        )
        kit.cylinder(0.05, 0.05, (0.22 * math.sin(yaw), 0, 0.22 * math.cos(yaw)), BLACK)
    kit.cylinder(0.055, 0.37, (0, 0.06, 0), STEEL)
    kit.box((width - 0.06, 0.1, depth - 0.04), (0, 0.42, 0.02), main, 0.045)
    kit.box((width - 0.08, height - 0.54, 0.09), (0, 0.54, 0.045 - depth / 2), main, 0.045, taper=0.88)
    kit.box((0.08, 0.16, 0.03), (0, 0.44, 0.04 - depth / 2), BLACK)
    for side in SIDES:
        kit.box((0.025, 0.2, 0.04), (side * (width / 2 - 0.025), 0.46, -0.03), BLACK)
        kit.box((0.05, 0.03, 0.26), (side * (width / 2 - 0.025), 0.66, 0), BLACK, 0.012)


def bench(kit: Kit, rng: Random, size: Vector, main: Paint) -> None:
    width, height, depth = size
    frame = rng.choice((OAK, WALNUT, BLACK))
    props.legs(kit, width - 0.04, height - 0.13, depth, frame, 0.05)
    kit.box((width - 0.04, 0.04, depth - 0.03), (0, height - 0.16, 0), frame)
    count = rng.randint(1, 3)
    for pad in range(count):
        kit.box(
            (width / count, 0.13, depth), (((pad + 0.5) / count - 0.5) * width, height - 0.13, 0), main, 0.045
        )


def _table(kit: Kit, rng: Random, size: Vector, main: Paint, oval: bool) -> None:
    width, height, depth = size
    frame, inset = rng.choice((main.shade(0.88), main.shade(0.88), BLACK)), 0.72 if oval else 0.95
    kit.add("puck" if oval else "bevelled box", (width, 0.05, depth), (0, height - 0.05, 0), main, 0.014)
    props.legs(kit, width * inset, height - 0.05, depth * inset, frame, 0.06)
    kit.box((width * inset - 0.09, 0.07, depth * inset - 0.09), (0, height - 0.12, 0), main.shade(0.85))


def coffee_table(kit: Kit, rng: Random, size: Vector, main: Paint) -> None:
    oval = rng.random() < 0.4
    _table(kit, rng, size, main, oval)
    if not oval:
        kit.box((size[0] * 0.88, 0.02, size[2] * 0.8), (0, 0.12, 0), main.shade(0.9))
    props.ornaments(kit, rng, size[1], (-0.2, 0.22))


def dining_table(kit: Kit, rng: Random, size: Vector, main: Paint) -> None:
    width, height, depth = size
    _table(kit, rng, size, main, oval=width < 1.3 and rng.random() < 0.6)
    props.ornaments(kit, rng, height, (0,))
    for x in seats_along(width):
        for side in SIDES:
            kit.cylinder(0.15, 0.02, (x, height, side * (depth / 2 - 0.17)), WHITE, taper=1.5)


def seats_along(width: float) -> list[float]:
    count = max(int(width / 0.62), 1)
    return [((seat + 0.5) / count - 0.5) * (width - 0.15) for seat in range(count)]


def desk(kit: Kit, rng: Random, size: Vector, main: Paint) -> None:
    width, height, depth = size
    side = rng.choice(SIDES)
    kit.box((width, 0.045, depth), (0, height - 0.045, 0), main, 0.012)
    kit.box((0.04, height - 0.045, depth - 0.06), (-side * (width / 2 - 0.05), 0, 0), main.shade(0.92))
    kit.box((width - 0.1, 0.3, 0.02), (0, height - 0.35, 0.06 - depth / 2), main.shade(0.85))
    x = side * (width / 2 - 0.22)
    kit.box((0.4, height - 0.045, depth - 0.08), (x, 0, -0.02), main.shade(0.85))
    props.fronts(
        kit, (0.4, height - 0.1), (x, 0.05, depth / 2 - 0.06), (1, 3), main, rng.choice((STEEL, BLACK))
    )
    kit.label("clutter")
    props.book_pile(kit, rng, (x + side * 0.05, height, 0.05))
    kit.cylinder(0.08, 0.1, (-x, height, 0.1), accent(rng))


def bed(kit: Kit, rng: Random, size: Vector, main: Paint) -> None:
    width, height, depth = size
    frame = rng.choice((OAK, WALNUT, main.shade(0.75), main.shade(0.75)))
    props.legs(kit, width - 0.06, 0.12, depth - 0.04, WALNUT, 0.07)
    kit.box((width - 0.06, 0.2, depth - 0.02), (0, 0.1, 0), frame, 0.02)
    kit.box((width, height - 0.1, 0.09), (0, 0.1, 0.045 - depth / 2), frame, rng.choice((0.02, 0.045)))
    kit.box((width - 0.1, 0.24, depth - 0.14), (0, 0.28, 0.01), LINEN, 0.06)
    kit.box(
        (width - 0.02, 0.36, depth - 0.62), (0, 0.21, 0.31), main.on(rng.choice(("quilt", "fabric"))), 0.08
    )
    kit.box((width, 0.32, 0.24), (0, 0.27, 0.7 - depth / 2), main.shade(1.55), 0.08)
    if rng.random() < 0.5:
        kit.box((width, 0.34, 0.4), (0, 0.245, depth / 2 - 0.36), main.shade(0.72), 0.08)
    for x in (-width / 4 + 0.02, width / 4 - 0.02) if width > 1.3 else (0,):
        kit.box((0.58, 0.14, 0.38), (x, 0.55, 0.29 - depth / 2), LINEN, 0.07, (0.45, 0, 0))


def _chest(kit: Kit, rng: Random, size: Vector, main: Paint, grid: tuple[int, int]) -> None:
    width, height, depth = size
    lift = rng.choice((0.05, 0.13))
    props.legs(kit, width - 0.02, lift, depth - 0.04, rng.choice((main.shade(0.7), WALNUT)), 0.05)
    kit.box((width - 0.03, height - lift - 0.03, depth - 0.04), (0, lift, -0.02), main.shade(0.84))
    kit.box((width, 0.035, depth), (0, height - 0.035, 0), main, 0.012)
    handle = rng.choice((BRASS, STEEL if sum(main.rgb) < 500 else BLACK))
    props.fronts(
        kit, (width - 0.06, height - lift - 0.06), (0, lift + 0.015, depth / 2 - 0.04), grid, main, handle
    )


def nightstand(kit: Kit, rng: Random, size: Vector, main: Paint) -> None:
    _chest(kit, rng, size, main, (1, 2))


def dresser(kit: Kit, rng: Random, size: Vector, main: Paint) -> None:
    _chest(kit, rng, size, main, (1 + (size[0] > 1.1), rng.randint(3, 4)))
    props.ornaments(kit, rng, size[1], (-size[0] / 3, size[0] / 3), 0.04)


def wardrobe(kit: Kit, rng: Random, size: Vector, main: Paint) -> None:
    _chest(kit, rng, size, main, (2 + (size[0] > 1.35), 1))


def tv_stand(kit: Kit, rng: Random, size: Vector, main: Paint) -> None:
    _chest(kit, rng, size, main, (rng.randint(2, 3), 1))


def cabinet(kit: Kit, rng: Random, size: Vector, main: Paint) -> None:
    _chest(kit, rng, size, main, (max(round(size[0] / 0.42), 2), 1))
    props.ornaments(kit, rng, size[1], (-size[0] / 3.4, size[0] / 3.4), 0.03)


def bookshelf(kit: Kit, rng: Random, size: Vector, main: Paint) -> None:
    width, height, depth = size
    kit.box((width - 0.02, height - 0.01, 0.02), (0, 0, 0.01 - depth / 2), main.shade(0.9))
    for side in SIDES:
        kit.box((0.045, height, depth), (side * (width - 0.045) / 2, 0, 0), main, 0.008)
    shelves = round(height / 0.38)
    pitch, inner = (height - 0.1) / shelves, width - 0.09
    kit.box((inner, 0.06, depth - 0.02), (0, 0, 0), main)
    for shelf in range(shelves + 1):
        y = 0.06 + shelf * pitch
        kit.box((inner, 0.04, depth - 0.01), (0, y, 0), main)
        if shelf < shelves:
            filled, side = inner * rng.uniform(0.45, 0.95), rng.choice(SIDES)
            props.book_row(kit, rng, filled, (side * (inner - filled) / 2, y + 0.04, 0.03), pitch - 0.11)
            if inner - filled > 0.3:
                rng.choice((props.vase, props.book_pile))(kit, rng, (-side * filled / 2, y + 0.04, 0.02))


def piano(kit: Kit, rng: Random, size: Vector, main: Paint) -> None:
    width, height, depth = size
    back, front = 0.17 - depth / 2, depth / 2
    kit.box((width - 0.03, height - 0.03, 0.32), (0, 0, back), main, 0.012)
    kit.box((width, 0.035, 0.34), (0, height - 0.035, back), main.shade(1.06), 0.012)
    kit.box((width - 0.03, 0.08, depth - 0.02), (0, 0.62, 0), main, 0.012)
    kit.box((width - 0.16, 0.035, 0.24), (0, 0.695, front - 0.145), WHITE)
    kit.box((width - 0.18, 0.025, 0.14), (0, 0.73, front - 0.2), WHITE.on("keys", 0.3))
    kit.box(
        (0.4, 0.26, 0.01), (0, 0.83, back + 0.19), Paint((250, 245, 228), "panels", 0.4), turn=(-0.15, 0, 0)
    )
    for side in SIDES:
        kit.box((0.07, 0.12, 0.28), (side * (width / 2 - 0.05), 0.68, front - 0.15), main, 0.025)
        kit.box((0.05, 0.62, 0.05), (side * (width / 2 - 0.07), 0, front - 0.07), main, taper=1.5)
        kit.box((0.035, 0.02, 0.1), (side * 0.06, 0.04, back + 0.2), BRASS)
    props.ornaments(kit, rng, height, (rng.uniform(-0.5, 0.5),), back + 0.02)


def fireplace(kit: Kit, rng: Random, size: Vector, main: Paint) -> None:
    width, height, depth = size
    stone, back, mouth = main.on("bricks", 0.95), -0.05, width * 0.54
    kit.box((width, 0.07, depth), (0, 0, 0), main.shade(0.75), 0.012)
    for side in SIDES:
        pier = (width - mouth) / 2 - 0.05
        kit.box((pier, 0.68, depth - 0.1), (side * (mouth + pier) / 2, 0.07, back), stone)
    kit.box((width - 0.1, height - 0.81, depth - 0.1), (0, 0.75, back), stone)
    kit.box((width, 0.07, depth - 0.04), (0, height - 0.07, -0.02), rng.choice((WHITE, WALNUT, OAK)), 0.015)
    kit.box((mouth, 0.68, 0.08), (0, 0.07, 0.04 - depth / 2), BLACK)
    for z in (-0.03, 0.07):
        kit.cylinder(0.09, 0.5, (0, -0.135, z), WALNUT, turn=(0, z * 3, math.pi / 2))
    for x, tall in ((-0.15, 0.26), (0.0, 0.42), (0.14, 0.31)):
        kit.add("leaf", (0.2, tall, 0.04), (x, 0.12, 0), Paint((255, 128, 32), glow=True))
        kit.add("leaf", (0.11, tall * 0.6, 0.03), (x, 0.13, 0.04), Paint((255, 220, 96), glow=True))
    kit.lamp((0, 0.35, depth / 2), 0.15)
    props.ornaments(kit, rng, height, (-width / 2.8, width / 2.8), 0.02)
