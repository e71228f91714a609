"""Viser's own server, on a private loopback port, reached by browsers through ours."""

import asyncio
import contextlib
from collections.abc import Callable

import rich
import viser
import websockets
from fastapi import WebSocket, WebSocketDisconnect


class ViserRelay(viser.ViserServer):
    """Its shared scene is empty: a browser sees only what is drawn for the visit that it names."""

    def __init__(self, on_client: Callable[[str, viser.ClientHandle], None]) -> None:
        rich.get_console().quiet = True  # Viser would announce its private port, and its stopping
        super().__init__(host="127.0.0.1", port=0, verbose=False)
        self.gui.configure_theme(dark_mode=True, show_logo=False, show_share_button=False)
        self.scene.set_up_direction("+y")
        self.scene.configure_environment_map(None)
        self.scene.configure_default_lights(enabled=False, cast_shadow=False)
        self.scene.add_light_ambient("/ambient", intensity=1.0)
        self.scene.add_light_directional("/sun", intensity=1.6, position=(2, 6, 3))

        @self.on_client_connect
        def _(client: viser.ClientHandle) -> None:
            # Viser has no public way to tell which address a client came by.
            connection = self._websock_server._live_connections.get(client.client_id)
            if connection is not None and connection.request is not None:
                on_client(connection.request.path.lstrip("/"), client)

    def request_share_url(self, verbose: bool = True) -> None:
        """Never open a tunnel to Viser's sharing service, whichever client asks."""

    async def relay(self, browser: WebSocket, visit_id: str) -> None:
        """Pass messages both ways until either side leaves."""
        address = f"ws://127.0.0.1:{self.get_port()}/{visit_id}"
        protocols = browser.scope["subprotocols"]
        async with websockets.connect(
            address, subprotocols=protocols, max_size=None, proxy=None, compression=None, ping_interval=None
        ) as upstream:
            await browser.accept(upstream.subprotocol)

            async def downward() -> None:
                with contextlib.suppress(WebSocketDisconnect, websockets.ConnectionClosed):
                    while True:
                        await browser.send_bytes(await upstream.recv(decode=False))

            task = asyncio.create_task(downward())
            try:
                with contextlib.suppress(websockets.ConnectionClosed):
                    async for message in browser.iter_bytes():
                        await upstream.send(message)
            finally:
                task.cancel()
