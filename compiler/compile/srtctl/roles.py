"""Load checks on how roles share the job: colocation, heterogeneous jobs and sidecars."""

from collections import Counter

from ...model.diagnostics import plural, series
from ...model.engine import engines_with
from ...model.recipe import Recipe
from ...model.topology import nodes
from ...model.tree import KeyPath
from ...model.values import as_int, dotted
from .refusal import FRONTEND, LoadRefusal, Refusals

_SIDECAR = ("dynamo", "sidecar")


def node_size(recipe: Recipe) -> Refusals:
    """srtctl loads any number, and then divides by it."""
    path = ("resources", "gpus_per_node")
    size = as_int(recipe.tree.read(*path))
    if size is not None and size < 1:
        yield LoadRefusal(
            f"{dotted(path)} must be 1 or more, not {size}", path, fix="write the GPUs of one node"
        )


def gpu_indices(recipe: Recipe) -> Refusals:
    """The lists are checked only against sizes that the recipe states."""
    node_gpus = as_int(recipe.tree.read("resources", "gpus_per_node"))
    for role in recipe.roles.values():
        path = ("roles", role.name, "gpu_indices")
        stated = recipe.tree.read(*path)
        if not stated:
            continue
        if len({isinstance(item, list) for item in stated}) > 1:
            fix = "write one list, or one list for each worker on a node"
            yield LoadRefusal(f"{dotted(path)} mixes numbers and lists", path, fix=fix)
            continue
        slots = stated if isinstance(stated[0], list) else [stated]
        indices = [as_int(index) or 0 for slot in slots for index in slot]
        if repeated := [index for index, count in Counter(indices).items() if count > 1]:
            yield LoadRefusal(f"{dotted(path)} names GPU {repeated[0]} twice", path, fix="name each GPU once")
        if absent := [index for index in indices if index < 0 or (node_gpus and index >= node_gpus)]:
            message = f"{dotted(path)} names GPU {absent[0]}, which a node does not have"
            yield LoadRefusal(message, path, ("resources", "gpus_per_node"), fix="count the GPUs from 0")
        wrong = [len(slot) for slot in slots if len(slot) != role.stated_gpus]
        if wrong and role.stated_gpus is not None:
            message = (
                f"{dotted(path)} gives a worker {plural(wrong[0], 'GPU')}, but gpus is {role.stated_gpus}"
            )
            yield LoadRefusal(message, path, role.paths["gpus"], fix="make the two agree")


def colocation(recipe: Recipe) -> Refusals:
    for role in recipe.roles.values():
        if role.colocated and role.name != "decode":
            message = f"only decode can colocate, not {role.name}"
            yield LoadRefusal(message, role.paths["nodes"], fix="write a number of nodes")
    decode, prefill = recipe.roles.get("decode"), recipe.roles.get("prefill")
    if decode is None or not decode.colocated:
        return
    colocate = decode.paths["nodes"]
    if prefill is None or not prefill.nodes or prefill.workers < 1:
        message = "colocate needs a prefill role with at least one node and one worker"
        yield LoadRefusal(message, colocate, ("roles", "prefill"), fix="set roles.prefill.nodes and workers")
    elif unsized := [role.paths["gpus"] for role in (prefill, decode) if role.stated_gpus is None]:
        fix = f"set {' and '.join(map(dotted, unsized))}"
        yield LoadRefusal("colocate needs gpus written out for both prefill and decode", colocate, fix=fix)
    elif nodes.job_nodes(recipe) == prefill.nodes and not nodes.fits(recipe):
        yield LoadRefusal(
            f"the colocated workers need {plural(nodes.nodes_needed(recipe), 'node')} of "
            f"{recipe.gpus_per_node} GPUs, but prefill reserves {prefill.nodes}",
            colocate,
            prefill.paths["nodes"],
            fix="reserve more prefill nodes, or give decode its own",
        )


def heterogeneous_job(recipe: Recipe) -> Refusals:
    switch = ("resources", "het_jobs")
    if not recipe.is_on(*switch):
        return
    fix = "set resources.het_jobs: false"
    sides = [recipe.roles[name] for name in ("prefill", "decode") if name in recipe.roles]
    if len(sides) < 2 or any((role.nodes or 0) < 1 for role in sides):
        paths = [role.paths["nodes"] for role in sides]
        yield LoadRefusal(
            "het_jobs needs at least one prefill node and one decode node", switch, *paths, fix=fix
        )
    if not recipe.engine.has("het-jobs"):
        yield LoadRefusal(
            f"het_jobs is only for {series(engines_with('het-jobs'), 'or')}, not {recipe.engine}",
            switch,
            recipe.engine_path,
            fix=fix,
        )
    for party, block, flag in (
        ("frontend", "frontend", "dedicated_node"),
        ("client", "benchmark", "client_dedicated_node"),
    ):
        if party in recipe.dedicated:
            asks = (block, flag) if recipe.schema == 1 else (block, "placement", "node")
            yield LoadRefusal(f"het_jobs cannot be used with a dedicated {party} node", switch, asks, fix=fix)
    if recipe.service_nodes:
        yield LoadRefusal(
            "het_jobs cannot be used with services that own nodes", switch, ("services",), fix=fix
        )


def sidecar_switch(recipe: Recipe) -> KeyPath | None:
    """The key that turns sidecars on, if one does."""
    paths = [_SIDECAR, *(("roles", name, "sidecar") for name in recipe.roles)]
    return next((path for path in paths if recipe.is_on(*path)), None)


def sidecars(recipe: Recipe) -> Refusals:
    port = ("dynamo", "sidecar_port")
    if recipe.tree.get(*port):
        yield from port_in_range(recipe, port)
    switch = sidecar_switch(recipe)
    if switch is None:
        return
    fix = "change that, or turn the sidecar off"
    if recipe.frontend != "dynamo":
        yield LoadRefusal(
            f"a sidecar needs the dynamo frontend, not {recipe.frontend}", switch, FRONTEND, fix=fix
        )
    for role in recipe.roles.values():
        own = ("roles", role.name, "sidecar")
        if recipe.tree.read(*own) is False:
            message = f"{dotted(own)} is false, but {dotted(switch)} turns sidecars on for every role"
            yield LoadRefusal(message, own, switch, fix="give them all one value")
        if not role.engine.has("sidecar"):
            yield LoadRefusal(f"{role.engine} has no sidecar", switch, role.engine_path, fix=fix)
        elif role.option("dp_launch_mode") == "per_gpu":
            mode = (*role.engine_path, "dp_launch_mode")
            yield LoadRefusal("a vllm sidecar needs dp_launch_mode per_node", switch, mode, fix=fix)


def port_in_range(recipe: Recipe, path: KeyPath) -> Refusals:
    port = recipe.tree.read(*path)
    if not 1 <= (as_int(port) or 0) <= 65535:
        yield LoadRefusal(
            f"{dotted(path)} is {port}, which is no port", path, fix="choose one from 1 to 65535"
        )
