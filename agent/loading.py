"""Agents by name. Torch is imported only when one needs it."""

import re
import threading
from collections.abc import Mapping
from functools import lru_cache
from importlib.resources import files
from pathlib import Path
from typing import TYPE_CHECKING

from ..recordings.errors import NavLensError
from .protocol import Agent
from .random_agent import RandomAgent
from .settings import Settings

if TYPE_CHECKING:
    from .checkpoint import Checkpoint

SHIPPED = Path(str(files("navlens.assets"))) / "dygeovln"
_loading = threading.Lock()


def load_agent(name: str = "dygeovln", settings: Mapping[str, str] | None = None) -> Agent:
    """A new agent with its own state: any that `--agent` takes. Weights are shared."""
    if name == "random":
        if settings:
            raise NavLensError("The random agent has no settings. Leave out --set.")
        return RandomAgent()
    folder = SHIPPED if name == "dygeovln" else Path(name)
    if not folder.is_dir():
        return _load_other(name, settings or {})
    parsed = Settings.parse(settings or {})
    with _loading:
        from .dygeovln import DyGeoVLN

        return DyGeoVLN(name, _load(folder.resolve()), parsed)


def is_url(name: str) -> bool:
    return name.lower().startswith(("http://", "https://"))


def _load_other(name: str, settings: Mapping[str, str]) -> Agent:
    from .others.adapter import Adapter, load_class

    if is_url(name):
        from .others.remote import RemoteModel, Server

        if settings:
            raise NavLensError("A server has no settings here. Leave out --set.")
        server = Server(name)
        return Adapter(server.name, RemoteModel(server), settings)
    if name.startswith("hf:"):
        with _loading:
            from .others.vlm import PromptedModel

            return Adapter(name, PromptedModel(name.removeprefix("hf:"), **settings), settings)
    if re.fullmatch(r"[\w./]+:\w+", name):
        return Adapter(name, load_class(name, settings), settings)
    raise NavLensError(
        f"{name} is no agent. Choose dygeovln, random, a checkpoint folder, hf:MODEL, module:Class or a URL."
    )


@lru_cache(maxsize=4)
def _load(folder: Path) -> "Checkpoint":
    from .checkpoint import load_checkpoint
    from .encoders import load_encoders

    checkpoint = load_checkpoint(folder)
    load_encoders()
    return checkpoint
