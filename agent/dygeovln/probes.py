"""Looks into a decision that has been made: its attention by head, and what it depended on."""

from collections.abc import Sequence

import numpy as np
import torch

from ...recordings.schema import Attention
from ..devices import fast_math, to_numpy
from ..encoders import encode_frames
from .agent import Thought, read
from .model import Model
from .walk import ANCHORS

HIDDEN = -1e4  # the bias that training pads with


def heads(thought: Thought) -> list[list[Attention]]:
    """By layer, then by head."""
    return [
        [thought.attention(weights) for weights in layer] for layer in thought.output.attention[0].numpy()
    ]


def without_tokens(model: Model, thought: Thought, ids: np.ndarray) -> np.ndarray:
    """The four actions' probabilities had these tokens not been in the context."""
    bias = np.pad(np.isin(thought.ids, ids) * np.float32(HIDDEN), (0, ANCHORS))
    return _again(model, thought, token_bias=bias) if bias.any() else _probs(thought.output.action_logits)


def without_word(model: Model, thought: Thought, index: int) -> np.ndarray:
    """The same, had the instruction lacked a word. It is read anew, and the agent stays on its leg."""
    legs, _ = read(model, thought.words[:index] + thought.words[index + 1 :])
    return _again(model, thought, facts=legs[min(thought.leg, len(legs) - 1)])


@torch.no_grad()
def fusion(model: Model, frames: Sequence[np.ndarray], hfov_deg: float) -> tuple[np.ndarray, np.ndarray]:
    """For the later of two RGB frames: Eq. 4's attention, and DGFM's global points.

    The first is (TOKENS, TOKENS), from 2D to geometry tokens and averaged over heads. The second is
    (TOKENS, 3), in the earlier camera's frame.
    """
    perception, encoded = model.perception, [encode_frames([frame]) for frame in frames]
    with fast_math():
        previous, seen = (perception.see(each, hfov_deg) for each in encoded)
        geometry = perception.dgfm(seen.geometric, previous.geometric)
        weights, _ = perception.fusion.attention.weigh(*perception.branches(seen, geometry))
    return to_numpy(weights[0].float().mean(0)), to_numpy(geometry.global_points[0])


@torch.no_grad()
def _again(model: Model, thought: Thought, **changed: np.ndarray) -> np.ndarray:
    batch = {name: torch.from_numpy(value)[None] for name, value in (thought.inputs | changed).items()}
    return _probs(model.decoder(torch.from_numpy(thought.cache)[None], batch).action_logits)


def _probs(action_logits: torch.Tensor) -> np.ndarray:
    return action_logits[0, 0].softmax(-1).numpy()
