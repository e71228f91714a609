"""The agent's rows of speed.py. Both sides take turns on one thread, and times are medians."""

# pyright: reportMissingImports=false

import pickle
import tempfile
import time
from collections.abc import Callable
from copy import copy, deepcopy
from functools import partial
from itertools import islice
from pathlib import Path
from statistics import median
from typing import Any

import torch
from long_walk import new_episode, walk
from navlens.agent.downloads import IMAGE_ENCODER, encoder_folder
from navlens.agent.dygeovln.sight import RecallingSight
from navlens.agent.encoders import pixel_values
from navlens.agent.loading import load_agent
from navlens.recordings.schema import Observation, Step
from transformers import Dinov2Model

SPAN = 16  # steps around the one that is asked for: four rounds of pruning


def milliseconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return 1000 * (time.perf_counter() - started)


@torch.no_grad()
def live_step(work: Path) -> dict[str, Any]:
    """Render, decide and record, beside DINOv2-S on the same frame at the size that the agent gives it."""
    plain, figures = Dinov2Model.from_pretrained(encoder_folder(IMAGE_ENCODER)), {}
    for steps, home in ((20, "home:815"), (200, "home:4711")):
        with (
            tempfile.TemporaryDirectory(dir=work) as folder,
            new_episode(Path(folder, "a.mcap"), home) as episode,
        ):
            walking, ours, theirs = walk(episode), [], []
            for _ in range(steps):
                ours.append(milliseconds(partial(next, walking)))
                pixels = pixel_values([episode.recording[-1].rgb], (224, 168))[1].float()
                theirs.append(milliseconds(partial(plain, pixels)))
        figures[steps] = {
            "ms": median(ours),
            "dinov2_ms": median(theirs),
            "ratio": median(ours) / median(theirs),
        }
    return figures


def _observations(steps: int) -> list[Observation]:
    taken: list[Step] = list(islice(walk(new_episode()), steps))
    before = [None, *(step.action for step in taken)]
    return [Observation(x.rgb, 90.0, x.instruction, action) for x, action in zip(taken, before, strict=False)]


def late_decision(work: Path) -> dict[str, Any]:
    """Two agents on the same walk take turns, one around step 20 and one around step 400."""
    seen, agents, times = _observations(400 + SPAN), {20: load_agent(), 400: load_agent()}, {20: [], 400: []}
    state_kb = {}
    for step, agent in agents.items():
        for index, observation in enumerate(seen[: step - SPAN // 2], 1):
            agent.decide(observation)
            if index % 96 == 0:
                state_kb[index] = len(pickle.dumps((agent.memory, agent._walk))) // 1000
    for offset in range(-SPAN // 2, SPAN // 2):
        for step, agent in agents.items():
            times[step].append(milliseconds(partial(agent.decide, seen[step + offset])))
    early, late = (sum(each) / SPAN for each in times.values())  # means, so that pruning counts
    return {"ms_at_20": early, "ms_at_400": late, "ratio": late / early, "state_kb": state_kb}


@torch.no_grad()
def decoder(work: Path) -> dict[str, Any]:
    """Without a cache, every frame's tokens are read anew before each decision."""
    ours, plain, percepts = load_agent(), load_agent("dygeovln", {"pruning": "false"}), {}
    seen, think = _observations(200), type(ours)._think
    plain._think = lambda words: ours.thought  # only the last step is timed, and this spares the others
    for agent in (ours, plain):
        agent.sight = RecallingSight(agent.model.perception, percepts)
        for observation in seen:
            agent.decide(observation)
    tokens = torch.from_numpy(plain.memory.cache[:, -plain.model.concepts.width :].copy())

    def decode(agent: Any, is_cached: bool) -> float:
        twin = copy(agent)
        twin._walk = deepcopy(ours._walk)
        reading = 0.0 if is_cached else milliseconds(partial(agent.model.decoder.read_tokens, tokens))
        return reading + milliseconds(partial(think, twin, tuple(seen[-1].instruction.split())))

    fast, slow = map(
        median, zip(*((decode(ours, True), decode(plain, False)) for _ in range(15)), strict=True)
    )
    return {
        "ms": fast,
        "plain_ms": slow,
        "times_faster": slow / fast,
        "tokens": [len(ours.memory.cache), len(tokens)],
    }
