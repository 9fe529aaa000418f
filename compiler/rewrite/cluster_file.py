"""A cluster's file from someone's `srtslurm.yaml`: the reverse of `compile/launch/srtslurm.py`."""

from __future__ import annotations

from collections.abc import Iterator
from os.path import normpath
from pathlib import Path
from typing import Any, NamedTuple

from ..compile.launch.users_file import relative_paths
from ..files.read.files import Folder, Reader
from ..files.read.schema import SchemaChecker, schema
from ..files.write.writer import text_of
from ..files.write.written import Written, as_written, fresh
from ..model.diagnostics import Diagnostic, did_you_mean, failure, fault, raise_errors
from ..model.secrets import hidden
from ..model.tree import KeyPath, Node, drop, put

SRT = ("slurm", "srt-slurm")
EXTRA = (*SRT, "extra")
EXPORTER_PORT = (*SRT, "power-exporter-port")
_PLACES: dict[str, list[KeyPath]] = {
    "gpus_per_node": [("gpus-per-node",)],
    "default_account": [("slurm", "account")],
    "default_partition": [("slurm", "partition")],
    "use_exclusive_sbatch_directive": [("slurm", "exclusive"), (*SRT, "single-node-exclusive")],
    "default_time_limit": [(*SRT, "default-time-limit")],
    "network_interface": [(*SRT, "network-interface")],
    "use_gpus_per_node_directive": [(*SRT, "gpus-per-node-directive")],
    "use_segment_sbatch_directive": [(*SRT, "segment-directive")],
    "default_mounts": [(*SRT, "mounts")],
    "preflight": [(*SRT, "preflight")],
}
"""The keys that a cluster's file has fields for. The others go under `extra`."""
_SRTCTL_DEFAULTS = {
    "use_exclusive_sbatch_directive": False,
    "default_time_limit": "01:00:00",
    "network_interface": "",
}
"""What srtctl does where the file is silent, and infx would ask or do otherwise."""


class Srtslurm(NamedTuple):
    """A person's `srtslurm.yaml`."""

    path: Path
    tree: Node
    """The settings that srtctl knows, with paths that hold from any folder."""
    warnings: list[Diagnostic]


def reader_for(path: Path) -> Reader:
    """A reader of one file that the user named, wherever it is. Its messages spell the path as they did."""
    return Reader(Folder(Path(path.anchor), frozenset([str(path)])))


def read_srtslurm(path: Path) -> Srtslurm:
    document = reader_for(path).mapping(str(path), "srtslurm")
    if document is None:
        raise failure("file", f"there is no file {path}")
    tree, known = document.root, schema("srtslurm-v2")["properties"]
    warnings = [repeat.diagnostic() for repeat in document.repeats]
    if known.keys().isdisjoint(tree.entries):
        raise failure("cluster", "this is no srtslurm.yaml: it has none of that file's keys", tree)
    for key, node in document.root.entries.items():
        if key not in known:
            message = f"{key} is left out: srtctl ignores the whole of a file that has it"
            fix = did_you_mean(key, known, cutoff=0.9)
            warnings.append(fault("cluster", message, node, key=True, fix=fix, severity="warning"))
        if key not in known or node.value is None:
            tree = drop(tree, [key])
    if (limit := tree.get("default_time_limit")) and limit.text:  # YAML reads 4:00:00 as a number
        tree = put(tree, ["default_time_limit"], limit.holding(limit.text))
    raise_errors(SchemaChecker().check("srtslurm-v2", tree))
    for place in relative_paths(tree):
        node = tree.nearest(*place)
        tree = put(tree, place, node.holding(normpath(path.absolute().parent / node.value)))
    return Srtslurm(path, tree, warnings)


def cluster_text(srtslurm: Srtslurm, facts: dict[str, Any]) -> str:
    """The file, with the comments of its source. `facts` are top-level fields, which it may replace."""
    tree = srtslurm.tree
    settings = as_written(tree)
    for key, value in _SRTCTL_DEFAULTS.items():
        settings = settings if settings.get(key) else settings.put((key,), Written(value))
    file = Written({key: fresh(value, flow=True) for key, value in facts.items()})
    located = tree.giving(file.plain)  # the same values, so that a fault points at its line in the source
    for key in dict.fromkeys([*_PLACES, *settings.entries]):
        if key in settings.entries and key != "cluster":  # that one is the file's name
            value = settings.entries[key]
            for place in _PLACES.get(key, [(*EXTRA, key)]):
                file, value = file.put(place, value), value.uncommented()
                located = put(located, place, tree.get(key) or tree.giving(value.plain))
    raise_errors(SchemaChecker().check("cluster", located))
    header = ["# One cluster, made from an srtslurm.yaml. `infx bind` gives each job these settings."]
    return text_of(file.under(header))


def about_secrets(copy: str, source: Node) -> Iterator[Diagnostic]:
    """A warning if a new file of the project is made from one that has secrets."""
    if hidden((), source.plain) != source.plain:
        message = f"{copy} has the secrets of {source.source.file}, and is as private as that file"
        yield fault("file", message, fix="keep it out of version control", severity="warning")
