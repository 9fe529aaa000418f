"""The one table of a row's fields. It drives expansion, the workflow's variables and the fingerprint.

A new field needs its place in `schemas/master.schema.json` and a line here. Unless that line says otherwise,
the field reaches the matrix, expressions and the fingerprint, and travels to `bind --from-env` in a variable
of its own name. A project's `row-fields` are further lines of the same table.
"""

from functools import lru_cache
from typing import Any, Literal, NamedTuple

from .edition import Edition
from .point import AGENTX, FIXED_LENGTH, KINDS, MULTI_NODE, SINGLE_NODE, Kind, Kinds

Form = Literal["text", "positive", "count", "flag", "bit", "json", "settings", "list", "any"]
"""How a value is typed and written. A `bit` is a switch that a job has only where it is on."""

ROLE_BLOCKS = ("prefill", "decode")
"""The fields that hold `WORKER_FIELDS`. An aggregated row's `worker` becomes its `prefill`."""


class RowField(NamedTuple):
    name: str
    form: Form
    kinds: Kinds = KINDS
    default: Any = None
    """Its value where the master leaves it out. With None, the job then lacks the field."""
    variable: str | None = ""
    """The variable that carries it, if that is not its name in capitals. None if no variable does."""
    required: bool = False
    """Whether `bind --from-env` needs the variable."""
    lenient: bool = False
    """Whether `bind --from-env` only warns of a malformed variable that it can do without."""
    measured: bool = True
    """Whether it changes what is measured, and so is part of the fingerprint."""
    derived: bool = False
    """Whether `compile/resolve/expand.py` works it out. Otherwise the nearest value in the master holds."""
    since: int = 1
    until: int | None = None
    """The first and the last edition that have it."""

    @property
    def variable_name(self) -> str:
        return self.variable or variable_name(self.name)


FIELDS = (
    RowField("image", "text", required=True),
    RowField("model", "text", required=True),
    RowField("model-prefix", "text", required=True),
    RowField("precision", "text", required=True),
    RowField("framework", "text", required=True),
    RowField("runner", "text", variable="RUNNER_TYPE", lenient=True, measured=False),
    RowField("tp", "positive", SINGLE_NODE, 1, required=True),
    RowField("pp", "positive", SINGLE_NODE, 1, "PP_SIZE", required=True),
    RowField("dcp-size", "positive", SINGLE_NODE, 1, required=True),
    RowField("pcp-size", "positive", SINGLE_NODE, 1, required=True),
    RowField("ep", "positive", SINGLE_NODE, 1, "EP_SIZE", required=True),
    RowField("dp-attn", "flag", SINGLE_NODE, False, "DP_ATTENTION", required=True),
    RowField("gpus-per-worker", "positive", SINGLE_NODE, until=1),
    RowField("gpus-per-worker", "positive", SINGLE_NODE, variable="GPU_COUNT", required=True, since=2),
    *(RowField(role, "json", MULTI_NODE, variable=None, derived=True) for role in ROLE_BLOCKS),
    RowField("node-count", "positive", MULTI_NODE, variable=None, measured=False, derived=True),
    RowField("spec-decoding", "text", default="none", required=True),
    RowField("isl", "positive", FIXED_LENGTH, required=True),
    RowField("osl", "positive", FIXED_LENGTH, required=True),
    RowField("max-model-len", "count", FIXED_LENGTH, lenient=True, measured=False, derived=True),
    RowField("run-eval", "flag", FIXED_LENGTH, False, variable=None, measured=False),
    RowField("kv-offloading", "text", AGENTX, "none", required=True),
    RowField(
        "total-cpu-dram-gb",
        "count",
        AGENTX,
        required=True,
        lenient=True,
        measured=False,
        derived=True,
        until=1,
    ),
    RowField("duration", "positive", AGENTX, lenient=True, derived=True),
    RowField("scenario-type", "text", AGENTX, variable=None, derived=True),  # IS_AGENTIC tells it
    RowField("disagg", "flag", ("SF", *MULTI_NODE), lenient=True, derived=True),
    RowField("srt-recipe", "text", required=True, measured=False, derived=True),
    RowField("eval-srt-recipe", "text", MULTI_NODE, measured=False, derived=True),
    RowField("router", "json", variable="ROUTER_METADATA", lenient=True),
    RowField("kv-p2p-transfer", "text", lenient=True),
    RowField("kv-offload-backend", "json", AGENTX, variable="KV_OFFLOAD_BACKEND_METADATA", lenient=True),
    RowField("power", "bit", MULTI_NODE, required=True),
    RowField("require-power", "bit", measured=False),
    RowField("cpu-power", "bit", variable=None, measured=False),
    RowField("conc", "positive", SINGLE_NODE, required=True, measured=False, derived=True),
    RowField("conc", "list", MULTI_NODE, variable="CONC_LIST", required=True, measured=False, derived=True),
    RowField("exp-name", "text", lenient=True, measured=False, derived=True),
)
"""In the order of the matrix."""

WORKER_FIELDS = (
    RowField("num-worker", "count", default=1, variable="NUM_WORKERS", lenient=True),
    RowField("tp", "positive", lenient=True),
    RowField("pp", "positive", default=1, variable="PP_SIZE", lenient=True),
    RowField("dcp-size", "positive", default=1, lenient=True),
    RowField("pcp-size", "positive", default=1, lenient=True),
    RowField("dwdp-size", "positive", lenient=True),
    RowField("gpus-per-worker", "positive"),
    RowField("ep", "count", lenient=True),
    RowField("dp-attn", "flag", variable="DP_ATTN", lenient=True),
    RowField("hardware", "text", lenient=True),
    RowField("additional-settings", "settings"),
)
"""The fields of a `prefill`, `decode` or `worker` block. Their variables start with PREFILL_ or DECODE_."""


def variable_name(field: str) -> str:
    """The variable of a field that does not name another."""
    return field.upper().replace("-", "_")


@lru_cache(maxsize=32)
def fields_of(edition: Edition, kind: Kind) -> tuple[RowField, ...]:
    """The fields that a kind of job may have: the edition's, and then the project's own."""
    built_in = (field for field in FIELDS if kind in field.kinds and edition.has(field))
    return (*built_in, *(RowField(name, "any") for name in edition.row_fields))


@lru_cache(maxsize=8)
def worker_fields_of(edition: Edition) -> tuple[RowField, ...]:
    built_in = filter(edition.has, WORKER_FIELDS)
    return (*built_in, *(RowField(name, "any") for name in own_worker_fields(edition)))


def own_worker_fields(edition: Edition) -> list[str]:
    """The project's fields that a worker block may carry: those whose name and variables are free there."""
    taken = {name for field in WORKER_FIELDS for name in (variable_name(field.name), field.variable_name)}
    return [
        name
        for name in edition.row_fields
        if variable_name(name) not in taken
        and not any(f"{role}-{name}" in edition.row_fields for role in ROLE_BLOCKS)
    ]
