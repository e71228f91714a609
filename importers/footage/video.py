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

SOUND_DELAY_S = 0.2  # by which a whole file's stated duration may pass its last packet
# A playlist in disguise could otherwise have other files or addresses opened.
_PLAIN_FILES = {"format_whitelist": "mov,matroska,avi,gif,mpeg,mpegts,flv,asf", "protocol_whitelist": "file"}


def open_video(path: Path) -> InputContainer:
    most: dict[str, Any] = {"max_pixels": str(MAX_PIXELS)}
    try:
        container = av.open(str(path.absolute()), options=_PLAIN_FILES | most)
    except FFmpegError as error:
        raise NavLensError(f"{path} is no video that can be read. Check that it was copied whole.") from error
    if not (container.streams.video and container.streams.video[0].codec_context):
        container.close()
        raise NavLensError(f"{path} holds no pictures. Name a video.")
    container.streams.video[0].codec_context.options = most
    return container


def upright(frame: av.VideoFrame, longest_side: int = LONGEST_SIDE) -> np.ndarray:
    rgb = np.rot90(frame.to_ndarray(format="rgb24"), round(frame.rotation / 90))
    return fitted(Image.fromarray(rgb), longest_side)


def read_video(path: Path, _: Options) -> Footage:
    with open_video(path) as container:
        video = container.streams.video[0]
        if not 0 < video.codec_context.width * video.codec_context.height <= MAX_PIXELS:
            raise NavLensError(
                f"The pictures of {path} are damaged, or have more than {MAX_PIXELS:,} pixels. "
                "Copy it again, or scale the pictures down."
            )
        footage = Footage(path.stem, count=video.frames or None)

    def frames() -> Iterator[Frame]:
        count, damaged = 0, []
        with open_video(path) as container:
            try:
                for picture in _pictures(container):
                    damaged += [str(count)] * (picture is None)
                    count += 1
                    yield Frame(picture)
            except FFmpegError, EOFError:
                footage.warnings.append(
                    f"{path.name} is cut off after frame {count}, and was read up to there."
                )
        footage.warnings += [missing("picture", damaged)] if damaged else []

    footage.frames = frames
    return footage


def _pictures(container: InputContainer) -> Iterator[np.ndarray | None]:
    """Raises EOFError in place of the last few if the file is cut off, as frames before them may be lost."""
    video, end_s = container.streams.video[0], 0.0
    frame_s = 1 / float(video.average_rate or video.guessed_rate or 25)
    for packet in container.demux():
        if packet.size and packet.time_base:
            length_s = float((packet.duration or 0) * packet.time_base) or frame_s
            end_s = max(end_s, float((packet.pts or packet.dts or 0) * packet.time_base) + length_s)
        if packet.size and packet.stream_index == video.index:
            yield from [None] if packet.is_corrupt else _decoded(video, packet)
    if "mp4" in container.format.name:
        is_cut = any(entry.pos + entry.size > (container.size or 0) for entry in video.index_entries)
    elif container.format.name == "avi":  # FFmpeg shortens the duration of one that is cut off
        is_cut = end_s < (video.frames - 0.5) * frame_s
    else:
        slack_s = SOUND_DELAY_S * bool(container.streams.audio)
        is_cut = end_s < (container.duration or 0) / av.time_base - frame_s / 2 - slack_s
    if is_cut:
        raise EOFError
    yield from _decoded(video, None)


def _decoded(video: Any, packet: Any) -> list[np.ndarray | None]:
    try:
        return [None if frame.is_corrupt else upright(frame) for frame in video.decode(packet)]
    except FFmpegError:
        return [None]
