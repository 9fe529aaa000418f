"""`explain` and `graph`."""

import pytest
import yaml

from support import bound, infx, project

POINT = "demo/agentx-tp8-hicache-c4"


@pytest.fixture
def root(tmp_path):
    return project(
        tmp_path,
        row={"worker": {}, "kv-offloading": "dram", "kv-offload-backend": {"name": "hicache"}, "power": True}
        | {"conc-list": [4, 8], "srt-recipe": "recipe.yaml:zip_override_z[1]"},
        cluster={"lanes": [{"power": [{"agentx": True, "require": True}]}]},
        files={
            "fragments/common.yaml": "roles: {agg: {args: {memory: 0.9, gone: 1}}}\n",
            "fragments/engine.yaml": "fragments: [common]\nengine: sglang\n",
            "recipes/demo/recipe.yaml": """
                schema: 2
                base:
                  fragments: [engine, common]
                  name: demo
                  resources: {}
                  roles:
                    agg:
                      nodes: 1
                      workers: 1
                      args:
                        memory: 0.8
                        radix_cache: false
                        graphs: [1, 2]
                        running: ${{ point.conc * 2 }}
                        host: "@dram.total-gb"
                zip_override_z:
                  roles: {agg: {args: {memory: [0.7, 0.85], gone: null}}}
            """,
        },
    )


@pytest.mark.parametrize(
    "path",
    [
        *(f"roles.agg.args.{key}" for key in ("memory", "radix_cache", "graphs", "running", "host", "gone")),
        "model.container",
        "benchmark.env.REQUIRE_POWER",
        "telemetry",
    ],
)
def test_explain_a_value(root, snapshot, path):
    assert str(infx(root, "explain", POINT, path)) == snapshot


def test_annotated_recipe_is_still_the_recipe(root, snapshot):
    text = infx(root, "explain", POINT).out
    assert yaml.safe_load(text) == bound(root).recipe
    assert text == snapshot


def test_part_of_an_id_is_enough(root):
    assert infx(root, "explain", "hicache-c4") == infx(root, "explain", POINT)


@pytest.mark.parametrize("typed", ["dmeo/agentx-tp8-hicache-c4", "demo/agentx-tp8-c4"])
def test_misspelt_id_lists_the_near_ones(root, typed):
    run = infx(root, "explain", typed)
    assert (run.code, POINT in run.err) == (1, True)


@pytest.mark.parametrize("form", ["tree", "dot", "mermaid"])
def test_graph(root, snapshot, form):
    assert infx(root, "graph", "--format", form).out == snapshot


@pytest.mark.parametrize(
    ("file", "reached"),
    [
        ("fragments/common.yaml", 2),
        ("clusters/lab.yaml", 2),
        ("./recipes/demo/recipe.yaml", 2),
        ("fragments/fixed-sequence-multi.yaml", 0),
    ],
)
def test_points_that_a_file_reaches(root, file, reached):
    assert infx(root, "graph", file).out.split() == [POINT, "demo/agentx-tp8-hicache-c8"][:reached]


def test_paths_that_diff_prints_can_be_explained(tmp_path):
    project(tmp_path, recipe={"roles": {"agg": {"args": {"loader": '{"threads": 4}'}}}})
    runs = [
        infx(tmp_path, "explain", "demo/8k1k-tp8-c4", path)
        for path in ("matrix.conc", "roles.agg.args.loader.threads")
    ]
    assert [run.out.split("\n")[0] for run in runs] == ["4 (integer)", '"{\\"threads\\": 4}" (string)']
