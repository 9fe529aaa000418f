"""A cluster's record, and which of its rules apply to a point."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

from .diagnostics import failure, see, suggest
from .point import RowPoint
from .tree import Node


def matching(rules: Iterable[Node], point: RowPoint) -> Iterator[Node]:
    """The rules whose `when` holds for the point, in order."""
    for rule in rules:
        if all(_holds(key, wanted, point) for key, wanted in rule.read("when", default={}).items()):
            yield rule


def _holds(key: str, wanted: str | bool | list[str], point: RowPoint) -> bool:
    """Whether one condition holds. Text is a glob for the model, and a list is the field's allowed values."""
    if isinstance(wanted, str):
        return fnmatchcase(point.read("model"), wanted)
    if isinstance(wanted, bool):
        switches = {"agentic": point.agentic, "multinode": point.multinode, "eval-only": point.is_eval}
        return wanted == switches[key]
    return point.read(key) in wanted


def node_size(clusters: Iterable[Cluster]) -> int | None:
    """The GPUs in a node, if these clusters agree on it."""
    sizes = {cluster.gpus_per_node for cluster in clusters}
    return sizes.pop() if len(sizes) == 1 else None


def sole_cluster(clusters: Sequence[Cluster]) -> Cluster | None:
    """The cluster that a job runs on, if there is only one that it may get."""
    return clusters[0] if len(clusters) == 1 else None


@dataclass(frozen=True, eq=False, repr=False)
class Cluster:
    id: str
    record: Node
    file: str
    """The cluster's own file, where lanes go. It may not exist yet."""
    sources: tuple[str, ...]
    """The files that the record was read from."""

    @property
    def gpus_per_node(self) -> int:
        return int(self.record.read("gpus-per-node"))

    def srt(self, *path: str) -> Node | None:
        """A value under `slurm.srt-slurm`."""
        return self.record.get("slurm", "srt-slurm", *path)

    def lane(self, point: RowPoint) -> Node | None:
        """The first of the cluster's `lanes` that matches. A lane holds settings for multi-node jobs only."""
        return next(matching(self.record.items_at("lanes"), point), None) if point.multinode else None

    def volume(self, name: str, named_by: Node) -> Node:
        """The volume of this name. If there is none, the error points at `named_by`."""
        volumes = self.record.entries_at("slurm", "volumes")
        if name not in volumes:
            message = f"cluster {self.id} has no volume {name} under slurm.volumes"
            raise failure("cluster", message, named_by, key=True, fix=suggest(name, volumes))
        return volumes[name]

    def mounts(self, point: RowPoint) -> list[tuple[str, Node]]:
        """Each volume that the point's job mounts, with its path in the container."""
        mounts = list(self.record.entries_at("slurm", "srt-slurm", "volume-mounts").items())
        if point.kind == "MA":
            mounts += self.record.entries_at("slurm", "srt-slurm", "agentic-volume-mounts").items()
        lane = self.lane(point)
        lane_mounts = lane.items_at("mounts") if lane else []
        for mount in matching(lane_mounts, point):
            name = mount["volume"]
            target = mount.get("target") or self.volume(name.value, name)["path"]
            if target.value.startswith("~"):
                message = "this mount needs an absolute target: ~ is a different path for each user"
                raise failure("cluster", message, mount, related=[see("path", target)])
            mounts.append((name.value, target))
        return mounts

    @property
    def fabric(self) -> dict[str, Node]:
        """The fabric fields as recipes get them: strings, with lists joined by commas."""
        return {
            name: node.giving(",".join(node.plain) if node.is_list else str(node.value))
            for name, node in self.record.entries_at("slurm", "srt-slurm", "fabric").items()
        }
