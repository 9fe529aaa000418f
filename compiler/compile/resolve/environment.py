"""Building a point from the variables of a workflow's job. No other module reads them."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping
from typing import Any

from ...files.read.schema import SchemaChecker, schema
from ...model.diagnostics import CompileError, Diagnostic, Severity, fault, raise_errors
from ...model.edition import Edition
from ...model.fields import Form
from ...model.point import AGENTIC, AGENTX, KINDS, Kind, RowPoint, kind_of, width
from ...model.tree import Node, Source, put
from ...model.values import as_bool, show
from ...model.variables import VARIABLES, Variable, field_value, variables_of
from .names import base_name
from .points import eval_only

KEY = "environment"
"""The config key of a point that came from no master."""

_PASSED_ON = (
    *("RESULT_FILENAME", "RUN_EVAL", "EVAL_FRAMEWORK", "EVAL_SUITE", "EVAL_CONC", "DURATION", "PORT"),
    *("GPU_MONITOR_INTERVAL", "AIPERF_EXPERIMENTAL_FAST", "AIPERF_FAILED_REQUEST_THRESHOLD"),
)
"""Binding does not use these. They go into `submit.sh`, in place of its defaults."""
_JOB_VARIABLES = {
    "EVAL_ONLY": (r"(?i)true|false|1|0", "true or false"),
    "RANDOM_RANGE_RATIO": (r"0(\.[0-9]+)?|1(\.0+)?", "a number from 0 to 1"),
    "THINKING_MODE": (r"thinking_(on|off)", "thinking_on or thinking_off"),
    "SALLOC_TIME_LIMIT": (r"[1-9][0-9]{0,8}", "a number of minutes"),
    "RUNNER_NAME": (r".+", "one line of text"),
    "MODEL_PATH": (r".+", "one line of text"),
    "PREFILL_IMAGE": (r".+", "one line of text"),
    **dict.fromkeys(_PASSED_ON, (r".+", "one line of text")),
}
"""The variables that are no field of a row, each with the pattern of its value and that pattern in words."""
_EXPECTED: dict[Form, str] = {
    "text": "one line of text",
    "positive": "an integer above 0",
    "count": "an integer, 0 or more",
    "flag": "true or false",
    "bit": "1 or 0",
    "json": "JSON",
    "any": "UTF-8 text",
    "settings": "a JSON list of NAME=value, or null",
    "list": "integers above 0, separated by spaces",
}
_SCHEMA_PARTS = ("multi-agentic", "multi-fixed", "single-agentic", "single-fixed", "entry", "role")
"""The parts of the master's schema that say which values a field may have."""
_PREFILL_SIZES = ("PREFILL_NUM_WORKERS", "PREFILL_GPUS_PER_WORKER")
_DECODE_SIZES = ("DECODE_NUM_WORKERS", "DECODE_GPUS_PER_WORKER")


def variable(name: str, value: Any = None) -> Node:
    """A value whose origin is a variable."""
    return Node(None, Source(f"${name}"), KEY).giving(value)


def point_from(
    environ: Mapping[str, str], checker: SchemaChecker, edition: Edition
) -> tuple[RowPoint, list[Diagnostic]]:
    """Build the point, with a warning for each malformed variable that binding can do without."""
    variables = _Variables(environ, checker)
    kind = variables.kind(edition)
    fields = Node({}, Source("the job's environment"), KEY)
    for wanted in variables.wanted(kind, edition):
        if node := variables.field(wanted):
            fields = put(fields, wanted.path, node)
    job = {name: node for name in _JOB_VARIABLES if (node := variables.job(name))}
    raise_errors(variables.faults)

    if kind in AGENTX:
        fields = put(fields, ["scenario-type"], variable("IS_AGENTIC", AGENTIC))
    point = RowPoint(f"{KEY}/{base_name(fields.plain)}", KEY, fields, kind, job, edition)
    raise_errors(variables.contradictions(point))
    if point.is_eval:
        point = eval_only(point) or point
    return point, variables.faults


class _Variables:
    """Typed access to a job's variables, collecting each fault."""

    def __init__(self, environ: Mapping[str, str], checker: SchemaChecker) -> None:
        self.faults: list[Diagnostic] = []
        self._checker = checker
        self._values = {name: str(value) for name, value in environ.items()}
        for known in VARIABLES:  # the workflow exports these last, so they win
            if known.form == "settings" and (settings := self.field(known)):
                for setting in settings.plain:
                    name, _, value = setting.partition("=")
                    self._values[name] = value

    def kind(self, edition: Edition) -> Kind:
        """Tell the kind of point, which decides what other variables are needed."""
        looks_multinode = bool(self._values.get("CONC_LIST")) and not self._values.get("TP")
        agentic = self.field(Variable("IS_AGENTIC", ("agentic",), "bit", required=True))
        multinode = self.field(Variable("IS_MULTINODE", ("multinode",), "flag", looks_multinode))
        if self.faults:  # the kind is unknown, so add only the faults of variables that every kind needs
            for known in variables_of(edition, KINDS[0]):
                if all(known in variables_of(edition, kind) for kind in KINDS):
                    self.field(known)
            raise CompileError(self.faults)
        return kind_of(multinode=bool(multinode and multinode.value), agentic=bool(agentic))

    def wanted(self, kind: Kind, edition: Edition) -> list[Variable]:
        """The variables of this kind of point. Which are required depends on where its sizes come from."""
        has_sizes = any(text for name, text in self._values.items() if name.endswith("GPUS_PER_WORKER"))
        is_aggregated = as_bool(self._values.get("DISAGG", "")) is False
        sizes = _PREFILL_SIZES if is_aggregated else _PREFILL_SIZES + _DECODE_SIZES
        required = sizes if edition.sizes_from_row else ()
        optional = ("TOTAL_CPU_DRAM_GB",) if has_sizes else ()
        return [
            known._replace(required=known.name in required or (known.required and known.name not in optional))
            for known in variables_of(edition, kind)
        ]

    def field(self, wanted: Variable) -> Node | None:
        """Parse a variable into its matrix field. None if it is unset, malformed or not in the matrix."""
        text = self._values.get(wanted.name, "")
        if not text:
            if wanted.required:
                self.faults.append(fault(KEY, f"{wanted.name} is not set", variable(wanted.name)))
            return None
        severity: Severity = "warning" if wanted.lenient and not wanted.required else "error"
        try:
            value = _parsed(text, wanted.form)
            node = variable(wanted.name, value)
        except (ValueError, RecursionError):
            self._malformed(wanted.name, _EXPECTED[wanted.form], severity)
            return None
        if (reference := _schema_of(wanted)) and (faults := self._checker.check(reference, node)):
            for misfit in faults:
                message = f"in {wanted.name}, {misfit.message}"
                self.faults.append(fault(KEY, message, node, fix=misfit.fix, severity=severity))
            return None
        if value is None or (wanted.form == "bit" and not value):  # a row has such a field only if it is on
            return None
        return node

    def job(self, name: str) -> Node | None:
        """Read one of the variables that are no field of a row. None if it is unset."""
        text = self._values.get(name)
        if text and not (re.fullmatch(_JOB_VARIABLES[name][0], text) and text.isprintable()):
            self._malformed(name, _JOB_VARIABLES[name][1])
        return variable(name, text) if text else None

    def contradictions(self, point: RowPoint) -> list[Diagnostic]:
        """Add a fault for each variable that disagrees with the others, and return all faults so far."""
        if point.kind == "MA":
            conc = str(point.concurrencies[0])
            if len(point.concurrencies) > 1:
                self._malformed("CONC_LIST", "one concurrency for an AgentX job")
            elif (self._values.get("CONC") or conc) != conc:
                self._malformed("CONC", f"{conc}, as CONC_LIST is")
        elif not point.multinode:
            gpus = str(width(point.fields.plain))
            source = "GPUS_PER_WORKER" if point.fields.get("gpus-per-worker") else "TP * PP_SIZE * PCP_SIZE"
            if not point.edition.sizes_from_row and (self._values.get("GPU_COUNT") or gpus) != gpus:
                self._malformed("GPU_COUNT", f"{gpus}, which is {source}")
        return self.faults

    def _malformed(self, name: str, expected: str, severity: Severity = "error") -> None:
        message = f"{name} must be {expected}, not {show(self._values[name])}"
        self.faults.append(fault(KEY, message, variable(name), severity=severity))


def _schema_of(wanted: Variable) -> str | None:
    """Where the master's schema has the field, if the variable's form leaves its values open."""
    if wanted.form not in ("text", "json", "settings"):
        return None
    name = wanted.path[-1]
    parts = (f"master#/$defs/{part}" for part in _SCHEMA_PARTS)
    return next((f"{part}/properties/{name}" for part in parts if name in schema(part)["properties"]), None)


def _parsed(text: str, form: Form) -> Any:
    """Convert a variable's text to a value of its form. Raises ValueError if the text is not of that form."""
    if form in ("json", "settings", "any"):
        value = field_value(text) if form == "any" else json.loads(text)
        json.dumps(value, ensure_ascii=False).encode()  # refuses a lone surrogate
        return value if form == "any" else value or None
    if form == "list" and text.split():
        return [_parsed(item, "positive") for item in text.split()]
    if form in ("flag", "bit") and as_bool(text) is not None:
        return as_bool(text)
    if (
        form in ("count", "positive")
        and re.fullmatch(r"[0-9]{1,18}", text)
        and (int(text) or form == "count")
    ):
        return int(text)
    if form == "text" and text.isprintable():
        return text
    raise ValueError(text)
