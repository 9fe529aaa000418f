"""Reading the files of benchmark clients, each known by its content, into InferenceX's figures."""

from __future__ import annotations

import json
import math
import re
import statistics
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from .folder import edges

Form = Literal["fixed-sequence", "aggregate", "requests", "summary"]
"""The last three are AgentX's, best first: InferenceX's aggregate, and aiperf's two exports."""

_ALLOWED_FAILURES = {"fixed-sequence": 0.05, "aggregate": 0.10, "requests": 0.10, "summary": 0.10}
"""The share of requests that InferenceX lets fail."""
_WHOLE_BYTES = 2**18
"""Of a larger file, only this much is read at each end, until its form is known."""
_TELLING_KEYS: dict[Form, tuple[str, ...]] = {
    "aggregate": ("num_requests_successful",),
    "fixed-sequence": ("num_prompts", "total_token_throughput"),
    "summary": ("request_count", "error_request_count"),
}
_TELLING = re.compile(b'"(%s)"' % "|".join(key for keys in _TELLING_KEYS.values() for key in keys).encode())
_NUMBER = re.compile(rb'[{,]\s*"([\w.]+)"\s*:\s*(-?\d+(?:\.\d+)?(?:[eE][-+]?\d+)?)(?=\s*[,}])')
_LATENCY = re.compile(r"(mean|median|std|p[\d.]+)_(ttft|tpot|itl|e2el)_ms")
_AIPERF_NAMES = {"time_to_first_token": "ttft", "inter_token_latency": "itl", "request_latency": "e2el"}
_STATISTICS = {
    "mean": "mean",
    "avg": "mean",
    "p50": "median",
    "p75": "p75",
    "p90": "p90",
    "p95": "p95",
    "std": "std",
}
_CUT_SHORT = "the file is cut short, or is not JSON"
_DAMAGE = (ValueError, LookupError, TypeError, AttributeError, ArithmeticError, RecursionError)


@dataclass
class Reading:
    """What one file says. Rates are tokens a second, over the whole deployment."""

    file: Path
    form: Form
    conc: int | None = None
    requests: int | None = None
    succeeded: int | None = None
    total_rate: float | None = None
    output_rate: float | None = None
    figures: dict[str, float] = field(default_factory=dict)
    """Latencies in seconds and interactivities in tokens a second, under InferenceX's names."""
    damage: str = ""

    @property
    def problem(self) -> str:
        """Why this is no valid result. Empty if it is one."""
        if self.damage:
            return self.damage
        if self.succeeded == 0 and not self.requests:
            return "no request succeeded"
        if self.requests is not None and self.succeeded is not None:
            allowed = _ALLOWED_FAILURES[self.form]
            if self.requests - self.succeeded > round(allowed * self.requests, 6):
                return f"{self.succeeded} of {self.requests} requests succeeded, and {allowed:.0%} may fail"
        if self.total_rate is None or self.output_rate is None:
            return "the file has no throughput"
        return "" if self.output_rate > 0 else "no token was generated"


def read_result(file: Path, named_as: Form | None = None) -> Reading | None:
    """None for a file of another kind. `named_as` is the form that its name promises. Raises `OSError`."""
    head, tail = edges(file, _WHOLE_BYTES)
    if file.suffix == ".jsonl":
        is_requests = b'"request_start_ns"' in head and b'"metrics"' in head
        return _filled(Reading(file, "requests"), {}) if is_requests else None
    if not (named_as or _TELLING.search(head) or _TELLING.search(tail)):
        return None
    values = _values(file, head, tail)
    if values is None:
        values = _numbers(head)
        form = named_as or _form_of(values)
        conc = _count(values.get("conc" if form == "aggregate" else "max_concurrency"))
        return Reading(file, form, conc, damage=_CUT_SHORT) if form else None
    form = _form_of(values) if isinstance(values, dict) else None
    is_settings = form == "fixed-sequence" and values.keys().isdisjoint(("completed", "output_throughput"))
    return _filled(Reading(file, form), values) if form and not is_settings else None


def _values(file: Path, head: bytes, tail: bytes) -> Any:
    """None if the file is no whole JSON.

    sa-bench puts every request's text and timings between its figures, so its files are read at the ends.
    """
    if not tail:
        return _parsed(head)
    if not tail.rstrip().endswith((b"}", b"]")):
        return None
    first, last = _numbers(head), _numbers(tail)
    if (
        "total_token_throughput" in first
        and tail.rstrip().endswith(b"}")
        and any(map(_LATENCY.fullmatch, last))
    ):
        return first | last
    return _parsed(file.read_bytes())


def _form_of(values: Mapping[str, Any]) -> Form | None:
    """Where a fixed-sequence client has a number, aiperf has a mapping of statistics."""
    for form, keys in _TELLING_KEYS.items():
        if any(key in values and isinstance(values[key], dict) == (form == "summary") for key in keys):
            return form
    return None


def _filled(reading: Reading, values: Mapping[str, Any]) -> Reading:
    try:
        if reading.form == "requests":
            _requests(reading)
        else:
            readers = {"fixed-sequence": _fixed_sequence, "aggregate": _aggregate, "summary": _summary}
            readers[reading.form](reading, values)
    except _DAMAGE:
        reading.damage = "the file lacks what its client writes"
    return reading


def _fixed_sequence(reading: Reading, values: Mapping[str, Any]) -> None:
    reading.conc = _count(values.get("max_concurrency"))
    reading.requests, reading.succeeded = _count(values.get("num_prompts")), _count(values.get("completed"))
    reading.total_rate = _number(values.get("total_token_throughput"))
    reading.output_rate = _number(values.get("output_throughput"))
    for name, value in values.items():
        if (latency := _LATENCY.fullmatch(name)) and (milliseconds := _number(value)) is not None:
            reading.figures[name.removesuffix("_ms")] = milliseconds / 1000
            if latency[2] == "tpot" and milliseconds:
                reading.figures[f"{latency[1]}_intvty"] = 1000 / milliseconds


def _aggregate(reading: Reading, values: Mapping[str, Any]) -> None:
    reading.conc = _count(values.get("conc"))
    warmup = values.get("request_accounting", {}).get("records_warmup_dropped", 0)
    reading.requests = _count(values["num_requests_total"] - warmup)
    reading.succeeded = _count(values["num_requests_successful"])
    if not reading.succeeded:
        return
    metrics = values["request_metrics"]
    reading.total_rate = _number(metrics["throughput"]["total"]["tokens_per_second"])
    reading.output_rate = _number(metrics["throughput"]["output"]["tokens_per_second"])
    for name in ("ttft", "tpot", "itl", "e2el", "intvty"):
        reading.figures |= _named(name, metrics["latency"].get(name, {}), 1)


def _summary(reading: Reading, values: Mapping[str, Any]) -> None:
    """aiperf's own rates are over a longer time than InferenceX's, so these come from its totals."""
    settings = values.get("input_config", {})
    phases = [phase for phase in settings.get("phases", []) if "warmup" not in str(phase.get("name"))]
    reading.conc = _count((phases[-1] if phases else settings.get("loadgen", {})).get("concurrency"))
    succeeded, failed = (
        int(values.get(name, {}).get("avg", 0)) for name in ("request_count", "error_request_count")
    )
    reading.requests, reading.succeeded = succeeded + failed, succeeded
    if succeeded:
        tokens_in, tokens_out, seconds = (
            values[name]["avg"] for name in ("total_isl", "total_osl", "benchmark_duration")
        )
        _add_rates(reading, tokens_in, tokens_out, seconds)
        _add_latencies(reading, values)
    if values.get("was_cancelled"):
        reading.damage = "the client was stopped early"


def _requests(reading: Reading) -> None:
    """The figures of the requests that were measured and succeeded."""
    samples: dict[str, list[float]] = {name: [] for name in _AIPERF_NAMES}
    requests = succeeded = tokens_in = tokens_out = 0
    first_start, last_end = math.inf, -math.inf
    with reading.file.open("rb") as lines:
        for line in filter(bytes.strip, lines):
            if (request := _parsed(line)) is None:
                reading.damage = _CUT_SHORT
                return
            metadata = request["metadata"]
            if metadata.get("benchmark_phase", "profiling") != "profiling":
                continue
            requests += 1
            if request.get("error"):
                continue
            succeeded += 1
            metrics = {name: metric["value"] for name, metric in request["metrics"].items()}
            tokens_in += metrics.get("input_sequence_length", 0)
            tokens_out += metrics.get("output_sequence_length", 0)
            first_start = min(first_start, metadata["request_start_ns"])
            last_end = max(last_end, metadata["request_end_ns"])
            for name in samples.keys() & metrics.keys():
                samples[name].append(metrics[name])
    reading.requests, reading.succeeded = requests, succeeded
    if succeeded:
        _add_rates(reading, tokens_in, tokens_out, (last_end - first_start) / 1e9)
        _add_latencies(reading, {name: _distribution(values) for name, values in samples.items() if values})


def _distribution(values: list[float]) -> dict[str, float]:
    cuts = statistics.quantiles(values * 2 if len(values) == 1 else values, n=100, method="inclusive")
    percentiles = {f"p{rank}": cuts[rank - 1] for rank in (50, 75, 90, 95)}
    return {"avg": statistics.fmean(values), **percentiles, "std": statistics.pstdev(values)}


def _add_rates(reading: Reading, tokens_in: float, tokens_out: float, seconds: float) -> None:
    reading.total_rate = _number((tokens_in + tokens_out) / seconds)
    reading.output_rate = _number(tokens_out / seconds)


def _add_latencies(reading: Reading, metrics: Mapping[str, Any]) -> None:
    """Interactivity at p90 is the slow tail: 1 over the p90 of the time between tokens."""
    for aiperf_name, name in _AIPERF_NAMES.items():
        reading.figures |= _named(name, metrics.get(aiperf_name, {}), 1000)
    for name, seconds in list(reading.figures.items()):
        if name.endswith("_itl"):
            reading.figures[name.replace("itl", "tpot")] = seconds
            if seconds and name != "std_itl":
                reading.figures[name.replace("itl", "intvty")] = 1 / seconds


def _named(metric: str, distribution: Mapping[str, Any], divisor: int) -> dict[str, float]:
    numbers = ((name, _number(distribution.get(key))) for key, name in _STATISTICS.items())
    return {f"{name}_{metric}": number / divisor for name, number in numbers if number is not None}


def _parsed(data: bytes) -> Any:
    with suppress(ValueError, RecursionError):
        return json.loads(data)
    return None


def _numbers(data: bytes) -> dict[str, float]:
    """The numbers that a part of a JSON file gives to keys."""
    return {name.decode(): float(number) for name, number in _NUMBER.findall(data)}


def _number(value: Any) -> float | None:
    return float(value) if type(value) in (int, float) and math.isfinite(value) else None


def _count(value: Any) -> int | None:
    return None if _number(value) is None else int(value)
