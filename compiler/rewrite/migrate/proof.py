"""Comparing what the new project compiles to with what the old one ran."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from ...compile.job import Job
from ...compile.load.clusters import PREFIX
from ...compile.load.master_rules import REFERENCES, WORKERS
from ...compile.resolve.expand import count
from ...model.diagnostics import Diagnostic, fault, raise_errors, reaching
from ...model.point import RowPoint
from ...model.tree import Node
from ...model.values import as_bool, as_int, as_text, dotted, same
from .acceptance import Acceptance
from .differences import ABSENT, Difference, classify, differences, with_replacement
from .draft import Jobs, row_of
from .findings import Remark, where
from .old import OldEntry, OldRow, Original
from .rows import is_aggregated, is_retired
from .srtctl import read_recipe

_NOT_ON_A_POINT = {"scenarios", "search-space", "multinode", "dram-utilization", "num-nodes", "worker"}
_NOT_ON_A_POINT |= {"conc-list", "conc-start", "conc-end", *REFERENCES}
_SIZES = {"pp": 1, "dcp-size": 1, "pcp-size": 1}
_ROUTINE = ("bound", "old-telemetry", "environment", "idle-decode")
"""The topics that list a difference once, and not at each of its places."""


def prove_same(before: Jobs, after: Jobs, at: Node) -> None:
    """Raise unless the points and their bound recipes are equal, but for where the recipes are kept."""
    if len(before) != len(after):
        raise_errors([unproven(f"{len(before)} jobs became {len(after)}", at)])
    faults: list[Diagnostic] = []
    for old, new in zip(before, after, strict=True):
        errors = [unproven(str(change), at) for change in differences(_essence(old), _essence(new))]
        faults += reaching(errors, old["srt-recipe"].point.id)
    raise_errors(faults)


def prove_carried(before: Jobs, after: Jobs, at: Node) -> list[Remark]:
    """As `prove_same`, but curves that the old project only kept for reference now apply."""
    findings: list[Remark] = []
    expected = [dict(jobs) for jobs in before]
    for old, new in zip(expected, after, strict=False):
        for field in (field for field in old if field in new and not old[field].workspace.curves.names):
            acceptance = Acceptance(old[field].recipe, None, new[field])
            findings += acceptance.findings()
            old[field] = replace(old[field], tree=acceptance.tree)
    prove_same(expected, after, at)
    return findings


def _essence(jobs: dict[str, Job]) -> dict[str, Any]:
    """What must not change about a point: its id, its fields other than references, and its bound recipes."""
    point = row_of(jobs["srt-recipe"])
    matrix = {key: value for key, value in point.fields.plain.items() if key not in REFERENCES}
    return {"id": point.id, "matrix": matrix} | {field: job.tree.plain for field, job in jobs.items()}


def prove_whole(entry: OldEntry, jobs: Jobs) -> list[Remark]:
    """Every difference from the entry's rows and whole recipes. Raises if one has no explanation."""
    rows = [(old, index) for old in entry.rows for index in range(count(old.row))]
    if len(rows) != len(jobs):
        raise_errors([unproven(f"{len(rows)} jobs became {len(jobs)}", entry.node)])
    findings, faults = list[Remark](), list[Diagnostic]()
    for (old, index), job in zip(rows, jobs, strict=True):
        point = row_of(job["srt-recipe"])
        classified = list(_row_differences(entry, old, index, point))
        for field in old.references.keys() ^ job.keys():
            faults += reaching([unproven(f"{field} was lost or added", old.row.node)], point.id)
        for field, compiled in job.items():
            if field in old.references:
                original = _original(old, field, compiled)
                acceptance = Acceptance(original.view, old.row.node, compiled)
                findings += acceptance.findings()
                classified += _recipe_differences(original, compiled, acceptance)
        for topic, difference, at in classified:
            if topic is None:
                faults += reaching([unproven(str(difference), at)], point.id)
            else:
                findings.append(_finding(topic, difference, at, entry.key))
    raise_errors(faults)
    return findings


def _finding(topic: str, difference: Difference, at: Node, key: str) -> Remark:
    if topic in ("respelt", "workflow"):  # the value is the same, whichever it is
        return Remark(topic, dotted(difference.path), key=key)
    remark = Remark(topic, str(difference), key=key)
    return remark if topic in _ROUTINE else remark._replace(at=where(at))


def unproven(change: str, at: Node) -> Diagnostic:
    fix = "nothing was written; convert this entry by hand, or take it out and migrate the rest"
    return fault("migrate", f"the conversion would change what runs: {change}", at, fix=fix)


def _original(old: OldRow, field: str, compiled: Job) -> Original:
    """What the row ran. A single-node row's is the variant that agrees with the point."""
    originals = old.references[field].originals
    return next(
        (original for original in originals if original.variant.name == compiled.composition.variant.name),
        originals[0],
    )


_Classified = tuple[str | None, Difference, Node]
"""A difference, the report's topic that explains it (None if none does), and its place in the old project."""


def _recipe_differences(original: Original, compiled: Job, acceptance: Acceptance) -> Iterator[_Classified]:
    """How a bound recipe differs from the old one. Acceptance is left out: it has findings of its own."""
    before = read_recipe(original.recipe.root.source.text, original.variant.name)
    forced = set(map(str, acceptance.changes()))
    for difference in differences(before, compiled.tree.plain):
        if str(difference) not in forced:
            explained = with_replacement(difference, row_of(compiled))
            yield classify(explained, original, compiled), explained, original.at(difference.path)


def _row_differences(entry: OldEntry, old: OldRow, index: int, point: RowPoint) -> Iterator[_Classified]:
    """How the point at `index` of a converted row differs from what the old row stated."""
    row = old.row
    stated = {
        key: value
        for holder in (row.entry, row.scenario, row.node)
        for key, value in holder.plain.items()
        if key not in _NOT_ON_A_POINT and value is not None
    }
    if point.multinode:  # where the row's own ep and dp-attn never counted
        stated = {key: value for key, value in stated.items() if key not in ("ep", "dp-attn")}
        workers = {"prefill": row.given("worker") or row.given("prefill"), "decode": row.given("decode")}
        stated |= {role: _worker(worker.plain) for role, worker in workers.items() if worker}
        stated |= {"node-count": nodes.plain} if (nodes := row.given("num-nodes")) else {}
    levels = [level.value for level in row.concurrencies()]
    stated["conc"] = levels if point.kind == "MF" else [levels[index]] if point.multinode else levels[index]
    stated["power"] = stated.get("power") or (entry.multinode and old.original.measures_power)
    matrix = {key: point.read(key, default=False) for key in stated}
    may_move = entry.agentic or entry.needs_cluster
    for difference in differences(stated, matrix):
        if difference.path == ("runner",) and may_move and difference.new.startswith(PREFIX):
            yield "relabelled", difference, entry.node["runner"]
        elif not _means_the_same(difference):
            yield "idle-decode" if _is_from_idle_decode(difference, old) else None, difference, row.node


def _is_from_idle_decode(difference: Difference, old: OldRow) -> bool:
    """Whether a difference comes from dropping a `decode` block with no workers.

    Such a block goes, and its `additional-settings` follow those of the remaining worker.
    """
    if not is_aggregated(old) or difference.path == ("decode", "num-worker"):
        return False
    if difference.path != ("prefill", "additional-settings"):
        return difference.path[:1] == ("decode",)
    given = (item.value for role in WORKERS for item in old.row.node.items_at(role, "additional-settings"))
    return same(difference.new, [setting for setting in given if not is_retired(str(setting))])


def _worker(worker: dict[str, Any]) -> dict[str, Any]:
    kept = worker.get("additional-settings")
    if type(kept) is list:
        kept = [item for item in kept if not is_retired(str(item))]
    return {"num-worker": 1} | _SIZES | worker | {"additional-settings": kept or None}


def _means_the_same(difference: Difference) -> bool:
    """A row may quote a number or a switch, and leave an optional field empty."""
    if difference.old is None:
        return difference.new is ABSENT or difference.new == []
    read = as_bool if type(difference.new) is bool else as_int if type(difference.new) is int else as_text
    return bool(read(difference.old) == difference.new)
