"""One episode from above and over time, as Plotly figures. The page moves the last trace with its cursor."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..recordings.runs import FloorGraph, Moment, Result
from . import palette
from .charts import Figure, figure
from .palette import css
from .pictures import FloorPlan

STOREY_M = 1.0  # a viewpoint further than this above or below both paths is on another floor
MARGIN_M = 1.5
_ABOVE = {"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom"}
# A moment's kind -> its name in the legend, symbol, colour and size. Those that often coincide show from
# under one another, and from under the agent.
MARKS = {
    "parting": ("they part", "diamond", palette.KEPT, 20),
    "departure": ("departure", "diamond", palette.FAILURE, 14),
    "closest": ("closest approach", "circle-open", palette.TEXT, 11),
    "collision": ("collision", "x-thin", palette.MUTED, 6),
    "contact": ("touched a person", "x-thin", palette.PERSON, 6),
    "loop": ("loop", "square", palette.ATTENTION, 11),
    "stuck": ("stuck", "square", palette.ATTENTION, 11),
}


def route_map(
    result: Result,
    moments: Sequence[Moment],
    floor: FloorGraph | FloorPlan | None,
    other: Result | None = None,
) -> Figure | None:
    """The path over the reference path and the floor, and faintly `other`'s. None with nothing to draw.

    As on the workbench's map, +X is to the right and +Z is down.
    """
    path, reference, goal = (_points(each) for each in (result.path, result.reference, result.goal or ()))
    compared = _points(other.path if other else ())
    everything = np.vstack([path, reference, goal, compared])
    if not len(everything):
        return None
    ringed = not result.distances_m  # recorded distances may be to an object's edge, which no ring shows
    agent = _markers("agent", path[:1], "circle", palette.TRUTH, 10)
    agent["showlegend"] = False
    agent["marker"]["line"] = {"color": css(palette.TEXT), "width": 2}
    data = [_graph(floor, everything[:, 1])] if isinstance(floor, FloorGraph) else []
    data += [
        _line("the other run", compared, palette.PRUNED, width=2),
        _line("reference path", reference, palette.TEXT, width=1.5, dash="dot"),
        _line("path", path, palette.TRUTH, width=3) | _seeks(range(len(path))),
        _markers("start", np.vstack([path, reference])[:1], "square", palette.TEXT, 8),
        _markers(f"goal and {result.success_m:g} m" if ringed else "goal", goal, "star", palette.GOAL, 12),
    ]
    for kind, (name, symbol, color, size) in MARKS.items():
        steps = [moment.step for moment in moments if moment.kind == kind and moment.step < len(path)]
        data.append(_markers(name, path[steps], symbol, color, size) | _seeks(steps))

    reach = np.array([result.success_m, 0, result.success_m])
    circles = np.stack([goal - reach, goal + reach], axis=1) if ringed else []
    corners = np.vstack([everything, *circles])
    low, high = corners.min(axis=0) - MARGIN_M, corners.max(axis=0) + MARGIN_M
    axis = {"fixedrange": False, "showgrid": floor is None, "ticksuffix": " m", "nticks": 8}
    return figure(
        [*(trace for trace in data if trace["x"]), agent],
        xaxis=axis | {"range": [float(low[0]), float(high[0])]},
        yaxis=axis | {"range": [float(high[2]), float(low[2])], "scaleanchor": "x"},
        shapes=[_circle(*corners.tolist()) for corners in circles],
        images=[_picture(floor)] if isinstance(floor, FloorPlan) else [],
        showlegend=True,
        legend={} if other else _ABOVE,  # side by side, a map has less height to spare than width
        dragmode="pan",
        hovermode="closest",
    )


def progress(result: Result) -> Figure | None:
    """The distance to the goal at each step, and the height above the start if that changes."""
    path = _points(result.path)
    if len(path) < 2 or not (result.distances_m or result.goal):
        return None
    if result.distances_m:
        lines = [("to the goal, along the floor", np.array(result.distances_m, float), palette.GOAL)]
    else:
        lines = [
            ("to the goal, in a straight line", np.linalg.norm(path - result.goal, axis=1), palette.GOAL)
        ]
    if np.ptp(path[:, 1]) > STOREY_M / 2:
        lines.append(("above the start", path[:, 1] - path[0, 1], palette.TRUTH))
    cursor = {
        "x": [0],
        "y": [0.5],
        "yaxis": "y2",
        "mode": "markers",
        "hoverinfo": "skip",
        "showlegend": False,
    }
    cursor["marker"] = {"symbol": "line-ns", "size": 400, "line": {"color": css(palette.TEXT), "width": 1}}
    data = [
        {"name": name, "y": values.tolist(), "mode": "lines", "line": {"color": css(color), "width": 2}}
        | {"customdata": list(range(len(values))), "hovertemplate": "%{y:.1f} m<extra></extra>"}
        for name, values, color in lines
    ]
    radius = {
        "type": "line",
        "xref": "paper",
        "x0": 0,
        "x1": 1,
        "y0": result.success_m,
        "y1": result.success_m,
    }
    return figure(
        [*data, cursor],
        xaxis={"range": [0, len(path) - 1], "showgrid": False, "tickformat": "d"},
        yaxis={"rangemode": "tozero", "ticksuffix": " m"},
        yaxis2={"overlaying": "y", "visible": False, "range": [0, 1]},
        shapes=[radius | {"line": {"color": css(palette.GOAL), "width": 1, "dash": "dot"}}],
        showlegend=True,
        legend=_ABOVE,
        hovermode="x",
    )


def _points(points: Sequence[Any]) -> np.ndarray:
    return np.array(points, float).reshape(-1, 3)


def _trace(name: str, points: np.ndarray) -> dict[str, Any]:
    return {"name": name, "x": points[:, 0].tolist(), "y": points[:, 2].tolist(), "hoverinfo": "skip"}


def _line(name: str, points: np.ndarray, color: palette.Color, **style: Any) -> dict[str, Any]:
    return _trace(name, points) | {"mode": "lines", "line": {"color": css(color), **style}}


def _markers(name: str, points: np.ndarray, symbol: str, color: palette.Color, size: int) -> dict[str, Any]:
    outline = {"color": css(color), "width": 1.5}
    marker = {"symbol": symbol, "color": css(color), "size": size, "line": outline}
    return _trace(name, points) | {"mode": "markers", "marker": marker}


def _seeks(steps: Sequence[int]) -> dict[str, Any]:
    """Makes a click on a trace's points go to these steps."""
    return {"customdata": list(steps), "hoverinfo": "text", "hovertext": [f"step {step}" for step in steps]}


def _graph(graph: FloorGraph, heights: np.ndarray) -> dict[str, Any]:
    """The edges on the floors that the paths visit, as one line with gaps."""
    near = np.abs(graph.points[:, 1, None] - heights).min(axis=1) < STOREY_M
    ends = graph.points[graph.edges[near[graph.edges].all(axis=1)]]
    with_gaps = np.pad(ends, ((0, 0), (0, 1), (0, 0)), constant_values=np.nan).reshape(-1, 3)
    return _line("floor graph", with_gaps, palette.STRONG_LINE, width=1) | {
        "mode": "lines+markers",
        "marker": {"size": 4},
    }


def _circle(low: list[float], high: list[float]) -> dict[str, Any]:
    outline = {"color": css(palette.GOAL), "width": 1, "dash": "dot"}
    return {"type": "circle", "x0": low[0], "y0": low[2], "x1": high[0], "y1": high[2], "line": outline}


def _picture(plan: FloorPlan) -> dict[str, Any]:
    x, z, width, length = plan.bounds
    place = {"xref": "x", "yref": "y", "x": x, "y": z, "sizex": width, "sizey": length}
    return place | {"source": plan.url, "sizing": "stretch", "layer": "below", "opacity": 0.4}
