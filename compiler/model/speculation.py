"""Whether a role decodes speculatively, and how."""

import json
from typing import Any, NamedTuple

from .diagnostics import failure, see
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
    """The argument that turns speculation on, for errors to point at."""
    config: dict[str, Any]
    """The whole nested configuration, for the engines that have one."""


def speculates(recipe: Recipe) -> bool:
    return any(speculation(role) for role in recipe.roles.values())


def speculation(role: Role) -> Speculation | None:
    """Read how the role speculates, from its flags or its nested config. None if it does not."""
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
        if config:
            return config.get(name)
        argument = role.arg(name)
        return argument.plain if argument else None

    length = value(keys.length_by_method.get(method, keys.length))
    sampling = config.get("draft_sample_method", keys.sampling_by_method.get(method))
    model = next(filter(None, map(value, keys.model)), "")
    return Speculation(method, length, str(model), sampling, at, config)


def _method(role: Role, keys: SpeculationKeys) -> tuple[str, Node] | None:
    """The method that the role's flags name, with the flag that names it."""
    for switch, method in keys.switch.items():
        if (node := role.arg(switch)) and node.value is True:
            return method, node
    named = [node for name in keys.method if (node := role.arg(name)) and node.value]
    if len({str(node.plain).lower() for node in named}) > 1:
        message = f"{' and '.join(keys.method)} are one flag, and they name different methods"
        raise failure(
            "speculation", message, named[1], related=[see("other", named[0])], fix="delete one of the two"
        )
    return (str(named[0].plain).lower(), named[0]) if named else None


def _config(name: str, node: Node) -> dict[str, Any]:
    """The nested speculation config, which may be written as a mapping or as JSON text."""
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
