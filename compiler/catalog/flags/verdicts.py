"""From the objections of each build that an image may hold, to what is said of an argument or a variable.

An objection counts only if every such build has it. `check/views/certainty.py` then says how sure it is.
"""

from typing import Any, NamedTuple

from ...model.diagnostics import Severity, did_you_mean
from ...model.recipe import is_passed
from .history import releases_where
from .keys import file_objections, json_objections
from .match import Match
from .parser import Objection, flag_of, is_negative, objection, reaches_engine, removal
from .programs import DYNAMO, program_named
from .store import Catalog
from .table import Table


class Verdict(NamedTuple):
    severity: Severity
    message: str
    fix: str = ""
    deprecated: bool = False
    path: tuple[Any, ...] = ()
    """The keys that lead from the argument to the part in question."""
    is_lookup: bool = False
    """Whether it is of a value that the program looks up after parsing."""
    builds: tuple[Match, ...] = ()
    """The programs whose tables it rests on."""


class Parser:
    """The parser of one program, in the builds of one `Match`.

    With `dynamo`, a Dynamo worker takes its own flags first. Without `server`, the engine's HTTP server does
    not run, and so has no flags.
    """

    def __init__(
        self, catalog: Catalog, match: Match, dynamo: Match | None = None, server: bool = True
    ) -> None:
        self._catalog = catalog
        self._match = match
        self._dynamo = dynamo
        self._server = server
        self._tables = match.candidates
        self._program = program_named(self._tables[0].engine)
        self._noun = "key" if self._program.passing.file else "flag"

    def verdicts(self, key: str, value: Any) -> list[Verdict]:
        """What to report of one argument. `key` is as the program receives it."""
        wrapped = self._dynamo is not None
        if not self._program.passing.file and not (
            is_passed(value) and reaches_engine(self._program.name, key, wrapped=wrapped)
        ):
            return []
        builds = self._program.builds
        is_unreleased = key in builds.unreleased or value in builds.unreleased_choices.get(key, ())
        if is_unreleased and not self._match.certain:
            return []
        if wrapped and value in builds.wrapper_choices.get(key, ()):
            return []
        if self._dynamo and (taken := self._worker_verdicts(self._dynamo, key, value)) is not None:
            return taken
        # A nightly is named by the release before it, and an unknown build by the newest.
        tables = self._tables[::-1] if self._match.kind == "unmapped" else self._tables
        if not self._match.tables and not self._stops(self._tables[-1], key, value):
            return []  # only what all refuse is said, so the other releases need not be asked
        objections = {table: self._objections(table, key, value) for table in tables}
        if refusals := _shared_refusals(objections):
            return [self._refusal(flag_of(self._program.name, key), *refusal) for refusal in refusals]
        if not self._match.tables:
            return []
        notes = {
            note.path: note
            for table in reversed(self._tables)
            for note in objections[table]
            if not note.stops
        }
        return [Verdict("note", note.message, note.fix, True, note.path) for note in notes.values()]

    def _stops(self, table: Table, key: str, value: Any) -> bool:
        return any(problem.stops for problem in self._objections(table, key, value))

    def _objections(self, table: Table, key: str, value: Any) -> list[Objection]:
        if self._program.passing.file:
            return file_objections(table, key, value)
        own = objection(table, key, value, server=self._server)
        if own and own.stops:
            return [own]
        flag = table.flags[table.flag(flag_of(table.engine, key), server=self._server)]
        return [*filter(None, [own]), *json_objections(table, flag, key, value)]

    def _workers(self, tables: tuple[Table, ...] | list[Table]) -> list[Table]:
        name = self._program.name
        return [table.worker_tables[name] for table in tables if name in table.workers]

    def _worker_verdicts(self, dynamo: Match, key: str, value: Any) -> list[Verdict] | None:
        """What is said of a flag that Dynamo's worker may take for itself. None if it never does."""
        workers = self._workers(dynamo.candidates)
        is_engines = any(table.flag(key, server=self._server) for table in self._tables)
        taking = [table for table in workers if key in table.flags or (not is_engines and table.flag(key))]
        if not taking:
            return None
        objections = {table: list(filter(None, [objection(table, key, value)])) for table in taking}
        if is_engines and len(taking) < len(workers):
            return []
        if refusals := _shared_refusals(objections):
            return [_refused(dynamo, table, refusal) for table, refusal in refusals]
        deprecations = [note for table in taking for note in objections[table] if dynamo.certain]
        return [Verdict("note", note.message, note.fix, deprecated=True) for note in deprecations]

    def _refusal(self, name: str, table: Table, refusal: Objection) -> Verdict:
        """The verdict on a flag that every build refuses, with the best advice that the tables give."""
        if refusal.kind != "unknown":
            return _refused(self._match, table, refusal)
        if not self._server and all(release.flag(name) for release in self._tables):
            title = table.title if self._match.tables else self._program.title
            message = f"{name} belongs to the HTTP server of {title}, which Dynamo replaces"
            builds = (self._match, self._dynamo or Match("unmapped"))
            fix = "delete it, or use Dynamo's own flag for the same job"
            return Verdict("error", message, fix, builds=builds)
        if self._dynamo and (verdict := self._unknown_to_worker(self._dynamo, name)):
            return verdict
        releases = self._catalog.releases(table.engine)
        having = releases_where(releases, (bool(release.flag(name)) for release in releases))
        if having:
            return _refused(self._match, table, _with_history(releases, table, name, refusal, having))
        workers = self._workers(self._dynamo.candidates) if self._dynamo else []
        fix = refusal.fix or _nearest(name, [self._tables[-1], *workers[-1:]])
        if not self._match.tables and not table.spellings(name):
            message = f"{name} is not a {self._noun} of any {self._program.title} release that has a table"
            return Verdict("warning", message, fix)
        return _refused(self._match, table, refusal._replace(fix=fix))

    def _unknown_to_worker(self, dynamo: Match, name: str) -> Verdict | None:
        """The verdict on a flag that is plainly meant for Dynamo and that this Dynamo lacks; else None."""
        workers = self._workers(dynamo.candidates)
        releases = self._workers(self._catalog.releases(DYNAMO))
        having = releases_where(releases, (name in release.flags for release in releases))
        if not workers or not (having or name.startswith("dyn-")):
            return None
        fix = f"Dynamo releases that take it: {having}" if having else _nearest(name, workers[-1:])
        message = f"{name} is not a flag of the {self._program.title} worker of {workers[0].title}"
        if not dynamo.tables and not having:
            message = f"{name} is not a flag of any Dynamo release that has a table"
            return Verdict("warning", message, fix)
        verdict = _refused(dynamo, workers[0], Objection("unknown", message, fix))
        engines = self._catalog.releases(self._program.name)
        may_be_engines = not self._match.certain and any(table.flag(name) for table in engines)
        return verdict._replace(severity="warning") if may_be_engines else verdict

    def coming_removal(self, key: str) -> Verdict | None:
        """A note of a flag that this build may take, and that the newest release does not."""
        releases = self._catalog.releases(self._program.name)
        taking = [place for place, table in enumerate(releases) if table.flag(key)]
        if not taking or releases[-1].flag(key):
            return None
        gone = releases[taking[-1] + 1]
        message = f"{key} is no longer a flag of {gone.title}"
        return Verdict("note", message, "delete it when you move to that release", deprecated=True)


def variable_verdict(catalog: Catalog, match: Match, name: str) -> Verdict | None:
    """What to report of a variable that no build of `match` reads, or None if one may read it."""
    tables = match.candidates
    first = tables[0]
    if any(table.reads(name) for table in tables):
        return None
    if all(table.refusal(name) is not None for table in tables):
        return _refused(match, first, Objection("removed", removal(first, name, first.refusal(name) or "")))
    releases = catalog.releases(first.engine)
    reading = releases_where(releases, (table.reads(name) for table in releases))
    if not reading:
        title = program_named(first.engine).title
        message = f"{name} is in the source of no {title} release that has a table"
        return Verdict("note", message, "delete it, unless a wrapper or a kernel package reads it")
    message = f"{name} is not read by {first.title}{_others(match, first)}; releases that name it: {reading}"
    return Verdict("warning" if match.certain else "note", message)


def _shared_refusals(objections: dict[Table, list[Objection]]) -> list[tuple[Table, Objection]]:
    """For each part of an argument that every table refuses, one table's objection.

    That is the first table's. Where it lacks the whole flag, a later table's says more.
    """
    stopping = {
        table: [problem for problem in problems if problem.stops] for table, problems in objections.items()
    }
    shared: dict[tuple[Any, ...], tuple[Table, Objection]] = {}
    for table, problems in stopping.items():
        for refusal in problems:
            is_shared = all(
                any(refusal.path[: len(other.path)] == other.path for other in others)
                for others in stopping.values()
            )
            known = shared.get(refusal.path)
            if is_shared and (not known or (known[1].kind == "unknown" != refusal.kind)):
                shared[refusal.path] = table, refusal
    return list(shared.values())


def _with_history(
    releases: list[Table], table: Table, name: str, refusal: Objection, having: str
) -> Objection:
    """Add what replaced a flag that this build lacks, and which releases take it."""
    advice = (release.flags.get(name, {}).get("deprecated", "") for release in reversed(releases))
    successor = next((text for text in advice if table.flag(text.lstrip("-").partition(" ")[0])), "")
    if successor and not refusal.fix:
        refusal = Objection(refusal.kind, f"{refusal.message}: it became {successor}", f"write {successor}")
    return refusal._replace(fix=f"{refusal.fix}\nreleases that take it: {having}".strip())


def _refused(match: Match, table: Table, refusal: Objection) -> Verdict:
    """An objection as a verdict. An unknown flag is no error if some of the build's flags were not read."""
    may_be_unread = refusal.kind == "unknown" and table.unread
    severity: Severity = "warning" if may_be_unread else "error"
    message = refusal.message + _others(match, table)
    fix = refusal.suggestion() if refusal.suggestion else refusal.fix
    return Verdict(
        severity, message, fix, path=refusal.path, is_lookup=refusal.kind == "name", builds=(match,)
    )


def _others(match: Match, table: Table) -> str:
    """The end of a message about one table, which says why that table stands for the image."""
    if match.certain:
        return ""
    if match.kind == "runtime":
        return " (the release that this Dynamo image was built for)"
    others = [other.release for other in match.candidates if other.release != table.release]
    if not others:
        return " (the nearest release that has a table)"
    if match.kind == "unmapped" or len(others) > 4:
        return " (likewise every other release that it may be)"
    place = "this nightly" if match.kind == "nightly" else match.missing_release
    return f" (likewise {' and '.join(others)}, the other releases around {place})"


def _nearest(name: str, tables: list[Table]) -> str:
    """A fix that names the flag most likely meant. It never suggests one that says the opposite."""
    negative = is_negative(name)
    names = (flag for table in tables for flag in table.flags if table.takes(flag))
    return did_you_mean(name, (flag for flag in names if is_negative(flag) == negative), cutoff=0.75)
