"""What srtctl loads without complaint, and then refuses at submission or once the job has its nodes."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from string import Formatter

from ...compile.job import Job
from ...compile.launch import directives, script_text
from ...compile.launch.site import Site
from ...compile.launch.srtslurm import cluster_directives, missing_facts
from ...compile.launch.time_limits import limit_faults, minutes, own_limit
from ...compile.srtctl.tables import SRTCTL
from ...model.diagnostics import Diagnostic, see, suggest
from ...model.point import RowPoint
from ...model.recipe import Recipe, Role
from ...model.tree import Node, put
from ..rule import Finding, error, note, recipe_rule, row_rule, warning
from ..views.lines import UNKNOWN_NODE


@recipe_rule(
    "role-mix",
    reason="""srtctl's preflight takes agg workers, or both prefill and decode workers, and nothing else. A
    role's workers count as 0 when they are not set.""",
    fix="keep agg alone, or prefill with decode, and give each its nodes and workers",
    example="""
    row: {prefill: {}}
    recipe: {roles: {decode: {workers: null}}}
    """,
)
def role_mix(job: Job) -> Iterator[Finding]:
    recipe = job.recipe
    agg = recipe.roles.get("agg")
    sides = [role for role in recipe.roles.values() if role is not agg]
    if agg and sides:
        message = f"the recipe has both agg and {sides[0].name} roles"
        yield error(message, agg.at("workers"), related=[see(sides[0].name, sides[0].at("workers"))])
    elif sides:
        for name in ("prefill", "decode"):
            role = recipe.roles.get(name)
            if role is None or role.workers < 1:
                yield error(f"a disaggregated recipe has no {name} workers", (role or sides[0]).at("workers"))
    elif agg:
        for field, count in (("workers", agg.workers), ("nodes", agg.nodes or 0)):
            if count < 1:
                yield error(
                    f"the agg role has no {field}", agg.at(field), fix=f"set its {field} to 1 or more"
                )
    elif not recipe.service_nodes:
        at = recipe.tree.get("roles") or recipe.tree["resources"]
        yield error("the recipe has no workers, and no service that owns nodes", at)


@recipe_rule(
    "engine-launch",
    reason="""srtctl builds ATOM's and TileRT's command lines only when the job has its nodes. It then refuses
    arguments that it sets itself, and for ATOM any frontend but atomesh and any worker wider than a node.""",
    fix="delete the argument",
    example="""
    entry: {framework: atom}
    recipe: {engine: atom, frontend: {type: atomesh}}
    """,
)
def engine_launch(job: Job) -> Iterator[Finding]:
    for role in job.recipe.working:
        if reserved := role.engine.srtctl.reserved_args:
            for key, node in role.args.items():
                if key.lstrip("-").replace("_", "-") in reserved:
                    yield error(f"srtctl sets {role.engine}'s {key} itself", node, key=True)
        if frontend := role.engine.srtctl.only_frontend:
            yield from _own_frontend(job, role, frontend)
        if role.engine.has("one-node"):
            yield from _one_node(job, role)


def _own_frontend(job: Job, role: Role, frontend: str) -> Iterator[Finding]:
    tree, engine = job.tree, role.engine_node or role.at("args")
    if job.recipe.frontend != frontend:
        message = f"{role.engine} runs only behind the {frontend} frontend, not {job.recipe.frontend}"
        at = tree.get("frontend", "type") or engine
        yield error(message, at, related=[see("engine", engine)], fix=f"set frontend.type: {frontend}")
    elif backend := tree.get("frontend", "args", "backend"):
        yield error(f"srtctl sets {frontend}'s backend itself", backend, key=True)


def _one_node(job: Job, role: Role) -> Iterator[Finding]:
    recipe, engine, gpus = job.recipe, role.engine_node or role.at("args"), role.gpus
    if not job.knows_node_size:
        yield UNKNOWN_NODE
    elif gpus > recipe.gpus_per_node:
        message = (
            f"an {role.engine} worker must fit one node of {recipe.gpus_per_node} GPUs, but this has {gpus}"
        )
        yield error(
            message, role.at("gpus"), related=[see("engine", engine)], fix="use more, smaller workers"
        )


@recipe_rule(
    "time-limit",
    reason="""srtctl hands a recipe's time limit to sbatch unread. sbatch takes minutes, M:S, H:M:S, D-H,
    D-H:M and D-H:M:S, and refuses anything else. So 04:00 is four minutes, not four hours.""",
    fix='write hours, minutes and seconds, in quotes: "4:00:00"',
    example="""
    recipe: {slurm: {time_limit: 4h}}
    """,
)
def time_limit(job: Job) -> Iterator[Finding]:
    yield from limit_faults(job.recipe.tree)
    limit = own_limit(job.recipe.tree)
    if limit and re.fullmatch(r"[0-9]{1,2}:[0-9]{2}", str(limit.value)):
        length = minutes(limit.value)
        if length is not None and length <= 24:  # more than that was hardly meant as hours
            yield warning(f"sbatch reads {limit.value} as minutes and seconds, not as hours", limit)


@recipe_rule(
    directives.RULE,
    reason="""srtctl gives sbatch the cluster's directives and the recipe's together. sbatch refuses some
    pairs, such as mem with mem-per-gpu. An array, or another cluster, is beyond what srtctl can follow.""",
    fix="delete the recipe's directive, or give it the same one that the cluster has",
    example="""
    cluster: {slurm: {cpus-per-gpu: 12}}
    recipe: {sbatch_directives: {cpus-per-task: "64"}}
    """,
)
def sbatch_directive(job: Job) -> Iterator[Finding]:
    own = job.loaded.entries_at("sbatch_directives")
    sites = _sites(job)
    for site in sites:
        yield from directives.directive_faults(cluster_directives(site) | own)
    if not sites:
        yield from directives.directive_faults(own)


@recipe_rule(
    script_text.RULE,
    reason="""srtctl writes a job's name, image and directives into its batch script without quoting them. A
    line break, a backquote or $( there is run as shell code on the job's first node.""",
    fix="take it out",
    example="""
    recipe: {sbatch_directives: {comment: "two\\nlines"}}
    """,
)
def unquoted_text(job: Job) -> Iterator[Finding]:
    recipe = job.loaded
    if name := job.composition.tree.get("name"):  # as written, since a sweep gives each of its jobs another
        recipe = put(recipe, ["name"], name)
    yield from script_text.text_faults(recipe, recipe.giving({}))


@row_rule(
    "slurm-facts",
    reason="""generate needs almost nothing of a cluster, but bind and submit need its partition, its network
    interface and, for a multi-node job, whether jobs take whole nodes. For a cluster that has no slurm block
    at all, this is a note.""",
    fix="add them to the cluster's file",
    example="""
    cluster: {slurm: {partition: null}}
    """,
)
def slurm_facts(job: Job, row: RowPoint) -> Iterator[Finding]:
    for site in _sites(job):
        for lack in missing_facts(job, site):
            message = f"{lack.message}; bind and submit will refuse its jobs"
            yield replace(lack, message=message, severity="warning" if site.slurm.value else "note")


def _sites(job: Job) -> list[Site]:
    """The job on each cluster that it may land on."""
    row = job.row
    return [Site(row, cluster, job.recipe, Path()) for cluster in job.clusters] if row else []


@recipe_rule(
    "placeholder",
    reason="""srtctl runs workers' variables, mounts and the log folder through Python's formatter as the job
    starts. JSON or ${A:-b} in a variable is then silently cut short or crashes the job, and so does an
    unknown placeholder in a path. A path's placeholder in a variable stays as it is, which is a note.""",
    fix="double each brace that is meant as text: {{ and }}",
    example="""
    recipe: {roles: {agg: {env: {EXTRA_CONFIG: '{"threads":8}'}}}}
    """,
)
def placeholder(job: Job) -> Iterator[Finding]:
    recipe = job.recipe
    formatted = [
        role.env for role in recipe.working if recipe.schema == 2 or not role.engine.has("mpi-launch")
    ]
    if formatted:
        formatted.append(recipe.tree.entries_at("environment"))
    for env in formatted:
        for name, node in env.items():
            if "{" in node.value or "}" in node.value:
                yield from _variable(name, node)
    for text, node, is_key in _paths(recipe):
        known, fields = SRTCTL.content.path_placeholders, _fields(text)
        if fields is None:
            yield error("a brace in this path has no partner, which stops the job", node, key=is_key)
            continue
        for field, _ in fields:
            if field not in known:
                fix = f"write ${field}" if f"${{{field}}}" in text else suggest(field, known)
                yield error(f"{{{field}}} is not a placeholder that srtctl has", node, key=is_key, fix=fix)


def _fields(text: str) -> list[tuple[str, bool]] | None:
    """Each placeholder's name, and whether it has a `:format` or `!conversion`. None for unpaired braces."""
    try:
        parts = list(Formatter().parse(text))
    except ValueError:
        return None
    return [(name, bool(spec or conversion)) for _, name, spec, conversion in parts if name is not None]


def _variable(name: str, node: Node) -> Iterator[Diagnostic]:
    """Report braces in a variable that srtctl's formatter would corrupt, or would not fill in."""
    fields, known = _fields(node.value), SRTCTL.content.env_placeholders
    unknown = [(field, has_format) for field, has_format in fields or () if field not in known]
    if fields is None or any(has_format or not _survives(field) for field, has_format in unknown):
        yield error(f"srtctl would corrupt or fail on the braces in {name}", node)
        return
    for field, _ in unknown:
        if field in SRTCTL.content.path_placeholders and f"${{{field}}}" not in node.value:
            message = f"{{{field}}} is not filled in for a variable, so every job gets it as text"
            yield note(message, node, fix="only {node} and {node_id} are filled in here")


def _survives(field: str) -> bool:
    """Whether the formatter leaves this unknown placeholder as it is: it does for a simple name."""
    return bool(field) and not field.isdigit() and "." not in field and "[" not in field


def _paths(recipe: Recipe) -> Iterator[tuple[str, Node, bool]]:
    """Each path that srtctl formats, with its node and whether the path is that node's key."""
    for host, node in recipe.tree.entries_at("container_mounts").items():
        yield host, node, True
        yield node.value, node, False
    if folder := recipe.tree.get("output", "log_dir"):
        yield folder.value, folder, False
