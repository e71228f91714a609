"""The workbench's websocket: frames out, one at a time, and the user's gestures in."""

import asyncio
from typing import Any

from fastapi import WebSocket

from .gestures import COMMANDS, adjust, command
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
            await asyncio.to_thread(command, screen, await commands.get())

    async with asyncio.TaskGroup() as group:
        tasks = group.create_task(send_frames()), group.create_task(run_commands())
        async for message in socket.iter_json():
            if message["type"] == "drawn":
                drawn.set()
            elif message["type"] not in COMMANDS:
                adjust(screen, message)
            elif not commands.full():  # a held key goes on repeating while the agent loads
                commands.put_nowait(message)
        for task in tasks:
            task.cancel()
