"""From an engine's wheel, sdist or source folder to its table."""

from __future__ import annotations

import re
from pathlib import Path
from types import ModuleType

from ..diagnostics import failure
from ..load.files import whole_file
from ..model.image import normalise
from . import sglang, vllm
from .archive import Member, read_sources
from .syntax import Package
from .table import RELEASE, Table

MENTIONS = 200_000
_READERS: dict[str, ModuleType] = {"sglang": sglang, "vllm": vllm}
_FIRST_TRUE_DATE = "2023"
"""Reproducible builds stamp their files with a fixed date, older than either engine."""
_STATED_VERSION = re.compile(
    rb"""^(?:Version: *|(?:__version__|version) *= *(?:version *= *)?["'])([0-9][\w.+!-]{0,100})""",
    re.MULTILINE,
)


def extract(source: Path, *, image: str = "", release: str = "") -> Table:
    """The table of `source`. `release` replaces the version that the source states."""
    members = read_sources(source)
    engine, root = _find_package(source, members)
    inside = [each for each in members if each.name.startswith(root)]
    files = {each.name.removeprefix(root): each.data for each in inside}
    package = Package(engine, files, f"{source}/{root}".rstrip("/"))
    try:
        found = _READERS[engine].read(package)
    except RecursionError:
        raise package.too_deep() from None
    if not found["flags"]:
        message = f"found no flags in {root}{_READERS[engine].MARKER}: they are declared in an unknown way"
        raise failure("catalog", message, whole_file(str(source)))
    found["variables"] = dict.fromkeys(_mentions(package), False) | found.get("variables", {})
    release = release or _stated_version(source, members, engine, root)
    if image:
        release = release.partition("+")[0]  # the release that a local build started from
    elif not re.fullmatch(RELEASE, release):
        message = f"{release} is not a release's version" if release else "the source states no version"
        fix = "pin the table to its image with --image, or name the release with --release"
        raise failure("catalog", message, whole_file(str(source)), fix=fix)
    built = max(each.date for each in inside)
    return Table(engine, release, built if built > _FIRST_TRUE_DATE else "", normalise(image), **found)


def _find_package(source: Path, members: list[Member]) -> tuple[str, str]:
    """The engine, and the folder of its package: the outermost, since a checkout may vendor another."""
    found = [
        (each.name.count("/") - reader.MARKER.count("/"), engine, each.name.removesuffix(reader.MARKER))
        for each in members
        for engine, reader in _READERS.items()
        if each.name == reader.MARKER or f"/{each.name}".endswith(f"/{engine}/{reader.MARKER}")
    ]
    if not found:
        wanted = " or ".join(f"{engine}/{reader.MARKER}" for engine, reader in _READERS.items())
        message = f"this is not the source of an engine that infx can read: it has no {wanted}"
        raise failure("catalog", message, whole_file(str(source)))
    return min(found)[1:]


def _mentions(package: Package) -> set[str]:
    """Every variable named anywhere in the package, since engines read many outside their registries."""
    names: set[bytes] = set()
    count = 0
    for path, data in package.files.items():
        found = _READERS[package.name].VARIABLE.findall(data)
        count += len(found)
        if count > MENTIONS:
            raise package.refuse(
                f"the source names variables more than the limit of {MENTIONS:,} times", path
            )
        names.update(found)
    return {name.decode() for name in names}


def _stated_version(source: Path, members: list[Member], engine: str, root: str) -> str:
    beside = re.escape(root.removesuffix(f"{engine}/"))
    for place in (
        rf"{beside}{engine}-[^/]*\.dist-info/METADATA",
        rf"{beside}PKG-INFO",
        rf"{re.escape(root)}_?version\.py",
        rf"{beside}pyproject\.toml",
    ):
        for each in members:
            if re.fullmatch(place, each.name) and (stated := _STATED_VERSION.search(each.data)):
                return stated[1].decode()
    named = re.fullmatch(rf"{engine}-({RELEASE})(?:-.*\.whl|\.tar\.gz|\.tgz|\.zip)?", source.resolve().name)
    return named[1] if named else ""
