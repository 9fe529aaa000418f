"""Writing a file only if infx wrote the present one, and nobody has corrected it since.

Such a file carries a seal: a digest of the rest of it, in a place that its readers ignore.
"""

from __future__ import annotations

import os
import re
from hashlib import sha256
from pathlib import Path

from ...model.diagnostics import CompileError, failure
from .atomic import replace_file, writing
from .recovery import free_name

_BLANK = b"infx-seal " + b"0" * 16
_SEAL = re.compile(rb"infx-seal [0-9a-f]{16}")
_GZIP_HEADER, _GZIP_HAS_COMMENT = 10, 0x10


def write_own_file(path: Path, data: bytes, *, earlier: re.Pattern[bytes] | None = None) -> None:
    """Write `data` with a seal, or raise if that would lose someone's work. A symlink is followed.

    A `.json` file must hold an object, which gains the key `$seal`. A `.gz` file gets it in its header,
    and any other in a last line that starts with `#`. `earlier` is as for `make_way`.
    """
    real = Path(os.path.realpath(path))
    with writing(real):
        make_way(real, data, earlier=earlier)
        replace_file(real, sealed(path.name, data))


def make_way(path: Path, data: bytes, *, earlier: re.Pattern[bytes] | None = None) -> None:
    """Raise unless `data` may replace what is at `path`.

    `earlier` matches the start of such a file from a release that sealed nothing. Nobody can tell whether
    that was corrected, so a copy of it is kept, under a hidden name.
    """
    if not os.path.lexists(path):
        return
    present = path.read_bytes() if path.is_file() else b""
    if present == data or is_intact(present):
        return
    if _SEAL.search(present):
        raise edited(path)
    if not (earlier and earlier.match(present)):
        message = f"{path} exists, and has no mark to show that it is as infx wrote it"
        raise failure("output", message, fix="keep it, or move it away and run the command again")
    replace_file(free_name(path.with_name(f".{path.name}.earlier"), "copy"), present, path.stat().st_mode)


def edited(path: Path) -> CompileError:
    message = f"{path} has been edited since infx wrote it"
    return failure("output", message, fix="keep it, or move it away and run the command again")


def sealed(name: str, data: bytes) -> bytes:
    """The contents of a file of this name, with a seal."""
    if name.endswith(".gz"):
        header = bytearray(data[:_GZIP_HEADER])
        assert not header[3], "the header must have no optional part"
        header[3] = _GZIP_HAS_COMMENT
        before, after = bytes(header), b"\0" + data[_GZIP_HEADER:]
    elif name.endswith(".json"):
        before, after = b'{\n  "$seal": "', b'",' + data.lstrip().removeprefix(b"{")
    else:
        before, after = data + (b"# " if data.endswith(b"\n") else b"\n# "), b"\n"
    return before + seal_of(before + _BLANK + after) + after


def is_intact(data: bytes) -> bool:
    """Whether a file has a seal, and is as it was sealed."""
    seals = list(_SEAL.finditer(data))
    return any(
        seal[0] == seal_of(data[: seal.start()] + _BLANK + data[seal.end() :])
        for seal in {*seals[:1], *seals[-1:]}  # it is at one of the ends
    )


def seal_of(data: bytes) -> bytes:
    return b"infx-seal " + digest_of(data).encode()


def digest_of(data: bytes) -> str:
    """What shows that a file is unedited. Line endings do not count, because git may change them."""
    return sha256(data.replace(b"\r\n", b"\n")).hexdigest()[:16]
