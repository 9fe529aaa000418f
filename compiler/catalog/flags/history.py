"""What became of one flag or variable from release to release."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import groupby

from .table import Table

_TAKES = {"0": "no value", "1": "one value", "?": "at most one value", "+": "one or more values"}


def takes(values: str) -> str:
    return _TAKES.get(values, "any number of values")


def history(tables: Sequence[Table], name: str) -> list[tuple[str, str]]:
    """Each run of releases that treats a name alike, and how. A name in capitals is a variable."""
    status = _variable_status if name.isupper() else _key_status if "." in name else _flag_status
    return [(_span(list(run)), text) for text, run in groupby(tables, lambda table: status(table, name))]


def parsers(tables: Sequence[Table]) -> dict[str, list[Table]]:
    """The tables of each parser. Dynamo has one for its frontend and one for each worker; others have one."""
    groups: dict[str, list[Table]] = {}
    for table in tables:
        groups.setdefault("frontend" if table.workers else "", []).append(table)
        for engine, worker in table.worker_tables.items():
            groups.setdefault(f"{engine} worker", []).append(worker)
    return groups


def known_names(tables: Sequence[Table]) -> set[str]:
    """Every name that has a history: flags, the keys just inside them, and variables."""
    names: set[str] = set()
    for table in (parser for group in parsers(tables).values() for parser in group):
        names.update(table.flags, table.variables)
        names.update(f"{name}.{key}" for name, flag in table.flags.items() for key in table.keys_of(flag))
    return names


def releases_where(tables: Sequence[Table], holds: Iterable[bool]) -> str:
    """`0.5.8 to 0.5.13, 0.5.20`: the releases for which something holds."""
    runs = groupby(zip(tables, holds, strict=True), lambda pair: pair[1])
    return ", ".join(_span([table for table, _ in run]) for held, run in runs if held)


def some(names: Sequence[str], limit: int = 6) -> str:
    more = f" and {len(names) - limit} more" if len(names) > limit else ""
    return ", ".join(names[:limit]) + more


def _span(run: list[Table]) -> str:
    if run[0].image:
        return run[0].image
    return run[0].release if len(run) == 1 else f"{run[0].release} to {run[-1].release}"


def _flag_status(table: Table, name: str) -> str:
    spellings = table.spellings(name)
    if not spellings:
        return "unknown"
    if len(spellings) > 1:
        return f"refused: an ambiguous prefix of {some(spellings)}"
    flag = table.flags[spellings[0]]
    if "removed" in flag:
        return f"refused: {flag['removed'] or 'removed'}"
    parts = ["accepted" if spellings == [name] else f"accepted as a prefix of {spellings[0]}"]
    if "deprecated" in flag:
        parts.append(f"deprecated for {flag['deprecated']}" if flag["deprecated"] else "deprecated")
    if flag.get("values") in _TAKES:
        parts.append(f"takes {takes(flag['values'])}")
    if choices := flag.get("choices") or flag.get("names"):
        parts.append("choices: " + ", ".join(filter(None, choices)))
    return "; ".join(parts)


def _key_status(table: Table, name: str) -> str:
    flag, *path = name.split(".")
    key = table.flags.get(table.flag(flag))
    for part in path:
        if key is not None and "configs" not in key:
            return "not checked"
        key = None if key is None else table.keys_of(key).get(part)
    if key is None:
        return "unknown"
    return "accepted" + ("; choices: " + ", ".join(key["choices"]) if "choices" in key else "")


def _variable_status(table: Table, name: str) -> str:
    if (advice := table.refusal(name)) is not None:
        return f"refused: {advice or 'removed'}"
    return "named in the source" if table.reads(name) else "unknown"
