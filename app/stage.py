"""The live side of one browser tab: a scene, where the agent starts in it, and the run in progress."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ..agent.loading import SHIPPED, load_agent
from ..agent.protocol import Agent
from ..episodes.live import LiveRun
from ..episodes.loop import Episode
from ..episodes.surveying import Method
from ..recordings.folders import new_recording_path
from ..recordings.recording import Recording
from ..recordings.schema import Header, Step
from ..sim.loading import load_scene
from ..sim.scene import Scene
from ..sim.simulator import Simulator
from ..sim.tasks import suggestions
from .encoders import Encoders
from .sources import ROBOT, WEBCAM, Sources

if TYPE_CHECKING:
    from ..episodes.robot import Robot
    from ..episodes.spectating import Spectator

MAX_PEOPLE = 8


@dataclass(frozen=True)
class Setup:
    scene: str
    up: str = "auto"
    agent: str = "dygeovln"  # one of `Sources.agents`
    people: int = 0
    position: np.ndarray | None = None  # None for the scene's own start
    heading: float | None = None
    camera: str | Path | None = None  # in place of the scene: the webcam, the robot, an address or a video
    pose: str = "auto"  # how a camera's is estimated

    def simulator(self, scene: Scene) -> Simulator:
        simulator = Simulator(scene, people=self.people)
        simulator.reset(self.position, self.heading)
        return simulator


class Stage:
    def __init__(self, setup: Setup, encoders: Encoders, sources: Sources) -> None:
        self.setup, self.scene = setup, load_scene(setup.scene, setup.up)
        self.run: LiveRun | None = None
        self.feed: Spectator | Robot | None = None  # in place of a run
        self.preview: Recording | None = None  # the view from the start, once the user has set one up
        self.path: Path | None = None  # of the latest run's recording
        self.resets = 0
        self.loading = False
        self._breakpoints: frozenset[str] = frozenset()
        self._encoders, self._sources = encoders, sources

    @property
    def recording(self) -> Recording | None:
        run = self.feed or self.run
        return (run and run.recording) or self.preview

    @property
    def source(self) -> str:
        camera = self.setup.camera
        return "scene" if camera is None else str(camera) if camera in (WEBCAM, ROBOT) else "stream"

    @property
    def name(self) -> str:
        """As the picker shows it, which is without any password."""
        return self.preview.header.scene if self.feed and self.preview else Path(self.setup.scene).name

    @property
    def state(self) -> str:
        run = self.feed or self.run
        return "loading" if self.loading else run.state if run else "ready"

    def reset(self, **changes: Any) -> None:
        """Finish the run and stand at the start. A change that fails leaves everything as it was."""
        setup = replace(self.setup, **changes)
        if setup.camera is not None:
            return self._watch(setup)
        same_scene = (setup.scene, setup.up) == (self.setup.scene, self.setup.up)
        scene = self.scene if same_scene else load_scene(setup.scene, setup.up)
        simulator = setup.simulator(scene)
        preview = Recording(Header(**simulator.describe()))
        preview.append(Step(0, rgb=simulator.observe(), truth=simulator.truth()))
        simulator.close()
        self.close()
        self.setup, self.scene, self.preview = setup, scene, preview
        self.resets += 1

    def place(self, x: float, z: float, heading: float | None) -> None:
        """Start from the walkable point nearest to a point of the map."""
        if self.feed:
            return
        position, facing = self._pose()
        nearest = self.scene.walkable.snap(np.array([x, position[1], z]))
        self.reset(position=nearest, heading=facing if heading is None else heading)

    def started(self) -> LiveRun:
        """The run in progress, or a new one."""
        if self.run is None:
            self.loading = True
            try:
                agent = self._new_agent(self.setup.agent)
                self.path = new_recording_path(self.setup.scene)
                self.run = LiveRun(
                    Episode(self.setup.simulator(self.scene), agent, self.path), self._encoders.turns
                )
                self.run.breakpoints = self._breakpoints
            finally:
                self.loading = False
        return self.run

    def offer_jpeg(self, jpeg: bytes) -> None:
        """One that comes after the webcam was left is ignored."""
        if self.source == WEBCAM and (feed := getattr(self.feed, "feed", None)):
            feed.offer_jpeg(jpeg)

    def set_breakpoints(self, names: frozenset[str]) -> None:
        self._breakpoints = names
        if run := self.run:
            run.breakpoints = names

    def suggestions(self, count: int) -> list[str]:
        return [] if self.feed else suggestions(self.scene, *self._pose(), count)

    def close(self) -> None:
        for run in filter(None, (self.run, self.feed)):
            run.close()
        self.run = self.feed = None

    def _new_agent(self, label: str) -> Agent:
        name, settings = self._sources.agents[label]
        if name in SHIPPED:
            self._encoders.require()
        return load_agent(name, settings)

    def _watch(self, setup: Setup) -> None:
        from ..episodes.spectating import Spectator
        from ..importers.footage.feeds import Feed, Stream

        sources, camera = self._sources, setup.camera or WEBCAM
        feed = Feed(str(camera)) if camera in (WEBCAM, ROBOT) else Stream(camera)
        preview = Recording(Header(scene=feed.name))
        preview.append(Step(0))
        self.close()
        self.setup, self.preview, self.resets = setup, preview, self.resets + 1
        method = Method(setup.pose, sources.depth_model)
        self.feed = (
            sources.robot
            if camera == ROBOT
            else Spectator(feed, method, sources.hfov_deg, lambda: self._new_agent(setup.agent))
        )

    def _pose(self) -> tuple[np.ndarray, float]:
        if run := self.run:
            truth = run.episode.simulator.truth()
            return truth.position, truth.heading
        setup, scene = self.setup, self.scene
        position = scene.start_position if setup.position is None else setup.position
        return position, scene.start_heading if setup.heading is None else setup.heading
