"""The shape of `data/migration.yaml`, whose comments say what each key means."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ...data import DataFile


class AcceptanceSettings(NamedTuple):
    switch: str
    length: str


class TopicTexts(NamedTuple):
    title: str
    about: str


class SectionTexts(NamedTuple):
    title: str
    topics: Mapping[str, TopicTexts]
    for_the_record: bool = False


class FragmentKind(NamedTuple):
    folder: str
    traits: Sequence[str]
    subjects: Sequence[str]
    header: str
    spans: Mapping[str, int] = {}


class MigrationFacts(NamedTuple):
    retired_settings: Mapping[str, str]
    acceptance_settings: AcceptanceSettings
    older_curve_folders: Sequence[str]
    sections: Mapping[str, SectionTexts]
    families: Sequence[str]
    subjects: Mapping[str, Sequence[str]]
    kinds: Sequence[FragmentKind]
    words: Mapping[str, str]


MIGRATION = DataFile("migration", MigrationFacts)
