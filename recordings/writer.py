"""Writes a recording: one checksummed MCAP chunk a step, handed to the system as soon as it is made."""

from __future__ import annotations

import os
import secrets
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any, Iterator

import numpy as np
from mcap.records import Schema
from mcap_ros2.writer import Writer as Ros2Writer

from . import messages
from .codec import StoredStep, encode
from .errors import NavLensError
from .geometry import camera_matrix, quaternion_xyzw
from .schema import Header


class _Mcap(Ros2Writer):
    def flush(self) -> None:
        self._writer.flush()


def refuse_existing(path: Path) -> None:
    if path.exists():
        raise NavLensError(f"{path} already exists. Choose another name, or delete it first.")


def make_room(path: Path) -> None:
    """Make the folder for a new file, whose name must be free."""
    refuse_existing(path)
    with _creating(path):
        path.parent.mkdir(parents=True, exist_ok=True)


@contextmanager
def _creating(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise NavLensError(f"Cannot create {path}: {error.strerror}. Choose another place.") from error


@contextmanager
def _appearing_whole(path: Path) -> Iterator[IO[bytes]]:
    """A new file that gets its name only once the block has written it."""
    draft = path.with_name(f".navlens-{secrets.token_hex(6)}")
    try:
        with draft.open("xb") as file:
            yield file
        try:
            os.link(draft, path)  # unlike a rename, it never overwrites
        except OSError:  # or the file system has no links
            refuse_existing(path)
            draft.rename(path)
    finally:
        with suppress(OSError):
            draft.unlink()


class Writer:
    """Appends steps to a new file. It never overwrites one, and never leaves one that does not open."""

    def __init__(self, path: Path, header: Header) -> None:
        self._path, self._header, self._steps = path, header, 0
        make_room(path)
        with _creating(path):
            with _appearing_whole(path) as file:
                self._begin(file)
            self._file = path.open("r+b")
        with self._writing():
            self._begin(self._file)  # the same bytes again, as MCAP's writer cannot change files

    def append(self, stored: StoredStep) -> None:
        step = stored.step
        with self._writing():
            if stored.jpeg is not None:
                self._stamped(messages.IMAGE, "camera", format="jpeg", data=stored.jpeg)
                self._camera_info(*stored.picture().size)
            if stored.depth_mm is not None:
                height, width = stored.depth_mm.shape
                layout = {"height": height, "width": width, "encoding": "16UC1", "step": 2 * width}
                self._stamped(messages.DEPTH, "camera", data=stored.depth_mm.tobytes(), **layout)
            if step.truth is not None:
                self._pose(messages.TRUE_POSE, "world", step.truth.world_from_camera)
            if step.decision is not None and step.decision.agent_from_camera is not None:
                self._pose(messages.ESTIMATED_POSE, "agent", step.decision.agent_from_camera)
            self._record(messages.STEP, step)
        self._steps += 1

    def close(self, stop_reason: str) -> None:
        """Write the ending and the index. After a failed write, the file is left as it is."""
        if not self._file.closed:
            with self._writing():
                self._record(messages.END, {"stop_reason": stop_reason, "steps": self._steps})
                self._mcap.finish()
                self._file.close()

    def _begin(self, file: IO[bytes]) -> None:
        self._schemas: dict[str, Schema] = {}
        self._mcap = _Mcap(file, chunk_size=2**30)
        self._mcap.add_metadata(messages.FORMAT_METADATA, {"format_version": str(messages.FORMAT_VERSION)})
        self._record(messages.HEADER, self._header)

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            with suppress(OSError):
                self._file.close()
            raise NavLensError(
                f"Cannot write to {self._path}: {error.strerror}. Its first {self._steps} steps are safe. "
                "Free some space, or record somewhere else."
            ) from error

    def _record(self, topic: str, record: Any) -> None:
        """A record is the last message of its chunk."""
        text, arrays = encode(record)
        self._message(topic, {"json": text, "arrays": arrays})
        self._mcap.flush()

    def _camera_info(self, width: int, height: int) -> None:
        projection = camera_matrix(self._header.lens, width, height) @ np.eye(3, 4)
        matrices = {"d": np.zeros(5), "k": projection[:, :3], "r": np.eye(3), "p": projection}
        lists = {name: matrix.ravel().tolist() for name, matrix in matrices.items()}
        self._stamped(
            messages.CAMERA_INFO, "camera", height=height, width=width, distortion_model="plumb_bob", **lists
        )

    def _pose(self, topic: str, frame: str, pose: np.ndarray) -> None:
        if np.isfinite(pose).all():
            position = dict(zip("xyz", pose[:3, 3].tolist()))
            orientation = dict(zip("xyzw", quaternion_xyzw(pose[:3, :3]).tolist()))
            self._stamped(topic, frame, pose={"position": position, "orientation": orientation})

    def _stamped(self, topic: str, frame: str, **fields: Any) -> None:
        sec, nanosec = divmod(self._steps * messages.STEP_NS, 10**9)
        header = {"stamp": {"sec": sec, "nanosec": nanosec}, "frame_id": frame}
        self._message(topic, {"header": header, **fields})

    def _message(self, topic: str, message: dict[str, Any]) -> None:
        name = messages.TYPES[topic]
        if name not in self._schemas:
            self._schemas[name] = self._mcap.register_msgdef(name, messages.definition(name))
        time_ns = self._steps * messages.STEP_NS
        self._mcap.write_message(topic, self._schemas[name], message, time_ns, sequence=self._steps)
