"""The keys of pydantic config classes, such as those behind vLLM's JSON flags and TensorRT-LLM's file."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterator
from typing import NamedTuple

from ...flags.table import Flag
from .ancestry import whole_ancestry
from .options import ValueKind, kinds
from .syntax import (
    Definition,
    Module,
    class_constants,
    entries,
    keywords,
    last_name,
    methods,
    strings_in,
    subscript,
)

_UNVALIDATED = {"SkipValidation", "BeforeValidator", "WrapValidator", "PlainValidator"}


class Configs:
    """Reads each class once. `is_closed` says whether a class, with its bases, refuses unknown keys."""

    def __init__(self, is_closed: Callable[[list[Definition]], bool]) -> None:
        self.classes: dict[str, dict[str, Flag]] = {}
        self._is_closed = is_closed
        self._names: dict[ast.ClassDef, str] = {}

    def of(self, members: list[ValueKind]) -> list[str]:
        """The classes, by name, that a mapping given to this union may be. Empty if it may have any key."""
        if any(member.name in ("dict", "Dict", "unknown") for member in members):
            return []
        definitions = [member.definition for member in members if member.definition]
        definitions += [target for member in definitions for target in _dispatched(whole_ancestry(*member))]
        names = [self._class(*definition) for definition in definitions if not _is_enum(definition[1])]
        return list(dict.fromkeys(names)) if all(names) else []

    def _class(self, module: Module, definition: ast.ClassDef) -> str:
        if definition not in self._names:
            family = whole_ancestry(module, definition)
            self._names[definition] = ""
            if family and self._is_closed(family):
                name = definition.name
                if name in self.classes:
                    name = f"{module.path}:{name}"
                self._names[definition] = name
                self.classes[name] = {}  # a class may hold itself
                self.classes[name] = self.keys(family)
        return self._names[definition]

    def keys(self, family: list[Definition]) -> dict[str, Flag]:
        """The keys of a class, given as its `whole_ancestry`."""
        converters = [pair for _, definition in family for pair in _converters(definition)]
        keys: dict[str, Flag] = {}
        for module, definition in reversed(family):
            for statement in definition.body:
                if isinstance(statement, ast.AnnAssign) and not last_name(statement.target).startswith("_"):
                    name = last_name(statement.target)
                    own = [function for field, function in converters if field in (name, "*")]
                    keys |= self._field(module, name, statement, own)
        # A converter of the whole mapping may take any key that it names, and change that key's value.
        for module, definition in family:
            for field, function in _converters(definition):
                for text in _names_in(module, definition, function) if not field else ():
                    keys[text] = _tag_only(keys.get(text, {}))
        return keys | _dispatch_tag(family)

    def _field(
        self, module: Module, name: str, field: ast.AnnAssign, converters: list[ast.FunctionDef]
    ) -> dict[str, Flag]:
        if subscript(field.annotation)[0] == "ClassVar":
            return {}
        members = [member for member in kinds(module, field.annotation) if member.name != "None"]
        is_unvalidated = any(last_name(node) in _UNVALIDATED for node in ast.walk(field.annotation))
        key: Flag = {}
        if converters:
            key = _converted(members, converters)
        elif not is_unvalidated:
            key = _scalar(members) | bounds_of(module, field.value)
        if not is_unvalidated and not _renames_keys(converters) and (classes := self.of(members)):
            key["configs"] = classes
        options = keywords(field.value) if isinstance(field.value, ast.Call) else {}
        if module.text(options.get("status")) == "deprecated" and name != "backend":
            key["deprecated"] = ""
        aliases = [options[option] for option in ("alias", "validation_alias") if option in options]
        return dict.fromkeys([name, *(text for alias in aliases for text in strings_in(alias))], key)


def bounds_of(module: Module, default: ast.expr | None) -> Flag:
    """The bounds in a field's `Field(...)`."""
    options = keywords(default) if isinstance(default, ast.Call) and last_name(default) == "Field" else {}
    limits = {word: _number(module, options[word]) for word in ("gt", "ge", "lt", "le") if word in options}
    bounds: dict[str, float] = {word: limit for word, limit in limits.items() if limit is not None}
    return {"bounds": bounds} if bounds else {}


def _number(module: Module, node: ast.expr) -> float | None:
    if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.USub):
        size = _number(module, node.operand)
        return None if size is None else -size
    value = module.constant(node)
    return float(value) if type(value) in (int, float) and abs(value) < 2**53 else None


class _Dispatch(NamedTuple):
    """A base's `from_dict` that picks a class by one key's value, as TensorRT-LLM's does up to 1.2."""

    key: str
    classes: dict[str, Definition]
    ignores_case: bool


def _dispatch(family: list[Definition]) -> _Dispatch | None:
    for module, definition in family:
        method = methods(definition).get("from_dict")
        nodes = list(ast.walk(method)) if method else []
        key, classes = "", {}
        for node in nodes:
            match node:
                case ast.Call(ast.Attribute(_, "get" | "pop"), [ast.Constant(str(name)), *_]):
                    key = key or name
            for tag, value in entries(node).items():
                if target := module.class_named(last_name(value)):
                    classes[tag] = target
        if key and classes:
            return _Dispatch(key, classes, ignores_case="lower" in map(last_name, nodes))
    return None


def _dispatched(family: list[Definition]) -> list[Definition]:
    """The classes that a mapping may become. An annotation need not list those that derive from a member."""
    dispatch = _dispatch(family)
    return list(dispatch.classes.values()) if dispatch else []


def _dispatch_tag(family: list[Definition]) -> dict[str, Flag]:
    """The key and the values that pick this class. They may differ from the tag that the class states."""
    dispatch = _dispatch(family)
    if dispatch is None:
        return {}
    tags = sorted(tag for tag, target in dispatch.classes.items() if target == family[0])
    key: Flag = {"choices": tags} if tags else {}
    return {dispatch.key: key | {"type": "upper"} if dispatch.ignores_case else key}


def extra_setting(definition: ast.ClassDef) -> str:
    """What the class itself says of unknown keys: `forbid`, `allow`, `ignore` or nothing."""
    statements = [statement for statement in definition.body if not isinstance(statement, ast.FunctionDef)]
    for part in (*definition.decorator_list, *definition.keywords, *statements):
        for node in ast.walk(part):
            match node:
                case ast.keyword("extra", ast.Constant(str(setting))):
                    return setting
                case ast.Assign([ast.Name("extra")], ast.Constant(str(setting))):
                    return setting
                case ast.Assign([ast.Name("model_config")], ast.Dict() as mapping):
                    return next(iter({"forbid", "allow", "ignore"} & set(strings_in(mapping))), "")
    return ""


def _converters(definition: ast.ClassDef) -> Iterator[tuple[str, ast.FunctionDef]]:
    """The methods that see a value before pydantic checks its type, as (field, method).

    The field is empty for a method that sees the whole mapping.
    """
    for method in methods(definition).values():
        if method.name in ("__init__", "from_dict"):
            yield "", method
        for decorator in method.decorator_list:
            if not isinstance(decorator, ast.Call) or not last_name(decorator).endswith("_validator"):
                continue
            mode = keywords(decorator).get("mode")
            if mode is not None and strings_in(mode) != ["after"]:
                fields = [text for argument in decorator.args for text in strings_in(argument) or ["*"]]
                yield from ((field, method) for field in fields or [""])


def _names_in(module: Module, owner: ast.ClassDef, method: ast.FunctionDef) -> list[str]:
    """The words that a method quotes, itself or through a constant of its class or its module.

    A word that it quotes only in order to refuse it does not count.
    """
    code: list[ast.AST] = [statement for statement in method.body if not _only_refuses(statement)]
    constants = class_constants(owner)
    for node in ast.walk(method):
        name = last_name(node)
        if name.isupper() and name in constants:
            code.append(constants[name])
        elif name.isupper() and (definition := module.definition_of(name)):
            code.append(definition)
    return [text for part in code for text in strings_in(part) if text.isidentifier()]


def _only_refuses(statement: ast.stmt) -> bool:
    match statement:
        case ast.If(body=[ast.Raise()], orelse=[]):
            return True
    return False


def _tag_only(key: Flag) -> Flag:
    """What still holds of a key whose value may be changed: a single choice tells a union's classes apart."""
    return key if len(key.get("choices", ())) == 1 else {}


def _renames_keys(converters: list[ast.FunctionDef]) -> bool:
    """Whether a field's converter may edit a mapping, and not just pass it on."""
    calls = (last_name(node) for function in converters for node in ast.walk(function))
    return any(name in ("pop", "items") for name in calls)


def _scalar(members: list[ValueKind]) -> Flag:
    names = {member.name for member in members}
    if names == {"Literal"} and all(member.choices for member in members):
        return {"choices": sorted({choice for member in members for choice in member.choices})}
    if names in ({"int"}, {"float"}, {"bool"}):
        return {"type": members[0].name}
    match members:
        case [ValueKind(definition=(module, definition))] if _is_enum(definition):
            values = [module.text(value) for value in class_constants(definition).values()]
            if values and all(values) and not _takes_other_values(module, definition):
                return {"choices": sorted(set(values))}
    return {}


def _takes_other_values(module: Module, enum: ast.ClassDef) -> bool:
    """Whether an enum, or a metaclass with methods of its own, may convert a value that it does not list."""
    for keyword in enum.keywords:
        match module.lookup(last_name(keyword.value)):
            case (_, ast.ClassDef(body=[ast.Pass() | ast.Expr()])):
                continue
        return True
    return "_missing_" in methods(enum)


def _converted(members: list[ValueKind], converters: list[ast.FunctionDef]) -> Flag:
    """The choices of an enum that a converter looks up by name, as in `Mode[value.upper()]`."""
    match members:
        case [ValueKind(definition=(_, definition))] if _is_enum(definition):
            lookup = f"{definition.name}[value.upper()]"
            for function in converters:
                if lookup in ast.unparse(function):
                    tests = [node for node in ast.walk(function) if isinstance(node, ast.Compare)]
                    words = [text for test in tests for text in strings_in(test)]  # such as "auto"
                    return {"type": "upper", "choices": sorted({*class_constants(definition), *words})}
    return {}


def _is_enum(definition: ast.ClassDef) -> bool:
    return any(last_name(base).endswith("Enum") for base in definition.bases)
