"""What infx and the probe say to each other. The request is sent once, and each reply is one line."""

from __future__ import annotations

from typing import Literal, TypedDict

ENGINES = ("sglang", "vllm")
"""Each has a file here, with a `Driver`."""

MARK = "infx-probe: "
"""Starts each reply, since a container or a login script may print lines of its own."""

Outcome = Literal["refused", "accepted", "not-judged"]
Stage = Literal["start", "parse", "resolve", "build"]
"""Importing the engine, its parser, the rest of its argument handling, and building the first rank."""


class Machine(TypedDict):
    """The node that the probe pretends to be."""

    gpu: str
    capability: int
    memory_mib: int
    gpus: int


class Question(TypedDict):
    engine: str
    machine: Machine
    has_server: bool
    """False where Dynamo runs the engine, without the engine's HTTP server."""
    arguments: list[str]
    variables: dict[str, str]
    folders: list[str]
    """Those of the request's folders that the worker reads."""
    has_configs: bool
    """False if a model's folder is missing, so that only the parser can judge."""


class StandInFolder(TypedDict):
    """What stands in for a checkpoint."""

    path: str
    """Relative, as the arguments name it."""
    files: dict[str, str]


class Request(TypedDict):
    questions: list[Question]
    folders: dict[str, StandInFolder]
    seconds: int
    """The longest that one worker may take."""


class Answer(TypedDict):
    outcome: Outcome
    stage: Stage
    """The last stage that was reached."""
    text: str
    """The engine's words, or why it gave no verdict. For an accepted worker, why its model was not built."""
    site: str
    """The file and line of the engine's source that refused."""
    version: str


def not_judged(reason: str, stage: Stage = "start") -> Answer:
    return Answer(outcome="not-judged", stage=stage, text=reason, site="", version="")
