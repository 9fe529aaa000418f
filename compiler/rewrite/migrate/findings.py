"""What a migration has to tell its owner. `data/migration.yaml` explains and orders the topics."""

from __future__ import annotations

import posixpath
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ...files.read.layout import is_master
from ...files.read.parse import Document
from ...model.diagnostics import Diagnostic, errors_in, locate
from ...model.tree import Node
from ...model.values import show
from .facts import MIGRATION
from .old import REFUSALS


class Mention(NamedTuple):
    file: str
    line: int
    column: int

    def __str__(self) -> str:
        return f"{self.file}:{self.line}" if self.line else self.file


class Remark(NamedTuple):
    topic: str
    text: str
    at: Mention | None = None
    """Where it is in the old project."""
    key: str = ""
    """The entry that it concerns, if one does."""


class Topic(NamedTuple):
    title: str
    about: str
    items: dict[tuple[str, Mention | None], list[str]]
    """The entries of each distinct text and place."""


class TopicSection(NamedTuple):
    title: str
    topics: list[Topic]


def where(node: Node) -> Mention:
    return Mention(*locate(node, key=True))


def refusals(key: str, errors: Iterable[Diagnostic], at: Node | None = None) -> Iterator[Remark]:
    """Why an entry is left out. `at` stands in for places in the new project, which will not have it."""
    for error in errors_in(errors):
        file = posixpath.basename(error.file) if at and error.file and not is_master(error.file) else ""
        text = "; ".join(filter(None, (error.message, " ".join(error.fix.split()))))
        yield Remark(
            error.rule if error.rule in REFUSALS else "skipped",
            f"{file}: {text}" if file else text,
            where(at) if at else Mention(error.file, error.line, error.column),
            key,
        )


def repeats(document: Document, key: str = "") -> Iterator[Remark]:
    for repeat in document.repeats:
        lost = f"replaced {show(repeat.lost.plain, 200)}" if repeat.differs else "is the same"
        text = f"{repeat.key}: {show(repeat.kept.plain, 200)} {lost} (line {repeat.lost.key_line})"
        yield Remark("repeat", text, where(repeat.kept), key)


def sections(findings: Iterable[Remark]) -> dict[str, TopicSection]:
    """Every section of the report, with the topics that have something in them."""
    items: dict[str, dict[tuple[str, Mention | None], list[str]]] = {}
    for finding in dict.fromkeys(findings):
        keys = items.setdefault(finding.topic, {}).setdefault((finding.text, finding.at), [])
        keys += [finding.key] if finding.key else []
    return {
        name: TopicSection(
            section.title,
            [Topic(*topic, items[id]) for id, topic in section.topics.items() if id in items],
        )
        for name, section in MIGRATION.content.sections.items()
    }
