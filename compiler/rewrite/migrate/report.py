"""The migration's report, as Markdown."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from ...files.read.layout import CHANGELOG, CLUSTERS, NATIVE, SETTINGS, is_master
from ...files.write.documents import render
from .draft import Draft
from .findings import Remark, TopicSection, sections

REPORT = "MIGRATION.md"

_MOST_KEYS = 3
_NO_RECIPE = (f"{CLUSTERS}/", f"{NATIVE.acceptance}/", CHANGELOG, SETTINGS)


@dataclass(frozen=True)
class MigrationSummary:
    entries: int
    skipped: int
    points: int
    lines_before: int
    lines_after: int
    findings: list[Remark]
    is_plain: bool = False
    """Then `entries` and `skipped` count recipe files."""

    @cached_property
    def sections(self) -> dict[str, TopicSection]:
        return sections(self.findings)


class Migration(NamedTuple):
    """A new project, proved and not yet written."""

    files: Draft
    summary: MigrationSummary
    accounted: Collection[str]
    """The old project's files and folders that it has dealt with."""


def content_lines(files: Mapping[str, str]) -> int:
    """The lines of recipes and shared fragments that are neither blank nor only a comment."""
    texts = (text for path, text in files.items() if not is_master(path) and not path.startswith(_NO_RECIPE))
    return sum(line.lstrip()[:1] not in ("", "#") for text in texts for line in text.splitlines())


def markdown(summary: MigrationSummary) -> str:
    return render("migration.md.j2", summary=summary, most_keys=_MOST_KEYS)
