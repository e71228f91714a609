"""A vision-language model from transformers, asked for the next action with no training."""

import threading
from collections import deque
from functools import lru_cache
from typing import Any

import numpy as np
import torch
from PIL import Image
from transformers import AutoModelForImageTextToText, AutoProcessor
from transformers.utils import logging

from ...recordings.attention import capture_attention
from ...recordings.errors import NavLensError
from ...recordings.schema import Action, Observation
from ..devices import device, dtype

QUESTION = (
    "You are a robot, and the last picture is what you see now. Your task: {instruction}\n"
    "What is your next move? Answer with one word: forward, left, right or stop."
)
MOST_FRAMES = 16
_running = threading.Lock()  # tabs share the model, and a capture hooks all of it


class PromptedModel:
    """Its probabilities are those of the answer's first token, among the four words."""

    def __init__(self, model: str, frames: str = "1", **unknown: str) -> None:
        if unknown or not (frames.isdecimal() and 1 <= int(frames) <= MOST_FRAMES):
            raise NavLensError(f"An hf: agent has one setting: frames, from 1 to {MOST_FRAMES}.")
        self._processor, self._model = _load(model)
        self._frames: deque[Image.Image] = deque(maxlen=int(frames))
        self._answers = [_first_tokens(self._processor.tokenizer, action.name) for action in Action]
        self.reset()

    def reset(self) -> None:
        self._frames.clear()
        self._step = -1

    @torch.no_grad()
    def act(self, observation: Observation) -> dict[str, Any]:
        self._frames.append(Image.fromarray(observation.rgb))
        self._step += 1
        processor, frames, words = self._processor, [*self._frames], observation.instruction
        question = {"type": "text", "text": QUESTION.format(instruction=words)}
        content = [{"type": "image"}] * len(frames) + [question]
        if special := next((x for x in processor.tokenizer.get_added_vocab() if x in words), None):
            raise NavLensError(
                f"{special} is a control token of this model. Leave it out of the instruction."
            )
        prompt = processor.apply_chat_template(
            [{"role": "user", "content": content}], add_generation_prompt=True
        )
        with _running, capture_attention(self._model) as capture:
            inputs = processor(text=[prompt], images=[frames], return_tensors="pt").to(device(), dtype())
            odds = self._model(**inputs, logits_to_keep=1).logits[0, -1].float().softmax(-1).cpu()
        on_answers = np.array([float(odds[tokens].sum()) for tokens in self._answers])
        left = self._step - len(frames)  # the frame that has just left the prompt
        return capture.layers(inputs, processor, words, image_size=frames[0].size) | {
            "action_probs": on_answers / on_answers.sum(),
            "reply": processor.tokenizer.decode(odds.argmax()).strip(),
            "kept": {left: False} if left >= 0 else None,
            "scalars": {"probability of any action word": on_answers.sum()},
        }


def _first_tokens(tokenizer: Any, word: str) -> list[int]:
    spellings = [space + each for each in (word.lower(), word.capitalize()) for space in ("", " ")]
    firsts = {tokenizer.encode(each, add_special_tokens=False)[0] for each in spellings}
    return sorted(token for token in firsts if tokenizer.decode(token).strip())


@lru_cache(maxsize=1)
def _load(name: str) -> tuple[Any, Any]:
    logging.disable_progress_bar()
    try:
        processor = AutoProcessor.from_pretrained(name, trust_remote_code=False)
        model = AutoModelForImageTextToText.from_pretrained(
            name, dtype=dtype(), attn_implementation="sdpa", trust_remote_code=False, use_safetensors=True
        )
    except (OSError, ValueError, ImportError) as error:
        raise NavLensError(
            f"{name} cannot be loaded as an image-text-to-text model: {' '.join(str(error).split())[:200]} "
            "Name one on Hugging Face, such as hf:HuggingFaceTB/SmolVLM-256M-Instruct, or its folder."
        ) from error
    if hasattr(processor.image_processor, "do_image_splitting"):
        # 17 tiles of a small frame show no more than one.
        processor.image_processor.do_image_splitting = False
    return processor, model.to(device())  # pyright: ignore[reportArgumentType]
