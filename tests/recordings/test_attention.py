"""Tiny random models of the real classes, with real processors."""

import numpy as np
import pytest
import torch
import transformers as hf
from navlens.recordings import NavLensError, attention_layers, capture_attention
from PIL import Image

SMOLVLM, INSTRUCTION = "HuggingFaceTB/SmolVLM-256M-Instruct", "Walk to the café's door"
TEXT = {"hidden_size": 32, "intermediate_size": 32, "num_hidden_layers": 2, "num_attention_heads": 4}
EYE = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
SIZE, SPOT = (336, 224), (0.66, 0.3)  # of the picture, and where its white square is


def tokenizer(*extra):
    loaded = hf.AutoTokenizer.from_pretrained(SMOLVLM)
    loaded.add_tokens(list(extra), special_tokens=True)
    return loaded


def text_config(words, **more):
    return TEXT | {"num_key_value_heads": 2, "vocab_size": len(words), "pad_token_id": 0} | more


def idefics(tiles):
    processor = hf.AutoProcessor.from_pretrained(
        SMOLVLM, do_image_splitting=tiles, size={"longest_edge": 1024}
    )
    config = hf.Idefics3Config(
        text_config=text_config(processor.tokenizer, model_type="llama"),
        vision_config=EYE | {"image_size": 512, "patch_size": 16},
        scale_factor=4,
        image_token_id=processor.image_token_id,
        pad_token_id=0,
    )
    return processor, hf.Idefics3ForConditionalGeneration(config), "<image>"


def llava(kind):
    words, eye = tokenizer(), EYE | {"model_type": "clip_vision_model", "image_size": 112, "patch_size": 14}
    sizes = {"size": {"shortest_edge": 112}, "crop_size": {"height": 112, "width": 112}}
    shared = {"patch_size": 14, "vision_feature_select_strategy": "default", "num_additional_image_tokens": 1}
    config = {"text_config": text_config(words, model_type="llama"), "vision_config": eye}
    config |= {"image_token_index": words.convert_tokens_to_ids("<image>"), "vision_feature_layer": -1}
    if kind == "next":
        pins = {"image_grid_pinpoints": [[224, 224]]}
        processor = hf.LlavaNextProcessor(hf.LlavaNextImageProcessorPil(**sizes, **pins), words, **shared)
        return (
            processor,
            hf.LlavaNextForConditionalGeneration(hf.LlavaNextConfig(**config, **pins)),
            "<image>",
        )
    processor = hf.LlavaProcessor(
        hf.LlavaImageProcessorPil(**sizes, do_pad=kind == "padded"), words, **shared
    )
    return processor, hf.LlavaForConditionalGeneration(hf.LlavaConfig(**config)), "<image>"


class QwenProcessor:
    """The real one cannot be made without torchvision, for its videos. This does its part for pictures."""

    image_token = "<|image_pad|>"

    def __init__(self):
        self.tokenizer, self.image_processor = tokenizer(self.image_token), hf.Qwen2VLImageProcessorPil()

    def __call__(self, text, images, return_tensors):
        pictures = self.image_processor(images, return_tensors=return_tensors)
        count = int(pictures["image_grid_thw"][0].prod()) // 4
        words = self.tokenizer(text.replace(self.image_token, self.image_token * count), return_tensors="pt")
        is_image = words["input_ids"] == self.tokenizer.convert_tokens_to_ids(self.image_token)
        return {**words, **pictures, "mm_token_type_ids": is_image.int()}


def qwen(_):
    processor = QwenProcessor()
    rope = {"rope_type": "default", "mrope_section": [1, 1, 2], "rope_theta": 1e4}
    config = hf.Qwen2VLConfig(
        text_config=text_config(processor.tokenizer, rope_parameters=rope, bos_token_id=1, eos_token_id=2),
        vision_config={"depth": 1, "embed_dim": 16, "num_heads": 2, "hidden_size": 32},
        image_token_id=processor.tokenizer.convert_tokens_to_ids(processor.image_token),
    )
    return processor, hf.Qwen2VLForConditionalGeneration(config), processor.image_token


CASES = {
    "idefics": (idefics, False, (8, 8)),
    "idefics in tiles": (idefics, True, (16, 16)),
    "qwen2-vl": (qwen, None, (8, 12)),
    "llava": (llava, "cropped", (8, 12)),
    "llava, padded": (llava, "padded", (5, 8)),
    "llava-next": (llava, "next", (10, 16)),
}


@pytest.fixture(scope="module", params=CASES)
def case(request):
    torch.manual_seed(0)
    build, kind, grid = CASES[request.param]
    processor, model, mark = build(kind)

    def inputs(is_spotted=False):
        picture = Image.new("RGB", SIZE)
        x, y = (round(share * side) for share, side in zip(SPOT, SIZE, strict=True))
        picture.paste("white", (x - 3, y - 3, x + 3, y + 3)) if is_spotted else None
        text = f"Look: {mark} then {mark} Task: {INSTRUCTION}. Answer:"
        return processor(text=text, images=[Image.new("RGB", SIZE), picture], return_tensors="pt")

    return processor, model.eval(), inputs, grid


@torch.no_grad()
def test_the_row_is_eager_modes_and_the_output_is_untouched(case):
    _, model, inputs, _ = case
    options = {
        "max_new_tokens": 3,
        "min_new_tokens": 3,
        "return_dict_in_generate": True,
        "output_logits": True,
    }
    plain = model.generate(**inputs(), **options)
    with capture_attention(model) as capture:
        watched = model.generate(**inputs(), **options)
    assert all(torch.equal(a, b) for a, b in zip(plain.logits, watched.logits, strict=True))
    model.set_attn_implementation("eager")
    try:
        with capture_attention(model) as nothing:
            eager = model.generate(**inputs(), **options, output_attentions=True)
    finally:
        model.set_attn_implementation("sdpa")
    for token in (0, 2):
        expected = torch.stack([layer[0, :, -1] for layer in eager.attentions[token]]).mean((0, 1))
        np.testing.assert_allclose(capture.row(token), expected, atol=1e-6)
    with pytest.raises(NavLensError, match="attn_implementation='sdpa'"):
        nothing.row()


@torch.no_grad()
def test_the_position_that_a_spot_changes_most_maps_back_to_that_spot(case):
    processor, model, inputs, grid = case
    black, spotted = (model(**inputs(each), output_hidden_states=True).hidden_states[0][0] for each in (0, 1))
    change = (black - spotted).norm(dim=-1) ** 4
    layers = attention_layers(change / change.sum(), inputs(), processor, image_size=SIZE, steps=[3, 9])
    assert layers["attention"][9].shape == grid and not layers["attention"][3].any()
    row, column = np.unravel_index(layers["attention"][9].argmax(), grid)
    assert abs(column + 0.5 - SPOT[0] * grid[1]) <= 1 and abs(row + 0.5 - SPOT[1] * grid[0]) <= 1


def test_each_word_gets_the_weight_of_its_own_tokens(case):
    processor, _, inputs, _ = case
    pieces = [processor.tokenizer.decode(each) for each in inputs()["input_ids"][0]]
    row = np.select([np.char.strip(pieces) == word for word in ("Walk", "door", "Task")], [0.1, 0.2, 0.4])
    layers = attention_layers(row, inputs(), processor, INSTRUCTION, image_size=SIZE)
    np.testing.assert_allclose(layers["word_attention"], [0.1, 0, 0, 0, 0.2])


def test_a_model_that_fails_leaves_no_hook_behind(case):
    _, model, _, _ = case
    with pytest.raises(IndexError), capture_attention(model):
        model.get_decoder()(input_ids=torch.tensor([[10**7]]))
    assert not model.get_decoder()._forward_pre_hooks and not torch.overrides.has_torch_function(
        [torch.ones(1)]
    )
