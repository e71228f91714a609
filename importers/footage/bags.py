"""ROS 1 bags, ROS 2 bags and MCAP files, as messages by topic."""

from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

from mcap.reader import NonSeekingReader
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_typestore

from ...recordings.errors import NavLensError

Message = tuple[str, str, float, Any]  # topic, the type's own name, when it was logged, and the message


def messages(path: Path, types: Collection[str], topic: str | None = None) -> Iterator[Message]:
    """Those of these standard types, in the order in which they were logged."""
    with _refusing(path):
        for name, kind, time_ns, data, encoding in _raw(path):
            short = kind.rpartition("/")[2]
            standard = f"{kind.partition('/')[0]}/msg/{short}"
            if standard in types and topic in (None, name) and encoding in _DECODERS:
                yield name, short, time_ns / 1e9, _DECODERS[encoding](data, standard)


def _raw(path: Path) -> Iterator[tuple[str, str, int, bytes, str]]:
    if path.is_file() and path.suffix.lower() == ".mcap":
        with path.open("rb") as file:
            for schema, channel, message in NonSeekingReader(file).iter_messages(log_time_order=False):
                kind = schema.name if schema else ""
                yield channel.topic, kind, message.log_time, message.data, channel.message_encoding
        return
    is_ros1 = path.is_file() and path.suffix.lower() == ".bag"
    with rosbag1.Reader(path) if is_ros1 else rosbag2.Reader(path) as reader:
        for connection, time_ns, data in reader.messages():
            yield connection.topic, connection.msgtype, time_ns, bytes(data), "ros1" if is_ros1 else "cdr"


@contextmanager
def _refusing(path: Path) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # three libraries and SQLite each have errors of their own for bad bytes
        raise NavLensError(
            f"{path} cannot be read as a bag ({str(error)[:150] or type(error).__name__}). "
            "If it was cut off, "
            "repair it with `rosbag reindex`, `ros2 bag reindex` or `mcap recover`."
        ) from error


_store = cache(get_typestore)
_DECODERS: dict[str, Callable[[bytes, str], Any]] = {
    "ros1": lambda data, kind: _store(Stores.ROS1_NOETIC).deserialize_ros1(data, kind),
    "cdr": lambda data, kind: _store(Stores.LATEST).deserialize_cdr(data, kind),
}
