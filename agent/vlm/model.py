"""The pretrained VLM, DGFM and the fusion between them, and the order in which the language model reads:

the chat's head  instruction  each frame's kept tokens, oldest first  the chat's tail  actions
"""

import math
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
import torch
from PIL import Image
from pydantic import Field
from torch import Tensor, nn
from transformers import AutoImageProcessor, AutoModelForImageTextToText, AutoTokenizer

from ...recordings.errors import NavLensError
from ..devices import device, to_device
from ..downloads import model_folder
from ..dygeovln.perception import Perception
from ..dygeovln.pi3 import load_pi3
from ..encoders import resized
from ..language import Context, LanguageModel
from ..layers import zero_linear
from ..loading import shipped
from ..pretrained import add_adapters, load_pretrained
from ..settings import Options
from ..shapes import COLUMNS, ROWS

FUSION_WIDTH, FUSION_HEADS = 256, 4


class Config(Options):
    vlm: str  # a SmolVLM or a Qwen2-VL
    # The rank of its language model's adapters; 0 trains all its weights.
    lora: int = Field(default=16, ge=0, le=1024)
    pi3: str | None = None  # Pi3's model.safetensors, for a DGFM of its size; or the small DyGeoVLN's DGFM
    depth_model: str | None = None  # a metric Depth Anything; or that DGFM's own depth head
    image_width: int = Field(default=320, ge=28, le=4096)
    image_height: int = Field(default=240, ge=28, le=4096)


class Chat(NamedTuple):
    """The text around a user's turn and around a picture, as a family's chat template has it."""

    head: str
    opener: str
    closer: str
    tail: str


SMOLVLM = Chat(
    "<|im_start|>User:",
    "<fake_token_around_image><global-img>",
    "<fake_token_around_image>",
    "<end_of_utterance>\nAssistant:",
)
QWEN = Chat("<|im_start|>user\n", "<|vision_start|>", "<|vision_end|>", "<|im_end|>\n<|im_start|>assistant\n")
CHATS = {"idefics3": SMOLVLM, "smolvlm": SMOLVLM, "qwen2_vl": QWEN}


class Fusion(nn.Module):
    """Eq. 4, as a residual from zero: the VLM's 2D tokens ask, and DGFM's geometry tokens answer."""

    def __init__(self, width: int, geometry_width: int) -> None:
        super().__init__()
        self.query = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, FUSION_WIDTH))
        self.align = nn.Sequential(nn.LayerNorm(geometry_width), nn.Linear(geometry_width, FUSION_WIDTH))
        self.place = nn.Linear(2, FUSION_WIDTH)
        self.attention = nn.MultiheadAttention(FUSION_WIDTH, FUSION_HEADS, batch_first=True)
        self.out = zero_linear(FUSION_WIDTH, width)

    def forward(self, tokens: Tensor, geometry: Tensor) -> Tensor:
        """Of (F, rows, columns, width) and (F, TOKENS, geometry_width): (F * rows * columns, width)."""
        flat, answers = tokens.flatten(1, 2), self.align(geometry.float())
        asking = self.query(flat.float()) + self._places(*tokens.shape[1:3])
        found = self.attention(asking, answers + self._places(ROWS, COLUMNS), answers, need_weights=False)[0]
        return (flat + self.out(found).to(flat.dtype)).flatten(0, 1)

    def _places(self, rows: int, columns: int) -> Tensor:
        centres = torch.cartesian_prod(*((torch.arange(size) + 0.5) / size for size in (rows, columns)))
        return (8 * self.place(centres.to(device()))).sin()


class Model(nn.Module):
    def __init__(self, config: Config, compressed: bool = False) -> None:
        """`compressed`: it learnt from recordings, so it is shown each picture as one would hold it."""
        super().__init__()
        self.config, self.compressed, folder = config, compressed, model_folder(config.vlm)
        self.vlm = load_pretrained(AutoModelForImageTextToText, config.vlm)
        if (family := self.vlm.config.model_type) not in CHATS:
            raise NavLensError(f"{config.vlm} is a {family} model. Name a SmolVLM or a Qwen2-VL as the vlm.")
        if config.lora:
            add_adapters(self.vlm.get_decoder(), config.lora)
        else:
            self.vlm.get_decoder().float().requires_grad_(True)
        tokenizer = AutoTokenizer.from_pretrained(folder)
        self.head, self._opener, self._closer, self._tail = (
            tokenizer.encode(text, add_special_tokens=False) for text in CHATS[family]
        )
        self.language = LanguageModel(self.vlm, tokenizer.backend_tokenizer)
        self._images: Any = AutoImageProcessor.from_pretrained(
            folder, backend="pil", do_image_splitting=False
        )

        small = shipped("dygeovln").model
        pi3, self.not_inherited = load_pi3(Path(config.pi3)) if config.pi3 else (None, [])
        self.perception = Perception(small.concepts, pi3=pi3)
        if pi3 is None:
            self.perception.load_state_dict(small.perception.state_dict())
        self.fusion = Fusion(self.language.width, self.perception.dgfm.width)

    def describe(self, folder: Path) -> dict[str, Any]:
        return {"agent": "dygeovln-vlm", "model": self.config.model_dump() | {"compressed": self.compressed}}

    @classmethod
    def described(cls, config: dict[str, Any], folder: Path) -> Self:
        chosen = dict(config["model"])
        compressed = chosen.pop("compressed", False)
        return cls(Config.model_validate(chosen), compressed)

    @torch.no_grad()
    def see(self, rgb: np.ndarray) -> Tensor:
        """(rows, columns, width): the tokens that the VLM itself would put in its prompt."""
        picture = Image.fromarray(resized(rgb, (self.config.image_width, self.config.image_height)))
        inputs = self._images([picture], return_tensors="pt").to(device())
        (tokens,) = self.vlm.get_image_features(**inputs).pooler_output
        if "image_grid_thw" in inputs:
            return tokens.unflatten(0, (int(inputs["image_grid_thw"][0, 1]) // self._images.merge_size, -1))
        return tokens.unflatten(0, (math.isqrt(len(tokens)), -1))

    def begin(self, instruction: list[int]) -> Context:
        context = Context(self.language)
        context.read(self.language.embed(to_device([self.head + instruction])))
        return context

    def show(self, context: Context, ids: np.ndarray, tokens: Tensor, grid: tuple[int, ...]) -> np.ndarray:
        """Append tokens, in order of id. Returns the id at each new place, or -1 at a frame's marks.

        A token keeps its place in its frame's grid, so the positions of a pruned frame have gaps.
        """
        (rows, columns), axes, before, behind = grid, self.language.axes, len(self._opener), len(self._closer)
        frames, patches = np.divmod(ids, rows * columns)
        span = max(rows, columns) if axes == 3 else rows * columns
        places, offsets = [], []
        for number, frame in enumerate(np.unique(frames)):
            own = patches[frames == frame]
            cells = np.stack([0 * own, own // columns, own % columns]) if axes == 3 else own[None]
            opener, closer = np.arange(before), before + span + np.arange(behind)
            within = np.hstack([np.tile(opener, (axes, 1)), before + cells, np.tile(closer, (axes, 1))])
            offsets.append(number * (before + span + behind) + within)
            places.append(np.pad(ids[frames == frame], (before, behind), constant_values=-1))
        shown, marks = np.concatenate(places), self.language.embed(to_device(self._opener + self._closer))
        embeddings = marks.new_empty(len(shown), self.language.width)
        embeddings[to_device(shown < 0)] = marks.repeat(len(places), 1)
        embeddings[to_device(shown >= 0)] = tokens.to(marks.dtype)
        context.read(embeddings[None], to_device(np.hstack(offsets)))
        return shown

    def ask(
        self, context: Context, lengths: Tensor | None = None, answers: Tensor | None = None
    ) -> tuple[Context, Tensor]:
        """Branch off at (1, M) lengths, or at the end. Returns the states that choose each action."""
        branches, tail = context.fork(lengths), to_device([self._tail])
        ids = tail if answers is None else torch.cat([tail.expand(len(answers), -1), answers[:, :-1]], 1)
        return branches, branches.read(self.language.embed(ids))[:, len(self._tail) - 1 :]

    def frame_ends(self, shown: np.ndarray) -> np.ndarray:
        """How much of what `show` appended has been read at the end of each frame."""
        return np.flatnonzero((shown[:-1] >= 0) & (shown[1:] < 0)) + 1 + len(self._closer)
