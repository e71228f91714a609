"""A recording for the native Rerun viewer, with a layout."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import rerun as rr
import rerun.blueprint as rrb

from .. import palette, pictures
from ..focus import Focus
from ..narration import narrate
from ..reconstruction import Reconstruction
from ..rerun_view import TIMELINE, depth_image, send_blueprint
from ..track import finite
from ..viser_tokens import most_attended
from .films import STEPS_PER_S


def write_rrd(path: Path, steps: Iterator[Focus], last: Focus) -> None:
    """Each step adds its own points of the final cloud, and the view shows those of all steps so far."""
    track, cloud = last.track, Reconstruction(last.track)
    cloud.grow(last.step.index)
    points, died = cloud.history()
    points = points[died > last.step.index]
    with rr.RecordingStream("navlens", send_properties=False) as stream:
        encoded = stream.binary_stream()  # on a full disk, Rerun's own file sink says nothing or hangs
        send_blueprint(stream, _blueprint([*track.plots()]))
        stream.log("world", rr.ViewCoordinates.RIGHT_HAND_Y_UP, static=True)
        for plot, lines in track.plots().items():
            for line in lines:
                stream.log(["signals", plot, line], rr.SeriesLines(colors=palette.of_line(line)), static=True)
        for focus in steps:
            step, index = focus.step, focus.step.index
            stream.set_time(TIMELINE, sequence=index)
            stream.log("words", rr.TextDocument(f"{step.instruction}\n\n{narrate(focus)}"))
            if camera := pictures.camera(focus):
                stream.log("camera", rr.EncodedImage(contents=pictures.jpeg(camera), media_type="image/jpeg"))
            if focus.decision.depth_m is not None:
                stream.log("depth", depth_image(focus.decision.depth_m))
            own = points[points["born"] == index]
            stream.log(
                "world/reconstruction", rr.Points3D(own["xyz"], colors=own["rgb"], radii=cloud.voxel_m * 0.6)
            )
            stream.log(
                "world/true_path", rr.LineStrips3D([track.true_path(index) + _LIFT], colors=palette.TRUTH)
            )
            estimated = [track.estimated_path(index) + 2 * _LIFT]
            stream.log("world/estimated_path", rr.LineStrips3D(estimated, colors=palette.ESTIMATE))
            if focus.decision.tokens is not None:
                kept, attended = finite(focus.points[focus.kept]), focus.points[most_attended(focus)[0]]
                stream.log("world/kept_tokens", rr.Points3D(kept, colors=palette.KEPT, radii=0.025))
                stream.log("world/attention", rr.Points3D(attended, colors=palette.ATTENTION, radii=0.07))
            for (plot, line), value in track.signals[index].items():
                stream.log(["signals", plot, line], rr.Scalars(value))
        path.write_bytes(encoded.read() or b"")


_LIFT = np.array([0, 0.1, 0])


def _blueprint(plots: list[str]) -> rrb.Blueprint:
    so_far = rrb.VisibleTimeRanges(
        timeline=TIMELINE, start=rr.TimeRangeBoundary.infinite(), end=rr.TimeRangeBoundary.cursor_relative()
    )
    signals = [rrb.TimeSeriesView(name=plot, origin=rr.new_entity_path(["signals", plot])) for plot in plots]
    left = rrb.Vertical(
        rrb.Horizontal(
            rrb.Spatial2DView(name="Camera (recorded) and attention (estimated)", origin="camera"),
            rrb.Spatial2DView(name="Depth", origin="depth"),
            column_shares=[3, 2],
        ),
        rrb.TextDocumentView(name="Instruction", origin="words"),
        *([rrb.Tabs(*signals)] if signals else []),
        row_shares=[3, 1, 2][: 2 + bool(signals)],
    )
    space = rrb.Spatial3DView(
        name="Reconstruction (estimated)", origin="world", overrides={"world/reconstruction": so_far}
    )
    return rrb.Blueprint(
        rrb.Horizontal(left, space),
        rrb.TimePanel(timeline=TIMELINE, state="collapsed", fps=STEPS_PER_S),
        collapse_panels=True,
    )
