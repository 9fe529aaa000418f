"""Flags, keys and variables against the tables of the program that will read them."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator
from functools import partial
from typing import Any

from ...catalog.flags.frontends import frontend_image, frontend_program, match_frontend
from ...catalog.flags.match import Match
from ...catalog.flags.programs import DYNAMO
from ...catalog.flags.successors import Move, Successor, flag_successor, variable_successor
from ...catalog.flags.verdicts import Parser, Verdict, variable_verdict
from ...compile.job import Job
from ...compile.workspace import Workspace
from ...model.blank import Blank
from ...model.diagnostics import Diagnostic, Related, fault, see
from ...model.recipe import Role, is_passed
from ...model.tree import Node
from ...model.values import canonical
from ..preview import FIX_DEPRECATED
from ..rule import Finding, NotChecked, Part, recipe_rule, warning
from ..views.certainty import rated
from ..views.worker import Worker, job_workers

_CHAT_PROCESSOR = "dyn-chat-processor"


@recipe_rule(
    "engine-flag",
    reason="""An engine stops at start-up on a flag or key that it lacks, or a value that it refuses, which is
    after the wait in the queue. This is an error on an exact release or a pinned table. On any other image
    it is a warning, if every release that the image may hold refuses.""",
    fix="use a flag and a value that this image takes; infx catalog show ENGINE NAME has a flag's history",
    example="""
    entry: {image: "lmsysorg/sglang:v0.5.20-cu130"}
    recipe: {roles: {agg: {args: {cuda-graph-max-bs: 64}}}}
    """,
)
def engine_flag(job: Job) -> Iterator[Finding | Part]:
    return _role_findings(job, deprecated=False)


@recipe_rule(
    "frontend-flag",
    reason="""Dynamo's frontend, sglang-router and vllm-router stop on a flag that they lack or a value that
    they refuse, after the workers have loaded the model. This is an error where the frontend's version is
    known, and otherwise a warning if every release that it may be refuses.""",
    fix="use a flag and a value that this frontend takes; infx catalog show dynamo NAME has a flag's history",
    example="""
    entry: {framework: dynamo-sglang}
    row: {worker: {}}
    recipe: {dynamo: {source: {pypi: 1.4.2}}, frontend: {args: {router-reset-states: true}}}
    """,
)
def frontend_flag(job: Job) -> Iterator[Finding]:
    return _frontend_findings(job, deprecated=False)


@recipe_rule(
    "deprecated-flag",
    reason="The image still takes this flag, but a later one will stop at start-up on it.",
    fix="move to the flag's replacement, or delete it, before the next image bump",
    example="""
    entry: {image: "lmsysorg/sglang:v0.5.19-cu130"}
    recipe: {roles: {agg: {args: {cuda-graph-max-bs: 64}}}}
    """,
)
def deprecated_flag(job: Job) -> Iterator[Finding | Part]:
    yield from _role_findings(job, deprecated=True)
    yield from _frontend_findings(job, deprecated=True)


@recipe_rule(
    "dotted-flag",
    reason="""vLLM reads --a-config.b_c as the key b_c of a-config. srtctl 1.0.68 turns every _ of a flag into
    a dash, so vLLM is given the key b-c, which it refuses.""",
    fix="write the whole flag as JSON text",
    example="""
    entry: {image: "vllm/vllm-openai:v0.27.1", framework: vllm}
    recipe:
      engine: vllm
      frontend: {type: vllm}
      roles: {agg: {args: {compilation-config.cudagraph_mode: FULL}}}
    """,
)
def dotted_flag(job: Job) -> Iterator[Finding]:
    for worker in job_workers(job).values():
        role = worker.role
        if not role.engine.builds.dotted_keys:
            continue
        for name, key in role.keys.items():
            flag_name, _, part = name.partition("=")[0].partition(".")
            if "-" not in part or not is_passed(role.args[key].value):
                continue
            tables = worker.match.candidates
            flags = [table.flags[flag] for table in tables if (flag := table.flag(flag_name))]
            if flags and all("configs" in flag and flag.get("type") != "folded" for flag in flags):
                message = (
                    f"{key} reaches {role.engine.title} as {name}, and {part} is not a key of {flag_name}"
                )
                yield warning(message, role.args[key], key=True)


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
    for worker in job_workers(job).values():
        role, image, match = worker.role, worker.image, worker.match
        if not match.tables:
            yield _gap(match)
        prefixes = tuple(role.engine.builds.variables) if match.candidates else ()
        for name, node in worker.env.items():
            if str(name).startswith(prefixes) and (verdict := judge.variable(match, name)):
                successor = variable_successor(judge.move(role.engine.name, match), name)
                verdict = _renamed(verdict, successor, worker.env)
                yield _finding(job, verdict, node, see("image", image, image.value))


def _role_findings(job: Job, *, deprecated: bool) -> Iterator[Finding | Part]:
    """Judge each role's arguments. Yields the deprecated ones or the refused ones, as `deprecated` says."""
    judge = job.workspace.shared(_Judge)
    for worker in job_workers(job).values():
        role, image, match = worker.role, worker.image, worker.match
        if not match.tables:
            yield _gap(match)
        if not match.candidates:
            continue
        if other := _other_parser(role):
            yield NotChecked(f"the tables are not of {other}")
            continue
        for key, verdicts in judge.role(match, role, image).items():
            if verdicts is None:  # it holds a sweep's value, and need not make the others depend on that
                yield Part(partial(_swept_argument, role.name, key, deprecated=deprecated))
            else:
                yield from _argument_findings(job, worker, key, verdicts, deprecated=deprecated)


def _swept_argument(role_name: str, key: Any, job: Job, *, deprecated: bool) -> Iterator[Finding]:
    worker = job_workers(job)[role_name]
    verdicts = job.workspace.shared(_Judge).arguments(worker.match, worker.role, worker.image, [key])
    return _argument_findings(job, worker, key, verdicts.get(key, []), deprecated=deprecated)


def _argument_findings(
    job: Job, worker: Worker, key: Any, verdicts: list[Verdict], *, deprecated: bool
) -> Iterator[Finding]:
    role, node = worker.role, worker.role.args[key]
    for verdict in verdicts:
        if verdict.deprecated != deprecated:
            continue
        if verdict.is_lookup and _may_take_other_names(worker, node):
            continue
        if not role.engine.passing.file:
            move = job.workspace.shared(_Judge).move(role.engine.name, worker.match)
            verdict = _renamed_flag(verdict, move, role.flag_name(key), role.keys)
        yield _finding(job, verdict, node, see("image", worker.image, worker.image.value))


def _may_take_other_names(worker: Worker, node: Node) -> bool:
    """Whether an argument names a parser, and the table's list of parsers may not decide it.

    An image that is no release is most often built for a new model, whose parser no release has yet.
    """
    role = worker.role
    for flag, registry in role.engine.builds.registries.items():
        if role.arg(flag) is node:
            is_extended = any(role.arg(name) or name in worker.env for name in registry["unless"])
            switches = [role.arg(name) for name in registry.get("with", ())]
            is_used = role.has_server and all(switch and is_passed(switch.value) for switch in switches)
            return is_extended or not is_used or not worker.match.certain
    return False


def _gap(match: Match) -> NotChecked:
    """Say why an image has no table of its own, and how much is checked without one."""
    partly = ", so only what every likely release refuses is reported" if match.candidates else ""
    return NotChecked(match.reason + partly)


def _other_parser(role: Role) -> str:
    """The setting, if any, that makes the engine read its arguments with another class."""
    for key, usual in role.engine.builds.only_with.items():
        if key in role.args and role.args[key].value not in (usual, None):
            return f"{key}: {role.args[key].value}"
    return ""


def _frontend_findings(job: Job, *, deprecated: bool) -> Iterator[Finding]:
    """Judge the frontend's arguments, as `_role_findings` judges a role's."""
    args = job.tree.entries_at("frontend", "args")
    if not args:
        return
    judge = job.workspace.shared(_Judge)
    program, image = frontend_program(job.recipe), frontend_image(job.recipe, job.image)
    match, source = match_frontend(judge.catalog, program, job.recipe, image)
    if not match.tables and not deprecated:
        yield _gap(match)
    if not match.candidates:
        return
    chat_processor = _chat_processor(job, image) if program == DYNAMO else None
    for key, node in args.items():
        flag_name = str(key).partition(".")[0].replace("_", "-")
        if chat_processor and any(table.flag(flag_name) for table in chat_processor.candidates):
            continue
        for verdict in judge.frontend(match, str(key), node):
            if verdict.deprecated == deprecated:
                label = "image" if source is image else "version"
                verdict = _renamed_flag(verdict, judge.move(program, match), str(key), args)
                yield _finding(job, verdict, node, see(label, source, str(source.value)))


def _chat_processor(job: Job, image: Node) -> Match | None:
    """The engine whose flags Dynamo's frontend also takes, because it prepares requests with that engine."""
    places: list[tuple[str, ...]]
    places = [("frontend", "args", _CHAT_PROCESSOR), ("frontend", "args", "chat-processor")]
    places += [("frontend", "env", "DYN_CHAT_PROCESSOR"), ("environment", "DYN_CHAT_PROCESSOR")]
    engine = next(filter(None, (job.tree.read(*place) for place in places)), None)
    return job.workspace.catalog.match(engine, image.value) if engine in ("vllm", "sglang") else None


def _renamed_flag(verdict: Verdict, move: Move, name: str, others: Collection[str]) -> Verdict:
    """As `_renamed`, unless the fault lies in the flag's value, which a new name would not mend."""
    if verdict.path or (not verdict.deprecated and any(table.takes(name) for table in move.targets)):
        return verdict
    return _renamed(verdict, flag_successor(move, name), others)


def _renamed(verdict: Verdict, successor: Successor | None, others: Collection[str]) -> Verdict:
    """The verdict, with the command that renames its key if the new name is certain and not yet set."""
    if successor is None or successor.name in others:
        return verdict
    written = f"{successor.name}: {successor.value}" if successor.value else successor.name
    history = verdict.fix.splitlines()[1:] if successor.name in verdict.fix else verdict.fix.splitlines()
    return verdict._replace(fix="\n".join([f"write {written}; {FIX_DEPRECATED} does that", *history]))


def _finding(job: Job, verdict: Verdict, at: Node, source: Related) -> Diagnostic:
    at, severity = at.nearest(*verdict.path), verdict.severity
    finding = fault("", verdict.message, at, key=True, related=[source], fix=verdict.fix, severity=severity)
    return rated(finding, verdict.builds, job.setup_script)


class _Judge:
    """Judges flags and variables, and remembers the verdicts, because recipes repeat each other."""

    def __init__(self, workspace: Workspace) -> None:
        self.catalog = workspace.catalog
        self._parsers: dict[tuple[Any, ...], tuple[Parser, dict[tuple[Any, ...], list[Verdict]]]] = {}
        self._roles: dict[tuple[Role, str], dict[Any, list[Verdict] | None]] = {}
        self._variables: dict[tuple[Match, str], Verdict | None] = {}

    def move(self, program: str, match: Match) -> Move:
        """From a build to itself, as `--fix-deprecated` sees it."""
        return Move(self.catalog, program, match, match)

    def role(self, match: Match, role: Role, image: Node) -> dict[Any, list[Verdict] | None]:
        """As `arguments`, for all, with None for a sweep's blank. Kept, because two rules ask for it."""
        if (role, image.value) not in self._roles:
            blanks = {key: None for key, node in role.args.items() if type(node) is Blank}
            keys = [key for key in role.args if key not in blanks] if blanks else role.args
            self._roles[role, image.value] = self.arguments(match, role, image, keys) | blanks
        return self._roles[role, image.value]

    def arguments(
        self, match: Match, role: Role, image: Node, keys: Iterable[Any]
    ) -> dict[Any, list[Verdict]]:
        """The verdicts on those of these arguments that have any."""
        dynamo = None
        if role.recipe.has_dynamo_workers and not role.engine.passing.file:
            dynamo, _ = match_frontend(self.catalog, DYNAMO, role.recipe, image)
        parser, known = self._parser(match, dynamo, role.has_server)
        found = {}
        for key in keys:
            node = role.args[key]
            cache_key = _cache_key(key, node)
            if (verdicts := known.get(cache_key)) is None:
                verdicts = known[cache_key] = parser.verdicts(role.flag_name(key), node.plain)
            if verdicts:
                found[key] = verdicts
        return found

    def frontend(self, match: Match, key: str, node: Node) -> list[Verdict]:
        parser, known = self._parser(match, None, True)
        cache_key = _cache_key(key, node)
        if cache_key not in known:
            value = node.plain
            # srtctl passes a list to a frontend as one word.
            verdicts = parser.verdicts(key, str(value) if isinstance(value, list) else value)
            is_still_taken = all(verdict.deprecated for verdict in verdicts) and is_passed(value)
            removal = parser.coming_removal(key) if is_still_taken else None
            known[cache_key] = [removal] if removal else verdicts
        return known[cache_key]

    def variable(self, match: Match, name: str) -> Verdict | None:
        if (match, name) not in self._variables:
            self._variables[match, name] = variable_verdict(self.catalog, match, name)
        return self._variables[match, name]

    def _parser(
        self, match: Match, dynamo: Match | None, server: bool
    ) -> tuple[Parser, dict[tuple[Any, ...], list[Verdict]]]:
        if (match, dynamo, server) not in self._parsers:
            self._parsers[match, dynamo, server] = Parser(self.catalog, match, dynamo, server), {}
        return self._parsers[match, dynamo, server]


def _cache_key(key: Any, node: Node) -> tuple[Any, ...]:
    """A hashable key for an argument and its value, in which `1`, `1.0` and `true` differ."""
    value = node.plain
    return key, type(value), value if value is node.value else canonical(value)
