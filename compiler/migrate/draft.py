"""A project that exists only in memory, and compiling one entry of a project."""

from __future__ import annotations

import posixpath
from collections.abc import Mapping

from ..compiled import Compiled
from ..diagnostics import raise_errors
from ..load.files import is_yaml
from ..model.point import Point
from ..pipeline import Pipeline
from ..resolve.points import eval_only

Jobs = list[dict[str, Compiled]]
"""For each point of an entry, what its `srt-recipe` and any `eval-srt-recipe` compile to."""


class Draft:
    """`Files` over a mapping of paths to text."""

    def __init__(self, contents: Mapping[str, str]) -> None:
        self._contents = contents

    def read(self, path: str) -> bytes | None:
        return self._contents[path].encode() if path in self._contents else None

    def names(self, folder: str, *, recursive: bool = False) -> list[str]:
        return sorted(
            path
            for path in self._contents
            if (path.startswith(f"{folder}/") if recursive else posixpath.dirname(path) == folder)
            and is_yaml(posixpath.basename(path))
        )


def compile_entry(pipeline: Pipeline, key: str) -> Jobs:
    """Raises `CompileError` for the faults of this entry, and not for those of others."""
    masters = pipeline.masters
    raise_errors(masters.faults(key))
    others = {*masters.diagnostics, *(each for other in masters.entries for each in masters.faults(other))}
    build = pipeline.build([key])
    raise_errors(each for each in build.diagnostics if each not in others)
    own = [each for each in build.compiled if each.point.config_key == key]
    return [{"srt-recipe": each, **_evaluation(pipeline, each.point)} for each in own]


def _evaluation(pipeline: Pipeline, point: Point) -> dict[str, Compiled]:
    evaluated = eval_only(point)
    if evaluated is None:
        return {}
    compiled, found = pipeline.attempt(evaluated)
    raise_errors(found)
    assert compiled is not None
    return {"eval-srt-recipe": compiled}
