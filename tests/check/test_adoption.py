"""What makes `check` easy to adopt: formats, settings, the baseline and `--fix`."""

import codecs
import json

import pytest

from infx_recipes.files.write.edit import delete_keys
from support import (
    MASTER,
    RECIPE,
    bound,
    commit,
    contents,
    edit,
    errors,
    findings,
    infx,
    project,
    tree,
    write,
)

MISCOUNTED = {"worker": {"tp": 4}, "kv-offloading": "none"}


def severities(root, *options):
    return [each["severity"] for each in findings(root, *options, rule="gpu-count")]


@pytest.mark.parametrize("form", ["text", "github", "sarif"])
def test_formats(tmp_path, snapshot, form):
    project(commit(tmp_path) / "sub dir", row=MISCOUNTED)
    run = infx(tmp_path / "sub dir", "check", "--format", form)
    assert run.code == 1
    assert (json.dumps(json.loads(run.out), indent=1) if form == "sarif" else run.out) == snapshot


def test_users_text_cannot_start_another_annotation(tmp_path):
    project(
        tmp_path, row={"srt-recipe": "a,b.yaml"}, files={"recipes/demo/a,b.yaml": '"100%\\n::error::x": 1'}
    )
    write(tmp_path, {"recipes/demo/a,b.yaml": (tmp_path / RECIPE).read_text() + '"100%\\n::error::x": 1'})
    (line,) = [
        each for each in infx(tmp_path, "check", "--format", "github").out.splitlines() if "::" in each
    ]
    assert line.startswith("::error file=recipes/demo/a%2Cb.yaml,")
    assert "unknown key 100%25%0A::error::x" in line


@pytest.mark.parametrize(("level", "expected"), [("warning", ["warning"]), ("off", []), ("'off'", [])])
def test_severity_setting(tmp_path, level, expected):
    project(tmp_path, row=MISCOUNTED, files={"infx.yaml": f"rules: {{gpu-count: {level}}}"})
    assert (severities(tmp_path), infx(tmp_path, "check").code) == (expected, 0)


@pytest.mark.parametrize(
    ("scope", "waived"),
    [
        ({}, True),
        ({"config-key": "de*"}, True),
        ({"file": RECIPE}, True),
        ({"config-key": "other"}, False),
        ({"file": "x"}, False),
    ],
)
def test_waiver(tmp_path, scope, waived):
    project(
        tmp_path, row=MISCOUNTED, settings={"waivers": [{"rule": "gpu-count", "reason": "Known."} | scope]}
    )
    assert severities(tmp_path) == ([] if waived else ["error"])


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"waivers": [{"rule": "gpu-count"}]}, "reason is missing"),
        ({"rules": {"gpu-cuont": "off"}}, "there is no rule gpu-cuont"),
        ({"rules": {"bound-key": "off"}}, "cannot be waived"),
    ],
)
def test_bad_settings(tmp_path, settings, message):
    run = infx(project(tmp_path, settings=settings), "check")
    assert (run.code, message in run.out) == (1, True)


def test_baseline_survives_moved_lines_and_gates_new_faults(tmp_path):
    project(tmp_path, row=MISCOUNTED)
    assert infx(tmp_path, "check", "--update-baseline").code == 0
    write(tmp_path, {MASTER: "# moved\n\n" + (tmp_path / MASTER).read_text()})
    edit(tmp_path / MASTER, "- 4\n", "- 4\n        - 8\n")
    assert (severities(tmp_path), severities(tmp_path, "--no-baseline")) == ([], ["error"])
    write(tmp_path, {"recipes/new-master.yaml": (tmp_path / MASTER).read_text().replace("demo:", "new:", 1)})
    assert [each["points"][0].split("/")[0] for each in findings(tmp_path, rule="gpu-count")] == ["new"]


def test_baseline_does_not_excuse_the_same_fault_in_another_entry(tmp_path):
    assert infx(project(tmp_path, row=MISCOUNTED), "check", "--update-baseline").code == 0
    edit(tmp_path / MASTER, "demo:", "new:")
    assert severities(tmp_path) == ["error"]


def test_version_1_baseline_opens_and_stale_records_are_counted(tmp_path):
    record = {"rule": "gpu-count", "file": MASTER, "message": "mended since", "points": ["demo/x"]}
    run = infx(
        project(tmp_path, files={"infx-baseline.json": json.dumps({"version": 1, "findings": [record]})}),
        "check",
    )
    assert (run.code, "1 baseline record no longer needed" in run.out) == (0, True)


@pytest.mark.parametrize(
    ("args", "stored", "left"),
    [
        ({"gpu-memory-utilization": 90}, "gpu-memory-utilization is 90, and must be a fraction above 0", []),
        (
            {"max-num-seqs": 0, "stream-interval": 0, "gpu-memory-utilization": 90},
            "max-num-seqs, max-num-batched-tokens and stream-interval must be at least 1",
            ["gpu-memory-utilization"],
        ),
    ],
)
def test_baseline_excuses_a_refusal_that_another_rule_has_taken_over(tmp_path, args, stored, left):
    record = {"rule": "startup-refusal", "file": RECIPE, "message": stored, "points": ["demo/x"]}
    project(
        tmp_path,
        entry={"image": "vllm/vllm-openai:v0.30.0", "framework": "vllm"},
        recipe={"engine": "vllm", "frontend": {"type": "vllm"}, "roles": {"agg": {"args": args}}},
        files={"infx-baseline.json": json.dumps({"version": 1, "findings": [record]})},
    )
    assert [each["message"].split()[0] for each in findings(tmp_path, rule="engine-flag")] == left
    assert "no longer needed" not in infx(tmp_path, "check").out


@pytest.mark.parametrize(
    ("model", "size", "left"),
    [
        ("deepseek-ai/DeepSeek-R1-0528", 16, 0),
        ("deepseek-ai/DeepSeek-R1-0528", 160, 1),
        ("Qwen/Qwen3-32B", 64, 1),
    ],
)
def test_an_earlier_wording_excuses_no_other_fault_of_the_same_backend(tmp_path, model, size, left):
    stored = "block-size 16 is no multiple of the block that the attention backend FLASHMLA reads"
    record = {"rule": "startup-refusal", "file": RECIPE, "message": stored, "points": ["demo/x"]}
    args = {"attention-backend": "FLASHMLA", "block-size": size}
    project(
        tmp_path,
        entry={"image": "vllm/vllm-openai:v0.30.0", "framework": "vllm", "model": model},
        recipe={"engine": "vllm", "frontend": {"type": "vllm"}, "roles": {"agg": {"args": args}}},
        files={"infx-baseline.json": json.dumps({"version": 1, "findings": [record]})},
    )
    assert len(findings(tmp_path, rule="startup-refusal")) == left
    assert ("no longer needed" in infx(tmp_path, "check").out) == bool(left)


def test_baseline_never_hides_a_fault_of_compilation(tmp_path):
    assert infx(project(tmp_path, recipe={"model": {"path": "x"}}), "check", "--update-baseline").code == 1


WHOLE = """\
# A whole recipe, as contributors send them.
schema: 2
name:   "demo"
model:  # the usual
  path: "hf:acme/Demo"
  # Needs the July build.
  container: lmsysorg/sglang:v0.5.15-cu130  # for the fused kernel
  precision: fp8
identity:
  model:
    repo: acme/Demo
  container: {image: "lmsysorg/sglang:v0.5.15-cu130"}
resources: {gpus_per_node: 8}
slurm: {time_limit: "8:00:00"}
roles:
    agg: {nodes: 1, workers: 1, args: {tp-size: 8, chat-template: "yes"}}
benchmark:
  concurrencies:
  - 4
  env: {ISL: "8192", KEEP: "1", OSL: 1024, FRAMEWORK: dynamo-sglang}
"""
FIXED = """\
# A whole recipe, as contributors send them.
schema: 2
name:   "demo"
# the usual
# Needs the July build.
# for the fused kernel
identity:
  model: {}
  container: {}
resources: {gpus_per_node: 8}
slurm: {time_limit: "8:00:00"}
roles:
    agg: {nodes: 1, workers: 1, args: {tp-size: 8, chat-template: "yes"}}
benchmark:
  env: {KEEP: "1"}
"""


@pytest.mark.parametrize(
    "saved", [str.encode, lambda text: codecs.BOM_UTF8 + text.replace("\n", "\r\n").encode()]
)
def test_fix_deletes_equal_pins_and_touches_nothing_else(tmp_path, saved):
    (project(tmp_path, row={"worker": {}}) / RECIPE).write_bytes(saved(WHOLE))
    run = infx(tmp_path, "check", "--fix")
    assert (run.code, run.err) == (0, f"Deleted 9 pinned keys from {RECIPE}\n")
    assert (tmp_path / RECIPE).read_bytes() == saved(FIXED)
    assert bound(tmp_path).recipe["identity"]["model"] == {"repo": "acme/Demo"}


def test_fix_leaves_a_pin_that_differs_for_any_entry_selected_or_not(tmp_path):
    write(project(tmp_path, row={"worker": {}}), {RECIPE: WHOLE})
    other = (tmp_path / MASTER).read_text().replace("demo:", "other:", 1).replace("fp8", "fp4")
    write(tmp_path, {"recipes/other-master.yaml": other})
    assert infx(tmp_path, "check", "--fix", "--config-key", "demo").code == 1
    assert [error.excerpt for error in errors(tmp_path)] == ["  precision: fp8"]


def test_fix_leaves_a_pin_whose_anchor_also_feeds_a_role(tmp_path):
    recipe = FIXED.replace(
        'chat-template: "yes"}}', 'chat-template: "yes"}, env: &env {ISL: "8192"}}'
    ).replace('{KEEP: "1"}', "*env")
    before = contents(write(project(tmp_path, row={"worker": {}}), {RECIPE: recipe}))
    assert infx(tmp_path, "check", "--fix").code == 1
    assert contents(tmp_path) == before


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("a: 1\nx: |\n  # text\n  more\n\nb: 2\n", "a: 1\nb: 2\n"),
        ("a: 1\nx:\nb: 2\n", "a: 1\nb: 2\n"),
        ("a: 1\nx: '#' # why", "a: 1\n# why\n"),
        ("a: &a\n  x: 1\nb: *a\n", "a: &a {}\nb: *a\n"),
        ("l:\n- x: 1\n  b: 2\n- x: 1\n", "l:\n-\n  b: 2\n- {}\n"),
        ("x: 1\n", "{}\n"),
        ("a: &a { x: 1 }\nb: { y: 2, x: '#' }\n", "a: &a {}\nb: { y: 2 }\n"),
        ("a: {\n  x: 1,  # why\n  b: 2}\n", "a: {\n  # why\n  b: 2}\n"),
    ],
)
def test_deleting_a_key_in_every_style(before, after):
    places = {(node.key_line, node.key_column) for path, node in tree(before).walk() if path[-1:] == ("x",)}
    assert delete_keys(before, places).replace("\n\n", "\n") == after


def test_completion_offers_commands_and_rule_names(tmp_path):
    def complete(words):
        env = {"_INFX_COMPLETE": "bash_complete", "COMP_WORDS": words, "COMP_CWORD": str(words.count(" "))}
        return infx(tmp_path, env=env).out.split()

    assert (complete("infx gen"), complete("infx rule gpu-c")) == (["plain,generate"], ["plain,gpu-count"])


def test_editor_settings_name_schemas_that_exist(tmp_path):
    settings = json.loads(infx(project(tmp_path), "schemas").out)["yaml.schemas"]
    assert [path for path in settings if not (tmp_path / path).is_file()] == []
    assert settings["./.infx/schemas/master.schema.json"] == ["recipes/*-master.yaml"]


def test_baseline_is_not_rewritten_while_points_fail_to_compile(tmp_path):
    infx(project(tmp_path, row=MISCOUNTED), "check", "--update-baseline")
    before = (tmp_path / "infx-baseline.json").read_text()
    write(tmp_path, {RECIPE: "a: ["})
    assert (
        infx(tmp_path, "check", "--update-baseline").code,
        (tmp_path / "infx-baseline.json").read_text(),
    ) == (1, before)


def test_fix_takes_both_spellings_of_a_registry_for_one_image(tmp_path):
    project(tmp_path, entry={"image": "nvcr.io#a/b:1"}, recipe={"model": {"container": "nvcr.io/a/b:1"}})
    infx(tmp_path, "check", "--fix")
    assert errors(tmp_path) == []
