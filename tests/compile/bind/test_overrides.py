"""`--set` keeps the text that was typed, and the labels of the row."""

import pytest

from infx_recipes import CompileError, Project
from support import bound, errors, project


@pytest.fixture(scope="module")
def bind(tmp_path_factory):
    opened = Project.open(project(tmp_path_factory.mktemp("project")))
    point = opened.points()[0]
    return lambda *assignments: opened.bind(point, overrides=assignments)


@pytest.mark.parametrize("section", ["args", "env"])
@pytest.mark.parametrize(
    "text", ["|", ">", "|-", ">+", "-", "---", "#", "# x", "1 #2", "&a", "&a b", "!", "*", "%", "?"]
)
def test_yaml_markup_is_text(bind, section, text):
    assert bind(f"roles.agg.{section}.X={text}").recipe["roles"]["agg"][section]["X"] == text


@pytest.mark.parametrize(
    ("text", "value"), [("'|'", "|"), ("8", 8), ("'8'", "8"), ("true", True), ("['a #b']", ["a #b"])]
)
def test_values_are_still_yaml(bind, text, value):
    assert bind(f"roles.agg.args.X={text}").recipe["roles"]["agg"]["args"]["X"] == value


@pytest.mark.parametrize(
    ("assignments", "words"),
    [
        (["roles.agg.args.tensor-parallel-size=4", "roles.agg.gpus=4"], "TP would be 4"),
        (["roles.agg.args.tp=4"], "would be 8 or 4"),
        (["roles.agg.args.tp_size=4"], "would be 8 or 4"),
        (["roles.agg.args.ep-size=8"], "EP would be 8"),
        (["roles.agg.args.dp-size=2"], "GPUs in use would be 16"),
        (["roles.agg.args.speculative-algorithm=EAGLE"], "speculation would be on"),
        (["roles.agg.args.model-path=acme/Other"], "model would be acme/Other"),
        (["roles.agg.container=acme/other:1"], "image would be acme/other:1"),
        (["engine=vllm"], "engine would be vllm"),
        (["roles.agg.args.quantization=modelopt_fp4"], "quantization would be modelopt_fp4"),
        (["roles.agg.args.quantization=awq"], "quantization would be awq"),
        (["frontend.type=dynamo"], "frontend would be dynamo"),
        (["roles.agg.nodes=2"], "nodes would be 2"),
        (["sweep.size=[1, 2]"], "cannot have a sweep"),
    ],
    ids=str,
)
def test_override_cannot_take_a_single_node_job_from_its_labels(bind, assignments, words):
    with pytest.raises(CompileError, match=words):
        bind(*assignments)


def test_override_may_keep_or_mend_a_multi_node_label_but_not_break_one(tmp_path):
    recipe = {"roles": {"decode": {"args": {"moe-a2a-backend": "deepep"}}}}
    project(tmp_path, row={"prefill": {"ep": 8}, "decode": {"ep": 8}}, recipe=recipe)  # prefill's ep is wrong
    for harmless in ("roles.prefill.args.page-size=64", "roles.prefill.args.ep-size=8"):
        assert bound(tmp_path, overrides=[harmless]).recipe["roles"]["decode"]["workers"] == 1
    for assignment, words in (
        ("roles.prefill.args.ep-size=4", "prefill role's EP would be 4"),
        ("roles.decode.args.moe-a2a-backend=none", "decode role's EP would be 1"),
        ("roles.decode.workers=2", "decode role's workers would be 2"),
        ("roles.decode.args.enable-dp-attention=true", "DP attention would be true"),
    ):
        with pytest.raises(CompileError, match=words):
            bound(tmp_path, overrides=[assignment])


def test_sweep_in_a_rows_recipe_is_refused_even_where_it_hides_a_size(tmp_path):
    recipe = {"sweep": {"tp": [4, 8]}, "roles": {"agg": {"args": {"tensor-parallel-size": "{tp}"}}}}
    (error,) = errors(project(tmp_path, recipe=recipe))
    assert (error.rule, "--vary PATH=A,B,C" in error.fix) == ("row-sweep", True)


@pytest.mark.parametrize("method", ["fp8", "w8a8_fp8", "modelopt"])
def test_override_may_choose_a_quantization_that_fits_the_precision(bind, method):
    recipe = bind(f"roles.agg.args.quantization={method}").recipe
    assert recipe["roles"]["agg"]["args"]["quantization"] == method


def test_override_cannot_change_kv_offloading_or_the_routers_version(tmp_path):
    entry = {"router": {"name": "dynamo-router", "version": "1.3.1"}}
    recipe = {"dynamo": {"source": {"pypi": "1.3.1"}}}
    project(tmp_path, entry=entry, row={"worker": {}, "kv-offloading": "none"}, recipe=recipe)
    assert bound(tmp_path, overrides=["roles.agg.args.enable-hierarchical-cache=false"]).recipe
    for assignment, words in (
        ("roles.agg.args.enable-hierarchical-cache=true", "KV offloading would be on"),
        ("dynamo.source.pypi=1.4.2", "Dynamo would be 1.4.2"),
        ("dynamo.install=false", "Dynamo would be another build"),
    ):
        with pytest.raises(CompileError, match=words):
            bound(tmp_path, overrides=[assignment])
