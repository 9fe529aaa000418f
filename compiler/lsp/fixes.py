"""The fixes of `check --fix` and `check --fix-deprecated`, as edits for the editor to make.

Both are proved by compiling before and after, so they are planned on the other thread. A recipe's fix needs
only the entries that read it. A fragment's needs the whole project.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from ..model.diagnostics import CompileError, Diagnostic, plural
from ..model.point import key_of
from ..rewrite.bump.places import KeySite, Sharing
from ..rewrite.bump.readers import Respelling
from ..rewrite.bump.renames import plan_renames
from ..rewrite.bump.run import plan_bump
from ..rewrite.pins.fix import plan_fixes
from .revision import EditorProject
from .session import Session

_RENAMED_RULES = ("engine-flag", "frontend-flag", "deprecated-flag", "engine-variable")


class QuickFix(NamedTuple):
    title: str
    contents: Mapping[str, bytes]
    """What each file that changes is to hold."""


class Candidate(NamedTuple):
    """A fix that may turn out not to be safe."""

    identity: tuple[object, ...]
    """Equal for the findings that one fix removes together."""
    plan: Callable[[EditorProject], QuickFix | None]


def candidates(session: Session, finding: Diagnostic) -> Iterator[Candidate]:
    keys = sorted(set(map(key_of, finding.points)))
    if finding.rule == "bound-key":
        readers = _readers(session, finding.file)
        yield Candidate(("pins", finding.file), partial(_without_pins, finding.file, readers))
    elif finding.rule in _RENAMED_RULES:
        jobs, site = session.reach(finding.file).jobs, KeySite(finding.file, finding.line, finding.column)
        images = {job: str(job.image.value) for job in jobs if job.point.id in finding.points}
        for plan in plan_renames(Sharing(jobs, set()), images):
            if any(use.wants and site in use.sites for use in plan.uses):
                renamed = partial(_renamed, plan.rename, finding.file, keys, _readers(session, finding.file))
                yield Candidate((plan.rename, finding.file, *keys), renamed)


def _readers(session: Session, file: str) -> list[str]:
    """The entries that an edit of a recipe can change. For another file, none, which stands for all."""
    if session.project.kind_of(file) != "recipe" or session.is_linked(file):
        return []
    return sorted({point.config_key for point in session.reach(file).points})


def _without_pins(file: str, readers: list[str], project: EditorProject) -> QuickFix | None:
    with suppress(CompileError):
        if fix := plan_fixes(project.workspace, readers, among=readers).get(file):
            return QuickFix(
                f"Delete {plural(fix.pins, 'pinned key')} that the row gives anyway", {file: fix.after}
            )
    return None


def _renamed(
    rename: Respelling, file: str, keys: list[str], readers: list[str], project: EditorProject
) -> QuickFix | None:
    try:
        contents = plan_bump(project.root, project.workspace, None, keys, only=rename, among=readers).after
    except CompileError:
        return None
    if all(project.kind_of(edited) == "recipe" for edited in (file, *contents)):
        # No job has two recipe files, so the entries' other recipes can stay as they are.
        contents = {edited: text for edited, text in contents.items() if edited == file}
    elif readers:  # a fragment changes too, and other entries may read that
        return _renamed(rename, file, keys, [], project)
    files = f" in {len(contents)} files" if len(contents) > 1 else ""
    return QuickFix(f"Rename {rename.old} to {rename.written}{files}", contents) if contents else None
