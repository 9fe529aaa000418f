"""Finding a project from the top of its git repository, which is where hooks and workflows run."""

from __future__ import annotations

import os
from collections.abc import Callable
from pathlib import Path

from ...model.diagnostics import failure

_MARKERS = ("infx.yaml", "recipes", "configs")
"""Every project with masters or settings has one of these names in its folder."""
_DEPENDENCIES = ("node_modules", "site-packages")


def project_below(top: Path, is_project: Callable[[Path], bool]) -> Path | None:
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
        elif any(name in folders or name in files for name in _MARKERS) and is_project(folder):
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
