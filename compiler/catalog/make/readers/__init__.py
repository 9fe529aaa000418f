"""One reader for each program: from the syntax trees of its package to the fields of its table."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any, NamedTuple

from . import atom, dynamo, router, sglang, trtllm, vllm
from .syntax import Package


class SourceReader(NamedTuple):
    package: str
    """The name that the program is imported by."""
    marker: str
    """The module that shows a folder to be that package."""
    read: Callable[[Package], dict[str, Any]]
    variable: re.Pattern[bytes] | None = None
    """What the names of its own variables look like."""


READERS = {
    "sglang": SourceReader("sglang", sglang.MARKER, sglang.read, sglang.VARIABLE),
    "vllm": SourceReader("vllm", vllm.MARKER, vllm.read, vllm.VARIABLE),
    "trtllm": SourceReader("tensorrt_llm", trtllm.MARKER, trtllm.read),
    "atom": SourceReader("atom", atom.MARKER, atom.read, atom.VARIABLE),
    "dynamo": SourceReader("dynamo", dynamo.MARKER, dynamo.read),
    "sglang-router": SourceReader("sglang_router", router.MARKER, router.read),
    "vllm-router": SourceReader("vllm_router", router.MARKER, router.read),
}
