"""The decoder (Eq. 5): instruction, memory and window in; a goal token and a chunk of actions out.

One deciding token attends to all of them in every layer. As in multi-head latent attention, a token's key
and value are one latent that all heads and layers share, so the cache holds one short row a token. Positions
relative to the agent change at every step and cannot be cached: they are joined to the row as it is read.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from .concepts import Concepts
from .layers import mlp
from .shapes import BEARINGS, CHUNK, HINTS, LEGS
from .walk import STATE_WIDTH

WIDTH = 256
HEADS = 8
CONTENT, PLACE = 48, 32
LATENT = CONTENT + PLACE
WORD_HEADS = (6, 2, 2, 2)  # in each layer, the heads that start out reading words
GOAL_WIDTH = 7


class Words(NamedTuple):
    cache: Tensor  # (B, W, LATENT)
    leg_logits: Tensor  # (B, W, LEGS): whether a word bears on each leg


class Output(NamedTuple):
    action_logits: Tensor  # (B, CHUNK, 4)
    leg_logits: Tensor  # (B, 3): back, same, next
    goal_logits: Tensor  # (B, N + 1): each token, then "not seen yet"
    sought_logits: tuple[Tensor, ...]  # the target's label, colour, room and each of HINTS; last is "unsaid"
    bearing_logits: Tensor  # (B, BEARINGS): which way to walk
    attention: Tensor  # (B, layers, HEADS, W + N + 1), in the order of words, tokens and the sink


class Layer(nn.Module):
    def __init__(self, word_heads: int) -> None:
        super().__init__()
        self.query = nn.Sequential(nn.LayerNorm(WIDTH), nn.Linear(WIDTH, HEADS * LATENT))
        self.word_bias = nn.Parameter(torch.where(torch.arange(HEADS) < word_heads, 8.0, -4.0)[:, None])
        self.out = nn.Linear(HEADS * LATENT, WIDTH)
        self.mlp = mlp(WIDTH, 2 * WIDTH, WIDTH)

    def forward(self, x: Tensor, keys: Tensor, bias: Tensor, is_word: Tensor) -> tuple[Tensor, Tensor]:
        queries = self.query(x).unflatten(1, (HEADS, LATENT)) * LATENT**-0.5
        attention = ((keys @ queries.mT).mT + bias[:, None] + self.word_bias * is_word).softmax(-1)
        x = x + self.out((attention @ keys).flatten(1))
        return x + self.mlp(x), attention


class Steering(nn.Module):
    """Scores every direction alike, from the clearance along it and its angle to the goal."""

    def __init__(self) -> None:
        super().__init__()
        self.intent = nn.Sequential(nn.LayerNorm(WIDTH), nn.Linear(WIDTH, 2 * BEARINGS))
        self.net = nn.Sequential(
            nn.Conv1d(10, 32, 7, padding=3, padding_mode="circular"),
            nn.GELU(),
            nn.Conv1d(32, 32, 5, padding=4, dilation=2, padding_mode="circular"),
            nn.GELU(),
            nn.Conv1d(32, 1, 3, padding=1, padding_mode="circular"),
        )

    def forward(self, x: Tensor, scan_m: Tensor, goal: Tensor) -> Tensor:
        bearings = torch.arange(BEARINGS, device=x.device) * 2 * torch.pi / BEARINGS
        cos, sin, near = goal[:, 0:1], goal[:, 1:2], goal[:, 2:3]
        along, across = (
            cos * bearings.cos() + sin * bearings.sin(),
            sin * bearings.cos() - cos * bearings.sin(),
        )
        toward = torch.stack([along, across, along.relu() ** 8, near.expand_as(along)], 1)
        intent = self.intent(x).unflatten(1, (2, BEARINGS)).float()
        return self.net(torch.cat([1 - scan_m / 2, 2 * (-1.5 * scan_m).exp(), toward, intent], 1))[
            :, 0
        ].float()


class Decoder(nn.Module):
    def __init__(self, concepts: Concepts, word_width: int) -> None:
        super().__init__()
        self.word_in = nn.Sequential(nn.Linear(word_width, 96), nn.LayerNorm(96))
        self.word_order = nn.LSTM(96, 64, batch_first=True)
        self.word_out = mlp(96 + 64, 128, LATENT + LEGS)
        self.content = nn.Linear(concepts.width, CONTENT, bias=False)
        nn.init.normal_(self.content.weight, std=0.6)
        self.place = nn.Linear(14, PLACE)
        nn.init.normal_(self.place.weight, std=0.5)
        self.sink = nn.Parameter(torch.randn(1, 1, LATENT))
        self.start = nn.Linear(STATE_WIDTH + BEARINGS, WIDTH)
        self.layers = nn.ModuleList(Layer(heads) for heads in WORD_HEADS)
        self._sought_sizes = [*(size + 1 for size in concepts.sizes[:3]), *HINTS]
        self.sought = nn.Sequential(nn.LayerNorm(WIDTH), nn.Linear(WIDTH, sum(self._sought_sizes)))
        self.sought_in = nn.Linear(sum(self._sought_sizes), WIDTH)
        self.pointer = nn.Sequential(nn.LayerNorm(WIDTH), nn.Linear(WIDTH, LATENT + 1))
        self.steering = Steering()
        self.plan = nn.Linear(GOAL_WIDTH + BEARINGS, WIDTH)
        self.head = mlp(WIDTH, WIDTH, CHUNK * 4 + 3)

    def read_words(self, embeddings: Tensor) -> Words:
        """The cache rows of (B, W, word_width) text embeddings, padded on the right."""
        words = self.word_in(embeddings)
        cache, legs = self.word_out(torch.cat([words, self.word_order(words)[0]], -1)).split(
            [LATENT, LEGS], -1
        )
        return Words(F.layer_norm(cache, (LATENT,)), legs.float())

    def read_tokens(self, tokens: Tensor) -> Tensor:
        """The cache rows of (..., concepts.width) fused tokens."""
        return self.content(tokens)

    def forward(self, words: Words, cache: Tensor, inputs: dict[str, Tensor]) -> Output:
        """Decide from cached words and (B, N, CONTENT) cached tokens. `inputs` holds, for each of B:

        points (N, 3) and ages (N): each token's metres forward, left and up of the agent, and its age
        token_bias (N) and word_bias (W): added to attention logits; very negative for padding
        state (STATE_WIDTH): past actions, the last motion, and the way since this leg began
        barred (4 + 3): the actions, then the changes of leg, that are ruled out at this step
        leg (): the leg that the decoder last said it was on
        leg_start (3): metres forward, metres left and radians left to where that leg began
        scan_m (2, BEARINGS): the range to obstacles in this frame, and in the recent ones
        """
        place = F.silu(self.place(_place_features(inputs["points"], inputs["ages"], inputs["leg_start"])))
        tokens = torch.cat([cache, place], -1)
        keys = torch.cat(
            [words.cache.to(tokens.dtype), tokens, self.sink.to(tokens.dtype).expand(len(cache), 1, -1)], 1
        )
        this_leg = words.leg_logits[torch.arange(len(cache)), :, inputs["leg"]].detach()
        word_bias = inputs["word_bias"] + F.logsigmoid(this_leg).clamp(min=-8)
        bias = F.pad(torch.cat([word_bias, inputs["token_bias"]], 1), (0, 1))
        is_word = torch.arange(keys.shape[1], device=keys.device) < word_bias.shape[1]

        x = self.start(torch.cat([inputs["state"], 1 - inputs["scan_m"][:, 1] / 2], 1)).float()
        attention = []

        def attend(x: Tensor, layer: int) -> Tensor:
            x, weights = self.layers[layer](x, keys, bias, is_word)
            attention.append(weights.detach())
            return x

        # What is sought on this leg?
        x = attend(attend(x, 0), 1)
        sought_logits = self.sought(x).float().split(self._sought_sizes, 1)
        label, color, room, *hints = (logits.detach().softmax(1) for logits in sought_logits)
        x = attend(x + self.sought_in(4 * torch.cat([label, color, room, *hints], 1)), 2)

        # Which token shows it? The pointer starts from the token that such a target would be.
        like = torch.cat([label[:, :-1], 0.4 * color[:, :-1], 0.3 * room[:, :-1], label[:, -1:]], 1)
        query, unseen = self.pointer(x).split([LATENT, 1], 1)
        query = query + F.pad(self.read_tokens(like), (0, PLACE))
        match = (query[:, None] * tokens).sum(-1).float() * 0.4
        goal_logits = torch.cat([match + inputs["token_bias"], unseen.float() + 6], 1)
        goal = _goal_features(goal_logits.detach(), match.detach(), inputs["points"])

        # How to get there?
        bearing_logits = self.steering(x, inputs["scan_m"], goal)
        x = attend(x + self.plan(torch.cat([4 * goal, 8 * bearing_logits.softmax(1)], 1)), 3)
        logits = self.head(x).float() - 30 * F.pad(inputs["barred"], (0, 4 * (CHUNK - 1)))
        first, leg, later = logits.split([4, 3, 4 * (CHUNK - 1)], 1)
        actions = torch.cat([first, later], 1).unflatten(1, (CHUNK, 4))
        return Output(actions, leg, goal_logits, sought_logits, bearing_logits, torch.stack(attention, 1))


def _place_features(points: Tensor, ages: Tensor, leg_start: Tensor) -> Tensor:
    """Where each token is from the agent and from the start of the leg, which "left" and "ahead" refer to."""
    ahead, left, up = points.unbind(-1)
    x, y = ahead - leg_start[:, 0:1], left - leg_start[:, 1:2]
    cos, sin = leg_start[:, 2:].cos(), leg_start[:, 2:].sin()
    features = [up, (-ages / 6).exp()]
    for a, b in ((ahead, left), (cos * x + sin * y, cos * y - sin * x)):
        distance = (a * a + b * b).sqrt() + 0.1
        features += [a / 3, b / 3, a / distance, b / distance, distance / 3 - 1, 3 * (-distance).exp()]
    return torch.stack(features, -1)


def _goal_features(logits: Tensor, match: Tensor, points: Tensor) -> Tensor:
    """Where the goal is: the mean of the likely tokens around the likeliest, so rivals do not blur it."""
    probs, xy = logits.softmax(1)[:, :-1], points[..., :2]
    peak = xy[torch.arange(len(xy)), match.masked_fill(logits[:, :-1] < -1e3, -torch.inf).argmax(1)]
    weights = probs * (-((xy - peak[:, None]) ** 2).sum(-1) / 1.5).exp()
    confidence = weights.sum(1, keepdim=True)
    centre = (weights[..., None] * xy).sum(1) / (confidence + 1e-8)
    distance = centre.norm(dim=1, keepdim=True)
    place = [centre / (distance + 0.05), (-distance / 2).exp(), (-distance).exp(), (centre / 2).tanh()]
    seen = probs.sum(1, keepdim=True)
    return torch.cat([torch.cat(place, 1) * seen, confidence], 1)
