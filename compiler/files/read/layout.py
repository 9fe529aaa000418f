"""Where a project keeps its files, in each of the two layouts."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from ...model.diagnostics import failure
from .files import Files
from .search import project_below

RUNNERS = "configs/runners.yaml"
SUBFOLDER = "inferencex-e2e"
CLUSTERS = "clusters"
REFUSALS = "refusals"
SETTINGS = "infx.yaml"
SRTSLURM = "srtslurm.yaml"
SRTSLURM_PLACES = (SRTSLURM, f"../{SRTSLURM}", f"../../{SRTSLURM}")
"""Where srtctl, run in a project's folder, looks for that file. The first that exists is in force."""
INFERENCEX_CHECKOUT = "utils/srt-slurm"
BASELINE = "infx-baseline.json"
CHANGELOG = "perf-changelog.yaml"
JOURNAL = ".infx-bump.json"
"""Is there only while a command edits the project, or after one was killed meanwhile."""
LANES = {"SF": "fixed-sequence-single", "MF": "fixed-sequence-multi", "SA": "agentic", "MA": "agentic"}
"""The shared fragment under each kind of point."""


@dataclass(frozen=True)
class Layout:
    """The folders of a project, from its root. There are two layouts: `NATIVE` and `INFERENCEX`."""

    masters: str
    single_node: str
    multi_node: str
    fragments: str
    acceptance: str
    runners: str | None

    def recipes(self, *, multinode: bool) -> str:
        return self.multi_node if multinode else self.single_node

    @property
    def scripts(self) -> str:
        """Where the project keeps the setup scripts that recipes name."""
        return f"{self.multi_node}/configs"

    def fragment(self, name: str) -> str:
        return f"{self.fragments}/{name}.yaml"


NATIVE = Layout("recipes", "recipes", "recipes", "fragments", "fragments/acceptance", None)
INFERENCEX = Layout(
    "configs",
    "benchmarks/single_node/srt-slurm-recipes",
    "benchmarks/multi_node/srt-slurm-recipes",
    "configs/srt-recipes",
    "infx/golden_al_distribution",
    RUNNERS,
)


def is_master(path: str) -> bool:
    return path.endswith(("-master.yaml", "-master.yml"))


def layout_in(files: Files, *, runners_given: bool = False) -> Layout:
    """The layout of a project's files. With `runners_given`, its `runners.yaml` may lie elsewhere."""
    configs = files.names(INFERENCEX.masters)
    return INFERENCEX if RUNNERS in configs or (runners_given and any(map(is_master, configs))) else NATIVE


def find_root(folder: Path) -> Path:
    """The project in `folder`: the folder itself, or its `inferencex-e2e` child.

    From the top of a git repository, it may be in any subfolder.
    A folder with no master is a plain project, unless it holds some of the recipes of a project above it.
    """
    try:
        for root in (folder, folder / SUBFOLDER):
            if has_masters(root):
                return root
        if owner := project_above(folder):
            message = f"{folder} is not a project: it is part of the one in {owner}"
            raise failure("project", message, fix=f"name the project with -C {owner}")
        if _is_marked(folder):
            return folder
        if folder.is_dir():
            return project_below(folder, _is_marked) or folder
    except OSError as error:
        raise failure("project", f"cannot read {error.filename or folder}: {error.strerror}") from None
    fix = "name the project with -C DIR, or start one with: infx init DIR"
    raise failure("project", f"{folder} is not a project: there is no such folder", fix=fix)


def _is_marked(root: Path) -> bool:
    """Whether a folder has masters or settings, and so cannot be just a folder above a project."""
    return (root / SETTINGS).exists() or has_masters(root)


def has_masters(root: Path) -> bool:
    """Whether a folder is the root of a project with masters. Raises `OSError` if that cannot be told."""
    folders = [root / layout.masters for layout in (NATIVE, INFERENCEX)]
    return (root / RUNNERS).exists() or any(
        is_master(path.name) for folder in folders if folder.is_dir() for path in folder.iterdir()
    )


def project_above(path: Path) -> Path | None:
    """The project with masters, if any, that keeps its masters, recipes or fragments at or above `path`."""
    path = path.resolve()
    folders = {
        folder
        for layout in (NATIVE, INFERENCEX)
        for folder in (layout.masters, layout.single_node, layout.multi_node, layout.fragments)
    }
    for root in path.parents:
        if any(path.is_relative_to(root / folder) for folder in folders) and has_masters(root):
            return root
    return None
