"""The agent's size, stride and camera."""

from dataclasses import dataclass

from ..recordings.errors import NavLensError

LARGEST_IMAGE = 4096


@dataclass(frozen=True)
class Body:
    """The defaults are R2R-CE's, except for the size of the image."""

    step_m: float = 0.25
    turn_deg: float = 15
    radius_m: float = 0.1
    height_m: float = 1.5
    camera_height_m: float = 1.25
    hfov_deg: float = 90
    sliding: bool = True
    image_size: tuple[int, int] = (320, 240)
    tilt_deg: float = 30  # of one look up or down

    def __post_init__(self) -> None:
        limits = {
            "step_m": 2,
            "turn_deg": 180,
            "radius_m": 1,
            "height_m": 3,
            "camera_height_m": 3,
            "hfov_deg": 170,
        }
        for name, limit in limits.items():
            if not 0 < getattr(self, name) <= limit:
                raise NavLensError(f"{name} must be above 0 and at most {limit}, not {getattr(self, name)}.")
        if not all(0 < side <= LARGEST_IMAGE for side in self.image_size):
            raise NavLensError(f"An image has 1 to {LARGEST_IMAGE} pixels a side, not {self.image_size}.")
