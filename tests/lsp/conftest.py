"""One real server for all these tests. Each test's project is one more in the editor's workspace."""

import runpy

import pytest

from support import REPOSITORY

pytest.importorskip("pygls", reason="the lsp extra is not installed")

Editor = runpy.run_path(str(REPOSITORY / "scripts/lsp_client.py"))["Editor"]
CURSOR = "‸"


class Author(Editor):
    """Requests take a text in which ‸ marks the cursor."""

    def __init__(self, *folders, **options):
        super().__init__(*folders, **options)
        self.opened = set()

    def type(self, path, text=None):
        """Give a file this text without saving it, and return its findings."""
        if path in self.opened:
            return self.change(path, text)
        self.opened.add(path)
        return self.open(path, text)

    def close(self, path):
        self.opened.remove(path)
        super().close(path)

    def ask(self, method, path, text, **more):
        before = text.partition(CURSOR)[0].split("\n")
        position = {"line": len(before) - 1, "character": len(before[-1].encode("utf-16-le")) // 2}
        self.type(path, text.replace(CURSOR, ""))
        where = {"position": position, "range": {"start": position, "end": position}}
        return self.request(
            f"textDocument/{method}", {"textDocument": {"uri": path.as_uri()}, **where, **more}
        )

    def complete(self, path, text):
        """By label, the line as each suggestion leaves it."""
        lines = {}
        for item in self.ask("completion", path, text)["items"]:
            edited = self.applied(text.replace(CURSOR, ""), [item["textEdit"]])
            lines[item["label"]] = edited.split("\n")[item["textEdit"]["range"]["start"]["line"]].lstrip()
        return lines

    def hover(self, path, text):
        answer = self.ask("hover", path, text)
        return answer and answer["contents"]["value"]

    @staticmethod
    def applied(text, edits):
        starts = [0, *(index + 1 for index, character in enumerate(text) if character == "\n")]
        for edit in reversed(edits):
            start, end = (
                starts[at["line"]] + at["character"] for at in map(edit["range"].get, ("start", "end"))
            )
            text = text[:start] + edit["newText"] + text[end:]
        return text

    def rules(self, path):
        """The rules of what the editor shows in a file, once it has read what the server has sent."""
        self.request(
            "textDocument/hover", {"textDocument": {"uri": "a:b"}, "position": {"line": 0, "character": 0}}
        )
        return [diagnostic["code"] for diagnostic in self.diagnostics.get(path.as_uri(), [])]

    def until(self, condition):
        while not condition():
            self.receive()


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    author = Author(tmp_path_factory.getbasetemp() / "elsewhere")
    yield author
    assert author.quit() == 0


@pytest.fixture
def editor(server, tmp_path):
    folder = [{"uri": tmp_path.as_uri(), "name": "work"}]
    server.notify("workspace/didChangeWorkspaceFolders", {"event": {"added": folder, "removed": []}})
    yield server
    for path in list(server.opened):
        server.close(path)
    server.notify("workspace/didChangeWorkspaceFolders", {"event": {"added": [], "removed": folder}})
    messages, server.messages = server.messages, []
    assert messages == []
