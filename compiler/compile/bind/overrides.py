"""`--set PATH=VALUE`: values that are known only at launch."""

from __future__ import annotations

import re
from collections.abc import Iterable
from contextlib import suppress

from ...files.read.parse import parse
from ...files.read.schema import wants_string
from ...model import limits
from ...model.diagnostics import CompileError, Diagnostic, collecting, failure, printable, raise_errors
from ...model.point import RowPoint
from ...model.recipe import schema_of
from ...model.tree import KeyPath, Node, Source, put
from ...model.values import dotted, parse_path
from ..load.sweep import SWEEP
from .ownership import keys_of

LAYER = "--set"

_MARKUP = re.compile(r"^\s*([#&%]|!(?!!)|---|\.\.\.|-\s*$)|\s#")
"""Comments, anchors, tags and document markers, which YAML would drop from the text without a word."""


def apply_overrides(tree: Node, assignments: Iterable[str], row: RowPoint | None) -> Node:
    """Apply each `PATH=VALUE` to the tree. `row` is None for a plain recipe, in which no key is owned."""
    faults: list[Diagnostic] = []
    for assignment in assignments:
        with collecting(faults):
            tree = _apply(tree, assignment, row)
    raise_errors(faults)
    return tree


def refuse_lost(before: Node, after: Node, step: str) -> None:
    """Raise if a later step replaced a value that `--set` gave, so that none is quietly ignored."""
    for path, node in before.walk():
        if node.layer == LAYER and not node.is_map and after.get(*path) is not node:
            raise failure("set", f"--set cannot replace {dotted(path)}, which {step} decides", node)


def shown_target(assignment: str) -> str:
    """The PATH of `PATH=VALUE`, for a message. Without the `=`, a secret may follow any other sign."""
    target, equals, _ = assignment.partition("=")
    return printable(target if equals else re.split(r"[\s:,]", target)[0])


def _apply(tree: Node, assignment: str, row: RowPoint | None) -> Node:
    target, equals, text = assignment.partition("=")
    at = Node(None, Source(f"{LAYER} {shown_target(assignment)}", assignment), LAYER)
    path = parse_path(target)
    if not equals or path is None or len(path) > limits.NESTING:
        raise failure("set", "--set takes PATH=VALUE, as in slurm.time_limit=2:00:00", at)
    if assignment != assignment.encode(errors="replace").decode():
        raise failure("set", "the value is not UTF-8 text", at)
    if path[0] == SWEEP:
        raise failure("set", "a job cannot have a sweep from --set: srtctl would submit it several times", at)
    if row:
        _refuse_owned(path, row, at)
    for depth, step in enumerate(path):
        parent = tree.get(*path[:depth])
        if type(step) is int and not (parent and parent.is_list and parent.get(step)):
            raise failure("set", f"{dotted(path[:depth])} has no item {step}", at)
        if type(step) is str and parent and parent.value is not None and not parent.is_map:
            raise failure("set", f"{dotted(path[:depth])} is not a mapping", at)
    return put(tree, path, at.giving(_value(text, path, tree)))


def _refuse_owned(path: KeyPath, row: RowPoint, at: Node) -> None:
    for owned in keys_of(row):
        if row.kind in owned.owned_for and owned.overlaps(path):
            raise failure("bound-key", f"--set cannot replace {dotted(owned.path)}, which the row owns", at)


def _value(text: str, path: KeyPath, tree: Node) -> object:
    """The text as YAML, as srtctl's own --set reads it; but where only a string fits, a string."""
    with suppress(CompileError):
        node = parse(LAYER, text.encode(), LAYER).root
        is_quoted = text.lstrip().startswith(("'", '"', "!!str"))
        if type(node.value) is str and is_quoted:
            return node.value
        if _MARKUP.search(text) and not text.lstrip().startswith("["):
            return text
        if not (node.is_map or wants_string(f"recipe-v{schema_of(tree)}", path) or type(node.value) is str):
            return node.plain
    return text
