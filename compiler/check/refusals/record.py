"""One refusal, as a record describes it. `schemas/refusals.schema.json` has the form of the files."""

import re
import textwrap
from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase
from functools import cached_property
from itertools import groupby, takewhile
from typing import Any, Literal, NamedTuple

import yaml

from ...model.diagnostics import Severity
from ...model.image import normalise
from ...model.values import as_text
from ..views.values import UNKNOWN
from ..views.worker import Worker
from .expression import Evaluate, Expression, Input, Vocabulary, conjunction, is_since

PLACEHOLDER = re.compile(r"\{([^{}]+)\}")
"""An expression inside a reason."""


class RecordFields(NamedTuple):
    """A record as it is written. The schema says what each field means."""

    when: Sequence[str]
    reason: str
    fix: str
    example: Mapping[str, Any]
    at: str = ""
    severity: Severity = "error"
    releases: Mapping[Literal["from", "before"], str] = {}
    images: Sequence[str] = ()
    confirmed: Sequence[str] = ()

    @property
    def stated(self) -> dict[str, Any]:
        """The fields that differ from their defaults."""
        defaults = self._field_defaults
        return {key: value for key, value in self._asdict().items() if value != defaults.get(key)}


class Record:
    def __init__(
        self, name: str, engine: str, fields: RecordFields, vocabulary: Vocabulary, file: str = ""
    ) -> None:
        self.name = name
        self.engine = engine
        self.fields = fields
        self.file = file
        """The project's file that holds it. Empty for a record that infx ships."""
        self.fix, self.severity = fields.fix, fields.severity
        self.images, self.releases = fields.images, fields.releases
        self._vocabulary = vocabulary
        self._kept: dict[tuple[str, ...], list[str]] = {}
        self._runs: dict[tuple[str, ...], list[list[str]]] = {}

    @cached_property
    def triggers(self) -> frozenset[str] | None:
        """The record cannot fire unless one of these is stated. Only the clauses that it takes are parsed."""
        clauses = map(self._vocabulary.parse, self.fields.when)
        return next((clause.triggers for clause in clauses if clause.triggers), None)

    @cached_property
    def _clauses(self) -> list[Expression]:
        return [self._vocabulary.parse(text) for text in self.fields.when]

    @cached_property
    def inputs(self) -> tuple[Input, ...]:
        """The settings that it reads. The first one that is written is where a finding points."""
        first = [self._vocabulary.parse(self.fields.at)] if self.fields.at else []
        return conjunction(first + self._clauses).inputs

    def is_in(self, release: str) -> bool:
        """Whether a release has the refusal. An unknown one has it only if all do."""
        if not release:
            return not self.releases
        first, after = self.releases.get("from"), self.releases.get("before")
        return (not first or is_since(release, first)) and not (after and is_since(release, after))

    def may_fire(self, stated: frozenset[str], releases: tuple[str, ...]) -> bool:
        """Whether one of the releases has the refusal, and each condition a setting that it needs."""
        if self.releases and not self._having(releases):
            return False
        return not any(map(stated.isdisjoint, self._needs))

    def _having(self, releases: tuple[str, ...]) -> list[str]:
        if releases not in self._kept:
            self._kept[releases] = list(filter(self.is_in, releases))
        return self._kept[releases]

    @cached_property
    def _needs(self) -> list[frozenset[str]]:
        return [clause.triggers for clause in self._clauses if clause.triggers]

    @cached_property
    def _opening(self) -> list[Evaluate]:
        """The first conditions, as far as no release changes them. Most workers fail one of these."""
        return [clause.evaluate for clause in takewhile(lambda clause: not clause.turns, self._clauses)]

    def refusing(self, worker: Worker, releases: tuple[str, ...]) -> list[str]:
        """Those of `releases` that would refuse the worker."""
        for condition in self._opening:
            if not condition(worker, ""):
                return []
        refusing, rest = [], self._clauses[len(self._opening) :]
        for alike in self._runs_of(releases):
            if all(clause.evaluate(worker, alike[0]) for clause in rest):
                refusing += alike
        if refusing and self.images and not self._names_image(normalise(str(worker.image.value))):
            return []
        return refusing

    def _runs_of(self, releases: tuple[str, ...]) -> list[list[str]]:
        """The releases that have the refusal, in runs that its conditions cannot tell apart."""
        if releases not in self._runs:
            turns = {turn for clause in self._clauses for turn in clause.turns}
            runs = groupby(
                self._having(releases), lambda release: [is_since(release, turn) for turn in turns]
            )
            self._runs[releases] = [list(run) for _, run in runs]
        return self._runs[releases]

    def _names_image(self, image: str) -> bool:
        spellings = (image, image.partition("@")[0])
        return any(fnmatchcase(name, normalise(pattern)) for pattern in self.images for name in spellings)

    def as_file(self) -> str:
        """A refusals file with only this record, and as comments the terms that it uses."""
        origin = f"in {self.file}" if self.file else "shipped with infx"
        document = {"version": 1, "engine": self.engine, "refusals": {self.name: self.fields.stated}}
        lines = [f"# A record of the rule startup-refusal, {origin}."]
        if self.fields.confirmed:
            lines.append(
                "# In each release under confirmed, the engine refused the example and took a near miss."
            )
        else:
            lines.append("# The engine itself has not confirmed it.")
        lines += yaml.safe_dump(document, sort_keys=False, width=110, allow_unicode=True).splitlines()
        if terms := self._vocabulary.terms_in(" ".join(self.fields.when)):
            lines += ["", "# Its terms:"]
        for name, text in terms.items():
            lines += textwrap.wrap(
                f"{name}: {text}",
                110,
                initial_indent="#   ",
                subsequent_indent="#     ",
                break_on_hyphens=False,
            )
        return "\n".join(lines)

    def reason(self, worker: Worker, release: str) -> str:
        """The reason with this worker's values in it."""

        def fill(placeholder: re.Match[str]) -> str:
            value = self._vocabulary.parse(placeholder[1]).evaluate(worker, release)
            return "unset" if value is None else "unknown" if value is UNKNOWN else as_text(value)

        return PLACEHOLDER.sub(fill, " ".join(self.fields.reason.split()))
