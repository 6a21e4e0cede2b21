"""Which motes this is: its version, and a digest of its source."""

from functools import cache

VERSION = "1.1.0"


@cache
def package_digest() -> str:
    """A digest of the version and of every source file. Cached machine code is filed under it."""
    from hashlib import sha256
    from pathlib import Path

    digest, root = sha256(VERSION.encode()), Path(__file__).parents[1]
    for file in sorted(root.rglob("*.py")):
        digest.update(file.relative_to(root).as_posix().encode() + b"\0" + file.read_bytes())
    return digest.hexdigest()
