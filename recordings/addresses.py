"""Network addresses, as they may be shown and stored."""

import re


def without_secrets(address: str) -> str:
    """Without its user, its query, and any password in its path, where some cameras take it."""
    public = re.sub(r"(?<=://).*@", "", address).partition("?")[0]
    return re.sub(r"(pass(?:word|wd)?|pwd)=[^&/]*", r"\1=…", public, flags=re.IGNORECASE)
