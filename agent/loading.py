"""Agents by name. Torch is imported only when one needs it."""

import threading
from collections.abc import Mapping
from functools import lru_cache
from importlib.resources import files
from pathlib import Path
from typing import TYPE_CHECKING

from ..recordings.errors import NavLensError
from .protocol import Agent
from .random_agent import RandomAgent
from .settings import parse_settings

if TYPE_CHECKING:
    from .checkpoint import Checkpoint

SHIPPED = Path(str(files("navlens.assets"))) / "dygeovln"
_loading = threading.Lock()


def load_agent(name: str = "dygeovln", settings: Mapping[str, str] | None = None) -> Agent:
    """A new agent with its own state: "dygeovln", "random" or a checkpoint folder. Weights are shared."""
    if name == "random":
        if settings:
            raise NavLensError("The random agent has no settings. Leave out --set.")
        return RandomAgent()
    folder = SHIPPED if name == "dygeovln" else Path(name)
    if not folder.is_dir():
        raise NavLensError(f"{name} is no agent. Choose dygeovln, random or a checkpoint folder.")
    parsed = parse_settings(settings or {})
    with _loading:
        from .dygeovln import DyGeoVLN

        return DyGeoVLN(name, _load(folder.resolve()), parsed)


@lru_cache(maxsize=4)
def _load(folder: Path) -> "Checkpoint":
    from .checkpoint import load_checkpoint
    from .encoders import load_encoders

    checkpoint = load_checkpoint(folder)
    load_encoders()
    return checkpoint
