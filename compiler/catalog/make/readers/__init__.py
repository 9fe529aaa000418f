"""One reader for each program: from the syntax trees of its package to the fields of its table."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any, NamedTuple

from . import atom, dynamo, router, sglang, trtllm, vllm
from .syntax import Package


class Reader(NamedTuple):
    package: str
    """The name that the program is imported by."""
    marker: str
    """The module that shows a folder to be that package."""
    read: Callable[[Package], dict[str, Any]]
    variable: re.Pattern[bytes] | None = None
    """What the names of its own variables look like."""


READERS = {
    "sglang": Reader("sglang", sglang.MARKER, sglang.read, sglang.VARIABLE),
    "vllm": Reader("vllm", vllm.MARKER, vllm.read, vllm.VARIABLE),
    "trtllm": Reader("tensorrt_llm", trtllm.MARKER, trtllm.read),
    "atom": Reader("atom", atom.MARKER, atom.read, atom.VARIABLE),
    "dynamo": Reader("dynamo", dynamo.MARKER, dynamo.read),
    "sglang-router": Reader("sglang_router", router.MARKER, router.read),
    "vllm-router": Reader("vllm_router", router.MARKER, router.read),
}
