"""What the decoder is told of each token beside its content: where it is, and how it answers to the facts."""

import torch
from torch import Tensor

from .concepts import Concepts
from .facts import Facts

WIDTH, OVERVIEW_WIDTH = 31, 5
# For each of the directions and "unsaid": its middle, as forward and left, and the cosine of its half-width.
SECTORS = torch.tensor([(1, 0, 0.82), (0.13, 0.99, 0.4), (0.13, -0.99, 0.4), (-1, 0, 0.64), (0, 0, -1)])


@torch.no_grad()
def clues(shares: Tensor, inputs: dict[str, Tensor], concepts: Concepts) -> tuple[Tensor, Tensor]:
    """(B, N, WIDTH) for (B, N, concepts.width) tokens, and (B, OVERVIEW_WIDTH) for all of them together."""
    said = dict(zip(Facts._fields, inputs["facts"].T[..., None], strict=False))
    ahead, left, up, _, _, far, fresh, walked, entry, held = (
        inputs["whereabouts"].permute(2, 0, 1).contiguous()
    )
    real, doorway = inputs["token_bias"] > -1e3, shares[..., -1].float()

    def share(fact: str, axis: int, unsaid: float) -> Tensor:
        size, start = concepts.sizes[axis], sum(concepts.sizes[:axis])
        index = (start + said[fact].clamp(max=size - 1))[:, None].expand(-1, shares.shape[1], 1)
        return torch.where(said[fact] < size, shares.gather(2, index)[..., 0].float(), unsaid)

    # "Left" and "nearest" are meant from the start of the leg.
    start_ahead, start_left, turned = inputs["leg_start"].T[..., None]
    x, y = ahead - start_ahead, left - start_left
    x, y = turned.cos() * x + turned.sin() * y, turned.cos() * y - turned.sin() * x
    from_start = x.hypot(y) + 0.1
    middle_x, middle_y, edge = SECTORS[said["direction"]].unbind(-1)
    in_sector = (8 * ((x * middle_x + y * middle_y) / from_start - edge)).sigmoid()

    category, room = share("category", 0, 0), share("room", 2, 1)
    color = (share("color", 1, 1) / (category + 0.1)).clamp(max=1)
    is_door = said["kind"] == 0
    fit = torch.where(is_door, doorway * room * (1 - entry), 2 * category * color * (1 - doorway))
    fit = fit.clamp(max=1) * in_sector * (far == 0) * real
    nearest = from_start.masked_fill(fit < 0.35, 20).amin(1, keepdim=True)
    farthest = from_start.masked_fill(fit < 0.35, 0).amax(1, keepdim=True)

    marks = share("landmark", 0, 0) * (1 - doorway) * (1 - 0.5 * far) * real
    sure, mark = marks.max(1, keepdim=True)
    mark_x, mark_y, sure = x.gather(1, mark), y.gather(1, mark), (3 * sure).clamp(max=1)
    to_mark = (x - mark_x).hypot(y - mark_y)
    left_of_mark = (mark_x * y - mark_y * x) / (from_start * (mark_x.hypot(mark_y) + 0.1))

    features = [up, far, fresh, 2 * walked, 2 * entry, 2 * held]
    features += [2 * doorway, 2 * category.sqrt(), color, room]
    features += [in_sector, 2 * fit, (from_start - nearest).tanh(), (farthest - from_start).tanh()]
    features += [2 * sure * (-to_mark / 1.5).exp(), sure * (3 * left_of_mark).tanh()]
    features += [x.tanh(), y.tanh(), 1.0 * (far == 0)]
    for a, b, distance in ((ahead, left, ahead.hypot(left) + 0.1), (x, y, from_start)):
        features += [a / 3, b / 3, a / distance, b / distance, distance / 3 - 1, 3 * (-distance).exp()]

    # Is this the room that was named, and is there anything to head for?
    around = (inputs["token_bias"].exp() * fresh**2 * (1 - doorway) * (far == 0)).clamp(min=1e-12)
    names_room = said["room"] < len(concepts.rooms)
    is_here = (
        names_room * (6 * ((room * around).sum(1, keepdim=True) / around.sum(1, keepdim=True) - 0.4)).tanh()
    )
    ends_in_room = is_door * inputs["facts"][:, -1:]
    overview = [is_here, is_here * ends_in_room, names_room * ends_in_room]
    overview += [fit.amax(1, keepdim=True), (2 * category * color * real).amax(1, keepdim=True).clamp(max=1)]
    return torch.stack(features).to(shares.dtype).permute(1, 2, 0).contiguous(), 3 * torch.cat(overview, 1)
