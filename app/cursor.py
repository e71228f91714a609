"""Which step of a recording is on screen."""

import time

REPLAY_STEPS_PER_S = 5


class Cursor:
    """The one step that every panel shows. At the newest step it stays with a recording that grows."""

    def __init__(self, step: int | None = None) -> None:
        self._step = step
        self._playing_since: float | None = None

    def at(self, last: int) -> int:
        step, since = self._step, self._playing_since
        if step is None:
            return last
        played = 0 if since is None else int((time.monotonic() - since) * REPLAY_STEPS_PER_S)
        return min(last, step + played)

    def playing(self, last: int) -> bool:
        return self._playing_since is not None and self.at(last) < last

    def seek(self, step: int, last: int) -> None:
        self._playing_since, self._step = None, None if step >= last else max(step, 0)

    def toggle(self, last: int) -> None:
        """Pause, or play on from here, or from the start if this is the end."""
        step, playing = self.at(last), self.playing(last)
        self._step, self._playing_since = step if step < last else 0, None if playing else time.monotonic()
