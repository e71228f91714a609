"""Live pictures. Only the newest is kept, so a slow taker drops frames and never falls behind."""

import io
import sys
import threading
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from urllib.parse import urlsplit

import av
import numpy as np
from av.container import InputContainer
from av.error import FFmpegError  # pyright: ignore[reportMissingModuleSource]

from ...recordings.addresses import without_secrets
from ...recordings.errors import NavLensError
from .frames import read_picture
from .video import open_video, upright

LONGEST_SIDE = 640
TIMEOUT_S, RETRY_S = 5.0, 1.0
_NETWORK = {
    "protocol_whitelist": "http,https,tcp,tls,rtp",
    "rtsp_transport": "tcp",
    "analyzeduration": "200000",
    "max_pixels": str(4096 * 4096),
}


class Feed:
    """As it is, this takes the pictures that a browser's webcam sends."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.dropped = 0
        self.trouble = "Waiting for the first picture"
        self.has_ended, self.error = False, ""
        self._newest: Callable[[], np.ndarray] | None = None  # only one that is taken is converted
        self._changed = threading.Condition()

    def offer_jpeg(self, jpeg: bytes) -> None:
        rgb = read_picture(io.BytesIO(jpeg), LONGEST_SIDE)
        self.offer(lambda: rgb)

    def offer(self, picture: Callable[[], np.ndarray]) -> None:
        with self._changed:
            self.dropped += self._newest is not None
            self._newest, self.trouble = picture, ""
            self._changed.notify_all()

    def take(self, timeout_s: float) -> np.ndarray | None:
        with self._changed:
            self._changed.wait_for(lambda: self._newest or self.has_ended, timeout_s)
            picture, self._newest = self._newest, None
        return picture() if picture else None

    def start(self) -> None:
        """The browser needs no telling."""

    def close(self) -> None:
        with self._changed:
            self.has_ended = True
            self._changed.notify_all()


class Stream(Feed):
    """A camera or an address, opened again whenever it breaks, or a video that plays once in real time."""

    def __init__(self, source: str | Path) -> None:
        self._is_file = isinstance(source, Path)
        name, self._open = _opener(source)
        super().__init__(name)

    def start(self) -> None:
        threading.Thread(target=self._work, name="navlens-feed", daemon=True).start()

    def _work(self) -> None:
        while not self.has_ended:
            try:
                with self._open() as container:
                    self._play(container)
                why = "it ended"
            except (FFmpegError, OSError, LookupError, NavLensError) as error:
                why = getattr(error, "strerror", None) or "it holds no video"
                self.error = f"{self.name} is damaged from here on ({why}). Save it again." * self._is_file
            if self._is_file:
                return self.close()
            self.trouble = f"Reconnecting to {self.name}: {why}"
            time.sleep(RETRY_S)

    def _play(self, container: InputContainer) -> None:
        zero = None  # the clock's time at the video's time 0
        for frame in container.decode(video=0):
            if self._is_file and frame.time is not None:
                zero = time.monotonic() - frame.time if zero is None else zero
                with self._changed:
                    self._changed.wait_for(lambda: self.has_ended, zero + frame.time - time.monotonic())
            if self.has_ended:
                return
            self.offer(partial(upright, frame, LONGEST_SIDE))


def _opener(source: str | Path) -> tuple[str, Callable[[], InputContainer]]:
    """A name without any password, and what opens the source."""
    if isinstance(source, Path):
        open_video(source).close()
        return source.name, partial(open_video, source)
    if source.lower().startswith("camera:"):
        name = source[len("camera:") :]
        kind, device = {"darwin": ("avfoundation", name), "win32": ("dshow", f"video={name}")}.get(
            sys.platform, ("v4l2", f"/dev/video{name}")
        )
        if kind == "v4l2" and not (name.isdecimal() and Path(device).exists()):
            raise NavLensError(f"This machine has no {device[:80]}. Try camera:0, or choose webcam.")
        return source, lambda: av.open(device, "r", kind, {"framerate": "30"})
    try:
        address = urlsplit(source)
        name = without_secrets(source)
    except ValueError:
        raise NavLensError("That is no address. Give one such as rtsp://192.0.2.7:554/live.") from None
    return name, lambda: av.open(address.geturl(), "r", options=_NETWORK, timeout=TIMEOUT_S)
