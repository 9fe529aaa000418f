"""Load checks on the frontend: the engines and layouts that each type serves, and Dynamo's source."""

import math
from collections.abc import Mapping

from ...model.diagnostics import plural
from ...model.recipe import Recipe, Role
from ...model.values import as_int, show
from .engines import engine_at, moriio
from .refusal import FRONTEND, LoadRefusal, Refusals
from .tables import SRTCTL

_MULTIPLE = ("frontend", "enable_multiple_frontends")
_ARGS = ("frontend", "args")
_PLACEMENT = ("frontend", "placement", "node")


def needs(recipe: Recipe) -> Refusals:
    name = recipe.frontend
    if name == "none" and recipe.schema == 2:
        yield from _no_frontend(recipe)
    wanted = SRTCTL.content.frontends[recipe.schema].get(name)
    if wanted is None:
        return
    if wrong := list(_engines(recipe, wanted.engine)):
        yield from wrong
        return
    if wanted.single:
        yield from _single(recipe, f"the {name} frontend")
    if name in ("sglang", "vllm") or (name == "trtllm_serve" and not recipe.disaggregated):
        yield from _one_worker(recipe)
    elif name == "vllm-router":
        yield from _data_parallel_routing(recipe)
        yield from _moriio_routing(recipe)
    elif name == "tilert-router":
        yield from _tilert_routing(recipe)


def _engines(recipe: Recipe, wanted: str | Mapping[str, str]) -> Refusals:
    holders: dict[str, Recipe | Role] = {**recipe.roles} or {"": recipe}
    for name, holder in holders.items():
        engine, whose = (wanted, "") if isinstance(wanted, str) else (wanted.get(name), f" for {name}")
        if engine not in (None, holder.engine.name):
            message = f"the {recipe.frontend} frontend needs the {engine} engine{whose}, not {holder.engine}"
            yield LoadRefusal(message, FRONTEND, engine_at(holder), fix="change one of the two")


def _single(recipe: Recipe, subject: str) -> Refusals:
    if recipe.is_on(*_MULTIPLE, default=True):
        fix = "set frontend.enable_multiple_frontends: false"
        yield LoadRefusal(f"{subject} cannot run as several frontends", _MULTIPLE, FRONTEND, fix=fix)


def _one_worker(recipe: Recipe) -> Refusals:
    # Without prefill or decode nodes, the older srtctl does not count those workers.
    counted = [role for role in recipe.working if recipe.schema == 2 or role.name == "agg"]
    if recipe.disaggregated or [role.workers for role in counted] != [1]:
        routed = recipe.schema == 2 and recipe.frontend != "trtllm_serve"
        yield LoadRefusal(
            f"the {recipe.frontend} frontend serves exactly one agg worker",
            FRONTEND,
            *(role.paths["workers"] for role in recipe.roles.values()),
            fix=f"to route among workers, use {f'{recipe.frontend}-router' if routed else 'dynamo'}",
        )


def _no_frontend(recipe: Recipe) -> Refusals:
    if recipe.working:
        workers = [role.paths["workers"] for role in recipe.working]
        yield LoadRefusal(
            "workers need a frontend, but its type is none", FRONTEND, *workers, fix="choose one"
        )
    if "frontend" in recipe.dedicated:
        message = "there is no frontend to give a dedicated node to"
        yield LoadRefusal(message, _PLACEMENT, FRONTEND, fix="delete frontend.placement")


def _replica(role: Role) -> int:
    return max(1, math.prod(role.size(name) for name in ("tp", "pp", "pcp")))


def _data_parallel_routing(recipe: Recipe) -> Refusals:
    ranks = {}
    for role in recipe.working:
        size, path = role.size("dp"), role.arg_path("data-parallel-size")
        ranks[role] = max(1, min(role.gpus, recipe.gpus_per_node) // _replica(role)) if size > 1 else 1
        if size > 1 and role.option("dp_launch_mode") == "per_gpu":
            message = "vllm-router needs dp_launch_mode per_node for data-parallel workers"
            yield LoadRefusal(
                message, (*role.engine_path, "dp_launch_mode"), path, fix="delete dp_launch_mode"
            )
        if size > 1 and (width := size * _replica(role)) != role.gpus:
            message = f"DP x TP x PP x PCP is {width}, but a {role.name} worker has {role.gpus} GPUs"
            yield LoadRefusal(message, path, role.paths["gpus"], FRONTEND, fix="make the two equal")
            return
    sizes = [role.arg_path("data-parallel-size") for role in ranks]
    stated = (*_ARGS, "intra-node-data-parallel-size")
    if len(set(ranks.values())) > 1:
        counts = " and ".join(f"{role.name} has {count}" for role, count in ranks.items())
        message = f"vllm-router needs every role to have the same data-parallel ranks per node, but {counts}"
        yield LoadRefusal(message, *sizes, FRONTEND, fix="give the roles the same shape, or use dynamo")
    elif ranks and (value := recipe.tree.read(*stated)) is not None and as_int(value) not in ranks.values():
        count = plural(max(ranks.values()), "data-parallel rank")
        message = f"{stated[-1]} is {show(value)}, but the workers have {count} per node"
        yield LoadRefusal(message, stated, *sizes, fix="delete it: srtctl works it out")


def _moriio_routing(recipe: Recipe) -> Refusals:
    using = {role.name: path for role in recipe.roles.values() if (path := moriio(role))}
    if not using:
        return
    connector = next(iter(using.values()))
    yield from _single(recipe, "vllm-router with moriio")
    if set(using) != {"prefill", "decode"} or "agg" in recipe.roles:
        message = "the moriio connector must be on both prefill and decode, with no agg role"
        yield LoadRefusal(
            message, connector, fix="set it once, as engine.connector, in a disaggregated recipe"
        )
    if recipe.tree.read(*_PLACEMENT, default="head") != "head":
        message = "vllm-router with moriio must be placed on head"
        yield LoadRefusal(message, _PLACEMENT, connector, fix="delete frontend.placement")


def _tilert_routing(recipe: Recipe) -> Refusals:
    for key in recipe.tree.entries_at(*_ARGS):
        if str(key).replace("_", "-") in SRTCTL.content.reserved_frontend_args[recipe.frontend]:
            yield LoadRefusal(f"srtctl sets {key} for tilert-router itself", (*_ARGS, key), fix="delete it")
    if [role.name for role in recipe.working] != ["prefill", "decode"]:
        message = "tilert-router needs at least one prefill and one decode worker, and no agg role"
        workers = [role.paths["workers"] for role in recipe.roles.values()]
        yield LoadRefusal(message, FRONTEND, *workers, fix="change the roles' workers")
        return
    prefill, decode = recipe.working
    if decode.gpus > recipe.gpus_per_node and not decode.option("multi_node_launch"):
        message = (
            f"a tilert worker must fit one node of {recipe.gpus_per_node} GPUs, but it has {decode.gpus}"
        )
        fix = "use more, smaller workers, or set the engine's multi_node_launch"
        yield LoadRefusal(message, decode.paths["gpus"], decode.paths["nodes"], fix=fix)
    theirs, ours = prefill.arg("served-model-name"), decode.option("served_model_name")
    if theirs and ours and ours not in (theirs.plain if theirs.is_list else [theirs.value]):
        yield LoadRefusal(
            f"decode serves the model as {show(ours)}, but prefill as {show(theirs.plain)}",
            (*decode.engine_path, "served_model_name"),
            prefill.arg_path("served-model-name"),
            fix="give both the same name",
        )


def worker_selection(recipe: Recipe) -> Refusals:
    selection = ("frontend", "worker_selection")
    if recipe.tree.read(*selection) is None:
        return
    if recipe.frontend != "dynamo":
        message = f"worker_selection is only for the dynamo frontend, not {recipe.frontend}"
        yield LoadRefusal(message, selection, FRONTEND, fix="delete it")
    for rival in (
        (*_ARGS, "router-policy-config"),
        (*_ARGS, "router_policy_config"),
        ("frontend", "env", "DYN_ROUTER_POLICY_CONFIG"),
        ("environment", "DYN_ROUTER_POLICY_CONFIG"),
    ):
        if recipe.tree.get(*rival):
            message = f"worker_selection and {rival[-1]} both set the router's policy"
            yield LoadRefusal(message, selection, rival, fix="keep one of them")


def dynamo_source(recipe: Recipe) -> Refusals:
    path = ("dynamo", "source")
    source = recipe.tree.read(*path)
    if source is None:
        return
    stated = [key for key in ("pypi", "wheel", "rev", "git") if source.get(key) is not None]
    kinds = [key for key in stated if key != "git" or "rev" not in stated]
    if len(kinds) != 1:
        message = (
            f"dynamo.source needs exactly one of pypi, wheel and rev, but has {' and '.join(kinds) or 'none'}"
        )
        fix = (
            "keep one; a variant removes an inherited key with null" if kinds else "add one, or delete source"
        )
        yield LoadRefusal(message, *[(*path, key) for key in kinds], path, fix=fix)
    elif kinds == ["git"]:
        yield LoadRefusal("dynamo.source.git needs a rev", (*path, "git"), fix="add rev: a commit or a tag")
    elif source.get("rev") in ("main", "master", "HEAD"):
        message = f"dynamo.source.rev is {source['rev']}, which moves"
        yield LoadRefusal(message, (*path, "rev"), fix="name a commit or a tag")
    if recipe.is_on("dynamo", "top_of_tree"):
        message = "top_of_tree and source both choose the Dynamo to install"
        yield LoadRefusal(message, ("dynamo", "top_of_tree"), path, fix="keep one of them")


def older_dynamo_source(recipe: Recipe) -> Refusals:
    """`version` is no rival of the others: any of them replaces it."""
    commit, wheel = recipe.tree.read("dynamo", "hash"), recipe.tree.read("dynamo", "wheel")
    stated = {
        "hash": commit is not None,
        "top_of_tree": recipe.is_on("dynamo", "top_of_tree"),
        "wheel": wheel is not None,
    }
    sources = [key for key, is_stated in stated.items() if is_stated]
    if len(sources) > 1:
        message = f"{' and '.join(sources)} each choose the Dynamo to install"
        fix = "keep one; a variant removes an inherited key with null"
        yield LoadRefusal(message, *[("dynamo", key) for key in sources], fix=fix)
    if wheel is not None and (not wheel.strip() or wheel.endswith(".whl") or "/" in wheel):
        message = f"dynamo.wheel must be a version, not {show(wheel)}"
        yield LoadRefusal(
            message, ("dynamo", "wheel"), fix="write the version alone, such as 1.2.0.dev20260426"
        )
    if recipe.tree.read("dynamo", "cargo_patches") and commit is None:
        message = "cargo_patches apply only to a build from source"
        fix = "set dynamo.hash, or delete cargo_patches"
        yield LoadRefusal(message, ("dynamo", "cargo_patches"), ("dynamo", "hash"), fix=fix)
