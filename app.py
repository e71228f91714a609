"""`python app.py` is the same program as `navlens`."""

import sys
from importlib.util import find_spec

if __name__ == "__main__":
    if find_spec("navlens") is None:
        sys.exit(
            "NavLens is not installed for this Python. Start it with ./run, or `pip install -e .` first."
        )
    from navlens.app.cli import main  # pyright: ignore[reportMissingImports]

    main()
