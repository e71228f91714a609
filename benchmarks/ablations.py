"""The five rows of the paper's Table 3, on `crowd`: python benchmarks/ablations.py --out DIR

Each variant starts from the shipped weights with its part cut out. Its perception then trains for the same
number of updates on the same new homes, as does the full model's. The reader and the decoder are shared.
Pruning has no weights, so that row is the full model with another setting. Run it again to resume.
"""

# pyright: reportMissingImports=false

import argparse
from pathlib import Path

from navlens.agent.checkpoint import CONFIG, load_checkpoint, save_checkpoint
from navlens.agent.dygeovln.model import Model
from navlens.agent.dygeovln.perception import Part
from navlens.agent.loading import ASSETS
from navlens.agent.settings import VARIANTS
from navlens.analysis.intervals import Figure
from navlens.episodes.evaluation import evaluate
from navlens.episodes.results import Plan
from navlens.episodes.workers import core_count, worker_pool
from navlens.training.collect import collect_walks
from navlens.training.dygeovln.perception import train_perception
from navlens.training.optimiser import Stage

ROWS: dict[str, tuple[Part | None, dict[str, str]]] = {
    "Full": (None, {}),
    "w/o visual semantic": ("semantic", {}),
    "w/o spatial geometry": ("geometry", {}),
    "w/o dynamic spatial injection": ("injection", {}),
    "w/o spatial token pruning": (None, VARIANTS["dygeovln"]["no pruning"]),
}
METRICS = ("ne", "tcr", "cr", "sr")
FIRST_HOME, UPDATES_A_HOME, UPDATES_A_WALK = 10_000, 6, 25


def train_variant(without: Part | None, updates: int, out: Path) -> Path:
    name = f"without-{without}" if without else "full"
    folder, work = out / f"weights-{updates}" / name, out / f"work-{updates}"
    if not (folder / CONFIG).exists():
        work.mkdir(parents=True, exist_ok=True)
        shipped = load_checkpoint(ASSETS / "dygeovln").model
        model = Model(shipped.concepts, without)
        model.load_state_dict(shipped.state_dict())
        homes = range(FIRST_HOME, FIRST_HOME + 1 + updates // UPDATES_A_HOME)
        walks = collect_walks(work / "dynamic", 1 + updates // UPDATES_A_WALK)
        stage = Stage(name, model.perception, updates, 8e-4, work)
        train_perception(stage, model.perception, homes, work, walks)
        save_checkpoint(model, folder)
    return folder


def cell(x: Figure) -> str:
    return f"{x.value:.2f}" if x.low is None else f"{x.value:.2f} ({x.low:.2f}–{x.high:.2f})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, required=True, help="a new folder, or one to resume")
    parser.add_argument("--updates", type=int, default=150)
    parser.add_argument("--episodes", type=int, default=50)
    parser.add_argument("--workers", type=int, default=core_count())
    options = parser.parse_args()
    table = [f"| Variant | {' | '.join(map(str.upper, METRICS))} |", "|---" * (len(METRICS) + 1) + "|"]
    for number, (name, (without, settings)) in enumerate(ROWS.items()):
        with worker_pool(1) as pool:
            agent = pool.submit(train_variant, without, options.updates, options.out).result()
        plan = Plan(str(agent), settings, "crowd")
        report = evaluate(plan, options.out / f"row-{number + 1}", options.episodes, options.workers)
        table.append(f"| {name} | {' | '.join(cell(report.metrics[metric]) for metric in METRICS)} |")
    print("\n".join(table))


if __name__ == "__main__":
    main()
