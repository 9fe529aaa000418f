"""What a point, its cluster and its recipe offer to the ownership table. Each value keeps its origin."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from ..compose.layers import NATIVE_CLIENTS
from ..diagnostics import failure, see
from ..model.cluster import Cluster, matching
from ..model.point import RowPoint
from ..model.recipe import Recipe
from ..model.speculation import speculation
from ..model.tree import Node
from ..model.values import as_text, show
from ..model.variables import DEFAULTS

_RESULT_DIR = "/logs/agentic"


@dataclass(frozen=True)
class Binding:
    """`cluster` is never None for a power point or a multi-node AgentX point."""

    point: RowPoint
    cluster: Cluster | None
    recipe: Recipe

    @property
    def native_client(self) -> bool:
        return not self.point.agentic and self.recipe.client in NATIVE_CLIENTS

    def has_mapping(self, *path: str) -> bool:
        node = self.recipe.tree.get(*path)
        return node is not None and node.is_map

    def constant(self, value: Any) -> Node:
        return self.point.fields.giving(value, "binder")

    def text(self, field: str, prefix: str = "") -> Node:
        node = self.point.fields[field]
        return node.giving(prefix + as_text(node.value))

    def job(self, name: str) -> Node:
        return self.point.variables.get(name) or self.constant(DEFAULTS[name])

    def registry_image(self) -> Node:
        image = self.point.fields["image"]
        return image.giving(image.value.replace("#", "/", 1))

    def concurrencies(self) -> Node:
        conc = self.point.fields["conc"]
        return conc if conc.is_list else conc.holding([conc])

    @staticmethod
    def native_length(field: str) -> Callable[[Binding], Node | None]:
        return lambda binding: binding.point.fields[field] if binding.native_client else None

    def chat_template(self) -> Node:
        found = next(filter(None, map(speculation, self.recipe.roles.values())), None)
        return found.at.giving("true", "binder") if found else self.constant("false")

    def exporter_port(self) -> Node | None:
        if self.cluster is None or self.power_rule() is None:
            return None
        port = self.cluster.srt("power-exporter-port")
        if port is None:
            raise failure(
                "power",
                f"power: true needs a power-exporter-port, and cluster {self.cluster.id} has none",
                self.point.fields["power"],
                related=[see("cluster", self.cluster.record.nearest("slurm", "srt-slurm"))],
                fix=f"add slurm.srt-slurm.power-exporter-port to {self.cluster.file}",
            )
        return port

    def power_rule(self) -> Node | None:
        """The cluster's rule that lets this point measure power."""
        point, cluster = self.point, self.cluster
        if not point.power or cluster is None:
            return None
        lane = cluster.lane(point)
        if rule := next(matching(lane.items_at("power") if lane else (), point), None):
            return rule
        when = ", ".join(
            f"{key}: [{show(point.read(key))}]" for key in ("model-prefix", "precision", "framework")
        )
        rule_text = (
            f"{{when: {{{when}, agentic: {as_text(point.agentic)}}}{', agentx: true' * point.agentic}}}"
        )
        raise failure(
            "power",
            f"no power rule in {cluster.file} allows power: true for this row",
            point.fields["power"],
            related=[see("lane", lane)] if lane else [],
            fix=f"remove power: true, or add to the lane's power list in {cluster.file}:\n- {rule_text}"
            if lane
            else f"remove power: true, or add to {cluster.file}:\nlanes: [{{power: [{rule_text}]}}]",
        )

    def power_bit(self, *switches: str) -> Node:
        rule = self.power_rule()
        if rule is None:
            return self.constant("0")
        return next((rule[name].giving("1") for name in switches if rule.read(name)), rule.giving("0"))

    def require_power(self) -> Node:
        asked = self.point.fields.get("require-power")
        return asked.giving("1") if asked else self.power_bit("require")

    def result_dir(self) -> Node:
        lane = self.cluster and self.cluster.lane(self.point)
        return (lane and lane.get("agentic-result-dir")) or self.constant(_RESULT_DIR)

    def mounted(self, volumes: Sequence[str], fallback: str) -> Node:
        targets = dict(self.cluster.mounts(self.point)) if self.cluster else {}
        return next((targets[name] for name in volumes if name in targets), None) or self.constant(fallback)
