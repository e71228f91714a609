"""Chooses an export by a file's extension, and leaves either a whole file or none."""

import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from ...recordings.errors import NavLensError
from ...recordings.recording import Recording
from ...recordings.writer import refuse_existing
from ..focus import Focus, Look
from ..track import Track
from . import films, rrd, shapes, web_page

WRITERS = {
    ".html": web_page.write_html,
    ".mp4": films.write_mp4,
    ".gif": films.write_gif,
    ".rrd": rrd.write_rrd,
    ".ply": shapes.write_ply,
    ".glb": shapes.write_glb,
    ".png": films.write_figure,
    ".pdf": films.write_figure,
}
FIGURES = (".png", ".pdf")
LOOK = Look(frozenset({"patch-attention"}))


def export(
    recording: Recording, path: Path, step: int | None = None, progress: Callable[[int], object] | None = None
) -> None:
    """A figure shows `step`, and the others go up to it. By default it is the last."""
    if path.suffix.lower() not in WRITERS:
        raise NavLensError(f"{path.name} is of no kind that can be exported. End it in {', '.join(WRITERS)}.")
    if not len(recording):
        raise NavLensError("This recording holds no whole step, so there is nothing to export.")
    track = Track(recording)
    track.catch_up()
    end = len(track) - 1 if step is None else step
    if not 0 <= end < len(track):
        raise NavLensError(f"There is no step {step}. This episode has steps 0 to {len(track) - 1}.")

    def steps() -> Iterator[Focus]:
        for index in range(end + 1):
            yield Focus.plain(track, index, LOOK)
            if progress:
                progress(index)

    with whole_file(path) as draft:
        WRITERS[path.suffix.lower()](draft, steps(), Focus.plain(track, end, LOOK))


@contextmanager
def whole_file(path: Path) -> Iterator[Path]:
    """Where to write what becomes `path` if the block succeeds."""
    refuse_existing(path)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".navlens-", dir=path.parent) as folder:
            draft = Path(folder) / path.name
            yield draft
            draft.rename(path)
    except OSError as error:
        raise NavLensError(
            f"Cannot write {path}: {error.strerror or error}. Free some space, or export somewhere else."
        ) from error
