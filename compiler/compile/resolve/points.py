"""Turning the selected config keys into points with ids."""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

from ...files.read.layout import Layout
from ...model import limits
from ...model.cluster import matching
from ...model.diagnostics import CompileError, Diagnostic, closest, collecting, failure, fault, raise_errors
from ...model.point import RowPoint, key_of
from ...model.tree import put
from ..load.clusters import Clusters
from ..load.master_rules import VIDEO, has_own_launcher, rows
from ..load.masters import Masters
from .expand import count, expand, kind
from .names import point_names
from .video import VideoPoint, video_points

_IDS_SHOWN = 12


class Resolved(NamedTuple):
    points: list[RowPoint]
    """The points that have no fault so far."""
    diagnostics: list[Diagnostic]


class Resolver:
    """Expands and names the rows of the masters. It reads no recipe."""

    def __init__(self, masters: Masters, layout: Layout, clusters: Clusters) -> None:
        self._masters = masters
        self._layout = layout
        self._clusters = clusters

    def select(self, patterns: Sequence[str]) -> Resolved:
        """The points of the matching entries. A fault in another entry stops nothing."""
        masters = self._masters
        total = 0
        for key in masters.matching(patterns):
            for row in rows(masters.entries[key]):
                total += count(row)
                if total > limits.POINTS:
                    return Resolved([], [fault("limit", f"more than {limits.POINTS:,} jobs", row.node)])
        keys, faults = masters.select(patterns)
        points = [point for key in keys for point in self._named(key, faults)]
        if points and not patterns:  # the whole project is selected, so check even unused labels
            with suppress(CompileError):  # a file that cannot be read is reported by each point
                faults += chain.from_iterable(self._clusters.label_faults.values())
        return Resolved(points, faults + [point.skipped() for point in self.video_points(patterns)])

    def video_points(self, patterns: Sequence[str]) -> list[VideoPoint]:
        """The points of the matching entries that are listed and never bound."""
        masters = self._masters
        with_video = [
            key for key in masters.matching(patterns) if masters.entries[key].get("scenarios", VIDEO)
        ]
        sound = [key for key in with_video if not masters.faults(key)]
        return [point for key in sound for point in video_points(key, masters.entries[key], self._layout)]

    def find(self, point_id: str) -> RowPoint:
        """The point with this id. Otherwise raises the faults that may hide it, or suggests near ids."""
        masters, key = self._masters, key_of(point_id)
        if key in masters.entries:
            points, faults = self.select([key])
            _, entry_faults = masters.select([key])
            raise_errors(entry_faults)
        else:
            raise_errors(masters.diagnostics)
            points, faults = self.select([]).points, []
        for point in points:
            if point.id == point_id:
                return point
        for video in self.video_points([key]):
            if video.id == point_id:
                raise CompileError([video.skipped("error")])
        raise_errors(faults)
        ids = [point.id for point in points]
        raise failure("point", f"no job has the id {point_id}", fix=near_ids(point_id, ids))

    def _named(self, key: str, faults: list[Diagnostic]) -> list[RowPoint]:
        """Expand and name the points of an entry's faultless rows. What fails is added to `faults`."""
        entry = self._masters.entries[key]
        if has_own_launcher(entry) and not self._masters.faults(key):
            message = f"{key} is skipped: {entry.read('framework')} jobs do not run through srt-slurm"
            faults.append(fault("skipped", message, entry, severity="note"))
            return []
        sound_rows = self._masters.sound_rows(key)
        if not sound_rows:
            return []
        expanded, edition = [], self._masters.edition()
        for row in sound_rows:
            with collecting(faults):
                expanded += [
                    (fields, kind(row)) for fields in expand(row, self._layout, self._clusters, edition)
                ]
        names = point_names([fields.plain for fields, _ in expanded], edition)
        return [
            RowPoint(f"{key}/{name}", key, fields, point_kind, edition=edition)
            for name, (fields, point_kind) in zip(names, expanded, strict=True)
        ]


def id_with_part(part: str, ids: Collection[str]) -> str | None:
    """The one id that has this part, or None. Raises if there are several, and lists them.

    A number counts only as a whole, so that `c4` never stands for the job at `c48`.
    """
    before = r"(?<!\d)" if part[:1].isdigit() else ""
    after = r"(?!\d)" if part[-1:].isdigit() else ""
    pattern = re.compile(before + re.escape(part) + after)
    matches = [id for id in ids if pattern.search(id)] if part else []
    if len(matches) > 1:
        message = f"{part} is part of the ids of {len(matches)} jobs"
        raise failure("point", message, fix=_listed("name one of them:", matches))
    return matches[0] if matches else None


def near_ids(typed: str, ids: Collection[str]) -> str:
    """The fix for an id that no job has."""
    near = [id for id in ids if typed in id] or closest(typed, ids, 5, cutoff=0.3)
    return _listed("did you mean one of these?", near) if near else "infx matrix lists the ids"


def _listed(heading: str, ids: list[str]) -> str:
    lines = [heading, *ids[:_IDS_SHOWN]]
    if len(ids) > _IDS_SHOWN:
        lines.append(f"and {len(ids) - _IDS_SHOWN} more; infx matrix lists them")
    return "\n".join(lines)


def eval_only(point: RowPoint) -> RowPoint | None:
    """The point as its eval-only job binds it, if an eval recipe or a `bind` rule sets that job apart."""
    rules = point.edition.bindings
    if not rules and not point.fields.get("eval-srt-recipe"):
        return None
    evaluation = as_eval(point)
    has_other_rules = list(matching(rules, point)) != list(matching(rules, evaluation))
    return evaluation if has_other_rules or point.fields.get("eval-srt-recipe") else None


def as_eval(point: RowPoint) -> RowPoint:
    """The point as its eval-only job binds it."""
    reference = point.fields.get("eval-srt-recipe") or point.reference
    variables = {"EVAL_ONLY": reference.giving("true"), **point.variables}
    return replace(point, fields=put(point.fields, ["srt-recipe"], reference), variables=variables)
