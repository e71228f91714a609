"""What homes cost to build, render and navigate. Run on a quiet machine: python benchmarks/rendering.py"""

# pyright: reportMissingImports=false

import json
import time
from collections import defaultdict
from collections.abc import Callable
from functools import partial

import numpy as np
from navlens.recordings.geometry import pixel_rays
from navlens.sim.homes.home import build_home
from navlens.sim.simulator import Simulator

HOMES = 12
VIEWS_PER_HOME = 8


def milliseconds(work: Callable[[], object], repeats: int = 3) -> float:
    """The best of a few runs."""
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return 1000 * min(times)


def bare_rays(simulator: Simulator) -> Callable[[], object]:
    """One ray a pixel straight into Embree, on ready-made rays and asking only for the faces hit."""
    pose = simulator.truth().world_from_camera.astype(np.float32)
    directions = pixel_rays(240, 320, 90).reshape(-1, 3) @ pose[:3, :3].T
    return partial(simulator.scene.mesh.embree.run, np.tile(pose[:3, 3], (len(directions), 1)), directions)


def measure(seed: int, times: dict[str, list[float]]) -> None:
    rng, started = np.random.default_rng(seed), time.perf_counter()
    scene = build_home(seed, radius_m=0.1, height_m=1.5)
    times["build_ms"].append(1000 * (time.perf_counter() - started))
    empty = Simulator(scene)
    empty.observe()
    times["build_and_first_frame_ms"].append(1000 * (time.perf_counter() - started))
    times["distance_field_ms"].append(milliseconds(lambda: scene.walkable.field(scene.items[0])))
    crowded = Simulator(scene, people=4, seed=seed)
    for position in rng.choice(scene.walkable.points[scene.walkable.clearance_m > 0.3], VIEWS_PER_HOME):
        heading = rng.uniform(-np.pi, np.pi)
        empty.reset(position, heading)
        crowded.reset(position, heading)
        bare, shaded = milliseconds(bare_rays(empty)), milliseconds(empty.observe)
        times["bare_rays_ms"].append(bare)
        times["shaded_frame_ms"].append(shaded)
        times["shaded_over_bare"].append(shaded / bare)
        times["shaded_with_4_people_over_bare"].append(milliseconds(crowded.observe) / bare)
        times["labels_64x48_ms"].append(milliseconds(lambda: empty.view(64, 48, shaded=False)))


def main() -> None:
    measure(HOMES, defaultdict(list))  # loads the compiled code and draws the textures
    times: dict[str, list[float]] = defaultdict(list)
    for seed in range(HOMES):
        measure(seed, times)
    summary = {
        name: {"median": round(np.median(t), 2), "worst": round(max(t), 2)} for name, t in times.items()
    }
    print(json.dumps(summary, indent=2))


if __name__ == "__main__":
    main()
