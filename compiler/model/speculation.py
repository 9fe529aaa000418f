"""Whether a role decodes speculatively, and how."""

import json
from typing import Any, NamedTuple

from ..diagnostics import failure, see
from .engine import SpeculationKeys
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
    keys = role.engine.speculation
    if keys is None:
        return None
    config: dict[str, Any] = {}
    if keys.config:
        at = role.arg(keys.config)
        config = _config(keys.config, at) if at else {}
        if at is None or not config:
            return None
        method = str(config.get(keys.method[0], "")).lower()
    elif named := _method(role, keys):
        method, at = named
    else:
        return None

    def value(name: str) -> Any:
        return config.get(name) if config else (node := role.arg(name)) and node.plain

    length = value(keys.length_by_method.get(method, keys.length))
    sampling = config.get("draft_sample_method", keys.sampling_by_method.get(method))
    model = next(filter(None, map(value, keys.model)), "")
    return Speculation(method, length, str(model), sampling, at, config)


def _method(role: Role, keys: SpeculationKeys) -> tuple[str, Node] | None:
    for switch, method in keys.switch.items():
        if (node := role.arg(switch)) and node.value is True:
            return method, node
    named = [node for name in keys.method if (node := role.arg(name)) and node.value]
    if len({str(node.plain).lower() for node in named}) > 1:
        message = f"{' and '.join(keys.method)} are one flag, and they name different methods"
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
