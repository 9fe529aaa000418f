"""From a master row to its job: compose the layers, select the variant, and bind what the row owns."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial

from .bind.acceptance import apply_acceptance, engine_with_acceptance
from .bind.binder import bind, row_faults
from .bind.context import Binding
from .bind.overrides import apply_overrides, refuse_lost
from .bind.pins import Pin, computed_pins, fragment_pins, recipe_pins
from .compose.layers import Composition
from .compose.select import Choice, choose
from .diagnostics import CompileError, Diagnostic, collecting, raise_errors, reaching
from .graph import Vertex
from .job import Attempt, Job, Workload
from .load.master_rules import REFERENCES
from .load.parse import Document
from .load.recipes import RecipeFile, split_reference
from .memo import Memo
from .model.cluster import Cluster
from .model.point import RowPoint
from .model.tree import Node, put
from .resolve.runners import candidates, no_cluster, node_size_of
from .topology.nodes import inferencex_count, inferencex_estimate
from .workspace import Workspace


def pins_of(
    workspace: Workspace, row: RowPoint, recipe: RecipeFile, fragments: Iterable[Document]
) -> list[Pin]:
    """The keys that a recipe file and these fragments set, although the row owns them."""
    known, kind = workspace.shared(_pins_by_file), row.kind
    pins = list(known.get((recipe.file, kind), lambda: recipe_pins(recipe, kind)))
    for fragment in fragments:
        pins += known.get((fragment.file, kind), partial(fragment_pins, fragment, kind, workspace.layout))
    return pins


def _pins_by_file(_: Workspace) -> Memo[tuple[str, str], list[Pin]]:
    return Memo()


def completed(workspace: Workspace, row: RowPoint, faults: list[Diagnostic]) -> RowPoint | None:
    """The point with its references resolved and its nodes counted. If that fails, it adds to `faults`."""
    own: list[Diagnostic] = []
    for reference in filter(None, map(row.fields.get, REFERENCES)):
        with collecting(own):
            workspace.recipes.resolve(reference, multinode=row.multinode)
    with collecting(own):
        if not own and row.multinode and not row.fields.get("node-count"):
            row = replace(row, fields=put(row.fields, ["node-count"], _node_count(workspace, row)))
    if own:
        _record_inputs(workspace, row, None)
    faults += reaching(own, row.id)
    return None if own else row


def _node_count(workspace: Workspace, row: RowPoint) -> Node:
    """As InferenceX: a schema 2 recipe is counted, but for a zip variant; any other is estimated."""
    recipe, (variant,) = workspace.recipes.resolve(row.reference, multinode=True)
    composition = workspace.composer.compose(row, recipe, variant)
    unselected = recipe.is_bundle and ":" not in row.reference.value
    if (
        composition.view.layout != 2
        or variant.is_zip
        or unselected
        or row.fields.get("prefill", "gpus-per-worker")
    ):
        sizes = partial(node_size_of, workspace.clusters)
        return row.fields.giving(inferencex_estimate(row, sizes, composition.view))
    choice = choose(row, candidates(row, workspace.clusters), [composition])
    try:  # a fault elsewhere in the recipe is for binding to report; it may know the cluster
        return choice.view.tree.nearest("roles").giving(inferencex_count(choice.view))
    except CompileError:
        raise_errors(choice.faults)
        raise


def idle_faults(workspace: Workspace, row: RowPoint) -> Iterator[Diagnostic]:
    """Faults in the point's eval recipe and unselected variants. Only pins are errors."""
    for reference in filter(None, map(row.fields.get, REFERENCES)):
        recipe = workspace.recipes.load(split_reference(reference.value)[0])
        fragments, faults = workspace.composer.named_fragments(recipe)
        yield from (replace(fault, severity="warning") for fault in faults)
        yield from (pin.diagnostic(row) for pin in pins_of(workspace, row, recipe, fragments))


def row_job(workspace: Workspace, row: RowPoint, cluster: str | None, overrides: Sequence[str]) -> Attempt:
    """Compose, select and bind. A pin may be the cause of a later fault, so it is reported beside any."""
    job, faults = None, list(row_faults(row))
    with collecting(faults):
        raise_errors(faults)
        recipe, variants = workspace.recipes.resolve(row.reference, multinode=row.multinode)
        compositions: list[Composition] = []
        with collecting(faults):
            compositions = [workspace.composer.compose(row, recipe, variant) for variant in variants]
        fragments = dict.fromkeys(part for composition in compositions for part in composition.fragments)
        faults += [pin.diagnostic(row) for pin in pins_of(workspace, row, recipe, fragments)]
        faults += [*recipe.warnings, *(repeat.diagnostic() for part in fragments for repeat in part.repeats)]
        if compositions:
            clusters = candidates(row, workspace.clusters, cluster)
            choice = choose(row, clusters, compositions, workspace.catalog.synonyms(row.image.value))
            raise_errors(choice.faults)
            if choice.composition.varies:
                faults += [pin.diagnostic(row) for pin in computed_pins(choice.view.tree, row.kind)]
            job = _bound(workspace, row, clusters, choice, overrides)
    _record_inputs(workspace, row, job)
    return Attempt(job, faults)


def _bound(
    workspace: Workspace, row: RowPoint, clusters: list[Cluster], choice: Choice, overrides: Sequence[str]
) -> Job:
    cluster = clusters[0] if len(clusters) == 1 else None
    if cluster is None and (row.power or row.kind == "MA"):
        need = "power: true" if row.power else "a multi-node AgentX point"
        raise no_cluster(row.runner, workspace.clusters, need)
    composition, view = choice.composition, choice.view
    if overrides:
        view = view.over(apply_overrides(view.tree, overrides, row.kind))
    tree = bind(Binding(row, cluster, view))

    length, curves = None, workspace.curves
    if curves.names and (engine := engine_with_acceptance(row)):
        view = view.over(tree)
        length = curves.forced_length(row, view, workspace.settings.read("curves", default=[]))
        tree = apply_acceptance(view, engine, length)
        if overrides:
            refuse_lost(view.tree, tree, "golden acceptance")
    template = apply_overrides(composition.tree, overrides, row.kind)
    return Job(
        workspace, row, composition, tree, template, row.model, row.image, _workload(row), clusters, length
    )


def _workload(row: RowPoint) -> Workload | None:
    if row.is_eval:
        return None
    conc = row.fields["conc"]
    return Workload(row.agentic, row.fields.get("isl"), row.fields.get("osl"), conc.items or [conc])


def _record_inputs(workspace: Workspace, row: RowPoint, job: Job | None) -> None:
    """Add the point to the graph. One that failed depends on every file that may have made it fail."""
    if not row.from_master:
        return
    inputs = [Vertex("master", row.fields.source.file)]
    if job:
        inputs += job.composition.tops
        inputs += [Vertex("cluster", file) for cluster in job.clusters for file in cluster.sources]
        inputs += [Vertex("curve", job.acceptance.source.file)] if job.acceptance else []
    else:
        inputs += workspace.composer.possible_inputs(row)
        inputs += [Vertex("cluster", file) for file in workspace.clusters.files]
        inputs += [Vertex("curve", file) for file in workspace.curves.files if row.agentic]
    if reference := row.read("eval-srt-recipe"):
        inputs.append(Vertex("recipe", split_reference(reference)[0]))
    workspace.graph.link(Vertex("point", row.id), inputs)
