"""How sure a finding about an engine or a frontend is. Every such rule asks here."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from ...catalog.flags.match import Match
from ...catalog.flags.table import release_order
from ...model.diagnostics import Diagnostic, see
from ...model.tree import Node


def rated(
    finding: Diagnostic, builds: Iterable[Match], script: Node | None, read: Sequence[str] | None = None
) -> Diagnostic:
    """The finding, as a warning if it is an error and the job may run other code than it was taken from.

    `builds` are the programs that it is about, and `script` is the job's setup script, which may patch them.
    Without `read`, the finding comes from each build's own table. With it, it comes from a reading of the
    source, and `read` has the oldest and the newest release that were read.
    """
    if finding.severity != "error":
        return finding
    if not all(_is_known(match, read) for match in builds):
        return finding.changed(severity="warning")
    if script:
        return finding.changed(severity="warning", related=(*finding.related, see("may patch it", script)))
    return finding


def _is_known(match: Match, read: Sequence[str] | None) -> bool:
    if not match.certain or read is None:
        return match.certain
    table = match.tables[0]
    if table.image or not read:  # a table that is pinned to an image describes that image's flags alone
        return False
    return release_order(read[0]) <= release_order(table.release) <= release_order(read[-1])
