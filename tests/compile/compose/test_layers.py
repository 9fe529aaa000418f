"""Fragments, bundles and variants."""

import textwrap

import pytest

from infx_recipes import Project
from infx_recipes.files.read import files
from support import RECIPE, bound, errors, infx, project, write

AGGREGATED = {"worker": {}}


def with_fragments(root, names, recipe=None, **fragments):
    texts = {f"fragments/{name}.yaml": text for name, text in fragments.items()}
    return project(root, recipe={"fragments": names} | (recipe or {}), files=texts)


def bundle(root, blocks, selector=None, **parts):
    """The project's recipe as the base of a bundle with these blocks."""
    row = parts.pop("row", AGGREGATED) | ({"srt-recipe": f"recipe.yaml:{selector}"} if selector else {})
    base = (project(root, row=row, **parts) / RECIPE).read_text()
    return write(root, {RECIPE: "base:\n" + textwrap.indent(base, "  ") + textwrap.dedent(blocks)})


def test_layers_go_lane_telemetry_fragments_recipe_variant_fragments_variant(tmp_path):
    def says(value):
        return f"setup_script: {value}"

    shared = {"fragments/named.yaml": says("named"), "fragments/late.yaml": says("late")}
    shared["fragments/fixed-sequence-multi.yaml"] = says("lane") + "\nbenchmark: {type: custom}"
    shared["fragments/telemetry-dcgm.yaml"] = (
        says("power") + "\ntelemetry: {dcgm_exporter: {container_image: x}}"
    )
    recipe = {"fragments": ["named"], "setup_script": "base"}
    blocks = "override_x: {fragments: [late], setup_script: variant}"
    result = bound(
        bundle(tmp_path, blocks, "override_x", row=AGGREGATED | {"power": True}, recipe=recipe, files=shared)
    )
    origin = result.origin("setup_script")
    assert [each.value for each in (origin, *origin.replaced)] == [
        "variant",
        "late",
        "base",
        "named",
        "power",
        "lane",
    ]
    assert (origin.layer, origin.replaced[0].layer, origin.replaced[1].layer) == (
        "override_x",
        "fragment",
        "base",
    )
    assert "fragments" not in result.recipe


def test_diamond_applies_shared_fragment_once(tmp_path):
    # recipe -> left -> shared <- right <- recipe. Applied again under right, shared would undo left.
    with_fragments(
        tmp_path,
        ["left", "right"],
        shared="environment: {A: shared, B: shared}",
        left="{fragments: [shared], environment: {A: left}}",
        right="{fragments: [shared], environment: {B: right}}",
    )
    result = bound(tmp_path)
    assert result.recipe["environment"] == {"A": "left", "B": "right"}
    assert [each.file for each in result.origin("environment.A").replaced] == ["fragments/shared.yaml"]


@pytest.mark.parametrize("names", [["a", "b"], ["b", "a"]])
def test_list_order_never_decides(tmp_path, names):
    with_fragments(tmp_path, names, a="{fragments: [b], setup_script: a}", b="setup_script: b")
    assert bound(tmp_path).recipe["setup_script"] == "a"


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("{max_attempts: 1}", "{max_attempts: 2}"),
        ("{max_attempts: 1}", "{max_attempts: 1.0}"),
        ("null", "{}"),
    ],
)
def test_unordered_siblings_conflict(tmp_path, one, other):
    with_fragments(tmp_path, ["a", "b"], a=f"health_check: {one}", b=f"health_check: {other}")
    (error,) = errors(tmp_path)
    assert (error.rule, error.file, error.related[0].file) == (
        "fragment-conflict",
        "fragments/a.yaml",
        "fragments/b.yaml",
    )


def test_siblings_may_agree_or_be_overruled(tmp_path):
    fragments = {"a": "environment: {X: a, Y: same}", "b": "environment: {X: b, Y: same}"}
    with_fragments(tmp_path, ["a", "b"], {"environment": {"X": "recipe"}}, **fragments)
    assert bound(tmp_path).recipe["environment"] == {"X": "recipe", "Y": "same"}
    with_fragments(tmp_path, ["both"], both="{fragments: [a, b], environment: {X: both}}", **fragments)
    assert bound(tmp_path).recipe["environment"]["X"] == "both"


def test_selected_variant_settles_a_conflict_only_for_itself(tmp_path):
    shared = {"fragments/a.yaml": "setup_script: a", "fragments/b.yaml": "setup_script: b"}
    blocks = "override_x: {setup_script: x}\noverride_y: {}"
    assert not errors(bundle(tmp_path, blocks, "override_x", recipe={"fragments": ["a", "b"]}, files=shared))
    assert errors(bundle(tmp_path, blocks, "override_y", recipe={"fragments": ["a", "b"]}, files=shared))


def test_null_replaces_in_a_recipe_but_deletes_in_a_variant(tmp_path):
    shared = {"fragments/a.yaml": "{setup_script: a, slurm: {account: a}}"}
    bundle(
        tmp_path,
        "  setup_script: null\noverride_x: {slurm: null}",
        "override_x",
        recipe={"fragments": ["a"]},
        files=shared,
    )
    recipe = bound(tmp_path).recipe
    assert (recipe["setup_script"], "slurm" in recipe) == (None, False)


ZIP = """
  setup_script: null
zip_override_z:
  name: discarded
  roles: {agg: {args: {size: [1, 2], graphs: [[4, 8]], served-model-name: [a, null]}}}
  slurm: [{account: a, partition: null}]
override_x: {}
"""


def test_zip_slices_lists_and_strips_every_null(tmp_path):
    recipe = bound(bundle(tmp_path, ZIP, "zip_override_z[1]")).recipe
    assert recipe["roles"]["agg"]["args"] == {"tensor-parallel-size": 8, "size": 2, "graphs": [4, 8]}
    assert (recipe["slurm"], "setup_script" in recipe) == ({"account": "a"}, False)


@pytest.mark.parametrize(
    ("selector", "name"), [("base", "demo"), ("override_x", "demo_x"), ("zip_override_z[0]", "demo_z_0")]
)
def test_variant_names(tmp_path, selector, name):
    assert bound(bundle(tmp_path, ZIP, selector)).recipe["name"] == name


def test_schema_and_fragments_may_stand_beside_base(tmp_path):
    shared = {"fragments/a.yaml": "setup_script: a"}
    recipe = bound(
        bundle(tmp_path, "schema: 2\nfragments: [a]", "base", recipe={"schema": None}, files=shared)
    ).recipe
    assert (recipe["schema"], recipe["setup_script"]) == (2, "a")


def test_single_node_points_find_their_variants(tmp_path):
    blocks = """
        zip_override_tp8: {benchmark: {env: {CONC: ["4", "8"]}}}
        override_tp4: {roles: {agg: {gpus: 4, args: {tensor-parallel-size: 4}}}}
        override_dep8: {roles: {agg: {args: {dp_size: 8, ep: 8, enable-dp-attention: true}}}}
        override_mtp: {roles: {agg: {args: {speculative-algo: EAGLE}}}}
    """
    row = {"tp": 8, "conc-list": [8], "srt-recipe": "recipe.yaml"}
    rows = [row, row | {"tp": 4}, row | {"ep": 8, "dp-attn": True}, row | {"spec-decoding": "draft_model"}]
    opened = Project.open(bundle(tmp_path, blocks, row={}, scenario={"search-space": rows}))
    found = [opened.bind(point).variant for point in opened.points()]
    assert found == ["zip_override_tp8[1]", "override_tp4", "override_dep8", "override_mtp"]


@pytest.mark.parametrize(
    ("framework", "engine", "args"),
    [
        (
            "vllm",
            "vllm",
            {"tensor-parallel-size": 1, "data-parallel-size": 8, "enable-expert-parallel": True},
        ),
        (
            "trt",
            "trtllm",
            {"tensor_parallel_size": 8, "moe_expert_parallel_size": 8, "enable_attention_dp": True},
        ),
        ("atom", "atom", {"enable-expert-parallel": True, "enable-dp-attention": True}),
        ("sglang", "sglang", {"tp-size": 8, "ep-size": 8, "attn-dp-size": 8}),
    ],
)
def test_each_engine_spells_dep8_its_own_way(tmp_path, framework, engine, args):
    recipe = {
        "engine": engine,
        "frontend": {"type": "dynamo"},
        "roles": {"agg": {"args": {"tensor-parallel-size": None} | args}},
    }
    parts = {"entry": {"framework": framework}, "recipe": recipe}
    assert errors(project(tmp_path, row={"ep": 8, "dp-attn": True}, **parts)) == []
    assert [error.rule for error in errors(project(tmp_path, **parts))] == ["variant"]


def test_label_keeps_an_mtp_row_on_a_variant_that_stopped_speculating(tmp_path):
    project(tmp_path, row={"spec-decoding": "mtp"}, recipe={"benchmark": {"env": {"SPEC_DECODING": "mtp"}}})
    assert bound(tmp_path).recipe["benchmark"]["env"]["USE_CHAT_TEMPLATE"] == "false"


def test_dram_reference_in_another_variant_does_not_stop_a_point_without_dram(tmp_path):
    blocks = """
        override_gpu: {benchmark: {env: {KV_OFFLOADING: none}}}
        override_dram: {benchmark: {env: {KV_OFFLOADING: dram}}, environment: {SIZE: "@dram.total-gb"}}
    """
    assert bound(bundle(tmp_path, blocks, row={"kv-offloading": "none"})).variant == "override_gpu"


def test_each_file_is_parsed_once(tmp_path, monkeypatch):
    parsed, parse = [], files.parse
    monkeypatch.setattr(files, "parse", lambda file, *rest: parsed.append(file) or parse(file, *rest))
    project(
        tmp_path, row={"conc-list": [1, 2, 4]}, recipe={"fragments": ["a"]}, files={"fragments/a.yaml": "{}"}
    )
    assert errors(tmp_path) == []
    assert len(parsed) == len(set(parsed)) == 5


def test_recipe_without_a_node_size_takes_the_clusters(tmp_path):
    assert (
        errors(
            project(tmp_path, recipe={"resources": {"gpus_per_node": None}, "roles": {"agg": {"gpus": None}}})
        )
        == []
    )


def test_fault_in_another_cluster_does_not_stop_a_row(tmp_path):
    assert (
        errors(project(tmp_path, entry={"runner": "h200"}, files={"clusters/b.yaml": "labels: [b200]"})) == []
    )


def test_malformed_block_stops_only_the_rows_that_select_it(tmp_path):
    blocks = "override_x: {}\noverride_empty:\nzip_override_z: {name: [a, b], setup_script: [a, b, c]}"
    assert [each.rule for each in bound(bundle(tmp_path, blocks, "override_x")).warnings] == [
        "recipe",
        "recipe",
    ]
    assert len(errors(bundle(tmp_path, blocks, "zip_override_z[0]"))) == 1


def test_variant_labelled_for_dram_does_not_serve_a_fixed_sequence_point(tmp_path):
    project(tmp_path, recipe={"benchmark": {"env": {"KV_OFFLOADING": "dram"}}})
    assert [error.rule for error in errors(tmp_path)] == ["variant"]


def test_missing_fragment_warns_under_an_unselected_variant_and_fails_once_under_a_selected_one(tmp_path):
    for selector, expected in (("override_x", "warning"), ("override_y", "error")):
        run = infx(bundle(tmp_path, "override_x: {}\noverride_y: {fragments: [nope]}", selector), "generate")
        assert [line.split(":")[0] for line in run.err.splitlines() if "[fragment]" in line] == [
            f"{expected}[fragment]"
        ]


def test_recipes_mapping_settles_two_fragments_scalars(tmp_path):
    recipe = {"engine": {"type": "sglang"}}
    with_fragments(tmp_path, ["a", "b"], recipe, a="engine: vllm", b="engine: trtllm")
    assert bound(tmp_path).recipe["engine"] == {"type": "sglang"}
