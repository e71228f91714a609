"""What a NaVid-4D is made of, which training fixes, and the settings that need no other weights."""

from typing import Literal

from pydantic import Field

from ...recordings.schema import Action
from ..downloads import IMAGE_ENCODER
from ..settings import Options

NO_ACTION = len(Action)  # leads to the first frame


class Config(Options):
    vit: str = IMAGE_ENCODER  # a DINOv2 or a CLIP
    layers: int | None = Field(default=6, ge=1)  # of the ViT's, the first so many; or all
    split: int = Field(default=3, ge=0)  # the first so many are separate for RGB and depth
    rows: int = Field(default=6, ge=2, le=64)  # of patches
    columns: int = Field(default=8, ge=2, le=64)
    depth_height: int = Field(default=48, ge=8, le=1024)  # depth is sampled to this size first
    depth_width: int = Field(default=64, ge=8, le=1024)
    vit_rank: int = Field(default=16, ge=1, le=1024)
    width: int = Field(default=48, ge=8, le=4096, multiple_of=4)  # of an encoded patch
    language_model: str | None = None  # one of the Llama family; or a small one, trained from nothing
    language_width: int = Field(default=96, ge=8, le=2048, multiple_of=8)  # of the small one
    language_layers: int = Field(default=6, ge=1, le=48)
    lora: int = Field(
        default=16, ge=0, le=1024
    )  # the rank of a pretrained one's adapters; 0 trains all its weights
    chunk: int = Field(default=4, ge=1, le=16)  # k


class Settings(Options):
    depth: Literal["captured", "estimated", "none"] = "captured"
    depth_model: str | None = None  # a metric Depth Anything; or the small DyGeoVLN's depth
    chunk: int | None = Field(default=None, ge=1, le=16)  # actions taken before it looks again; or k
