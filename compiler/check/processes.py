"""Doing independent pieces of work at the same time, each in a forked copy of this process."""

from __future__ import annotations

import os
import pickle
import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import BinaryIO, NoReturn, TypeVar

T = TypeVar("T")

_MOST_CORES = 8
"""A login node is shared. Beyond this many, starting and gathering take most of the time in any case."""
_OWN_GROUPS = Path("/proc/self/cgroup")
_ALL_GROUPS = Path("/sys/fs/cgroup")


def usable_cores() -> int:
    """How many processes a command may keep busy. `taskset`, Slurm's allocation and a CPU quota bound it."""
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(allowed or 1, _MOST_CORES, *_quotas())


def _quotas() -> Iterator[int]:
    """The cores' worth of time that each cgroup around this process gets, as on a login node or in Docker."""
    for line in _OWN_GROUPS.read_text().splitlines() if _OWN_GROUPS.exists() else ():
        _, controllers, group = line.split(":", 2)
        names = ("cpu.cfs_quota_us", "cpu.cfs_period_us") if controllers else ("cpu.max",)  # version 1, or 2
        for folder in (group, *Path(group).parents):
            with suppress(OSError, ValueError):  # this one has no quota
                texts = [Path(f"{_ALL_GROUPS}/{controllers}/{folder}/{name}").read_text() for name in names]
                quota, period = map(int, " ".join(texts).split())
                if quota > 0:
                    yield max(quota // period, 1)


def side_by_side(own: Callable[[], T], others: Sequence[Callable[[], T]]) -> list[T] | None:
    """The result of `own`, which runs here, and then those of `others`. No child outlives the call.

    None means that the caller must do the work alone: a child could not start or gave no result, or this
    process has other threads, whose locks a child would inherit and never see released.
    """
    if threading.active_count() > 1:
        return None
    with ExitStack() as stack:
        try:
            answers = _start(others, stack)
        except OSError:  # such as a limit on a user's processes or memory
            return None
        results = [own()]
        try:
            return results + [pickle.load(answer) for answer in answers]
        except (EOFError, pickle.UnpicklingError):
            return None


def _start(works: Sequence[Callable[[], object]], stack: ExitStack) -> list[BinaryIO]:
    """A child for each piece of work, and the streams of their answers. Closing `stack` ends them."""
    # Children inherit the mask and keep it, so Ctrl-C stops only this process, which then ends them.
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        lifeline, held_end = _pipe(stack)
        answers = []
        for work in works:
            answer, sink = _pipe(stack)
            child = os.fork()
            if child == 0:
                held_end.close()
                _serve(work, sink, lifeline)
            stack.callback(_end, child)
            sink.close()
            answers.append(answer)
        return answers
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)


def _pipe(stack: ExitStack) -> tuple[BinaryIO, BinaryIO]:
    reading, writing = os.pipe()
    return stack.enter_context(os.fdopen(reading, "rb")), stack.enter_context(os.fdopen(writing, "wb"))


def _serve(work: Callable[[], object], sink: BinaryIO, lifeline: BinaryIO) -> NoReturn:
    """The life of a child. It prints nothing: the parent meets the same fault when it works alone."""

    def leave_with_parent() -> None:
        lifeline.read()  # nothing is ever written, so this returns when the parent has gone, killed or not
        os._exit(1)

    try:
        threading.Thread(target=leave_with_parent, daemon=True).start()
        pickle.dump(work(), sink)
        sink.flush()
    finally:
        os._exit(0)


def _end(child: int) -> None:
    with suppress(ChildProcessError):  # a program that ignores SIGCHLD has nothing to wait for
        if os.waitpid(child, os.WNOHANG) == (0, 0):
            os.kill(child, signal.SIGKILL)
            os.waitpid(child, 0)
