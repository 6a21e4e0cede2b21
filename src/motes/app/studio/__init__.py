"""The browser studio: a local server around the real engine, and its page in `web/`."""

from motes.app.studio.server import serve

__all__ = ["serve"]
