"""Serves habitat-sim 0.1.7 to 0.3.x to NavLens. It stands alone, and runs on the user's Python 3.8+.

Its one argument is the descriptor of a connected socket, which leaves Habitat free to print what it likes.
A message is a line of JSON, followed by as many raw bytes as its "bytes" field says.
"""

from __future__ import annotations

import importlib
import json
import math
import socket
import sys
import traceback
from typing import Any

DEFAULT_BODY = (0.1, 1.5)  # the radius and height that the navmeshes shipped with scenes are made for


def send(stream: Any, message: dict[str, Any], payload: bytes = b"") -> None:
    stream.write(json.dumps({**message, "bytes": len(payload)}).encode() + b"\n" + payload)
    stream.flush()


def receive(stream: Any) -> tuple[dict[str, Any], bytes]:
    line = stream.readline()
    if not line.endswith(b"\n"):
        raise EOFError
    message = json.loads(line)
    payload = stream.read(message["bytes"])
    if len(payload) < message.pop("bytes"):
        raise EOFError
    return message, payload


def serve(descriptor: int, world: Any) -> None:
    """Answer calls to the world's methods until the other side hangs up. An array goes back as raw bytes."""
    with socket.socket(fileno=descriptor) as connection, connection.makefile("rwb") as stream:
        while True:
            try:
                request, _ = receive(stream)
            except (EOFError, ConnectionError):
                return
            try:
                result = getattr(world, request.pop("call"))(**request)
            except Exception as error:
                traceback.print_exc()
                send(stream, {"error": f"{type(error).__name__}: {error}"})
                continue
            if isinstance(result, dict):
                send(stream, result)
            else:
                send(stream, {"shape": result.shape}, result.tobytes())


class Habitat:
    def open(self, scene: str, body: dict[str, Any], seed: int) -> dict[str, Any]:
        # Imported here, so that a failure reaches NavLens as a message.
        self._api = api = importlib.import_module("habitat_sim")
        self._numpy = importlib.import_module("numpy")
        settings = api.SimulatorConfiguration()
        settings.scene_id = scene
        settings.allow_sliding = body["sliding"]
        self._simulator = api.Simulator(api.Configuration(settings, [self._agent_configuration(body)]))
        self._ensure_navmesh(body)
        self._simulator.seed(seed)
        pathfinder = self._simulator.pathfinder
        # Table tops and landings make small islands of their own, which are no place to start.
        start = max(
            (pathfinder.get_random_navigable_point() for _ in range(32)), key=pathfinder.island_radius
        )
        return {"version": api.__version__, "start": _floats(start)}

    def reset(self, position: list[float], heading: float) -> dict[str, Any]:
        snapped = _floats(self._simulator.pathfinder.snap_point(self._vector(position)))
        state = self._api.AgentState()
        state.position = self._vector(position if math.isnan(snapped[0]) else snapped)
        state.rotation = [0.0, math.sin(heading / 2), 0.0, math.cos(heading / 2)]  # a list is x, y, z, w
        self._simulator.get_agent(0).set_state(state)
        return self._pose(collided=False)

    def step(self, action: str) -> dict[str, Any]:
        return self._pose(collided=bool(self._simulator.get_agent(0).act(action)))

    def observe(self) -> Any:
        return self._simulator.get_sensor_observations()["rgb"][..., :3]

    def geodesic(self, start: list[float], goal: list[float]) -> dict[str, Any]:
        path = self._api.ShortestPath()
        path.requested_start, path.requested_end = self._vector(start), self._vector(goal)
        found = self._simulator.pathfinder.find_path(path)
        return {"distance_m": float(path.geodesic_distance) if found else math.inf}

    def _agent_configuration(self, body: dict[str, Any]) -> Any:
        api = self._api
        camera = api.CameraSensorSpec() if hasattr(api, "CameraSensorSpec") else api.SensorSpec()
        camera.uuid = "rgb"
        camera.sensor_type = api.SensorType.COLOR
        camera.resolution = list(reversed(body["image_size"]))
        camera.position = [0.0, body["camera_height_m"], 0.0]
        if hasattr(camera, "hfov"):
            camera.hfov = float(body["hfov_deg"])
        else:  # 0.1.7
            camera.parameters["hfov"] = str(body["hfov_deg"])
        amounts = {
            "move_forward": body["step_m"],
            "turn_left": body["turn_deg"],
            "turn_right": body["turn_deg"],
        }
        agent = api.AgentConfiguration()
        agent.radius, agent.height = body["radius_m"], body["height_m"]
        agent.sensor_specifications = [camera]
        agent.action_space = {
            name: api.ActionSpec(name, api.ActuationSpec(amount=float(amount)))
            for name, amount in amounts.items()
        }
        return agent

    def _ensure_navmesh(self, body: dict[str, Any]) -> None:
        """Versions differ on when they compute one, and without one the agent walks through walls."""
        if self._simulator.pathfinder.is_loaded and (body["radius_m"], body["height_m"]) == DEFAULT_BODY:
            return
        settings = self._api.NavMeshSettings()
        settings.set_defaults()
        settings.agent_radius, settings.agent_height = body["radius_m"], body["height_m"]
        if not self._simulator.recompute_navmesh(self._simulator.pathfinder, settings):
            raise RuntimeError(
                "Habitat found no walkable floor. It takes mesh files to be Z-up and in metres"
            )

    def _pose(self, collided: bool) -> dict[str, Any]:
        state = self._simulator.get_agent(0).get_state()
        heading = 2 * math.atan2(state.rotation.y, state.rotation.w)
        return {"position": _floats(state.position), "heading": heading, "collided": collided}

    def _vector(self, values: list[float]) -> Any:
        return self._numpy.array(values, "float32")


def _floats(vector: Any) -> list[float]:
    """Vectors are NumPy's up to 0.3.2, and Magnum's after that."""
    return [float(vector[axis]) for axis in range(3)]


if __name__ == "__main__":
    serve(int(sys.argv[1]), Habitat())
