"""Completion in files that are half typed. ‸ is the cursor."""

import pytest

from support import MASTER, RECIPE, project, write

HEAD = "schema: 2\nname: demo\nresources: {}\nfrontend: {type: sglang, enable_multiple_frontends: false}\n"
ROLE = "roles:\n  agg:\n    nodes: 1\n    workers: 1\n    gpus: 8\n    args:\n      tp-size: 8\n"
BUNDLE = """\
base:
  schema: 2
  name: demo
  resources: {}
  roles: {agg: {nodes: 1, workers: 1, gpus: 8, args: {tp-size: 8, served-model-name: acme/Demo}}}
zip_override_z: {name: [a, b]}
override_big:
  name: big
"""


@pytest.mark.parametrize(
    ("text", "line"),
    [
        (f"{HEAD}{ROLE}      mem-fr‸\n      page-size: 1\n", "mem-fraction-static: "),
        (f"{HEAD}{ROLE}      ‸", "mem-fraction-static: "),
        (f"{HEAD}{ROLE}      mem-‸fr: 1\n", "mem-fraction-static: 1"),
        (f"broken: [\n{HEAD}{ROLE}      mem‸\nworse: '\n", "mem-fraction-static: "),
        (f"{HEAD}{ROLE}      mem‸\n".replace("\n", "\r\n"), "mem-fraction-static: \r"),
        ("roles: {agg: {args: {tp-size: 8, mem‸", "roles: {agg: {args: {tp-size: 8, mem-fraction-static: "),
        ("roles:\n  agg:\n    args: {\n      tp-size: 8,\n      ‸\n    }\n", "mem-fraction-static: "),
        ("roles:\n  agg:\n    args:\n      tp-size: 8\n      'mem‸'", "'mem-fraction-static'"),
        (
            "backend:\n  sglang_config:\n    aggregated:\n      tp-size: 8\n      mem‸",
            "mem-fraction-static: ",
        ),
        (
            BUNDLE + "  roles:\n    agg:\n      args:\n        tp-size: 8\n        mem‸",
            "mem-fraction-static: ",
        ),
    ],
)
def test_flags_in_every_style_and_layout(editor, tmp_path, text, line):
    suggestions = editor.complete(project(tmp_path) / RECIPE, text)
    assert suggestions["mem-fraction-static"] == line
    assert "tp-size" not in suggestions


def test_flags_are_those_that_every_image_of_the_file_takes(editor, tmp_path):
    project(tmp_path, recipe={"fragments": ["tuning"]}, files={"fragments/tuning.yaml": "{}"})
    fragment, text = tmp_path / "fragments/tuning.yaml", "roles:\n  agg:\n    args:\n      cuda‸"
    assert "cuda-graph-max-bs" in editor.complete(fragment, text)
    master = (tmp_path / MASTER).read_text()
    editor.type(tmp_path / MASTER, master + master.replace("demo:", "new:").replace("0.5.15", "0.5.20"))
    suggestions = editor.complete(fragment, text)
    assert "cuda-graph-max-bs" not in suggestions
    assert "page-size" in suggestions


def test_variant_takes_the_image_of_its_own_rows(editor, tmp_path):
    project(tmp_path, row={"srt-recipe": "recipe.yaml:base"}, files={RECIPE: BUNDLE})
    master = (tmp_path / MASTER).read_text()
    newer = master.replace("demo:", "new:").replace("0.5.15", "0.5.20").replace(":base", ":override_big")
    write(tmp_path, {MASTER: master + newer})
    suggestions = editor.complete(tmp_path / RECIPE, BUNDLE + "  roles: {agg: {args: {cuda‸")
    assert "cuda-graph-max-bs-decode" in suggestions
    assert "cuda-graph-max-bs" not in suggestions


def test_choices_switches_variables_and_underscores(editor, tmp_path):
    recipe = project(tmp_path) / RECIPE
    choices = editor.complete(recipe, f"{HEAD}{ROLE}      kv-cache-dtype: fp‸")
    assert choices["fp8_e4m3"] == "kv-cache-dtype: fp8_e4m3"
    assert list(editor.complete(recipe, f"{HEAD}{ROLE}      trust_remote_code: ‸")) == ["true", "false"]
    assert "mem_fraction_static" in editor.complete(recipe, f"{HEAD}{ROLE}      mem_f‸")
    for place in ("    env:\n      SG‸", "environment: {A: b, ‸}"):
        assert "SGLANG_TORCH_PROFILER_DIR" in editor.complete(recipe, f"{HEAD}{ROLE}{place}")


@pytest.mark.parametrize(
    "ending", ["      # mem‸", "      a: 1 # ‸", "      a: |\n        mem‸", "name: ‸", "      page-size:‸"]
)
def test_nothing_is_offered_in_comments_and_text(editor, tmp_path, ending):
    assert editor.complete(project(tmp_path) / RECIPE, HEAD + ROLE + ending) == {}


def test_plain_recipe_names_its_own_image(editor, tmp_path):
    write(
        tmp_path,
        {"srtslurm.yaml": "containers: {old: 'lmsysorg/sglang:v0.5.15', new: 'lmsysorg/sglang:v0.5.20'}"},
    )
    text = (
        "name: a\nmodel: {path: m, container: old}\nbackend:\n  sglang_config:\n    prefill:\n      cuda‸\n"
    )
    assert "cuda-graph-max-bs" in editor.complete(tmp_path / "a.yaml", text)
    newer = editor.complete(tmp_path / "a.yaml", text.replace("old", "new"))
    assert "cuda-graph-max-bs" not in newer
    assert "cuda-graph-max-bs-decode" in newer
    assert "router-mode" in editor.complete(
        tmp_path / "a.yaml", text.replace("‸", ": 1") + "frontend: {args: {‸"
    )


def test_keys_and_choices_inside_json_text(editor, tmp_path):
    recipe = project(tmp_path, entry={"image": "vllm/vllm-openai:v0.27.1", "framework": "vllm"}) / RECIPE
    start = "roles:\n  agg:\n    args:\n      compilation-config: "
    assert editor.complete(recipe, start + "'{‸}'")["cudagraph_mode"].endswith("""'{"cudagraph_mode"}'""")
    choices = editor.complete(recipe, start + """'{"mode": 3, "cudagraph_mode": "F‸"}'""")
    assert choices["FULL_DECODE_ONLY"].endswith(""""cudagraph_mode": "FULL_DECODE_ONLY"}'""")


def test_fragment_names(editor, tmp_path):
    recipe = project(tmp_path, files={"fragments/a/b.yaml": "{}", "fragments/c.yaml": "{}"}) / RECIPE
    assert editor.complete(recipe, "fragments: [c, ‸") == {"a/b": "fragments: [c, a/b"}
    assert editor.complete(recipe, "base:\n  fragments:\n  - a/b\n  - ‸\n") == {"c": "- c"}
    assert editor.complete(recipe, "fragments: ‸")["c"] == "fragments: [c]"
    assert list(editor.complete(tmp_path / "fragments/c.yaml", "fragments: [‸]")) == ["a/b"]


def test_recipes_selectors_and_runner_labels(editor, tmp_path):
    master = project(tmp_path, files={"recipes/demo/sub/bundle.yaml": BUNDLE}) / MASTER
    text = master.read_text()
    assert list(editor.complete(master, text.replace("cluster:lab", "‸"))) == ["cluster:lab", "h200"]
    assert list(editor.complete(master, text.replace("recipe.yaml", "‸"))) == [
        "recipe.yaml",
        "sub/bundle.yaml",
    ]
    assert editor.complete(master, text + "      - {tp: 8, srt-recipe: sub/bundle.yaml:‸") == {
        "base": "- {tp: 8, srt-recipe: sub/bundle.yaml:base",
        "override_big": "- {tp: 8, srt-recipe: sub/bundle.yaml:override_big",
        "zip_override_z[0]": '- {tp: 8, srt-recipe: "sub/bundle.yaml:zip_override_z[0]"',
        "zip_override_z[1]": '- {tp: 8, srt-recipe: "sub/bundle.yaml:zip_override_z[1]"',
    }


def test_expression_names_with_the_projects_own_fields(editor, tmp_path):
    options = {"row": {"kv-offloading": "dram", "kv-offload-backend": {"name": "hicache"}, "tier": "gold"}}
    recipe = project(tmp_path, settings={"row-fields": ["tier"]}, **options) / RECIPE
    start = f"{HEAD}{ROLE}      page-size: "
    assert list(editor.complete(recipe, start + "${{ ‸")) == ["point", "cluster", "dram", "fabric"]
    assert (
        editor.complete(recipe, start + "${{ 2 * point.c‸ }}")["conc"] == "page-size: ${{ 2 * point.conc }}"
    )
    items = editor.ask("completion", recipe, start + '"a ${{ point.‸')["items"]
    assert {item["label"]: item.get("detail") for item in items}["tier"] == '"gold"'
    assert editor.complete(recipe, start + '"@dram.‸"')["total-gb"] == 'page-size: "@dram.total-gb"'
