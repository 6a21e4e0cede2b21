"""A document's TOML data, and its conversion to JSON for the page."""

import math
from functools import lru_cache

from motes.model.toml_reading import TomlTable, parse_toml


@lru_cache(maxsize=2)
def data_of(text: str) -> TomlTable:
    """The parsed text. The result is cached for the next edit, so it must not be changed."""
    return parse_toml(text)


def to_json(data: object) -> object:
    """The data with what JSON lacks (infinity, dates) as text. Effects read "inf" as infinity."""
    if isinstance(data, dict):
        return {key: to_json(item) for key, item in data.items()}
    if isinstance(data, list | tuple):
        return [to_json(item) for item in data]
    if isinstance(data, float):
        return data if math.isfinite(data) else str(data)
    return data if data is None or isinstance(data, int | str) else str(data)
