"""A migration from start to end: convert, prove, perhaps factor and prove again, and only then write."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from ...compile.workspace import Workspace
from ...files.read.layout import SETTINGS
from ...files.write.atomic import replacing_folder
from ...files.write.writer import text_of
from ...files.write.written import Written
from ...model.diagnostics import CompileError, Diagnostic, collecting, failure, fault, raise_errors
from ...model.values import dotted
from .convert import Conversion, Texts
from .draft import Draft, Jobs, compile_entries
from .factor import Factoring
from .findings import Remark, refusals, where
from .old import OldEntry, OldProject
from .plain import factor_plain
from .proof import prove_carried, prove_same, prove_whole
from .recipes import read
from .report import REPORT, Migration, MigrationSummary, content_lines, markdown

_CHECKOUT = ("srtctl", "checkout")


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
    if not old.workspace.is_plain:
        texts, copies, summary = _migrate_masters(old, factor=factor)
    elif factor:
        texts, copies, summary = factor_plain(old.root)
    else:
        message = f"{folder} has no master, so it is a plain project and needs no converting"
        raise failure("migrate", message, fix="to move what its recipes repeat into fragments, add --factor")
    texts = {**texts, **_settings_for(output, old, texts, summary.findings)}
    with replacing_folder(output) as draft:
        _check_output(output, inputs)  # again, now that no other run can be writing it
        Draft({**texts, REPORT: markdown(summary)}, copies).write(draft)
    return summary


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
    return Migration(files, old.copies, summary)


def _settings_for(
    output: Path, old: OldProject, texts: Mapping[str, str], findings: list[Remark]
) -> dict[str, str]:
    """A srtctl checkout is not copied, so a relative path to one has to lead back to it."""
    checkout = old.workspace.settings.get(*_CHECKOUT)
    if checkout is None or checkout.value.startswith(("/", "~")):
        return {}
    path = os.path.relpath(old.root / checkout.value, output)
    findings.append(Remark("checkout", f"{dotted(_CHECKOUT)}: {checkout.value} -> {path}", where(checkout)))
    settings = read(texts.get(SETTINGS, checkout.source.text))
    setting = settings.get(*_CHECKOUT) or Written(None)
    return {SETTINGS: text_of(settings.put(_CHECKOUT, setting.holding(path)))}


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
    file, line, column = refusal.at or ("", 0, 0)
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
