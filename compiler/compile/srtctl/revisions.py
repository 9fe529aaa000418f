"""What the shipped schemas accept, although not every srtctl revision does."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import cache
from typing import Any

from ...files.read.allowances import Allowances, key_setting, value_setting, with_setting
from ...files.read.schema import Validator, schema
from ...model.diagnostics import fault, suggest
from ...model.tree import KeyPath, Node
from ...model.values import dotted, show
from .published import parts_at
from .tables import SRTCTL
from .verdict import LoadVerdict, is_misspelt


def doubt_varying(verdict: LoadVerdict, reference: str, tree: Node, allowances: Allowances) -> None:
    """Warn of each key and value that `data/srtctl.yaml` lists for the schema `reference`."""
    for path, node, remark in _stated(SRTCTL.content.varying_keys[reference], tree):
        if not allowances.has_key(path):
            message = f"only some srtctl revisions have {dotted(path)}"
            warning = fault("", message, node, key=True, fix=remark or "")
            verdict.doubt(with_setting(warning, key_setting(path)))
    for path, node, values in _stated(SRTCTL.content.varying_values.get(reference, {}), tree):
        if node.value in values:
            _doubt_value(verdict, path, node, allowances)


def _stated(table: Mapping[str, Any], tree: Node) -> Iterator[tuple[KeyPath, Node, Any]]:
    for name, entry in table.items():
        path = _path(name)
        if node := tree.get(*path):
            yield path, node, entry


@cache
def _path(name: str) -> KeyPath:
    return tuple(name.split("."))


def _doubt_value(verdict: LoadVerdict, path: KeyPath, node: Node, allowances: Allowances) -> None:
    if not allowances.has_value(path, node.value):
        message = f"only some srtctl revisions take {show(node.value)} as {dotted(path)}"
        verdict.doubt(with_setting(fault("", message, node), value_setting(path, node.value)))


def judge_older_types(
    verdict: LoadVerdict, tree: Node, allowances: Allowances, published: Validator | None
) -> None:
    """The older srtctl loads any name as a `type`, and only fails, or does nothing, once the job runs."""
    for block, names in SRTCTL.content.older_types.items():
        path = (block, "type")
        node = tree.get(*path)
        if node is None or type(node.value) is not str or node.value in names:
            continue
        is_newer = node.value in schema("recipe-v2")["properties"][block]["properties"]["type"]["enum"]
        if not is_newer:
            verdict.foreign.append(path)
        is_listed = published and any("enum" in part for part in parts_at(published.root, tree, path))
        if is_listed or allowances.has_value(path, node.value):
            continue
        if is_newer:
            _doubt_value(verdict, path, node, allowances)
            continue
        message = f"{dotted(path)} is {show(node.value)}, which srtctl 1.0.68 loads but cannot run"
        unknown = fault("schema", message, node, fix=suggest(node.value, names))
        unknown = with_setting(unknown, value_setting(path, node.value))
        if is_misspelt(node.value, names):
            verdict.faults.append(unknown)
        else:
            verdict.doubt(unknown)
