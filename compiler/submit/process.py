"""Telling whether a srtctl that another `submit` started can still call sbatch."""

from __future__ import annotations

import os
import socket
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

_PROC = Path("/proc")


class _Stat(NamedTuple):
    is_zombie: bool
    session: int
    started: int


@dataclass(frozen=True)
class Process:
    """The leader of a session, which all that it starts belongs to."""

    host: str
    view: str
    """Equal for processes that see each other under the same ids; empty if the system does not say."""
    pid: int
    started: int

    @classmethod
    def of(cls, pid: int) -> Process:
        stat = _stat(_PROC / str(pid))
        return cls(socket.gethostname(), _view() if stat else "", pid, stat.started if stat else 0)

    def is_alive(self) -> bool | None:
        """Whether anything of the session runs. None if that cannot be seen from here."""
        if not self.view or self.view != _view():
            return None
        leader = _stat(_PROC / str(self.pid))
        if leader and leader.started != self.started:  # an id is reused only after its session has ended
            return False
        members = (_stat(path) for path in _PROC.iterdir() if path.name.isdecimal())
        return any(stat and stat.session == self.pid and not stat.is_zombie for stat in members)


def _view() -> str:
    """The kernel's boot, the namespace of process ids, and the user, from whom others' may be hidden."""
    with suppress(OSError):
        boot = (_PROC / "sys/kernel/random/boot_id").read_text().strip()
        return f"{boot} {(_PROC / 'self/ns/pid').readlink()} {os.getuid()}"
    return ""


def _stat(folder: Path) -> _Stat | None:
    try:
        fields = (folder / "stat").read_bytes().rpartition(b")")[2].split()
    except OSError:  # it has ended
        return None
    return _Stat(fields[0] == b"Z", int(fields[3]), int(fields[19])) if fields else None
