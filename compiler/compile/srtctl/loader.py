"""Putting recipes through a real srtctl's loader, in one subprocess of its own interpreter."""

from __future__ import annotations

import ast
import json
import os
import re
import shutil
import subprocess
from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from ...model.diagnostics import CompileError, Diagnostic, failure, fault
from ...model.tree import KeyPath, Node
from ...model.values import dotted

_START_SECONDS = 120
_SECONDS_A_JOB = 1

# It runs in a temporary folder, so that no file of the project can be imported in srtctl's place.
# srtctl only logs that it ignores a bad cluster file, so the log is listened to.
_PROGRAM = """
import json, logging, os
from srtctl.core.config import validate_config_file

class Listener(logging.Handler):
    def emit(self, record):
        if record.levelno >= logging.WARNING and "srtslurm.yaml" in record.getMessage():
            logged.append(record.getMessage())

logging.getLogger().addHandler(Listener())
with open("jobs.json", encoding="utf-8") as stream:
    jobs = json.load(stream)
answers = []
for recipe, cluster in jobs:
    logged = []
    for name, text in (("recipe.yaml", recipe), ("srtslurm.yaml", cluster)):
        with open(name, "w", encoding="utf-8") as stream:
            stream.write(text)
    os.environ["SRTSLURM_CONFIG"] = os.path.abspath("srtslurm.yaml" if cluster else "no-cluster-file")
    try:
        errors = [str(error) for error in validate_config_file("recipe.yaml")]
    except Exception as error:
        errors = [f"{type(error).__name__}: {error}"]
    answers.append([errors, logged[:1] if cluster else []])
with open("answers.json", "w", encoding="utf-8") as stream:
    json.dump(answers, stream)
"""
_PREAMBLE = re.compile(
    r"^(recipe\.yaml: )?(Invalid config in recipe\.yaml: |Failed to load or validate \S+ )?"
)
_KEY_IN_TEXT = re.compile(r"[a-z_]+(?:\.[\w-]+)+")


class LoadRequest(NamedTuple):
    recipe: str
    cluster_file: str
    """The text of `srtslurm.yaml`; empty for none."""


class LoaderAnswer(NamedTuple):
    """srtctl's own words."""

    recipe: list[str]
    cluster_file: list[str]


def load_all(python: str, requests: Sequence[LoadRequest]) -> dict[LoadRequest, LoaderAnswer]:
    """What the srtctl of the interpreter `python` refuses. Equal requests are loaded once."""
    program = shutil.which(python)
    if program is None:
        raise _not_run(python, "there is no such program")
    distinct = list(dict.fromkeys(requests))
    with TemporaryDirectory(prefix="infx-srtctl-") as folder:
        Path(folder, "load.py").write_text(_PROGRAM, encoding="utf-8")
        Path(folder, "jobs.json").write_text(json.dumps(distinct), encoding="utf-8")
        try:
            done = subprocess.run(
                [Path(program).absolute(), "load.py"],  # a link is kept: it is what selects a venv
                cwd=folder,
                env=os.environ | {"PYTHONUTF8": "1"},
                stdin=subprocess.DEVNULL,
                capture_output=True,
                encoding="utf-8",
                errors="replace",
                timeout=_START_SECONDS + _SECONDS_A_JOB * len(distinct),
                check=False,
            )
        except subprocess.TimeoutExpired as error:
            raise _not_run(python, f"it did not finish in {error.timeout:.0f} seconds") from None
        except OSError as error:
            raise _not_run(python, str(error.strerror)) from None
        answers = Path(folder, "answers.json")
        if done.returncode or not answers.exists():
            last_line = done.stderr.strip().rpartition("\n")[2]
            raise _not_run(python, last_line or f"it gave no answer, and exit status {done.returncode}")
        replies = json.loads(answers.read_bytes())
    return {request: LoaderAnswer(*reply) for request, reply in zip(distinct, replies, strict=True)}


def _not_run(python: str, reason: str) -> CompileError:
    fix = "give --srtctl the Python of the environment that srtctl is installed in, such as .venv/bin/python"
    return failure("srtctl", f"cannot run srtctl's loader with {python}: {reason}", fix=fix)


def located(error: str, tree: Node, lead: str) -> Iterator[Diagnostic]:
    """A diagnostic for each complaint in one of srtctl's errors, at the key that it names, if any."""
    text = _PREAMBLE.sub("", error)
    try:
        by_key = ast.literal_eval(text)  # marshmallow's errors, printed as nested dicts and lists
    except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
        by_key = text
    for path, complaint in _complaints(by_key, (), tree):
        where = f"{dotted(path)}: " if path else ""
        message = f"{lead}: {where}{' '.join(complaint.split())}"
        at = tree.nearest(*path) if path else _named_in(complaint, tree)
        yield fault("srtctl", message, at, key=complaint.startswith("Unknown field"))


def _complaints(errors: Any, path: KeyPath, tree: Node) -> Iterator[tuple[KeyPath, str]]:
    if isinstance(errors, dict):
        for key, inner in errors.items():
            # marshmallow adds these levels itself, for a whole object and for the entries of a mapping.
            is_added = key in ("_schema", "key", "value") and tree.get(*path, key) is None
            yield from _complaints(inner, path if is_added else (*path, key), tree)
    elif isinstance(errors, list):
        for inner in errors:
            yield from _complaints(inner, path, tree)
    else:
        yield path, str(errors)


def _named_in(complaint: str, tree: Node) -> Node:
    """The first key that a sentence names and the recipe has; or else a block, or the recipe's name."""
    paths = [name.split(".") for name in _KEY_IN_TEXT.findall(complaint)]
    paths += [[word] for word in re.findall(r"\w+", complaint.lower()) if tree.entries_at(word)]
    return next(filter(None, (tree.get(*path) for path in paths)), None) or tree.nearest("name")
