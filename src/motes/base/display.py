"""The display hook that notebooks call.

Showing an effect means rendering it, which only the top layer can do. So the lower layers have
only this hook, and `motes/__init__.py` gives it the function that draws.
"""

from collections.abc import Callable


class Displayable:
    """An object that a notebook shows as a picture or a clip."""

    _show: "Callable[[Displayable], dict[str, str]]"

    def _repr_mimebundle_(self, **_: object) -> dict[str, str]:
        return Displayable._show(self)
