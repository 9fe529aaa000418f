"""Text that does not reach the job as its author meant: repeated keys, and values that change on the way."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache, partial
from typing import Any

from ...compile.compose.layers import Composition
from ...compile.job import Job
from ...model.blank import Blank, sketch
from ...model.diagnostics import Diagnostic, see
from ...model.engine import Engine
from ...model.memo import once_each
from ...model.recipe import Role
from ...model.tree import Node
from ...model.values import show
from ..rule import Finding, Fleet, Part, error, project_rule, recipe_rule, warning

_OLD_BOOLEAN = re.compile(r"yes|no|on|off", re.IGNORECASE)
_OLD_NUMBER = re.compile(r"[-+]?(0[0-7_]+$|[0-9][0-9_]*:)")
_NEW_NUMBER = re.compile(r"[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?|0o[0-7]+")
_MEANT_AS_JSON = re.compile(r"""\s*(\{\s*(["']|[\w-]+\s*:)|\[\s*[{"])""")


@project_rule(
    "duplicate-key",
    reason="""YAML readers keep the last of two equal keys and say nothing, so the first value is lost. It is
    a warning if the two agree. A key that overrides one from a merge key or a lower layer is no
    duplicate.""",
    fix="delete one of the two",
    example="""
    recipe: {fragments: [tuning]}
    files:
      fragments/tuning.yaml: |
        roles:
          agg:
            args:
              stream-interval: 5
              stream-interval: 50
    """,
)
def duplicate_key(fleet: Fleet) -> Iterator[Finding]:
    points_by_place = {
        (warned.file, warned.line, warned.column): warned.points
        for warned in fleet.build.diagnostics
        if warned.rule == "duplicate-key"
    }
    for document in fleet.workspace.reader.documents:
        for repeat in document.repeats:
            if not (repeat.top_level and document.root.layer == "master"):  # that stops generate too
                finding = repeat.diagnostic("error" if repeat.differs else "warning")
                place = (finding.file, finding.line, finding.column)
                yield replace(finding, points=points_by_place.get(place, ()))


@recipe_rule(
    "duplicate-flag",
    reason="""Layers merge by key, so a second spelling of a flag does not replace the first: srtctl passes
    both, and their alphabetical order decides. The same holds for a flag and its no- form. Aliases and
    prefixes are those of the image's flag table.""",
    fix="use one spelling in every layer, or remove the other with null",
    example="""
    recipe: {roles: {agg: {args: {tp-size: 4}}}}
    """,
)
def duplicate_flag(job: Job) -> Iterator[Finding]:
    for role in job.recipe.roles.values():
        if role.engine.passing.file:  # its keys are not flags
            continue
        aliases = _aliases(role.engine)
        seen: dict[str, str] = {}
        for key, node in role.args.items():
            value = sketch(node)  # a sweep gives no null or boolean, so its jobs share the verdict
            if value is None or (value is False and node.replaced):  # a lower layer's, turned off
                continue
            name = key.replace("_", "-")
            other = seen.setdefault(aliases.get(name, name), key)
            if other != key:
                yield _both(f"{key} and {other} are one flag", node, role.args[other])
        written = {role.flag_name(key): key for key in seen.values()}
        names = job.flag_names(role)
        for pair in names.repeats(tuple(written)):
            key, other = (written[name] for name in pair)
            yield _both(f"{key} and {other} are one flag", role.args[key], role.args[other])
        switched_on = {
            spelling: key
            for name, key in written.items()
            if sketch(role.args[key]) is True
            for spelling in (name.replace("_", "-"), *sorted(names.synonyms(name)))
        }
        for name, key in switched_on.items():
            if name.startswith("no-") and (opposite := switched_on.get(name[3:])):
                yield _both(f"{key} and {opposite} are both on", role.args[key], role.args[opposite])


def _both(message: str, node: Node, other: Node) -> Diagnostic:
    return error(message, node, key=True, related=[see("other", other)])


@lru_cache(maxsize=64)
def _aliases(engine: Engine) -> dict[str, str]:
    return {name: group[0] for group in engine.alias_groups for name in group}


@recipe_rule(
    "ambiguous-scalar",
    reason="""srtctl reads YAML 1.1, and most editors and tools read 1.2. They disagree about unquoted on, no,
    4:00:00, 0755 and 1e-5, so the job may get another value than the author and reviewer saw.""",
    fix="put text in quotes; write true or false for a switch, and a number as 755 or 1.0e-5",
    example="""
    recipe: {fragments: [tuning]}
    files:
      fragments/tuning.yaml: |
        roles: {agg: {args: {reasoning-parser: off}}}
    """,
)
def ambiguous_scalar(job: Job) -> Iterator[Finding]:
    return iter(_ambiguous_scalars(job.composition))


@once_each
def _ambiguous_scalars(composition: Composition) -> list[Diagnostic]:
    return [
        error(f"srtctl reads {node.text} as {show(node.value)}, and YAML 1.2 tools read {other}", node)
        for node, other in _ambiguous(composition.tree)
    ]


def _ambiguous(tree: Node) -> Iterator[tuple[Node, str]]:
    """Each unquoted scalar that YAML 1.2 reads differently, with that reading in words."""
    waiting = [tree]
    for node in waiting:
        if node.text:
            if other := _other_reading(node.text, node.value):
                yield node, other
        elif type(node.value) is dict:
            waiting += node.value.values()
        elif type(node.value) is list:
            waiting += node.value


@lru_cache(maxsize=8192)
def _other_reading(text: str, value: Any) -> str | None:
    """What YAML 1.2 makes of an unquoted scalar, if that is not `value`."""
    if type(value) is bool:
        return "text" if _OLD_BOOLEAN.fullmatch(text) else None
    if type(value) is str:
        return "a number" if _NEW_NUMBER.fullmatch(text) else None
    if type(value) in (int, float) and _OLD_NUMBER.match(text):
        if ":" in text:
            return "text"
        decimal = int(text.replace("_", ""))
        return str(decimal) if decimal != value else None
    return None


@recipe_rule(
    "flag-value",
    reason="""srtctl writes a mapping on the command line as Python prints it, which is not JSON, and it
    passes JSON text on unread. Either way the engine stops at start-up.""",
    fix="""write the value as JSON in single quotes, such as '{"key": true}'""",
    example="""
    recipe: {roles: {agg: {args: {model-loader-extra-config: {num_threads: 8}}}}}
    """,
)
def flag_value(job: Job) -> Iterator[Finding | Part]:
    for role in job.recipe.roles.values():
        if not role.engine.passing.file:  # its arguments are written to a YAML file
            for key, node in role.args.items():
                if type(node) is Blank:  # the other arguments need not wait for a sweep's value
                    yield Part(partial(_swept_argument, role.name, key))
                elif type(node.value) in (str, dict, list) and (finding := _argument(role, key, node)):
                    yield finding
    for key, node in job.tree.entries_at("frontend", "args").items():
        if job.recipe.schema == 1 and (node.is_map or node.is_list):
            yield error(
                f"the frontend would get {key} as Python prints it", node, fix="write it as one string"
            )
        elif finding := _broken_json(key, node):
            yield finding


def _swept_argument(role_name: str, key: str, job: Job) -> Iterator[Finding]:
    role = job.recipe.roles[role_name]
    if finding := _argument(role, key, role.args[key]):
        yield finding


def _argument(role: Role, key: str, node: Node) -> Diagnostic | None:
    """Report an argument that holds broken JSON text, or a mapping that srtctl would not write as JSON."""
    if type(node.value) is str:
        return _broken_json(key, node)
    name = key.replace("_", "-")
    if not any(part.is_map for part in (node, *node.items)) or name == "extra-kv-connectors":  # srtctl's own
        return None
    if name == "kv-transfer-config" and role.recipe.schema == 2:
        return warning(f"{key} is a mapping, which only some srtctl 2.x revisions turn into JSON", node)
    return error(f"{key} holds a mapping, which would not reach the engine as JSON", node)


def _broken_json(key: str, node: Node) -> Diagnostic | None:
    problem = _json_problem(node.value) if type(node.value) is str else None
    return error(f"{key} is not valid JSON: {problem}", node) if problem else None


@lru_cache(maxsize=4096)
def _json_problem(text: str) -> str | None:
    try:
        if _MEANT_AS_JSON.match(text):
            json.loads(text)
    except (ValueError, RecursionError) as problem:
        return str(problem)
    return None
