"""Where SGLang declares its flags, variables and architecture lists."""

from __future__ import annotations

import ast
import re
from typing import Any

from ...flags.table import Flag
from .declared import sglang as declarations
from .options import argument_calls, declared, kinds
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
    sentences,
    strings_in,
    subscript,
)

MARKER = "srt/server_args.py"
VARIABLE = re.compile(rb"SGL(?:ANG)?_[A-Z0-9_]{1,200}")
_FIELDS = re.compile(r"srt/arg_groups/fields/\w+\.py")
_REGISTRIES = {
    "--reasoning-parser": ("srt/parser/reasoning_parser.py", "DetectorMap"),
    "--tool-call-parser": ("srt/function_call/function_call_parser.py", "ToolCallParserEnum"),
}
"""Flags whose choices are the keys of a mapping in some class: its module, and its name."""
_ARCHITECTURE_LISTS = {
    "multimodal_model_archs": "multimodal",
    "mm_disabled_models": "text-by-default",
    "piecewise_cuda_graph_disabled_model_archs": "piecewise-denied",
    "multimodal_piecewise_cuda_graph_supported_model_archs": "piecewise-multimodal",
    "multimodal_piecewise_cuda_graph_supported_archs": "piecewise-multimodal",
    "multimodal_breakable_cuda_graph_supported_model_archs": "breakable-multimodal",
}


def read(package: Package) -> dict[str, Any]:
    """The fields of a table that come from syntax trees."""
    modules = package.modules(MARKER, *sorted(filter(_FIELDS.fullmatch, package.files)))
    flags: dict[str, Flag] = {}
    for module in modules:
        own_classes = [(module, definition) for definition in module.classes]
        for home, definition in own_classes + _listed_classes(module):
            for name, annotation in class_fields(definition).items():
                flags |= _field(home, name, annotation)
        for call in argument_calls(module):
            names, options = [module.text(argument) for argument in call.args], keywords(call)
            if names and "choices" in options and (keys := _registry_keys(package, names[0])):
                options["choices"] = ast.List([*keys, *map(ast.Constant, strings_in(options["choices"]))])
            flags |= _registered(module, names, options)
    for name, lookup in _looked_up(package).items():
        if name in flags and "choices" not in flags[name] and lookup["names"]:
            flags[name] = flags[name] | lookup
    for name, advice in modules[0].advice("REMOVED_FLAGS").items():
        flags[name.removeprefix("--")] = {"removed": advice}
    fields = {
        "flags": flags,
        "architectures": _architectures(package),
        "declared": declarations.read(package),
    }
    return fields | _variables(package)


def _looked_up(package: Package) -> dict[str, Flag]:
    """The values of the flags whose lists a plugin may add to."""
    algorithms = [
        name
        for module in package.modules("srt/speculative/spec_info.py")
        for definition in module.classes
        if definition.name == "SpeculativeAlgorithm"
        for name in (*class_constants(definition), "NEXTN")  # the old name of EAGLE
    ]
    samplers = [
        text
        for module in package.modules(MARKER, "srt/arg_groups/choices.py")
        for node in module.nodes
        for text in _sampler_names(node)
    ]
    return {
        "speculative-algorithm": {"type": "upper", "names": sorted(algorithms)},
        "sampling-backend": {"names": sorted(set(samplers))},
    }


def _sampler_names(node: ast.AST) -> list[str]:
    """What a statement puts into a set of sampling backends."""
    match node:
        case ast.Assign([ast.Name(name)], value) | ast.Call(ast.Attribute(ast.Name(name), "add"), [value]):
            is_listing = re.search("SAMPLING_BACKEND(S|_CHOICES)$", name.upper())
            return strings_in(value) if is_listing else []
    return []


def _listed_classes(module: Module) -> list[Definition]:
    """The classes whose fields make up `ServerArgs`. A model may declare some beside its own config."""
    listing = module.definition_of("_INPUT_NAMESPACES")
    names = map(last_name, listing.elts) if isinstance(listing, ast.List) else ()
    return list(filter(None, map(module.class_named, names)))


def _registry_keys(package: Package, flag: str) -> list[ast.expr]:
    """The names that are registered for a flag; none if any of them is not written out."""
    path, name = _REGISTRIES.get(flag, ("", ""))
    for module in package.modules(path):
        for definition in module.classes:
            if (keys := literal_keys(class_constants(definition).get(name))) is not None:
                return [ast.Constant(key) for key in keys]
    return []


def _registered(
    module: Module, names: list[str], options: dict[str, ast.expr], base: Flag | None = None
) -> dict[str, Flag]:
    """The spellings of one flag, with the choices that SGLang keeps only in order to refuse them."""
    flags = declared(module, names, options, base)
    match options.get("type"):
        case ast.Call(function, [field, *_]) if last_name(function) == "reject_removed_choice":
            for flag in flags.values():
                flag["removed_choices"] = _removed_choices(module.package, module.text(field))
    return flags


def _removed_choices(package: Package, field: str) -> dict[str, str]:
    for module in package.modules("srt/arg_groups/choices.py"):
        table = module.constant(ast.Name("REMOVED_CHOICES"))
        if isinstance(table, dict):
            return sentences(table.get(field))
    return {}


def _field(module: Module, name: str, annotation: ast.expr) -> dict[str, Flag]:
    """The flags of a field `name: A[type, "help" or Arg(...)]`."""
    wrapper, parts = subscript(annotation)
    about = next((part for part in parts[1:] if last_name(part) != "NS"), None)
    if wrapper not in ("A", "Annotated") or about is None:
        return {}
    meta = keywords(about) if isinstance(about, ast.Call) and last_name(about) == "Arg" else {}
    if module.constant(meta.get("no_cli")):
        return {}
    names = [module.text(meta.get("cli_name")) or "--" + name.replace("_", "-")]
    names += module.texts(meta.get("aliases"))
    options: dict[str, ast.expr] = {"dest": ast.Constant(name)}
    if "action" in meta:
        options |= {"action": meta["action"], **entries(meta.get("action_kwargs"))}
        return _registered(module, names, options)
    base = _annotated(module, parts[0], parsed="type_parser" in meta)
    renamed = {"type_parser": "type", "choices": "choices", "nargs": "nargs"}
    options |= {new: meta[old] for old, new in renamed.items() if old in meta and base["values"] != "0"}
    return _registered(module, names, options, base)


def _annotated(module: Module, annotation: ast.expr, *, parsed: bool) -> Flag:
    """What a field's type says of its flag. With `parsed`, the field has a parser of its own."""
    members = [kind for kind in kinds(module, annotation) if kind.name != "None"]
    kind = members[0].name if len(members) == 1 else "str"
    if kind == "bool":
        return {"values": "0"}
    if kind == "list" and not parsed:
        return {"values": "+"}
    if kind in ("int", "float"):
        return {"values": "1", "type": kind}
    if kind == "Literal":
        return {"values": "1", "choices": list(members[0].choices)}
    return {"values": "*" if kind == "unknown" and not parsed else "1"}


def _variables(package: Package) -> dict[str, Any]:
    for module in package.modules("srt/environ.py"):
        registry = [
            node for definition in module.classes if definition.name == "Envs" for node in definition.body
        ]
        removed = module.advice("REMOVED_ENVS")
        copies = re.search(rb"""replace\(\s*["']SGL_["']""", package.files[module.path])
        return {
            "variables": {
                last_name(statement.targets[0]): True
                for statement in registry
                if isinstance(statement, ast.Assign)
            },
            "removed_variables": removed,
            "renamed_variables": _renamed_variables(module),
            "old_prefix": "copied" if copies else "refused" if removed else "",
        }
    return {}


def _renamed_variables(module: Module) -> dict[str, str]:
    """Each way in which the module hands an old variable's value, unchanged, to a new one."""
    renamed = {}
    for node in module.nodes:
        match node:
            case ast.Call(ast.Name("_print_deprecated_env"), [old, new]):
                if b"def _print_deprecated_env(new_name" in module.package.files[module.path]:
                    old, new = new, old
                renamed[module.text(old)] = module.text(new)
            case ast.Assign([ast.Name(name)], ast.Call() as call) if "deprecated_name" in keywords(call):
                renamed[module.text(keywords(call)["deprecated_name"])] = name
            case ast.Dict():
                for name, record in entries(node).items():
                    if isinstance(record, ast.Call) and last_name(record) == "_DeprecatedEnv":
                        options = keywords(record)
                        if "transform" not in options:
                            renamed[name] = module.text(options.get("replacement"))
    # A switch that went from DISABLE to ENABLE is copied too, but does not mean the same.
    return {
        old: new for old, new in renamed.items() if old and new and ("DISABLE" in old) == ("DISABLE" in new)
    }


def _architectures(package: Package) -> dict[str, list[str]]:
    lists: dict[str, set[str]] = {}
    for module in package.modules("srt/configs/model_config.py"):
        for node in module.nodes:
            match node:
                case ast.Assign([ast.Name(name)], ast.List(items)) if name in _ARCHITECTURE_LISTS:
                    names = [
                        value for item in items for value in module.items(item) if isinstance(value, str)
                    ]
                    lists.setdefault(_ARCHITECTURE_LISTS[name], set()).update(names)
    return {name: sorted(names) for name, names in lists.items()}
