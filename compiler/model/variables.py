"""The workflow's variables: one table, read to give a point's environment and to take it back."""

from __future__ import annotations

import json
from typing import Any, Literal, NamedTuple

from .edition import Edition
from .point import AGENTX, FIXED_LENGTH, KINDS, MULTI_NODE, SINGLE_NODE, Kinds, RowPoint, width
from .values import as_text

Form = Literal["text", "positive", "count", "flag", "bit", "json", "settings", "list", "any"]


class Variable(NamedTuple):
    """One of the workflow's variables, and the field of a point that it carries."""

    name: str
    path: tuple[str, ...]
    """The point's field."""
    form: Form
    kinds: Kinds
    required: bool = False
    editions: tuple[int, ...] = (1, 2)


def _worker(role: str) -> list[Variable]:
    fields: tuple[tuple[str, str, Form], ...] = (
        ("NUM_WORKERS", "num-worker", "count"),
        ("TP", "tp", "positive"),
        ("PP_SIZE", "pp", "positive"),
        ("DCP_SIZE", "dcp-size", "positive"),
        ("PCP_SIZE", "pcp-size", "positive"),
        ("DWDP_SIZE", "dwdp-size", "positive"),
        ("GPUS_PER_WORKER", "gpus-per-worker", "positive"),
        ("EP", "ep", "count"),
        ("DP_ATTN", "dp-attn", "flag"),
        ("HARDWARE", "hardware", "text"),
        ("ADDITIONAL_SETTINGS", "additional-settings", "settings"),
    )
    return [Variable(f"{role.upper()}_{name}", (role, key), form, MULTI_NODE) for name, key, form in fields]


VARIABLES = (
    Variable("IMAGE", ("image",), "text", KINDS, required=True),
    Variable("MODEL", ("model",), "text", KINDS, required=True),
    Variable("MODEL_PREFIX", ("model-prefix",), "text", KINDS, required=True),
    Variable("PRECISION", ("precision",), "text", KINDS, required=True),
    Variable("FRAMEWORK", ("framework",), "text", KINDS, required=True),
    Variable("SPEC_DECODING", ("spec-decoding",), "text", KINDS, required=True),
    Variable("SRT_RECIPE", ("srt-recipe",), "text", KINDS, required=True),
    Variable("RUNNER_TYPE", ("runner",), "text", KINDS),
    Variable("EXP_NAME", ("exp-name",), "text", KINDS),
    Variable("DISAGG", ("disagg",), "flag", ("SF", *MULTI_NODE)),
    Variable("KV_P2P_TRANSFER", ("kv-p2p-transfer",), "text", KINDS),
    Variable("ROUTER_METADATA", ("router",), "json", KINDS),
    Variable("REQUIRE_POWER", ("require-power",), "bit", KINDS),
    Variable("ISL", ("isl",), "positive", FIXED_LENGTH, required=True),
    Variable("OSL", ("osl",), "positive", FIXED_LENGTH, required=True),
    Variable("MAX_MODEL_LEN", ("max-model-len",), "count", FIXED_LENGTH),
    Variable("DURATION", ("duration",), "positive", AGENTX),
    Variable("KV_OFFLOADING", ("kv-offloading",), "text", AGENTX, required=True),
    Variable("TOTAL_CPU_DRAM_GB", ("total-cpu-dram-gb",), "count", AGENTX, required=True, editions=(1,)),
    Variable("KV_OFFLOAD_BACKEND_METADATA", ("kv-offload-backend",), "json", AGENTX),
    Variable("CONC", ("conc",), "positive", SINGLE_NODE, required=True),
    Variable("TP", ("tp",), "positive", SINGLE_NODE, required=True),
    Variable("EP_SIZE", ("ep",), "positive", SINGLE_NODE, required=True),
    Variable("PP_SIZE", ("pp",), "positive", SINGLE_NODE, required=True),
    Variable("DCP_SIZE", ("dcp-size",), "positive", SINGLE_NODE, required=True),
    Variable("PCP_SIZE", ("pcp-size",), "positive", SINGLE_NODE, required=True),
    Variable("DP_ATTENTION", ("dp-attn",), "flag", SINGLE_NODE, required=True),
    Variable("CONC_LIST", ("conc",), "list", MULTI_NODE, required=True),
    Variable("POWER", ("power",), "bit", MULTI_NODE, required=True),
    Variable("EVAL_SRT_RECIPE", ("eval-srt-recipe",), "text", MULTI_NODE),
    Variable("GPU_COUNT", ("gpus-per-worker",), "positive", SINGLE_NODE, required=True, editions=(2,)),
    Variable("GPUS_PER_WORKER", ("gpus-per-worker",), "positive", SINGLE_NODE, editions=(1,)),
    *_worker("prefill"),
    *_worker("decode"),
)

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


def variables_of(edition: Edition) -> list[Variable]:
    """The edition's variables, and one for each of the project's own fields."""
    own = [Variable(variable_name(field), (field,), "any", KINDS) for field in edition.row_fields]
    return [variable for variable in VARIABLES if edition.number in variable.editions] + own


def variable_name(field: str) -> str:
    return field.upper().replace("-", "_")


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
    for variable in variables_of(point.edition):
        if point.kind in variable.kinds:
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
