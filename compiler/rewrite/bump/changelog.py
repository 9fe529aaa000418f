"""The changelog entry of a bump."""

from __future__ import annotations

from collections.abc import Iterable

import yaml

from ...compile.workspace import Workspace
from ...files.read.files import whole_file
from ...files.read.layout import CHANGELOG
from ...files.write.outline import newline_of
from ...files.write.text import dump
from ...model.diagnostics import failure
from ...review.comparison import Comparison
from .drafts import Drafts
from .readers import Respelling


def append_entry(
    drafts: Drafts,
    workspace: Workspace,
    comparison: Comparison,
    images: list[str],
    renames: Iterable[Respelling],
) -> None:
    """Add the entry that the gate asks for, if the project keeps a changelog."""
    if not (comparison.gate and comparison.gate.entry) or workspace.files.read(CHANGELOG) is None:
        return
    description = [f"Update the image to {image}" for image in images]
    description += [f"Rename {rename.old} to {rename.written}" for rename in renames]
    entries = [entry | {"description": list(description)} for entry in yaml.safe_load(comparison.gate.entry)]
    text = drafts.text(CHANGELOG)
    newline = newline_of(text)
    lines = [line for line in text.splitlines(keepends=True) if line.strip() != "[]"]
    if any(line.startswith("[") for line in lines):
        message = "the changelog is a list in brackets, to which nothing can be appended"
        raise failure(
            "bump", message, whole_file(CHANGELOG), fix="nothing was written; start each entry with -"
        )
    first_item = next((line for line in lines if line.lstrip().startswith("- ")), "")
    indent = first_item[: len(first_item) - len(first_item.lstrip())]
    kept = "".join(lines)
    kept += newline if kept and not kept.endswith("\n") else ""
    if f"{newline * 2}{indent}- " in kept and not kept.endswith(newline * 2):
        kept += newline  # as between the other entries
    drafts.replace(CHANGELOG, kept + "".join(indent + line + newline for line in dump(entries).splitlines()))
