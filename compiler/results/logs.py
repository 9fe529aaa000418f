"""Streaming a log, which may be huge, for the lines that could explain a failure.

A log is read in blocks, and never line by line. One pass of RE2 over a block says which of all the phrases it
has, and only those are then sought in it.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from functools import cache, cached_property, lru_cache
from itertools import count, filterfalse
from pathlib import Path
from typing import NamedTuple

from ..model.secrets import without_secrets
from .folder import open_file
from .signatures import UNKNOWN_EXCEPTION, LogLanguage, Signature

_BLOCK_BYTES = 2**21
_LINE_BYTES = 2**16
"""A longer line may be split between two blocks."""
_SHOWN_CHARACTERS = 400
_TRIED_ALONE = 20
"""After so many lines of a block that only mention a phrase, the rest are sifted all at once."""

_COLOUR = re.compile(rb"\x1b\[[0-9;]*[A-Za-z]")
_LOW_LEVEL = re.compile(
    rb"(?:DEBUG(?<![^\Wm]DEBUG)\b|INFO(?<![^\Wm]INFO)\b|WARN(?<![^\Wm]WARN)(?<!NCCL WARN)(?:ING)?\b"
    rb"|\[[DIW]\]|Warning: |Ignore import error).*"
)
"""A level below that of an error, and the rest of its line. NCCL has no higher level for its errors.

Each word comes first and looks back for its own start, which is far quicker to find. A colour ends with `m`.
"""
_ERROR_LEVEL = re.compile(rb"(?:ERROR(?<![^\Wm]ERROR)|CRITICAL(?<![^\Wm]CRITICAL))\b")
_SOURCE_CODE = re.compile(rb"""\b(raise|except|class) [\w.]*(\(|$)|\s{4}f?"[^"]*$""")
_FRAME = re.compile(rb'File ".*", line \d+')
_VALIDATION = re.compile(
    rb"\d validation errors? for .*\n(?:.*\n)??(.*(?:Value error, |Assertion failed, |\[type=))"
)
"""Pydantic names the exception on one line, and says what is wrong on a later one."""
_SILENT_LINK = re.compile(rb"(?<!: )\n.*\n.*(was the direct cause of|During handling of)")
"""What follows an exception that has no message, if the next one of its chain will have."""
_TIME = re.compile(rb"(?<!\d)(\d\d)[-/](\d\d)(?:/\d{4})?[ T-](\d\d:\d\d:\d\d)")
_TIME_REACH = 2**15
"""How far before a line its time may be: a traceback has one only at its top."""


class Clue(NamedTuple):
    signature: Signature
    line: int
    text: str
    time: bytes
    """The month, day and time of the nearest line that has them, for comparing. Empty if none has."""
    is_outlived: bool = False
    """Whether the program made progress afterwards."""


class Clues(NamedTuple):
    found: list[Clue]
    """In the order of their lines."""
    was_ready: bool
    """Whether the log says that a server came up."""


def blocks(path: Path) -> Iterator[bytes]:
    """A file in pieces that end with a line. Raises `OSError`."""
    with open_file(path) as stream:
        while block := stream.read(_BLOCK_BYTES):
            yield block + stream.readline(_LINE_BYTES)


def clues_in(path: Path, language: LogLanguage) -> Clues:
    """The first line of each signature, and the first other exception, that the program did not survive."""
    search, first_line = _Search(language), 1
    for data in blocks(path):
        search.read(_Block(data, first_line, _sieve(language)))
        first_line += data.count(b"\n")
    found = [*search.standing.values(), *search.outlived.values()]
    order = {name: index for index, name in enumerate(language.signatures)}
    found.sort(key=lambda clue: (clue.line, order.get(clue.signature.name, len(order))))
    return Clues(found, search.was_ready)


class _Phrase(NamedTuple):
    pattern: re.Pattern[bytes]
    piece: bytes
    """The longest text that every match holds."""


@cache
def _phrase(text: str) -> _Phrase:
    first, *rest = pieces = text.encode().split(b"*")
    pattern = re.escape(first) + b"".join(b"(?>.{0,500}?%s)" % re.escape(piece) for piece in rest)
    return _Phrase(re.compile(pattern), max(pieces, key=len))


def _name_ending(word: bytes, after: bytes) -> _Phrase:
    return _Phrase(re.compile(rb"%s(?%s%s)(?:: |\r?$)" % (word, after, word), re.MULTILINE), word)


_EXCEPTIONS = [
    _name_ending(b"Error", after=rb"<=[A-Za-z]"),
    _name_ending(b"Exception", after=rb"<![a-z] "),
    *(
        _name_ending(word, after=rb"<=[a-z][a-z.]")
        for word in b"Failed Expired Timeout NotFound Unsupported OutOfResources Empty".split()
    ),
]
"""The end of an exception's name, with or without a message."""


class _Sieve:
    """Tells in one pass which of a language's phrases a text may have."""

    def __init__(self, language: LogLanguage) -> None:
        import re2

        signatures = language.signatures.values()
        self.said = {_phrase(text) for signature in signatures for text in signature.says}
        signs = map(_phrase, (*language.ready, *language.progress, *language.teardown))
        self._phrases = [*self.said, *signs, *_EXCEPTIONS]
        options = re2.Options()
        options.literal, options.encoding = True, re2.Options.Encoding.LATIN1  # any bytes
        self._pieces = re2.Set.SearchSet(options)
        for phrase in self._phrases:
            self._pieces.Add(phrase.piece)
        self._pieces.Compile()

    def possible(self, text: bytes) -> set[_Phrase]:
        return {self._phrases[index] for index in self._pieces.Match(text) or ()}

    def has_signature(self, line: bytes) -> bool:
        return any(phrase.pattern.search(line) for phrase in self.possible(line) & self.said)


_sieve = lru_cache(maxsize=8)(_Sieve)


class _Block:
    def __init__(self, data: bytes, first_line: int, sieve: _Sieve) -> None:
        self.data = data
        self._first_line = first_line
        self._possible = sieve.possible(data)
        self._said = self._possible & sieve.said

    def possible(self, phrases: Iterable[_Phrase]) -> list[_Phrase]:
        return [phrase for phrase in phrases if phrase in self._possible]

    @cached_property
    def loud(self) -> bytes:
        """What is left of the block without its messages below the level of an error."""
        text = self.data.replace(b"\r", b"\n")
        rest, removed = _LOW_LEVEL.subn(b"", text)
        if removed and (b"ERROR" in text or b"CRITICAL" in text):  # a line may have both levels
            return b"\n".join([rest, *filter(_ERROR_LEVEL.search, text.split(b"\n"))])
        return rest

    @cached_property
    def unexplained(self) -> bytes:
        """As `loud`, and without the lines that have a signature."""
        text = self.loud
        for phrase in self._said:
            if phrase.piece in text:
                text = b"\n".join(filterfalse(phrase.pattern.search, text.split(b"\n")))
        return text

    def first(self, phrases: Iterable[str]) -> int | None:
        matches = (phrase.pattern.search(self.data) for phrase in self.possible(map(_phrase, phrases)))
        return min((match.start() for match in matches if match), default=None)

    def last(self, phrases: Iterable[str], end: int) -> int:
        """Where the last of some phrases without `*` is, before `end`. -1 if there is none."""
        present = self.possible(map(_phrase, phrases))
        return max((self.data.rfind(phrase.piece, 0, end) for phrase in present), default=-1)

    def around(self, position: int) -> tuple[int, int]:
        """The start and end of the line at a position."""
        end = self.data.find(b"\n", position)
        return self.data.rfind(b"\n", 0, position) + 1, len(self.data) if end < 0 else end

    def clue(self, signature: Signature, position: int) -> Clue:
        start, end = self.around(position)
        times = _TIME.findall(self.data, start, end)[:1] or _TIME.findall(
            self.data, max(0, start - _TIME_REACH), start
        )
        line = self._first_line + self.data.count(b"\n", 0, start)
        start = max(start, self.data.rfind(b"\r", start, position) + 1)  # a progress bar may come first
        whole, before = (
            _plain(self.data[start:stop]) for stop in (min(end, position + _LINE_BYTES), position)
        )
        skipped = max(0, len(before) - _SHOWN_CHARACTERS // 2)
        text = without_secrets(whole)[skipped:].strip()
        if len(text) > _SHOWN_CHARACTERS:
            text = text[: _SHOWN_CHARACTERS - 3] + "..."
        return Clue(signature, line, text, b" ".join(times[-1]) if times else b"")


def _plain(data: bytes) -> str:
    return _COLOUR.sub(b"", data).decode(errors="replace")


class _Search:
    """What one log has shown so far."""

    def __init__(self, language: LogLanguage) -> None:
        self._language = language
        self.standing: dict[str, Clue] = {}
        self.outlived: dict[str, Clue] = {}
        self.was_ready = False
        self._is_dying = False
        self._is_torn_down = False

    def read(self, block: _Block) -> None:
        ready, progress = self._note_signs_of_life(block)
        end = len(block.data)
        teardown = 0 if self._is_torn_down else block.first(self._language.teardown)
        self._is_torn_down = teardown is not None
        for signature in (*self._language.signatures.values(), UNKNOWN_EXCEPTION):
            phrases = block.possible(
                _EXCEPTIONS if signature is UNKNOWN_EXCEPTION else map(_phrase, signature.says)
            )
            if not phrases:
                continue
            if may_be_harmless(signature):
                stop = end if teardown is None else teardown
                self._seek(self.outlived, block, signature, phrases, ready, min(progress, stop))
                self._seek(self.standing, block, signature, phrases, progress, stop)
            else:
                self._seek(self.standing, block, signature, phrases, ready, end)
        self.outlived = {name: clue._replace(is_outlived=True) for name, clue in self.outlived.items()}

    def _note_signs_of_life(self, block: _Block) -> tuple[int, int]:
        """Drop or demote what the program outlived. Returns where it was last ready, and last made progress.

        Once one process has said that it fails, the progress of the others means nothing.
        """
        if self._is_dying:
            return 0, 0
        death = block.first(_consequences(self._language))
        self._is_dying = death is not None
        end = len(block.data) if death is None else death
        ready = block.last(self._language.ready, end)
        progress = max(ready, block.last(self._language.progress, end))
        if ready >= 0:
            self.was_ready, self.standing, self.outlived = True, {}, {}
        if progress >= 0:
            for name in [name for name, clue in self.standing.items() if may_be_harmless(clue.signature)]:
                self.outlived.setdefault(name, self.standing.pop(name))
        return max(ready, 0), max(progress, 0)

    def _seek(
        self,
        found: dict[str, Clue],
        block: _Block,
        signature: Signature,
        phrases: list[_Phrase],
        start: int,
        end: int,
    ) -> None:
        """Add a signature's first line in a part of the block, unless there is an earlier one."""
        if signature.name in found:
            return
        firsts = (self._first_report(block, signature, phrase, start, end) for phrase in phrases)
        position = min((first for first in firsts if first is not None), default=None)
        if position is not None:
            validation = _VALIDATION.search(block.data, position, position + _LINE_BYTES)
            if (
                validation
                and signature is UNKNOWN_EXCEPTION
                and validation.start() < block.around(position)[1]
            ):
                position = validation.end()
            found[signature.name] = block.clue(signature, position)

    def _first_report(
        self, block: _Block, signature: Signature, phrase: _Phrase, start: int, end: int
    ) -> int | None:
        """Where a phrase is first on a line that reports a fault, and does not merely mention one."""
        tried = count(1)
        while match := phrase.pattern.search(block.data, start, end):
            line_start, start = block.around(match.start())
            if self._is_report(signature, match, line_start, start):
                return match.start()
            if next(tried) == _TRIED_ALONE and not _may_be_quiet(signature):
                sifted = block.unexplained if signature is UNKNOWN_EXCEPTION else block.loud
                if not phrase.pattern.search(sifted):
                    break
        return None

    def _is_report(self, signature: Signature, match: re.Match[bytes], start: int, end: int) -> bool:
        """False in a message below the level of an error, and in a traceback's source code."""
        data = match.string
        before = _COLOUR.sub(b"", data[start : match.start()].rpartition(b"\r")[2])[-500:]
        if not _may_be_quiet(signature) and _LOW_LEVEL.search(before) and not _ERROR_LEVEL.search(before):
            return False
        if signature is UNKNOWN_EXCEPTION and (
            _sieve(self._language).has_signature(data[start:end]) or _SILENT_LINK.match(data, match.end())
        ):
            return False
        above = data[data.rfind(b"\n", 0, max(0, start - 1)) + 1 : start]
        return not (_SOURCE_CODE.search(before) or (b"    " in before and _FRAME.search(above)))


def _may_be_quiet(signature: Signature) -> bool:
    return signature.part in ("refusal", "consequence")


def may_be_harmless(signature: Signature) -> bool:
    return signature is UNKNOWN_EXCEPTION or signature.part == "suspect"


@lru_cache(maxsize=8)
def _consequences(language: LogLanguage) -> list[str]:
    signatures = language.signatures.values()
    return [
        phrase for signature in signatures if signature.part == "consequence" for phrase in signature.says
    ]
