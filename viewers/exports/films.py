"""Every step as a film, and one step as a figure."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import av
from PIL import Image

from ..focus import Focus
from .sheet import Sheets

STEPS_PER_S, LAST_FRAME_S = 5, 2
MOST_GIF_FRAMES = 300  # a GIF is put together in memory
FIGURE_DPI = 425  # which makes it 7 inches wide, as two columns are


def write_mp4(path: Path, steps: Iterator[Focus], last: Focus) -> None:
    sheets = Sheets(last, 1.3)
    with av.open(str(path), "w", "mp4", {"movflags": "faststart"}) as container:
        stream = container.add_stream("libx264", STEPS_PER_S, {"crf": "20", "preset": "veryfast"})
        for focus in steps:
            sheet = sheets.draw(focus)
            if focus.step.index == 0:
                stream.codec_context.width, stream.codec_context.height = sheet.size
            for _ in range(STEPS_PER_S * LAST_FRAME_S if focus.step.index == last.step.index else 1):
                container.mux(stream.encode(av.VideoFrame.from_image(sheet)))
        container.mux(stream.encode())


def write_gif(path: Path, steps: Iterator[Focus], last: Focus) -> None:
    """One palette for all frames, so that what stays the same takes no space."""
    sheets, every = Sheets(last, 0.85), last.step.index // MOST_GIF_FRAMES + 1
    frames = [sheets.draw(focus) for focus in steps if (last.step.index - focus.step.index) % every == 0]
    colors = _palette_of(frames[:: len(frames) // 8 + 1] + frames[-1:])
    first, *rest = (frame.quantize(palette=colors, dither=Image.Dither.NONE) for frame in frames)
    durations = [1000 // STEPS_PER_S] * len(rest) + [1000 * LAST_FRAME_S]
    first.save(path, "GIF", save_all=True, append_images=rest, duration=durations if rest else 0, loop=0)


def write_figure(path: Path, _: Iterator[Focus], last: Focus) -> None:
    Sheets(last, 2, for_paper=True).draw(last).save(path, dpi=(FIGURE_DPI,) * 2, quality=95, subsampling=0)


def _palette_of(frames: Sequence[Image.Image]) -> Image.Image:
    strip = Image.new("RGB", (frames[0].width, frames[0].height * len(frames)))
    for number, frame in enumerate(frames):
        strip.paste(frame, (0, number * frame.height))
    return strip.quantize(255, Image.Quantize.FASTOCTREE)
