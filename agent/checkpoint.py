"""A checkpoint is a folder with `config.json` and `weights.safetensors`."""

import hashlib
import json
from dataclasses import asdict, dataclass
from pathlib import Path

from safetensors import SafetensorError
from safetensors.torch import load, save
from torch import nn

from ..recordings.errors import NavLensError
from .concepts import Concepts
from .decoder import Decoder
from .perception import Part, Perception
from .reader import Reader

FORMAT_VERSION = 1
CONFIG, WEIGHTS = "config.json", "weights.safetensors"


class Model(nn.Module):
    """Every trained part."""

    def __init__(self, concepts: Concepts, without: Part | None = None) -> None:
        super().__init__()
        self.concepts = concepts
        self.perception = Perception(concepts, without)
        self.reader = Reader(concepts)
        self.decoder = Decoder(concepts)


@dataclass(frozen=True)
class Checkpoint:
    model: Model
    sha256: str


def save_checkpoint(model: Model, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    (folder / WEIGHTS).write_bytes(save({name: tensor.half() for name, tensor in model.state_dict().items()}))
    config = {
        "format_version": FORMAT_VERSION,
        "concepts": asdict(model.concepts),
        "without": model.perception.without,
    }
    (folder / CONFIG).write_text(json.dumps(config, indent=1) + "\n")


def load_checkpoint(folder: Path) -> Checkpoint:
    try:
        config = json.loads((folder / CONFIG).read_bytes())
        if config["format_version"] > FORMAT_VERSION:
            raise NavLensError(
                f"{folder} has checkpoint format {config['format_version']}, and this NavLens reads up to "
                f"{FORMAT_VERSION}. Upgrade NavLens."
            )
        concepts = Concepts(**{key: tuple(names) for key, names in config["concepts"].items()})
        model = Model(concepts, config["without"])
        weights = (folder / WEIGHTS).read_bytes()
        model.load_state_dict(load(weights))
    except (OSError, ValueError, KeyError, TypeError, RuntimeError, SafetensorError) as error:
        raise NavLensError(
            f"{folder} is no NavLens checkpoint ({str(error).splitlines()[0]}). "
            f"Name a folder that `navlens train` wrote, with {CONFIG} and {WEIGHTS}."
        ) from error
    return Checkpoint(model.eval().requires_grad_(False), hashlib.sha256(weights).hexdigest())
