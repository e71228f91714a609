"""One colour a meaning, for every panel. Hues follow Okabe and Ito's set, lightened for a dark page."""

import numpy as np

Color = tuple[int, int, int]

SURFACE: Color = (17, 20, 26)
TRUTH: Color = (0, 190, 140)
ESTIMATE: Color = (86, 180, 233)
ATTENTION: Color = (240, 228, 66)
FAINT_ATTENTION: Color = (230, 130, 0)
KEPT: Color = (171, 152, 255)
PRUNED: Color = (110, 117, 130)
OCCUPIED: Color = (0, 114, 178)
GOAL: Color = (255, 130, 190)
PERSON: Color = (232, 100, 20)
ACTION: Color = (255, 255, 255)
SUCCESS: Color = (122, 162, 214)
FAILURE: Color = (244, 152, 122)
STRONG_LINE: Color = (62, 70, 86)
TEXT: Color = (231, 234, 240)
MUTED: Color = (154, 163, 178)
LINE: Color = (37, 42, 52)


def css(color: Color) -> str:
    return "#{:02x}{:02x}{:02x}".format(*color)


def css_variables() -> str:
    """Every colour above as a CSS variable: `FAINT_ATTENTION` is `--faint-attention`."""
    colors = {name: value for name, value in globals().items() if name.isupper()}
    lines = (f"--{name.lower().replace('_', '-')}: {css(color)};" for name, color in colors.items())
    return f":root {{ {' '.join(lines)} }}"


def attention_colors(strengths: np.ndarray) -> np.ndarray:
    """(..., 3) uint8 colours for strengths from 0 to 1."""
    faint, strong = np.array(FAINT_ATTENTION), np.array(ATTENTION)
    return (faint + strengths[..., None] * (strong - faint)).astype(np.uint8)


def strengths(weights: np.ndarray) -> np.ndarray:
    """Attention weights as shares of the largest, which is how every panel shades them."""
    weights = np.nan_to_num(np.asarray(weights, float), posinf=0.0).clip(0)
    return weights / max(weights.max(initial=0.0), 1e-12)


def of_line(name: str) -> Color:
    """The colour of a line in a plot of signals."""
    return {"action": ACTION, "stop": PRUNED, "goal": GOAL, "kept": KEPT, "pruned": PRUNED}.get(
        name, ESTIMATE
    )
