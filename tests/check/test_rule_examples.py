"""Every rule's documented example really fails that rule, in a project that is otherwise clean."""

import pytest
import yaml

from engine_support import STAND_IN, models_folder
from infx_recipes.check.rule import rules
from support import findings, project


@pytest.mark.parametrize("name", rules())
def test_example_is_reported_by_its_rule(tmp_path, name):
    project(tmp_path, **yaml.safe_load(rules()[name].example))
    if name == "engine-refusal":
        asking = ["--engine", STAND_IN, "--models", models_folder(tmp_path / "configs")]
        assert findings(tmp_path, *asking, rule=name)
    else:
        assert findings(tmp_path, rule=name)


@pytest.mark.parametrize("workers", [{}, {"worker": {}}, {"prefill": {}}], ids=["single", "agg", "disagg"])
@pytest.mark.parametrize("scenario", [{}, {"kv-offloading": "none"}], ids=["fixed", "agentx"])
def test_project_under_the_examples_is_clean(tmp_path, workers, scenario):
    project(tmp_path, row=workers | scenario)
    assert [each for each in findings(tmp_path) if each["severity"] != "note"] == []
