"""Selectors, as in `srtctl apply -f file.yaml:override_tp8`. A row's reference ends in one too."""

from __future__ import annotations

import re
from typing import NamedTuple

from ...model.globs import is_glob, selects

BASE = "base"
OVERRIDE = "override_"
ZIP = "zip_override_"
_ZIP_ITEM = re.compile(r"(zip_override_.+)\[([0-9]{1,9})\]")


class Selector(NamedTuple):
    """`base`, an override, a zip group, one of its items, or a glob of the keys of overrides and groups.

    These are srtctl's forms. The master's schema says which of them a row may use.
    """

    key: str
    item: int | None = None
    """The index into a zip group."""

    @classmethod
    def of(cls, text: str) -> Selector:
        item = None if is_glob(text) else _ZIP_ITEM.fullmatch(text)
        return cls(item[1], int(item[2])) if item else cls(text)

    def __str__(self) -> str:
        return self.key if self.item is None else f"{self.key}[{self.item}]"

    @property
    def is_glob(self) -> bool:
        return is_glob(self.key)

    def takes_from(self, block: str) -> bool:
        """Whether it names some of the variants of an override or a zip group."""
        return selects(self.key, block)
