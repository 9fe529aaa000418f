"""Whether the image, the Dynamo and the model that run are the ones that the row names."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from ...catalog.flags.frontends import dynamo_source
from ...catalog.flags.images import TAGS
from ...compile.job import Job
from ...compile.launch.site import Site
from ...compile.launch.storage import model_paths
from ...compile.srtctl.tables import SRTCTL
from ...model.diagnostics import see, suggest
from ...model.image import is_alias, is_file, parse_image, same_image
from ...model.point import RowPoint
from ...model.recipe import Recipe
from ...model.topology.agree import framework_engine
from ...model.tree import Node
from ...model.values import show
from ..rule import Finding, NotChecked, error, note, recipe_rule, row_rule, warning

_COMMIT = re.compile(r"[0-9a-f]{7,40}")
_RELEASE = re.compile(r"v?[0-9]+\.[0-9].*")


def _own_images(recipe: Recipe) -> dict[str, Node]:
    """The image of each role that names its own."""
    return {name: role.container for name, role in recipe.roles.items() if role.container}


@recipe_rule(
    "moving-image",
    reason="""A tag such as latest or nightly names another build each week, so the result cannot be traced to
    an engine version or repeated.""",
    fix="name a release or a dated build, or add the image's @sha256 digest",
    example="""
    entry: {image: "lmsysorg/sglang:latest"}
    """,
)
def moving_image(job: Job) -> Iterator[Finding]:
    for image in (job.image, *_own_images(job.recipe).values()):
        if _moves(image.value):
            yield warning(f"{image.value} does not name one build", image)


def _moves(image: str) -> bool:
    """Whether an image's name may stand for another build tomorrow, as `latest` and `nightly` do."""
    if "@sha256:" in image or is_file(image):
        return False
    name, _, tag = image.rpartition("/")[2].partition(":")
    if not tag:
        return name != image  # a repository alone means latest; a bare word is an alias
    known = TAGS.content.moving
    words = [word for word in tag.lower().split("-") if not re.fullmatch(known.platforms, word)]
    return bool(words) and all(word in known.words for word in words)


@row_rule(
    "role-image",
    evals=True,
    reason="""A role's own container takes the place of the row's image, so the result would be credited to a
    build that did not run. A role that runs another engine than the framework's may have its own, and so may
    a prefill role whose image the row gives as PREFILL_IMAGE. It is a warning if only a digest is missing,
    or if a prefill role of another engine does not run the row's PREFILL_IMAGE.""",
    fix="delete the role's container; to run another image, change the entry",
    example="""
    recipe: {roles: {agg: {container: "lmsysorg/sglang:v0.5.14-cu130"}}}
    """,
)
def role_image(job: Job, row: RowPoint) -> Iterator[Finding]:
    for name, own in _own_images(job.recipe).items():
        prefill_image = row.settings.get("PREFILL_IMAGE") if name == "prefill" else None
        declared = [image for image in (row.image, prefill_image) if image]
        if is_alias(own.value) or any(same_image(own.value, image.value) for image in declared):
            continue
        if same_tag := [image for image in declared if _differs_by_absent_digest(own.value, image.value)]:
            message = (
                f"the {name} workers run {own.value} and the row names that tag, but only one pins a digest"
            )
            fix = "write both alike: a tag can move to another build"
            yield warning(message, own, related=[see("row", same_tag[0])], fix=fix)
        elif job.recipe.roles[name].engine is framework_engine(row, job.recipe):
            message = f"the {name} workers run {own.value}, but the entry's image is {row.image.value}"
            yield error(message, own, related=[see("entry", row.image)])
        elif prefill_image:
            message = (
                f"the prefill workers run {own.value}, but the row's PREFILL_IMAGE is {prefill_image.value}"
            )
            fix = "correct the role's container, or the row's PREFILL_IMAGE"
            yield warning(message, own, related=[see("row", prefill_image)], fix=fix)


def _differs_by_absent_digest(one: str, other: str) -> bool:
    ours, theirs = parse_image(one), parse_image(other)
    same_name = (ours.repository, ours.tag) == (theirs.repository, theirs.tag)
    return same_name and not (ours.digest and theirs.digest)


@row_rule(
    "container-alias",
    evals=True,
    reason="""A bare word in place of a worker's or exporter's image must be an alias that the cluster
    defines, or the job finds no container.""",
    fix="name the image in full, or add the word to the cluster's container-aliases",
    example="""
    recipe: {roles: {agg: {container: engine}}}
    cluster: {slurm: {srt-slurm: {container-aliases: [sglang]}}}
    """,
)
def container_alias(job: Job, row: RowPoint) -> Iterator[Finding]:
    images = list(_own_images(job.recipe).values())
    exporter = job.tree.get("telemetry", "dcgm_exporter", "container_image")
    if row.telemetry and exporter and exporter.value != "dcgm-exporter":  # every power job defines that one
        images.append(exporter)
    for image in images:
        if not is_alias(image.value) or image.value == row.read("image"):
            continue
        records = {cluster.id: cluster.srt() for cluster in job.clusters}
        if not records or None in records.values():
            yield NotChecked("the cluster's srt-slurm settings are not known")
        for name, record in records.items():
            if record and image.value not in (aliases := _aliases(record)):
                related = [see("cluster", record.nearest("container-aliases"))]
                message = f"{name} defines no container alias {image.value}"
                yield error(message, image, related=related, fix=suggest(image.value, aliases))


def _aliases(srt: Node) -> list[str]:
    return [*srt.read("container-aliases", default=[]), *srt.entries_at("extra", "containers")]


@recipe_rule(
    "dynamo-version",
    reason="""The row's router version and the recipe's identity are published as the Dynamo that ran, but the
    recipe's dynamo block decides what is installed. A release cannot be compared with a commit, nor with the
    Dynamo inside an image.""",
    fix="correct the label, or the version that the recipe installs",
    example="""
    entry: {router: {name: dynamo-router, version: "1.2.0"}}
    row: {worker: {}}
    recipe: {dynamo: {source: {wheel: "1.3.0"}}}
    """,
)
def dynamo_version(job: Job) -> Iterator[Finding]:
    recipe = job.recipe
    labels = {"identity.frameworks.dynamo": recipe.tree.get("identity", "frameworks", "dynamo")}
    if (row := job.row) and not row.is_eval and "dynamo" in row.read("router", "name", default="").lower():
        labels["the router's version"] = row.fields.get("router", "version")
    if recipe.frontend != "dynamo" or not any(labels.values()):
        return
    installed = _installed_dynamo(recipe)
    if installed is None:
        yield NotChecked("Dynamo comes from the image or from a moving branch")
        return
    for name, label in labels.items():
        if label is None:
            continue
        agrees = _same_dynamo(label.value, installed.value)
        if agrees is None:
            yield NotChecked("a release cannot be compared with a commit")
        elif not agrees:
            message = f"{name} is {label.value}, but a recipe installs Dynamo {installed.value}"
            yield warning(message, label, related=[see("installs", installed)])


def _installed_dynamo(recipe: Recipe) -> Node | None:
    """The release or commit of Dynamo that the recipe installs. None if it does not fix one."""
    source = dynamo_source(recipe)
    if source is None:
        return None
    if not source.is_default:
        return source.commit or source.version
    at = recipe.tree.get("dynamo") or recipe.tree.nearest("frontend")
    return at.giving(SRTCTL.content.default_dynamo)


def _same_dynamo(label: str, installed: str) -> bool | None:
    """Whether a label and an installed version are one Dynamo. None if they cannot be compared."""
    left, right = label.lower(), installed.lower()
    if _COMMIT.fullmatch(left) and _COMMIT.fullmatch(right):
        return left.startswith(right) or right.startswith(left)
    if _RELEASE.fullmatch(left) and _RELEASE.fullmatch(right):
        ours, theirs = (re.findall(r"[0-9]+|[a-z]+", version.removeprefix("v")) for version in (left, right))
        return ours == theirs
    return True if left == right else None


@row_rule(
    "checkpoint",
    reason="""A multi-node fixed-sequence job expects the cluster to have its model staged; without an entry,
    infx bind falls back on the Hub. This is a note, since InferenceX's launcher knows some checkpoints by
    other names.""",
    fix="add the model under the cluster's models.entries, or a rule under its checkpoints",
    example="""
    entry: {model: acme/Other}
    row: {worker: {}}
    """,
)
def checkpoint(job: Job, row: RowPoint) -> Iterator[Finding]:
    if row.kind != "MF" or "MODEL_PATH" in row.settings:
        return
    for cluster in job.clusters:
        entries = cluster.record.get("models", "entries")
        if entries is None or not entries.value:
            yield NotChecked("the cluster lists no checkpoints")
            continue
        site = Site(row, cluster, job.recipe, Path())
        model_paths(site)
        if site.warnings:  # a rule that chooses the Hub gives none
            model = row.fields["model"]
            message = f"{cluster.id} has no checkpoint of {model.value}"
            yield note(message, model, related=[see("cluster", entries)])


@row_rule(
    "served-model-name",
    reason="""The AgentX client asks for SERVED_MODEL_NAME, or else for the entry's model. Workers that
    registered another name come up healthy and then reject every request. Without a served name, srt-slurm
    registers the last part of the model's path. SGLang and TRT-LLM jobs have one name, the first that
    prefill, agg or decode gives. A vLLM or ATOM role keeps its own, so each is judged, and in a
    fixed-sequence job a decode name unlike prefill's is a warning. Whether the cluster's launcher knows the
    entry's model-prefix is not checked: a project does not list those.""",
    fix="serve the model under the name that the client asks for, or set benchmark.env.SERVED_MODEL_NAME",
    example="""
    row: {kv-offloading: none}
    recipe: {roles: {agg: {args: {served-model-name: demo}}}}
    """,
)
def served_model_name(job: Job, row: RowPoint) -> Iterator[Finding]:
    own = _own_names(job.recipe)
    if not row.agentic:
        prefill, decode = own.get("prefill"), own.get("decode")
        if prefill and decode and _served(prefill).isdisjoint(_served(decode)):
            message = f"decode serves {show(decode.plain)}, but prefill serves {show(prefill.plain)}"
            yield warning(message, decode, related=[see("prefill", prefill)], fix="give both roles one name")
        return
    if not job.recipe.working:
        return
    asked = (
        job.tree.get("benchmark", "env", "SERVED_MODEL_NAME")
        or job.tree.get("environment", "SERVED_MODEL_NAME")
        or row.settings.get("SERVED_MODEL_NAME")
        or row.fields["model"]
    )
    served = _stated_name(job.recipe) or _default_name(job, row)
    if served is None:
        yield NotChecked("the served name depends on where the cluster keeps the checkpoint")
        return
    others = {f"{name} workers": node for name, node in own.items() if node is not served}
    for workers, node in ({"workers": served} | others).items():
        if asked.value not in _served(node):
            message = f"the {workers} serve {show(node.plain)}, but the client asks for {show(asked.value)}"
            yield error(message, node, related=[see("client", asked)])


def _served(node: Node) -> set[str]:
    """The names in a `served-model-name`, which may be one name or a list."""
    return {str(name.value) for name in node.items or [node]}


def _own_names(recipe: Recipe) -> dict[str, Node]:
    """The names that srtctl passes on to one role's workers, whatever the other roles say."""
    return {
        role.name: node
        for role in recipe.working
        if role.engine.has("name-per-role") and (node := role.arg("served-model-name")) and node.value
    }


def _stated_name(recipe: Recipe) -> Node | None:
    """The served name that the recipe states: the first that prefill, agg or decode gives."""
    for role in filter(None, map(recipe.roles.get, ("prefill", "agg", "decode"))):
        if role.option("served_model_name"):
            return recipe.tree.get(*role.engine_path, "served_model_name")
        if not role.engine.passing.file and (node := role.arg("served-model-name")):
            return node
    return None


def _default_name(job: Job, row: RowPoint) -> Node | None:
    """The last part of the model's path, where srt-slurm passes that and the path is known here."""
    role = job.recipe.working[0]
    if row.multinode:
        path = row.settings.get("MODEL_PATH")
    else:
        sources = [
            cluster.record.read("slurm", "srt-slurm", "single-node-models") for cluster in job.clusters
        ]
        path = job.model if sources and "staged" not in sources else None
    if path is None or not role.engine.has("name-from-path"):
        return None
    return role.at("args").giving(PurePosixPath(path.value).name)
