"""Depth and pose for the frames of footage: what was captured, and else the best estimate at hand."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from PIL import Image

from ..agent.downloads import model_folder
from ..agent.loading import load_agent
from ..agent.real import DEPTH_MODEL
from ..agent.real.odometry import Odometry
from ..importers.footage.frames import Footage, Frame
from ..recordings.errors import NavLensError
from ..recordings.geometry import Lens
from ..recordings.schema import Decision

if TYPE_CHECKING:
    from ..agent.real.fed_dgfm import FedSight

DEPTH_SIDE = 320  # the longest, as depth is stored


@dataclass(frozen=True)
class Method:
    pose: str = "auto"  # recorded poses, or else odometry; or "odometry", "dgfm" or "none"
    depth_model: str = DEPTH_MODEL  # or "none"


class Surveyor:
    def __init__(self, footage: Footage, lens: Lens, method: Method) -> None:
        self._footage, self._model, self._odometry = footage, None, None
        self.uses_dgfm = method.pose == "dgfm"
        self.dgfm: FedSight | None = fed_sight(load_agent(), lens) if self.uses_dgfm else None
        self.note = ""  # why there is no depth or no pose
        wants_odometry = method.pose == "odometry" or (method.pose == "auto" and not footage.has_poses)
        try:
            if not footage.has_depth and method.depth_model != "none":
                folder = model_folder(method.depth_model)
                from ..agent.real.depth_anything import DepthAnything

                self._model = DepthAnything(folder)
            elif not footage.has_depth and not self.uses_dgfm:
                self.note = (
                    "There is no depth. Leave out --depth-model none, and Depth Anything estimates it."
                )
            if wants_odometry and (footage.has_depth or self._model):
                self._odometry = Odometry(lens)
        except NavLensError as error:
            if method.depth_model != DEPTH_MODEL and not (footage.has_depth or self._model):
                raise  # the user named this one
            has_depth = footage.has_depth or self._model
            self.note = str(error) if has_depth else f"There is no depth. {error} Use --depth-model for that."

    @property
    def has_depth(self) -> bool:
        return self._footage.has_depth or self._model is not None or self.uses_dgfm

    @property
    def places_points(self) -> bool:
        return self.uses_dgfm or (self.has_depth and (self._footage.has_poses or self._odometry is not None))

    def describe(self) -> dict[str, Any]:
        """The `Header` fields that say where depth and pose come from."""
        used = {"Depth Anything": self._model, "Open3D odometry": self._odometry, "DGFM": self.uses_dgfm}
        return {
            "depth_source": "recorded" if self._footage.has_depth and not self.uses_dgfm else "estimated",
            "estimators": ", ".join(name for name, part in used.items() if part),
            "geometry_note": self.note,
        }

    def depth(self, frame: Frame) -> np.ndarray | None:
        depth_m = self._model(frame.rgb) if self._model and frame.rgb is not None else frame.depth_m
        if depth_m is None:
            return None
        image = Image.fromarray(depth_m)
        image.thumbnail((DEPTH_SIDE, DEPTH_SIDE), Image.Resampling.NEAREST, None)
        return np.array(image)

    def survey(self, rgb: np.ndarray | None, depth_m: np.ndarray | None) -> Decision:
        if rgb is not None and self.dgfm:
            self.dgfm.depth_m = depth_m
            depth_m, pose = self.dgfm.track(rgb)
            return Decision(depth_m=depth_m, agent_from_camera=pose)
        if not (self._odometry or self.dgfm):
            return Decision(depth_m=depth_m)
        pose = None
        if self._odometry and rgb is not None and depth_m is not None:
            pose = self._odometry(rgb, depth_m)
        return Decision(depth_m=depth_m, agent_from_camera=pose, tracking_lost=pose is None or None)


def fed_sight(agent: Any, lens: Lens) -> FedSight:
    from ..agent.real.fed_dgfm import FedSight

    return FedSight(agent.model.perception, lens)
