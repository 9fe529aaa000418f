"""Standing in for packages that cannot be imported without a GPU, and for kernels that are missing."""

from __future__ import annotations

import importlib.abc
import importlib.metadata
import importlib.util
import re
import sys
from collections.abc import Callable, Iterator
from importlib.machinery import ModuleSpec
from types import FunctionType, ModuleType
from typing import Any

_NEEDS_DRIVER = re.compile(r"vllm\.(.*_C(_|$)|cumem_allocator)|(sgl_kernel|deep_gemm|deep_ep)\b")
"""Modules that load the driver's library. They are replaced even where they are installed."""

_KERNELS = """cuda cutlass deep_ep deep_gemm flash_attn flash_mla flashinfer flashinfer_cubin humming mooncake
    nixl numba nvtx quack sgl_kernel tilelang tokenspeed_mla torch_memory_saver torchao tvm_ffi"""
_MEDIA = "cv2 soundfile timm torchaudio torchcodec torchvision"
_SERVING = """IPython anthropic datasets easydict interegular llguidance mcp model_hosting_container_standards
    opentelemetry outlines outlines_core prometheus_fastapi_instrumentator watchfiles xgrammar zstandard"""
_REPLACEABLE = f"{_KERNELS} {_MEDIA} {_SERVING}".split()
"""Packages that an engine imports, but does not use to judge a worker. They are replaced only if missing."""

_VERSION = "99.0.0"
"""A stand-in is as new as any engine asks for."""


class StandIn(type):
    """A class that can be called, indexed, extended and used as a decorator, and has every attribute.

    A real class that extends one has this type too, and behaves as usual.
    """

    def __getattr__(cls, name: str) -> Any:
        if name.startswith("__") or not is_stand_in(cls):
            raise AttributeError(name)
        setattr(cls, name, stand_in(name))
        return vars(cls)[name]

    def __call__(cls, *arguments: Any, **_: Any) -> Any:
        if not is_stand_in(cls):
            return object.__new__(cls)  # type: ignore[arg-type]
        is_decorating = len(arguments) == 1 and isinstance(arguments[0], FunctionType)
        return arguments[0] if is_decorating else stand_in(cls.__name__)

    def __getitem__(cls, _: Any) -> StandIn:
        return cls

    def __iter__(cls) -> Iterator[Any]:
        return iter(())

    def __get_pydantic_core_schema__(cls, *_: Any) -> dict[str, str]:
        """As the type of a field, it takes any value."""
        return {"type": "any"}


def stand_in(name: str) -> StandIn:
    return StandIn(name, (), {"_stands_in": True})


def is_stand_in(value: object) -> bool:
    return isinstance(value, StandIn) and "_stands_in" in vars(value)


class StandInModule(ModuleType):
    __version__ = _VERSION

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        setattr(self, name, stand_in(name))
        return vars(self)[name]


class StandInFinder(importlib.abc.MetaPathFinder, importlib.abc.Loader):
    def __init__(self, missing: set[str]) -> None:
        self._missing = missing

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if name.partition(".")[0] in self._missing or _NEEDS_DRIVER.match(name):
            return ModuleSpec(name, self, is_package=True)
        return None

    def create_module(self, spec: ModuleSpec) -> ModuleType:
        return StandInModule(spec.name)

    def exec_module(self, module: ModuleType) -> None:
        return None


def install() -> None:
    missing = {
        name for name in _REPLACEABLE if name not in sys.modules and not importlib.util.find_spec(name)
    }
    sys.meta_path.insert(0, StandInFinder(missing))
    installed_version = importlib.metadata.version

    def version(distribution_name: str) -> str:
        try:
            return installed_version(distribution_name)
        except importlib.metadata.PackageNotFoundError:
            spelt_as_module = distribution_name.replace("-", "_").replace("sglang_", "sgl_")
            if any(name in spelt_as_module for name in missing):
                return _VERSION
            raise

    importlib.metadata.version = version


class PatchingFinder(importlib.abc.MetaPathFinder):
    def __init__(self, name: str, patch: Callable[[ModuleType], None]) -> None:
        self._name = name
        self._patch = patch

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        spec: Any = importlib.machinery.PathFinder.find_spec(name, path) if name == self._name else None
        if spec is None:
            return None
        run = spec.loader.exec_module

        def run_and_patch(module: ModuleType) -> None:
            run(module)
            self._patch(module)

        spec.loader.exec_module = run_and_patch
        return spec  # type: ignore[no-any-return]


def after_import(name: str, patch: Callable[[ModuleType], None]) -> None:
    """Change a module as soon as it has been imported, before anything has used it."""
    if name in sys.modules:
        patch(sys.modules[name])
    else:
        sys.meta_path.insert(0, PatchingFinder(name, patch))
