"""Results as CSV: a row for each, and one for each job that has none."""

from __future__ import annotations

import csv
import io
import json
import re
from typing import Any

from ..model.diagnostics import printable
from .report import Results, result_as_json

_FORMULA = re.compile(r"\s*[=+\-@\uff1d\uff0b\uff0d\uff20]")
_SIGNED_NUMBER = re.compile(r"-[0-9]+(\.[0-9]+)?")


def as_csv(report: Results) -> str:
    rows = []
    for job in report.jobs:
        lead = {"job": job.id, "state": job.state, "cause": job.cause and job.cause.kind}
        rows += [_flat(lead | values) for values in list(map(result_as_json, job.results)) or [job.facts]]
    columns = list(dict.fromkeys(name for row in sorted(rows, key=len, reverse=True) for name in row))
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(map(_cell, columns or ["job"]))
    writer.writerows([_cell(row.get(name)) for name in columns] for row in rows)
    return text.getvalue()


def _flat(values: dict[str, Any]) -> dict[str, Any]:
    """A varied value's column is its path. Of the other run's result, only the compared figures are kept."""
    varied, labels = values.get("varied", {}), values.get("labels", {})
    other, change = values.get("against") or {}, values.get("change") or {}
    flat = {
        name: value for name, value in values.items() if name not in ("varied", "labels", "against", "change")
    }
    flat |= varied | {f"labels.{name}": value for name, value in labels.items()}
    flat |= {f"against.{name}": other[name] for name in ("job", *change) if other}
    return flat | {f"change.{name}": share for name, share in change.items()}


def _cell(value: Any) -> Any:
    """A spreadsheet runs text that begins like a formula, unless an apostrophe comes first."""
    if isinstance(value, bool | list | dict):
        value = json.dumps(value, default=str)
    if not isinstance(value, str):
        return value
    text = printable(value)
    return f"'{text}" if _FORMULA.match(text) and not _SIGNED_NUMBER.fullmatch(text) else text
