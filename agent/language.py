"""A causal language model that reads embeddings of any origin, and answers in words or in action tokens."""

import threading
from collections.abc import Sequence
from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np
import torch
from tokenizers import Tokenizer
from torch import Tensor, nn
from torch.nn import functional as F
from transformers import DynamicCache

from ..recordings.schema import Action
from .devices import dtype, to_device

PADDING = -1


class Mark(IntEnum):
    """The tokens that are added to the vocabulary, after one for each `Action`."""

    HISTORY = len(Action)
    CURRENT = len(Action) + 1
    ANSWER = len(Action) + 2
    END = len(Action) + 3


class Pieces(NamedTuple):
    ids: list[int]
    words: list[int]  # the word that each piece ends in, as the text splits at white space

    def by_word(self, weights: np.ndarray, count: int) -> np.ndarray:
        return np.bincount(self.words, weights, count).astype(np.float32)


class LanguageModel(nn.Module):
    """The added tokens have weights of their own, so the pretrained vocabulary can stay frozen."""

    def __init__(self, model: Any, tokenizer: Tokenizer) -> None:
        super().__init__()
        self.decoder, self.head = model.get_decoder(), model.get_output_embeddings()
        self.running = threading.Lock()  # tabs share the model, and a capture of attention hooks all of it
        self.tokenizer = Tokenizer.from_str(tokenizer.to_str())
        self.tokenizer.encode_special_tokens = True  # so that "<image>" in an instruction stays text
        self.tokenizer.no_padding()
        self.tokenizer.no_truncation()
        table = self.decoder.get_input_embeddings().weight
        self.vocabulary, self.width = table.shape
        self.axes = 3 if "mrope_section" in self.decoder.config.rope_parameters else 1
        self.scale = nn.Parameter(table.detach().float().std())  # what any other input is brought to
        self.marks = nn.Parameter(torch.randn(Mark.END + 1, self.width))
        self.mark_head = nn.Linear(self.width, Mark.END + 1)

    def pieces(self, text: str) -> Pieces:
        encoded = self.tokenizer.encode(text, add_special_tokens=False)
        return Pieces(encoded.ids, [max(len(text[:end].split()) - 1, 0) for _, end in encoded.offsets])

    def added(self, marks: Sequence[int]) -> list[int]:
        """The ids of actions or `Mark`s."""
        return [self.vocabulary + int(mark) for mark in marks]

    def embed(self, ids: Tensor) -> Tensor:
        words = self.decoder.get_input_embeddings()(ids.clamp(0, self.vocabulary - 1))
        marks = F.embedding((ids - self.vocabulary).clamp(min=0), self.marks * self.scale)
        return torch.where((ids < self.vocabulary)[..., None], words, marks).to(dtype())

    def loss(self, hidden: Tensor, ids: Tensor) -> Tensor:
        """Of (..., width) states at predicting (...) ids, among all words and added tokens."""
        logits = torch.cat([self.head(hidden), self.mark_head(hidden)], -1).float()
        return F.cross_entropy(logits.flatten(0, -2), ids.flatten(), ignore_index=PADDING)

    def action_loss(self, hidden: Tensor, actions: Tensor) -> Tensor:
        """The same among the action tokens alone, which are all that `Context.act` lets it choose from."""
        return F.cross_entropy(
            self.action_logits(hidden).flatten(0, -2), actions.flatten(), ignore_index=PADDING
        )

    def action_logits(self, hidden: Tensor) -> Tensor:
        return self.mark_head(hidden)[..., : len(Action)].float()


class Context:
    """A batch of sequences as far as they have been read, with their keys and values."""

    def __init__(self, language: LanguageModel, batch: int = 1) -> None:
        self._language, self._cache = language, DynamicCache()
        self._mask = torch.zeros(batch, 0, dtype=torch.bool, device=language.marks.device)
        self._next = self._mask.new_zeros((batch, 1), dtype=torch.long)  # the position after each length

    def __len__(self) -> int:
        return self._mask.shape[1]

    def read(self, embeddings: Tensor, offsets: Tensor | None = None, mask: Tensor | None = None) -> Tensor:
        """Append (B, L, width), and return their states. (axes, L) `offsets` are 0, 1, 2... by default."""
        (batch, length, _), axes = embeddings.shape, self._language.axes
        if offsets is None:
            offsets = torch.arange(length, device=embeddings.device).expand(axes, -1)
        positions = self._next[:, -1:] + offsets[:, None]
        self._next = torch.cat([self._next, positions.amax(0).cummax(1).values + 1], 1)
        self._mask = torch.cat([self._mask, self._mask.new_ones(batch, length) if mask is None else mask], 1)
        return self._language.decoder(
            inputs_embeds=embeddings.to(dtype()),
            attention_mask=self._mask,
            position_ids=positions if axes > 1 else positions[0],
            cache=self._cache,
            use_cache=True,
        ).last_hidden_state

    def fork(self, lengths: Tensor | None = None) -> Context:
        """M copies of each sequence, cut to (B, M) lengths. By default, one whole copy."""
        lengths = self._next.new_full((len(self._next), 1), len(self)) if lengths is None else lengths

        def repeated(rows: Any) -> Tensor:
            return rows[:, None].expand(-1, lengths.shape[1], *rows.shape[1:]).flatten(0, 1)

        fork = Context(self._language)
        fork._cache = DynamicCache([(repeated(keys), repeated(values)) for keys, values, _ in self._cache])
        within = torch.arange(len(self), device=lengths.device) < lengths.reshape(-1, 1)
        fork._mask = repeated(self._mask) & within
        fork._next = repeated(self._next).minimum(self._next.gather(1, lengths).reshape(-1, 1))
        return fork

    def act(self, hidden: Tensor, count: int) -> Tensor:
        """(B, count, 4) probabilities from the last (B, width) state on. Each row follows the likeliest."""
        language, rows = self._language, []
        while True:
            rows.append(language.action_logits(hidden).softmax(-1))
            if len(rows) == count:
                return torch.stack(rows, 1)
            hidden = self.read(language.embed(rows[-1].argmax(1, keepdim=True) + language.vocabulary))[:, 0]


def padded(rows: Sequence[Sequence[int]], on_left: bool = False) -> Tensor:
    """(rows, longest) on the device, filled with `PADDING`."""
    table = np.full((len(rows), max(map(len, rows))), PADDING)
    for line, row in zip(table, rows, strict=True):
        start = len(line) - len(row) if on_left else 0
        line[start : start + len(row)] = row
    return to_device(table)
