"""A project's model records, laid over the shipped ones."""

from __future__ import annotations

import re
from functools import lru_cache

from ...files.read.files import Reader
from ...files.read.schema import SchemaChecker
from ...model.diagnostics import raise_errors
from ...model.memo import Memo
from .record import FOLDER, Model, decode, file_name
from .shipped import in_unknown_format, known_model, publishers, without_marks

HUB_PREFIX = "hf:"
"""What srtctl puts before a name on the Hub."""
_AROUND_NAME = re.compile(r"(?<![^/])models--|/(snapshots/[^/]+|main|hf)$")
"""What the Hub's cache and other download tools put before and after a checkpoint's name."""
_LONGEST_FILE_NAME = 255


def is_hub_name(name: str) -> bool:
    """Whether a name has the form `publisher/model`."""
    return bool(re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", name, re.ASCII))


@lru_cache(maxsize=1024)
def _readings(folder: str) -> list[tuple[str, str, bool]]:
    """The ways to read a folder as a publisher and a model, each with whether that is surely a publisher."""
    *_, parent, last = f"/{folder}".split("/")
    splits = [(parent, "/", last)] if parent else []
    for mark in re.finditer(r"--|__|[-_+.:]", last[:_LONGEST_FILE_NAME]):
        splits.append((last[: mark.start()], mark[0], last[mark.end() :]))
    readings = []
    for start, between, rest in splits:
        if publisher := publishers().get(without_marks(start)):
            readings.append((publisher, rest, True))
        elif between not in ("-", "."):
            readings.append((start, rest, between == "--"))
    return readings


class Models:
    """Reads a record only when it is needed, and once. One that cannot be read raises `CompileError`."""

    def __init__(self, reader: Reader, checker: SchemaChecker) -> None:
        self._reader = reader
        self._checker = checker
        self._own: Memo[str, Model | None] = Memo()
        self._at_paths: Memo[tuple[str, str], Model | None] = Memo()

    def named(self, name: str) -> Model | None:
        """The model with this name on the Hub, or in a master."""
        name = name.removeprefix(HUB_PREFIX)
        return self.own(name) or known_model(name)

    def at_path(self, path: str, name: str) -> Model | None:
        """The model of a recipe with this `model.path`, which resolves to `name`: a Hub name or a folder.

        A folder that is named after a publisher's checkpoint is taken to hold it. Whoever names an alias or a
        folder after a model alone may keep it there in any format.
        """
        return self._at_paths.get((path, name), lambda: self._at_path(path, name))

    def _at_path(self, path: str, name: str) -> Model | None:
        if model := self.own(path.removeprefix(HUB_PREFIX)) or self.own(name):
            return model
        if name != path and is_hub_name(name) and (model := known_model(name)):
            return model
        folder = _AROUND_NAME.sub("", name.rstrip("/")).lower()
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
