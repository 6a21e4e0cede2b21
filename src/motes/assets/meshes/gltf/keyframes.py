"""A glTF animation's channels, and their values at any time."""

from typing import NamedTuple

import numpy as np

from motes.assets.meshes.faces import cut_off
from motes.assets.meshes.gltf.document import GltfDocument, JsonObject
from motes.base.errors import EffectError, suggest
from motes.geometry.arrays import unit

_KINDS = {"translation": "VEC3", "rotation": "VEC4", "scale": "VEC3", "weights": "SCALAR"}


class Keyframes(NamedTuple):
    """One property of one node, over time."""

    times: np.ndarray
    values: np.ndarray
    """(times, width), or for a spline (times, 3, width): in-tangent, value and out-tangent."""
    interpolation: str
    is_rotation: bool

    def at(self, times: np.ndarray) -> np.ndarray:
        """Before the first key and after the last, it holds."""
        last = len(self.times) - 1
        before = (np.searchsorted(self.times, times, "right") - 1).clip(0, last)
        after = np.minimum(before + 1, last)
        span = (self.times[after] - self.times[before])[:, None]
        share = ((times - self.times[before])[:, None] / np.where(span > 0, span, np.inf)).clip(
            0, 1
        )
        a, b = self.values[before], self.values[after]
        if self.interpolation == "CUBICSPLINE":
            rest = 1 - share
            a = rest**2 * ((1 + 2 * share) * a[:, 1] + share * span * a[:, 2])
            a += share**2 * ((1 + 2 * rest) * b[:, 1] - rest * span * b[:, 0])
        elif self.interpolation != "STEP":
            a = _slerp(unit(a), unit(b), share) if self.is_rotation else a + (b - a) * share
        return unit(a) if self.is_rotation else a


def animation_names(document: GltfDocument) -> list[str]:
    return [str(each.get("name", "")) for each in document.json.get("animations", ())]


def channels_of(
    document: GltfDocument, which: str | int
) -> dict[tuple[int, str], Keyframes | None]:
    """By node and property. One that animates anything else is None."""
    animation, found = _chosen(document, which), {}
    for channel in animation["channels"]:
        node, path = channel["target"].get("node", -1), channel["target"]["path"]
        is_known = node >= 0 and path in _KINDS
        sampler = animation["samplers"][channel["sampler"]]
        found[node, path] = _keyframes(document, sampler, path) if is_known else None
    return found


def _chosen(document: GltfDocument, which: str | int) -> JsonObject:
    names = animation_names(document)
    folded = [name.casefold() for name in names]
    if isinstance(which, str) and which.casefold() in folded:
        which = names.index(which) if which in names else folded.index(which.casefold())
    if isinstance(which, int) and which < len(names):
        return document.item("animations", which)
    listed = ", ".join(f'"{name[:40]}"' if name else str(n) for n, name in enumerate(names[:20]))
    advice = suggest(which, names) or (f" It has {listed}." if names else " It has none.")
    raise EffectError(f"has no animation {which!r}.{advice}".replace("'", '"'))


def _keyframes(document: GltfDocument, sampler: JsonObject, path: str) -> Keyframes:
    times = document.accessor(sampler["input"], "SCALAR").ravel()
    values = document.accessor(sampler["output"], _KINDS[path])
    interpolation = sampler.get("interpolation", "LINEAR")
    shape = (len(times), 3) if interpolation == "CUBICSPLINE" else (len(times),)
    values = values.reshape(*shape, -1 if path == "weights" else values.shape[1])
    if not (np.isfinite(values).all() and np.isfinite(times).all() and (np.diff(times) >= 0).all()):
        raise cut_off("an animation has a key that is not finite, or is out of order")
    return Keyframes(times, values, interpolation, path == "rotation")


def _slerp(a: np.ndarray, b: np.ndarray, share: np.ndarray) -> np.ndarray:
    cosine = (a * b).sum(axis=1, keepdims=True)
    angle = np.maximum(np.arccos(np.abs(cosine).clip(0, 1)), 1e-6)
    return a * np.sin((1 - share) * angle) + np.where(cosine < 0, -b, b) * np.sin(share * angle)
