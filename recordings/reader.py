"""Opens a recording, up to its last whole step."""

from __future__ import annotations

import struct
from pathlib import Path
from typing import IO, Any, Iterator

import numpy as np
import zstandard
from mcap.exceptions import McapError
from mcap.records import Channel, Chunk, Message, Metadata, Schema
from mcap.stream_reader import StreamReader, breakup_chunk
from mcap_ros2.decoder import DecoderFactory

from . import messages
from .codec import StoredStep, check, decode
from .errors import NavLensError
from .recording import Recording
from .schema import Decision, Header, Step

MAX_STEPS = 100_000
MAX_STEP_BYTES = 64 * 2**20
MAX_TOKENS = 50_000_000
MAX_PIXELS = 4096 * 4096
MAX_RATIO, MAX_FURTHER_BYTES = 20, 512 * 2**20  # of what a file unpacks to, against its size
_READ_TOPICS = (messages.HEADER, messages.STEP, messages.END, messages.IMAGE, messages.DEPTH)
# What the parsers raise on bytes that are cut off or altered.
_BAD_BYTES = (
    McapError, zstandard.ZstdError, struct.error, ValueError, LookupError, TypeError, AttributeError,
    OverflowError, MemoryError, RecursionError, NavLensError,
)  # fmt: skip


class _TooLarge(Exception):
    """Says which limit a file passes."""


def open_recording(path: str | Path) -> Recording:
    reader = Reader(Path(path))
    recording = reader.catch_up()
    if not recording.complete:
        why = reader.excess or "has no ending: it is still being written, or was cut off or damaged"
        recording.warnings.append(f"{Path(path).name} {why}. Its first {len(recording)} steps are whole.")
    return recording


class Reader:
    """Reads a file that may still be growing, each part of it once."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.excess = ""  # the limit at which reading stopped, if it did
        self._recording: Recording | None = None
        self._offset = 0  # where the last whole chunk ends
        self._unpacked = 0  # bytes, up to there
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
        try:
            for chunk in (record for record in records if isinstance(record, Chunk)):
                size = zstandard.frame_content_size(chunk.data)
                if size > MAX_STEP_BYTES:
                    raise _TooLarge(f"has a step of over {MAX_STEP_BYTES >> 20} MiB")
                if self._unpacked + size > MAX_RATIO * file.tell() + MAX_FURTHER_BYTES:
                    raise _TooLarge(f"unpacks to over {MAX_RATIO} times its size, and is not read to its end")
                if chunk.compression != "zstd" or size < 0 or not self._take(self._decoded(chunk)):
                    break
                self._offset, self._unpacked = file.tell(), self._unpacked + size
        except _TooLarge as error:
            self.excess = str(error)
        except _BAD_BYTES:
            pass  # the recording then has no ending

    def _take(self, chunk: dict[str, Any]) -> bool:
        """Whether more may follow."""
        recording = self._recording
        if recording is None:
            self._recording = Recording(_record(chunk[messages.HEADER], Header), self.path)
        elif messages.END in chunk:
            ending = _record(chunk[messages.END], dict)
            if ending["steps"] == len(recording) and isinstance(ending["stop_reason"], str):
                recording.stop_reason = ending["stop_reason"]
            return False
        else:
            stored = _stored_step(chunk)
            _check_sizes(stored, recording.token_grid)
            recording.append(stored)
        return True

    def _decoded(self, chunk: Chunk) -> dict[str, Any]:
        """A chunk's messages by topic, once its checksum has passed. They are read by our own schemas."""
        decoded = {}
        for record in breakup_chunk(chunk, validate_crc=True):
            if isinstance(record, Channel) and record.topic in _READ_TOPICS:
                name = messages.TYPES[record.topic]
                schema = Schema(id=1, name=name, encoding="ros2msg", data=messages.definition(name).encode())
                self._channels[record.id] = record.topic, DecoderFactory().decoder_for("cdr", schema)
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
    check(record)
    return record


def _stored_step(chunk: dict[str, Any]) -> StoredStep:
    image, depth = chunk.get(messages.IMAGE), chunk.get(messages.DEPTH)
    return StoredStep(
        _record(chunk[messages.STEP], Step),
        None if image is None else bytes(image.data),
        None if depth is None else np.frombuffer(depth.data, "<u2").reshape(depth.height, depth.width),
    )


def _check_sizes(stored: StoredStep, token_grid: tuple[int, int]) -> None:
    decision, count = stored.step.decision or Decision(), stored.step.index + 1
    rows, columns = decision.tokens.norms.shape if decision.tokens else token_grid
    width, height = (0, 0) if stored.jpeg is None else stored.picture().size
    for found, most, what in (
        (count, MAX_STEPS, "steps"),
        (count * rows * columns, MAX_TOKENS, "tokens"),
        (width * height, MAX_PIXELS, "pixels in a picture"),
    ):
        if found > most:
            raise _TooLarge(f"has over {most:,} {what}")
    if not 0 <= (decision.decided_at or 0) < count:
        raise ValueError("a decision at a step that has not been")
    for ids in (decision.memory and decision.memory.ids, decision.attention and decision.attention.token_ids):
        if ids is not None and len(ids) and not 0 <= ids.min() <= ids.max() < count * rows * columns:
            raise ValueError("a token that has not been seen")
