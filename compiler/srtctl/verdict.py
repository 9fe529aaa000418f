"""What is found while one file is judged."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from ..diagnostics import Diagnostic, closest
from ..load.allowances import Allowances
from ..load.schema import allow_key
from ..model.tree import KeyPath

REVISION = "srtctl-revision"
UNCONFIRMED = "unconfirmed-key"

_LIKENESS_OF_A_SLIP = 0.8


@dataclass
class Verdict:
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
    """Whether an unknown name is a known one but for case, `_` for `-`, or one character.

    Mere likeness is not enough: `trtllm-router` is much like `vllm-router`, and would be something new.
    """
    from difflib import SequenceMatcher

    for near in closest(name, known, cutoff=_LIKENESS_OF_A_SLIP):
        written, meant = (text.lower().replace("_", "-") for text in (name, near))
        shared = sum(block.size for block in SequenceMatcher(None, written, meant).get_matching_blocks())
        return max(len(written), len(meant)) - shared <= 1
    return False
