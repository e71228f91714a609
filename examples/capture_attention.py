"""Records what SmolVLM attends to: python examples/capture_attention.py OUT.mcap A.jpg ..."""

# pyright: reportMissingImports=false

import sys
from typing import Any

from navlens.recordings import Recorder, capture_attention
from PIL import Image
from transformers import AutoModelForImageTextToText, AutoProcessor

MODEL, INSTRUCTION = "HuggingFaceTB/SmolVLM-256M-Instruct", "Say which way leads to the door"

processor = AutoProcessor.from_pretrained(MODEL, do_image_splitting=False)
model: Any = AutoModelForImageTextToText.from_pretrained(MODEL)
chat = [{"role": "user", "content": [{"type": "image"}, {"type": "text", "text": INSTRUCTION}]}]
prompt = processor.apply_chat_template(chat, add_generation_prompt=True)

with Recorder(sys.argv[1], INSTRUCTION, agent=MODEL) as recorder:
    for picture in map(Image.open, sys.argv[2:]):
        inputs = processor(text=prompt, images=[picture], return_tensors="pt")
        with capture_attention(model) as attention:
            tokens = model.generate(**inputs, max_new_tokens=8)
        reply = processor.decode(tokens[0, inputs["input_ids"].shape[1] :], skip_special_tokens=True)
        recorder.step(rgb=picture, reply=reply, **attention.layers(inputs, processor, INSTRUCTION))
