"""Everything that belongs to one browser tab."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from ..agent.protocol import check_instruction
from ..episodes.surveying import Method
from ..recordings.errors import NavLensError
from ..recordings.reader import is_recording
from ..recordings.recording import Recording
from ..recordings.runs import Moment
from .background import Background
from .cursor import Cursor
from .encoders import Encoders
from .family import Member
from .following import Follower
from .inquiry import Inquiry
from .intake import start_import
from .library import Library, read
from .sources import ROBOT, WEBCAM
from .stage import Setup, Stage
from .uploads import Uploads, by_name

if TYPE_CHECKING:
    from ..episodes.live import LiveRun
    from ..episodes.robot import Robot
    from ..episodes.spectating import Spectator

WATCHING = "This link is for watching only, so it runs nothing."


class Visit:
    def __init__(
        self, library: Library, encoders: Encoders, is_local: bool = False, may_run: bool = True
    ) -> None:
        self.may_run = may_run
        self.library, self.encoders, self.is_local = library, encoders, is_local
        self.demo = self.opened = library.demo
        self._idle: Recording | None = None  # on the Live tab in the demo's place, until something runs
        sources = library.sources
        self.stage = Stage(Setup(self.demo.header.scene, agent=next(iter(sources.agents))), encoders, sources)
        self.tab: Literal["live", "episode"] = "live" if library.first_tab == "live" else "episode"
        self.cursor = Cursor(len(self.demo) * 7 // 8)  # late enough to have a memory, and still on its way
        self.notice = ""
        self.requests = 0
        self.scenes: dict[str, Path] = {}  # uploads, by the name that the page shows
        self.cameras: dict[str, str | Path] = {x: x for x in [WEBCAM] + [ROBOT] * bool(sources.robot)}
        self.background, self.uploads = Background(encoders.turns, "" if may_run else WATCHING), Uploads()
        self.import_pose = "auto"
        self.received: Follower | None = None  # the latest recording that a `Recorder` sent
        self._follower: Follower | None = None  # of the file that the Episode tab opened
        self._members: dict[str, Member] = {}  # the last that each tab showed
        self._finding = threading.Lock()
        self._uploads: dict[Path, str] = {}
        self._offered: Path | None = None  # the live recording that the Episode tab last turned to
        self._moments: Sequence[Moment] = ()
        self._last_received: Recording | None = None
        self._aired: Path | None = None  # the latest recording of this tab's stream that watchers were given
        self._lock = threading.Lock()
        if given := library.given():
            with self.acting():
                self.open(str(next(iter(given))))
        if camera := ROBOT if sources.robot else may_run and sources.stream:
            with self.acting():
                self.watch(Path(camera) if sources.stream and Path(camera).is_file() else camera)

    @property
    def recording(self) -> Recording:
        """The one on screen."""
        if self.tab == "episode":
            return self.opened
        return self.stage.recording or self._idle or self.demo

    @property
    def is_behind(self) -> bool:
        """Whether another program has written steps that `catch_up` would show."""
        is_new = self._newest() != (self.received and self.received.path)
        return is_new or any(each.is_behind for each in (self.received, self._follower) if each)

    def catch_up(self) -> None:
        """A stream that begins takes the place of the demo, or of the stream before it."""
        if (feed := self.stage.feed) and feed.recording and feed.recording.path != self._aired:
            self._aired = self.library.on_air = feed.recording.path
        if (path := self._newest()) and path != (self.received and self.received.path):
            self.received = Follower(path)
        for follower in filter(None, (self.received, self._follower)):
            follower.catch_up()
        newest = self.received and self.received.recording
        if newest and newest is not self._last_received:
            if self.opened in (self.demo, self._last_received):
                self.opened, self._moments = newest, ()
            self._idle = newest
            if self.recording is newest:
                self.cursor = Cursor()
            self._last_received = newest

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

    def answers_to(self, role: str) -> bool:
        """A watcher who learns another tab's id must not act in it."""
        return role == "full" or not self.may_run

    def require_rights(self) -> None:
        """Before whatever runs or changes something."""
        if not self.may_run:
            raise NavLensError(WATCHING)

    def play_demo(self, path: Path) -> None:
        """On the Live tab, whose stage moves to the demo's home."""
        self.demo, self._idle, self.tab, self.cursor = read(path), None, "live", Cursor(0)
        self.enter(self.demo.header.scene, "auto")
        self.stage.preview = None
        self.cursor.toggle(len(self.demo) - 1)

    def go(self, text: str) -> None:
        self._controls(text).go(text)
        self.cursor = Cursor()

    def step(self, text: str) -> None:
        self._controls(text).step(text)
        self.cursor = Cursor()

    def drive(self, action: int, text: str) -> None:
        if not self.stage.feed:
            self.stage.started().drive(action, text)
            self.library.on_air = self.stage.path
            self.cursor = Cursor()

    def pause(self) -> None:
        if run := self.stage.feed or self.stage.run:
            run.pause()

    def stop(self) -> None:
        if run := self.stage.feed or self.stage.run:
            run.stop()

    def enter(self, scene: str, up: str) -> None:
        self.stage.reset(scene=scene, up=up, position=None, heading=None, camera=None)
        self.notice = " ".join(self.stage.scene.warnings)

    def watch(self, camera: str | Path) -> None:
        self.stage.reset(camera=camera)
        self.cameras[self.stage.name], self.cursor = camera, Cursor()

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
        self._show(run.recording if run and run.recording.path == path else self._read(path))

    def examine(self, recording: Recording, step: int, moments: Sequence[Moment]) -> None:
        """Show an episode of a run, at the step that matters."""
        self._show(recording, step, moments)
        self.tab, self._offered = "episode", self.stage.path

    def upload(self, upload: str | Path) -> None:
        """A recording is shown, and anything else is imported as footage."""
        path, sources = Path(upload), self.library.sources
        if path.is_file() and is_recording(path):
            with by_name(path):
                self._show(read(path))
            self._uploads[path] = f"{path.name} (uploaded)"
        else:
            method = Method(self.import_pose, sources.depth_model)
            start_import(path, method, sources.hfov_deg, self.background, self._show, self._tell)

    def switch(self, tab: Literal["live", "episode"]) -> None:
        """Turn to a tab. The Episode tab opens on a live episode that is new since it was last seen."""
        before, latest, self.tab = self.recording, self.stage.path, tab
        if tab == "episode" and latest and latest != self._offered and latest.exists():
            self._offered = latest
            self.open(str(latest))
        if tab == "live" and self.may_run:
            self.encoders.fetch()
        if self.recording is not before:
            self.cursor = Cursor()

    def close(self) -> None:
        with self._lock:
            self.stage.close()
            self.background.close()
            self.uploads.close()

    def _controls(self, text: str) -> LiveRun | Spectator | Robot:
        if self.stage.source == ROBOT and not self.is_local:
            raise NavLensError("Only a user on the machine that runs NavLens may set the robot going.")
        if self.stage.feed:
            return self.stage.feed
        check_instruction(text)
        run, self.library.on_air = self.stage.started(), self.stage.path
        return run

    def _newest(self) -> Path | None:
        return self.library.received if self.may_run else self.library.on_air

    def _read(self, path: Path) -> Recording:
        """A file with no ending may still be growing."""
        recording = read(path)
        if recording.complete:
            return recording
        follower = Follower(path)
        follower.catch_up()
        self._follower, growing = follower, follower.recording or recording
        growing.warnings = recording.warnings
        return growing

    def _tell(self, notice: str) -> None:
        self.notice = notice

    def _show(self, recording: Recording, step: int | None = None, moments: Sequence[Moment] = ()) -> None:
        self.opened, self.cursor, self._moments = recording, Cursor(step), moments
        self.notice = " ".join(recording.warnings)
