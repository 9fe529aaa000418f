"""What the lines of a log mean: the shipped signatures, and those in a project's settings."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

from ..data import DataFile
from ..data.records import read_as
from ..files.read.files import Folder, Reader
from ..files.read.layout import SETTINGS
from ..files.read.root import find_root
from ..files.read.schema import SchemaChecker
from ..model.diagnostics import raise_errors

Retry = Literal["yes", "once", "no", "unknown"]
Direction = Literal["raise", "lower", "set", "check"]


@dataclass(frozen=True, eq=False)
class Signature:
    name: str
    says: Sequence[str]
    """Phrases, of which a line must hold one. `*` stands for any text."""
    retry: Retry
    means: str
    part: Literal["cause", "suspect", "symptom", "refusal", "consequence"] = "cause"
    """The line's part in a failure:

    - a `cause` stops the program;
    - a `suspect` may, but healthy programs print it too, so it counts only if no progress follows;
    - a `symptom` is what one process sees when another fails or hangs;
    - a `refusal` fails a request, and the server lives;
    - a `consequence` says only that something failed.
    """
    change: Mapping[str, Direction] = field(default_factory=dict)
    """What to do with `ENGINE.ARGUMENT` or `env.VARIABLE` of the worker, or with a path of the recipe."""
    names_arguments: bool = False
    """Whether the arguments that the line names are at fault."""
    refines: str = ""
    """A signature that this one replaces, where one log has both."""
    is_workers_own: bool = True
    """False if an identical worker can succeed after a change elsewhere, such as to the cluster."""


@dataclass(frozen=True, eq=False)
class LogLanguage:
    ready: Sequence[str]
    """Phrases that show that a server came up, so that it survived whatever came before."""
    progress: Sequence[str]
    """Phrases that show that a program went on with its work."""
    teardown: Sequence[str]
    """Phrases after which exceptions come from being stopped."""
    signatures: Mapping[str, Signature]
    """Of two that match one line, the first counts."""


_SHIPPED = DataFile("signatures", LogLanguage)

UNKNOWN_EXCEPTION = Signature(
    "exception", (), "unknown", "No signature matches. This is the first exception.", names_arguments=True
)


def shipped_language() -> LogLanguage:
    return _SHIPPED.content


def language_of(project: Path) -> LogLanguage:
    """The shipped signatures after the project's own. Nothing else in the project need be sound."""
    document = Reader(Folder(find_root(project))).load(SETTINGS, "settings")
    stated = document.root.get("signatures") if document else None
    shipped = shipped_language()
    if stated is None:
        return shipped
    raise_errors(SchemaChecker().check("signatures", stated))
    own = {}
    for name, fields in stated.plain.items():
        retry = {True: "yes", False: "no"}.get(fields["retry"], fields["retry"])  # YAML's bare yes and no
        own[name] = read_as(Signature, fields | {"name": name, "retry": retry}, SETTINGS)
    others = {name: signature for name, signature in shipped.signatures.items() if name not in own}
    return replace(shipped, signatures=own | others)
