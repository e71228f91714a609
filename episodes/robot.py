"""Answers a robot's client, with an agent or by relaying to the model's own server, and records it all."""

import io
import json
import threading
from collections.abc import Mapping

from ..agent.loading import is_url, load_agent
from ..agent.others import wire
from ..agent.others.remote import Server
from ..agent.protocol import check_instruction
from ..importers.footage.frames import Footage, Frame, read_depth, read_picture
from ..recordings.errors import NavLensError
from ..recordings.folders import new_recording_path
from ..recordings.recording import Recording
from ..recordings.schema import Action, Decision, Header
from .surveying import Method
from .watching import Watcher

MAX_STEPS = 5000  # without a reset


class Robot:
    """One for the whole app, as those clients have no sessions. Until it has an instruction it says stop."""

    def __init__(
        self, agent: str, settings: Mapping[str, str], instruction: str, hfov_deg: float | None
    ) -> None:
        if is_url(agent) and settings:
            raise NavLensError("A robot's requests go to the server as they are. Leave out --set.")
        self._server = Server(agent) if is_url(agent) else None
        self._agent = None if self._server else load_agent(agent, settings)
        self._hfov_deg = hfov_deg
        self.instruction = check_instruction(instruction) if instruction else ""
        self.state, self.error = "running", ""
        self.recording: Recording | None = None
        self._watcher: Watcher | None = None
        self._is_new = False  # the instruction, since the last request
        self._owes_reset = False  # to the server, if one came while it was not asked
        self._lock = threading.Lock()

    @property
    def status(self) -> str:
        if self.state == "paused":
            return "Paused: the robot is told to stop. Go resumes."
        if not (self.instruction or self._server):
            return "The robot is told to stop until you give an instruction."
        doing = f"Relaying to {self._server.name}" if self._server else "Answering the robot"
        return doing if self._watcher else "Waiting for the robot's client"

    def go(self, text: str) -> None:
        if text.strip() and (text := check_instruction(text)) != self.instruction:
            self.instruction, self._is_new = text, True
        self.state = "running"

    def step(self, text: str) -> None:
        raise NavLensError("A robot asks for its moves at its own pace. Use Go and Pause.")

    def pause(self) -> None:
        self.state = "paused"

    stop = pause

    def close(self) -> None:
        """A tab that leaves changes nothing for the robot."""

    def finish(self) -> None:
        with self._lock:
            self._end("ended")

    def answer(self, route: wire.Route, files: Mapping[str, bytes], form: str) -> str:
        """The reply's JSON."""
        with self._lock:
            try:
                reply, self.error = self._answer(route, files, form), ""
                return reply
            except NavLensError as error:
                self.error = str(error)
                raise

    def _answer(self, route: wire.Route, files: Mapping[str, bytes], form: str) -> str:
        try:
            ask = wire.Ask.model_validate_json(form)
            rgb = wire.colours(route, read_picture(io.BytesIO(files["image"])))
            depth_m = read_depth(io.BytesIO(files["depth"]), wire.DEPTH_UNIT_M) if "depth" in files else None
        except (KeyError, OSError, ValueError) as error:
            raise NavLensError(
                "Send the file `image`, the field `json`, and any `depth` as a 16-bit PNG."
            ) from error
        if ask.instruction and check_instruction(ask.instruction) != self.instruction:
            self.instruction, self._is_new = check_instruction(ask.instruction), True
        if ask.reset:
            self._end("ended")
            self._owes_reset = True
        if self.state == "paused" or not (self.instruction or self._server):
            return _reply(route, Decision())
        footage = Footage(
            "robot", instruction=self.instruction, lens=self._hfov_deg, has_depth=depth_m is not None
        )
        has_dgfm = self._agent and Header(**self._agent.describe()).is_small_dygeovln
        method = Method("dgfm" if has_dgfm else "none", "none")
        watcher = self._watcher = self._watcher or Watcher(
            footage, rgb.shape[1::-1], method, self._agent, new_recording_path("robot")
        )
        if len(watcher.recording or ()) >= MAX_STEPS:
            raise NavLensError(f"This episode has had {MAX_STEPS:,} steps. Reset the robot's client.")
        if self._is_new:
            watcher.instruct(self.instruction)
        self._is_new = False
        decision, text = self._relay(route, files, ask, form) if self._server else (None, "")
        step = watcher.add(Frame(rgb, depth_m), decision, obeyed=True)
        self.recording = watcher.recording
        return text or _reply(route, step.decision or Decision())

    def _relay(
        self, route: str, files: Mapping[str, bytes], ask: wire.Ask, form: str
    ) -> tuple[Decision, str]:
        assert self._server
        if route != self._server.route:
            raise NavLensError(f"{self._server.name} answers /{self._server.route}. Use that route's client.")
        added = {"instruction": self.instruction} if self.instruction and not ask.instruction else {}
        if added := added | ({"reset": True} if self._owes_reset and not ask.reset else {}):
            form = json.dumps(json.loads(form) | added)
        reply, text = self._server.ask({name: (name, data) for name, data in files.items()}, form)
        self._owes_reset = False
        action = next(map(int, reply.actions()), None)
        return Decision(action=action, reply=text, goal_pixel=reply.goal_xy), text

    def _end(self, reason: str) -> None:
        watcher, self._watcher = self._watcher, None
        if watcher:
            watcher.close(reason)


def _reply(route: wire.Route, decision: Decision) -> str:
    """A trajectory where the route has them, or one action: clients take all before they look again."""
    actions = [decision.action or Action.STOP]
    if route == wire.STREAMVLN:
        reply = wire.Reply(action=actions)
    elif decision.trajectories and decision.goal_pixel:
        x, y = decision.goal_pixel
        reply = wire.Reply(trajectory=decision.trajectories.path.tolist(), pixel_goal=(y, x))
    else:
        reply = wire.Reply(discrete_action=actions)
    return reply.model_dump_json(exclude_none=True)
