"""The engines' data files."""

import pytest

from infx_recipes.catalog.flags.names import Names
from infx_recipes.catalog.flags.store import Catalog
from infx_recipes.data.records import read_as
from infx_recipes.model.engine import Engine, engines


@pytest.mark.parametrize(
    "data", [{"limit": {}}, {"limits": {"contxt": "x"}}, {"srtctl": {"features": ["side-car"]}}]
)
def test_misspelt_key_is_an_error_and_not_a_check_turned_off(data):
    with pytest.raises(TypeError):
        read_as(Engine, {"title": "New"} | data, "new")


@pytest.mark.parametrize("engine", ["sglang", "vllm"])
def test_description_has_every_alias_that_the_tables_know(engine):
    """Compiling trusts it, and opens no table for these names."""
    known = engines()[engine].described_names
    for table in Catalog().releases(engine):
        names = Names([table], server=True)
        aliases = {alias for name in known & table.flags.keys() for alias in names.synonyms(name)}
        assert aliases & table.flags.keys() <= known, table.release
