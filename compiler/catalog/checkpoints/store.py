"""A project's model records, laid over the shipped ones."""

from __future__ import annotations

import re
from functools import lru_cache

from ...files.read.files import Reader
from ...files.read.schema import SchemaChecker
from ...model.diagnostics import raise_errors
from ...model.memo import Memo
from .record import FOLDER, Model, decode, file_name
from .shipped import in_unknown_format, known_model, publishers

HUB_PREFIX = "hf:"
"""What srtctl puts before a name on the Hub."""
_HUB_CACHE = re.compile(r"(?<![^/])models--([^/]+)(?:/snapshots/[^/]+)?$")
"""The end of a checkpoint's path in the Hub's cache."""
_LONGEST_FILE_NAME = 255


def is_hub_name(name: str) -> bool:
    """Whether a name has the form `publisher/model`."""
    return bool(re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", name, re.ASCII))


@lru_cache(maxsize=1024)
def _readings(folder: str) -> list[tuple[str, str, bool]]:
    """The ways to read a folder as a publisher and a model, each with whether that is surely a publisher."""
    *_, parent, last = f"/{folder}".split("/")
    readings = [(parent, last, parent in publishers())] if parent else []
    for mark in re.finditer(r"--|__|[-_+]", last[:_LONGEST_FILE_NAME]):
        start = last[: mark.start()]
        if mark[0] != "-" or start in publishers():
            readings.append((start, last[mark.end() :], mark[0] == "--" or start in publishers()))
    return readings


class Models:
    """Reads a record only when it is needed, and once. One that cannot be read raises `CompileError`."""

    def __init__(self, reader: Reader, checker: SchemaChecker) -> None:
        self._reader = reader
        self._checker = checker
        self._own: Memo[str, Model | None] = Memo()

    def named(self, name: str) -> Model | None:
        """The model with this name on the Hub, or in a master."""
        name = name.removeprefix(HUB_PREFIX)
        return self.own(name) or known_model(name)

    def at_path(self, path: str, name: str) -> Model | None:
        """The model of a recipe with this `model.path`, which resolves to `name`: a Hub name or a folder.

        A folder that is named after a publisher's checkpoint is taken to hold it. Whoever names an alias or a
        folder after a model alone may keep it there in any format.
        """
        if model := self.own(path.removeprefix(HUB_PREFIX)) or self.own(name):
            return model
        if name != path and is_hub_name(name) and (model := known_model(name)):
            return model
        folder = _HUB_CACHE.sub(r"\1", name.rstrip("/")).lower()
        for publisher, rest, is_certain in _readings(folder):
            hub_name = f"{publisher}/{rest}"
            if model := self.own(hub_name) or (known_model(hub_name) if is_certain else None):
                return model
        return in_unknown_format(folder)

    def own(self, name: str) -> Model | None:
        """The project's record of exactly this name."""
        return self._own.get(name, lambda: self._own_named(name))

    def _own_named(self, name: str) -> Model | None:
        file = file_name(name)
        return self.read(f"{FOLDER}/{file}") if len(file) <= _LONGEST_FILE_NAME else None

    def read(self, path: str) -> Model | None:
        """The record in one of the project's files."""
        document = self._reader.mapping(path, "model record")
        if document is None:
            return None
        raise_errors(self._checker.check("model", document.root))
        return decode(document.root.plain)
