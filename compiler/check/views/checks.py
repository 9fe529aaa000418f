"""What the rules know about values and variables. `data/checks.yaml` says what each key means."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

from ...data import DataFile


class _CheckFacts(NamedTuple):
    synonyms: Mapping[str, str | None]
    free_copies: frozenset[str]
    chat_tokenizers: Mapping[str, Mapping[str, str]]


CHECKS = DataFile("checks", _CheckFacts)
