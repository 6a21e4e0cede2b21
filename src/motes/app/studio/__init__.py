"""The browser studio: a local server around the real engine, and its page in `web/`.

An edit comes in through `server` and `tabs` to the `editor`. There `edits` makes the smallest
change to the `document`'s text with `toml_patcher`, and `parsing` makes an effect of the text. The
`render_thread` plays the effect, and a `frame_stream` packs each tab's frames. What the page only
reads, such as files, wireframes and waveforms, it fetches from `routes`.
"""

from motes.app.studio.server import serve

__all__ = ["serve"]
