"""Add tables that `infx catalog add` made to those that infx ships, in place of any of the same release."""

import json
import sys
from pathlib import Path

from infx_recipes.catalog.flags.shipped import SHIPPED, shipped_tables
from infx_recipes.catalog.flags.table import Table, decode, release_order


def as_json(value: object) -> str:
    return json.dumps(value, sort_keys=True, separators=(",", ":"))


def changes(earlier: dict, later: dict) -> dict:
    found = dict.fromkeys(earlier.keys() - later.keys())
    for key, value in later.items():
        assert value is not None, f"null would delete {key}"
        if as_json(value) != as_json(earlier.get(key)):
            are_mappings = isinstance(value, dict) and isinstance(earlier.get(key), dict)
            found[key] = changes(earlier[key], value) if are_mappings else value
    return found


def lines_of(tables: list[Table]) -> str:
    """The text of one program's file."""
    text, earlier = "", {}
    for table in sorted(tables, key=lambda table: release_order(table.release)):
        later = {name: getattr(table, name) for name in Table.__dataclass_fields__}
        text += as_json(changes(earlier, later)) + "\n"
        earlier = later
    return text


def ship(files: list[Path], folder: Path = SHIPPED) -> None:
    added = [decode(file.name, file.read_bytes()) for file in files]
    if any(table.image for table in added):
        sys.exit("A table that is pinned to an image belongs in a project.")
    for program in {table.engine for table in added}:
        own = {table.file_name: table for table in added if table.engine == program}
        (folder / f"{program}.jsonl").write_text(lines_of(list((shipped_tables(program) | own).values())))


if __name__ == "__main__":
    ship([Path(name) for name in sys.argv[1:]])
