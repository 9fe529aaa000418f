"""The rule names and waivers of `infx.yaml`."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace

from ..model.diagnostics import Diagnostic, fault, suggest
from ..model.globs import file_of_key, is_glob, selected_keys, selects_any
from ..model.point import key_of
from ..model.tree import Node
from .rule import Rule, rules


def unknown_rules(settings: Node, preflight: dict[str, Rule]) -> Iterator[Diagnostic]:
    named = [
        *settings.entries_at("rules").items(),
        *((waiver.read("rule"), waiver["rule"]) for waiver in settings.items_at("waivers")),
    ]
    for name, node in named:
        if name in rules() and name not in preflight:
            yield fault(
                "settings", f"{name} stops generate too, so it cannot be waived or lowered", node, key=True
            )
        elif name not in preflight:
            yield fault("settings", f"there is no rule {name}", node, key=True, fix=suggest(name, preflight))


class Waivers:
    """Most waivers name one config key or one file, and are found by that name."""

    def __init__(self, waivers: Iterable[dict[str, str]]) -> None:
        self._by_name: dict[tuple[str, str | None], list[dict[str, str]]] = defaultdict(list)
        for waiver in waivers:
            patterns = (waiver.get(field, "*") for field in ("config-key", "file"))
            name = next((pattern for pattern in patterns if not is_glob(pattern)), None)
            self._by_name[waiver["rule"], name].append(waiver)

    def unwaived(self, finding: Diagnostic) -> Diagnostic | None:
        """The finding for the points that no waiver covers, if any are left."""
        if not self._by_name:
            return finding
        files = [finding.file, *(line.file for line in finding.related)]
        keys = set(map(key_of, finding.points))
        names = {None, *files, *keys, *map(file_of_key, keys)}
        waivers = [waiver for name in names for waiver in self._by_name.get((finding.rule, name), ())]
        left = set(keys)
        for waiver in waivers:
            if not selects_any(waiver.get("file", "*"), files):
                continue
            if "config-key" not in waiver:
                return None
            left.difference_update(selected_keys(waiver["config-key"], keys))
        if keys and not left:
            return None
        return replace(finding, points=tuple(id for id in finding.points if key_of(id) in left))
