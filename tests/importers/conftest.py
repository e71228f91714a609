import gzip
import json

import pytest


@pytest.fixture
def write(tmp_path):
    """Writes text, bytes or a JSON value under the test's folder, zipped if its name says so."""

    def write(name, content=b""):
        file = tmp_path / name
        file.parent.mkdir(parents=True, exist_ok=True)
        if not isinstance(content, bytes):
            content = (content if isinstance(content, str) else json.dumps(content)).encode()
        file.write_bytes(gzip.compress(content) if name.endswith(".gz") else content)
        return file

    return write
