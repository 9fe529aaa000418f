"""One engine build's flags and variables, and the stored form: gzipped JSON with a version."""

from __future__ import annotations

import hashlib
import json
import re
import zlib
from bisect import bisect_left
from dataclasses import dataclass, field, fields, replace
from functools import cached_property, lru_cache
from itertools import takewhile
from typing import TYPE_CHECKING, Any, TypedDict

from ...files.read.files import whole_file
from ...model import limits
from ...model.diagnostics import CompileError, failure
from ...model.values import show
from .declared import SHAPE, Declarations
from .programs import program_named, programs

if TYPE_CHECKING:
    from packaging.version import Version

VERSION = 3
_LACKING = {1: ("configs", "renamed_variables", "workers", "pins", "unread", "declared"), 2: ("declared",)}
"""The fields that each older version of the format does not have."""
SUFFIX = ".json.gz"
_GZIP = 16 + zlib.MAX_WBITS
"""Tells zlib to use the gzip format."""
RELEASE = r"\d{1,6}\.\d{1,6}\.\d{1,6}(?:\.post\d{1,6})?"
PRERELEASE = r"\d{1,6}\.\d{1,6}\.\d{1,6}(?:rc\d{1,6})?(?:\.post\d{1,6})?(?:\.dev\d{1,9})?"
"""A release's version, or a candidate's, or a development build's."""
OLD_PREFIX, NEW_PREFIX = "SGL_", "SGLANG_"
_OPPOSITES = {"enable": "disable", "disable": "enable"}
_FIRST_VLLM_WITH_OPPOSITES = (0, 33)


class Flag(TypedDict, total=False):
    """One spelling of a flag, or one key of a config. What is absent is not known, and so is not checked."""

    values: str
    """How many values follow it: `0`, `1`, or argparse's `?`, `+` and `*`."""
    choices: list[str]
    names: list[str]
    """The values of a flag that the parser takes as any text, and that the program then looks up."""
    type: str
    """`int` or `float`; `count`, `size` or `number` for those where `None` may do, and for a size `8k` or
    `auto`; `folded` for a choice in which case and `-` against `_` do not count, or for a config whose keys
    may have `-` for `_`. `upper` for a choice or a name in any case. `json` for a mapping as JSON
    text. A config's key may also be `bool`."""
    bounds: dict[str, float]
    """What pydantic holds a number to, under its words `gt`, `ge`, `lt` and `le`."""
    configs: list[str]
    """The classes, of the table's `configs`, that a mapping given as its value may be."""
    sets: str
    """The setting that it shares with its other spellings, where that is not its own name."""
    deprecated: str
    """What to write in its place, which may be nothing."""
    removed: str
    """The advice of a flag that is registered only to stop start-up."""
    removed_choices: dict[str, str]
    server: bool
    """Whether it belongs to the engine's own HTTP server, which a wrapper replaces."""


@dataclass(frozen=True, eq=False, repr=False)
class Table:
    engine: str
    """The engine, or the frontend."""
    release: str
    """The source's version. Only a table that is pinned to an image may lack one."""
    built: str = ""
    """The ISO date of the archive's newest source file; a folder has none."""
    image: str = ""
    flags: dict[str, Flag] = field(default_factory=dict)
    """By name, without the leading dashes."""
    variables: dict[str, bool] = field(default_factory=dict)
    """Every variable that the source names, and whether the engine's registry has it."""
    removed_variables: dict[str, str] = field(default_factory=dict)
    old_prefix: str = ""
    """Whether `SGL_X` is `copied` to `SGLANG_X` or `refused`."""
    architectures: dict[str, list[str]] = field(default_factory=dict)
    """The lists of model architectures that the engine treats specially."""
    configs: dict[str, dict[str, Flag]] = field(default_factory=dict)
    """The keys of each config class that refuses any other key."""
    renamed_variables: dict[str, str] = field(default_factory=dict)
    """Old names whose values the engine copies, as they are, to a new name."""
    workers: dict[str, dict[str, Flag]] = field(default_factory=dict)
    """By engine, the flags that Dynamo's worker takes for itself. Dynamo's `flags` are its frontend's."""
    pins: dict[str, str] = field(default_factory=dict)
    """The release of each engine that Dynamo's wheel asks for."""
    unread: dict[str, int] = field(default_factory=dict)
    """By module, how many flags have a name that only running the source would give."""
    declared: Declarations = field(default_factory=lambda: Declarations())

    @cached_property
    def worker_tables(self) -> dict[str, Table]:
        return {engine: replace(self, flags=flags) for engine, flags in self.workers.items()}

    @property
    def title(self) -> str:
        """The build, as a message names it."""
        engine = program_named(self.engine).title
        return f"the {engine} of {self.image}" if self.image else f"{engine} {self.release}"

    @property
    def file_name(self) -> str:
        return pinned_name(self.engine, self.image) if self.image else f"{self.engine}-{self.release}{SUFFIX}"

    def spellings(self, name: str, *, server: bool = True) -> list[str]:
        """The flags that `--name` may mean: itself, or else all that it is a prefix of."""
        if name in self.flags and (server or not self.flags[name].get("server")):
            return [name]
        if program_named(self.engine).passing.file:  # the keys of a file have no short forms
            return []
        names = self._sorted_names
        longer = takewhile(lambda flag: flag.startswith(name), names[bisect_left(names, name) :])
        return [flag for flag in longer if server or not self.flags[flag].get("server")]

    @cached_property
    def _sorted_names(self) -> list[str]:
        return sorted(self.flags)

    def flag(self, name: str, *, server: bool = True) -> str:
        """The one flag that `--name` means; empty if the parser refuses the name."""
        spellings = self.spellings(name, server=server)
        is_accepted = name and len(spellings) == 1 and self.takes(spellings[0])
        return spellings[0] if is_accepted else ""

    def takes(self, flag: str) -> bool:
        """Whether the build has a flag of exactly this name, and not only in order to refuse it."""
        return flag in self.flags and "removed" not in self.flags[flag]

    def setting(self, flag: str) -> str:
        """What one of `flags` sets. All the spellings of a flag set the same thing."""
        return self.flags[flag].get("sets", flag)

    def keys_of(self, flag: Flag) -> dict[str, Flag]:
        """The keys that a mapping given to the flag may have, in any of its classes."""
        keys: dict[str, Flag] = {}
        for name in flag.get("configs", ()):
            for key, described in self.configs[name].items():
                other = keys.setdefault(key, described)
                if "choices" in other and "choices" in described:
                    keys[key] = described | {"choices": sorted({*other["choices"], *described["choices"]})}
        return keys

    def reads(self, variable: str) -> bool:
        """Whether the build's source names a variable, or copies it to one that it names."""
        if self.refusal(variable) is not None:
            return False
        return variable in self.variables or (
            self.old_prefix == "copied" and _renamed(variable) in self.variables
        )

    def refusal(self, variable: str) -> str | None:
        """The engine's advice, if it stops at start-up when the variable is set."""
        if variable in self.removed_variables:
            return self.removed_variables[variable]
        new = _renamed(variable)
        if self.old_prefix == "refused" and new != variable and self.variables.get(new):
            return f"use {new}"
        return None


def with_opposites(flags: dict[str, Flag]) -> dict[str, Flag]:
    """Add `disable-x` for each `enable-x` that can be negated, and the reverse. It means `no-enable-x`."""
    opposites: dict[str, Flag] = {}
    for name in flags:
        verb, _, rest = name.partition("-")
        if verb in _OPPOSITES and (negation := flags.get(f"no-{name}")):
            opposites[f"{_OPPOSITES[verb]}-{rest}"] = negation | {"sets": negation.get("sets", f"no-{name}")}
    return opposites | flags


def has_tables(program: str) -> bool:
    """Whether tables can be made for this engine or frontend."""
    return bool(program_named(program).builds.repository)


def tabled_engines() -> list[str]:
    return list(filter(has_tables, programs()))


def release_pattern(engine: str) -> str:
    """The versions that may have a table of their own."""
    return PRERELEASE if program_named(engine).builds.prereleases else RELEASE


def _renamed(variable: str) -> str:
    return NEW_PREFIX + variable.removeprefix(OLD_PREFIX) if variable.startswith(OLD_PREFIX) else variable


@lru_cache(maxsize=1024)
def release_order(release: str) -> Version:
    """A release's version, which sorts as on the package index.

    A pinned build may be named anything. It sorts by the first numbers in its name, or before every release.
    """
    from packaging.version import Version  # most launches compare no versions

    try:
        return Version(release)
    except ValueError:
        numbers = re.search(r"[0-9]{1,9}(\.[0-9]{1,9})+", release)
        return Version(numbers[0] if numbers else "0")


def release_numbers(release: str) -> tuple[int, int, int]:
    """Major, minor and patch. By these, a release equals its candidates and its post releases."""
    version = release_order(release)
    return version.major, version.minor, version.micro


def pinned_name(engine: str, image: str) -> str:
    readable = re.sub(r"[^a-z0-9.]+", "-", image.lower())[-80:].strip("-")
    return f"{engine}-image-{readable}-{hashlib.sha256(ascii(image).encode()).hexdigest()[:8]}{SUFFIX}"


def encode(table: Table) -> bytes:
    """The same table gives the same bytes: keys are sorted, and the gzip header has no time or name."""
    import gzip
    import io

    stored = {part.name: getattr(table, part.name) for part in fields(Table)}
    text = json.dumps({"version": VERSION, **stored}, sort_keys=True, separators=(",", ":"))
    packed = io.BytesIO()
    with gzip.GzipFile(fileobj=packed, mode="wb", mtime=0) as stream:
        stream.write(text.encode())
    return packed.getvalue()


def decode(file: str, data: bytes) -> Table:
    """The table stored in `file`."""
    try:
        unpacker = zlib.decompressobj(_GZIP)
        text = unpacker.decompress(data, limits.FILE_BYTES + 1)
        if len(text) > limits.FILE_BYTES:
            message = f"the table expands to more than {limits.FILE_BYTES // 2**20} MB"
            raise failure("limit", message, whole_file(file))
        if not unpacker.eof or unpacker.unused_data:
            raise _corrupt(file, "it does not end where its data does")
        stored = json.loads(text)
    except (zlib.error, ValueError, RecursionError) as error:
        raise _corrupt(file, str(error)) from None
    if not isinstance(stored, dict) or type(stored.get("version")) is not int:
        raise _corrupt(file, "it has no version")
    if stored["version"] in _LACKING:
        stored |= {key: {} for key in _LACKING[stored["version"]]}
    elif stored["version"] != VERSION:
        message = f"the table has format version {show(stored['version'])}, and this infx reads {VERSION}"
        raise failure("catalog", message, whole_file(file), fix="upgrade infx")
    if problem := _shape_problem(stored):
        raise _corrupt(file, problem)
    is_old_vllm = (stored["version"], stored["engine"]) == (1, "vllm")
    if is_old_vllm and release_numbers(stored["release"]) >= _FIRST_VLLM_WITH_OPPOSITES:
        stored["flags"] = with_opposites(stored["flags"])  # version 1 was read without them
    table = Table(**{part.name: stored[part.name] for part in fields(Table)})
    if table.file_name != file.rpartition("/")[2]:
        message = "the table's file name does not match its contents"
        raise failure("catalog", message, whole_file(file), fix=f"rename it to {table.file_name}")
    return table


def _shape_problem(stored: dict[str, Any]) -> str:
    """What is wrong with a stored table's shape, or "" if nothing is.

    A table holds thousands of flags and is read on every `check`, so plain type tests stand in for a schema.
    """
    shapes = {
        **dict.fromkeys(("engine", "release", "built", "image", "old_prefix"), str),
        "flags": {str: dict},
        "variables": {str: bool},
        "removed_variables": {str: str},
        "architectures": {str: [str]},
        "configs": {str: {str: dict}},
        "renamed_variables": {str: str},
        "workers": {str: {str: dict}},
        "pins": {str: str},
        "unread": {str: int},
        "declared": dict,
    }
    for key, shape in shapes.items():
        if not _fits(stored.get(key), shape):
            return f"{key} is missing or malformed"
    for key, declared in stored["declared"].items():
        if not _fits(declared, SHAPE.get(key)):
            return f"{show(key)} in declared is malformed"
    if not has_tables(str(stored["engine"])):
        return f"{show(stored['engine'])} is not an engine with tables"
    flag_shapes = {
        **dict.fromkeys(("values", "type", "sets", "deprecated", "removed"), str),
        "choices": [str],
        "names": [str],
        "configs": [str],
        "removed_choices": {str: str},
        "bounds": {str: float},
    }
    for flags in (stored["flags"], *stored["configs"].values(), *stored["workers"].values()):
        for name, flag in flags.items():
            fits = all(_fits(flag[key], shape) for key, shape in flag_shapes.items() if key in flag)
            if not fits or not set(flag.get("configs", ())) <= stored["configs"].keys():
                return f"the flag {show(name)} is malformed"
    return ""


def _fits(value: Any, shape: Any) -> bool:
    if isinstance(shape, dict) and str not in shape:
        return type(value) is dict and all(_fits(value.get(key), part) for key, part in shape.items())
    if isinstance(shape, dict):
        return type(value) is dict and all(_fits(item, shape[str]) for item in value.values())
    if isinstance(shape, list):
        return type(value) is list and all(_fits(item, shape[0]) for item in value)
    return type(value) is shape


def _corrupt(file: str, reason: str) -> CompileError:
    fix = "delete it, and make it again with infx catalog add"
    return failure("catalog", f"the table is corrupt: {reason}", whole_file(file), fix=fix)
