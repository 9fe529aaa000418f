"""One run of the user's command: the probe goes in on standard input, and its answers come back."""

from __future__ import annotations

import json
import os
import selectors
import signal
import subprocess
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any

from .probe.protocol import MARK, Answer, Question, Request, StandInFolder, not_judged

_PROBE = Path(__file__).parent / "probe"
WORKER_SECONDS = 240
"""The longest that the engine may take over one worker."""
SILENCE_SECONDS = 300
"""The longest wait for the command to start, and then for each sign of life."""

_CHUNK_BYTES = 65536
_STOP_SECONDS = 5


def answers(
    command: Sequence[str], questions: list[Question], folders: dict[str, StandInFolder]
) -> Iterator[tuple[int, Answer]]:
    """An answer to every question, with that question's number, as each arrives."""
    waiting = set(range(len(questions)))
    request = Request(questions=questions, folders=folders, seconds=WORKER_SECONDS)
    with TemporaryFile() as program, TemporaryFile() as errors:
        program.write(_program(request).encode())
        program.seek(0)
        try:
            with _running(command, program, errors) as output:
                for reply in _replies(output):
                    match reply:
                        case {"number": int(number), "answer": answer} if number in waiting:
                            waiting.remove(number)
                            yield number, answer
            reason = f"{command[0]} ended without an answer{_last_words(errors)}"
        except TimeoutError:
            reason = f"{command[0]} gave no answer in {SILENCE_SECONDS} seconds{_last_words(errors)}"
        except (OSError, ValueError) as error:
            reason = f"{command[0]} cannot be run: {getattr(error, 'strerror', error)}"
    for number in sorted(waiting):
        yield number, not_judged(reason)


def _program(request: Request) -> str:
    """The probe's files and the request, as one Python program."""
    sources = {path.stem: path.read_text(encoding="utf-8") for path in sorted(_PROBE.glob("*.py"))}
    return f"{sources.pop('boot')}\nstart({sources!a}, {json.dumps(request)!a})\n"


@contextmanager
def _running(command: Sequence[str], program: IO[bytes], errors: IO[bytes]) -> Iterator[IO[bytes]]:
    """The command's output. Afterwards nothing that it started still runs."""
    with subprocess.Popen(
        command, stdin=program, stdout=subprocess.PIPE, stderr=errors, start_new_session=True
    ) as process:
        assert process.stdout is not None
        try:
            yield process.stdout
        finally:
            for ending in (signal.SIGTERM, signal.SIGKILL):  # srun and docker pass the first one on
                with suppress(ProcessLookupError, PermissionError):
                    os.killpg(process.pid, ending)
                with suppress(subprocess.TimeoutExpired):
                    process.wait(_STOP_SECONDS)


def _replies(output: IO[bytes]) -> Iterator[dict[str, Any]]:
    """The probe's replies among the command's lines. Raises `TimeoutError` if it is silent for too long."""
    unfinished, deadline = b"", time.monotonic() + SILENCE_SECONDS
    with selectors.DefaultSelector() as selector:
        selector.register(output, selectors.EVENT_READ)
        while (left := deadline - time.monotonic()) > 0 and selector.select(left):
            chunk = os.read(output.fileno(), _CHUNK_BYTES)
            if not chunk:
                return
            *lines, unfinished = (unfinished[-_CHUNK_BYTES:] + chunk).split(b"\n")
            for line in lines:
                _, mark, text = line.partition(MARK.encode())  # srun --label puts the rank before it
                with suppress(ValueError):
                    if mark and isinstance(reply := json.loads(text), dict):
                        yield reply
                        deadline = time.monotonic() + SILENCE_SECONDS
    raise TimeoutError


def _last_words(errors: IO[bytes]) -> str:
    errors.seek(max(0, errors.seek(0, os.SEEK_END) - 1000))
    lines = errors.read().decode(errors="replace").strip().splitlines()
    return f": {' '.join(lines[-2:])}" if lines else ""
