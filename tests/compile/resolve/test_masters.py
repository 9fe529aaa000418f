"""Master rows expand into the points that InferenceX gives them."""

import json

import pytest
import yaml

from infx_recipes import CompileError, Project
from support import MASTER, RECIPE, dump, errors, infx, over, project, write

DRAM = {"kv-offloading": "dram", "kv-offload-backend": {"name": "hicache"}}
COMMON = {
    "image": "lmsysorg/sglang:v0.5.15-cu130",
    "model": "acme/Demo",
    "model-prefix": "demo",
    "precision": "fp8",
    "runner": "cluster:lab",
    "spec-decoding": "none",
    "srt-recipe": RECIPE,
}
SIZES = {"tp": 8, "pp": 1, "dcp-size": 1, "pcp-size": 1, "ep": 1, "dp-attn": False}


def matrices(root, **parts):
    return [point.matrix for point in Project.open(project(root, **parts)).points()]


def test_single_node_fixed_point(tmp_path):
    lengths = {"isl": 8192, "osl": 1024, "max-model-len": 9472}
    own = {"framework": "sglang", "conc": 4, "exp-name": "demo_8k1k", "disagg": False, "run-eval": False}
    assert matrices(tmp_path) == [COMMON | SIZES | lengths | own]


def test_aggregated_agentx_row_becomes_a_pair_of_workers_for_each_concurrency(tmp_path):
    row = DRAM | {"worker": {"num-worker": None, "additional-settings": ["A=1"]}, "conc-list": [2, 8]}
    first, second = matrices(tmp_path, row=row)
    assert first == COMMON | DRAM | {
        "framework": "dynamo-sglang",
        "prefill": SIZES | {"num-worker": 1, "additional-settings": ["A=1"]},
        "decode": SIZES | {"num-worker": 0},
        "conc": [2],
        "total-cpu-dram-gb": 1677,
        "duration": 3600,
        "disagg": False,
        "scenario-type": "agentic-coding",
        "node-count": 1,
        "exp-name": "demo_p1x8_d0x8_conc2_kvdram-hicache",
    }
    assert second["conc"] == [8]


@pytest.mark.parametrize(("end", "expected"), [(32, [4, 8, 16, 32]), (20, [4, 8, 16, 20]), (4, [4])])
def test_range_doubles_and_stops_at_its_end(tmp_path, end, expected):
    row = {"prefill": {}, "conc-list": None, "conc-start": 4, "conc-end": end}
    assert [each["conc"] for each in matrices(tmp_path, row=row)] == [expected]


def test_list_keeps_order_and_repeats_and_beats_half_a_range(tmp_path):
    found = matrices(tmp_path, row={"conc-list": [8, 2, 8], "conc-start": 1})
    assert [each["conc"] for each in found] == [8, 2, 8]


@pytest.mark.parametrize(("mib", "tp", "expected"), [(2_000_000, 4, 838), (3_000_000, 8, 2399)])
def test_dram_budget(tmp_path, mib, tp, expected):
    (point,) = matrices(tmp_path, row=DRAM | {"tp": tp}, cluster={"available-cpu-dram-mib": mib})
    assert point["total-cpu-dram-gb"] == expected


@pytest.mark.parametrize(
    ("parts", "expected"),
    [
        ({"scenario": {"isl": 1024, "osl": 8192}}, "demo_1024_8192"),
        ({"row": {"kv-offloading": "none", "spec-decoding": "mtp"}}, "demo_tp8_conc4_kvnone_spec-mtp"),
        (
            {
                "row": {
                    "kv-offloading": "none",
                    "prefill": {"num-worker": 2, "tp": 4, "ep": 4, "dp-attn": True},
                }
            },
            "demo_p2x4ep4dpa_d1x8_conc4",
        ),
        (
            {"row": {"kv-offloading": "none", "prefill": {"tp": 1, "dwdp-size": 4}}},
            "demo_p1x1dwdp4_d1x8_conc4",
        ),
    ],
)
def test_experiment_name(tmp_path, parts, expected):
    assert matrices(tmp_path, **parts)[0]["exp-name"] == expected


DEDICATED = {"placement": {"node": "dedicated"}}


@pytest.mark.parametrize(
    ("recipe", "expected"),
    [
        ({"roles": {"decode": {"nodes": 3}}}, 4),
        ({"roles": {"decode": {"nodes": "colocate"}}}, 1),
        ({"roles": {"decode": {"nodes": "${{ point.decode.num_worker * 5 }}"}}}, 6),
        ({"frontend": DEDICATED, "benchmark": DEDICATED}, 3),
        ({"frontend": DEDICATED, "benchmark": DEDICATED | {"colocate_with_frontend": False}}, 4),
        ({"services": [{"name": "a", "nodes": 2}, {"name": "b", "nodes": 9, "enabled": False}]}, 4),
    ],
)
def test_node_count_is_read_from_a_schema_2_recipe(tmp_path, recipe, expected):
    assert matrices(tmp_path, row={"prefill": {}}, recipe=recipe)[0]["node-count"] == expected


@pytest.mark.parametrize(("settings", "expected"), [([], 3), (["PREFILL_NODES=5"], 6)])
def test_node_count_is_estimated_for_the_older_layout(tmp_path, settings, expected):
    row = {"prefill": {"num-worker": 3, "tp": 4, "additional-settings": settings}}
    assert matrices(tmp_path, row=row, recipe={"schema": None})[0]["node-count"] == expected


@pytest.mark.parametrize(
    ("parts", "message"),
    [
        ({"row": {"conc-start": 1, "conc-end": 2}}, "conc-list or a range, not both"),
        ({"row": {"conc-list": []}}, "needs conc-list"),
        ({"row": {"conc-list": None, "conc-start": 8, "conc-end": 4}}, "conc-start is above conc-end"),
        ({"row": {"conc-list": [0]}}, "an integer above 0"),
        ({"row": {"dcp-size": 3}}, "multiple of dcp-size"),
        ({"row": {"pp": True}}, "an integer above 0"),
        ({"row": {"num-nodes": 1}}, "unknown key num-nodes"),
        ({"row": {"power": True}}, "unknown key power"),
        ({"row": {"kv-offloading": "none", "power": True}}, "false on a single-node row"),
        ({"row": {"worker": {}, "power": "true"}}, "power must be true or false"),
        ({"row": {"worker": {}, "pp": 2}}, "unknown key pp"),
        ({"row": {"worker": {}, "num-nodes": None}}, "num-nodes is missing"),
        ({"row": {"worker": {"ep": None}}}, "worker.ep is missing"),
        ({"row": {"prefill": {}, "num-nodes": 2}}, "not num-nodes"),
        ({"row": {"prefill": {"hardware": "b200"}}}, "hardware goes on both"),
        ({"row": {"prefill": {"dwdp-size": 2}}}, "dwdp-size above 1"),
        ({"row": {"prefill": {}, "kv-p2p-transfer": "mooncake"}}, "on the entry or on its rows"),
        ({"row": {"prefill": {}}, "entry": {"kv-p2p-transfer": None}}, "needs kv-p2p-transfer"),
        ({"row": {"router": {"name": "r", "version": 0.3}}}, "a version string"),
        ({"row": {"router": {"name": "r", "version": "image:x"}}}, "does not start with image:"),
        ({"row": {"kv-offloading": "dram"}}, "needs kv-offload-backend"),
        ({"row": DRAM | {"kv-offloading": "none"}}, "needs kv-offloading: dram"),
        ({"row": DRAM, "scenario": {"dram-utilization": None}}, "needs dram-utilization"),
        ({"row": DRAM | {"tp": 16}}, "a node has 8"),
        ({"row": DRAM | {"worker": {"tp": 12}}}, "tile nodes of 8"),
        ({"row": DRAM, "cluster": {"available-cpu-dram-mib": None}}, "no available-cpu-dram-mib"),
        ({"row": {"kv-offloading": "none"}, "entry": {"runner": "h200"}}, "needs a cluster: label"),
        ({"row": {"srt-recipe": None}}, "srt-recipe is missing"),
        ({"row": {"srt-recipe": "../demo/recipe.yaml"}}, "a relative path"),
        ({"row": {"srt-recipe": "recipe.yaml:zip_override_x"}}, "zip_override_NAME[INDEX]"),
        ({"row": {"srt-recipe": "recipe.yaml:base"}}, "has no base"),
        ({"row": {"worker": {}, "eval-srt-recipe": "gone.yaml"}}, "gone.yaml does not exist"),
        ({"row": {"worker": {"additional-settings": ["EVAL_CONFIG_FILE=x"]}}}, "with eval-srt-recipe"),
        ({"row": {"worker": {}, "cpu-power": True}}, "needs power: true"),
        ({"row": {"worker": {}}, "scenario": {"require-power": True, "isl": 1024}}, "isl 8192"),
        ({"entry": {"disagg": True}}, "needs multinode: true"),
        ({"entry": {"srt-recipe-dir": "demo/"}}, "a relative path"),
        ({"entry": {"srt-recipe-dir": None}}, "srt-recipe-dir is missing"),
        ({"entry": {"scenarios": {"fixed-seq-len": []}}}, "at least one"),
    ],
)
def test_row_that_breaks_a_rule_is_refused_at_its_line(tmp_path, parts, message):
    (error,) = errors(project(tmp_path, **parts))
    assert message in error.message
    assert error.line > 0


def test_edition_1_lists_cpu_power_but_does_not_bind_it(tmp_path):
    (point,) = matrices(tmp_path, row={"gpus-per-worker": 8, "cpu-power": True})
    assert (point["gpus-per-worker"], point["cpu-power"]) == (8, True)
    assert [error.rule for error in errors(tmp_path)] == ["unsupported"]


def copy_entry(root, key):
    text = (root / MASTER).read_text()
    write(root, {f"recipes/{key}-master.yaml": text.replace("demo:", f"{key}:", 1)})
    return root / f"recipes/{key}-master.yaml"


def test_keys_are_selected_in_argument_order_without_repeats(tmp_path):
    for key in ("a1", "b1"):
        copy_entry(project(tmp_path), key)
    assert [p.config_key for p in Project.open(tmp_path).points("demo", "?1", "a*")] == ["demo", "a1", "b1"]


@pytest.mark.parametrize(
    "other",
    [
        "other: {image: x}",
        "other: {image: x, image: y}",
        "other: {}\nother: {}",
        "a/b: {}",
        "other: {scenarios: {fixed-seq-len: [{search-space: [{conc-list: [%s]}]}]}}" % ("1," * 100_001),
    ],
    ids=["schema", "repeated field", "repeated key", "bad key", "too many points"],
)
def test_fault_in_an_entry_that_is_not_selected_stops_nothing(tmp_path, other):
    opened = Project.open(project(tmp_path, files={"recipes/other-master.yaml": other}))
    (point,) = opened.generate(tmp_path / "out", "dem*")
    assert (opened.point(point.id), opened.warnings) == (point, [])
    with pytest.raises(CompileError):
        opened.points()


def test_unreadable_master_stops_a_pattern_but_not_a_key_that_is_found_elsewhere(tmp_path):
    opened = Project.open(project(tmp_path, files={"recipes/other-master.yaml": "other: ["}))
    assert len(opened.points("demo")) == 1
    assert [(warning.severity, warning.rule) for warning in opened.warnings] == [("warning", "yaml")]
    with pytest.raises(CompileError):
        opened.points("dem*")


def test_config_file_replaces_the_masters_and_may_lie_outside(tmp_path):
    root = project(tmp_path / "project")
    copy_entry(root, "other").rename(tmp_path / "mine.yaml")
    run = infx(tmp_path, "-C", "project", "matrix", "--format", "json", "--config-file", "mine.yaml")
    assert [each["config-key"] for each in json.loads(run.out)] == ["other"]


def test_id_survives_a_new_image_model_and_row_order(tmp_path):
    before = [point.id for point in Project.open(project(tmp_path, row={"conc-list": [4, 8]})).points()]
    project(tmp_path, row={"conc-list": [8, 4]}, entry={"image": "other:1", "model": "acme/Other"})
    assert before == ["demo/8k1k-tp8-c4", "demo/8k1k-tp8-c8"]
    assert [point.id for point in Project.open(tmp_path).points()] == before[::-1]


def test_points_with_equal_labels_get_distinct_ids(tmp_path):
    row = {"tp": 8, "conc-list": [4], "srt-recipe": "recipe.yaml"}
    rows = [row, row | {"srt-recipe": "fast.yaml"}, row | {"router": {"name": "r", "version": "1"}}]
    project(tmp_path, scenario={"search-space": rows}, files={"recipes/demo/fast.yaml": "name: fast"})
    ids = [point.id for point in Project.open(tmp_path).points()]
    assert len(set(ids)) == 3
    assert ids[1] == "demo/8k1k-tp8-c4-fast"


def test_inferencex_layout_is_found_under_its_subfolder_and_takes_cluster_overlays(tmp_path):
    native = project(tmp_path / "native", row={"worker": {}, "power": True}, entry={"runner": "h200"})
    files = {
        f"configs/srt-recipes/{path.name}": path.read_text() for path in (native / "fragments").iterdir()
    }
    files["configs/nvidia-master.yaml"] = (native / MASTER).read_text()
    files["benchmarks/multi_node/srt-slurm-recipes/demo/recipe.yaml"] = (native / RECIPE).read_text()
    files["configs/runners.yaml"] = """
        labels: {h200: [r0], "cluster:lab": [r0, r1]}
        clusters: {lab: {gpus-per-node: 8, slurm: {srt-slurm: {power-exporter-port: 9_402}}}}
    """
    files["clusters/lab.yaml"] = "lanes: [{power: [{}]}]"
    write(tmp_path / "repository/inferencex-e2e", files)
    opened = Project.open(tmp_path / "repository")
    result = opened.bind(opened.points()[0])
    assert (result.cluster, result.recipe["telemetry"]["dcgm_exporter"]["port"]) == ("lab", 9402)
    assert result.point.matrix["srt-recipe"] == "benchmarks/multi_node/srt-slurm-recipes/demo/recipe.yaml"


def test_rows_that_differ_only_in_dram_budget_get_distinct_ids(tmp_path):
    rows = [DRAM | {"tp": 8, "conc-list": [4], "srt-recipe": "recipe.yaml"}]
    scenarios = [{"dram-utilization": share, "search-space": rows} for share in (0.8, 0.4)]
    project(tmp_path, row=DRAM)
    write(
        tmp_path,
        {
            MASTER: dump(
                over(
                    yaml.safe_load((tmp_path / MASTER).read_text()),
                    {"demo": {"scenarios": {"agentic-coding": scenarios}}},
                )
            )
        },
    )
    ids = [point.id for point in Project.open(tmp_path).points()]
    assert ids == ["demo/agentx-tp8-hicache-c4-1677gb", "demo/agentx-tp8-hicache-c4-838gb"]


def test_later_rows_count_nodes_by_gpus_per_worker_and_have_no_dram_budget(tmp_path):
    row = DRAM | {
        "prefill": {"num-worker": 3, "gpus-per-worker": 3},
        "decode": {"num-worker": 2, "gpus-per-worker": 16},
    }
    (point,) = matrices(tmp_path, row=row, scenario={"dram-utilization": None})
    assert (point["node-count"], "total-cpu-dram-gb" in point) == (6, False)


def test_bad_row_hides_no_fault_of_the_others(tmp_path):
    row = {"tp": 8, "conc-list": [4], "srt-recipe": "recipe.yaml"}
    rows = [
        row | {"tp": "x"},
        row | {"dcp-size": 3},
        row | {"srt-recipe": "gone.yaml", "conc-list": [8]},
        row,
    ]
    project(tmp_path, scenario={"search-space": rows}, recipe={"model": {"path": "x"}})
    assert [error.rule for error in errors(tmp_path)] == ["schema", "master", "reference", "bound-key"]


def test_runner_takes_the_partition_of_its_label(tmp_path):
    runners = {
        "labels": {"cluster:lab": ["r0", "r1"], "partition:batch": ["r1"], "partition:long": ["r0"]},
        "clusters": {"lab": {"slurm": {"partitions": ["batch", "long"]}}},
    }
    opened = Project.open(project(tmp_path, files={"r.yaml": dump(runners)}), runner_config="r.yaml")
    assert opened.bind(opened.points()[0]).srtslurm()["default_partition"] == "long"
    del runners["labels"]["partition:batch"]
    write(tmp_path, {"r.yaml": dump(runners)})
    assert "runner r1 must be in exactly one" in infx(tmp_path, "generate", "--runner-config", "r.yaml").err


def test_tree_of_the_older_form_gets_one_error(tmp_path):
    row = {"srt-recipe": None, "worker": {"additional-settings": ["CONFIG_FILE=recipes/demo/recipe.yaml"]}}
    copy_entry(project(tmp_path, entry={"srt-recipe-dir": None}, row=row), "other")
    (error,) = errors(tmp_path)
    assert (error.rule, "infx migrate" in error.fix) == ("older-form", True)


def test_unchecked_settings_of_another_entry_stop_nothing(tmp_path):
    other = "other: {scenarios: {fixed-seq-len: [{search-space: [{prefill: {additional-settings: [1]}}]}]}}"
    project(tmp_path, files={"recipes/other-master.yaml": other})
    assert infx(tmp_path, "generate", "--config-key", "demo").code == 0


@pytest.mark.parametrize(
    "broken",
    [
        {"labels": {"new": []}},
        {"labels": {"new": ["r9"]}},
        {"labels": {"cluster:new": ["r9"]}},
        {"clusters": {"new": 1}},
    ],
    ids=str,
)
def test_fault_in_another_label_stops_only_the_whole_project(tmp_path, broken):
    runners = over({"labels": {"cluster:lab": ["r1"]}, "clusters": {"lab": {"gpus-per-node": 8}}}, broken)
    project(tmp_path, files={"r.yaml": dump(runners)})
    generate = ["generate", "--runner-config", "r.yaml"]
    assert infx(tmp_path, *generate, "--config-key", "demo").code == 0
    assert infx(tmp_path, *generate).err.count("error[") == 1
