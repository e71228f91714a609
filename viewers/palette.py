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
FREE: Color = (205, 216, 226)
UNKNOWN: Color = (48, 53, 64)
SELECTED: Color = (255, 45, 45)
BRANCH: Color = (255, 205, 150)
GOAL: Color = (255, 130, 190)
PERSON: Color = (232, 100, 20)
ACTION: Color = (255, 255, 255)
SUCCESS: Color = (122, 162, 214)
FAILURE: Color = (244, 152, 122)
STRONG_LINE: Color = (62, 70, 86)
TEXT: Color = (231, 234, 240)
MUTED: Color = (154, 163, 178)
LINE: Color = (37, 42, 52)

# The weights at the two ends of attention's logarithmic colour scale, which is the same at every step.
token_scale = 0.0005, 0.02
word_scale = 0.005, 0.1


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


def strengths(weights: np.ndarray, scale: tuple[float, float] = token_scale) -> np.ndarray:
    """Where attention weights lie on a scale, from 0 to 1."""
    low, high = scale
    return np.log(np.nan_to_num(np.asarray(weights, float), posinf=0.0).clip(low, high) / low) / np.log(
        high / low
    )


def of_line(name: str) -> Color:
    """The colour of a line in a plot of signals."""
    colors = {"action": ACTION, "stop": PRUNED, "goal": GOAL, "kept": KEPT, "pruned": PRUNED}
    colors |= {
        "attention": ATTENTION,
        "words": ATTENTION,
        "window": ESTIMATE,
        "memory": KEPT,
        "other": PRUNED,
        "pooled": PRUNED,
    }
    return colors.get(name, ESTIMATE)
