"""From recipe files to named points: one for each recipe, variant and combination of a sweep."""

from __future__ import annotations

import posixpath
import re
from collections import Counter
from collections.abc import Sequence
from hashlib import sha256
from typing import NamedTuple

from ...files.read.files import Reader, whole_file
from ...model import limits
from ...model.diagnostics import (
    Diagnostic,
    collecting,
    errors_in,
    failure,
    fault,
    plural,
    raise_errors,
)
from ...model.globs import file_of_key, key_of_file, selected_keys
from ...model.tree import Node
from ..compose.layers import Composition
from ..graph import Vertex
from ..load.masters import no_such_key
from ..load.recipes import RecipeFile, Variant
from ..load.selectors import OVERRIDE, ZIP
from ..load.sweep import SWEEP, Expansion, SweepPoint
from ..resolve.points import near_ids
from ..workspace import Workspace
from .discovery import candidate_files, holds_recipe, possible_masters
from .points import PlainPoint
from .site import UserSettings

_UNSAFE = re.compile(r"[^A-Za-z0-9_.+=@-]+")
_NAME_CHARACTERS = 200
TOO_MANY_POINTS = fault("limit", f"more than {limits.POINTS:,} jobs")


class Listing(NamedTuple):
    points: list[PlainPoint]
    diagnostics: list[Diagnostic]


class _Expanded(NamedTuple):
    composition: Composition
    sweep: Expansion
    point: SweepPoint


class PlainProject:
    """Lists the points of a plain project. Get it with `workspace.shared(PlainProject)`."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._listings: dict[tuple[str, str | None], Listing] = {}
        self._listed: dict[str, PlainPoint] = {}
        self._scout = Reader(workspace.files, workspace.reader)
        """Reads the files that may be no recipes, which the rules about a project's files must not see."""
        self.site = UserSettings(workspace)

    def select(self, patterns: Sequence[str] = ()) -> Listing:
        """The points of the files whose keys match, or of all. Other files are not parsed."""
        files = {key_of_file(path): path for path in candidate_files(self._workspace)}
        faults = []
        selected: dict[str, None] = {} if patterns else dict.fromkeys(files.values())
        for pattern in patterns:
            matches = [files[key] for key in selected_keys(pattern, files)]
            selected |= dict.fromkeys(matches)
            if not any(listing.points or listing.diagnostics for listing in map(self.listing, matches)):
                faults.append(no_such_key(pattern, files))
        points, diagnostics = self.joined([self.listing(path) for path in selected])
        if not (points or patterns or errors_in(diagnostics)):
            message = "there is no srt-slurm recipe in this folder, and no recipes/*-master.yaml"
            fix = "name the project with -C DIR, or start one with: infx init DIR"
            faults.append(fault("project", message, fix=fix))
        return Listing(points, diagnostics + faults)

    def joined(self, listings: Sequence[Listing]) -> Listing:
        points = list({point.id: point for listing in listings for point in listing.points}.values())
        if len(points) > limits.POINTS:
            return Listing([], [TOO_MANY_POINTS])
        listings = [*listings, *map(self.listing, possible_masters(self._workspace))]
        faults = [diagnostic for listing in listings for diagnostic in listing.diagnostics]
        return Listing(points, self.site.diagnostics + faults)

    def owns(self, point: PlainPoint) -> bool:
        """False for a point of another project, or of this one before an edit."""
        return self._listed.get(point.id) is point

    def find(self, point_id: str) -> PlainPoint:
        """One point by its id, or by its recipe's `path[:selector]` where that gives only one."""
        path = file_of_key(posixpath.dirname(point_id))
        if self._workspace.has_file(path):
            listings = [self.listing(path), self.listing(path, "base")]
            if point_id in self._listed:
                return self._listed[point_id]
            raise_errors(listings[0].diagnostics)
        points = self.select().points
        named = [point for point in points if point_id in (point.reference.value, point.read("name"))]
        if len(named) == 1:
            return named[0]
        candidates = named or [point for point in points if point.config_key == key_of_file(point_id)]
        fix = near_ids(key_of_file(point_id), [point.id for point in candidates or points])
        if candidates:
            raise failure("point", f"{point_id} gives {plural(len(candidates), 'job')}: name one", fix=fix)
        raise failure("point", f"no job has the id {point_id}", fix=fix)

    def listing(self, path: str, only: str | None = None) -> Listing:
        """The points that srtctl makes of a file, or with `only="base"` those of a bundle's base."""
        if (path, only) not in self._listings:
            listing = self._listings[path, only] = Listing([], [])
            with collecting(listing.diagnostics):
                if holds_recipe(self._scout, path, listing.diagnostics):
                    self._workspace.reader.adopt(self._scout, path)
                    self._list(self._workspace.recipes.load(path), only, listing)
        return self._listings[path, only]

    def _list(self, recipe: RecipeFile, only: str | None, listing: Listing) -> None:
        faults = listing.diagnostics
        jobs: list[_Expanded] = []
        for variant in _variants(recipe, only, faults):
            with collecting(faults):
                composition = self._workspace.composer.compose(None, recipe, variant)
                sweep = Expansion(composition.tree)
                jobs += [_Expanded(composition, sweep, swept) for swept in sweep.points()]
                faults += _empty_axes(composition.tree)
            if len(jobs) > limits.POINTS:
                raise failure("limit", f"more than {limits.POINTS:,} jobs", whole_file(recipe.file))

        key = key_of_file(recipe.file)
        taken = [point.id.rpartition("/")[2] for point in self.listing(recipe.file).points] if only else []
        for name, (composition, sweep, swept) in zip(_file_names(jobs, taken), jobs, strict=True):
            point = PlainPoint(key, name, composition, sweep, swept, self.site)
            listing.points.append(point)
            self._listed[point.id] = point
            inputs = composition.tops + [Vertex("cluster", file) for file in self.site.files]
            self._workspace.graph.link(Vertex("point", point.id), inputs)


def _variants(recipe: RecipeFile, only: str | None, faults: list[Diagnostic]) -> list[Variant]:
    """The sound variants. A malformed block is an error, since srtctl then runs none of the file."""
    at = whole_file(recipe.file)
    if not recipe.is_bundle:
        return [] if only else recipe.variants(None, at)
    if only:
        return recipe.variants(only, at)
    if not any(str(key).startswith((OVERRIDE, ZIP)) for key in recipe.root.entries):
        message = "the file has only a base, and srtctl runs no job for that"
        fix = f"select it as {recipe.file}:base, or add an override_ block"
        faults.append(fault("reference", message, recipe.base, fix=fix, severity="warning"))
        return []
    with collecting(faults):
        return recipe.variants(None, at)
    return [variant for selector in recipe.selectors for variant in recipe.variants(selector, at)]


def _empty_axes(tree: Node) -> list[Diagnostic]:
    return [
        fault("recipe", f"sweep.{name} is empty, so srtctl runs no job", axis, severity="warning")
        for name, axis in tree.entries_at(SWEEP).items()
        if not axis.items
    ]


def _file_names(jobs: list[_Expanded], taken: list[str]) -> list[str]:
    """A name for each job of a file: srtctl's, made safe, and told apart from any that it shares."""
    names = [_safe(job.point.tree.read("name", default="unnamed")) for job in jobs]
    counts = Counter(name.lower() for name in names + taken)  # some file systems ignore case
    used = {name.lower() for name in taken}
    distinct = []
    for name, job in zip(names, jobs, strict=True):
        variant = job.composition.variant
        stem = (
            _safe(f"{name}-{variant.suffix or variant.name}")
            if counts[name.lower()] > 1 and variant.name
            else name
        )
        candidate, number = stem, 1
        while candidate.lower() in used:
            number += 1
            candidate = f"{stem}-{number}"
        used.add(candidate.lower())
        distinct.append(candidate)
    return distinct


def _safe(name: object) -> str:
    safe = _UNSAFE.sub("-", str(name)).lstrip(".-").rstrip("-") or "unnamed"
    if len(safe) > _NAME_CHARACTERS:
        return f"{safe[:_NAME_CHARACTERS]}-{sha256(safe.encode()).hexdigest()[:8]}"
    return safe
