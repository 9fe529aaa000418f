"""This repository as a project, and the project that `infx init` starts."""

import re
import shutil
from collections import Counter
from pathlib import Path

import pytest
import yaml
from syrupy.extensions.single_file import SingleFileSnapshotExtension, WriteMode

from infx_recipes import CompileError, Project
from support import REPOSITORY, edit, findings, infx, project

PROJECT = Project.open(REPOSITORY)
POINTS = PROJECT.points()

B200 = "dsv4-fp4-b200-sglang-agentic-hicache"
B300 = "dsv4-fp4-b300-sglang-agentic-hicache"
DSR1 = "dsr1-fp8-gb200-dynamo-sglang"
SHARED = "fragments/models/dsv4-sglang-agentic.yaml"
SWITCHES = ["SGLANG_ENABLE_UNIFIED_RADIX_TREE", "SGLANG_OPT_UNIFIED_CACHE_FREE_OUT_OF_WINDOW_SLOTS"]


class RecipeFile(SingleFileSnapshotExtension):
    """Each snapshot is one YAML file."""

    file_extension = "yaml"
    _write_mode = WriteMode.TEXT


def bind(pattern):
    return [PROJECT.bind(point) for point in PROJECT.points(pattern)]


def arguments(bound, role="agg"):
    return bound.recipe["roles"][role]["args"]


def client(bound):
    return bound.recipe["benchmark"]["env"]


@pytest.mark.parametrize("point", POINTS, ids=lambda point: point.id.replace("/", "--"))
def test_recipe(point, snapshot):
    assert PROJECT.bind(point).to_yaml() == snapshot.use_extension(RecipeFile)


def test_check_finds_no_error_or_warning():
    assert [each for each in findings(REPOSITORY) if each["severity"] != "note"] == []


def test_every_point_gives_a_job_without_warnings():
    for bound in bind("*"):
        served = bound.srtslurm()["model_paths"]
        assert list(served) == [bound.recipe["model"]["path"]], bound.point.id
        assert bound.warnings == [], bound.point.id


# The entries


@pytest.mark.parametrize("key", [B200, B300])
def test_twins_take_their_cache_switches_from_one_fragment(key):
    for bound in bind(key):
        assert bound.recipe["model"]["container"] == "lmsysorg/sglang:nightly-dev-cu13-20260707-b4155233"
        for name in SWITCHES:
            origin = bound.origin(f"roles.agg.env.{name}")
            assert (origin.value, origin.file) == ("1", SHARED)


def test_editing_the_shared_fragment_changes_the_twins_and_nothing_else(tmp_path):
    for folder in ("recipes", "fragments", "clusters"):
        shutil.copytree(REPOSITORY / folder, tmp_path / folder)
    edit(tmp_path / SHARED, f'{SWITCHES[0]}: "1"', f'{SWITCHES[0]}: "0"')
    edited = Project.open(tmp_path)
    changed = [
        old.id
        for old, new in zip(POINTS, edited.points(), strict=True)
        if PROJECT.bind(old).recipe != edited.bind(new).recipe
    ]
    assert changed == [point.id for point in PROJECT.points(B200, B300)]


def test_fragment_reached_by_two_paths_is_applied_once():
    for name in (SHARED, "fragments/engines/sglang-single-node.yaml"):
        assert yaml.safe_load((REPOSITORY / name).read_text())["fragments"] == ["engines/sglang-agg"]
    origin = bind(B200)[0].origin("roles.agg.args.watchdog-timeout")
    assert (origin.file, origin.replaced) == ("fragments/engines/sglang-agg.yaml", ())


def test_b300_rows_find_their_variants():
    found = {}
    for bound in bind(B300):
        args = arguments(bound)
        assert args["mem-fraction-static"] == 0.90
        shape = bound.point.id.removeprefix(f"{B300}/agentx-").rpartition("-c")[0]
        found.setdefault(shape, set()).add(
            (
                args["tensor-parallel-size"],
                args.get("enable-hierarchical-cache", False),
                args["cuda-graph-max-bs-decode"] if args.get("enable-dp-attention") else None,
            )
        )
    assert found == {
        "tp4": {(4, False, None)},
        "tp8": {(8, False, None)},
        "dep4": {(4, False, 128)},
        "dep4-hicache": {(4, True, 128)},
        "dep8": {(8, False, 544)},
    }


@pytest.mark.parametrize(
    ("key", "algorithm", "template"),
    [("dsv4-fp8-h200-sglang", None, "false"), ("dsv4-fp8-h200-sglang-mtp", "EAGLE", "true")],
)
def test_h200_leaves_room_for_a_kv_cache_with_and_without_mtp(key, algorithm, template):
    for bound in bind(key):
        model = bound.recipe["model"]
        assert (model["path"], model["precision"]) == ("hf:deepseek-ai/DeepSeek-V4-Pro", "fp8")
        assert bound.recipe["roles"]["agg"]["gpus"] == 8
        assert arguments(bound)["mem-fraction-static"] == 0.94
        assert arguments(bound).get("speculative-algorithm") == algorithm
        assert client(bound)["USE_CHAT_TEMPLATE"] == template


@pytest.mark.parametrize(("index", "concurrencies", "batch"), [(0, [4, 8], 2), (1, [16], 4)])
def test_low_latency_rows_take_their_slice_of_the_zip(index, concurrencies, batch):
    bound = bind(DSR1)[index]
    roles = bound.recipe["roles"]
    assert bound.variant == f"zip_override_lowlat[{index}]"
    assert list(bound.point.concurrencies) == concurrencies
    assert roles["prefill"]["nodes"] + roles["decode"]["nodes"] == bound.point.read("node-count") == 16
    assert (roles["decode"]["workers"], arguments(bound, "decode")["tensor-parallel-size"]) == (7, 8)
    assert arguments(bound, "decode")["max-running-requests"] == batch
    assert "telemetry" not in bound.recipe


def test_fixed_sequence_power_row_gets_telemetry_and_no_agentx_variables():
    bound = bind(DSR1)[2]
    assert bound.recipe["telemetry"]["enabled"] is True
    assert bound.recipe["telemetry"]["dcgm_exporter"]["port"] == 9401
    assert bound.recipe["benchmark"]["concurrencies"] == [128, 256]
    assert client(bound) == {"TOKENIZER": "/model", "ISL": "8192", "OSL": "1024"}


@pytest.mark.parametrize(
    ("gpu", "port", "adapters"),
    [("gb200", 9401, "mlx5_0,mlx5_1,mlx5_2,mlx5_3"), ("gb300", 19401, "mlx5_0,mlx5_1,mlx5_4,mlx5_5")],
)
def test_kimi_requires_power_and_takes_its_clusters_facts(gpu, port, adapters):
    for bound in bind(f"kimik3-fp4-{gpu}-*"):
        assert client(bound)["REQUIRE_POWER"] == client(bound)["ENABLE_AGENTX_POWER"] == "1"
        assert bound.recipe["telemetry"]["dcgm_exporter"]["port"] == port
        store = bound.recipe["services"][0]["options"]["store_config"]
        assert store["device_name"] == adapters
        assert store["global_segment_size"] == 450 * 10**9 // 4  # half of 860,160 MiB, over 4 GPUs


def test_qwen_speculates_with_no_forced_acceptance():
    for bound in bind("qwen3.8-*-gb300-*"):
        assert bound.point.agentic
        assert bound.point.read("spec-decoding") == "mtp"
        assert arguments(bound, "decode")["speculative-algorithm"] == "NEXTN"
        assert "SGLANG_SIMULATE" not in bound.to_yaml()


def test_aggregated_worker_on_two_nodes_is_a_multinode_job():
    for bound in bind("dsv4-fp4-gb300-dynamo-sglang-agentic-agg"):
        assert list(bound.recipe["roles"]) == ["agg"]
        assert bound.recipe["roles"]["agg"]["nodes"] == bound.point.read("node-count") == 2
        assert arguments(bound)["tensor-parallel-size"] == 8
        assert (client(bound)["IS_MULTINODE"], client(bound)["REQUIRE_POWER"]) == ("true", "0")


def test_vllm_dep4_prefill_is_counted_as_four_gpus():
    for bound in bind("dsv4-fp4-gb300-dynamo-vllm-agentic"):
        prefill = arguments(bound, "prefill")
        assert [role["workers"] for role in bound.recipe["roles"].values()] == [1, 4]
        assert (prefill["tensor-parallel-size"], prefill["data-parallel-size"]) == (1, 4)
        assert prefill["enable-expert-parallel"] is True
        assert bound.point.read("prefill")["tp"] == 4
        assert bound.point.read("node-count") == 9


def test_trtllm_batch_limit_is_per_rank_under_attention_dp():
    found = [
        (arguments(each)["enable_attention_dp"], arguments(each)["max_batch_size"]) for each in bind("*-trt")
    ]
    assert found == [(False, 4), (False, 16), (True, 32)]


def test_atom_is_bound_for_amd_gpus():
    for bound in bind("*-atom"):
        assert (bound.recipe["engine"], bound.cluster) == ("atom", "mi355x-amds")
        assert bound.srtslurm()["visible_devices_env"] == "ROCR_VISIBLE_DEVICES"


def test_tilert_client_reads_the_tokenizer_of_the_staged_checkpoint():
    [bound] = bind("*-tilert")
    settings = bound.srtslurm()
    assert client(bound)["TOKENIZER"] == "/model"
    assert settings["model_paths"] == {"hf:zai-org/GLM-5.2-FP8": "/path/to/models/GLM-5.2-FP8"}
    assert settings["default_mounts"]["/path/to/models"] == "/models"
    assert bound.recipe["roles"]["prefill"]["container"] in settings["containers"]


# The cluster files


def job(root, cluster, words, *, model="acme/Demo", conc=4, power=False):
    """Bind a row on one of the repository's clusters.

    `words` is the model prefix, the precision, the framework, and any of agentx, single, mtp and draft_model.
    """
    prefix, precision, framework, *traits = words.split()
    engine = "trtllm" if framework.endswith("trt") else framework.removeprefix("dynamo-")
    row = {"conc-list": [conc]} | ({} if "single" in traits else {"worker": {"tp": 8}, "power": power})
    row |= {"kv-offloading": "none"} if "agentx" in traits else {}
    row["spec-decoding"] = next((each for each in traits if each in ("mtp", "draft_model")), "none")
    entry = {"model": model, "model-prefix": prefix, "precision": precision, "framework": framework}
    project(root, entry=entry, row=row, recipe={"engine": engine, "frontend": {"type": "dynamo"}})
    shutil.copy(REPOSITORY / "clusters" / f"{cluster}.yaml", root / "clusters" / "lab.yaml")
    opened = Project.open(root)
    return opened.bind(opened.points()[0])


@pytest.mark.parametrize(
    ("cluster", "words", "port", "enable", "require"),
    [
        ("gb200-nv", "glm5.2 fp4 dynamo-sglang agentx", 9401, "1", "0"),
        ("gb200-nv", "kimik3 fp4 dynamo-vllm agentx", 9401, "1", "1"),
        ("gb200-nv", "any fp8 dynamo-sglang", 9401, None, None),
        ("gb300-nv", "kimik3 fp4 dynamo-vllm agentx", 19401, "1", "1"),
        ("gb300-nv", "any fp8 dynamo-sglang", 19401, None, None),
        ("gb300-nv", "any fp8 dynamo-sglang agentx", 19401, "0", "0"),
        ("gb300-nv", "dsv4 fp4 dynamo-sglang agentx", 19401, "0", "0"),
        ("b300-dsxe", "dsv4 fp4 dynamo-sglang", 9401, None, None),
        ("b300-dsxe", "dsv4 fp4 dynamo-vllm", 9401, None, None),
        ("b200-nscale", "kimik3 fp4 dynamo-vllm agentx", 9401, "1", "0"),
        ("b200-nscale", "dsv4 fp4 dynamo-sglang", 9401, None, None),
        ("b200-nscale", "dsv4 fp4 dynamo-sglang mtp", 9401, None, None),
        ("b200-nscale", "dsv4 fp4 dynamo-vllm", 9401, None, None),
        ("b200-nscale", "qwen3.5 fp8 dynamo-sglang agentx", 9401, "1", "0"),
        ("h200-dgxc", "kimik3 fp4 vllm agentx", 9401, "1", "0"),
        ("h200-dgxc", "glm5.2 fp8 dynamo-sglang agentx", 9401, "1", "0"),
        ("h200-dgxc", "dsv4 fp8 dynamo-sglang agentx", 9401, "1", "0"),
    ],
)
def test_cluster_allows_power(tmp_path, cluster, words, port, enable, require):
    bound = job(tmp_path, cluster, words, power=True)
    assert bound.recipe["telemetry"]["dcgm_exporter"]["port"] == port
    assert (client(bound).get("ENABLE_AGENTX_POWER"), client(bound).get("REQUIRE_POWER")) == (enable, require)


@pytest.mark.parametrize(
    ("cluster", "words"),
    [
        ("gb200-nv", "dsv4 fp4 dynamo-sglang agentx"),
        ("gb200-nv", "kimik3 fp4 dynamo-vllm"),
        ("gb300-nv", "dsv4 fp4 dynamo-trt agentx"),
        ("b300-dsxe", "dsv4 fp4 dynamo-vllm agentx"),
        ("b200-nscale", "dsv4 fp4 dynamo-sglang draft_model"),
        ("b200-nscale", "glm5.2 fp4 dynamo-sglang agentx mtp"),
        ("b200-nscale", "qwen3.5 fp8 dynamo-sglang"),
        ("h200-dgxc", "kimik3 fp4 dynamo-vllm agentx"),
        ("h200-dgxc", "dsv4 fp8 dynamo-sglang"),
        ("h100-dgxc", "dsr1 fp8 dynamo-sglang"),
        ("mi355x-amds", "dsr1 fp8 dynamo-sglang"),
    ],
)
def test_cluster_refuses_power(tmp_path, cluster, words):
    with pytest.raises(CompileError) as raised:
        job(tmp_path, cluster, words, power=True)
    assert {each.rule for each in raised.value.diagnostics} == {"power"}


@pytest.mark.parametrize("path", sorted(REPOSITORY.glob("clusters/*.yaml")), ids=lambda path: path.stem)
def test_cluster_gives_the_agentx_client_its_folders(tmp_path, path):
    bound = job(tmp_path, path.stem, "any fp8 dynamo-sglang agentx")
    amd = path.stem == "mi355x-amds"
    caches = ["/aiperf_mmap_cache", "/hf_hub_cache/hub" if amd else "/hf_hub_cache"]
    assert client(bound)["RESULT_DIR"] == ("/infmax-workspace/LOGS/agentic" if amd else "/logs/agentic")
    assert [client(bound)["AIPERF_DATASET_MMAP_CACHE_DIR"], client(bound)["HF_HUB_CACHE"]] == caches
    assert sorted(bound.srtslurm()["default_mounts"].values()) == caches


@pytest.mark.parametrize(
    ("cluster", "words", "conc", "limit"),
    [
        ("gb300-nv", "dsv4 fp4 dynamo-sglang agentx", 4, "8:00:00"),
        ("gb300-nv", "dsv4 fp4 dynamo-trt agentx", 4, "8:00:00"),
        ("gb300-nv", "dsv4 fp4 dynamo-vllm agentx", 4, "4:00:00"),
        ("gb300-nv", "dsv4 fp4 dynamo-sglang", 4, "4:00:00"),
        ("h200-dgxc", "dsv4 fp8 dynamo-sglang agentx", 4, "8:00:00"),
        ("h200-dgxc", "dsv4 fp8 dynamo-trt agentx", 4, "4:00:00"),
        ("h200-dgxc", "dsv41flash fp8 sglang agentx single", 64, "24:00:00"),
        ("h200-dgxc", "dsv41flash fp8 sglang agentx single", 63, "480"),
        ("h200-dgxc", "dsv41flash fp8 sglang single", 64, "480"),
        ("mi355x-amds", "dsr1 fp8 dynamo-sglang", 4, "01:00:00"),
        ("h100-dgxc", "dsr1 fp8 dynamo-sglang", 4, "480"),
    ],
)
def test_cluster_sets_the_time_limit(tmp_path, cluster, words, conc, limit):
    assert job(tmp_path, cluster, words, conc=conc).srtslurm()["default_time_limit"] == limit


@pytest.mark.parametrize(
    ("cluster", "words", "model", "path"),
    [
        ("b300-dsxe", "dsv4 fp4 vllm", "DeepSeek-V4-Pro-0813", "scratch/DeepSeek-V4-Pro-0813"),
        ("b300-dsxe", "dsv4 fp4 dynamo-vllm", "DeepSeek-V4-Pro-0813", "models/DeepSeek-V4-Pro-0813"),
        ("gb200-nv", "dsr1 fp4 dynamo-sglang", "Any", "models/deepseek-r1-0528-fp4-v2"),
        ("gb200-nv", "dsr1 fp8 dynamo-sglang", "Any", "models/deepseek-r1-0528"),
        ("gb200-nv", "dsv4 fp4 dynamo-vllm", "Any", "models/DeepSeek-V4-Pro"),
        ("h200-dgxc", "glm5.2 fp8 dynamo-sglang", "GLM-5.2-FP8", "models/GLM-5.2-FP8"),
        ("h200-dgxc", "glm5.2 fp8 dynamo-sglang agentx", "GLM-5.2-FP8", None),
    ],
)
def test_cluster_chooses_the_checkpoint(tmp_path, cluster, words, model, path):
    served = job(tmp_path, cluster, words, model=f"acme/{model}").srtslurm().get("model_paths")
    assert served == (path and {f"hf:acme/{model}": f"/path/to/{path}"})


@pytest.mark.parametrize(
    ("words", "model", "volume"),
    [
        ("m3 fp4 sglang agentx single", "amd/MiniMax-M3-MXFP4", "shared-hf-hub-cache"),
        ("m3 fp4 sglang single", "amd/MiniMax-M3-MXFP4", "hf-hub-cache"),
        ("dsv4 fp4 vllm agentx single", "deepseek-ai/DeepSeek-V4-Pro", "shared-hf-hub-cache"),
        ("dsv4 fp4 sglang agentx single", "deepseek-ai/DeepSeek-V4-Pro", "hf-hub-cache"),
    ],
)
def test_mi355x_chooses_the_single_node_hub_cache(tmp_path, words, model, volume):
    mounts = job(tmp_path, "mi355x-amds", words, model=model).srtslurm()["default_mounts"]
    assert [Path(host).name for host, target in mounts.items() if target == "/mnt/hf_hub_cache/"] == [volume]


@pytest.mark.parametrize(("prefix", "mounted"), [("glm5.2", True), ("dsv4", False)])
def test_gb200_mounts_dynamo_wheels_for_glm_alone(tmp_path, prefix, mounted):
    mounts = job(tmp_path, "gb200-nv", f"{prefix} fp4 dynamo-sglang agentx").srtslurm()["default_mounts"]
    assert ("/configs/dynamo-wheels" in mounts.values()) == mounted


# infx init


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_new_project_generates_checks_and_binds_cleanly(tmp_path):
    demo = tmp_path / "demo"
    assert infx(tmp_path, "init", "demo").code == 0
    run = infx(tmp_path, "-C", "demo", "generate")
    assert (run.code, run.err) == (0, "")
    assert [each for each in findings(demo) if each["severity"] != "note"] == []

    points = Project.open(demo).points()
    assert [point.multinode for point in points] == [False, False, False, True]
    for point in points:
        run = infx(demo, "bind", point.id, "--output-dir", "job")
        assert (run.code, run.err) == (0, "")
        assert (demo / "job/recipe.yaml").read_text() == (demo / f"generated/{point.id}.yaml").read_text()


def test_init_twice_changes_nothing(tmp_path):
    infx(tmp_path, "init", ".")
    before = contents(tmp_path)
    assert infx(tmp_path, "init", ".").code == 0
    assert contents(tmp_path) == before


def test_init_refuses_to_replace_an_edited_file_and_writes_nothing(tmp_path):
    infx(tmp_path, "init", ".")
    edit(tmp_path / "clusters/my-cluster.yaml", "my-account", "physics")
    (tmp_path / "infx.yaml").unlink()
    before = contents(tmp_path)
    run = infx(tmp_path, "init", ".")
    assert run.code == 1
    assert "clusters/my-cluster.yaml already exists" in run.err
    assert contents(tmp_path) == before


def test_shipped_telemetry_suits_a_recipe_of_the_older_layout(tmp_path):
    older = {
        "schema": None,
        "engine": None,
        "roles": None,
        "resources": {"agg_nodes": 1, "agg_workers": 1},
        "benchmark": {"type": "sa-bench"},
    }
    name = "fragments/telemetry-dcgm.yaml"
    row = {"worker": {"tp": 8}, "power": True}
    opened = Project.open(
        project(tmp_path, row=row, recipe=older, files={name: (REPOSITORY / name).read_text()})
    )
    telemetry = opened.bind(opened.points()[0]).recipe["telemetry"]
    assert (telemetry["enabled"], telemetry["required"]) == (True, True)


def test_each_class_name_is_used_once():
    texts = (path.read_text() for path in (REPOSITORY / "compiler").rglob("*.py"))
    names = Counter(name for text in texts for name in re.findall(r"^class (\w+)", text, re.MULTILINE))
    assert [name for name, count in names.items() if count > 1] == []
