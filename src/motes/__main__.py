"""`python -m motes` is the `motes` command."""

from motes.app.cli import main

if __name__ == "__main__":
    raise SystemExit(main())
