"""One step as a captioned picture: a frame of a film, or a figure for a paper."""

from functools import cache
from importlib.metadata import distribution

import numpy as np
from PIL import Image, ImageDraw, ImageFont, ImageOps

from .. import palette, pictures
from ..focus import Focus
from ..geometry_pane import VIRIDIS, ramp
from ..narration import narrate
from ..panels import ACTION_NAMES
from ..pictures import MAX_DEPTH_M
from ..track import planned_actions
from .snapshot import LEGEND, Snapshots

PANEL, GAP, TITLE, LINE = (480, 360), 12, 30, 24  # in units, each of which is `scale` pixels
MOST_LINES = 12  # of the instruction, which is enough for the longest that the page takes
PAPER, INK, FAINT_INK = (255, 255, 255), (20, 20, 20), (90, 90, 90)


@cache
def _font(size: int) -> ImageFont.FreeTypeFont:
    """The page's own, which Gradio brings. It covers the Latin alphabets."""
    path = "gradio/templates/frontend/static/fonts/IBMPlexSans/IBMPlexSans-Regular.woff2"
    return ImageFont.truetype(str(distribution("gradio").locate_file(path)), size)


class Sheets:
    """For a paper it is white, and has the depth too."""

    def __init__(self, last: Focus, scale: float, for_paper: bool = False) -> None:
        self._scale, self._for_paper = scale, for_paper
        self._colors = (
            (PAPER, INK, FAINT_INK) if for_paper else (palette.SURFACE, palette.TEXT, palette.MUTED)
        )
        self._panel = round(PANEL[0] * scale), round(PANEL[1] * scale)
        self._snapshots = Snapshots(last, self._panel, self._colors[0])
        self._width = GAP + (PANEL[0] + GAP) * (3 if for_paper else 2)
        recording = last.track.recording
        texts = {recording.without_image(index).instruction for index in range(last.step.index + 1)}
        self._lines = max(len(self._wrapped(text.split())) for text in texts)

    def draw(self, focus: Focus) -> Image.Image:
        scale, (background, ink, faint) = self._scale, self._colors
        top = TITLE + PANEL[1] + TITLE
        size = self._width, top + LINE * (self._lines + 1) + GAP
        sheet = Image.new(
            "RGB", [round(side * scale / 2) * 2 for side in size], background
        )  # even, for H.264
        pen = ImageDraw.Draw(sheet)

        def write(x: float, y: float, text: str, color: palette.Color, size: int = 13) -> float:
            font = _font(round(size * scale))
            pen.text((x * scale, y * scale), text, color, font)
            return x + font.getlength(text) / scale

        space, shown = self._snapshots.draw(focus)
        for number, (title, source, picture, why_not) in enumerate(self._panels(focus, space, shown)):
            x = GAP + number * (PANEL[0] + GAP)
            write(write(x, 7, f"{title}  ", ink, 14), 8, source, faint)
            if picture:
                sheet.paste(
                    ImageOps.pad(picture, self._panel, color=background),
                    (round(x * scale), round(TITLE * scale)),
                )
            else:
                write(x, TITLE + PANEL[1] / 2, why_not, faint)
        x = self._width - PANEL[0] - GAP
        for name in shown:
            pen.circle(((x + 4) * scale, (top - 16) * scale), 4 * scale, LEGEND[name])
            x = write(x + 11, top - 24, name, faint, 11) + 9
        write(GAP, top - 24, _figures(focus), faint, 11)

        words, attention = focus.step.instruction.split(), focus.decision.attention
        weights = (
            attention.word_weights if attention and len(attention.words) == len(words) else [0] * len(words)
        )
        strengths = palette.strengths(np.array(weights), palette.word_scale)
        shades = background + strengths[:, None] * (
            palette.attention_colors(strengths) - np.array(background)
        )
        for row, line in enumerate(lines := self._wrapped(words)):
            for index, x, width in line:
                box = np.array([x - 2, top + row * LINE, x + width + 2, top + (row + 1) * LINE - 2]) * scale
                pen.rounded_rectangle(box.tolist(), 4 * scale, tuple(shades[index].astype(int).tolist()))
                write(x, top + row * LINE + 1, words[index], INK if strengths[index] > 0.6 else ink, 16)
        if lines[-1] and lines[-1][-1][0] < len(words) - 1:
            write(self._width - GAP, top + (MOST_LINES - 1) * LINE, "…", ink)
        write(
            GAP, top + self._lines * LINE + 4, _actions(focus) if self._for_paper else narrate(focus), faint
        )
        return sheet

    def _panels(
        self, focus: Focus, space: Image.Image, shown: list[str]
    ) -> list[tuple[str, str, Image.Image | None, str]]:
        header, depth_m = focus.track.recording.header, focus.decision.depth_m
        camera = pictures.camera(focus, self._panel[0])
        source = "recorded" + ", with estimated attention" * bool(focus.weights.any())
        panels = [("Camera", source, camera, "This step has no picture.")]
        if self._for_paper:
            depth = None if depth_m is None else ramp(depth_m / MAX_DEPTH_M, VIRIDIS)
            source = f"{header.depth_source}, from 0 m (violet) to {MAX_DEPTH_M:g} m (yellow)"
            panels.append(("Depth", source, depth, "This step has no depth."))
        source = "estimated" + ", with simulated pruning" * header.simulated_tokens
        source += ", outside its training" * bool(header.outside_training)
        return [*panels, ("Reconstruction", source, space if shown else None, "This recording has no pose.")]

    def _wrapped(self, words: list[str]) -> list[list[tuple[int, float, float]]]:
        """Each line's words: their indexes, left edges and widths."""
        lines, x = [[]], GAP
        for index, word in enumerate(words):
            width = _font(round(16 * self._scale)).getlength(word) / self._scale
            if x + width > self._width - GAP and lines[-1]:
                lines, x = [*lines, []], GAP
            lines[-1].append((index, x, width))
            x += width + 7
        return lines[:MOST_LINES]


def _figures(focus: Focus) -> str:
    parts = [f"Step {focus.step.index} of {len(focus.track) - 1}"]
    parts += [f"{focus.kept.sum():,} of {focus.kept.size:,} tokens kept"] * bool(focus.kept.size)
    if focus.decision.attention:
        parts.append("attention in yellow, on a log scale")
    return " · ".join(parts)


def _actions(focus: Focus) -> str:
    probs, plan = focus.decision.action_probs, planned_actions(focus.decision)
    if probs is None:
        return narrate(focus)
    chunk = (f"{ACTION_NAMES[action]} ({row[action]:.0%})" for action, row in zip(plan, probs, strict=True))
    return f"Predicted actions: {', '.join(chunk)}"
