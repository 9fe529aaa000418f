"""The commands that run on a job's nodes, outside any container, before and after it."""

from __future__ import annotations

import shlex
from typing import Any

from ...model.diagnostics import failure
from .site import Site


def host_setup(site: Site) -> dict[str, Any] | None:
    """The `default_host_setup` of `srtslurm.yaml`."""
    block = _clusters_script(site)
    source = site.recipe.tree.read("telemetry", "cpu_power_exporter", "source")
    if (
        site.point.edition.power_by_default
        and site.recipe.schema == 2
        and site.has_telemetry
        and source == "rapl"
    ):
        block["commands"] = [*block.get("commands", ()), _give_energy_counters('"$(id -u)"')]
        block["teardown"] = [_give_energy_counters("root")]
    if block and (own := site.recipe.tree.get("host_setup")):
        site.warn(
            f"srtctl runs this host_setup in place of the one that cluster {site.cluster.id} needs", own
        )
    return block or None


def _clusters_script(site: Site) -> dict[str, Any]:
    setup = site.srt.get("host-setup")
    if setup is None:
        return {}
    if site.recipe.schema == 1:
        message = "the cluster needs a host-setup, which the srtctl of a recipe without schema: 2 cannot run"
        raise failure("cluster", message, setup)
    variables = site.variables("slurm", "srt-slurm", "host-setup", "env")
    words = [f"{name}={shlex.quote(value)}" for name, value in variables.items()]
    words.append(shlex.join(["bash", str(site.root / setup.read("script"))]))
    block = {
        "commands": [" ".join(words)],
        "timeout_seconds": setup.read("timeout-s"),
        "nodes": setup.read("nodes"),
    }
    return {key: value for key, value in block.items() if value is not None}


def _give_energy_counters(owner: str) -> str:
    """Linux lets only their owner read the RAPL counters. The exporter reads those of the CPU packages."""
    return (
        "for zone in /sys/class/powercap/intel-rapl:*; do "
        f'if grep -q ^package "$zone/name"; then sudo -n chown {owner} "$zone/energy_uj" || exit; fi; '
        "done"
    )
