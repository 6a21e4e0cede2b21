"""What a notebook shows: an effect playing, and a simulation's current frame."""

from base64 import b64encode
from html import escape
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image

from motes.app.render import render
from motes.base.errors import EffectError
from motes.engine.simulation import Simulation
from motes.engine.view import view_of
from motes.formats.sizes import shrunk_to_fit
from motes.formats.web.bundle import is_playable
from motes.formats.web.documents import page_of, still_of
from motes.formats.web.media import data_url
from motes.model.effect import Effect
from motes.raster.renderer import Renderer

_SIZE = (640, 360)
_LARGEST_CANVAS = (640, 480)
_FPS = 30
_LONGEST_SECONDS = 10
"""The clip is stored in the notebook, so only the start of a long effect is shown."""


def show_effect(effect: Effect) -> dict[str, str]:
    """The web player with the effect inside it, or a clip of one that needs Python."""
    if not is_playable(effect):
        return _show_clip(effect)
    try:
        still = still_of(effect)
        page = page_of(effect, "effect", still)
    except EffectError as error:
        return _refusal(error)
    # A frame keeps the notebook's styles and scripts apart from the player's.
    width, height = _size_of(effect)
    style = f"width: {width}px; max-width: 100%; aspect-ratio: {width} / {height}; border: 0"
    frame = f'<iframe sandbox="allow-scripts" style="{style}" srcdoc="{escape(page)}"></iframe>'
    # An untrusted notebook shows the picture.
    return {"text/html": frame, "image/png": _png(still)}


def _show_clip(effect: Effect) -> dict[str, str]:
    size = _size_of(effect)
    try:
        with TemporaryDirectory() as folder:
            clip = Path(folder, "effect.mp4")
            seconds = min(effect.duration, _LONGEST_SECONDS)
            render(effect, clip, size=size, fps=_FPS, duration=seconds)
            source = data_url("video/mp4", clip.read_bytes())
    except EffectError as error:
        return _refusal(error)
    video = f'<video src="{source}" width="{size[0]}" autoplay loop muted playsinline controls>'
    return {"text/html": f"{video}</video>"}


def show_simulation(sim: Simulation) -> dict[str, str]:
    try:
        pixels = Renderer(_size_of(view_of(sim).effect)).draw(sim)
    except EffectError as error:
        return _refusal(error)
    return {"image/png": _png(Image.fromarray(pixels).convert("RGB"))}


def _png(picture: Image.Image) -> str:
    picture.save(file := BytesIO(), "PNG")
    return b64encode(file.getvalue()).decode()


def _size_of(effect: Effect) -> tuple[int, int]:
    if effect.canvas is None:
        return _SIZE
    width, height = shrunk_to_fit(effect.canvas, _LARGEST_CANVAS)
    return width + width % 2, height + height % 2  # Video has even sides.


def _refusal(error: EffectError) -> dict[str, str]:
    """An error as plain text. Raising it from a display hook would show a traceback."""
    return {"text/plain": f"EffectError: {error}"}
