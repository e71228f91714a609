"""Ways to damage a file: at random, and by making a small one that unpacks to a huge one."""

# pyright: reportMissingImports=false

import bz2
import gzip
import io
import json
import re
import struct
import tempfile
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path
from random import Random
from typing import Any

import fuzz_samples
import numpy as np
import pyarrow
import pyarrow.parquet
import zstandard
from mcap.data_stream import RecordBuilder
from mcap.reader import make_reader
from mcap.records import Chunk
from mcap.stream_reader import StreamReader
from navlens.recordings.codec import StoredStep
from navlens.recordings.schema import Decision, FrameTokens, Header, Step
from navlens.recordings.writer import Writer
from PIL import Image

BOMB_MIB = 1536
NUMBERS = (b"-1", b"0", b"99", b"4294967295", b"1e30", b"1e308", b"1e-320", b"1e999", b"NaN", b"9" * 5000)
VALUES = (None, True, -1, 0, 0.5, 99, 2**31, 10**400, 1e308, np.nan)
VALUES += ("", "\0", "\ud800", "x" * 300, [], {}, [[]])
Damage = Callable[[bytes, Random], bytes]


def cut(data: bytes, random: Random) -> bytes:
    return data[: random.randrange(len(data))]


def flip(data: bytes, random: Random) -> bytes:
    at = _place(data, random)
    return data[:at] + bytes([data[at] ^ 1 << random.randrange(8)]) + data[at + 1 :]


def splice(data: bytes, random: Random) -> bytes:
    at, source = _place(data, random), random.randrange(len(data))
    return data[:at] + data[source:][: random.randrange(40)] + data[at + random.randrange(40) :]


def size(data: bytes, random: Random) -> bytes:
    """What a count or a length would be at its extremes."""
    at, value = _place(data, random), random.choice([b"\xff" * 4, b"\xff\xff\xff\x7f", b"\x7f\xff", bytes(8)])
    return data[:at] + value + data[at + len(value) :]


def number(data: bytes, random: Random) -> bytes:
    start, end = random.choice([each.span() for each in re.finditer(rb"-?\d[\d.]*", data)] or [(0, 0)])
    return data[:start] + random.choice(NUMBERS) + data[end:]


def flood(data: bytes, random: Random) -> bytes:
    """Deep nesting, or a long run of one thing."""
    at = random.choice([0, _place(data, random)])
    run = random.choice([b"[", b'{"a":', b"1", b" ", b"\n", b",", b"1,", b'"', b"a,b\n", data[at : at + 9]])
    return data[:at] + run * 200_000 + data[at:]


def value(data: bytes, random: Random) -> bytes:
    """Valid JSON with one value of another type or size."""
    try:
        root = [json.loads(data)]
    except ValueError:
        return number(data, random)
    holder, key = random.choice([*_slots(root)])
    holder[key] = random.choice(VALUES)
    return json.dumps(root[0]).encode()


def inside(suffix: str, data: bytes, random: Random) -> bytes:
    """Damage under lengths and checksums that are right, as a faulty writer would leave it."""
    damage = random.choice([value, value, number, flip, flood])
    if suffix == ".gz":
        return gzip.compress(damage(gzip.decompress(data), random), 1, mtime=0)
    if suffix == ".glb":
        return _inside_glb(data, lambda text: damage(text, random))
    if suffix == ".parquet":
        columns = json.dumps(
            pyarrow.parquet.ParquetFile(io.BytesIO(data)).read(use_threads=False).to_pydict()
        )
        while True:
            with suppress(ValueError, TypeError, OverflowError, pyarrow.ArrowException):  # it is no table
                table = pyarrow.table(dict(json.loads(value(columns.encode(), random))))
                pyarrow.parquet.write_table(table, out := io.BytesIO())
                return out.getvalue()
    return _inside_mcap(data, damage, random) if suffix == ".mcap" else value(data, random)


def _inside_glb(data: bytes, change: Callable[[bytes], bytes]) -> bytes:
    end = 20 + int.from_bytes(data[12:16], "little")
    text, rest = change(data[20:end]), data[end:]
    text += b" " * (-len(text) % 4)
    return data[:8] + struct.pack("<II4s", 20 + len(text) + len(rest), len(text), b"JSON") + text + rest


def _without_values(text: bytes) -> bytes:
    """In glTF, an accessor that names no buffer stands for zeros."""
    gltf = json.loads(text)
    for accessor in gltf["accessors"]:
        accessor["count"] = 90_000_000
        del accessor["bufferView"]
    return json.dumps(gltf).encode()


def _inside_mcap(data: bytes, damage: Damage, random: Random) -> bytes:
    topics = [
        channel.topic for _, channel, _ in make_reader(io.BytesIO(data)).iter_messages(log_time_order=False)
    ]
    weights = [5 if topic.startswith("/navlens") else 1 for topic in topics]
    (chosen,) = random.choices(range(len(topics)), weights)

    def change(number: int, topic: str, body: bytes) -> bytes:
        if number != chosen:
            return body
        if not topic.startswith("/navlens"):
            return random.choice([cut, flip, size])(body, random)
        end = 8 + int.from_bytes(body[4:8], "little")  # in CDR: a string with its length, then aligned bytes
        text = damage(body[8 : end - 1], random) + b"\0"
        return body[:4] + struct.pack("<I", len(text)) + text + bytes(-len(text) % 4) + body[end + -end % 4 :]

    return fuzz_samples.mcap_again(data, change)


def _place(data: bytes, random: Random) -> int:
    """Often near the start, where the sizes are."""
    return random.randrange(min(len(data), random.choice([400, len(data), len(data)])))


def _slots(holder: Any) -> Iterator[tuple[Any, Any]]:
    for key in holder if isinstance(holder, dict) else range(len(holder)):
        yield holder, key
        if isinstance(holder[key], dict | list):
            yield from _slots(holder[key])


def bombs(path: Path) -> Iterator[tuple[str, bytes]]:
    """Well-formed files of this one's kind that are small, and hold far too much."""
    data, suffix = path.read_bytes(), path.suffix
    if suffix == ".gz":
        for name, run, count in (
            ("spaces", b" ", BOMB_MIB),
            ("entries", b"{},", 300),
            ("entries", b"{},", 5),
        ):
            parts = [gzip.compress(part, mtime=0) for part in (b'{"episodes":[', run * 2**20, b"{}]}")]
            yield f"{count * len(run)} MiB of {name}", parts[0] + parts[1] * count + parts[2]
    elif suffix == ".png":
        yield from ((f"{side} pixels a side", _png(side)) for side in (13_000, 20_000))
    elif suffix == ".gif":
        yield "16,000 pixels a side", data[:6] + struct.pack("<HH", 16_000, 16_000) + data[10:]
    elif suffix == ".glb":
        yield (
            "a huge texture",
            _made(lambda x: fuzz_samples.mesh("a.glb", x, Image.new("1", (13_000, 13_000)))),
        )
        yield "90 million vertices", _inside_glb(data, _without_values)
    elif suffix == ".obj":
        yield "a vast floor", b"v 0 0 0\nv 0 0 600\nv 600 0 600\nv 600 0 0\nf 1 2 3 4\n"
    elif suffix == ".bag":
        yield "a huge chunk", _made(lambda x: fuzz_samples.ros1(x, bz2.compress(bytes(2**20)) * BOMB_MIB))
    elif suffix == ".parquet":
        table = pyarrow.table({"action": np.ones(2**20, np.int64)})
        pyarrow.parquet.write_table(pyarrow.concat_tables([table] * 40), out := io.BytesIO())
        yield "40 million rows", out.getvalue()
    elif suffix == ".mcap":
        yield "a huge chunk", _with_huge_chunk(data)
    if path.name == "walk.mcap":
        Image.new("L", (13_000, 13_000)).save(jpeg := io.BytesIO(), "JPEG")
        yield "a huge picture", _recording([StoredStep(Step(0), jpeg.getvalue())])
        depth_mm = np.zeros((4000, 4000), np.uint16)
        yield "huge steps", _recording([StoredStep(Step(n), None, depth_mm) for n in range(40)])
        tokens = FrameTokens(np.zeros((900, 900, 3), np.float32), np.zeros((900, 900), np.float32))
        steps = [Step(0, decision=Decision(tokens=tokens)), *map(Step, range(1, 400))]
        yield "countless tokens", _recording([*map(StoredStep, steps)])


@cache
def _png(side: int) -> bytes:
    Image.new("1", (side, side)).save(out := io.BytesIO(), "PNG", compress_level=1)
    return out.getvalue()


def _made(write: Callable[[Path], Path]) -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        return write(Path(folder)).read_bytes()


def _recording(steps: list[StoredStep]) -> bytes:
    def write(folder: Path) -> Path:
        writer = Writer(folder / "a.mcap", Header())
        for step in steps:
            writer.append(step)
        writer.close("stop")
        return folder / "a.mcap"

    return _made(write)


def _with_huge_chunk(data: bytes) -> bytes:
    packer, builder = zstandard.ZstdCompressor(1).compressobj(BOMB_MIB * 2**20), RecordBuilder()
    packed = b"".join(packer.compress(bytes(2**20)) for _ in range(BOMB_MIB)) + packer.flush()
    records = list(StreamReader(io.BytesIO(data), emit_chunks=True).records)
    last = [record for record in records if isinstance(record, Chunk)][-1]
    for record in records:
        huge = replace(last, data=packed, uncompressed_size=BOMB_MIB * 2**20)
        (huge if record is last else record).write(builder)
    return data[:8] + builder.end() + data[:8]
