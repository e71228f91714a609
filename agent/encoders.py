"""The frozen, pretrained image and text encoders."""

import zlib
from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
import torch
from PIL import Image
from tokenizers import Tokenizer
from torch import Tensor
from torch.nn import functional as F
from torch.nn.utils.rnn import pad_sequence
from transformers import BertModel, Dinov2Model
from transformers.utils import logging

from .devices import device, dtype, to_device
from .downloads import IMAGE_ENCODER, TEXT_ENCODER, encoder_folder
from .shapes import COLUMNS, DEPTH_SIZE, ROWS

LEVELS = (3, 6, 9)  # the DINOv2 layers that are read; the later ones are never run
PATCH_PX = 14
IMAGE_WIDTH = TEXT_WIDTH = 384
PIECES_AT_ONCE = 256  # the longest text that the text encoder was made for
SPELLINGS, TRIPLES = 4096, 14
IMAGENET_MEAN, IMAGENET_STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


class Frames(NamedTuple):
    features: Tensor  # (B, TOKENS, len(LEVELS), IMAGE_WIDTH)
    colors: Tensor  # (B, *DEPTH_SIZE, 3) in [-1, 1]


class Text(NamedTuple):
    meanings: Tensor  # (B, words, TEXT_WIDTH)
    spellings: Tensor  # (B, words, TRIPLES): hashes of each word's letter triples, padded with 0


@cache
def _image_model() -> Dinov2Model:
    logging.disable_progress_bar()
    model = Dinov2Model.from_pretrained(encoder_folder(IMAGE_ENCODER), dtype=dtype())
    del model.encoder.layer[max(LEVELS) :]
    return model.to(device())  # pyright: ignore[reportArgumentType]


@cache
def _text_model() -> tuple[Tokenizer, BertModel]:
    logging.disable_progress_bar()
    folder = encoder_folder(TEXT_ENCODER)
    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    tokenizer.no_padding()
    tokenizer.no_truncation()
    return tokenizer, BertModel.from_pretrained(folder, dtype=dtype()).to(device())  # pyright: ignore


def load_encoders() -> None:
    """Load both now, so that the first step does not wait for them."""
    _image_model()
    _text_model()


def resized(image: np.ndarray, size: Sequence[int]) -> np.ndarray:
    """To a width and a height. Colours are blended. Depths are not, which would put points in mid-air."""
    resampling = Image.Resampling.BILINEAR if image.ndim == 3 else Image.Resampling.NEAREST
    return np.array(Image.fromarray(image).resize([*size], resampling))


def pixel_values(frames: Sequence[np.ndarray], size: tuple[int, int]) -> tuple[Tensor, Tensor]:
    """(B, 3, height, width) from 0 to 1, and as DINOv2 takes them."""
    pixels = to_device([resized(frame, size) for frame in frames]) / 255
    normalised = (pixels - pixels.new_tensor(IMAGENET_MEAN)) / pixels.new_tensor(IMAGENET_STD)
    return pixels.permute(0, 3, 1, 2), normalised.permute(0, 3, 1, 2).to(dtype())


@torch.no_grad()
def encode_frames(
    frames: Sequence[np.ndarray], encoder: Callable[[Tensor, int], Tensor] | None = None
) -> Frames:
    """One backbone pass over (H, W, 3) uint8 frames, for both the 2D and the geometry branch."""
    pixels, normalised = pixel_values(frames, (COLUMNS * PATCH_PX, ROWS * PATCH_PX))
    colors = F.interpolate(pixels, DEPTH_SIZE, mode="bilinear", antialias=True)
    return Frames(
        encoder(normalised, len(LEVELS)) if encoder else _levels(normalised),
        colors.permute(0, 2, 3, 1) * 2 - 1,
    )


@cache
def _places(model: Dinov2Model) -> Tensor:
    """The class token and the positions, which DINOv2 would interpolate anew for every frame."""
    first = F.pad(model.embeddings.cls_token, (0, 0, 0, ROWS * COLUMNS))
    return first + model.embeddings.interpolate_pos_encoding(first, ROWS * PATCH_PX, COLUMNS * PATCH_PX)


def _levels(pixels: Tensor) -> Tensor:
    model = _image_model()
    patches, levels = model.embeddings.patch_embeddings(pixels), []
    hidden = F.pad(patches, (0, 0, 1, 0)) + _places(model)
    for number, layer in enumerate(model.encoder.layer, 1):
        hidden = layer(hidden)
        if number in LEVELS:
            levels.append(F.layer_norm(hidden[:, 1:], (IMAGE_WIDTH,)))
    return torch.stack(levels, 2)


@torch.no_grad()
def encode_text(texts: Sequence[Sequence[str]]) -> Text:
    """Encode texts of equally many words. A word's meaning is the mean over its pieces, in their context."""
    tokenizer, model = _text_model()
    encoded = tokenizer.encode_batch([list(words) for words in texts], is_pretokenized=True)
    ids = pad_sequence([torch.tensor(pieces.ids) for pieces in encoded], batch_first=True)
    parts = [model(x, x > 0).last_hidden_state.cpu() for x in ids.to(device()).split(PIECES_AT_ONCE, 1)]
    word_ids = [torch.tensor([-1 if word is None else word for word in x.word_ids]) for x in encoded]
    belongs = pad_sequence(word_ids, True, -1)[:, None] == torch.arange(len(texts[0]))[:, None]
    meanings = F.normalize(belongs.float(), p=1, dim=-1) @ torch.cat(parts, 1).float()
    return Text(meanings, torch.tensor([[_spelling(word) for word in words] for words in texts]))


def _spelling(word: str) -> list[int]:
    letters = f"<{''.join(filter(str.isalnum, word.lower()))}>"
    triples = [letters[start : start + 3] for start in range(min(len(letters) - 2, TRIPLES))]
    hashes = [1 + zlib.crc32(triple.encode()) % (SPELLINGS - 1) for triple in triples]
    return hashes + [0] * (TRIPLES - len(hashes))
