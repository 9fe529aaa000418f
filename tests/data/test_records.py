"""Shipped data is read into typed records."""

import importlib
import pkgutil
from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

import pytest
import yaml

import infx_recipes
from infx_recipes.data import FOLDER, DataFile, DataFolder
from infx_recipes.data.records import ShapeError, read_as
from infx_recipes.data.values import values_in


class Span(NamedTuple):
    from_: str
    last_seen: int | None = None


class Part(NamedTuple):
    name: str
    spans: Sequence[Span] = ()
    kind: Literal["gpu", "cpu"] = "gpu"
    sizes: Mapping[int, float] = {}


def test_keys_become_fields_and_a_record_is_named_by_its_key():
    data = {"b200": {"spans": [{"from": "1.0", "last-seen": 3}], "sizes": {8: 180}}}
    assert read_as(dict[str, Part], data, "parts") == {
        "b200": Part("b200", [Span("1.0", 3)], "gpu", {8: 180})
    }


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ({"span": []}, "part.span: unknown key; the keys here are name, spans, kind, sizes"),
        ({"spans": [{"from": "1", "last_seen": 1}]}, "part.spans.0.last_seen: unknown key"),
        ({"spans": [{}]}, "part.spans.0.from: missing"),
        ({"spans": [{"from": 1.10}]}, "part.spans.0.from: expected str, not 1.1"),
        ({"spans": [{"from": "1", "last-seen": True}]}, "expected int, not True"),
        ({"spans": "1.0"}, "part.spans: expected list"),
        ({"kind": "tpu"}, "part.kind: 'tpu' is none of gpu, cpu"),
    ],
)
def test_slip_is_an_error_and_not_a_check_turned_off(data, message):
    with pytest.raises(ShapeError, match=message):
        read_as(Part, data, "part")


def declared_files():
    for module in pkgutil.walk_packages(infx_recipes.__path__, "infx_recipes."):
        if ".engine.probe" in module.name:  # these run in an engine's Python, and import the engine
            continue
        for value in vars(importlib.import_module(module.name)).values():
            if isinstance(value, DataFile):
                yield value
            elif isinstance(value, DataFolder):
                yield from value.files.values()


def test_every_shipped_file_is_declared_and_fits_its_type():
    files = list(declared_files())
    assert all(file.content for file in files)
    shipped = {path.relative_to(FOLDER).as_posix() for path in FOLDER.rglob("*.yaml")}
    undeclared = shipped - {f"{file.name}.yaml" for file in files}
    assert [path for path in undeclared if not path.startswith("starter/")] == []  # that is a user's project


def test_shipped_files_are_read_as_pyyaml_reads_them():
    for file in declared_files():
        data = (FOLDER / f"{file.name}.yaml").read_bytes()
        assert repr(values_in(data)) == repr(yaml.load(data, yaml.CSafeLoader)), file.name
