"""The source files of a wheel or an sdist, read into memory within limits.

Nothing is unpacked to disk and no link is followed, so a member's name can do no harm.
"""

from __future__ import annotations

import gzip
import tarfile
import time
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import IO, Any, NamedTuple

from ...files.read.files import whole_file
from ...model.diagnostics import CompileError, failure

MB = 2**20
MEMBERS = 20_000
MEMBER_BYTES = 4 * MB
SOURCE_BYTES = 192 * MB
TAR_BYTES = 512 * MB
EXPANSION = 50
"""How many times its own size an archive may expand to, once past `_ALWAYS_ALLOWED`."""
_ALWAYS_ALLOWED = 16 * MB
_WANTED = (
    ".py",
    ".cu",
    ".cuh",
    ".h",
    ".cpp",
    ".schema.json",
    "METADATA",
    "PKG-INFO",
    "pyproject.toml",
)
_DAMAGE = (
    zipfile.BadZipFile,
    tarfile.TarError,
    zlib.error,
    EOFError,
    ValueError,
    OverflowError,
    RuntimeError,
)


class Member(NamedTuple):
    name: str
    data: bytes
    date: str
    """The ISO date of its last change, where that is part of the input."""


@contextmanager
def reading(source: str) -> Iterator[None]:
    """Reports a source that is absent, unreadable or damaged."""
    try:
        yield
    except (OSError, *_DAMAGE) as error:
        reason = getattr(error, "strerror", None) or error
        message = f"cannot read this as a wheel, an sdist, an image or a source folder: {reason}"
        raise failure("catalog", message, whole_file(source)) from None


def read_archive(source: Path) -> list[Member]:
    """The files of a wheel or an sdist that may say something about an engine."""
    return _Reader(source).read()


class Budget:
    """The limits on how much of one source is read."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.members = 0
        self.source_bytes = 0

    def refuse(self, message: str) -> CompileError:
        return failure("limit", message, whole_file(self.name))

    def wants(self, name: str, size: int) -> bool:
        """Count a member, and say whether to read it."""
        self.members += 1
        if self.members > MEMBERS:
            raise self.refuse(f"the source has more than the limit of {MEMBERS:,} files")
        if not name.endswith(_WANTED):
            return False
        self.source_bytes += size
        if size > MEMBER_BYTES:
            raise self.refuse(f"{name[-200:]} is larger than the limit of {MEMBER_BYTES // MB} MB a file")
        if self.source_bytes > SOURCE_BYTES:
            raise self.refuse(f"the source code is larger than the limit of {SOURCE_BYTES // MB} MB")
        return True


class _Reader(Budget):
    def __init__(self, source: Path) -> None:
        super().__init__(str(source))
        self.source = source
        self.size = source.stat().st_size

    def read(self) -> list[Member]:
        if not self.source.is_file():
            raise ValueError("it is not a regular file")
        with self.source.open("rb") as stream:
            if self.source.name.endswith((".whl", ".zip")):
                return list(self._zip(stream))
            return list(self._tar(stream))

    def _expands(self, packed: int, expanded: int) -> None:
        if expanded > max(_ALWAYS_ALLOWED, EXPANSION * packed):
            raise self.refuse(f"the archive expands past the limit of {EXPANSION} times its size")

    def _zip(self, stream: IO[bytes]) -> Iterator[Member]:
        with zipfile.ZipFile(self._capped(stream)) as archive:
            self._expands(self.size, sum(info.file_size for info in archive.infolist()))
            for info in [info for info in archive.infolist() if self.wants(info.filename, info.file_size)]:
                if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                    raise ValueError("only deflate compression can be expanded within a limit")
                with archive.open(info) as member:
                    data = member.read(info.file_size + 1)
                yield Member(info.filename, data, "{:04}-{:02}-{:02}".format(*info.date_time))

    def _tar(self, stream: IO[bytes]) -> Iterator[Member]:
        with (
            closing(gzip.GzipFile(fileobj=stream)) as expanded,
            tarfile.open(fileobj=self._capped(expanded), mode="r:") as archive,
        ):
            for info in archive:
                wanted = self.wants(info.name, info.size)
                if info.size < 0 or info.issparse():
                    raise ValueError("a member is sparse or has a negative size")
                self._expands(stream.tell(), info.offset)  # so far
                self._expands(self.size, archive.offset)  # with this member
                if archive.offset > TAR_BYTES:
                    raise self.refuse(f"the archive expands past the limit of {TAR_BYTES // MB} MB")
                if wanted and info.isreg():
                    date = time.strftime("%Y-%m-%d", time.gmtime(info.mtime))
                    yield Member(info.name.removeprefix("./"), expanded.read(info.size), date)
            if len(expanded.read(MEMBER_BYTES)) == MEMBER_BYTES:  # reaching the end verifies the checksum
                raise self.refuse(
                    f"the archive goes on past its last file for over the limit of {MEMBER_BYTES // MB} MB"
                )

    def _capped(self, stream: Any) -> Any:
        return _Capped(stream, self)


class _Capped:
    """A stream that refuses a huge read. zipfile and tarfile read an index or a header whole, at any size."""

    def __init__(self, stream: IO[bytes], reader: _Reader) -> None:
        self._stream = stream
        self._reader = reader
        self.seek, self.tell, self.seekable = stream.seek, stream.tell, stream.seekable

    def read(self, size: int = -1) -> bytes:
        if size > MEMBER_BYTES + 1:
            raise self._reader.refuse(
                f"the archive's list of files is larger than the limit of {MEMBER_BYTES // MB} MB"
            )
        return self._stream.read(MEMBER_BYTES if size < 0 else size)
