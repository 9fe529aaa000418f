"""The fixes of single findings, as data for an editor. Each is a `Change` that a command would make too."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from ..compile.job import Job
from ..compile.workspace import Workspace
from ..model.diagnostics import CompileError, Diagnostic, plural
from ..model.point import key_of
from .bump.places import KeySite, Sharing
from .bump.readers import Respelling
from .bump.renames import plan_renames
from .bump.run import plan_bump
from .change import Change
from .pins.fix import plan_pin_fix


class Fix(NamedTuple):
    """A change that is proved."""

    title: str
    change: Change
    lines: frozenset[int] | None = None
    """The lines of the file whose findings it removes, if it leaves some of those that offered it."""

    def removes(self, finding: Diagnostic) -> bool:
        return self.lines is None or finding.line in self.lines


class Offer(NamedTuple):
    """A fix that may turn out not to be safe."""

    identity: tuple[object, ...]
    """Equal for the findings that one fix removes together."""
    plan: Callable[[Workspace], Fix | None]
    """Compiles the project before and after, so it is slow."""


class Readers(NamedTuple):
    """What reads the file of a finding."""

    jobs: Sequence[Job]
    entries: Sequence[str]
    """If it is a recipe, the entries that an edit can change. For another file none, which stands for all."""


def offers(finding: Diagnostic, readers: Callable[[], Readers]) -> Iterator[Offer]:
    """`readers` is called only if the finding's rule has a fix."""
    if make := _BY_RULE.get(finding.rule):
        yield from make(finding, readers())


def _pin_offers(finding: Diagnostic, readers: Readers) -> Iterator[Offer]:
    yield Offer(("pins", finding.file), partial(_without_pins, finding.file, readers.entries))


def _without_pins(file: str, entries: Sequence[str], workspace: Workspace) -> Fix | None:
    with suppress(CompileError):
        change, deleted = plan_pin_fix(workspace, entries, among=entries, only=file)
        if places := deleted.get(file):
            title = f"Delete {plural(len(places), 'pinned key')} that the row gives anyway"
            return Fix(title, change, frozenset(line for line, _ in places))
    return None


def _rename_offers(finding: Diagnostic, readers: Readers) -> Iterator[Offer]:
    keys, points = sorted(set(map(key_of, finding.points))), set(finding.points)
    site = KeySite(finding.file, finding.line, finding.column)
    images = {job: str(job.image.value) for job in readers.jobs if job.point.id in points}
    for plan in plan_renames(Sharing(readers.jobs), images):
        if any(use.wants and site in use.sites for use in plan.uses):
            renamed = partial(_renamed, plan.rename, finding.file, keys, readers.entries)
            yield Offer((plan.rename, finding.file, *keys), renamed)


def _renamed(
    rename: Respelling, file: str, keys: list[str], entries: Sequence[str], workspace: Workspace
) -> Fix | None:
    try:
        change = plan_bump(workspace, None, keys, only=rename, among=entries).change
    except CompileError:
        return None
    if not any(edited.startswith(f"{workspace.layout.fragments}/") for edited in (file, *change.contents)):
        # No job has two recipe files, so the entries' other recipes can stay as they are.
        change.revert(change.contents.keys() - {file})
    elif entries:  # a fragment changes too, and other entries may read that
        return _renamed(rename, file, keys, [], workspace)
    count = len(change.contents)
    files = f" in {count} files" if count > 1 else ""
    return Fix(f"Rename {rename.old} to {rename.written}{files}", change) if count else None


_BY_RULE = {
    "bound-key": _pin_offers,
    **dict.fromkeys(("engine-flag", "frontend-flag", "deprecated-flag", "engine-variable"), _rename_offers),
}
