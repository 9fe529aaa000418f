"""The plain forms in which a fix says what to change. docs/reference/records.md lists them.

A fix in any other words is shown as it stands.
"""

from __future__ import annotations

import json
import re
from collections.abc import Sequence
from itertools import product
from typing import Any, NamedTuple

from ..views.values import from_text
from ..views.worker import Worker

_VERB = r"(?=(?:delete|add|set|write|use|turn|give|raise|lower|choose|keep|run|do|speculate|leave) )"
_REMARK = re.compile(r"; |, so that |, which ")
_PLACE = re.compile(r" (?:from|on) (?:this|the decode) role$| to get its default$")
_WORD = r"[\w.-]+"
_CHOICE = rf"{_WORD}(?:(?:, | or ){_WORD})*"


class Way(NamedTuple):
    """One way to follow a fix."""

    text: str
    changes: dict[str, Any]
    """The new value of each flag or VARIABLE. None deletes it."""

    def followed(self, worker: Worker) -> Worker:
        for name, value in self.changes.items():
            worker = _with_setting(worker, name, value)
        return worker


def alternatives(fix: str) -> list[str]:
    """The parts of a fix between which `or` leaves a choice, without any remark that follows them."""
    return re.split(rf",? or {_VERB}", _REMARK.split(fix)[0])


def ways_of(alternative: str, worker: Worker, written: Sequence[str]) -> list[Way]:
    """The ways to follow one alternative; none unless it is all in plain forms.

    `written` are the worker's settings that have a part in the refusal, the most telling one first.
    """
    steps = [
        _step(_PLACE.sub("", step), worker, written) for step in re.split(rf",? and {_VERB}", alternative)
    ]
    return [
        Way(
            ", and ".join(way.text for way in ways),
            {name: value for way in ways for name, value in way.changes.items()},
        )
        for ways in product(*steps)
    ]


def _step(step: str, worker: Worker, written: Sequence[str]) -> list[Way]:
    if step in ("delete it", "delete the flag", "delete the option"):
        return _switched("delete", written[:1])
    if step == "delete the variable":
        return _switched("delete", [name for name in written if name.isupper()][:1])
    if step == "delete one of the two":
        return _switched("delete", written) if len(written) == 2 else []
    if named := re.fullmatch(rf"(delete|add) ({_WORD}) and ({_WORD})", step):
        first, second = _switched(named[1], named.group(2, 3))
        return [Way(step, first.changes | second.changes)] if _are_settings(worker, named.group(2, 3)) else []
    if named := re.fullmatch(rf"set ({_WORD}) to ({_CHOICE})", step):
        return (
            _valued(named[1], _words(named[2]))
            if _are_settings(worker, [named[1]]) and "TP" not in step
            else []
        )
    if named := re.fullmatch(rf"(?:use|write) ({_WORD}) ({_WORD})", step):
        return _valued(named[1], [named[2]]) if _are_settings(worker, [named[1]]) else []
    if named := re.fullmatch(rf"(delete|add|use|write) ({_CHOICE})", step):
        words = _words(named[2])
        if _are_settings(worker, words):
            return _switched(named[1], words)
        taking = [name for name in written if named[1] in ("use", "write") and _offers(worker, name, words)]
        return _valued(taking[0], words) if taking else []
    return []


def _words(choice: str) -> list[str]:
    return re.split(", | or ", choice)


def _switched(verb: str, names: Sequence[str]) -> list[Way]:
    """A way for each name. To write a `no-` flag is also to delete its opposite."""
    if verb == "delete":
        return [Way(f"delete {name}", {name: None}) for name in names]
    return [Way(f"{verb} {name}", {name.removeprefix("no-"): None, name: True}) for name in names]


def _valued(name: str, words: Sequence[str]) -> list[Way]:
    return [Way(f"set {name} to {word}", {name: from_text(word)}) for word in words]


def _are_settings(worker: Worker, names: Sequence[str]) -> bool:
    tables, prefixes = worker.match.candidates, tuple(worker.role.engine.builds.variables)
    return all(
        name in worker.stated or name.startswith(prefixes) or any(name in table.flags for table in tables)
        for name in names
    )


def _offers(worker: Worker, name: str, words: Sequence[str]) -> bool:
    """Whether one of the words is among the values that a flag lists."""
    flags = (table.flags.get(name) for table in worker.match.candidates)
    return any(word in flag.get("choices", ()) for flag in flags if flag for word in words)


def _with_setting(worker: Worker, name: str, value: Any) -> Worker:
    role = worker.role
    if name.isupper():
        is_shared = role.recipe.tree.get("environment", name)
        return worker.with_value((*(["environment"] if is_shared else role.paths["env"]), name), value)
    flag, _, part = name.partition(".")
    whole = worker.mapping(flag) if part else None
    if whole is None:
        return (
            worker
            if value is None and worker.flag(name) is None
            else worker.with_value(role.arg_path(name), value)
        )
    parts = {key: each for key, each in (whole | {part: value}).items() if each is not None}
    return worker.with_value(role.arg_path(flag), parts if role.engine.passing.file else json.dumps(parts))
