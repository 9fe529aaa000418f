"""Whether the image, the Dynamo and the model that run are the ones that the row names."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path, PurePosixPath

from ...data import facts
from ...diagnostics import see, suggest
from ...launch.site import Site
from ...launch.storage import model_paths
from ...model.recipe import Recipe, engine_of
from ...model.tree import Node
from ...model.values import show
from ..rule import Finding, Job, NotChecked, error, note, point_rule, warning
from .shapes import engine_facts

_COMMIT = re.compile(r"[0-9a-f]{7,40}")
_RELEASE = re.compile(r"v?[0-9]+\.[0-9].*")


def _own_images(recipe: Recipe) -> dict[str, Node]:
    """The image of each role that names its own."""
    found = {name: recipe.tree.get("roles", name, "container") for name in recipe.roles}
    return {name: node for name, node in found.items() if node and node.value}


@point_rule(
    "moving-image",
    evals=True,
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


@cache
def _moves(image: str) -> bool:
    if "@sha256:" in image or image.startswith(("/", ".", "$")) or image.endswith(".sqsh"):
        return False
    name, _, tag = image.rpartition("/")[2].partition(":")
    if not tag:
        return name != image  # a repository alone means latest; a bare word is an alias
    known = facts("checks")["moving-tags"]
    words = [word for word in tag.lower().split("-") if not re.fullmatch(known["platforms"], word)]
    return bool(words) and all(word in known["words"] for word in words)


@point_rule(
    "role-image",
    evals=True,
    reason="""A role's own container takes the place of the row's image, so the result would be credited to a
    build that did not run. A role that runs another engine than the framework's may have its own, and so may
    a prefill role whose image the row gives as PREFILL_IMAGE.""",
    fix="delete the role's container; to run another image, change the entry",
    example="""
    recipe: {roles: {agg: {container: "lmsysorg/sglang:v0.5.14-cu130"}}}
    """,
)
def role_image(job: Job) -> Iterator[Finding]:
    image = job.point.fields["image"]
    for name, own in _own_images(job.recipe).items():
        declared = [image, job.point.settings.get("PREFILL_IMAGE") if name == "prefill" else None]
        if (
            job.recipe.roles[name].engine == engine_of(job.point.read("framework"))
            and not _is_alias(own.value)
            and own.value.replace("#", "/") not in [each.value.replace("#", "/") for each in declared if each]
        ):
            message = f"the {name} workers run {own.value}, but the entry's image is {image.value}"
            yield error(message, own, related=[see("entry", image)])


def _is_alias(image: str) -> bool:
    return not any(mark in image for mark in ":/#$")


@point_rule(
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
def container_alias(job: Job) -> Iterator[Finding]:
    images = list(_own_images(job.recipe).values())
    exporter = job.recipe.tree.get("telemetry", "dcgm_exporter", "container_image")
    if job.point.power and exporter and exporter.value != "dcgm-exporter":  # every power job defines that one
        images.append(exporter)
    for image in images:
        if not _is_alias(image.value) or image.value == job.point.read("image"):
            continue
        records = {cluster.id: cluster.srt() for cluster in job.clusters}
        if not records or None in records.values():
            yield NotChecked("the cluster's srt-slurm settings are not known")
        for name, record in records.items():
            if record and image.value not in (aliases := record.read("container-aliases", default=[])):
                related = [see("cluster", record.nearest("container-aliases"))]
                message = f"{name} defines no container alias {image.value}"
                yield error(message, image, related=related, fix=suggest(image.value, aliases))


@point_rule(
    "dynamo-version",
    evals=True,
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
    if not job.is_eval and "dynamo" in job.point.read("router", "name", default="").lower():
        labels["the router's version"] = job.point.fields.get("router", "version")
    if recipe.frontend != "dynamo" or not any(labels.values()):
        return
    installed = _installed_dynamo(recipe)
    if installed is None:
        yield NotChecked("Dynamo comes from the image or from a moving branch")
        return
    for name, label in labels.items():
        agrees = _same_dynamo(label.value, installed.value) if label else True
        if agrees is None:
            yield NotChecked("a release cannot be compared with a commit")
        elif label and not agrees:
            message = f"{name} is {label.value}, but a recipe installs Dynamo {installed.value}"
            yield warning(message, label, related=[see("installs", installed)])


def _installed_dynamo(recipe: Recipe) -> Node | None:
    if not recipe.is_on("dynamo", "install", default=True) or recipe.is_on("dynamo", "top_of_tree"):
        return None
    block = ("dynamo",) if recipe.layout == 1 else ("dynamo", "source")
    for key in ("wheel", "hash", "rev", "version", "pypi"):
        if isinstance(recipe.tree.read(*block, key), str):
            return recipe.tree.get(*block, key)
    return (recipe.tree.get("dynamo") or recipe.tree.nearest("frontend")).giving(
        facts("srtctl")["default-dynamo"]
    )


@cache
def _same_dynamo(label: str, installed: str) -> bool | None:
    """None if the two cannot be compared."""
    left, right = label.lower(), installed.lower()
    if _COMMIT.fullmatch(left) and _COMMIT.fullmatch(right):
        return left.startswith(right) or right.startswith(left)
    if _RELEASE.fullmatch(left) and _RELEASE.fullmatch(right):
        ours, theirs = (re.findall(r"[0-9]+|[a-z]+", each.removeprefix("v")) for each in (left, right))
        return ours == theirs
    return left == right or None


@point_rule(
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
def checkpoint(job: Job) -> Iterator[Finding]:
    if job.point.kind != "MF" or "MODEL_PATH" in job.point.settings:
        return
    for cluster in job.clusters:
        entries = cluster.record.get("models", "entries")
        if entries is None or not entries.value:
            yield NotChecked("the cluster lists no checkpoints")
            continue
        site = Site(job.point, cluster, job.recipe, Path())
        if not model_paths(site) and site.warnings:  # with no warning, a rule chose the Hub
            model = job.point.fields["model"]
            message = f"{cluster.id} has no checkpoint of {model.value}"
            yield note(message, model, related=[see("cluster", entries)])


@point_rule(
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
def served_model_name(job: Job) -> Iterator[Finding]:
    own = _own_names(job.recipe)
    if not job.point.agentic:
        prefill, decode = own.get("prefill"), own.get("decode")
        if prefill and decode and _served(prefill).isdisjoint(_served(decode)):
            message = f"decode serves {show(decode.plain)}, but prefill serves {show(prefill.plain)}"
            yield warning(message, decode, related=[see("prefill", prefill)], fix="give both roles one name")
        return
    if not job.recipe.working:
        return
    asked = (
        job.recipe.tree.get("benchmark", "env", "SERVED_MODEL_NAME")
        or job.recipe.tree.get("environment", "SERVED_MODEL_NAME")
        or job.point.settings.get("SERVED_MODEL_NAME")
        or job.point.fields["model"]
    )
    served = _stated_name(job.recipe) or _default_name(job)
    if served is None:
        yield NotChecked("the served name depends on where the cluster keeps the checkpoint")
        return
    others = {f"{name} workers": node for name, node in own.items() if node is not served}
    for workers, node in ({"workers": served} | others).items():
        if asked.value not in _served(node):
            message = f"the {workers} serve {show(node.plain)}, but the client asks for {show(asked.value)}"
            yield error(message, node, related=[see("client", asked)])


def _served(node: Node) -> set[str]:
    return {str(each.value) for each in node.items or [node]}


def _own_names(recipe: Recipe) -> dict[str, Node]:
    """The names that srtctl passes on to one role's workers, whatever the other roles say."""
    return {
        role.name: node
        for role in recipe.working
        if engine_facts(role).get("own-served-name")
        and (node := role.arg("served-model-name"))
        and node.value
    }


def _stated_name(recipe: Recipe) -> Node | None:
    for role in filter(None, map(recipe.roles.get, ("prefill", "agg", "decode"))):
        if role.option("served_model_name"):
            return recipe.tree.get(*role.engine_path, "served_model_name")
        if role.engine != "trtllm" and (node := role.arg("served-model-name")):
            return node
    return None


def _default_name(job: Job) -> Node | None:
    """The last part of the model's path, where srt-slurm passes that and the path is known here."""
    role = job.recipe.working[0]
    if job.point.multinode:
        path = job.point.settings.get("MODEL_PATH")
    else:
        sources = [
            cluster.record.read("slurm", "srt-slurm", "single-node-models") for cluster in job.clusters
        ]
        path = job.point.fields["model"] if sources and "staged" not in sources else None
    if path is None or role.engine not in ("sglang", "vllm", "trtllm"):
        return None
    return role.at("args").giving(PurePosixPath(path.value).name)
