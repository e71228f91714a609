"""DyGeoVLN on a VLM, as a stream. Frames join the KV cache, which is rebuilt whenever pruning has run."""

import time
from dataclasses import replace
from typing import Any

import numpy as np
import torch

from ...recordings.attention import capture_attention
from ...recordings.codec import as_recorded
from ...recordings.errors import NavLensError
from ...recordings.schema import Attention, Decision, Observation
from ..checkpoint import Checkpoint
from ..devices import fast_math, to_device, to_numpy
from ..settings import Settings
from ..shapes import CHUNK
from .model import Model
from .stream import Stream


class VlmDyGeoVLN:
    def __init__(self, name: str, checkpoint: Checkpoint, settings: Settings) -> None:
        if settings.control:
            raise NavLensError(
                "This agent gives no pixel goal, which control needs. Leave out --set control."
            )
        self._facts, self._settings = checkpoint.describe(name, settings), settings
        self._model: Model = checkpoint.model
        self.reset()

    def reset(self) -> None:
        self._stream: Stream | None = None
        self._ids = np.empty(0, np.int32)
        self._fused = self._model.language.marks.new_empty(0, self._model.language.width)
        self.instruct()

    def instruct(self) -> None:
        self._instruction: str | None = None

    def describe(self) -> dict[str, Any]:
        return self._facts

    @torch.no_grad()
    def decide(self, observation: Observation) -> Decision:
        started, model = time.perf_counter(), self._model
        stream = self._stream = self._stream or Stream(model, self._settings, observation.hfov_deg)
        rgb = as_recorded(observation.rgb) if model.compressed else observation.rgb
        tokens, geometry, decision = stream.add(rgb)
        with fast_math(), model.language.running:
            fused, ids = model.fusion(tokens[None], geometry[None]), stream.memory.tokens.ids
            stays = np.isin(self._ids, ids)
            self._fused, self._ids = torch.cat([self._fused[to_device(stays)], fused]), ids
            unread = len(fused)
            if observation.instruction != self._instruction or not stays.all():
                self._instruction = observation.instruction
                self._pieces = model.language.pieces(" " + observation.instruction)
                self._context, self._shown, unread = model.begin(self._pieces.ids), ids[:0], len(ids)
            shown = model.show(self._context, ids[-unread:], self._fused[-unread:], tokens.shape[:2])
            self._shown = np.append(self._shown, shown)
            with capture_attention(None, model.language.decoder) as capture:
                branch, states = model.ask(self._context)
            probs = to_numpy(branch.act(states[:, -1], CHUNK)[0])
        return replace(
            decision,
            action=int(probs[0].argmax()),
            action_probs=probs,
            attention=self._named(capture.row()[len(model.head) :]),
            scalars={"decide_ms": 1000 * (time.perf_counter() - started)},
        )

    def _named(self, row: np.ndarray) -> Attention:
        words, prompt = tuple(str(self._instruction).split()), len(self._pieces.ids)
        on_words = self._pieces.by_word(row[:prompt], len(words))
        on_tokens = row[prompt : prompt + len(self._shown)][self._shown >= 0]
        return Attention(words, on_words, self._ids, on_tokens, float(1 - on_words.sum() - on_tokens.sum()))
