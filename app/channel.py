"""The workbench's websocket: frames out, one at a time, and the user's gestures in."""

import asyncio
from typing import Any

from fastapi import WebSocket

from .screen import Screen

POLL_S = 0.02


async def converse(socket: WebSocket, screen: Screen) -> None:
    """Serve a browser until it leaves. A frame is made only when the last is drawn, so none ever queue."""
    drawn = asyncio.Event()
    commands: asyncio.Queue[dict[str, Any]] = asyncio.Queue(2)

    async def send_frames() -> None:
        while True:
            while not screen.stale():
                await asyncio.sleep(POLL_S)
            drawn.clear()
            frame = await asyncio.to_thread(screen.frame)
            if rrd := frame.pop("rrd", None):
                await socket.send_bytes(rrd)
            await socket.send_json(frame)
            await drawn.wait()

    async def run_commands() -> None:
        while True:
            await asyncio.to_thread(_command, screen, await commands.get())

    async with asyncio.TaskGroup() as group:
        tasks = group.create_task(send_frames()), group.create_task(run_commands())
        async for message in socket.iter_json():
            if message["type"] == "drawn":
                drawn.set()
            elif message["type"] not in ("drive", "place"):
                _adjust(screen, message)
            elif not commands.full():  # a held key goes on repeating while the agent loads
                commands.put_nowait(message)
        for task in tasks:
            task.cancel()


def _adjust(screen: Screen, message: dict[str, Any]) -> None:
    """Change what is shown, which takes no time."""
    visit = screen.visit
    match message:
        case {"type": "seek", "step": int(step)}:
            visit.cursor.seek(step, len(visit.recording) - 1)
        case {"type": "play"}:
            visit.cursor.toggle(len(visit.recording) - 1)
        case {"type": "layers", "names": list(names)}:
            screen.layers = frozenset(names)
        case {"type": "plot", "name": str(name)}:
            screen.plot = name
        case {"type": "rerun-height", "pixels": int(pixels)}:
            screen.rerun_height = pixels
            if visit.tab == "live":
                visit.encoders.warm_up()


def _command(screen: Screen, message: dict[str, Any]) -> None:
    visit = screen.visit
    with visit.acting():
        if message["type"] == "drive":
            visit.drive(message["action"], message["text"])
        else:
            visit.stage.place(message["x"], message["z"], message["heading"])
