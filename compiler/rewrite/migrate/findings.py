"""What a migration has to tell its owner. `data/migration.yaml` explains and orders the topics."""

from __future__ import annotations

import posixpath
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ...files.read.layout import is_master
from ...files.read.parse import Document
from ...model.diagnostics import Diagnostic, errors_in, locate
from ...model.secrets import without_secrets
from ...model.tree import Node
from ...model.values import grouped, show
from .facts import MIGRATION
from .old import REFUSALS


class Remark(NamedTuple):
    topic: str
    text: str
    at: tuple[str, int, int] = ("", 0, 0)
    """The file, line and column in the old project, if it has a place."""
    key: str = ""
    """The entry that it concerns, if one does."""


class Saying(NamedTuple):
    """One text of a topic, and all that it is said of."""

    text: str
    places: dict[str, list[int]]
    """The lines, by file."""
    keys: list[str]
    times: int


class Topic(NamedTuple):
    title: str
    about: str
    sayings: list[Saying]

    @property
    def total(self) -> int:
        return sum(saying.times for saying in self.sayings)


class TopicSection(NamedTuple):
    title: str
    topics: list[Topic]
    is_for_the_record: bool
    """Whether it asks nothing of its reader, so that a count can stand for a long list of entries."""


def where(node: Node) -> tuple[str, int, int]:
    return locate(node, key=True)


def refusals(key: str, errors: Iterable[Diagnostic], at: Node | None = None) -> Iterator[Remark]:
    """Why an entry is left out. `at` stands in for places in the new project, which will not have it."""
    for error in errors_in(errors):
        file = posixpath.basename(error.file) if at and error.file and not is_master(error.file) else ""
        text = "; ".join(filter(None, (error.message, " ".join(error.fix.split()))))
        yield Remark(
            error.rule if error.rule in REFUSALS else "skipped",
            f"{file}: {text}" if file else text,
            where(at) if at else (error.file, error.line, error.column),
            key,
        )


def repeats(document: Document, key: str = "") -> Iterator[Remark]:
    for repeat in document.repeats:
        lost = f"replaced {show(repeat.lost.plain, 200)}" if repeat.differs else "is the same"
        text = f"{repeat.key}: {show(repeat.kept.plain, 200)} {lost} (line {repeat.lost.key_line})"
        yield Remark("repeat", text, where(repeat.kept), key)


def sections(findings: Iterable[Remark]) -> dict[str, TopicSection]:
    """Every section of the report, with the topics that have something in them."""
    topics = grouped(dict.fromkeys(findings), lambda finding: finding.topic)
    return {
        name: TopicSection(
            section.title,
            [
                Topic(*topic, list(_sayings(topics[id])))
                for id, topic in section.topics.items()
                if id in topics
            ],
            section.for_the_record,
        )
        for name, section in MIGRATION.content.sections.items()
    }


def _sayings(findings: list[Remark]) -> Iterator[Saying]:
    for text, remarks in grouped(findings, lambda finding: without_secrets(finding.text)).items():
        mentions = dict.fromkeys(remark.at for remark in remarks)
        places: dict[str, list[int]] = {}
        for file, line, _ in mentions:
            if file:
                places.setdefault(file, []).extend([line] if line else [])
        keys = list(dict.fromkeys(remark.key for remark in remarks if remark.key))
        yield Saying(text, places, keys, len(mentions))
