"""Writers of images, animations and video. A format's library is imported only when chosen."""

from pathlib import Path
from pkgutil import resolve_name

from motes.base.errors import EffectError
from motes.base.numbered import numbered
from motes.formats.pictures.writer import Footage, Writer

WRITERS = {
    ".mp4": "video:Mp4Writer",
    ".webm": "video:WebmWriter",
    ".mov": "video:ProresWriter",
    ".gif": "gif:GifWriter",
    ".webp": "webp:WebpWriter",
    ".apng": "png:ApngWriter",
    ".png": "png:PngWriter",
    ".exr": "exr:ExrWriter",
}
_SINGLE_PICTURES = (".png", ".exr")


def writer_for(path: Path, footage: Footage, sheet: bool = False) -> Writer:
    """The writer that a path asks for. Its suffix is one of `WRITERS`."""
    suffix, is_sequence = path.suffix.lower(), numbered(path) is not None
    if sheet and (suffix != ".png" or is_sequence):
        raise EffectError("a sprite sheet is one .png file", file=path)
    if is_sequence and suffix not in _SINGLE_PICTURES:
        raise EffectError("# stands for a frame's number, in .png or .exr files only", file=path)
    if suffix in _SINGLE_PICTURES and footage.count > 1 and not (sheet or is_sequence):
        others = ", --sheet for a sprite sheet, or .apng for an animation" * (suffix == ".png")
        raise EffectError(
            f"holds one picture, but there are {footage.count} frames. Use "
            f'"{path.stem}/####{suffix}" for a sequence, --time SECONDS for a still{others}.',
            file=path,
        )
    name = "sheet:SheetWriter" if sheet else WRITERS[suffix]
    writer: Writer = resolve_name(f"{__name__}.{name}")(footage)
    return writer
