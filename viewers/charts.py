"""The charts of a run, as Plotly figures in plain dictionaries.

Plotly reads a few HTML tags in any text, so text that comes from a user's files is escaped.
"""

import html
from collections.abc import Sequence
from typing import Any

import numpy as np

from . import palette
from .palette import css

Figure = dict[str, Any]
SLICE_PX = 21
LABEL_LETTERS = 20


def figure(data: list[dict[str, Any]], **layout: Any) -> Figure:
    """A figure in the page's colours, without margins."""
    axis = {"gridcolor": css(palette.LINE), "zeroline": False, "fixedrange": True, "automargin": True}
    axis["ticklabelstandoff"] = 4
    look = {
        "paper_bgcolor": css(palette.SURFACE),
        "plot_bgcolor": css(palette.SURFACE),
        "font": {"family": "IBM Plex Sans, sans-serif", "size": 11, "color": css(palette.MUTED)},
        "hoverlabel": {"bgcolor": css(palette.LINE), "font": {"color": css(palette.TEXT), "size": 12}},
        "margin": dict.fromkeys("lrtb", 0),
        "showlegend": False,
        "xaxis": axis,
        "yaxis": axis,
    }
    return {"data": data, "layout": {"template": {"layout": look}, **layout}}


def group_bars(counts: Sequence[int]) -> Figure:
    """A bar for each failure group, in equal rows from the top, to stand beside the groups' rules."""
    bars = _rows(counts, palette.FAILURE) | {"width": 0.22, "hoverinfo": "none"}
    return figure([bars], xaxis={"visible": False}, yaxis=_row_axis(len(counts)), hovermode="y")


def slice_bars(labels: Sequence[str], rates: np.ndarray, counts: Sequence[int], overall: float) -> Figure:
    """Success in each slice. `rates` is (N, 3): the rate and the ends of its interval."""
    rate, low, high = (100 * rates).T
    names = [html.escape(label, quote=False) for label in labels]
    short = [label if len(label) <= LABEL_LETTERS else f"{label[: LABEL_LETTERS - 1]}…" for label in labels]
    ticks = [
        f"{html.escape(label, quote=False)}  <b>{at:.0f}%</b>" for label, at in zip(short, rate, strict=True)
    ]
    bars = _rows(rate.tolist(), palette.SUCCESS) | {
        "error_x": {
            "array": (high - rate).tolist(),
            "arrayminus": (rate - low).tolist(),
            "color": css(palette.TEXT),
            "thickness": 1,
            "width": 0,
        },
        "hovertext": [
            f"{name}<br>{middle:.0f}% of {count:,} ({start:.0f} to {end:.0f})"
            for name, count, middle, start, end in zip(names, counts, rate, low, high, strict=True)
        ],
        "hoverinfo": "text",
        "width": 0.62,
    }
    rule = {"type": "line", "x0": 100 * overall, "x1": 100 * overall, "yref": "paper", "y0": 0, "y1": 1}
    return figure(
        [bars],
        xaxis={"visible": False, "range": [0, max(*high, 100 * overall) + 2]},
        yaxis=_row_axis(len(ticks), ticks),
        shapes=[rule | {"line": {"color": css(palette.MUTED), "width": 1, "dash": "dot"}}],
        height=SLICE_PX * len(ticks),
        hovermode="y",
    )


def distance_bars(
    labels: Sequence[str], edges: Sequence[str], successes: Sequence[int], failures: Sequence[int]
) -> Figure:
    """How many episodes ended at each distance from the goal. `edges` are where the bars begin."""
    bars = [
        {
            "type": "bar",
            "name": name,
            "y": list(counts),
            "customdata": list(labels),
            "marker": {"color": css(color)},
            "hovertemplate": f"%{{y:,}} {name} at %{{customdata}} m<extra></extra>",
        }
        for name, counts, color in (
            ("succeeded", successes, palette.SUCCESS),
            ("failed", failures, palette.FAILURE),
        )
    ]
    ticks = {"tickvals": [place - 0.5 for place in range(0, len(edges), 3)], "ticktext": list(edges[::3])}
    axis = {"range": [-0.6, len(edges) - 0.4], "unifiedhovertitle": {"text": " "}} | ticks
    return figure(bars, barmode="stack", bargap=0.12, xaxis=axis, hovermode="x unified")


def change_bars(labels: Sequence[str], fixed: Sequence[int], broken: Sequence[int]) -> Figure:
    """For each failure group, the episodes that a second run took out of it, and those that it put in."""
    reach = 1.25 * max(*fixed, *broken, 1)
    bars = [
        _rows([sign * count for count in counts], color)
        | {"text": [f"{count:,}" if count else "" for count in counts], "textposition": "outside"}
        | {"width": 0.62, "hoverinfo": "none"}
        for sign, counts, color in ((1, fixed, palette.SUCCESS), (-1, broken, palette.FAILURE))
    ]
    return figure(
        bars,
        barmode="overlay",
        xaxis={"visible": False, "range": [-reach, reach]},
        yaxis=_row_axis(len(labels), labels),
        height=SLICE_PX * len(labels),
        hovermode="y",
    )


def _rows(values: Sequence[float], color: palette.Color) -> dict[str, Any]:
    rows = list(range(len(values)))
    return {"type": "bar", "orientation": "h", "x": list(values), "y": rows, "marker": {"color": css(color)}}


def _row_axis(count: int, labels: Sequence[str] = ()) -> dict[str, Any]:
    return {
        "range": [count - 0.5, -0.5],
        "visible": bool(labels),
        "showgrid": False,
        "tickvals": list(range(count)),
        "ticktext": list(labels),
    }
