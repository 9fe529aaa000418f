"""The names in a launch, and what `data/launch.yaml` holds. Reading a run needs these, and no compiler."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ...data import DataFile

RECIPE, SCRIPT = "recipe.yaml", "submit.sh"
WORKSPACE = "/infmax-workspace"
"""Where a container has the project."""
NEEDS_NEWER = "a recipe with schema: 2 needs srtctl 2.x; an older one calls schema an unknown field"
"""The script cannot see why srtctl failed. With --json its caller can, so it leaves this to the caller."""


def is_from_older_srtctl(error: str) -> bool:
    """Whether an error of srtctl's is its refusal of a recipe's `schema` key."""
    return "'schema': ['Unknown field" in error


class JobFile(NamedTuple):
    data: bytes
    mode: int = 0o666
    """Before the umask."""


class Sbatch(NamedTuple):
    exclusive: Sequence[Sequence[str]]
    unsupported: Mapping[str, str]
    always_written: Sequence[str]
    always_meant: Sequence[str]
    gpus: Sequence[str]
    variables: Mapping[str, Sequence[str]]
    cluster_variables: Sequence[str]


class Evals(NamedTuple):
    lengths: list[int]
    min_conc: int
    default: dict[str, str]
    vendors: Mapping[str, dict[str, str]]


class LaunchFacts(NamedTuple):
    sbatch: Sbatch
    unaliased_images: Sequence[Sequence[str]]
    eval_context: Mapping[str, Sequence[str]]
    evals: Evals


LAUNCH = DataFile("launch", LaunchFacts)
