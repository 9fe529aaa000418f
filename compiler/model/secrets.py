"""Keeping tokens, passwords and keys out of reports. A secret is known by the name that it stands under."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import Any

HIDDEN = "(hidden)"

_SECRET_NAME = re.compile(
    r"""
      \b(password|passwd|passphrase|secret|apikey|authorization)s?\b
    | \b(api|access|account|auth|encryption|license|master|ngc|private|signing|ssh|wandb)\ keys?\b
    | \b(access|api|auth|bearer|gh|github|gitlab|hf|hub)\ tokens?\b
    | (^|\ )(token|credentials?|pass|pat)(\ [0-9]+)?$
    """,
    re.VERBOSE,
)
_HARMLESS_NAME = re.compile(
    r"""
      \b(dir|file|name|path|url)$
    | \b(bos|draft|end|eos|first|image|last|mask|new|next|pad|per|special|start|stop|think|unk)\ token$
    | ^(allow|disable|enable|no|use)\b
    | \b(forward|fusion|multi|one|single|two)\ pass$
    """,
    re.VERBOSE,
)
"""Where a secret is kept, a token of a model's vocabulary, and switches."""

_MAY_HOLD_ONE = re.compile(r"token(?![a-z]{2})|pass|secret|key|auth|credential|pat\b|://|hf_")
_NAMED = re.compile(
    r"""(?<![\w.-])(?:
        (?P<name>[\w.-]{1,200}) \\?["']? (?:[ \t]*[:=][ \t]*)
      | (?P<flag>--[\w-]{1,200}) ["']? ,? [ \t]+ (?!--)
    )""",
    re.VERBOSE,
)
_QUOTED = re.compile(r"""(?:[&!]\S+[ \t]+)*(?:\\"(.*?)\\"|"((?:\\.|[^"\\])*)"?|'((?:''|[^'])*)'?)""")
_TO_END_OF_LINE = re.compile(r"(?:[&!]\S+(?:[ \t]+|$))*(.*?)(?:[ \t]+#.*)?$")
_WORD = re.compile(r"""(?:[&!]\S+[ \t]+)*(?:Bearer |Basic )?(\[[^\]]*|[^\s,}\]"']*)""")
_SELF_EVIDENT = re.compile(r"://[^\s/:@]*:([^\s/@]+)@|\b(hf_[A-Za-z0-9]{30,})|\bBearer ([\w.~+/=-]{8,})")
"""A password in a URL, a Hugging Face token, and a header's token."""
_NOT_A_VALUE = re.compile(r"(?i)|true|false|null|none|~|\$\w+|\$\{\w+\}?|[|>][-+0-9]*|\*[\w-]+")
_TELLING_START = 24
_SHORTEST_KNOWN = 6
"""A shorter value is hidden only beside its name: elsewhere it may be any number or word."""


@lru_cache(maxsize=4096)
def is_secret(name: str) -> bool:
    """Whether a key, flag or variable of this name holds a secret: `HF_TOKEN`, but not `max_num_tokens`."""
    words = " ".join(re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[0-9]+", name)).lower()
    return bool(_SECRET_NAME.search(words)) and not _HARMLESS_NAME.search(words)


def hidden(path: Sequence[Any], value: Any) -> Any:
    """The plain value that stands at `path`, with every secret in it replaced."""
    if isinstance(value, dict):
        return {key: hidden((*path, key), child) for key, child in value.items()}
    if isinstance(value, list):
        flags = [item if str(item).startswith("--") else None for item in value]
        return [hidden((*path, flag), item) for flag, item in zip([None, *flags], value, strict=False)]
    if any(isinstance(step, str) and is_secret(step) for step in path):
        return value if _NOT_A_VALUE.fullmatch(str(value)) else HIDDEN
    return without_secrets(value) if isinstance(value, str) else value


def without_secrets(text: str, known: Iterable[str] = ()) -> str:
    """Lines of YAML, a command or a log, with stars for each secret, so that columns stay where they are.

    `known` are values to hide wherever they stand.
    """
    for value in known:
        if value[:_TELLING_START] in text:  # a message may have cut a long one short
            pattern = rf"""{re.escape(value)}|{re.escape(value[:_TELLING_START])}[^\s"']*"""
            text = re.sub(pattern, lambda match: "*" * len(match[0]), text)
    if not _may_hold_one(text):
        return text
    lines = []
    for line in text.splitlines(keepends=True):
        characters = list(line)
        for start, end in _spans(line.rstrip("\r\n")):
            characters[start:end] = "*" * (end - start)
        lines.append("".join(characters))
    return "".join(lines)


def secrets_in(text: str) -> list[str]:
    """The secret values of a YAML file, which need not parse. The longest come first."""
    values: set[str] = set()
    lines = text.splitlines()
    for number, line in enumerate(lines):
        if _may_hold_one(line):
            values.update(line[start:end] for start, end in _spans(line))
            values.update(_values_elsewhere(lines, number, text))
    return sorted((value for value in values if len(value) >= _SHORTEST_KNOWN), key=len, reverse=True)


@lru_cache(maxsize=16384)  # recipes repeat each other's lines
def _may_hold_one(text: str) -> bool:
    return bool(_MAY_HOLD_ONE.search(text.lower()))


def _spans(line: str) -> Iterator[tuple[int, int]]:
    """Where a line has secret values."""
    for match in _SELF_EVIDENT.finditer(line):
        if not _NOT_A_VALUE.fullmatch(match[match.lastindex or 0]):
            yield match.span(match.lastindex or 0)
    for named in _NAMED.finditer(line):
        if not is_secret(named["name"] or named["flag"]):
            continue
        is_block_key = named["name"] and ":" in named[0] and not line[: named.start()].strip(" \t-\"'")
        bare = _TO_END_OF_LINE if is_block_key else _WORD
        value = _QUOTED.match(line, named.end()) or bare.match(line, named.end())
        if value and value.lastindex and not _NOT_A_VALUE.fullmatch(value[value.lastindex]):
            yield value.span(value.lastindex)


def _values_elsewhere(lines: list[str], number: int, text: str) -> Iterator[str]:
    """What a secret key on this line takes from an anchor, or from the deeper lines below it."""
    key = re.match(r"""(\s*(?:- )*)["']?([\w.-]+)["']?\s*:\s*(?:\*([\w-]+))?""", lines[number])
    if key is None or not is_secret(key[2]):
        return
    if key[3]:
        yield from re.findall(rf"""&{key[3]}\s+["']?([^\s"',}}\]]+)""", text)
    for below in range(number + 1, len(lines)):
        if len(lines[below]) - len(lines[below].lstrip()) <= len(key[1]):
            break
        yield lines[below].strip().removeprefix("- ").strip("\"'")
