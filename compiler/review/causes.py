"""Which edited line is behind a change of a job.

Most values change because their own line was edited. The others follow from another line: one that brings
in another layer, or one that gives an expression or the binder its input. For those, the possible lines are
tried from the likeliest down, and the first that the text diff shows as edited is the cause. If none is
edited, the cause is not found, and the report says so.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import cached_property

from ..compile.bind.ownership import concerns
from ..compile.job import Job
from ..model.diagnostics import locate
from ..model.tree import KeyPath, Node
from ..model.values import dotted, same
from .changes import ValueChange, changes
from .edited_lines import BothSidesEdits, CausingLine, EditedLines
from .origins import deleting_null, layer_of, named_at
from .sides import MATRIX, Version, is_label

Caused = tuple[ValueChange, CausingLine | None]
_Suspects = Iterator[CausingLine | None]
"""Lines that may be the cause, the likeliest first. None stands for one that was not edited."""

_COMPUTED = ("master", "cluster", "binder", "expression", "settings")
"""Layers whose values can change although their own line does not."""
_IMPLIED_INPUTS = {
    "dram": {"total_cpu_dram_gb", "available_cpu_dram_mib", "gpus_per_node"},
    "concurrencies": {"conc"},
}
"""For a word of an expression or a line, the fields that its value is made from."""
_SIZES = re.compile("(nodes|workers|dedicated_node)$")
"""The keys that a job's nodes are counted from."""
_SPECULATION = re.compile("specul|draft")
"""The keys that choose a golden acceptance length."""


def caused_changes(old: Version, new: Version, edits: BothSidesEdits | None) -> list[Caused]:
    """A point's changes, each with its cause. Without `edits`, the old side is a generated folder."""
    differences = [*changes(old.recipe, new.recipe), *changes(old.about, new.about)]
    if new.job is None:
        return [(change, None) for change in differences]
    if old.job is None or edits is None:
        nodes = [new.value(change.path) or deleting_null(new.job, change.path) for change in differences]
        causes = [CausingLine.at(node) if node else None for node in nodes]
        return list(zip(differences, causes, strict=True))
    search = _CauseSearch(_Revision(old, old.job, edits.deleted), _Revision(new, new.job, edits.added), edits)
    return search.causes(differences)


class _Revision:
    """One side of a point, with the lines that only this side has."""

    def __init__(self, version: Version, job: Job, edited: EditedLines) -> None:
        self.version = version
        self.job = job
        self.edited = edited
        self.composition = job.composition

    def written(self, path: KeyPath) -> Node | None:
        """What the recipe's layers say at a path, with expressions, references and placeholders as text."""
        node = self.composition.tree.nearest(*path)
        is_inside_expression = type(node.value) is str
        return node if is_inside_expression or node is self.composition.tree.get(*path) else None

    def stated(self, path: KeyPath) -> Node | None:
        """The job's value, unless it is a default or a constant, which only borrows the row's position."""
        node, matrix = self.version.value(path), self.version.matrix
        holders = [matrix, *(field for field in matrix.entries.values() if field.is_map)]
        return None if node and any(_start(node) == _start(holder) for holder in holders) else node

    def row_entry(self) -> Node | None:
        row = self.job.row
        return self.job.workspace.masters.entries[row.config_key] if row else None


class _CauseSearch:
    def __init__(self, old: _Revision, new: _Revision, edits: BothSidesEdits) -> None:
        self._old = old
        self._new = new
        self._edits = edits
        self._direct: dict[ValueChange, CausingLine] = {}
        """The changes whose own line was edited. They are what the others may follow from."""

    def causes(self, differences: Sequence[ValueChange]) -> list[Caused]:
        self._direct = {change: cause for change in differences if (cause := self._own_line(change.path))}
        return [(change, self._direct.get(change) or self._other_line(change)) for change in differences]

    def _own_line(self, path: KeyPath) -> CausingLine | None:
        old, new = self._old, self._new
        before, after = old.written(path), new.written(path)
        is_written_alike = before and after and same(before.plain, after.plain)
        if not is_written_alike and (cause := self._written_line(path, before, after)):
            return cause
        # What remains is a value that comes from elsewhere, such as the cluster's line for a reference.
        old_value, new_value = old.stated(path), new.stated(path)
        return self._edits.between(
            None if _is_at(old_value, before) else old_value, None if _is_at(new_value, after) else new_value
        )

    def _written_line(self, path: KeyPath, before: Node | None, after: Node | None) -> CausingLine | None:
        old, new = self._old, self._new
        added = new.edited.in_value(after or deleting_null(new.job, path))
        old_null = None if before else deleting_null(old.job, path)
        deleted = old.edited.in_value(before or old_null)
        is_uncovered = after and (_lay_under(after, before) or (old_null and old_null.layer != after.layer))
        return (deleted or added) if is_uncovered else (added or deleted)

    def _other_line(self, change: ValueChange) -> CausingLine | None:
        node = self._new.version.value(change.path) or self._old.version.value(change.path)
        assert node is not None
        return next(filter(None, self._suspects(change, node)), None)

    def _suspects(self, change: ValueChange, node: Node) -> _Suspects:
        path = change.path
        is_computed = node.layer in _COMPUTED or path[0] == MATRIX
        yield from self._binding_rules(path)
        if path[0] != MATRIX or path[1] == "srt-recipe":
            yield from self._other_layers(path)
        if path == ("cluster",):
            yield from self._runner_labels()
        if path == (MATRIX, "node-count"):
            yield from self._edited_keys(_SIZES)
        if any(_is_at(node, side.job.acceptance) for side in (self._new, self._old)):
            yield from self._edited_keys(_SPECULATION)
        if is_computed:
            yield from self._inputs_named_at(path, node)
        yield from self._headings(path)
        if self._old.composition.reference != self._new.composition.reference:
            yield from self._other_variant()
        yield self._only_edited_input()

    def _edited_keys(self, pattern: re.Pattern[str]) -> _Suspects:
        return (cause for change, cause in self._direct.items() if pattern.search(dotted(change.full_path)))

    def _binding_rules(self, path: KeyPath) -> _Suspects:
        """The entry of the settings' `bind` list that gives or removes this key."""
        for side in (self._new, self._old):
            for rule in side.job.workspace.settings.items_at("bind"):
                if concerns(rule, path):
                    yield side.edited.in_value(rule)

    def _other_layers(self, path: KeyPath) -> _Suspects:
        """The lines that bring in a layer which only one side has, if it is the value's."""
        for side, other in ((self._new, self._old), (self._old, self._new)):
            node = side.written(path) or deleting_null(side.job, path)
            own_layer = layer_of(side.job, node) if node else None
            others = {layer.vertex for layer in other.composition.layers}
            if own_layer is None or own_layer in others:
                continue
            if own_layer.kind == "fragment":
                yield side.edited.in_value(named_at(side.job, own_layer))
            yield from self._reference_lines()
            for layer in reversed(side.composition.layers):
                if layer.vertex.kind == "fragment" and layer.vertex not in others:
                    yield side.edited.in_value(named_at(side.job, layer.vertex))
        if path in ((MATRIX, "srt-recipe"), ("variant",)):
            yield from self._reference_lines()

    def _reference_lines(self) -> _Suspects:
        """The lines of the master that make the point take another recipe."""
        entry, point = self._new.row_entry(), self._new.job.point
        if entry and point.reference.value != self._old.job.point.reference.value:
            yield self._new.edited.in_value(point.reference)
            yield self._new.edited.in_value(entry.get("srt-recipe-dir"))
            yield self._new.edited.in_value(point.fields["conc"])  # the concurrency moved to another row

    def _runner_labels(self) -> _Suspects:
        """The lines that say which clusters the row's runner label reaches."""
        for side in (self._new, self._old):
            label = side.job.point.read("runner")
            yield side.edited.in_value(side.job.workspace.clusters.runners.get("labels", label))
            for cluster in side.job.clusters:
                yield side.edited.in_value(cluster.record.get("labels"))

    def _inputs_named_at(self, path: KeyPath, node: Node) -> _Suspects:
        """The edited fields that the value's expression, or else its line, mentions."""
        written = self._new.written(path)
        text = str(written.plain) if written else node.source.line(locate(node)[1])
        words = set(re.findall(r"[a-z0-9_]+", f"{text} {path[-1]}".replace("-", "_")))
        for word, implied in _IMPLIED_INPUTS.items():
            words |= implied if any(word in other for other in words) else set()
        for change, cause in (*self._row_inputs, *self._cluster_inputs):
            if str(change.path[-1]).replace("-", "_") in words:
                yield cause

    def _headings(self, path: KeyPath) -> _Suspects:
        """The keys of the mappings around the value, and their merge keys, from the inside out."""
        for side in (self._new, self._old):
            trees = [side.version.about] if path[0] == MATRIX else []
            trees += [layer.tree for layer in reversed(side.composition.layers)]
            for tree in trees:
                for depth in reversed(range(len(path))):
                    holder = tree.get(*path[:depth])
                    if holder and holder.is_map:
                        yield side.edited.in_heading(holder)

    def _other_variant(self) -> _Suspects:
        """What makes a point agree with another variant: its row, or the variants' own labels and sizes."""
        yield from (cause for _, cause in self._row_inputs)
        for side in (self._new, self._old):
            variant = side.composition.variant
            if variant.block:  # for a zip variant the whole group, since an item renumbers those after it
                yield side.edited.in_value(side.composition.recipe.blocks[variant.key])

    def _only_edited_input(self) -> CausingLine | None:
        """The edited line of everything else that the job is made from, if there is only one."""
        settings = [side.job.workspace.settings for side in (self._old, self._new)]
        causes = [self._edits.between(*(tree.get(key) for tree in settings)) for key in ("edition", "curves")]
        causes += [*self._direct.values(), *(cause for _, cause in self._cluster_inputs)]
        lines = {self._edits.rewritten_as(cause) or cause.whole_line: cause for cause in causes if cause}
        return lines.popitem()[1] if len(lines) == 1 else None

    @property
    def _row_inputs(self) -> list[Caused]:
        return [(change, cause) for change, cause in self._direct.items() if is_label(change.path)]

    @cached_property
    def _cluster_inputs(self) -> list[Caused]:
        before, after = self._old.job.cluster, self._new.job.cluster
        if not (before and after and before.id == after.id):
            return []
        differences = changes(before.record, after.record)
        return [(change, self._edits.between(change.old, change.new)) for change in differences]


def _start(node: Node) -> tuple[str, int, int]:
    return node.source.file, node.line, node.column


def _is_at(node: Node | None, other: Node | None) -> bool:
    return bool(node and other and _start(node) == _start(other))


def _lay_under(after: Node, before: Node | None) -> bool:
    """Whether the new value was there all along, hidden under the old one."""
    hidden = list(before.history())[1:] if before else []
    return any(
        (lower.source.file, lower.layer) == (after.source.file, after.layer)
        and same(lower.plain, after.plain)
        for lower in hidden
    )
