"""Setting an editor up with the JSON Schemas."""

from importlib.resources import files
from pathlib import Path
from typing import Any

from .emit.atomic import write_file
from .load.layout import CHANGELOG, CLUSTERS, SETTINGS, Layout

FOLDER = ".infx/schemas"


def install_schemas(root: Path) -> None:
    for schema in files("infx_recipes.schemas").iterdir():
        if schema.name.endswith(".schema.json"):
            write_file(root / FOLDER / schema.name, schema.read_bytes())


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
