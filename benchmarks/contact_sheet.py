"""Random views of homes, to judge their looks by: python benchmarks/contact_sheet.py docs/homes.jpg"""

# pyright: reportMissingImports=false

import sys

import numpy as np
from navlens.recordings.geometry import heading_of
from navlens.sim.loading import load_scene
from navlens.sim.simulator import Simulator
from PIL import Image

ROWS, COLUMNS = 4, 6


def random_view(seed: int) -> np.ndarray:
    """From the far side of a random room, roughly towards its furniture."""
    rng, scene = np.random.default_rng(seed), load_scene(f"home:{seed}")
    points = scene.walkable.points[scene.walkable.clearance_m > 0.4]
    room = scene.items[rng.integers(len(scene.items))].room
    points = points[scene.room_at(points) == room]
    items = [item for item in scene.items if item.room == room]
    middle = np.average([item.position for item in items], 0, [item.size.prod() for item in items])
    position = max(rng.choice(points, 6), key=lambda point: float(np.linalg.norm(point - middle)))
    simulator = Simulator(scene, people=3, seed=seed)
    simulator.reset(position, float(heading_of(middle - position)) + rng.normal(0, 0.2))
    return simulator.observe()


if __name__ == "__main__":
    rows = [
        np.hstack([random_view(row * COLUMNS + column) for column in range(COLUMNS)]) for row in range(ROWS)
    ]
    Image.fromarray(np.vstack(rows)).resize((1536, 768)).save(sys.argv[1], quality=80, optimize=True)
