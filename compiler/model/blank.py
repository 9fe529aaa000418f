"""A placeholder for a sweep's value, which lets one check serve every job of the sweep.

A check first runs on the recipe with blanks. If it reads none, its result holds for all the jobs. If it reads
one, `BlankRead` says which parameters it must be repeated for.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from .tree import Node


class BlankRead(Exception):
    """Something read a blank, so its result depends on these parameters of a sweep."""

    def __init__(self, parameters: frozenset[str]) -> None:
        self.parameters = parameters


class Blank(Node):
    """Stands where a sweep's value will be. Reading its value raises `BlankRead`.

    Only its position is known, and that it is neither null nor false: a sweep gives text or a list.
    """

    __slots__ = ("parameters", "stand_in")

    def __init__(self, at: Node, parameters: Iterable[str], stand_in: object = ...) -> None:
        super().__init__(None, at.source, at.layer, at.line, at.column, at.key_line, at.key_column)
        self.replaced = at.replaced
        self.parameters = frozenset(parameters)
        self.stand_in = stand_in
        """What a schema judges in its place. The default fits only where a schema takes any value."""

    @property
    def value(self) -> Any:
        raise BlankRead(self.parameters)

    @value.setter
    def value(self, _: Any) -> None:
        """`Node` sets it when it is built."""

    def __repr__(self) -> str:
        raise BlankRead(self.parameters)


def sketch(node: Node) -> Any:
    """As `Node.plain`, with the stand-in of each blank."""
    if isinstance(node, Blank):
        return node.stand_in
    try:
        return node.plain
    except BlankRead:
        if node.is_list:
            return [sketch(item) for item in node.items]
        return {key: sketch(child) for key, child in node.entries.items()}
