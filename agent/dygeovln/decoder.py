"""The decoder (Eq. 5): instruction, memory and window in; a goal token and a chunk of actions out.

One deciding token attends to all of them in every layer. As in multi-head latent attention, a token's key
and value are one latent that all heads and layers share, so the cache holds one short row a token. Positions
relative to the agent change at every step and cannot be cached: they are joined to the row as it is read.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from ..layers import mlp
from ..shapes import BEARINGS, CHUNK
from . import clues
from .concepts import Concepts
from .facts import choices
from .steering import GOAL_WIDTH, Steering, locate_goal
from .walk import ANCHORS, CROWDING_ROW, LANE_ROW, STATE_WIDTH

WIDTH = 224
HEADS = 6
CONTENT, PLACE = 32, 48
LATENT = CONTENT + PLACE
FACT_HEADS = (4, 1, 1)  # in each layer, the heads that start out reading the instruction


class Output(NamedTuple):
    action_logits: Tensor  # (B, CHUNK, 4)
    event_logits: Tensor  # (B, 3): it has crossed a doorway; this leg is done; it gives up
    goal_logits: Tensor  # (B, N + ANCHORS + 1): each token, then "not seen yet"
    goal: Tensor  # (B,) the index of the one that it heads for, or -1
    bearing_logits: Tensor  # (B, BEARINGS): which way to walk
    attention: Tensor  # (B, layers, HEADS, facts + N + ANCHORS + 1), the last being a sink


class Layer(nn.Module):
    def __init__(self, fact_heads: int) -> None:
        super().__init__()
        self.query = nn.Sequential(nn.LayerNorm(WIDTH), nn.Linear(WIDTH, HEADS * LATENT))
        self.fact_bias = nn.Parameter(torch.where(torch.arange(HEADS) < fact_heads, 8.0, -2.0)[:, None])
        self.out = nn.Linear(HEADS * LATENT, WIDTH)
        self.mlp = mlp(WIDTH, 2 * WIDTH, WIDTH)

    def forward(self, x: Tensor, keys: Tensor, bias: Tensor, is_fact: Tensor) -> tuple[Tensor, Tensor]:
        queries = self.query(x).unflatten(1, (HEADS, LATENT)) * LATENT**-0.5
        attention = (queries @ keys.mT + bias[:, None] + self.fact_bias * is_fact).softmax(-1)
        x = x + self.out((attention @ keys).flatten(1))
        return x + self.mlp(x), attention


class Decoder(nn.Module):
    def __init__(self, concepts: Concepts) -> None:
        super().__init__()
        self._concepts = concepts
        sizes = torch.tensor([*map(len, choices(concepts)), 2])
        self.first_rows = nn.Buffer(sizes.cumsum(0) - sizes, persistent=False)
        self.facts = nn.Embedding(int(sizes.sum()), LATENT)
        self.content = nn.Linear(concepts.width, CONTENT, bias=False)
        nn.init.normal_(self.content.weight, std=0.6)
        self.anchors = nn.Parameter(torch.randn(ANCHORS, CONTENT))
        self.place = nn.Linear(clues.WIDTH, PLACE)
        nn.init.normal_(self.place.weight, std=0.35)
        self.sink = nn.Parameter(torch.randn(1, 1, LATENT))
        self.start = nn.Linear(STATE_WIDTH + 2 * BEARINGS + clues.OVERVIEW_WIDTH, WIDTH)
        self.layers = nn.ModuleList(Layer(heads) for heads in FACT_HEADS)
        self.pointer = nn.Sequential(nn.LayerNorm(WIDTH), nn.Linear(WIDTH, LATENT + 2 * PLACE + 1))
        self.pointer_keys = nn.Linear(LATENT, PLACE)
        self.steering = Steering(WIDTH)
        self.plan = nn.Linear(GOAL_WIDTH + BEARINGS, WIDTH)
        self.head = mlp(WIDTH, WIDTH, CHUNK * 4 + 3)

    def read_tokens(self, tokens: Tensor) -> Tensor:
        """The cache rows of (..., concepts.width) fused tokens."""
        content = self.content(tokens)
        return torch.cat([content, tokens.to(content.dtype)], -1)

    def forward(self, cache: Tensor, inputs: dict[str, Tensor], is_target: Tensor | None = None) -> Output:
        """Decide from (B, N, ...) cached tokens. `inputs` holds `Walk.situation`'s and, for each of B:

        facts: the indexes of this leg's `Facts`, and then 1 if it is the last leg
        token_bias (N + ANCHORS): added to attention logits; very negative for padding

        Training names the tokens that are the goal, so that actions are learned for the goal that they serve.
        """
        count, token_bias, whereabouts = len(cache), inputs["token_bias"], inputs["whereabouts"]
        content = torch.cat([cache[..., :CONTENT], self.anchors.to(cache.dtype).expand(count, -1, -1)], 1)
        shares = F.pad(cache[..., CONTENT:].detach(), (0, 0, 0, ANCHORS))
        hints, overview = clues.clues(shares, inputs, self._concepts)
        tokens = torch.cat([content, F.relu(self.place(hints))], -1)
        facts, sink = 2 * self.facts(inputs["facts"] + self.first_rows), self.sink.expand(count, 1, -1)
        keys = torch.cat([facts.to(tokens.dtype), tokens, sink.to(tokens.dtype)], 1)
        bias, is_fact = F.pad(token_bias, (facts.shape[1], 1)), torch.arange(keys.shape[1]) < facts.shape[1]

        lanes_and_people = inputs["surroundings"][:, [LANE_ROW, CROWDING_ROW]].flatten(1)
        x = self.start(torch.cat([inputs["state"], lanes_and_people, overview], 1)).float()
        attention = []

        def attend(x: Tensor, layer: int) -> Tensor:
            x, weights = self.layers[layer](x, keys, bias, is_fact)
            attention.append(weights.detach())
            return x

        # Which token is the goal?
        x = attend(attend(x, 0), 1)
        query, shift, mix, unseen = self.pointer(x)[:, None].split([LATENT, PLACE, PLACE, 1], -1)
        match = (query @ tokens.mT + mix @ F.relu(self.pointer_keys(tokens) + shift).mT)[:, 0].float() * 0.4
        goal_logits = torch.cat([match + token_bias, 3 * unseen[:, 0].float() + 5], 1)
        index, goal = locate_goal(goal_logits.detach(), token_bias, whereabouts, is_target)

        # How to get there?
        bearing_logits = self.steering(x, inputs["surroundings"], goal)
        x = attend(x + self.plan(torch.cat([4 * goal, 8 * bearing_logits.softmax(1)], 1)), 2)
        logits = self.head(x).float() - 30 * F.pad(inputs["barred"], (0, 1 + 4 * (CHUNK - 1)))
        first, events, later = logits.split([4, 3, 4 * (CHUNK - 1)], 1)
        actions = torch.cat([first, later], 1).unflatten(1, (CHUNK, 4))
        return Output(actions, events, goal_logits, index, bearing_logits, torch.stack(attention, 1))
