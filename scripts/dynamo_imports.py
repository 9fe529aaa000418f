"""Write `compiler/data/dynamo-imports.yaml` from a folder of Dynamo's, SGLang's and vLLM's wheels.

    python scripts/dynamo_imports.py WHEELS

It follows the imports that a Dynamo worker makes as it starts, outside any function, `try` or condition, and
looks each one up in each release of the engine. Nothing in a wheel is run.
"""

from __future__ import annotations

import ast
import sys
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from importlib.util import resolve_name
from pathlib import Path
from zipfile import ZipFile

import yaml
from packaging.version import Version

TARGET = Path(__file__).parents[1] / "compiler/data/dynamo-imports.yaml"
HEADER = """\
# Made by scripts/dynamo_imports.py. For each engine: its releases and those of Dynamo that were read. Each
# import is made by some Dynamo workers as they start, and some releases of the engine lack it.
"""


class Wheel:
    def __init__(self, path: Path) -> None:
        self.release = path.name.split("-")[1]
        self.archive = ZipFile(path)
        self.files = {
            name.removesuffix(".py").removesuffix("/__init__").replace("/", "."): name
            for name in self.archive.namelist()
            if name.endswith(".py")
        }
        self.modules = {
            ".".join(parts[:length])
            for parts in (name.split(".") for name in self.files)
            for length in range(1, len(parts) + 1)
        }


@cache
def syntax(wheel: Wheel, module: str) -> ast.Module:
    return ast.parse(wheel.archive.read(wheel.files[module]) if module in wheel.files else "")


def imports_of(wheel: Wheel, module: str) -> Iterator[str]:
    """The dotted names that a module always imports."""
    is_package = wheel.files.get(module, "").endswith("__init__.py")
    package = module if is_package else module.rpartition(".")[0]
    statements = list(syntax(wheel, module).body)
    for statement in statements:
        if (
            isinstance(statement, ast.If)
            and module.endswith("__main__")
            and "__main__" in ast.dump(statement.test)
        ):
            statements += statement.body
        elif isinstance(statement, ast.Import):
            yield from (alias.name for alias in statement.names)
        elif isinstance(statement, ast.ImportFrom):
            source = resolve_name("." * statement.level + (statement.module or ""), package)
            yield from (f"{source}.{alias.name}".removesuffix(".*") for alias in statement.names)


def needed(dynamo: Wheel, engine: str) -> set[str]:
    """What Dynamo's worker imports from the engine."""
    waiting = [f"dynamo.{engine}.__main__"]
    seen = set(waiting)
    for name in waiting:
        reached = {name.rpartition(".")[0], *imports_of(dynamo, name)} - seen
        seen |= reached
        waiting += [other for other in reached if other.startswith("dynamo.")]
    return {name for name in seen if name.startswith(f"{engine}.")}


@cache
def missing_part(wheel: Wheel, name: str) -> str:
    """The shortest beginning of a dotted name that the wheel surely lacks; empty if it may have it all."""
    if name in wheel.modules:
        return ""
    owner, _, last = name.rpartition(".")
    if owner not in wheel.modules:
        return missing_part(wheel, owner) or owner
    nodes = list(ast.walk(syntax(wheel, owner)))
    words = {getattr(node, field, None) for node in nodes for field in ("id", "name", "asname")}
    is_open = not words.isdisjoint({"*", "__getattr__", "globals"}) or any(
        isinstance(node, ast.Attribute) and node.attr == "modules" for node in nodes
    )
    return "" if last in words or is_open else name


def wheels(folder: Path, package: str) -> list[Wheel]:
    by_release = {wheel.release: wheel for wheel in map(Wheel, folder.glob(f"{package}-*.whl"))}
    return [by_release[release] for release in sorted(by_release, key=Version)]


def survey(folder: Path, engine: str) -> dict[str, object]:
    dynamos, builds = wheels(folder, "ai_dynamo"), wheels(folder, engine)
    users, lacking = defaultdict(set), defaultdict(set)
    for dynamo in dynamos:
        for name in needed(dynamo, engine):
            for build in builds:
                if part := missing_part(build, name):
                    users[part].add(dynamo.release)
                    lacking[part].add(build.release)
    return {
        "read": [build.release for build in builds],
        "dynamo-read": [dynamo.release for dynamo in dynamos],
        "imports": {
            name: {"by": sorted(users[name], key=Version), "lacking": sorted(lacking[name], key=Version)}
            for name in sorted(users)
        },
    }


if __name__ == "__main__":
    surveys = {engine: survey(Path(sys.argv[1]), engine) for engine in ("sglang", "vllm")}
    TARGET.write_text(HEADER + yaml.safe_dump(surveys, sort_keys=False, default_flow_style=None, width=104))
