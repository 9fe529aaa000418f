"""One job of a sweep: a point, and how the sweep varies it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from ..compile.job import Attempt, Job
from ..compile.resolve.points import eval_only
from ..compile.resolve.video import VideoPoint
from ..compile.vary import Variation, varied_attempt
from ..compile.workspace import Workspace
from ..model.point import Point, RowPoint
from ..model.tree import drop, put
from ..model.values import as_text

EVAL_FIELDS = ("run-eval", "eval-only", "eval-framework", "eval-suite", "eval-conc", "eval-all-concs")


@dataclass(frozen=True, eq=False)
class Choice:
    point: Point
    changes: Mapping[str, Any] = field(default_factory=dict)
    """Matrix fields that the sweep gives other values: `conc` and the eval fields. None removes a field."""
    variation: Variation = field(default_factory=Variation)

    @property
    def name(self) -> str:
        """The point's id, and what tells this job apart from the point's own."""
        parts = [self.point.id]
        if "conc" in self.changes:
            parts.append("c" + "x".join(map(str, self.concurrencies)))
        if self.is_eval_only:
            parts.append(self.changes["eval-framework"])
        return "+".join(parts) + self.variation.suffix

    @property
    def subject(self) -> str:
        """The id by which a diagnostic names the job."""
        return self.point.id + self.variation.suffix

    @property
    def fields(self) -> dict[str, Any]:
        removed = [name for name, value in self.changes.items() if value is None]
        return {
            name: value
            for name, value in {**self.point.matrix, **self.changes}.items()
            if name not in removed
        }

    @property
    def concurrencies(self) -> list[int]:
        conc = self.changes.get("conc") or self.point.read("conc") or self.point.read("conc-list", default=[])
        return list(conc) if isinstance(conc, list) else [conc]

    @property
    def is_eval_only(self) -> bool:
        return bool(self.changes.get("eval-only"))

    @property
    def is_video(self) -> bool:
        """Such a point is listed, and never bound."""
        return isinstance(self.point, VideoPoint)

    @property
    def evaluation(self) -> dict[str, Any]:
        """The eval fields, or none if the job runs no eval."""
        if not self.changes.get("run-eval"):
            return {}
        return {
            name: value for name, value in self.changes.items() if name in EVAL_FIELDS and value is not None
        }

    def varied(self, changes: Mapping[str, Any]) -> Choice:
        return replace(self, changes={**self.changes, **changes})

    def at(self, concurrencies: list[int]) -> Choice:
        """The job with other concurrencies. Only a point that has a list of them can change."""
        return self if concurrencies == self.concurrencies else self.varied({"conc": concurrencies})

    def attempt(self, workspace: Workspace, cluster: str | None) -> Attempt:
        point = self._row(self.point) if isinstance(self.point, RowPoint) else self.point
        job, diagnostics = varied_attempt(workspace, point, cluster, self.variation)
        if job and job.row is None and "conc" in self.changes:
            job = _with_concurrencies(job, self.concurrencies)
        return Attempt(job, self.variation.labelled(diagnostics))

    def _row(self, row: RowPoint) -> RowPoint:
        """The point as its job's variables would describe it."""
        fields = row.fields
        if "conc" in self.changes:
            fields = put(fields, ["conc"], fields["conc"].giving(self.concurrencies))
        if self.is_eval_only:
            fields = drop(fields, ["require-power"])
        values = self.evaluation
        if values.pop("eval-all-concs", False):
            values["eval-conc"] = " ".join(map(str, self.concurrencies))
        variables = {
            name.upper().replace("-", "_"): fields.giving(as_text(value)) for name, value in values.items()
        }
        row = replace(row, fields=fields, variables={**row.variables, **variables})
        return (eval_only(row) or row) if self.is_eval_only else row


def _with_concurrencies(job: Job, concurrencies: list[int]) -> Job:
    """A plain job whose client runs only these."""
    path = ("benchmark", "concurrencies")
    stated = job.tree.nearest(*path)
    node = stated.giving(concurrencies if stated.is_list else "x".join(map(str, concurrencies)))
    tree = put(job.tree, path, node)
    return replace(job, tree=tree, template=tree, with_defaults=put(job.loaded, path, node))
