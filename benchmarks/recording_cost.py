"""What `Recorder.step` and `capture_attention` cost their caller: python benchmarks/recording_cost.py"""

# pyright: reportMissingImports=false

import tempfile
import time
from collections.abc import Callable
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import numpy as np
import torch
from navlens.agent.devices import dtype
from navlens.recordings import Recorder, capture_attention
from navlens.recordings.assembly import Assembler
from navlens.recordings.codec import StoredStep
from navlens.recordings.schema import Header
from navlens.recordings.writer import Writer
from navlens.sim.loading import load_scene
from navlens.sim.simulator import Simulator
from transformers import AutoModelForImageTextToText

STEPS, THINKING_S = 60, 0.05
MODEL, TOKENS, ROUNDS = "HuggingFaceTB/SmolVLM-256M-Instruct", 4000, 3


def seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def recorder_cost(size: tuple[int, int], every_layer: bool) -> tuple[float, float]:
    """Median seconds of a call, and of doing the same in line. The agent waits in between, as for a GPU."""
    view = Simulator(load_scene("home:7")).view(*size)
    layers: dict[str, Any] = {"rgb": view.rgb, "action": 1, "position": (0, 0, 0), "heading": 0.0}
    if every_layer:
        patches = np.random.default_rng(0).random((14, 14))
        layers |= {
            "depth": view.depth_m,
            "action_probs": (0, 1, 0, 0),
            "attention": patches,
            "kept": patches > 0.5,
        }
    times = []
    with tempfile.TemporaryDirectory() as folder, Recorder(f"{folder}/a.mcap", depth_unit="m") as recorder:
        assembler, writer = Assembler(depth_unit="m"), Writer(Path(folder) / "b.mcap", Header())
        for _ in range(STEPS):
            times.append(seconds(lambda: recorder.step(**layers)))
            time.sleep(THINKING_S)
            times.append(seconds(lambda: writer.append(StoredStep.of(assembler.take(**layers)()))))
            time.sleep(THINKING_S)
        writer.close("ended")
    return float(np.median(times[::2])), float(np.median(times[1::2]))


@torch.no_grad()
def capture_cost() -> dict[str, float]:
    """The least seconds of a forward pass of the language model, with the ways taking turns."""
    model: Any = AutoModelForImageTextToText.from_pretrained(MODEL, dtype=dtype())
    ids = torch.randint(100, 40_000, (1, TOKENS))

    def forward(captures: bool = False, **options: bool) -> None:
        with capture_attention(model) if captures else nullcontext() as capture:
            model(ids, logits_to_keep=1, **options)
        assert capture is None or len(capture.row()) == TOKENS

    plain, captured = np.min(
        [[seconds(forward), seconds(lambda: forward(True))] for _ in range(ROUNDS)], axis=0
    )
    model.set_attn_implementation("eager")
    return {"plain": plain, "captured": captured, "eager": seconds(lambda: forward(output_attentions=True))}


if __name__ == "__main__":
    for size in ((320, 240), (640, 480)):
        for every_layer in (False, True):
            call, in_line = recorder_cost(size, every_layer)
            print(
                f"{size}, {every_layer=}: {1e3 * call:.2f} ms against {1e3 * in_line:.2f}, "
                f"{call / in_line:.1%}"
            )
    passes = capture_cost()
    print(
        "; ".join(f"{name} {value:.2f} s ({value / passes['plain']:.3f}x)" for name, value in passes.items())
    )
