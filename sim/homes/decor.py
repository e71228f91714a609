"""Plants, lamps, rugs and what hangs on walls. Each is drawn in a box of the given size, facing +Z."""

import math
from random import Random

from . import props
from .paints import BLACK, BRASS, BULB, OAK, WALNUT, WHITE, Paint, accent
from .parts import Kit, Vector
from .props import SIDES

CURTAIN_M = 0.24  # of a window's box, on each side


def plant(kit: Kit, rng: Random, size: Vector, main: Paint) -> None:
    width, height, _ = size
    rim, style = 0.3, rng.randrange(3)
    glaze = rng.choice(
        (WHITE, Paint((196, 116, 80)), Paint((88, 92, 100)), Paint((214, 192, 150), "fabric", 0.3))
    )
    kit.add("puck", (0.22, rim, 0.22), (0, 0, 0), glaze, 0.015, taper=1.4)
    kit.cylinder(0.26, 0.005, (0, rim, 0), WALNUT.shade(0.6))
    if style == 0:  # tall blades
        props.leaves(
            kit,
            rng,
            (0, rim - 0.03, 0),
            20,
            (0.15, height - rim, 0.07),
            (0.02, 0.2 * width / (height - rim) + 0.12),
        )
        props.leaves(kit, rng, (0, rim, 0), 9, (0.13, width * 0.62, 0.06), (0.45, 0.8))
        return
    kit.cylinder(0.04, height - rim - 0.25, (0, rim, 0), WALNUT, taper=0.6)
    if style == 1:  # broad leaves up a stem
        for tier in range(5):
            y = rim + 0.12 + tier * (height - rim - 0.42) / 4
            props.leaves(
                kit, rng, (0, y, 0), 7, (0.2, width * 0.54, 0.06), (0.25 if tier == 4 else 0.7, 1.25)
            )
        return
    for tier in range(3):  # a clipped tree
        across, y = width * (0.74 - 0.12 * tier), rim + (height - rim) * (0.42 + 0.2 * tier)
        kit.ball(
            (across * 0.85, across * 0.8, across * 0.85),
            (0, y - across * 0.4, 0),
            main.shade(0.75 + 0.08 * tier),
        )
        props.leaves(kit, rng, (0, y, 0), 22, (0.16, across * 0.66, 0.05), (0.2, 2.3))


def lamp(kit: Kit, rng: Random, size: Vector, main: Paint) -> None:
    width, height, _ = size
    shade, stem = min(height * 0.5, 0.34), rng.choice((BLACK, BRASS, WALNUT))
    if height > 1:
        kit.cylinder(0.28, 0.035, (0, 0, 0), stem, taper=0.8)
    else:
        kit.ball((0.14, 0.17, 0.14), (0, 0, 0), rng.choice((WHITE, main.shade(0.8))))
    kit.cylinder(0.035, height - shade, (0, 0.02, 0), stem)
    kit.cylinder(
        width,
        shade,
        (0, height - shade, 0),
        Paint(main.rgb, "pleats", 0, glow=True),
        taper=rng.choice((0.55, 0.7, 0.9)),
    )
    kit.lamp((0, height - shade / 2, 0), 0.16)


def ceiling_lamp(kit: Kit, rng: Random, size: Vector, main: Paint) -> None:
    width, height, _ = size
    if height < 0.3:
        kit.cylinder(width, 0.025, (0, height - 0.025, 0), BRASS)
        kit.add("puck", (width * 0.7, height - 0.025, width * 0.7), (0, 0, 0), BULB, 0.03, taper=1.3)
        return
    kit.cylinder(0.015, height - 0.2, (0, 0.2, 0), BLACK)
    kit.cylinder(width, 0.18, (0, 0.04, 0), main, taper=0.2)
    kit.ball((0.12, 0.12, 0.12), (0, 0, 0), BULB)


def rug(kit: Kit, rng: Random, size: Vector, main: Paint) -> None:
    kit.box(
        size, (0, 0, 0), main.shade(1.14).on(rng.choice(("diamond rug", "striped rug", "lattice rug")), 0)
    )


def _frame(kit: Kit, size: Vector, x: float, thick: float, finish: Paint) -> None:
    width, height, depth = size
    for side in SIDES:
        kit.box((thick, height, depth), (x + side * (width - thick) / 2, 0, 0), finish)
        kit.box((width - 2 * thick, thick, depth), (x, (side + 1) * (height - thick) / 2, 0), finish)


def painting(kit: Kit, rng: Random, size: Vector, main: Paint) -> None:
    _frame(kit, size, 0, 0.035, rng.choice((BLACK, OAK, WALNUT, BRASS)))
    kit.box((size[0] - 0.06, size[1] - 0.06, 0.01), (0, 0.03, -0.01), WHITE)
    width, height, style, cream = size[0] - 0.14, size[1] - 0.14, rng.randrange(3), Paint((250, 240, 214))
    kit.box((width, height, 0.004), (0, 0.07, -0.003), main.shade(1.3 if style == 0 else 1))
    if style == 0:  # mountains under a sun
        kit.disc(height * 0.24, 0.002, (rng.uniform(-0.3, 0.3) * width, 0.07 + height * 0.78, 0), cream)
        for layer, x in enumerate(rng.sample((-0.2, 0, 0.2), 3)):
            peak = (width * 0.6, height * (0.75 - 0.16 * layer), 0.002)
            kit.box(peak, (x * width, 0.07, 0.002 + 0.003 * layer), main.shade(1 - 0.2 * layer), taper=0.02)
        return
    for layer, tone in enumerate((main.shade(0.62), main.shade(1.45), cream, main.shade(0.8))):
        across = min(width, height) * (0.56 - 0.09 * layer)
        x, y = rng.uniform(-0.45, 0.45) * (width - across), 0.07 + rng.uniform(0.05, 0.95) * (height - across)
        if style == 1:
            kit.disc(across, 0.002, (x, y + across / 2, 0.003 * layer), tone)
        else:
            kit.box((across, across, 0.002), (x, y, 0.003 * layer), tone)


def mirror(kit: Kit, rng: Random, size: Vector, main: Paint) -> None:
    width, height, depth = size
    glass, frame = Paint((214, 228, 236), "glass", 0), main.shade(0.8)
    if width == height:
        kit.disc(width, depth - 0.01, (0, height / 2, -0.005), frame)
        kit.disc(width - 0.08, depth, (0, height / 2, 0.001), glass)
    else:
        _frame(kit, size, 0, 0.04, frame)
        kit.box((width - 0.06, height - 0.06, 0.01), (0, 0.03, 0), glass)


def clock(kit: Kit, rng: Random, size: Vector, main: Paint) -> None:
    width, _, depth = size
    kit.disc(width, depth - 0.02, (0, width / 2, -0.01), main)
    kit.disc(width * 0.66, depth - 0.015, (0, width / 2, -0.006), WHITE)
    marks = [(hour * math.pi / 2, 0.27, 0.06) for hour in range(4)]
    for angle, out, length in [*marks, (rng.uniform(0, 6.3), 0.09, 0.2), (rng.uniform(0, 6.3), 0.13, 0.28)]:
        at = (
            math.sin(angle) * out * width,
            (0.5 + math.cos(angle) * out - length / 2) * width,
            depth / 2 - 0.008,
        )
        kit.box((0.018, length * width, 0.006), at, BLACK, turn=(0, 0, -angle))


def coat_hooks(kit: Kit, rng: Random, size: Vector, main: Paint) -> None:
    width, height, depth = size
    kit.box((width, 0.09, 0.02), (0, height - 0.09, 0.01 - depth / 2), OAK, 0.006)
    for hook in range(3):
        x, drop = (hook - 1) * width / 3, rng.uniform(0.55, height - 0.06)
        kit.disc(0.035, depth, (x, height - 0.045, 0), BLACK)
        if hook != 1:
            cloth = accent(rng).shade(0.7).on("fabric", 0.5)
            kit.box((0.32, drop, depth - 0.01), (x, height - 0.06 - drop, 0), cloth, 0.036, taper=0.45)


def window(kit: Kit, rng: Random, size: Vector, main: Paint) -> None:
    """Stands just proud of its wall, with the view painted on its pane."""
    width, height, back = size[0] - 2 * CURTAIN_M, size[1] - 0.1, -size[2] / 2
    kit.frame = kit.frame.at(0, back + 0.02)
    _frame(kit, (width, height, 0.04), 0, 0.06, WHITE)
    view = Paint((255, 255, 255), rng.choice(("garden", "meadow")), 0, glow=True)
    kit.box((width - 0.1, height - 0.1, 0.01), (0, 0.05, -0.012), view)
    panes = 2 + (width > 1.45)
    for bar in range(1, panes):
        kit.box((0.04, height - 0.1, 0.03), ((bar / panes - 0.5) * width, 0.05, 0), WHITE)
    kit.box((width - 0.1, 0.035, 0.025), (0, height * 0.64, 0), WHITE)
    kit.box((width + 0.08, 0.04, 0.08), (0, 0, 0.02), WHITE, 0.01)
    kit.lamp((0, height / 2, 0.35), 0.17 * width)
    if main.texture != "fabric":
        kit.box((width + 0.04, 0.22, 0.03), (0, height - 0.18, 0.04), main.shade(1.5), 0.012)  # a blind
        return
    kit.box((size[0], 0.025, 0.025), (0, height + 0.06, 0.03), WALNUT)
    for side in SIDES:
        for fold in range(4):
            at = (side * (width / 2 - 0.02 + 0.07 * fold), 0, 0.025)
            kit.add("rod", (0.09, height + 0.06, 0.07), at, main.shade(1.42 + 0.1 * (fold % 2)))
