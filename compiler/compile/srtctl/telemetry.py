"""Load checks on power telemetry."""

import math
from pathlib import PurePosixPath

from ...model.diagnostics import series
from ...model.recipe import Recipe
from ...model.tree import KeyPath
from ...model.values import as_int, dotted, show
from .refusal import CLIENT, LoadRefusal, Refusals
from .roles import port_in_range
from .tables import SRTCTL

_ENABLED = ("telemetry", "enabled")
_EXPORTER = ("telemetry", "dcgm_exporter")
_SUBDIR = ("telemetry", "storage_subdir")
_CPU = ("telemetry", "cpu_power")
_TACHOMETER = ("observability", "tachometer")


def power(recipe: Recipe) -> Refusals:
    if not recipe.is_on(*_ENABLED):
        return
    yield from _timeouts(recipe)
    if recipe.tree.read(*_EXPORTER) is not None:
        yield from _exporter(recipe)
        yield from _benchmark(recipe)
        yield from _placement(recipe)
        yield from _sampling(recipe)
    elif recipe.schema == 1:  # 2.x may fall back on the cluster's exporter
        fix = "add dcgm_exporter, with container_image and port"
        yield LoadRefusal("telemetry is enabled without a dcgm_exporter", _EXPORTER, _ENABLED, fix=fix)


def _number(recipe: Recipe, path: KeyPath, default: float) -> float:
    """A number as srtctl reads it; NaN, which fails every comparison, if it cannot."""
    try:
        return float(recipe.tree.read(*path, default=default))
    except (ValueError, OverflowError):
        return math.nan


def _exporter(recipe: Recipe) -> Refusals:
    rival = (*_TACHOMETER, "dcgm_exporter")
    yield from _image_and_port(recipe, _EXPORTER)
    if _runs_tachometer(recipe) and recipe.tree.read(*rival) is not None:
        message = "telemetry and tachometer each start a DCGM exporter"
        yield LoadRefusal(message, rival, _EXPORTER, fix=f"delete {dotted(rival)}")


def _image_and_port(recipe: Recipe, exporter: KeyPath) -> Refusals:
    image = (*exporter, "container_image")
    if not recipe.tree.read(*image) and not recipe.tree.read(*exporter, "binary"):
        yield LoadRefusal(f"{dotted(image)} is empty", image, fix="name an image or a containers alias")
    yield from port_in_range(recipe, (*exporter, "port"))


def _runs_tachometer(recipe: Recipe) -> bool:
    """Whether telemetry must keep out of its way. The older srtctl minds only when it is turned on."""
    return recipe.schema == 2 or recipe.is_on(*_TACHOMETER, "enabled")


def older_tachometer(recipe: Recipe) -> Refusals:
    switch, parent = (*_TACHOMETER, "enabled"), ("observability", "enabled")
    if not recipe.is_on(*switch):
        return
    if not recipe.is_on(*parent):
        message = "tachometer is enabled, but observability is not"
        # Later revisions part the two. A key that only they have shows that the recipe is meant for one.
        later_keys = SRTCTL.content.varying_keys["recipe-v1"]
        is_later = any(
            dotted((*_TACHOMETER, key)) in later_keys for key in recipe.tree.entries_at(*_TACHOMETER)
        )
        yield LoadRefusal(message, switch, parent, fix="set observability.enabled: true", varies=is_later)
    for name in ("dcgm_exporter", "node_exporter"):
        if recipe.tree.read(*_TACHOMETER, name) is not None:
            yield from _image_and_port(recipe, (*_TACHOMETER, name))
    program = (*_TACHOMETER, "binary_path")
    if recipe.tree.read(*program) == "":
        yield LoadRefusal(f"{dotted(program)} is empty", program, fix="delete it for the default")
    yield from _positive(recipe, (*_TACHOMETER, "default_frequency"))
    for key in ("sync_interval_secs", "compaction_threads"):
        path = (*_TACHOMETER, key)
        if (as_int(recipe.tree.read(*path)) or 0) < 0:
            yield LoadRefusal(f"{dotted(path)} cannot be negative", path, fix="delete it for the default")
    yield from _subdirectory(recipe, (*_TACHOMETER, "storage_subdir"), "tachometer", {})


def _benchmark(recipe: Recipe) -> Refusals:
    types = SRTCTL.content.telemetry_benchmarks[recipe.schema]
    if recipe.client not in types:
        older = " in the older layout" if recipe.schema == 1 else ""
        yield LoadRefusal(
            f"telemetry{older} needs benchmark type {series(types, 'or')}, not {recipe.client}",
            CLIENT,
            _ENABLED,
            fix=f"{'move the recipe to schema: 2' if older else 'change the type'}, or do not measure power",
        )
    levels = recipe.concurrencies
    if not levels or len(set(levels)) < len(levels) or any((level or 0) < 1 for level in levels):
        message = "telemetry needs benchmark.concurrencies: one or more different integers above 0"
        fix = "list each concurrency once"
        yield LoadRefusal(message, ("benchmark", "concurrencies"), _ENABLED, fix=fix)


def _placement(recipe: Recipe) -> Refusals:
    if asking := recipe.dedicated.get("infra"):
        path = next(path for path, node in recipe.tree.walk() if node is asking)
        message = "telemetry cannot be used with a dedicated node for etcd and nats"
        yield LoadRefusal(message, path, _ENABLED, fix="let them share the head node")
    client = ("benchmark", "client_placement")
    if recipe.tree.read(*client, default="head") != "head":
        yield LoadRefusal(
            "telemetry needs the client on head", client, _ENABLED, fix="delete client_placement"
        )


def _sampling(recipe: Recipe) -> Refusals:
    key, most = ("collect_interval_ms", 3000) if recipe.schema == 2 else ("default_frequency", 3)
    period = _number(recipe, ("telemetry", key), 1)
    if not 0 < (as_int(period) or 0 if recipe.schema == 2 else period) <= most:
        message = f"telemetry.{key} must be above 0 and at most {most}, not {period:g}"
        yield LoadRefusal(message, ("telemetry", key), fix="delete it to read once a second")
    yield from _positive(recipe, ("telemetry", "startup_timeout_seconds"))
    rivals = {(*_TACHOMETER, "storage_subdir"): "tachometer"} if _runs_tachometer(recipe) else {}
    yield from _subdirectory(recipe, _SUBDIR, "power", rivals)


def _positive(recipe: Recipe, path: KeyPath) -> Refusals:
    if not 0 < _number(recipe, path, 1) < math.inf:
        yield LoadRefusal(
            f"{dotted(path)} must be a finite number above 0", path, fix="delete it for the default"
        )


def _timeouts(recipe: Recipe) -> Refusals:
    request, join = ("telemetry", "request_timeout_seconds"), ("telemetry", "collector_join_timeout_seconds")
    yield from _positive(recipe, request)
    floor = 4 * _number(recipe, request, 2) + 2
    if recipe.tree.read(*join) is not None and math.isfinite(floor) and not _number(recipe, join, 0) > floor:
        message = f"{dotted(join)} must be above {floor:g}, which is 4 x request_timeout_seconds + 2"
        yield LoadRefusal(message, join, request, fix="raise it, or delete it to have it worked out")


def _subdirectory(recipe: Recipe, path: KeyPath, default: str, rivals: dict[KeyPath, str]) -> Refusals:
    text = recipe.tree.read(*path, default=default)
    folder = PurePosixPath(text)
    if not folder.parts or folder.is_absolute() or ".." in folder.parts or text.startswith("~"):
        message = f"{dotted(path)} must be a folder inside the log folder, not {show(text)}"
        yield LoadRefusal(message, path, fix=f"use a plain name, such as {default}")
    for rival, its_default in rivals.items():
        if folder == PurePosixPath(recipe.tree.read(*rival, default=its_default)):
            message = f"{dotted(path)} and {dotted(rival)} are both {show(text)}"
            yield LoadRefusal(message, path, rival, fix="give each its own folder")


def cpu_power(recipe: Recipe) -> Refusals:
    if not recipe.tree.get("telemetry"):
        return
    enabled = (*_CPU, "enabled")
    if not recipe.is_on(*enabled):
        asked = {
            "required": recipe.is_on(*_CPU, "required"),
            "source": recipe.tree.read(*_CPU, "source", default="auto") != "auto",
        }
        for key in filter(asked.get, asked):
            message = f"telemetry.cpu_power.{key} is set, but cpu_power is not enabled"
            yield LoadRefusal(message, (*_CPU, key), enabled, fix="delete it, or set cpu_power.enabled: true")
    elif not recipe.is_on(*_ENABLED):
        fix = "delete it, or give the row power: true"
        yield LoadRefusal("cpu_power is enabled, but telemetry is not", enabled, _ENABLED, fix=fix)
    else:
        yield from _subdirectory(recipe, (*_CPU, "storage_subdir"), "cpu_power", {_SUBDIR: "power"})
    if recipe.is_on(*_ENABLED):
        yield from _cpu_exporter_port(recipe)


def _cpu_exporter_port(recipe: Recipe) -> Refusals:
    exporter = ("telemetry", "cpu_power_exporter")
    if recipe.tree.read(*exporter) is None:
        return
    port = as_int(recipe.tree.read(*exporter, "port", default=9405))
    for other in (_EXPORTER, *((*_TACHOMETER, f"{name}_exporter") for name in ("dcgm", "node", "process"))):
        if as_int(recipe.tree.read(*other, "port")) == port:
            message = f"the CPU power exporter and {dotted(other)} both listen on port {port}"
            yield LoadRefusal(message, (*exporter, "port"), (*other, "port"), fix="give each its own port")
