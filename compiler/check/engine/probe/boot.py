"""The start of the text that the engine's Python reads. The call of `start` follows it."""

import sys

# A Python that reads standard input looks for modules in the working directory, which may be a project.
if __name__ == "__main__":
    sys.path[:] = [folder for folder in sys.path if folder not in ("", ".")]

import importlib.abc
import importlib.machinery
import json
from types import ModuleType

PACKAGE = "infx_probe"


class SentModules(importlib.abc.MetaPathFinder, importlib.abc.Loader):
    """Imports the probe's files from their text."""

    def __init__(self, sources: dict[str, str]) -> None:
        self._sources = {f"{PACKAGE}.{name}": text for name, text in sources.items()} | {PACKAGE: ""}

    def find_spec(self, name: str, *_: object) -> "importlib.machinery.ModuleSpec | None":
        if name not in self._sources:
            return None
        return importlib.machinery.ModuleSpec(name, self, is_package=name == PACKAGE)

    def exec_module(self, module: ModuleType) -> None:
        exec(compile(self._sources[module.__name__], f"<{module.__name__}>", "exec"), vars(module))


def start(sources: dict[str, str], request: str) -> None:
    sys.meta_path.insert(0, SentModules(sources))
    importlib.import_module(f"{PACKAGE}.main").serve(json.loads(request))
