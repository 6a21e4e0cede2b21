"""What a description knows of the file that it was loaded from."""

from contextlib import AbstractContextManager
from copy import copy
from pathlib import Path
from typing import Self

from motes.model.description import Description, unbound
from motes.model.source import Source


class Loadable(Description):
    """A description that can be the whole of a file. Its file has no say in equality."""

    @property
    def file(self) -> Path | None:
        """The file that it was loaded from, if any."""
        return self._source.file

    @property
    def origin(self) -> Path | None:
        """`file` as an absolute path, which stays right when the current folder changes."""
        name = vars(unbound(self)).get("_origin")
        return None if name is None else Path(name)

    @property
    def is_imported(self) -> bool:
        """Whether it was translated from another program's file."""
        return self.file is not None and not self._source.text

    @property
    def _source(self) -> Source:
        return vars(unbound(self)).get("source") or Source()

    def loaded_from(self, source: Source) -> Self:
        """A copy that knows where it was written, for the sake of later errors."""
        loaded = copy(self)
        # As text, since a Windows path cannot be unpickled by a worker on Linux.
        vars(loaded).update(source=source, _origin=source.file and str(source.file.absolute()))
        return loaded

    def locating(self) -> AbstractContextManager[None]:
        """A context in which an error about a field gains the file and line of that field."""
        return self._source.locating()

    def replace(self, **fields: object) -> Self:
        """Returns a copy with these fields changed."""
        changed = super().replace(**fields)
        vars(changed).update(source=self._source, _origin=self.origin and str(self.origin))
        return changed
