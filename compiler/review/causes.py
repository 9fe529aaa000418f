"""Which source line is behind a change."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from ..diagnostics import locate, position
from ..job import Job
from ..model.tree import Node
from ..model.values import canonical, same
from .changes import Change, changes
from .origins import deleting_null, layer_of, named_at
from .sides import Side, Version

_DERIVED = ("master", "cluster", "binder", "expression")
"""Layers whose values can change although their own line does not."""
_DRAM_INPUTS = "available_cpu_dram_mib gpus_per_node"


class Cause(NamedTuple):
    file: str
    line: int
    column: int
    deleted: bool = False
    """The line is of the old revision, and the change comes from its going."""

    def __str__(self) -> str:
        return position(self.file, self.line, self.column) + (" (deleted)" if self.deleted else "")

    @classmethod
    def at(cls, node: Node, *, deleted: bool = False) -> Cause:
        return cls(*locate(node), deleted)


class _Suspect(NamedTuple):
    node: Node
    deleted: bool = False

    @property
    def cause(self) -> Cause:
        return Cause.at(self.node, deleted=self.deleted)


def caused_changes(old: Version, new: Version, sides: tuple[Side, Side]) -> list[tuple[Change, Cause | None]]:
    """A point's changes, each with its cause. A generated folder has no sources to give one."""
    found = [*changes(old.recipe, new.recipe), *changes(old.about, new.about)]
    if new.job is None:
        return [(change, None) for change in found]
    if old.job is None:
        nodes = (_value(new, change) or deleting_null(new.job, change.path) for change in found)
        return [(change, Cause.at(node) if node else None) for change, node in zip(found, nodes, strict=True)]
    return _Inquiry(old, new, old.job, new.job, sides).run(found)


def _value(version: Version, change: Change) -> Node | None:
    return version.recipe.get(*change.path) or version.about.get(*change.path)


class _Inquiry(NamedTuple):
    """Takes each value's own line for its cause, and looks further where nobody edited that line."""

    old: Version
    new: Version
    was: Job
    now: Job
    sides: tuple[Side, Side]

    def run(self, found: list[Change]) -> list[tuple[Change, Cause | None]]:
        own = {change: self._own_line(change) for change in found}
        edited = {change: line for change, line in own.items() if self._is_own_edit(change, line)}
        return [
            (change, (line if change in edited else next(self._behind(change, line, edited), line)).cause)
            for change, line in own.items()
        ]

    def _own_line(self, change: Change) -> _Suspect:
        before = _value(self.old, change)
        after = _value(self.new, change) or deleting_null(self.now, change.path)
        if line := self._switch(after, deleted=False):
            return line
        if not _is_new(after, before) and (line := self._switch(before, deleted=True)):
            is_rows = line.node is self.old.matrix["srt-recipe"]
            return _Suspect(self.new.matrix["srt-recipe"]) if is_rows else line
        null = None if before else deleting_null(self.was, change.path)
        if null and after and after.layer != null.layer:
            return _Suspect(null, deleted=True)
        if after and _is_new(after, before):
            return _list_edit(before, after) if before and _is_rewritten(before, after) else _Suspect(after)
        return _Suspect(before or self.old.recipe, deleted=True)

    def _switch(self, node: Node | None, *, deleted: bool) -> _Suspect | None:
        """The line that brings in the node's layer, if only its side has that layer and it is unedited."""
        one, other = (self.was, self.now) if deleted else (self.now, self.was)
        vertex = node and layer_of(one, node)
        if not (node and vertex) or vertex in dict(other.composition.layers):
            return None
        line = _Suspect(named_at(one, vertex), deleted)
        is_untouched = len({side.source(node.source.file).text for side in self.sides}) == 1
        if is_untouched or (self._is_edited(line) and not self._is_edited(_Suspect(node, deleted))):
            return line
        return None

    def _is_own_edit(self, change: Change, line: _Suspect) -> bool:
        before, after = _value(self.old, change), _value(self.new, change)
        if before and after and _is_rewritten(before, after) and line == _list_edit(before, after):
            return after.is_list or _text(before) != _text(after) or self._is_edited(line)
        return self._is_edited(line)

    def _is_edited(self, line: _Suspect) -> bool:
        """Whether its side has more lines with this text than the other side has."""
        file, number, _ = locate(line.node)
        old, new = (side.line_counts(file)[line.node.source.line(number).strip()] for side in self.sides)
        return old > new if line.deleted else new > old

    def _behind(self, change: Change, line: _Suspect, edited: dict[Change, _Suspect]) -> Iterator[_Suspect]:
        """Edited lines that may have moved a value whose own line stands still, the likeliest first."""
        if line.node.layer not in _DERIVED or change.path == ("variant",):
            yield from filter(self._is_edited, self._holders(change))
            yield from filter(self._is_edited, self._zip_lists())
        if line.node.layer not in _DERIVED:
            return
        if line.node is self.new.matrix["srt-recipe"] and self._took_another_rows_id():
            yield _Suspect(self.new.matrix["conc"])
        inputs = [pair for pair in edited.items() if pair[0].path[0] not in self.new.recipe.entries]
        inputs += self._cluster_edits()
        words = _text(line.node) + (_DRAM_INPUTS if "dram" in _text(line.node) else "")
        yield from (found for each, found in inputs if str(each.path[-1]).replace("-", "_") in words)
        before = _value(self.old, change)
        if before and before.key_line and self._is_edited(gone := _Suspect(before, deleted=True)):
            yield gone
        yield from (found for _, found in inputs)
        yield from edited.values()
        yield from filter(self._is_edited, self._holders(change))

    def _took_another_rows_id(self) -> bool:
        """Asked where no row's recipe was edited: then the point has another because concurrencies moved."""
        return bool(self.old.matrix.read("srt-recipe") != self.new.matrix.read("srt-recipe"))

    def _zip_lists(self) -> Iterator[_Suspect]:
        """The lists of the point's zip group, where an item that comes or goes renumbers the variants."""
        for job, deleted in ((self.now, False), (self.was, True)):
            variant = job.composition.variant
            if variant.is_zip and self.was.composition.variant.name != self.now.composition.variant.name:
                group = job.composition.recipe.blocks[variant.key]
                yield from (_Suspect(node, deleted) for _, node in group.walk() if not node.is_map)

    def _holders(self, change: Change) -> Iterator[_Suspect]:
        """The heading of each mapping around the value, and its merge key if it starts with one."""
        for version, job, deleted in ((self.new, self.now, False), (self.old, self.was, True)):
            for tree in (*(layer.tree for layer in reversed(job.composition.layers)), version.about):
                for depth in reversed(range(len(change.path))):
                    holder = tree.get(*change.path[:depth])
                    if holder and holder.is_map and holder.key_line:
                        yield _Suspect(holder, deleted)
                        first = Node(None, holder.source, holder.layer, holder.line, holder.column)
                        if _text(first).startswith("<<"):
                            yield _Suspect(first, deleted)

    def _cluster_edits(self) -> Iterator[tuple[Change, _Suspect]]:
        before, after = self.was.cluster, self.now.cluster
        if before and after and before.id == after.id:
            for each in changes(before.record, after.record):
                yield (
                    each,
                    _Suspect(each.new) if each.new else _Suspect(each.old or before.record, deleted=True),
                )


def _text(node: Node) -> str:
    return node.source.line(locate(node)[1]).strip()


def _is_new(after: Node | None, before: Node | None) -> bool:
    """False if `after` was there all along, hidden under `before`."""
    if after is None:
        return False
    hidden = list(before.history())[1:] if before else []
    return not any(
        (each.source.file, each.layer) == (after.source.file, after.layer) and same(each.plain, after.plain)
        for each in hidden
    )


def _is_rewritten(before: Node, after: Node) -> bool:
    """Whether one key of one layer gives both values."""
    ours, theirs = ((each.source.file, each.layer, bool(each.key_line)) for each in (before, after))
    return ours == theirs


def _list_edit(before: Node, after: Node) -> _Suspect:
    """For a list with an item a line, the item that came or went; for any other value, the value."""
    for one, other, deleted in ((after, before, False), (before, after, True)):
        others = {canonical(item.plain) for item in other.items}
        for item in one.items if other.is_list else ():
            if item.line != locate(one)[1] and canonical(item.plain) not in others:
                return _Suspect(item, deleted)
    return _Suspect(after)
