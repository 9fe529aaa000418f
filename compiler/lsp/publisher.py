"""Keeping what the editor shows of one project up to date: when to check, and what to send."""

from __future__ import annotations

import asyncio
import logging
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from lsprotocol import types
from pygls.lsp.server import LanguageServer

from ..model.diagnostics import Diagnostic, errors_in
from ..rewrite.fixes import Fix, Offer
from .convert import Places
from .session import Outdated, Session

_BURST = 0.003
"""Seconds in which edits that have queued up are read, so that only the last is checked."""
_PAUSE = 0.75
"""Seconds without an edit, after which the whole project is checked."""
_POLL = 1.0
"""Seconds between looks at the disk."""

_log = logging.getLogger(__name__)


class OpenProject:
    def __init__(self, server: LanguageServer, root: Path, shown_root: Path) -> None:
        self.session = Session(root)
        encoding = server.workspace.position_encoding or "utf-16"
        abilities = server.client_capabilities.text_document
        findings = abilities.publish_diagnostics if abilities else None
        shows_related = bool(findings and findings.related_information)
        self.places = Places(self.session, shown_root, encoding, shows_related=shows_related)
        self._server = server
        self._other_thread = ThreadPoolExecutor(max_workers=1)
        self._task: asyncio.Task[None] | None = None
        self._published: dict[str, list[Diagnostic]] = {}
        self._awaiting: set[str] = set()
        """The files that were opened or edited, and get an answer even if their findings are as before."""
        self._messages: set[str] = set()
        self._fixes: dict[tuple[object, ...], asyncio.Future[Fix | None]] = {}
        self._is_checked = asyncio.Event()
        """Set while the findings are those of the current text."""

    def open(self, file: str, uri: str, text: str) -> None:
        self.places.open_uris[file] = uri
        self._awaiting.add(file)
        if self.session.open(file, text):
            self._publish()
        else:
            self.refresh()

    def edit(self, file: str, uri: str, text: str) -> None:
        self.places.open_uris[file] = uri
        self.session.edit(file, text)
        self._awaiting.add(file)
        self.refresh(is_typing=True)

    def close(self, file: str) -> None:
        uri = self.places.open_uris.pop(file)
        if uri != self.places.uri(file) and file in self._published:
            del self._published[file]
            self._server.text_document_publish_diagnostics(types.PublishDiagnosticsParams(uri, []))
        self.session.close(file)
        self.refresh()

    def reread(self) -> None:
        self.session.reread()
        self.refresh()

    def notice_disk(self) -> None:
        if self.session.has_changed_on_disk():
            self.reread()

    def refresh(self, *, is_typing: bool = False) -> None:
        """Start checking again. What was under way is about an older revision."""
        if self._task:
            self._task.cancel()
        self._fixes.clear()
        self._is_checked.clear()
        self._task = asyncio.create_task(self._keep_current(is_typing))

    def stop(self) -> None:
        """Withdraw every finding."""
        if self._task:
            self._task.cancel()
        self.session.reread()
        self.session.findings = []
        self._publish()
        self._other_thread.shutdown(wait=False, cancel_futures=True)

    async def findings_in(self, file: str) -> list[Diagnostic]:
        """Those of the file's current text. It waits only if that text has not been checked yet."""
        if file in self._awaiting:
            await self._is_checked.wait()
        return self._published.get(file, [])

    async def fix(self, offer: Offer) -> Fix | None:
        """Editors ask at every move of the cursor, so each fix is planned once for a revision."""
        version = self.session.version
        if offer.identity not in self._fixes:
            work = self._other_thread.submit(
                self.session.background(lambda project: offer.plan(project.workspace))
            )
            self._fixes[offer.identity] = asyncio.wrap_future(work)
        with suppress(Outdated):
            fix = await asyncio.shield(self._fixes[offer.identity])
            return fix if version == self.session.version else None
        return None

    async def _keep_current(self, is_typing: bool) -> None:
        await asyncio.sleep(_BURST)
        try:
            if is_typing and self.session.recheck():
                self._publish()
                await asyncio.sleep(_PAUSE)
            survey = await asyncio.wrap_future(self._other_thread.submit(self.session.surveyor()))
            self.session.accept(survey)
            self._publish()
            self.session.prepare()
        except Exception as error:  # a bug: say so, and try again at the next edit
            _log.exception("cannot check %s", self.session.root)
            self._show(f"infx cannot check {self.session.root}, so its findings may be old: {error!r}")
            self._is_checked.set()
            return
        while not self.session.has_changed_on_disk():
            await asyncio.sleep(_POLL)
        self.reread()

    def _publish(self) -> None:
        by_file = self.session.findings_by_file()
        for error in errors_in(by_file.pop("", ())):
            self._show(f"infx: {error.message}")
        others = sorted((by_file.keys() | self._published.keys()) - self._awaiting)
        changed = [file for file in others if by_file.get(file) != self._published.get(file)]
        self._published = by_file
        for file in (*self._awaiting, *changed):
            uri = self.places.uri(file)
            diagnostics = [self.places.diagnostic(finding) for finding in by_file.get(file, ())]
            self._server.text_document_publish_diagnostics(
                types.PublishDiagnosticsParams(uri, diagnostics, self.version_of(file))
            )
        self._awaiting.clear()
        self._is_checked.set()

    def version_of(self, file: str) -> int | None:
        """The editor's number for the text of an open file."""
        if file not in self.places.open_uris:
            return None
        return self._server.workspace.get_text_document(self.places.uri(file)).version

    def _show(self, message: str) -> None:
        """A fault with no file to stand in. It interrupts the user, so it is shown once."""
        if message not in self._messages:
            self._messages.add(message)
            self._server.window_show_message(types.ShowMessageParams(types.MessageType.Error, message))
