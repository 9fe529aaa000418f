"""Text that srtctl writes into a job's script without quoting it, where a shell would run it."""

from __future__ import annotations

import re
from collections.abc import Iterator

from ...model.diagnostics import Diagnostic, fault
from ...model.tree import Node
from ...model.values import show
from .directives import directives_of

RULE = "script-text"

_IN_A_FOLDER = re.compile(r'[`"$\\\n]')
_IN_A_VALUE = re.compile(r'[`"\\\n]|\$(?!\w|\{\w+\})')
"""srtctl expands `$NAME` and `${NAME}` in a configured path by itself."""
_IN_A_DIRECTIVE = re.compile("\n")


def unsafe_character(folder: object) -> str | None:
    """The first character that keeps a job from being submitted from this folder, or writing under it."""
    match = _IN_A_FOLDER.search(str(folder))
    return match[0] if match else None


def text_faults(recipe: Node, settings: Node) -> Iterator[Diagnostic]:
    """`settings` is the job's `srtslurm.yaml`."""
    image = recipe.get("model", "container")
    quoted = {"the image": image and (settings.get("containers", image.value) or image)}
    quoted |= {key: settings.get(key) for key in ("srtctl_root", "output_dir")}
    for name, node in quoted.items():
        yield from _fault(name, node, _IN_A_VALUE)
    yield from _fault("name", recipe.get("name"))
    for key in ("account", "partition"):
        yield from _fault(f"slurm.{key}", recipe.get("slurm", key) or settings.get(f"default_{key}"))
    for name, node in directives_of(recipe, settings).items():
        yield from _fault(f"the directive {name}", node.holding(f"{name}={node.value}"))


def _fault(name: str, node: Node | None, unsafe: re.Pattern[str] = _IN_A_DIRECTIVE) -> Iterator[Diagnostic]:
    if node and isinstance(node.value, str) and (match := unsafe.search(node.value)):
        message = f"{name} holds {show(match[0])}, which srtctl writes into the job's script as shell code"
        yield fault(RULE, message, node, fix="take it out")
