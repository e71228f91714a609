"""Where a sensible stranger would look next: by what rooms usually hold, and not by where the goal is."""

from collections import Counter
from functools import cache

import numpy as np

from ...agent.dygeovln.facts import Facts
from ...sim.loading import load_scene
from ...sim.routes import beyond, centre, floor_distance
from ...sim.scene import Door, Scene
from ...sim.tasks import HOME_SEEDS

LOOKING_M = 5.0  # what looking around a room costs, as a walk
UNLIKELY = 0.12


def ways_from(scene: Scene, room: int, position: np.ndarray) -> dict[int, tuple[float, list[Door]]]:
    """For every room, about how far it is and the doorways that lead there."""
    ways, queue = {room: (0.0, [])}, [room]
    for here in queue:
        length_m, doors = ways[here]
        for door in scene.doors:
            if here in door.rooms and (there := beyond(door, here)) not in ways:
                leg_m = floor_distance(centre(doors[-1]) if doors else position, centre(door))
                ways[there] = (length_m + leg_m, [*doors, door])
                queue.append(there)
    return ways


def chance(facts: Facts, room: str) -> float:
    """That a room of this kind is, or holds, what the facts ask for."""
    if facts.room:
        return float(facts.room == room)
    share = _usual_contents().get((facts.category, room), 0.0)
    return share if share > UNLIKELY else 0.0


@cache
def _usual_contents() -> dict[tuple[str | None, str], float]:
    rooms, holding = Counter(), Counter()
    for seed in HOME_SEEDS["train"][:40]:
        scene = load_scene(f"home:{seed}")
        rooms.update(room.name for room in scene.rooms)
        held = {(item.category, item.room) for item in scene.items}
        holding.update((category, scene.rooms[room].name) for category, room in held)
    return {key: count / rooms[key[1]] for key, count in holding.items()}
