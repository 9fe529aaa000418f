"""What a launch changes in a recipe. Where it can, the file keeps its reviewed bytes."""

from __future__ import annotations

import json
from collections.abc import Mapping
from shlex import join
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


Changes = dict[KeyPath, str | int | None]
"""New values by path. None deletes a key."""


class LaunchEdits(NamedTuple):
    """srtctl 2.x takes each change as an option. The older one has no `--set`, and needs other ways."""

    options: list[str]
    """For `srtctl apply`, each quoted for a shell."""
    variables: dict[str, str]
    """The client's."""
    in_recipe: Changes
    changes: Changes
    """All of them, whichever way they go."""


def launch_edits(site: Site, variables: Mapping[str, str], name: str) -> LaunchEdits:
    """`variables` are the job's, and `name` is the one that a multi-node job goes by."""
    values: Changes = {}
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
    if site.srt.read("segment-directive") is False and tree.get(*_SEGMENT):
        values[_SEGMENT] = None
    if site.recipe.schema == 2:
        return LaunchEdits([_option(path, value) for path, value in values.items()], {}, {}, values)
    exported = {path[2]: str(value) for path, value in values.items() if path[:2] == ENV}
    in_recipe = {path: value for path, value in values.items() if path[:2] != ENV}
    options = ["--no-preflight"] if site.srt.read("preflight") is False else []
    return LaunchEdits(options, exported, in_recipe, values)


def _option(path: KeyPath, value: str | int | None) -> str:
    return join(
        ["--unset", dotted(path)] if value is None else ["--set", f"{dotted(path)}={json.dumps(value)}"]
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


def _multi_node(site: Site, name: str) -> Changes:
    values: Changes = {("name",): name}
    own, least = site.recipe.tree.get("health_check"), HEALTH_CHECK["max_attempts"]
    if own and (as_int(own.read("max_attempts")) or 0) < least:  # without its own, it takes the cluster's
        values["health_check", "max_attempts"] = least
    return values


def _single_node(site: Site, variables: Mapping[str, str]) -> Changes:
    point = site.point
    # An exclusive node has idle GPUs too, which the steps must not see.
    values: Changes = {("srun_options", "gpus-per-node"): str(worker_gpus(site.recipe))}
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
