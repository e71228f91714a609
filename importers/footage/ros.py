"""A bag's colour pictures, each with the depth and the pose of its moment."""

import io
import math
from collections import defaultdict
from collections.abc import Iterator
from itertools import takewhile
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from ...recordings import axes, given
from ...recordings.errors import NavLensError
from ...recordings.geometry import Intrinsics, is_camera_matrix
from .bags import messages
from .frames import Footage, Frame, Options, check_pixels, fitted, missing, read_depth, read_picture, upright
from .tum import nearest

PICTURES = "sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage"
POSES = (
    "nav_msgs/msg/Odometry",
    "geometry_msgs/msg/PoseStamped",
    "geometry_msgs/msg/PoseWithCovarianceStamped",
)
CAMERA_INFO = "sensor_msgs/msg/CameraInfo"
POSE_WITHIN_S = 0.1
# By encoding: the type and number of a pixel's values, and which of them are red, green and blue.
ENCODINGS = {
    "rgb8": ("u1", 3, [0, 1, 2]),
    "bgr8": ("u1", 3, [2, 1, 0]),
    "8uc3": ("u1", 3, [2, 1, 0]),
    "rgba8": ("u1", 4, [0, 1, 2]),
    "bgra8": ("u1", 4, [2, 1, 0]),
    "mono8": ("u1", 1, [0, 0, 0]),
    "8uc1": ("u1", 1, [0, 0, 0]),
    "16uc1": ("u2", 1, 0),
    "mono16": ("u2", 1, 0),
    "32fc1": ("f4", 1, 0),
}


def read_bag(path: Path, options: Options) -> Footage:
    """The bag is read once for its time stamps, and again for the pictures, so it need not fit in memory."""
    stamps: dict[str, list[float]] = defaultdict(list)
    poses: dict[str, list[np.ndarray | None]] = defaultdict(list)
    lenses: dict[str, Intrinsics] = {}
    colours, depths = set(), set()
    for topic, kind, logged_s, message in messages(path, (*PICTURES, *POSES, CAMERA_INFO)):
        stamp = message.header.stamp
        stamps[topic].append(stamp.sec + stamp.nanosec / 1e9 or logged_s)
        if kind == "CameraInfo":
            matrix = np.reshape(message.k if hasattr(message, "k") else message.K, (3, 3))
            if is_camera_matrix(matrix) and message.width and message.height:
                lenses[topic] = Intrinsics.of(matrix, (message.width, message.height))
        elif kind.endswith("Image"):
            (depths if _is_depth(topic, message) else colours).add(topic)
        else:
            poses[topic].append(_pose(message))

    footage = Footage(path.stem)
    colour = _chosen(path, colours, stamps, options.topic, footage.warnings)
    depth = max(depths, key=lambda topic: (_shared(topic, colour), "aligned" in topic, topic), default=None)
    tracks = [topic for topic in poses if "goal" not in topic and len(poses[topic]) > 1]
    track = max(tracks, key=lambda topic: len(poses[topic]), default=None)
    footage.lens, depth_lens = (_lens(topic, lenses) for topic in (colour, depth))
    footage.count, footage.has_depth, footage.has_poses = len(stamps[colour]), bool(depth), bool(track)
    depth_of = nearest(stamps[colour], stamps[depth or ""])
    pose_of = nearest(stamps[colour], stamps[track or ""], POSE_WITHIN_S)
    if len(depths) > 1:
        footage.warnings.append(f"Depth is from {depth}.")
    if depth and (gaps := [str(frame) for frame, index in enumerate(depth_of) if index is None]):
        footage.warnings.append(missing("depth", gaps))
    cameras = upright([None if index is None else poses[track or ""][index] for index in pose_of])
    if track:
        footage.warnings.append(
            f"The camera is taken to sit at the pose in {track}, facing forward: /tf is not read."
        )
        if gaps := [str(index) for index, camera in enumerate(cameras) if camera is None]:
            footage.warnings.append(missing("pose", gaps))

    def frames() -> Iterator[Frame]:
        depth_messages = enumerate(messages(path, PICTURES, depth) if depth else ())
        at, newest, damaged = -1, None, []
        for index, (*_, message) in enumerate(messages(path, PICTURES, colour)):
            wanted, rgb, depth_m = depth_of[index], None, None
            while wanted is not None and at < wanted:
                at, (*_, newest) = next(depth_messages)
            try:
                rgb = _rgb(message)
                if at == wanted:
                    depth_m = _seen_through(_depth(newest, options.depth_unit_m), depth_lens, footage.lens)
            except OSError, ValueError:
                damaged.append(str(index))
            yield Frame(rgb, depth_m, cameras[index])
        footage.warnings += [missing("picture or depth", damaged)] if damaged else []

    footage.frames = frames
    return footage


def _chosen(
    path: Path, topics: set[str], stamps: dict[str, list[float]], wanted: str | None, warnings: list[str]
) -> str:
    if not topics:
        raise NavLensError(
            f"{path} holds no sensor_msgs Image or CompressedImage. Record the camera's topic."
        )
    names = ", ".join(sorted(topics))
    if wanted:
        if found := next((topic for topic in topics if topic.strip("/") == wanted.strip("/")), None):
            return found
        raise NavLensError(f"{path} has no pictures in {wanted}. Choose a --topic from {names}.")
    best = max(sorted(topics), key=lambda topic: ("color" in topic or "rgb" in topic, len(stamps[topic])))
    warnings += [f"Of {names}, {best} was read. --topic chooses another."] * (len(topics) > 1)
    return best


def _is_depth(topic: str, message: Any) -> bool:
    """A depth camera's colour topics have "depth" in their names too, so the encoding decides."""
    if hasattr(message, "encoding"):
        encoding = message.encoding.lower()
        return encoding in ("16uc1", "32fc1") or (encoding == "mono16" and "depth" in topic.lower())
    return "compresseddepth" in message.format.lower() or message.format.lower().startswith("16uc1")


def _shared(topic: str, other: str) -> int:
    """How many namespaces the two begin with alike."""
    return sum(takewhile(bool, (a == b for a, b in zip(topic.split("/"), other.split("/"), strict=False))))


def _lens(topic: str | None, lenses: dict[str, Intrinsics]) -> Intrinsics | None:
    """By ROS's convention, a camera's info lies in the namespace of its pictures."""
    own = [name for name in lenses if topic and topic.startswith(name.rpartition("/")[0] + "/")]
    return lenses[max(own, key=len)] if own else None


def _pose(message: Any) -> np.ndarray | None:
    pose = getattr(message.pose, "pose", message.pose)
    at, turn = pose.position, pose.orientation
    values = [at.x, at.y, at.z, turn.x, turn.y, turn.z, turn.w]
    if not (np.isfinite(values).all() and 0.01 < math.hypot(*values[3:]) < 100):
        return None
    is_optical = "optical" in getattr(message, "child_frame_id", "")
    return axes.converted(axes.rigid(values[:3], values[3:]), "y", "opencv" if is_optical else "ros")


def _values(message: Any) -> np.ndarray:
    if message.encoding.lower() not in ENCODINGS:
        raise NavLensError(
            f"The bag's pictures are in {message.encoding}. Convert them to rgb8, with image_proc."
        )
    check_pixels(message.width, message.height)
    if not (message.width and message.height):
        raise ValueError("it has no pixels")
    kind, channels, order = ENCODINGS[message.encoding.lower()]
    dtype = np.dtype("<>"[bool(message.is_bigendian)] + kind)
    rows = message.data.reshape(message.height, message.step)[:, : message.width * channels * dtype.itemsize]
    return rows.copy().view(dtype).reshape(message.height, message.width, channels)[..., order]


def _rgb(message: Any) -> np.ndarray:
    if not hasattr(message, "encoding"):
        return read_picture(io.BytesIO(message.data))
    values = _values(message)
    image = Image.fromarray(values if values.ndim == 3 else (values >> 8).astype(np.uint8))
    return fitted(image.convert("RGB"))


def _depth(message: Any, unit_m: float | None) -> np.ndarray:
    if hasattr(message, "encoding"):
        values = _values(message)
        return given.metres(values, unit_m or (1.0 if values.dtype.kind == "f" else 0.001))
    data = message.data.tobytes()
    png = io.BytesIO(data[max(data.find(b"\x89PNG", 0, 32), 0) :])
    if not message.format.lower().startswith("32fc1"):
        return read_depth(png, unit_m or 0.001)
    # compressed_depth_image_transport stores inverse depth, after a header with its scale and offset.
    scale, offset = np.frombuffer(data, "<f4", 2, 4)
    inverse = read_depth(png, 1.0)
    return np.where(inverse > 0, scale / (inverse - offset), 0).astype(np.float32)


def _seen_through(depth_m: np.ndarray, own: Intrinsics | None, other: Any) -> np.ndarray:
    """Depth in the colour camera's view. The few centimetres between the two cameras are ignored."""
    if own is None or other is None or own == other:
        return depth_m
    height, width = depth_m.shape
    x = (((np.arange(width) + 0.5) / width - other.cx) / other.fx * own.fx + own.cx) * width
    y = (((np.arange(height) + 0.5) / height - other.cy) / other.fy * own.fy + own.cy) * height
    rows, columns = (np.floor(at).clip(-1, size).astype(int) + 1 for at, size in ((y, height), (x, width)))
    return np.pad(depth_m, 1)[rows[:, None], columns]
