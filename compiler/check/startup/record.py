"""One refusal, as a record describes it. `schemas/refusals.schema.json` has the form of the files."""

from __future__ import annotations

import re
import textwrap
from collections.abc import Mapping
from fnmatch import fnmatchcase
from functools import cached_property
from typing import Any

import yaml

from ...catalog.table import release_order
from ...diagnostics import Severity
from ...model.image import normalise
from ...model.values import as_text
from .expression import Expression, Input, Vocabulary, conjunction
from .values import UNKNOWN
from .worker import Worker

PLACEHOLDER = re.compile(r"\{([^{}]+)\}")
"""An expression inside a reason."""


class Record:
    def __init__(
        self, name: str, engine: str, fields: Mapping[str, Any], vocabulary: Vocabulary, file: str = ""
    ) -> None:
        self.name = name
        self.engine = engine
        self.fields = fields
        self.file = file
        """The project's file that holds it. Empty for a record that infx ships."""
        self.fix: str = fields["fix"]
        self.severity: Severity = fields.get("severity", "error")
        self.images: list[str] = fields.get("images", [])
        self.releases: Mapping[str, str] = fields.get("releases", {})
        self._vocabulary = vocabulary

    @cached_property
    def triggers(self) -> frozenset[str] | None:
        """The record cannot fire unless one of these is stated. Only the clauses that it takes are parsed."""
        clauses = map(self._vocabulary.parse, self.fields["when"])
        return next((clause.triggers for clause in clauses if clause.triggers), None)

    @cached_property
    def _clauses(self) -> list[Expression]:
        return [self._vocabulary.parse(text) for text in self.fields["when"]]

    @cached_property
    def inputs(self) -> tuple[Input, ...]:
        """The settings that it reads. The first one that is written is where a finding points."""
        first = [self._vocabulary.parse(self.fields["at"])] if "at" in self.fields else []
        return conjunction(first + self._clauses).inputs

    def is_in(self, release: str) -> bool:
        """Whether a release has the refusal. Its candidates and post releases count as the release."""
        if not release:
            return not self.releases
        version = release_order(release)[:3]
        first, after = self.releases.get("from"), self.releases.get("before")
        if first and version < release_order(first)[:3]:
            return False
        return not after or version < release_order(after)[:3]

    def refusing(self, worker: Worker, releases: tuple[str, ...]) -> list[str]:
        """Those of `releases` that would refuse the worker."""
        dated = []
        for clause in self._clauses:
            if clause.dated:
                dated.append(clause)
            elif not clause.evaluate(worker, ""):
                return []
        if self.images and not self._names_image(normalise(str(worker.image.value))):
            return []
        return [
            release
            for release in releases
            if self.is_in(release) and all(clause.evaluate(worker, release) for clause in dated)
        ]

    def _names_image(self, image: str) -> bool:
        spellings = (image, image.partition("@")[0])
        return any(fnmatchcase(name, normalise(pattern)) for pattern in self.images for name in spellings)

    def as_file(self) -> str:
        """A refusals file with only this record, and as comments the terms that it uses."""
        origin = f"in {self.file}" if self.file else "shipped with infx"
        document = {"version": 1, "engine": self.engine, "refusals": {self.name: dict(self.fields)}}
        lines = [f"# A record of the rule startup-refusal, {origin}."]
        lines += yaml.safe_dump(document, sort_keys=False, width=110, allow_unicode=True).splitlines()
        if terms := self._vocabulary.terms_in(" ".join(self.fields["when"])):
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

        def fill(found: re.Match[str]) -> str:
            value = self._vocabulary.parse(found[1]).evaluate(worker, release)
            return "unset" if value is None else "unknown" if value is UNKNOWN else as_text(value)

        return PLACEHOLDER.sub(fill, " ".join(self.fields["reason"].split()))
