"""Tiny models of the real classes, with random weights, saved as the hub would have them."""

from functools import cache

import pytest
import torch
import transformers as tf
from navlens.agent import PRECISION_VARIABLE, encoders, loading
from navlens.agent.checkpoint import load_checkpoint, save_checkpoint
from navlens.agent.vlm.model import QWEN
from navlens.episodes.loop import Episode
from navlens.episodes.scoring import ExpertAgent
from navlens.sim.loading import load_scene
from navlens.sim.simulator import Simulator
from tokenizers import Tokenizer, models, pre_tokenizers

SPECIAL = [
    *("<|im_start|>", "<|im_end|>", "<end_of_utterance>", "<fake_token_around_image>", "<global-img>"),
    *(QWEN.opener, QWEN.closer, "<image>"),
]
IMAGE = 256 + SPECIAL.index("<image>")
LAYERS = {"hidden_size": 32, "intermediate_size": 64, "num_hidden_layers": 2, "num_attention_heads": 2}
TEXT = LAYERS | {"vocab_size": 256 + len(SPECIAL), "num_key_value_heads": 1, "initializer_range": 0.2}
TEXT |= dict.fromkeys(("bos_token_id", "eos_token_id", "pad_token_id"), 0)


def qwen():
    rope = {"rope_type": "default", "rope_theta": 1e4, "mrope_section": [2, 3, 3]}
    config = tf.Qwen2VLConfig(
        text_config=TEXT | {"rope_parameters": rope},
        vision_config={"depth": 1, "embed_dim": 16, "hidden_size": 32, "num_heads": 2},
        image_token_id=IMAGE,
        vision_start_token_id=256 + SPECIAL.index(QWEN.opener),
    )
    return tf.Qwen2VLForConditionalGeneration(config), tf.Qwen2VLImageProcessorPil()


def smolvlm():
    config = tf.Idefics3Config(
        text_config=TEXT | {"model_type": "llama"},
        vision_config=LAYERS | {"image_size": 64, "patch_size": 8},
        image_token_id=IMAGE,
        pad_token_id=0,
    )
    size = {"longest_edge": 64}
    images = tf.Idefics3ImageProcessorPil(size=size, max_image_size=size, do_image_splitting=False)
    return tf.Idefics3ForConditionalGeneration(config), images


def clip():
    return [
        tf.CLIPModel(
            tf.CLIPConfig(text_config=TEXT, vision_config=LAYERS | {"image_size": 64, "patch_size": 16})
        )
    ]


def llama():
    return [tf.LlamaForCausalLM(tf.LlamaConfig(**TEXT))]


@pytest.fixture(scope="session")
def tiny(tmp_path_factory):
    """Each family's folder, by name."""
    alphabet = sorted(pre_tokenizers.ByteLevel.alphabet())
    tokenizer = Tokenizer(models.BPE({letter: index for index, letter in enumerate(alphabet)}, []))
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.add_special_tokens(SPECIAL)
    folders = {}
    for make in (qwen, smolvlm, clip, llama):
        torch.manual_seed(0)
        folders[make.__name__] = folder = str(tmp_path_factory.mktemp(make.__name__))
        for part in (*make(), tf.TokenizersBackend(tokenizer_object=tokenizer)):
            part.save_pretrained(folder)
    return folders


@pytest.fixture(scope="module", autouse=True)
def full_precision():
    """So that two ways to the same numbers agree closely. The shared encoder is loaded in one precision."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv(PRECISION_VARIABLE, "fp32")
        patch.setattr(encoders, "_image_model", cache(encoders._image_model.__wrapped__))
        patch.setattr(encoders, "_text_model", cache(encoders._text_model.__wrapped__))
        patch.setattr(loading, "_load", cache(loading._load.__wrapped__))
        yield


@pytest.fixture
def reloaded(tmp_path):
    def reload(model):
        save_checkpoint(model, tmp_path / "weights")
        return load_checkpoint(tmp_path / "weights")

    return reload


@pytest.fixture(scope="session")
def lesson(tmp_path_factory):
    """A recording of the expert, of a few steps."""
    simulator, path = Simulator(load_scene("home:0")), tmp_path_factory.mktemp("lessons") / "0.mcap"
    points, start = simulator.walkable.points, simulator.truth().position
    goal = points[abs(simulator.walkable.field(start).distances_m - 1.5).argmin()]
    with Episode(simulator, ExpertAgent(simulator, goal), path, max_steps=6) as episode:
        episode.instruct("Walk on")
        while not episode.stop_reason:
            episode.step()
    return episode.recording
