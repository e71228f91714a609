"""The pretrained encoders' files, fetched once from Hugging Face. No torch."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

from huggingface_hub import hf_hub_download, snapshot_download, try_to_load_from_cache
from huggingface_hub.errors import LocalEntryNotFoundError
from tqdm import tqdm

from ..recordings.errors import NavLensError

IMAGE_ENCODER = "facebook/dinov2-small"
TEXT_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
WEIGHTS = "model.safetensors"
MODEL_FILES = ["*.json", "*.safetensors", "*.jinja", "*.txt", "*.model"]
FILES = {
    IMAGE_ENCODER: ("config.json", WEIGHTS),
    TEXT_ENCODER: ("config.json", "tokenizer.json", WEIGHTS),
}


def encoders_ready() -> bool:
    cached = (try_to_load_from_cache(model, name) for model, names in FILES.items() for name in names)
    return all(isinstance(path, str) for path in cached)


def encoder_folder(model: str) -> Path:
    """Where a model's files are. Only the first call on a machine uses the network."""
    download_encoders()
    return Path(hf_hub_download(model, WEIGHTS, local_files_only=True)).parent


def download_encoders(progress: Callable[[float], None] | None = None) -> None:
    """Fetch what is missing (180 MB), reporting the share done to `progress`, or else on standard error."""
    if encoders_ready():
        return
    for done, (model, names) in enumerate(FILES.items()):
        for name in names:
            bar = _reporter(progress, done) if progress and name == WEIGHTS else None
            try:
                hf_hub_download(model, name, tqdm_class=bar)
            except Exception as error:  # the hub lets its HTTP client's own errors through
                raise NavLensError(
                    f"The agent needs {model}, which could not be downloaded from huggingface.co "
                    f"({type(error).__name__}). Check the connection and try again, or set HF_HOME to a "
                    "cache that holds it. Recordings open without it."
                ) from error


def model_folder(name: str) -> Path:
    """A folder as it is, or a model's from Hugging Face, which is fetched once."""
    if Path(name).expanduser().is_dir():
        return Path(name).expanduser()
    if name in FILES:
        return encoder_folder(name)
    fetch = partial(snapshot_download, name, allow_patterns=MODEL_FILES, ignore_patterns="*/*")
    try:
        with suppress(LocalEntryNotFoundError):
            return Path(fetch(local_files_only=True))
        return Path(fetch())
    except Exception as error:  # as above
        raise NavLensError(
            f"{name} is no folder, and could not be downloaded. Check the name and the connection to "
            "huggingface.co, or copy that model from there and name its folder."
        ) from error


def _reporter(progress: Callable[[float], None], models_done: int) -> type[tqdm]:
    class Reporter(tqdm):
        def display(self, msg: str | None = None, pos: int | None = None) -> None:
            progress((models_done + self.n / (self.total or float("inf"))) / len(FILES))

    return Reporter
