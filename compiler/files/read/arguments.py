"""From the paths on a command line to the project that they are in."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from ...model.diagnostics import failure
from .layout import (
    BASELINE,
    CLUSTERS,
    INFERENCEX,
    NATIVE,
    REFUSALS,
    SETTINGS,
    SRTSLURM,
    SUBFOLDER,
    find_root,
    has_masters,
)

_PLAIN_MARKERS = (SETTINGS, BASELINE, NATIVE.fragments, REFUSALS)
_PARTS = {CLUSTERS, REFUSALS, "catalog"} | {
    folder.partition("/")[0]
    for layout in (NATIVE, INFERENCEX)
    for folder in (layout.masters, layout.single_node, layout.fragments, layout.acceptance)
}
"""The top folders of a project with masters. Recipes in any other are not the masters'."""


def locate(folder: Path, arguments: Sequence[str], *, is_root: bool = False) -> tuple[Path, list[str]]:
    """The root of the project that holds the paths, and each `path[:selector]` from that root.

    A path is looked for from `folder` and then from the working directory. With `is_root` the user named
    `folder` as the project, so it is the root if it holds the paths.
    """
    try:
        named = [_find(folder, argument) for argument in arguments]
        places, start = [path for path, _ in named], folder.resolve()
        stays = is_root and all(place.is_relative_to(start) for place in places)
        root = find_root(start if stays else _root_of(places, start))
    except OSError as error:
        raise failure("path", f"cannot read {error.filename}: {error.strerror}") from None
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
    keeps_name = path.is_symlink() and not path.is_dir() and (not path.exists() or _masters_of(unfollowed))
    return unfollowed if keeps_name else Path(os.path.realpath(path))


def _masters_of(path: Path) -> Path | None:
    """The project with masters that a path is part of, if any."""
    for root in (path, path / SUBFOLDER):
        if has_masters(root):
            return root
    for root in path.parents:
        is_loose_file = root == path.parent and not path.is_dir()
        if (is_loose_file or path.relative_to(root).parts[0] in _PARTS) and has_masters(root):
            return root
    return None


def _root_of(paths: list[Path], folder: Path) -> Path:
    """Find the root of the project that holds the paths.

    A plain project is marked by its settings, baseline or fragments, or else by its `srtslurm.yaml`.
    """
    for path in paths:
        if root := _masters_of(path):
            return root
    common = Path(os.path.commonpath(paths))
    places = list(_folders_up_from(common))
    marked = [place for place in places if any((place / name).exists() for name in _PLAIN_MARKERS)]
    marked += [place for place in places if place == folder or (place / SRTSLURM).exists()]
    return (marked or places)[0]


def _folders_up_from(path: Path) -> Iterator[Path]:
    """The folders that may be the root: up to the top of a repository, and below any project with masters."""
    first, *others = [place for place in (path, *path.parents) if place.is_dir()]
    yield first
    for below, place in zip([first, *others], others, strict=False):
        if (below / ".git").exists() or has_masters(place):
            return
        yield place
