"""NaVid-4D's co-training: questions on the space in a frame, and on the way that a video shows."""

from random import Random

import numpy as np

from ...agent.dygeovln.percept import sorted_patches
from ...agent.shapes import COLUMNS, ROWS
from ...sim.scene import Scene
from ..labels import Labels

DESCRIBE = "Describe the way that you came."


def spatial_question(scene: Scene, position: np.ndarray, labels: Labels, rng: Random) -> tuple[str, str]:
    """One with its answer. An object is asked about only if no other in view is of its kind."""
    depth_m = np.median(sorted_patches(labels.depth_m), 1)
    shown = [scene.items[index].category for index in np.unique(labels.items) if index >= 0]
    patches = {
        scene.items[index]: np.flatnonzero(labels.items == index)
        for index in np.unique(labels.items)
        if index >= 0 and shown.count(scene.items[index].category) == 1
    }
    asked = [
        ("Which room are you in?", scene.rooms[int(scene.room_at(position))].name),
        ("How far is it to what is straight ahead?", _metres(depth_m[ROWS // 2 * COLUMNS + COLUMNS // 2])),
    ]
    items = rng.sample(list(patches), min(len(patches), 2))
    for item in items:
        third = int(3 * (patches[item] % COLUMNS + 0.5).mean() / COLUMNS)
        asked += [
            (f"How far is the {item.category}?", _metres(np.median(depth_m[patches[item]]))),
            (f"Where is the {item.category}?", ("on the left", "ahead", "on the right")[third]),
            (f"What colour is the {item.category}?", item.color),
        ]
    if len(items) == 2:
        nearer = min(items, key=lambda item: np.median(depth_m[patches[item]]))
        asked += [
            (f"Which is nearer, the {items[0].category} or the {items[1].category}?", nearer.category)
        ] * 2
    return rng.choice(asked)


def _metres(distance_m: float) -> str:
    return f"{round(2 * float(distance_m)) / 2:.1f} m"
