"""What a launch changes in a recipe. The file keeps its reviewed bytes, so these are srtctl's arguments."""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import NamedTuple

from ...model.topology.nodes import worker_gpus
from ...model.tree import KeyPath
from ...model.values import as_int, dotted
from ..bind.overrides import LAYER as SET_BY_USER
from ..bind.ownership import ENV
from .facts import LAUNCH
from .site import Site
from .srtslurm import HEALTH_CHECK

_CLIENT_VARIABLES = ("RUN_EVAL", "EVAL_ONLY", "FRAMEWORK")
_AGENTIC_VARIABLES = ("MODEL_PREFIX", "PRECISION", "DURATION", "TP", "PP_SIZE", "PCP_SIZE")
_SEGMENT = ("sbatch_directives", "segment")


class LaunchEdits(NamedTuple):
    flags: list[str]
    """Options that any `srtctl apply` takes."""
    options: list[list[str]]
    """Each `--set` or `--unset`, with its value."""
    variables: dict[str, str]
    """The client's variables, for a srtctl that has no `--set`."""
    left_out: list[str]
    """The keys that such a srtctl leaves as the recipe has them."""


def launch_edits(site: Site, variables: Mapping[str, str], name: str) -> LaunchEdits:
    """`variables` are the job's, and `name` is the one that a multi-node job goes by."""
    values: dict[KeyPath, str | int] = {}
    if site.point.edition.edits_at_launch:
        values = _multi_node(site, name) if site.point.multinode else _single_node(site, variables)
    elif not site.point.multinode and _lacks_result_folder(site):
        values = {(*ENV, variable): folder for variable, folder in _result_folders(site).items()}
    tree = site.recipe.tree
    values = {
        path: value
        for path, value in values.items()
        if not ((node := tree.get(*path)) and node.layer == SET_BY_USER)
    }
    segment = tree.get(*_SEGMENT) if site.srt.read("segment-directive") is False else None
    exported = {path[2]: str(value) for path, value in values.items() if path[:2] == ENV}
    left_out = [dotted(path) for path in values if path[:2] != ENV]

    if site.recipe.schema == 2:
        options = [["--set", f"{dotted(path)}={json.dumps(value)}"] for path, value in values.items()]
        if segment:
            options.append(["--unset", dotted(_SEGMENT)])
            left_out.append(dotted(_SEGMENT))
        return LaunchEdits([], options, exported, left_out)

    if segment:
        message = (
            f"this asks sbatch for a segment, although cluster {site.cluster.id} has segment-directive: false"
        )
        site.warn(message, segment, "delete it: the srtctl of a recipe without schema: 2 has no --unset")
    if left_out:
        message = f"the srtctl of a recipe without schema: 2 has no --set for {', '.join(left_out)}"
        site.warn(message, site.point.reference, "set them in the recipe, or with infx bind --set")
    return LaunchEdits(
        ["--no-preflight"] if site.srt.read("preflight") is False else [], [], exported, left_out
    )


def _result_folders(site: Site) -> dict[str, str]:
    """Where a single-node client writes. The workflow's own `RESULT_DIR` would end with the container."""
    if site.point.agentic:
        return {"AGENTIC_OUTPUT_DIR": "/logs", "RESULT_DIR": "/logs/agentic"}
    return {"RESULT_DIR": "/logs"}


def _lacks_result_folder(site: Site) -> bool:
    """srtctl's own clients write to the log folder by themselves."""
    tree = site.recipe.tree
    is_stated = tree.get(*ENV, "RESULT_DIR") or tree.get("environment", "RESULT_DIR")
    return tree.read("benchmark", "type") == "custom" and not is_stated


def _multi_node(site: Site, name: str) -> dict[KeyPath, str | int]:
    values: dict[KeyPath, str | int] = {("name",): name}
    own, least = site.recipe.tree.get("health_check"), HEALTH_CHECK["max_attempts"]
    if own and (as_int(own.read("max_attempts")) or 0) < least:  # without its own, it takes the cluster's
        values["health_check", "max_attempts"] = least
    return values


def _single_node(site: Site, variables: Mapping[str, str]) -> dict[KeyPath, str | int]:
    point = site.point
    # An exclusive node has idle GPUs too, which the steps must not see.
    values: dict[KeyPath, str | int] = {("srun_options", "gpus-per-node"): str(worker_gpus(site.recipe))}
    for argument in site.slurm.read("srun-args", default=()):
        option, _, value = argument.removeprefix("--").partition("=")
        values["srun_options", option] = value

    names = _CLIENT_VARIABLES + (_AGENTIC_VARIABLES if point.agentic else ())
    client = {name: variables[name] for name in names} | _result_folders(site)
    values |= {(*ENV, name): value for name, value in client.items()}

    context = as_int(variables.get("MAX_MODEL_LEN"))
    if point.is_eval and context:
        for role in site.recipe.working:
            for flag in LAUNCH.content.eval_context.get(str(role.engine), ["max-model-len"]):
                values[role.arg_path(flag)] = context
    return values
