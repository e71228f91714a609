"""The named axes of a fused token, as the decoder reads it."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Concepts:
    """A token is the share of its patch that shows each category, colour and room, and that is doorway."""

    categories: tuple[str, ...]
    colors: tuple[str, ...]
    rooms: tuple[str, ...]

    @property
    def sizes(self) -> list[int]:
        return [len(self.categories), len(self.colors), len(self.rooms), 1]

    @property
    def width(self) -> int:
        return sum(self.sizes)

    @property
    def label_names(self) -> tuple[str, ...]:
        return (*self.categories, "doorway")

    def labels(self, tokens: np.ndarray) -> np.ndarray:
        """The index in `label_names` that best describes each of (N, width) tokens."""
        category = tokens[:, : len(self.categories)].argmax(axis=1)
        return np.where(tokens[:, -1] > 0.5, len(self.categories), category).astype(np.uint8)
