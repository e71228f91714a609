"""An agent in the page: navlens --agent examples.wanderer:Wanderer --set clearance_m=1"""

from typing import Any

import numpy as np


class Wanderer:
    """It walks on while the way is free, and otherwise turns left. It ignores the instruction."""

    needs_depth = True

    def __init__(self, clearance_m: str = "0.8") -> None:
        self._clearance_m = float(clearance_m)

    def act(self, observation: Any) -> dict[str, Any]:
        height, width = observation.depth_m.shape
        ahead = observation.depth_m[height // 2 : height * 3 // 4, width // 3 : -width // 3]
        free_m = float(np.min(ahead, where=ahead > 0, initial=10))
        action = "forward" if free_m > self._clearance_m else "left"
        return {"action": action, "reply": f"{free_m:.1f} m are free", "scalars": {"free_m": free_m}}
