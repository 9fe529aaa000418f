"""A project's model records, laid over the shipped ones."""

from __future__ import annotations

from functools import cached_property

from ..diagnostics import failure, raise_errors
from ..load.files import Reader, whole_file
from ..load.schema import Checker
from ..memo import Memo
from .record import FOLDER, Model, decode, file_name
from .shipped import in_any_format, known_model

HUB_PREFIX = "hf:"
"""What srtctl puts before a name on the Hub."""


class Models:
    """Reads a record only when it is needed, and once. One that cannot be read raises `CompileError`."""

    def __init__(self, reader: Reader, checker: Checker) -> None:
        self._reader = reader
        self._checker = checker
        self._own: Memo[str, Model | None] = Memo()

    @cached_property
    def own_paths(self) -> list[str]:
        return self._reader.files.names(FOLDER, suffixes=(".yaml",))

    def named(self, name: str) -> Model | None:
        """The model with this name on the Hub, or in a master."""
        name = name.removeprefix(HUB_PREFIX)
        return self.own(name) or known_model(name)

    def at_path(self, path: str, repository: str | None = None) -> Model | None:
        """The model behind a recipe's `model.path`, which the recipe may declare to hold `repository`.

        Whoever names an alias or a folder after a model may keep it there in any format.
        """
        if path.startswith(HUB_PREFIX):
            return self.named(path)
        if model := self.own(path):
            return model
        if repository:
            return self.named(repository)
        model = known_model(path)
        return model and in_any_format(model)

    def own(self, name: str) -> Model | None:
        """The project's record of exactly this name."""
        return self._own.get(name, lambda: self._own_named(name))

    def _own_named(self, name: str) -> Model | None:
        file = file_name(name)
        return self.read(f"{FOLDER}/{file}") if len(file) <= 255 else None  # no file has a longer name

    def read(self, path: str) -> Model | None:
        document = self._reader.mapping(path, "model record")
        if document is None:
            if path in self.own_paths:
                raise failure("file", f"cannot read {path}: it links to no file", whole_file(path))
            return None
        raise_errors(self._checker.check("model", document.root))
        return decode(document.root.plain)
