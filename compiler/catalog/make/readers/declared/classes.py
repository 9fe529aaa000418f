"""The classes of a package's models, with their bases."""

from __future__ import annotations

import ast
import re

from ....flags.declared import CUDA, ROCM
from ..configs import Definition
from ..syntax import Module, Package, subscript

_FOREIGN_BASES = {"Module", "ABC", "Generic", "Protocol", "object"}
"""Bases from outside the package that give a model no ability."""
_OTHER_FOLDERS = {CUDA: ("amd", "xpu", "cpu", "tpu"), ROCM: ("nvidia", "xpu", "cpu", "tpu")}
_METHOD_BODY = re.compile(rb"^( {4}(?:def |\)).*:\n)(?:(?: {8}.*)?\n)+", re.MULTILINE)
_FUNCTION_BODY = re.compile(rb"^((?:def |\) -> ).*:\n)(?:(?: {4}.*)?\n)+", re.MULTILINE)


def outlines(package: Package, folders: tuple[str, ...]) -> Package:
    """The package, with the functions in some folders emptied. Hundreds of models are then quick to parse.

    A module with a string that looks like code may be spoilt by that, and then declares nothing.
    """

    def outline(path: str, source: bytes) -> bytes:
        if not path.startswith(folders) or path.endswith("__init__.py"):
            return source
        return _FUNCTION_BODY.sub(rb"\1    ...\n", _METHOD_BODY.sub(rb"\1        ...\n", source))

    files = {path: outline(path, source) for path, source in package.files.items() if path.endswith(".py")}
    return Package(package.name, files, package.location, is_lenient=True)


def is_for(platform: str, parts: list[str]) -> bool:
    """Whether a module, given as the parts of its path, is not one of another platform."""
    return not any(part.startswith(_OTHER_FOLDERS[platform]) for part in parts)


def _base(module: Module, base: ast.expr) -> Definition | None:
    match module.lookup(subscript(base)[0]):
        case (home, ast.ClassDef() as parent) if not isinstance(base, ast.Attribute):
            return home, parent
    return None


def ancestry(module: Module, definition: ast.ClassDef) -> list[Definition]:
    """A class, and then those of its ancestors that the package defines, each after its descendants."""
    known = module.package.ancestries
    if definition not in known:
        known[definition] = []  # in case it derives from itself
        parents = filter(None, (_base(module, base) for base in definition.bases))
        family = [(module, definition), *(member for parent in parents for member in ancestry(*parent))]
        module.package.spend(len(family), module.path)
        known[definition] = list(dict.fromkeys(reversed(family)))[::-1]
    return known[definition]


def is_fully_read(family: list[Definition]) -> bool:
    """Whether nothing can be inherited from a class that was not read."""
    return all(
        subscript(base)[0] in _FOREIGN_BASES or _base(module, base)
        for module, definition in family
        for base in definition.bases
    )


def forward_parameters(family: list[Definition]) -> ast.arguments | None:
    for _, definition in family:
        for method in definition.body:
            if isinstance(method, ast.FunctionDef) and method.name == "forward":
                return method.args
    return None


def names_parameter(parameters: ast.arguments, name: str) -> bool:
    return any(parameter.arg == name for parameter in (*parameters.args, *parameters.kwonlyargs))
