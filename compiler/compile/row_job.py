"""From a master row to its job: compose the layers, select the variant, and bind what the row owns."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial, reduce

from ..files.read.layout import SETTINGS
from ..files.read.parse import Document
from ..model.cluster import Cluster, node_size, sole_cluster
from ..model.diagnostics import CompileError, Diagnostic, collecting, failure, raise_errors, reaching
from ..model.memo import Memo
from ..model.point import RowPoint
from ..model.recipe import Recipe
from ..model.topology.nodes import inferencex_count, inferencex_estimate
from ..model.tree import Node, drop, put
from .bind.acceptance import force_golden
from .bind.binder import bind, bind_candidate, row_faults
from .bind.context import Binding
from .bind.mislabels import refuse_mislabels
from .bind.overrides import apply_overrides, refuse_lost
from .bind.own_keys import removed_paths, removes
from .bind.ownership import Owned, project_keys
from .bind.pins import Pin, computed_pins, fragment_pins, recipe_pins
from .bind.power import telemetry_fragment
from .compose.select import EvaluatedVariant, Variants, choose
from .graph import Vertex
from .job import Attempt, Job, Workload
from .load.master_rules import REFERENCES
from .load.recipes import RecipeFile, Variant, split_reference
from .load.sweep import SWEEP
from .resolve.runners import candidates, no_cluster, node_size_of
from .resolve.video import VideoPoint
from .workspace import Workspace


def pins_of(
    workspace: Workspace, row: RowPoint, recipe: RecipeFile, fragments: Iterable[Document]
) -> list[Pin]:
    """The keys that a recipe file and these fragments set, although the row owns them."""
    cache, own_keys = workspace.shared(_pins_by_file), project_keys(row)
    find = partial(recipe_pins, recipe, row.kind, row.edition, own_keys)
    pins = list(cache.get((recipe.file, row.kind, own_keys), find))
    for fragment in fragments:
        find = partial(fragment_pins, fragment, row, workspace.layout)
        pins += cache.get((fragment.file, row.kind, own_keys), find)
    return pins


def _pins_by_file(_: Workspace) -> Memo[tuple[str, str, tuple[Owned, ...]], list[Pin]]:
    return Memo()


def read_recipes(workspace: Workspace, row: RowPoint) -> None:
    """Parse the point's recipe files ahead of their use. `completed` reports one that cannot be read."""
    for reference in _references(row):
        with suppress(CompileError):
            workspace.recipes.load(split_reference(reference.value)[0], reference)


def completed(workspace: Workspace, row: RowPoint, faults: list[Diagnostic]) -> RowPoint | None:
    """Check that the point's recipes exist, and give a multi-node point its `node-count`.

    If either fails, the faults are added to `faults` and the result is None.
    """
    own_faults: list[Diagnostic] = []
    for reference in _references(row):
        with collecting(own_faults):
            workspace.recipes.resolve(reference, multinode=row.multinode)
    with collecting(own_faults):
        if not own_faults and row.multinode and not row.fields.get("node-count"):
            row = replace(row, fields=put(row.fields, ["node-count"], _node_count(workspace, row)))
    if own_faults:
        _record_inputs(workspace, row, None)
    faults += reaching(own_faults, row.id)
    return None if own_faults else row


def _references(row: RowPoint) -> list[Node]:
    """The fields that name the point's recipe and, if it has one, its eval recipe."""
    return [row.fields[field] for field in REFERENCES if field in row.fields.entries]


def listed_videos(
    workspace: Workspace, patterns: Sequence[str], faults: list[Diagnostic]
) -> list[VideoPoint]:
    """The video points of the matching entries. One whose recipe is missing goes to `faults` instead."""
    points = []
    for point in workspace.resolver.video_points(patterns):
        recipe = Vertex("recipe", split_reference(point.reference.value)[0])
        workspace.graph.link(Vertex("point", point.id), [Vertex("master", point.fields.source.file), recipe])
        with collecting(faults):
            workspace.recipes.resolve(point.reference, multinode=False)
            points.append(point)
    return points


def _node_count(workspace: Workspace, row: RowPoint) -> Node:
    """The `node-count` that InferenceX gives a multi-node point.

    InferenceX counts the nodes of a schema 2 recipe, and estimates those of any other from the row. Edition 1
    also estimates for a zip variant, a bundle named without a selector, and a row with `gpus-per-worker`.
    """
    recipe, (variant,) = workspace.recipes.resolve(row.reference, multinode=True)
    composition = workspace.composer.compose(row, recipe, variant)
    lacks_selector = recipe.is_bundle and ":" not in row.reference.value
    is_hard_to_count = variant.is_zip or lacks_selector or row.fields.get("prefill", "gpus-per-worker")
    if composition.view.schema != 2 or (is_hard_to_count and not row.edition.sizes_from_row):
        sizes = partial(node_size_of, workspace.clusters)
        return row.fields.giving(inferencex_estimate(row, sizes, composition.view))
    choice = _choose(workspace, row, candidates(row, workspace.clusters), Variants([composition]))
    # Other faults are raised only if the count fails, since binding may be given a cluster that cures them.
    try:
        return choice.view.tree.nearest("roles").giving(inferencex_count(choice.view))
    except CompileError:
        raise_errors(choice.faults)
        raise


def idle_faults(workspace: Workspace, row: RowPoint) -> Iterator[Diagnostic]:
    """Report faults in what the point's job does not run: its eval recipe and the unselected variants.

    Pins are errors, and the rest are warnings.
    """
    for reference in _references(row):
        recipe = workspace.recipes.load(split_reference(reference.value)[0])
        fragments, faults = workspace.composer.named_fragments(recipe)
        yield from (replace(fault, severity="warning") for fault in faults)
        yield from (pin.diagnostic(row) for pin in pins_of(workspace, row, recipe, fragments))


def row_job(workspace: Workspace, row: RowPoint, cluster: str | None, overrides: Sequence[str]) -> Attempt:
    """Compile one point: compose its recipe's variants, choose one, and bind the row's keys into it.

    A pin may be the cause of a later fault, so pins are reported even when another step fails.
    """
    job, faults = None, list(row_faults(row))
    with collecting(faults):
        raise_errors(faults)
        recipe, named = workspace.recipes.resolve(row.reference, multinode=row.multinode)
        variants = Variants([])
        with collecting(faults):
            clusters = candidates(row, workspace.clusters, cluster)
            row = _with_telemetry(workspace, row, clusters)
            variants = _composed(workspace, row, recipe, named)
        fragments = variants.fragments
        faults += [pin.diagnostic(row) for pin in pins_of(workspace, row, recipe, fragments)]
        faults += [*recipe.warnings, *(repeat.diagnostic() for part in fragments for repeat in part.repeats)]
        if variants.compositions:
            if all(SWEEP in each.tree.entries for each in variants.compositions):
                _refuse_sweep(variants.compositions[0].tree)  # its placeholders may keep any from agreeing
            choice = _choose(workspace, row, clusters, variants)
            raise_errors(choice.faults)
            if choice.composition.varies:
                faults += [pin.diagnostic(row) for pin in computed_pins(choice.evaluated, row)]
            job = _bound(workspace, row, clusters, choice, overrides)
    _record_inputs(workspace, row, job)
    return Attempt(job, faults)


def _composed(workspace: Workspace, row: RowPoint, recipe: RecipeFile, named: list[Variant]) -> Variants:
    """The variants that the row's reference names. Points that share a reference share the work."""
    cache = workspace.shared(_variants_by_reference)
    key = (row.kind, row.telemetry.value if row.telemetry else None, row.reference.value)
    if key not in cache:
        compositions = [workspace.composer.compose(row, recipe, variant) for variant in named]
        cache[key] = Variants(compositions, row.edition.labels)
    return cache[key]


def _variants_by_reference(_: Workspace) -> dict[tuple[str, str | None, str], Variants]:
    return {}


def _with_telemetry(workspace: Workspace, row: RowPoint, clusters: list[Cluster]) -> RowPoint:
    """The point with the telemetry fragment that goes under its recipe, which depends on the cluster."""

    def has_dedicated_infra() -> bool:
        recipe, (variant,) = workspace.recipes.resolve(row.reference, multinode=True)
        composition = workspace.composer.compose(replace(row, telemetry=None), recipe, variant)
        return "infra" in _choose(workspace, row, clusters, Variants([composition])).view.dedicated

    telemetry = telemetry_fragment(row, sole_cluster(clusters), has_dedicated_infra)
    return row if telemetry is row.telemetry else replace(row, telemetry=telemetry)


def _choose(
    workspace: Workspace, row: RowPoint, clusters: list[Cluster], variants: Variants
) -> EvaluatedVariant:
    """The row's variant. Each candidate gets the row's sizes first, and is read as its engine reads it."""

    def candidate(tree: Node) -> Recipe:
        recipe = Recipe(tree, node_size(clusters), workspace.catalog.synonyms(row.image.value))
        return bind_candidate(Binding(row, clusters, recipe))

    return choose(row, clusters, variants, candidate)


def _need_for_one_cluster(row: RowPoint) -> str | None:
    """Why the point cannot be bound without knowing its cluster, if it cannot."""
    if row.power:
        return "power: true"
    if row.kind == "MA":
        return "a multi-node AgentX job"
    if row.read("cpu-power"):
        return "cpu-power: true"
    if row.edition.sizes_from_row and (row.agentic or row.runner is None):
        return "a role's memory limit"
    return None


def _bound(
    workspace: Workspace,
    row: RowPoint,
    clusters: list[Cluster],
    choice: EvaluatedVariant,
    overrides: Sequence[str],
) -> Job:
    """Finish the chosen variant: apply `--set`, bind the owned keys, and force golden acceptance."""
    if len(clusters) != 1 and (need := _need_for_one_cluster(row)):
        raise no_cluster(row.runner, workspace.clusters, need)
    composition, view = choice.composition, choice.view
    if overrides:
        overridden = view.over(apply_overrides(view.tree, overrides, row))
        candidate = bind_candidate(Binding(row, clusters, overridden))
        refuse_mislabels(view, candidate, row)
        tree = bind(Binding(row, clusters, candidate))
        refuse_lost(overridden.tree, tree, "the row")
    else:
        tree = bind(Binding(row, clusters, view))

    _refuse_sweep(tree)
    forced = force_golden(view.over(tree), row, workspace.curves, workspace.settings)
    if forced and overrides:
        refuse_lost(tree, forced.tree, "golden acceptance")
    return Job(
        workspace,
        row,
        composition,
        forced.tree if forced else tree,
        apply_overrides(_without_removed_keys(choice, row), overrides, row),
        row.model,
        row.image,
        _workload(row),
        clusters,
        acceptance=forced.length if forced else None,
        unforced=tree if forced else None,
    )


def _refuse_sweep(recipe: Node) -> None:
    if sweep := recipe.get(SWEEP):
        message = "a row's recipe cannot have a sweep: srtctl would submit a Slurm job for each value"
        fix = "write one value in the recipe, and try the others with infx submit --vary PATH=A,B,C"
        raise failure("row-sweep", message, sweep, key=True, fix=fix)


def _without_removed_keys(choice: EvaluatedVariant, row: RowPoint) -> Node:
    """The variant as it is written, less what the project's rules remove. The fingerprint reads it."""
    tree = choice.composition.tree
    for owned in project_keys(row):
        if owned.rule and removes(owned.rule):
            tree = reduce(drop, removed_paths(owned.path, choice.view.over(choice.evaluated)), tree)
    return tree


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
        if job.acceptance:
            inputs += [Vertex("curve", file) for file in workspace.curves.behind(job.acceptance, row)]
    else:
        inputs += workspace.composer.possible_inputs(row)
        inputs += [Vertex("cluster", file) for file in workspace.clusters.files]
        inputs += [Vertex("curve", file) for file in workspace.curves.files if row.agentic]
    if row.edition.bindings or row.edition.installers:
        inputs.append(Vertex("master", SETTINGS))
    if reference := row.read("eval-srt-recipe"):
        inputs.append(Vertex("recipe", split_reference(reference)[0]))
    workspace.graph.link(Vertex("point", row.id), inputs)
