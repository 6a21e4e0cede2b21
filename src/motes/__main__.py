"""`python -m motes` is the `motes` command."""

import os
import sys

if __name__ == "__main__":
    # Python looks in the current folder first, where a downloaded effect may have brought code.
    if not sys.flags.safe_path and sys.path[0] == os.getcwd():
        del sys.path[0]

    from motes.app.cli import main

    raise SystemExit(main())
