"""Which keys and values exist, when a checkout's schema and the shipped one may disagree.

| The checkout's schema | The shipped schema | Result |
|---|---|---|
| refuses | refuses | an error |
| refuses | accepts | an error if the checkout is strict, and otherwise a warning |
| names it | refuses | accepted |
| leaves it open | refuses | a new name is a warning; a misspelt one, or anything else, is an error |
"""

from __future__ import annotations

from dataclasses import replace

from ...files.read.allowances import Allowances, with_way_out
from ...files.read.misfits import Misfit
from ...files.read.quick import PYTHON_TYPES, Schema, type_names
from ...files.read.schema import Validator
from ...model.diagnostics import Diagnostic
from ...model.tree import KeyPath, Node
from ...model.values import dotted, show
from .checkout import SrtctlCheckout
from .published import parts_at
from .verdict import LoadVerdict, is_misspelt


def is_within(path: KeyPath, outer: KeyPath) -> bool:
    return path[: len(outer)] == outer


def judged_alone(ours: list[Misfit], allowances: Allowances) -> LoadVerdict:
    """The verdict of the shipped schema, whose misfits are `ours`."""
    verdict = LoadVerdict()
    verdict.faults += map(with_way_out, _unadmitted(verdict, ours, allowances))
    return verdict


def judged_with_checkout(
    tree: Node, ours: list[Misfit], allowances: Allowances, checkout: SrtctlCheckout, published: Validator
) -> LoadVerdict:
    verdict = LoadVerdict()
    theirs = _unadmitted(verdict, published.misfits(tree), allowances)
    # What the settings admit for the checkout's sake, infx may well know, and then still judges.
    admitted, verdict.foreign = verdict.foreign, []
    verdict.foreign += [misfit.path for misfit in ours if allowances.admits(misfit)]
    ours = [misfit for misfit in ours if not allowances.admits(misfit)]

    for misfit in theirs:
        own = next((other for other in ours if is_within(misfit.path, other.path)), None)
        if own is None:
            add_refusal(verdict, checkout, with_way_out(misfit, "if a patch adds it"))
        else:  # the checkout's choices are the true ones, but only infx has hints
            has_hint = own.is_unknown_key and own.path[-1] in own.choices
            verdict.faults.append(with_way_out(own if has_hint else misfit))
    for misfit in ours:
        if any(is_within(other.path, misfit.path) for other in theirs):
            continue
        if any(is_within(misfit.path, path) for path in (*admitted, *(other.path for other in theirs))):
            verdict.faults.append(with_way_out(misfit))
        elif _declares(published.root, tree, misfit):
            verdict.foreign.append(misfit.path)
        else:
            _judge_open_place(verdict, misfit)
    return verdict


def add_refusal(verdict: LoadVerdict, checkout: SrtctlCheckout, refusal: Diagnostic) -> None:
    """Record something that only the checkout refuses."""
    refusal = replace(refusal, message=f"{refusal.message}, for the srtctl in {checkout.name}")
    verdict.faults.append(refusal if checkout.is_strict else verdict.doubt(refusal))


def _unadmitted(verdict: LoadVerdict, misfits: list[Misfit], allowances: Allowances) -> list[Misfit]:
    """The misfits that the settings do not admit. The others go into the verdict as foreign."""
    refused = []
    for misfit in misfits:
        if not allowances.admits(misfit):
            refused.append(misfit)
            continue
        verdict.foreign.append(misfit.path)
        if misfit.is_unknown_key:
            verdict.doubt_if_unconfirmed(allowances, misfit.path, misfit.diagnostic)
    return refused


def _judge_open_place(verdict: LoadVerdict, misfit: Misfit) -> None:
    name = misfit.path[-1] if misfit.is_unknown_key else misfit.node.value
    is_name = type(name) is str and misfit.choices and any(map(str.isalpha, name))
    if not is_name or is_misspelt(name, misfit.choices):
        verdict.faults.append(with_way_out(misfit))
        return
    place = dotted(misfit.path)
    subject = f"the key {place}" if misfit.is_unknown_key else f"{show(name)} as {place}"
    message = f"infx does not know {subject}, and srtctl's schema does not list the choices"
    verdict.doubt(replace(with_way_out(misfit), message=message))
    verdict.foreign.append(misfit.path)


def _declares(published: Schema, tree: Node, misfit: Misfit) -> bool:
    """Whether a checkout's schema has a word of its own on what infx refuses."""
    path = misfit.path
    if misfit.is_firm:
        return False
    if not misfit.is_value:
        return any(path[-1] in part.get("properties", ()) for part in parts_at(published, tree, path[:-1]))
    parts, value = parts_at(published, tree, path), misfit.node.plain
    if any(value in part.get("enum", ()) for part in parts):
        return True
    kinds = {kind for part in parts for kind in PYTHON_TYPES.get(part.get("title", ""), ())}
    if misfit.keyword == "type":
        return type(value) in kinds
    if misfit.choices:
        return False
    if misfit.keyword == "pattern":  # text where infx knows only a number or a boolean
        return str in kinds and len(kinds - {type(None)}) > 1
    return any(misfit.keyword in part and part.get("title") != "boolean" for part in parts)


def declares_engine_option(published: Schema, tree: Node, path: KeyPath) -> bool:
    """Whether the checkout has an option for the very engine that is named beside it."""
    if tree.get(*path[:-1], "type") is None:
        return False
    engines = [part for part in parts_at(published, tree, path[:-1]) if len(type_names(part)) == 1]
    return any(path[-1] in engine["properties"] for engine in engines)
