"""The text's data, and that as the page gets it."""

import math
from functools import lru_cache
from typing import Any

from motes.model.toml_reading import parse_toml


@lru_cache(maxsize=2)
def data_of(text: str) -> dict[str, Any]:
    """Not to be changed: the next edit starts from the same data, to save parsing it again."""
    return parse_toml(text)


def plain(data: Any) -> Any:
    """What JSON lacks (infinity, dates) becomes text. Effects read "inf" as infinity."""
    if isinstance(data, dict):
        return {key: plain(item) for key, item in data.items()}
    if isinstance(data, list | tuple):
        return [plain(item) for item in data]
    if isinstance(data, float):
        return data if math.isfinite(data) else str(data)
    return data if data is None or isinstance(data, int | str) else str(data)
