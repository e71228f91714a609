"""A recording on screen whose file another program is still writing."""

from contextlib import suppress
from pathlib import Path

from ..recordings.errors import NavLensError
from ..recordings.reader import Reader
from ..recordings.recording import Recording


class Follower:
    def __init__(self, path: Path) -> None:
        self.path, self._reader = path, Reader(path)
        self.recording: Recording | None = None  # once it has a step
        self._size = 0

    @property
    def is_behind(self) -> bool:
        return not (self.recording and self.recording.complete) and self._size_now() != self._size

    def catch_up(self) -> None:
        if self.is_behind:
            self._size = self._size_now()
            with suppress(NavLensError):  # not even its header is whole yet
                self.recording = self._reader.catch_up() or None

    def _size_now(self) -> int:
        try:
            return self.path.stat().st_size
        except OSError:
            return self._size
