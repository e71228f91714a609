"""Training the reader on text alone."""

from collections import defaultdict
from random import Random

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F
from tqdm import tqdm

from ...agent.dygeovln.facts import to_indexes
from ...agent.dygeovln.reader import Reader
from ...agent.encoders import Text, encode_text
from ..labels import CONCEPTS
from ..optimiser import Stage
from ..sayings import Saying, sample_saying

WORDS_A_GROUP, GROUPS_A_BATCH = 240, 4
Group = tuple[Text, Tensor, Tensor]  # equally long sayings, each word's leg, and (B, legs, facts) or -100


def train_reader(stage: Stage, reader: Reader, sayings: int) -> None:
    if stage.done == stage.updates:
        return
    rng = Random(f"sayings {stage.done}")
    groups = [_encode(group) for group in tqdm(_grouped(sayings, rng), "sayings", mininterval=10)]
    for _ in stage:
        parts = [_losses(reader, group) for group in rng.choices(groups, k=GROUPS_A_BATCH)]
        stage.update({name: torch.stack([part[name] for part in parts]).mean() for name in parts[0]})
    reader.eval()


def _grouped(count: int, rng: Random) -> list[list[Saying]]:
    """By length, so that nothing is padded."""
    by_length, groups = defaultdict(list), []
    for _ in range(count):
        saying = sample_saying(rng)
        by_length[len(saying.words)].append(saying)
    for length, sayings in by_length.items():
        size = min(32, max(4, WORDS_A_GROUP // length))
        groups += [sayings[start : start + size] for start in range(0, len(sayings), size)]
    return groups


def _encode(sayings: list[Saying]) -> Group:
    text = encode_text([saying.words for saying in sayings])
    legs = [torch.from_numpy(np.array([to_indexes(leg, CONCEPTS) for leg in x.legs])) for x in sayings]
    facts = torch.nn.utils.rnn.pad_sequence(legs, batch_first=True, padding_value=-100)
    return Text(text.meanings.bfloat16(), text.spellings), torch.tensor([x.word_legs for x in sayings]), facts


def _losses(reader: Reader, group: Group) -> dict[str, Tensor]:
    text, word_legs, facts = group
    reading = reader(text, word_legs)
    breaks = word_legs.diff(dim=1, prepend=word_legs[:, :1]).float()
    errors = [
        F.cross_entropy(logits.mT, truth[:, : logits.shape[1]], reduction="sum", label_smoothing=0.02)
        for logits, truth in zip(reading.fact_logits, facts.unbind(-1), strict=True)
    ]
    return {
        "facts": torch.stack(errors).sum() / 30,
        "breaks": F.binary_cross_entropy_with_logits(reading.break_logits, breaks, reduction="sum") / 15,
    }
