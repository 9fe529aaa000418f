"""Whether srtctl would load a recipe or a cluster file.

Three parties say which keys and values exist: the project's settings, its srtctl checkout, and the schemas
that infx ships, in that order. The checks between keys follow, and pass over whatever infx does not know.
"""

from __future__ import annotations

from dataclasses import replace
from functools import reduce

from ...files.read.allowances import Allowances, case_of, key_setting, together_setting, with_setting
from ...files.read.schema import SchemaChecker, Validator
from ...model.diagnostics import CompileError, collate, errors_in, fault
from ...model.recipe import Recipe
from ...model.tree import KeyPath, Node, drop
from ..load.sweep import SWEEP, sweep_points
from .checkout import SrtctlCheckout
from .keys import add_refusal, declares_engine_option, is_within, judged_alone, judged_with_checkout
from .recipe import refusals, stray_variants
from .refusal import LoadRefusal
from .revisions import doubt_varying, judge_older_types
from .verdict import LoadVerdict


class LoadJudge:
    """Its methods raise `CompileError` only where a strict checkout cannot be read."""

    def __init__(
        self, checker: SchemaChecker, allowances: Allowances, checkout: SrtctlCheckout | None = None
    ) -> None:
        self.checkout = checkout
        self._checker = checker
        self._allowances = allowances

    def recipe(self, recipe: Recipe) -> LoadVerdict:
        """The verdict on a complete recipe; on every point of it, if it has a sweep."""
        if SWEEP not in recipe.tree.entries:
            return self._job(recipe)
        try:
            trees = [point.tree for point in sweep_points(recipe.tree)]
        except CompileError as error:
            return LoadVerdict(error.diagnostics)
        verdicts = [self._job(recipe.over(tree)) for tree in trees or [recipe.tree]]
        return LoadVerdict(
            collate(finding for verdict in verdicts for finding in verdict.faults),
            collate(finding for verdict in verdicts for finding in verdict.doubts),
        )

    def cluster_file(self, tree: Node, layout: int = 2) -> LoadVerdict:
        """The verdict on a `srtslurm.yaml` for a recipe of this layout."""
        return self._keys_and_values(f"srtslurm-v{layout}", self._published("cluster", layout), tree)

    def _published(self, kind: str, layout: int) -> Validator | None:
        """The checkout's schema of this kind, if it has one, and is one for recipes of this layout."""
        return self.checkout.validator(kind) if self.checkout and self.checkout.loads(layout) else None

    def _job(self, recipe: Recipe) -> LoadVerdict:
        tree = drop(recipe.tree, ["lock"])  # srtctl drops it before it loads the rest
        if stray := stray_variants(tree):
            return LoadVerdict(stray)
        published = self._published("recipe", recipe.schema)
        verdict = self._keys_and_values(f"recipe-v{recipe.schema}", published, tree)
        if self.checkout and not self.checkout.loads(recipe.schema):
            fix = "convert the recipe with srtctl migrate, and add schema: 2"
            refusal = fault("schema", "the recipe's layout is too old", tree.nearest("resources"), fix=fix)
            add_refusal(verdict, self.checkout, refusal)
        if recipe.schema == 1:
            judge_older_types(verdict, tree, self._allowances, published)
        if not errors_in(verdict.faults):
            self._across_keys(verdict, published, recipe)
        return verdict

    def _keys_and_values(self, reference: str, published: Validator | None, tree: Node) -> LoadVerdict:
        ours = self._checker.misfits(reference, tree)
        if self.checkout and published:
            return judged_with_checkout(tree, ours, self._allowances, self.checkout, published)
        verdict = judged_alone(ours, self._allowances)
        doubt_varying(verdict, reference, tree, self._allowances)
        return verdict

    def _across_keys(self, verdict: LoadVerdict, published: Validator | None, recipe: Recipe) -> None:
        tree, allowances = recipe.tree, self._allowances
        known = recipe.over(reduce(_without, verdict.foreign, tree)) if verdict.foreign else recipe
        errors = []
        for refusal in refusals(known):
            path = refusal.paths[0]
            if any(_rests_on(refusal, foreign) for foreign in verdict.foreign):
                continue
            if refusal.is_in_schema and published and declares_engine_option(published.root, tree, path):
                continue
            error = refusal.located(tree)
            if allowances.has_key(path):
                verdict.doubt_if_unconfirmed(allowances, path, error)
            elif refusal.varies:
                verdict.doubt(replace(error, message=f"in some srtctl revisions, {refusal.message}"))
            elif not allowances.has_value(path, tree.read(*path)):
                case = case_of(tree, refusal.paths)
                if refusal.may_be_new:
                    errors.append(with_setting(error, key_setting(path)))
                elif not allowances.has_together(case):
                    errors.append(with_setting(error, together_setting(case), "if your srtctl takes this"))
        if errors:
            verdict.faults += collate(errors)


def _rests_on(refusal: LoadRefusal, foreign: KeyPath) -> bool:
    """Whether a refusal is about something that infx does not know, or about the mapping that holds it."""
    if refusal.paths[0] == foreign[:-1]:
        return True
    is_engine = foreign[-2:] in (("engine", "type"), ("backend", "type"))
    is_service = foreign[:1] == ("services",) and foreign[2:] == ("type",)
    unknown = foreign[:-1] if is_engine or is_service else foreign  # nothing is known of a new type's keys
    return any(is_within(path, unknown) for path in refusal.paths)


def _without(tree: Node, path: KeyPath) -> Node:
    """The tree as the checks between keys may read it: with an unknown name, but no other unknown value."""
    node = tree.get(*path)
    if node is None or not path or (type(node.value) is str and path[-1] in ("type", "engine")):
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
