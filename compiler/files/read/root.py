"""The one search for a project's root. Every command, the library and the editor go through `root_of`."""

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
    RUNNERS,
    SETTINGS,
    SRTSLURM,
    SUBFOLDER,
    is_master,
)

_PLAIN_MARKERS = (SETTINGS, BASELINE, NATIVE.fragments, REFUSALS)
_PARTS = {CLUSTERS, REFUSALS, "catalog"} | {
    folder.partition("/")[0]
    for layout in (NATIVE, INFERENCEX)
    for folder in (layout.masters, layout.single_node, layout.fragments, layout.acceptance)
}
"""The top folders of a project with masters. Recipes in any other are not the masters'."""
_MARKERS = (SETTINGS, NATIVE.masters, INFERENCEX.masters)
"""Every project with masters or settings has one of these names in its folder."""
_DEPENDENCIES = ("node_modules", "site-packages")


def root_of(paths: Sequence[Path], start: Path, *, is_named: bool = False) -> Path:
    """The root of the project that holds some real paths, for a user who works in `start`.

    It is the project with masters that they are part of, or else the plain project around them. With
    `is_named`, the user named `start` as the project, so no plain project above it counts. From the top of a
    git repository, the project may be in any subfolder.
    """
    stays = is_named and all(path.is_relative_to(start) for path in paths)
    try:
        for path in () if stays else paths:
            if root := masters_of(path):
                return root
        folder = start if stays else _plain_root(paths, start)
        if root := masters_of(folder):
            return root
        return folder if (folder / SETTINGS).exists() else _project_below(folder) or folder
    except OSError as error:
        raise failure("project", f"cannot read {error.filename or start}: {error.strerror}") from None


def root_around(folder: Path) -> Path:
    """The root of the project that a folder is, holds or lies in.

    `.` is only where the user works. Any other folder was named as the project.
    """
    place = Path(os.path.realpath(folder))
    return root_of([place], place, is_named=folder != Path())


def find_root(folder: Path) -> Path:
    """The root of the project in a folder, for work on all of it. A folder that is only a part is refused."""
    root, place = root_around(folder), os.path.realpath(folder)
    if not root.is_relative_to(place):
        message = f"{folder} is not a project: it is part of the one in {root}"
        raise failure("project", message, fix=f"name the project with -C {root}")
    if not os.path.isdir(root):  # noqa: PTH112 - this one never raises
        fix = "name the project with -C DIR, or start one with: infx init DIR"
        raise failure("project", f"{folder} is not a project: there is no such folder", fix=fix)
    return folder / root.relative_to(place)


def masters_of(path: Path) -> Path | None:
    """The project with masters that a path is part of, if any. Raises `OSError` if that cannot be told."""
    for root in (path, path / SUBFOLDER):
        if _has_masters(root):
            return root
    for root in path.parents:
        is_loose_file = root == path.parent and not path.is_dir()
        if (is_loose_file or path.relative_to(root).parts[0] in _PARTS) and _has_masters(root):
            return root
    return None


def _has_masters(root: Path) -> bool:
    folders = [root / layout.masters for layout in (NATIVE, INFERENCEX)]
    return (root / RUNNERS).exists() or any(
        is_master(path.name) for folder in folders if folder.is_dir() for path in folder.iterdir()
    )


def _plain_root(paths: Sequence[Path], start: Path) -> Path:
    """A plain project is marked by its settings, baseline or fragments, or else by its `srtslurm.yaml`."""
    places = list(_folders_up_from(Path(os.path.commonpath(paths))))
    marked = [place for place in places if any((place / name).exists() for name in _PLAIN_MARKERS)]
    marked += [place for place in places if place == start or (place / SRTSLURM).exists()]
    return (marked or places)[0]


def _folders_up_from(path: Path) -> Iterator[Path]:
    """The folders that may be the root: up to the top of a repository, and below any project with masters."""
    first, *others = [place for place in (path, *path.parents) if place.is_dir()]
    yield first
    for below, place in zip([first, *others], others, strict=False):
        if (below / ".git").exists() or _has_masters(place):
            return
        yield place


def _is_marked(root: Path) -> bool:
    """Whether a folder has masters or settings, and so cannot be just a folder above a project."""
    return (root / SETTINGS).exists() or _has_masters(root)


def _project_below(top: Path) -> Path | None:
    """The one project in the subfolders of a repository. None if it has none, or `top` is no repository."""
    if not (top / ".git").exists():
        return None
    projects: list[Path] = []
    unreadable: list[OSError] = []
    for parent, folders, files in os.walk(top, onerror=unreadable.append):
        folder = Path(parent)
        is_submodule = folder != top and ".git" in (*folders, *files)
        if is_submodule:
            folders.clear()
        elif any(name in folders or name in files for name in _MARKERS) and _is_marked(folder):
            projects.append(folder)
            folders.clear()
        folders[:] = sorted(name for name in folders if name[0] != "." and name not in _DEPENDENCIES)
    if len(projects) > 1:
        names = ", ".join(str(project.relative_to(top)) for project in projects)
        raise failure(
            "project", f"this repository holds several projects: {names}", fix="name one with -C DIR"
        )
    if unreadable and not projects:  # the project may be in there
        raise unreadable[0]
    return projects[0] if projects else None
