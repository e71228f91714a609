"""Training DyGeoVLN on a VLM: the fusion and the language model learn the actions, and DGFM stays frozen."""

import math
from collections import Counter
from random import Random

import numpy as np
import torch
from torch import Tensor
from tqdm import tqdm

from ...agent.devices import device, fast_math, to_device
from ...agent.language import PADDING
from ...agent.pretrained import trained
from ...agent.settings import Settings
from ...agent.shapes import CHUNK, DEPTH_SIZE
from ...agent.vlm.model import Config, Model
from ...agent.vlm.stream import Stream
from ...recordings.schema import is_kept
from ..dygeovln.stages import Budget, train_geometry
from .course import Course
from .journeys import Journey, Lens

UPDATES, BATCH, RATE = 20_000, 4, 5e-4
MOST_DECISIONS = 8  # that share one pass over their context
NEVER = 2**30


def train_vlm(config: Config, course: Course) -> Model:
    torch.manual_seed(0)
    model, rng = Model(config, compressed=course.is_recorded).to(device()), Random(course.seed)
    if config.pi3:
        left = Counter(name.split(".")[0] for name in model.not_inherited)
        tqdm.write("Not loaded from Pi3: " + ", ".join(f"{name} ({count})" for name, count in left.items()))
        with course.accelerator.main_process_first():  # the others then find it finished
            train_geometry(model.perception, Budget.scaled(course.scale), course.work, rate_share=0.1)
    geometry = trained(model.perception).values()
    for weight in geometry:
        weight.requires_grad_(False)
    stage = course.stage("tuning", model, UPDATES, RATE if config.lora else RATE / 20)
    height, width = DEPTH_SIZE
    with course.walking(Lens((config.image_width, config.image_height), (width, height), CHUNK)):
        for _ in stage:
            course.gather(stage, lambda journeys: None, store=lambda journey: encode(model, journey))
            with fast_math():
                losses = [action_loss(model, journey, rng) for journey in course.draw(course.batch or BATCH)]
            stage.update({"actions": torch.stack(losses).mean()})
    for weight in geometry:
        weight.requires_grad_(True)
    return model


@torch.no_grad()
def encode(model: Model, journey: Journey) -> None:
    """Keep each frame's tokens, and the step at which pruning drops each of them."""
    stream = Stream(model, Settings(), journey.hfov_deg)
    tokens, geometry, decisions = zip(*map(stream.add, journey.steps["rgb"]), strict=True)
    dropped_at = np.full((len(tokens), math.prod(tokens[0].shape[:2])), NEVER)
    for step, change in enumerate(decision.memory for decision in decisions):
        dropped_at.flat[change.ids[~is_kept(change.fates)]] = step
    journey.encoded = {"tokens": torch.stack(tokens), "geometry": torch.stack(geometry)}
    journey.steps = {"actions": journey.steps["actions"], "dropped_at": dropped_at}


def action_loss(model: Model, journey: Journey, rng: Random) -> Tensor:
    """At some steps between two prunings. The context only grows there, so they share it."""
    dropped_at, tokens = journey.steps["dropped_at"].ravel(), journey.encoded["tokens"]
    step, size = rng.randrange(len(journey)), math.prod(tokens.shape[1:3])
    end = min(dropped_at[dropped_at > step].min(), len(journey), step + MOST_DECISIONS)
    start = max(dropped_at[dropped_at <= step].max(initial=0), end - MOST_DECISIONS)
    ids = np.flatnonzero(dropped_at[: end * size] >= end)
    fused = model.fusion(tokens[:end], journey.encoded["geometry"][:end])[to_device(ids)]

    language = model.language
    context = model.begin(language.pieces(" " + " ".join(rng.choice(journey.sayings).words)).ids)
    before = len(context)
    lengths = before + model.frame_ends(model.show(context, ids, fused, tokens.shape[1:3]))[start - end :]
    actions = to_device(journey.steps["actions"][start:end])
    answers = actions.where(actions == PADDING, actions + language.vocabulary)
    return language.action_loss(model.ask(context, to_device(lengths)[None], answers)[1], actions)
