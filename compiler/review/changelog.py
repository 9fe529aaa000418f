"""The changelog gate: a benchmark reruns only if a newly appended entry names it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

from ..compile.plain.discovery import candidate_files
from ..compile.workspace import Workspace
from ..files.read.files import whole_file
from ..files.read.layout import CHANGELOG
from ..files.read.parse import parse
from ..model.diagnostics import Diagnostic, collecting, failure, fault, raise_errors, suggest
from ..model.globs import key_of_file, selected_in_changelog
from ..model.point import AGENTIC, FIXED, key_of
from ..model.tree import Node
from ..model.values import show
from .diff import Diff
from .reruns import Rerun, dropped_points
from .suggestion import suggested_entries

_DEFAULT_SCENARIOS = (FIXED, AGENTIC)
_EVAL_FIELDS = ("evals-only", "all-evals", "eval-min-prefill-ep")
_EXCLUDED_BY = {
    "no-evals": _EVAL_FIELDS,
    "append-only": _EVAL_FIELDS,
    "retired": ("scenario-type", "append-only", "no-evals", *_EVAL_FIELDS),
}


class Gate(NamedTuple):
    missing: list[str]
    """The config keys with a changed scenario that no new entry covers."""
    uncovered: list[Diagnostic]
    faults: list[Diagnostic]
    """What is wrong with the changelog itself, or keeps it from being judged."""
    entry: str
    """What to append."""


def check_changelog(diff: Diff, reruns: Sequence[Rerun], old: Workspace, new: Workspace) -> Gate:
    faults: list[Diagnostic] = []
    entries: list[Node] = []
    with collecting(faults):
        entries = _appended(old, new)
    keys = _config_keys(new)
    planning = [entry for entry in entries if not entry.read("retired")]
    for entry in entries:
        faults += _field_faults(entry)
        if entry.read("retired"):
            faults += _retired_faults(entry, _config_keys(old), keys)
            continue
        faults += _key_faults(entry, keys)
        if entry.read("append-only"):
            faults += _append_only_faults(entry, planning, diff, reruns)

    missing: dict[str, set[str]] = defaultdict(set)
    extended = _covered(planning, keys)
    rerun_whole = _covered((entry for entry in planning if not entry.read("append-only")), keys)
    for rerun in reruns:
        if (rerun.key, rerun.scenario) not in (extended if rerun.extends else rerun_whole):
            missing[rerun.key].add(rerun.scenario)
    uncovered = [_uncovered(key, scenarios, keys[key], new) for key, scenarios in missing.items()]
    may_append = (
        all(rerun.extends for rerun in reruns)
        and all(entry.read("append-only") for entry in planning)
        and not any(dropped_points(diff))
    )
    return Gate(list(missing), uncovered, faults, suggested_entries(missing, diff, append_only=may_append))


def _uncovered(key: str, scenarios: set[str], at: Node, workspace: Workspace) -> Diagnostic:
    where = "" if workspace.is_plain else f" in {' and '.join(sorted(scenarios))}"
    message = f"{key} changes{where}, and no new entry reruns that"
    return fault("changelog", message, at, fix=f"append an entry to {CHANGELOG}")


def _config_keys(workspace: Workspace) -> dict[str, Node]:
    """Each config key with its master entry, or in a plain project with the start of its file."""
    if workspace.is_plain:
        return {key_of_file(path): whole_file(path) for path in candidate_files(workspace)}
    return workspace.masters.entries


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


def _field_faults(entry: Node) -> Iterator[Diagnostic]:
    for switch, excluded in _EXCLUDED_BY.items():
        if entry.read(switch) and (other := next((name for name in excluded if entry.read(name)), None)):
            yield fault("changelog", f"{switch} excludes {other}", entry[other], key=True)


def _key_faults(entry: Node, keys: dict[str, Node]) -> Iterator[Diagnostic]:
    wanted = entry.read("scenario-type", default=_DEFAULT_SCENARIOS)
    for pattern in entry["config-keys"].items:
        if not selected_in_changelog(pattern.value, keys):
            fix = suggest(pattern.value, keys)
            yield fault("changelog", f"no config key matches {pattern.value}", pattern, fix=fix)
        elif pattern.value in keys:  # a pattern may pass over an entry, but a name may not
            listed = keys[pattern.value].entries_at("scenarios")
            scenarios = [name for name, items in listed.items() if items.items]
            if scenarios and not set(scenarios) & {*wanted, *_DEFAULT_SCENARIOS}:
                message = f"{pattern.value} has only {scenarios[0]}, which runs only where an entry names it"
                yield fault("changelog", message, pattern, fix=f"add scenario-type: [{scenarios[0]}]")


def _retired_faults(entry: Node, before: dict[str, Node], after: dict[str, Node]) -> Iterator[Diagnostic]:
    for pattern in entry["config-keys"].items:
        retired = selected_in_changelog(pattern.value, before)
        if not retired:
            message = f"no config key of the base matches {pattern.value}, so it cannot be retired"
            fix = suggest(pattern.value, sorted(before.keys() - after.keys()))
            yield fault("changelog", message, pattern, fix=fix)
        elif present := next((key for key in retired if key in after), None):
            fix = "delete its entry from the master, or take retired off"
            yield fault("changelog", f"{present} is retired, but still exists", pattern, fix=fix)


def _append_only_faults(
    entry: Node, planning: list[Node], diff: Diff, reruns: Sequence[Rerun]
) -> Iterator[Diagnostic]:
    """Such an entry keeps the base's results, so every base point must last, and something must be new."""
    messages = []
    if not all(other.read("append-only") for other in planning):
        messages.append("append-only entries cannot be mixed with ordinary ones")
    keys = {
        *map(key_of, diff.old.versions),
        *map(key_of, diff.new.versions),
        *(rerun.key for rerun in reruns),
    }
    covered = _covered([entry], keys)
    for earlier in dropped_points(diff):
        if (earlier.key, earlier.scenario) in covered:
            messages.append(f"an append-only entry cannot drop jobs, and {earlier.id} is gone")
    is_compared = any((version.key, version.scenario) in covered for version in diff.new.versions.values())
    if is_compared and not any((rerun.key, rerun.scenario) in covered for rerun in reruns):
        messages.append("this append-only entry has no new job to run")
    return (fault("changelog", message, entry["append-only"], key=True) for message in messages)


def _covered(entries: Iterable[Node], keys: Collection[str]) -> set[tuple[str, str]]:
    """The config keys and scenarios whose benchmarks these entries run."""
    return {
        (key, scenario)
        for entry in entries
        if not (entry.read("evals-only") or entry.read("all-evals"))
        for pattern in entry.read("config-keys")
        for key in selected_in_changelog(pattern, keys)
        for scenario in entry.read("scenario-type", default=_DEFAULT_SCENARIOS)
    }
