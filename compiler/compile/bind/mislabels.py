"""Refusing overrides that would run one thing and publish it under the labels of another."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from ...catalog.flags.frontends import dynamo_source
from ...model.diagnostics import failure, see
from ...model.image import same_image
from ...model.point import RowPoint, width
from ...model.recipe import Recipe, Role, is_passed
from ...model.speculation import speculates
from ...model.topology.agree import framework_engine, label_mismatches, server_mismatches
from ...model.topology.shape import role_shape, used_gpus
from ...model.tree import KeyPath
from ...model.values import as_text
from .overrides import LAYER

_MODEL_FLAGS = ("model-path", "model")
_PRECISIONS = {"fp4": "fp4", "fp8": "fp8", "int8": "int8", "int4": "int4|awq|gptq"}
"""The words in a quantization method's name that tell its precision. A name such as `modelopt` has none."""


class _Trait(NamedTuple):
    """Something that a recipe runs, and that a row's label publishes."""

    subject: str
    value: Any
    agrees: bool
    label: KeyPath
    under: KeyPath = ()
    """The part of the recipe that most likely decides it."""


def refuse_mislabels(before: Recipe, after: Recipe, row: RowPoint) -> None:
    """Raise if the overrides that made `after` take it away from the row's labels.

    A row may have been wrong before, which is for `check` to report. An override may mend that, or leave it.
    """
    earlier = {trait.subject: trait for trait in _traits(before, row)}
    for trait in _traits(after, row):
        if not trait.agrees and trait != earlier.get(trait.subject):
            given = [(path, node) for path, node in after.tree.walk() if node.layer == LAYER]
            near = [node for path, node in given if path[: len(trait.under)] == trait.under]
            raise failure(
                "set",
                f"with this value, the job would not be what its row says: {trait.subject} "
                f"would be {as_text(trait.value)}",
                (near or [node for _, node in given] or [after.tree])[-1],
                related=[see("row", row.fields.nearest(*trait.label))],
                fix="results are published under the row's labels, so give this variation a row of its own",
            )


def _traits(recipe: Recipe, row: RowPoint) -> Iterator[_Trait]:
    names = [role.name for role in recipe.working]
    is_disaggregated = row.read("disagg", default=bool(row.read("decode", "num-worker")))
    wanted = ["prefill", "decode"] if is_disaggregated else ["agg"]
    yield _Trait("its roles", " and ".join(names) or "none", names == wanted, ("disagg",))
    is_on = speculates(recipe)
    yield _Trait("speculation", "on" if is_on else "off", is_on == row.speculates, ("spec-decoding",))
    if row.agentic:
        is_on, label = any(map(_offloads, recipe.working)), row.read("kv-offloading", default="none")
        yield _Trait(
            "KV offloading", "on" if is_on else "off", is_on == (label != "none"), ("kv-offloading",)
        )
    yield from _frontend_traits(recipe, row)
    for role in recipe.working:
        yield from _role_traits(role, row)
    if not row.multinode:  # whatever else chose its variant
        for mismatch in (*server_mismatches(recipe, row), *label_mismatches(recipe, row)):
            yield _Trait(mismatch.subject, mismatch.actual, False, ())


def _offloads(role: Role) -> bool:
    return any(
        (node := role.arg(name)) and re.search(pattern, as_text(node.plain), re.IGNORECASE)
        for name, pattern in role.engine.labelled.kv_offload.items()
    )


def _frontend_traits(recipe: Recipe, row: RowPoint) -> Iterator[_Trait]:
    is_dynamo, router = recipe.frontend == "dynamo", row.read("router", "name", default="").lower()
    agrees = is_dynamo == ("dynamo" in f"{row.framework} {router}")
    yield _Trait("its frontend", recipe.frontend, agrees, ("framework",), ("frontend",))
    if is_dynamo and "dynamo" in router:
        source = dynamo_source(recipe)
        installed = source and (source.commit or source.version)
        version = as_text(installed.plain) if installed else "another build"
        yield _Trait("Dynamo", version, version == row.read("router", "version"), ("router",), ("dynamo",))


def _role_traits(role: Role, row: RowPoint) -> Iterator[_Trait]:
    block: KeyPath = ("decode" if role.name == "decode" else "prefill",) if row.multinode else ()
    labels, shape = row.read(*block, default={}), role_shape(role)
    engine, used = role.engine, used_gpus(role)

    def trait(subject: str, value: Any, agrees: bool, label: KeyPath, part: str = "args") -> _Trait:
        return _Trait(f"the {role.name} role's {subject}", value, agrees, label, role.paths[part])

    yield trait("engine", engine.name, engine is framework_engine(row, role.recipe), ("framework",))
    for subject, value, field in (
        ("TP", shape.tp, "tp"),
        ("PP", shape.pp, "pp"),
        ("DP attention", shape.dp_attention, "dp-attn"),
        ("decode context size", shape.dcp, "dcp-size"),
        ("prefill context size", role.size("pcp"), "pcp-size"),
    ):
        yield trait(subject, value, value == labels.get(field), (*block, field))
    yield trait("workers", shape.workers, shape.workers == labels.get("num-worker", 1), block, "workers")
    raising = role.arg(engine.parallelism.may_raise_ep)
    ep = shape.tp if raising and raising.value != "none" else shape.ep
    yield trait("EP", ep, max(labels.get("ep", 1), 1) in (ep, shape.ep), (*block, "ep"))
    yield trait("GPUs in use", "unknown" if used is None else used, used == width(labels), block)
    yield trait("GPUs for each worker", shape.gpus, shape.gpus == width(labels), block, "gpus")
    for names in engine.settings.values():  # of two spellings of one flag, the engine may take either
        if len(values := _values_of(names, role)) > 1:
            yield trait(names[0], " or ".join(values), False, block)
    if method := role.arg(engine.labelled.quantization):
        named = [name for name, words in _PRECISIONS.items() if re.search(words, as_text(method.plain))]
        agrees = not named or any(name in row.read("precision").lower() for name in named)
        yield trait("quantization", method.plain, agrees, ("precision",))
    if image := role.container:
        yield trait("image", image.value, same_image(image.value, row.image.value), ("image",))
    if model := role.arg(*_MODEL_FLAGS):
        yield trait("model", model.plain, model.value == row.model.value, ("model",))


def _values_of(names: Sequence[str], role: Role) -> list[str]:
    """The different values that a role gives one flag, under any of its names and prefixes."""
    values = []
    for key, node in role.args.items():
        name = role.flag_name(key)
        if is_passed(node.value) and any(full in names for full in (name, *role.full_names(name))):
            values.append(as_text(node.plain))
    return list(dict.fromkeys(values))
