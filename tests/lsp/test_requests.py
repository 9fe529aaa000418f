"""Hover, definitions, references and fixes. ‸ is the cursor."""

import pytest
import yaml

from support import CLUSTER, MASTER, RECIPE, dump, findings, infx, project, write

FRAGMENT = "fragments/tuning.yaml"
TUNING = "roles:\n  agg:\n    args:\n      page-size: 16\n      max-running-requests: ${{ point.conc * 2 }}\n"
BUNDLE = """\
base:
  schema: 2
  name: demo
  fragments: [tuning]
  resources: {}
  frontend: {type: sglang, enable_multiple_frontends: false}
  roles: {agg: {nodes: 1, workers: 1, gpus: 8, args: {tp-size: 8, served-model-name: acme/Demo}}}
override_big:
  roles: {agg: {args: {page-size: 64}}}
zip_override_z:
  roles: {agg: {args: {page-size: [1, null]}}}
"""
ROWS = """\
      - {tp: 8, conc-list: [32], srt-recipe: "recipe.yaml:override_big"}
      - {tp: 8, conc-list: [64], srt-recipe: "recipe.yaml:zip_override_z[0]"}
"""


@pytest.fixture
def root(tmp_path):
    row = {"conc-list": [4, 8], "srt-recipe": "recipe.yaml:base"}
    project(tmp_path, row=row, files={RECIPE: BUNDLE, FRAGMENT: TUNING})
    return write(tmp_path, {MASTER: (tmp_path / MASTER).read_text() + ROWS})


def at(path, word):
    """A file and its text, with the cursor inside the first `word`."""
    return path, path.read_text().replace(word, f"{word[0]}‸{word[1:]}", 1)


def lines_of(root, locations):
    places = [
        (place["uri"].removeprefix(f"{root.as_uri()}/"), place["range"]["start"]["line"])
        for place in locations
    ]
    return [(file, (root / file).read_text().splitlines()[line].strip()) for file, line in places]


def test_hover_gives_reach_layers_and_releases(editor, root):
    text = editor.hover(*at(root / FRAGMENT, "page-size"))
    assert text.startswith(
        "Reaches 4 jobs of `demo`\n\n**Overridden by**\n"
        f"- `64` at `{RECIPE}:9`, in 1 job\n- `1` at `{RECIPE}:11`, in 1 job\n\n**SGLang, here `0.5.15`**\n"
    )
    assert "accepted; takes one value" in text
    assert editor.hover(*at(root / RECIPE, "page-size")).startswith(
        f"Reaches 1 job: `demo/8k1k-tp8-c32`\n\n**Overrides**\n- `16` at `{FRAGMENT}:4`, in 1 job\n"
    )
    assert "**Values**\n- `1` for `8k1k-tp8-c64`" in editor.hover(*at(root / RECIPE, "page-size: [1"))


def test_hover_gives_an_expressions_values(editor, root):
    values = "**Values**\n- `8` for `8k1k-tp8-c4`\n- `16` for `8k1k-tp8-c8`\n- `64` for `8k1k-tp8-c32`\n"
    assert values in editor.hover(*at(root / FRAGMENT, "point.conc"))


def test_hover_counts_the_jobs_of_blocks_rows_and_clusters(editor, root):
    for file, word, reach in [
        (RECIPE, "override_big", "1 job"),
        (RECIPE, "base", "4 jobs"),
        (MASTER, "image", "4 jobs"),
        (MASTER, "isl", "4 jobs"),
        (MASTER, "conc-list", "2 jobs"),
        (CLUSTER, "partition", "4 jobs"),
    ]:
        assert editor.hover(*at(root / file, word)).startswith(f"Reaches {reach}"), word


def test_hover_gives_a_flags_releases_in_a_file_that_does_not_parse(editor, root):
    text = editor.hover(root / FRAGMENT, TUNING + "      cuda-graph-‸max-bs\n")
    assert "deprecated for --cuda-graph-max-bs-decode" in text


def test_hover_shows_no_secret(editor, root):
    write(root, {FRAGMENT: TUNING.replace("page-size: 16", "api-key: made-up-4711")})
    write(root, {RECIPE: (root / RECIPE).read_text().replace("page-size", "api-key")})
    text = editor.hover(*at(root / RECIPE, "api-key"))
    assert ("(hidden)" in text, "4711" in text) == (True, False)


def test_hover_keeps_a_value_as_text(editor, root):
    write(root, {FRAGMENT: TUNING.replace("16", '"` <b>[x](y)"')})
    assert '- `` "` <b>[x](y)" `` at' in editor.hover(*at(root / RECIPE, "page-size"))


def test_definitions(editor, root):
    for file, word, target in [
        (MASTER, "recipe.yaml:base", (RECIPE, "base:")),
        (MASTER, "override_big", (RECIPE, "override_big:")),
        (MASTER, "zip_override_z", (RECIPE, "zip_override_z:")),
        (MASTER, "cluster:lab", (CLUSTER, "gpus-per-node: 8")),
        (RECIPE, "tuning", (FRAGMENT, "roles:")),
    ]:
        assert lines_of(root, editor.ask("definition", *at(root / file, word))) == [target]
    assert editor.ask("definition", root / RECIPE, "fragments: [mis‸sing]") == []


def test_references_lead_to_rows(editor, root):
    def rows(path, text):
        locations = editor.ask("references", path, text, context={"includeDeclaration": False})
        return [line for _, line in lines_of(root, locations)]

    big, zipped = (line.strip() for line in ROWS.splitlines())
    assert rows(*at(root / FRAGMENT, "roles")) == ["srt-recipe: recipe.yaml:base", big, zipped]
    assert rows(*at(root / RECIPE, "override_big")) == [big]
    assert rows(*at(root / RECIPE, "null")) == [zipped]
    assert rows(root / RECIPE, BUNDLE.replace("page-size: 64", "page-size: ‸[")) == [big]


def test_references_lead_to_video_rows_though_they_are_never_compiled(editor, tmp_path):
    space = [{"gpus": 1, "srt-recipe": "recipe.yaml", "conc-list": [1]}]
    project(tmp_path)
    master = yaml.safe_load((tmp_path / MASTER).read_text())
    master["demo"]["scenarios"] = {
        "video-generation": [{"spec": "a.yaml", "set": "a", "search-space": space}]
    }
    write(tmp_path, {MASTER: dump(master)})
    locations = editor.ask(
        "references", *at(tmp_path / RECIPE, "name"), context={"includeDeclaration": False}
    )
    assert lines_of(tmp_path, locations) == [(MASTER, "srt-recipe: recipe.yaml")]


def fixes(editor, path, text, **context):
    return editor.ask("codeAction", path, text, context={"diagnostics": [], **context})


def test_only_a_pin_that_repeats_the_row_has_a_fix(editor, tmp_path):
    recipe = project(tmp_path) / RECIPE
    saved = recipe.read_text()
    text = saved + "model:\n  # why\n  path: hf:acme/Demo\n  precision: fp4\n"
    assert fixes(editor, recipe, text.replace("precision", "‸precision")) == []
    assert fixes(editor, recipe, text.replace("path:", "‸path:"), only=["source.fixAll"]) == []
    (action,) = fixes(editor, recipe, text.replace("path:", "‸path:"), only=["quickfix"])
    fixed = editor.applied(text, action["edit"]["changes"][recipe.as_uri()])
    assert fixed == saved + "model:\n  # why\n  precision: fp4\n"
    assert recipe.read_text() == saved


def test_rename_follows_a_flag_through_its_layers_as_the_command_does(editor, root):
    for file in (RECIPE, FRAGMENT):
        write(root, {file: (root / file).read_text().replace("page-size", "cuda-graph-max-bs")})
    write(root, {MASTER: (root / MASTER).read_text().replace("0.5.15", "0.5.20")})
    (action,) = fixes(editor, *at(root / FRAGMENT, "cuda-graph"))
    assert fixes(editor, *at(root / RECIPE, "cuda-graph"))[0]["edit"] == action["edit"]
    assert action["title"] == "Rename cuda-graph-max-bs to cuda-graph-max-bs-decode in 2 files"
    edited = {
        file: editor.applied((root / file).read_text(), action["edit"]["changes"][(root / file).as_uri()])
        for file in (RECIPE, FRAGMENT)
    }
    infx(root, "check", "--fix-deprecated")
    assert edited == {file: (root / file).read_text() for file in edited}
    assert findings(root, rule="engine-flag") == []


def test_rename_in_a_recipe_leaves_the_entrys_other_recipes_alone(editor, tmp_path):
    project(
        tmp_path,
        entry={"image": "lmsysorg/sglang:v0.5.19"},
        recipe="roles: {agg: {args: {cuda-graph-max-bs: 8}}}",
    )
    row = "      - {tp: 8, conc-list: [8], srt-recipe: other.yaml}\n"
    write(tmp_path, {MASTER: (tmp_path / MASTER).read_text() + row})
    write(tmp_path, {"recipes/demo/other.yaml": (tmp_path / RECIPE).read_text()})
    (action,) = fixes(editor, *at(tmp_path / RECIPE, "cuda-graph"))
    assert action["title"] == "Rename cuda-graph-max-bs to cuda-graph-max-bs-decode"
    assert list(action["edit"]["changes"]) == [(tmp_path / RECIPE).as_uri()]


@pytest.mark.parametrize("other", ["recipe.yaml", "link.yaml"])
def test_no_fix_harms_another_entry_that_reads_the_recipe(editor, tmp_path, other):
    recipe = "{model: {precision: fp8}, roles: {agg: {args: {cuda-graph-max-bs: 8}}}}"
    project(tmp_path, entry={"image": "lmsysorg/sglang:v0.5.19"}, recipe=recipe)
    (tmp_path / "recipes/demo/link.yaml").symlink_to("recipe.yaml")
    assert len(fixes(editor, *at(tmp_path / RECIPE, "precision"))) == 1
    master = (tmp_path / MASTER).read_text()
    older = master.replace("demo:", "older:").replace("0.5.19", "0.5.12").replace("fp8", "fp4")
    editor.type(tmp_path / MASTER, master + older.replace("recipe.yaml", other))
    assert fixes(editor, *at(tmp_path / RECIPE, "precision")) == []
    assert fixes(editor, *at(tmp_path / RECIPE, "cuda-graph")) == []
    assert {"bound-key", "deprecated-flag"} <= set(editor.rules(tmp_path / RECIPE))


def test_a_guess_is_no_fix(editor, root):
    assert fixes(editor, root / FRAGMENT, TUNING.replace("page-size", "page-‸sise")) == []
    assert editor.rules(root / FRAGMENT) == ["engine-flag"]


def test_fix_is_not_offered_for_a_text_that_has_been_saved_since(editor, root):
    for file in (RECIPE, FRAGMENT):
        write(root, {file: (root / file).read_text().replace("page-size", "cuda-graph-max-bs")})
    write(root, {MASTER: (root / MASTER).read_text().replace("0.5.15", "0.5.20")})
    place = {"line": (root / RECIPE).read_text().partition("cuda-graph")[0].count("\n"), "character": 0}
    assert fixes(editor, *at(root / RECIPE, "cuda-graph"))
    write(root, {FRAGMENT: (saved := "# mine\n" + (root / FRAGMENT).read_text())})
    question = {"range": {"start": place, "end": place}, "context": {"diagnostics": []}}
    question["textDocument"] = {"uri": (root / RECIPE).as_uri()}
    edits = [
        editor.applied(saved, action["edit"]["changes"][(root / FRAGMENT).as_uri()])
        for action in editor.request("textDocument/codeAction", question)
    ]
    assert edits in ([], [saved.replace("max-bs", "max-bs-decode")])  # the server may have seen the save
