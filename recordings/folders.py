"""Where recordings go when the user names no place."""

from __future__ import annotations

import os
import re
import secrets
import time
from pathlib import Path


def recordings_folder() -> Path:
    """`$NAVLENS_RECORDINGS`, or `~/.navlens/recordings`. It is made when the first recording is."""
    return Path(os.environ.get("NAVLENS_RECORDINGS") or "~/.navlens/recordings").expanduser()


def new_recording_path(scene: str, kind: str = "") -> Path:
    """An unused name in `recordings_folder` that sorts by time."""
    label = re.sub(r"\W+", "-", Path(scene).stem)[:40] + (kind and f"-{kind}")
    return recordings_folder() / f"{time.strftime('%Y-%m-%d-%H%M%S')}-{label}-{secrets.token_hex(3)}.mcap"
