"""Running a record's example: the smallest worker that the record must refuse."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ...catalog.checkpoints.gpus import known_gpu
from ...catalog.checkpoints.record import decode
from ...catalog.flags.store import Catalog
from ...files.read.files import whole_file
from ...model.recipe import LONG_NAMES, Recipe
from ..views.worker import Worker
from .record import Record

_GPUS_PER_NODE = 8
_ORIGIN = whole_file("example")


class _ExampleSurroundings:
    knows_node_size = True
    exported = ()
    setup_script = None

    def __init__(self, example: Mapping[str, Any]) -> None:
        self._example = example
        model = example.get("model")
        self.model = None if model is None else decode({"name": "", "architecture": "Example"} | model)
        self.model_line = _ORIGIN.giving(self.model.name if self.model else "")
        self.gpus = [known_gpu(example.get("gpu", "h200"))]

    def load(self, measure: str) -> int | None:
        return self._example.get(measure)


def refuses_example(record: Record, catalog: Catalog) -> bool:
    """Whether the record fires on its example, in at least one of its releases."""
    example = record.fields.example
    known = [release for release in reversed(catalog.versions(record.engine)) if record.is_in(release)]
    for release in known or [record.releases.get("from", "0.0.0")]:
        image = record.images[0] if record.images else f"v{release}"
        worker = example_worker(record.engine, {"image": image, **example}, catalog)
        if record.refusing(worker, (release,)):
            return True
    return False


def example_worker(engine: str, example: Mapping[str, Any], catalog: Catalog) -> Worker:
    name = example.get("role", "agg")
    roles = {name: example}
    if "prefill" in example:
        roles["prefill"] = {"image": example["image"]} | example["prefill"]
    recipe = Recipe(
        _ORIGIN.giving(example_recipe(engine, example, roles)), None, catalog.synonyms(example["image"])
    )
    around = _ExampleSurroundings(example)
    workers = {
        role: Worker(recipe.roles[role], _ORIGIN.giving(own["image"]), catalog, around)
        for role, own in roles.items()
    }
    if name == "decode":
        workers[name].prefill = workers.get("prefill")
    return workers[name]


def example_recipe(engine: str, example: Mapping[str, Any], roles: Mapping[str, Any]) -> dict[str, Any]:
    """The example as a recipe, in the layout that it asks for."""
    frontend = example.get("frontend", engine if "agg" in roles else "dynamo")
    resources: dict[str, Any] = {"gpus_per_node": _GPUS_PER_NODE}
    options = {"type": engine} | example.get("options", {})
    recipe = {"frontend": {"type": frontend}, "resources": resources}
    sections = {
        name: {
            "workers": 1,
            "gpus": own.get("gpus", _GPUS_PER_NODE),
            "args": own.get("args", {}),
            "env": own.get("env", {}),
        }
        for name, own in roles.items()
    }
    if example.get("schema", 2) == 2:
        return recipe | {"schema": 2, "engine": options, "roles": sections}
    for name, section in sections.items():
        resources |= {f"{name}_workers": 1, f"gpus_per_{name}": section["gpus"]}
        options.setdefault(f"{engine}_config", {})[LONG_NAMES[name]] = section["args"]
        options[f"{LONG_NAMES[name]}_environment"] = section["env"]
    return recipe | {"backend": options}
