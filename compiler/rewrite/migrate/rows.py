"""Rewriting master entries: recipe references, `worker` blocks and `power`."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from typing import Any

from ...compile.load.master_rules import REFERENCES, WORKERS, is_on
from ...files.write.written import Written
from ...model.point import AGENTIC, FIXED, additional_settings
from ...model.topology.nodes import job_nodes
from ...model.values import as_int
from .facts import MIGRATION
from .findings import Remark, where
from .old import OldEntry, OldRow, Reference

_SETTINGS = "additional-settings"


def with_file_header(master: Written) -> Written:
    """What a blank line parts from the first entry is about the file, and stays if that entry goes."""
    for key, first in master.entries.items():
        end = max((at + 1 for at, line in enumerate(first.above) if not line), default=0)
        return master.put((key,), replace(first, above=first.above[end:])).under(first.above[:end])
    return master


def with_rows(entry: Written, change: Callable[[Written], Written]) -> Written:
    """The entry with each row changed, in expansion order."""
    for name in (FIXED, AGENTIC):
        if (listed := entry.get("scenarios", name)) and listed.items:
            entry = entry.put(
                ("scenarios", name),
                listed.holding([_scenario(scenario, change) for scenario in listed.items]),
            )
    return entry


def _scenario(scenario: Written, change: Callable[[Written], Written]) -> Written:
    space = scenario.get("search-space")
    if space is None or not space.items:
        return scenario
    return scenario.put(("search-space",), space.holding([change(row) for row in space.items]))


def convert_entry(entry: OldEntry, written: Written, folder: str, paths: Mapping[str, str]) -> Written:
    """`paths` gives the place under `folder` of each of the entry's recipe files."""
    if entry.whole:
        old_rows = iter(entry.rows)
        written = with_rows(written, lambda row: _row(entry, next(old_rows), row, paths))
    elif written.plain.get("srt-recipe-dir", folder) == folder:
        return written
    return _inserted(written, {"srt-recipe-dir": Written(folder)}, before=("scenarios",))


def _row(entry: OldEntry, old: OldRow, row: Written, paths: Mapping[str, str]) -> Written:
    added = {field: Written(_text(reference, paths)) for field, reference in old.references.items()}
    for role in WORKERS:
        row, removed = _without_retired(row, role)
        for item in removed:
            field = next((field for field in added if REFERENCES[field] == _name(item)), "srt-recipe")
            added[field] = added[field].under(item.remarks)
    if entry.multinode and old.original.measures_power:
        added["power"] = Written(True)
    if not is_on(entry.node, "disagg") and is_aggregated(old):
        row = _as_worker(row)
        added["num-nodes"] = row.get("num-nodes") or Written(job_nodes(old.original.view))
    return _inserted(row, added, before=WORKERS)


def is_aggregated(old: OldRow) -> bool:
    row = old.row.node
    return bool(row.entries_at("prefill")) and as_int(row.read("decode", "num-worker")) == 0


def is_retired(setting: str) -> bool:
    """Whether a `NAME=value` has no place in the new form."""
    return setting.partition("=")[0] in REFERENCES.values() or _retired_topic(setting) is not None


def _retired_topic(setting: str) -> str | None:
    topics = MIGRATION.content.retired_settings
    return next((topic for pattern, topic in topics.items() if re.match(pattern, setting)), None)


def _name(setting: Written) -> str:
    return str(setting.value).partition("=")[0]


def _text(reference: Reference, paths: Mapping[str, str]) -> str:
    return ":".join(filter(None, (paths[reference.recipe.file], reference.selector)))


def _without_retired(row: Written, role: str) -> tuple[Written, list[Written]]:
    listed = row.get(role, _SETTINGS)
    removed = [item for item in listed.items if is_retired(str(item.value))] if listed else []
    if listed is None or not removed:
        return row, []
    row = row.put((role, _SETTINGS), listed.holding([item for item in listed.items if item not in removed]))
    return (row.drop((role, _SETTINGS)) if removed == listed.items else row), removed


def _as_worker(row: Written) -> Written:
    """`prefill` becomes `worker`. It takes over the settings and comments of the idle `decode`."""
    worker, idle = row.entries["prefill"], row.entries["decode"]
    if (extra := idle.get(_SETTINGS)) and extra.items:
        own = worker.get(_SETTINGS) or extra.holding([])
        worker = worker.put((_SETTINGS,), own.holding(own.items + extra.items))
        idle = idle.put((_SETTINGS,), extra.holding([]))
    worker = worker.under(idle.all_remarks())
    entries = {"worker" if key == "prefill" else key: value for key, value in row.entries.items()}
    return row.holding(
        {key: value for key, value in (entries | {"worker": worker}).items() if key != "decode"}
    )


def _inserted(mapping: Written, added: dict[str, Written], before: tuple[str, ...]) -> Written:
    """New keys go in front of the first of `before`. A key that is there keeps its place and comments."""
    entries: list[tuple[Any, Written]] = list(mapping.entries.items())
    at = next((index for index, (key, _) in enumerate(entries) if key in before), len(entries))
    entries[at:at] = [(key, value) for key, value in added.items() if key not in mapping.entries]
    return mapping.holding(
        {
            key: replace(value, value=added[key].value, text="") if key in added else value
            for key, value in entries
        }
    )


def row_findings(entry: OldEntry) -> Iterator[Remark]:
    for old in entry.rows:
        for name, node in additional_settings(old.row.node):
            if topic := _retired_topic(setting := f"{name}={node.value}"):
                yield Remark(topic, setting, key=entry.key)
        if is_on(entry.node, "disagg") and not old.original.view.disaggregated:
            yield Remark("disagg", old.original.recipe.file, where(old.row.node), entry.key)
