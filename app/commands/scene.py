from typing import Annotated

import typer

from .options import SCENE_HELP, Json, Up, UpAxis, show


def scene(
    scene: Annotated[str, typer.Argument(help=SCENE_HELP)], up: Up = UpAxis.AUTO, as_json: Json = False
) -> None:
    """Describe a scene: where it starts, its rooms and their objects."""
    from ...sim.loading import load_scene

    world = load_scene(scene, up=up.value)
    start_room = int(world.room_at(world.start_position))
    names = [room.name for room in world.rooms]
    points = world.walkable.points
    report = {
        "scene": world.name,
        "up": world.up,
        "warnings": world.warnings,
        "start": {
            "position": world.start_position,
            "heading": world.start_heading,
            "room": names[start_room] if start_room >= 0 else None,
        },
        "walkable_bounds": [points.min(axis=0), points.max(axis=0)],
        "rooms": [{"name": room.name, "bounds": room.bounds} for room in world.rooms],
        "objects": [
            {
                "category": item.category,
                "color": item.color,
                "room": names[item.room],
                "room_index": item.room,
                "position": item.position,
                "size": item.size,
            }
            for item in world.items
        ],
    }
    width, _, depth = points.max(axis=0) - points.min(axis=0)
    start = ", ".join(f"{value:.2f}" for value in world.start_position)
    lines = [
        f"{world.name}: walkable floor across {width:.1f} x {depth:.1f} m",
        f"Starts at ({start}), heading {world.start_heading:.2f} rad"
        + (f", in the {names[start_room]}" if start_room >= 0 else ""),
    ]
    for index, name in enumerate(names):
        contents = [f"{item.color} {item.category}" for item in world.items if item.room == index]
        lines.append(f"  {name}: {', '.join(contents) or 'empty'}")
    show(report, lines, as_json)
