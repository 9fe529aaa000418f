"""Plain values as YAML text that YAML 1.1 and 1.2 read alike."""

from __future__ import annotations

import re
from typing import Any

import yaml

# Strings that PyYAML would leave bare, but that a YAML 1.2 reader takes for a number or a boolean.
_AMBIGUOUS = re.compile(r"[-+]?[0-9._][0-9a-fA-FoOxX._:+-]*|[-+]\.(nan|NaN|NAN)|[yYnN]")
_ONE_LINE = 2**30
_SIMPLE = frozenset({str, int, bool})


class _Dumper(yaml.CSafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True


def _string(dumper: _Dumper, text: str) -> yaml.Node:
    style = None
    if not text.isprintable():
        is_block = "\n" in text and text.strip() == text.removesuffix("\n") != ""
        style = "|" if is_block and text.replace("\n", "").isprintable() else '"'
    elif _AMBIGUOUS.fullmatch(text):
        style = "'"
    return dumper.represent_scalar("tag:yaml.org,2002:str", text, style)


def _list(dumper: _Dumper, items: list[Any]) -> yaml.Node:
    inline = all(type(item) in (int, float) for item in items)
    return dumper.represent_sequence("tag:yaml.org,2002:seq", items, flow_style=inline)


_Dumper.add_representer(str, _string)
_Dumper.add_representer(list, _list)


def dump(value: Any) -> str:
    return yaml.dump(value, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=_ONE_LINE)


class Emitter:
    """Dumps mappings one entry at a time, so that what recipes share is dumped once.

    It knows a nested mapping by its identity, so none may change while the emitter is in use.
    """

    def __init__(self) -> None:
        self._entries: dict[object, str] = {}
        self._bodies: dict[int, tuple[object, str]] = {}
        """By its `id`, each nested mapping and its indented lines. Holding it keeps the `id` its own."""

    def mapping(self, mapping: dict[Any, Any]) -> str:
        return "".join([self.entry(key, value) for key, value in mapping.items()])

    def entry(self, key: Any, value: Any) -> str:
        kind = type(value)
        if kind is dict and value and (heading := self.heading(key)):
            return heading + self._body(value)
        # 1 equals True and 0.0 equals -0.0, but they are written differently.
        identity = (key, kind, value) if type(key) is str and kind in _SIMPLE else repr((key, value))
        if identity not in self._entries:
            self._entries[identity] = dump({key: value})
        return self._entries[identity]

    def _body(self, mapping: dict[Any, Any]) -> str:
        if id(mapping) not in self._bodies:
            lines = f"\n{self.mapping(mapping)[:-1]}".replace("\n", "\n  ")
            self._bodies[id(mapping)] = mapping, f"{lines}\n"
        return self._bodies[id(mapping)][1]

    def heading(self, key: Any) -> str | None:
        """The line that opens a nested mapping; None for a key that YAML cannot put on one line."""
        line = self.entry(key, 0).removesuffix(" 0\n")
        return None if "\n" in line else line
