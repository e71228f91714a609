"""Replacing a file so that a kill or a full disk leaves the old one or the new one, and never a part."""

from __future__ import annotations

from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Iterator


def draft_of(path: Path) -> Path:
    return path.with_name(f"{path.name}.partial")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Where to write what becomes `path` if the block succeeds. One process at a time may do so."""
    draft = draft_of(path)
    try:
        yield draft
        draft.replace(path)
    finally:
        with suppress(OSError):
            draft.unlink()
