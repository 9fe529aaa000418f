"""What is found while one file is judged."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from ...files.read.allowances import Allowances
from ...files.read.schema import allow_key
from ...model.diagnostics import Diagnostic, closest
from ...model.tree import KeyPath

REVISION = "srtctl-revision"
UNCONFIRMED = "unconfirmed-key"

_LIKENESS_OF_A_SLIP = 0.8


@dataclass(eq=False, repr=False)
class LoadVerdict:
    faults: list[Diagnostic] = field(default_factory=list)
    """What every command reports: errors, and warnings of what a checkout that is not strict refuses."""
    doubts: list[Diagnostic] = field(default_factory=list)
    """The warnings that `check` reports, each under its rule's name."""
    foreign: list[KeyPath] = field(default_factory=list)
    """Where the tree holds something that is admitted, but that infx does not know."""

    def doubt(self, diagnostic: Diagnostic, rule: str = REVISION) -> Diagnostic:
        self.doubts.append(replace(diagnostic, rule=rule, severity="warning"))
        return self.doubts[-1]

    def doubt_if_unconfirmed(self, allowances: Allowances, path: KeyPath, refusal: Diagnostic) -> None:
        """Keep the refusal of an admitted key as a warning, if nobody has vouched for the key."""
        if allowances.is_unconfirmed(path):
            advice = f"if your srtctl has it, move {allow_key(path)} from unconfirmed-keys to allow-keys"
            self.doubt(replace(refusal, fix=f"{refusal.fix}\n{advice}".lstrip("\n")), UNCONFIRMED)


def is_misspelt(name: str, known: Iterable[object]) -> bool:
    """Whether an unknown name is a known one but for case, `_` for `-`, or one slip of a finger.

    Mere likeness is not enough: `encode` is much like `decode`, and would be something new.
    """
    nearest = closest(name, known, cutoff=_LIKENESS_OF_A_SLIP)
    return any(_is_one_slip(_folded(name), _folded(near)) for near in nearest)


def _folded(name: str) -> str:
    return name.lower().replace("_", "-")


def _is_one_slip(written: str, meant: str) -> bool:
    """Whether at most one character is wrong, added or missing, or two neighbours are swapped."""
    while written and written[:1] == meant[:1]:
        written, meant = written[1:], meant[1:]
    is_swap = written[:2] == meant[:2][::-1] and written[2:] == meant[2:]
    return is_swap or written[1:] == meant[1:] or written[1:] == meant or written == meant[1:]
