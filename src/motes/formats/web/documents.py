"""The script and the page that hold an effect and its player."""

import json
import re
from base64 import b64encode
from functools import cache
from hashlib import sha256
from html import escape
from importlib.resources import files
from io import BytesIO

from PIL import Image
from rjsmin import jsmin

from motes.engine.simulation import Simulation
from motes.formats.sizes import fitted
from motes.formats.web.bundle import bundle_of
from motes.formats.web.media import data_url, media_of
from motes.model.effect import Effect
from motes.raster.renderer import Renderer

_IMPORT = re.compile(r'^import \{[^}]*\} from "\./(\w+)\.mjs";\n', re.MULTILINE)
_EXPORT = re.compile("^export ", re.MULTILINE)
_POSTER_SIDE, _POSTER_QUALITY = 640, 35
_POSTER_DIVISOR = 150
"""Few will see the poster, so it may take only this fraction of the script's size."""
_POSTER_SHARE, _LATEST_POSTER = 0.4, 3.0
"""A still shows this share of the duration, or so many seconds if that is sooner."""

_PAGE = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{title}</title>
<meta name="description" content="{description}">
<link rel="icon" href="data:,">
<style>
html {{ background: #000 }}
motes-effect, img {{ position: fixed; inset: 0; width: 100%; height: 100%; object-fit: contain }}
</style>
<motes-effect controls repeat><img alt="{description}" src="{poster}"></motes-effect>
<script>
{script}</script>
</html>
"""


def script_of(effect: Effect, name: str) -> str:
    """A classic script that registers the effect under that name. It is safe inside a page too."""
    player, (width, height) = player_source(), effect.canvas or (16, 9)
    entry = {
        "name": name,
        "description": effect.description,
        "aspect": width / height,
        "stillTime": _still_time(effect),
        "player": sha256(player.encode()).hexdigest()[:16],
        "bundle": [b64encode(part).decode() for part in bundle_of(effect)],
    }
    with effect.locating():
        entry |= {"media": media} if (media := media_of(effect)) else {}
    has_events = any(
        getattr(x, "event", "") for each in effect.emitters.values() for x in each.rules
    )
    extras = {"collectEvents": "events"} if has_events else {}
    extras |= {"mediaFor": "media"} if media else {}
    source = player + "".join(map(player_source, extras.values()))
    data = json.dumps(entry, separators=(",", ":")).replace("<", "\\u003c")
    given = f"{{...{data},extras:{{{','.join(extras)}}}}}"
    return f'(() => {{\n"use strict";\n{source}\nregister({given});\n}})();\n'


def page_of(effect: Effect, name: str, still: Image.Image | None = None) -> str:
    """A page that the effect fills. Where it cannot play, that shows its `still_of`."""
    script = script_of(effect, name)
    poster = _poster(still or still_of(effect), len(script) // _POSTER_DIVISOR)
    return _PAGE.format(
        title=escape(name),
        description=escape(effect.description or name),
        poster=data_url("image/webp", poster),
        script=script,
    )


def still_of(effect: Effect) -> Image.Image:
    size, sim = fitted(effect.canvas or (16, 9), (_POSTER_SIDE, _POSTER_SIDE)), Simulation(effect)
    sim.advance(_still_time(effect))
    return Image.fromarray(Renderer(size).draw(sim)).convert("RGB")


def _poster(still: Image.Image, max_bytes: int) -> bytes:
    """The picture as WebP, shrunk until it is small enough."""
    picture = still.copy()
    while True:
        picture.save(file := BytesIO(), "WEBP", quality=_POSTER_QUALITY, method=6)
        if file.tell() <= max_bytes:
            return file.getvalue()
        picture.thumbnail((max(picture.size) * 0.85,) * 2)


def _still_time(effect: Effect) -> float:
    return min(_POSTER_SHARE * effect.duration, _LATEST_POSTER)


@cache
def player_source(module: str = "element") -> str:
    """One of the player's modules as a script, after those that it imports, made small."""
    joined: dict[str, str] = {}

    def add(name: str) -> None:
        if name not in joined:
            text = files(__package__).joinpath("player", f"{name}.mjs").read_text("utf-8")
            for imported in _IMPORT.findall(text):
                add(imported)
            joined[name] = _EXPORT.sub("", _IMPORT.sub("", text))

    add(module)
    return _with_short_private_names(jsmin("".join(joined.values())))


def _with_short_private_names(source: str) -> str:
    """Nothing outside a class can name `#such` a member, so renaming it is safe."""
    names = dict.fromkeys(re.findall(r"\.(#\w+)", source))
    short = {name: f"#{chr(97 + n % 26)}{n // 26 or ''}" for n, name in enumerate(names)}
    return re.sub(r"#\w+", lambda found: short.get(found[0], found[0]), source)
