"""Records to plain data and back: JSON for the structure, raw bytes for arrays, JPEG for the camera."""

from __future__ import annotations

import io
import json
from dataclasses import dataclass, fields, is_dataclass, replace
from typing import Any

import numpy as np
from PIL import Image

from .schema import Attention, Change, Decision, FrameTokens, Header, MemoryChange, Step, Trajectories, Truth

JPEG_QUALITY = 90
_RECORDS = {
    record.__name__: record
    for record in (Attention, Change, Decision, FrameTokens, Header, MemoryChange, Step, Trajectories, Truth)
}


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
            buffer = io.BytesIO()
            Image.fromarray(step.rgb).save(buffer, "JPEG", quality=JPEG_QUALITY)
            jpeg = buffer.getvalue()
        if step.decision is not None and step.decision.depth_m is not None:
            depth_m = np.nan_to_num(step.decision.depth_m, posinf=0, neginf=0)
            depth_mm = np.round(depth_m.clip(0, 65.535) * 1000).astype("<u2")
            step = replace(step, decision=replace(step.decision, depth_m=None))
        # The round trip copies every array, so an agent may reuse its buffers.
        return cls(decode(*encode(replace(step, rgb=None))), jpeg, depth_mm)

    def restore(self, image: bool = True) -> Step:
        step = self.step
        if self.depth_mm is not None and step.decision is not None:
            depth_m = self.depth_mm.astype(np.float32) / 1000
            step = replace(step, decision=replace(step.decision, depth_m=depth_m))
        if image and self.jpeg is not None:
            step = replace(step, rgb=np.array(self.picture().convert("RGB")))
        return step

    def picture(self) -> Image.Image:
        """The camera's picture, of which only the size has been read so far."""
        return Image.open(io.BytesIO(self.jpeg or b""), formats=["JPEG"])


def encode(record: Any) -> tuple[str, bytes]:
    """A record as JSON, and the bytes of the arrays that the JSON points into."""
    arrays = bytearray()

    def plain(value: Any) -> Any:
        if isinstance(value, np.ndarray):
            arrays.extend(bytes(-len(arrays) % 8))
            offset = len(arrays)
            arrays.extend(value.tobytes())
            return {"$array": value.dtype.str, "shape": value.shape, "offset": offset}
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
            return np.ndarray(plain["shape"], np.dtype(_numeric(plain["$array"])), arrays, plain["offset"])
        if "$record" in plain:
            record = _RECORDS[plain["$record"]]
            return record(**{f.name: _tuples(plain[f.name]) for f in fields(record) if f.name in plain})
        return plain

    return json.loads(text, object_hook=typed)


def _numeric(dtype: str) -> str:
    if np.dtype(dtype).kind not in "biuf":
        raise ValueError(f"an array of {dtype} is not numeric")
    return dtype


def _tuples(value: Any) -> Any:
    return tuple(map(_tuples, value)) if isinstance(value, list) else value
