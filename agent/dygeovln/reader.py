"""From an instruction's encoded words to its legs, and the facts of each. All of it is learned."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from ..encoders import SPELLINGS, TEXT_WIDTH, Text
from ..layers import mlp
from .concepts import Concepts
from .facts import choices

WIDTH = 192


class Reading(NamedTuple):
    break_logits: Tensor  # (B, W): whether a new leg begins at a word
    fact_logits: tuple[Tensor, ...]  # each (B, legs, choices)
    attention: Tensor  # (B, legs, facts, W): the words that each fact was read from


class Reader(nn.Module):
    def __init__(self, concepts: Concepts) -> None:
        super().__init__()
        self.meaning = nn.Sequential(nn.LayerNorm(TEXT_WIDTH), nn.Dropout(0.15), nn.Linear(TEXT_WIDTH, WIDTH))
        # The text encoder shatters a misspelt word, whose letter triples mostly survive.
        self.spelling = nn.EmbeddingBag(SPELLINGS, 48, padding_idx=0)
        self.spelling_in = nn.Sequential(nn.Dropout1d(0.35), nn.Linear(48, WIDTH))
        self.context = nn.LSTM(WIDTH, WIDTH // 2, 2, batch_first=True, bidirectional=True, dropout=0.1)
        self._sizes = [len(values) for values in choices(concepts)]
        self.head = mlp(2 * WIDTH, 2 * WIDTH, 1 + len(self._sizes) + sum(self._sizes))

    def forward(self, text: Text, word_legs: Tensor | None = None) -> Reading:
        """Read texts of W words each. Training gives each word's leg, which is otherwise predicted."""
        spelling = self.spelling(text.spellings.flatten(0, 1)).unflatten(0, text.spellings.shape[:2])
        words = self.meaning(text.meanings.float()) + self.spelling_in(spelling)
        out = self.head(torch.cat([words, self.context(words)[0]], -1))
        breaks, scores, *values = out.split([1, len(self._sizes), *self._sizes], -1)
        if word_legs is None:
            word_legs = _legs(breaks[..., 0].sigmoid())
        elsewhere = word_legs[:, None] != torch.arange(int(word_legs.max()) + 1)[:, None]
        attention = (scores.mT[:, None] - 1e4 * elsewhere[:, :, None]).softmax(-1)
        logits = tuple(attention[:, :, fact] @ value for fact, value in enumerate(values))
        return Reading(breaks[..., 0], logits, attention)


def _legs(chances: Tensor) -> Tensor:
    """By a running total, as one break may be spread over several words. Faint chances count for half."""
    legs = (((chances + chances.square()) / 2).cumsum(1) + 0.55).long()
    return legs - legs[:, :1]
