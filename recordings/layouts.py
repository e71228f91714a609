"""Which patch of which picture, and which word, each position of a vision-language prompt stands for."""

from __future__ import annotations

import math
import re
from functools import lru_cache
from typing import Any, Sequence

import numpy as np

from . import given
from .errors import NavLensError


def attention_layers(
    row: Any,
    inputs: Any,
    processor: Any,
    instruction: str = "",
    *,
    steps: Sequence[int] | None = None,
    image_size: Sequence[int] | None = None,
) -> dict[str, Any]:
    """The `attention` and `word_attention` of `Recorder.step`, from one weight for each position.

    `inputs` is what the processor made. Its pictures are of these `steps`, or else of the latest ones.
    A LLaVA that crops needs the pictures' `image_size`, as width and height.
    """
    ids = given.array("input_ids", inputs["input_ids"][0], (None,))
    row = given.weights("The attention row", row, (None,))[: len(ids)]
    if len(row) < len(ids):
        raise NavLensError(f"The attention row has {len(row)} weights, and the prompt {len(ids)} tokens.")
    tokenizer = processor.tokenizer
    is_image = ids == tokenizer.convert_tokens_to_ids(str(getattr(processor, "image_token", "<image>")))
    layers: dict[str, Any] = {}
    if "image_grid_thw" in inputs:
        grids = _qwen(row[is_image], inputs["image_grid_thw"].tolist(), processor.image_processor.merge_size)
    elif is_image.sum() <= len(inputs.get("pixel_values", ())):
        raise NavLensError(
            "input_ids does not hold a token for each patch of a picture. Give the patches' attention "
            "to Recorder.step yourself, as a grid."
        )
    elif hasattr(processor, "fake_image_token"):
        grids = _idefics(row, ids, is_image, tokenizer)
    else:
        grids = _llava(row[is_image], inputs, processor, image_size)
    if steps is not None and len(steps) != len(grids):
        raise NavLensError(f"steps names {len(steps)} pictures, and the prompt holds {len(grids)}.")
    grids = [resampled(grid, grids[-1].shape) for grid in grids]
    layers["attention"] = np.array(grids)
    if steps is not None:  # a frame that is shown twice gets both shares
        layers["attention"] = {step: np.array(grids)[np.equal(steps, step)].sum(0) for step in set(steps)}
    if instruction.split():
        layers["word_attention"] = _words(row[~is_image], ids[~is_image].tolist(), tokenizer, instruction)
    return layers


def resampled(grid: np.ndarray, shape: Sequence[int], covers: Sequence[float] = (1, 1)) -> np.ndarray:
    """The same weight on another grid, of whose height and width the given one `covers` the middle."""

    def overlap(new: int, old: int, share: float) -> np.ndarray:
        edges = np.linspace(0.5 - share / 2, 0.5 + share / 2, old + 1)
        passed = ((np.linspace(0, 1, new + 1)[:, None] - edges[:-1]) / np.diff(edges)).clip(0, 1)
        return np.diff(passed, axis=0)

    down, across = map(overlap, shape, grid.shape, covers)
    return (down @ grid @ across.T).astype(np.float32)


def _qwen(weights: np.ndarray, sizes: list[list[int]], merge: int) -> list[np.ndarray]:
    shapes = [(rows // merge, columns // merge) for _, rows, columns in sizes]
    parts = np.split(weights, np.cumsum([rows * columns for rows, columns in shapes])[:-1])
    return [part.reshape(shape) for part, shape in zip(parts, shapes)]


def _idefics(row: np.ndarray, ids: np.ndarray, is_image: np.ndarray, tokenizer: Any) -> list[np.ndarray]:
    """Square tiles, each behind a marker of its place, and then the whole picture as one more."""
    grids, tiles = [], {}
    for start, end in np.flatnonzero(np.diff(is_image, prepend=False, append=False)).reshape(-1, 2):
        square = row[start:end].reshape(math.isqrt(end - start), -1)
        place = re.search(r"<row_(\d+)_col_(\d+)>$", tokenizer.decode(ids[max(start - 16, 0) : start]))
        if place:
            tiles.setdefault(place[1], []).append(square)
        else:
            mosaic = np.block(list(tiles.values())) if tiles else 0 * square
            grids.append(mosaic + resampled(square, mosaic.shape))
            tiles = {}
    return grids


def _llava(weights: np.ndarray, inputs: Any, processor: Any, size: Sequence[int] | None) -> list[np.ndarray]:
    """A square of the picture. LLaVA-NeXT adds rows of finer patches, each of which ends in a line break."""
    pictures, images = inputs["pixel_values"], processor.image_processor
    if "image_sizes" in inputs:
        size = inputs["image_sizes"][0].tolist()[::-1]
    crops = "image_sizes" not in inputs and getattr(images, "do_center_crop", False)
    if crops and size is None:
        raise NavLensError("This model crops its pictures. Give their image_size, as width and height.")
    aspect, grids = size[0] / size[1] if size else 1.0, []
    for own in np.split(weights, len(pictures)):
        side = math.isqrt(len(own))
        if "image_sizes" in inputs:
            tokens_a_tile = getattr(processor, "num_image_tokens", None)
            side = math.isqrt(tokens_a_tile) if tokens_a_tile else pictures.shape[-1] // processor.patch_size
        square, rest = own[: side * side].reshape(side, side), own[side * side :]
        if len(rest) > 1:
            heights = [height for height in range(1, len(rest)) if len(rest) % height == 0]
            height = min(heights, key=lambda rows: abs((len(rest) / rows - 1) / rows - aspect))
            fine = rest.reshape(height, -1)[:, :-1]
            square = fine + resampled(square, fine.shape)
        elif crops and not getattr(images, "do_pad", False):
            covers = min(aspect, 1), min(1 / aspect, 1)
            square = resampled(square, [round(side / share) for share in covers], covers)
        elif crops:  # padded to a square first, so the picture is its middle
            shape = [round(side * share) for share in (min(1 / aspect, 1), min(aspect, 1))]
            square = resampled(square, shape, (max(aspect, 1), max(1 / aspect, 1)))
        grids.append(square)
    return grids


def _words(weights: np.ndarray, ids: list[int], tokenizer: Any, instruction: str) -> np.ndarray:
    """Tokens are matched to words by their characters without white space, which tokenizers differ on."""

    @lru_cache(maxsize=None)
    def letters(tokens: int) -> str:
        return "".join(tokenizer.decode(ids[:tokens]).split())

    def tokens_up_to(characters: int) -> int:
        low, high = 0, len(ids)
        while low < high:
            middle = (low + high) // 2
            reaches = letters(middle).startswith(prompt[:characters])
            low, high = (low, middle) if reaches else (middle + 1, high)
        return low

    words, prompt = instruction.split(), letters(len(ids))
    start = prompt.rfind("".join(words))
    if start < 0:
        raise NavLensError("The prompt does not hold that instruction. Give the words as they are in it.")
    ends = [tokens_up_to(start + int(end)) for end in np.cumsum([0, *map(len, words)])]
    return np.array([weights[a:b].sum() for a, b in zip(ends, ends[1:])], np.float32)
