"""Whether a point measures power, and what that writes into its recipe."""

from __future__ import annotations

from collections.abc import Callable

from ...model.cluster import Cluster, matching
from ...model.diagnostics import failure, see
from ...model.point import DCGM_TELEMETRY, NATIVE_TELEMETRY, RowPoint
from ...model.tree import Node
from ...model.values import as_text, show
from .context import Binding


def telemetry_fragment(
    point: RowPoint, cluster: Cluster | None, has_dedicated_infra: Callable[[], bool]
) -> Node | None:
    """The name of the shared fragment that turns the point's telemetry on, at the line that asks for it."""
    asked = point.fields.get("power")
    if not point.edition.power_by_default:
        return asked.giving(DCGM_TELEMETRY) if asked else None
    cause = asked or point.reference
    if point.is_eval:
        return None
    if not point.multinode:
        return cause.giving(NATIVE_TELEMETRY)
    if cluster is None:
        return None
    if not cluster.record.read("slurm", "srt-slurm", "extra", "default_gpu_exporter"):
        if asked:
            message = f"power: true needs a GPU exporter, and cluster {cluster.id} has none"
            fix = f"add slurm.srt-slurm.extra.default_gpu_exporter to {cluster.sources[0]}"
            raise failure("power", message, asked, related=[see("cluster", _srt_line(cluster))], fix=fix)
        return None
    if not asked and has_dedicated_infra():  # srtctl refuses telemetry beside such a node
        return None
    return cause.giving(DCGM_TELEMETRY if cluster.srt("power-exporter-port") else NATIVE_TELEMETRY)


def _srt_line(cluster: Cluster) -> Node:
    return cluster.record.nearest("slurm", "srt-slurm")


def enabled(binding: Binding) -> Node | None:
    """The value of `telemetry.enabled`: true if the point has a telemetry fragment."""
    telemetry = binding.point.telemetry
    return telemetry.giving(True) if telemetry else None


def exporter_port(binding: Binding) -> Node | None:
    """The cluster's port for the DCGM exporter, if the point uses that exporter."""
    point, cluster = binding.point, binding.cluster
    if cluster is None or point.telemetry is None or point.telemetry.value != DCGM_TELEMETRY:
        return None
    lane_rule(binding)  # raises if no rule allows power, which matters more than a missing port
    port = cluster.srt("power-exporter-port")
    if port is None:
        raise failure(
            "power",
            f"power: true needs a power-exporter-port, and cluster {cluster.id} has none",
            point.fields["power"],
            related=[see("cluster", _srt_line(cluster))],
            fix=f"add slurm.srt-slurm.power-exporter-port to {cluster.file}",
        )
    return port


def cpu_exporter(binding: Binding) -> Node | None:
    """The cluster's CPU power exporter, if the point has telemetry. `cpu-power: true` demands one."""
    point, cluster = binding.point, binding.cluster
    exporter = cluster.srt("cpu-power-exporter") if cluster else None
    if cluster and exporter is None and (asked := point.fields.get("cpu-power")):
        message = f"cpu-power: true needs a cpu-power-exporter, and cluster {cluster.id} has none"
        fix = f"remove cpu-power, or add slurm.srt-slurm.cpu-power-exporter to {cluster.sources[0]}"
        raise failure("power", message, asked, related=[see("cluster", _srt_line(cluster))], fix=fix)
    return exporter if point.telemetry else None


def required(binding: Binding) -> Node | None:
    """The value of `telemetry.required`: whether a failure to measure fails the job."""
    fields = binding.point.fields
    if binding.point.telemetry is None:
        return None
    return fields.get("require-power") or fields.get("power") or binding.constant(False)


def client_requires(binding: Binding) -> Node | None:
    """Edition 2's REQUIRE_POWER. `power: true` alone does not set it."""
    if not binding.point.multinode and binding.point.telemetry is None:
        return None
    asked = binding.point.fields.get("require-power")
    return asked.giving("1") if asked else binding.constant("0")


def client_measures(binding: Binding) -> Node:
    """Edition 2's ENABLE_AGENTX_POWER."""
    return binding.constant("1" if binding.point.telemetry else "0")


def lane_rule(binding: Binding) -> Node | None:
    """The cluster's rule that allows `power: true` for this point, which edition 1 demands."""
    point, cluster = binding.point, binding.cluster
    if not point.power or cluster is None or point.edition.power_by_default:
        return None
    lane = cluster.lane(point)
    if rule := next(matching(lane.items_at("power") if lane else (), point), None):
        return rule
    when = ", ".join(
        f"{key}: [{show(point.read(key))}]" for key in ("model-prefix", "precision", "framework")
    )
    switch = ", agentx: true" if point.agentic else ""
    rule_text = f"{{when: {{{when}, agentic: {as_text(point.agentic)}}}{switch}}}"
    if lane:
        fix = f"remove power: true, or add to the lane's power list in {cluster.file}:\n- {rule_text}"
    else:
        fix = f"remove power: true, or add to {cluster.file}:\nlanes: [{{power: [{rule_text}]}}]"
    raise failure(
        "power",
        f"no power rule in {cluster.file} allows power: true for this row",
        point.fields["power"],
        related=[see("lane", lane)] if lane else [],
        fix=fix,
    )


def lane_switch(binding: Binding, *switches: str) -> Node:
    """`1` if the lane's power rule has one of the switches on, and otherwise `0`."""
    rule = lane_rule(binding)
    if rule is None:
        return binding.constant("0")
    return next((rule[name].giving("1") for name in switches if rule.read(name)), rule.giving("0"))


def lane_requires(binding: Binding) -> Node:
    """Edition 1's REQUIRE_POWER."""
    asked = binding.point.fields.get("require-power")
    return asked.giving("1") if asked else lane_switch(binding, "require")
