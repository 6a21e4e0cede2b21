"""The browser studio: a local server around the real engine, and its page in `web/`.

An edit comes in through `server` and `tabs` to the `workbench`. There `edits` makes the least
change to the `document`'s text, by way of `layout` and `statements`, and `reading` makes an effect
of that. The `stage` plays it on a thread of its own, and its `snapshots` go back to the tabs.
"""

from motes.app.studio.server import serve

__all__ = ["serve"]
