"""Who may do what: the tokens that are asked for wherever others can reach the app."""

import hashlib
import hmac
import os
import re
import secrets
from dataclasses import dataclass
from typing import Literal
from urllib.parse import urlsplit

from starlette.requests import HTTPConnection

from ..recordings.errors import NavLensError

Role = Literal["full", "watch"]
LOOPBACK = ("localhost", "127.0.0.1", "::1")
# What a watcher may post. The page's own handlers then refuse whatever would run or change something.
_HARMLESS = re.compile(r"/gradio_api/run/predict/?|/runs/(list|overview|open|csv|report|comparison|pair)")


@dataclass(frozen=True)
class Access:
    token: str | None = None  # None if none is asked for
    public_url: str = ""  # at a reverse proxy

    @classmethod
    def of(cls, host: str, public_url: str = "") -> Access:
        """`$NAVLENS_TOKEN` keeps the token the same from one start to the next."""
        if public_url and not re.fullmatch(r"https?://[\w.:\[\]-]+(/[\w.~-]+)*/?", public_url):
            raise NavLensError("--public-url must be an address such as https://lab.example/navlens.")
        token = os.environ.get("NAVLENS_TOKEN")
        if token and not re.fullmatch(r"[A-Za-z0-9_-]{16,}", token):
            raise NavLensError(
                "NAVLENS_TOKEN must be 16 or more letters, digits, - and _. Or leave it unset."
            )
        if public_url or host.lower() not in LOOPBACK:
            token = token or secrets.token_urlsafe(24)
        return cls(token or None, public_url.rstrip("/"))

    @property
    def watch_token(self) -> str | None:
        return self.token and self._derived("watch")

    @property
    def cookie(self) -> str:
        """Browsers share cookies between ports, so each server names its own."""
        return f"navlens-{self._derived('cookie')[:8]}"

    @property
    def root_path(self) -> str:
        return urlsplit(self.public_url).path

    def role(self, connection: HTTPConnection) -> Role | None:
        if self.token is None:
            return "full"
        bearer = connection.headers.get("authorization", "").partition("Bearer ")[2]
        shown = connection.query_params.get("token") or bearer or connection.cookies.get(self.cookie, "")
        return self.role_of(shown)

    def role_of(self, shown: str) -> Role | None:
        if hmac.compare_digest(shown.encode(), str(self.token).encode()):
            return "full"
        return "watch" if hmac.compare_digest(shown.encode(), self._derived("watch").encode()) else None

    def _derived(self, purpose: str) -> str:
        return hmac.new(str(self.token).encode(), purpose.encode(), hashlib.sha256).hexdigest()[:32]


def may_watch(method: str, path: str) -> bool:
    return method in ("GET", "HEAD") or bool(_HARMLESS.fullmatch(path))


def is_forwarded(connection: HTTPConnection) -> bool:
    return any(name.startswith(("x-forwarded", "forwarded", "x-real-ip")) for name in connection.headers)


def is_local(connection: HTTPConnection) -> bool:
    """Whether a browser is on this machine, or comes through `ssh -L`, and not through a proxy."""
    page = urlsplit(connection.headers.get("origin", str(connection.url))).hostname
    names = connection.client and connection.client.host, connection.url.hostname, page
    return all(name in LOOPBACK for name in names) and not is_forwarded(connection)
