"""How many visible pixel goals the diffusion head and the MPC reach with a unicycle, without a collision.

Each trial is one picture in an unseen home, and one pixel of floor in it. The head plans once, on depth that
is estimated from that picture. The robot then has only its own commands to tell where it is.

    python benchmarks/pixel_goals.py [--trials 300] [--split test] [--control FOLDER]
"""

# pyright: reportMissingImports=false

import argparse
from random import Random

import numpy as np
from navlens.agent.control.ground import FARTHEST_M, goal_point
from navlens.agent.control.mpc import follow, roll_out
from navlens.agent.control.pilot import Pilot
from navlens.agent.depth_sources import depth_source
from navlens.agent.loading import load_control
from navlens.analysis.intervals import rate
from navlens.recordings.geometry import transform, unproject
from navlens.sim.loading import load_scene
from navlens.sim.routes import floor_distance
from navlens.sim.simulator import Simulator
from navlens.sim.tasks import HOME_SEEDS
from tqdm import trange

TRIALS_A_HOME, MOST_TICKS = 5, 60
REACHED_M, STANDING_ROOM_M = 0.3, 0.2


def choose_goal(simulator: Simulator, rng: Random) -> tuple[np.ndarray, np.ndarray]:
    """Stand anywhere, and pick a pixel evenly by the floor that it covers. Returns it and its true point."""
    walkable, body = simulator.walkable, simulator.body
    while True:
        simulator.reset(rng.choice(walkable.points[walkable.clearance_m > 0.35]), rng.uniform(-np.pi, np.pi))
        truth, depth_m = simulator.truth(), simulator.depth()
        points = transform(truth.world_from_camera, unproject(depth_m, body.hfov_deg)).reshape(-1, 3)
        is_near = np.linalg.norm((points - truth.position)[:, ::2], axis=1) <= FARTHEST_M
        floor = np.flatnonzero(is_near & (abs(points[:, 1] - truth.position[1]) < 0.03))
        if len(floor) < 300:
            continue
        pixel = rng.choices(floor, depth_m.ravel()[floor] ** 3)[0]
        goal = points[pixel]
        has_room = walkable.clearance_m[walkable.index(goal)] >= STANDING_ROOM_M
        if (
            has_room
            and floor_distance(walkable.snap(goal), goal) < 0.01
            and simulator.geodesic(truth.position, goal) < np.inf
        ):
            return (np.array(divmod(pixel, body.image_size[0]))[::-1] + 0.5) / body.image_size, goal


def drive(simulator: Simulator, path: np.ndarray, goal: np.ndarray) -> bool:
    """Whether following a path ends at the goal and touches nothing. The simulator is put back."""
    start, has_collided = simulator.truth(), False
    for _ in range(MOST_TICKS):
        if np.linalg.norm(path[-1]) < 0.05 or has_collided:
            break
        velocity = follow(path)
        simulator.drive(*velocity)
        has_collided = simulator.truth().collided
        *moved, turned = roll_out(np.array([velocity]))[0]
        path = (path - moved) @ np.array(
            [(np.cos(turned), -np.sin(turned)), (np.sin(turned), np.cos(turned))]
        )
    is_there = floor_distance(simulator.truth().position, goal) <= REACHED_M
    simulator.reset(start.position, start.heading)
    return is_there and not has_collided


def measure(trials: int, split: str, control: str) -> np.ndarray:
    """(trials, 2): whether the head's trajectory succeeds, and whether a straight line there does."""
    pilot, estimate, results = Pilot(load_control(control), 1.25), depth_source(None), []
    for trial in trange(trials, disable=None):
        home = Random(f"pixel goals {split} {trial // TRIALS_A_HOME}").choice(HOME_SEEDS[split])
        simulator = Simulator(load_scene(f"home:{home}"))
        (at, goal), body = choose_goal(simulator, Random(f"{split} {trial}")), simulator.body
        depth_m = estimate(simulator.observe(), body.hfov_deg)
        line = np.array([(0, 0), goal_point(depth_m, at, body.hfov_deg, body.camera_height_m)])
        results.append(
            [drive(simulator, path, goal) for path in (pilot.plan(depth_m, at, body.hfov_deg).path, line)]
        )
    return np.array(results)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--trials", type=int, default=300)
    parser.add_argument("--split", choices=("validation", "test"), default="test")
    parser.add_argument("--control", default="diffusion")
    head, straight = measure(**vars(parser.parse_args())).T
    for name, reached in {
        "head": head,
        "straight line": straight,
        "head, where that fails": head[~straight],
    }.items():
        print(name, f"{reached.sum()} of {len(reached)}", rate(int(reached.sum()), len(reached)))
