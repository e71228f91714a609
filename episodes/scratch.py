"""Temporary folders that outlive no process, however it ends."""

import secrets
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import gettempdir

# The pause lets the workers of a killed driver end first.
_SWEEP = "import shutil, sys, time; sys.stdin.read(); time.sleep(1); shutil.rmtree(sys.argv[1], True)"


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """If this process is killed, another that waits for just that removes the folder."""
    folder = Path(gettempdir(), f"navlens-{secrets.token_hex(8)}")
    command = [sys.executable, "-I", "-S", "-c", _SWEEP, folder]
    with subprocess.Popen(command, stdin=subprocess.PIPE, start_new_session=True) as sweeper:
        try:
            folder.mkdir(0o700)
            yield folder
        finally:
            shutil.rmtree(folder, ignore_errors=True)
            sweeper.kill()
