"""The page's HTML templates, which escape all that a recording says."""

from typing import Any

import jinja2
import numpy as np
from markupsafe import Markup

from . import palette
from .trails import trail

templates = jinja2.Environment(
    loader=jinja2.PackageLoader("navlens.assets", "page"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


def on_floor(path: np.ndarray) -> str:
    """The trail of (N, 3) points as an SVG path."""
    pieces, pen = [], None
    for start, end in trail(np.reshape(path, (-1, 3)).round(2))[..., ::2].tolist():
        pieces.append("M{:.2f},{:.2f}".format(*start) * (start != pen) + "L{:.2f},{:.2f}".format(*end))
        pen = end
    return "".join(pieces)


templates.filters["on_floor"] = on_floor


def render(macro: str, **values: Any) -> Markup:
    """`panels.words` is the macro `words` of `panels.html`."""
    file, name = macro.split(".")
    return Markup(getattr(templates.get_template(f"{file}.html").module, name)(**values))


def sparkline(lines: dict[str, np.ndarray], step: int, unit: str, top: float | None = None) -> Markup:
    """A small plot over the steps, from zero up, with the cursor on it."""
    values = np.nan_to_num([*lines.values()])
    top = top or float(values.max(initial=0)) or 1.0
    drawn = [
        (
            name,
            palette.css(palette.of_line(name)),
            " ".join(f"{x},{1 - y / top:.3f}" for x, y in enumerate(line)),
        )
        for name, line in zip(lines, values, strict=True)
    ]
    return render(
        "why.sparkline",
        lines=drawn,
        step=step,
        last=values.shape[1] - 1,
        top=f"{float(f'{top:.2g}'):g}{unit}",
    )
