"""What `data/launch.yaml` holds."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ...data import DataFile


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
