"""A library that may be installed and still not load."""

from __future__ import annotations

from typing import Any

from .errors import NavLensError


def load_open3d(needed_for: str) -> Any:
    try:
        import open3d
    except (ImportError, OSError) as error:
        raise NavLensError(
            f"There is no {needed_for}, as Open3D did not load ({error}). Install it, and on Linux its "
            "libraries: apt-get install libegl1 libgl1 libusb-1.0-0"
        ) from error
    return open3d
