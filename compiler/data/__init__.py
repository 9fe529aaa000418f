"""Facts about engines and models, templates, and the starter project.

The module that uses a file declares it at its top level, with its type, which `records.py` explains:

    _GPUS = DataFile("gpus", dict[str, Gpu])

A file is read when it is first asked for. Callers share the result and must not change it. A test reads every
file by its declaration, so a misspelt key cannot turn a check off.
"""

from functools import cached_property
from pathlib import Path
from typing import Generic, TypeVar

from .records import read_as
from .values import values_in

FOLDER = Path(__file__).parent
T = TypeVar("T")


class DataFile(Generic[T]):
    """`<name>.yaml` in this folder."""

    def __init__(self, name: str, kind: type[T]) -> None:
        self.name, self._kind = name, kind

    @cached_property
    def content(self) -> T:
        return read_as(self._kind, values_in((FOLDER / f"{self.name}.yaml").read_bytes()), self.name)


class DataFolder(Generic[T]):
    """The YAML files that match `<pattern>.yaml`, such as `engines/*`, which all have one type."""

    def __init__(self, pattern: str, kind: type[T]) -> None:
        self._pattern, self._kind = pattern, kind

    @cached_property
    def files(self) -> dict[str, DataFile[T]]:
        """The files in order, each by its path from the pattern's first `*`, without `.yaml`."""
        paths = sorted(FOLDER.glob(f"{self._pattern}.yaml"))
        names = [path.relative_to(FOLDER).as_posix().removesuffix(".yaml") for path in paths]
        return {name[self._pattern.index("*") :]: DataFile(name, self._kind) for name in names}
