"""Where ATOM declares its flags: plain argparse calls, for the engine and for its server."""

from __future__ import annotations

import ast
import re
from typing import Any

from ...flags.table import Flag
from .options import argument_calls, declared
from .syntax import Package, keywords

MARKER = "model_engine/arg_utils.py"
VARIABLE = re.compile(rb"\bATOM_[A-Z0-9_]{1,200}")
_SERVERS = ("entrypoints/openai_server.py", "entrypoints/openai/api_server.py")


def read(package: Package) -> dict[str, Any]:
    modules = package.modules(MARKER, *_SERVERS)
    takes_both_spellings = any(b"FlexibleArgumentParser(" in package.files[source.path] for source in modules)
    flags: dict[str, Flag] = {}
    for module in modules:
        for call in argument_calls(module):
            names = [module.text(name) for name in call.args]
            # An argument group does not add the other spelling.
            if takes_both_spellings and ast.unparse(call.func) == "parser.add_argument":
                stems = [name[2:] for name in names if name.startswith("--")]
                names += [f"--{stem.replace(*swap)}" for stem in stems for swap in (("_", "-"), ("-", "_"))]
            flags |= declared(module, names, keywords(call))
    return {"flags": flags}
