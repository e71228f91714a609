"""ROS 1 bags, ROS 2 bags and MCAP files, as messages by topic."""

from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import pyarrow
import yaml
from mcap import records
from mcap.stream_reader import StreamReader, breakup_chunk
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_typestore

from ...recordings.errors import NavLensError
from ..files import read_text

MAX_CHUNK_BYTES = 256 * 2**20
_CODECS = {b"BZh": "bz2", b"\x04\x22\x4d": "lz4", b"\x28\xb5\x2f": "zstd"}  # by their first bytes

Raw = tuple[str, str, int, bytes, str]  # topic, type, when it was logged, the message, and its encoding
Message = tuple[str, str, float, Any]  # topic, the type's own name, when it was logged, and the message


def messages(path: Path, types: Collection[str], topic: str | None = None) -> Iterator[Message]:
    """Those of these standard types, in the order in which they were logged."""
    with _refusing(path):
        for name, kind, time_ns, data, encoding in _raw(path):
            short = kind.rpartition("/")[2]
            standard = f"{kind.partition('/')[0]}/msg/{short}"
            if standard in types and topic in (None, name) and encoding in _DECODERS:
                yield name, short, time_ns / 1e9, _DECODERS[encoding](data, standard)


def _raw(path: Path) -> Iterator[Raw]:
    """Whatever is compressed goes through `_unpacked`, as the libraries would unpack it without a limit."""
    if path.is_dir():
        listing = yaml.safe_load(read_text(path / "metadata.yaml"))["rosbag2_bagfile_information"]
        for file in (path / Path(name).name for name in listing["relative_file_paths"]):
            yield from _of_file(file)
    else:
        yield from _of_file(path)


def _of_file(path: Path) -> Iterator[Raw]:
    if path.suffix.lower() == ".mcap":
        yield from _of_mcap(path)
        return
    is_ros1 = path.suffix.lower() == ".bag"
    with rosbag1.Reader(path) if is_ros1 else rosbag2.Reader(path) as reader:
        if isinstance(reader, rosbag1.Reader):
            reader.chunks = {
                at: chunk._replace(decompressor=_unpacked) for at, chunk in reader.chunks.items()
            }
        for connection, time_ns, data in reader.messages():
            yield connection.topic, connection.msgtype, time_ns, bytes(data), "ros1" if is_ros1 else "cdr"


def _of_mcap(path: Path) -> Iterator[Raw]:
    kinds, channels, count = {0: ""}, {}, 0
    for record in _mcap_records(path):
        if isinstance(record, records.Schema):
            kinds[record.id] = record.name
        elif isinstance(record, records.Channel):
            channels[record.id] = record
        elif isinstance(record, records.Message):
            channel, count = channels[record.channel_id], count + 1
            kind = kinds[channel.schema_id]
            yield channel.topic, kind, record.log_time, record.data, channel.message_encoding
        elif isinstance(record, records.Statistics) and record.message_count > count:
            raise ValueError(f"only {count} of its {record.message_count} messages are there")


def _mcap_records(path: Path) -> Iterator[records.McapRecord]:
    with path.open("rb") as file:
        reader = StreamReader(file, emit_chunks=True, validate_crcs=True, record_size_limit=MAX_CHUNK_BYTES)
        for record in reader.records:
            if isinstance(record, records.Chunk):
                yield from breakup_chunk(replace(record, compression="", data=_unpacked(record.data)), True)
            else:
                yield record


def _unpacked(data: bytes) -> bytes:
    if codec := _CODECS.get(data[:3]):
        data = pyarrow.CompressedInputStream(pyarrow.BufferReader(data), codec).read(MAX_CHUNK_BYTES + 1)
    if len(data) > MAX_CHUNK_BYTES:
        raise ValueError(f"a chunk of it holds over {MAX_CHUNK_BYTES >> 20} MiB")
    return data


@contextmanager
def _refusing(path: Path) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # three libraries and SQLite each have errors of their own for bad bytes
        raise NavLensError(
            f"{path} cannot be read as a bag ({str(error)[:150] or type(error).__name__}). "
            "If it was cut off, repair it with `rosbag reindex`, `ros2 bag reindex` or `mcap recover`."
        ) from error


_store = cache(get_typestore)
_DECODERS: dict[str, Callable[[bytes, str], Any]] = {
    "ros1": lambda data, kind: _store(Stores.ROS1_NOETIC).deserialize_ros1(data, kind),
    "cdr": lambda data, kind: _store(Stores.LATEST).deserialize_cdr(_unpacked(data), kind),
}
