"""Agents by name. Torch is imported only when one needs it."""

import re
import threading
from collections.abc import Mapping
from functools import lru_cache
from importlib.resources import files
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..recordings.errors import NavLensError
from .protocol import Agent
from .random_agent import RandomAgent
from .settings import Settings

if TYPE_CHECKING:
    from .checkpoint import Checkpoint

ASSETS, SHIPPED = Path(str(files("navlens.assets"))), ("dygeovln", "navid4d")
_loading = threading.Lock()


def load_agent(name: str = "dygeovln", settings: Mapping[str, str] | None = None) -> Agent:
    """A new agent with its own state: any that `--agent` takes. Weights are shared."""
    if name == "random":
        if settings:
            raise NavLensError("The random agent has no settings. Leave out --set.")
        return RandomAgent()
    folder = ASSETS / name if name in SHIPPED else Path(name)
    if not folder.is_dir():
        return _load_other(name, settings or {})
    if name == "dygeovln":
        Settings.parse(settings or {})  # so that a mistake does not wait for torch
    with _loading:
        checkpoint = _load(folder.resolve())
        if checkpoint.kind == "navid4d":
            from .navid4d import agent, config

            return agent.NaVid4D(name, checkpoint, config.Settings.parse(settings or {}))
        if checkpoint.kind == "control":
            raise NavLensError(f"{name} is a trajectory head. Use it with --set control={name}.")
        if checkpoint.kind == "dygeovln-vlm":
            from .vlm.agent import VlmDyGeoVLN

            return VlmDyGeoVLN(name, checkpoint, Settings.parse(settings or {}))
        from .dygeovln.agent import DyGeoVLN

        return DyGeoVLN(name, checkpoint, Settings.parse(settings or {}))


def shipped(name: str) -> Checkpoint:
    return _load((ASSETS / name).resolve())


def load_control(name: str) -> Any:
    """A trajectory head: "diffusion" for the shipped one, or a folder."""
    checkpoint = shipped("control") if name == "diffusion" else _load(Path(name).resolve())
    if checkpoint.kind != "control":
        raise NavLensError(f"{name} is no trajectory head. `navlens train --agent control` makes one.")
    return checkpoint.model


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
        f"{name} is no agent. Choose dygeovln, navid4d, random, a checkpoint folder, hf:MODEL, "
        "module:Class or a URL."
    )


@lru_cache(maxsize=6)
def _load(folder: Path) -> Checkpoint:
    from .checkpoint import load_checkpoint
    from .devices import device
    from .encoders import load_encoders

    checkpoint = load_checkpoint(folder)
    if checkpoint.kind == "dygeovln":
        load_encoders()
    # That one's reader and decoder are too small to gain from a device.
    (checkpoint.model.perception if checkpoint.kind == "dygeovln" else checkpoint.model).to(device())
    return checkpoint
