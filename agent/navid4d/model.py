"""The encoder, the projector and the action decoder, and the order in which the decoder reads:

instruction  HISTORY  5 tokens a frame  CURRENT  the last one's RGB and depth tokens  ANSWER  actions or words
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self

import torch
from tokenizers import Tokenizer
from torch import Tensor, nn
from transformers import AutoModelForCausalLM, AutoTokenizer, LlamaConfig, LlamaForCausalLM

from ...recordings.schema import Action
from ..devices import to_device
from ..downloads import model_folder
from ..language import PADDING, Context, LanguageModel, Mark, padded
from ..pretrained import add_adapters, load_pretrained
from .config import Config
from .encoder import Encoder
from .projector import PAST_TOKENS, Projector

TOKENIZER = "tokenizer.json"


class Model(nn.Module):
    """`tokenizer` is the small language model's. A pretrained one brings its own."""

    def __init__(self, config: Config, tokenizer: Tokenizer | None = None) -> None:
        super().__init__()
        self.config, self.encoder = config, Encoder(config)
        if name := config.language_model:
            llama = load_pretrained(AutoModelForCausalLM, name, is_trained=not config.lora)
            if config.lora:
                add_adapters(llama.get_decoder(), config.lora)
            tokenizer = AutoTokenizer.from_pretrained(model_folder(name)).backend_tokenizer
        else:
            assert tokenizer is not None
            llama = _small_llama(config, tokenizer.get_vocab_size())
        assert tokenizer is not None
        self.language = LanguageModel(llama, tokenizer)
        self.projector = Projector(config, self.language.width)

    def describe(self, folder: Path) -> dict[str, Any]:
        if not self.config.language_model:
            self.language.tokenizer.save(str(folder / TOKENIZER), pretty=False)
        return {"agent": "navid4d", "model": self.config.model_dump()}

    @classmethod
    def described(cls, config: dict[str, Any], folder: Path) -> Self:
        parsed = Config.model_validate(config["model"])
        return cls(
            parsed,
            None if parsed.language_model else Tokenizer.from_buffer((folder / TOKENIZER).read_bytes()),
        )


class Viewing:
    """A batch of videos, each under its own prompt, as far as the decoder has watched them."""

    def __init__(self, model: Model, prompts: Sequence[Sequence[int]]) -> None:
        self._language, self._projector = language, projector = model.language, model.projector
        ids = padded([[*prompt, *language.added([Mark.HISTORY])] for prompt in prompts], on_left=True)
        self._context, self._prompt_length = Context(language, len(ids)), ids.shape[1]
        self.prompt_states = self._context.read(language.embed(ids), mask=ids != PADDING)
        self.queries = projector.former.instruct(self.prompt_states, ids != PADDING)
        self._turns = ids.new_zeros(len(ids), 1)

    def remember(self, features: Tensor, arrived_by: Tensor) -> tuple[Tensor, Tensor]:
        """Add (B, T, ...) frames to the history.

        Returns the (B, T, width) states at their context tokens, and the Q-Former's logits.
        """
        turned = (arrived_by == Action.LEFT).long() - (arrived_by == Action.RIGHT).long()
        self._turns = self._turns[:, -1:] + turned.cumsum(1)
        tokens, logits = self._projector.past(features, self.queries, arrived_by, self._turns)
        states = self._context.read(tokens.flatten(1, 2) * self._language.scale)
        return states[:, PAST_TOKENS - 1 :: PAST_TOKENS], logits

    def look(self, features: Tensor, steps: Tensor, answers: Tensor | None = None) -> tuple[Context, Tensor]:
        """Read (B, M, ...) frames in full, each behind its own step of the history, which stays as it is.

        Returns the B * M branches, and their states from CURRENT on. Training gives the (B * M, A) answers.
        """
        language = self._language
        tokens = self._projector.current(features, self.queries) * language.scale
        marks = language.embed(to_device(language.added([Mark.CURRENT, Mark.ANSWER])))
        before, behind = marks[:, None, None].expand(-1, len(tokens), -1, -1)
        said = [] if answers is None else [language.embed(answers[:, :-1])]
        branches = self._context.fork(self._prompt_length + PAST_TOKENS * (steps + 1))
        return branches, branches.read(torch.cat([before, tokens.to(marks.dtype), behind, *said], 1))


def _small_llama(config: Config, vocabulary: int) -> LlamaForCausalLM:
    sizes = {
        "vocab_size": vocabulary,
        "hidden_size": config.language_width,
        "intermediate_size": 2 * config.language_width,
        "num_hidden_layers": config.language_layers,
        "num_attention_heads": 4,
    }
    llama = LlamaForCausalLM(LlamaConfig.from_dict(sizes | {"initializer_range": 0.05}))
    nn.init.normal_(llama.model.embed_tokens.weight, std=0.3)
    return llama
