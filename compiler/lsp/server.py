"""The protocol's handlers. pygls answers a request that raises with an error, and carries on."""

from __future__ import annotations

import gc
import logging
import sys
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

from lsprotocol import types
from pygls.lsp.server import LanguageServer
from pygls.protocol import LanguageServerProtocol

from ..check.rule import rules
from ..files.read.arguments import locate
from ..files.read.files import YAML
from ..files.read.layout import BASELINE
from ..model.diagnostics import CompileError
from .completion import complete
from .convert import Lines, path_of
from .fixes import action, offers_for
from .hover import hover
from .publisher import OpenProject
from .references import definitions, rows_using
from .revision import EditorProject

_KINDS = {
    "key": types.CompletionItemKind.Property,
    "value": types.CompletionItemKind.EnumMember,
    "file": types.CompletionItemKind.File,
    "name": types.CompletionItemKind.Variable,
}


class Buffer(NamedTuple):
    project: OpenProject
    file: str

    @property
    def lines(self) -> Lines:
        return self.project.places.lines(self.file)


class _Protocol(LanguageServerProtocol):
    def handle_message(self, message: Any) -> None:
        """pygls 2 and 3 keep a future for each notification for ever, which is 2 kB a keystroke."""
        super().handle_message(message)
        for number in [number for number, future in self._request_futures.items() if future.done()]:
            del self._request_futures[number]


class EditorServer(LanguageServer):
    def __init__(self) -> None:
        # pygls does not count lines as the protocol does, so `texts` is kept here and pygls's copy is unused.
        super().__init__(
            "infx", version("infx-recipes"), types.TextDocumentSyncKind.Full, protocol_cls=_Protocol
        )
        self.projects: dict[Path, OpenProject] = {}
        self.buffers: dict[str, Buffer] = {}
        """By URI, the open files that belong to a project."""
        self.texts: dict[str, str] = {}
        """By URI, the text of every open file."""

    @property
    def hover_format(self) -> types.MarkupKind:
        """Markdown, unless the editor says that it shows none. The text reads well enough as it is."""
        abilities = self.client_capabilities.text_document
        formats = abilities.hover.content_format if abilities and abilities.hover else None
        is_plain = formats and types.MarkupKind.Markdown not in formats
        return types.MarkupKind.PlainText if is_plain else types.MarkupKind.Markdown

    def attach(self, uri: str) -> None:
        """Hand an open file to its project, if it has one."""
        path, document = path_of(uri), self.workspace.get_text_document(uri)
        if path is None or not path.name.endswith((*YAML, BASELINE)):
            return
        try:
            root, (file,) = locate(self._folder_of(path), [str(path)])  # as `infx check PATH` would there
            is_ours = EditorProject.at(root).edited({file: self.texts[uri]}).concerns(file)
        except CompileError as error:
            self.window_log_message(types.LogMessageParams(types.MessageType.Warning, f"{path}: {error}"))
            is_ours = False
        if not is_ours:
            self.text_document_publish_diagnostics(types.PublishDiagnosticsParams(uri, [], document.version))
            return
        if root not in self.projects:
            shown_root = next((folder for folder in path.parents if folder.resolve() == root), root)
            self.projects[root] = OpenProject(self, root, shown_root)
        self.buffers[uri] = Buffer(self.projects[root], file)
        self.projects[root].open(file, uri, self.texts[uri])

    def detach(self, uri: str) -> None:
        self.texts.pop(uri, None)
        if buffer := self.buffers.pop(uri, None):
            # A link can open one file under two names.
            if twin := next((name for name, other in self.buffers.items() if other == buffer), None):
                self.text_document_publish_diagnostics(types.PublishDiagnosticsParams(uri, []))
                buffer.project.edit(buffer.file, twin, self.texts[twin])
            else:
                buffer.project.close(buffer.file)

    def _folder_of(self, path: Path) -> Path:
        """The innermost of the editor's folders that holds a file, or else the file's own."""
        uris = [self.workspace.root_uri, *(folder.uri for folder in self.workspace.folders.values())]
        folders = {path_of(uri) for uri in uris if uri}
        return next((folder for folder in path.parents if folder in folders), path.parent)

    def buffer(self, document: types.TextDocumentIdentifier) -> Buffer | None:
        """The buffer of a request, whose answer must not rest on files that have changed since."""
        buffer = self.buffers.get(document.uri)
        if buffer:
            buffer.project.notice_disk()
        return buffer


server = EditorServer()


def serve() -> None:
    gc.enable()  # the other commands end before their garbage matters
    sys.setswitchinterval(0.0005)  # or each file that a request reads would wait 5 ms for the other thread
    logging.basicConfig(level=logging.ERROR)
    rules()  # import them before there are two threads
    server.start_io()


@server.feature(types.TEXT_DOCUMENT_DID_OPEN)
def did_open(params: types.DidOpenTextDocumentParams) -> None:
    server.texts[params.text_document.uri] = params.text_document.text
    server.attach(params.text_document.uri)


@server.feature(types.TEXT_DOCUMENT_DID_CHANGE)
def did_change(params: types.DidChangeTextDocumentParams) -> None:
    uri = params.text_document.uri
    for change in params.content_changes:  # whole texts were asked for, but some editors send ranges anyway
        server.texts[uri] = Lines(server.texts[uri], server.workspace.position_encoding or "utf-16").changed(
            change
        )
    if buffer := server.buffers.get(uri):
        buffer.project.edit(buffer.file, uri, server.texts[uri])
    else:  # it may have become a recipe
        server.attach(uri)


@server.feature(types.TEXT_DOCUMENT_DID_SAVE)
def did_save(params: types.DidSaveTextDocumentParams) -> None:
    server.buffer(params.text_document)


@server.feature(types.TEXT_DOCUMENT_DID_CLOSE)
def did_close(params: types.DidCloseTextDocumentParams) -> None:
    server.detach(params.text_document.uri)


@server.feature(types.WORKSPACE_DID_CHANGE_WATCHED_FILES)
def did_change_files(params: types.DidChangeWatchedFilesParams) -> None:
    for project in server.projects.values():
        project.reread()


@server.feature(types.WORKSPACE_DID_CHANGE_WORKSPACE_FOLDERS)
def did_change_folders(params: types.DidChangeWorkspaceFoldersParams) -> None:
    removed = [path.resolve() for folder in params.event.removed if (path := path_of(folder.uri))]
    for root, project in list(server.projects.items()):
        if any(map(root.is_relative_to, removed)) and not project.session.buffers:
            server.projects.pop(root).stop()


@server.feature(types.SHUTDOWN)
def shutdown(params: None) -> None:
    while server.projects:
        server.projects.popitem()[1].stop()
    server.buffers.clear()


@server.feature(
    types.TEXT_DOCUMENT_COMPLETION, types.CompletionOptions(trigger_characters=[".", ":", "/", "@"])
)
def completion(params: types.CompletionParams) -> types.CompletionList:
    buffer, answer = server.buffer(params.text_document), None
    with suppress(CompileError):  # the findings say what is broken
        if buffer:
            answer = complete(buffer.project.session, buffer.file, buffer.lines.offset(params.position))
    if buffer is None or answer is None:
        return types.CompletionList(False, [])
    replaced = buffer.lines.range(answer.start, answer.end)
    items = [
        types.CompletionItem(
            suggestion.label,
            kind=_KINDS[suggestion.kind],
            detail=suggestion.detail or None,
            tags=[types.CompletionItemTag.Deprecated] if suggestion.is_deprecated else None,
            sort_text=f"~{suggestion.label}" if suggestion.is_deprecated else None,
            filter_text=suggestion.match or None,
            text_edit=types.TextEdit(replaced, suggestion.text or suggestion.label),
        )
        for suggestion in answer.suggestions
    ]
    return types.CompletionList(False, items)


@server.feature(types.TEXT_DOCUMENT_HOVER)
def hover_text(params: types.HoverParams) -> types.Hover | None:
    buffer = server.buffer(params.text_document)
    with suppress(CompileError):
        if buffer and (
            answer := hover(buffer.project.session, buffer.file, buffer.lines.offset(params.position))
        ):
            contents = types.MarkupContent(server.hover_format, answer.markdown)
            return types.Hover(contents, buffer.lines.range(answer.token.start, answer.token.end))
    return None


@server.feature(types.TEXT_DOCUMENT_DEFINITION)
def definition(params: types.DefinitionParams) -> list[types.Location]:
    if not (buffer := server.buffer(params.text_document)):
        return []
    nodes = definitions(buffer.project.session, buffer.file, buffer.lines.offset(params.position))
    return [buffer.project.places.location(node) for node in nodes]


@server.feature(types.TEXT_DOCUMENT_REFERENCES)
def references(params: types.ReferenceParams) -> list[types.Location]:
    if not (buffer := server.buffer(params.text_document)):
        return []
    nodes = rows_using(buffer.project.session, buffer.file, buffer.lines.offset(params.position))
    return [buffer.project.places.location(node) for node in nodes]


@server.feature(types.TEXT_DOCUMENT_CODE_ACTION, types.CodeActionOptions([types.CodeActionKind.QuickFix]))
async def code_actions(params: types.CodeActionParams) -> list[types.CodeAction]:
    buffer, kinds = server.buffer(params.text_document), params.context.only
    if not buffer or (kinds and types.CodeActionKind.QuickFix not in kinds):  # as when a file is being saved
        return []
    project, actions = buffer.project, {}
    abilities = server.client_capabilities.workspace
    versioned = bool(abilities and abilities.workspace_edit and abilities.workspace_edit.document_changes)
    for finding in await project.findings_in(buffer.file):
        if _share_a_line(project.places.range(finding), params.range):
            for offer in offers_for(project.session, finding):
                fix = await project.fix(offer)
                if (
                    fix
                    and fix.removes(finding)
                    and (made := action(project, fix, finding, versioned=versioned))
                ):
                    actions[offer.identity] = made
    return list(actions.values())


def _share_a_line(one: types.Range, other: types.Range) -> bool:
    return one.start.line <= other.end.line and other.start.line <= one.end.line
