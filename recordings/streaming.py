"""Sends growing files to a running NavLens. The file is the buffer, so a break loses nothing."""

from __future__ import annotations

import http.client
import shutil
import sys
import threading
import time
from dataclasses import dataclass, field
from functools import lru_cache
from multiprocessing.util import Finalize
from pathlib import Path
from urllib.error import HTTPError
from urllib.parse import parse_qs, quote, urlsplit
from urllib.request import ProxyHandler, Request, build_opener

from .errors import NavLensError

MAX_PIECE_BYTES = 4 * 2**20
POLL_S, RETRY_S, TIMEOUT_S = 0.05, 0.5, 10.0
PATIENCE_AT_EXIT_S = 2.0  # without any progress
_starting = threading.Lock()


@dataclass
class Parcel:
    path: Path
    name: str  # at the viewer
    is_spool: bool  # the file exists only to be sent
    is_finished: bool = False  # it has stopped growing
    sent: int = 0
    is_delivered: bool = False
    settled: threading.Event = field(default_factory=threading.Event)  # delivered, or refused


@lru_cache(maxsize=None)
def courier(viewer: str) -> Courier:
    """One thread for each viewer, however many episodes wait for it."""
    address = viewer if "://" in viewer else f"http://{viewer}"
    if urlsplit(address).scheme not in ("http", "https") or not urlsplit(address).hostname:
        raise NavLensError(f"viewer is {viewer!r}. Give the address that NavLens printed when it started.")
    base, _, query = address.partition("?")
    return Courier(base.rstrip("/"), "".join(parse_qs(query).get("token", ())))


class Courier:
    def __init__(self, address: str, token: str) -> None:
        self._address = address
        self._headers = {"Content-Type": "application/octet-stream", "Authorization": f"Bearer {token}"}
        self._opener = build_opener(ProxyHandler({}))  # a proxy from the environment must not get the frames
        self._parcels: list[Parcel] = []
        self._progress = 0
        self._thread: threading.Thread | None = None

    def add(self, parcel: Parcel) -> None:
        with _starting:
            if self._thread is None or not self._thread.is_alive():  # a forked process has no threads
                self._parcels = []
                self._thread = threading.Thread(target=self._work, name="navlens-courier", daemon=True)
                self._thread.start()
                Finalize(None, self._drain, exitpriority=0)  # as atexit, which a forked process skips
            self._parcels.append(parcel)

    def _work(self) -> None:
        while True:
            try:
                is_busy = [self._send(parcel) for parcel in self._parcels[:]]
                time.sleep(0 if any(is_busy) else POLL_S)
            except (OSError, ValueError, http.client.HTTPException):
                time.sleep(RETRY_S)

    def _send(self, parcel: Parcel) -> bool:
        """One piece. The viewer answers with how much of the file it has, which is where to go on."""
        was_finished = parcel.is_finished
        try:
            with parcel.path.open("rb") as file:
                file.seek(parcel.sent)
                piece = file.read(MAX_PIECE_BYTES)
            if piece:
                url = f"{self._address}/incoming/{quote(parcel.name)}?offset={parcel.sent}"
                request = Request(url, piece, self._headers)
                with self._opener.open(request, timeout=TIMEOUT_S) as reply:
                    parcel.sent = int(reply.read(20))
                self._progress += 1
        except FileNotFoundError:
            self._give_up(parcel, "its file is gone")
            return False
        except HTTPError as error:
            if error.code >= 500 or error.code == 429:
                raise
            self._give_up(parcel, f"it answered {error.code}: {error.read(300).decode(errors='replace')}")
            return False
        if was_finished and not piece:
            self._parcels.remove(parcel)
            if parcel.is_spool:
                shutil.rmtree(parcel.path.parent, ignore_errors=True)
            parcel.is_delivered = True
            parcel.settled.set()
        return len(piece) == MAX_PIECE_BYTES

    def _give_up(self, parcel: Parcel, why: str) -> None:
        self._parcels.remove(parcel)
        _tell(f"{parcel.path} did not reach {self._address}, as {why}")
        parcel.settled.set()

    def _drain(self) -> None:
        seen, since = self._progress, time.monotonic()
        while self._parcels and time.monotonic() - since < PATIENCE_AT_EXIT_S:
            time.sleep(POLL_S)
            if self._progress != seen:
                seen, since = self._progress, time.monotonic()
        for parcel in self._parcels[:]:
            _tell(f"{self._address} did not answer. The episode is in {parcel.path}")


def _tell(message: str) -> None:
    print(f"NavLens: {message}", file=sys.stderr)
