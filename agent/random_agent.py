"""The floor that a benchmark must stay above."""

import zlib
from typing import Any

import numpy as np

from ..recordings.schema import Decision, Observation

# Stop, forward, left, right.
ACTION_PROBS = np.array([0.02, 0.68, 0.15, 0.15])


class RandomAgent:
    """Seeded by its first frame, so that an episode replays exactly."""

    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self._rng: np.random.Generator | None = None

    def instruct(self) -> None:
        """It does not listen."""

    def decide(self, observation: Observation) -> Decision:
        self._rng = self._rng or np.random.default_rng(zlib.crc32(observation.rgb.tobytes()))
        action = int(self._rng.choice(4, p=ACTION_PROBS))
        return Decision(action=action, action_probs=ACTION_PROBS[None].astype(np.float32))

    def describe(self) -> dict[str, Any]:
        return {"agent": "random"}
