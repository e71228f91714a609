"""The live side of one browser tab: a scene, where the agent starts in it, and the run in progress."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from ..agent.loading import load_agent
from ..agent.settings import VARIANTS
from ..episodes.live import LiveRun
from ..episodes.loop import Episode
from ..recordings.folders import new_recording_path
from ..recordings.recording import Recording
from ..recordings.schema import Header, Step
from ..sim.loading import load_scene
from ..sim.scene import Scene
from ..sim.simulator import Simulator
from ..sim.tasks import suggestions
from .encoders import Encoders

# The picker's labels, each with an agent's name and its settings.
AGENTS: dict[str, tuple[str, dict[str, str]]] = {
    "dygeovln": ("dygeovln", {}),
    **{f"dygeovln, {label}": ("dygeovln", settings) for label, settings in VARIANTS.items()},
    "random": ("random", {}),
}
MAX_PEOPLE = 8


@dataclass(frozen=True)
class Setup:
    scene: str
    up: str = "auto"
    agent: str = "dygeovln"  # one of `AGENTS`
    people: int = 0
    position: np.ndarray | None = None  # None for the scene's own start
    heading: float | None = None

    def simulator(self, scene: Scene) -> Simulator:
        simulator = Simulator(scene, people=self.people)
        simulator.reset(self.position, self.heading)
        return simulator


class Stage:
    def __init__(self, setup: Setup, encoders: Encoders) -> None:
        self.setup, self.scene = setup, load_scene(setup.scene, setup.up)
        self.run: LiveRun | None = None
        self.preview: Recording | None = None  # the view from the start, once the user has set one up
        self.path: Path | None = None  # of the latest run's recording
        self.resets = 0
        self.loading = False
        self._breakpoints: frozenset[str] = frozenset()
        self._encoders = encoders

    @property
    def recording(self) -> Recording | None:
        run = self.run
        return run.recording if run and len(run.recording) else self.preview

    @property
    def state(self) -> str:
        run = self.run
        return "loading" if self.loading else run.state if run else "ready"

    def reset(self, **changes: Any) -> None:
        """Finish the run and stand at the start. A change that fails leaves everything as it was."""
        setup = replace(self.setup, **changes)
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
        position, facing = self._pose()
        nearest = self.scene.walkable.snap(np.array([x, position[1], z]))
        self.reset(position=nearest, heading=facing if heading is None else heading)

    def started(self) -> LiveRun:
        """The run in progress, or a new one."""
        if self.run is None:
            if self.setup.agent != "random":
                self._encoders.require()
            self.loading = True
            try:
                agent = load_agent(*AGENTS[self.setup.agent])
                self.path = new_recording_path(self.setup.scene)
                self.run = LiveRun(Episode(self.setup.simulator(self.scene), agent, self.path))
                self.run.breakpoints = self._breakpoints
            finally:
                self.loading = False
        return self.run

    def set_breakpoints(self, names: frozenset[str]) -> None:
        self._breakpoints = names
        if run := self.run:
            run.breakpoints = names

    def suggestions(self, count: int) -> list[str]:
        return suggestions(self.scene, *self._pose(), count)

    def close(self) -> None:
        if self.run is not None:
            self.run.close()
            self.run = None

    def _pose(self) -> tuple[np.ndarray, float]:
        if run := self.run:
            truth = run.episode.simulator.truth()
            return truth.position, truth.heading
        setup, scene = self.setup, self.scene
        position = scene.start_position if setup.position is None else setup.position
        return position, scene.start_heading if setup.heading is None else setup.heading
