"""The Step schema, its file format, and `Recorder` for a user's own agent. Python 3.8+."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .attention import capture_attention
    from .errors import NavLensError
    from .habitat import RecordedEnv
    from .layouts import attention_layers
    from .reader import open_recording
    from .recorder import Recorder

__all__ = [
    "NavLensError",
    "RecordedEnv",
    "Recorder",
    "attention_layers",
    "capture_attention",
    "open_recording",
]
_MODULES = {
    "NavLensError": "errors",
    "RecordedEnv": "habitat",
    "Recorder": "recorder",
    "attention_layers": "layouts",
    "capture_attention": "attention",
    "open_recording": "reader",
}


def __getattr__(name: str) -> Any:
    """Each is imported on first use, as the command line starts without NumPy and few users need torch."""
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f".{_MODULES[name]}", __name__), name)
