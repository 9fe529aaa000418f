"""Who may read each file of a migrated project: nobody who could not read what it is made from."""

from __future__ import annotations

import os
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from ...files.read.layout import BASELINE, CHANGELOG, CLUSTERS, SETTINGS, is_master
from ...files.write.atomic import mode_made_from
from .draft import Draft
from .old import OldProject
from .report import REPORT


def modes_of(new: Draft, old: OldProject, parsed: Iterable[str], output: Path) -> dict[str, int]:
    """The mode of each file, before the umask. `parsed` are the old files that the new texts come from."""

    @cache
    def allowed_by(file: str) -> int:
        path = old.root / file
        return mode_made_from([path if path.exists() else old.root], output)

    def allowed(files: Iterable[str]) -> int:
        mode = 0o777
        for file in files:
            mode &= allowed_by(file)
        return mode

    files, runners = set(parsed), old.layout.runners or CLUSTERS
    masters = set(filter(is_master, files))
    sites = {file for file in files if file.startswith(f"{CLUSTERS}/")}
    sites |= files & {runners, old.workspace.srtslurm_path}
    # Factoring moves lines between any recipes and fragments. The report and the baseline quote anything.
    for_recipes = allowed(files - masters - sites - {SETTINGS, CHANGELOG, BASELINE})
    for_all = allowed(files)

    def mode_of(file: str) -> int:
        if file in (REPORT, BASELINE):
            return 0o666 & for_all & allowed_by(file)
        if source := new.copied.get(file):
            return allowed_by(source) & (0o777 if os.access(old.root / source, os.X_OK) else 0o666)
        if file.startswith(f"{CLUSTERS}/"):
            own = (site for site in sites if Path(site).stem == Path(file).stem)
            return 0o666 & allowed([runners, *own])
        if file in (SETTINGS, CHANGELOG):
            return 0o666 & allowed_by(file)
        return 0o666 & (allowed(masters) if is_master(file) else for_recipes)

    return {file: mode_of(file) for file in new.contents}
