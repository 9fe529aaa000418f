"""Which jobs of a sweep measure accuracy, and which stay in a trimmed one, as InferenceX chooses them."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable
from typing import Any

from ..compile.launch.facts import LAUNCH
from ..model.point import RowPoint
from ..model.values import canonical, grouped
from .choice import EVAL_FIELDS, Choice

EngineEnvironment = Callable[[Choice], Hashable]
"""The variables that a job's recipe gives its engines."""

_SETUP = ("model", "runner", "framework", "precision")
_SERVING = (*_SETUP, "spec-decoding", "dp-attn")
_RESULT = (*_SETUP, "model-prefix", "spec-decoding", "disagg", "isl", "osl")
_SIZES = ("tp", "ep", "dp-attn", "num-worker")
_EVAL_ONLY = {"eval-only": True, "require-power": None}


def with_default_evals(choices: list[Choice], environment: EngineEnvironment) -> list[Choice]:
    """Every job, with `run-eval` set. A job that is due two evals gets an eval-only copy, at the end."""
    chosen = _default_choice([choice for choice in choices if _takes_part(choice)], environment)
    default = LAUNCH.content.evals.default
    marked, copies = [], []
    for choice in choices:
        vendor = _vendor_suite(choice)
        if vendor or choice in chosen:
            marked.append(_evaluating(choice, vendor or default))
        else:
            marked.append(choice.varied({"run-eval": False}))
        if vendor and choice in chosen:
            copies.append(_evaluating(choice, default).varied(_EVAL_ONLY))
    return _without_collisions(marked + copies)


def evals_only(choices: list[Choice]) -> list[Choice]:
    return [choice.varied(_EVAL_ONLY) for choice in choices if choice.evaluation]


def all_evals(choices: list[Choice]) -> list[Choice]:
    """An eval-only job for every point that can have one. Multi-node points of one curve share theirs."""
    default = LAUNCH.content.evals.default
    jobs = []
    for group in _grouped(filter(_takes_part, choices), _shared_eval):
        choice = _highest(group)
        suite = _vendor_suite(choice) or default
        if _row(choice).kind == "MF":
            merged = sorted({conc for member in group for conc in member.concurrencies})
            jobs.append(group[0].at(merged).varied({"run-eval": True, **suite, "eval-all-concs": True}))
        else:
            jobs.append(_evaluating(choice, suite))
    return evals_only(_without_collisions(jobs))


def lowest_concurrency(choices: list[Choice]) -> list[Choice]:
    """The lowest concurrency of each curve. It inherits an eval from any other job of the curve."""
    kept = []
    for curve in _grouped(choices, _trimmed_together):
        lowest = min(curve, key=lambda choice: min(choice.concurrencies))
        lowest = lowest.at([min(lowest.concurrencies)])
        evaluation = next((choice.evaluation for choice in curve if choice.evaluation), None)
        if evaluation:
            evaluation.pop("eval-all-concs", None)
            lowest = _evaluating(lowest.varied({"eval-all-concs": None}), evaluation)
        kept.append(lowest)
    return kept


def smoke_run(choices: list[Choice], environment: EngineEnvironment) -> list[Choice]:
    """The lowest concurrency of each curve, and then each default eval at its curve's lowest."""
    marked = with_default_evals(choices, environment)
    lowest = {_curve(choice): choice for choice in lowest_concurrency(choices)}
    evals = {
        (_curve(choice), choice.evaluation["eval-framework"]): _evaluating(
            lowest[_curve(choice)], choice.evaluation
        )
        for choice in marked
        if choice.evaluation
    }
    benchmarks = [choice.varied({"run-eval": False}) for choice in lowest.values()]
    return benchmarks + evals_only(list(evals.values()))


def _default_choice(candidates: list[Choice], environment: EngineEnvironment) -> set[Choice]:
    least = LAUNCH.content.evals.min_conc
    kinds: dict[str, list[Choice]] = {"SF": [], "MF": [], "SA": [], "MA": []}
    for choice in candidates:
        kinds[_row(choice).kind].append(choice)
    chosen: set[Choice] = set()

    busy = [choice for choice in kinds["SF"] if _peak(choice) >= least]
    for group in _grouped(busy, lambda choice: _values(choice, _SERVING)):
        levels = sorted(set(map(_peak, group)))
        chosen.update(choice for choice in group if _peak(choice) in (levels[-1], levels[len(levels) // 2]))

    for curve in _grouped(kinds["MF"] + kinds["MA"], _curve):
        if _peak(_highest(curve)) >= least:
            chosen.add(_highest(curve))
    for group in _grouped(kinds["MA"], lambda choice: (_values(choice, _SETUP), environment(choice))):
        if chosen.isdisjoint(group):
            chosen.add(_highest(group))

    for group in _grouped(
        kinds["SA"], lambda choice: (_values(choice, (*_SERVING, "image")), environment(choice))
    ):
        chosen.add(_highest(group))
    return chosen


def _without_collisions(choices: list[Choice]) -> list[Choice]:
    """Of evals that would publish the same result, the first stays. Those without KV offload come first."""
    evaluating = [choice for choice in choices if choice.evaluation]
    evaluating.sort(key=lambda choice: choice.point.read("kv-offloading", default="none") != "none")
    losers = {choice for group in _grouped(evaluating, _result) for choice in group[1:]}
    no_eval = dict.fromkeys(EVAL_FIELDS) | {"run-eval": False}
    return [
        choice.varied(no_eval) if choice in losers else choice
        for choice in choices
        if not (choice in losers and choice.is_eval_only)
    ]


def _result(choice: Choice) -> Hashable:
    """What names an eval's result."""
    point, evaluation = choice.point, choice.evaluation
    workers = [("prefill",), ("decode",)] if _row(choice).multinode else [()]
    sizes = tuple(point.read(*worker, size) for worker in workers for size in _SIZES)
    suite = (evaluation["eval-framework"], evaluation["eval-suite"])
    concurrencies = tuple(choice.concurrencies) if evaluation.get("eval-all-concs") else _peak(choice)
    return _values(choice, _RESULT), sizes, suite, concurrencies


def _evaluating(choice: Choice, suite: dict[str, Any]) -> Choice:
    concurrency = {"eval-conc": _peak(choice)} if _row(choice).multinode else {}
    return choice.varied({"run-eval": True, **suite, **concurrency})


def _takes_part(choice: Choice) -> bool:
    row = _row(choice)
    return row.agentic or [row.read("isl"), row.read("osl")] == LAUNCH.content.evals.lengths


def _vendor_suite(choice: Choice) -> dict[str, Any] | None:
    row = _row(choice)
    suite = LAUNCH.content.evals.vendors.get(row.read("model-prefix"))
    return suite if row.agentic else None


def _trimmed_together(choice: Choice) -> Hashable:
    return _curve(choice), choice.changes["eval-framework"] if choice.is_eval_only else None


def _shared_eval(choice: Choice) -> Hashable:
    return _curve(choice) if _row(choice).multinode and not _vendor_suite(choice) else choice


def _curve(choice: Choice) -> str:
    """Equal for the points that differ only in concurrency."""
    varying = ("conc", "exp-name", *EVAL_FIELDS)
    return canonical(
        {name: value for name, value in choice.point.fields.plain.items() if name not in varying}
    )


def _values(choice: Choice, names: Iterable[str]) -> Hashable:
    return tuple(choice.point.read(name) for name in names)


def _peak(choice: Choice) -> int:
    return max(choice.concurrencies)


def _highest(choices: list[Choice]) -> Choice:
    return max(choices, key=_peak)


def _row(choice: Choice) -> RowPoint:
    assert isinstance(choice.point, RowPoint)
    return choice.point


def _grouped(choices: Iterable[Choice], key: Callable[[Choice], Hashable]) -> list[list[Choice]]:
    return list(grouped(choices, key).values())
