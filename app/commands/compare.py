from pathlib import Path
from typing import Annotated

import typer

from .options import Json, show
from .report import Dataset

EXAMPLES = 10


def compare(
    a: Annotated[Path, typer.Argument(metavar="A", help="The run to measure against.")],
    b: Annotated[Path, typer.Argument(metavar="B", help="The run that may be better.")],
    dataset: Dataset = None,
    as_json: Json = False,
) -> None:
    """Two runs, paired by episode: what B fixed and broke, and whether the difference is chance."""
    from ...analysis import comparison
    from ...analysis.metrics import LABELS
    from ...episodes.reports import open_report

    found = comparison.compare(open_report(a, dataset), open_report(b, dataset))
    lines = [f"A: {a}", f"B: {b}", f"Shared episodes: {len(found.shared)}"]
    lines += ["The comparison is not a fair one: see the warnings."] if found.unfair else []
    lines += [f"  {'':11}{'A':>8}{'B':>8}{'B - A':>9}  {'95% interval':22}p"] if found.differences else []
    for name, each in found.differences.items():
        change = each.change
        interval = "" if change.low is None else f"{change.low:+.3f} to {change.high:+.3f}"
        line = f"  {LABELS[name]:11}{each.a:8.3f}{each.b:8.3f}{change.value:+9.3f}  {interval:22}"
        line += "" if each.p_value is None else f"{each.p_value:.2g}"
        line += f"  over {change.count} episodes" if change.count != len(found.shared) else ""
        lines.append(line + "  (our estimate)" * each.estimated)
    for title, ids in (("Fixed", found.fixed), ("Broken", found.broken)) if found.shared else ():
        lines.append(f"{title} by B: {len(ids)}" + f", such as {', '.join(ids[:EXAMPLES])}" * bool(ids))
    show(found.as_json(), lines, as_json)
