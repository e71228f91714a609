"""What lay behind one recorded decision, from running the agent up to it again."""

from collections import deque
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..agent.dygeovln import probes
from ..agent.dygeovln.agent import DyGeoVLN, Thought
from ..agent.dygeovln.model import Model
from ..recordings.errors import NavLensError
from ..recordings.explanations import Causes, Explanation
from ..recordings.geometry import project
from ..recordings.schema import Change, Decision, Fate, Step
from .loop import Episode
from .replay import Progress, Replay

RECENT_STEPS = 24  # whose tensors are kept, so that stepping back is quick
REGIONS = 6, 8  # rows and columns of the picture


class _Moment(NamedTuple):
    step: Step
    thought: Thought
    previous_rgb: np.ndarray


class Explainer:
    _model: Model

    def __init__(self, replay: Replay) -> None:
        if not (header := replay.recording.header).is_small_dygeovln:
            raise NavLensError(
                f"Only the small DyGeoVLN can be looked into head by head, and this is {header.agent}. "
                "Any mean attention that it has is on the camera, the depth and the past frames."
            )
        self._replay, self._recording = replay, replay.recording
        self._steps: Iterator[tuple[Episode, Step]] = iter(())
        self._recent: deque[_Moment] = deque(maxlen=RECENT_STEPS)
        self._shares: dict[int, np.ndarray] = {}

    def explain(self, index: int, progress: Progress | None = None) -> Explanation:
        step, thought, previous_rgb = self._reach(index, progress)
        assert step.rgb is not None
        fusion, points = probes.fusion(self._model, (previous_rgb, step.rgb), self._recording.header.hfov_deg)
        shares = np.array([self._shares[each] for each in range(index + 1)])
        return Explanation(index, probes.heads(thought), shares, fusion, points)

    def causes(self, index: int, progress: Progress | None = None) -> Causes:
        """Each word, frame and region is left out in turn, and the decoder is asked again."""
        (step, thought, _), recording = self._reach(index, progress), self._recording
        assert step.decision and step.decision.agent_from_camera is not None
        model, size = self._model, recording.token_grid[0] * recording.token_grid[1]
        probs = probes.without_tokens(model, thought, np.empty(0))
        action = int(probs.argmax())

        def falls(groups: np.ndarray, count: int) -> np.ndarray:
            after = [probes.without_tokens(model, thought, thought.ids[groups == x]) for x in range(count)]
            return probs[action] - np.array(after)[:, action]

        points = recording.token_points(index)[thought.ids]
        width, height = recording.image_size or (4, 3)
        x, y = project(step.decision.agent_from_camera, points, recording.header.hfov_deg, width / height).T
        region = np.floor(y * REGIONS[0]) * REGIONS[1] + np.floor(x * REGIONS[1])
        words = [probes.without_word(model, thought, word)[action] for word in range(len(thought.words))]
        return Causes(
            index,
            action,
            float(probs[action]),
            probs[action] - np.array(words),
            falls(thought.ids // size, index + 1),
            falls(region, REGIONS[0] * REGIONS[1]).reshape(REGIONS),
        )

    def without(self, index: int, ids: np.ndarray, progress: Progress | None = None) -> np.ndarray:
        """The four actions' probabilities at a step, had these tokens been left out of that one decision."""
        thought = self._reach(index, progress).thought
        return probes.without_tokens(self._model, thought, ids)

    def decision_under(
        self, index: int, settings: dict[str, str], progress: Progress | None = None
    ) -> Decision:
        """At a step of the same walk, had the agent had other settings all along."""
        for _, step in self._replay.play(Change(index, settings=settings)):
            if step.index == index and step.decision:
                return step.decision
            if progress:
                progress(step.index)
        raise AssertionError("a replay reaches every recorded step")

    def _reach(self, index: int, progress: Progress | None) -> _Moment:
        recent = self._recent
        if recent and index < recent[0].step.index:
            recent.clear()
        while not recent or recent[-1].step.index < index:
            # Forked at the last step, every recorded action is taken. A live recording outgrows that.
            if not recent or recent[-1].step.index == self._last:
                self._last = len(self._recording) - 1
                self._steps = self._replay.play(Change(self._last))
                recent.clear()
            try:
                episode, step = next(self._steps)
            except Exception:
                recent.clear()  # that replay is over, so the next question begins another
                raise
            assert isinstance(episode.agent, DyGeoVLN) and step.rgb is not None
            self._model, thought = episode.agent.model, episode.agent.thought
            previous_rgb = recent[-1].step.rgb if recent else None
            recent.append(_Moment(step, thought, step.rgb if previous_rgb is None else previous_rgb))
            if step.index not in self._shares:
                in_window = episode.recording.fates(-1) == Fate.WINDOW
                self._shares[step.index] = np.array(
                    [[head.shares(in_window) for head in layer] for layer in probes.heads(thought)]
                )
            if progress:
                progress(step.index)
        return recent[index - recent[0].step.index]
