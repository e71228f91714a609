"""Measures NavLens beside a baseline, row by row. Run it on a quiet machine.

    python benchmarks/speed.py --work DIR [ROW...]

The work folder keeps the inputs, which take minutes to make. `rendering` needs --mesh, pyrender and OSMesa.
"""

# pyright: reportMissingImports=false

import argparse
import json
import os
from importlib import import_module
from pathlib import Path

ROWS = {
    "speed_agent": ("live_step", "late_decision", "decoder"),
    "speed_page": ("bytes_a_step", "opening", "seeking", "live_lag", "launch"),
    "speed_features": ("features",),
    "speed_page_features": ("page_features", "comparing"),
    "speed_simulator": ("two_cores", "rendering"),  # last: a page row ended the process after OSMesa's load
}

if __name__ == "__main__":
    modules = {row: module for module, rows in ROWS.items() for row in rows}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("rows", nargs="*", choices=modules)
    parser.add_argument("--work", type=Path, required=True)
    parser.add_argument("--mesh", type=Path)
    given = parser.parse_args()
    given.work.mkdir(parents=True, exist_ok=True)
    os.environ |= {"OMP_NUM_THREADS": "1", "NAVLENS_RECORDINGS": str(given.work / "recordings")}
    for row in given.rows or [row for row in modules if given.mesh or row != "rendering"]:
        measure = getattr(import_module(modules[row]), row)
        figures = json.dumps(measure(given.mesh if row == "rendering" else given.work))
        print(row, json.loads(figures, parse_float=lambda text: float(f"{float(text):.3g}")), flush=True)
