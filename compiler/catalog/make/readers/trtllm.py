"""Where TensorRT-LLM declares the keys of its YAML file: in a JSON Schema, or as fields of `TorchLlmArgs`."""

from __future__ import annotations

import ast
from typing import Any

from ...flags.table import Flag
from . import trtllm_schema
from .ancestry import whole_ancestry
from .configs import Configs, extra_setting
from .syntax import Definition, Package, entries, last_name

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
    arguments = module.class_named("TorchLlmArgs") or module.class_named("LlmArgs")
    keys = configs.keys(whole_ancestry(*arguments)) if arguments else {}
    return {"flags": keys and _taken_out(package) | keys, "configs": configs.classes}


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
