"""Setting an editor up with the JSON Schemas."""

import json
from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path
from typing import Any

from .emit.atomic import write_file
from .load.layout import CHANGELOG, CLUSTERS, SETTINGS, Layout

FOLDER = ".infx/schemas"


def install_schemas(root: Path, row_fields: Sequence[str] = ()) -> None:
    """Copy the schemas into a project. The master's also takes the project's own `row_fields`."""
    for schema in files("infx_recipes.schemas").iterdir():
        if schema.name.endswith(".schema.json"):
            text = schema.read_bytes()
            if row_fields and schema.name == "master.schema.json":
                text = _with_row_fields(text, row_fields)
            write_file(root / FOLDER / schema.name, text)


def _with_row_fields(text: bytes, names: Sequence[str]) -> bytes:
    master = json.loads(text)
    parts = master["$defs"]
    holders = [parts["entry"]]
    for scenarios in (
        *parts["single-node"]["properties"].values(),
        *parts["multi-node"]["properties"].values(),
    ):
        scenario = scenarios["items"]
        row = scenario["properties"]["search-space"]["items"]["$ref"].removeprefix("#/$defs/")
        holders += [scenario, parts[row]]
    for holder in holders:
        for name in names:
            holder["properties"].setdefault(
                name, {"description": f"Declared under row-fields in {SETTINGS}."}
            )
    return json.dumps(master, indent=2).encode()


def editor_settings(layout: Layout, folder: str, recipe_layout: int) -> dict[str, Any]:
    """Settings for the YAML language server, which VS Code, Neovim and Zed use."""
    recipes = [f"{each}/*/**/*.yaml" for each in dict.fromkeys([layout.single_node, layout.multi_node])]
    shared = [f"{layout.fragments}/**/*.yaml", f"!{layout.acceptance}/*.yaml"]
    patterns = {
        "master": [f"{layout.masters}/*-master.yaml"],
        "fragment" if recipe_layout == 2 else "fragment-v1": recipes + shared,
        **({"runners": [layout.runners]} if layout.runners else {"cluster": [f"{CLUSTERS}/*.yaml"]}),
        "settings": [SETTINGS],
        "changelog": [CHANGELOG],
    }
    schemas = {f"./{folder}/{name}.schema.json": globs for name, globs in patterns.items()}
    return {"yaml.yamlVersion": "1.1", "yaml.schemas": schemas}
