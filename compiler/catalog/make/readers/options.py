"""What argparse makes of an `add_argument` call, and what the engines make of a type annotation."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from typing import Any, NamedTuple

from ...flags.table import Flag
from .syntax import Definition, Module, Package, last_name, subscript

_NEGATABLE = "BooleanOptionalAction"
_SWITCHES = {"store_true", "store_false", "store_const", "count", _NEGATABLE}
_RETIRED_SWITCHES = {"DeprecatedAction", "DeprecatedStoreTrueAction", "DeprecatedStoreConstAction"}
_STORES = {"", "store", "append", "DeprecatedAliasStoreAction"}
_TURNS_ON = {"store_true", _NEGATABLE, "DeprecatedStoreTrueAction"}
_KEEPS_TEXT = {"", "str", "int", "reject_removed_choice", "parse_cuda_graph_backend_arg"}
_FOLDS = ".lower().replace('-', '_')"
_SCALARS = {"bool", "int", "float", "str", "dict", "Dict"}
_PYDANTIC_SCALARS = {
    **dict.fromkeys(("PositiveInt", "NonNegativeInt", "StrictInt"), "int"),
    **dict.fromkeys(("PositiveFloat", "NonNegativeFloat"), "float"),
}
_LISTS = {"list", "List", "set", "tuple"}


class ValueKind(NamedTuple):
    """One member of an annotation's union."""

    name: str
    """A builtin's name, `None`, `Literal`, `list`, `class`, PyTorch's `dtype`, or `unknown`."""
    choices: tuple[str, ...] = ()
    definition: Definition | None = None


def argument_calls(module: Module) -> list[ast.Call]:
    return [node for node in module.nodes if isinstance(node, ast.Call) and last_name(node) == "add_argument"]


def spelt(names: list[str], flag: Flag, *, negatable: bool, dest: str = "") -> dict[str, Flag]:
    """The table's entry for each spelling of a flag. As in argparse, all set `dest`, or the first name."""
    flags: dict[str, Flag] = {}
    for prefix in ("", "no-") if negatable else ("",):
        for name in names:
            setting = dest.replace("_", "-") or names[0]
            flags[prefix + name] = flag if name == setting else flag | {"sets": prefix + setting}
    return flags


def declared(
    module: Module, names: list[str], options: dict[str, ast.expr], base: Flag | None = None
) -> dict[str, Flag]:
    """The flags of one `add_argument` call, where `base` is what a field's annotation says of them.

    A name that could not be worked out is empty. Only the long ones can come from a recipe's key.
    """
    if not all(names) and "error_message" not in options:  # which would register only a refusal
        module.package.unread[module.path] += 1
    match module.class_named(action_of(module, options)):
        case (_, ast.ClassDef(bases=[parent])) if last_name(parent) == _NEGATABLE:
            options = options | {"action": parent}
    action = action_of(module, options)
    # A flag that puts a value of its own into its `dest` is no mere spelling of another.
    dest = module.text(options.get("dest")) if action in _STORES | _TURNS_ON else ""
    long_names = [name[2:] for name in names if name.startswith("--")]
    return spelt(long_names, _described(module, options, base), negatable=action == _NEGATABLE, dest=dest)


def action_of(module: Module, options: dict[str, ast.expr]) -> str:
    node = options.get("action")
    return module.text(node) if isinstance(node, ast.Constant) else last_name(node)


def _described(module: Module, options: dict[str, ast.expr], base: Flag | None) -> Flag:
    flag: Flag = {"values": "1"} if base is None else base.copy()
    action = action_of(module, options)
    if "nargs" in options:
        flag["values"] = _count(module, options["nargs"])
    elif action in _SWITCHES | _RETIRED_SWITCHES:
        flag["values"] = "0"
    elif action not in _STORES:
        flag["values"] = "*"
    if "choices" in options:
        flag["choices"] = sorted(set(module.texts(options["choices"])))
    if "type" in options:
        _convert(flag, options["type"])
    if not flag.get("choices"):
        flag.pop("choices", None)
    if "error_message" in options:
        flag["removed"] = module.text(options["error_message"])
    elif action.startswith("Deprecated") or module.constant(options.get("deprecated")) is True:
        flag["deprecated"] = module.text(options.get("new_flag"))
    return flag


def _count(module: Module, node: ast.expr) -> str:
    if isinstance(node, ast.Constant) and node.value is None:
        return "1"
    value: Any = module.constant(node)
    return str(value) if value in (0, 1, "?", "+") else "*"


def _convert(flag: Flag, converter: ast.expr) -> None:
    """argparse compares the converted value with the choices, so an unknown converter hides them."""
    flag.pop("type", None)
    name = last_name(converter)
    if name in ("int", "float"):
        flag["type"] = name
    if isinstance(converter, ast.Lambda) and ast.unparse(converter).endswith(_FOLDS):
        flag["type"] = "folded"
    elif old := _old_spelling(converter):
        flag["choices"] = sorted({*flag["choices"], old}) if "choices" in flag else []
    elif not name or name not in _KEEPS_TEXT:
        flag.pop("choices", None)


def _old_spelling(converter: ast.expr) -> str:
    """`a`, for a converter such as `lambda value: "b" if value == "a" else value`."""
    match converter:
        case ast.Lambda(_, ast.IfExp(ast.Compare(_, [ast.Eq()], [ast.Constant(str(old))]), _, ast.Name())):
            return old
    return ""


def kinds(module: Module, node: ast.AST, aliases: frozenset[str] = frozenset()) -> Iterator[ValueKind]:
    """The members of an annotation, with unions flattened and aliases followed."""
    module.package.spend(10, module.path)
    name, inner = subscript(node)
    if isinstance(node, ast.Constant) and node.value is None:
        yield ValueKind("None")
    elif isinstance(node, ast.BinOp):
        yield from kinds(module, node.left, aliases)
        yield from kinds(module, node.right, aliases)
    elif name in ("Optional", "Union", "Annotated", "SkipValidation") and inner:
        for member in inner if name == "Union" else inner[:1]:
            yield from kinds(module, member, aliases)
        if name == "Optional":
            yield ValueKind("None")
    elif name == "Literal":
        yield ValueKind(name, _literal(module, inner, aliases))
    elif name in _LISTS:
        yield ValueKind("list")
    elif name in _SCALARS:
        yield ValueKind(name)
    elif name in _PYDANTIC_SCALARS:
        yield ValueKind(_PYDANTIC_SCALARS[name])
    elif isinstance(node, ast.Attribute) and name == "dtype":
        yield ValueKind("dtype")
    elif isinstance(node, ast.Name) and name not in aliases and (declaration := module.lookup(name)):
        home, definition = declaration
        if isinstance(definition, ast.ClassDef):
            yield ValueKind("class", definition=(home, definition))
        else:
            yield from kinds(home, definition, aliases | {name})
    else:
        yield ValueKind("unknown")


def literal_values(package: Package, path: str, name: str) -> list[str]:
    """The choices of a `Literal` that a module names."""
    literals = [kind for module in package.modules(path) for kind in kinds(module, ast.Name(name))]
    return sorted({choice for literal in literals for choice in literal.choices})


def _literal(module: Module, items: list[ast.expr], aliases: frozenset[str]) -> tuple[str, ...]:
    """The choices of a `Literal`, which may hold other `Literal`s; nothing if any is unknown."""
    choices: list[str] = []
    for item in items:
        if isinstance(item, ast.Constant):
            parts = [tuple(module.texts(ast.List([item])))]
        else:
            parts = [kind.choices for kind in kinds(module, item, aliases)]
        if not all(parts):
            return ()
        choices += [choice for part in parts for choice in part]
    return tuple(sorted(set(choices)))
