"""The files of a new project."""

import os
from collections.abc import Iterator
from importlib.resources import files
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from ..compile.load.clusters import PREFIX
from ..compile.resolve.names import safe_name
from ..data import FOLDER
from ..files.read.layout import CLUSTERS, LANES, NATIVE
from ..files.read.parse import parse
from ..files.write.atomic import mode_made_from, write_file
from ..files.write.writer import text_of
from ..files.write.written import Written, as_written, fresh
from ..model.diagnostics import CompileError, Diagnostic, fault
from ..model.point import DCGM_TELEMETRY
from ..model.topology.nodes import whole_nodes
from ..model.tree import Node
from ..model.values import as_int
from .cluster_file import Srtslurm, about_secrets, cluster_text, read_srtslurm

_STARTER = FOLDER / "starter"
DEMO_MASTER = "recipes/demo-master.yaml"
_CLUSTER = "clusters/my-cluster.yaml"
_FRAGMENT = "fragments/sglang-h200.yaml"
_DISAGG = "recipes/qwen3/disagg.yaml"
_DEMO_KEYS = ("qwen3-fp8-h200-sglang", "qwen3-fp8-h200-dynamo-sglang")
_DEMO_LABEL = "h200"
_DEMO_GPUS = 8
"""The GPUs of one of the demo's nodes, which each of its disaggregated roles fills."""


def standard_fragments() -> dict[str, str]:
    """The lane and telemetry fragments, by their paths in a native project."""
    shipped = files("infx_recipes.fragments")
    names = dict.fromkeys([*LANES.values(), DCGM_TELEMETRY])
    return {NATIVE.fragment(name): shipped.joinpath(f"{name}.yaml").read_text("utf-8") for name in names}


class Started(NamedTuple):
    files: list[str]
    """Those that were not there yet."""
    runner: str
    """A label of the project's cluster."""
    warnings: list[Diagnostic]


def is_demo(key: str, entry: Node) -> bool:
    """Whether an entry is one of the starter's, which nobody's results depend on."""
    return entry.source.file == DEMO_MASTER and key in _DEMO_KEYS


def placeholder_cluster(gpu: str, gpus_per_node: int) -> str:
    """The starter's cluster for another GPU, without the facts that only hold for its own."""
    file = as_written(parse("", (_STARTER / _CLUSTER).read_bytes(), "").root)
    file = file.drop(("cpus-per-node",)).drop(("available-cpu-dram-mib",)).drop(("models",))
    file = file.put(("labels",), fresh([gpu], flow=True)).put(("gpu",), Written(gpu))
    return text_of(file.put(("gpus-per-node",), Written(gpus_per_node)))


def start_project(folder: Path, srtslurm: Path | None = None) -> Started:
    """Write the starter project, on the cluster of `srtslurm`. No file that differs is replaced."""
    contents = {
        path.relative_to(_STARTER).as_posix(): path.read_text("utf-8") for path in _STARTER.rglob("*.yaml")
    }
    contents |= standard_fragments()
    runner, warnings, modes = _DEMO_LABEL, [], {}
    if srtslurm:
        settings = read_srtslurm(srtslurm)
        id = safe_name(settings.tree.read("cluster", default="")).lstrip(".") or PurePosixPath(_CLUSTER).stem
        runner, warnings = PREFIX + id, [*settings.warnings, *_notices(settings, id)]
        del contents[_CLUSTER]
        contents |= _on_cluster(contents, settings, id)
        modes[f"{CLUSTERS}/{id}.yaml"] = mode_made_from([srtslurm], folder / CLUSTERS) & 0o666
    contents = dict(sorted(contents.items()))
    taken = [
        fault("output", f"{path} already exists", fix="start the project in a new folder")
        for name, text in contents.items()
        if os.path.lexists(path := folder / name)
        and not (path.is_file() and path.read_bytes() == text.encode())
    ]
    if taken:
        raise CompileError(taken)
    lacking = [name for name in contents if not os.path.lexists(folder / name)]
    for name in lacking:
        write_file(folder / name, contents[name].encode(), modes.get(name))
    return Started(lacking, runner, warnings)


def _on_cluster(contents: dict[str, str], settings: Srtslurm, id: str) -> dict[str, str]:
    """The user's cluster, and the demo's files as they must be to fit its nodes."""
    gpu = settings.tree.read("default_gpu_type")
    size = as_int(settings.tree.read("gpus_per_node")) or _DEMO_GPUS
    facts = {"labels": [gpu], "gpu": gpu} if gpu else {}
    nodes = whole_nodes(_DEMO_GPUS, size)
    fragment = as_written(parse("", contents[_FRAGMENT].encode(), "").root)
    return {
        f"{CLUSTERS}/{id}.yaml": cluster_text(settings, facts | {"gpus-per-node": size}),
        DEMO_MASTER: contents[DEMO_MASTER]
        .replace(f"runner: {_DEMO_LABEL}", f"runner: {PREFIX}{id}")
        .replace(" The paths in clusters/ are placeholders.", ""),
        _FRAGMENT: text_of(fragment.put(("resources",), Written({}, beside="# the cluster's GPUs"))),
        _DISAGG: contents[_DISAGG].replace("nodes: 1", f"nodes: {nodes}"),
    }


def _notices(settings: Srtslurm, id: str) -> Iterator[Diagnostic]:
    """What the user must know of the cluster's file: what it lacks, and whether it may be shared."""
    file = f"{CLUSTERS}/{id}.yaml"
    yield from about_secrets(file, settings.tree)
    if not settings.tree.get("gpus_per_node"):
        message = f"{settings.path} has no gpus_per_node, so a node is taken to have {_DEMO_GPUS} GPUs"
        yield fault("cluster", message, fix=f"if not, correct gpus-per-node in {file}", severity="note")
    if not settings.tree.get("default_partition"):
        message = f"{settings.path} has no default_partition, which bind and submit need"
        yield fault("cluster", message, fix=f"add slurm.partition to {file}", severity="warning")
