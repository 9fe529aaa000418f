"""A project's model records, laid over the shipped ones."""

from __future__ import annotations

import re

from ...files.read.files import Reader
from ...files.read.schema import SchemaChecker
from ...model.diagnostics import raise_errors
from ...model.memo import Memo
from .record import FOLDER, Model, decode, file_name
from .shipped import in_any_format, known_model

HUB_PREFIX = "hf:"
"""What srtctl puts before a name on the Hub."""


def is_hub_name(name: str) -> bool:
    """Whether a name has the form `publisher/model`."""
    return bool(re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", name, re.ASCII))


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

        Whoever names an alias or a folder after a model may keep it there in any format.
        """
        if model := self.own(path.removeprefix(HUB_PREFIX)) or self.own(name):
            return model
        if name != path and is_hub_name(name):
            return known_model(name)
        model = known_model(name)
        return model and in_any_format(model)

    def own(self, name: str) -> Model | None:
        """The project's record of exactly this name."""
        return self._own.get(name, lambda: self._own_named(name))

    def _own_named(self, name: str) -> Model | None:
        file = file_name(name)
        return self.read(f"{FOLDER}/{file}") if len(file) <= 255 else None  # no file has a longer name

    def read(self, path: str) -> Model | None:
        """The record in one of the project's files."""
        document = self._reader.mapping(path, "model record")
        if document is None:
            return None
        raise_errors(self._checker.check("model", document.root))
        return decode(document.root.plain)
