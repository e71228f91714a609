"""The files that one tab has dropped on the page. They last as long as the tab."""

import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from ..episodes.scratch import scratch_folder
from ..importers.footage.frames import inside
from ..recordings.errors import NavLensError
from .library import MAX_UPLOAD_MB

MAX_FILES = 30_000
MAX_DEPTH = 32  # of folders in folders
MAX_KEPT_MB = 4 * MAX_UPLOAD_MB  # of all of a tab's drops


class Uploads:
    def __init__(self) -> None:
        self._root: Path | None = None
        self._held = ExitStack()
        self._drops = self._files = self._bytes = self._kept_bytes = 0

    def new_file(self, name: str, size: int, is_first: bool = False) -> Path:
        """Where a file of the drop in progress goes. `name` may have folders in it."""
        self._root = self._root or self._held.enter_context(scratch_folder())
        if is_first and self._files:  # the drop before it broke off
            shutil.rmtree(self._root / str(self._drops), ignore_errors=True)
            self._files = self._bytes = 0
        self._files, self._bytes = self._files + 1, self._bytes + size
        if self._files > MAX_FILES or self._bytes > MAX_UPLOAD_MB * 2**20:
            raise NavLensError(
                f"A drop may have {MAX_FILES:,} files and {MAX_UPLOAD_MB} MB. Use `navlens import` for more."
            )
        if self._kept_bytes + self._bytes > MAX_KEPT_MB * 2**20:
            raise NavLensError(f"This tab holds {MAX_KEPT_MB:,} MB of drops. Reload the page to free them.")
        path = inside(self._root / str(self._drops) / "footage", name)
        try:
            if not 0 < len(Path(name.replace("\\", "/")).parts) <= MAX_DEPTH:
                raise ValueError(name)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.touch(exist_ok=False)  # only the file system knows which names it takes
            path.unlink()
        except (OSError, ValueError) as error:
            raise NavLensError(
                f"{name[:80]!r} is dropped twice, or is a name that cannot be stored. Rename it."
            ) from error
        return path

    def finish(self) -> Path:
        """The one file or folder that was dropped, or else a folder of them all."""
        if not (self._root and self._files):
            raise NavLensError("Nothing was dropped. Drop a recording, a video, a bag or a folder of frames.")
        folder = self._root / str(self._drops) / "footage"
        self._kept_bytes += self._bytes
        self._drops, self._files, self._bytes = self._drops + 1, 0, 0
        entries = list(folder.iterdir())
        return entries[0] if len(entries) == 1 else folder

    def close(self) -> None:
        self._held.close()


@contextmanager
def by_name(upload: Path) -> Iterator[None]:
    """A refusal names an upload as the user knows it."""
    try:
        yield
    except NavLensError as error:
        raise NavLensError(str(error).replace(str(upload), upload.name)) from error
