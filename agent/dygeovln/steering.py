"""The part of the decoder that turns a goal token into a direction to walk."""

import torch
from torch import Tensor, nn

from ..shapes import BEARINGS
from .percept import HEADINGS
from .walk import LANE_ROW, SURROUNDINGS_WIDTH

GOAL_WIDTH = 10
UNSEEN = 0.6  # the probability of "not seen yet" above which it heads for no token
_HEADINGS = torch.from_numpy(HEADINGS).float().T


def locate_goal(
    logits: Tensor, token_bias: Tensor, whereabouts: Tensor, is_target: Tensor | None
) -> tuple[Tensor, Tensor]:
    """The likeliest token, and where the likely ones around it are, so that rivals do not blur the goal."""
    if is_target is None:
        seen, logits = logits.softmax(1)[:, -1] < UNSEEN, logits[:, :-1]
    else:
        seen, logits = is_target.any(1), logits[:, :-1].masked_fill(~is_target, -1e4)
    index = (logits - token_bias.clamp(min=0)).argmax(1)
    peak = whereabouts[torch.arange(len(index)), index]
    xy = whereabouts[..., :2]
    weights = (logits - (xy - peak[:, None, :2]).square().sum(-1) / 1.5).softmax(1)
    distance = xy[..., 0].hypot(xy[..., 1])
    edge = -(weights * (-5 * distance).exp()).sum(1, keepdim=True).clamp(min=1e-20).log() / 5
    centre = torch.where(peak[:, 5:6] > 0, peak[:, 3:5], (weights[..., None] * xy).sum(1))
    length = centre.norm(dim=1, keepdim=True)
    place = [centre / (length + 0.05), length.clamp(max=3) / 3, (-length).exp(), (centre / 2).tanh()]
    place += [(2 * (edge - 1.1)).tanh(), peak[:, 2:3], peak[:, 5:6], torch.ones_like(edge)]
    return torch.where(seen, index, -1), torch.cat(place, 1) * seen[:, None]


class Steering(nn.Module):
    """Scores every direction alike, from what lies along it and its angle to the goal."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.intent = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, 2 * BEARINGS))
        self.near = nn.Linear(7 * (SURROUNDINGS_WIDTH + 10), 48)
        self.far = nn.Linear(5 * 48, 48)
        self.score = nn.Linear(48, 1)

    def forward(self, x: Tensor, surroundings: Tensor, goal: Tensor) -> Tensor:
        (cos, sin), (goal_cos, goal_sin, length, near) = _HEADINGS, goal.T[:4, :, None]
        along, across = goal_cos * cos + goal_sin * sin, goal_sin * cos - goal_cos * sin
        clear_to_goal = (4 * (2 - 2 * surroundings[:, LANE_ROW] - 3 * length)).tanh() * goal[:, -1:]
        toward = [along, across, along.relu() ** 8, clear_to_goal, near, length, cos, sin]
        intent = self.intent(x).unflatten(1, (2, BEARINGS)).float()
        hidden = torch.cat([surroundings, torch.stack(torch.broadcast_tensors(*toward), 1), intent], 1).mT
        hidden = self.near(_with_neighbours(hidden, 7, 1)).relu()
        return self.score(hidden + self.far(_with_neighbours(hidden, 5, 3)).relu())[..., 0].float()


def _with_neighbours(ring: Tensor, count: int, spacing: int) -> Tensor:
    """What a circular convolution reads. A linear layer on it is faster on a CPU than `nn.Conv1d`."""
    return torch.cat([ring.roll(spacing * (offset - count // 2), 1) for offset in range(count)], -1)
