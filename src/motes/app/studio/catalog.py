"""What the page is told once: the schema, the presets, the gallery and the kinds of file."""

from motes.app.studio.folder import Folder
from motes.app.studio.json_data import to_json
from motes.app.studio.uploads import KINDS, MAX_BYTES
from motes.model import gallery, presets
from motes.model.schema import schema


def catalog(folder: Folder) -> dict[str, object]:
    return {
        "schema": to_json(schema()),
        "presets": presets.names(),
        "gallery": [
            {"name": name, "description": gallery.description_of(name)} for name in gallery.names()
        ],
        "kinds": KINDS,
        "maxUploadBytes": MAX_BYTES,
        "folder": str(folder.root),
    }
