"""The changelog entry of a bump."""

from __future__ import annotations

from collections.abc import Iterable

from ..emit.text import dump
from ..load.layout import CHANGELOG
from ..review.comparison import Comparison
from ..workspace import Workspace
from .drafts import Drafts
from .renames import Rename

_PLACEHOLDER = "XXX"
"""The link that InferenceX's CI accepts until the pull request has one."""


def append_entry(
    drafts: Drafts, workspace: Workspace, comparison: Comparison, images: list[str], renames: Iterable[Rename]
) -> None:
    """Add the entry that the gate asks for, if the project keeps a changelog."""
    keys = list(dict.fromkeys(rerun.key for rerun in comparison.reruns))
    if not keys or workspace.files.read(CHANGELOG) is None:
        return
    description = [f"Update the image to {image}" for image in images]
    description += [f"Rename {rename.old} to {rename.new}" for rename in renames]
    entry = dump([{"config-keys": keys, "description": description, "pr-link": _PLACEHOLDER}])
    text = drafts.text(CHANGELOG)
    newline = "\r\n" if "\r\n" in text else "\n"
    lines = [line for line in text.splitlines(keepends=True) if line.strip() != "[]"]
    first_item = next((line for line in lines if line.lstrip().startswith("- ")), "")
    indent = first_item[: len(first_item) - len(first_item.lstrip())]
    kept = "".join(lines)
    kept += newline if kept and not kept.endswith("\n") else ""
    drafts.replace(CHANGELOG, kept + "".join(indent + line + newline for line in entry.splitlines()))
