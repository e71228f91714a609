"""NaVid-4D as a stream. It decides on one frame, and takes the whole chunk before it decides again."""

import time
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from torch import Tensor

from ...recordings.attention import capture_attention
from ...recordings.errors import NavLensError
from ...recordings.schema import Attention, Decision, Fate, FrameTokens, MemoryChange, Observation
from ..checkpoint import Checkpoint
from ..depth_sources import depth_source
from ..devices import fast_math, to_device, to_numpy
from ..encoders import resized
from .config import NO_ACTION, Settings
from .model import Model, Viewing
from .projector import PAST_TOKENS


class NaVid4D:
    """Each instruction begins a new video, as context tokens hold only for the words that chose them."""

    def __init__(self, name: str, checkpoint: Checkpoint, settings: Settings) -> None:
        self._facts, self._settings = checkpoint.describe(name, settings), settings
        self._model: Model = checkpoint.model
        config = self._model.config
        self._chunk, self._grid = settings.chunk or config.chunk, (config.rows, config.columns)
        if self._chunk > config.chunk:
            raise NavLensError(f"These weights predict {config.chunk} actions. Set chunk to at most that.")
        self.needs_depth = settings.depth == "captured"
        self._estimate = depth_source(settings.depth_model) if settings.depth == "estimated" else None
        self.reset()

    def reset(self) -> None:
        self._step, self._whole_frame = -1, None
        self.instruct()

    def instruct(self) -> None:
        self._instruction: str | None = None

    def describe(self) -> dict[str, Any]:
        return self._facts | {"depth_source": "recorded" if self.needs_depth else "estimated"}

    @torch.no_grad()
    def decide(self, observation: Observation) -> Decision:
        started, self._step = time.perf_counter(), self._step + 1
        depth_m, arrived_by = self._depth(observation), observation.previous_action
        with fast_math(), self._model.language.running:
            if observation.instruction != self._instruction:
                self._begin(observation.instruction)
                arrived_by = None
            rgb = resized(observation.rgb, self._model.encoder.size[::-1])
            features = self._model.encoder(
                to_device([rgb]), None if depth_m is None else to_device([depth_m])
            )
            arrival = to_device([[NO_ACTION if arrived_by is None else arrived_by]])
            self._unread.append((features[None], arrival))
            plan = self._plan  # a driver who overrules it ends the chunk
            if (
                plan
                and plan.action == arrived_by
                and plan.action_probs is not None
                and len(plan.action_probs) > 1
            ):
                decided_at = self._step - 1 if plan.decided_at is None else plan.decided_at
                plan, pooled = (
                    replace(plan, action_probs=plan.action_probs[1:], decided_at=decided_at),
                    self._step,
                )
            else:
                plan, pooled, self._whole_frame = self._think(features[None]), self._whole_frame, self._step
        assert plan.action_probs is not None
        self._plan = replace(plan, action=int(plan.action_probs[0].argmax()))
        ids = self._ids(pooled)
        return replace(
            self._plan,
            depth_m=depth_m,
            tokens=FrameTokens(
                np.full((*self._grid, 3), np.nan, np.float32),
                to_numpy(features[0, 0].norm(dim=1)).reshape(self._grid),
            ),
            memory=MemoryChange(
                ids, np.full(len(ids), Fate.POOLED, np.uint8), np.full(len(ids), -1, np.int32)
            ),
            scalars={"decide_ms": 1000 * (time.perf_counter() - started)},
        )

    def _begin(self, instruction: str) -> None:
        self._instruction, self._pieces = instruction, self._model.language.pieces(instruction)
        self._viewing, self._first_step = Viewing(self._model, [self._pieces.ids]), self._step
        self._unread: list[tuple[Tensor, Tensor]] = []  # the frames that are not yet in the history
        self._plan: Decision | None = None

    def _depth(self, observation: Observation) -> np.ndarray | None:
        depth_m = (
            self._estimate(observation.rgb, observation.hfov_deg) if self._estimate else observation.depth_m
        )
        if self._settings.depth == "none" or depth_m is None:
            return None
        return resized(depth_m, (self._model.config.depth_width, self._model.config.depth_height))

    def _think(self, features: Tensor) -> Decision:
        self._viewing.remember(*(torch.cat(parts, 1) for parts in zip(*self._unread, strict=True)))
        self._unread, frames = [], self._step - self._first_step + 1
        with capture_attention(None, self._model.language.decoder) as capture:
            branch, states = self._viewing.look(features, to_device([[frames - 1]]))
        probs = to_numpy(branch.act(states[:, -1], self._chunk)[0])
        return Decision(action_probs=probs, attention=self._named(capture.row(), frames))

    def _named(self, row: np.ndarray, frames: int) -> Attention:
        """The weights of ANSWER, which chooses the chunk's first action, by what each token is."""
        words, prompt = tuple(str(self._instruction).split()), len(self._pieces.ids)
        on_words = self._pieces.by_word(row[:prompt], len(words))
        history, current = np.split(row[prompt + 1 : -1], [PAST_TOKENS * frames])
        rgb, depth = current[1:].reshape(2, -1)[:, :-1]
        return Attention(
            words,
            on_words,
            self._ids(self._step),
            rgb,
            float(1 - on_words.sum() - history.sum() - rgb.sum() - depth.sum()),
            depth_weights=depth.reshape(self._grid),
            pooled_weights=history.reshape(frames, PAST_TOKENS),
        )

    def _ids(self, step: int | None) -> np.ndarray:
        size = self._grid[0] * self._grid[1]
        return np.arange(0 if step is None else size, dtype=np.int32) + (step or 0) * size
