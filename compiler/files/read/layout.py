"""Where a project keeps its files, in each of the two layouts."""

from typing import NamedTuple

from .files import Files

RUNNERS = "configs/runners.yaml"
SUBFOLDER = "inferencex-e2e"
CLUSTERS = "clusters"
REFUSALS = "refusals"
RUN_RECORDS = "catalog/runs"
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


class Layout(NamedTuple):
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
