"""Where TensorRT-LLM declares the keys of its YAML file: in a JSON Schema, or as fields of `TorchLlmArgs`."""

from __future__ import annotations

import ast
from typing import Any

from ...flags.table import Flag
from . import trtllm_schema
from .configs import Configs, Definition, extra_setting, lineage
from .syntax import Package, entries, last_name

MARKER = "llmapi/llm_args.py"
_SERVER = "commands/serve.py"


def read(package: Package) -> dict[str, Any]:
    fields = trtllm_schema.read(package) if trtllm_schema.PATH in package.files else _from_classes(package)
    if fields["flags"]:
        # `backend` picks the class itself, so its other values are not this class's to refuse.
        fields["flags"]["backend"] = {}
    return fields


def _from_classes(package: Package) -> dict[str, Any]:
    (module,) = package.modules(MARKER)
    configs = Configs(_is_closed)
    match module.lookup("TorchLlmArgs") or module.lookup("LlmArgs"):
        case (home, ast.ClassDef() as definition) if keys := configs.keys(lineage(home, definition)):
            return {"flags": _taken_out(package) | keys, "configs": configs.classes}
    return {"flags": {}}


def _is_closed(family: list[Definition]) -> bool:
    settings = [setting for _, definition in family if (setting := extra_setting(definition))]
    if settings:
        return settings[0] == "forbid"
    return any(last_name(base) == "StrictBaseModel" for _, definition in family for base in definition.bases)


def _taken_out(package: Package) -> dict[str, Flag]:
    """Keys that the code which loads the file may pop or rename, before the class sees them."""
    keys: dict[str, Flag] = {}
    for module in package.modules(MARKER, _SERVER):
        for node in module.nodes:
            match node:
                case ast.Call(ast.Attribute(ast.Name(mapping), "pop"), [ast.Constant(str(key)), *_]):
                    if "args" in mapping:
                        keys[key] = {}
                case ast.Call(ast.Name(helper), [ast.Name(mapping), ast.Constant(str(key)), *_]):
                    if "pop" in helper and "args" in mapping:
                        keys[key] = {}
                case ast.Assign([ast.Name(name)], aliases) | ast.AnnAssign(ast.Name(name), _, aliases):
                    if name.endswith("CONFIG_ALIASES"):
                        keys |= {alias: {} for alias in entries(aliases)}
    return keys
