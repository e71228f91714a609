"""Records to plain data and back: JSON for the structure, raw bytes for arrays, JPEG for the camera."""

from __future__ import annotations

import io
import json
from contextlib import contextmanager
from dataclasses import dataclass, fields, is_dataclass, replace
from typing import Any, Iterator

import numpy as np
from PIL import Image

from .errors import NavLensError
from .schema import Attention, Change, Decision, FrameTokens, Header, MemoryChange, Step, Trajectories, Truth

JPEG_QUALITY = 90
ATTENTION_BITS = 11  # as float16 has, without its underflow
PACKED_FROM = 128  # values in an array
_RECORDS = {
    record.__name__: record
    for record in (Attention, Change, Decision, FrameTokens, Header, MemoryChange, Step, Trajectories, Truth)
}
_TYPES = {
    "int": int,
    "bool": int,
    "float": (int, float),
    "str": str,
    "dict": dict,
    "tuple": tuple,
    **_RECORDS,
}
# Of each array, by its field. A letter is the same size throughout a record.
_SHAPES = {
    "points": "rc3", "norms": "rc", "labels": "rc", "ids": "n", "fates": "n", "displaced_by": "n",
    "word_weights": "w", "token_ids": "n", "token_weights": "n", "depth_weights": "rc",
    "pooled_weights": "f5", "samples": "sn2", "action_probs": "a4", "agent_from_camera": "44",
    "position": "3", "world_from_camera": "44", "people": "p4",
}  # fmt: skip
_INDEXES = ("labels", "ids", "fates", "displaced_by", "token_ids")


@dataclass(frozen=True)
class StoredStep:
    """A step as a recording holds it, the same in memory and on disk."""

    step: Step  # without its picture and its depth
    jpeg: bytes | None = None
    depth_mm: np.ndarray | None = None  # (h, w) uint16; 0 where unknown

    @classmethod
    def of(cls, step: Step) -> StoredStep:
        jpeg = depth_mm = None
        if step.rgb is not None:
            jpeg = _jpeg(step.rgb)
        if step.decision is not None and step.decision.depth_m is not None:
            depth_m = np.nan_to_num(step.decision.depth_m, posinf=0, neginf=0)
            depth_mm = np.round(depth_m.clip(0, 65.535) * 1000).astype("<u2")
            step = replace(step, decision=replace(step.decision, depth_m=None))
        if step.decision is not None and (attention := step.decision.attention) is not None:
            attention = replace(attention, token_weights=_rounded(attention.token_weights))
            step = replace(step, decision=replace(step.decision, attention=attention))
        # The round trip copies every array, so an agent may reuse its buffers.
        return cls(decode(*encode(replace(step, rgb=None))), jpeg, depth_mm)

    def restore(self, image: bool = True) -> Step:
        step = self.step
        if self.depth_mm is not None and step.decision is not None:
            depth_m = self.depth_mm.astype(np.float32) / 1000
            step = replace(step, decision=replace(step.decision, depth_m=depth_m))
        if image and self.jpeg is not None:
            with self._decoding():
                step = replace(step, rgb=np.array(self.picture().convert("RGB")))
        return step

    def picture(self) -> Image.Image:
        """The camera's picture, of which only the size has been read so far."""
        with self._decoding():
            return Image.open(io.BytesIO(self.jpeg or b""), formats=["JPEG"])

    @contextmanager
    def _decoding(self) -> Iterator[None]:
        try:
            yield
        except (OSError, Image.DecompressionBombError) as error:
            raise NavLensError(
                f"The picture of step {self.step.index} is damaged. Record it again."
            ) from error


def as_recorded(rgb: np.ndarray) -> np.ndarray:
    """A picture as it would come back from a recording."""
    return np.array(Image.open(io.BytesIO(_jpeg(rgb))))


def _jpeg(rgb: np.ndarray) -> bytes:
    buffer = io.BytesIO()
    Image.fromarray(rgb).save(buffer, "JPEG", quality=JPEG_QUALITY, optimize=True)
    return buffer.getvalue()


def encode(record: Any) -> tuple[str, bytes]:
    """A record as JSON, and the bytes of the arrays that the JSON points into."""
    arrays = bytearray()

    def plain(value: Any) -> Any:
        if isinstance(value, np.ndarray):
            arrays.extend(bytes(-len(arrays) % 8))
            pointer = {"$array": value.dtype.str, "shape": value.shape, "offset": len(arrays)}
            is_packed = value.itemsize > 1 and value.size >= PACKED_FROM
            arrays.extend(_packed(value) if is_packed else value.tobytes())
            return {**pointer, "packed": True} if is_packed else pointer
        if isinstance(value, np.generic):
            return value.item()
        if is_dataclass(value):
            present = {field.name: getattr(value, field.name) for field in fields(value)}
            return {"$record": type(value).__name__, **{k: v for k, v in present.items() if v is not None}}
        raise TypeError(f"A recording cannot hold a {type(value).__name__}.")

    return json.dumps(record, default=plain, separators=(",", ":")), bytes(arrays)


def decode(text: str, arrays: bytes) -> Any:
    """The inverse of `encode`. Arrays come back read-only, and fields that it does not know are skipped."""

    def typed(plain: dict[str, Any]) -> Any:
        if "$array" in plain:
            array = np.ndarray(plain["shape"], np.dtype(_numeric(plain["$array"])), arrays, plain["offset"])
            return _unpacked(array) if plain.get("packed") else array
        if "$record" in plain:
            record = _RECORDS[plain["$record"]]
            return record(**{f.name: _tuples(plain[f.name]) for f in fields(record) if f.name in plain})
        return plain

    return json.loads(text, object_hook=typed)


def _packed(array: np.ndarray) -> bytes:
    """Every first byte, then every second, and so on, of floats or of the steps between integers.

    Like bytes then lie together, and so compress: a list of token ids to a seventh of what it would.
    """
    flat = array.flatten()
    if array.dtype.kind != "f":
        flat[1:] = np.diff(flat)
    return flat.view(np.uint8).reshape(len(flat), -1).T.tobytes()


def _unpacked(array: np.ndarray) -> np.ndarray:
    flat = array.ravel().view(np.uint8).reshape(array.itemsize, -1).T.flatten().view(array.dtype)
    if array.dtype.kind != "f":
        flat[:] = flat.cumsum(dtype=array.dtype.newbyteorder("="))
    flat.flags.writeable = False
    return flat.reshape(array.shape)


def _rounded(weights: np.ndarray) -> np.ndarray:
    """To so many significant bits. The others would be a tenth of a file."""
    fraction, exponent = np.frexp(weights)
    return np.ldexp(np.round(fraction * 2**ATTENTION_BITS), exponent - ATTENTION_BITS)


def check(record: Any) -> None:
    """Raises ValueError unless a record from a file has the types and shapes that the schema states."""
    sizes = {"2": 2, "3": 3, "4": 4, "5": 5}
    for field in fields(record) if is_dataclass(record) else ():
        value, shape = getattr(record, field.name), _SHAPES.get(field.name, "")
        if isinstance(value, np.ndarray) and "ndarray" in str(field.type):
            wanted = tuple(map(sizes.setdefault, shape, value.shape))
            is_valid = not shape or (value.ndim == len(shape) and value.shape == wanted)
            is_valid &= value.dtype.kind in "iu" or field.name not in _INDEXES
        else:
            is_valid = _is_of(str(field.type), value)
        if not is_valid:
            raise ValueError(f"{field.name} is no {field.type}")


def _is_of(annotation: str, value: Any) -> bool:
    """An annotation is read as text, as Python 3.8 cannot evaluate these."""
    if value is None:
        return annotation.endswith("| None")
    name, _, inner = annotation.partition(" | ")[0].partition("[")
    if not isinstance(value, _TYPES.get(name, ())):
        return False
    if name in _RECORDS:
        check(value)
    return name != "tuple" or all(_is_of(inner.rpartition(", ...]")[0], each) for each in value)


def _numeric(dtype: str) -> str:
    if np.dtype(dtype).kind not in "biuf":
        raise ValueError(f"an array of {dtype} is not numeric")
    return dtype


def _tuples(value: Any) -> Any:
    return tuple(map(_tuples, value)) if isinstance(value, list) else value
