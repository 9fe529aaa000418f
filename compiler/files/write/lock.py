"""Taking turns with other infx processes, also on a file system that is mounted without locks."""

from __future__ import annotations

import errno
import fcntl
import os
import threading
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ...model.diagnostics import failure

_PATIENCE = 60
"""How many seconds to wait for a claim that may be from a process that has ended on another machine."""


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Hold the lock that the file `path` stands for. The file is there only meanwhile."""
    while True:
        with open(path, "a", opener=_never_through_a_link) as stream:
            with suppress(OSError):  # so that a teammate can wait for it, and take it over after a kill
                os.fchmod(stream.fileno(), 0o666)
            try:
                fcntl.flock(stream, fcntl.LOCK_EX)
            except OSError as error:
                if error.errno != errno.ESTALE:  # which is how NFS says that the file has been removed
                    break
            if _is_still_at(path, stream.fileno()):  # else its holder has just removed it
                try:
                    yield
                finally:
                    path.unlink(missing_ok=True)
                return
    path.unlink(missing_ok=True)
    with _claimed(path):
        yield


def _never_through_a_link(name: str, flags: int) -> int:
    return os.open(name, flags | os.O_NOFOLLOW, 0o666)


def _is_still_at(path: Path, descriptor: int) -> bool:
    """The count of links does not tell: NFS renames a file that is deleted while it is open."""
    try:
        return os.path.samestat(os.fstat(descriptor), path.stat())
    except OSError:
        return False


@contextmanager
def _claimed(path: Path) -> Iterator[None]:
    """Put a claim beside `path`, and go ahead if it is the only one. Otherwise withdraw it and try again.

    Of two that claim at once, the later always sees the earlier. No claim's name is used by two processes, so
    removing that of one which has ended can never remove another's.
    """
    claim = path.with_name(f"{path.name}-{_machine()}-{os.getpid()}-{threading.get_native_id()}")
    first_seen: dict[Path, float] = {}
    try:
        while True:
            claim.touch()
            rivals = [other for other in _live_claims(path) if other != claim]
            if not rivals:
                break
            claim.unlink()
            first_seen = {rival: first_seen.get(rival, time.monotonic()) for rival in rivals}
            oldest = min(rivals, key=first_seen.__getitem__)
            if time.monotonic() - first_seen[oldest] > _PATIENCE:
                message = f"another infx is writing in {path.parent}, or was stopped while it did"
                raise failure("output", message, fix=f"if none runs, on any machine, delete {oldest}")
            time.sleep(0.01 + os.urandom(1)[0] / 2560)  # by chance, so that two do not stay in step
        yield
    finally:
        claim.unlink(missing_ok=True)


def _live_claims(path: Path) -> Iterator[Path]:
    """The claims on `path`. Those of processes that have ended on this machine are removed."""
    prefix = f"{path.name}-"
    for claim in [other for other in path.parent.iterdir() if other.name.startswith(prefix)]:
        machine, _, ids = claim.name.removeprefix(prefix).partition("-")
        pid = ids.partition("-")[0]
        if machine == _machine() and pid.isdecimal() and _has_ended(int(pid)):
            claim.unlink(missing_ok=True)
        else:
            yield claim


def _machine() -> str:
    """Equal for processes that see each other under the same ids."""
    namespace = 0
    with suppress(OSError):
        namespace = Path("/proc/self/ns/pid").stat().st_ino
    return f"{zlib.crc32(os.fsencode(f'{os.uname().nodename} {namespace}')):08x}"


def _has_ended(pid: int) -> bool:
    try:
        os.kill(pid, 0)
    except OSError as error:  # another user's process may not be signalled
        return isinstance(error, ProcessLookupError)
    return False
