"""Compiling a project and applying every rule to it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from typing import Any, NamedTuple

from ..compiled import Compiled
from ..data import facts
from ..diagnostics import CompileError, Diagnostic, collate, collecting, fault, suggest
from ..model.point import Point
from ..model.recipe import engine_of
from ..model.tree import Node, put
from ..pipeline import Pipeline, Progress
from .rule import Finding, Fleet, Job, NotChecked, Rule, rules


class Gap(NamedTuple):
    """What a rule could not check, and for which points."""

    rule: str
    reason: str
    points: list[str]


@dataclass
class Report:
    points: int
    diagnostics: list[Diagnostic]
    not_checked: list[Gap] = field(default_factory=list)
    waived: int = 0
    baselined: int = 0
    stale: int = 0
    """Records of the baseline that no longer match a finding."""

    @property
    def failed(self) -> bool:
        return any(each.severity == "error" for each in self.diagnostics)


def check(
    pipeline: Pipeline, patterns: Sequence[str] = (), image: str | None = None, progress: Progress = iter
) -> Report:
    """With `image`, the rules judge the selected points as if their rows had that image."""
    build = pipeline.build(patterns, progress)
    found = list(build.diagnostics)
    settings = None
    with collecting(found):
        settings = pipeline.settings
    if settings is None:
        return Report(len(build.points), collate(found))

    is_whole = not (patterns or pipeline.master_paths) and all(
        e.rule == "bound-key" or e.severity != "error" for e in found
    )
    evals = _compile_evals(pipeline, build.points, found)
    fleet = Fleet(pipeline, build._replace(diagnostics=collate(found)), whole=is_whole)
    jobs = [Job(fleet, each, _image(each.point, image)) for each in build.compiled]
    jobs += [Job(fleet, each, _image(each.point, image), is_eval=True) for each in evals]
    found += _idle_preview(build.points, image)
    preflight = {name: rule for name, rule in rules().items() if rule.is_preflight}
    found = [
        each for each in found if each.rule not in preflight
    ]  # the rule reports it, with its own severity
    found += _unknown_rules(settings, preflight)

    findings: list[Diagnostic] = []
    gaps: dict[tuple[str, str], dict[str, None]] = defaultdict(dict)
    for rule in preflight.values():
        if settings.read("rules", rule.name) in ("off", False):  # YAML 1.1 reads a bare off as false
            continue
        for points, each in _apply(rule, fleet, jobs, found):
            if isinstance(each, NotChecked):
                gaps[rule.name, each.reason].update(dict.fromkeys(points))
                continue
            severity = settings.read("rules", rule.name, default=each.severity)
            findings.append(
                replace(each, rule=rule.name, severity=severity, fix=each.fix or rule.fix, points=points)
            )

    findings = collate(findings)
    kept = [left for each in findings if (left := _unwaived(each, settings.read("waivers", default=[])))]
    not_checked = [Gap(*key, list(points)) for key, points in gaps.items()]
    return Report(len(build.points), collate(found + kept), not_checked, waived=len(findings) - len(kept))


def _compile_evals(pipeline: Pipeline, points: list[Point], faults: list[Diagnostic]) -> list[Compiled]:
    """What the eval-only job would bind, for each point that has an eval recipe."""
    compiled: list[Compiled] = []
    for point in points:
        if reference := point.fields.get("eval-srt-recipe"):
            fields, job = (
                put(point.fields, ["srt-recipe"], reference),
                {"EVAL_ONLY": reference.giving("true")},
            )
            attempt = pipeline.attempt(replace(point, fields=fields, job=job))
            faults += attempt.diagnostics
            compiled += filter(None, [attempt.compiled])
    return compiled


def _image(point: Point, preview: str | None) -> Node:
    """A bare tag takes the row's repository. A full name replaces only images of the same engine."""
    own = point.fields["image"]
    if preview is None or not _previews(preview, point):
        return own
    if _is_tag(preview):
        return own.giving(f"{own.value.partition('@')[0].rsplit(':', 1)[0]}:{preview}")
    return own.giving(preview)


def _is_tag(image: str) -> bool:
    return not any(mark in image for mark in ":/#")


def _engines_named(image: str) -> list[str]:
    known = facts("checks")["engines"]
    named = [name for name in known if any(word in image.lower() for word in known[name]["image-words"])]
    return [] if _is_tag(image) else named


def _previews(image: str, point: Point) -> bool:
    named = _engines_named(image)
    return not named or engine_of(point.read("framework")) in named


def _idle_preview(points: list[Point], image: str | None) -> Iterator[Diagnostic]:
    if image and points and not any(_previews(image, point) for point in points):
        message = f"no selected point runs {' or '.join(_engines_named(image))}, so none would take {image}"
        yield fault("point", message, fix="select entries of that engine, or give --image one for these")


def _apply(
    rule: Rule, fleet: Fleet, jobs: list[Job], faults: list[Diagnostic]
) -> Iterator[tuple[tuple[str, ...], Finding]]:
    def run(
        function: Callable[[Any], Iterable[Finding]], subject: Any, points: tuple[str, ...]
    ) -> Iterator[Any]:
        try:
            for each in function(subject):
                yield points or getattr(each, "points", ()), each
        except CompileError as error:
            faults.extend(replace(each, points=points) for each in error.diagnostics)

    if rule.on_project:
        yield from run(rule.on_project, fleet, ())
    if rule.on_point:
        for job in jobs:
            if rule.evals or not job.is_eval:
                yield from run(rule.on_point, job, (job.point.id,))


def _unknown_rules(settings: Node, preflight: dict[str, Rule]) -> Iterator[Diagnostic]:
    named = [
        *settings.entries_at("rules").items(),
        *((w.read("rule"), w["rule"]) for w in settings.items_at("waivers")),
    ]
    for name, node in named:
        if name in rules() and name not in preflight:
            yield fault(
                "settings", f"{name} stops generate too, so it cannot be waived or lowered", node, key=True
            )
        elif name not in preflight:
            yield fault("settings", f"there is no rule {name}", node, key=True, fix=suggest(name, preflight))


def _unwaived(finding: Diagnostic, waivers: list[dict[str, str]]) -> Diagnostic | None:
    """The finding for the points that no waiver covers, if any are left."""
    for waiver in waivers:
        files = [finding.file, *(each.file for each in finding.related)]
        if waiver["rule"] != finding.rule or not any(
            fnmatchcase(each, waiver.get("file", "*")) for each in files
        ):
            continue
        if "config-key" not in waiver:
            return None
        left = tuple(
            id for id in finding.points if not fnmatchcase(id.partition("/")[0], waiver["config-key"])
        )
        if finding.points and not left:
            return None
        finding = replace(finding, points=left)
    return finding
