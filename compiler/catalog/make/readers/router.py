"""Where sglang-router and vllm-router declare their flags."""

from __future__ import annotations

from typing import Any

from ...flags.table import Flag
from .options import argument_calls, declared
from .syntax import Package, keywords

MARKER = "router_args.py"
_STANDALONE = {"prefix": ""}
"""Names are written `f"--{prefix}policy"`. The prefix is for a router that shares an engine's parser."""


def read(package: Package) -> dict[str, Any]:
    (module,) = package.modules(MARKER)
    flags: dict[str, Flag] = {}
    for call in argument_calls(module):
        flags |= declared(module, [module.text(name, _STANDALONE) for name in call.args], keywords(call))
    return {"flags": flags}
