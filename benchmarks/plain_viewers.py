"""The page's baseline: each step logged plainly to Rerun, in its stock viewer, beside a stock Viser."""

# pyright: reportMissingImports=false

import asyncio
import queue
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import rerun as rr
import rerun.blueprint as rrb
from chromium import serving
from fastapi import FastAPI, Response, WebSocket
from fastapi.responses import HTMLResponse
from fastapi.staticfiles import StaticFiles
from navlens.app.page import FOLDER
from navlens.app.server import listen
from navlens.recordings.geometry import transform, unproject
from navlens.recordings.recording import Recording
from navlens.recordings.schema import is_kept
from navlens.viewers.rerun_files import MEDIA_TYPES, viewer_files
from PIL import Image

ID = "plain"
# The viewer paints as often as it likes. Of NavLens, only the code that asks it where it is runs here.
PAGE = f"""<body style="margin: 0"><iframe src="page/rerun.html" width=760 height=500></iframe>
<script type=module>
import {{ RerunRecording }} from "./page/rerun_control.js";
import {{ finished }} from "./page/pacer.js";
onload = async () => {{
  const {{ WebHandle, canvas }} = await frames[0].load(new URL("rerun", location));
  const hidden = {{ top: "Hidden", blueprint: "Hidden", selection: "Hidden", time: "Hidden" }};
  const options = {{ hide_welcome_screen: true, render_backend: "webgl", panel_state_overrides: hidden }};
  const handle = new WebHandle(options);
  await handle.start(canvas);
  const wake = () => canvas.dispatchEvent(new MouseEvent("mousemove", {{ bubbles: true }})); // or it sleeps
  Object.assign(window, {{ handle, canvas, finished, wake, recording: new RerunRecording(handle, "{ID}") }});
}};
</script>"""


def new_stream() -> rr.RecordingStream:
    return rr.RecordingStream("navlens", recording_id=ID)


def layout(has_3d: bool) -> rrb.Blueprint:
    flat = [
        rrb.Spatial2DView(origin="camera"),
        rrb.Spatial2DView(origin="depth"),
        rrb.TimeSeriesView(origin="signals"),
    ]
    return rrb.Blueprint(
        rrb.Grid(*flat, *[rrb.Spatial3DView(origin="world")] * has_3d), rrb.TimePanel(timeline="step")
    )


def frame_points(recording: Recording, index: int) -> tuple[np.ndarray, np.ndarray]:
    step = recording[index]
    depth_m = step.decision.depth_m
    points = transform(recording.camera(step), unproject(depth_m, recording.header.lens).reshape(-1, 3))
    return points.astype(np.float32), np.reshape(
        np.asarray(Image.fromarray(step.rgb).resize(depth_m.shape[::-1])), (-1, 3)
    )


def log_step(stream: rr.RecordingStream, recording: Recording, index: int, is_lean: bool = False) -> None:
    """Camera, depth, the frame's points, the kept tokens' voxels and a signal. There is no attention.

    Depth has the camera's size, or the model's own if it `is_lean`.
    """
    decision, (points, colors) = recording.without_image(index).decision, frame_points(recording, index)
    depth = Image.fromarray(decision.depth_m)
    depth_mm = 1000 * np.asarray(depth if is_lean else depth.resize(recording.image_size))
    kept = recording.token_points(index)[is_kept(recording.fates(index))]
    stream.set_time("step", sequence=index)
    stream.log("camera", rr.EncodedImage(contents=recording.jpeg(index), media_type="image/jpeg"))
    stream.log("depth", rr.DepthImage(depth_mm.astype(np.uint16), meter=1000))
    stream.log("world/points", rr.Points3D(points, colors=colors))
    stream.log("world/voxels", rr.Points3D(kept, radii=0.06))
    stream.log("signals/confidence", rr.Scalars(decision.action_probs[0].max()))


def plain_file(recording: Recording, is_lean: bool = False) -> Path:
    path = recording.path.with_suffix(".lean.rrd" if is_lean else ".rrd")
    if not path.exists():
        with new_stream() as stream:
            stream.save(path, layout(has_3d=True))
            for index in range(len(recording)):
                log_step(stream, recording, index, is_lean)
    return path


@contextmanager
def plain_page(work: Path) -> Iterator[tuple[str, queue.Queue[bytes | None]]]:
    """Its address, and a queue whose bytes go to the socket /stream at once, up to a None."""
    app, outbox = FastAPI(), queue.Queue()
    app.mount("/page", StaticFiles(directory=FOLDER))
    app.mount("/work", StaticFiles(directory=work))
    app.get("/")(lambda: HTMLResponse(PAGE))
    app.get("/rerun/{name}")(lambda name: Response(viewer_files()[name], media_type=MEDIA_TYPES[name]))

    @app.websocket("/stream")
    async def stream(browser: WebSocket) -> None:
        await browser.accept()
        while (chunk := await asyncio.to_thread(outbox.get)) is not None:
            await browser.send_bytes(chunk)

    with listen("127.0.0.1", 0) as listener, serving(app, listener) as url:
        yield url, outbox
