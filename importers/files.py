"""Files as text, and text as JSON values or table rows, keeping whatever is whole."""

import csv
import gzip
import io
import json
import re
import zlib
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from pydantic_core import from_json

from ..recordings.errors import NavLensError

MAX_BYTES = 2**30
MAX_RATIO, ANY_RATIO_BYTES = 100, 2**22  # of a .gz's text to its size. The published ones have 5 to 10
MAX_DAMAGED_LINES = 100
MAX_TITLE_LINES = 30
_SPACE = re.compile(r"[\s,\x00\x1a\ufeff]*")
_FIRST_KEY = re.compile(r'\{\s*"[^"{\n]*"')


def read_text(path: Path, head: int | None = None) -> str:
    """A file's text, unzipped if it is a .gz. With `head`, only that many bytes are read."""
    try:
        with (gzip.open if path.suffix.lower() == ".gz" else open)(path, "rb") as file:
            content, most_unzipped = bytearray(), max(MAX_RATIO * path.stat().st_size, ANY_RATIO_BYTES)
            while not (head and content) and (block := file.read(head or 2**20)):
                content += block
                if len(content) > MAX_BYTES:
                    raise NavLensError(f"{path} holds more than {MAX_BYTES >> 30} GiB. Split it up.")
                if path.suffix.lower() == ".gz" and len(content) > most_unzipped:
                    raise NavLensError(f"{path} unzips to over {MAX_RATIO} times its size. Unzip it first.")
        return content.decode(json.detect_encoding(content), errors="ignore" if head else "strict")
    except UnicodeDecodeError as error:
        if error.reason == "unexpected end of data":  # cut off in the middle of a character
            return error.object[: error.start].decode(error.encoding)
        raise NavLensError(f"Cannot read {path}: it is not UTF-8 text. Save it as UTF-8.") from error
    except (OSError, EOFError, zlib.error) as error:
        raise NavLensError(f"Cannot read {path}: {getattr(error, 'strerror', None) or error}.") from error


def json_values(path: Path, warnings: list[str]) -> Iterator[tuple[int, Any]]:
    """Each value with its line: of one document, of JSON lines, or of values glued together."""
    text, decoder = read_text(path), json.JSONDecoder(strict=False)
    line, start, end, whole, damaged = 1, 0, 0, 0, []
    while (position := _skip_space(text, end)) < len(text):
        line, start = line + text.count("\n", start, position), position
        try:
            value, end = decoder.raw_decode(text, start)
        except RecursionError:
            raise NavLensError(f"{path} is nested too deeply to be a file of results.") from None
        except ValueError as error:
            end = _next_row(text, start)
            if not whole and not damaged and (end == len(text) or text[start] == "["):
                yield line, _whole_part(path, text[start:], error, warnings)
                return
            damaged.append(str(line))
            if len(damaged) > MAX_DAMAGED_LINES:
                raise NavLensError(f"{path} has over {MAX_DAMAGED_LINES} lines that are not JSON.") from error
        else:
            whole += 1
            yield line, value
    if damaged:
        warnings.append(f"Left out of {path.name}, as cut off or damaged: line {', '.join(damaged)}.")


def _skip_space(text: str, position: int) -> int:
    space = _SPACE.match(text, position)
    return space.end() if space else position


def _next_row(text: str, start: int) -> int:
    """A resumed run may write its next row straight after the one that was cut off."""
    own_line = text.find("\n{", start) + 1 or len(text)
    key = _FIRST_KEY.match(text, start)
    glued = text.find(key.group() if key else '{"', start + 1, own_line)
    return own_line if glued < 0 else glued


def _whole_part(path: Path, text: str, error: ValueError, warnings: list[str]) -> Any:
    """The entries before the cut in a document whose end is missing."""
    try:
        value = from_json(text.encode(), allow_partial=True)
    except ValueError:
        value = None
    is_one_row = isinstance(value, dict) and not any(isinstance(x, dict | list) for x in value.values())
    if not isinstance(value, dict | list) or len(value) < 2 or is_one_row:
        raise NavLensError(f"{path} is not whole JSON: {error}. Mend it, or write it again.") from error
    if isinstance(value, dict):
        last, _ = value.popitem()
    else:
        last, value = len(value), value[:-1]
    warnings.append(
        f"{path.name} is cut off or damaged ({error}). Its first {len(value)} entries are read; "
        f"entry {last} and whatever followed are left out."
    )
    return value


def table_rows(
    path: Path, is_header: Callable[[list[str]], bool], warnings: list[str]
) -> Iterator[tuple[int, dict[str, str]]]:
    """Each row with its line. The header is the first line that `is_header` accepts, with any separator."""
    text = read_text(path)
    found = find_header(text, is_header)
    if found is None:
        raise NavLensError(
            f"{path} has no header that names an id and a score, such as episode_id,success. Add one."
        )
    skipped, separator, header = found
    lines = islice(io.StringIO(text, newline=""), skipped + 1, None)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    named = max(index for index, name in enumerate(header) if name.strip()) + 1
    if repeated := {name for name, count in Counter(header).items() if name.strip() and count > 1}:
        raise NavLensError(f"{path} has several columns named {min(repeated)}. Keep one of them.")
    end = skipped + 1
    try:
        for cells in reader:
            line, end = end + 1, skipped + 1 + reader.line_num
            if not "".join(cells).strip() or cells == header:
                continue
            if len(cells) < named or "".join(cells[len(header) :]).strip():
                count = f"{len(cells)} cells where the header has {named}"
                warnings.append(f"Left out of {path.name}, as it has {count}: line {line}.")
            else:
                yield line, dict(zip(header, cells, strict=False))
    except csv.Error as error:
        raise NavLensError(f"{path} cannot be read after line {end}: {error}. Check its quotes.") from error


def find_header(text: str, is_header: Callable[[list[str]], bool]) -> tuple[int, str, list[str]] | None:
    """How many lines stand above the header, the separator, and the names of the columns."""
    for skipped, line in enumerate(islice(io.StringIO(text[: 2**16], newline=""), MAX_TITLE_LINES)):
        for separator in ",;\t|":
            header = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
            if is_header(header):
                return skipped, separator, header
    return None
