"""The records that infx ships, and the other names that reach them (`data/models.yaml`)."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple

from ...data import DataFile, DataFolder
from .record import Model, decode, file_name


class _ModelFamily(NamedTuple):
    record: str
    names: Sequence[str]
    relatives: Sequence[str] = ()
    architecture: str = ""


class _ModelNames(NamedTuple):
    formats: Mapping[str, int]
    revisions: str
    families: Sequence[_ModelFamily]


NAMES = DataFile("models", _ModelNames)
_RECORDS = DataFolder("models/*", dict[str, Any])
"""A test holds each to the schema of a project's records."""


class _Name(NamedTuple):
    """A model's name, taken apart."""

    family: _ModelFamily
    publisher: str
    formats: dict[str, int]
    """The suffixes that announce a format, with its bits."""
    has_same_context: bool


@cache
def shipped_files() -> frozenset[str]:
    return frozenset(f"{stem}.yaml" for stem in _RECORDS.files if not stem.startswith("."))


def shipped_record(file: str) -> Model:
    """The record in one of `shipped_files`."""
    return decode(_RECORDS.files[file.removesuffix(".yaml")].content)


@cache
def known_model(name: str) -> Model | None:
    """The shipped record of that name, or as much of a relative's as holds for it."""
    parts = _parse(name)
    if file_name(name) in shipped_files():
        model = shipped_record(file_name(name))
    elif parts:
        model = _from_family(parts)
    else:
        return None
    if parts and parts.family.architecture:
        return model._replace(architecture=parts.family.architecture)
    return model


def in_any_format(model: Model) -> Model:
    """What holds for a model whichever of the usual formats its checkpoint has."""
    return _in_other_format(model, min(NAMES.content.formats.values()))


def _in_other_format(model: Model, bits: int) -> Model:
    model = model._replace(quantization="", quant_method="", block=0, blocked=(), tensor_bytes=0)
    return model._replace(bits=min(model.bits, bits))


def _from_family(parts: _Name) -> Model:
    """The record of a relative of a shipped model, without what another format or revision may change."""
    model = shipped_record(file_name(parts.family.record))
    own = _parse(model.name)
    assert own is not None
    if (parts.publisher, parts.formats) != (own.publisher, own.formats):
        model = _in_other_format(model, min(parts.formats.values(), default=model.bits))
    return model if parts.has_same_context else model._replace(positions=0)


def _parse(name: str) -> _Name | None:
    """A name as a known family's name and its suffixes. None if the family or any suffix is unknown."""
    publisher, _, last = name.lower().rstrip("/").rpartition("/")
    known = NAMES.content
    bases = [
        (base, family)
        for family in known.families
        for base in (*family.names, *family.relatives)
        if last == base or last.startswith(f"{base}-")
    ]
    if not bases:
        return None
    base, family = max(bases, key=lambda pair: len(pair[0]))
    formats: dict[str, int] = {}
    has_same_context = base in family.names
    for suffix in last.removeprefix(base).split("-")[1:]:
        widths = [bits for pattern, bits in known.formats.items() if re.fullmatch(pattern, suffix)]
        if widths:
            formats[suffix] = widths[0]
        elif not re.fullmatch(known.revisions, suffix):
            return None
        elif not formats:  # after a format, as in NVFP4-v2, it is the quantization that was revised
            has_same_context = False
    return _Name(family, publisher, formats, has_same_context)
