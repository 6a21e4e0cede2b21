"""What the page is told once: the schema, the presets, and the gallery with its thumbnails."""

from concurrent.futures import Future, ThreadPoolExecutor
from io import BytesIO
from typing import Any

from PIL import Image

from motes.app.sharpness import fitted
from motes.app.studio.folder import Folder
from motes.app.studio.plain import plain
from motes.engine.simulation import Simulation
from motes.model import gallery, presets
from motes.model.effect_file import read_effect
from motes.model.schema import schema
from motes.model.toml_reading import parse_toml
from motes.raster.renderer import Renderer

_THUMBNAIL_SIZE = (400, 225)
_LATEST_THUMBNAIL_SECOND = 2.0


def catalog(folder: Folder) -> dict[str, Any]:
    return {
        "schema": plain(schema()),
        "presets": presets.names(),
        "gallery": [{"name": name, "description": _description(name)} for name in gallery.names()],
        "folder": str(folder.root),
    }


def _description(name: str) -> str:
    return str(parse_toml(gallery.path_of(name).read_text("utf-8")).get("description", ""))


class Thumbnails:
    """Draws each scene when it is first asked for, one at a time so that the stage keeps a core."""

    def __init__(self) -> None:
        self._painter = ThreadPoolExecutor(1)
        self._pictures: dict[str, Future[bytes]] = {}

    def of(self, name: str) -> Future[bytes]:
        name = gallery.path_of(name).stem
        if name not in self._pictures or self._pictures[name].cancelled():
            self._pictures[name] = self._painter.submit(_thumbnail, name)
        return self._pictures[name]

    def close(self) -> None:
        self._painter.shutdown(wait=False, cancel_futures=True)


def _thumbnail(name: str) -> bytes:
    effect = read_effect(gallery.path_of(name))
    sim = Simulation(effect, threads=1)
    sim.seek(min(0.3 * effect.duration, _LATEST_THUMBNAIL_SECOND))
    size = fitted(effect.canvas or _THUMBNAIL_SIZE, _THUMBNAIL_SIZE)
    picture = BytesIO()
    Image.fromarray(Renderer(size).draw(sim)).convert("RGB").save(picture, "JPEG", quality=90)
    return picture.getvalue()
