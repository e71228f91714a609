"""`navlens train`: one agent's every stage in order, resumable from its work folder."""

import json
import os
import time
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from ..agent.checkpoint import WEIGHTS, save_checkpoint
from ..agent.devices import device
from ..recordings.errors import NavLensError
from ..recordings.whole import replacing


@dataclass(frozen=True)
class Request:
    agent: str = "dygeovln"  # or navid4d, or control
    scale: float = 1.0  # times the data and the updates of the shipped weights
    settings: dict[str, str] = field(default_factory=dict)
    data: str | None = None  # a folder of recordings, in place of our homes
    batch: int | None = None


def train(request: Request, out: Path, work: Path) -> dict[str, Any]:
    if not 0 < request.scale <= 100:
        raise NavLensError(f"A scale of {request.scale} is out of range. Give a number above 0, up to 100.")
    if (out / WEIGHTS).exists():
        raise NavLensError(f"{out} already holds weights. Name another --out, or delete them first.")
    started = time.monotonic()
    device()
    if request.agent == "navid4d" or (request.agent == "dygeovln" and request.settings):
        _tune(request, out, work)
    else:
        save_checkpoint(_train_small(request, work), out)
    return {
        "checkpoint": str(out),
        "megabytes": round((out / WEIGHTS).stat().st_size / 1e6, 1),
        "minutes": round((time.monotonic() - started) / 60, 1),
    }


def _train_small(request: Request, work: Path) -> Any:
    from .control import train_control
    from .dygeovln.stages import train_dygeovln

    trainers = {"dygeovln": train_dygeovln, "control": train_control}
    if request.agent not in trainers:
        raise NavLensError(f"{request.agent} cannot be trained. Choose dygeovln, navid4d or control.")
    if request.settings or request.data or request.batch or int(os.environ.get("WORLD_SIZE", 1)) > 1:
        raise NavLensError(
            "--set, --data, --batch and several processes are for navid4d, and for dygeovln with --set "
            "vlm=MODEL."
        )
    _claim(work, request)
    return trainers[request.agent](request.scale, work)


def _tune(request: Request, out: Path, work: Path) -> None:
    from .tuning.course import Course

    if request.agent == "navid4d":
        from .tuning.navid4d_stages import Config
        from .tuning.navid4d_stages import train_navid4d as tune
    else:
        from .tuning.vlm import Config
        from .tuning.vlm import train_vlm as tune
    config: Any = Config.parse(request.settings)
    course = Course(work, request.scale, Path(request.data) if request.data else None, request.batch)
    with course.accelerator.main_process_first():
        _claim(work, request)
    model = tune(config, course)
    if course.accelerator.is_main_process:
        save_checkpoint(model, out)
    course.accelerator.wait_for_everyone()


def _claim(work: Path, request: Request) -> None:
    work.mkdir(parents=True, exist_ok=True)
    path = work / "request.json"
    begun = json.loads(path.read_bytes()) if path.exists() else None
    if begun == asdict(request):
        return
    if begun and any(each.suffix != ".json" for each in work.iterdir()):  # a mistyped model leaves no work
        other = ", ".join(f"{key} {value}" for key, value in begun.items() if value != getattr(request, key))
        raise NavLensError(
            f"{work} holds a training with {other}. Resume it as it began, or name a new --work."
        )
    with replacing(path) as draft:
        draft.write_text(json.dumps(asdict(request)))
