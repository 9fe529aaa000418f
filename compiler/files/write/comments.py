"""Finding the comments of a YAML file, so that an edit can keep them."""

from __future__ import annotations

import re
from bisect import bisect_left

import yaml

_COMMENT_OR_BLANK_LINE = re.compile(r"#[^\r\n\x85\u2028\u2029]*|^(?=[ \t]*\r?\n)", re.MULTILINE)


class Comments:
    """They are in what no token covers, and on the first line of a block scalar."""

    def __init__(self, text: str) -> None:
        self.by_offset: dict[int, str] = {}
        """A blank line counts as an empty comment."""
        position = 0
        for token in yaml.scan(text, yaml.CSafeLoader):
            assert token.start_mark and token.end_mark  # the scanner marks every token
            start, end = token.start_mark.index, token.end_mark.index
            if getattr(token, "style", None) in ("|", ">"):
                start = text.find("\n", start, end) + 1 or end
            for found in _COMMENT_OR_BLANK_LINE.finditer(text, position, start):
                self.by_offset[found.start()] = found[0].rstrip()
            position = max(position, end)
        self._offsets = [offset for offset, comment in self.by_offset.items() if comment]

    def between(self, start: int, end: int) -> list[str]:
        offsets = self._offsets[bisect_left(self._offsets, start) : bisect_left(self._offsets, end)]
        return [self.by_offset[offset] for offset in offsets]


def comments_in(text: str) -> list[str]:
    return Comments(text).between(0, len(text))
