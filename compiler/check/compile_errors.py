"""What `infx rule` says of the faults that compilation itself finds."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ..data import DataFile


class RuleTexts(NamedTuple):
    reason: str
    fix: str
    example: str


class CompileErrors(NamedTuple):
    unexplained: Sequence[str]
    """The kinds of fault whose message says all there is to say."""
    rules: Mapping[str, RuleTexts]


COMPILE_ERRORS = DataFile("compile-errors", CompileErrors)
