"""When two workers are identical, so that what one showed in a run holds for the other.

Projects store these digests, so what goes into one must not change.
"""

from __future__ import annotations

from fnmatch import fnmatchcase
from typing import Any

from .image import parse_image
from .recipe import Recipe, Role, is_passed, is_passed_node
from .values import as_text, digest


def worker_identities(recipe: Recipe) -> dict[str, str]:
    """A digest for each role that has workers.

    It comes from the recipe alone, so a compiled job and the copy in a job's folder give the same.
    """
    return {role.name: _identity(role) for role in recipe.working}


def _identity(role: Role) -> str:
    tree = role.recipe.tree
    image = role.container.value if role.container else tree.read("model", "container", default="")
    variables = tree.entries_at("environment") | role.env
    parts = {
        "role": role.name,
        "model": tree.read("model", "path"),
        "image": list(parse_image(str(image))),
        "gpu": str(tree.read("resources", "gpu_type", default="")).lower(),
        "gpus": role.gpus,
        "engine": role.engine.name,
        "arguments": {
            role.flag_name(key): node.plain for key, node in role.args.items() if is_passed(node.value)
        },
        "variables": {str(name): as_text(node.value) for name, node in variables.items()},
        "engine-options": _engine_options(role),
        # These two change the image before the engine starts.
        "setup-script": tree.read("setup_script"),
        "dynamo": tree.read("dynamo", default={}) if role.recipe.has_dynamo_workers else None,
    }
    return digest(parts)


def _engine_options(role: Role) -> dict[Any, Any]:
    """The options beside the engine's `type`, and the role's own, which srtctl turns into more arguments."""
    tree = role.recipe.tree
    shared = {
        key: node.plain
        for key, node in tree.entries_at(*role.engine_path).items()
        if key not in ("type", f"{role.engine.name}_config") and not str(key).endswith("_environment")
    }
    own = {key: tree.read("roles", role.name, key) for key in ("extra_args", "kv_events", "sidecar")}
    return {key: value for key, value in (shared | own).items() if value is not None}


def parallel_sizes(role: Role) -> dict[str, Any]:
    """How a role divides the weights, under the keys of a footprint."""
    sizes: dict[str, Any] = {size: role.size(size) for size in ("tp", "pp", "dp", "ep")}
    if role.switch("expert-parallel"):
        sizes["ep"] = sizes["tp"] * sizes["dp"]
    sizes["dp"] = max(sizes["dp"], role.size("attention-dp"))
    if "dp-attention" in role.engine.settings:
        sizes["dp-attention"] = role.switch("dp-attention") or role.size("attention-dp") > 1
    return sizes


def weight_arguments(role: Role) -> dict[str, Any]:
    """The role's other arguments on which its footprint depends."""
    memory = role.engine.memory
    patterns = [*memory.footprint_depends_on, *memory.unknown] if memory else []
    names = (name for name in role.keys if any(fnmatchcase(name, pattern) for pattern in patterns))
    return {name: node.plain for name in names if is_passed_node(node := role.args[role.keys[name]])}
