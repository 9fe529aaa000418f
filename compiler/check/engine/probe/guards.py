"""What the probe never does: open a socket, run a file that a recipe or a checkpoint brings, or leave one."""

from __future__ import annotations

import importlib.util
import json
import os
import re
import socket
import ssl  # noqa: F401 - it extends the real socket, so it is imported before that is replaced
import sys
import tempfile
from collections.abc import Mapping, Sequence
from itertools import count
from pathlib import Path
from typing import Any

from .protocol import StandInFolder

_NETWORK_EVENTS = {"socket.__new__", "socket.getaddrinfo", "socket.gethostbyname", "socket.gethostbyaddr"}
_LOOPBACK = "127.0.0.1"
_OFFLINE = {
    "HF_HUB_OFFLINE": "1",
    "DO_NOT_TRACK": "1",
    "VLLM_NO_USAGE_STATS": "1",
    # Without these, both engines learn their address by aiming a socket at a public host.
    "VLLM_HOST_IP": _LOOPBACK,
    "SGLANG_HOST_IP": _LOOPBACK,
}
_CACHES = (
    "HOME",
    "TMPDIR",
    "XDG_CACHE_HOME",
    "XDG_CONFIG_HOME",
    "HF_HOME",
    "HF_HUB_CACHE",
    "HF_MODULES_CACHE",
    "VLLM_CACHE_ROOT",
    "TRITON_CACHE_DIR",
)
_STEERING = re.compile(
    r"PATH|BASH_ENV|ENV|LD_.*|PYTHON(PATH|HOME|STARTUP|USERBASE)|GCONV_PATH|HF_.*|TRANSFORMERS_.*"
)
_PATH = re.compile(r"""[^\s"':,;=]*/[^\s"':,;=]*""")


class UnopenedSocket:
    """Enough of a socket for an engine to pick a free port. The system never hears of it."""

    _ports = count(20000)

    def __init__(self, *_: Any, **__: Any) -> None:
        self._port = 0

    def __enter__(self) -> UnopenedSocket:
        return self

    def bind(self, address: Any) -> None:
        self._port = address[1] or next(self._ports)

    def getsockname(self) -> tuple[str, int]:
        return _LOOPBACK, self._port

    def _do_nothing(self, *_: Any) -> None:
        return None

    __exit__ = close = listen = setsockopt = settimeout = setblocking = _do_nothing

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        raise OSError("the probe opens no socket")


def confine(scratch: Path) -> None:
    """Shut the network, and point every cache at the scratch folder, in which no checkpoint has code."""
    os.chdir(scratch)
    os.environ.update(_OFFLINE)
    os.environ["OMP_NUM_THREADS"] = "1"  # a pool of threads does not survive a fork
    for name in _CACHES:
        (scratch / name).mkdir()
        os.environ[name] = str(scratch / name)
    tempfile.tempdir = os.environ["TMPDIR"]
    vars(socket)["socket"] = UnopenedSocket
    sys.addaudithook(_refuse_network)


def _refuse_network(event: str, _: tuple[Any, ...]) -> None:
    if event in _NETWORK_EVENTS:
        raise OSError("the probe opens no socket")


def without_steering(variables: Mapping[str, str]) -> dict[str, str]:
    """A worker's variables, but for those that would undo `confine` or choose the programs that run."""
    return {
        name: value
        for name, value in variables.items()
        if name not in _OFFLINE and name not in _CACHES and not _STEERING.fullmatch(name)
    }


def lay_out(folders: Sequence[StandInFolder]) -> bool:
    """Write the models' configs here, without their pointers to code. Returns whether one had any."""
    had_code = False
    for folder in folders:
        Path(folder["path"]).mkdir(parents=True, exist_ok=True)
        for name, text in folder["files"].items():
            had_code |= '"auto_map"' in text
            config = json.loads(text, object_hook=_without_code)
            Path(folder["path"], name).write_text(json.dumps(config))
    return had_code


def _without_code(mapping: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in mapping.items() if key != "auto_map"}


def refuse_named_files(engine: str, arguments: Sequence[str], variables: Mapping[str, str]) -> None:
    """From here on, read and run nothing under a path that the worker names, such as a plugin or a draft.

    Such a path is meant for the job's container, so what lies there on this machine says nothing about the
    job. The interpreter's own packages are excepted.
    """
    words = [word for word in (*arguments, *variables.values()) if "/" in word]
    named = {*words, *(path for word in words for path in _PATH.findall(word))}
    spec = importlib.util.find_spec(engine)
    packages = [*sys.path, *((spec and spec.submodule_search_locations) or ())]
    forbidden = tuple(map(_as_prefix, named))
    allowed = tuple(map(_as_prefix, [*packages, str(Path(os.environ["HOME"]).parent), os.devnull]))

    def refuse(event: str, details: tuple[Any, ...]) -> None:
        if event in ("open", "subprocess.Popen", "ctypes.dlopen"):
            if not isinstance(details[0], (str, bytes, os.PathLike)):
                return
            path = _as_prefix(os.fsdecode(details[0]))
            if path.startswith(forbidden) and not path.startswith(allowed):
                raise PermissionError(f"the probe uses no file that a recipe names, such as {path[:-1]}")

    sys.addaudithook(refuse)


def _as_prefix(path: str) -> str:
    return os.path.realpath(path).rstrip("/") + "/"
