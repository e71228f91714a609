"""The settings that a user can change without other weights."""

from collections.abc import Mapping
from types import NoneType
from typing import Literal, Self, get_args

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from ..recordings.errors import NavLensError


class Options(BaseModel):
    """What `--set` fills in."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    @classmethod
    def parse(cls, overrides: Mapping[str, str]) -> Self:
        """From `key=value` text. Where "none" is not itself a choice, it leaves a setting empty."""
        if unknown := [key for key in overrides if key not in cls.model_fields]:
            raise NavLensError(f"{unknown[0]} is no setting. Choose from {', '.join(cls.model_fields)}.")
        optional = [key for key, field in cls.model_fields.items() if NoneType in get_args(field.annotation)]
        empty = {key: None for key in optional if overrides.get(key, "").lower() == "none"}
        try:
            return cls.model_validate({**overrides, **empty})
        except ValidationError as error:
            problem = error.errors()[0]
            key = str(problem["loc"][0])
            if key not in overrides:
                raise NavLensError(f"These settings need {key} too. Add --set {key}=VALUE.") from None
            raise NavLensError(f"Cannot set {key} to {overrides[key]}. {problem['msg']}.") from None


class Settings(Options):
    """DyGeoVLN's."""

    # The window holds at least this many frames. At twice as many, its older half is pruned into memory.
    window: int = Field(default=4, ge=1, le=64)
    pruning: bool = True
    voxel_m: float = Field(default=0.25, ge=0.01)
    adaptive: bool = True  # or else every voxel is of that size
    rule: Literal["latest", "priority"] = "latest"
    top_k: int = Field(default=1, ge=1)
    keep_ratio: float = Field(default=0.1, ge=0, le=1)
    smoothing: bool = True
    budget: int | None = Field(default=2048, ge=0)
    magnitude_weight: float = 1.0
    range_weight: float = 1.0
    spread_weight: float = 1.0
    recency_weight: float = 1.0
    patience: int = Field(default=190, ge=1)  # the steps after which it gives up on an instruction
    control: str | None = None  # "diffusion" for the shipped trajectory head, or the folder of another
    camera_height_m: float = Field(default=1.25, gt=0, le=3)  # by which that head finds the floor


# What the page offers beside the defaults.
VARIANTS = {
    "dygeovln": {
        "no pruning": {"pruning": "false"},
        "no token budget": {"budget": "none"},
        "no memory": {"budget": "0"},
        "continuous control": {"control": "diffusion"},
    },
    "navid4d": {
        "estimated depth": {"depth": "estimated"},
        "no depth": {"depth": "none"},
        "one action at a time": {"chunk": "1"},
    },
}
