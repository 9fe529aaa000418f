"""`infx add`, and `infx init --srtslurm`: from someone's files to a job's folder."""

import shutil
import stat

import pytest
import yaml
from click.testing import CliRunner

from infx_recipes import Project
from infx_recipes.cli import cli
from infx_recipes.rewrite.add.derive import short_name
from support import CORPUS, contents, edit, needs_corpus, write

SINGLE = """\
# Tuned for short prompts.
name: one
model:
  path: hf:acme/Demo-8B  # the public one
  container: lmsysorg/sglang:v0.5.15-cu130
  precision: fp8
resources: {gpu_type: h200, gpus_per_node: 8, agg_nodes: 1, agg_workers: 1, gpus_per_agg: 4}
frontend: {type: sglang}
backend:
  sglang_config:
    aggregated:
      tp-size: 4  # fits with room
benchmark:
  type: sa-bench
  isl: 1024
  osl: 1024
  concurrencies: 4x8
"""
DISAGG = """\
schema: 2
name: two
model: {path: "hf:acme/Demo-8B", container: "vllm/vllm-openai:v0.22.0", precision: fp8}
resources: {gpu_type: h200, gpus_per_node: 8}
engine: vllm
roles:
  prefill: {nodes: 1, workers: 2, args: {tensor-parallel-size: 4}}
  decode: {nodes: 1, workers: 1, args: {data-parallel-size: 8, enable-expert-parallel: true}}
benchmark: {type: sa-bench, isl: 8192, osl: 1024, concurrencies: [32, 64]}
"""
ALIASED = SINGLE.replace("hf:acme/Demo-8B", "demo").replace("lmsysorg/sglang:v0.5.15-cu130", "engine")
SRTSLURM = """\
cluster: lab
default_account: team  # ours
default_partition: gpu
default_time_limit: "3:00:00"
gpus_per_node: 4
network_interface: ib0
use_exclusive_sbatch_directive: true
use_gpus_per_node_directive: false
use_segment_sbatch_directive: false
srtctl_root: /opt/srt-slurm
output_dir: $SCRATCH/out
default_mounts: {/lustre: /lustre}
default_sbatch_directives: {qos: high}
default_health_check: {max_attempts: 90, interval_seconds: 5}
model_paths: {demo: /models/demo}
containers: {engine: /images/engine.sqsh}
reporting: {s3: {bucket: logs, secret_access_key: made-up}}
"""
MASTER = "recipes/main-master.yaml"
KEY = "demo-fp8-h200-sglang"


@pytest.fixture
def home(tmp_path, monkeypatch):
    """A working directory with a new project in `p`."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("SRTSLURM_CONFIG", raising=False)
    assert infx("init", "p").exit_code == 0
    return tmp_path


def infx(*arguments):
    return CliRunner().invoke(cli, list(arguments), catch_exceptions=False)


def add(*arguments, status=0, runner="h200", project="p"):
    result = infx("-C", project, "add", *arguments, "--runner", runner)
    assert result.exit_code == status, result.output
    return result.output


def load(path):
    return yaml.safe_load(path.read_text())


def rows(root, key, master=MASTER):
    return [
        row for each in load(root / master)[key]["scenarios"]["fixed-seq-len"] for row in each["search-space"]
    ]


def bound(root, key):
    project = Project.open(root)
    return [project.bind(point).recipe for point in project.points(key)]


def settings_of(root, key):
    job = root.parent / "job"
    result = infx("-C", str(root), "bind", Project.open(root).points(key)[0].id, "--output-dir", str(job))
    assert result.exit_code == 0, result.output
    return load(job / "srtslurm.yaml")


def test_one_server_becomes_a_single_node_row_and_keeps_its_comments(home):
    write(home, {"one.yaml": SINGLE})
    add("one.yaml")
    assert rows(home / "p", KEY) == [
        {"conc-list": [4, 8], "tp": 4, "ep": 1, "dp-attn": False, "srt-recipe": "one.yaml"}
    ]
    copy = (home / "p/recipes/demo/sglang/h200-fp8/one.yaml").read_text()
    assert all(comment in copy for comment in ("# Tuned for", "# the public one", "tp-size: 4  # fits"))
    original = yaml.safe_load(SINGLE)
    assert bound(home / "p", KEY) == [
        original | {"benchmark": original["benchmark"] | {"concurrencies": [level]}} for level in (4, 8)
    ]
    assert (home / "one.yaml").read_text() == SINGLE
    assert infx("-C", "p", "check", "--config-key", KEY).exit_code == 0


def test_disaggregated_recipe_binds_to_itself(home):
    write(home, {"two.yaml": DISAGG})
    add("two.yaml", "--config-key", "mine")
    entry = load(home / "p" / MASTER)["mine"]
    assert (entry["framework"], entry["disagg"], entry["kv-p2p-transfer"]) == ("dynamo-vllm", True, "nixl")
    assert rows(home / "p", "mine")[0]["decode"] == {"num-worker": 1, "tp": 8, "ep": 8, "dp-attn": True}
    assert bound(home / "p", "mine") == [yaml.safe_load(DISAGG)]


def test_adding_again_changes_nothing_whatever_the_key_was(home):
    write(home, {"one.yaml": SINGLE})
    add("one.yaml", "./one.yaml", "--config-key", "mine")
    before = contents(home)
    assert "is in the project already" in add("one.yaml")
    assert contents(home) == before


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_second_recipe_joins_the_entry_and_every_line_of_the_master_stays(home, newline):
    longer = SINGLE.replace("isl: 1024", "isl: 8192")
    write(home, {"one.yaml": SINGLE, "b/one.yaml": SINGLE.replace("one", "b"), "long.yaml": longer})
    add("one.yaml")
    master = home / "p" / MASTER
    before = ("# mine\n" + master.read_text() + "# the end").replace("\n", newline)
    master.write_bytes(before.encode())
    add("b/one.yaml", "long.yaml")
    assert [row["srt-recipe"] for row in rows(home / "p", KEY)] == ["one.yaml", "b-one.yaml", "long.yaml"]
    after = master.read_bytes().decode().split(newline)
    assert [line for line in after if line in before.split(newline)][:5] == before.split(newline)[:5]
    assert after[-1] == "# the end"
    assert not any("\n" in line for line in after)


def test_entry_with_another_image_refuses_the_recipe_or_gets_a_sibling(home):
    write(home, {"one.yaml": SINGLE, "new.yaml": SINGLE.replace("v0.5.15", "v0.5.17")})
    add("one.yaml")
    assert "its image is lmsysorg/sglang:v0.5.17-cu130" in add("new.yaml", "--config-key", KEY, status=1)
    add("new.yaml")
    assert list(load(home / "p" / MASTER)) == [KEY, f"{KEY}-2"]


def test_rows_that_two_entries_share_are_not_extended(home):
    write(home, {"one.yaml": SINGLE, "b.yaml": SINGLE.replace("one", "b")})
    add("one.yaml")
    master = home / "p" / MASTER
    master.write_text(master.read_text().replace(f"{KEY}:", f"{KEY}: &entry") + "twin: *entry\n")
    before = contents(home)
    assert "anchor" in add("b.yaml", status=1)
    assert contents(home) == before


def test_bundle_gives_a_row_for_each_variant_or_the_selected_one(home):
    bundle = {
        "base": yaml.safe_load(SINGLE),
        "override_long": {"benchmark": {"isl": 8192}},
        "zip_override_load": {"benchmark": {"concurrencies": [[16], [32, 64]]}},
    }
    write(home, {"all.yaml": yaml.safe_dump(bundle)})
    add("all.yaml:override_long")
    assert len(rows(home / "p", KEY)) == 1
    add("all.yaml")
    assert [(row["srt-recipe"], row["conc-list"]) for row in rows(home / "p", KEY)] == [
        ("all.yaml:override_long", [4, 8]),
        ("all.yaml:zip_override_load[0]", [16]),
        ("all.yaml:zip_override_load[1]", [32, 64]),
    ]


def test_sweep_becomes_variants_with_the_text_that_srtctl_fills_in(home):
    swept = DISAGG.replace("size: 4}", 'size: 4, max-num-seqs: "{n}"}') + "# Both fit.\nsweep: {n: [8, 16]}\n"
    write(home, {"two.yaml": swept})
    add("two.yaml", "--config-key", "mine")
    jobs = bound(home / "p", "mine")
    assert [(job["name"], job["roles"]["prefill"]["args"]["max-num-seqs"]) for job in jobs] == [
        ("two_n8", "8"),
        ("two_n16", "16"),
    ]
    assert "# Both fit." in (home / "p/recipes/demo/vllm/h200-fp8/two.yaml").read_text()


def test_every_missing_fact_is_asked_for_at_once_and_nothing_is_written(home):
    custom = ALIASED[: ALIASED.index("benchmark:")] + "benchmark: {type: custom, command: ./run}\n"
    write(home, {"one.yaml": custom, "two.yaml": DISAGG})
    before = contents(home)
    output = add("one.yaml", "two.yaml", status=1)
    assert "give --model ORG/NAME --image IMAGE --conc A,B,C --isl N --osl N" in output
    assert contents(home) == before
    add("one.yaml", "two.yaml", "--skip-errors")
    assert list(load(home / "p" / MASTER)) == ["demo-fp8-h200-dynamo-vllm"]
    add("one.yaml", "--model=acme/Demo-8B", "--image=acme/engine:1", "--conc=4", "--isl=10", "--osl=20")
    assert bound(home / "p", KEY)[0]["benchmark"]["env"]["OSL"] == "20"


def served_as(name):
    return ALIASED.replace("      tp-size", f"      served-model-name: {name}\n      tp-size")


def test_served_name_is_the_model_only_if_the_path_agrees(home):
    write(home, {"base.yaml": served_as("acme/Base"), "same.yaml": served_as("acme/Demo")})
    assert "give --model" in add("base.yaml", "--image=acme/engine:1", status=1)
    output = add("same.yaml", "--image=acme/engine:1")
    assert "no srtslurm.yaml has the alias demo, so it is taken for acme/Demo" in output


def test_one_model_does_not_stand_for_two_precisions(home):
    write(home, {"one.yaml": ALIASED, "two.yaml": ALIASED.replace("fp8", "fp4")})
    output = add("one.yaml", "two.yaml", "--model=acme/Demo-8B", "--image=acme/engine:1", status=1)
    assert "--model stands for demo in fp8, and this recipe has demo in fp4" in output


def test_staged_checkpoint_does_not_reach_a_hub_recipe_of_the_same_batch(home):
    write(home, {"one.yaml": SINGLE, "own.yaml": SINGLE.replace("hf:acme/Demo-8B", "/models/tuned")})
    assert "the recipe runs /models/tuned" in add("own.yaml", "one.yaml", "--model=acme/Demo-8B", status=1)
    add("own.yaml", "--model=acme/Demo-8B")
    write(home, {"one.yaml": SINGLE.replace("1024", "2048")})
    assert "On my-cluster, hf:acme/Demo-8B is /models/tuned." in add("one.yaml")


def test_mount_that_the_cluster_lacks_refuses_the_recipe_that_reads_it(home):
    draft = SINGLE.replace("      tp-size", "      chat-template: /lustre/t.jinja\n      tp-size")
    own = draft + "container_mounts: {/other: /lustre}\n"
    write(home, {"mine/srtslurm.yaml": SRTSLURM, "mine/one.yaml": draft, "mine/own.yaml": own})
    assert "the recipe reads /lustre, which" in add("mine/one.yaml", status=1)
    assert "get the network_interface and default_mounts of my-cluster" in add("mine/own.yaml")


def test_speculation_without_the_chat_template_is_announced_and_not_waived(home):
    recipe = SINGLE.replace("      tp-size", "      speculative-algorithm: NGRAM\n      tp-size")
    write(home, {"one.yaml": recipe + "  use_chat_template: false\n"})
    assert "waive chat-template for this entry in infx.yaml" in add("one.yaml")
    assert "chat-template" in [found.rule for found in Project.open(home / "p").check(KEY).diagnostics]


def test_output_names_what_the_client_gains_and_a_key_that_was_lost(home):
    client = "benchmark: {type: custom, command: ./agentic-run, env: {CONC: '4', ISL: '8', OSL: '8'}}\n"
    write(home, {"one.yaml": "name: first\n" + SINGLE[: SINGLE.index("benchmark:")] + client})
    output = add("one.yaml")
    assert "benchmark.env.RANDOM_RANGE_RATIO" in output
    assert "name is set twice" in output
    assert rows(home / "p", KEY)[0]["conc-list"] == [4]


def test_client_that_says_it_is_on_one_node_gets_a_single_node_row(home):
    client = "benchmark: {type: custom, command: ./srt_agentic.sh, env: {IS_MULTINODE: 'false'}}\n"
    write(home, {"one.yaml": SINGLE[: SINGLE.index("benchmark:")].replace("{type: sglang}", "{}") + client})
    add("one.yaml", "--conc=8", "--kv-offload-backend=none", "--config-key=a")
    assert load(home / "p" / MASTER)["a"]["multinode"] is False


def test_library_adds_a_folder_and_then_sees_its_rows(home):
    write(home, {"mine/one.yaml": SINGLE, "mine/bad.yaml": SINGLE.replace("sa-bench", "gsm8k")})
    project, before = Project.open("p"), contents(home)
    assert project.add(home / "mine", runner="h200").failed
    assert contents(home) == before
    added = project.add("mine", runner="h200", skip_errors=True, model_prefix="mine")
    assert list(map(str, added.refused)) == ["mine/bad.yaml"]
    assert list(added.jobs.values()) == [[point.id for point in project.points("mine-*")]]
    assert MASTER in added.files
    with pytest.raises(TypeError, match="takes no concs"):
        project.add("mine", runner="h200", concs=[4])


def test_output_names_a_secret_in_the_copy_and_a_job_whose_id_grows(home):
    write(home, {"one.yaml": SINGLE, "two.yaml": SINGLE + "environment: {HF_TOKEN: made-up-value}\n"})
    add("one.yaml")
    output = add("two.yaml")
    assert "h200-fp8/two.yaml has the secrets of two.yaml" in output
    assert "made-up-value" not in output
    assert f"like that of {KEY}/1k1k-tp4-c4, which becomes {KEY}/1k1k-tp4-c4-one." in output


def test_copy_that_git_gave_other_line_endings_is_still_the_same(home):
    write(home, {"one.yaml": SINGLE})
    add("one.yaml", "--model-prefix=.x")
    copy = home / "p/recipes/x/sglang/h200-fp8/one.yaml"
    copy.write_bytes(copy.read_bytes().replace(b"\n", b"\r\n"))
    assert "is in the project already" in add("one.yaml")


def test_changelog_whose_dashes_stand_alone_gains_an_entry_of_its_own(home):
    first = "-\n  description: [First]\n  pr-link: XXX\n  config-keys:\n  - a\n"
    write(home, {"one.yaml": SINGLE, "p/perf-changelog.yaml": first})
    add("one.yaml")
    assert [entry["config-keys"] for entry in load(home / "p/perf-changelog.yaml")] == [["a"], [KEY]]


def test_worker_that_would_get_a_larger_node_than_srtctls_default_is_refused(home):
    unsized = DISAGG.replace(", gpus_per_node: 8", "")
    write(home, {"mine/srtslurm.yaml": "default_account: team\n", "mine/two.yaml": unsized})
    assert "roles.decode.gpus: 4 -> 8" in add("mine/two.yaml", status=1)


def test_ignored_option_is_named_when_other_recipes_are_skipped(home):
    write(home, {"one.yaml": SINGLE, "bad.yaml": "a: ["})
    assert "--isl would be ignored" in add("one.yaml", "bad.yaml", "--isl=5", "--skip-errors")


def test_second_init_says_that_it_wrote_nothing(home):
    assert "p has this project already" in infx("init", "p").output


def test_one_option_does_not_stand_for_two_aliases(home):
    write(home, {"one.yaml": ALIASED, "two.yaml": ALIASED.replace("container: engine", "container: other")})
    output = add("one.yaml", "two.yaml", "--model=acme/Demo-8B", "--image=acme/engine:1", status=1)
    assert "--image stands for engine, and this recipe has other" in output


def test_recipe_that_measures_power_goes_on_measuring(home):
    telemetry = "telemetry: {enabled: true, dcgm_exporter: {container_image: dcgm-exporter, port: 9401}}\n"
    write(home, {"two.yaml": DISAGG + telemetry})
    add("two.yaml", "--config-key", "mine")
    assert rows(home / "p", "mine")[0]["power"] is True
    assert bound(home / "p", "mine")[0]["telemetry"]["dcgm_exporter"]["port"] == 9401


def test_option_that_the_recipe_contradicts_is_not_ignored(home):
    write(home, {"one.yaml": SINGLE})
    assert "--image would be ignored" in add("one.yaml", "--image", "acme/engine:1", status=1)


def test_aliases_of_the_recipes_own_srtslurm_lead_to_the_same_files(home):
    write(home, {"mine/srtslurm.yaml": SRTSLURM, "mine/recipes/one.yaml": ALIASED})
    add("mine/recipes/one.yaml", "--model", "acme/Demo-8B", "--image", "acme/engine:1")
    settings = settings_of(home / "p", KEY)
    assert settings["model_paths"]["hf:acme/Demo-8B"] == "/models/demo"
    assert settings["containers"]["acme/engine:1"] == "/images/engine.sqsh"


def test_staged_checkpoint_never_replaces_the_one_that_other_rows_serve(home):
    write(home, {"one.yaml": SINGLE, "own.yaml": SINGLE.replace("hf:acme/Demo-8B", "/models/tuned")})
    add("one.yaml")
    before = contents(home)
    assert "the recipe runs /models/tuned" in add("own.yaml", "--model", "acme/Demo-8B", status=1)
    assert contents(home) == before


@pytest.mark.parametrize(
    ("recipe", "files", "said"),
    [
        (
            SINGLE + "identity: {model: {repo: acme/Other}}",
            {},
            'identity.model.repo: "acme/Other" -> "acme/Demo',
        ),
        (
            SINGLE,
            {"fragments/fixed-sequence-single.yaml": "environment: {A: b}"},
            "fragments/fixed-sequence-single.yaml:1:",
        ),
        (SINGLE + "extra_mount: ['./data:/data']", {}, "relative path"),
        (SINGLE.replace("sa-bench", "gsm8k"), {}, "the gsm8k client"),
        (SINGLE + "slurn: {}", {}, "one.yaml:18:1"),
        ("a: [", {}, "one.yaml:"),
        ("colour: red", {}, "not an srt-slurm recipe"),
    ],
)
def test_what_cannot_be_proved_is_refused_with_the_reason(home, recipe, files, said):
    write(home, {"one.yaml": recipe})
    write(home / "p", files)
    before = contents(home)
    assert said in add("one.yaml", status=1)
    assert contents(home) == before


def test_file_inside_the_project_is_never_overwritten(home):
    inside = "p/recipes/demo/sglang/h200-fp8/one.yaml"
    write(home, {inside: SINGLE})
    assert "is left as it is" in add(inside)
    assert (home / inside).read_text() == SINGLE
    assert "no model.path" in add("p/recipes/qwen3/disagg.yaml", status=1)


def test_copy_is_as_private_as_its_source(home):
    write(home, {"one.yaml": SINGLE})
    (home / "one.yaml").chmod(0o600)
    add("one.yaml")
    assert stat.S_IMODE((home / "p/recipes/demo/sglang/h200-fp8/one.yaml").stat().st_mode) == 0o600


def test_recipes_gpu_as_a_new_label_gets_a_cluster_and_any_other_is_refused(home):
    write(home, {"one.yaml": SINGLE.replace("h200, gpus_per_node: 8", "gb300, gpus_per_node: 4")})
    assert "with --runner gb300" in add("one.yaml", runner="gb30", status=1)
    assert "the recipe is for gb300" in add("one.yaml", "--dry-run")
    add("one.yaml", runner="gb300")
    assert settings_of(home / "p", "demo-fp8-gb300-sglang")["gpus_per_node"] == 4
    assert infx("-C", "p", "check").exit_code == 0


def test_changelog_gains_an_entry_for_the_key(home):
    write(home, {"one.yaml": SINGLE, "p/perf-changelog.yaml": "[]\n"})
    add("one.yaml")
    entry = {"config-keys": [KEY], "description": ["Add one.yaml"], "pr-link": "XXX"}
    assert load(home / "p/perf-changelog.yaml") == [entry]


def test_agentx_recipe_takes_its_clusters_own_label(home):
    client = "benchmark: {type: custom, command: bash /infmax-workspace/benchmarks/srt_agentic.sh}\n"
    write(home, {"two.yaml": DISAGG[: DISAGG.index("benchmark:")] + client})
    add("two.yaml", "--conc=8,16", "--kv-offload-backend=lmcache", "--dram-utilization=0.8", "--config-key=a")
    points = Project.open(home / "p").points("a")
    assert [(point.read("runner"), point.read("conc")) for point in points] == [
        ("cluster:my-cluster", [8]),
        ("cluster:my-cluster", [16]),
    ]


def test_bind_gives_back_every_setting_of_the_users_srtslurm(home):
    write(home, {"site.yaml": SRTSLURM})
    (home / "site.yaml").chmod(0o600)
    output = infx("init", "q", "--srtslurm", "site.yaml").output
    assert "needs srtctl 2.x" in output
    assert "made-up" not in output
    assert stat.S_IMODE((home / "q/clusters/lab.yaml").stat().st_mode) == 0o600
    assert "# ours" in (home / "q/clusters/lab.yaml").read_text()
    settings = settings_of(home / "q", "*dynamo*")
    del settings["containers"]["lmsysorg/sglang:v0.5.17-cu130"]
    assert settings == yaml.safe_load(SRTSLURM)
    write(home, {"one.yaml": ALIASED.replace("h200, gpus_per_node: 8", "gb300, gpus_per_node: 4")})
    add("one.yaml", "--model", "acme/Demo-8B", runner="gb300", project="q")
    settings = settings_of(home / "q", "demo-*")
    assert (settings["default_account"], settings["model_paths"]["hf:acme/Demo-8B"]) == (
        "team",
        "/models/demo",
    )
    assert infx("-C", "q", "check").exit_code == 0
    write(
        home, {"two.yaml": DISAGG.replace("gpus_per_node: 8", "gpus_per_node: 4").replace("s: 1,", "s: 2,")}
    )
    assert "the recipe is for h200, but lab has" in add("two.yaml", runner="gb300", project="q")


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("default_mounts: [a]", "site.yaml:1:"),
        ("default_time_limit: 4h", "site.yaml:1:"),
        (SINGLE, "is no srt"),
    ],
)
def test_faulty_srtslurm_starts_no_project(home, text, said):
    write(home, {"site.yaml": text})
    result = infx("init", "q", "--srtslurm", "site.yaml")
    assert (result.exit_code, said in result.output, (home / "q").exists()) == (1, True, False)


@pytest.mark.parametrize(
    ("model", "prefix"),
    [
        ("nvidia/DeepSeek-R1-0528-FP4-v2", "dsr1"),
        ("deepseek-ai/DeepSeek-V4-Pro", "dsv4"),
        ("Qwen/Qwen3.5-397B-A17B-FP8", "qwen3.5"),
        ("openai/gpt-oss-120b", "gptoss"),
        ("MiniMaxAI/MiniMax-M2.5", "minimaxm2.5"),
        ("nvidia/NVIDIA-Nemotron-3-Super-120B-A12B-FP8", "nemotron3super"),
    ],
)
def test_model_prefix(model, prefix):
    assert short_name(model) == prefix


@needs_corpus
@pytest.mark.parametrize("tree", ["current", "november"])
def test_inferencex_project_takes_both_kinds_of_row(home, tree):
    root = shutil.copytree(CORPUS / tree, home / "x", copy_function=shutil.copyfile)
    runner = next(label for label in load(root / "configs/runners.yaml")["labels"] if "cluster:" in label)
    write(home, {"two.yaml": DISAGG.replace("h200", "b200")})
    write(
        home,
        {
            "one.yaml": DISAGG.replace("h200", "b200")
            + "frontend: {type: vllm, enable_multiple_frontends: false}\n"
        },
    )
    edit(
        home / "one.yaml",
        "  prefill: {nodes: 1, workers: 2, args: {tensor-parallel-size: 4}}\n  decode",
        "  agg",
    )
    add("one.yaml", "two.yaml", runner=runner, project="x")
    assert (root / "benchmarks/single_node/srt-slurm-recipes/demo/vllm/b200-fp8/one.yaml").exists()
    assert (root / "benchmarks/multi_node/srt-slurm-recipes/demo/vllm/b200-fp8/two.yaml").exists()
    assert len(bound(root, "demo-*")) == 3
