"""The records that infx ships. `check` trusts their form, so it is held here."""

import pytest

from infx_recipes.catalog.flags.store import Catalog
from infx_recipes.check.refusals.example import example_worker, refuses_example
from infx_recipes.check.refusals.record import PLACEHOLDER
from infx_recipes.check.refusals.store import (
    SHIPPED,
    Index,
    all_shipped,
    shipped,
    shipped_engines,
    vocabulary,
)
from infx_recipes.files.read.parse import parse
from infx_recipes.files.read.schema import SchemaChecker

CATALOG = Catalog()
RECORDS = all_shipped()


def test_files_follow_the_schema_and_repeat_no_name():
    checker, names = SchemaChecker(), []
    for path in SHIPPED.glob("*/*.yaml"):
        document = parse(path.name, path.read_bytes(), "refusals")
        assert checker.check("refusals", document.root) == []
        assert not document.repeats
        assert document.root.read("engine") == path.parent.name
        names += document.root.read("refusals")
    assert sorted(names) == sorted(RECORDS)


@pytest.mark.parametrize("name", RECORDS)
def test_record_fires_on_its_example(name):
    record = RECORDS[name]
    assert refuses_example(record, CATALOG)
    for text in PLACEHOLDER.findall(record.fields.reason):
        vocabulary(record.engine).parse(text)

    worker = example_worker(record.engine, {"image": "custom"} | record.fields.example, CATALOG)
    assert record in Index([record]).triggered_by(
        worker.stated, tuple(CATALOG.versions(record.engine)) or ("",)
    )


@pytest.mark.parametrize("engine", shipped_engines())
@pytest.mark.parametrize("role", ["agg", "prefill", "decode"])
@pytest.mark.parametrize("gpu", ["h200", "b200", "mi355x"])
def test_no_record_fires_on_a_worker_without_settings(engine, role, gpu):
    example = {
        "image": "custom",
        "role": role,
        "gpu": gpu,
        "model": {},
        "options": {"set_visible_devices": True},
    }
    worker = example_worker(engine, example | ({"prefill": {}} if role == "decode" else {}), CATALOG)
    releases = tuple(CATALOG.versions(engine)) or ("",)
    assert [name for name, record in shipped(engine).items() if record.refusing(worker, releases)] == []


@pytest.mark.parametrize("engine", ["sglang", "vllm"])
def test_records_name_only_settings_that_a_release_has(engine):
    tables = CATALOG.releases(engine)
    flags = {"connector", *(name for table in tables for name in table.flags)}  # connector is srtctl's own
    variables = {"PYTORCH_CUDA_ALLOC_CONF", *(name for table in tables for name in table.variables)}
    known = {"flag": flags, "variable": variables}
    unknown = {
        (record.name, name)
        for record in shipped(engine).values()
        for kind, name, _ in record.inputs
        if kind in known and name.partition(".")[0] not in known[kind] and not record.images
    }
    assert unknown == set()


@pytest.mark.parametrize("engine", shipped_engines())
def test_every_term_is_an_expression(engine):
    for name in vocabulary(engine).terms:
        assert vocabulary(engine).parse(name).evaluate
