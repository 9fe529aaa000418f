"""What a migration has to tell its owner. `data/migration.yaml` explains and orders the topics."""

from __future__ import annotations

import posixpath
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ..data import facts
from ..diagnostics import Diagnostic, errors_in, locate
from ..load.layout import is_master
from ..model.tree import Node
from .old import REFUSALS


class Finding(NamedTuple):
    topic: str
    text: str
    at: str = ""
    """A file and line of the old project."""
    key: str = ""
    """The entry that it concerns, if one does."""


class Topic(NamedTuple):
    title: str
    about: str
    items: dict[tuple[str, str], list[str]]
    """The entries of each distinct text and place."""


class Section(NamedTuple):
    title: str
    topics: list[Topic]


def where(node: Node) -> str:
    file, line, _ = locate(node, key=True)
    return f"{file}:{line}"


def refusals(key: str, errors: Iterable[Diagnostic], at: Node | None = None) -> Iterator[Finding]:
    """Why an entry is left out. `at` stands in for places in the new project, which will not have it."""
    for error in errors_in(errors):
        file = posixpath.basename(error.file) if at and error.file and not is_master(error.file) else ""
        text = "; ".join(filter(None, (error.message, " ".join(error.fix.split()))))
        yield Finding(
            error.rule if error.rule in REFUSALS else "skipped",
            f"{file}: {text}" if file else text,
            where(at) if at else f"{error.file}:{error.line}",
            key,
        )


def sections(findings: Iterable[Finding]) -> dict[str, Section]:
    """Every section of the report, with the topics that have something in them."""
    items: dict[str, dict[tuple[str, str], list[str]]] = {}
    for each in dict.fromkeys(findings):
        keys = items.setdefault(each.topic, {}).setdefault((each.text, each.at), [])
        keys += [each.key] if each.key else []
    return {
        name: Section(
            section["title"],
            [Topic(**topic, items=items[id]) for id, topic in section["topics"].items() if id in items],
        )
        for name, section in facts("migration")["sections"].items()
    }
