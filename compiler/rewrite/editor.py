"""Setting an editor up with the JSON Schemas."""

import json
import re
from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path, PurePosixPath
from typing import Any

from ..files.read.layout import CHANGELOG, CLUSTERS, REFUSALS, SETTINGS, SRTSLURM, Layout
from ..files.write.own import write_own_file
from ..model.diagnostics import Diagnostic, collecting, raise_errors
from ..model.edition import Edition
from ..model.fields import own_worker_fields

FOLDER = ".infx/schemas"
_A_SCHEMA = re.compile(rb'{\s*"\$schema"')


def install_schemas(root: Path, edition: Edition, *, is_plain: bool = False) -> None:
    """Copy the schemas into a project, fitted to its own `row_fields`, or to its having no master."""
    faults: list[Diagnostic] = []
    for schema in files("infx_recipes.schemas").iterdir():
        if schema.name.endswith(".schema.json"):
            text = schema.read_bytes()
            if edition.row_fields and schema.name == "master.schema.json":
                text = _with_row_fields(text, edition)
            if is_plain and schema.name.startswith("fragment"):
                text = _for_plain_recipes(text)
            with collecting(faults):
                write_own_file(root / FOLDER / schema.name, text, earlier=_A_SCHEMA)
    raise_errors(faults)


def _for_plain_recipes(text: bytes) -> bytes:
    """No row owns a key of a plain recipe, and it has a sweep's placeholders in place of expressions."""
    fragment = json.loads(text)
    parts = fragment["$defs"]
    del parts["recipe"]["allOf"]  # the keys that a row owns
    fragment["else"] = fragment["then"]["properties"]["base"] = {"$ref": "#/$defs/recipe"}
    parts["recipe"]["properties"]["sweep"] = {"type": "object", "description": "Each placeholder's values."}
    parts["open"] |= {"description": "Null, or a placeholder of the sweep.", "pattern": r"\{[^{}]+\}"}
    return json.dumps(fragment, indent=2).encode()


def _with_row_fields(text: bytes, edition: Edition) -> bytes:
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
    names_by_holder = [(holder, edition.row_fields) for holder in holders]
    names_by_holder += [(parts[block], own_worker_fields(edition)) for block in ("role", "worker")]
    for holder, names in names_by_holder:
        for name in names:
            holder["properties"].setdefault(
                name, {"description": f"Declared under row-fields in {SETTINGS}."}
            )
    return json.dumps(master, indent=2).encode()


def editor_settings(
    layout: Layout, folder: str, recipe_layout: int, plain_recipes: Sequence[str] = ()
) -> dict[str, Any]:
    """Settings for the YAML language server, which VS Code, Neovim and Zed use.

    `plain_recipes` are the recipe files of a project without a master, which may lie in any folder.
    """
    recipes = [f"{lane}/*/**/*.yaml" for lane in dict.fromkeys([layout.single_node, layout.multi_node])]
    if plain_recipes:
        recipes = [*dict.fromkeys(map(_glob_over, plain_recipes)), f"!{SRTSLURM}"]
    shared = [f"{layout.fragments}/**/*.yaml", f"!{layout.acceptance}/*.yaml"]
    patterns = {
        "master": [f"{layout.masters}/*-master.yaml"],
        "fragment" if recipe_layout == 2 else "fragment-v1": recipes + shared,
        **({"runners": [layout.runners]} if layout.runners else {"cluster": [f"{CLUSTERS}/*.yaml"]}),
        "settings": [SETTINGS],
        "changelog": [CHANGELOG],
        "refusals": [f"{REFUSALS}/**/*.yaml"],
    }
    schemas = {f"./{folder}/{name}.schema.json": globs for name, globs in patterns.items()}
    return {"yaml.yamlVersion": "1.1", "yaml.schemas": schemas}


def _glob_over(file: str) -> str:
    """A glob for the top folder that holds a recipe. The project's own folder has other YAML too."""
    path = PurePosixPath(file)
    return f"{path.parts[0]}/**/*{path.suffix}" if len(path.parts) > 1 else file
