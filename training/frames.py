"""Perception's data set: pairs of consecutive frames and their labels, encoded once and kept on disk."""

from pathlib import Path
from random import Random

import numpy as np
import torch
from safetensors.torch import load_file
from torch import Tensor

from ..agent.encoders import encode_frames
from ..recordings.geometry import heading_of
from ..recordings.schema import Action
from ..sim.loading import load_scene
from ..sim.references import FLAT
from ..sim.routes import centre
from ..sim.scene import Door, Scene
from ..sim.simulator import Simulator
from ..sim.tasks import HOME_SEEDS
from .labels import label_frame, true_motion
from .optimiser import save_whole

PAIRS_PER_HOME = 16


def home_pairs(number: int, work: Path) -> dict[str, Tensor]:
    """One home's tensors, each (PAIRS_PER_HOME, 2, ...), but for `motion`, which has one row a pair."""
    path = work / "frames" / f"{number}.safetensors"
    if not path.exists():
        path.parent.mkdir(exist_ok=True)
        save_whole(_photograph(number), path)
    return load_file(path)


def _photograph(number: int) -> dict[str, Tensor]:
    rng = Random(f"frames {number}")
    scene = load_scene(f"home:{rng.choice(HOME_SEEDS['train'])}")
    simulator = Simulator(scene, people=rng.choice((0, 0, 4)), seed=number, noisy=rng.random() < 0.15)
    images, labels, motions = [], [], []
    for _ in range(PAIRS_PER_HOME):
        simulator.reset(*_viewpoint(scene, rng))
        before = simulator.truth()
        for action in (None, rng.choices(list(Action), (1, 9, 5, 5))[0]):
            if action is not None:
                simulator.step(action)
            images.append(simulator.observe())
            labels.append(label_frame(simulator))
        motions.append(true_motion(before, simulator.truth()))
    encoded = [encode_frames(images[start : start + 8]) for start in range(0, len(images), 8)]
    frames = {
        "features": torch.cat([frames.features for frames in encoded]).bfloat16(),
        "colors": torch.cat([frames.colors for frames in encoded]).half(),
        **{
            name: torch.from_numpy(np.stack([getattr(frame, name) for frame in labels])).half()
            for name in ("depth_m", "tokens", "doorway_depth_m")
        },
    }
    pairs = {name: tensor.unflatten(0, (-1, 2)) for name, tensor in frames.items()}
    return pairs | {"motion": torch.from_numpy(np.stack(motions))}


def _viewpoint(scene: Scene, rng: Random) -> tuple[np.ndarray, float]:
    """Where a walker looks: towards a doorway or an object, or anywhere at all, close to walls too."""
    points, kind = scene.walkable.points, rng.random()
    if kind < 0.3:
        return rng.choice(points), rng.uniform(-np.pi, np.pi)
    place = rng.choice(scene.doors if kind < 0.62 else [i for i in scene.items if i.category not in FLAT])
    rooms = place.rooms if isinstance(place, Door) else place.room
    near = np.linalg.norm((points - centre(place))[:, ::2], axis=1) < rng.uniform(1, 6)
    near &= np.isin(scene.room_at(points), rooms) & (scene.walkable.clearance_m > 0.25)
    position = rng.choice(points[near] if near.any() else points)
    return position, float(heading_of(centre(place) - position)) + rng.gauss(0, 0.45)
