"""Settings and records of the project that can never apply."""

from __future__ import annotations

import re
from collections.abc import Iterator

from ...catalog.checkpoints.record import FOLDER as MODEL_RECORDS
from ...catalog.checkpoints.record import file_name
from ...catalog.checkpoints.store import HUB_PREFIX
from ...compile.bind.curves import own_curve_rule
from ...compile.bind.identity import identified
from ...compile.bind.installers import callers
from ...compile.bind.own_keys import bound_paths, removed_paths, removes
from ...compile.bind.ownership import binds_versions, project_keys
from ...compile.build import source_of
from ...compile.compose.evaluate import substitute
from ...compile.job import Job
from ...compile.workspace import Workspace
from ...files.read.files import whole_file
from ...files.read.layout import SETTINGS
from ...model.diagnostics import CompileError, suggest
from ...model.globs import file_of_key, selects_any
from ...model.memo import once_each
from ...model.tree import KeyPath, Node
from ..rule import Finding, NotChecked, WholeFleet, error, rules, warning, whole_rule

_FOR_JOBS_OF_ROWS = ("bind", "installers", "curves")
_FOR_ROWS = ("row-fields", *_FOR_JOBS_OF_ROWS)
_JUDGED_BY_JOBS = (*_FOR_JOBS_OF_ROWS, "footprints", "waivers")


@whole_rule(
    "unused-setting",
    reason="""A setting that can never apply is most often misspelt, and its author believes that it is in
    force. Whether a bind rule, installer, curve rule, footprint or waiver reaches any job is judged only when
    every entry is selected and compiles.""",
    fix="correct it, or delete it",
    example="""
    settings: {bind: [{key: environment.A, value: x, when: {model-prefix: [dmeo]}}]}
    """,
)
def unused_setting(fleet: WholeFleet) -> Iterator[Finding]:
    workspace, settings = fleet.workspace, fleet.workspace.settings
    if workspace.has_file(misnamed := SETTINGS.replace(".yaml", ".yml")):
        yield error(f"settings are read only from {SETTINGS}", whole_file(misnamed), fix="rename this file")
    yield from _allowances(settings)
    yield from _rule_settings(workspace)
    if workspace.is_plain:
        for name in filter(settings.read, _FOR_ROWS):
            yield error(f"{name} applies to a master's rows, and there is none", settings[name], key=True)
    if not any(map(settings.read, _JUDGED_BY_JOBS)):
        return
    if not fleet.whole:
        yield NotChecked("not every entry was selected and compiled")
        return
    yield from _waivers(fleet)
    yield from _footprints(settings, fleet.in_use.models)
    if not workspace.is_plain and any(map(settings.read, _FOR_JOBS_OF_ROWS)):
        yield from _bind_rules(settings, fleet.jobs)
        yield from _installers(workspace, fleet.jobs)
        yield from _curve_rules(workspace, fleet.jobs)


def _allowances(settings: Node) -> Iterator[Finding]:
    listed = [*settings.items_at("allow-keys"), *settings.items_at("unconfirmed-keys")]
    keys = [(node.value, node) for node in listed]
    for mapping in filter(None, (settings.get("allow-values"), *settings.items_at("allow-together"))):
        keys += mapping.entries.items()
    for key, node in keys:
        if (meant := re.sub(r"\[[0-9]+\]|\.[0-9]+(?=\.)", "", str(key))) != str(key):
            yield error(f"{key} admits nothing: such a key has no list index", node, fix=f"write {meant}")
    for key, node in settings.entries_at("allow-values").items():
        if not node.items:
            yield error(f"allow-values lists no value for {key}", node)
    confirmed = settings.read("allow-keys", default=[])
    for node in settings.items_at("unconfirmed-keys"):
        if node.value in confirmed:
            yield error(f"{node.value} is under allow-keys too, so nothing warns of it", node)


def _rule_settings(workspace: Workspace) -> Iterator[Finding]:
    """A name that is no rule at all stops `check` by itself."""
    levels = workspace.settings.entries_at("rules")
    waived = [(waiver.read("rule"), waiver["rule"]) for waiver in workspace.settings.items_at("waivers")]
    for name, node in (*levels.items(), *waived):
        if workspace.is_plain and name in rules() and rules()[name].on_row:
            yield error(f"{name} judges a master's rows, and there is none", node, key=True)
    for name, node in waived:
        if name in levels and levels[name].value in ("off", False):
            yield error(f"{name} is turned off under rules, so there is nothing to waive", node)


def _waivers(fleet: WholeFleet) -> Iterator[Finding]:
    workspace = fleet.workspace
    keys = fleet.in_use.keys.union(() if workspace.is_plain else source_of(workspace).keys())
    spellings = keys.union(map(file_of_key, keys))
    for waiver in workspace.settings.items_at("waivers"):
        pattern = waiver.get("config-key")
        if pattern and not selects_any(pattern.value, spellings):
            fix = suggest(pattern.value, sorted(keys))
            yield error(f"no config key matches {pattern.value}", pattern, fix=fix)
        pattern = waiver.get("file")
        if pattern and not any(
            selects_any(pattern.value, files(fleet)) for files in (_read_files, _all_files)
        ):
            fix = "give its path from the project's root, in which * matches anything"
            yield error(f"no file matches {pattern.value}", pattern, fix=fix)


@once_each
def _read_files(fleet: WholeFleet) -> set[str]:
    """Most waivers name one of these, so the rest are seldom listed."""
    return fleet.in_use.files.union(document.file for document in fleet.workspace.reader.documents)


@once_each
def _all_files(fleet: WholeFleet) -> set[str]:
    return set(fleet.workspace.files.names("", recursive=True, suffixes=("",)))


def _footprints(settings: Node, names: set[str]) -> Iterator[Finding]:
    models = sorted({name.lower() for name in names})
    for model in (footprint["model"] for footprint in settings.items_at("footprints")):
        if model.value.lower() not in models:
            yield error(f"no job runs {model.value}", model, fix=suggest(model.value.lower(), models))


def _bind_rules(settings: Node, jobs: list[Job]) -> Iterator[Finding]:
    matched, applied = set(), set()
    for job in jobs:
        for owned in project_keys(job.row) if job.row else ():
            assert owned.rule is not None
            matched.add(id(owned.rule))
            if id(owned.rule) not in applied and _has_place(owned.rule, owned.path, job):
                applied.add(id(owned.rule))
    for rule in settings.items_at("bind"):
        key = rule["key"]
        if id(rule) not in matched:
            message = f"no job gets this rule for {key.value}: it fits none, or an earlier rule wins"
            yield error(message, rule.get("when") or key)
        elif id(rule) not in applied:
            lacking = "that key" if removes(rule) else "that role"
            yield error(f"the rule for {key.value} changes nothing: none of its jobs has {lacking}", key)


def _has_place(rule: Node, key: KeyPath, job: Job) -> bool:
    if not removes(rule):
        return bool(bound_paths(key, job.recipe))
    assert job.row is not None
    as_written, _ = substitute(job.composition.tree, job.row, job.clusters)
    return bool(removed_paths(key, job.recipe.over(as_written)))


def _installers(workspace: Workspace, jobs: list[Job]) -> Iterator[Finding]:
    edition = workspace.edition
    for script, node in workspace.settings.entries_at("installers").items():
        if not binds_versions(edition):
            yield error(f"edition {edition.number} gives no installer a version", node, key=True)
        elif not any(any(callers(job.tree, str(script))) for job in jobs):
            yield error(f"no recipe in use runs {script}", node, key=True)


def _curve_rules(workspace: Workspace, jobs: list[Job]) -> Iterator[Finding]:
    settings, applied = workspace.settings, set()
    if not settings.items_at("curves"):
        return
    for job in jobs:
        if job.row and not job.row.is_eval:
            rule = own_curve_rule(job.row, identified(job.recipe.generator, job.row), settings)
            if rule and (job.acceptance or rule.read("curve") is None):
                applied.add(id(rule))
    for rule in settings.items_at("curves"):
        if id(rule) in applied:
            continue
        if rule.read("curve") and not workspace.curves.names:
            message = f"this rule has no effect while {workspace.layout.acceptance}/ has no curves"
            yield warning(message, rule["curve"], fix="add the curve, or delete the rule")
        else:
            message = "this rule chooses no job's curve: it fits none, or an earlier rule wins"
            fix = "compare it with the speculating AgentX jobs; methods and draft models are in lower case"
            yield error(message, rule, fix=fix)


@whole_rule(
    "unread-record",
    reason="""A model's record is found by the name of its file, so one under another name is never read, and
    the checks that need it stay off.""",
    fix="make the record with infx catalog model",
    example="""
    files:
      catalog/models/demo.yaml: "{version: 1, name: acme/Demo}"
    """,
)
def unread_record(fleet: WholeFleet) -> Iterator[Finding]:
    workspace = fleet.workspace
    for path in workspace.files.names(MODEL_RECORDS, recursive=True):
        try:
            document = workspace.reader.mapping(path, "model record")
        except CompileError:  # the jobs that need it report why it cannot be read
            continue
        name = document.root.get("name") if document else None
        if name is None or path == (wanted := f"{MODEL_RECORDS}/{file_name(str(name.plain))}"):
            continue
        if not fleet.whole:  # a job may name a copy of the model as the file does
            yield NotChecked("not every entry was selected and compiled")
        elif path not in _records_asked_for(fleet):
            yield error(f"nothing reads this record of {name.plain}", name, fix=f"move it to {wanted}")


@once_each
def _records_asked_for(fleet: WholeFleet) -> set[str]:
    """The records that the jobs look for, by their models' names and by their recipes' paths."""
    names = fleet.in_use.models | fleet.in_use.model_paths
    return {f"{MODEL_RECORDS}/{file_name(name.removeprefix(HUB_PREFIX))}" for name in names}
