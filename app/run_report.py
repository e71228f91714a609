"""A run as one HTML file."""

from ..analysis.notes import Notes
from ..analysis.slices import slices
from ..analysis.summary import Report
from ..viewers import palette
from .wording import template


def run_report(report: Report) -> str:
    failed = [report.rows[key] for group in report.failures.values() for key in group]
    episodes = {"Failed episodes": failed, "Other episodes": [x for x in report.rows.values() if not x.group]}
    parts = {title: part for title, part in slices(report).items() if max(len(x.ids) for x in part) > 1}
    return template("run_report.html").render(
        report=report, slices=parts, episodes=episodes, notes=Notes(report.run.path).all(), palette=palette
    )
