"""What a name says of its footage. The app asks this before it needs a video library."""

import re

SCHEMES = ("rtsp", "rtsps", "http", "https")
VIDEO_SUFFIXES = (".mp4", ".mov", ".m4v", ".mkv", ".webm", ".avi", ".gif", ".mpg", ".mts", ".flv", ".wmv")


def is_address(text: str) -> bool:
    """Whether this names a camera of this machine's, or a stream on the network."""
    return bool(re.match(rf"camera:|({'|'.join(SCHEMES)})://", text.lower()))
