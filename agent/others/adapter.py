"""Makes an `Agent` of anything with an `act` method. docs/own-agent.md has the protocol."""

import importlib
import os
import sys
import time
import traceback
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from ...recordings.assembly import Assembler
from ...recordings.errors import NavLensError
from ...recordings.schema import Decision, Observation

LAYERS = (
    "action", "action_probs", "reply", "decided_at", "attention", "word_attention", "kept", "goal_pixel",
    "scalars", "depth", "estimated_pose",
)  # fmt: skip


class Adapter:
    def __init__(self, name: str, actor: Any, settings: Mapping[str, str]) -> None:
        self._name, self._actor, self._settings = name, actor, dict(settings)
        self.needs_depth = bool(getattr(actor, "needs_depth", False))
        self._assembler: Assembler | None = None

    def reset(self) -> None:
        self._assembler = None
        if hasattr(self._actor, "reset"):
            with _blaming(self._name):
                self._actor.reset()

    def instruct(self) -> None:
        """The next observation has the words."""

    def describe(self) -> dict[str, Any]:
        source = "recorded" if self.needs_depth else "estimated"
        return {"agent": self._name, "settings": self._settings, "depth_source": source}

    def decide(self, observation: Observation) -> Decision:
        assembler = self._assembler = self._assembler or Assembler(
            hfov_deg=observation.hfov_deg, depth_unit="m", camera_axes="opencv"
        )
        started = time.perf_counter()
        with _blaming(self._name):
            answer = self._actor.act(replace(observation, rgb=observation.rgb.copy()))
        elapsed_ms = 1000 * (time.perf_counter() - started)
        layers = dict(answer) if isinstance(answer, Mapping) else {"action": answer}
        if unknown := set(layers) - set(LAYERS):
            raise NavLensError(f"{self._name} returned {unknown.pop()!r}. The keys are {', '.join(LAYERS)}.")
        decision = assembler.take(instruction=observation.instruction, **layers)().decision or Decision()
        action, probs = decision.action, decision.action_probs
        if layers.get("action") is None and probs is not None:
            action = int(probs[0].argmax())
        if action is None:
            raise NavLensError(
                f"{self._name} chose {layers.get('action')}. "
                "Return 0 to stop, 1 to go forward, or 2 or 3 to turn."
            )
        depth_m = observation.depth_m if self.needs_depth else decision.depth_m
        return replace(
            decision, action=action, depth_m=depth_m, scalars={"decide_ms": elapsed_ms} | decision.scalars
        )


def load_class(name: str, settings: Mapping[str, str]) -> Any:
    """An instance of module:Class, with the working folder searched first, as `python -m` does."""
    module_name, _, class_name = name.partition(":")
    if os.getcwd() not in sys.path:
        sys.path.insert(0, os.getcwd())
    with _blaming(name):
        try:
            module = importlib.import_module(module_name.removesuffix(".py").replace("/", "."))
        except ModuleNotFoundError as error:
            raise NavLensError(
                f"{name}: {error}. Install it, or run navlens in the folder that has it."
            ) from error
        if not hasattr(getattr(module, class_name, None), "act"):
            raise NavLensError(f"{module_name} has no class {class_name} with a method act(observation).")
        return getattr(module, class_name)(**settings)


@contextmanager
def _blaming(name: str) -> Iterator[None]:
    """An error in a user's code is theirs to put right, so it is told with its place."""
    try:
        yield
    except NavLensError:
        raise
    except Exception as error:
        place = traceback.extract_tb(error.__traceback__)[-1]
        raise NavLensError(f"{name} failed at {place.filename}:{place.lineno} with {error!r}") from error
