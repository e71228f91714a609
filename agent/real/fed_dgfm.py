"""Our perception on real footage, with its point map made from better depth than its own."""

import numpy as np
from torch import Tensor

from ...recordings.geometry import Intrinsics, Lens, camera_pose, in_pixels
from ..dygeovln.percept import Percept, Pose
from ..dygeovln.perception import Perception
from ..dygeovln.sight import Sight
from ..encoders import resized
from ..shapes import DEPTH_SIZE


class FedSight:
    """Set `depth_m` before each frame. Where it is unknown, the model's own stands in."""

    def __init__(self, perception: Perception, lens: Lens) -> None:
        self.depth_m: np.ndarray | None = None
        self._sight, self._lens = Sight(perception), lens
        self._pose = Pose(np.zeros(3), 0.0)

    def __call__(self, rgb: np.ndarray, _: float = 0.0) -> Percept:
        height, width = rgb.shape[:2]
        fx, fy, *_centre = in_pixels(self._lens, width, height)
        centred, depth_m = Intrinsics(fx / width, fy / height, 0.5, 0.5), self.depth_m  # as its warp assumes
        if depth_m is not None:
            depth_m = resized(depth_m, DEPTH_SIZE[::-1])
        return self._sight(rgb, centred, depth_m)

    @property
    def geometry_tokens(self) -> Tensor:
        return self._sight.geometry_tokens

    def track(self, rgb: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """DGFM's depth, and the (4, 4) pose that its motions add up to."""
        percept = self(rgb)
        self._pose = self._pose.moved(percept.motion)
        return percept.depth_m, camera_pose(*self._pose)
