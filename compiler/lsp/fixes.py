"""A finding's fixes, as edits for the editor to make."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from lsprotocol import types

from ..model.diagnostics import Diagnostic
from ..rewrite.fixes import Fix, Offer, Readers, offers
from .publisher import OpenProject
from .session import Session


def offers_for(session: Session, finding: Diagnostic) -> Iterator[Offer]:
    return offers(finding, partial(_readers, session, finding.file))


def _readers(session: Session, file: str) -> Readers:
    reach = session.reach(file)
    if session.project.kind_of(file) != "recipe" or session.is_linked(file):
        return Readers(reach.jobs, [])
    return Readers(reach.jobs, sorted({point.config_key for point in reach.points}))


def action(
    project: OpenProject, fix: Fix, finding: Diagnostic, *, versioned: bool
) -> types.CodeAction | None:
    """None if a file has been saved since the fix was planned.

    With `versioned`, the edits name the text that they are for, so the editor refuses them for any other.
    """
    if fix.change.is_outdated():
        return None
    places, edits = project.places, {}
    for file, contents in fix.change.contents.items():
        lines = places.lines(file)
        text = contents.decode("utf-8" if lines.text.startswith("\ufeff") else "utf-8-sig")
        edits[file] = list(lines.edits_to(text))
    if versioned:
        edit = types.WorkspaceEdit(
            document_changes=[
                types.TextDocumentEdit(
                    types.OptionalVersionedTextDocumentIdentifier(places.uri(file), project.version_of(file)),
                    own,
                )
                for file, own in edits.items()
            ]
        )
    else:
        edit = types.WorkspaceEdit(changes={places.uri(file): own for file, own in edits.items()})
    return types.CodeAction(
        fix.title,
        kind=types.CodeActionKind.QuickFix,
        diagnostics=[places.diagnostic(finding)],
        is_preferred=True,
        edit=edit,
    )
