"""How the Runs and Compare tabs put outcomes and numbers, and the templates that they fill."""

from collections.abc import Iterable
from typing import Any

from jinja2 import Template

from ..analysis.failures import GROUPS
from ..analysis.metrics import LABELS
from ..analysis.summary import Report, Row
from ..recordings.runs import RATES, SHARES
from ..viewers.templates import templates

MEANINGS = {
    "sr": "Success rate",
    "sr_3m": "Success rate, with 3 m as the success distance",
    "arrived": "Stopped at the goal, whatever it collided with",
    "osr": "Oracle success rate: it came within the success distance at some step",
    "spl": "Success weighted by path length",
    "ospl": "Oracle success weighted by path length",
    "ne": "Navigation error: the final distance to the goal",
    "ndtw": "Normalised dynamic time warping: how closely it kept to the reference path",
    "sdtw": "Success weighted by nDTW",
    "tl": "Trajectory length",
    "tcr": "Total collision rate: collisions with people, per episode",
    "cr": "Collision rate: the share of episodes with a collision with a person",
}


def outcome(row: Row) -> str:
    return GROUPS[row.group].label if row.group else "Unknown" if row.failed is None else "Success"


def number(name: str, value: float, sign: str = "") -> str:
    """A metric's value: a rate in percent, without the sign."""
    if name in RATES:
        return f"{100 * value:{sign}.1f}".replace("-", "−")
    return f"{value:{sign},.{_digits(name, mean=True)}f}".replace("-", "−")


def metric_headings(report: Report, names: Iterable[str]) -> list[dict[str, Any]]:
    return [
        {
            "key": name,
            "label": f"≈ {LABELS[name]}" if name in report.estimates else LABELS[name],
            "title": MEANINGS.get(name, "") + " (our estimate)" * (name in report.estimates),
            "digits": _digits(name),
        }
        for name in names
    ]


def episode_number(name: str, value: float) -> str:
    if name in RATES:
        return "yes" if value else "no"
    return f"{value:,.{_digits(name)}f}"


def _digits(name: str, mean: bool = False) -> int:
    return (2 if name in SHARES else 0 if name in ("steps", "tcr") else 1) + mean


def render(macro: str, **values: Any) -> str:
    """One macro of `reports.html`."""
    return str(getattr(template("reports.html").module, macro)(**values))


def template(name: str) -> Template:
    return templates.get_template(name, globals=_WORDS)


_WORDS = {
    "GROUPS": GROUPS,
    "LABELS": LABELS,
    "MEANINGS": MEANINGS,
    "RATES": RATES,
    "outcome": outcome,
    "number": number,
    "episode_number": episode_number,
}
