"""Load checks on engines: whose options are whose, an engine for each role, and vLLM's own."""

from collections.abc import Iterator, Sequence
from functools import cache

from ...model.diagnostics import series
from ...model.engine import Feature, engines, engines_with
from ...model.recipe import Recipe, Role
from ...model.tree import KeyPath
from ...model.values import as_int, dotted, show
from .refusal import FRONTEND, LoadRefusal, Refusals, owners
from .roles import sidecar_switch
from .services import mooncake_master


def engine_at(holder: Recipe | Role) -> KeyPath:
    """The path of the line that names the engine."""
    node = holder.engine_node
    return (*holder.engine_path, "type") if node and node.is_map else holder.engine_path


def moriio(role: Role) -> KeyPath | None:
    """The key that gives a vLLM role the MoRI-IO connector, if one does."""
    own = role.arg("connector")
    connector = own.value if own else role.option("connector")
    if not role.engine.has("moriio") or str(connector).lower() != "moriio":
        return None
    return role.arg_path("connector") if own else (*role.engine_path, "connector")


def options(recipe: Recipe) -> Refusals:
    holders: list[Recipe | Role] = [recipe, *recipe.roles.values()]
    for holder in {each.engine_path: each for each in holders}.values():
        yield from _options(recipe, holder)


@cache
def _options_by_engine(layout: int) -> dict[str, Sequence[str]]:
    """The keys that may stand beside each engine's `type`. An engine that is not listed takes any."""
    options = {name: engine.srtctl.options for name, engine in engines().items()}
    return {name: by_layout[layout] for name, by_layout in options.items() if layout in by_layout}


def _options(recipe: Recipe, holder: Recipe | Role) -> Refusals:
    engine, path = holder.engine, holder.engine_path
    stated = recipe.tree.entries_at(*path)
    own = engine.srtctl.options.get(recipe.schema)
    common = {"type", *(role.paths["env"][-1] for role in recipe.roles.values())}
    for key in stated:
        is_foreign = own is not None and key not in own and key not in common  # only then are the others read
        if is_foreign and (others := owners(_options_by_engine(recipe.schema), key)):
            yield LoadRefusal(
                f"{dotted((*path, key))} belongs to {series(others, 'or')}, but the engine is {engine}",
                (*path, key),
                engine_at(holder),
                fix=f"delete it, or set {dotted(path)}.type to {series(others, 'or')}",
                is_in_schema=True,
            )
    only = engine.srtctl.only_connector
    if only and "connector" in stated and stated["connector"].value != only:
        message = f"{engine}'s only connector is {only}, not {show(stated['connector'].plain)}"
        yield LoadRefusal(message, (*path, "connector"), fix="delete it", is_in_schema=True)
    memory, cpu = (*path, "numa_memory_bind"), (*path, "numa_cpu_bind")
    if (policy := recipe.tree.read(*memory)) in ("local", "preferred") and not recipe.is_on(*cpu):
        message = f"numa_memory_bind: {policy} needs numa_cpu_bind"
        yield LoadRefusal(message, memory, cpu, fix="set numa_cpu_bind: true")


def role_keys(recipe: Recipe) -> Refusals:
    for role in recipe.roles.values():
        extra, events = ("roles", role.name, "extra_args"), ("roles", role.name, "kv_events")
        if recipe.tree.read(*extra) and not role.engine.has("extra-args"):
            message = f"{dotted(extra)} is only for {_having('extra-args')}, but the engine is {role.engine}"
            yield LoadRefusal(
                message, extra, engine_at(role), fix="write the flags as keys of args", may_be_new=True
            )
        if recipe.tree.read(*events) is not None and not role.engine.has("kv-events"):
            message = f"{dotted(events)} is only for {_having('kv-events')}, but the engine is {role.engine}"
            yield LoadRefusal(message, events, engine_at(role), fix="delete it", may_be_new=True)


def _having(feature: Feature) -> str:
    return " and ".join(engines_with(feature))


def per_role(recipe: Recipe) -> Refusals:
    if recipe.shares_engine:
        return
    without = [role for role in recipe.roles.values() if role.engine_path == recipe.engine_path]
    first = next(role for role in recipe.roles.values() if role not in without).engine_path
    if recipe.engine_node:
        fix = "keep the top-level engine, or one in every role"
        yield LoadRefusal(
            "a role has its own engine beside the top-level one", first, recipe.engine_path, fix=fix
        )
        return
    for role in without:
        message = f"roles.{role.name} has no engine, though another role has its own"
        yield LoadRefusal(message, ("roles", role.name), first, fix="give every role an engine")
    for feature, path in _needing_one_engine(recipe):
        fix = "use one top-level engine, or do without it"
        yield LoadRefusal(f"{feature} cannot be used with an engine for each role", path, first, fix=fix)
    for role in recipe.working:
        yield from _wide_worker(role)


def _needing_one_engine(recipe: Recipe) -> Iterator[tuple[str, KeyPath]]:
    if recipe.frontend == "dynamo":
        yield "the dynamo frontend", FRONTEND
    if switch := sidecar_switch(recipe):
        yield "a sidecar", switch
    if recipe.is_on("resources", "het_jobs"):
        yield "het_jobs", ("resources", "het_jobs")
    if recipe.tree.read("profiling", "type", default="none") != "none":
        yield "profiling", ("profiling", "type")
    if recipe.is_on("observability", "enabled") and recipe.is_on(
        "observability", "nsys", "enabled", default=True
    ):
        yield "observability.nsys", ("observability", "enabled")
    if master := mooncake_master(recipe):
        yield "a Mooncake master", master
    for role in recipe.roles.values():
        if connector := moriio(role):
            yield "the moriio connector", connector
        if role.option("failover") is not None:
            yield "failover", (*role.engine_path, "failover")
        if role.engine.has("grpc-mode") and (grpc := role.arg("grpc-mode")) and grpc.value:
            yield "SGLang's gRPC mode", role.arg_path("grpc-mode")


def _wide_worker(role: Role) -> Refusals:
    size = role.recipe.gpus_per_node
    paths = (role.paths["gpus"], role.paths["nodes"], role.engine_path)
    if role.gpus > size and role.engine.has("mpi-launch"):
        message = f"with an engine for each role, a {role.engine} worker must fit one node of {size} GPUs"
        yield LoadRefusal(message, *paths, fix="use one top-level engine")
    elif role.gpus > size and role.gpus % size:
        message = f"with an engine for each role, a worker of {role.gpus} GPUs must fill its nodes of {size}"
        yield LoadRefusal(message, *paths, fix=f"make {dotted(paths[0])} a multiple of {size}")


def vllm(recipe: Recipe) -> Refusals:
    for role in recipe.roles.values():
        if role.engine.has("data-parallel-launch"):
            yield from _data_parallel(role)
            if (connector := moriio(role)) and recipe.frontend != "vllm-router":
                message = f"the moriio connector needs the vllm-router frontend, not {recipe.frontend}"
                yield LoadRefusal(message, connector, FRONTEND, fix="set frontend.type: vllm-router")
            if role.option("failover") is not None:
                yield from _failover(role)


def older_vllm(recipe: Recipe) -> Refusals:
    """Before 1.0.68 the default was to launch per GPU, and `headless` is taken then."""
    for role in recipe.roles.values():
        is_parallel = role.engine.has("data-parallel-launch") and role.setting("dp")
        mode = role.option("dp_launch_mode")
        if is_parallel and "headless" in role.keys and mode != "per_gpu":
            yield LoadRefusal(
                "headless cannot be set on data-parallel workers that launch per node",
                role.arg_path("headless"),
                (*role.engine_path, "dp_launch_mode"),
                fix="delete it: srtctl adds it where needed",
                varies=mode is None,
            )


def _data_parallel(role: Role) -> Refusals:
    size, path = role.setting("dp"), role.arg_path("data-parallel-size")
    if size and (as_int(size.value) or 0) < 1:
        message = f"data-parallel-size must be an integer of 1 or more, not {show(size.plain)}"
        yield LoadRefusal(message, path, fix="delete it for no data parallelism")
    per_node = role.option("dp_launch_mode", "per_node") == "per_node"
    if role.size("dp") > 1 and per_node and (headless := role.arg("headless")) and headless.value:
        message = "headless cannot be set on data-parallel workers that launch per node"
        yield LoadRefusal(
            message, role.arg_path("headless"), path, fix="delete it: srtctl adds it where needed"
        )


def _failover(role: Role) -> Refusals:
    recipe, failover = role.recipe, (*role.engine_path, "failover")
    fix = "change that, or delete failover"
    if recipe.frontend != "dynamo":
        yield LoadRefusal(
            f"failover needs the dynamo frontend, not {recipe.frontend}", failover, FRONTEND, fix=fix
        )
    if switch := sidecar_switch(recipe):
        yield LoadRefusal("failover cannot be used with a sidecar", failover, switch, fix=fix)
    if role.size("dp") > 1:
        size = role.arg_path("data-parallel-size")
        yield LoadRefusal("failover cannot be used with data parallelism", failover, size, fix=fix)
    if (loader := role.arg("load-format")) and loader.value != "gms":
        message = f"failover needs load-format gms, not {show(loader.plain)}"
        yield LoadRefusal(message, role.arg_path("load-format"), failover, fix="delete load-format")
