"""For `try_records.py`: each record's example and a near miss, on real models."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import yaml
from engine_trials import Bench, Case, described

from infx_recipes.catalog.checkpoints.record import encode
from infx_recipes.check.engine.probe.protocol import Answer
from infx_recipes.check.refusals.declared import DeclaredJudge
from infx_recipes.check.refusals.example import example_worker
from infx_recipes.check.refusals.record import Record
from infx_recipes.check.refusals.store import Index, shipped
from infx_recipes.check.views.values import from_json
from infx_recipes.check.views.worker import Worker

_OUTCOMES = ("confirmed", "accepted", "unclear", "flag gone", "not judged", "not tried")
"""Of a record's trials on several models, the earliest outcome in this list counts.

It is unclear if the near miss is refused too, or if the example may have been refused for another reason.
"""
_FLAG_GONE = re.compile("unrecognized arguments|invalid choice|ambiguous option|was removed")
_OTHER_SURROUNDINGS = ({"gpu": "h200"}, {"gpu": "b200"}, {"role": "agg"}, {"role": "decode"}, {"gpus": 8})
_MOST_MODELS = 3
_DECLARED = "what the engine declares"


class RecordTrial(NamedTuple):
    record: Record
    outcome: str
    details: list[str]


class Pair(NamedTuple):
    """A case that a record fires on, and one that differs in one thing, on which it does not."""

    record: Record
    example: Case
    near_miss: Case
    change: str
    rivals: set[str]
    """What else infx holds against the example: other records, or `_DECLARED`."""


def try_all_records(bench: Bench, records: Sequence[Record]) -> list[RecordTrial]:
    """Each record is tried on its smallest fitting model, and on other kinds if that does not confirm it."""
    maker, sites = PairMaker(bench), dict[str, str]()
    pairs = {record.name: maker.pairs(record) for record in records}
    trials = _tried(bench, [own[0] for own in pairs.values() if own], sites)
    settled = {trial.record.name for trial in trials if trial.outcome in ("confirmed", "flag gone")}
    further = [pair for name, own in pairs.items() if name not in settled for pair in own[1:]]
    trials += _tried(bench, further, sites)
    why = "it compares two roles, names an image, or fits none of the models"
    trials += [RecordTrial(record, "not tried", [why]) for record in records]
    best = {each.record.name: each for each in sorted(trials, key=_rank)[::-1]}
    return [best[record.name] for record in records]


def _rank(trial: RecordTrial) -> int:
    return _OUTCOMES.index(trial.outcome)


def _tried(bench: Bench, pairs: Sequence[Pair], sites: dict[str, str]) -> list[RecordTrial]:
    """`sites` gathers the line of the engine at which each record's first example is refused."""
    answers = bench.answers([case for pair in pairs for case in (pair.example, pair.near_miss)])
    for pair, example in zip(pairs, answers[::2], strict=True):
        sites.setdefault(pair.record.name, example["site"])
    trials = []
    for pair, example, near_miss in zip(pairs, answers[::2], answers[1::2], strict=True):
        outcome = _outcome(example, near_miss)
        details = [
            f"example on {pair.example['model']}: {described(example)}",
            f"{pair.change}: {described(near_miss)}",
        ]
        rivals = [name for name in pair.rivals if name == _DECLARED or sites.get(name) == example["site"]]
        if outcome == "confirmed" and rivals:
            outcome = "unclear"
            details.append(f"that may be {min(rivals)}")
        trials.append(RecordTrial(pair.record, outcome, details))
    return trials


def _outcome(example: Answer, near_miss: Answer) -> str:
    if example["outcome"] != "refused":
        return "accepted" if example["outcome"] == "accepted" else "not judged"
    if example["stage"] == "parse" and _FLAG_GONE.search(example["text"]):
        return "flag gone"
    if near_miss["outcome"] == "not-judged":
        return "not judged"
    # A near miss that fails only when it is built has passed the check that stopped the example.
    is_later = near_miss["stage"] == "build" != example["stage"]
    return "confirmed" if near_miss["outcome"] == "accepted" or is_later else "unclear"


class PairMaker:
    def __init__(self, bench: Bench) -> None:
        self._bench = bench
        self._index = Index(shipped(bench.engine).values())
        self._stored = {name: yaml.safe_load(encode(model)) for name, model in bench.models.items()}

    def pairs(self, record: Record) -> list[Pair]:
        """One for each kind of model that the record fires on, those that meet fewest other records first."""
        example = self._bench.respelt(record.fields.example)
        if "prefill" in example or record.images:
            return []
        architecture = example.get("model", {}).get("architecture")
        models = list(self._bench.models.values())
        models = [model for model in models if model.architecture == architecture] or models
        cases: dict[object, Case] = {}
        for model in models:
            kind = model.model_type if architecture else (model.experts > 0, model.attention)
            case = {**example, "model": model.name}
            if kind not in cases and self._fires(record, case):
                cases[kind] = case
        fitting = sorted(cases.values(), key=self._refusals)[:_MOST_MODELS]
        return list(filter(None, (self._with_near_miss(record, case) for case in fitting)))

    def _with_near_miss(self, record: Record, case: Case) -> Pair | None:
        """The smallest change that gets past the record, and past as many others as it can."""
        missing = [(text, near) for text, near in self._neighbours(case) if not self._fires(record, near)]
        if not missing:
            return None
        change, near_miss = min(missing, key=lambda neighbour: self._refusals(neighbour[1]))
        return Pair(record, case, near_miss, change, self._objections(case) - {record.name})

    def _neighbours(self, case: Case) -> Iterator[tuple[str, Case]]:
        for make in (_with_other_numbers, _without_one):
            for block in ("args", "env"):
                yield from ((text, {**case, block: changed}) for text, changed in make(case.get(block, {})))
        yield from ((f"with {other}", {**case, **other}) for other in _OTHER_SURROUNDINGS)
        yield from ((f"on {name}", {**case, "model": name}) for name in self._bench.models)

    def _worker(self, case: Case) -> Worker:
        example = {**case, "image": self._bench.image, "model": self._stored[case["model"]]}
        return example_worker(self._bench.engine, example, self._bench.catalog)

    def _fires(self, record: Record, case: Case) -> bool:
        return bool(record.refusing(self._worker(case), (self._bench.release,)))

    def _objections(self, case: Case) -> set[str]:
        worker, releases = self._worker(case), (self._bench.release,)
        records = self._index.triggered_by(worker.stated, releases)
        names = {record.name for record in records if record.refusing(worker, releases)}
        if any(list(test()) for test in DeclaredJudge(worker, self._bench.catalog).tests.values()):
            names.add(_DECLARED)
        return names

    def _refusals(self, case: Case) -> int:
        return len(self._objections(case))


def _with_other_numbers(settings: Mapping[str, Any]) -> Iterator[tuple[str, dict[str, Any]]]:
    for name, value in settings.items():
        if type(value) is int:
            power_of_two = 2 ** max(value, 1).bit_length()
            for number in (power_of_two // 2, power_of_two, power_of_two // 4, 1):
                if number:
                    yield f"with {name} {number}", {**settings, name: number}


def _without_one(settings: Mapping[str, Any]) -> Iterator[tuple[str, dict[str, Any]]]:
    """Without one key of a JSON value, or without one whole setting. The last is mostly the telling one."""
    for name, value in reversed(list(settings.items())):
        inner = from_json(value) if isinstance(value, str) else None
        if isinstance(inner, dict) and len(inner) > 1:
            for text, changed in (*_with_other_numbers(inner), *_without_one(inner)):
                yield f"{text} in {name}", {**settings, name: json.dumps(changed)}
        yield f"without {name}", {other: each for other, each in settings.items() if other != name}
