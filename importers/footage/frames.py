"""What every kind of footage is read into."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO

import numpy as np
from PIL import Image, ImageOps

from ...recordings import axes, given
from ...recordings.errors import NavLensError
from ...recordings.geometry import Lens
from ...recordings.schema import Header

PICTURE_SUFFIXES = (".jpg", ".jpeg", ".png", ".bmp", ".webp", ".tif", ".tiff", ".ppm")
PICTURE_FORMATS = ("JPEG", "PNG", "BMP", "WEBP", "TIFF", "PPM")
MAX_PIXELS = 8192 * 8192
LONGEST_SIDE = 1920  # a larger picture is scaled down to this
NAMED = 8  # in a list of what is missing
_TOO_LARGE = f"A picture has more than {MAX_PIXELS:,} pixels. Scale the pictures down."


@dataclass(frozen=True)
class Frame:
    rgb: np.ndarray | None  # None where the picture is missing
    depth_m: np.ndarray | None = None  # of the same view, at any resolution; 0 where unknown
    world_from_camera: np.ndarray | None = None  # in our axes
    action: int | None = None  # taken from this frame


@dataclass(frozen=True)
class Options:
    """What a user may say that the files do not."""

    topic: str | None = None
    depth_unit_m: float | None = None


@dataclass
class Footage:
    name: str
    frames: Callable[[], Iterator[Frame]] = lambda: iter(())
    count: int | None = None
    instruction: str = ""
    lens: Lens | None = None
    has_depth: bool = False
    has_poses: bool = False
    camera_height_m: float = Header.camera_height_m
    warnings: list[str] = field(default_factory=list)  # reading the frames may add more


Read = Callable[[Options], Footage]


@dataclass(frozen=True)
class Shot:
    """A frame that is still on the disk."""

    label: str  # its number, for messages
    picture: Path | None
    depth: Path | None = None
    pose: np.ndarray | None = None  # of an OpenCV camera, in a world with any axis up
    action: int | None = None


def of_files(footage: Footage, shots: Sequence[Shot], depth_unit_m: float) -> Footage:
    """The footage with these frames. One that is missing or damaged keeps its place, and is named."""
    footage.count = len(shots)
    footage.has_depth = any(shot.depth for shot in shots)
    footage.has_poses = any(shot.pose is not None for shot in shots)
    poses = upright([shot.pose for shot in shots])

    def frames() -> Iterator[Frame]:
        lacking: dict[str, list[str]] = {"picture": [], "depth": [], "pose": []}
        for shot, pose in zip(shots, poses, strict=True):
            rgb = _if_readable(read_picture, shot.picture)
            depth_m = _if_readable(lambda path: read_depth(path, depth_unit_m), shot.depth)
            wanted = (True, rgb), (footage.has_depth, depth_m), (footage.has_poses, pose)
            for labels, (is_expected, value) in zip(lacking.values(), wanted, strict=True):
                labels += [shot.label] * (is_expected and value is None)
            yield Frame(rgb, depth_m, pose, shot.action)
        footage.warnings += [missing(what, labels) for what, labels in lacking.items() if labels]

    footage.frames = frames
    return footage


def missing(what: str, labels: Sequence[str]) -> str:
    more = f" and {len(labels) - NAMED:,} more" * (len(labels) > NAMED)
    frames = f"frame{'s' * (len(labels) > 1)} {', '.join(labels[:NAMED])}{more}"
    return f"The {what} of {frames} is missing or unreadable. Every step keeps its place."


def upright(poses: Sequence[np.ndarray | None]) -> list[np.ndarray | None]:
    """With the world turned so that +Y is up."""
    known = [pose for pose in poses if pose is not None]
    up = axes.likely_up(known) if known else "y"
    return [None if pose is None else axes.converted(pose, up) for pose in poses]


def read_picture(source: Path | IO[bytes], longest_side: int = LONGEST_SIDE) -> np.ndarray:
    """Upright by its EXIF tag. Raises OSError if it cannot be decoded."""
    with open_picture(source) as image:
        return fitted(ImageOps.exif_transpose(image).convert("RGB"), longest_side)


def read_depth(source: Path | IO[bytes], unit_m: float) -> np.ndarray:
    with open_picture(source) as image:
        if image.mode not in ("I", "I;16", "I;16B", "F"):
            raise OSError("8-bit depth is a drawing, and no measurement")
        return given.metres(np.asarray(image), unit_m)


@contextmanager
def open_picture(source: Path | IO[bytes]) -> Iterator[Image.Image]:
    """Raises OSError for any damage, also while the picture is decoded."""
    try:
        with Image.open(source, formats=PICTURE_FORMATS) as image:
            check_pixels(*image.size)
            image.verify()  # decoding passes over a PNG's checksums
        with Image.open(source, formats=PICTURE_FORMATS) as image:
            yield image
    except NavLensError:
        raise
    except Image.DecompressionBombError:
        raise NavLensError(_TOO_LARGE) from None
    except Exception as error:  # each of Pillow's decoders has errors of its own
        raise OSError(error) from error


def check_pixels(width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise NavLensError(_TOO_LARGE)


def fitted(image: Image.Image, longest_side: int = LONGEST_SIDE) -> np.ndarray:
    image.thumbnail((longest_side, longest_side), Image.Resampling.BILINEAR)
    return np.array(image)


def inside(folder: Path, name: str) -> Path:
    """A path that a file gives, which must not lead out of its folder."""
    relative = Path(name.replace("\\", "/"))
    if relative.anchor or ".." in relative.parts:
        raise NavLensError(f"{name[:200]} lies outside {folder.name}. Give paths relative to that folder.")
    return folder / relative


def _if_readable(read: Callable[[Path], np.ndarray], path: Path | None) -> np.ndarray | None:
    try:
        return read(path) if path else None
    except OSError:
        return None
