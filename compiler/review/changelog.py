"""The changelog gate: a benchmark reruns only if a newly appended entry names it."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from fnmatch import fnmatchcase
from typing import Any, NamedTuple

from ..diagnostics import Diagnostic, collecting, failure, fault, raise_errors, suggest
from ..emit.text import dump
from ..load.layout import CHANGELOG
from ..load.parse import parse
from ..model.point import AGENTIC, FIXED, key_of
from ..model.tree import Node
from ..model.values import dotted, show
from ..workspace import Workspace
from .diff import Diff, Group
from .sides import MATRIX, Version

_NOT_MEASURED = {(MATRIX, "srt-recipe"), (MATRIX, "eval-srt-recipe"), ("variant",), ("name",)}
"""Moving or renaming a recipe changes these, and no result."""
_CONCURRENCIES = {(MATRIX, "conc"), ("benchmark", "concurrencies")}
_REPEATED = {(MATRIX, field) for field in ("image", "model", "precision", "exp-name", "srt-recipe")}
"""Changes that the bound recipe shows already."""
_EVAL_FIELDS = ("evals-only", "all-evals", "eval-min-prefill-ep")
_DESCRIBED = 5


class Gate(NamedTuple):
    missing: list[str]
    """The config keys with a changed scenario that no new entry covers."""
    uncovered: list[Diagnostic]
    faults: list[Diagnostic]
    """What is wrong with the changelog itself."""
    entry: str
    """What to append."""


def check_changelog(diff: Diff, old: Workspace, new: Workspace) -> Gate:
    faults: list[Diagnostic] = []
    entries: list[Node] = []
    with collecting(faults):
        entries = _appended(old, new)
    keys, needed = new.masters.entries, list(_to_measure(diff))
    for entry in entries:
        faults += _entry_faults(entry, entries, keys)
        if entry.read("append-only"):
            faults += _append_only_faults(entry, diff, needed)

    missing: dict[str, set[str]] = defaultdict(set)
    for version, extends in needed:
        if not any(
            _covers(entry, version) and (extends or not entry.read("append-only")) for entry in entries
        ):
            missing[version.key].add(version.scenario)
    uncovered = [
        fault(
            "changelog",
            f"{key} changes in {' and '.join(sorted(scenarios))}, and no new entry reruns that",
            keys[key],
            fix=f"append an entry to {CHANGELOG}",
        )
        for key, scenarios in missing.items()
    ]
    return Gate(list(missing), uncovered, faults, _suggestion(missing, diff))


def _to_measure(diff: Diff) -> Iterator[tuple[Version, bool]]:
    """Each point that needs a run, and whether it only extends a curve of the base, on the same image."""
    groups: dict[str, list[Group]] = defaultdict(list)
    for group in diff.groups:
        for id in group.points if group.path not in _NOT_MEASURED else ():
            groups[id].append(group)
    curves = {(each.curve, each.matrix.read("image")) for each in diff.old.versions.values()}
    unpaired = {*diff.added, *diff.not_compared} - diff.renamed.keys()
    for id, version in diff.new.versions.items():
        if id in unpaired or key_of(diff.renamed.get(id, id)) != version.key:
            yield version, (version.curve, version.matrix.read("image")) in curves
        elif any(group.path not in _CONCURRENCIES for group in groups[id]):
            yield version, False
        elif any(_beyond(group.new, group.old) for group in groups[id]):
            yield version, True


def _beyond(one: Node | None, other: Node | None) -> bool:
    """Whether `one` has a concurrency that `other` lacks."""
    ours, theirs = ({item.value for item in node.items or [node]} if node else set() for node in (one, other))
    return bool(ours - theirs)


def _appended(old: Workspace, new: Workspace) -> list[Node]:
    """The new entries. As in InferenceX, old ones are compared as lines and never parsed."""
    before, source = old.reader.text(CHANGELOG), new.reader.text(CHANGELOG)
    kept = [line.rstrip() for line in before.lines if line.strip() not in ("", "[]")]
    numbered = [(number, line.rstrip()) for number, line in enumerate(source.lines, 1) if line.strip()]
    for index, line in enumerate(kept):
        if index >= len(numbered) or numbered[index][1] != line:
            at = Node(None, source, "", numbered[min(index, len(numbered) - 1)][0] if numbered else 1, 1)
            fix = f"restore the line {show(line.strip())}, and append new entries at the end"
            raise failure("changelog", "an old changelog entry is edited, moved or deleted", at, fix=fix)
    start = numbered[len(kept) - 1][0] if kept else 0
    root = parse(CHANGELOG, ("\n" * start + "\n".join(source.lines[start:])).encode(), "changelog").root
    if root.value is None:
        return []
    if kept and not (root.is_list and all(item.is_map for item in root.items)):
        raise failure(
            "changelog", "these lines extend an old entry", root, fix="start a new one with - config-keys:"
        )
    raise_errors(new.checker.check("changelog", root, brief=True))
    return root.items


def _matches(pattern: str, key: str) -> bool:
    """Only `*` is special here."""
    return fnmatchcase(key, re.sub(r"([?\[])", r"[\1]", pattern))


def _entry_faults(entry: Node, entries: list[Node], keys: Collection[str]) -> Iterator[Diagnostic]:
    for pattern in entry["config-keys"].items:
        if not any(_matches(pattern.value, key) for key in keys):
            fix = suggest(pattern.value, keys)
            yield fault("changelog", f"no config key matches {pattern.value}", pattern, fix=fix)
    for switch in ("no-evals", "append-only"):
        if entry.read(switch) and (other := next((name for name in _EVAL_FIELDS if entry.read(name)), None)):
            yield fault("changelog", f"{switch} excludes {other}", entry[other], key=True)
    if entry.read("append-only") and not all(each.read("append-only") for each in entries):
        yield fault(
            "changelog",
            "append-only entries cannot be mixed with ordinary ones",
            entry["append-only"],
            key=True,
        )


def _append_only_faults(entry: Node, diff: Diff, needed: list[tuple[Version, bool]]) -> Iterator[Diagnostic]:
    """Such an entry keeps the base's results, so every base point must last, and something must be new."""
    later = {old: diff.new.versions[new].matrix["conc"] for new, old in diff.renamed.items()}
    for earlier in map(diff.old.versions.__getitem__, diff.removed):
        if _covers(entry, earlier) and _beyond(earlier.matrix["conc"], later.get(earlier.id)):
            message = f"an append-only entry cannot drop points, and {earlier.id} is gone"
            yield fault("changelog", message, entry["append-only"], key=True)
    is_compared = any(_covers(entry, each) for each in diff.new.versions.values())
    if is_compared and not any(_covers(entry, version) for version, _ in needed):
        yield fault(
            "changelog", "this append-only entry has no new point to run", entry["append-only"], key=True
        )


def _covers(entry: Node, version: Version) -> bool:
    return (
        not (entry.read("evals-only") or entry.read("all-evals"))
        and version.scenario in entry.read("scenario-type", default=(FIXED, AGENTIC))
        and any(_matches(pattern, version.key) for pattern in entry.read("config-keys"))
    )


def _suggestion(missing: dict[str, set[str]], diff: Diff) -> str:
    scenarios: dict[str, set[str]] = defaultdict(set)
    for version in diff.new.versions.values():
        scenarios[version.key].add(version.scenario)
    by_limit: dict[tuple[str, ...], list[str]] = defaultdict(list)
    for key, wanted in missing.items():
        by_limit[() if wanted == scenarios[key] else tuple(wanted)].append(key)
    entries: list[dict[str, Any]] = [
        {"config-keys": keys}
        | ({"scenario-type": list(limit)} if limit else {})
        | {"description": _description(set(keys), diff), "pr-link": "TODO"}
        for limit, keys in by_limit.items()
    ]
    return dump(entries) if entries else ""


def _description(keys: set[str], diff: Diff) -> list[str]:
    lines = dict.fromkeys(
        f"Set {dotted(group.path)} to {show(group.new.plain)}"
        if group.new
        else f"Remove {dotted(group.path)}"
        for group in diff.groups
        if group.path[0] not in ("identity", "variant", "name") and group.path[:2] not in _REPEATED
        if any(key_of(id) in keys for id in group.points)
    )
    lines |= dict.fromkeys(f"Add {id}" for id in diff.added if key_of(id) in keys and id not in diff.renamed)
    listed = list(lines) or ["TODO"]
    return listed[:_DESCRIBED] + [f"And {len(listed) - _DESCRIBED} more changes"] * (len(listed) > _DESCRIBED)
