"""What an episode needs from a simulator. The built-in one and Habitat both provide it."""

from typing import Any, Protocol

import numpy as np

from ..recordings.schema import Truth
from .body import Body


class Backend(Protocol):
    @property
    def body(self) -> Body: ...

    def describe(self) -> dict[str, Any]:
        """The `Header` fields that say which simulator and which world this is."""
        ...

    def reset(self, position: np.ndarray | None = None, heading: float | None = None) -> None:
        """Stand at a place, or at the scene's start."""
        ...

    def step(self, action: int, /) -> None: ...

    def truth(self) -> Truth: ...

    def observe(self) -> np.ndarray:
        """The camera's picture: (H, W, 3) uint8."""
        ...

    def depth(self) -> np.ndarray:
        """What a depth camera in its place would measure: (H, W) float32 metres, and 0 for nothing."""
        ...

    def geodesic(self, start: np.ndarray, goal: np.ndarray, /) -> float:
        """The length of the shortest walk between two positions, or infinity if there is none."""
        ...

    def close(self) -> None: ...
