"""From encoded patches to the language model's tokens: a Q-Former's context token, and content tokens."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from ..layers import mlp
from .config import NO_ACTION, Config

QUERIES, HEADS = 8, 4
POOLED = (2, 2)  # a past frame's content tokens
PAST_TOKENS = POOLED[0] * POOLED[1] + 1


class QFormer(nn.Module):
    """Queries read the instruction and then a frame. What they single out is its context (LLaMA-VID)."""

    def __init__(self, width: int, text_width: int) -> None:
        super().__init__()
        self.queries = nn.Parameter(torch.randn(QUERIES, width))
        self.text = nn.Sequential(nn.LayerNorm(text_width), nn.Linear(text_width, width))
        self.on_text = nn.MultiheadAttention(width, HEADS, batch_first=True)
        self.on_frame = nn.MultiheadAttention(width, HEADS, batch_first=True)
        self.mlp = mlp(width, 2 * width, width)

    def instruct(self, text: Tensor, mask: Tensor) -> Tensor:
        """(B, QUERIES, width), from the decoder's states at the instruction's tokens."""
        queries, text = self.queries.expand(len(text), -1, -1), self.text(text.float())
        return queries + self.on_text(queries, text, text, key_padding_mask=~mask, need_weights=False)[0]

    def forward(self, queries: Tensor, patches: Tensor) -> Tensor:
        """(F, 2, width) for (F, QUERIES, width) queries and (F, 2, patches, width): one for each modality."""
        both = patches.flatten(1, 2)
        queries = queries + self.on_frame(queries, both, both, need_weights=False)[0]
        queries = (queries + self.mlp(queries))[:, None].expand(-1, 2, -1, -1)
        return F.scaled_dot_product_attention(queries, patches, patches).mean(2)


class Projector(nn.Module):
    def __init__(self, config: Config, out: int) -> None:
        super().__init__()
        width, self._grid = config.width, (config.rows, config.columns)
        self.rows = nn.Parameter(0.4 * torch.randn(config.rows, 1, width))
        self.columns = nn.Parameter(0.4 * torch.randn(config.columns, width))
        self.modalities = nn.Parameter(0.4 * torch.randn(2, 1, width))
        self.former = QFormer(width, out)
        self.patch, self.context = mlp(width, 2 * width, out), mlp(width, 2 * width, out)
        self.pooled, self.past_context = mlp(2 * width, 4 * width, out), mlp(2 * width, 4 * width, out)
        self.actions = nn.Embedding(NO_ACTION + 1, out)
        cells = torch.eye(config.rows * config.columns).unflatten(1, self._grid)
        self.pooling = nn.Buffer(F.adaptive_avg_pool2d(cells, POOLED).flatten(1).T, persistent=False)

    def past(self, features: Tensor, queries: Tensor, arrived_by: Tensor) -> Tensor:
        """(F, PAST_TOKENS, out): a frame's four quarters and its context, each of both modalities."""
        patches = self._placed(features)
        content = self.pooled((self.pooling @ patches).transpose(1, 2).flatten(2))
        context = self.past_context(self.former(queries, patches).flatten(1)) + self.actions(arrived_by)
        return _normalised(torch.cat([content, context[:, None]], 1))

    def current(self, features: Tensor, queries: Tensor, arrived_by: Tensor) -> Tensor:
        """(F, 2 * (patches + 1), out): RGB's patches and its context, and then depth's."""
        patches = self._placed(features)
        context = self.context(self.former(queries, patches)) + self.actions(arrived_by)[:, None]
        return _normalised(torch.cat([self.patch(patches), context[:, :, None]], 2).flatten(1, 2))

    def _placed(self, features: Tensor) -> Tensor:
        return features + ((self.rows + self.columns).flatten(0, 1) + self.modalities).to(features.dtype)


def _normalised(tokens: Tensor) -> Tensor:
    return F.rms_norm(tokens, tokens.shape[-1:])
