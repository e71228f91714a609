"""What the command line has decided about agents, cameras and robots."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from ..agent.real import DEPTH_MODEL
from ..agent.settings import VARIANTS
from ..recordings.addresses import without_secrets

if TYPE_CHECKING:
    from ..episodes.robot import Robot

WEBCAM, ROBOT = "webcam", "robot"


@dataclass(frozen=True)
class Sources:
    agent: str = "dygeovln"
    settings: dict[str, str] = field(default_factory=dict)
    depth_model: str = DEPTH_MODEL
    hfov_deg: float | None = None
    stream: str | None = None  # a camera, an address or a video
    robot: Robot | None = None

    @property
    def agents(self) -> dict[str, tuple[str, dict[str, str]]]:
        """The picker's labels, each with an agent's name and its settings. The first is the default."""
        label = f"{self.agent}, as set" if self.agent in VARIANTS and self.settings else self.agent
        return {
            without_secrets(label): (self.agent, self.settings),
            **{
                f"{name}, {label}" if label else name: (name, settings)
                for name, variants in VARIANTS.items()
                for label, settings in {"": {}, **variants}.items()
            },
            "random": ("random", {}),
        }
