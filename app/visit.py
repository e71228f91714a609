"""Everything that belongs to one browser tab."""

import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

from ..agent.protocol import check_instruction
from ..recordings.errors import NavLensError
from ..recordings.recording import Recording
from ..recordings.runs import Moment
from ..sim.loading import home_seed
from .background import Background
from .encoders import Encoders
from .family import Member
from .inquiry import Inquiry
from .library import Library, kept_scene, read
from .stage import MAX_PEOPLE, Setup, Stage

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
        return min(
            last, step if since is None else step + int((time.monotonic() - since) * REPLAY_STEPS_PER_S)
        )

    def playing(self, last: int) -> bool:
        return self._playing_since is not None and self.at(last) < last

    def seek(self, step: int, last: int) -> None:
        self._playing_since, self._step = None, None if step >= last else max(step, 0)

    def toggle(self, last: int) -> None:
        """Pause, or play on from here, or from the start if this is the end."""
        step, playing = self.at(last), self.playing(last)
        self._step, self._playing_since = step if step < last else 0, None if playing else time.monotonic()


class Visit:
    def __init__(self, library: Library, encoders: Encoders) -> None:
        self.library, self.encoders = library, encoders
        self.demo = self.opened = library.demo
        self.stage = Stage(Setup(self.demo.header.scene), encoders)
        self.tab: Literal["live", "episode"] = "episode" if library.paths else "live"
        self.cursor = Cursor(len(self.demo) * 7 // 8)  # late enough to have a memory, and still on its way
        self.notice = ""
        self.requests = 0
        self.scenes: dict[str, Path] = {}  # uploads, by the name that the page shows
        self.background = Background()
        self._members: dict[str, Member] = {}  # the last that each tab showed
        self._finding = threading.Lock()
        self._uploads: dict[Path, str] = {}
        self._offered: Path | None = None  # the live recording that the Episode tab last turned to
        self._moments: Sequence[Moment] = ()
        self._lock = threading.Lock()
        if given := library.given():
            with self.acting():
                self.open(str(next(iter(given))))

    @property
    def recording(self) -> Recording:
        """The one on screen."""
        if self.tab == "episode":
            return self.opened
        return self.stage.recording or self.demo

    @property
    def member(self) -> Member:
        """The recording on screen, and what was asked of it, which lasts while a tab shows its family."""
        with self._finding:
            tab, recording = self.tab, self.recording
            known = (each for member in self._members.values() for each in member.family())
            member = next((each for each in known if each.recording is recording), None)
            self._members[tab] = member or Member(
                Inquiry(recording, self.library, self.encoders, self.background)
            )
            return self._members[tab]

    @property
    def moments(self) -> Sequence[Moment]:
        """What a run's analysis marks on the recording on screen."""
        return self._moments if self.tab == "episode" else ()

    @contextmanager
    def acting(self) -> Iterator[None]:
        """Around anything that the user asks for: one thing at a time, and a refusal becomes the notice."""
        with self._lock:
            self.notice = ""
            try:
                yield
            except (NavLensError, OSError) as error:
                self.notice = str(error)
            self.requests += 1

    def go(self, text: str) -> None:
        check_instruction(text)
        self.stage.started().go(text)
        self.cursor = Cursor()

    def step(self, text: str) -> None:
        check_instruction(text)
        self.stage.started().step(text)
        self.cursor = Cursor()

    def drive(self, action: int, text: str) -> None:
        self.stage.started().drive(action, text)
        self.cursor = Cursor()

    def pause(self) -> None:
        if self.stage.run:
            self.stage.run.pause()

    def stop(self) -> None:
        if self.stage.run:
            self.stage.run.stop()

    def choose_scene(self, name: str | None, up: str) -> None:
        """Gradio reports a choice on leaving the field too, so the same one again changes nothing."""
        name, setup = (name or "").strip(), self.stage.setup
        seed = home_seed(name)
        if name not in self.scenes and seed is None:
            raise NavLensError(f'There is no scene "{name[:80]}". Type home: and a number, or upload a mesh.')
        scene, up = (str(self.scenes[name]), up) if name in self.scenes else (f"home:{seed}", "auto")
        if (scene, up) != (setup.scene, setup.up):
            self._enter(scene, up)

    def upload_scene(self, uploads: list[str], up: str) -> None:
        with kept_scene([*map(Path, uploads)]) as mesh:
            self._enter(str(mesh), up)
        self.scenes[mesh.name] = mesh

    def choose_agent(self, name: str) -> None:
        if name != self.stage.setup.agent:
            self.stage.reset(agent=name)

    def set_people(self, count: float | None) -> None:
        if count is None or count == self.stage.setup.people:
            return
        if count not in range(MAX_PEOPLE + 1):
            raise NavLensError(f"The number of people must be a whole number from 0 to {MAX_PEOPLE}.")
        self.stage.reset(people=int(count))

    def recordings(self) -> dict[Path, str]:
        offered = self._uploads | self.library.recordings()
        if (path := self.opened.path) and path not in offered:  # a run's, which was named by one of its files
            offered[path] = path.name
        return offered

    def choose_recording(self, name: str | None) -> None:
        if name and Path(name) != self.opened.path:
            self.open(name)

    def open(self, name: str) -> None:
        """Show one of `recordings`."""
        path, run = Path(name), self.stage.run
        if path not in self.recordings():
            raise NavLensError("That recording is not on offer. Upload it, or start NavLens on its folder.")
        self._show(run.recording if run and run.recording.path == path else read(path))

    def examine(self, recording: Recording, step: int, moments: Sequence[Moment]) -> None:
        """Show an episode of a run, at the step that matters."""
        self._show(recording, step, moments)
        self.tab, self._offered = "episode", self.stage.path

    def upload_recording(self, upload: str) -> None:
        path = Path(upload)
        try:
            self._show(read(path))
        except NavLensError as error:
            raise NavLensError(str(error).replace(str(path), path.name)) from error
        self._uploads[path] = f"{path.name} (uploaded)"

    def switch(self, tab: Literal["live", "episode"]) -> None:
        """Turn to a tab. The Episode tab opens on a live episode that is new since it was last seen."""
        before, latest, self.tab = self.recording, self.stage.path, tab
        if tab == "episode" and latest and latest != self._offered and latest.exists():
            self._offered = latest
            self.open(str(latest))
        if tab == "live":
            self.encoders.fetch()
        if self.recording is not before:
            self.cursor = Cursor()

    def close(self) -> None:
        with self._lock:
            self.stage.close()
            self.background.close()

    def _enter(self, scene: str, up: str) -> None:
        self.stage.reset(scene=scene, up=up, position=None, heading=None)
        self.notice = " ".join(self.stage.scene.warnings)

    def _show(self, recording: Recording, step: int | None = None, moments: Sequence[Moment] = ()) -> None:
        self.opened, self.cursor, self._moments = recording, Cursor(step), moments
        self.notice = " ".join(recording.warnings)
