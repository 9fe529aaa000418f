"""A migration from start to end: convert, prove, perhaps factor and prove again, and only then write."""

from __future__ import annotations

import os
from dataclasses import dataclass
from pathlib import Path

from ...compile.workspace import Workspace
from ...files.write.atomic import replacing_folder
from ...model.diagnostics import CompileError, Diagnostic, collecting, failure, fault, raise_errors
from .belongings import Belongings
from .convert import Conversion, Texts
from .draft import Draft, Jobs, compile_entries
from .excuses import carry_excuses
from .factor import Factoring
from .findings import Remark, refusals
from .old import OldEntry, OldProject, not_among
from .plain import factor_plain, lead_paths_back
from .privacy import modes_of
from .proof import prove_carried, prove_same, prove_whole
from .report import REPORT, Migration, MigrationSummary, content_lines, markdown


@dataclass(frozen=True)
class _Converted:
    conversion: Conversion
    workspace: Workspace
    jobs: dict[str, Jobs]


def migrate(folder: Path, output: Path, *, factor: bool) -> MigrationSummary:
    old = OldProject(folder)
    output = Path(os.path.realpath(output))
    inputs = (old.root, Path(os.path.realpath(folder)))
    _check_output(output, inputs)
    if old.workspace.is_plain and not factor:
        message = f"{folder} has no master, so it is a plain project and needs no converting"
        raise failure("migrate", message, fix="to move what its recipes repeat into fragments, add --factor")
    new, summary = _migrated(old, output, factor=factor)
    new.put(REPORT, markdown(summary))
    modes = modes_of(new, old, [document.file for document in old.reader.documents], output)
    with replacing_folder(output) as draft:
        _check_output(output, inputs)  # again, now that no other run can be writing it
        new.write(draft, modes, old.root)
    return summary


def _migrated(old: OldProject, output: Path, *, factor: bool) -> tuple[Draft, MigrationSummary]:
    """The new project, with all else that bears on its jobs and its findings.

    In memory, it is compiled as if it lay in the old folder. So the path to srtctl is the last to change.
    """
    migration, jobs = (
        factor_plain(old) if old.workspace.is_plain else (_migrate_masters(old, factor=factor), [])
    )
    new, summary, accounted = migration
    belongings = Belongings(old, new, output)
    belongings.keep_scripts()
    summary.findings.extend(carry_excuses(old, new))
    if old.workspace.is_plain:
        lead_paths_back(old, jobs, belongings, new, output)
    belongings.keep_srtctl()
    summary.findings.extend(belongings.findings)
    others = not_among(old.root, {*accounted, *belongings.carried})
    summary.findings.extend(Remark("not-read", path) for path in others)
    return new, summary


def _migrate_masters(old: OldProject, *, factor: bool) -> Migration:
    _ = old.workspace.settings  # a fault there is the project's, and not that of each entry in turn
    skipped: list[Remark] = []
    entries, before = _read_entries(old, skipped)
    new = _convert(old, entries, skipped)
    entries = [entry for entry in entries if entry.key in new.jobs]
    findings = [*skipped, *new.conversion.findings, *_prove(entries, before, new)]
    files = new.conversion.files
    if factor:
        files = _factor(old, entries, new, findings)
    recipes = {
        reference.recipe.file: reference.recipe.root.source.text
        for entry in entries
        for reference in entry.references
    }
    fragments = (
        document for document in old.reader.documents if document.file.startswith(f"{old.layout.fragments}/")
    )
    summary = MigrationSummary(
        entries=len(entries),
        skipped=len({finding.key for finding in skipped}),
        points=sum(map(len, new.jobs.values())),
        lines_before=content_lines(
            recipes | {fragment.file: fragment.root.source.text for fragment in fragments}
        ),
        lines_after=content_lines(files),
        findings=findings,
    )
    return Migration(Draft(files, old.copies), summary, new.conversion.accounted)


def _check_output(output: Path, inputs: tuple[Path, ...]) -> None:
    fix = "choose a new or empty folder outside the project"
    if any(map(output.is_relative_to, inputs)):
        raise failure("output", f"{output} is inside the project, which migrate never changes", fix=fix)
    try:
        if output.exists() and any(output.iterdir()):
            raise failure("output", f"{output} is not empty", fix=fix)
    except OSError as error:
        raise failure("output", f"cannot write {output}: {error.strerror}", fix=fix) from None
    if output == Path.cwd():
        raise failure("output", f"{output} is replaced as a whole, and it is the working directory", fix=fix)


def _read_entries(old: OldProject, skipped: list[Remark]) -> tuple[list[OldEntry], dict[str, Jobs]]:
    """The entries that have their recipes, and the points of those that compile as they are."""
    entries = []
    for key, node in (item for master in old.masters for item in master.root.entries.items()):
        try:
            entries.append(old.entry(key, node))
        except CompileError as error:
            skipped += refusals(key, error.diagnostics)
    keys = [entry.key for entry in entries if not entry.whole and entry.rows]
    jobs, errors = compile_entries(old.workspace, keys) if keys else ({}, {})
    skipped += (refusal for key in errors for refusal in refusals(key, errors[key]))
    return [entry for entry in entries if entry.key not in errors], jobs


def _convert(old: OldProject, entries: list[OldEntry], skipped: list[Remark]) -> _Converted:
    """Convert the entries. Those that then fail to compile go to `skipped`, and the rest are tried again."""
    texts: Texts = {}
    workspace = old.workspace
    while entries:
        conversion = Conversion(old, entries, texts)
        workspace = Workspace(Draft(conversion.files, old.copies), sibling=workspace)
        jobs, errors = compile_entries(workspace, [entry.key for entry in entries])
        for entry in entries:
            skipped += refusals(entry.key, errors.get(entry.key, ()), entry.node)
        if len(jobs) == len(entries):
            return _Converted(conversion, workspace, jobs)
        entries = [entry for entry in entries if entry.key in jobs]
    raise CompileError([*map(_as_error, skipped)] or [fault("migrate", "the project has no entries")])


def _as_error(refusal: Remark) -> Diagnostic:
    file, line, column = refusal.at
    message = f"{refusal.key} cannot be converted: {refusal.text}"
    return Diagnostic("migrate", message, file=file, line=line, column=column)


def _prove(entries: list[OldEntry], before: dict[str, Jobs], new: _Converted) -> list[Remark]:
    findings, faults = list[Remark](), list[Diagnostic]()
    for entry in entries:
        with collecting(faults):
            if entry.whole:
                findings += prove_whole(entry, new.jobs[entry.key])
            else:
                findings += prove_carried(before.get(entry.key, []), new.jobs[entry.key], entry.node)
    raise_errors(faults)
    return findings


def _factor(
    old: OldProject, entries: list[OldEntry], new: _Converted, findings: list[Remark]
) -> dict[str, str]:
    before = [job for entry in new.jobs.values() for point in entry for job in point.values()]
    factoring = Factoring(new.conversion.files, new.workspace, before)
    workspace = Workspace(Draft(factoring.files, old.copies), sibling=new.workspace)
    jobs, errors = compile_entries(workspace, new.jobs)
    faults = [error for own in errors.values() for error in own]
    raise_errors(faults)
    for entry in entries:
        with collecting(faults):
            prove_same(new.jobs[entry.key], jobs[entry.key], entry.node)
    raise_errors(faults)
    findings += factoring.findings
    return factoring.files
