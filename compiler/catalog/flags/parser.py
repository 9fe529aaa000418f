"""What an engine's argument parser would make of one key of a role's arguments."""

from __future__ import annotations

import json
import operator
import re
from collections.abc import Callable
from functools import lru_cache
from typing import Any, Literal, NamedTuple

from ...model.diagnostics import suggest
from ...model.values import show
from .history import some, takes
from .programs import program_named
from .table import Flag, Table

_COUNTS = {"0": (0, 0), "1": (1, 1), "?": (0, 1), "+": (1, None)}
_NUMBERS = {
    "int": (int, "an integer"),
    "count": (int, "an integer"),
    "size": (int, "an integer"),
    "float": (float, "a number"),
    "number": (float, "a number"),
}
_MAY_DO = {
    "size": re.compile(r"\s*(|none|auto|\d+(\.\d+)?[kmgt])\s*", re.IGNORECASE),
    "count": re.compile("|None"),
    "number": re.compile("|None"),
}
"""Words that vLLM flags of a type may take in place of a number."""
_BOUNDS = {
    "gt": (operator.gt, "above"),
    "ge": (operator.ge, "at least"),
    "lt": (operator.lt, "below"),
    "le": (operator.le, "at most"),
}


class Objection(NamedTuple):
    kind: Literal["unknown", "key", "removed", "value", "name", "deprecated"]
    """All but `deprecated` stop start-up. `unknown` includes an ambiguous prefix; `key` is an unknown
    key inside a value; `name` is a value that is not among a flag's `names`."""
    message: str
    fix: str = ""
    path: tuple[Any, ...] = ()
    """The keys that lead from the argument to the part in question."""
    suggestion: Callable[[], str] | None = None
    """Makes the fix for a misspelt key or value. That is slow, and few objections hold in every build."""

    @property
    def stops(self) -> bool:
        return self.kind != "deprecated"


@lru_cache(maxsize=4096)
def flag_of(engine: str, key: str) -> str:
    """The flag in a key such as `a=b`, or vLLM's `a-config.b`, which sets a part of one."""
    name = key.partition("=")[0]
    return name.partition(".")[0] if program_named(engine).builds.dotted_keys else name


@lru_cache(maxsize=4096)
def is_negative(name: str) -> bool:
    """Whether a switch turns something off. A table gives a switch and its opposite one setting."""
    words = name.replace("_", "-").split("-")
    return (words[0] == "no") != ("disable" in words)


@lru_cache(maxsize=4096)
def reaches_engine(engine: str, key: str, *, wrapped: bool) -> bool:
    """Whether the engine's own parser gets a key.

    srtctl keeps some keys for itself. With `wrapped`, Dynamo's worker also takes some that no table shows.
    """
    described = program_named(engine)
    taken = [*described.passing.consumed, *(described.builds.wrapper if wrapped else ())]
    return flag_of(engine, key) not in taken


def objection(table: Table, key: str, value: Any, *, server: bool = True) -> Objection | None:
    """Why the parser would refuse or deprecate an argument, or None if it takes it.

    `key` is as the engine receives it. `server` is false where a wrapper replaces the HTTP server.
    """
    name = flag_of(table.engine, key)
    spellings = table.spellings(name, server=server)
    if not spellings:
        return Objection("unknown", f"{name} is not a flag of {table.title}")
    if len(spellings) > 1:
        message = f"{name} is not a flag of {table.title}, only an ambiguous prefix of {some(spellings)}"
        return Objection("unknown", message, f"write {' or '.join(spellings)}" if len(spellings) < 4 else "")
    flag = table.flags[spellings[0]]
    if "removed" in flag:
        return Objection("removed", removal(table, name, flag["removed"]))
    if name == key and (refusal := _value_objection(table, name, flag, value)):
        return refusal
    if "deprecated" in flag:
        fix = f"use {flag['deprecated']}" if flag["deprecated"] else ""
        return Objection("deprecated", f"{name} is deprecated in {table.title}", fix)
    return None


def removal(table: Table, name: str, advice: str) -> str:
    """The message for a flag or variable that the engine knows only in order to refuse it."""
    return f"{name} was removed, and stops {table.title}" + (advice and f": {advice}")


def _value_objection(table: Table, name: str, flag: Flag, value: Any) -> Objection | None:
    words = [] if value is True else [str(item) for item in (value if type(value) is list else [value])]
    least, most = _COUNTS.get(flag.get("values", ""), (0, None))
    if len(words) < least or (most is not None and len(words) > most):
        message = f"{name} takes {takes(flag['values'])} in {table.title}, not {show(value)}"
        return Objection("value", message, _count_fix(words, most))
    for word in words:
        if "{" in word and type(value) is not dict:  # srtctl may fill in a placeholder
            continue
        if new := flag.get("removed_choices", {}).get(word):
            return Objection("value", f"{name} no longer takes {show(word)} in {table.title}", f"use {new}")
        if (words_taken := _MAY_DO.get(flag.get("type", ""))) and words_taken.fullmatch(word):
            continue
        convert, noun = _NUMBERS.get(flag.get("type", ""), (str, ""))
        try:
            chosen = _fold(word) if flag.get("type") == "folded" else str(convert(word))
        except ValueError:
            return Objection("value", f"{name} takes {noun} in {table.title}, not {show(word)}")
        if chosen not in flag.get("choices", [chosen]):
            fix = suggest(word, filter(None, flag["choices"]))
            return Objection("value", f"{name} does not take {show(word)} in {table.title}", fix)
        if bound := passed_bound(flag, word):
            return Objection("value", f"{name} must be {bound} in {table.title}, not {word}")
        if (flag.get("type") == "json" or "configs" in flag) and "{" not in word and not _is_json(word):
            message = f"{name} takes JSON in {table.title}, not {show(word)}"
            return Objection("value", message, """write a mapping as JSON text, such as '{"key": 1}'""")
        if not _is_named(flag, chosen):
            fix = suggest(word, flag["names"])
            return Objection("name", f"{name} does not take {show(word)} in {table.title}", fix)
    return None


def passed_bound(flag: Flag, value: Any) -> str:
    """The bound that a number is beyond, in words. Empty if there is none."""
    for word, (holds, phrase) in _BOUNDS.items() if "bounds" in flag else ():
        try:
            if word in flag["bounds"] and not holds(float(value), flag["bounds"][word]):
                return f"{phrase} {flag['bounds'][word]:.15g}"
        except (TypeError, ValueError, OverflowError):
            break
    return ""


def _is_json(word: str) -> bool:
    try:
        json.loads(word)
    except (ValueError, RecursionError):
        return word in ("", "None")  # these leave the flag unset
    return True


def _is_named(flag: Flag, word: str) -> bool:
    if "names" not in flag or word in ("", "None"):  # these leave the flag unset
        return True
    if flag.get("type") == "upper":
        return word.upper() in map(str.upper, flag["names"])
    return word in flag["names"]


def _count_fix(words: list[str], most: int | None) -> str:
    if most == 0:
        return "write an unquoted true to pass the flag, or false to leave it out"
    return "" if words else 'srtctl passes true and [] as a bare flag: give a value, or the text "true"'


def _fold(word: str) -> str:
    return word.lower().replace("-", "_")
