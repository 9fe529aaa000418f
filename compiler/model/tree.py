"""Values that remember where they were written, and the one merge."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any, Self, TypeVar

from .secrets import secrets_in, without_secrets

KeyPath = tuple[Any, ...]
"""Mapping keys and list indexes, from the root down."""
_AnyNested = TypeVar("_AnyNested", bound="Nested")
_NESTED = frozenset({dict, list})


class Source:
    """A file, or something that stands in for one, such as a job's variable."""

    def __init__(self, file: str, text: str = "") -> None:
        self.file = file
        self.text = text
        self._excerpts: dict[int, str] = {}

    @cached_property
    def lines(self) -> list[str]:
        return self.text.splitlines()

    def line(self, number: int) -> str:
        return self.lines[number - 1] if 0 < number <= len(self.lines) else ""

    @cached_property
    def _secrets(self) -> list[str]:
        return secrets_in(self.text)

    def censored(self, text: str) -> str:
        """Text that may quote this file, without the file's secrets."""
        return without_secrets(text, self._secrets)

    def excerpt(self, number: int) -> str:
        """A line for a report. One long line may have thousands of findings."""
        if number not in self._excerpts:
            self._excerpts[number] = self.censored(self.line(number))
        return self._excerpts[number]


class Nested:
    """A `value` that is a scalar, or a list or a dict of more of this class."""

    __slots__ = ()
    value: Any

    @property
    def is_map(self) -> bool:
        return type(self.value) is dict

    @property
    def is_list(self) -> bool:
        return type(self.value) is list

    @property
    def entries(self) -> dict[Any, Self]:
        """The children of a mapping; nothing for any other value."""
        return self.value if type(self.value) is dict else {}

    @property
    def items(self) -> list[Self]:
        """The children of a list; nothing for any other value."""
        return self.value if type(self.value) is list else []

    def get(self, *path: Any) -> Self | None:
        """The node at a path of keys and list indexes, or None if there is none."""
        return _node_at(self, path)


class Node(Nested):
    """One value and its origin. Nodes are never changed once built, so trees share subtrees freely.

    `value` is a scalar, a `list[Node]` or a `dict[key, Node]`. Lines and columns count from 1, and
    are 0 where there is none. `text` is how a scalar was written, if it had no quotes. `replaced` is the
    node of a lower layer that this one overrode.

    `layer` says what supplied the value. It is text, not a fixed set, because it is one of:

    - the kind of file that it was read from, such as `master`, `cluster`, `fragment` or `recipe`;
    - inside a bundle, its block or variant, such as `base`, `override_tp8` or `zip_override_c[0]`;
    - the step that made it, such as `binder`, `expression`, `acceptance`, `environment` or `--set`.

    The ends are seldom asked for, so they are kept as the parser's own marks, which count from 0.
    """

    __slots__ = (
        "_plain",
        "column",
        "end_mark",
        "key_column",
        "key_end_mark",
        "key_line",
        "layer",
        "line",
        "replaced",
        "source",
        "text",
        "value",
    )

    def __init__(
        self,
        value: Any,
        source: Source,
        layer: str,
        line: int = 0,
        column: int = 0,
        key_line: int = 0,
        key_column: int = 0,
        text: str | None = None,
        replaced: Node | None = None,
        end_mark: Any = None,
        key_end_mark: Any = None,
    ) -> None:
        self.value = value
        self.source = source
        self.layer = layer
        self.line = line
        self.column = column
        self.key_line = key_line
        self.key_column = key_column
        self.text = text
        self.replaced = replaced
        self.end_mark = end_mark
        self.key_end_mark = key_end_mark
        self._plain: Any = None

    def __repr__(self) -> str:
        return f"<{self.plain!r} at {self.source.file}:{self.line}:{self.column}>"

    @property
    def end(self) -> tuple[int, int] | None:
        """The line and column just past the value; for a block mapping, just past its first key."""
        return (self.end_mark.line + 1, self.end_mark.column + 1) if self.end_mark else None

    @property
    def key_end(self) -> int:
        """The column just past the key, if that is on one line."""
        mark = self.key_end_mark
        return mark.column + 1 if mark and mark.line + 1 == self.key_line else 0

    @property
    def plain(self) -> Any:
        """The value as ordinary Python data. It is shared, so copy it to change it or to hand it to users."""
        value = self.value
        if type(value) is dict:
            if self._plain is None:
                self._plain = {  # most children are scalars, for which a call would cost more than the test
                    key: child.plain if type(child.value) in _NESTED else child.value
                    for key, child in value.items()
                }
            return self._plain
        if type(value) is list:
            if self._plain is None:
                self._plain = [child.plain for child in value]
            return self._plain
        return value

    def __getitem__(self, key: Any) -> Node:
        child: Node = self.value[key]
        return child

    def read(self, *path: Any, default: Any = None) -> Any:
        """The plain value at `path`, or `default` where it is absent or null."""
        node = _node_at(self, path)
        return default if node is None or node.value is None else node.plain

    def entries_at(self, *path: Any) -> dict[Any, Node]:
        node = _node_at(self, path)
        return node.entries if node else {}

    def items_at(self, *path: Any) -> list[Node]:
        node = _node_at(self, path)
        return node.items if node else []

    def nearest(self, *path: Any) -> Node:
        """The node at `path`, or else its deepest ancestor that exists: somewhere to point at."""
        node = self
        for step in path:
            child = node.get(step)
            if child is None:
                break
            node = child
        return node

    def walk(self, path: KeyPath = ()) -> Iterator[tuple[KeyPath, Node]]:
        """This node and everything under it, parents first."""
        yield path, self
        for step, child in self.entries.items() or enumerate(self.items):
            yield from child.walk((*path, step))

    def history(self) -> Iterator[Node]:
        """This node, then the nodes that it overrode, highest layer first."""
        node: Node | None = self
        while node is not None:
            yield node
            node = node.replaced

    def holding(self, value: Any, layer: str | None = None) -> Node:
        """A copy of this node with another value: the same position, and the same history.

        Use it to rebuild part of a tree. The children of a mapping or list must be nodes already, and they
        keep their own origins. For a plain value, use `giving`.
        """
        return Node(
            value,
            self.source,
            layer or self.layer,
            self.line,
            self.column,
            self.key_line,
            self.key_column,
            self.text if value is self.value else None,
            self.replaced,
            self.end_mark,
            self.key_end_mark,
        )

    def giving(self, plain: Any, layer: str | None = None) -> Node:
        """A new value that is derived from this one, so that errors and `explain` trace it to this line.

        For example, the row's `model` node gives `hf:<model>`. `plain` is ordinary Python data: at any depth,
        every part of it gets this position. The result has no history.
        """
        if type(plain) is dict:
            plain = {key: self.giving(child, layer) for key, child in plain.items()}
        elif type(plain) in (list, tuple):
            plain = [self.giving(child, layer) for child in plain]
        node = self.holding(plain, layer)
        node.replaced = None
        return node

    def replacing(self, lower: Node) -> Node:
        """A copy of this node that records `lower` as the value that it overrode, for `history`."""
        node = self.holding(self.value)
        node.replaced = lower
        return node


def _node_at(node: _AnyNested, path: KeyPath) -> _AnyNested | None:
    for step in path:
        value = node.value
        if type(value) is dict:
            if step not in value:
                return None
        elif not (type(value) is list and type(step) is int and 0 <= step < len(value)):
            return None
        node = value[step]
    return node


def merge(lower: Node, upper: Node, *, null_deletes: bool = False) -> Node:
    """Lay `upper` over `lower`: mappings merge by key, and anything else replaces."""
    if not (lower.is_map and upper.is_map):
        return upper.replacing(lower)
    entries = dict(lower.value)
    for key, node in upper.value.items():
        if null_deletes and node.value is None:
            entries.pop(key, None)
        elif key in entries:
            entries[key] = merge(entries[key], node, null_deletes=null_deletes)
        else:
            entries[key] = node
    return upper.holding(entries)


def put(tree: Node, path: Sequence[Any], node: Node) -> Node:
    """A copy of `tree` with `node` at `path`. Missing mappings are made, but a list index must exist."""
    if not path:
        return node.replacing(tree)
    step, child = path[0], tree.get(path[0])
    if child is not None:
        child = put(child, path[1:], node)
    else:
        child = node
        for key in reversed(path[1:]):
            child = node.holding({key: child})
    if tree.is_list and tree.get(step):
        return tree.holding([child if index == step else item for index, item in enumerate(tree.items)])
    return tree.holding({**tree.entries, step: child})


def drop(tree: Node, path: Sequence[Any]) -> Node:
    """A copy of `tree` without the mapping key at `path`, or `tree` itself if there is no such key."""
    child = tree.entries.get(path[0])
    if child is None:
        return tree
    if len(path) == 1:
        return tree.holding({key: node for key, node in tree.entries.items() if key != path[0]})
    smaller = drop(child, path[1:])
    return tree if smaller is child else tree.holding({**tree.entries, path[0]: smaller})
