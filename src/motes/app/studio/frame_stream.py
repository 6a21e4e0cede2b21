"""One tab's frames. Each is the length of its header, the header as JSON, and the picture."""

import json
from io import BytesIO
from time import perf_counter

import numpy as np
from PIL import Image

from motes.app.live.player import Player
from motes.app.live.viewport import LiveViewport
from motes.app.studio.json_data import to_json
from motes.assets.cache import stamp
from motes.raster.projection import camera_projection

_SMOOTHING = 0.15
_BRIEF_SECONDS = 0.5
"""A picture that is empty for less than this, or for less than one run, gets no notice."""
_DENSE_PIXELS = 1_500_000
"""A larger picture is on a dense screen, where colour at half the resolution does not show."""


class FrameStream:
    """A tab's viewport, its newest frame, and the running averages of its timings."""

    def __init__(self, player: Player) -> None:
        self.viewport = LiveViewport()
        self.frame: bytes | None = None
        self.is_wanted = False
        """Whether the tab is ready for another frame."""
        self.seeks = self._finished_seeks = 0
        """How many seeks the tab has asked for, and how many the player has finished."""
        self._player = player
        self._timings = np.array([0.0, 0.0, 1 / 60])
        self._taken_at = self._filled_at = perf_counter()

    def encode(self, pixels: np.ndarray, shared: dict[str, object]) -> None:
        """Makes this the newest frame. `shared` is the part of the header that all tabs get."""
        header = json.dumps({**shared, **self._timed(), **self._described(pixels)}).encode()
        picture = _encoded(pixels, is_exact=self._player.is_at_rest(self.viewport))
        self.frame = b"".join([len(header).to_bytes(4), header, picture])

    def _timed(self) -> dict[str, float]:
        player, before, self._taken_at = self._player, self._taken_at, perf_counter()
        timings = [player.simulate_seconds, self.viewport.draw_seconds, self._taken_at - before]
        # A frame that waited for the compiler should not linger in the averages.
        usual = np.minimum(timings, 4 * self._timings + 0.01)
        self._timings += (usual - self._timings) * _SMOOTHING
        simulate, draw, interval = self._timings.tolist()
        return {"simulate": 1000 * simulate, "draw": 1000 * draw, "fps": 1 / max(interval, 1e-3)}

    def _described(self, pixels: np.ndarray) -> dict[str, object]:
        player, file = self._player, self._player.soundtrack
        if not player.playback.is_seeking:
            self._finished_seeks = self.seeks
        return {
            "seeks": self._finished_seeks,
            "time": player.playback.shown_time(player.repeats),
            "sound": f"{hash((stamp(file), player.effect.duration)):x}" if file else "",
            "duration": player.effect.duration,
            "isPlaying": player.is_playing,
            "repeats": player.repeats,
            "camera": self._camera(),
            "isViewMoved": player.is_view_moved,
            "counts": player.playback.counts(),
            "size": pixels.shape[1::-1],
            "scale": pixels.shape[1] / self.viewport.size_for(player.effect)[0],
            "notice": self._notice(),
        }

    def _camera(self) -> dict[str, object] | None:
        """The camera's fields, and its axes and focal length for a picture that is 1 high."""
        if (camera := self.viewport.camera) is None:
            return None
        seen = camera_projection((1, 1), camera)
        axes = {"right": seen.right, "down": seen.down, "forward": seen.forward}
        return {"fields": to_json(camera._asdict()), "focal": seen.focal, **axes}

    def _notice(self) -> str:
        player = self._player
        has_looks = any(emitter.look for emitter in player.effect.emitters.values())
        reason = self.viewport.why_empty() if has_looks and not player.problem else ""
        if not reason:
            self._filled_at = self._taken_at
        is_lasting = self._taken_at - self._filled_at > max(_BRIEF_SECONDS, player.effect.duration)
        return reason if is_lasting or not player.is_playing else ""


def _encoded(pixels: np.ndarray, is_exact: bool) -> bytes:
    """JPEG keeps up with motion. A picture that will stay is sent without loss."""
    picture = Image.frombuffer("RGBX", pixels.shape[1::-1], pixels, "raw", "RGBX", 0, 1)
    file = BytesIO()
    if is_exact:
        picture.convert("RGB").save(file, "BMP")
    else:
        is_dense = picture.width * picture.height > _DENSE_PIXELS
        picture.save(file, "JPEG", quality=92, subsampling="4:2:0" if is_dense else "4:4:4")
    return file.getvalue()
