"""The camera, depth and signals, as a byte stream for Rerun's web viewer."""

import numpy as np
import rerun as rr
import rerun.blueprint as rrb
import rerun_bindings

from . import palette, pictures
from .focus import Focus
from .track import CONFIDENCE, SHARE, Track

TIMELINE = "step"
CAPTION_PX = 28


class RerunView:
    """One recording in one browser's viewer.

    Only the signals lie on the timeline. Pictures are static, each replacing the last, so that skipped
    steps cost nothing. They go uncompressed: the viewer decodes JPEG in the background, and shows an old
    picture for as long as new ones keep coming.
    """

    def __init__(self, track: Track, recording_id: str) -> None:
        rerun_bindings.flush_and_cleanup_orphaned_recordings()  # or each closed view keeps two threads
        self._track = track
        self._stream = rr.RecordingStream("navlens", recording_id=recording_id, send_properties=False)
        self._bytes = self._stream.binary_stream()
        self._signals_sent = 0
        self._layout: tuple[str, int, str] | None = None

    def draw(self, focus: Focus, plot: str, height_px: int) -> bytes:
        """The RRD bytes that bring the viewer to a step."""
        step, attended = focus.step, pictures.attended_depth(focus)
        layout = plot, height_px, "attended" if attended else "depth"
        if layout != self._layout:  # first, or the viewer shows a layout of its own meanwhile
            self._layout = layout
            send_blueprint(self._stream, _blueprint(*layout))
        if camera := pictures.camera(focus):
            self._stream.log("camera", rr.Image(np.asarray(camera)), static=True)
        if attended:
            self._stream.log("attended", rr.Image(np.asarray(attended)), static=True)
        elif focus.decision.depth_m is not None:
            self._stream.log("depth", depth_image(focus.decision.depth_m), static=True)
        self._stream.log("cursor", rr.Scalars(step.index), static=True)  # so that a bare step has bytes too
        self._stream.flush()  # the page takes the last signal to mean that all has arrived
        self._send_signals()
        return self._bytes.read() or b""

    def close(self) -> None:
        self._bytes.read()  # Rerun warns of bytes left unread
        self._stream.disconnect()

    def _send_signals(self) -> None:
        rows = dict(enumerate(self._track.signals[self._signals_sent :], self._signals_sent))
        if not rows:
            return
        self._signals_sent += len(rows)
        for plot, line in {key for row in rows.values() for key in row}:
            path = f"{_plot_path(plot)}/{rr.escape_entity_path_part(line)}"
            values = {index: row[plot, line] for index, row in rows.items() if (plot, line) in row}
            self._stream.log(path, rr.SeriesLines(colors=palette.of_line(line), widths=1.5), static=True)
            self._send_column(path, values)
        self._send_column("step", {index: index for index in rows})  # a timeline even without signals

    def _send_column(self, path: str, values: dict[int, float]) -> None:
        times = rr.TimeColumn(TIMELINE, sequence=list(values))
        self._stream.send_columns(path, [times], rr.Scalars.columns(scalars=list(values.values())))


def depth_image(depth_m: np.ndarray) -> rr.DepthImage:
    return rr.DepthImage(
        depth_m.astype(np.float32), meter=1.0, colormap="viridis", depth_range=(0, pictures.MAX_DEPTH_M)
    )


def send_blueprint(stream: rr.RecordingStream, blueprint: rrb.Blueprint) -> None:
    """As `stream.send_blueprint`, which leaves two threads behind for good each time."""
    draft = rr.RecordingStream._from_native(rerun_bindings.new_blueprint("navlens", False, False, True))
    draft.set_time("blueprint", sequence=0)
    blueprint._log_to_stream(draft)
    rerun_bindings.send_blueprint(draft.memory_recording().storage, True, True, stream.to_native())
    draft.disconnect()


def _plot_path(plot: str) -> str:
    return f"signals/plot_{plot.encode().hex()}"


def _blueprint(plot: str, height_px: int, depth: str) -> rrb.Blueprint:
    """The page's style sheet lays its captions over this grid, so the two share their proportions."""

    def picture(name: str) -> rrb.Spatial2DView:
        return rrb.Spatial2DView(origin=name, titlebar=False, background=palette.SURFACE)

    def gap() -> rrb.View:
        return rrb.TextDocumentView(origin="nothing", titlebar=False)

    span = rr.TimeRange(rr.TimeRangeBoundary.infinite(), rr.TimeRangeBoundary.infinite())
    signals = rrb.TimeSeriesView(
        origin=_plot_path(plot),
        titlebar=False,
        plot_legend=rrb.PlotLegend(visible=False),
        axis_x=rrb.TimeAxis(view_range=span, zoom_lock=True),
        axis_y=rrb.ScalarAxis(range=(-0.03, 1.03)) if plot in (CONFIDENCE, SHARE) else None,
        background=rrb.archetypes.PlotBackground(color=palette.SURFACE),
    )
    upper = max(0.35 * height_px - CAPTION_PX, 1)
    side = rrb.Vertical(picture(depth), gap(), signals, row_shares=[upper, CAPTION_PX, upper])
    return rrb.Blueprint(
        rrb.Horizontal(picture("camera"), side, column_shares=[59, 41]),
        rrb.TimePanel(state="hidden", timeline=TIMELINE),
    )
