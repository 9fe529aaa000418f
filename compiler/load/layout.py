"""Where a project keeps its files. Nothing past the loader knows which layout it has."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from ..diagnostics import failure
from .files import Files

RUNNERS = "configs/runners.yaml"
SUBFOLDER = "inferencex-e2e"
CLUSTERS = "clusters"
SETTINGS = "infx.yaml"
CHANGELOG = "perf-changelog.yaml"
TELEMETRY = "telemetry-dcgm"
LANES = {"SF": "fixed-sequence-single", "MF": "fixed-sequence-multi", "SA": "agentic", "MA": "agentic"}
"""The shared fragment under each kind of point."""


@dataclass(frozen=True)
class Layout:
    masters: str
    single_node: str
    multi_node: str
    fragments: str
    acceptance: str
    runners: str | None

    def recipes(self, *, multinode: bool) -> str:
        return self.multi_node if multinode else self.single_node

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
    return path.endswith("-master.yaml")


def layout_in(files: Files, *, runners_given: bool = False) -> Layout:
    """The layout of a project's files. With `runners_given`, its `runners.yaml` may lie elsewhere."""
    configs = files.names(INFERENCEX.masters)
    return INFERENCEX if RUNNERS in configs or (runners_given and any(map(is_master, configs))) else NATIVE


def find_root(folder: Path) -> Path:
    """The project in `folder`: the folder itself, or its `inferencex-e2e` child."""
    try:
        for root in (folder, folder / SUBFOLDER):
            if (root / RUNNERS).exists() or any(
                any((root / layout.masters).glob("*-master.yaml")) for layout in (NATIVE, INFERENCEX)
            ):
                return root
        if (folder / NATIVE.masters).is_dir():
            return folder
    except OSError as error:
        raise failure("project", f"cannot read {folder}: {error.strerror}") from None
    raise failure(
        "project",
        f"{folder} is not a project: it has neither recipes/*-master.yaml nor {RUNNERS}",
        fix="name the project with -C DIR, or start one with: infx init DIR",
    )
