"""A compiler for srt-slurm recipes. The names in `__all__` are the library; every submodule is internal."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .compile.bound import BoundRecipe, Origin
    from .model.diagnostics import CompileError, Diagnostic
    from .model.point import Point
    from .project import Project
    from .submit.sweep import Sweep

__all__ = ["BoundRecipe", "CompileError", "Diagnostic", "Origin", "Point", "Project", "Sweep"]

_HOMES = {
    "BoundRecipe": "compile.bound",
    "Origin": "compile.bound",
    "CompileError": "model.diagnostics",
    "Diagnostic": "model.diagnostics",
    "Point": "model.point",
    "Sweep": "submit.sweep",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        """Import on first use, so that `infx --help` does not wait for the compiler."""
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f".{_HOMES.get(name, 'project')}", __name__), name)
