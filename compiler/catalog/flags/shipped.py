"""The tables that infx ships: `data/catalog/<program>.jsonl`, which `scripts/ship_tables.py` writes.

Each line is one release, oldest first, and holds only what differs from the release before; null marks what
is gone. An image of no known release is judged by every table, and whole tables would take three times as
long to load.
"""

import json
from functools import cache
from typing import Any

from ...data import FOLDER
from .table import Table, has_tables

SHIPPED = FOLDER / "catalog"


@cache
def shipped_tables(program: str) -> dict[str, Table]:
    """A program's tables by their file names, oldest first. They share what did not change."""
    path = SHIPPED / f"{program}.jsonl"
    if not has_tables(program) or not path.exists():
        return {}
    tables, fields = {}, dict[str, Any]()
    for line in path.read_bytes().splitlines():
        fields = _changed(fields, json.loads(line))
        table = Table(**fields)
        tables[table.file_name] = table
    return tables


def _changed(earlier: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    """The keys stay sorted, as those of a project's own table are."""
    later = earlier | changes
    for key in changes.keys() & earlier.keys():
        if changes[key] is None:
            del later[key]
        elif type(changes[key]) is dict and type(earlier[key]) is dict:
            later[key] = _changed(earlier[key], changes[key])
    return later if changes.keys() <= earlier.keys() else {key: later[key] for key in sorted(later)}
