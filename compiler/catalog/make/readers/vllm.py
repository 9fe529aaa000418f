"""Where vLLM declares its flags and variables.

Most flags are registered as `add_argument("--a-b", **x_kwargs["a_b"])`, after `x_kwargs =
get_kwargs(XConfig)`: the annotation of the field `XConfig.a_b` then decides what the flag takes.
"""

from __future__ import annotations

import ast
import re
from typing import Any, NamedTuple

from ...flags.table import Flag, with_opposites
from .configs import Configs, bounds_of, extra_setting
from .declared import vllm_kernels, vllm_models
from .options import ValueKind, argument_calls, declared, kinds, literal_values, spelt
from .syntax import (
    Definition,
    Module,
    Package,
    class_constants,
    class_fields,
    entries,
    keywords,
    last_name,
    literal_keys,
    strings_in,
    subscript,
)

MARKER = "engine/arg_utils.py"
VARIABLE = re.compile(rb"VLLM_[A-Z0-9_]{1,200}")
_SERVER = re.compile(r"entrypoints/\w+/cli_args\.py")
_FRONTEND = "FrontendArgs"
_PARSER = "utils/argparse_utils.py"
_FOLDS_SPECULATIVE_KEYS = b'k.replace("-", "_"): v for k, v in self.speculative_config.items()'
_REGISTRIES = {
    "reasoning-parser": ("reasoning/__init__.py", "_REASONING_PARSERS_TO_REGISTER"),
    "tool-call-parser": ("tool_parsers/__init__.py", "_TOOL_PARSERS_TO_REGISTER"),
}
"""Flags whose value is looked up in a mapping: its module, and its name."""
_GUARDED = {
    "kv-cache-dtype": ("config/cache.py", "CacheDType", "is_known_kv_cache_dtype"),
    "moe-backend": ("config/kernel.py", "InTreeMoEBackend", "validate_moe_backend"),
    "quantization": (
        "model_executor/layers/quantization/__init__.py",
        "QuantizationMethods",
        "get_quantization_config",
    ),
}
"""Flags whose value a function compares with a `Literal`: the module, the `Literal`, and the function."""
_OPEN_FOR_PLUGINS = {
    ("SpeculativeConfig", "method"): ("config/speculative.py", "SpeculativeMethod"),
    ("SpeculativeConfig", "moe_backend"): ("config/kernel.py", "InTreeMoEBackend"),
    ("SpeculativeConfig", "kv_cache_dtype"): ("config/cache.py", "CacheDType"),
    ("EPLBConfig", "policy"): ("config/parallel.py", "EPLBPolicyOption"),
    ("EPLBConfig", "communicator"): ("config/parallel.py", "EPLBCommunicatorBackend"),
}
"""Keys of config classes, each with the `Literal` that vLLM later holds its value to."""
_OPTIONAL_CONFIGS = ("LoRAConfig", "MultiModalConfig")
"""These are not made for every model, so their bounds need not hold."""


class _Field(NamedTuple):
    """A field of a config class, as `get_kwargs` gives it."""

    owner: str
    name: str


def read(package: Package) -> dict[str, Any]:
    """The fields of a table that come from syntax trees."""
    engine, *servers = package.modules(MARKER, *sorted(filter(_SERVER.fullmatch, package.files)))
    types = _Types(engine)
    flags: dict[str, Flag] = {}
    for module in servers:
        for name, flag in (_frontend_fields(module, types) | _Calls(module, types).flags()).items():
            flags[name] = flag | {"server": True}
    flags |= _Calls(engine, types).flags()
    if b"class EnableDisableAction" in package.files.get(_PARSER, b""):
        flags = with_opposites(flags)
    if _FOLDS_SPECULATIVE_KEYS in package.files[MARKER] and "configs" in flags.get("speculative-config", {}):
        flags["speculative-config"]["type"] = "folded"
    for name, names in _looked_up(package, types.configs).items():
        if name in flags and "choices" not in flags[name]:
            flags[name] = flags[name] | names
    _close_for_plugins(package, flags, types.configs)
    return {
        "flags": flags,
        "variables": _variables(package),
        "configs": types.configs.classes,
        "declared": vllm_models.read(package) | vllm_kernels.read(package),
    }


def _close_for_plugins(package: Package, flags: dict[str, Flag], configs: Configs) -> None:
    """Give their values back to the keys whose annotation takes any text only for a plugin's sake."""
    for (owner, key), (path, listing) in _OPEN_FOR_PLUGINS.items():
        keys = configs.classes.get(owner, {})
        if keys.get(key) == {} and (choices := literal_values(package, path, listing)):
            keys[key] = {"choices": choices}
    methods = configs.classes.get("SpeculativeConfig", {}).get("method", {}).get("choices")
    if methods and "choices" not in flags.get("spec-method", {"choices": []}):
        flags["spec-method"] = flags["spec-method"] | {"names": methods}


def _looked_up(package: Package, configs: Configs) -> dict[str, Flag]:
    """The values of the flags that the parser takes as any text, and that vLLM looks up afterwards."""
    flags: dict[str, Flag] = {}
    for flag, (path, name) in _REGISTRIES.items():
        for module in package.modules(path):
            if (keys := literal_keys(module.definition_of(name))) is not None:
                flags[flag] = {"names": sorted(keys)}
    backend = configs.classes.get("AttentionConfig", {}).get("backend", {})
    if backend.get("type") == "upper":
        flags["attention-backend"] = {"type": "upper", "names": backend["choices"]}
    for flag, (path, listing, guard) in _GUARDED.items():
        is_guarded = any(module.lookup(guard) for module in package.modules(path))
        if is_guarded and (names := literal_values(package, path, listing)):
            flags[flag] = {"names": names}
    return flags


class _Types:
    """What `get_kwargs` makes of a field's annotation."""

    def __init__(self, engine: Module) -> None:
        self._forbids = b'extra="forbid"' in engine.package.files.get("config/utils.py", b"")
        self.configs = Configs(self._is_closed)
        rules = engine.definition_of("_compute_kwargs")
        self._sizes = strings_in(rules) if rules else None
        """The fields that it singles out, which are those that take `8k`. None if that is not known."""

    def _is_closed(self, family: list[Definition]) -> bool:
        definition = family[0][1]
        is_config = any(last_name(decorator) == "config" for decorator in definition.decorator_list)
        return self._forbids and is_config and extra_setting(definition) in ("", "forbid")

    def flag(self, module: Module, name: str, annotation: ast.expr) -> Flag:
        members = list(kinds(module, annotation))
        names = {member.name for member in members}
        if names == {"bool", "str", "None"}:
            return {"values": "?"}
        if "class" in names and names & {"bool", "list"}:  # it depends on whether the class is a dataclass
            return {}
        if "bool" in names:
            return {"values": "0"}
        if "unknown" in names:
            return {}
        literals = [member.choices for member in members if member.name == "Literal"]
        if literals and all(literals) and names <= {"Literal", "None", "dtype"}:
            unset = ["", "None"] if "None" in names else []
            choices = {*unset, *(choice for literal in literals for choice in literal)}
            return {"values": "1", "choices": sorted(choices)}
        if names - {"None"} == {"int"}:
            return {"values": "1", "type": "size" if self._sizes is None or name in self._sizes else "count"}
        if names - {"None"} == {"float"}:
            return {"values": "1", "type": "number"}
        if classes := self.configs.of(members):
            return {"values": "1", "configs": classes}
        if all(member.name == "None" or _is_mapping(member) for member in members):
            return {"values": "1", "type": "json"}
        return {"values": "+" if "list" in names else "1"}


class _Calls:
    """The `add_argument` calls of one module, with the `*_kwargs` that they unpack."""

    def __init__(self, module: Module, types: _Types) -> None:
        self.module = module
        self.types = types
        self.assigned: dict[str, ast.expr] = {}
        self.edits: dict[_Field, dict[str, ast.expr]] = {}
        assignments = [node for node in module.nodes if isinstance(node, ast.Assign)]
        for assignment in assignments:
            if isinstance(assignment.targets[0], ast.Name) and assignment.targets[0].id.endswith("kwargs"):
                self.assigned[assignment.targets[0].id] = assignment.value
        for assignment in assignments:
            match assignment.targets[0]:
                case ast.Subscript(inner, ast.Constant(str(key))) if field := self._field(inner):
                    self.edits.setdefault(field, {})[key] = assignment.value
        self.withdrawn: set[tuple[_Field, str]] = set()
        """Choices that are taken out again, as in `x_kwargs["a"]["choices"].remove("b")`."""
        for node in module.nodes:
            match node:
                case ast.Call(
                    ast.Attribute(ast.Subscript(inner, ast.Constant("choices")), "remove"), [choice]
                ):
                    if field := self._field(inner):
                        self.withdrawn.add((field, module.text(choice)))

    def flags(self) -> dict[str, Flag]:
        flags: dict[str, Flag] = {}
        has_fields = any(definition.name.endswith(_FRONTEND) for definition in self.module.classes)
        for call in argument_calls(self.module):
            options, base = keywords(call), None
            for unpacked in [keyword.value for keyword in call.keywords if keyword.arg is None]:
                field = self._field(unpacked)
                base = self._typed(field) if field else {}
                options = (self.edits.get(field, {}) if field else {}) | entries(unpacked) | options
            if base == {"values": "0"}:
                options.setdefault("action", ast.Name("BooleanOptionalAction"))
            if not (has_fields and _spells_a_field(call)):
                flags |= declared(self.module, list(map(self.module.text, call.args)), options, base)
        return flags

    def _field(self, node: ast.expr) -> _Field | None:
        """The config field that an expression such as `x_kwargs["a_b"]` stands for, if any."""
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
        """The flag that a field's annotation gives, without the choices that the module takes out again."""
        match self.module.class_named(field.owner):
            case (module, owner) if annotation := class_fields(owner).get(field.name):
                flag = self.types.flag(module, field.name, annotation)
                if field.owner not in _OPTIONAL_CONFIGS and "SkipValidation" not in ast.unparse(annotation):
                    flag |= bounds_of(module, class_constants(owner).get(field.name))
                if "choices" in flag:
                    flag["choices"] = [
                        choice for choice in flag["choices"] if (field, choice) not in self.withdrawn
                    ]
                return flag
        return {}


def _is_mapping(kind: ValueKind) -> bool:
    bases = kind.definition[1].bases if kind.definition else []
    return "dict" in (kind.name, *(subscript(base)[0] for base in bases))


def _spells_a_field(call: ast.Call) -> bool:
    """Whether a call is that of the loop which makes a flag of each field that `_frontend_fields` reads."""
    return any("key.replace('_', '-')" in ast.unparse(name) for name in call.args)


def _frontend_fields(module: Module, types: _Types) -> dict[str, Flag]:
    flags: dict[str, Flag] = {}
    for definition in module.classes:
        if definition.name.endswith(_FRONTEND):
            for name, annotation in class_fields(definition).items():
                flag = types.flag(module, name, annotation)
                flags |= spelt([name.replace("_", "-")], flag, negatable=flag.get("values") == "0")
    return flags


def _variables(package: Package) -> dict[str, bool]:
    registries = (module.definition_of("environment_variables") for module in package.modules("envs.py"))
    return {name: True for registry in registries for name in entries(registry)}
