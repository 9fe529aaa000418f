"""What the selected jobs use of their project, for the rules that look for what nothing uses."""

from typing import NamedTuple

from ..compile.build import Build
from ..compile.plain.points import PlainPoint


class InUse(NamedTuple):
    keys: set[str]
    """The config keys of the points, and those whose faults may hide some."""
    files: set[str]
    """The masters, recipes, fragments and cluster files."""
    variants: set[tuple[str, str | None]]
    """Each job's recipe file and variant."""
    eval_recipes: set[str]
    """As rows name them."""
    models: set[str]
    model_paths: set[str]
    """`model.path` as it is written."""


def in_use_by(build: Build) -> InUse:
    compositions = {job.composition for job in build.jobs}
    files = {layer.vertex.file for composition in compositions for layer in composition.layers}
    files.update(file for job in build.jobs for cluster in job.clusters for file in cluster.sources)
    for point in build.points:
        files.add(
            point.composition.recipe.file if isinstance(point, PlainPoint) else point.fields.source.file
        )
    return InUse(
        keys={point.config_key for point in build.points} | build.unfinished.unlisted_keys,
        files=files,
        variants={(composition.recipe.file, composition.variant.name) for composition in compositions},
        eval_recipes={name for job in build.jobs if job.row and (name := job.row.read("eval-srt-recipe"))},
        models={str(job.model.plain) for job in build.jobs},
        model_paths={str(job.tree.nearest("model", "path").plain) for job in build.jobs},
    )
