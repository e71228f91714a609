"""Records every episode of a habitat-lab `Env`. It imports nothing of Habitat's."""

from __future__ import annotations

import re
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np

from . import given
from .axes import rigid
from .recorder import Recorder, reason_of


class RecordedEnv:
    """Stands in for the `Env`. `options` go to each episode's `Recorder`."""

    def __init__(self, env: Any, folder: str | Path, **options: Any) -> None:
        self.env, self._folder, self._options = env, Path(folder).expanduser(), options
        self._recorder: Recorder | None = None
        self._seen: dict[str, Any] = {}

    def __getattr__(self, name: str) -> Any:
        if name == "env":  # as when it is being copied
            raise AttributeError(name)
        return getattr(self.env, name)

    def reset(self) -> Any:
        self._finish("ended")
        observations = self.env.reset()
        episode, simulator = self.env.current_episode, self.env.sim.habitat_config
        sensors = self.env.sim.sensor_suite.sensors
        self._depth = sensors["depth"].config if "depth" in sensors else None
        self._camera = "rgb" if "rgb" in sensors else "depth"
        camera = sensors[self._camera].config
        facts = {
            "instruction": getattr(getattr(episode, "instruction", None), "instruction_text", ""),
            "scene": Path(episode.scene_id).stem,
            "simulator": "habitat-lab",
            "episode_id": episode.episode_id,
            "goal": episode.goals[0].position if episode.goals else None,
            "reference_path": getattr(episode, "reference_path", None) or None,
            "hfov_deg": _setting(camera, "hfov"),
            "camera_height_m": _setting(camera, "position")[1],
            "step_m": _setting(simulator, "forward_step_size"),
            "turn_deg": _setting(simulator, "turn_angle"),
            "depth_unit": "m",
            "camera_axes": "opengl",
        }
        self._recorder = Recorder(self._new_path(episode), **{**facts, **self._options})
        self._look(observations, False)
        return observations

    def step(self, action: Any, **layers: Any) -> Any:
        """`layers` are further arguments of `Recorder.step`, such as `reply` or `attention`."""
        if self._recorder:
            self._recorder.step(**{**self._seen, "action": action, **layers})
        observations = self.env.step(action)
        self._look(observations, getattr(self.env.sim, "previous_step_collided", False))
        if self.env.episode_over:
            self._finish("stop" if given.action(action) == 0 else "max_steps")
        return observations

    def close(self) -> None:
        self._finish("ended")
        self.env.close()

    def __enter__(self) -> RecordedEnv:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        self._finish(reason_of(error) or "ended")
        self.close()

    def _look(self, observations: Any, collided: bool) -> None:
        """Copied now, as the agent may alter the observations before it acts."""
        state = self.env.sim.get_agent_state().sensor_states[self._camera]
        self._seen = {"pose": rigid(state.position, given.quaternion(state.rotation)), "collided": collided}
        if "rgb" in observations:
            self._seen["rgb"] = given.picture(observations["rgb"])
        if "depth" in observations:
            near, far = _setting(self._depth, "min_depth"), _setting(self._depth, "max_depth")
            depth = given.array("depth", observations["depth"], (None, None, 1), (None, None))
            depth_m = near + depth * (far - near) if _setting(self._depth, "normalize_depth") else depth
            self._seen["depth"] = np.where((depth_m > near) & (depth_m < far), depth_m, 0)  # else clipped

    def _finish(self, reason: str) -> None:
        recorder, self._recorder = self._recorder, None
        if recorder:
            if reason != "stop":
                recorder.step(**self._seen)  # where the last move led
            recorder.close(reason)

    def _new_path(self, episode: Any) -> Path:
        stem = re.sub(r"[^\w-]+", "-", f"{Path(episode.scene_id).stem}_{episode.episode_id}")
        paths = (self._folder / f"{stem}{f'-{number}' * (number > 1)}.mcap" for number in count(1))
        return next(path for path in paths if not path.exists())


def _setting(config: Any, name: str) -> Any:
    """habitat-lab wrote its keys in capitals before 0.2.3."""
    return getattr(config, name) if hasattr(config, name) else getattr(config, name.upper())
