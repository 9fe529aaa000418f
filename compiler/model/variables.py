"""The workflow's variables: those that carry a row's fields, and those that every job has."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any, NamedTuple

from .edition import Edition
from .fields import FIELDS, ROLE_BLOCKS, WORKER_FIELDS, Form, RowField, fields_of, worker_fields_of
from .point import Kind, RowPoint, width
from .values import as_text


class Variable(NamedTuple):
    """One of the workflow's variables, and the field of a point that it carries."""

    name: str
    path: tuple[str, ...]
    """The point's field."""
    form: Form
    required: bool = False
    lenient: bool = False


def _carrying(fields: Iterable[RowField], of_workers: Iterable[RowField]) -> Iterator[Variable]:
    """The variables of these fields. A worker block has one for each field in it."""
    for field in fields:
        if field.name in ROLE_BLOCKS:
            for inner in _carrying(of_workers, ()):
                name, path = f"{field.variable_name}_{inner.name}", (field.name, *inner.path)
                yield inner._replace(name=name, path=path)
        elif field.variable is not None:
            yield Variable(field.variable_name, (field.name,), field.form, field.required, field.lenient)


VARIABLES = tuple(_carrying(FIELDS, WORKER_FIELDS))
"""The built-in ones, of every edition and kind of job."""

DEFAULTS = {
    "RANDOM_RANGE_RATIO": "0.8",
    "THINKING_MODE": "thinking_on",
    "RUN_EVAL": "false",
    "EVAL_ONLY": "false",
    "DURATION": "3600",
    "PORT": "8888",
    "SALLOC_TIME_LIMIT": "480",
    "GPU_MONITOR_INTERVAL": "1",
    "AIPERF_EXPERIMENTAL_FAST": "0",
    "PYTHONDONTWRITEBYTECODE": "1",
    "PYTHONPYCACHEPREFIX": "/tmp/inferencex-pycache",
}
SINGLE_NODE_HUB_CACHE = "/mnt/hf_hub_cache/"
_SINGLE_NODE_CONSTANTS = {
    "HF_HUB_CACHE": SINGLE_NODE_HUB_CACHE,
    "RESULT_DIR": "/workspace/results",
    "AIPERF_FAILED_REQUEST_THRESHOLD": "0.10",
}


RESERVED_NAMES = frozenset(
    {*DEFAULTS, *_SINGLE_NODE_CONSTANTS, *(variable.name for variable in VARIABLES)}
    | {"SCENARIO_SUBDIR", "RUNNER_NAME", "RESULT_FILENAME", "MODEL_PATH", "PREFILL_IMAGE"}
    | {"PATH", "HOME", "USER", "SHELL", "PWD", "LANG", "TERM", "HOSTNAME", "TMPDIR"}
)
"""Variables that a job has already, so that no field of a project's own may travel under their names."""


@lru_cache(maxsize=32)
def variables_of(edition: Edition, kind: Kind) -> tuple[Variable, ...]:
    """The variables that carry the fields of a kind of job, the project's own included."""
    return tuple(_carrying(fields_of(edition, kind), worker_fields_of(edition)))


def field_text(value: Any) -> str:
    """The value of a project's own field, as a variable holds it: text as it is, and the rest as JSON."""
    return json.dumps(value, default=str) if isinstance(value, dict | list) else as_text(value)


def field_value(text: str) -> Any:
    """The inverse of `field_text`. Text such as `1.10`, which JSON would respell, stays text."""
    try:
        value = json.loads(text)
    except (ValueError, RecursionError):
        return text
    is_indented = isinstance(value, dict | list) and "\n" in text  # as GitHub's toJSON writes it
    return value if value is not None and (is_indented or field_text(value) == text) else text


def job_variable(point: RowPoint, name: str) -> str:
    """A variable that a launched job may set, or the workflow's default for it."""
    return str(point.variables[name].value) if name in point.variables else DEFAULTS[name]


def environment(point: RowPoint) -> dict[str, str]:
    """The job's variables, with `additional-settings` last, as the workflow exports them."""
    values = {
        **DEFAULTS,
        "IS_MULTINODE": as_text(point.multinode),
        "IS_AGENTIC": str(int(point.agentic)),
        "SCENARIO_TYPE": point.scenario,
        "SCENARIO_SUBDIR": "agentic/" if point.agentic else "fixed_seq_len/",
    }
    for variable in variables_of(point.edition, point.kind):
        values[variable.name] = _written(point.read(*variable.path), variable.form)
    # No workflow sets GPUS_PER_WORKER. It is here only to tell edition 1 that the row has the field.
    if not values.get("GPUS_PER_WORKER"):
        values.pop("GPUS_PER_WORKER", None)
    if point.agentic:
        values |= {"ISL": "0", "OSL": "0", "MAX_MODEL_LEN": "0", "CONC": str(point.concurrencies[0])}
        values["KV_OFFLOAD_BACKEND"] = point.read("kv-offload-backend", "name", default="")
    if not point.multinode:
        values |= {**_SINGLE_NODE_CONSTANTS, "DISAGG": "false", "GPU_COUNT": str(width(point.fields.plain))}
    return values | {name: node.value for name, node in (*point.variables.items(), *point.settings.items())}


def _written(value: Any, form: Form) -> str:
    """A field's value as the workflow writes it into a variable of this form."""
    if form == "bit":
        return "1" if value else "0"
    if value is None:
        return "null" if form == "settings" else ""
    if form == "any":
        return field_text(value)
    if form in ("json", "settings"):
        return json.dumps(value)
    return " ".join(map(str, value)) if form == "list" else as_text(value)
