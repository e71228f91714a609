"""The many names and spellings of an episode's fields, brought to ours."""

import math
import re
import unicodedata
from functools import lru_cache
from typing import Any

# Our name, and then the others for it. Where a row has several, the earliest is used.
_NAMES = {
    "id": "episode_id ep_id episode instruction_id instr_id id ep",
    "scene": "scene_id scene scan scan_id scene_name",
    "instruction": "episode_instruction instruction instruction_text",
    "route": "trajectory_id path_id",
    "path": "path positions trajectory",
    "stop_reason": "stop_reason termination_reason end_reason",
    "collisions_detail": "collisions_detail",
    "count": "length evaluate_episodes num_episodes episode_count",
    "shortest_m": "geodesic_distance shortest_path_length",
    "steps": "steps steps_taken num_steps n_steps step_count",
    "sr": "sr strict_success",
    "success": "success succ is_success succeeded success_rate sucs_all",
    "osr": "oracle_success os osr oracle_sr oracle_success_rate oss_all",
    "spl": "spl spls_all",
    "ospl": "oracle_spl",
    "ne": "distance_to_goal ne navigation_error nav_error goal_distance dtg nes_all ones_all",
    "ndtw": "ndtw ndtws_all",
    "sdtw": "sdtw",
    "tl": "path_length tl trajectory_length",
    "tcr": "tcr adjusted_collision_count",
    "cr": "cr collision_indicator",
    "collisions": "collisions collision_count",
}
_OURS = {
    other.replace("_", ""): (ours, rank)
    for ours, others in _NAMES.items()
    for rank, other in enumerate(others.split())
}
SCORES = ("sr", "success", "osr", "spl", "ospl", "ne", "ndtw", "sdtw", "tl", "tcr", "cr", "collisions")
_WORDS = dict.fromkeys(("true", "yes", "y", "success"), 1.0) | dict.fromkeys(
    ("false", "no", "n", "fail", "failure", "failed"), 0.0
)
_WHOLE_NUMBER = re.compile(r"'?([0-9]+)([.,]0+)?")
_STOP_REASONS = {
    "gave_up": "gave|give", "unparsed": "pars", "forced": "force|early",
    "max_steps": "max|limit|time|truncat|outofstep", "stop": "stop",
}  # fmt: skip


@lru_cache(maxsize=256)
def columns(keys: tuple[str, ...]) -> dict[str, str]:
    """Our name for each key that we know. Letter case, spaces and a unit in brackets do not matter."""
    plain = {key: re.sub(r"\(.{0,9}\)|\[.{0,9}\]|[\W_]", "", key.lower()) for key in keys}
    known = sorted((_OURS[name], key) for key, name in plain.items() if name in _OURS)
    return {ours: key for (ours, _), key in reversed(known)}


def is_header(names: list[str]) -> bool:
    ours = columns(tuple(names))
    return "id" in ours and any(name in ours for name in SCORES)


def episode_id(value: Any) -> str:
    """10, 10.0, "10" and "0010" are one id. Empty for what cannot be an id."""
    text = str(value).strip() if isinstance(value, str | int | float) and value == value else ""
    whole = _WHOLE_NUMBER.fullmatch(unicodedata.normalize("NFKC", text))
    return whole[1].lstrip("0") or "0" if whole else printable(text)


def printable(text: str) -> str:
    """JSON can spell half a character, which no page or terminal can be sent."""
    return text if text.isascii() else text.encode(errors="replace").decode()


def number(value: Any) -> float:
    """NaN for what is no number."""
    if isinstance(value, dict):  # Habitat's collisions
        value = value.get("count")
    try:
        return float(value)
    except TypeError, OverflowError:
        return math.nan
    except ValueError:
        return _spelled(unicodedata.normalize("NFKC", value).strip().lower())


def _spelled(text: str) -> float:
    """A comma is a decimal point: no score of an episode runs into thousands."""
    if text in _WORDS:
        return _WORDS[text]
    try:
        return float(text.strip("'%m ").replace(",", ".")) / (100 if text.endswith("%") else 1)
    except ValueError:
        return math.nan


def stop_reason(value: Any) -> str | None:
    text = re.sub(r"[\W_]", "", str(value).lower())
    return next((reason for reason, words in _STOP_REASONS.items() if re.search(words, text)), None)
