"""The changelog entries that the gate prints for people to paste."""

from __future__ import annotations

from collections import defaultdict
from typing import Any

from ..files.write.text import dump
from ..model.point import AGENTIC, FIXED, key_of
from ..model.secrets import hidden
from ..model.values import dotted, show
from .diff import Diff, Group
from .renames import renamed_keys
from .reruns import is_measured
from .sides import MATRIX

NO_LINK_YET = "XXX"
"""The one `pr-link` that InferenceX's CI takes before the pull request has a number."""
_REPEATED = {(MATRIX, field) for field in ("image", "model", "precision", "exp-name")}
"""Changes that the bound recipe shows already."""
_DESCRIBED = 5


def suggested_entries(missing: dict[str, set[str]], diff: Diff, *, append_only: bool) -> str:
    """YAML that covers the `missing` scenarios of each config key, and no others."""
    by_default: dict[str, set[str]] = defaultdict(set)
    for version in diff.new.versions.values():
        by_default[version.key].add(version.scenario)
    keys_by_limit: dict[tuple[str, ...], list[str]] = defaultdict(list)
    for key, scenarios in missing.items():
        needs_no_limit = by_default[key] <= scenarios <= {FIXED, AGENTIC}
        keys_by_limit[() if needs_no_limit else tuple(sorted(scenarios))].append(key)

    entries = []
    for limit, keys in keys_by_limit.items():
        entry: dict[str, Any] = {"config-keys": keys}
        if limit:
            entry["scenario-type"] = list(limit)
        if append_only:
            entry["append-only"] = True
        entries.append(entry | {"description": _description(set(keys), diff), "pr-link": NO_LINK_YET})
    return dump(entries) if entries else ""


def _description(keys: set[str], diff: Diff) -> list[str]:
    groups = [
        group
        for group in diff.groups
        if is_measured(group.path) and not _is_repeat(group, diff)
        if any(key_of(id) in keys for id in group.points)
    ]
    renames, others = renamed_keys(groups)
    lines = [f"Rename {rename.old_key} to {rename.new_key}" for rename in renames]
    for group in others:
        path = dotted(group.path)
        lines.append(
            f"Set {path} to {show(hidden(group.path, group.new.plain))}" if group.new else f"Remove {path}"
        )
    lines += [f"Add {id}" for id in diff.added if key_of(id) in keys and id not in diff.renamed]
    lines = list(dict.fromkeys(lines)) or [f"Update {', '.join(sorted(keys))}"]
    if len(lines) > _DESCRIBED:
        return [*lines[:_DESCRIBED], f"And {len(lines) - _DESCRIBED} more changes"]
    return lines


def _is_repeat(group: Group, diff: Diff) -> bool:
    """A plain job's matrix fields all come from its recipe."""
    if group.path[0] == MATRIX:
        return group.path[:2] in _REPEATED or diff.new.versions[group.points[0]].is_plain
    return group.path[:1] == ("identity",)
