"""A small editor that drives `infx lsp` over stdio, for the benchmark and the tests."""

import json
import subprocess
import sys
from collections.abc import Sequence
from itertools import count
from pathlib import Path
from queue import Queue
from threading import Thread

SERVER = (sys.executable, "-m", "infx_recipes", "lsp")
PATIENCE = 60
"""Seconds to wait for a message."""


class Editor:
    def __init__(self, *folders: Path, command: Sequence[str] = SERVER, **options: object) -> None:
        """`options` replace those of the `initialize` request."""
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.diagnostics: dict[str, list[dict]] = {}
        """By URI, what the server last sent."""
        self.messages: list[str] = []
        self._numbers = count(1)
        self._inbox: Queue[dict | None] = Queue()
        Thread(target=self._read, daemon=True).start()
        named = [{"uri": folder.as_uri(), "name": folder.name} for folder in folders]
        capabilities = {"textDocument": {"publishDiagnostics": {"relatedInformation": True}}}
        defaults = {"processId": None, "capabilities": capabilities, "workspaceFolders": named}
        self.request("initialize", defaults | options)
        self.notify("initialized", {})

    def _read(self) -> None:
        length = 0
        while header := self.process.stdout.readline():
            if header.lower().startswith(b"content-length:"):
                length = int(header.partition(b":")[2])
            elif not header.strip():
                self._inbox.put(json.loads(self.process.stdout.read(length)))
        self._inbox.put(None)

    def notify(self, method: str, params: dict | None, **more: int) -> None:
        body = json.dumps({"jsonrpc": "2.0", "method": method, "params": params, **more}).encode()
        self.process.stdin.write(b"Content-Length: %d\r\n\r\n%b" % (len(body), body))
        self.process.stdin.flush()

    def receive(self) -> dict:
        message = self._inbox.get(timeout=PATIENCE)
        if message is None:
            raise EOFError("the server ended")
        if message.get("method") == "textDocument/publishDiagnostics":
            self.diagnostics[message["params"]["uri"]] = message["params"]["diagnostics"]
        elif message.get("method") == "window/showMessage":
            self.messages.append(message["params"]["message"])
        return message

    def request(self, method: str, params: dict | None):
        """The result. An error is raised as `RuntimeError`."""
        number = next(self._numbers)
        self.notify(method, params, id=number)
        while (message := self.receive()).get("id") != number:
            pass
        if "error" in message:
            raise RuntimeError(message["error"])
        return message["result"]

    def open(self, path: Path, text: str | None = None) -> list[dict]:
        """Open a file, with its saved text by default, and return its findings."""
        version = next(self._numbers)
        text = path.read_bytes().decode() if text is None else text
        document = {"uri": path.as_uri(), "languageId": "yaml", "version": version, "text": text}
        self.notify("textDocument/didOpen", {"textDocument": document})
        return self._findings(path, version)

    def change(self, path: Path, text: str) -> list[dict]:
        """Replace an open file's text, and return the first findings for it."""
        document = {"uri": path.as_uri(), "version": next(self._numbers)}
        self.notify("textDocument/didChange", {"textDocument": document, "contentChanges": [{"text": text}]})
        return self._findings(path, document["version"])

    def close(self, path: Path) -> None:
        self.notify("textDocument/didClose", {"textDocument": {"uri": path.as_uri()}})

    def _findings(self, path: Path, version: int) -> list[dict]:
        while True:
            params = self.receive().get("params", {})
            if params.get("uri") == path.as_uri() and params.get("version") == version:
                return params["diagnostics"]

    def quit(self) -> int:
        """End the server, and return its exit status."""
        self.request("shutdown", None)
        self.notify("exit", None)
        self.process.stdin.close()
        status = self.process.wait(PATIENCE)
        self.process.stdout.close()
        return status
