"""The keys and values that `infx.yaml` admits, and the line that would admit another."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from typing import Any, NamedTuple

from ...model.diagnostics import Diagnostic
from ...model.tree import KeyPath, Node
from ...model.values import same
from .layout import SETTINGS
from .misfits import UNKNOWN_KEY, Misfit
from .schema import allow_key, is_allowed

_ANY = "*"
_WORDS_OF_YAML = {"y", "n", "yes", "no", "on", "off", "true", "false", "null"}


class Allowances(NamedTuple):
    keys: Sequence[str] = ()
    values: Mapping[str, Sequence[Any]] = {}
    unconfirmed: Sequence[str] = ()
    """Keys that are admitted, but that nobody has vouched for yet."""
    together: Sequence[Mapping[str, Any]] = ()
    """The cases, as `case_of` gives them, that a check between keys must let through."""

    @classmethod
    def of(cls, settings: Node) -> Allowances:
        return cls(
            settings.read("allow-keys", default=()),
            settings.read("allow-values", default={}),
            settings.read("unconfirmed-keys", default=()),
            settings.read("allow-together", default=()),
        )

    def has_key(self, path: KeyPath) -> bool:
        return is_allowed(path, self.keys) or is_allowed(path, self.unconfirmed)

    def is_unconfirmed(self, path: KeyPath) -> bool:
        return is_allowed(path, self.unconfirmed) and not is_allowed(path, self.keys)

    def has_value(self, path: KeyPath, value: Any) -> bool:
        listed = [
            allowed for key, values in self.values.items() if is_allowed(path, [key]) for allowed in values
        ]
        return any(
            same(allowed, value)
            or (type(allowed) is str and type(value) is str and fnmatchcase(value, allowed))
            for allowed in listed
        )

    def has_together(self, case: Mapping[str, Any]) -> bool:
        return any(
            allowed.keys() == case.keys()
            and all(value == _ANY or same(value, case[key]) for key, value in allowed.items())
            for allowed in self.together
        )

    def admits(self, misfit: Misfit) -> bool:
        if misfit.keyword == UNKNOWN_KEY:
            return self.has_key(misfit.path)
        return misfit.is_value and not misfit.is_firm and self.has_value(misfit.path, misfit.node.plain)


def case_of(tree: Node, paths: Iterable[KeyPath]) -> dict[str, Any]:
    """The keys that a check between keys looked at, with their values. Null is a key that is absent.

    A mapping is known by its `type`. Any other value that is more than a word or a number is `*`.
    """
    case: dict[str, Any] = {}
    for path in paths:
        telling = (*path, "type") if tree.get(*path, "type") else path
        key, node = allow_key(telling), tree.get(*telling)
        value = node.value if node else None
        is_short = not isinstance(value, dict | list) and re.fullmatch(r"[\w.:/+-]{1,60}", str(value))
        case[key] = value if is_short and same(case.get(key, value), value) else _ANY
    return case


def together_setting(case: Mapping[str, Any]) -> str:
    values = (json.dumps(_ANY) if value == _ANY else _as_yaml(value) for value in case.values())
    pairs = (f"{_as_yaml(key)}: {value}" for key, value in zip(case, values, strict=True))
    return f"allow-together: [{{{', '.join(pairs)}}}]"


def key_setting(path: KeyPath) -> str:
    return f"allow-keys: [{_as_yaml(allow_key(path))}]"


def value_setting(path: KeyPath, value: Any) -> str:
    return f"allow-values: {{{_as_yaml(allow_key(path))}: [{_as_yaml(value)}]}}"


def with_setting(
    diagnostic: Diagnostic, setting: str, condition: str = "if your srtctl has it"
) -> Diagnostic:
    """The diagnostic, with a last line of its fix that shows what to add to the settings."""
    way_out = f"{condition}, add to {SETTINGS}: {setting}"
    return replace(diagnostic, fix=f"{diagnostic.fix}\n{way_out}".lstrip("\n"))


def with_way_out(misfit: Misfit, condition: str = "if your srtctl has it") -> Diagnostic:
    """A misfit's diagnostic. Where the key or the word may be a new one, it shows the setting for it."""
    if misfit.is_unknown_key:
        return with_setting(misfit.diagnostic, key_setting(misfit.path), condition)
    value = misfit.node.value
    is_word = type(value) is str and value.strip()
    if (
        misfit.is_value
        and not misfit.is_firm
        and (is_word or (misfit.keyword == "enum" and type(value) is int))
    ):
        return with_setting(misfit.diagnostic, value_setting(misfit.path, value), condition)
    return misfit.diagnostic


def unadmitted(misfits: Sequence[Misfit], allowances: Allowances) -> list[Diagnostic]:
    """The faults of a file that infx itself reads. A value of the wrong kind is never admitted there."""
    return [
        with_way_out(misfit, "if it is meant")
        if misfit.is_unknown_key or misfit.choices
        else misfit.diagnostic
        for misfit in misfits
        if misfit.keyword == "type" or not allowances.admits(misfit)
    ]


def _as_yaml(value: Any) -> str:
    """A scalar for a flow collection. Text is escaped so that, as a pattern, it matches only itself."""
    if type(value) is not str:
        return json.dumps(value)
    if re.fullmatch(r"[A-Za-z][\w./-]*", value, re.ASCII) and value.lower() not in _WORDS_OF_YAML:
        return value
    return json.dumps(re.sub(r"[*?[]", r"[\g<0>]", value), ensure_ascii=False)
