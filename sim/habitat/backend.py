"""The user's habitat-sim as a `Backend`."""

from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np

from ...recordings.errors import NavLensError
from ...recordings.geometry import camera_pose, wrap
from ...recordings.schema import Action, Truth
from ..body import Body
from .transport import Transport

LOAD_TIMEOUT_S = 300.0
CALL_TIMEOUT_S = 60.0
_ACTIONS = {Action.FORWARD: "move_forward", Action.LEFT: "turn_left", Action.RIGHT: "turn_right"}


class HabitatBackend:
    def __init__(self, python: str, scene: str, body: Body, seed: int = 0) -> None:
        """`python` is the interpreter that has habitat-sim. The seed picks the scene's start."""
        if not Path(scene).is_file():
            raise NavLensError(f"Habitat needs a mesh file, and {scene} is not one. Name a GLB file.")
        self.body, self.timeout_s = body, CALL_TIMEOUT_S
        scene = str(Path(scene).resolve())
        self._transport = Transport(python)
        opened, _ = self._transport.call("open", LOAD_TIMEOUT_S, scene=scene, body=asdict(body), seed=seed)
        self._description = {
            "simulator": f"habitat-sim {opened['version']}",
            "scene": scene,
            "seed": seed,
            "up": "z",
        }
        self._start = np.array(opened["start"])
        self.reset()

    def describe(self) -> dict[str, Any]:
        return dict(self._description)

    def reset(self, position: np.ndarray | None = None, heading: float | None = None) -> None:
        place = self._start if position is None else position
        self._move("reset", position=list(map(float, place)), heading=float(heading or 0))

    def step(self, action: int) -> None:
        if action == Action.STOP:
            self._truth = replace(self._truth, collided=False)
        else:
            self._move("step", action=_ACTIONS[Action(action)])

    def truth(self) -> Truth:
        return self._truth

    def observe(self) -> np.ndarray:
        reply, pixels = self._transport.call("observe", self.timeout_s)
        return np.frombuffer(pixels, np.uint8).reshape(reply["shape"]).copy()

    def depth(self) -> np.ndarray:
        raise NavLensError(
            "The Habitat backend has no depth camera, which this agent needs. Leave out --habitat."
        )

    def geodesic(self, start: np.ndarray, goal: np.ndarray) -> float:
        ends = {"start": list(map(float, start)), "goal": list(map(float, goal))}
        return self._transport.call("geodesic", self.timeout_s, **ends)[0]["distance_m"]

    def close(self) -> None:
        self._transport.close()

    def _move(self, call: str, **arguments: Any) -> None:
        pose, _ = self._transport.call(call, self.timeout_s, **arguments)
        position, heading = np.array(pose["position"]), float(wrap(pose["heading"]))
        eye = position + (0, self.body.camera_height_m, 0)
        self._truth = Truth(position, heading, camera_pose(eye, heading), pose["collided"])
