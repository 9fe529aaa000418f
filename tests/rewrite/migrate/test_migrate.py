"""`infx migrate` on small fleets in the forms that people have."""

import json
import resource
import signal
import subprocess

import pytest
import yaml

from infx_recipes import Project
from infx_recipes.rewrite.migrate import convert, rows
from interruptions import INFX, leftovers, struck
from support import CORPUS, contents, dump, edit, infx, needs_corpus, over, project, write

ROOT = "benchmarks/multi_node/srt-slurm-recipes"
MASTER = "configs/lab-master.yaml"
RECIPE = f"{ROOT}/demo/small.yaml"

RUNNERS = """
labels:
  h200: [lab_0, lab_1]
  spare: [attic_0]
  cluster:lab: [lab_0, lab_1]
  cluster:annex: [annex_0]
hardware:
  cluster:lab:
    gpus-per-node: 8
    available-cpu-dram-mib: 2_047_536
"""
ENTRY = """
# The first entry.
demo:
  image: acme/sglang:v1
  model: acme/Demo
  model-prefix: demo
  runner: h200
  precision: fp8
  framework: dynamo-sglang
  kv-p2p-transfer: nixl
  multinode: true
  disagg: true
  scenarios:
    fixed-seq-len:
    - isl: 8192
      osl: 1024
      search-space:
      # Low latency.
      - conc-list: [4, 8]
        prefill:
          num-worker: 1
          tp: 8
          ep: 1
          dp-attn: false
          additional-settings:
          # Tuned by hand.
          - "CONFIG_FILE=recipes/demo/small.yaml"
        decode: { num-worker: 1, tp: 8, ep: 1, dp-attn: false }
"""
WHOLE = """
# One prefill and one decode.
name: small
model:
  path: demo-alias
  container: "acme/sglang:v1"
  precision: fp8
slurm:
  time_limit: "8:00:00"
resources:
  gpu_type: h200
  gpus_per_node: 8
  prefill_nodes: 1
  prefill_workers: 1
  decode_nodes: 1
  decode_workers: 1
backend:
  prefill_environment:
    ALLOW_DEV: "yes"
  sglang_config:
    prefill:
      mem-fraction-static: 0.80 # more runs out of memory
benchmark:
  type: sa-bench
  isl: 8192
  osl: 1024
  concurrencies: "4x8"
"""
TELEMETRY = """\
telemetry:
  enabled: true
  provider: dcgm-power
  required: true
  collector_join_timeout_seconds: 10
  dcgm_exporter: {container_image: dcgm-exporter, port: 9401}
"""


@pytest.fixture
def old(tmp_path):
    return write(tmp_path / "old fleet", {"configs/runners.yaml": RUNNERS, MASTER: ENTRY, RECIPE: WHOLE})


class New:
    def __init__(self, old, *options, name="new"):
        self.root = old.parent / name
        self.run = infx(old, "migrate", "--output-dir", self.root, *options)
        assert self.run.code == 0, self.run
        self.report = self.text("MIGRATION.md")
        opened = Project.open(self.root)
        self.points = opened.points()
        self.recipes = [opened.bind(point).recipe for point in self.points]

    def text(self, path):
        return (self.root / path).read_text(encoding="utf-8")

    def load(self, path):
        return yaml.safe_load(self.text(path))

    def section(self, title):
        return self.report.partition(f"\n## {title}\n")[2].partition("\n## ")[0]

    @property
    def row(self):
        scenarios = self.load("recipes/lab-master.yaml")["demo"]["scenarios"]
        return next(iter(scenarios.values()))[0]["search-space"][0]


def append(path, text):
    path.write_text(path.read_text(encoding="utf-8") + text, encoding="utf-8")


def add_entry(old, key, *changes, recipes=None):
    """Append a copy of the first entry, with each `(old, new)` replaced in its text."""
    text = ENTRY.replace("demo:", f"{key}:", 1)
    for before, after in changes:
        assert before in text
        text = text.replace(before, after)
    append(old / MASTER, text)
    write(old, recipes or {})


def agentic(old, key, name, command, **env):
    recipe = yaml.safe_load(WHOLE)
    recipe["resources"] = {"gpu_type": "h200", "gpus_per_node": 8, "agg_nodes": 2, "agg_workers": 2}
    recipe["benchmark"] = {"type": "custom", "command": command, "env": {"PORT": "8000", **env}}
    add_entry(
        old,
        key,
        ("h200", "cluster:lab"),
        ("disagg: true", "disagg: false"),
        ("fixed-seq-len:\n    - isl: 8192\n      osl: 1024\n     ", "agentic-coding:\n    -"),
        ("{ num-worker: 1,", "{ additional-settings: [DECODE_MTP_SIZE=0], num-worker: 0,"),
        ("small", name),
        recipes={f"{ROOT}/demo/{name}.yaml": dump(recipe)},
    )


def test_whole_recipe_loses_its_owned_keys_and_nothing_else(old):
    before = contents(old)
    new = New(old)
    assert contents(old) == before
    lines = WHOLE.lstrip().splitlines(keepends=True)
    assert new.text("recipes/demo/small.yaml") == "".join(lines[:2] + lines[6:-3])
    assert new.recipes[0]["model"]["path"] == "hf:acme/Demo"
    assert new.recipes[0]["benchmark"] == {
        "type": "sa-bench",
        "concurrencies": [4, 8],
        "isl": 8192,
        "osl": 1024,
    }
    assert "Converted 1 of 1 entry, 1 job" in new.run.out
    assert not new.section("Drift")


def test_row_names_its_recipe_and_keeps_its_comments(old):
    expected = (
        ENTRY.lstrip()
        .replace("  scenarios:", "  srt-recipe-dir: demo\n  scenarios:")
        .replace(
            "        prefill:", "        # Tuned by hand.\n        srt-recipe: small.yaml\n        prefill:"
        )
        .replace("          additional-settings:\n          # Tuned by hand.\n", "")
        .replace('          - "CONFIG_FILE=recipes/demo/small.yaml"\n', "")
    )
    assert New(old).text("recipes/lab-master.yaml") == expected


def test_cluster_files_hold_what_runners_yaml_says_and_the_rest_is_listed(old):
    add_entry(old, "stray", ("h200", "spare"))
    add_entry(old, "lost", ("h200", "nowhere"))
    new = New(old)
    assert new.load("clusters/lab.yaml") == {
        "gpus-per-node": 8,
        "available-cpu-dram-mib": 2047536,
        "labels": ["h200"],
        "runners": ["lab_0", "lab_1"],
    }
    assert not (new.root / "clusters/annex.yaml").exists()
    assert [point.matrix["runner"] for point in new.points] == ["h200", "spare", "nowhere"]
    assert new.load("clusters/spare.yaml") == {
        "labels": ["spare"],
        "runners": ["attic_0"],
        "gpus-per-node": 8,
    }
    for text in ("`annex`", "spare is in no cluster", "nowhere is not a label", "slurm.partition"):
        assert text in new.section("To fill in or check")


def test_label_whose_runners_are_in_no_cluster_goes_to_the_cluster_that_they_are_named_for(old):
    edit(old / "configs/runners.yaml", "  spare:", "  h200-multinode: [lab-slurm_7]\n  spare:")
    edit(old / MASTER, "runner: h200", "runner: h200-multinode")
    new = New(old)
    assert new.load("clusters/lab.yaml")["labels"] == ["h200", "h200-multinode"]
    assert "h200-multinode: lab-slurm_7 -> clusters/lab.yaml" in new.section("To fill in or check")
    assert "runner-label" not in infx(new.root, "check").out


def test_drift_comes_first_and_the_row_wins(old):
    edit(old / RECIPE, "sglang:v1", "sglang:v0")
    edit(old / RECIPE, "fp8", "fp4")
    edit(old / RECIPE, "4x8", "4x16")
    edit(old / RECIPE, '    ALLOW_DEV: "yes"', '    ALLOW_DEV: "no"\n    ALLOW_DEV: "yes"')
    new = New(old)
    assert new.report.partition("\n## ")[2].startswith("Drift")
    for text in (
        '"acme/sglang:v0" -> "acme/sglang:v1"',
        '"fp4" -> "fp8"',
        '"4x16" -> [4, 8]',
        'replaced "no"',
    ):
        assert text in new.section("Drift")
    assert f"{RECIPE}:5" in new.section("Drift")
    assert new.recipes[0]["backend"]["prefill_environment"] == {"ALLOW_DEV": "yes"}
    assert new.text("recipes/demo/small.yaml").count("ALLOW_DEV") == 1


def test_telemetry_becomes_power_a_fragment_and_a_cluster_rule(old):
    append(old / RECIPE, TELEMETRY)
    new = New(old)
    assert new.row["power"] is True
    assert "telemetry" not in new.load("recipes/demo/small.yaml")
    assert new.recipes[0]["telemetry"] == {
        "enabled": True,
        "required": True,
        "dcgm_exporter": {"container_image": "dcgm-exporter", "port": 9401},
    }
    when = {"model-prefix": ["demo"], "precision": ["fp8"], "framework": ["dynamo-sglang"], "agentic": False}
    assert new.load("clusters/lab.yaml")["lanes"] == [{"power": [{"when": when}]}]
    assert "telemetry.provider" in new.report


def test_reason_for_the_exporters_port_follows_it_to_the_cluster(old):
    exporter = "\n    container_image: dcgm-exporter\n    # 9400 is taken.\n    port: 9401\n"
    append(old / RECIPE, TELEMETRY.partition(" {")[0] + exporter)
    assert "# 9400 is taken.\n    power-exporter-port: 9401" in New(old).text("clusters/lab.yaml")


def test_second_exporter_port_on_one_cluster_is_a_change_of_behaviour(old):
    append(old / RECIPE, TELEMETRY)
    other = WHOLE + TELEMETRY.replace("9401", "9500").replace("required: true", "required: false")
    add_entry(old, "other", ("small", "other"), recipes={f"{ROOT}/demo/other.yaml": other})
    new = New(old)
    assert [each["telemetry"]["required"] for each in new.recipes] == [True, False]
    assert "port: 9500 -> 9401" in new.section("Changes of behaviour")


def test_switched_off_telemetry_asks_for_no_power(old):
    append(old / RECIPE, TELEMETRY.replace("enabled: true", "enabled: false"))
    new = New(old)
    assert "power" not in new.row
    assert "telemetry" not in new.recipes[0]


@pytest.mark.parametrize(
    ("label", "kept", "cluster"),
    [("spare", "spare", "spare"), ("lab", "lab", "lab"), ("both", "cluster:lab", "lab")],
)
def test_telemetry_on_a_label_that_gives_no_single_cluster(old, label, kept, cluster):
    edit(old / "configs/runners.yaml", "  spare:", "  both: [lab_1, annex_0]\n  spare:")
    append(old / "configs/runners.yaml", "  cluster:annex: {gpus-per-node: 8}\n")
    edit(old / MASTER, "h200", label)
    append(old / RECIPE, TELEMETRY)
    new = New(old)
    assert (new.points[0].matrix["runner"], new.row["power"]) == (kept, True)
    assert new.load(f"clusters/{cluster}.yaml")["slurm"]["srt-slurm"]["power-exporter-port"] == 9401
    if kept == label:
        assert f"clusters/{cluster}.yaml now has it" in new.section("To fill in or check")
    else:
        assert 'runner: "both" -> "cluster:lab"' in new.section("Changes of behaviour")


@pytest.mark.parametrize(
    ("label", "runner", "said"),
    [
        ("cluster:gone", "cluster:gone", "cluster:gone is not a label"),
        ("h200", "cluster:lab", '"h200" -> "cluster:lab"'),
        ("spare", "cluster:spare", "spare is in no cluster"),
    ],
)
def test_agentx_entry_without_a_cluster_label_is_converted(old, label, runner, said):
    agentic(old, "a", "a", "bash usual.sh")
    edit(old / MASTER, "cluster:lab", label)
    new = New(old)
    assert new.points[-1].matrix["runner"] == runner
    assert said in new.report


def test_telemetry_beside_a_custom_client_in_the_older_layout_is_kept_for_a_patched_srtctl(old):
    agentic(old, "a", "a", "bash usual.sh", ENABLE_AGENTX_POWER="1")
    append(old / ROOT / "demo/a.yaml", TELEMETRY)
    new = New(old)
    assert new.recipes[-1]["telemetry"]["enabled"] is True
    assert new.recipes[-1]["benchmark"]["env"]["ENABLE_AGENTX_POWER"] == "1"
    assert new.load("infx.yaml") == {"unconfirmed-keys": ["benchmark.type"]}
    assert "Telemetry that only a patched srtctl takes" in new.section("To fill in or check")


def test_client_that_takes_no_command_does_not_get_the_lanes(old):
    edit(old / RECIPE, "sa-bench", "gsm8k")
    assert New(old).recipes[0]["benchmark"]["command"] is None


def test_setting_of_zero_nodes_is_reported_and_does_not_cost_the_entry(old):
    edit(old / MASTER, "decode: { ", "decode: { additional-settings: [DECODE_NODES=0], ")
    assert "`DECODE_NODES=0`" in New(old).section("Changes of behaviour")


def test_aggregated_rows_become_workers_and_keep_their_own_client(old):
    agentic(old, "a", "a", "bash usual.sh", IS_MULTINODE="false")
    agentic(old, "b", "b", "bash usual.sh")
    agentic(old, "c", "c", "bash special.sh")
    new = New(old)
    row = new.load("recipes/lab-master.yaml")["a"]["scenarios"]["agentic-coding"][0]["search-space"][0]
    assert (row["num-nodes"], row["worker"]["additional-settings"]) == (2, ["DECODE_MTP_SIZE=0"])
    assert "prefill" not in row and "decode" not in row
    assert new.load("fragments/agentic.yaml")["benchmark"]["command"] == "bash usual.sh"
    assert new.load("recipes/demo/b.yaml")["benchmark"] == {"env": {"PORT": "8000"}}
    assert new.recipes[-1]["benchmark"]["command"] == "bash special.sh"
    assert 'IS_MULTINODE: "false" -> "true"' in new.section("Changes of behaviour")


def test_slip_in_an_idle_decode_block_is_reported_as_it_goes(old):
    agentic(old, "a", "a", "bash usual.sh")
    edit(old / MASTER, "[DECODE_MTP_SIZE=0]", "true")
    assert "decode.additional-settings: true -> absent" in New(old).section("Changes of behaviour")


def test_disagg_entry_over_an_aggregated_recipe_keeps_its_shape(old):
    agentic(old, "a", "a", "bash usual.sh")
    edit(old / MASTER, "disagg: false", "disagg: true")
    edit(old / MASTER, "additional-settings: [DECODE_MTP_SIZE=0], ", "")
    new = New(old)
    assert "worker:" not in new.text("recipes/lab-master.yaml").replace("num-worker", "")
    assert "demo/a.yaml" in new.section("To fill in or check")


def test_retired_settings_are_reported(old):
    retired = "- SYNTHETIC_ACCEPTANCE_LENGTH=2.5\n          - SLURM_PARTITION=<b>`x\n          - KEEP=1"
    edit(old / MASTER, "# Tuned by hand.", retired)
    new = New(old)
    assert new.row["prefill"]["additional-settings"] == ["KEEP=1"]
    assert "`SYNTHETIC_ACCEPTANCE_LENGTH=2.5`" in new.section("Changes of behaviour")
    assert "`` SLURM_PARTITION=<b>`x ``" in new.section("Changes of behaviour")


def test_unknown_key_stays_a_warning_until_someone_confirms_it(old):
    append(old / RECIPE, "  req_rat: 3\n  ours: 1\n")
    write(old, {"infx.yaml": "allow-keys: [benchmark.ours]\n"})
    new = New(old)
    assert new.load("infx.yaml") == {
        "allow-keys": ["benchmark.ours"],
        "unconfirmed-keys": ["benchmark.req_rat"],
    }
    assert new.recipes[0]["benchmark"]["req_rat"] == 3
    assert f"`benchmark.req_rat; did you mean req_rate?`\n  - at `{RECIPE}:" in new.report
    assert "warning[unconfirmed-key]" in infx(new.root, "check").out
    write(new.root, {"infx.yaml": "allow-keys: [benchmark.ours, benchmark.req_rat]\n"})
    assert "unconfirmed-key" not in infx(new.root, "check").out


@pytest.mark.parametrize("text", ["${{ github.sha }}", "a ${{ b ${{", "ops@fabric.example", "@dram.total-gb"])
def test_text_that_looks_like_an_expression_stays_text(old, text):
    agentic(old, "a", "a", f"echo {text}", NOTE=text)
    benchmark = New(old, "--factor").recipes[-1]["benchmark"]
    assert (benchmark["command"], benchmark["env"]["NOTE"]) == (f"echo {text}", text)


def test_key_that_the_projects_own_srtctl_has_needs_no_confirming(old):
    recipe = {"schema": 2, "engine": "sglang", "ours": 1} | yaml.safe_load(WHOLE)
    del recipe["backend"]
    recipe["resources"] = {"gpu_type": "h200", "gpus_per_node": 8}
    recipe["roles"] = {role: {"nodes": 1, "workers": 1} for role in ("prefill", "decode")}
    files = {
        "infx.yaml": "srtctl: {checkout: srt}\n",
        "srt/docs/schema/recipe.schema.json": '{"type": "object"}',
    }
    new = New(write(old, files | {RECIPE: dump(recipe)}))
    assert new.load("infx.yaml") == {"srtctl": {"checkout": "../old fleet/srt"}}
    assert new.recipes[0]["ours"] == 1


def test_variant_with_brackets_in_its_name(old):
    write(old, {RECIPE: bundle({"override_tp[2]": {"benchmark": {"req_rate": 2}}})})
    assert New(old).recipes[0]["name"] == "small_tp[2]"


def test_own_catalog_is_carried_and_what_was_not_read_is_listed(old):
    write(old, {"runners/launch.sh": "srun", "configs/priority.yaml": "a: 1", "catalog/notes.bin": ""})
    (old / "catalog/notes.bin").write_bytes(b"\xff\x00")
    new = New(old)
    assert (new.root / "catalog/notes.bin").read_bytes() == b"\xff\x00"
    listed = new.report.partition("### Other files and folders (2)")[2]
    assert "- `configs/priority.yaml`\n- `runners/`" in listed


CURVE = {"golden_al_distribution/demo_mtp.yaml": "demo: {thinking_on: {2: 2.27, 3: 2.49}}\n"}


def speculating(old, *, steps, forced=None, setting=None):
    """The only entry becomes an AgentX one that speculates."""
    write(old, {MASTER: ""})
    agentic(old, "a", "a", "bash usual.sh")
    edit(old / MASTER, "- conc-list: [4, 8]", "- conc-list: [4]\n        spec-decoding: mtp")
    if setting:
        settings = f"- SYNTHETIC_ACCEPTANCE=true\n          - SYNTHETIC_ACCEPTANCE_LENGTH={setting}"
        edit(old / MASTER, "# Tuned by hand.", settings)
    path = old / ROOT / "demo/a.yaml"
    args = {"speculative-algorithm": "EAGLE", "speculative-num-steps": steps}
    env = {"SGLANG_SIMULATE_ACC_LEN": forced} if forced else {}
    backend = {"sglang_config": {"aggregated": args}, "aggregated_environment": env}
    path.write_text(dump(yaml.safe_load(path.read_text()) | {"backend": backend}))


@pytest.mark.parametrize(
    ("was", "curves", "change"),
    [
        ({"forced": "2.49"}, CURVE, "2.49 -> 2.27, from fragments/acceptance/demo_mtp.yaml"),
        ({"setting": "2.49"}, CURVE, "2.49 -> 2.27, from"),
        ({"forced": "2.27", "setting": "2.49"}, CURVE, "2.49 -> 2.27, from"),
        ({}, CURVE, "not forced -> 2.27, from"),
        ({"setting": "2.49"}, {}, "2.49 -> not forced`"),
    ],
)
def test_another_acceptance_length_is_drift(old, was, curves, change):
    speculating(write(old, curves), steps=2, **was)
    new = New(old)
    assert f"`acceptance length: {change}" in new.section("Drift")
    assert "Another acceptance length" in new.run.out


def test_root_curves_are_carried_and_an_equal_length_is_no_drift(old):
    speculating(write(old, CURVE), steps=3, setting="2.490")
    new = New(old)
    assert new.recipes[0]["backend"]["aggregated_environment"]["SGLANG_SIMULATE_ACC_LEN"] == "2.49"
    assert "golden_al_distribution/ -> fragments/acceptance/" in new.section("Changes of behaviour")
    assert not new.section("Drift")


def test_curves_that_clear_a_fixed_sequence_recipes_length_are_drift(old):
    edit(
        write(old, CURVE) / RECIPE,
        "  prefill_env",
        '  decode_environment: {SGLANG_SIMULATE_ACC_LEN: "3"}\n  prefill_env',
    )
    assert "acceptance length: 3.0 -> not forced" in New(old).section("Drift")


def test_root_curves_beside_a_project_that_is_already_converted(old):
    speculating(old, steps=2, forced="2.49")
    new = New(write(New(old, name="native").root, CURVE))
    assert "acceptance length: 2.49 -> 2.27" in new.section("Drift")


def test_row_that_gives_no_point_costs_only_its_own_entry(old):
    agentic(old, "a", "a", "bash usual.sh")
    edit(old / "configs/runners.yaml", "    available-cpu-dram-mib: 2_047_536\n", "")
    offload = """dram-utilization: 0.8
      search-space:
      - kv-offloading: dram
        kv-offload-backend: {name: hicache}
        conc-list: [4]"""
    master = (old / MASTER).read_text()
    head, _, tail = master.rpartition("search-space:\n      # Low latency.\n      - conc-list: [4, 8]")
    write(old, {MASTER: head + offload + tail})
    new = New(old)
    assert [point.config_key for point in new.points] == ["demo"]
    assert "available-cpu-dram-mib" in new.section("Entries left out")


def test_eval_recipe_is_converted_and_proved(old):
    edit(old / MASTER, "# Tuned by hand.", f"- EVAL_CONFIG_FILE={ROOT}/checks/eval.yaml")
    write(old, {f"{ROOT}/checks/eval.yaml": WHOLE.replace("fp8", "bf16")})
    new = New(old)
    assert (new.row["srt-recipe"], new.row["eval-srt-recipe"]) == ("demo/small.yaml", "checks/eval.yaml")
    assert "checks/eval.yaml:6" in new.section("Drift")


def bundle(blocks):
    return dump({"base": yaml.safe_load(WHOLE)} | blocks)


def test_zip_group_that_differed_only_in_concurrency_keeps_its_variants(old):
    write(old, {RECIPE: bundle({"zip_override_load": {"benchmark": {"concurrencies": ["2", "4x8"]}}})})
    edit(old / MASTER, "small.yaml", "small.yaml:zip_override_load[1]")
    new = New(old)
    assert new.recipes[0]["name"] == "small_load_1"
    assert not new.section("Drift")


def test_owned_key_in_a_zip_groups_list_of_mappings(old):
    axis = [{"concurrencies": "2"}, {"concurrencies": "4x8", "req_rate": 5}]
    write(old, {RECIPE: bundle({"zip_override_load": {"benchmark": axis}})})
    edit(old / MASTER, "recipes/demo/small.yaml", "./recipes/demo/small.yaml:zip_override_load[1]")
    assert New(old).recipes[0]["benchmark"]["req_rate"] == 5


def test_master_keeps_its_header_and_nothing_else_of_a_first_entry_that_is_left_out(old):
    script = ENTRY.replace("demo:", "script: &usual", 1).replace("CONFIG_FILE", "SCRIPT_ONLY")
    write(old, {MASTER: "# Our fleet.\n" + script + ENTRY.replace("  model: acme/Demo", "  <<: *usual")})
    text = New(old).text("recipes/lab-master.yaml")
    assert text.startswith("# Our fleet.\n\n# The first entry.\ndemo:\n")
    assert "SCRIPT_ONLY" not in text


def test_comment_inside_brackets_stays_over_its_own_key(old):
    edit(old / MASTER, "[4, 8]", "[\n          4,  # the knee\n          8]")
    assert "      # the knee\n      - conc-list: [4, 8]\n" in New(old).text("recipes/lab-master.yaml")


def test_what_stays_behind_is_listed_by_its_cause(old):
    add_entry(old, "script", ("CONFIG_FILE", "OTHER"))
    add_entry(old, "copied", ("demo/small", "staged/small"))
    add_entry(old, "slip", ("small", "own"), recipes={f"{ROOT}/demo/own.yaml": WHOLE + "environment: {A: 1}"})
    write(old, {"configs/deprecated/old-master.yaml": ENTRY})
    new = New(old)
    assert new.section("Entries left out").count("\n### ") == 3
    assert f"did you mean {RECIPE}?" in new.section("Entries left out")
    assert "own.yaml: environment.A must be a string" in new.section("Entries left out")
    assert "configs/deprecated/old-master.yaml" in new.section("To fill in or check")


def test_owned_key_behind_an_anchor_goes_only_where_it_is_owned(old):
    edit(old / RECIPE, "  prefill_environment:\n", "  prefill_environment: &env\n    CONC_LIST: 4 8\n")
    append(old / RECIPE, "  env: *env\n")
    recipe = New(old).recipes[0]
    assert recipe["backend"]["prefill_environment"] == {"CONC_LIST": "4 8", "ALLOW_DEV": "yes"}
    assert recipe["benchmark"]["env"] == {"ALLOW_DEV": "yes"}


@pytest.mark.parametrize(
    ("change", "recipe", "reason"),
    [
        (("CONFIG_FILE", "OTHER"), None, "names no srt-slurm recipe"),
        (("small", "gone"), None, "gone.yaml does not exist"),
        (("recipes/demo/small", "../outside"), None, "outside the project"),
        (("small", "own"), bundle({"override_a": {}, "override_b": {}}), "selects 2 variants"),
        (("small.yaml", "own.yaml:*a*"), bundle({"override_a": {}, "override_aa": {}}), "selects 2 variants"),
        (("small", "own"), "name: [", "not valid YAML"),
        (("small", "own"), WHOLE.replace('"8:00:00"', "8:00:00"), "time_limit must be a string"),
        (("small", "own"), WHOLE + TELEMETRY.replace(": 10", ": [10]"), "collector_join_timeout_seconds"),
        (("[4, 8]", "[four]"), None, "conc-list"),
    ],
)
def test_entry_that_cannot_be_converted_is_listed_and_the_rest_go_on(old, change, recipe, reason):
    add_entry(old, "broken", change, recipes={f"{ROOT}/demo/own.yaml": recipe})
    new = New(old)
    assert [point.config_key for point in new.points] == ["demo"]
    assert reason in new.section("Entries left out")
    assert "`broken`" in new.section("Entries left out")
    assert "Converted 1 of 2 entries" in new.run.out


def test_recipe_linked_from_outside_the_project_is_not_read(old):
    write(old.parent, {"secret.yaml": WHOLE})
    (old / ROOT / "demo/link.yaml").symlink_to(old.parent / "secret.yaml")
    add_entry(old, "linked", ("small", "link"))
    assert "leads outside the project" in New(old).section("Entries left out")


def test_entry_with_its_own_launcher_is_copied(old):
    add_entry(old, "llmd", ("dynamo-sglang", "llmd-vllm"), ("recipes/demo/small", "own"))
    new = New(old)
    assert new.load("recipes/lab-master.yaml")["llmd"] == yaml.safe_load((old / MASTER).read_text())["llmd"]


def test_nothing_to_convert_is_a_failure(old):
    (old / RECIPE).unlink()
    result = infx(old, "migrate", "--output-dir", "../new")
    assert result.code == 1
    assert f"{MASTER}:26" in result.err
    assert not (old.parent / "new").exists()


@pytest.mark.parametrize(
    ("target", "slip", "change"),
    [
        ("converted", lambda text: text.replace('"yes"', '"no"'), 'ALLOW_DEV: "yes" -> "no"'),
        ("converted", lambda text: text.replace("0.80", '"0.8"'), 'static: 0.8 -> "0.8"'),
        ("text_of", lambda text: text.replace("tp: 8", "tp: 4"), "prefill.tp: 8 -> 4"),
    ],
)
def test_any_other_difference_fails_and_writes_nothing(old, monkeypatch, target, slip, change):
    real = getattr(convert, target)
    monkeypatch.setattr(convert, target, lambda *arguments: slip(real(*arguments)))
    result = infx(old, "migrate", "--output-dir", "../new")
    assert result.code == 1
    assert change in result.err
    assert [path.name for path in old.parent.iterdir()] == [old.name]


@pytest.mark.parametrize(
    ("field", "change"), [("power", "power: true -> false"), ("eval-srt-recipe", "eval-srt-recipe was lost")]
)
def test_row_that_lost_a_field_fails_the_proof(old, monkeypatch, field, change):
    append(old / RECIPE, TELEMETRY)
    edit(old / MASTER, "# Tuned by hand.", "- EVAL_CONFIG_FILE=recipes/demo/small.yaml")
    real = rows._row
    monkeypatch.setattr(rows, "_row", lambda *arguments: real(*arguments).drop((field,)))
    result = infx(old, "migrate", "--output-dir", "../new")
    assert (result.code, change in result.err) == (1, True)


@pytest.mark.parametrize(
    ("slip", "change"), [(("tp: 8", "tp: 4"), "tp: 8 -> 4"), (("nodes: 2", "nodes: 3"), "node-count: 2 -> 3")]
)
def test_row_that_already_has_a_worker_is_proved_too(old, monkeypatch, slip, change):
    edit(old / MASTER, "disagg: true", "disagg: false")
    edit(old / MASTER, "prefill:", "worker:")
    edit(old / MASTER, "decode: { num-worker: 1, tp: 8, ep: 1, dp-attn: false }", "num-nodes: 2")
    real = convert.text_of
    monkeypatch.setattr(convert, "text_of", lambda file: real(file).replace(*slip))
    result = infx(old, "migrate", "--output-dir", "../new")
    assert (result.code, change in result.err) == (1, True)


def test_single_node_rows_with_project_relative_recipes(tmp_path):
    native = project(tmp_path / "native")
    path = "benchmarks/single_node/srt-slurm-recipes/demo/small.yaml"
    entry = yaml.safe_load((native / "recipes/demo-master.yaml").read_text())["demo"]
    del entry["srt-recipe-dir"]
    entry["scenarios"]["fixed-seq-len"][0]["search-space"][0] |= {"srt-recipe": path, "conc-list": [4, 8]}
    base = over(
        yaml.safe_load((native / "recipes/demo/recipe.yaml").read_text()),
        {
            "model": {"path": "hf:acme/Demo", "container": entry["image"], "precision": "fp8"},
            "benchmark": {"type": "custom", "command": "bash one.sh", "env": {"ISL": "8192", "TP": "8"}},
            "telemetry": {"enabled": True, "dcgm_exporter": {"container_image": "dcgm", "port": 9401}},
        },
    )
    variants = {"zip_override_c": {"benchmark": {"env": {"CONC": ["4", "8"]}}}}
    files = {"configs/runners.yaml": RUNNERS, MASTER: ENTRY + dump({"single": entry}), RECIPE: WHOLE}
    new = New(write(tmp_path / "old", files | {path: dump({"base": base} | variants)}))
    assert [each["name"] for each in new.recipes] == ["small", "demo_c_0", "demo_c_1"]
    assert new.recipes[2]["benchmark"]["command"] == "bash one.sh"
    assert "telemetry.enabled: true -> absent" in new.section("Changes of behaviour")
    assert not new.section("Drift")


def test_present_inferencex_form_carries_clusters_curves_and_settings_over(tmp_path):
    native = project(tmp_path / "native", row={"worker": {}, "power": True})
    cluster = yaml.safe_load((native / "clusters/lab.yaml").read_text())
    lanes = {"lanes": cluster.pop("lanes")}
    carried = {"perf-changelog.yaml": "- {config-keys: [demo]}\n", "infx.yaml": "allow-keys: [a.b]  # why\n"}
    files = {
        "configs/runners.yaml": dump({"labels": {"cluster:lab": ["lab_0"]}, "clusters": {"lab": cluster}}),
        "clusters/lab.yaml": dump(lanes),
        MASTER: (native / "recipes/demo-master.yaml").read_text(),
        f"{ROOT}/demo/recipe.yaml": (native / "recipes/demo/recipe.yaml").read_text(),
        "infx/golden_al_distribution/demo_mtp.yaml": "demo: {thinking_on: {3: 2.5}}\n",
    }
    files |= {
        f"configs/srt-recipes/{each.name}": each.read_text() for each in (native / "fragments").iterdir()
    }
    old = write(tmp_path / "old", files | carried)
    new, before = New(old), Project.open(old)
    assert new.recipes == [before.bind(point).recipe for point in before.points()]
    assert new.load("clusters/lab.yaml") == cluster | lanes | {"runners": ["lab_0"]}
    assert {path: new.text(path) for path in carried} == carried
    assert new.load("fragments/acceptance/demo_mtp.yaml")["demo"]


def test_byte_order_mark_and_crlf_change_nothing(old):
    clean = New(old, name="clean")
    for path in old.rglob("*.yaml"):
        path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    assert contents(New(old).root) == contents(clean.root)


@pytest.mark.parametrize(("target", "reason"), [("out", "inside the project"), ("../taken", "not empty")])
def test_output_folder_is_refused(old, target, reason):
    write(old.parent, {"taken/notes.txt": "mine"})
    before = contents(old.parent)
    result = infx(old, "migrate", "--output-dir", target)
    assert (result.code, contents(old.parent)) == (1, before)
    assert reason in result.err


def test_kill_then_a_full_disk_then_two_runs_at_once(old):
    arguments, new = ("migrate", "--output-dir", "../new"), old.parent / "new"
    assert struck(old, 4, *arguments).returncode == -signal.SIGKILL
    assert leftovers(old.parent) and not new.exists()

    def cap():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))

    full = subprocess.run([*INFX, *arguments], cwd=old, capture_output=True, preexec_fn=cap, check=False)
    assert (full.returncode, full.stderr.startswith(b"error[output]: cannot write")) == (1, True)
    assert [path.name for path in old.parent.iterdir()] == [old.name]

    runs = [subprocess.Popen([*INFX, *arguments], cwd=old, stdout=subprocess.DEVNULL) for _ in range(2)]
    assert sorted(run.wait() for run in runs) == [0, 1]
    assert (contents(new), leftovers(old.parent)) == (contents(New(old, name="alone").root), [])


def intermediate_form(root):
    """The real project of today, taken back to whole recipes and the rows that named them."""
    current = CORPUS / "current"
    shared = {path.stem: yaml.safe_load(path.read_text()) for path in current.glob("configs/srt-recipes/*")}
    master = yaml.safe_load((current / "configs/nvidia-master.yaml").read_text())
    for entry in master.values():
        folder, nodes = entry.pop("srt-recipe-dir"), "multi" if entry["multinode"] else "single"
        model = {"path": f"hf:{entry['model']}", "container": entry["image"], "precision": entry["precision"]}
        for name, (scenario,) in entry["scenarios"].items():
            lane = shared["agentic" if name == "agentic-coding" else f"fixed-sequence-{nodes}"]
            for row in scenario["search-space"]:
                reference = f"{folder}/{row.pop('srt-recipe')}"
                path = f"benchmarks/{nodes}_node/srt-slurm-recipes/{reference}"
                if entry["multinode"]:
                    worker = row.get("worker") or row["prefill"]
                    worker.setdefault("additional-settings", []).append(f"CONFIG_FILE=recipes/{reference}")
                else:
                    row["srt-recipe"] = path
                lower = lane | {"model": model}
                if row.pop("power", False):
                    lower |= over(shared["telemetry-dcgm"], {"telemetry": {"dcgm_exporter": {"port": 9401}}})
                path = path.partition(":")[0]
                file = yaml.safe_load((current / path).read_text())
                whole = file | {"base": over(lower, file["base"])} if "base" in file else over(lower, file)
                write(root, {path: dump(whole)})
    runners = (current / "configs/runners.yaml").read_text()
    return write(root, {"configs/runners.yaml": runners, MASTER: dump(master)})


@needs_corpus
def test_real_project_in_the_intermediate_form_comes_back_to_its_recipes(tmp_path):
    new, current = New(intermediate_form(tmp_path / "old"), "--factor"), Project.open(CORPUS / "current")
    assert [point.id for point in new.points] == [point.id for point in current.points()]
    assert "AgentX power rules" in new.section("To fill in or check")
    switches = {"benchmark": {"env": {"ENABLE_AGENTX_POWER": None, "REQUIRE_POWER": None}}}
    for recipe, point in zip(new.recipes, current.points(), strict=True):
        assert over(recipe, switches) == over(current.bind(point).recipe, switches)


@needs_corpus
def test_real_project_factors_to_the_same_recipes(tmp_path):
    old = CORPUS / "current"
    assert infx(old, "migrate", "--factor", "--output-dir", tmp_path / "new").code == 0
    recipes = [
        {point.id: json.dumps(each.bind(point).recipe, sort_keys=True) for point in each.points()}
        for each in (Project.open(old), Project.open(tmp_path / "new"))
    ]
    assert len(recipes[0]) == 34
    assert recipes[0] == recipes[1]


def test_video_entry_is_carried_over_with_its_recipe(tmp_path):
    old, new = project(tmp_path / "old"), tmp_path / "new"
    entry = next(iter(yaml.safe_load(next(old.glob("recipes/*master.yaml")).read_text()).values()))
    row = {"gpus": 1, "srt-recipe": "video.yaml", "conc-list": [1]}
    entry["scenarios"] = {"video-generation": [{"spec": "a.yaml", "set": "v1", "search-space": [row]}]}
    write(old, {"recipes/clips-master.yaml": dump({"clips": entry}), "recipes/demo/video.yaml": "name: v\n"})
    assert "Converted 2 of 2" in infx(old, "migrate", "--factor", "--output-dir", str(new)).out
    assert (new / "recipes/demo/video.yaml").read_text() == "name: v\n"
    assert "clips is not bumped" in infx(new, "bump", "v0.5.20-cu130").err
