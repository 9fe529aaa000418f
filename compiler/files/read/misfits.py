"""From the errors of jsonschema to diagnostics with a line and a suggestion."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from ...model.diagnostics import Diagnostic, closest, did_you_mean, fault, series, suggest
from ...model.tree import KeyPath, Node
from ...model.values import dotted, show

UNKNOWN_KEY = "additionalProperties"
MISSING_KEY = "required"

_TEXT = {"type": "string"}
"""The schema of a variable, an option or a list's item. Quotes are always a way round its refusal."""
_ESSENTIAL = {(), ("name",), ("resources",), ("model",), ("model", "path"), ("model", "container")}
_ALIKE = 0.7
"""How alike two keys must be for one to pass as a misspelling of the other."""
_LIST_WIDTH = 100
_HOMES_OF_FLAGS = {"roles": "roles.ROLE.args", "args": "args", "backend": "backend.ENGINE_config.ROLE"}
"""By a key of a recipe's mapping, where the engine's flags are from there."""
_NOUNS = {
    "object": "a mapping",
    "array": "a list",
    "string": "a string",
    "integer": "an integer",
    "number": "a number",
    "boolean": "true or false",
    "null": "null",
}
_BOUNDS = {
    "minimum": "at least {}",
    "maximum": "at most {}",
    "exclusiveMinimum": "above {}",
    "exclusiveMaximum": "below {}",
    "minLength": "non-empty",
    "minItems": "non-empty",
    "minProperties": "non-empty",
    "uniqueItems": "free of repeats",
    "pattern": "text that matches {}",
}


class Misfit(NamedTuple):
    """One key or value that a schema refuses."""

    path: KeyPath
    keyword: str
    """The JSON Schema keyword that refuses it."""
    node: Node
    diagnostic: Diagnostic
    choices: Sequence[Any] = ()
    """The keys or values that the schema lists in its place."""
    is_firm: bool = False
    """Whether infx itself reads the value, and could not read this kind. Nothing can admit it then."""

    @property
    def is_unknown_key(self) -> bool:
        return self.keyword == UNKNOWN_KEY and type(self.path[-1]) is str

    @property
    def is_value(self) -> bool:
        return self.keyword not in (UNKNOWN_KEY, MISSING_KEY)


def misfits_from(errors: Iterable[Any], tree: Node, *, brief: bool = False) -> list[Misfit]:
    """One misfit for each place. With `brief`, messages name a value from its nearest list item down."""
    by_path: dict[KeyPath, Misfit] = {}
    for error in errors:
        path = tuple(error.absolute_path)
        list_depths = [depth for depth, step in enumerate(path[:-1]) if type(step) is int]
        shown = path[list_depths[-1] + 1 :] if brief and list_depths else path
        for misfit in _explain(error, tree.nearest(*path), path, shown):
            by_path.setdefault(misfit.path, misfit)
    return list(by_path.values())


def _explain(error: Any, node: Node, path: KeyPath, shown: KeyPath) -> Iterator[Misfit]:
    """Turn one jsonschema error into misfits. `shown` is the part of `path` that messages name."""
    part = error.schema if isinstance(error.schema, dict) else {}
    known = part.get("properties", {})
    if error.validator == UNKNOWN_KEY:
        choices = [*known, *part.get("x-hints", ())]
        yield Misfit(path, UNKNOWN_KEY, node, _unknown_key(error, node, shown), choices)
    elif error.validator == MISSING_KEY:
        misspelt = {
            near for key in node.entries if key not in known for near in closest(key, known, cutoff=_ALIKE)
        }
        for key in error.validator_value:
            if key not in node.entries and key not in misspelt:
                about = known.get(key, {}).get("description")
                fix = f"add {key}: {about}" if about else ""
                diagnostic = fault("schema", f"{dotted((*shown, key))} is missing", node, fix=fix)
                yield Misfit((*path, key), MISSING_KEY, node, diagnostic, is_firm=(*path, key) in _ESSENTIAL)
    else:
        message = f"{dotted(shown) or 'this'} must be {_expected(error)}, not {_actual(node)}"
        diagnostic = fault("schema", message, node, fix=_value_fix(error, node))
        is_firm = error.validator == "type" and (part == _TEXT or path in _ESSENTIAL)
        yield Misfit(path, str(error.validator), node, diagnostic, _choices(error), is_firm)


def _choices(error: Any) -> Sequence[Any]:
    if error.validator == "enum":
        return [choice for choice in error.validator_value if choice is not None]
    return error.schema.get("x-choices", ()) if error.validator == "pattern" else ()


def _unknown_key(error: Any, node: Node, path: KeyPath) -> Diagnostic:
    from textwrap import wrap  # a launcher with sound files does not wait for it

    key, parent = path[-1], dotted(path[:-1])
    inside = f" in {parent}" if parent else ""
    if type(key) is not str:
        message = f"a key{inside} is not text: YAML 1.1 reads it as {show(key)}"
        return fault("schema", message, node, key=True, fix="put the key in quotes")
    known = error.schema.get("properties", {})
    advice = error.schema.get("x-hints", {}).get(key) or _better_key(key, known)
    listed = f"the keys here are {', '.join(known)}" if known else ""
    fix = "\n".join([advice, *wrap(listed, _LIST_WIDTH, break_on_hyphens=False)]).strip()
    return fault("schema", f"unknown key {key}{inside}", node, key=True, fix=fix, subject=dotted(path))


def _better_key(key: str, known: Mapping[str, Any]) -> str:
    """A key that is spelt like this one, or else where this very key belongs."""
    homes = [
        name for name, part in known.items() if isinstance(part, dict) and key in part.get("properties", ())
    ]
    if "-" in key and not homes:  # srt-slurm's own keys have no dash, so this is a flag
        homes = [home for name, home in _HOMES_OF_FLAGS.items() if name in known]
    return did_you_mean(key, known, _ALIKE) or (f"it belongs under {series(homes, 'or')}" if homes else "")


def _types(error: Any) -> list[str]:
    wanted = error.schema.get("type", []) if isinstance(error.schema, dict) else []
    return [wanted] if isinstance(wanted, str) else list(wanted)


def _expected(error: Any) -> str:
    if not isinstance(error.schema, dict):
        return "absent"
    if error.validator == "x-finite":
        return "a finite number"
    if "x-expected" in error.schema:
        return str(error.schema["x-expected"])
    if error.validator == "type":
        return " or ".join(_NOUNS[name] for name in _types(error))
    if error.validator == "enum":
        return "one of " + ", ".join(map(show, error.validator_value))
    if error.validator == "const":
        return show(error.validator_value)
    return _BOUNDS.get(error.validator, "something else").format(error.validator_value)


def _actual(node: Node) -> str:
    if node.value is None:
        return "empty (null)"
    if node.value and (node.is_map or node.is_list):
        return "a mapping" if node.is_map else "a list"
    shown = show(node.value)
    if node.text and type(node.value) is not str and node.text != shown:
        return f"{shown}, which is how YAML 1.1 reads {node.text}"
    return shown


def _value_fix(error: Any, node: Node) -> str:
    if error.validator == "x-finite" and "pattern" not in error.schema:
        return "write inf, without the dot"
    if error.validator == "type" and "string" in _types(error) and node.text and node.value is not None:
        return f'put it in quotes: "{node.text}"'
    if error.validator == "type" and "array" in _types(error) and type(node.value) is int:
        return f"write [{node.value}]"
    choices = _choices(error)
    if type(node.value) is str and closest(node.value, choices):
        return suggest(node.value, choices)
    return ""
