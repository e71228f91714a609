"""DyGeoVLN as a stream: one RGB frame in, one decision out."""

import time
from typing import Any

import numpy as np
import torch

from ..recordings.schema import Attention, Decision, FrameTokens, Observation
from .checkpoint import Checkpoint
from .decoder import Output, Words
from .encoders import encode_frames, encode_text, fast_math
from .memory import Memory
from .perception import Seen
from .settings import Settings
from .shapes import COLUMNS, ROWS
from .walk import Percept, Walk


class DyGeoVLN:
    _words: Words
    _word_of_piece: np.ndarray

    def __init__(self, name: str, checkpoint: Checkpoint, settings: Settings) -> None:
        self._name, self._sha256, self._model = name, checkpoint.sha256, checkpoint.model
        self._settings = settings
        self.reset()

    def reset(self) -> None:
        self._walk, self._memory = Walk(), Memory(self._settings)
        self._previous: Seen | None = None
        self.instruct()

    def instruct(self) -> None:
        self._instruction: str | None = None

    def describe(self) -> dict[str, Any]:
        return {
            "agent": self._name,
            "weights_sha256": self._sha256,
            "settings": self._settings.model_dump(),
            "token_labels": self._model.concepts.label_names,
        }

    @torch.no_grad()
    def decide(self, observation: Observation) -> Decision:
        started = time.perf_counter()
        walk, memory, decoder = self._walk, self._memory, self._model.decoder
        if observation.instruction != self._instruction:
            self._read(observation.instruction)
        percept = self._perceive(observation)
        points = walk.advance(percept, observation.hfov_deg, observation.previous_action)
        norms = np.linalg.norm(percept.tokens, axis=1)
        cache = decoder.read_tokens(torch.from_numpy(percept.tokens)).numpy()
        change = memory.add(points, percept.token_depth_m, norms, cache)

        inputs = walk.situation() | {
            "points": walk.pose.localise(memory.tokens.points),
            "ages": memory.ages.astype(np.float32),
            "token_bias": np.zeros(len(memory.cache), np.float32),
            "word_bias": np.zeros(len(self._word_of_piece), np.float32),
        }
        batch = {name: torch.from_numpy(value)[None] for name, value in inputs.items()}
        output: Output = decoder(self._words, torch.from_numpy(memory.cache)[None], batch)
        walk.change_leg(int(output.leg_logits.argmax()) - 1)

        probs, goal = output.action_logits[0].softmax(-1).numpy(), output.goal_logits[0].softmax(-1).numpy()
        goal_confidence = float(1 - goal[-1])
        labels = self._model.concepts.labels(percept.tokens)
        grid = (ROWS, COLUMNS)
        return Decision(
            action=int(probs[0].argmax()),
            action_probs=probs,
            depth_m=percept.depth_m,
            agent_from_camera=walk.agent_from_camera,
            tokens=FrameTokens(points.reshape(*grid, 3), norms.reshape(grid), labels.reshape(grid)),
            memory=change,
            attention=self._attention(output, tuple(observation.instruction.split())),
            goal_token=int(memory.tokens.ids[goal[:-1].argmax()]) if goal_confidence > 0.5 else None,
            scalars={
                "leg": walk.leg + 1,
                "goal_confidence": goal_confidence,
                "decide_ms": 1000 * (time.perf_counter() - started),
            },
        )

    def _read(self, instruction: str) -> None:
        text = encode_text(instruction)
        self._words = self._model.decoder.read_words(text.embeddings[None])
        self._instruction, self._word_of_piece = instruction, text.words
        self._walk.restart()

    def _perceive(self, observation: Observation) -> Percept:
        perception, frames = self._model.perception, encode_frames([observation.rgb])
        with fast_math():
            seen = perception.see(frames, observation.hfov_deg)
            percept = perception(seen, self._previous or seen).percepts()[0]
        if self._previous is None:
            percept = percept._replace(motion=np.zeros(3))  # the first camera is the origin by definition
        self._previous = seen
        return percept

    def _attention(self, output: Output, words: tuple[str, ...]) -> Attention:
        weights = output.attention[0].mean((0, 1)).numpy()
        on_pieces, on_tokens, on_sink = np.split(weights, [len(self._word_of_piece), -1])
        on_words = np.bincount(self._word_of_piece + 1, on_pieces, len(words) + 1).astype(np.float32)
        return Attention(
            words, on_words[1:], self._memory.tokens.ids, on_tokens, float(on_words[0] + on_sink[0])
        )
