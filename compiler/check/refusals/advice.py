"""Trying a refusal's fix on the worker before it is shown, so that it does not lead into another refusal."""

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from ...catalog.flags.parser import objection
from ...catalog.flags.store import Catalog
from ..views.weights import overflows
from ..views.worker import Worker
from .declared import DeclaredJudge, Shortfall
from .judge import Refusal, RefusalJudge
from .record import Record
from .ways import Way, alternatives, ways_of

_MOST_STEPS = 3


class Obstacle(NamedTuple):
    """One reason why the engine would not start."""

    name: str
    message: str
    fix: str
    written: tuple[str, ...] = ()
    """The worker's settings that have a part in it, the most telling one first."""


class _Trial(NamedTuple):
    way: Way
    worker: Worker
    met: list[Obstacle]
    """What refuses the changed worker, and did not refuse it before."""


def of_record(refusal: Refusal) -> Obstacle:
    record, worker = refusal.record, refusal.worker
    written = tuple(
        name
        for kind, name, on_prefill in record.inputs
        if kind in ("flag", "variable") and not on_prefill and worker.line_of(kind, name)
    )
    return Obstacle(record.name, refusal.message, record.fix, written)


def of_shortfall(shortfall: Shortfall) -> Obstacle:
    return Obstacle(shortfall.message, shortfall.message, shortfall.fix)


class Adviser:
    def __init__(self, judge: RefusalJudge, catalog: Catalog) -> None:
        self._judge = judge
        self._catalog = catalog

    def fix_for(self, worker: Worker, obstacle: Obstacle) -> str:
        """The fix without the ways that lead to another refusal. If all do, one, and what must follow it."""
        fix = self._way_out(worker, obstacle, ())
        if fix or not obstacle.fix:
            return fix
        way, _, met = self.trials(worker, obstacle, alternatives(obstacle.fix)[0])[0]
        return f"change more than this setting: if you {way.text}, {met[0].message}"

    def _way_out(self, worker: Worker, obstacle: Obstacle, passed: tuple[str, ...]) -> str:
        """Empty if there is none. `passed` names the obstacles that earlier steps have removed."""
        if obstacle.name in passed or len(passed) == _MOST_STEPS:
            return ""
        kept: list[str] = []
        blocked: list[_Trial] = []
        for alternative in alternatives(obstacle.fix):
            trials = self.trials(worker, obstacle, alternative)
            stopped = [trial for trial in trials if trial.met]
            kept += [trial.way.text for trial in trials if not trial.met] if stopped else [alternative]
            blocked += stopped
        if not blocked:
            return obstacle.fix
        if kept:
            return ", or ".join(kept)
        for way, changed, met in sorted(blocked, key=lambda trial: len(trial.met)):
            fixes = {each.message: self._way_out(changed, each, (*passed, obstacle.name)) for each in met}
            if all(fixes.values()):
                return "; ".join([way.text, *(f"then {why}, so also {fix}" for why, fix in fixes.items())])
        return ""

    def trials(self, worker: Worker, obstacle: Obstacle, alternative: str) -> list[_Trial]:
        """Each way to follow one alternative. None if one leaves the obstacle, since it was then misread."""
        trials = []
        for way in ways_of(alternative, worker, obstacle.written):
            changed = way.followed(worker)
            after = list(self._obstacles(changed, way))
            if any(each.name == obstacle.name for each in after):
                return []
            before = {each.name for each in self._obstacles(worker, way)} if after else set()
            trials.append(_Trial(way, changed, [each for each in after if each.name not in before]))
        return trials

    def _obstacles(self, worker: Worker, way: Way) -> Iterator[Obstacle]:
        """Those that a way may bring or remove, because they rest on a setting that it changes."""
        role = worker.role
        flags = [name.partition(".")[0] for name in way.changes]
        changed = {*flags, *(name for flag in flags for name in role.full_names(flag))}
        for record in self._judge.records_for(worker):
            if changed.isdisjoint(_settings_of(record)):
                continue
            if (refusal := self._judge.verdict(worker, record)) and refusal.severity != "note":
                yield of_record(refusal)
        for test in DeclaredJudge(worker, self._catalog).tests.values():
            yield from map(of_shortfall, test())
        if overflows(worker):
            yield Obstacle("weights", "the weights do not fit", "spread the model over more GPUs")
        for name, value in way.changes.items():
            if name in role.keys and worker.flag(name) == value and value is not None:
                problems = [objection(table, name, value) for table in worker.match.tables]
                stopping = [problem for problem in problems if problem and problem.stops]
                if stopping and len(stopping) == len(problems):
                    yield Obstacle(name, stopping[0].message, "")


@lru_cache(maxsize=1024)
def _settings_of(record: Record) -> frozenset[str]:
    return frozenset(setting.name.partition(".")[0] for setting in record.inputs)
