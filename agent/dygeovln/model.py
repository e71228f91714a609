"""Every trained part of the small DyGeoVLN."""

from dataclasses import asdict
from pathlib import Path
from typing import Any, Self

from torch import nn

from .concepts import Concepts
from .decoder import Decoder
from .perception import Part, Perception
from .reader import Reader


class Model(nn.Module):
    def __init__(self, concepts: Concepts, without: Part | None = None) -> None:
        super().__init__()
        self.concepts = concepts
        self.perception = Perception(concepts, without)
        self.reader = Reader(concepts)
        self.decoder = Decoder(concepts)

    def describe(self, folder: Path) -> dict[str, Any]:
        return {"agent": "dygeovln", "concepts": asdict(self.concepts), "without": self.perception.without}

    @classmethod
    def described(cls, config: dict[str, Any], folder: Path) -> Self:
        return cls(Concepts(**{key: tuple(x) for key, x in config["concepts"].items()}), config["without"])
