"""OBJ and MTL text, rewritten into the subset that trimesh reads correctly."""

import codecs
import re

_INDENT_OR_COMMENT_LINE = re.compile(rb"\n(?: *#[^\n]*| +)")
# Only after numbers: a material's or a file's name may hold a "#".
_CLOSING_COMMENT = re.compile(rb"(\n(?:v[tn]?|f) [^\n#]*+)#[^\n]*")
_RELATIVE_FACE = re.compile(rb"\nf [^\n-]*+-")


def tidy(text: bytes) -> bytes:
    """trimesh drops a line that is indented, holds tabs or follows a byte order mark, and obeys comments."""
    if text.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        text = text.decode("utf-16").encode()
    text = b"\n" + re.sub(rb"\r\n?", b"\n", text.removeprefix(codecs.BOM_UTF8)).replace(b"\t", b" ")
    text = _CLOSING_COMMENT.sub(rb"\1", _INDENT_OR_COMMENT_LINE.sub(b"\n", text))
    return _count_from_the_start(text) if _RELATIVE_FACE.search(text) else text


def _count_from_the_start(text: bytes) -> bytes:
    """A negative index counts back from its own line, and trimesh would count from the end of the file."""
    lines, counts = text.replace(b"\\\n", b"").splitlines(), dict.fromkeys((b"v", b"vt", b"vn"), 0)
    for number, line in enumerate(lines):
        kind, _, rest = line.partition(b" ")
        if kind in counts:
            counts[kind] += 1
        elif kind == b"f":
            corners = (
                b"/".join(map(_absolute, each.split(b"/"), counts.values(), strict=False))
                for each in rest.split()
            )
            lines[number] = b"f " + b" ".join(corners)
    return b"\n".join(lines)


def _absolute(index: bytes, count: int) -> bytes:
    if not index.startswith(b"-"):
        return index
    if -int(index) > count:
        raise ValueError(f"a face has the index {int(index)} where only {count} come before it")
    return b"%d" % (count + 1 + int(index))
