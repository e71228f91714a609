"""What each kind of room holds, and how people arrange it. A recipe returns whether the essentials fitted."""

import math
from collections.abc import Callable

from .catalogue import Piece, choose
from .furniture import seats_along
from .parts import Frame
from .placement import CEILING_M, Floor, in_frame, near

SILL_M = 1.0


def _row(*pieces: Piece, gap: float = 0.0) -> list[Piece]:
    """Side by side along a wall."""
    x, row = -(sum(piece.size[0] + gap for piece in pieces) - gap) / 2, []
    for piece in pieces:
        row.append(piece.backed(x + piece.size[0] / 2))
        x += piece.size[0] + gap
    return row


def _on(base: Piece, piece: Piece) -> Piece:
    return piece.at(base.frame.x, base.frame.z, y=base.size[1])


def _add(
    floor: Floor, chance: float, name: str, cost: Callable[[Frame], float] | None = None
) -> Frame | None:
    """Perhaps stand one thing against a wall."""
    return floor.by_wall([choose(floor.rng, name).backed()], cost) if floor.rng.random() < chance else None


def _hang(floor: Floor, chance: float, name: str, over: Frame | None = None, middle_m: float = 1.6) -> None:
    if floor.rng.random() < chance:
        piece = choose(floor.rng, name)
        floor.by_wall(
            [piece.backed(y=middle_m - piece.size[1] / 2)], near(over) if over else floor.off_centre
        )


def _windows(floor: Floor, count: int, curtains: bool = True) -> None:
    window = choose(floor.rng, "window", width=0 if curtains else floor.rng.uniform(1.3, 1.8))
    window = window if curtains else window._replace(main=window.main.on(""))
    for _ in range(count):
        for width in (window.size[0], 1.3):
            narrowed = window._replace(size=(width, *window.size[1:]))
            if floor.by_wall([narrowed.backed(y=SILL_M)], floor.off_centre, outer=True):
                break


def _light(floor: Floor, name: str = "ceiling lamp", at: Frame | None = None) -> None:
    lamp = choose(floor.rng, name)
    floor.put([lamp.at(0, 0, y=CEILING_M - lamp.size[1])], at or floor.centre)


def _table_set(floor: Floor, name: str) -> list[Piece]:
    table, chair = choose(floor.rng, name), choose(floor.rng, "chair")
    out = (table.size[2] + chair.size[2]) / 2 + 0.01
    return [table] + [
        chair.at(x, z, yaw) for x in seats_along(table.size[0]) for z, yaw in ((-out, 0), (out, math.pi))
    ]


def _desk_set(floor: Floor) -> list[Piece]:
    desk = choose(floor.rng, "desk").backed()
    chair = choose(floor.rng, "office chair").at(
        0, desk.size[2] + 0.4, math.pi + floor.rng.uniform(-0.4, 0.4)
    )
    return [desk, _on(desk, choose(floor.rng, "computer")), chair]


def living_room(floor: Floor) -> bool:
    rng = floor.rng
    sofa, table = choose(rng, "sofa").backed(), choose(rng, "coffee table")
    middle = sofa.size[2] + 0.52 + table.size[2] / 2
    rug = choose(rng, "rug", sofa.size[0] + 0.3, rng.uniform(1.6, 1.9)).at(0, middle)
    lounge = floor.by_wall([sofa, table.at(0, middle), rug], floor.off_centre)
    if not lounge:
        return False
    stand = choose(rng, "tv stand").backed()

    def off_axis(spot: Frame) -> float:
        return abs(in_frame(lounge, spot.x, spot.z)[0]) + 2 * math.cos(spot.yaw - lounge.yaw)

    if not floor.by_wall([stand, _on(stand, choose(rng, "tv"))], off_axis):
        return False
    armchair, wanted = choose(rng, "armchair"), rng.choice((1, 1, 2))
    for side in rng.sample((-1, 1), 2):
        beside = armchair.at(side * (table.size[0] / 2 + 1.05), middle + 0.1, -side * math.pi / 2)
        wanted -= bool(wanted and floor.put([beside], lounge))
    _add(floor, 0.5, "fireplace", floor.off_centre)
    _windows(floor, rng.randint(2, 3))
    _add(floor, 0.85, "floor lamp", near(lounge))
    _add(floor, 0.4, "piano")
    _add(floor, 0.7, "bookshelf", floor.off_corner)
    _add(floor, 0.95, "plant", floor.off_corner)
    _add(floor, 0.35, "plant", floor.off_corner)
    _hang(floor, 0.9, "painting", lounge)
    _hang(floor, 0.45, "painting")
    _hang(floor, 0.3, "clock", middle_m=1.85)
    _light(floor)
    return True


def kitchen(floor: Floor) -> bool:
    rng = floor.rng
    unit, stove = choose(rng, "counter"), choose(rng, "stove")
    cooking = _row(unit, stove, choose(rng, "counter", like=unit))
    cooking += [
        choose(rng, "wall cabinet", base.size[0], like=unit).backed(base.frame.x, 1.48)
        for base in cooking[::2]
    ]
    cooking.append(choose(rng, "hood", stove.size[0]).backed(cooking[1].frame.x, CEILING_M - 1))
    hob = floor.by_wall(cooking, floor.off_corner)
    washing = _row(
        *rng.sample([choose(rng, "kitchen sink", like=unit), choose(rng, "counter", like=unit)], 2)
    )
    sink = hob and floor.by_wall(washing, near(hob))
    if not (hob and sink and _add(floor, 1, "fridge", near(hob))):
        return False
    _windows(floor, rng.randint(1, 2), curtains=False)
    if rng.random() < 0.3:
        floor.in_open([choose(rng, "island", like=unit)])
    else:
        floor.by_wall(
            [piece.within(Frame(0, 0.55, math.pi / 2)) for piece in _table_set(floor, "kitchen table")]
        )
    _add(floor, 0.85, "trash can", near(sink))
    if rng.random() < 0.6:
        floor.by_wall([choose(rng, "cabinet", like=unit).backed()], floor.off_centre)
    _add(floor, 0.15, "washing machine", near(sink))
    _add(floor, 0.5, "plant", floor.off_corner)
    _hang(floor, 0.7, "clock", middle_m=1.85)
    _hang(floor, 0.5, "painting")
    _light(floor)
    return True


def dining_room(floor: Floor) -> bool:
    rng, group = floor.rng, _table_set(floor, "dining table")
    rug = [choose(rng, "rug", group[0].size[0] + 0.7, 2.2)] if rng.random() < 0.6 else []
    table = floor.in_open(group + rug)
    if not table:
        return False
    _windows(floor, 2)
    sideboard = _add(floor, 0.9, "cabinet", floor.off_centre)
    _add(floor, 0.15, "fireplace", floor.off_centre)
    _add(floor, 0.15, "piano")
    _add(floor, 0.8, "plant", floor.off_corner)
    _add(floor, 0.35, "floor lamp", floor.off_corner)
    _hang(floor, 0.95, "painting", sideboard)
    _hang(floor, 0.4, "clock", middle_m=1.85)
    _hang(floor, 0.2, "mirror")
    _light(floor, "pendant", table)
    return True


def bedroom(floor: Floor) -> bool:
    rng = floor.rng
    bed, stand, lamp = choose(rng, "bed").backed(), choose(rng, "nightstand"), choose(rng, "table lamp")
    group = [bed]
    for side in rng.sample((-1, 1), rng.choice((1, 2, 2))):
        beside = stand.backed(side * ((bed.size[0] + stand.size[0]) / 2 + 0.08))
        group += [beside, _on(beside, lamp)]
    if rng.random() < 0.6:
        group.append(choose(rng, "rug", bed.size[0] + 0.9, 1.6).at(0, 1.9))
    head = floor.by_wall(group, floor.off_centre)
    if not (head and floor.by_wall([choose(rng, "wardrobe").backed()], floor.off_corner)):
        return False
    _windows(floor, rng.randint(1, 2))
    dresser = _add(floor, 0.8, "dresser", floor.off_centre)
    _hang(floor, 0.65, "mirror", dresser, 1.62)
    if rng.random() < 0.2:
        floor.by_wall(_desk_set(floor))
    _add(floor, 0.3, "armchair", floor.off_corner)
    _add(floor, 0.2, "bench")
    _add(floor, 0.4, "plant", floor.off_corner)
    _hang(floor, 0.8, "painting", head, 1.72)
    _hang(floor, 0.3, "painting")
    _hang(floor, 0.25, "clock", middle_m=1.85)
    _hang(floor, 0.3, "coat hooks", middle_m=1.35)
    _light(floor)
    return True


def bathroom(floor: Floor) -> bool:
    rng = floor.rng
    basin, mirror = choose(rng, "washbasin").backed(), choose(rng, "mirror")
    if rng.random() < 0.4:
        mirror = mirror._replace(size=(mirror.size[0], mirror.size[0], mirror.size[2]))
    tub = _add(floor, 1, "bathtub", floor.off_corner)
    if not (
        tub and floor.by_wall([basin, mirror.backed(y=1.15)], floor.off_centre) and _add(floor, 1, "toilet")
    ):
        return False
    _windows(floor, 1, curtains=False)
    _add(floor, 0.55, "washing machine", floor.off_corner)
    _add(floor, 0.5, "trash can", floor.off_corner)
    _hang(floor, 0.95, "towel rail", middle_m=1.15)
    if rng.random() < 0.7:
        floor.put([choose(rng, "rug", 0.9, 0.55).at(0, 1.15)], tub)
    _light(floor)
    return True


def office(floor: Floor) -> bool:
    desk = floor.by_wall(_desk_set(floor), floor.off_centre)
    if not (desk and _add(floor, 1, "bookshelf", floor.off_centre)):
        return False
    _windows(floor, floor.rng.randint(1, 2))
    _add(floor, 0.65, "trash can", near(desk))
    _add(floor, 0.4, "bookshelf", floor.off_corner)
    _add(floor, 0.5, "armchair", floor.off_corner)
    _add(floor, 0.5, "cabinet")
    _add(floor, 0.5, "floor lamp", floor.off_corner)
    _add(floor, 0.65, "plant", floor.off_corner)
    _hang(floor, 0.7, "painting", desk, 1.75)
    _hang(floor, 0.55, "clock", middle_m=1.85)
    if floor.rng.random() < 0.6:
        floor.in_open([choose(floor.rng, "rug")])
    _light(floor)
    return True


def hallway(floor: Floor) -> bool:
    length = max(floor.width, floor.depth)
    if floor.rng.random() < 0.7:
        floor.in_open([choose(floor.rng, "rug", min(length - 1.6, 3.6), 0.8)])
    _windows(floor, 1)
    _add(floor, 0.6, "bench", floor.off_corner)
    cabinet = _add(floor, 0.5, "cabinet", floor.off_corner)
    _add(floor, 0.6, "plant", floor.off_corner)
    _hang(floor, 0.5, "mirror", cabinet, 1.62)
    _hang(floor, 0.95, "painting")
    _hang(floor, 0.5, "painting")
    _hang(floor, 0.5, "coat hooks", middle_m=1.35)
    _hang(floor, 0.3, "clock", middle_m=1.85)
    for shift in (-length / 4, length / 4):
        _light(floor, at=floor.centre.at(*((shift, 0) if floor.width > floor.depth else (0, shift))))
    return True


RECIPES = {
    recipe.__name__.replace("_", " "): recipe
    for recipe in (living_room, kitchen, dining_room, bedroom, bathroom, office, hallway)
}
