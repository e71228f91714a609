"""The user's tags and notes on episodes. They are kept with our own files, never in the run's folder."""

import hashlib
import json
import os
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from pathlib import Path

from ..recordings.errors import NavLensError
from ..recordings.folders import recordings_folder
from ..recordings.whole import replacing

FORMAT_VERSION = 1
MAX_CHARACTERS = 10_000


@dataclass(frozen=True)
class Note:
    tags: tuple[str, ...] = ()
    text: str = ""


class Notes:
    """Those of one run, which is known by its path."""

    def __init__(self, run: Path) -> None:
        self.run = run.resolve()
        self.file = recordings_folder() / "notes" / f"{hashlib.sha256(bytes(self.run)).hexdigest()[:24]}.json"

    def all(self) -> dict[str, Note]:
        try:
            content = json.loads(self.file.read_bytes())
            if content["format_version"] > FORMAT_VERSION:
                raise NavLensError(
                    f"{self.file} has format version {content['format_version']}, from a newer NavLens. "
                    f"This one reads up to version {FORMAT_VERSION}. Update NavLens to use those notes."
                )
            return {key: _note(note["tags"], note["text"]) for key, note in content["notes"].items()}
        except FileNotFoundError:
            return {}
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
            raise NavLensError(
                f"The notes in {self.file} are damaged. Mend that file, or move it away to start afresh."
            ) from error

    def set(self, episode_id: str, tags: Iterable[str], text: str) -> Note:
        """Replace one episode's note. Other pages and processes may be writing theirs."""
        from filelock import FileLock  # slow to import, and a report only reads

        note = _note(tags, text)
        if len(note.text) + sum(map(len, note.tags)) > MAX_CHARACTERS:
            raise NavLensError(f"A note and its tags may take {MAX_CHARACTERS:,} characters. Shorten them.")
        try:
            self.file.parent.mkdir(parents=True, exist_ok=True)
            with FileLock(self.file.with_suffix(".lock")):
                self._save(self.all() | {episode_id: note})
        except OSError as error:
            raise NavLensError(
                f"Cannot write to {self.file.parent}: {error.strerror}. Earlier notes are kept: free some "
                "space or allow writing, and type on."
            ) from error
        return note

    def _save(self, notes: dict[str, Note]) -> None:
        kept = {key: asdict(note) for key, note in notes.items() if note != Note()}
        with replacing(self.file) as draft, draft.open("w", encoding="ascii") as file:
            json.dump({"format_version": FORMAT_VERSION, "run": str(self.run), "notes": kept}, file, indent=1)
            file.flush()
            os.fsync(file.fileno())


def _note(tags: Iterable[str], text: str) -> Note:
    """JSON can spell half a character, which no page or CSV file can hold."""
    text, *tags = (each.strip().encode(errors="replace").decode() for each in (text, *tags))
    return Note(tuple(dict.fromkeys(filter(None, tags))), text)
