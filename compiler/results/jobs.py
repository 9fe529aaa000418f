"""What became of a job, by its results and logs: a job that measured nothing valid has not succeeded."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from ..model.diagnostics import Diagnostic, as_warnings, collate, collecting
from ..model.secrets import hidden
from .causes import Cause, cause_in_logs
from .clients import Reading
from .discovery import readings_of
from .folder import JobFolder
from .signatures import LogLanguage, language_of, shipped_language

_LENGTHS_IN_NAME = re.compile(r"isl_(\d{1,9})_osl_(\d{1,9})")
_ALWAYS = (
    "tput_per_gpu",
    "output_tput_per_gpu",
    "input_tput_per_gpu",
    "median_intvty",
    "p90_intvty",
    "median_ttft",
)
"""The figures that every result has in JSON, if only as null."""


class KnownJob(NamedTuple):
    """What is known of a job before its files are read."""

    id: str
    state: str
    folder: JobFolder
    detail: str = ""
    seconds: float | None = None


class Interpreter:
    """The signatures to read logs by. A project's are loaded only if a job has failed."""

    def __init__(self, project: Path | None) -> None:
        self._project = project
        self.faults: list[Diagnostic] = []

    @cached_property
    def language(self) -> LogLanguage:
        with collecting(self.faults):
            if self._project:
                return language_of(self._project)
        return shipped_language()


@dataclass(eq=False)
class Result:
    """One measurement: a job at one concurrency."""

    job: JudgedJob = field(repr=False)
    conc: int | None
    isl: int | None
    osl: int | None
    is_agentic: bool
    problem: str
    """Why it is not valid. Empty if it is."""
    figures: dict[str, float]
    """InferenceX's, under its names."""
    file: Path
    requests: int | None
    succeeded: int | None
    pareto: bool = False
    best: bool | None = None
    """Whether no other value of `--vary` gave over 1% more throughput. None if nothing was varied."""
    against: Result | None = None

    @property
    def valid(self) -> bool:
        return not self.problem

    @property
    def interactivity(self) -> str:
        """The name of the figure that is traded against throughput."""
        return "p90_intvty" if self.is_agentic else "median_intvty"

    def as_json(self) -> dict[str, Any]:
        return {
            "job": self.job.id,
            "conc": self.conc,
            "isl": self.isl,
            "osl": self.osl,
            "valid": self.valid,
            "problem": self.problem or None,
            **dict.fromkeys(_ALWAYS),
            **self.figures,
            "requests": self.requests,
            "succeeded": self.succeeded,
            "gpus": sum(self.job.gpus.values()) or None,
            "pareto": self.pareto,
            "best": self.best,
            "file": str(self.file),
            **self.job.facts,
        }


class JudgedJob:
    """A job with its results. It need not have ended."""

    def __init__(self, known: KnownJob, readings: list[Reading], interpreter: Interpreter) -> None:
        self.id, self.state, self.folder, self.detail, self._seconds = known
        self._interpreter = interpreter
        self.results = [self._result(reading) for reading in readings]
        self.shortfall = self._find_shortfall()
        if self.shortfall and self.state == "completed":
            self.state, self.detail = "failed", self.shortfall.kind.replace("-", " ")

    def __repr__(self) -> str:
        return f"<{self.id}: {self.state}>"

    @cached_property
    def cause(self) -> Cause | None:
        """Why the job failed. None if it did not, or if nothing says why."""
        if self.state != "failed":
            return None
        cause = cause_in_logs(self.folder, self._interpreter.language)
        is_explained = cause and not (cause.is_vague and self.folder.logged_state == "completed")
        return cause if is_explained else self.shortfall or cause

    @cached_property
    def gpus(self) -> dict[str, int]:
        """The GPUs of each role's workers."""
        return {role.name: role.workers * role.gpus for role in self.folder.recipe.working}

    @property
    def gpu_hours(self) -> float | None:
        """What the job's nodes cost, whether or not the workers used all of their GPUs."""
        seconds = self.folder.logged_seconds if self._seconds is None else self._seconds
        gpus = self.folder.allocated_gpus
        return None if seconds is None or gpus is None else round(gpus * seconds / 3600, 3)

    @property
    def varied(self) -> dict[str, str]:
        return self.folder.provenance.varied if self.folder.provenance else {}

    @cached_property
    def model(self) -> str:
        return str(self.folder.recipe.tree.read("model", "path", default="")).removeprefix("hf:")

    @cached_property
    def facts(self) -> dict[str, Any]:
        """What tells the job from others, for JSON."""
        known = self.folder.provenance
        return {
            "name": self.folder.name or None,
            "labels": hidden((), known.labels) if known else {},
            "fingerprint": known and known.fingerprint,
            "varied": self.varied,
            "commit": known and known.commit,
            "has_edits": known and known.has_edits,
            "gpu_hours": self.gpu_hours,
        }

    def as_json(self) -> dict[str, Any]:
        return {
            "id": self.id,
            "state": self.state,
            "cause": self.cause and self.cause.as_json(),
            "detail": self.detail,
            "results": len(self.results),
            "folder": self.folder.path and str(self.folder.path),
            **self.facts,
        }

    def _result(self, reading: Reading) -> Result:
        is_agentic = reading.form != "fixed-sequence"
        named = _LENGTHS_IN_NAME.search(reading.file.parent.name)
        isl, osl = map(int, named.groups()) if named else self.folder.lengths
        figures = self._per_gpu(reading, is_agentic) | reading.figures
        return Result(
            self,
            reading.conc,
            isl,
            osl,
            is_agentic,
            reading.problem,
            figures,
            reading.file,
            reading.requests,
            reading.succeeded,
        )

    def _per_gpu(self, reading: Reading, is_agentic: bool) -> dict[str, float]:
        """For a fixed sequence, InferenceX counts output over the decode GPUs and input over the prefill."""
        total, output, gpus = reading.total_rate, reading.output_rate, sum(self.gpus.values())
        if total is None or output is None:
            return {}
        if gpus <= 0:
            message = f"{self.id} has no figures per GPU: there is no recipe with workers in its folder"
            self.folder.faults.append(Diagnostic("file", message, "warning"))
            return {}
        roles = {} if is_agentic else self.gpus
        return {
            "tput_per_gpu": total / gpus,
            "output_tput_per_gpu": output / (roles.get("decode") or gpus),
            "input_tput_per_gpu": (total - output) / (roles.get("prefill") or gpus),
        }

    def _find_shortfall(self) -> Cause | None:
        """The first invalid result, or else the concurrencies that have none though others have."""
        for result in self.results:
            if not result.valid:
                text = f"at concurrency {result.conc}, {result.problem}" if result.conc else result.problem
                means = "A result is not valid, and no log says why."
                return Cause("invalid-result", result.file, None, text, "unknown", means)
        measured = {result.conc for result in self.results}
        missing = [conc for conc in self.folder.concurrencies if conc not in measured]
        is_certain = not any(fault.severity == "error" for fault in self.folder.faults)
        if missing and measured and None not in measured and is_certain:
            text = f"no result at concurrency {', '.join(map(str, missing))}"
            means = "The client measured only some concurrencies, and no log says why."
            return Cause("missing-results", self.folder.sweep_log, None, text, "unknown", means)
        return None


def judge(known_jobs: Sequence[KnownJob], interpreter: Interpreter) -> list[JudgedJob]:
    """Jobs are judged together, since they may share a folder for their results."""
    readings = readings_of([known.folder for known in known_jobs])
    return [JudgedJob(known, own, interpreter) for known, own in zip(known_jobs, readings, strict=True)]


def warnings_of(jobs: Sequence[JudgedJob], interpreter: Interpreter) -> list[Diagnostic]:
    """What could not be read so far."""
    faults = [*interpreter.faults, *(fault for job in jobs for fault in job.folder.faults)]
    return collate(as_warnings(faults))
