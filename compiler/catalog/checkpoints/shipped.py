"""The records that infx ships, and the other names that reach them (`data/models.yaml`)."""

import re
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple

from ...data import DataFile, DataFolder
from .record import Model, decode, file_name

_MOST_WORDS = 30


class _ModelFamily(NamedTuple):
    record: str
    names: Sequence[str]
    relatives: Sequence[str] = ()
    architecture: str = ""


class _ModelNames(NamedTuple):
    formats: Mapping[str, float]
    methods: Sequence[str]
    publishers: Sequence[str]
    revisions: str
    families: Sequence[_ModelFamily]


NAMES = DataFile("models", _ModelNames)
_RECORDS = DataFolder("models/*", dict[str, Any])
"""A test holds each to the schema of a project's records."""


class _Name(NamedTuple):
    """A model's name, taken apart."""

    family: _ModelFamily
    publisher: str
    formats: dict[str, float]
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


def in_unknown_format(name: str) -> Model | None:
    """What holds for a model that no publisher vouches for. It may have any format that its name allows."""
    parts, model = _parse(name), known_model(name)
    if parts is None or model is None:
        return None
    return _in_other_format(model, min((parts.formats or NAMES.content.formats).values()))


def without_marks(name: str) -> str:
    """People write `-`, `_` and `.` for each other, or leave them out."""
    return re.sub(r"[-_.]", "", name)


@cache
def publishers() -> dict[str, str]:
    """The known publishers in lower case, by their names without marks."""
    names = [*NAMES.content.publishers, *(file.partition("--")[0] for file in shipped_files())]
    return {without_marks(name): name for name in names}


def _in_other_format(model: Model, bits: float) -> Model:
    model = model._replace(features=tuple(feature for feature in model.features if feature != "bfloat16"))
    return model.narrowed(bits)._replace(quantization="", quant_method="", block=0, blocked=())


def _from_family(parts: _Name) -> Model:
    """The record of a relative of a shipped model, without what another format or revision may change."""
    model = shipped_record(file_name(parts.family.record))
    own = _parse(model.name)
    assert own is not None
    if (parts.publisher, parts.formats) != (own.publisher, own.formats):
        model = _in_other_format(model, min(parts.formats.values(), default=model.bits))
    if parts.has_same_context:
        return model
    # A revision may also bring draft layers, or other ones.
    features = tuple(feature for feature in model.features if feature != "no-mtp")
    return model._replace(positions=0, draft_block=0, features=features)


def _parse(name: str) -> _Name | None:
    """A name as a known family's name and its suffixes. None if the family or any suffix is unknown."""
    publisher, _, last = name.lower().rstrip("/").rpartition("/")
    words = re.split(r"[-_]", last, maxsplit=_MOST_WORDS)
    for length in range(len(words), 0, -1):
        if known := _families().get(without_marks("".join(words[:length]))):
            return _with_suffixes(_Name(known[0], publisher, {}, known[1]), words[length:])
    return None


def _with_suffixes(name: _Name, suffixes: list[str]) -> _Name | None:
    known, formats = NAMES.content, name.formats
    for suffix in suffixes:
        widths = [bits for pattern, bits in known.formats.items() if re.fullmatch(pattern, suffix)]
        if widths:
            formats[suffix] = widths[0]
        elif suffix in known.methods:
            continue
        elif not re.fullmatch(known.revisions, suffix):
            return None
        elif formats:  # after a format, as in NVFP4-v2, it is the quantization that was revised
            formats[suffix] = min(formats.values())
        else:
            name = name._replace(has_same_context=False)
    return name if formats or set(suffixes).isdisjoint(known.methods) else None


@cache
def _families() -> dict[str, tuple[_ModelFamily, bool]]:
    """By each name without its marks, the family, and whether the name has the record's context."""
    return {
        without_marks(name): (family, name in family.names)
        for family in NAMES.content.families
        for name in (*family.names, *family.relatives)
    }
