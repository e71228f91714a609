"""Training the diffusion head on obstacle-aware paths to the pixels of views in training homes."""

import math
from functools import partial
from pathlib import Path
from random import Random

import numpy as np
import torch
from torch import Tensor
from tqdm import tqdm

from ..agent.control.diffusion import POINTS, Model
from ..agent.control.ground import FARTHEST_M, goal_point, ground_map
from ..agent.devices import device
from ..agent.dygeovln.percept import Pose
from ..agent.shapes import DEPTH_SIZE
from ..recordings.geometry import transform, unproject
from ..sim.loading import load_scene
from ..sim.simulator import Body, Simulator
from ..sim.tasks import HOME_SEEDS
from .optimiser import Stage, made_once
from .senses import spoilt_depth

HOMES, VIEWS_A_HOME, GOALS_A_VIEW = 200, 50, 6
UPDATES, BATCH, DRAWS, RATE = 6000, 64, 3, 3e-3
LONGEST_M = 9.0


def train_control(scale: float, work: Path) -> Model:
    numbers = tqdm(range(math.ceil(HOMES * scale)), "views", mininterval=10)
    homes = [made_once(work / f"views-{n}.safetensors", partial(_home_views, n)) for n in numbers]
    grids, goals, paths = (torch.cat([home[name] for home in homes]) for name in ("grids", "goals", "paths"))
    torch.manual_seed(0)
    head = Model().to(device())
    stage = Stage("control", head, math.ceil(UPDATES * scale), RATE, work)
    detours = (paths - torch.arange(1, POINTS + 1)[:, None] / POINTS * goals[:, None]).norm(dim=2).amax(1)
    weights = 0.3 + detours.clamp(max=0.7)  # most ways are straight, and teach little
    for _ in stage:
        rows = torch.multinomial(weights, BATCH, replacement=True)
        grid, goal, path = grids[rows // GOALS_A_VIEW].float(), goals[rows], paths[rows]
        if stage.done % 2:
            grid, goal, path = grid.flip(3), goal * torch.tensor([1, -1]), path * torch.tensor([1, -1])
        grid, goal, path = (each.to(device()) for each in (grid, goal, path))
        stage.update({"offsets": head.loss(grid, goal, path, DRAWS)})
    return head


def _home_views(number: int) -> dict[str, Tensor]:
    rng = Random(f"control {number}")
    scene, views = load_scene(f"home:{rng.choice(HOME_SEEDS['train'])}"), []
    while len(views) < VIEWS_A_HOME:
        is_usual = rng.random() < 0.7
        height_m, hfov_deg = (1.25, 90) if is_usual else (rng.uniform(0.4, 1.5), rng.randint(60, 105))
        views += _view(Simulator(scene, Body(camera_height_m=height_m, hfov_deg=hfov_deg)), rng)
    grids, goals, paths = (torch.from_numpy(np.array(each, np.float32)) for each in zip(*views, strict=True))
    return {"grids": grids.half(), "goals": goals.flatten(0, 1), "paths": paths.flatten(0, 1)}


def _view(simulator: Simulator, rng: Random) -> list[tuple[np.ndarray, list, list]]:
    """One map with its goals and their paths, or none where too little is in view."""
    walkable, body, array_rng = simulator.walkable, simulator.body, np.random.default_rng(rng.getrandbits(32))
    simulator.reset(rng.choice(walkable.points[walkable.clearance_m > 0.25]), rng.uniform(-np.pi, np.pi))
    truth, true_m = simulator.truth(), simulator.view(*DEPTH_SIZE[::-1], shaded=False).depth_m
    points = transform(truth.world_from_camera, unproject(true_m, body.hfov_deg))
    is_floor = (points[..., 1] < truth.position[1] + 0.05) & (true_m < FARTHEST_M)
    if is_floor.sum() < 10:
        return []
    depth_m = spoilt_depth(np.where(true_m > 0, true_m, 10), array_rng)
    pose = Pose(truth.position, truth.heading)
    way_back, goals, paths = walkable.field(truth.position, keep_clear=True), [], []
    area = is_floor * true_m.astype(float) ** 3
    # Mostly the floor; also walls, objects and doorways.
    chances = 0.75 * area / area.sum() + 0.25 / area.size
    for pixel in array_rng.choice(area.size, 4 * GOALS_A_VIEW, p=chances.ravel()):
        at = (np.array(np.unravel_index(pixel, DEPTH_SIZE))[::-1] + 0.5) / DEPTH_SIZE[::-1]
        true, seen = (goal_point(x, at, body.hfov_deg, body.camera_height_m) for x in (true_m, depth_m))
        end = walkable.snap(pose.moved(np.append(true, 0)).position)
        if 0.3 < way_back.distance(end) < LONGEST_M:
            path = pose.localise(way_back.path(end)[::-1])[:, :2]
            along = np.linspace(0, len(path) - 1, POINTS + 1)[1:]
            goals.append(seen)
            paths.append(np.column_stack([np.interp(along, range(len(path)), axis) for axis in path.T]))
        if len(goals) == GOALS_A_VIEW:
            return [(ground_map(depth_m, body.hfov_deg, body.camera_height_m), goals, paths)]
    return []
