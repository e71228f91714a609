"""What one tab has asked about one recording, and the answers so far."""

from collections.abc import Callable, Hashable
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from ..agent.settings import Settings
from ..episodes.lab import FIXED_GRID, Lab, uniform_frames
from ..episodes.world import World
from ..recordings.census import Census
from ..recordings.errors import NavLensError
from ..recordings.recording import Recording
from ..recordings.schema import Fate
from .background import Background, Job
from .encoders import Encoders
from .library import Library

if TYPE_CHECKING:
    from ..episodes.explaining import Explainer
    from ..episodes.replay import Replay

MODEL_SETTINGS = "control", "depth_model"  # these name what to load, and a header could name anything


class Inquiry:
    def __init__(
        self, recording: Recording, library: Library, encoders: Encoders, background: Background
    ) -> None:
        self.recording, self.background = recording, background
        self.library, self.encoders = library, encoders
        self.pick: tuple[str, Any] = "", None  # what was clicked, which `selecting` turns into tokens
        self.lab_settings: dict[str, str] = {}  # where the lab's differ from the recorded ones
        self.lab_resets = 0
        self.answers: dict[str, tuple[Hashable, Any]] = {}  # the latest of each kind, with its question
        self._asked: dict[str, tuple[Hashable, Job]] = {}
        self._labs: dict[str, Lab] = {}

    @cached_property
    def world(self) -> World:
        """For the thread that draws."""
        return self.new_world()

    def new_world(self) -> World:
        header = self.recording.header
        if header.simulator == "navlens" and not self.library.holds(header.scene):
            raise NavLensError("This episode's scene is not on offer. Start NavLens on its folder too.")
        return World(self.recording)

    @cached_property
    def replay(self) -> Replay:
        """For the background alone, as is `explainer`."""
        self.new_world()
        header, library = self.recording.header, self.library
        if header.weights_sha256:
            self.encoders.require()
        for key in MODEL_SETTINGS:
            named = header.settings.get(key)
            is_usual = named in (None, "diffusion", library.sources.settings.get(key))
            if not (is_usual or library.holds(str(named))):
                raise NavLensError(f"This episode's {key} is not on offer. Replay it with `navlens fork`.")
        from ..episodes.replay import Replay, shipped_name

        is_on_offer = header.agent == library.sources.agent or library.holds(header.agent)
        return Replay(self.recording, None if is_on_offer else shipped_name(header))

    @cached_property
    def explainer(self) -> Explainer:
        from ..episodes.explaining import Explainer

        return Explainer(self.replay)

    @property
    def warnings(self) -> list[str]:
        return self.replay.warnings if "replay" in vars(self) else []

    def ask(self, kind: str, question: Hashable, title: str, work: Callable[[Job], Any]) -> str:
        """Have the background answer, unless it is busy or was asked just this. Returns why it cannot."""
        asked, job = self._asked.get(kind, (None, None))
        if job and asked == question and (job.error or not job.is_cancelled or self.knows(kind, question)):
            return job.error
        if self.background.job.is_done:
            self._asked[kind] = question, (job := Job(title, is_asked_for=False))
            try:
                self.background.start(job, lambda job: self.answers.update({kind: (question, work(job))}))
            except NavLensError as error:
                job.error = str(error)
                return job.error
        return ""

    def knows(self, kind: str, question: Hashable) -> bool:
        return kind in self.answers and self.answers[kind][0] == question

    def forget_refusals(self) -> None:
        self._asked = {kind: asked for kind, asked in self._asked.items() if not asked[1].error}

    @property
    def is_pruned_by_us(self) -> bool:
        """Whether the lab can repeat the recorded pruning, and so say how each token was judged."""
        return "voxel_m" in self.recording.header.settings

    def settings(self, **overrides: str) -> Settings:
        """The recorded ones that DyGeoVLN knows, with its defaults for the rest."""
        recorded = self.recording.header.settings if self.is_pruned_by_us else {}
        return Settings.parse(
            {key: str(recorded[key]) for key in Settings.model_fields if key in recorded} | overrides
        )

    def set_in_lab(self, key: str, value: str) -> None:
        overrides = self.lab_settings | {key: value}
        wanted, recorded = self.settings(**overrides), self.settings()
        self.lab_settings = {
            key: x for key, x in overrides.items() if getattr(wanted, key) != getattr(recorded, key)
        }

    def census(self, index: int, mask: str) -> Census:
        """With voxels and importance: as recorded, for the `lab`'s settings, or for a baseline."""
        if mask == "recorded" and not self.is_pruned_by_us:
            return self.recording.census(index)
        overrides = {} if mask == "recorded" else self.lab_settings
        settings = self.settings(**overrides)
        if mask == "grid":
            settings = settings.model_copy(update=FIXED_GRID)
        name = "grid" if mask == "grid" else "lab" if overrides or not self.is_pruned_by_us else "recorded"
        if name not in self._labs or self._labs[name].settings != settings:
            self._labs[name] = Lab(self.recording, settings)
        census = self._labs[name].census(index)
        if name == "recorded":
            census = replace(self.recording.census(index), voxel_m=census.voxel_m, factors=census.factors)
        if mask == "uniform":
            kept = uniform_frames(census.fates, len(census.fates) // (index + 1))
            fates = np.select([census.fates == Fate.WINDOW, kept], [Fate.WINDOW, Fate.SAMPLED], Fate.SKIPPED)
            census = replace(
                census, fates=fates.astype(np.uint8), displaced_by=np.full(len(fates), -1), factors=None
            )
        return census
