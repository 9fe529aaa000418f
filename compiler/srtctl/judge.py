"""Whether srtctl would load a recipe or a cluster file.

Three parties say which keys and values exist: the project's settings, its srtctl checkout, and the schemas
that infx ships, in that order. The checks between keys follow, and pass over whatever infx does not know.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cache, reduce
from typing import Any

from ..data import facts
from ..diagnostics import CompileError, Diagnostic, closest, collate, errors_in, fault, suggest
from ..load.allowances import Allowances, key_setting, value_setting, with_setting, with_way_out
from ..load.misfits import MISSING_KEY, Misfit
from ..load.schema import Checker, Validator, allow_key, schema
from ..load.shapes import PYTHON_TYPES, Schema
from ..load.sweep import SWEEP, sweep_points
from ..model.recipe import Recipe
from ..model.tree import KeyPath, Node, drop
from ..model.values import dotted, show
from .checkout import Checkout
from .published import parts_at
from .recipe import refusals, stray_variants
from .refusal import Refusal

REVISION = "srtctl-revision"
UNCONFIRMED = "unconfirmed-key"

_LIKENESS_OF_A_SLIP = 0.8
"""How like a known name an unknown one must be to count as a misspelling of it."""


@dataclass
class Verdict:
    faults: list[Diagnostic] = field(default_factory=list)
    """What every command reports: errors, and warnings of what a checkout that is not strict refuses."""
    doubts: list[Diagnostic] = field(default_factory=list)
    """The warnings that `check` reports, each under its rule's name."""
    foreign: list[KeyPath] = field(default_factory=list)
    """Where the tree holds something that is admitted, but that infx does not know."""

    def doubt(self, diagnostic: Diagnostic, rule: str = REVISION) -> Diagnostic:
        self.doubts.append(replace(diagnostic, rule=rule, severity="warning"))
        return self.doubts[-1]


class Judge:
    def __init__(self, checker: Checker, allowances: Allowances, checkout: Checkout | None = None) -> None:
        self.checkout = checkout
        self._checker = checker
        self._allowances = allowances

    def recipe(self, recipe: Recipe) -> Verdict:
        """The verdict on a complete recipe; on every point of it, if it has a sweep."""
        if SWEEP not in recipe.tree.entries:
            return self._job(recipe)
        try:
            points = sweep_points(recipe.tree)
        except CompileError as error:
            return Verdict(error.diagnostics)
        verdicts = [self._job(recipe.over(point.tree)) for point in points] or [self._job(recipe)]
        return Verdict(
            collate(one for verdict in verdicts for one in verdict.faults),
            collate(one for verdict in verdicts for one in verdict.doubts),
        )

    def cluster_file(self, tree: Node, layout: int = 2) -> Verdict:
        """The verdict on a `srtslurm.yaml` for a recipe of this layout."""
        published = self._published("cluster") if self._loads(layout) else None
        return self._keys_and_values(f"srtslurm-v{layout}", published, tree)

    def _published(self, kind: str) -> Validator | None:
        return self.checkout.validator(kind) if self.checkout else None

    def _loads(self, layout: int) -> bool:
        """Whether the checkout, if there is one, loads recipes of this layout at all."""
        published = self._published("recipe")
        return layout == 2 or published is None or "schema" not in published.root.get("required", ())

    def _job(self, recipe: Recipe) -> Verdict:
        tree = drop(recipe.tree, ["lock"])  # srtctl drops it before it loads the rest
        if stray := stray_variants(tree):
            return Verdict(stray)
        published = self._published("recipe") if self._loads(recipe.layout) else None
        verdict = self._keys_and_values(f"recipe-v{recipe.layout}", published, tree)
        if not self._loads(recipe.layout):
            fix = "convert the recipe with srtctl migrate, or name an older checkout"
            message = "the recipe has no schema: 2, and is in a layout that srtctl 2.x does not load"
            self._refused_by_checkout(verdict, fault("schema", message, tree, fix=fix))
        if recipe.layout == 1:
            self._free_names(verdict, published, tree)
        if not errors_in(verdict.faults):
            self._across_keys(verdict, published, recipe)
        return verdict

    def _keys_and_values(self, reference: str, published: Validator | None, tree: Node) -> Verdict:
        verdict = Verdict()
        ours = self._checker.misfits(reference, tree)
        theirs = published.misfits(tree) if published else []
        refused = [misfit for misfit in theirs if not self._admits(verdict, misfit)]
        for misfit in ours:
            if self._admits(verdict, misfit):
                verdict.foreign.append(misfit.path)
            elif published is None or any(_within(misfit.path, other.path) for other in refused):
                verdict.faults.append(with_way_out(misfit))
            elif any(_within(misfit.path, other.path) for other in theirs):  # inside an admitted key
                verdict.foreign.append(misfit.path)
            else:
                self._refused_by_infx_alone(verdict, published.root, tree, misfit)
        if self.checkout and published:
            self._add_refusals_of_checkout(verdict, refused, ours)
        else:
            self._varying_keys(verdict, reference, tree)
        return verdict

    def _add_refusals_of_checkout(self, verdict: Verdict, refused: list[Misfit], ours: list[Misfit]) -> None:
        for misfit in refused:
            own = next((other for other in ours if _within(misfit.path, other.path)), None)
            if own is None or self._allowances.admits(own):
                self._refused_by_checkout(verdict, with_way_out(misfit, "if a patch adds it"))
                continue
            # Both refuse it. The checkout's suggestion is the better one, unless infx has a hint.
            plain = with_way_out(own)
            if own.path == misfit.path and own.is_unknown_key and own.path[-1] in own.choices:
                continue
            verdict.faults[:] = [other for other in verdict.faults if other != plain]
            verdict.faults.append(with_way_out(misfit))

    def _admits(self, verdict: Verdict, misfit: Misfit) -> bool:
        if not self._allowances.admits(misfit):
            return False
        if misfit.is_unknown_key:
            self._note_unconfirmed(verdict, misfit.path, misfit.diagnostic)
        return True

    def _note_unconfirmed(self, verdict: Verdict, path: KeyPath, refusal: Diagnostic) -> None:
        if self._allowances.is_unconfirmed(path):
            advice = f"if your srtctl has it, move {allow_key(path)} from unconfirmed-keys to allow-keys"
            fix = f"{refusal.fix}\n{advice}".lstrip("\n")
            verdict.doubt(replace(refusal, fix=fix), UNCONFIRMED)

    def _refused_by_checkout(self, verdict: Verdict, diagnostic: Diagnostic) -> None:
        assert self.checkout
        diagnostic = replace(
            diagnostic, message=f"{diagnostic.message}, for the srtctl in {self.checkout.name}"
        )
        verdict.faults.append(diagnostic if self.checkout.is_strict else verdict.doubt(diagnostic))

    def _refused_by_infx_alone(self, verdict: Verdict, published: Schema, tree: Node, misfit: Misfit) -> None:
        """The checkout wins where it names the key or value. Where it is merely open, it says nothing."""
        if _declares(published, tree, misfit):
            verdict.foreign.append(misfit.path)
        elif misfit.is_unknown_key or (misfit.choices and type(misfit.node.value) is str):
            name = misfit.path[-1] if misfit.is_unknown_key else misfit.node.value
            if closest(name, misfit.choices, cutoff=_LIKENESS_OF_A_SLIP):
                verdict.faults.append(with_way_out(misfit))
                return
            kind = "key" if misfit.is_unknown_key else f"value {show(name)} of"
            message = (
                f"infx does not know the {kind} {dotted(misfit.path)}, and srtctl's schema leaves it open"
            )
            verdict.doubt(replace(with_way_out(misfit), message=message))
            verdict.foreign.append(misfit.path)
        else:
            verdict.faults.append(with_way_out(misfit))

    def _varying_keys(self, verdict: Verdict, reference: str, tree: Node) -> None:
        for path, varies in _varying(reference):
            node = tree.get(*path)
            if node is None:
                continue
            if not isinstance(varies, list) and not self._allowances.has_key(path):
                remark = f"; {varies}" if isinstance(varies, str) else ""
                message = f"only some srtctl revisions have {dotted(path)}{remark}"
                verdict.doubt(with_setting(fault("", message, node, key=True), key_setting(path)))
            elif isinstance(varies, list) and node.value in varies:
                self._varying_value(verdict, path, node)

    def _varying_value(self, verdict: Verdict, path: KeyPath, node: Node) -> None:
        if not self._allowances.has_value(path, node.value):
            message = f"only some srtctl revisions have {dotted(path)}: {node.value}"
            verdict.doubt(with_setting(fault("", message, node), value_setting(path, node.value)))

    def _free_names(self, verdict: Verdict, published: Validator | None, tree: Node) -> None:
        """The older srtctl loads any frontend or benchmark type, and fails once the job has its nodes."""
        for block, names in facts("srtctl")["older-types"].items():
            path = (block, "type")
            node = tree.get(*path)
            if node is None or type(node.value) is not str or node.value in names:
                continue
            listed = published and any("enum" in part for part in parts_at(published.root, tree, path))
            is_newer = node.value in schema("recipe-v2")["properties"][block]["properties"]["type"]["enum"]
            if not is_newer:
                verdict.foreign.append(path)
            if listed or self._allowances.has_value(path, node.value):
                continue
            if is_newer:
                self._varying_value(verdict, path, node)
                continue
            message = (
                f"srtctl 1.0.68 has no {block} type {show(node.value)}, and stops the job once it starts"
            )
            diagnostic = fault("schema", message, node, fix=suggest(node.value, names))
            diagnostic = with_setting(diagnostic, value_setting(path, node.value))
            if closest(node.value, names, cutoff=_LIKENESS_OF_A_SLIP):
                verdict.faults.append(diagnostic)
            else:
                verdict.doubt(diagnostic)

    def _across_keys(self, verdict: Verdict, published: Validator | None, recipe: Recipe) -> None:
        tree = recipe.tree
        unknown = [_reach(path) for path in verdict.foreign]
        known = recipe.over(reduce(_without, verdict.foreign, tree)) if verdict.foreign else recipe
        diagnostics = []
        for refusal in refusals(known):
            if any(_concerns(refusal, path) for path in unknown):
                continue
            if (
                refusal.is_in_schema
                and published
                and _names_engine_option(published.root, tree, refusal.paths[0])
            ):
                continue
            diagnostic, path = refusal.located(tree), refusal.paths[0]
            if self._allowances.has_key(path):
                self._note_unconfirmed(verdict, path, diagnostic)
            elif refusal.varies:
                verdict.doubt(replace(diagnostic, message=f"in some srtctl revisions, {refusal.message}"))
            elif not self._allowances.has_value(path, tree.read(*path)):
                diagnostics.append(
                    with_setting(diagnostic, key_setting(path)) if refusal.may_be_new else diagnostic
                )
        verdict.faults += collate(diagnostics)


def _within(path: KeyPath, outer: KeyPath) -> bool:
    return path[: len(outer)] == outer


def _declares(published: Schema, tree: Node, misfit: Misfit) -> bool:
    """Whether a checkout's schema, which passes the tree, has a word of its own on what infx refuses."""
    path = misfit.path
    if not misfit.is_value:
        if misfit.keyword == MISSING_KEY and (len(path) == 1 or path[0] == "model"):
            return False  # infx itself needs these
        return any(path[-1] in part.get("properties", ()) for part in parts_at(published, tree, path[:-1]))
    parts, value = parts_at(published, tree, path), misfit.node.plain
    if any(value in part.get("enum", ()) for part in parts):
        return True
    if misfit.choices:
        return False
    if misfit.keyword == "type":
        return any(type(value) in PYTHON_TYPES.get(part.get("title", ""), ()) for part in parts)
    if misfit.keyword == "pattern":  # text where infx knows only a number or a boolean
        return bool(value.strip()) and any(part.get("title") == "string" for part in parts)
    return any(misfit.keyword in part and part.get("title") != "boolean" for part in parts)


def _names_engine_option(published: Schema, tree: Node, path: KeyPath) -> bool:
    """Whether the checkout takes an option, as it is written, for the engine that is named beside it."""
    if tree.get(*path[:-1], "type") is None:
        return False
    parts = parts_at(published, tree, path[:-1])
    return any(
        path[-1] in part.get("properties", ()) and "enum" in part["properties"].get("type", ())
        for part in parts
    )


@cache
def _varying(reference: str) -> list[tuple[KeyPath, Any]]:
    """The keys of a shipped schema that have `x-varies`, and what it says."""

    def marked(part: Schema, path: KeyPath) -> Iterator[tuple[KeyPath, Any]]:
        if "x-varies" in part:
            yield path, part["x-varies"]
        for key, child in part.get("properties", {}).items():
            yield from marked(child, (*path, key))

    return list(marked(schema(reference), ()))


def _reach(path: KeyPath) -> KeyPath:
    """What is unknown because of a value. Nothing is known of an engine or a service of a new type."""
    names_a_type = path[-1:] == ("type",) and len(path) > 1
    return (
        path[:-1] if names_a_type and (path[-2] in ("engine", "backend") or path[0] == "services") else path
    )


def _concerns(refusal: Refusal, unknown: KeyPath) -> bool:
    """Whether a refusal rests on something unknown, or is about a mapping that holds an unknown key."""
    return refusal.paths[0] == unknown[:-1] or any(_within(path, unknown) for path in refusal.paths)


def _without(tree: Node, path: KeyPath) -> Node:
    """The tree as the checks between keys may read it: with an unknown name, but no other unknown value."""
    node = tree.get(*path)
    if node is None or (type(node.value) is str and path[-1] in ("type", "engine")):
        return tree
    return _removed(tree, path)


def _removed(node: Node, path: KeyPath) -> Node:
    step, children = path[0], node.value.copy()
    if len(path) > 1:
        children[step] = _removed(node[step], path[1:])
    elif node.is_map:
        del children[step]
    else:
        children[step] = node[step].giving("")  # the later items keep their places
    return node.holding(children)
