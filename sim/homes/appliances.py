"""Kitchens, bathrooms and screens. Each is drawn in a box of the given size, facing +Z, mostly in `main`."""

from random import Random

from . import props
from .paints import BLACK, OAK, STEEL, WALNUT, WATER, WHITE, Paint, accent
from .parts import Kit, Vector
from .props import SIDES

WORKTOP_M = 0.9
DARK_GLASS = Paint((46, 54, 66), "glass", 0)


def _base_unit(kit: Kit, rng: Random, size: Vector, main: Paint) -> None:
    """Units drawn from the same seed get the same worktop and handles."""
    width, _, depth = size
    top = rng.choice((WHITE.on("marble"), WHITE.on("marble"), OAK, Paint((92, 95, 102), "marble")))
    handle, columns = STEEL if sum(main.rgb) < 420 else BLACK, max(round(width / 0.45), 1)
    kit.box((width, 0.1, depth - 0.1), (0, 0, -0.05), main.shade(0.5))
    kit.box((width, 0.76, depth - 0.04), (0, 0.1, -0.02), main.shade(0.8))
    props.fronts(kit, (width, 0.58), (0, 0.1, depth / 2 - 0.04), (columns, 1), main, handle)
    props.fronts(kit, (width, 0.18), (0, 0.68, depth / 2 - 0.04), (columns, 1), main, handle)
    kit.box((width, 0.04, depth), (0, WORKTOP_M - 0.04, 0), top, 0.006)


def counter(kit: Kit, rng: Random, size: Vector, main: Paint) -> None:
    _base_unit(kit, rng, size, main)
    kit.label("clutter")
    rng = Random(kit.frame.x + 100 * kit.frame.z)
    rng.choice((props.jars, props.fruit_bowl, props.jars, props.pot))(kit, rng, (0, WORKTOP_M, -0.1))


def kitchen_sink(kit: Kit, rng: Random, size: Vector, main: Paint) -> None:
    _base_unit(kit, rng, size, main)
    props.basin(
        kit,
        (size[0] - 0.2, 0.035, 0.42),
        (0, WORKTOP_M - 0.01, 0.04),
        0.035,
        STEEL.shade(1.3),
        STEEL.shade(0.6),
    )
    props.tap(kit, (0, WORKTOP_M, 0.08 - size[2] / 2), 0.28)


def wall_cabinet(kit: Kit, rng: Random, size: Vector, main: Paint) -> None:
    width, height, depth = size
    kit.box((width, height, depth - 0.04), (0, 0, -0.02), main.shade(0.85))
    props.fronts(
        kit, (width, height), (0, 0, depth / 2 - 0.04), (max(round(width / 0.45), 1), 1), main, STEEL
    )


def stove(kit: Kit, rng: Random, size: Vector, main: Paint) -> None:
    width, _, depth = size
    front = depth / 2 - 0.04
    kit.box((width, WORKTOP_M - 0.02, depth - 0.04), (0, 0, -0.02), main, 0.012)
    kit.box((width - 0.02, 0.025, depth - 0.06), (0, WORKTOP_M - 0.02, -0.02), BLACK.shade(1.06), 0.008)
    kit.box((width, 0.12, 0.05), (0, WORKTOP_M - 0.02, 0.025 - depth / 2), main, 0.012)
    kit.box((width - 0.12, 0.42, 0.012), (0, 0.19, front), STEEL)
    kit.box((width - 0.16, 0.38, 0.02), (0, 0.21, front), DARK_GLASS)
    kit.box((width - 0.12, 0.03, 0.04), (0, 0.66, front + 0.02), STEEL, 0.012)
    for knob in range(4):
        kit.disc(
            0.055,
            0.03,
            ((knob - 1.5) * width / 5, 0.79, front + 0.015),
            BLACK if sum(main.rgb) > 350 else STEEL,
        )
        kit.cylinder(
            0.16, 0.015, ((knob % 2 - 0.5) * width / 2, WORKTOP_M, knob // 2 * 0.24 - 0.12), STEEL.shade(0.7)
        )
    kit.label("clutter")
    props.pot(kit, rng, (rng.choice(SIDES) * width / 4, WORKTOP_M + 0.015, 0.12))


def hood(kit: Kit, rng: Random, size: Vector, main: Paint) -> None:
    width, height, depth = size
    kit.box((width, 0.05, depth), (0, 0, 0), STEEL, 0.008)
    kit.box((width, 0.2, depth), (0, 0.05, 0), STEEL, taper=0.45)
    kit.box((width * 0.4, height - 0.1, depth * 0.7), (0, 0.1, -depth * 0.15), STEEL.shade(0.92))


def fridge(kit: Kit, rng: Random, size: Vector, main: Paint) -> None:
    width, height, depth = size
    split, side, front = height * rng.choice((0.36, 0.68)), rng.choice(SIDES), depth / 2 - 0.04
    rounding = rng.choice((0.015, 0.04))
    handle = STEEL if abs(sum(main.rgb) - 600) > 220 else BLACK.shade(1.2)
    kit.box((width - 0.04, 0.06, depth - 0.12), (0, 0, -0.04), BLACK)
    kit.box((width, height - 0.04, depth - 0.12), (0, 0.04, -0.06), main.shade(0.92), 0.02)
    for low, high, grip in ((0.06, split - 0.01, split - 0.4), (split + 0.01, height, split + 0.06)):
        kit.box((width, high - low, 0.08), (0, low, front - 0.04), main, rounding)
        kit.box((0.03, 0.34, 0.04), (side * (width / 2 - 0.08), grip, front + 0.02), handle, 0.012)
    for note in range(rng.randint(1, 3)):
        at = (-side * (0.2 - 0.11 * note), height - rng.uniform(0.25, 0.45), front)
        kit.box((0.08, 0.1, 0.006), at, accent(rng).shade(1.3), turn=(0, 0, rng.uniform(-0.2, 0.2)))


def trash_can(kit: Kit, rng: Random, size: Vector, main: Paint) -> None:
    width, height, _ = size
    shape = rng.choice(("puck", "bevelled box"))
    kit.add(shape, (width * 0.8, height - 0.07, width * 0.8), (0, 0, 0), main, 0.015, taper=1.18)
    kit.add(shape, (width * 0.97, 0.02, width * 0.97), (0, height - 0.08, 0), BLACK.shade(1.1), 0.004)
    kit.add(shape, (width, 0.06, width), (0, height - 0.06, 0), main.shade(1.12), 0.02, taper=0.85)
    kit.box((0.09, 0.02, 0.06), (0, 0.015, width / 2 - 0.03), STEEL)


def toilet(kit: Kit, rng: Random, size: Vector, main: Paint) -> None:
    """Narrower than its box, which leaves space for elbows."""
    width, (_, height, depth) = 0.43, size
    back = 0.1 - depth / 2
    kit.box((0.24, 0.38, depth - 0.22), (0, 0, -0.07), main.shade(0.94), 0.07)
    kit.add("puck", (0.24, 0.24, 0.32), (0, 0.15, 0.1), main, 0.03, taper=1.52)
    kit.add("puck", (width - 0.02, 0.04, depth - 0.2), (0, 0.39, 0.1), main, 0.015)
    kit.add("drum", (0.22, 0.004, 0.3), (0, 0.43, 0.11), WATER.shade(0.8))
    kit.box((width - 0.03, height - 0.4, 0.18), (0, 0.37, back), main, 0.03)
    kit.box((width, 0.04, 0.2), (0, height - 0.04, back), main, 0.015)
    kit.box((0.07, 0.02, 0.02), (-0.12, height - 0.11, back + 0.1), STEEL.shade(0.7))
    kit.cylinder(0.11, 0.1, (0.1, height, back), WHITE)


def bathtub(kit: Kit, rng: Random, size: Vector, main: Paint) -> None:
    width, height, depth = size
    lift = rng.choice((0, 0.1))
    if lift:
        props.legs(kit, width - 0.16, lift + 0.03, depth - 0.1, STEEL, 0.07)
    props.basin(kit, (width - 0.04, height - lift - 0.03, depth - 0.04), (0, lift, 0), 0.09, main, WATER)
    for side in SIDES:
        kit.box((width, 0.06, 0.12), (0, height - 0.06, side * (depth / 2 - 0.06)), WHITE, 0.028)
        kit.box((0.12, 0.06, depth), (side * (width / 2 - 0.06), height - 0.06, 0), WHITE, 0.028)
    kit.box((width - 0.2, 0.01, depth - 0.2), (0, height - 0.09, 0), WATER)
    x = rng.choice(SIDES) * width / 4
    props.tap(kit, (x, height, 0.06 - depth / 2), 0.16)
    kit.label("clutter")
    kit.cylinder(0.03, 1.35, (x, height + 0.1, 0.02 - depth / 2), STEEL.shade(0.85))
    kit.box((0.03, 0.03, 0.3), (x, height + 1.43, 0.16 - depth / 2), STEEL.shade(0.85))
    kit.cylinder(0.2, 0.04, (x, height + 1.39, 0.3 - depth / 2), STEEL.shade(0.85), taper=0.4)
    kit.box((0.34, 0.3, 0.14), (-x, height - 0.285, depth / 2 - 0.06), accent(rng).on("fabric", 0.5), 0.03)


def washbasin(kit: Kit, rng: Random, size: Vector, main: Paint) -> None:
    width, height, depth = size
    if sum(main.rgb) > 690 and rng.random() < 0.6:
        kit.add("puck", (0.26, height - 0.16, 0.24), (0, 0, -0.06), main, 0.02, taper=0.7)
    else:
        kit.box((width - 0.04, height - 0.14, depth - 0.06), (0, 0, -0.03), main.shade(0.85))
        props.fronts(kit, (width - 0.04, height - 0.22), (0, 0.06, depth / 2 - 0.06), (2, 1), main, STEEL)
    props.basin(kit, (width, 0.16, depth), (0, height - 0.16, 0), 0.08, WHITE, WATER.shade(1.3))
    props.tap(kit, (0, height, 0.045 - depth / 2), 0.15)
    kit.label("clutter")
    kit.cylinder(0.055, 0.11, (width / 2 - 0.06, height - 0.005, 0.05 - depth / 2), accent(rng))


def washing_machine(kit: Kit, rng: Random, size: Vector, main: Paint) -> None:
    width, height, depth = size
    front = depth / 2 - 0.04
    kit.box((width, height, depth - 0.04), (0, 0, -0.02), main, 0.02)
    kit.disc(0.44, 0.05, (0, 0.39, front), STEEL)
    kit.disc(0.33, 0.08, (0, 0.39, front), DARK_GLASS.shade(1.1))
    kit.box((width - 0.04, 0.008, 0.006), (0, height - 0.17, front), main.shade(0.6))
    kit.disc(0.075, 0.05, (0, height - 0.09, front), STEEL.shade(0.75))
    kit.box((0.14, 0.05, 0.008), (0.18, height - 0.115, front), DARK_GLASS)
    kit.label("clutter")
    for level in range(rng.randint(0, 3)):
        kit.box((0.32, 0.055, 0.26), (0.05, height + 0.055 * level, 0), accent(rng), 0.025)


def towel_rail(kit: Kit, rng: Random, size: Vector, main: Paint) -> None:
    width, height, depth = size
    kit.box((width, 0.025, depth - 0.02), (0, height - 0.05, -0.01), STEEL, 0.01)
    for side, drop in ((-1, height), (1, height * 0.75)):
        kit.box(
            (width * 0.4, drop, depth - 0.01),
            (side * width * 0.22, height - drop, 0.005),
            main.shade(1.25),
            0.02,
        )


def tv(kit: Kit, rng: Random, size: Vector, main: Paint) -> None:
    width, height, depth = size
    kit.box((width * 0.35, 0.02, depth), (0, 0, 0), main, 0.008)
    kit.box((0.1, 0.1, 0.03), (0, 0, -0.02), main)
    kit.box((width, height - 0.08, 0.045), (0, 0.08, 0), main.shade(0.7), 0.01)
    kit.box((width - 0.05, height - 0.13, 0.004), (0, 0.105, 0.023), DARK_GLASS)


def computer(kit: Kit, rng: Random, size: Vector, main: Paint) -> None:
    width, height, depth = size
    back = 0.09 - depth / 2
    kit.box((0.22, 0.015, 0.16), (0, 0, back), main, 0.006)
    kit.box((0.06, 0.16, 0.02), (0, 0, back - 0.02), main)
    kit.box((width, height - 0.1, 0.03), (0, 0.1, back), main, 0.01)
    kit.box(
        (width - 0.07, height - 0.19, 0.004),
        (0, 0.16, back + 0.016),
        Paint((104, 136, 170), "glass", 0, True),
    )
    kit.box(
        (width * 0.45, height * 0.36, 0.004), (-0.06, 0.21, back + 0.019), Paint((232, 236, 242), glow=True)
    )
    kit.box((0.4, 0.02, 0.14), (-0.05, 0, depth / 2 - 0.07), main.on("tiles", 0.14), 0.006)
    kit.ball((0.06, 0.035, 0.1), (width / 2 - 0.04, 0, depth / 2 - 0.07), rng.choice((main, WALNUT)))
