"""Keeping tokens, passwords and keys out of reports. A secret is known by the name that it stands under."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import compress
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
_MARKS = re.compile(r"(?:&[\w-]{1,200}(?:[ \t]+|$)|!!\w{1,20}[ \t]+){0,2}")
"""An anchor and a standard tag before a value. Any other tag is a password that lacks its quotes."""
_QUOTED = re.compile(r"""\\"(.*?)(?:\\"|$)|"((?:\\.|[^"\\]++)*+)"?|'((?:''|[^']++)*+)'?""")
_TO_END_OF_LINE = re.compile(r"(?!#)((?:\S++|\s++(?=[^#]))*+)")
_WORD = re.compile(r"""(?:Bearer |Basic )?(\[[^\]]*|[^\s,}\]"']*)""")
_KEY = re.compile(r"""(\s*+(?:- )*+)["']?([\w.-]++)["']?\s*:\s*(?:\*([\w-]+))?""")
_ANCHORED = re.compile(r"""&([\w-]++)\s*+["']?([^\s"',}\]&]*)""")
_NAME_FIELD = re.compile(r"""\b(?:key|name)["']?: *+["']?([\w.*-]{1,200})""")
_VALUE_FIELD = re.compile(r"""\bvalue["']?: *+""")
"""With `_NAME_FIELD`, a pair such as a `bind` rule: `{key: environment.HF_TOKEN, value: ...}`."""
_IDENTIFIER_OR_TEXT = re.compile(r'"((?:\\.|[^"\\]++)*+)"?|([\w.-]++)')
_SELF_EVIDENT = re.compile(r"://[^\s/:@]*:([^\s/@]+)@|\b(hf_[A-Za-z0-9]{30,})|\bBearer ([\w.~+/=-]{8,})")
"""A password in a URL, a Hugging Face token, and a header's token."""
_NOT_A_VALUE = re.compile(r"(?i)|true|false|null|none|~|\$\w+|\$\{\w+\}?|[|>][-+0-9]*|\*[\w-]+")
_TELLING_START = 24
_MOST_KNOWN = 200
"""Past so many in one file, a secret is hidden only beside its name, so that a report stays quick."""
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
        flags = [item if isinstance(item, str) and item.startswith("--") else None for item in value]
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
            start = rf"""{re.escape(value[:_TELLING_START])}[^\s"']*"""
            text = re.sub(start, lambda match: "*" * len(match[0]), text.replace(value, "*" * len(value)))
    if not _may_hold_one(text):
        return text
    lines = text.splitlines(keepends=True)
    return "".join(_starred(line, _spans(line.rstrip("\r\n"))) for line in lines)


def without_quoted_secrets(message: str) -> str:
    """A message that names a secret's key, with stars for the values that it quotes, from whatever file."""
    if '"' not in message or not _may_hold_one(message):
        return message
    parts = list(_IDENTIFIER_OR_TEXT.finditer(message))
    names = (part[2].rstrip(".") for part in parts if part[2])
    if not any(is_secret(name) for name in names if name.isupper() or not name.isalpha()):  # not a plain word
        return message
    return _starred(message, (part.span(1) for part in parts if part[1]))


def secrets_in(text: str) -> list[str]:
    """The secret values of a YAML file, which need not parse. The longest come first."""
    lines = text.splitlines()
    values, anchors, read_to = set[str](), dict(_ANCHORED.findall(text)), 0
    for number, line in compress(enumerate(lines), map(_may_hold_one, lines)):
        if number < read_to:
            continue
        values.update(line[start:end] for start, end in _spans(line))
        values.update(_paired_values(lines, number))
        if (key := _KEY.match(line)) and is_secret(key[2]):
            below = _block_below(lines, number, len(key[1]))
            read_to = number + 1 + len(below)
            values.update(each.strip().removeprefix("- ").strip("\"'") for each in below)
            values.update(each[start:end] for each in below for start, end in _spans(each))
            if alias := str(key[3] or ""):  # an alias of nothing is a password that starts with a star
                values.add(anchors.get(alias, alias))
    values.update(_swept_values(text, values))
    telling = (value for value in values if len(value) >= _SHORTEST_KNOWN)
    return sorted(telling, key=lambda value: (-len(value), value))[:_MOST_KNOWN]


def _swept_values(text: str, secrets: Iterable[str]) -> list[str]:
    """What a sweep lists for the placeholders among these secrets."""
    names = sorted(
        {name for secret in secrets if "{" in secret for name in re.findall(r"\{([\w-]+)", secret)}
    )
    if not names:
        return []
    key = rf"""(?<![\w-])(?:{"|".join(names[:_MOST_KNOWN])})["']?:"""
    lists = re.findall(rf"{key}\s*+(\[[^\]]*|(?:\s*+- .*)+)", text)
    return [item.strip("[- \r\"'") for listed in lists for item in re.split("[,\n]", listed)]


def _starred(text: str, spans: Iterable[tuple[int, int]]) -> str:
    pieces, done = [], 0
    for start, end in sorted(spans):
        if end > done:
            pieces += [text[done:start], "*" * (end - max(start, done))]
            done = end
    return "".join(pieces) + text[done:]


@lru_cache(maxsize=16384)  # recipes repeat each other's lines
def _may_hold_one(text: str) -> bool:
    return bool(_MAY_HOLD_ONE.search(text.lower()))


@lru_cache(maxsize=4096)
def _spans(line: str) -> tuple[tuple[int, int], ...]:
    """Where a line has secret values."""
    return tuple(_find_spans(line))


def _find_spans(line: str) -> Iterator[tuple[int, int]]:
    """No part of the line is read twice for a name."""
    for match in _SELF_EVIDENT.finditer(line):
        if not _NOT_A_VALUE.fullmatch(match[match.lastindex or 0]):
            yield match.span(match.lastindex or 0)
    first_word, done = len(line) - len(line.lstrip(" \t-\"'")), 0
    while named := _NAMED.search(line, done):
        done = named.end()
        if is_secret(named["name"] or named["flag"]):
            is_block_key = bool(named["name"]) and ":" in named[0] and named.start() <= first_word
            start, done = _value_span(line, done, is_block_key=is_block_key)
            if not _NOT_A_VALUE.fullmatch(line[start:done]):
                yield start, done


def _value_span(line: str, start: int, *, is_block_key: bool) -> tuple[int, int]:
    if marks := _MARKS.match(line, start):
        start = marks.end()
    value = _QUOTED.match(line, start) or (_TO_END_OF_LINE if is_block_key else _WORD).match(line, start)
    return value.span(value.lastindex or 0) if value else (start, start)


def _block_below(lines: list[str], number: int, indent: int) -> list[str]:
    """The lines after a key's own that are blank or deeper than it."""
    end = number + 1
    while end < len(lines) and not lines[end][: indent + 1].strip():
        end += 1
    return lines[number + 1 : end]


def _paired_values(lines: list[str], number: int) -> Iterator[str]:
    """The `value` that goes with a secret's `key` or `name`: on this line, or else on one beside it."""
    if any(map(is_secret, _NAME_FIELD.findall(lines[number]))):
        for line in (lines[number], *lines[number + 1 : number + 2], *lines[max(number - 1, 0) : number]):
            if field := _VALUE_FIELD.search(line):
                is_block_key = not line[: field.start()].strip(" \t-\"'")
                start, end = _value_span(line, field.end(), is_block_key=is_block_key)
                if not _NOT_A_VALUE.fullmatch(line[start:end]):
                    yield line[start:end]
                return
