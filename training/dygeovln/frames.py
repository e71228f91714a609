"""Perception's data: pairs of consecutive frames and their labels, encoded once and kept on disk."""

import json
from pathlib import Path
from random import Random

import numpy as np
import torch
from PIL import Image
from torch import Tensor

from ...agent.dygeovln.perception import Perception
from ...agent.shapes import DEPTH_SIZE
from ...recordings.geometry import heading_of
from ...recordings.schema import Action
from ...sim.loading import load_scene
from ...sim.references import FLAT
from ...sim.routes import centre
from ...sim.scene import Door, Scene
from ...sim.simulator import Simulator
from ...sim.tasks import HOME_SEEDS
from ..labels import label_frame, true_motion
from ..optimiser import made_once

PAIRS_PER_HOME = 16


def home_pairs(perception: Perception, number: int, crowded: bool, work: Path) -> dict[str, Tensor]:
    """One home's tensors, each (PAIRS_PER_HOME, 2, ...), but for `motion`, which has one row a pair."""
    path = work / "frames" / f"{number}.safetensors"
    return made_once(path, lambda: _photograph(perception, number, crowded))


def walk_pairs(perception: Perception, walk: Path, work: Path) -> dict[str, Tensor]:
    """The same for a trajectory of `navlens collect`, which has depth and a mask of the person."""
    return made_once(work / "frames" / f"walk-{walk.name}.safetensors", lambda: _read_walk(perception, walk))


def _photograph(perception: Perception, number: int, crowded: bool) -> dict[str, Tensor]:
    rng = Random(f"frames {number}")
    scene = load_scene(f"home:{rng.choice(HOME_SEEDS['train'])}")
    people = 6 if crowded else rng.choice((0, 0, 4))
    simulator = Simulator(scene, people=people, seed=number, noisy=rng.random() < 0.15)
    images, labels, motions = [], [], []
    for _ in range(PAIRS_PER_HOME):
        simulator.reset(*_viewpoint(scene, rng))
        if crowded and rng.random() < 0.4:
            _face_someone(simulator, rng)
        before = simulator.truth()
        for action in (None, rng.choices(list(Action), (1, 9, 5, 5))[0]):
            if action is not None:
                simulator.step(action)
            images.append(simulator.observe())
            labels.append(label_frame(simulator))
        motions.append(true_motion(before, simulator.truth()))
    names = ("depth_m", "tokens", "doorway_depth_m")
    pairs = _paired(perception, images, {name: [getattr(frame, name) for frame in labels] for name in names})
    return pairs | {"motion": torch.from_numpy(np.stack(motions))}


def _read_walk(perception: Perception, walk: Path) -> dict[str, Tensor]:
    names = sorted(path.stem for path in (walk / "rgb").iterdir())
    names = [name for pair in zip(names[::4], names[1::4], strict=False) for name in pair]

    def read(kind: str) -> list[np.ndarray]:
        images = (Image.open(walk / kind / f"{name}.png") for name in names)
        return [np.array(image.resize(list(DEPTH_SIZE[::-1]), Image.Resampling.NEAREST)) for image in images]

    images = [np.array(Image.open(walk / "rgb" / f"{name}.jpg")) for name in names]
    depth_m = [np.where(depth_mm > 0, depth_mm / 1000, 10) for depth_mm in read("depth")]
    hfov_deg = json.loads((walk / "trajectory.json").read_bytes())["hfov_deg"]
    pairs = _paired(perception, images, {"depth_m": depth_m, "person": read("person")})
    return pairs | {"hfov_deg": torch.full((len(names) // 2,), hfov_deg)}


def _paired(
    perception: Perception, images: list[np.ndarray], labels: dict[str, list[np.ndarray]]
) -> dict[str, Tensor]:
    encoded = [perception.encode(images[start : start + 8]) for start in range(0, len(images), 8)]
    frames = {
        "features": torch.cat([frames.features for frames in encoded]).bfloat16(),
        "colors": torch.cat([frames.colors for frames in encoded]).half(),
        **{name: torch.from_numpy(np.stack(arrays)).half() for name, arrays in labels.items()},
    }
    return {name: tensor.unflatten(0, (-1, 2)) for name, tensor in frames.items()}


def _face_someone(simulator: Simulator, rng: Random) -> None:
    """Stand in the room of a person who is some way into their walk, and look roughly their way."""
    scene, tick = simulator.scene, rng.randrange(40)
    person, points = rng.choice(simulator.crowd.poses(tick))[:3], scene.walkable.points
    distances_m = np.linalg.norm(points - person, axis=1)
    near = (distances_m > 0.55) & (distances_m < rng.uniform(1.2, 4.5))
    near &= scene.room_at(points) == scene.room_at(person)
    position = rng.choice(points[near] if near.any() else points)
    simulator.reset(position, float(heading_of(person - position)) + rng.gauss(0, 0.35))
    simulator.tick = tick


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
