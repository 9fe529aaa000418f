import pytest

from infx_recipes.files.read.parse import parse
from infx_recipes.model.recipe import Recipe
from infx_recipes.model.worker_identity import worker_identities

RECIPE = """
schema: 2
name: one
model: {path: "hf:a/b", container: "lmsysorg/sglang:v1"}
resources: {gpu_type: h200, gpus_per_node: 8}
environment: {A: "1"}
roles:
  prefill: {nodes: 1, workers: 1, args: {tp-size: 8}}
  decode: {nodes: 1, workers: 1, args: {tp-size: 8, page-size: 64}}
benchmark: {type: sa-bench, concurrencies: [4]}
"""


def identities(old="", new=""):
    assert old in RECIPE
    return worker_identities(Recipe(parse("r.yaml", RECIPE.replace(old, new).encode(), "recipe").root))


def test_the_digest_that_projects_store_does_not_change():
    assert identities()["decode"] == "b2c7101797c5fb2d"


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("name: one", "name: two"),
        ("[4]", "[8, 16]"),
        ("decode: {nodes: 1, workers: 1", "decode: {nodes: 3, workers: 3"),
        ("tp-size: 8, page-size: 64", "page_size: 64, tp-size: 8, disable-radix-cache: false"),
        ("lmsysorg", "docker.io/lmsysorg"),
        ('A: "1"', "A: 1"),
    ],
)
def test_the_load_the_count_and_spellings_leave_a_worker_identical(old, new):
    assert identities(old, new) == identities()


@pytest.mark.parametrize(
    ("old", "new"),
    [("a/b", "a/c"), (":v1", ":v2"), ("h200", "b200"), ('"1"', '"2"'), ("name: one", "setup_script: x.sh")],
)
def test_the_model_image_gpu_and_variables_tell_workers_apart(old, new):
    assert not set(identities(old, new).values()) & set(identities().values())


def test_an_argument_changes_only_its_own_role():
    before, after = identities(), identities("page-size: 64", "page-size: 1")
    assert (after["prefill"] == before["prefill"], after["decode"] == before["decode"]) == (True, False)
