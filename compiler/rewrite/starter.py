"""The files of a new project."""

import os
from importlib.resources import files
from pathlib import Path

from ..data import FOLDER
from ..files.read.layout import LANES, NATIVE
from ..files.write.atomic import write_file
from ..model.diagnostics import CompileError, fault
from ..model.point import DCGM_TELEMETRY


def standard_fragments() -> dict[str, str]:
    """The lane and telemetry fragments, by their paths in a native project."""
    shipped = files("infx_recipes.fragments")
    names = dict.fromkeys([*LANES.values(), DCGM_TELEMETRY])
    return {NATIVE.fragment(name): shipped.joinpath(f"{name}.yaml").read_text("utf-8") for name in names}


def start_project(folder: Path) -> list[str]:
    """Write the starter project, and return the files' paths. No file that differs is replaced."""
    starter = FOLDER / "starter"
    contents = {
        path.relative_to(starter).as_posix(): path.read_text("utf-8") for path in starter.rglob("*.yaml")
    }
    contents = dict(sorted((contents | standard_fragments()).items()))
    taken = [
        fault("output", f"{path} already exists", fix="start the project in a new folder")
        for name, text in contents.items()
        if os.path.lexists(path := folder / name)
        and not (path.is_file() and path.read_bytes() == text.encode())
    ]
    if taken:
        raise CompileError(taken)
    for name, text in contents.items():
        write_file(folder / name, text.encode())
    return list(contents)
