"""Whether a role decodes speculatively, and how."""

import json
from typing import Any, NamedTuple

from ..diagnostics import failure, see
from .recipe import Recipe, Role
from .tree import Node


class Speculation(NamedTuple):
    method: str
    length: Any
    """The draft length as written, which may be absent or malformed."""
    draft_model: str
    sampling: str | None
    at: Node
    config: dict[str, Any]
    """The whole nested configuration, for the engines that have one."""


def speculates(recipe: Recipe) -> bool:
    return any(speculation(role) for role in recipe.roles.values())


def speculation(role: Role) -> Speculation | None:
    keys = role.facts.get("speculation", {})
    config: dict[str, Any] = {}
    if "config" in keys:
        at = role.arg(keys["config"])
        config = _config(keys["config"], at) if at else {}
        if at is None or not config:
            return None
        method = str(config.get(keys["method"][0], "")).lower()
        values = config
    else:
        named = _method(role, keys)
        if named is None:
            return None
        method, at = named
        values = {name: role.args[key].plain for name, key in role.keys.items()}
    return Speculation(
        method,
        values.get(keys.get("length-by-method", {}).get(method, keys["length"])),
        str(values.get(keys.get("model")) or ""),
        config.get("draft_sample_method", keys.get("sampling-by-method", {}).get(method)),
        at,
        config,
    )


def _method(role: Role, keys: dict[str, Any]) -> tuple[str, Node] | None:
    for switch, method in keys.get("switch", {}).items():
        if (node := role.arg(switch)) and node.value is True:
            return method, node
    named = [node for name in keys.get("method", ()) if (node := role.arg(name)) and node.value]
    if len({str(node.plain).lower() for node in named}) > 1:
        message = f"{' and '.join(keys['method'])} are one flag, and they name different methods"
        raise failure("speculation", message, named[1], related=[see("other", named[0])])
    return (str(named[0].plain).lower(), named[0]) if named else None


def _config(name: str, node: Node) -> dict[str, Any]:
    value = node.plain
    if not value:
        return {}
    if isinstance(value, str):
        try:
            value = json.loads(value)
        except (ValueError, RecursionError) as error:
            raise failure("speculation", f"{name} is not valid JSON: {error}", node) from None
    if not isinstance(value, dict):
        raise failure("speculation", f"{name} must be a JSON object", node)
    return value
