"""The runs under the paths that the app was started on. Each is read when it is first asked for."""

import threading
from collections import Counter
from functools import lru_cache
from pathlib import Path

from ..analysis.summary import Report
from ..episodes.reports import open_report
from ..importers.finding import Source, find_runs
from ..recordings.errors import NavLensError

KEPT_REPORTS = 6


class Shelf:
    def __init__(self, paths: list[Path], dataset: Path | None) -> None:
        self.sources: dict[str, Source] = {}  # by path, which is how the page names a run
        self._paths = paths
        self._open = lru_cache(KEPT_REPORTS)(lambda path: open_report(path, dataset))
        self._lock = threading.Lock()  # two requests for one run read it once
        self.reload()

    def reload(self) -> None:
        """Forget what was read, as an evaluation may still be running."""
        self.sources = {str(source.path): source for path in self._paths for source in find_runs(path)}
        self._open.cache_clear()

    def names(self) -> dict[str, str]:
        """A name for each run. Those that would share one go by their paths."""
        uses = Counter(source.name for source in self.sources.values())
        return {key: each.name if uses[each.name] == 1 else key for key, each in self.sources.items()}

    def report(self, key: str) -> Report:
        if key not in self.sources:
            raise NavLensError("That run is not on offer. Press Reload, or start NavLens on its folder.")
        with self._lock:
            report = self._open(self.sources[key].path)
        report.run.name = self.names()[key]
        return report
