"""The changelog entry of a bump. Until it is committed, a further bump rewrites it."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import yaml

from ...files.git.revision import files_at
from ...files.read.layout import CHANGELOG
from ...files.read.parse import decode, parse
from ...model.diagnostics import CompileError, Diagnostic, fault
from ...model.tree import Node
from ...review.comparison import Comparison, between_workspaces
from ..change import Change
from ..changelog import append_entries
from .readers import Respelling

_IMAGE = "Update the image to "
_RENAME = re.compile(r"Rename (\S+) to (\S.*)")
_OWN_FIELDS = {"config-keys", "scenario-type", "description", "pr-link"}


class _Pending(NamedTuple):
    """An entry that is not committed yet, and the lines of the changelog that hold it."""

    entry: Node
    lines: range
    has_comment: bool

    @property
    def is_a_bumps(self) -> bool:
        """Whether it is as a bump wrote it, but for its link."""
        said = self.entry.read("description", default=[])
        return (
            any(text.startswith(_IMAGE) for text in said)
            and all(text.startswith(_IMAGE) or _RENAME.fullmatch(text) for text in said)
            and self.entry.entries.keys() <= _OWN_FIELDS
            and not self.has_comment
        )


def record_bump(change: Change, comparison: Comparison, renames: Iterable[Respelling]) -> list[Diagnostic]:
    """Draft the entry that the gate asks for. Returns what the bump outdates in a person's own entry."""
    if not (comparison.gate and comparison.gate.entry and change.before.has_file(CHANGELOG)):
        return []
    pairs = [(rename.old, rename.written) for rename in renames]
    pending = _pending(change)
    own = [each for each in pending if each.is_a_bumps]
    own = [each for each in own if each.entry.read("pr-link") == own[-1].entry.read("pr-link")]
    if not (own and _rewrite(change, own, comparison, pairs)):
        own = []
        append_entries(change, _entries(comparison, pairs))
    return list(_outdated([each.entry for each in pending if each not in own], comparison))


def _pending(change: Change) -> list[_Pending]:
    """The entries after those of HEAD. None where git cannot tell, or they are not sound."""
    text = change.text(CHANGELOG)
    if _IMAGE in text:
        with suppress(CompileError, OSError), files_at(change.root, "HEAD", change.before.files) as head:
            committed = decode(CHANGELOG, head.read(CHANGELOG) or b"").text
            lines, old_lines = text.split("\n"), committed.replace("\r\n", "\n").rstrip().split("\n")
            old_lines = [line for line in old_lines if line.strip() != "[]"]
            if [line.rstrip("\r") for line in lines[: len(old_lines)]] == old_lines or not committed.strip():
                return _entries_from(change, lines, len(old_lines) if committed.strip() else 0)
    return []


def _entries_from(change: Change, lines: list[str], start: int) -> list[_Pending]:
    """Old entries are never parsed, as in the gate."""
    root = parse(CHANGELOG, ("\n" * start + "\n".join(lines[start:])).encode(), "changelog").root
    if not root.is_list or change.before.checker.check("changelog", root, brief=True):
        return []
    starts = [item.line - 1 for item in root.items]
    if not all(lines[number].lstrip().startswith("- ") for number in starts):
        return []
    spans = map(range, starts, [*starts[1:], len(lines)])
    return [
        _Pending(item, span, any(re.search(r"(^|\s)#", lines[number]) for number in span))
        for item, span in zip(root.items, spans, strict=True)
    ]


def _rewrite(change: Change, own: list[_Pending], bump: Comparison, renames: list[tuple[str, str]]) -> bool:
    """Replace earlier bumps' entries by what the gate asks for since HEAD. False if that cannot be told."""
    keys = {*bump.missing_from_changelog, *(key for each in own for key in each.entry.read("config-keys"))}
    dropped = {number for each in own for number in each.lines}
    lines = re.findall(r".*\n|.+", change.text(CHANGELOG))
    change.replace(CHANGELOG, "".join(line for number, line in enumerate(lines) if number not in dropped))
    with suppress(CompileError, OSError):
        with files_at(change.root, "HEAD", change.before.files) as head:
            whole = between_workspaces(change.root, change.before.revised(head), change.after(), sorted(keys))
            committed = decode(CHANGELOG, head.read(CHANGELOG) or b"").text
        if not whole.errors:
            said = [text for each in own for text in each.entry.read("description")]
            earlier = [(rename[1], rename[2]) for rename in map(_RENAME.fullmatch, said) if rename]
            link = {"pr-link": own[-1].entry.read("pr-link")}
            if change.text(CHANGELOG).split() == committed.replace("[]", "").split():
                change.replace(CHANGELOG, committed)  # with its `[]`, and no blank line that was added
            append_entries(change, [entry | link for entry in _entries(whole, _net([*earlier, *renames]))])
            return True
    change.revert([CHANGELOG])
    return False


def _net(renames: Iterable[tuple[str, str]]) -> list[tuple[str, str]]:
    """What some renames come to, one after another."""
    names: dict[str, str] = {}
    for old, new in renames:
        names |= {first: new for first, last in names.items() if last == old} or {old: new}
    return [(old, new) for old, new in names.items() if old != new]


def _entries(comparison: Comparison, renames: Sequence[tuple[str, str]]) -> list[dict[str, Any]]:
    """The gate's entries, in a bump's words wherever an image changes."""
    assert comparison.gate is not None
    moves = list(_moves(comparison))
    entries: list[dict[str, Any]] = yaml.safe_load(comparison.gate.entry) or []
    for entry in entries:
        keys = set(entry["config-keys"])
        images = sorted({new for key, _, new in moves if key in keys})
        said = [*(_IMAGE + image for image in images), *(f"Rename {old} to {new}" for old, new in renames)]
        entry["description"] = said or entry["description"]
    return entries


def _moves(comparison: Comparison) -> Iterator[tuple[str, str, str]]:
    """The config key, the old image and the new image of each job that gets another."""
    for id in comparison.changed:
        new, old = comparison.diff.new.versions[id], comparison.diff.old.versions.get(id)
        if new.job and old and old.job and new.job.image.value != old.job.image.value:
            yield new.key, old.job.image.value, new.job.image.value


def _outdated(entries: list[Node], comparison: Comparison) -> Iterator[Diagnostic]:
    left_behind = {(key, _IMAGE + old) for key, old, _ in _moves(comparison)}
    for entry in entries:
        for line in entry["description"].items:
            if any((key, line.value) in left_behind for key in entry.read("config-keys")):
                message = "this entry, which is not committed, announces an image that the bump replaces"
                fix = "join it with the entry that the bump appends"
                yield fault("bump", message, line, fix=fix, severity="warning")
