"""A StreamVLN or InternNav server, driven as its robot client drives it."""

from collections import deque
from collections.abc import Mapping
from typing import Any
from urllib.parse import urlsplit

import httpx
from pydantic import ValidationError

from ...recordings.addresses import without_secrets
from ...recordings.errors import NavLensError
from ...recordings.schema import Observation
from . import wire

TIMEOUT = httpx.Timeout(120, connect=5)
MOST_ASKS = 4  # for one step, while the answers move nothing
MAX_REPLY_BYTES = 2**20


class Server:
    """An address that names no route is asked which of the two it has."""

    def __init__(self, url: str) -> None:
        self._client = httpx.Client(timeout=TIMEOUT, trust_env=False)
        try:
            address = urlsplit(url)
        except ValueError:
            raise NavLensError("That is no address. Give one such as http://192.0.2.7:5801.") from None
        base, _, last = address.path.rstrip("/").rpartition("/")
        routes: list[wire.Route] = [route for route in wire.ROUTES if route == last]
        self._base = address._replace(path=base if routes else address.path.rstrip("/"))
        self.name = without_secrets(url)
        routes = routes or [x for x in wire.ROUTES if self._send("GET", x)[0] != 404]
        if not routes:
            raise NavLensError(f"{self.name} has neither /eval_vln nor /eval_dual. Name the model's server.")
        self.route: wire.Route = routes[0]

    def ask(self, files: Mapping[str, Any], form: str) -> tuple[wire.Reply, str]:
        """The reply, and its text."""
        status, text = self._send("POST", self.route, files=files, data={"json": form})
        if status != 200:
            raise NavLensError(f"{self.name} answered {status}. Its own log says why.")
        try:
            return wire.Reply.model_validate_json(text), text
        except ValidationError as error:
            raise NavLensError(f"{self.name} answered {text[:80]!r}, which holds no actions.") from error

    def _send(self, method: str, route: str, **content: Any) -> tuple[int, str]:
        url = self._base._replace(path=f"{self._base.path}/{route}").geturl()
        try:
            with self._client.stream(method, url, **content) as response:
                body = next(response.iter_bytes(MAX_REPLY_BYTES), b"")
                return response.status_code, body.decode(errors="replace")
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            raise NavLensError(
                f"{self.name} did not answer ({error}). Check that the server is running."
            ) from error


class RemoteModel:
    """Every action of a reply is taken before the server is asked again."""

    def __init__(self, server: Server) -> None:
        self._server, self.needs_depth = server, server.route == wire.INTERNNAV
        self.reset()

    def reset(self) -> None:
        self._queue: deque[int] = deque()
        self._step, self._decided_at, self._asks = -1, 0, 0
        self._instruction: str | None = None

    def act(self, observation: Observation) -> dict[str, Any]:
        self._step += 1
        is_new = observation.instruction != self._instruction or observation.previous_action == 0
        if self._queue and not is_new:
            return {"action": self._queue.popleft(), "decided_at": self._decided_at}
        files = wire.files(self._server.route, observation.rgb, observation.depth_m)
        self._instruction, text = observation.instruction, ""
        for attempt in range(MOST_ASKS):
            ask = wire.Ask(reset=is_new and not attempt, idx=self._asks, instruction=self._instruction)
            reply, text = self._server.ask(files, ask.model_dump_json())
            self._asks += 1
            if actions := reply.actions():
                self._queue, self._decided_at = deque(actions[1:]), self._step
                return {"action": actions[0], "reply": text, "goal_pixel": reply.goal_xy}
        raise NavLensError(
            f"{self._server.name} gave no move in {MOST_ASKS} answers. The last was {text[:80]}"
        )
