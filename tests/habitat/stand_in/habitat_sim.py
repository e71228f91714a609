"""Stands in for habitat-sim on Python 3.8. It is not Habitat, and proves nothing about Habitat.

It has the names that the worker uses, refuses any other, and hands the work to the built-in simulator in a
process of the main Python. STAND_IN_VERSION picks the 0.1.7 or the 0.3 form of the API. STAND_IN_FAULT makes
it misbehave.
"""

import math
import os
import signal
import socket
import subprocess
import time
from pathlib import Path
from types import SimpleNamespace

import numpy as np
from worker import receive, send

__version__ = os.environ["STAND_IN_VERSION"]
OLD = __version__ == "0.1.7"
FAULT = os.environ.get("STAND_IN_FAULT")


def strict(**defaults):
    def initialise(self, *values, **named):
        for name, value in {**defaults, **dict(zip(defaults, values)), **named}.items():
            setattr(self, name, dict(value) if isinstance(value, dict) else value)

    return type("Strict", (), {"__slots__": tuple(defaults), "__init__": initialise})


_sensor = {"uuid": "", "sensor_type": None, "resolution": [84, 84], "position": [0, 1.5, 0]}
if OLD:
    SensorSpec = strict(**_sensor, parameters={"hfov": "90"})
else:
    CameraSensorSpec = strict(**_sensor, hfov=90.0)
SensorType = SimpleNamespace(COLOR="color")
SimulatorConfiguration = strict(scene_id="", allow_sliding=True)
AgentConfiguration = strict(height=1.5, radius=0.1, sensor_specifications=None, action_space=None)
Configuration = strict(sim_cfg=None, agents=None)
ActionSpec = strict(name="", actuation=None)
ActuationSpec = strict(amount=None)
AgentState = strict(position=None, rotation=None)
ShortestPath = strict(requested_start=None, requested_end=None, geodesic_distance=0.0)


class NavMeshSettings(strict(agent_radius=None, agent_height=None)):
    __slots__ = ()

    def set_defaults(self):
        self.agent_radius, self.agent_height = 0.1, 1.5


class Vector3:
    """Like Magnum's, it can be indexed and has no `tolist`."""

    def __init__(self, values):
        self._values = values

    def __getitem__(self, axis):
        return self._values[axis]


def vector(values):
    return np.float32(values) if OLD else Vector3(values)


class Simulator:
    """Its own agent and pathfinder, too."""

    def __init__(self, config):
        print("Habitat prints a lot {", flush=True)
        self._config, self._moves = config, 0
        self.pathfinder, self.is_loaded = self, False
        ours, theirs = socket.socketpair()
        script = Path(__file__).with_name("built_in.py")
        command = [os.environ["STAND_IN_PYTHON"], str(script), str(theirs.fileno())]
        subprocess.Popen(command, pass_fds=[theirs.fileno()])
        theirs.close()
        self._stream = ours.makefile("rwb")

    def _call(self, name, **arguments):
        send(self._stream, {"call": name, **arguments})
        reply, payload = receive(self._stream)
        assert "error" not in reply, reply
        return np.frombuffer(payload, np.uint8).reshape(reply["shape"]) if payload else reply

    def recompute_navmesh(self, pathfinder, settings):
        (agent,) = self._config.agents
        (camera,) = agent.sensor_specifications
        body = {
            "step_m": agent.action_space["move_forward"].actuation.amount,
            "turn_deg": agent.action_space["turn_left"].actuation.amount,
            "radius_m": settings.agent_radius,
            "height_m": settings.agent_height,
            "camera_height_m": camera.position[1],
            "hfov_deg": float(camera.parameters["hfov"] if OLD else camera.hfov),
            "sliding": self._config.sim_cfg.allow_sliding or FAULT == "always slides",
            "image_size": camera.resolution[::-1],
        }
        self._start = self._call("open", scene=self._config.sim_cfg.scene_id, body=body)["position"]
        self.is_loaded = True
        return True

    def seed(self, seed):
        assert isinstance(seed, int)

    def get_random_navigable_point(self):
        return vector(self._start)

    def island_radius(self, point):
        return 1.0

    def snap_point(self, point):
        return vector(self._call("snap", position=point.tolist())["position"])

    def find_path(self, path):
        ends = {"start": path.requested_start.tolist(), "goal": path.requested_end.tolist()}
        path.geodesic_distance = self._call("geodesic", **ends)["distance"]
        return math.isfinite(path.geodesic_distance)

    def get_sensor_observations(self):
        rgb = self._call("observe")
        rgba = np.dstack([rgb, np.full(rgb.shape[:2], 255, np.uint8)])
        return {self._config.agents[0].sensor_specifications[0].uuid: rgba[::-1].copy()[::-1]}

    def get_agent(self, agent_id):
        return self

    def set_state(self, state):
        _, y, _, w = state.rotation
        self._pose = self._call("reset", position=state.position.tolist(), heading=2 * math.atan2(y, w))

    def get_state(self):
        half = self._pose["heading"] / 2 + math.pi  # either sign of a quaternion is the same rotation
        rotation = SimpleNamespace(w=math.cos(half), x=0.0, y=math.sin(half), z=0.0)
        return AgentState(np.float32(self._pose["position"]), rotation)

    def act(self, key):
        self._moves += 1
        if self._moves == 3 and FAULT == "dies":
            print("GL::Context: lost", flush=True)
            os.killpg(0, signal.SIGKILL)
        if self._moves == 3 and FAULT == "hangs":
            time.sleep(600)
        name = self._config.agents[0].action_space[key].name
        self._pose = self._call("step", action=("move_forward", "turn_left", "turn_right").index(name) + 1)
        return self._pose["collided"]
