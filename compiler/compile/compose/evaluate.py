"""Replacing `${{ expressions }}`, `@dram.*` and `@fabric.*` with a point's values."""

from __future__ import annotations

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any

from ...files.read.schema import schema, wants_string
from ...model import limits
from ...model.cluster import Cluster
from ...model.diagnostics import CompileError, Diagnostic, collecting, failure, see, suggest
from ...model.point import RowPoint
from ...model.recipe import schema_of
from ...model.topology.shape import gpus_sharing_dram
from ...model.tree import KeyPath, Node, put
from ...model.values import as_text
from ...model.variables import VARIABLES, variables_of

_OPENER = "${{"
EXPRESSION = re.compile(r"""\$\{\{((?:[^'"]|'[^']*'|"[^"]*")*?)\}\}""")
_MARKER = re.compile(r"@(dram|fabric)\.([\w-]*)")
_DRAM_IN_JSON = re.compile(r'(?<!\\)"@dram\.([\w-]*)"(?!\s*:)')
DRAM_FIELDS = ("total-gb", "total-bytes", "per-gpu-gb", "per-gpu-bytes")
UNEXPORTED = ("node-count", "run-eval", "srt-recipe", "eval-srt-recipe", "cpu-power")
SUMMARIES = {
    "concurrencies": "concurrencies",
    "agentic": "agentic",
    "multinode": "multinode",
    "eval-only": "is_eval",
}
"""What `point` has beside the fields, and the property of a `RowPoint` that gives each."""


def has_substitutions(text: str) -> bool:
    return _OPENER in text or "@dram." in text or "@fabric." in text


def substitute(tree: Node, point: RowPoint, clusters: Sequence[Cluster]) -> tuple[Node, list[Diagnostic]]:
    """Replace every expression and reference in `tree` with the point's value.

    Returns the new tree and the faults. A value that cannot be evaluated stays as written.
    """
    values = _Values(point, clusters)
    faults: list[Diagnostic] = []
    result = tree
    for path, node in tree.walk():
        if type(node.value) is str and has_substitutions(node.value):
            with collecting(faults):
                result = put(result, path, _typed(values.resolve(node), path, tree))
    return result, faults


def expression_names(point: RowPoint, clusters: Sequence[Cluster]) -> dict[str, Any]:
    """What a point's expressions can read, as nested mappings."""
    return _Values(point, clusters).names


def _typed(node: Node, path: KeyPath, tree: Node) -> Node:
    """Turn a computed number or boolean into text, where srtctl's schema wants a string at `path`."""
    if isinstance(node.value, int | float) and wants_string(f"recipe-v{schema_of(tree)}", path):
        return node.giving(as_text(node.value))
    return node


def fabric_value(field: str, clusters: Sequence[Cluster], at: Node) -> Node:
    """A fabric field, which must be the same on every cluster that the point may land on."""
    fields = schema("cluster#/$defs/fabric")["properties"]
    if field not in fields:
        raise failure("expression", f"there is no @fabric.{field}", at, fix=suggest(field, fields))
    if not clusters:
        raise failure("expression", f"@fabric.{field} needs a cluster, and the runner label names none", at)
    for cluster in clusters:
        if field not in cluster.fabric:
            related = [see("cluster", cluster.record.nearest("slurm", "srt-slurm", "fabric"))]
            message = f"cluster {cluster.id} does not set slurm.srt-slurm.fabric.{field}"
            raise failure("expression", message, at, related=related)
    values = [cluster.fabric[field] for cluster in clusters]
    if len({node.value for node in values}) > 1:
        message = f"@fabric.{field} differs between the clusters of the runner label"
        fix = "use a cluster: label, or give infx bind --cluster"
        raise failure("expression", message, at, related=[see("cluster", node) for node in values], fix=fix)
    return values[0]


def whole_reference(node: Node) -> re.Match[str]:
    """Split an `@dram.x` or `@fabric.x` into its two words. Raises if other text stands around it."""
    if match := _MARKER.fullmatch(node.value):
        return match
    fix = "inside longer text, write an expression such as ${{ dram.total_gb }} or ${{ fabric.rdma_devices }}"
    raise failure("expression", "an @dram or @fabric reference must be the whole value", node, fix=fix)


class _Values:
    """Evaluates expressions and references for one point."""

    def __init__(self, point: RowPoint, clusters: Sequence[Cluster]) -> None:
        self._point = point
        self._clusters = clusters

    def resolve(self, node: Node) -> Node:
        """Evaluate a string with expressions, JSON text with `"@dram.x"` values, or one whole reference."""
        if _OPENER in node.value:
            return node.giving(self._interpolate(node), "expression")
        if _is_json_object(node.value) and not _MARKER.search(_DRAM_IN_JSON.sub("", node.value)):
            text = _DRAM_IN_JSON.sub(lambda match: str(self._dram(match[1], node).value), node.value)
            return node.giving(text, "expression")
        subject, field = whole_reference(node).groups()
        return self._dram(field, node) if subject == "dram" else fabric_value(field, self._clusters, node)

    def _dram(self, field: str, at: Node) -> Node:
        """The point's DRAM budget, in the unit and for the share that `field` names."""
        if field not in DRAM_FIELDS:
            raise failure("expression", f"there is no @dram.{field}", at, fix=suggest(field, DRAM_FIELDS))
        total = self._point.fields.get("total-cpu-dram-gb")
        if total is None or not total.value:
            fix = "use it only in recipes or variants of rows with kv-offloading: dram"
            raise failure("expression", f"@dram.{field} is used by a job with no DRAM budget", at, fix=fix)
        amount = total.value * (10**9 if field.endswith("bytes") else 1)
        return total.giving(amount // self._gpus_sharing_dram(at) if field.startswith("per-gpu") else amount)

    def _gpus_sharing_dram(self, at: Node) -> int:
        fields = self._point.fields
        sizes = [("prefill", size) for size in ("tp", "pp", "pcp-size")] if self._point.multinode else []
        needed = (variable for variable in VARIABLES if variable.path in sizes)
        if unset := [variable.name for variable in needed if not fields.get(*variable.path)]:
            raise failure("environment", f"a per-GPU DRAM share needs {' and '.join(unset)} to be set", at)
        if len(self._clusters) == 1:
            return gpus_sharing_dram(fields, self._clusters[0].gpus_per_node)
        if self._point.multinode:
            raise failure("expression", "a per-GPU DRAM share needs one cluster", at)
        return gpus_sharing_dram(fields, limits.EXPRESSION_NUMBER)

    def _interpolate(self, node: Node) -> Any:
        """Evaluate a string's expressions. One that stands alone keeps its type. Others become text."""
        if len(node.value) > limits.EXPRESSION_TEXT or node.value.count(_OPENER) > limits.EXPRESSIONS:
            message = (
                f"a value holds at most {limits.EXPRESSIONS} expressions in {limits.EXPRESSION_TEXT:,} bytes"
            )
            raise failure("limit", message, node)
        parts = EXPRESSION.split(node.value)  # text, expression, text, ...
        texts, expressions = parts[::2], parts[1::2]
        if any(_OPENER in text for text in texts):
            raise failure("expression", "${{ is not closed by }}", node)
        if any(_MARKER.search(text) for text in texts):
            whole_reference(node)  # raises, since the reference stands beside an expression
        results = [self._evaluate(source, node) for source in expressions]
        if len(results) == 1 and not "".join(texts).strip():
            return results[0]
        if any(result is None or isinstance(result, list | dict) for result in results):
            fix = "turn a list or mapping into text with | join(',') or | tojson"
            raise failure("expression", "an expression inside text must give a number or text", node, fix=fix)
        parts[1::2] = map(as_text, results)
        return "".join(parts)

    def _evaluate(self, source: str, at: Node) -> Any:
        from .sandbox import ExpressionError, evaluate

        try:
            return evaluate(source, self.names)
        except ExpressionError as error:
            is_field = source.strip() in map(str, self._point.fields.entries)
            fix = f"write point.{source.strip().replace('-', '_')}" if is_field else ""
            raise failure("expression", f"cannot evaluate this expression: {error}", at, fix=fix) from None

    @cached_property
    def names(self) -> dict[str, Any]:
        """The four scopes that an expression can read. A value that the clusters differ on is left out."""
        point = self._point
        fields = {key: value for key, value in point.fields.plain.items() if key not in UNEXPORTED}
        fields |= {name: getattr(point, source) for name, source in SUMMARIES.items()}
        fields |= {"power": point.power, "require-power": point.read("require-power", default=False)}
        if point.kind == "MA":
            fields["conc"] = point.concurrencies[0]
        if point.multinode:
            fields.setdefault("prefill", {})
            fields.setdefault("decode", {})

        dram, fabric, cluster = {}, {}, {}
        for field in DRAM_FIELDS:
            with suppress(CompileError):
                dram[field] = self._dram(field, point.fields).value
        if self._clusters:
            for field in self._clusters[0].fabric:
                with suppress(CompileError):
                    fabric[field] = fabric_value(field, self._clusters, point.fields).value
            first, *others = ({"id": site.id, **site.record.plain} for site in self._clusters)
            cluster = {
                key: value for key, value in first.items() if all(other.get(key) == value for other in others)
            }
        scopes = {"point": fields, "cluster": cluster, "dram": dram, "fabric": fabric}
        return {name: self._scope(values, (name,)) for name, values in scopes.items()}

    def _scope(self, value: Any, path: tuple[str, ...]) -> Any:
        """Wrap nested mappings for the sandbox, with `_` for `-` so that each key is a valid name."""
        from .sandbox import Scope

        if not isinstance(value, dict):
            return value
        names = {str(key).replace("-", "_"): self._scope(child, (*path, key)) for key, child in value.items()}
        return Scope(names, lambda name: self._undefined(path, name, list(names)))

    def _undefined(self, path: tuple[str, ...], name: str, known: list[str]) -> str:
        """Explain why the scope at `path` has no `name`."""
        message = f"{'.'.join(map(str, (*path, name)))} is undefined"
        field = (*path, name.replace("_", "-"))
        for variable in variables_of(self._point.edition, self._point.kind):
            if ("point", *variable.path) == field:
                if self._point.from_master:
                    return f"{message}: the row does not set it"
                return f"{message}: {variable.name} is not set"
        if path == ("dram",) and not known:
            return f"{message}: the job has no DRAM budget"
        if path[0] in ("cluster", "fabric") and len(self._clusters) != 1:
            return f"{message}: the runner label does not name one cluster"
        if name.startswith("conc") and "conc" in known:  # `concurrencies` is spelt more alike, but is a list
            return f"{message}; did you mean conc?"
        return f"{message}; {suggest(name, known)}" if known else message


def _is_json_object(text: str) -> bool:
    try:
        return isinstance(json.loads(text), dict)
    except (ValueError, RecursionError):
        return False
