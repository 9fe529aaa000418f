"""The keys of pydantic config classes, such as those behind vLLM's JSON flags and TensorRT-LLM's file."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterator

from ..table import Flag
from .options import Kind, kinds
from .syntax import Module, class_constants, keywords, last_name, strings_in, subscript

Definition = tuple[Module, ast.ClassDef]

_PLAIN_BASES = {"BaseModel", "StrictBaseModel", "ABC", "Generic", "object"}
"""Base classes that add no key, wherever they come from."""
_UNVALIDATED = {"SkipValidation", "BeforeValidator", "WrapValidator", "PlainValidator"}


class Configs:
    """Reads each class once. `is_closed` says whether a class, with its bases, refuses unknown keys."""

    def __init__(self, is_closed: Callable[[list[Definition]], bool]) -> None:
        self.classes: dict[str, dict[str, Flag]] = {}
        self._is_closed = is_closed
        self._names: dict[ast.ClassDef, str] = {}

    def of(self, members: list[Kind]) -> list[str]:
        """The classes that a mapping must fit one of. None, if any member of the union may take any key."""
        if any(member.name in ("dict", "Dict", "unknown") for member in members):
            return []
        definitions = [member.definition for member in members if member.definition]
        names = [self._class(*definition) for definition in definitions if not _is_enum(definition[1])]
        return names if all(names) else []

    def _class(self, module: Module, definition: ast.ClassDef) -> str:
        if definition not in self._names:
            family = lineage(module, definition)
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
        """The keys of a class, given as its `lineage`."""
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
        return keys

    def _field(
        self, module: Module, name: str, field: ast.AnnAssign, converters: list[ast.FunctionDef]
    ) -> dict[str, Flag]:
        if subscript(field.annotation)[0] == "ClassVar":  # older TensorRT-LLM picks a class by such a tag
            is_tag = name.endswith("_type") or name == "algorithm"
            tag = module.text(field.value) if is_tag else ""
            return {name: {"choices": [tag]}} if tag else {}
        members = [member for member in kinds(module, field.annotation) if member.name != "None"]
        is_unvalidated = any(last_name(node) in _UNVALIDATED for node in ast.walk(field.annotation))
        key: Flag = {}
        if converters:
            key = _converted(members, converters)
        elif not is_unvalidated:
            key = _scalar(members)
        if not is_unvalidated and not _renames_keys(converters) and (classes := self.of(members)):
            key["configs"] = classes
        options = keywords(field.value) if isinstance(field.value, ast.Call) else {}
        if module.text(options.get("status")) == "deprecated" and name != "backend":
            key["deprecated"] = ""
        aliases = [options[option] for option in ("alias", "validation_alias") if option in options]
        return dict.fromkeys([name, *(text for alias in aliases for text in strings_in(alias))], key)


def lineage(module: Module, definition: ast.ClassDef) -> list[Definition]:
    """A class and then its bases. Empty if a base that may add keys cannot be read."""
    module.package.spend(10, module.path)
    family = [(module, definition)]
    for base in definition.bases:
        name = subscript(base)[0]
        match module.lookup(name):
            case (home, ast.ClassDef() as parent) if parent is not definition:
                if not (ancestors := lineage(home, parent)):
                    return []
                family += ancestors
            case _ if name not in _PLAIN_BASES:
                return []
    return family


def extra_setting(definition: ast.ClassDef) -> str:
    """What the class itself says of unknown keys: `forbid`, `allow`, `ignore` or nothing."""
    statements = [each for each in definition.body if not isinstance(each, ast.FunctionDef)]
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
    """The methods that see a value before its type does, each with its field: none for the whole mapping."""
    for method in definition.body:
        if not isinstance(method, ast.FunctionDef):
            continue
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
    """The words that a method quotes, itself or through a constant of its class or its module."""
    code: list[ast.AST] = list(method.body)
    constants = class_constants(owner)
    for node in ast.walk(method):
        name = last_name(node)
        if name.isupper() and name in constants:
            code.append(constants[name])
        elif name.isupper() and (found := module.lookup(name)):
            code.append(found[1])
    return [text for part in code for text in strings_in(part) if text.isidentifier()]


def _tag_only(key: Flag) -> Flag:
    """What still holds of a key whose value may be changed: a single choice tells a union's classes apart."""
    return key if len(key.get("choices", ())) == 1 else {}


def _renames_keys(converters: list[ast.FunctionDef]) -> bool:
    """Whether a field's converter may edit a mapping, and not just pass it on."""
    calls = (last_name(node) for function in converters for node in ast.walk(function))
    return any(name in ("pop", "items") for name in calls)


def _scalar(members: list[Kind]) -> Flag:
    names = {member.name for member in members}
    if names == {"Literal"} and all(member.choices for member in members):
        return {"choices": sorted({choice for member in members for choice in member.choices})}
    if names in ({"int"}, {"float"}, {"bool"}):
        return {"type": members[0].name}
    match members:
        case [Kind(definition=(module, definition))] if _is_enum(definition) and not definition.keywords:
            values = [module.text(value) for value in class_constants(definition).values()]
            is_open = any(getattr(method, "name", "") == "_missing_" for method in definition.body)
            if values and all(values) and not is_open:
                return {"choices": sorted(set(values))}
    return {}


def _converted(members: list[Kind], converters: list[ast.FunctionDef]) -> Flag:
    """The choices of an enum that a converter looks up by name, as in `Mode[value.upper()]`."""
    match members:
        case [Kind(definition=(_, definition))] if _is_enum(definition):
            lookup = f"{definition.name}[value.upper()]"
            for function in converters:
                if lookup in ast.unparse(function):
                    tests = [node for node in ast.walk(function) if isinstance(node, ast.Compare)]
                    words = [text for test in tests for text in strings_in(test)]  # such as "auto"
                    return {"type": "upper", "choices": sorted({*class_constants(definition), *words})}
    return {}


def _is_enum(definition: ast.ClassDef) -> bool:
    return any(last_name(base).endswith("Enum") for base in definition.bases)
