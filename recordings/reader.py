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
    path = Path(path)
    try:
        with path.open("rb") as file:
            return _read(file, path)
    except OSError as error:
        raise NavLensError(f"Cannot open {path}: {error.strerror}. Name a recording's .mcap file.") from error


def _read(file: IO[bytes], path: Path) -> Recording:
    records = StreamReader(file, emit_chunks=True, record_size_limit=MAX_STEP_BYTES).records
    _check_format(records, path)
    recording = None
    try:
        for chunk in _decoded_chunks(records):
            if recording is None:
                recording = Recording(_record(chunk[messages.HEADER], Header), path)
            elif messages.END in chunk:
                ending = _record(chunk[messages.END], dict)
                if ending["steps"] == len(recording):
                    recording.stop_reason = str(ending["stop_reason"])
                break
            else:
                recording.append(_stored_step(chunk))
    except _BAD_BYTES:
        pass  # reported below: the recording has no ending
    if recording is None:
        raise NavLensError(
            f"{path} is cut off or damaged before its first step, so there is nothing to show."
        )
    if not recording.complete:
        recording.warnings.append(
            f"{path.name} has no ending: it is still being written, or was cut off or damaged. "
            f"Its first {len(recording)} steps are whole."
        )
    return recording


def _check_format(records: Iterator[Any], path: Path) -> None:
    """A recording begins with MCAP's own header, and then with its format version."""
    try:
        _, second = next(records), next(records)
        ours = isinstance(second, Metadata) and second.name == messages.FORMAT_METADATA
        version = int(second.metadata["format_version"]) if ours else None
    except (*_BAD_BYTES, StopIteration):
        version = None
    if version is None:
        raise NavLensError(f"{path} is not a NavLens recording. Name an .mcap file that NavLens wrote.")
    if version > messages.FORMAT_VERSION:
        raise NavLensError(
            f"{path} has format version {version}, and this NavLens reads up to version "
            f"{messages.FORMAT_VERSION}. Update NavLens to open it."
        )


def _decoded_chunks(records: Iterator[Any]) -> Iterator[dict[str, Any]]:
    """Each chunk's messages by topic, once its checksum has passed."""
    factory, schemas, channels = DecoderFactory(), {}, {}
    for chunk in records:
        if not isinstance(chunk, Chunk):
            continue
        if chunk.compression != "zstd" or not 0 <= zstandard.frame_content_size(chunk.data) <= MAX_STEP_BYTES:
            raise ValueError("not a chunk of ours")
        decoded = {}
        for record in breakup_chunk(chunk, validate_crc=True):
            if isinstance(record, Schema):
                schemas[record.id] = record
            elif isinstance(record, Channel) and record.topic in _READ_TOPICS:
                channels[record.id] = record.topic, factory.decoder_for("cdr", schemas[record.schema_id])
            elif isinstance(record, Message) and record.channel_id in channels:
                topic, decoder = channels[record.channel_id]
                decoded[topic] = decoder(record.data)
        yield decoded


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
