"""A GIF as frames that can be scrubbed, which a browser cannot do."""

import io
import threading
from pathlib import Path

from PIL import Image

from ..recordings.errors import NavLensError
from .pictures import jpeg


class Gif:
    """Each frame is drawn over the last, so they are decoded in order, once, and only as far as is asked."""

    def __init__(self, path: Path) -> None:
        self._jpegs: list[bytes] = []
        self._lock = threading.Lock()
        try:
            self._image = Image.open(io.BytesIO(path.read_bytes()), formats=["GIF"])
            self._count: int = getattr(self._image, "n_frames", 1)
        except (OSError, IndexError, Image.DecompressionBombError) as error:
            raise NavLensError(f"{path.name} cannot be read as a GIF. Write it again.") from error

    def __len__(self) -> int:
        return self._count

    def jpeg(self, index: int) -> bytes:
        with self._lock:
            while len(self._jpegs) <= index:
                self._image.seek(len(self._jpegs))
                self._jpegs.append(jpeg(self._image.convert("RGB")))
            return self._jpegs[index]
