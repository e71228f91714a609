"""Opens a recording, up to its last whole step."""

from __future__ import annotations

import struct
from contextlib import suppress
from pathlib import Path
from typing import IO, Any, Iterator

import numpy as np
import zstandard
from mcap.exceptions import McapError
from mcap.records import Channel, Chunk, Message, Metadata, Schema
from mcap.stream_reader import StreamReader, breakup_chunk
from mcap_ros2.decoder import DecoderFactory

from . import messages
from .codec import StoredStep, decode
from .errors import NavLensError
from .recording import Recording
from .schema import Header, Step

MAX_STEP_BYTES = 64 * 2**20
_READ_TOPICS = (messages.HEADER, messages.STEP, messages.END, messages.IMAGE, messages.DEPTH)
# What the parsers raise on bytes that are cut off or altered.
_BAD_BYTES = (
    McapError, zstandard.ZstdError, struct.error, ValueError, LookupError, TypeError, AttributeError,
    OverflowError, MemoryError,
)  # fmt: skip


def open_recording(path: str | Path) -> Recording:
    recording = Reader(Path(path)).catch_up()
    if not recording.complete:
        recording.warnings.append(
            f"{Path(path).name} has no ending: it is still being written, or was cut off or damaged. "
            f"Its first {len(recording)} steps are whole."
        )
    return recording


class Reader:
    """Reads a file that may still be growing, each part of it once."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._recording: Recording | None = None
        self._offset = 0  # where the last whole chunk ends
        self._schemas: dict[int, Schema] = {}
        self._channels: dict[int, Any] = {}

    def catch_up(self) -> Recording:
        """The recording, with every whole step that the file has now."""
        try:
            with self.path.open("rb") as file:
                self._read(file)
        except OSError as error:
            raise NavLensError(
                f"Cannot open {self.path}: {error.strerror}. Name a recording's .mcap file."
            ) from error
        if self._recording is None:
            raise NavLensError(
                f"{self.path} is cut off or damaged before its first step, so there is nothing to show."
            )
        return self._recording

    def _read(self, file: IO[bytes]) -> None:
        file.seek(self._offset)
        records = StreamReader(
            file, skip_magic=self._offset > 0, emit_chunks=True, record_size_limit=MAX_STEP_BYTES
        ).records
        if not self._offset:
            _check_format(records, self.path)
        with suppress(*_BAD_BYTES):  # the recording then has no ending
            for chunk in (self._decoded(record) for record in records if isinstance(record, Chunk)):
                if self._recording is None:
                    self._recording = Recording(_record(chunk[messages.HEADER], Header), self.path)
                elif messages.END in chunk:
                    ending = _record(chunk[messages.END], dict)
                    if ending["steps"] == len(self._recording):
                        self._recording.stop_reason = str(ending["stop_reason"])
                    break
                else:
                    self._recording.append(_stored_step(chunk))
                self._offset = file.tell()

    def _decoded(self, chunk: Chunk) -> dict[str, Any]:
        """A chunk's messages by topic, once its checksum has passed."""
        if chunk.compression != "zstd" or not 0 <= zstandard.frame_content_size(chunk.data) <= MAX_STEP_BYTES:
            raise ValueError("not a chunk of ours")
        decoded = {}
        for record in breakup_chunk(chunk, validate_crc=True):
            if isinstance(record, Schema):
                self._schemas[record.id] = record
            elif isinstance(record, Channel) and record.topic in _READ_TOPICS:
                decoder = DecoderFactory().decoder_for("cdr", self._schemas[record.schema_id])
                self._channels[record.id] = record.topic, decoder
            elif isinstance(record, Message) and record.channel_id in self._channels:
                topic, decoder = self._channels[record.channel_id]
                decoded[topic] = decoder(record.data)
        return decoded


def is_recording(path: Path) -> bool:
    """Whether it is ours, and not some other MCAP file."""
    with path.open("rb") as file:
        return _version(StreamReader(file, emit_chunks=True, record_size_limit=2**16).records) is not None


def _version(records: Iterator[Any]) -> int | None:
    """A recording begins with MCAP's own header, and then with its format version."""
    try:
        _, second = next(records), next(records)
        ours = isinstance(second, Metadata) and second.name == messages.FORMAT_METADATA
        return int(second.metadata["format_version"]) if ours else None
    except (*_BAD_BYTES, StopIteration):
        return None


def _check_format(records: Iterator[Any], path: Path) -> None:
    version = _version(records)
    if version is None:
        raise NavLensError(
            f"{path} is not a NavLens recording. Name one, or turn footage into one with `navlens import`."
        )
    if version > messages.FORMAT_VERSION:
        raise NavLensError(
            f"{path} has format version {version}, and this NavLens reads up to version "
            f"{messages.FORMAT_VERSION}. Update NavLens to open it."
        )


def _record(message: Any, expected: type) -> Any:
    record = decode(message.json, bytes(message.arrays))
    if not isinstance(record, expected):
        raise TypeError(f"expected a {expected.__name__}")
    return record


def _stored_step(chunk: dict[str, Any]) -> StoredStep:
    image, depth = chunk.get(messages.IMAGE), chunk.get(messages.DEPTH)
    return StoredStep(
        _record(chunk[messages.STEP], Step),
        None if image is None else bytes(image.data),
        None if depth is None else np.frombuffer(depth.data, "<u2").reshape(depth.height, depth.width),
    )
