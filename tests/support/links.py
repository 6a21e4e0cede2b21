"""Links between files, where the system allows them."""

import os

import pytest


def symlink(link, target):
    """Skips the test where links need a privilege, as on Windows, or are ignored, as in Wine."""
    try:
        os.symlink(target, link, target_is_directory=os.path.isdir(target))
    except OSError:
        pytest.skip("symbolic links are not allowed here")
    if not os.path.islink(link):
        pytest.skip("symbolic links are not supported here")
