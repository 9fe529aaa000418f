"""What a job asks of sbatch, and what would make sbatch refuse it or do something else."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from itertools import combinations

from ...model.diagnostics import Diagnostic, fault, see
from ...model.tree import Node
from .facts import LAUNCH

RULE = "sbatch-directive"


def directives_of(recipe: Node, settings: Node) -> dict[str, Node]:
    """The options that srtctl adds to a job's script: those of its `srtslurm.yaml`, then the recipe's."""
    return settings.entries_at("default_sbatch_directives") | recipe.entries_at("sbatch_directives")


def directive_faults(directives: Mapping[str, Node]) -> Iterator[Diagnostic]:
    sbatch = LAUNCH.content.sbatch
    for name, node in directives.items():
        if reason := sbatch.unsupported.get(name):
            yield fault(RULE, f"a job cannot have the directive {name}: {reason}", node, key=True)
        elif rivals := [other for other in rivals_of(name) if other in sbatch.always_written]:
            message = f"sbatch refuses {name} beside {rivals[0]}, which srtctl gives every job"
            yield fault(RULE, message, node, key=True)
    for first, second in combinations(directives, 2):
        if second in rivals_of(first):
            message = f"sbatch refuses {second} beside {first}, and the job gets both"
            yield fault(RULE, message, directives[second], key=True, related=[see(first, directives[first])])


def rivals_of(option: str) -> list[str]:
    """The options that sbatch refuses beside this one."""
    groups = [group for group in LAUNCH.content.sbatch.exclusive if option in group]
    return [other for group in groups for other in group if other != option]


def overriding_variables(recipe: Node, settings: Node) -> list[str]:
    """The variables with which sbatch would set aside something that the job states.

    A variable beats a line of the job's script. One for an option that the job leaves open is meant.
    """
    sbatch = LAUNCH.content.sbatch
    stated = [*sbatch.always_meant, *directives_of(recipe, settings)]
    for option in ("account", "partition"):
        if recipe.read("slurm", option) or settings.read(f"default_{option}"):
            stated.append(option)
    if settings.get("use_exclusive_sbatch_directive"):
        stated.append("exclusive")
    if settings.read("use_gpus_per_node_directive", default=True) or {*sbatch.gpus} & {*stated}:
        stated += sbatch.gpus
    options = [*stated, *(rival for option in stated for rival in rivals_of(option))]
    return sorted({name for option in options for name in sbatch.variables.get(option, ())})
