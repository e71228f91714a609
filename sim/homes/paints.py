"""Colours and finishes. Every named colour has a few shades, all of which people would call by that name."""

from random import Random
from typing import NamedTuple

Rgb = tuple[float, float, float]


class Paint(NamedTuple):
    rgb: Rgb
    texture: str = ""
    tile_m: float = 1.0  # the texture's period; 0 fits it to the part
    glow: bool = False

    def shade(self, factor: float) -> Paint:
        """Darker below 1; above 1, that much of the way to white."""
        r, g, b = (c * factor if factor <= 1 else c + (255 - c) * (factor - 1) for c in self.rgb)
        return self._replace(rgb=(r, g, b))

    def on(self, texture: str, tile_m: float = 1.0) -> Paint:
        return self._replace(texture=texture, tile_m=tile_m)


SHADES: dict[str, tuple[Rgb, ...]] = {
    "red": ((200, 48, 48), (176, 38, 46), (214, 62, 54)),
    "orange": ((240, 132, 40), (234, 120, 44), (248, 146, 52)),
    "yellow": ((244, 208, 58), (236, 198, 50), (248, 220, 92)),
    "green": ((72, 150, 88), (54, 124, 80), (108, 168, 92)),
    "blue": ((58, 108, 192), (48, 84, 158), (88, 148, 214)),
    "purple": ((128, 78, 176), (108, 62, 150), (150, 104, 196)),
    "pink": ((242, 148, 182), (236, 126, 170), (246, 172, 196)),
    "brown": ((146, 98, 60), (116, 76, 50), (164, 114, 70)),
    "white": ((246, 246, 244), (242, 240, 234), (240, 243, 246)),
    "grey": ((142, 146, 152), (122, 126, 132), (160, 163, 167)),
    "black": ((44, 45, 50), (36, 36, 40), (50, 49, 52)),
}
BRIGHT = ("red", "orange", "yellow", "green", "blue", "purple", "pink")
WHITE, BLACK = Paint((246, 246, 244)), Paint((34, 35, 39))
LINEN = Paint((250, 247, 240), "fabric", 0.5)
STEEL, BRASS = Paint((188, 193, 199)), Paint((206, 168, 92))
OAK, WALNUT = Paint((204, 160, 110), "wood"), Paint((112, 76, 52), "wood")
WATER = Paint((176, 216, 232))
BULB = Paint((255, 246, 220), glow=True)


def paint(rng: Random, color: str, texture: str = "", tile_m: float = 1.0) -> Paint:
    lighter = rng.uniform(-6, 6)
    r, g, b = (min(channel + lighter, 255) for channel in rng.choice(SHADES[color]))
    return Paint((r, g, b), texture, tile_m)


def accent(rng: Random) -> Paint:
    """A soft bright colour for a small thing."""
    return paint(rng, rng.choice(BRIGHT)).shade(rng.uniform(1.0, 1.35))
