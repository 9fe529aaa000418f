"""SGLang's model classes, and the guards in the functions that make its attention backends.

It lists neither a backend's cache types and block sizes nor the MoE runners of a format.
"""

from __future__ import annotations

import ast
import re

from ....flags.declared import CUDA, DEVICES, ROCM, AttentionLimits, Declarations
from ..ancestry import whole_ancestry
from ..syntax import Module, Package, last_name
from .classes import forward_parameters, names_parameter, outlines
from .groups import by_device, by_lacks
from .supposing import RAISES, Holder, Supposition

_MODELS = "srt/models/"
_MODEL_MODULE = re.compile(rf"{_MODELS}\w+\.py")
_ATTENTION = "srt/layers/attention/attention_registry.py"


def read(package: Package) -> Declarations:
    classes = outlines(package, (_MODELS,))
    paths = [path for path in sorted(classes.files) if _MODEL_MODULE.fullmatch(path)]
    models = {}
    for module in classes.modules(*(path for path in paths if b"EntryClass" in classes.files[path])):
        for name in _entry_classes(module) or _mentioned_classes(package.files[module.path]):
            lacks = ["pipeline"] if _lacks_pipeline(module, name) else []
            models[name] = {CUDA: lacks, ROCM: lacks}
    return {"models": by_lacks(models), "attention": _attention(package)} if models else {}


def _entry_classes(module: Module) -> list[str]:
    entry = module.definition_of("EntryClass")
    items = entry.elts if isinstance(entry, ast.List) else [entry]
    return list(map(last_name, items)) if all(isinstance(item, ast.Name) for item in items) else []


def _mentioned_classes(source: bytes) -> list[str]:
    """Where a module works out its entry classes, any class of it may be one."""
    return [name.decode() for name in re.findall(rb"^ *class (\w+)", source, re.MULTILINE | re.ASCII)]


def _lacks_pipeline(module: Module, name: str) -> bool:
    definition = module.class_named(name)
    parameters = definition and forward_parameters(whole_ancestry(*definition))
    return parameters is not None and not names_parameter(parameters, "pp_proxy_tensors")


def _attention(package: Package) -> dict[str, list[AttentionLimits]]:
    backends = {}
    for module in package.lenient().modules(_ATTENTION):
        for function in [node for node in module.tree.body if isinstance(node, ast.FunctionDef)]:
            for decorator in function.decorator_list:
                match decorator:
                    case ast.Call(ast.Name("register_attention_backend"), [ast.Constant(str(name))]):
                        limits = {device: _limits(module, function, device) for device in DEVICES}
                        backends[name] = by_device(limits)
    return backends


def _limits(module: Module, factory: ast.FunctionDef, device: str) -> AttentionLimits:
    lacks = []
    for kind, is_latent in (("latent", True), ("plain", False)):
        runner = Holder((("use_mla_backend", is_latent),))
        if all(outcome is RAISES for outcome in Supposition(device).function(module, factory, runner)):
            lacks.append(kind)
    return {"devices": [], "lacks": ["device"] if len(lacks) == 2 else lacks, "caches": [], "block_unit": 1}
