"""`infx add`: read the recipes, derive their rows, draft the files, prove the draft, and write it."""

from __future__ import annotations

import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

from ...compile.build import Progress
from ...compile.load.recipes import split_reference
from ...compile.workspace import Workspace
from ...files.read.files import Folder
from ...model.diagnostics import (
    CompileError,
    Diagnostic,
    as_warnings,
    collate,
    errors_in,
    failure,
    fault,
    raise_errors,
)
from ...model.values import grouped
from ...review.suggestion import NO_LINK_YET
from ..change import Change
from ..changelog import append_entries
from ..cluster_file import about_secrets
from ..journal import recover
from .clusters import provide_cluster, provide_power
from .copies import Copies
from .derive import Deriver, NewRow
from .entries import Target, Targets
from .given import Given
from .proof import Proof
from .sources import RULE, SourceFile, Sources, named_files
from .staging import stage
from .stricter import stricter_rules

_DESCRIBED = 3


class AddRequest(NamedTuple):
    recipes: Sequence[str]
    runner: str
    config_key: str | None
    facts: Mapping[str, Any]
    """The values of `given.OPTIONS`, with `_` for `-`."""
    srtslurm: Path | None
    skip_errors: bool
    dry_run: bool


@dataclass
class Addition:
    """What takes in every recipe but the `refused` ones."""

    refused: dict[Path, list[Diagnostic]]
    jobs: dict[Path, list[str]] = field(default_factory=dict)
    """The ids of each recipe's jobs, be they new or not."""
    entries: list[Target] = field(default_factory=list)
    """Those that gain rows."""
    remarks: list[str] = field(default_factory=list)
    warnings: list[Diagnostic] = field(default_factory=list)
    files: list[str] = field(default_factory=list)
    """Those that are made or edited, from the project's root."""
    failed: bool = False
    """Whether nothing is written, because of the refused recipes."""
    recovered: str = ""
    """What was undone of an interrupted command."""


def add(workspace: Workspace, request: AddRequest, progress: Progress = iter) -> Addition:
    if request.config_key is not None and not re.fullmatch(r"\w[\w.+-]*", request.config_key):
        raise failure(
            RULE, f"{request.config_key!r} cannot be a config key", fix="use letters, digits and . _ + -"
        )
    assert isinstance(workspace.files, Folder)
    command = shlex.join(["add", *request.recipes, "--runner", request.runner])
    recovered = recover(workspace.files, command, dry_run=request.dry_run)
    change = Change(workspace)
    addition = _Planner(change, request, progress).plan()
    addition.recovered = recovered
    addition.failed = bool(addition.refused) and not (request.skip_errors and addition.jobs)
    addition.files = [] if addition.failed else list(change.contents)
    with change.written(command) if addition.files and not request.dry_run else nullcontext():
        return addition


class _Planner:
    def __init__(self, change: Change, request: AddRequest, progress: Progress) -> None:
        self._request = request
        self._progress = progress
        self._change = change
        if change.before.is_plain:
            message = f"{change.root} has no master to add a row to"
            fix = "name a project with -C DIR, or start one with: infx init DIR --srtslurm FILE"
            raise failure("project", message, fix=fix)
        raise_errors(change.before.with_every_master().masters.diagnostics)  # a fault may hide an entry
        self._copies = Copies(change.before)
        self.refused: dict[Path, list[Diagnostic]] = {}
        self._sources: list[SourceFile] = []
        reader = Sources(change.before, request.srtslurm)
        for path, selectors in named_files(request.recipes, change.root).items():
            with self._refusing(path):
                self._sources.append(reader.read(path, selectors))

    @contextmanager
    def _refusing(self, path: Path) -> Iterator[None]:
        """Take a failure inside the block for a reason to leave this recipe out."""
        try:
            yield
        except CompileError as error:
            self.refused[path] = collate([*self.refused.get(path, ()), *errors_in(error.diagnostics)])

    def plan(self) -> Addition:
        while True:  # a recipe that is refused must leave no trace, so the others are drafted anew
            refused = len(self.refused)
            addition = self._draft()
            if len(self.refused) == refused:
                return addition

    def _draft(self) -> Addition:
        """Draft the change for the recipes that are not refused so far. It is void if that refuses more."""
        change, runner, refused = self._change, self._request.runner, len(self.refused)
        change.revert(change.contents)
        addition = Addition(self.refused)
        sources = [source for source in self._sources if source.path not in self.refused]
        if not sources:
            return addition
        addition.remarks += provide_cluster(change, runner, sources, addition.warnings)
        workspace = change.after()
        clusters = workspace.clusters.reach(runner)
        given, targets = Given(self._request.facts), Targets(workspace, self._request.config_key)
        joined = workspace.with_every_master().masters.entries.get(self._request.config_key or "")
        deriver = Deriver(workspace, runner, clusters, given, joined)

        rows: list[NewRow] = []
        for source in sources:
            with self._refusing(source.path):
                rows += self._placed([deriver.row(source, job) for job in source.jobs], targets)
        if len(self.refused) > refused:
            return addition

        for row in rows:
            targets.add(row)
        targets.write(change)
        stage(change, workspace, clusters, rows)
        addition.remarks += provide_power(change, clusters, rows)
        append_entries(change, [_changelog_entry(target) for target in targets.gaining])
        self._prove(rows, addition)
        raise_errors([] if self.refused else given.unused())  # it may be meant for a refused recipe
        addition.warnings += as_warnings(given.unused())
        addition.entries = targets.gaining
        return addition

    def _placed(self, rows: list[NewRow], targets: Targets) -> list[NewRow]:
        """Give the rows of one recipe their entries, and a copy of it in each entry's folder."""
        for row in rows:
            row.key = targets.target(row).key
        for folder, together in grouped(rows, lambda row: targets.folder(targets.by_key[row.key])).items():
            self._copies.place(self._change, folder, together)
        return rows

    def _prove(self, rows: list[NewRow], addition: Addition) -> None:
        after = self._change.after().with_every_master()
        raise_errors(after.masters.diagnostics)
        proof = Proof(after, self._change.root, rows, self._progress)
        for source, own_rows in grouped(rows, lambda row: row.source).items():
            addition.jobs[source.path] = [id for row in own_rows for id in proof.ids(row)]
            with self._refusing(source.path):
                raise_errors([error for row in own_rows for error in proof.faults(row)])
        jobs = {row: proof.jobs(row) for row in rows}
        addition.warnings += collate([*proof.warnings, *_cautions(rows), *stricter_rules(jobs)])
        addition.remarks += [*proof.remarks, *proof.renamed(self._change.before.with_every_master())]
        if proof.added_keys:
            addition.remarks.append(f"The project also gives the jobs: {', '.join(proof.added_keys)}.")


def _cautions(rows: list[NewRow]) -> Iterator[Diagnostic]:
    """What no comparison can vouch for, and what the copy no longer shows."""
    for row in rows:
        for name, alias in row.unresolved.items():
            message = f"no srtslurm.yaml has the alias {alias}, so it is taken for {row.entry[name]}"
            fix = "if that is not what it stood for, correct the entry"
            yield fault(RULE, message, fix=fix, severity="warning")
    for file, source in {split_reference(row.reference)[0]: row.source for row in rows}.items():
        yield from about_secrets(file, source.recipe.root)
        yield from (
            replace(repeat.diagnostic(), fix="the copy has only the last") for repeat in source.repeats
        )


def _changelog_entry(target: Target) -> dict[str, Any]:
    """It asks for a run of the scenarios that gain a row."""
    names = list(dict.fromkeys(fields["srt-recipe"].partition(":")[0] for _, fields in target.new_rows))
    lines = [f"Add {name}" for name in names[:_DESCRIBED]]
    lines += [f"And {len(names) - _DESCRIBED} more"] if names[_DESCRIBED:] else []
    entry: dict[str, Any] = {"config-keys": [target.key]}
    gaining = sorted({row.scenario_type for row, _ in target.new_rows})
    if target.present and target.present["scenarios"].entries.keys() - gaining:
        entry["scenario-type"] = gaining
    return entry | {"description": lines, "pr-link": NO_LINK_YET}
