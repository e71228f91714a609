"""From encoded patches to the language model's tokens: a Q-Former's context token, and content tokens."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from ..layers import mlp
from .config import NO_ACTION, Config

QUERIES, HEADS = 4, 4
POOLED = (2, 2)  # a past frame's content tokens
PAST_TOKENS = POOLED[0] * POOLED[1] + 1
TURN_RAD = torch.pi / 12


class QFormer(nn.Module):
    """Queries read the instruction and then a frame. What they single out is its context (LLaMA-VID)."""

    def __init__(self, width: int, text_width: int) -> None:
        super().__init__()
        self.queries = nn.Parameter(torch.randn(QUERIES, width))
        self.text = nn.Sequential(nn.LayerNorm(text_width), nn.Linear(text_width, width))
        self.on_text = nn.MultiheadAttention(width, HEADS, batch_first=True)
        self.mlp = mlp(width, 2 * width, width)
        self.nothing = nn.Linear(width, 1)

    def instruct(self, text: Tensor, mask: Tensor) -> Tensor:
        """(B, QUERIES, width), from the decoder's states at the instruction's tokens."""
        queries, text = self.queries.expand(len(text), -1, -1), self.text(text.float())
        queries = queries + self.on_text(queries, text, text, key_padding_mask=~mask, need_weights=False)[0]
        return queries + self.mlp(queries)

    def forward(self, queries: Tensor, cells: Tensor) -> Tensor:
        """(B, T, QUERIES, patches + 1) logits over (B, T, patches, width) cells. The last is for none."""
        logits = (cells.flatten(1, 2) @ queries.mT).unflatten(1, cells.shape[1:3]).mT * cells.shape[
            -1
        ] ** -0.5
        return torch.cat([logits, self.nothing(queries)[:, None].expand(*logits.shape[:3], 1)], -1)


class Projector(nn.Module):
    """Its `features` are (B, T, 2, patches, width): RGB's, and then depth's."""

    def __init__(self, config: Config, out: int) -> None:
        super().__init__()
        width, wide = config.width, 3 * config.width
        self.rows = nn.Parameter(0.5 * torch.randn(config.rows, 1, wide))
        self.columns = nn.Parameter(0.5 * torch.randn(config.columns, wide))
        self.cell = nn.Linear(2 * width, wide)
        self.former = QFormer(wide, out)
        self.pooled = mlp(wide, wide, out)
        self.past_context = mlp((QUERIES + PAST_TOKENS - 1) * wide, 4 * width, out)
        self.actions, self.heading = nn.Embedding(NO_ACTION + 1, out), nn.Linear(2, out)
        self.patch, self.context = mlp(width, 2 * width, out), mlp(width, 2 * width, out)
        self.places = nn.Parameter(0.2 * torch.randn(2, config.rows * config.columns + 1, out))
        nn.init.normal_(self.actions.weight, std=0.2)
        nn.init.normal_(self.heading.weight, std=0.2)
        nn.init.zeros_(self.heading.bias)
        cells = torch.eye(config.rows * config.columns).unflatten(1, (config.rows, config.columns))
        self.pooling = nn.Buffer(F.adaptive_avg_pool2d(cells, POOLED).flatten(1).T, persistent=False)

    def past(
        self, features: Tensor, queries: Tensor, arrived_by: Tensor, turns: Tensor
    ) -> tuple[Tensor, Tensor]:
        """(B, T, PAST_TOKENS, out): each frame's quarters and its context. And the Q-Former's logits.

        `turns` counts the agent's own turns to the left, less those to the right.
        """
        cells = self._cells(features)
        logits, quarters = self.former(queries, cells), self.pooling @ cells
        found = torch.cat([logits.softmax(-1)[..., :-1] @ cells, quarters], 2)
        heading = torch.stack([(TURN_RAD * turns).sin(), (TURN_RAD * turns).cos()], -1)
        context = self.past_context(found.flatten(2)) + self.actions(arrived_by) + self.heading(heading)
        return _normalised(torch.cat([self.pooled(quarters), context[:, :, None]], 2)), logits

    def current(self, features: Tensor, queries: Tensor) -> Tensor:
        """(B * T, 2 * (patches + 1), out): RGB's patches and its context, and then depth's."""
        weights = self.former(queries, self._cells(features)).softmax(-1)[..., :-1].mean(2, keepdim=True)
        tokens = torch.cat([self.patch(features), self.context(weights[:, :, None] @ features)], 3)
        return _normalised(tokens + self.places).flatten(2, 3).flatten(0, 1)

    def _cells(self, features: Tensor) -> Tensor:
        """Both modalities of each patch, mixed with its place so that a mean of them still tells where."""
        both = self.cell(features.transpose(2, 3).flatten(3))
        return F.relu(both + (self.rows + self.columns).flatten(0, 1).to(both.dtype))


def _normalised(tokens: Tensor) -> Tensor:
    return F.rms_norm(tokens, tokens.shape[-1:])
