"""Engine flags and variables against the tables of the image that will read them."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

from ...catalog.history import releases_where
from ...catalog.match import Match
from ...catalog.parser import Objection, flag_of, objection, reaches_engine, removal
from ...catalog.table import Table
from ...diagnostics import Diagnostic, Severity, closest, fault, see
from ...job import Job
from ...model.engine import engine_named
from ...model.recipe import Role, is_passed
from ...model.tree import Node
from ...model.values import canonical
from ...workspace import Workspace
from ..rule import Finding, NotChecked, recipe_rule


class _Verdict(NamedTuple):
    severity: Severity
    message: str
    fix: str = ""
    deprecated: bool = False


@recipe_rule(
    "engine-flag",
    reason="""SGLang and vLLM stop at start-up on a flag that they lack or a value that they refuse, which is
    after the wait in the queue. This is an error on an exact release or a pinned table, and a warning on a
    dated nightly if the release before it and the two after it all refuse.""",
    fix="use a flag and a value that this image takes; infx catalog show ENGINE NAME has a flag's history",
    example="""
    entry: {image: "lmsysorg/sglang:v0.5.20-cu130"}
    recipe: {roles: {agg: {args: {cuda-graph-max-bs: 64}}}}
    """,
)
def engine_flag(job: Job) -> Iterator[Finding]:
    return _argument_findings(job, deprecated=False)


@recipe_rule(
    "deprecated-flag",
    reason="The image still takes this flag, but a later one will stop at start-up on it.",
    fix="move to the flag's replacement, or delete it, before the next image bump",
    example="""
    entry: {image: "lmsysorg/sglang:v0.5.19-cu130"}
    recipe: {roles: {agg: {args: {cuda-graph-max-bs: 64}}}}
    """,
)
def deprecated_flag(job: Job) -> Iterator[Finding]:
    return _argument_findings(job, deprecated=True)


@recipe_rule(
    "engine-variable",
    reason="""A variable that the image's engine does not read changes nothing, so the benchmark measures
    something other than what its recipe says. SGLang 1.0 also stops at start-up on the variables that it
    removed.""",
    fix="delete the variable, or use an image that reads it",
    example="""
    entry: {image: "lmsysorg/sglang:v0.5.13-cu130"}
    recipe: {roles: {agg: {env: {SGLANG_OPT_UNIFIED_CACHE_FREE_OUT_OF_WINDOW_SLOTS: "1"}}}}
    """,
)
def engine_variable(job: Job) -> Iterator[Finding]:
    judge = job.workspace.shared(_Judge)
    for role in job.recipe.roles.values():
        image = job.image_of(role)
        match = judge.catalog.match(role.engine.name, image.value)
        if not match.tables:
            yield NotChecked(match.reason)
            continue
        prefixes = tuple(role.engine.builds.variables)
        for name, node in (role.env | job.tree.entries_at("environment")).items():
            if str(name).startswith(prefixes) and (verdict := judge.variable(match, name)):
                yield _finding(job, verdict, node, image)


def _argument_findings(job: Job, *, deprecated: bool) -> Iterator[Finding]:
    judge = job.workspace.shared(_Judge)
    for role in job.recipe.roles.values():
        image = job.image_of(role)
        match = judge.catalog.match(role.engine.name, image.value)
        if not match.tables:
            yield NotChecked(match.reason)
        if match.kind == "missing" or not match.candidates:
            continue
        for node, verdict in judge.arguments(
            match, role, wrapped=job.recipe.has_dynamo_workers, server=role.has_server
        ):
            if verdict.deprecated == deprecated:
                yield _finding(job, verdict, node, image)


def _finding(job: Job, verdict: _Verdict, at: Node, image: Node) -> Diagnostic:
    severity, related = verdict.severity, [see("image", image, image.value)]
    script = job.tree.get("setup_script")
    if severity == "error" and script and script.value:
        severity = "warning"
        related.append(see("may patch it", script))
    return fault("", verdict.message, at, key=True, related=related, fix=verdict.fix, severity=severity)


class _Judge:
    """The severity policy. Recipes repeat each other, so it judges each name and value once for an image."""

    def __init__(self, workspace: Workspace) -> None:
        self.catalog = workspace.catalog
        self._arguments: dict[tuple[Any, ...], dict[tuple[Any, ...], _Verdict | None]] = {}
        self._variables: dict[tuple[Match, str], _Verdict | None] = {}

    def arguments(
        self, match: Match, role: Role, *, wrapped: bool, server: bool
    ) -> Iterator[tuple[Node, _Verdict]]:
        known = self._arguments.setdefault((match, role.engine.name, wrapped, server), {})
        for key, node in role.args.items():
            value = node.plain
            identity = (key, type(value), value if value is node.value else canonical(value))
            if identity not in known:
                name = role.flag_name(key)
                reaches = is_passed(value) and reaches_engine(role.engine.name, name, wrapped=wrapped)
                known[identity] = (
                    self._argument(match, role.engine.name, name, value, server) if reaches else None
                )
            if verdict := known[identity]:
                yield node, verdict

    def _argument(self, match: Match, engine: str, key: str, value: Any, server: bool) -> _Verdict | None:
        name = flag_of(engine, key)
        if not match.tables:
            releases = self.catalog.releases(engine)
            if any(_accepts(table, name) for table in releases):
                return None
            message = f"{name} is not a flag of any {engine_named(engine).title} release that has a table"
            return _Verdict("note", message, _nearest(name, releases[-1]))

        found = [objection(table, key, value, server=server) for table in match.tables]
        refusals = [each for each in found if each and each.kind != "deprecated"]
        if len(refusals) < len(found):
            old = next((each for each in found if each and each.kind == "deprecated"), None)
            return old and _Verdict("note", old.message, old.fix, deprecated=True)
        first = refusals[0]
        if first.kind == "unknown" and not server and all(_accepts(table, name) for table in match.tables):
            message = f"{name} belongs to the HTTP server of {match.tables[0].title}, which Dynamo replaces"
            return _Verdict("warning", message, "delete it, or use Dynamo's own flag for the same job")
        if first.kind == "unknown":
            first = self._with_history(match.tables[0], name, first)
        return _refused(match, first.message, first.fix)

    def _with_history(self, table: Table, name: str, found: Objection) -> Objection:
        """Add what replaced a flag that this build lacks, and which releases take it."""
        releases = self.catalog.releases(table.engine)
        having = releases_where(releases, (_accepts(each, name) for each in releases))
        if not having:
            return found._replace(fix=found.fix or _nearest(name, table))
        advice = (each.flags.get(name, {}).get("deprecated", "") for each in reversed(releases))
        successor = next((text for text in advice if _accepts(table, text.lstrip("-").partition(" ")[0])), "")
        if successor and not found.fix:
            found = Objection(found.kind, f"{found.message}: it became {successor}", f"write {successor}")
        return found._replace(fix=f"{found.fix}\nreleases that take it: {having}".strip())

    def variable(self, match: Match, name: str) -> _Verdict | None:
        if (match, name) not in self._variables:
            self._variables[match, name] = self._variable(match, name)
        return self._variables[match, name]

    def _variable(self, match: Match, name: str) -> _Verdict | None:
        first = match.tables[0]
        if any(table.reads(name) for table in match.tables):
            return None
        if all(table.refusal(name) is not None for table in match.tables):
            return _refused(match, removal(first, name, first.refusal(name) or ""), "")
        releases = self.catalog.releases(first.engine)
        reading = releases_where(releases, (table.reads(name) for table in releases))
        if not reading:
            message = (
                f"{name} is in the source of no {engine_named(first.engine).title} release that has a table"
            )
            return _Verdict("note", message, "delete it, unless a wrapper or a kernel package reads it")
        message = f"{name} is not read by {first.title}{_others(match)}; releases that name it: {reading}"
        return _Verdict("warning" if match.kind == "exact" else "note", message)


def _accepts(table: Table, name: str) -> bool:
    spellings = table.spellings(name)
    return bool(name) and len(spellings) == 1 and "removed" not in table.flags[spellings[0]]


def _refused(match: Match, message: str, fix: str) -> _Verdict:
    return _Verdict("error" if match.kind == "exact" else "warning", message + _others(match), fix)


def _others(match: Match) -> str:
    """The rest of a message about the first of a nightly's releases."""
    later = " and ".join(table.release for table in match.tables[1:])
    return later and f" (likewise {later}, the other releases around this nightly)"


def _nearest(name: str, table: Table) -> str:
    near = closest(name, (each for each, flag in table.flags.items() if "removed" not in flag), cutoff=0.75)
    return f"did you mean {near[0]}?" if near else ""
