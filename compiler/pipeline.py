"""The stages in order: load, resolve, compose, bind, validate. Everything else is a view of their result."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from typing import NamedTuple

from .bind.acceptance import Curves, apply_acceptance, engine_with_acceptance
from .bind.binder import bind, row_faults
from .bind.binding import Binding
from .bind.overrides import apply_overrides, refuse_lost
from .bind.pins import Pin, computed_pins, fragment_pins, recipe_pins
from .compiled import Compiled
from .compose.layers import Composer
from .compose.select import Choice, choose
from .diagnostics import (
    CompileError,
    Diagnostic,
    collate,
    collecting,
    errors_in,
    failure,
    raise_errors,
    reaching,
)
from .load.clusters import Clusters
from .load.files import Files, Folder, Reader
from .load.layout import INFERENCEX, NATIVE, RUNNERS, find_root, is_master
from .load.master_rules import REFERENCES
from .load.masters import Masters
from .load.parse import Document
from .load.recipes import RecipeFile, Recipes, split_reference
from .load.schema import Checker
from .load.settings import load_settings
from .memo import Memo
from .model.cluster import Cluster, node_size
from .model.point import Point
from .model.recipe import Recipe
from .model.tree import Node
from .resolve.graph import Graph, Vertex
from .resolve.placement import candidates, counted_nodes, estimated_nodes, no_cluster
from .resolve.points import Resolved, Resolver
from .validate.recipe import validate

Progress = Callable[[Sequence[Point]], Iterable[Point]]
"""Wraps the points as they are compiled, to show how far a run is."""


class Attempt(NamedTuple):
    compiled: Compiled | None
    """There may be one in spite of errors, as long as it is a recipe that srtctl would load."""
    diagnostics: list[Diagnostic]


class Build(NamedTuple):
    points: list[Point]
    """The selected points, whether or not they compile."""
    compiled: list[Compiled]
    diagnostics: list[Diagnostic]

    @property
    def failed(self) -> bool:
        return bool(errors_in(self.diagnostics))


class Pipeline:
    """One project at one moment. It reads a file when first needed, and never again. Not thread-safe.

    With `sibling`, another revision of the same project, files that are equal are parsed and checked once.
    """

    def __init__(
        self,
        files: Files,
        master_paths: Sequence[str] = (),
        runners_path: str | None = None,
        sibling: Pipeline | None = None,
    ) -> None:
        self.master_paths = master_paths
        self.runners_path = runners_path
        self.reader: Reader = Reader(files, sibling.reader if sibling else None)
        self.checker: Checker = sibling.checker if sibling else Checker()
        configs = files.names(INFERENCEX.masters)
        is_inferencex = RUNNERS in configs or (runners_path is not None and any(map(is_master, configs)))
        self.layout = INFERENCEX if is_inferencex else NATIVE
        self.clusters = Clusters(self.reader, self.checker, runners_path or self.layout.runners)
        self.recipes = Recipes(self.reader)
        self.curves = Curves(self.reader, self.layout.acceptance)
        self.graph = Graph()
        self.composer = Composer(self.reader, self.layout, self.graph)
        self._settings: Memo[None, Node] = Memo()
        self._pins: Memo[tuple[str, str], list[Pin]] = Memo()

    def revised(self, files: Files) -> Pipeline:
        """The same project and options over another revision of its files."""
        return Pipeline(files, self.master_paths, self.runners_path, sibling=self)

    @property
    def settings(self) -> Node:
        return self._settings.get(None, lambda: load_settings(self.reader, self.checker))

    @cached_property
    def masters(self) -> Masters:
        paths = self.master_paths or list(filter(is_master, self.reader.files.names(self.layout.masters)))
        if not paths:
            raise failure("project", f"the project has no {self.layout.masters}/*-master.yaml")
        return Masters(self.reader, self.checker, paths)

    @cached_property
    def _resolver(self) -> Resolver:
        return Resolver(self.masters, self.layout, self.clusters, self.recipes, self._count_nodes)

    def resolve(self, patterns: Sequence[str] = ()) -> Resolved:
        named, found = self._resolver.select(patterns)
        return Resolved([point for each in named if (point := self._resolver.complete(each, found))], found)

    def find(self, point_id: str) -> Point:
        return self._resolver.find(point_id)

    def build(self, patterns: Sequence[str] = (), progress: Progress = iter) -> Build:
        """Compile the points of the matching entries, going on past every fault."""
        points, found = self._resolver.select(patterns)
        with collecting(found):
            _ = self.settings
        compiled: list[Compiled] = []
        for each in progress(points):
            if point := self._resolver.complete(each, found):
                attempt = self.attempt(point)
                found += attempt.diagnostics + reaching(self._idle_faults(point), point.id)
                compiled += filter(None, [attempt.compiled])
        # What one point only warns of may stop another, and is then reported once, as the error.
        errors = {(e.file, e.line, e.column, e.message) for e in errors_in(found)}
        found = [
            e for e in found if e.severity == "error" or (e.file, e.line, e.column, e.message) not in errors
        ]
        return Build(points, compiled, collate(found))

    def attempt(self, point: Point, cluster: str | None = None, overrides: Sequence[str] = ()) -> Attempt:
        found = list(row_faults(point))
        compiled = None
        with collecting(found):
            raise_errors(found)
            compiled = self._compile(point, cluster, overrides, found)
        return Attempt(compiled, reaching(found, point.id))

    def pins(self, point: Point, recipe: RecipeFile, fragments: Iterable[Document]) -> list[Pin]:
        kind = point.kind
        found = self._pins.get((recipe.file, kind), lambda: recipe_pins(recipe, kind))
        for each in fragments:
            found = found + self._pins.get((each.file, kind), partial(fragment_pins, each, kind, self.layout))
        return found

    def _idle_faults(self, point: Point) -> Iterator[Diagnostic]:
        """Faults in the point's eval recipe and unselected variants. Only pins are errors."""
        for reference in filter(None, map(point.fields.get, REFERENCES)):
            recipe = self.recipes.load(split_reference(reference.value)[0])
            fragments, faults = self.composer.named_fragments(recipe)
            yield from (replace(each, severity="warning") for each in faults)
            yield from (pin.diagnostic(point) for pin in self.pins(point, recipe, fragments))

    def _compile(
        self, point: Point, chosen: str | None, overrides: Sequence[str], found: list[Diagnostic]
    ) -> Compiled:
        recipe, variants = self.recipes.resolve(point.fields["srt-recipe"], multinode=point.multinode)
        compositions = []
        try:
            compositions = [self.composer.compose(point, recipe, variant) for variant in variants]
        finally:  # a pin may be the cause of a later fault, so it is reported beside any
            fragments = dict.fromkeys(each for composition in compositions for each in composition.fragments)
            found += [pin.diagnostic(point) for pin in self.pins(point, recipe, fragments)]
            found += [
                *recipe.warnings,
                *(repeat.diagnostic() for each in fragments for repeat in each.repeats),
            ]

        clusters = candidates(point, self.clusters, chosen)
        choice = choose(point, clusters, compositions)
        raise_errors(choice.faults)
        if choice.composition.varies:
            found += [pin.diagnostic(point) for pin in computed_pins(choice.view.tree, point.kind)]
        compiled = self._bind(point, clusters, choice, overrides)
        raise_errors(validate(compiled.recipe, self.checker, self.settings.read("allow-keys", default=())))
        self._record(compiled)
        return compiled

    def _bind(
        self, point: Point, clusters: list[Cluster], choice: Choice, overrides: Sequence[str]
    ) -> Compiled:
        cluster = clusters[0] if len(clusters) == 1 else None
        if cluster is None and (point.power or point.kind == "MA"):
            need = "power: true" if point.power else "a multi-node AgentX point"
            raise no_cluster(point.fields.get("runner"), self.clusters, need)
        composition, view = choice.composition, choice.view
        if overrides:
            view = Recipe(apply_overrides(view.tree, overrides, point.kind))
        gpus_per_node = node_size(clusters)
        view = Recipe(bind(Binding(point, cluster, view)), gpus_per_node)

        length = None
        if self.curves.names and (engine := engine_with_acceptance(point)):
            length = self.curves.forced_length(point, view, self.settings.read("curves", default=[]))
            unforced, view = view, Recipe(apply_acceptance(view, engine, length), gpus_per_node)
            if overrides:
                refuse_lost(unforced.tree, view.tree, "golden acceptance")
        template = apply_overrides(composition.tree, overrides, point.kind)
        return Compiled(point, clusters, composition, view, template, length)

    def _record(self, compiled: Compiled) -> None:
        """Add the point to the graph."""
        point, length = compiled.point, compiled.acceptance
        if point.fields.layer == "master":
            inputs = [Vertex("master", point.fields.source.file), *compiled.composition.tops]
            inputs += [Vertex("cluster", file) for cluster in compiled.clusters for file in cluster.sources]
            inputs += [Vertex("curve", length.source.file)] if length else []
            if reference := point.read("eval-srt-recipe"):
                inputs.append(Vertex("recipe", split_reference(reference)[0]))
            self.graph.link(Vertex("point", point.id), inputs)

    def _count_nodes(self, point: Point) -> Node:
        """As InferenceX: a schema 2 recipe is counted, but for a zip variant; any other is estimated."""
        recipe, (variant,) = self.recipes.resolve(point.fields["srt-recipe"], multinode=True)
        composition = self.composer.compose(point, recipe, variant)
        unselected = recipe.is_bundle and ":" not in point.read("srt-recipe")
        if (
            composition.view.layout != 2
            or variant.is_zip
            or unselected
            or point.fields.get("prefill", "gpus-per-worker")
        ):
            return point.fields.giving(estimated_nodes(point, self.clusters, composition.view))
        choice = choose(point, candidates(point, self.clusters), [composition])
        try:  # a fault elsewhere in the recipe is for binding to report; it may know the cluster
            return choice.view.tree.nearest("roles").giving(counted_nodes(choice.view))
        except CompileError:
            raise_errors(choice.faults)
            raise


def open_folder(
    folder: str | os.PathLike[str],
    config_files: Iterable[str | os.PathLike[str]] = (),
    runner_config: str | os.PathLike[str] | None = None,
) -> tuple[Path, Pipeline]:
    """The root of the project in a folder, and its pipeline. Named files may lie outside it."""
    root = Path(os.path.realpath(find_root(Path(folder))))

    def relative(path: str | os.PathLike[str]) -> str:
        found = root / path if (root / path).exists() else Path(path)
        return os.path.relpath(Path(os.path.realpath(found.parent), found.name), root)

    masters = list(dict.fromkeys(map(relative, config_files)))
    runners = None if runner_config is None else relative(runner_config)
    return root, Pipeline(Folder(root, frozenset(filter(None, [*masters, runners]))), masters, runners)
