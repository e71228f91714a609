"""Video files, upright."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import av
import numpy as np
from av.container import InputContainer
from av.error import FFmpegError  # pyright: ignore[reportMissingModuleSource]
from PIL import Image

from ...recordings.errors import NavLensError
from .frames import LONGEST_SIDE, MAX_PIXELS, Footage, Frame, Options, fitted, missing

VIDEO_SUFFIXES = (".mp4", ".mov", ".m4v", ".mkv", ".webm", ".avi", ".gif", ".mpg", ".mts", ".flv", ".wmv")
# A playlist in disguise could otherwise have other files or addresses opened.
_PLAIN_FILES = {"format_whitelist": "mov,matroska,avi,gif,mpeg,mpegts,flv,asf", "protocol_whitelist": "file"}


def open_video(path: Path) -> InputContainer:
    try:
        container = av.open(str(path.absolute()), options=_PLAIN_FILES | {"max_pixels": str(MAX_PIXELS)})
    except FFmpegError as error:
        raise NavLensError(f"{path} is no video that can be read. Check that it was copied whole.") from error
    if not container.streams.video:
        container.close()
        raise NavLensError(f"{path} holds no pictures. Name a video.")
    return container


def upright(frame: av.VideoFrame, longest_side: int = LONGEST_SIDE) -> np.ndarray:
    rgb = np.rot90(frame.to_ndarray(format="rgb24"), round(frame.rotation / 90))
    return fitted(Image.fromarray(rgb), longest_side)


def read_video(path: Path, _: Options) -> Footage:
    with open_video(path) as container:
        footage = Footage(path.stem, count=container.streams.video[0].frames or None)

    def frames() -> Iterator[Frame]:
        count, damaged = 0, []
        with open_video(path) as container:
            try:
                for packet in container.demux(video=0):
                    for picture in _pictures(packet):
                        damaged += [str(count)] * (picture is None)
                        count += 1
                        yield Frame(picture)
            except FFmpegError:
                footage.warnings.append(
                    f"{path.name} is cut off after frame {count}, and was read up to there."
                )
        footage.warnings += [missing("picture", damaged)] if damaged else []

    footage.frames = frames
    return footage


def _pictures(packet: Any) -> list[np.ndarray | None]:
    try:
        return [upright(frame) for frame in packet.decode()]
    except FFmpegError:
        return [None]
