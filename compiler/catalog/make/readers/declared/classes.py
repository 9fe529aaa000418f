"""The classes of a package's models."""

from __future__ import annotations

import ast
import re

from ....flags.declared import CUDA, ROCM
from ..syntax import Definition, Package, methods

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
    return package.lenient(files)


def is_for(platform: str, parts: list[str]) -> bool:
    """Whether a module, given as the parts of its path, is not one of another platform."""
    return not any(part.startswith(_OTHER_FOLDERS[platform]) for part in parts)


def forward_parameters(family: list[Definition]) -> ast.arguments | None:
    forwards = (methods(definition).get("forward") for _, definition in family)
    return next((method.args for method in forwards if method), None)


def names_parameter(parameters: ast.arguments, name: str) -> bool:
    return any(parameter.arg == name for parameter in (*parameters.args, *parameters.kwonlyargs))
