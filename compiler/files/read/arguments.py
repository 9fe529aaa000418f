"""From the paths on a command line to the project that they are in."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path

from ...model.diagnostics import failure
from .layout import SUBFOLDER
from .root import masters_of, root_of


def locate(folder: Path, arguments: Sequence[str], *, is_root: bool = False) -> tuple[Path, list[str]]:
    """The root of the project that holds the paths, and each `path[:selector]` from that root.

    A path is looked for from `folder` and then from the working directory. With `is_root` the user named
    `folder` as the project, so it is the root if it holds the paths.
    """
    try:
        named = [_find(folder, argument) for argument in arguments]
    except OSError as error:
        raise failure("path", f"cannot read {error.filename}: {error.strerror}") from None
    root = root_of([path for path, _ in named], folder.resolve(), is_named=is_root)
    paths = []
    for argument, (path, selector) in zip(arguments, named, strict=True):
        if root.is_relative_to(path):
            paths.append(".")
        elif path.is_relative_to(root):
            paths.append(path.relative_to(root).as_posix() + selector)
        else:
            message = f"{argument} is outside the project in {root}"
            raise failure("path", message, fix="check one project at a time")
    return root, paths


def _find(folder: Path, argument: str) -> tuple[Path, str]:
    """The real place of an argument, and its selector with the colon.

    One that is missing from `folder` is left for the check to report, beside the findings of the others.
    """
    file, colon, selector = argument.rpartition(":")
    readings = [(argument, "")]  # a file's own name may hold a colon
    if file:
        readings.append((file, colon + selector))
    for start in (folder, folder / SUBFOLDER, Path()):
        for name, suffix in readings:
            if os.path.lexists(path := start / name):
                return _real(path), suffix
    missing = _real(folder / argument)
    if not missing.is_relative_to(folder.resolve()):
        raise failure("path", f"there is no file or folder {argument}")
    return missing, ""


def _real(path: Path) -> Path:
    """Resolve a path's links. In a project with masters a linked file keeps its name, which rows use."""
    unfollowed = Path(os.path.realpath(path.parent), path.name)
    keeps_name = path.is_symlink() and not path.is_dir() and (not path.exists() or masters_of(unfollowed))
    return unfollowed if keeps_name else Path(os.path.realpath(path))
