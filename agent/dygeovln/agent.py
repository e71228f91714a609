"""DyGeoVLN as a stream: one RGB frame in, one decision out."""

import time
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch

from ...recordings.geometry import focal_px
from ...recordings.schema import Action, Attention, Decision, FrameTokens, Observation
from ..checkpoint import Checkpoint
from ..control.pilot import Pilot
from ..encoders import encode_text
from ..loading import load_control
from ..settings import Settings
from ..shapes import COLUMNS, ROWS
from .decoder import Output
from .memory import Memory
from .model import Model
from .percept import Percept
from .sight import Sight
from .walk import ANCHORS, Walk

MOST_PASSES = 3  # in a step: one that crosses a doorway, one that ends the leg, and one on the next leg


class Thought(NamedTuple):
    """The decoder's pass that made a decision: all that it read, and what it answered."""

    words: tuple[str, ...]
    leg: int
    fact_words: np.ndarray  # (facts, words): the reader's attention, for that leg
    ids: np.ndarray  # (N,) the tokens in the context
    cache: np.ndarray
    inputs: dict[str, np.ndarray]
    output: Output

    def attention(self, weights: np.ndarray) -> Attention:
        """Name the weights on the decoder's keys. That on a fact goes to the words that it was read from."""
        facts = len(self.fact_words)
        on_words = (weights[:facts] @ self.fact_words)[: len(self.words)]
        on_tokens = weights[facts + 1 : -ANCHORS - 1]
        return Attention(
            self.words, on_words, self.ids, on_tokens, float(1 - on_words.sum() - on_tokens.sum())
        )


@torch.no_grad()
def read(model: Model, words: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
    """(legs, facts + 1) as the decoder takes them, and the reader's (legs, facts, words) attention."""
    reading = model.reader(encode_text([words or ["stop"]]))
    facts = np.stack([logits[0].argmax(-1).numpy() for logits in reading.fact_logits], 1)
    return np.column_stack([facts, np.arange(len(facts)) == len(facts) - 1]), reading.attention[0].numpy()


class DyGeoVLN:
    """A replay may replace `sight` and `memory` between `reset` and the first decision."""

    sight: Callable[[np.ndarray, float], Percept]
    thought: Thought  # behind the latest decision

    def __init__(self, name: str, checkpoint: Checkpoint, settings: Settings) -> None:
        self._facts = checkpoint.describe(name, settings)
        self.model: Model = checkpoint.model
        self.settings = settings
        self._pilot = (
            Pilot(load_control(settings.control), settings.camera_height_m) if settings.control else None
        )
        self.reset()

    def reset(self) -> None:
        self.sight = Sight(self.model.perception)
        self._walk, self.memory = Walk(self.model.concepts), Memory(self.settings)
        self.instruct()

    def instruct(self) -> None:
        self._instruction: str | None = None

    def describe(self) -> dict[str, Any]:
        return self._facts | {"token_labels": self.model.concepts.label_names}

    @torch.no_grad()
    def decide(self, observation: Observation) -> Decision:
        started = time.perf_counter()
        walk, memory = self._walk, self.memory
        if observation.instruction != self._instruction:
            self._read(observation.instruction)
        percept = self.sight(observation.rgb, observation.hfov_deg)
        points = walk.advance(percept, observation.hfov_deg, observation.previous_action)
        norms = np.linalg.norm(percept.tokens, axis=1)
        cache = self.model.decoder.read_tokens(torch.from_numpy(percept.tokens)).numpy()
        change = memory.add(points, percept.token_depth_m, norms, cache)
        thought = self.thought = self._think(tuple(observation.instruction.split()))
        output = thought.output

        probs, goal = output.action_logits[0].softmax(-1).numpy(), int(output.goal)
        out_of_patience = walk.steps >= self.settings.patience or walk.is_stuck
        action = Action.STOP if out_of_patience else int(probs[0].argmax())
        labels = self.model.concepts.labels(percept.tokens)
        grid = (ROWS, COLUMNS)
        decision = Decision(
            action=int(action),
            action_probs=probs,
            depth_m=percept.depth_m,
            agent_from_camera=walk.agent_from_camera,
            tokens=FrameTokens(points.reshape(*grid, 3), norms.reshape(grid), labels.reshape(grid)),
            memory=change,
            attention=thought.attention(output.attention[0].mean((0, 1)).numpy()),
            goal_token=int(memory.tokens.ids[goal]) if 0 <= goal < len(memory.cache) else None,
            goal_pixel=self._goal_pixel(observation),
            gave_up=out_of_patience or (action == Action.STOP and bool(output.event_logits[0, 2] > 0)),
            scalars={
                "leg": walk.leg + 1,
                "goal_confidence": float(1 - output.goal_logits[0].softmax(-1)[-1]),
            },
        )
        if self._pilot:
            decision = self._pilot.steer(decision, observation.rgb.shape[1::-1], observation.hfov_deg)
        decision.scalars["decide_ms"] = 1000 * (time.perf_counter() - started)
        return decision

    def _read(self, instruction: str) -> None:
        self._instruction = instruction
        self._legs, self._fact_words = read(self.model, instruction.split())
        self._walk.restart()

    def _think(self, words: tuple[str, ...]) -> Thought:
        """Decode, and decode again whenever the answer moves the walk on to another room or leg."""
        walk, memory, passes = self._walk, self.memory, 0
        while True:
            inputs = walk.situation(memory.tokens.points, memory.frames) | {
                "facts": self._legs[walk.leg],
                "token_bias": np.zeros(len(memory.cache) + ANCHORS, np.float32),
            }
            batch = {name: torch.from_numpy(value)[None] for name, value in inputs.items()}
            output: Output = self.model.decoder(torch.from_numpy(memory.cache)[None], batch)
            walk.head_for(memory.tokens.points, int(output.goal))
            crossed, done, _ = (output.event_logits[0] > 0).tolist()
            may_go_on = (passes := passes + 1) < MOST_PASSES
            if may_go_on and crossed:
                walk.cross()
            elif may_go_on and done and walk.leg + 1 < len(self._legs):
                walk.next_leg()
            else:
                fact_words = self._fact_words[walk.leg]
                return Thought(words, walk.leg, fact_words, memory.tokens.ids, memory.cache, inputs, output)

    def _goal_pixel(self, observation: Observation) -> tuple[float, float] | None:
        if self._walk.goal is None:
            return None
        height, width = observation.rgb.shape[:2]
        ahead, left, up = self._walk.pose.localise(self._walk.goal)
        scale = focal_px(width, observation.hfov_deg) / max(ahead, 1e-6)
        x, y = float(width / 2 - left * scale), float(height / 2 - up * scale)
        return (x, y) if 0 <= x < width and 0 <= y < height else None
