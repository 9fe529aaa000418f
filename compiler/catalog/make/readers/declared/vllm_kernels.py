"""What vLLM's attention backends and MoE backends say that they support."""

from __future__ import annotations

import ast
import math
import re
from collections.abc import Iterator
from typing import Any

from ....flags.declared import CUDA, DEVICES, ROCM, AttentionLimits, Declarations
from ..ancestry import ancestry, whole_ancestry
from ..options import literal_values
from ..syntax import Module, Package, class_constants, entries, last_name, methods, strings_in
from .classes import is_for
from .groups import by_device
from .supposing import OPEN, EnumMember, SourceClass, Supposition, is_never, sole

_REGISTRY = "v1/attention/backends/registry.py"
_BASE = "v1/attention/backend.py"
_ORACLES = "model_executor/layers/fused_moe/oracle/"
_FORMATS = {
    "unquantized": "none",
    "fp8": "fp8",
    "mxfp8": "mxfp8",
    "nvfp4": "nvfp4",
    "mxfp4": "mxfp4",
    "int_wna16": "int4",
}
"""The module that chooses the experts' kernel for each format, and the format's name in a model record."""
_MAPPINGS = ("mapping", "_BACKEND_NAME_MAP")
_INT4_METHOD = (
    "model_executor/layers/quantization/compressed_tensors/"
    "compressed_tensors_moe/compressed_tensors_moe_wna16.py"
)
_QUESTIONS = {
    "sinks": "supports_sink",
    "window": "supports_sliding_window",
    "connector": "supports_kv_connector",
    "batch-invariance": "supports_batch_invariance",
}
_OTHER_HARDWARE = re.compile("CPU|XPU|AMX|TPU|ZEN")
_LARGEST_BLOCK = 256


def read(package: Package) -> Declarations:
    source = package.lenient()
    suppositions = {device: Supposition(device) for device in DEVICES}
    caches = literal_values(source, "config/cache.py", "CacheDType")
    backends = dict(_attention_backends(source))
    attention = {
        name: by_device({device: _limits(on, backend, caches) for device, on in suppositions.items()})
        for name, backend in backends.items()
    }
    experts = {
        name: taken
        for stem, name in _FORMATS.items()
        for module in source.modules(f"{_ORACLES}{stem}.py")
        if (taken := _expert_backends(module, suppositions))
    }
    if b"select_wna16_moe_backend(" not in package.files.get(_INT4_METHOD, b""):
        experts.pop("int4", None)  # the oracle is there, and the checkpoints' own code does not ask it yet
    own = {
        platform: sorted(name for name, backend in backends.items() if _is_models(backend, platform))
        for platform in (CUDA, ROCM)
    }
    return {
        "attention": attention,
        "default_attention": _defaults(source),
        "models_attention": own,
        "experts": experts,
    }


def _attention_backends(package: Package) -> Iterator[tuple[str, SourceClass]]:
    for registry in package.modules(_REGISTRY):
        enum = registry.definition_of("AttentionBackendEnum")
        for name, value in class_constants(enum).items() if isinstance(enum, ast.ClassDef) else ():
            path, _, class_name = registry.text(value).removeprefix("vllm.").rpartition(".")
            paths = () if _OTHER_HARDWARE.search(name) else (path.replace(".", "/") + ".py",)
            for module in package.modules(*paths):
                if (backend := module.class_named(class_name)) and whole_ancestry(*backend):
                    yield name, SourceClass(*backend)


def _defaults(package: Package) -> dict[str, list[str]]:
    defaults = {}
    for platform in (CUDA, ROCM):
        for module in package.modules(f"platforms/{platform}.py"):
            if priorities := module.definition_of("_get_backend_priorities"):
                members = [node for node in ast.walk(priorities) if isinstance(node, ast.Attribute)]
                names = {node.attr for node in members if last_name(node.value) == "AttentionBackendEnum"}
                defaults[platform] = sorted(names)
    return defaults


def _is_models(backend: SourceClass, platform: str) -> bool:
    parts = backend.module.path.split("/")
    return parts[0] == "models" and is_for(platform, parts)


def _limits(on: Supposition, backend: SourceClass, caches: list[str]) -> AttentionLimits:
    def objects(**arguments: Any) -> bool:
        """Whether it certainly gives a reason against the combination."""
        reasons = on.method(backend, "supports_combination", device_capability=on.capability, **arguments)
        return all(reason is not OPEN and reason is not None for reason in reasons)

    def takes(cache: str) -> bool:
        is_refused = is_never(on.method(backend, "supports_kv_cache_dtype", kv_cache_dtype=cache))
        return not is_refused and not objects(kv_cache_dtype=cache)

    if is_never(on.method(backend, "supports_compute_capability", capability=on.capability)) or objects():
        return {"devices": [], "lacks": ["device"], "caches": [], "block_unit": 1}
    base = backend.module.package.files.get(_BASE, b"")
    lacks = [
        ability
        for ability, question in _QUESTIONS.items()
        if f"not cls.{question}()".encode() in base and is_never(on.method(backend, question))
    ]
    if "sinks" not in lacks and objects(has_sink=True):
        lacks.append("sinks")
    for question, if_so, if_not in (("is_mla", "plain", "latent"), ("is_sparse", "dense", "sparse")):
        if (answer := sole(on.method(backend, question))) is not OPEN:
            lacks.append(if_so if answer else if_not)
    taken = list(filter(takes, caches))
    return {
        "devices": [],
        "lacks": lacks,
        "caches": taken if len(taken) < len(caches) else [],
        "block_unit": _block_unit(on, backend),
    }


def _block_unit(on: Supposition, backend: SourceClass) -> int:
    family = ancestry(backend.module, backend.definition)
    if any("supports_block_size" in methods(member) for module, member in family if module.path != _BASE):
        sizes = [
            size
            for size in range(1, _LARGEST_BLOCK + 1)
            if not is_never(on.method(backend, "supports_block_size", block_size=size))
        ]
    else:
        listings = on.method(backend, "get_supported_kernel_block_sizes")
        sizes = [
            size for listed in listings for size in (listed if type(listed) is tuple and listed else [1])
        ]
    return math.gcd(*sizes) if sizes and all(type(size) is int for size in sizes) else 1


def _expert_backends(oracle: Module, suppositions: dict[str, Supposition]) -> dict[str, list[str]]:
    """The names that one format's oracle takes for `moe-backend`, each with the devices that it lacks."""
    mappings = [
        node.value
        for node in oracle.nodes
        if isinstance(node, ast.Assign | ast.AnnAssign)
        and last_name(node.targets[0] if isinstance(node, ast.Assign) else node.target) in _MAPPINGS
    ]
    if len(mappings) != 1 or not isinstance(mappings[0], ast.Dict) or not all(mappings[0].keys):
        return {}
    backends = {
        name: [device for device, on in suppositions.items() if _lacks_device(on, oracle, value)]
        for name, value in entries(mappings[0]).items()
    }
    for node in oracle.nodes:  # a name that is passed over, or dealt with before the mapping is asked
        match node:
            case ast.Compare(left, [_], [right]) if last_name(left) in ("runner_backend", "moe_backend"):
                backends = {name: [] for name in strings_in(right) or oracle.texts(right)} | backends
    return backends


def _lacks_device(on: Supposition, oracle: Module, mapped: ast.expr) -> bool:
    """Whether every kernel behind a name says no to the device."""
    value = on.value(oracle, mapped)
    members = value if isinstance(value, tuple) else (value,)
    function = oracle.definition_of("backend_to_kernel_cls")
    if not isinstance(function, ast.FunctionDef) or function not in oracle.tree.body:
        return False
    if not all(isinstance(one, EnumMember) for one in members):
        return False
    outcomes = [outcome for member in members for outcome in on.function(oracle, function, member)]
    kernels = [
        kernel for outcome in outcomes for kernel in (outcome if type(outcome) is tuple else [outcome])
    ]
    return bool(kernels) and all(
        isinstance(kernel, SourceClass) and is_never(on.method(kernel, "_supports_current_device"))
        for kernel in kernels
    )
