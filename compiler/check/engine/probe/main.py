"""Answering each question in a process of its own, forked from one that has imported the engine.

Importing takes many seconds and a question a fraction of one. But an engine looks at the GPU and at some
variables while it is imported, so it is imported once for each kind of node and each set of those values.
"""

from __future__ import annotations

import gc
import importlib
import importlib.util
import json
import os
import signal
import sys
import tempfile
from contextlib import suppress
from functools import partial
from itertools import filterfalse
from pathlib import Path
from typing import Any, NamedTuple

from . import device, guards, stand_ins
from .forking import ChildFailed, in_child
from .protocol import ENGINES, MARK, Answer, Request, not_judged
from .trial import Driver, described, judge
from .variables import ImportVariables


class Learnt(NamedTuple):
    """What one import of an engine teaches the next."""

    variables: list[str]
    """Those that it reads while it is imported."""
    modules: list[str]
    """Those that workers went on to import."""


def serve(request: Request) -> None:
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))  # so that the scratch folder is removed
    with tempfile.TemporaryDirectory(prefix="infx-probe-") as scratch:
        Server(request, Path(scratch)).answer_all()


class Server:
    def __init__(self, request: Request, scratch: Path) -> None:
        self._request = request
        self._questions = request["questions"]
        for question in self._questions:
            question["variables"] = guards.without_steering(question["variables"])
        self._scratch = scratch
        self._replies = os.dup(1)
        os.dup2(2, 1)  # what the engine prints is no reply

    def answer_all(self) -> None:
        self._reply({})
        guards.confine(self._scratch)
        groups: dict[tuple[str, str], list[int]] = {}
        for number, question in enumerate(self._questions):
            engine = question["engine"]
            if engine in ENGINES and importlib.util.find_spec(engine):
                groups.setdefault((engine, json.dumps(question["machine"])), []).append(number)
            else:
                self._give_up([number], f"this Python has no {engine}")
        if not groups:
            return
        try:
            device.import_libraries()
        except Exception as error:
            waiting = [number for numbers in groups.values() for number in numbers]
            self._give_up(waiting, f"the engine cannot be imported: {described(error)}")
            return
        learnt = {engine: Learnt(self._scanned_variables(), []) for engine in ENGINES}
        for (engine, _), waiting in groups.items():
            while waiting:
                self._reply({})
                try:
                    waiting, known = in_child(partial(self._answer_some, waiting, learnt[engine]))
                    learnt[engine] = Learnt(*known)
                except ChildFailed as failure:
                    self._give_up(waiting, f"the probe {failure}")
                    break

    def _scanned_variables(self) -> list[str]:
        """SGLang does not look these up by name: it renames whatever it finds with their prefix."""
        return [name for each in self._questions for name in each["variables"] if name.startswith("SGL_")]

    def _answer_some(self, waiting: list[int], learnt: Learnt) -> tuple[list[int], Learnt]:
        """Import the engine as for the first of `waiting`, and answer all that would import it alike.

        Returns the others.
        """
        first = self._questions[waiting[0]]
        variables = ImportVariables(first["variables"], learnt.variables)
        guards.refuse_named_files(first["engine"], [], variables.given)

        def is_alike(number: int) -> bool:
            return variables.suit(self._questions[number]["variables"])

        try:
            with variables.watched():
                device.pretend(first["machine"], self._scratch)
                stand_ins.install()
                driver: Driver = importlib.import_module(f"{__package__}.for_{first['engine']}").load()
        except (Exception, SystemExit) as error:
            self._give_up(
                list(filter(is_alike, waiting)), f"the engine cannot be imported: {described(error)}"
            )
            return list(filterfalse(is_alike, waiting)), Learnt(variables.names, learnt.modules)

        others, modules, needed = [], list(learnt.modules), learnt.modules
        for number in waiting:
            if needed and is_alike(number):
                with variables.watched():
                    _import_ahead(needed)
                needed = []
            if not is_alike(number):  # which that import may just have shown
                others.append(number)
                continue
            gc.freeze()  # or each child would copy the pages of every object
            try:
                answer, needed = in_child(partial(self._ask, driver, number), self._request["seconds"])
            except ChildFailed as failure:
                answer = not_judged(f"the engine {failure}")
            self._reply({"number": number, "answer": answer})
            modules += needed
        return others, Learnt(variables.names, list(dict.fromkeys(modules)))

    def _ask(self, driver: Driver, number: int) -> tuple[Answer, list[str]]:
        """The answer, and the modules that it took."""
        question, known = self._questions[number], set(sys.modules)
        os.chdir(tempfile.mkdtemp(dir=self._scratch))
        folders = [self._request["folders"][key] for key in question["folders"]]
        had_code = guards.lay_out(folders)
        guards.refuse_named_files(question["engine"], question["arguments"], question["variables"])
        os.environ.update(question["variables"])
        answer = judge(driver, question, had_code=had_code)
        return answer, [name for name in sys.modules if name not in known]

    def _give_up(self, numbers: list[int], reason: str) -> None:
        for number in numbers:
            self._reply({"number": number, "answer": not_judged(reason)})

    def _reply(self, reply: dict[str, Any]) -> None:
        """An empty reply says only that the probe is alive."""
        with os.fdopen(self._replies, "w", closefd=False) as stream:
            stream.write(f"\n{MARK}{json.dumps(reply)}\n")


def _import_ahead(modules: list[str]) -> None:
    """Import what one worker needed, so that the next does not have to."""
    for name in modules:
        with suppress(Exception):  # the worker that needs it will meet the same fault, and report it
            importlib.import_module(name)
