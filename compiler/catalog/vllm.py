"""Where vLLM declares its flags and variables.

Most flags are registered as `add_argument("--a-b", **x_kwargs["a_b"])`, after `x_kwargs =
get_kwargs(XConfig)`: the annotation of the field `XConfig.a_b` then decides what the flag takes.
"""

from __future__ import annotations

import ast
import re
from typing import Any, NamedTuple

from .options import action_of, argument_calls, describe, dest_of, kinds, long_names, spelt
from .syntax import Module, Package, class_fields, entries, keywords, last_name
from .table import Flag

MARKER = "engine/arg_utils.py"
VARIABLE = re.compile(rb"VLLM_[A-Z0-9_]{1,200}")
_SERVER = re.compile(r"entrypoints/\w+/cli_args\.py")


class _Field(NamedTuple):
    """A field of a config class, as `get_kwargs` gives it."""

    owner: str
    name: str


def read(package: Package) -> dict[str, Any]:
    """The fields of a table that come from syntax trees."""
    engine, *servers = package.modules(MARKER, *sorted(filter(_SERVER.fullmatch, package.files)))
    flags: dict[str, Flag] = {}
    for module in servers:
        for name, flag in (_frontend_fields(module) | _Calls(module).flags()).items():
            flags[name] = flag | {"server": True}
    return {"flags": flags | _Calls(engine).flags(), "variables": _variables(package)}


class _Calls:
    """The `add_argument` calls of one module, with the `*_kwargs` that they unpack."""

    def __init__(self, module: Module) -> None:
        self.module = module
        self.assigned: dict[str, ast.expr] = {}
        self.edits: dict[_Field, dict[str, ast.expr]] = {}
        assignments = [each for each in module.nodes if isinstance(each, ast.Assign)]
        for each in assignments:
            if isinstance(each.targets[0], ast.Name) and each.targets[0].id.endswith("kwargs"):
                self.assigned[each.targets[0].id] = each.value
        for each in assignments:
            match each.targets[0]:
                case ast.Subscript(inner, ast.Constant(str(key))) if field := self._field(inner):
                    self.edits.setdefault(field, {})[key] = each.value

    def flags(self) -> dict[str, Flag]:
        flags: dict[str, Flag] = {}
        for call in argument_calls(self.module):
            options, base = keywords(call), None
            for unpacked in [each.value for each in call.keywords if each.arg is None]:
                field = self._field(unpacked)
                base = self._typed(field) if field else {}
                options = (self.edits.get(field, {}) if field else {}) | entries(unpacked) | options
            action = action_of(self.module, options)
            negatable = action == "BooleanOptionalAction" or (not action and base == {"values": "0"})
            names = long_names([self.module.text(each) for each in call.args])
            flag, dest = describe(self.module, options, base), dest_of(self.module, options)
            flags |= spelt(names, flag, negatable=negatable, dest=dest)
        return flags

    def _field(self, node: ast.expr) -> _Field | None:
        match self._value(node):
            case ast.Dict(keys=[None, *_], values=[first, *_]) if not isinstance(first, ast.Name):
                return self._field(first)
            case ast.Subscript(inner, ast.Constant(str(name))):
                match self._value(inner):
                    case ast.Call(ast.Name("get_kwargs"), [owner]):
                        return _Field(last_name(owner), name)
        return None

    def _value(self, node: ast.expr) -> ast.expr:
        return self.assigned.get(node.id, node) if isinstance(node, ast.Name) else node

    def _typed(self, field: _Field) -> Flag:
        match self.module.lookup(field.owner):
            case (module, ast.ClassDef() as owner) if annotation := class_fields(owner).get(field.name):
                return _annotated(module, annotation)
        return {}


def _annotated(module: Module, annotation: ast.expr) -> Flag:
    members = list(kinds(module, annotation))
    names = {each.name for each in members}
    if names == {"bool", "str", "None"}:
        return {"values": "?"}
    if "class" in names and names & {"bool", "list"}:  # it depends on whether the class is a dataclass
        return {}
    if "bool" in names:
        return {"values": "0"}
    if "unknown" in names:
        return {}
    literals = [each.choices for each in members if each.name == "Literal"]
    if literals and all(literals) and names <= {"Literal", "None"}:
        unset = ["", "None"] if "None" in names else []
        return {"values": "1", "choices": sorted({*unset, *(choice for each in literals for choice in each)})}
    if names - {"None"} in ({"int"}, {"float"}):
        return {"values": "1", "type": "size" if "int" in names else "number"}
    return {"values": "+" if "list" in names else "1"}


def _frontend_fields(module: Module) -> dict[str, Flag]:
    flags: dict[str, Flag] = {}
    for definition in module.classes:
        if definition.name.endswith("FrontendArgs"):
            for name, annotation in class_fields(definition).items():
                flag = _annotated(module, annotation)
                flags |= spelt([name.replace("_", "-")], flag, negatable=flag.get("values") == "0")
    return flags


def _variables(package: Package) -> dict[str, bool]:
    for module in package.modules("envs.py"):
        if found := module.lookup("environment_variables"):
            return dict.fromkeys(entries(found[1]), True)
    return {}
