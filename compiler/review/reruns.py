"""Which changes may move a result, and so need a new run."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..compile.load.recipes import split_reference
from ..compile.workspace import Workspace
from ..model.point import key_of
from ..model.tree import KeyPath, Node, put
from ..model.values import same
from .diff import EVAL, Diff, Group
from .sides import MATRIX, Version
from .site_changes import SITE

_NOT_MEASURED: tuple[KeyPath, ...] = (
    # What moving or renaming a recipe changes.
    *((MATRIX, field) for field in ("srt-recipe", "eval-srt-recipe", "name")),
    ("variant",),
    ("name",),
    # An eval job measures no throughput.
    (EVAL,),
    # What a site says of who pays for a job, where it queues, how long it may take and where its files go.
    *((SITE, f"default_{key}") for key in ("account", "partition", "time_limit", "health_check")),
    *((SITE, key) for key in ("cluster", "output_dir", "preflight")),
    (SITE, "default_sbatch_directives", "exclude"),
)
"""The starts of the paths that change no result. Any other may, even one that infx does not know."""
_CONCURRENCIES = {(MATRIX, "conc"), ("benchmark", "concurrencies")}


class Rerun(NamedTuple):
    """A point, or a whole scenario that infx does not compile, whose result may have changed."""

    key: str
    scenario: str
    id: str | None
    extends: bool = False
    """Whether it only adds concurrencies to a curve of the base, on the same image."""


def is_measured(path: KeyPath) -> bool:
    return not any(path[: len(start)] == start for start in _NOT_MEASURED)


def point_reruns(diff: Diff) -> Iterator[Rerun]:
    """The points that need a run. One that could not be compared is among them."""
    groups: dict[str, list[Group]] = defaultdict(list)
    for group in diff.groups:
        for id in group.points if is_measured(group.path) else ():
            groups[id].append(group)
    curves = {(version.curve, version.matrix.read("image")) for version in diff.old.versions.values()}
    unverified = {*diff.not_compared, *(id for fault in diff.site_faults for id in fault.points)}
    added = set(diff.added) - diff.renamed.keys()

    for id, version in diff.new.versions.items():
        rerun = Rerun(version.key, version.scenario, id)
        earlier = diff.old.versions.get(diff.renamed.get(id, id))
        if id in unverified or any(group.path not in _CONCURRENCIES for group in groups[id]):
            yield rerun
        elif id in added or earlier is None or earlier.key != version.key:
            yield rerun._replace(extends=(version.curve, version.matrix.read("image")) in curves)
        elif groups[id] and _concurrencies(version) - _concurrencies(earlier):
            yield rerun._replace(extends=True)


def dropped_points(diff: Diff) -> Iterator[Version]:
    """The base's points that are gone, or have lost a concurrency."""
    successors = {old_id: new_id for new_id, old_id in diff.renamed.items()}
    removed = set(diff.removed)
    for id, earlier in diff.old.versions.items():
        later = diff.new.versions.get(successors.get(id, id))
        if _concurrencies(earlier) - _concurrencies(later) if later else id in removed:
            yield earlier


def _concurrencies(version: Version) -> set[int]:
    conc = version.matrix.read("conc", default=[])
    return set(conc) if isinstance(conc, list) else {conc}


def skipped_reruns(diff: Diff, patterns: Sequence[str]) -> Iterator[Rerun]:
    """The edited scenarios that infx passes over, such as video ones. They are compared as written."""
    old, new = diff.old.workspace, diff.new.workspace
    if old is None or new is None or old.is_plain or new.is_plain:
        return
    compiled = {(version.key, version.scenario) for version in diff.new.versions.values()}
    failed = {*map(key_of, diff.new.failed_ids), *diff.new.failed_keys}
    for key in new.masters.matching(patterns):
        for scenario, listed in new.masters.entries[key].entries_at("scenarios").items():
            if listed.items and key not in failed and (key, scenario) not in compiled:
                before, after = (_as_written(workspace, key, scenario) for workspace in (old, new))
                if not same(before, after):
                    yield Rerun(key, scenario, None)


def _as_written(workspace: Workspace, key: str, scenario: str) -> object:
    """An entry with only one of its scenarios, and the recipes that this names."""
    entry = workspace.masters.entries.get(key)
    listed = entry.get("scenarios", scenario) if entry else None
    if entry is None or listed is None:
        return None
    folder = workspace.layout.recipes(multinode=bool(entry.read("multinode")))
    references = {str(node.value) for path, node in listed.walk() if path[-1:] == ("srt-recipe",)}
    files = [
        f"{folder}/{entry.read('srt-recipe-dir')}/{split_reference(name)[0]}" for name in sorted(references)
    ]
    recipes: list[Node] = [
        document.root for file in files if (document := workspace.reader.load(file, "recipe"))
    ]
    return [put(entry, ["scenarios"], listed).plain, *(recipe.plain for recipe in recipes)]
