"""Load checks on the rest of the job: its benchmark, profiling, health check and dedicated nodes."""

import re
import warnings

from ...model.diagnostics import series
from ...model.recipe import Recipe, Role
from ...model.values import as_bool, dotted
from .engines import engine_at
from .refusal import CLIENT, LoadRefusal, Refusals, owners
from .tables import SRTCTL

_PROFILER = ("profiling", "type")


def version(recipe: Recipe) -> Refusals:
    if type(recipe.tree.read("schema")) is not int:  # JSON Schema counts 2.0 as 2
        yield LoadRefusal("schema must be the integer 2", ("schema",), fix="write schema: 2")


def benchmark_keys(recipe: Recipe) -> Refusals:
    table, defaults = SRTCTL.content.benchmark_keys, SRTCTL.content.benchmark_defaults
    for key, node in recipe.tree.entries_at("benchmark").items():
        if recipe.client not in table or key in table[recipe.client] or not (others := owners(table, key)):
            continue
        default = defaults.get(key)
        if (as_bool(node.value) if isinstance(default, bool) else node.plain) != default:
            message = (
                f"benchmark.{key} belongs to type {series(others, 'or')}, but the type is {recipe.client}"
            )
            fix = "delete it, or change benchmark.type"
            yield LoadRefusal(message, ("benchmark", key), CLIENT, fix=fix, may_be_new=True)


def dedicated_flags(recipe: Recipe) -> Refusals:
    for flag, placement in (
        (("frontend", "dedicated_node"), ("frontend", "orchestrator_placement")),
        (("benchmark", "client_dedicated_node"), ("benchmark", "client_placement")),
    ):
        if recipe.is_on(*flag) and recipe.tree.read(*placement, default="head") != "head":
            message = f"{dotted(flag)} and {dotted(placement)} name different nodes"
            yield LoadRefusal(message, flag, placement, fix="keep one of them")


def log_patterns(recipe: Recipe) -> Refusals:
    path = ("health_check", "extra_fatal_log_patterns")
    for index, pattern in enumerate(recipe.tree.items_at(*path)):
        try:
            with warnings.catch_warnings(action="ignore"):
                re.compile(pattern.value)
        except (re.error, OverflowError, RecursionError) as error:
            message = f"{dotted((*path, index))} is not a regular expression: {error}"
            yield LoadRefusal(
                message, (*path, index), fix="put a backslash before brackets that are meant as text"
            )


def profiling(recipe: Recipe) -> Refusals:
    kind = recipe.tree.read(*_PROFILER, default="none")
    if kind == "none":
        return
    if kind == "nsys-time":
        needed, foreign = ["delay_secs", "duration_secs"], []
    elif recipe.disaggregated:
        needed, foreign = ["prefill", "decode"], ["aggregated"]
    else:
        needed, foreign = ["aggregated"], ["prefill", "decode"]
    for key in needed:
        if recipe.tree.read("profiling", key) is None:
            yield LoadRefusal(f"{kind} profiling needs profiling.{key}", _PROFILER, fix=f"add {key}")
    for key in foreign:
        if recipe.tree.read("profiling", key) is not None:
            yield LoadRefusal(
                f"the recipe has no {key} workers to profile", ("profiling", key), fix="delete it"
            )
    if recipe.schema == 1 and kind != "nsys-time":
        for name in ("prefill", "decode") if recipe.disaggregated else ("agg",):
            if Role(recipe, name).workers < 1:
                workers = ("resources", f"{name}_workers")
                message = f"{kind} profiling needs at least one {name} worker"
                yield LoadRefusal(message, workers, _PROFILER, fix=f"set {dotted(workers)}")
    if kind == "torch" and recipe.engine.has("no-torch-profiling"):
        yield LoadRefusal(
            f"{recipe.engine} has no torch profiling", _PROFILER, engine_at(recipe), fix="use nsys"
        )
    if kind == "nsys" and recipe.engine.has("nsys-config"):
        for role in recipe.roles.values():
            for name in role.keys:
                if name.startswith("profiler-config"):
                    message = f"srtctl sets {name} itself under nsys profiling"
                    yield LoadRefusal(message, role.arg_path(name), _PROFILER, fix="delete it")
