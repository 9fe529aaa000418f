"""Folding what the points of a sweep share into one finding, which says how many they are and which."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from math import prod
from typing import NamedTuple

from ..compile.load.sweep import SWEEP
from ..compile.plain.points import PlainPoint
from ..model.diagnostics import Diagnostic, Related, collate, see, series
from ..model.point import Point
from ..model.values import grouped

Values = tuple[str, ...]
"""One point's value for each parameter, as text."""
Box = tuple[Values, ...]
"""Some values of each parameter. It stands for all their combinations."""

_VALUE = re.compile(r'(?<![\w.-])([0-9]+(?:\.[0-9]+)?|"[^"]*")(?![\w-]|\.[0-9])')
"""A number or a quoted text in a message."""
_LISTED_BOXES = 12


class SweptRecipe(NamedTuple):
    """What a folded finding may say of one recipe's or variant's sweep."""

    values: dict[str, Values]
    """By the id of each point."""
    axes: dict[str, Related]
    """Each parameter's line in the sweep."""
    placeholders: dict[str, set[tuple[str, int]]]
    """The files and lines that use each parameter."""


def swept_recipes(points: Iterable[Point], reached: set[str]) -> list[SweptRecipe]:
    """The sweeps that have one of the points with these ids."""
    swept = (point for point in points if isinstance(point, PlainPoint) and point.sweep)
    members = grouped(swept, lambda point: point.composition)
    return [_swept(group) for group in members.values() if any(point.id in reached for point in group)]


def _swept(points: list[PlainPoint]) -> SweptRecipe:
    template = points[0].composition.tree
    axes = {str(name): see(SWEEP, axis) for name, axis in template[SWEEP].entries.items()}
    texts = [node for _, node in template.walk() if type(node.value) is str and "{" in node.value]
    placeholders = {
        name: {
            (node.source.file, node.key_line or node.line) for node in texts if f"{{{name}}}" in node.value
        }
        for name in axes
    }
    return SweptRecipe({point.id: point.sweep_texts for point in points}, axes, placeholders)


class Sweeps:
    """Waivers and the baseline see findings unfolded, so that narrowing a sweep brings none back."""

    def __init__(self, recipes: Sequence[SweptRecipe] = ()) -> None:
        self._recipes = recipes
        self._points = {id: index for index, recipe in enumerate(recipes) for id in recipe.values}
        """Where each point's recipe is in `_recipes`."""
        self._parts: dict[Diagnostic, list[Diagnostic]] = {}

    def folded(self, findings: Sequence[Diagnostic]) -> list[Diagnostic]:
        """One finding for those of a sweep that stand on one line and differ only in their values."""
        if not self._points:
            return list(findings)
        others = []
        alike: dict[tuple[object, ...], list[Diagnostic]] = defaultdict(list)
        for finding in findings:
            if finding.points and all(id in self._points for id in finding.points):
                wording = re.sub(r"s\b", "", _VALUE.sub("", finding.message))  # 1 GPU is like 2 GPUs
                place = (finding.file, finding.line, finding.column)
                alike[*place, finding.rule, finding.severity, finding.fix, wording].append(finding)
            else:
                others.append(finding)
        return collate([*others, *map(self._fold, alike.values())])

    def unfolded(self, findings: Iterable[Diagnostic]) -> list[Diagnostic]:
        return [part for finding in findings for part in self._parts.get(finding, [finding])]

    def _fold(self, parts: list[Diagnostic]) -> Diagnostic:
        parts = sorted(parts, key=lambda part: [(len(text), text) for text in _VALUE.findall(part.message)])
        ids = {id for part in parts for id in part.points}
        recipes = [self._recipes[index] for index in sorted({self._points[id] for id in ids})]
        members = {id: values for recipe in recipes for id, values in recipe.values.items()}
        if len(members) == 1:
            return parts[0]
        faulty = [id for id in members if id in ids]
        whose = "the sweep's" if len(recipes) == 1 else "the sweeps'"
        message, related = _one_message([part.message for part in parts]), parts[0].related
        if len(faulty) == len(members):
            extent = f" (all {len(members)} of {whose} jobs)"
        else:
            sound = [values for id, values in members.items() if id not in ids]
            cause = _cause(recipes, [members[id] for id in faulty], sound)
            which = f": {_describe(cause)}" if cause else ""
            extent = f" ({len(faulty)} of {whose} {len(members)} jobs{which})"
            related = _with_sweep_lines(related, recipes[0], cause.names) if cause else related
        folded = replace(
            parts[0], message=message + extent, sweep_extent=extent, related=related, points=tuple(faulty)
        )
        self._parts[folded] = parts
        return folded


def _one_message(messages: list[str]) -> str:
    """Where one value varies, it is listed. Several lists would suggest pairs that are no fault."""
    if len(messages) == 1:
        return messages[0]
    pieces = [list(dict.fromkeys(column)) for column in zip(*map(_VALUE.split, messages), strict=False)]
    varying = [texts for texts in pieces if len(texts) > 1]
    if len(varying) > 1 or not all(_VALUE.fullmatch(texts[0]) for texts in varying):
        return f"{messages[0]}, and likewise for other values"
    return "".join(series(texts, "or") for texts in pieces)


class _Cause(NamedTuple):
    """The parameters that tell faulty points from sound ones, and their values in each."""

    names: list[str]
    faulty: list[Values]
    sound: list[Values]

    @property
    def decides(self) -> bool:
        return set(self.faulty).isdisjoint(self.sound)

    def without(self, index: int) -> _Cause:
        faulty, sound = (
            list(dict.fromkeys([values[:index] + values[index + 1 :] for values in side]))
            for side in (self.faulty, self.sound)
        )
        return _Cause(self.names[:index] + self.names[index + 1 :], faulty, sound)


def _cause(recipes: list[SweptRecipe], faulty: list[Values], sound: list[Values]) -> _Cause | None:
    """None where it is not the sweep's values that decide, but the variant."""
    names = list(recipes[0].axes)
    if any(list(recipe.axes) != names for recipe in recipes):
        return None
    cause = _Cause(names, faulty, sound)
    if not cause.decides:
        return None
    for index in reversed(range(len(names))):
        if (simpler := cause.without(index)).decides:
            cause = simpler
    return cause


def _describe(cause: _Cause) -> str:
    """For example `tp=4 pp=4|8; tp=8 pp=2|4|8`. A long list of sizes is given by their product."""
    boxes = [
        " ".join(f"{name}={'|'.join(values)}" for name, values in zip(cause.names, box, strict=True))
        for box in _boxes(cause.faulty)
    ]
    if len(boxes) > 3 and (bound := _product_bound(cause.faulty, cause.sound)):
        return f"wherever {'*'.join(cause.names)} is {bound}, as for {boxes[0]}"
    more = [f"and {len(boxes) - _LISTED_BOXES} more groups"] if len(boxes) > _LISTED_BOXES else []
    return "; ".join(boxes[:_LISTED_BOXES] + more)


def _boxes(combinations: list[Values]) -> tuple[Box, ...]:
    """Boxes that hold exactly these combinations. First values that go with the same others share one."""
    if not combinations[0]:
        return ((),)
    rests: dict[str, list[Values]] = defaultdict(list)
    for values in combinations:
        rests[values[0]].append(values[1:])
    firsts: dict[Box, list[str]] = defaultdict(list)
    for first, rest in rests.items():
        for box in _boxes(rest):
            firsts[box].append(first)
    return tuple((tuple(values), *box) for box, values in firsts.items())


def _product_bound(faulty: Collection[Values], sound: Collection[Values]) -> str | None:
    """`above 8` or `below 8`, if the product of the values is all that decides."""
    if not all(re.fullmatch(r"[0-9]{1,9}", value) for values in (*faulty, *sound) for value in values):
        return None
    bad, good = ({prod(map(int, values)) for values in side} for side in (faulty, sound))
    if min(bad) > max(good):
        return f"above {max(good)}"
    return f"below {min(good)}" if max(bad) < min(good) else None


def _with_sweep_lines(
    related: Iterable[Related], recipe: SweptRecipe, names: list[str]
) -> tuple[Related, ...]:
    """A related line that holds a placeholder tells of one point only, so the sweep's lines replace it."""
    swept = {line for name in names for line in recipe.placeholders[name]}
    kept = [line for line in related if (line.file, line.line) not in swept]
    return (*kept, *(recipe.axes[name] for name in names))
