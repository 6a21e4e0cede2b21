"""TOML data as the page gets it."""

import math
from typing import Any


def plain(data: Any) -> Any:
    """What JSON lacks (infinity, dates) becomes text. Effects read "inf" as infinity."""
    if isinstance(data, dict):
        return {key: plain(item) for key, item in data.items()}
    if isinstance(data, list | tuple):
        return [plain(item) for item in data]
    if isinstance(data, float):
        return data if math.isfinite(data) else str(data)
    return data if data is None or isinstance(data, int | str) else str(data)
