"""A checkpoint is a folder with `config.json` and `weights.safetensors`. Frozen backbones are only named."""

import hashlib
import json
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any

from safetensors.torch import load, save

from ..recordings.errors import NavLensError
from ..recordings.whole import replacing
from .pretrained import merge_adapters, trained
from .settings import Options

FORMAT_VERSION = 1
CONFIG, WEIGHTS = "config.json", "weights.safetensors"
# Each of these modules has a `Model`, with `describe` for its config and `described` to build one from that.
MODULES = {
    "dygeovln": ".dygeovln.model",
    "dygeovln-vlm": ".vlm.model",
    "navid4d": ".navid4d.model",
    "control": ".control.diffusion",
}


@dataclass(frozen=True)
class Checkpoint:
    kind: str
    model: Any
    sha256: str

    def describe(self, name: str, settings: Options) -> dict[str, Any]:
        """The `Header` fields of an agent that runs these weights."""
        return {"agent": name, "weights_sha256": self.sha256, "settings": settings.model_dump()}


def save_checkpoint(model: Any, folder: Path) -> None:
    """The weights come last, and whole or not at all."""
    folder.mkdir(parents=True, exist_ok=True)
    config = {"format_version": FORMAT_VERSION} | model.describe(folder)
    (folder / CONFIG).write_text(json.dumps(config, indent=1) + "\n")
    with replacing(folder / WEIGHTS) as draft:
        draft.write_bytes(save({name: x.detach().cpu().half() for name, x in trained(model).items()}))


def load_checkpoint(folder: Path) -> Checkpoint:
    try:
        config = json.loads((folder / CONFIG).read_bytes())
        if config["format_version"] > FORMAT_VERSION:
            raise NavLensError(
                f"{folder} has checkpoint format {config['format_version']}, and this NavLens reads up to "
                f"{FORMAT_VERSION}. Upgrade NavLens."
            )
        model = import_module(MODULES[config["agent"]], __package__).Model.described(config, folder)
        stored = (folder / WEIGHTS).read_bytes()
        weights = load(stored)
        if odd := weights.keys() ^ trained(model).keys():
            raise ValueError(f"its weights and its config disagree on {min(odd)}")
        if broken := [name for name, weight in weights.items() if not weight.isfinite().all()]:
            raise ValueError(f"{min(broken)} holds NaN or infinity")
        model.load_state_dict(weights, strict=False)
    except NavLensError:
        raise
    except Exception as error:  # a model that is built from a damaged config fails in any number of ways
        cause = str(error).partition("\n")[0][:200]
        raise NavLensError(
            f"{folder} is no NavLens checkpoint ({cause}). "
            f"Name a folder that `navlens train` wrote, with {CONFIG} and {WEIGHTS}."
        ) from error
    merge_adapters(model)
    return Checkpoint(config["agent"], model.eval().requires_grad_(False), hashlib.sha256(stored).hexdigest())
