"""Work grows no faster than a bundle's variants, and memory not at all with the binds."""

import gc
import sys
import weakref

from infx_recipes import Project
from infx_recipes.compile.compose import select
from infx_recipes.compile.compose.layers import Composer
from infx_recipes.files.read import parse
from support import RECIPE, dump, project, tree, write


def test_each_labelled_variant_is_composed_and_tried_once(tmp_path, monkeypatch):
    concurrencies = list(range(1, 31))
    base = tree((project(tmp_path, row={"conc-list": concurrencies}) / RECIPE).read_text()).plain
    variants = {f"override_c{conc}": {"benchmark": {"env": {"CONC": str(conc)}}} for conc in concurrencies}
    write(tmp_path, {RECIPE: dump({"base": base, **variants})})
    calls = []

    def counted(owner, name):
        function = getattr(owner, name)
        monkeypatch.setattr(owner, name, lambda *arguments: calls.append(name) or function(*arguments))

    counted(Composer, "compose")
    counted(select, "label_mismatches")
    Project.open(tmp_path).generate(tmp_path / "out")
    assert (calls.count("compose"), calls.count("label_mismatches")) == (30, 30)


def test_binding_with_ever_new_values_keeps_nothing(tmp_path):
    opened = Project.open(project(tmp_path))
    point = opened.points()[0]

    def blocks_after(numbers):
        for number in numbers:
            opened.bind(point, overrides=[f"name=job-{number}"]).to_yaml()
        parse._scalar.cache_clear()  # it is bounded, but takes thousands of values to fill
        gc.collect()
        return sys.getallocatedblocks()

    before = blocks_after(range(20))
    assert blocks_after(range(20, 220)) - before < 200


def test_check_keeps_no_catalog_of_a_project_that_is_closed(tmp_path):
    opened = Project.open(project(tmp_path, recipe={"roles": {"agg": {"args": {"cuda-graph-max-bs": 8}}}}))
    assert "deprecated-flag" in [finding.rule for finding in opened.check().diagnostics]
    catalog = weakref.ref(opened._workspace.catalog)
    del opened
    gc.collect()
    assert catalog() is None
