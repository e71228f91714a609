"""Serves the built-in simulator to the stand-in, on the main Python."""

import sys

import numpy as np
from navlens.episodes.simulators import open_simulator
from navlens.sim.body import Body
from navlens.sim.habitat.worker import serve


class BuiltIn:
    def open(self, scene, body):
        self.simulator = open_simulator(
            scene, Body(**{**body, "image_size": tuple(body["image_size"])}), up="z"
        )
        return self.pose()

    def snap(self, position):
        return {"position": self.simulator.walkable.snap(np.array(position)).tolist()}

    def reset(self, position, heading):
        self.simulator.reset(np.array(position), heading)
        return self.pose()

    def step(self, action):
        self.simulator.step(action)
        return self.pose()

    def observe(self):
        return self.simulator.observe()

    def geodesic(self, start, goal):
        return {"distance": self.simulator.geodesic(np.array(start), np.array(goal))}

    def pose(self):
        truth = self.simulator.truth()
        return {
            "position": truth.position.tolist(),
            "heading": truth.heading,
            "collided": bool(truth.collided),
        }


serve(int(sys.argv[1]), BuiltIn())
