"""Every rule's documented example really fails that rule, in a project that is otherwise clean."""

import pytest
import yaml

from infx_recipes.check.rule import rules
from support import findings, project


@pytest.mark.parametrize("name", rules())
def test_example_is_reported_by_its_rule(tmp_path, name):
    project(tmp_path, **yaml.safe_load(rules()[name].example))
    assert findings(tmp_path, rule=name)


@pytest.mark.parametrize("workers", [{}, {"worker": {}}, {"prefill": {}}], ids=["single", "agg", "disagg"])
@pytest.mark.parametrize("scenario", [{}, {"kv-offloading": "none"}], ids=["fixed", "agentx"])
def test_project_under_the_examples_is_clean(tmp_path, workers, scenario):
    project(tmp_path, row=workers | scenario)
    assert [each for each in findings(tmp_path) if each["severity"] != "note"] == []
