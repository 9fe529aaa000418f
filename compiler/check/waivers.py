"""The rule names and waivers of `infx.yaml`."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from ..model.diagnostics import Diagnostic, fault, suggest
from ..model.globs import selects, selects_key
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


def unwaived(finding: Diagnostic, waivers: list[dict[str, str]]) -> Diagnostic | None:
    """The finding for the points that no waiver covers, if any are left."""
    for waiver in waivers:
        if waiver["rule"] != finding.rule:
            continue
        files = [finding.file, *(line.file for line in finding.related)]
        if not any(selects(waiver.get("file", "*"), file) for file in files):
            continue
        if "config-key" not in waiver:
            return None
        left = tuple(id for id in finding.points if not selects_key(waiver["config-key"], key_of(id)))
        if finding.points and not left:
            return None
        finding = replace(finding, points=left)
    return finding
