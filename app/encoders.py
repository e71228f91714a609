"""Gets the agent ready in the background, so that the page never waits for a download or for torch."""

import os
import threading
from contextlib import suppress

from ..agent.downloads import download_encoders, encoders_ready
from ..agent.loading import load_agent
from ..episodes.turns import Turns
from ..episodes.workers import core_count
from ..recordings.errors import NavLensError


class Encoders:
    def __init__(self) -> None:
        self.progress: float | None = None  # from 0 to 1 while they download
        self.error = ""
        self._warmed = False
        # Torch reads this on import. Its threads wait for each other, so sharing a core with the browser
        # makes every step several times slower.
        threads = os.environ.setdefault("OMP_NUM_THREADS", str(min(max(core_count() // 2, 1), 4)))
        self.turns = Turns(max(core_count() // max(int(threads.split(",")[0] or 1), 1), 1))  # at running it

    def fetch(self) -> None:
        """Start the download, if there is need."""
        if self.progress is None and not encoders_ready():
            self.progress = 0.0
            threading.Thread(target=self._download, name="navlens-download", daemon=True).start()

    def require(self) -> None:
        """Say why the agent cannot run, if it cannot, and try a failed download again."""
        if not encoders_ready():
            error = self.error
            self.fetch()
            raise NavLensError(
                error or "The agent's encoders are still downloading. Try again when the bar is full."
            )

    def warm_up(self) -> None:
        """Load torch and the weights once, ahead of the first instruction."""
        if not self._warmed and encoders_ready():
            self._warmed = True
            threading.Thread(target=_load, name="navlens-warm-up").start()

    def _download(self) -> None:
        try:
            download_encoders(lambda share: setattr(self, "progress", share))
            self.error = ""
        except NavLensError as error:
            self.error = str(error)
        finally:
            self.progress = None


def _load() -> None:
    with suppress(NavLensError):  # the first instruction meets the same error, and shows it
        load_agent()
