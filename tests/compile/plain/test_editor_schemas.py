"""`infx schemas` in a folder of recipes with no master."""

import json

import yaml
from jsonschema import Draft202012Validator
from plain_support import bundle, recipe

from support import infx, write

SCHEMA = "./.infx/schemas/fragment-v1.schema.json"


def test_settings_name_the_folders_that_hold_recipes(tmp_path):
    write(tmp_path, {"a.yaml": recipe(), "b200/fp8/b.yml": recipe(), "ci/jobs.yaml": "steps: []"})
    globs = json.loads(infx(tmp_path, "schemas", "--older-layout").out)["yaml.schemas"][SCHEMA]
    assert globs[:3] == ["a.yaml", "b200/**/*.yml", "!srtslurm.yaml"]


def test_editor_accepts_a_model_and_placeholders_but_marks_a_slip(tmp_path):
    infx(write(tmp_path, {"a.yaml": recipe()}), "schemas")
    validator = Draft202012Validator(json.loads((tmp_path / SCHEMA).read_text()))
    swept = recipe(resources={"agg_workers": "{workers}"}, sweep={"workers": [1, 2]})
    texts = [recipe(), bundle(override_x={"model": {"path": "other"}}), swept, recipe(frontnd={})]
    assert [validator.is_valid(yaml.safe_load(text)) for text in texts] == [True, True, True, False]
