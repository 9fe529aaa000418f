"""`sweep:`, which makes one job of each combination of its values, as srtctl expands it."""

from __future__ import annotations

import math
from collections.abc import Iterator
from itertools import product
from typing import Any, NamedTuple

from ...model import limits
from ...model.blank import Blank
from ...model.diagnostics import Diagnostic, failure, fault, raise_errors
from ...model.secrets import hidden
from ...model.tree import KeyPath, Node, drop

SWEEP = "sweep"


class SweepPoint(NamedTuple):
    values: dict[str, Node]
    """The value of each parameter. A recipe without a sweep has none."""
    tree: Node
    """The recipe that srtctl loads for these values."""


def sweep_points(tree: Node) -> list[SweepPoint]:
    """The jobs of a recipe, in srtctl's order."""
    return Expansion(tree).points()


class Expansion:
    """A recipe and the parameters that it sweeps, if any. Its jobs share each subtree in which they agree."""

    def __init__(self, recipe: Node) -> None:
        self._recipe = recipe
        self._template: _Template | None = None
        self._size = _Size(recipe.nearest(SWEEP))
        self._stand_ins: dict[Node, Node] = {}
        self.axes = {str(name): axis.items for name, axis in recipe.entries_at(SWEEP).items()}
        if block := recipe.get(SWEEP):
            raise_errors(_shape_faults(block))
            if len(self.axes) > limits.SWEEP_PARAMETERS:
                raise failure("limit", f"the sweep has more than {limits.SWEEP_PARAMETERS} parameters", block)
            if math.prod(map(len, self.axes.values())) > limits.VARIANTS:
                raise failure("limit", f"the sweep has more than {limits.VARIANTS:,} combinations", block)
            self._template = _Template(drop(recipe, [SWEEP]), self.axes, self._size)
            secret = self._template.secret_parameters(())
            self._stand_ins = {
                value: value.giving(f"-hidden-{position}")
                for name, values in self.axes.items()
                for position, value in enumerate(values, 1)
                if _is_secret(name, value.plain, stands_for_one=name in secret)
            }

    def shown(self, values: dict[str, Node]) -> dict[str, Node]:
        """The values for a job's name and for reports. A secret is known by its place in its list."""
        if not self._stand_ins:
            return values
        return {name: self._stand_ins.get(value, value) for name, value in values.items()}

    def points(self) -> list[SweepPoint]:
        combinations = (dict(zip(self.axes, values, strict=True)) for values in product(*self.axes.values()))
        return [SweepPoint(values, self.tree(values)) for values in combinations]

    def tree(self, values: dict[str, Node]) -> Node:
        """The recipe for these values. What depends on a parameter that has none is a `Blank`."""
        if self._template is None:
            return self._recipe
        tree, name = self._template.filled(values), self._recipe.get("name")
        if name is None:
            return tree
        if len(values) < len(self.axes):
            name = Blank(name, self.axes.keys() - values.keys(), stand_in=str(name.plain))
        else:  # srtctl appends the values to the name as it was written, without filling its placeholders
            suffix = "_".join(
                [f"{parameter}{value.plain}" for parameter, value in self.shown(values).items()]
            )
            name = name.holding(f"{name.plain}_{suffix}")
            self._size.add(characters=len(name.value), values=len(tree.value))
        return tree.holding(tree.value | {"name": name})


def _is_secret(parameter: str, value: Any, *, stands_for_one: bool) -> bool:
    """A number is none: a parameter such as `max_token` counts a model's tokens."""
    return (
        not isinstance(value, int | float)
        and hidden(["secret" if stands_for_one else parameter], value) != value
    )


def _shape_faults(sweep: Node) -> Iterator[Diagnostic]:
    if not sweep.is_map:
        message = "sweep must be a mapping of names to lists of values"
        yield fault("schema", message, sweep, fix="write, for example, sweep: {tp: [4, 8]}")
    for name, axis in sweep.entries.items():
        if not axis.is_list:
            yield fault("schema", f"sweep.{name} must be a list", axis, fix="put the values in [ ]")


class _Size:
    """How much a sweep has written so far. Its jobs multiply what they do not share."""

    def __init__(self, sweep: Node) -> None:
        self._sweep = sweep
        self._characters = self._values = 0

    def add(self, *, characters: int = 0, values: int = 0) -> None:
        self._characters += characters
        self._values += values
        if self._characters > limits.SWEEP_TEXT:
            message = f"the sweep's placeholders expand to more than {limits.SWEEP_TEXT // 2**20} MB of text"
            raise failure("limit", message, self._sweep)
        if self._values > limits.SWEEP_VALUES:
            message = f"the sweep's jobs hold more than {limits.SWEEP_VALUES:,} values that they do not share"
            raise failure("limit", message, self._sweep)


class _Template:
    """A subtree, and the parameters that it depends on. It is filled once for each set of their values."""

    def __init__(self, node: Node, axes: dict[str, list[Node]], size: _Size) -> None:
        self._node = node
        self._size = size
        self._filled: dict[tuple[Node | None, ...], Node] = {}
        self._parts: dict[Any, _Template] = {}
        for step, child in node.entries.items() or enumerate(node.items):
            if child.is_map or child.is_list or (type(child.value) is str and "{" in child.value):
                part = _Template(child, axes, size)
                if part.parameters:
                    self._parts[step] = part
        self.parameters: list[str] = (
            _parameters_in(node.value, axes)
            if type(node.value) is str
            else [name for name in axes if any(name in part.parameters for part in self._parts.values())]
        )

    def secret_parameters(self, path: KeyPath) -> set[str]:
        """Those with a placeholder where a secret stands."""
        if self._node.is_map:
            return {
                name for key, part in self._parts.items() for name in part.secret_parameters((*path, key))
            }
        written, shown = str(self._node.plain), str(hidden(path, self._node.plain))
        return {name for name in self.parameters if shown.count(f"{{{name}}}") < written.count(f"{{{name}}}")}

    def filled(self, values: dict[str, Node]) -> Node:
        key = tuple(map(values.get, self.parameters))
        if key not in self._filled:
            self._filled[key] = self._fill(values)
        return self._filled[key]

    def _fill(self, values: dict[str, Node]) -> Node:
        node = self._node
        if type(node.value) is str:
            missing = [name for name in self.parameters if name not in values]
            return Blank(node, missing) if missing else _substituted(node, values, self._size)
        self._size.add(values=len(node.value))
        children = node.value.copy()
        for step, part in self._parts.items():
            children[step] = part.filled(values)
        return node.holding(children)


def _parameters_in(text: str, axes: dict[str, list[Node]]) -> list[str]:
    """The parameters that may change a text. A value may itself hold the placeholder of a later one."""
    named = [name for name in axes if f"{{{name}}}" in text]
    nests = any("{" in str(value.plain) for name in named for value in axes[name])
    return list(axes) if nests else named


def _substituted(node: Node, values: dict[str, Node], size: _Size) -> Node:
    """Every value becomes text, except that a list takes the place of a placeholder that stands alone."""
    text = node.value
    for name, value in values.items():
        placeholder = f"{{{name}}}"
        if value.is_list and text == placeholder:
            return node.holding(value.value)
        if count := text.count(placeholder):
            filling = ",".join(map(str, value.plain)) if value.is_list else str(value.plain)
            size.add(characters=len(text) + count * len(filling))
            text = text.replace(placeholder, filling)
    return node.holding(text)
