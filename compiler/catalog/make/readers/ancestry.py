"""A class with the classes that it derives from."""

from __future__ import annotations

import ast

from .syntax import Definition, Module, subscript

_PLAIN_BASES = {"BaseModel", "StrictBaseModel", "Module", "ABC", "Generic", "Protocol", "object"}
"""Bases that give a config no key and a model no ability, wherever they come from."""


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


def whole_ancestry(module: Module, definition: ast.ClassDef) -> list[Definition]:
    """As `ancestry`, but empty if something may be inherited from a class that cannot be read."""
    family = ancestry(module, definition)
    bases = ((home, base) for home, member in family for base in member.bases)
    is_read = all(subscript(base)[0] in _PLAIN_BASES or _base(home, base) for home, base in bases)
    return family if is_read else []


def _base(module: Module, base: ast.expr) -> Definition | None:
    return None if isinstance(base, ast.Attribute) else module.class_named(subscript(base)[0])
