"""`diff`, its changelog gate, and `generate --check`."""

import json
import random
import shutil
import textwrap
from html.parser import HTMLParser

import pytest
import yaml

from infx_recipes import CompileError, Project
from infx_recipes.model.values import canonical
from support import (
    CLUSTER,
    MASTER,
    RECIPE,
    commit,
    contents,
    copy_of_repository,
    dump,
    edit,
    git,
    infx,
    project,
    write,
)

SHARED = "fragments/engine.yaml"
CHANGELOG = "perf-changelog.yaml"
OLD_ENTRY = "- config-keys: [long-gone]\n  description: [First]\n  pr-link: x\n"
FILES = {
    SHARED: """
        roles:
          agg:
            args:
              watchdog-timeout: 600
              loader: '{"threads": 4, "mmap": true}'
    """,
    RECIPE: """
        schema: 2
        base:
          fragments: [engine]
          name: demo
          resources: {gpus_per_node: 8}
          roles:
            agg:
              nodes: 1
              workers: 1
              args:
                tp-size: 8
                mem-fraction-static: 0.8
        override_usual: {}
        override_slow:
          roles: {agg: {args: {watchdog-timeout: 900}}}
    """,
    MASTER: """
        demo: &demo
          image: engine:1
          model: acme/Demo
          model-prefix: demo
          precision: fp8
          framework: dynamo-sglang
          runner: cluster:lab
          multinode: true
          srt-recipe-dir: demo
          scenarios:
            fixed-seq-len:
            - isl: 8192
              osl: 1024
              search-space:
              - conc-list: [4, 8]
                srt-recipe: recipe.yaml:override_usual
                num-nodes: 1
                worker: &w {tp: 8, ep: 1, dp-attn: false}
            agentic-coding:
            - search-space:
              - {conc-list: [1, 2], srt-recipe: recipe.yaml:override_usual, num-nodes: 1, worker: *w}
              - {conc-list: [64], srt-recipe: recipe.yaml:override_slow, num-nodes: 1, worker: *w}
        twin:
          <<: *demo
          image: engine:1
    """,
    CHANGELOG: OLD_ENTRY,
}


@pytest.fixture
def root(tmp_path):
    """A project in a subfolder of its repository."""
    project(tmp_path / "sub", files=FILES)
    return commit(tmp_path) / "sub"


def diff(root, *options):
    return json.loads(infx(root, "diff", "--base", "HEAD", "--format", "json", *options).out)


EDITS = {
    "image bump hides a memory change": [
        (MASTER, "engine:1", "engine:2", 2),
        (RECIPE, "watchdog-timeout: 900", "watchdog-timeout: 900, mem-fraction-static: 0.7", 1),
    ],
    "shared fragment": [(SHARED, "600", "1800", 1)],
    "inside JSON": [(SHARED, '"threads": 4', '"threads":8', 1)],
    "type only": [(RECIPE, "tp-size: 8", "tp-size: 8.0", 1)],
    "override deleted": [(RECIPE, "  roles: {agg: {args: {watchdog-timeout: 900}}}", "  {}", 1)],
    "null deletes": [(RECIPE, "watchdog-timeout: 900", "watchdog-timeout: 900, loader: null", 1)],
    "row selects another variant": [(MASTER, "override_slow", "override_usual", 1)],
    "fragment no longer named": [(RECIPE, "  fragments: [engine]\n", "", 1)],
    "concurrencies": [(MASTER, "[4, 8]", "[4, 8, 16]", 1), (MASTER, "[1, 2]", "[2, 3]", 1)],
    "reaches nothing": [
        (RECIPE, "usual: {}", "usual: {name: demo_usual}", 1),
        (RECIPE, "slow:\n", "slow:\n  name: demo_slow\n", 1),
        (RECIPE, "name: demo\n", "name: other\n", 1),
    ],
}


@pytest.mark.parametrize("name", EDITS)
def test_text(root, snapshot, name):
    for file, *change in EDITS[name]:
        edit(root / file, *change)
    assert str(infx(root, "diff", "--base", "HEAD")) == snapshot


def test_markdown(root, snapshot):
    for file, *change in EDITS["shared fragment"] + EDITS["concurrencies"]:
        edit(root / file, *change)
    assert infx(root, "diff", "--base", "HEAD", "--format", "markdown", "--require-changelog").out == snapshot


def test_json_names_the_line_and_the_points_not_reached(root):
    edit(root / SHARED, "600", "1800")
    result = diff(root, "--config-key", "twin")
    reached = ["twin/8k1k-tp8-c4x8", "twin/agentx-tp8-c1", "twin/agentx-tp8-c2"]
    assert (result["changed"], result["missing-from-changelog"]) == (reached, ["twin"])
    assert result["groups"] == [
        {
            "path": "roles.agg.args.watchdog-timeout",
            "kind": "changed",
            "old": 600,
            "new": 1800,
            "origin": {"file": SHARED, "line": 4, "column": 25, "deleted": False},
            "points": reached,
            "not-reached": ["twin/agentx-tp8-c64"],
        }
    ]


def test_reformatting_and_moving_values_change_nothing(root):
    edit(root / RECIPE, "        mem-fraction-static: 0.8\n", "")
    edit(root / SHARED, "      watchdog", "      mem-fraction-static: 0.80  # moved here\n      watchdog")
    master = yaml.safe_load((root / MASTER).read_text())
    master["demo"]["scenarios"]["agentic-coding"][0]["search-space"].reverse()
    write(root, {MASTER: yaml.dump(master), RECIPE: yaml.dump(yaml.safe_load((root / RECIPE).read_text()))})
    run = infx(root, "diff", "--base", "HEAD", "--require-changelog")
    assert run == (0, "None of 8 jobs changed; none added, none removed.\n", "")


def test_work_tree_and_index_are_left_alone(root):
    edit(root / SHARED, "600", "700")
    git(root, "add", ".")
    edit(root / SHARED, "700", "800")
    before = contents(root.parent)
    assert diff(root)["groups"][0]["new"] == 800
    assert contents(root.parent) == before


def test_base_that_does_not_compile_is_said_so_and_the_rest_compared(root):
    edit(root / RECIPE, "override_slow:\n", "override_slow:\n  typo: 1\n")
    commit(root.parent)
    edit(root / RECIPE, "  typo: 1\n", "")
    edit(root / SHARED, "600", "700")
    result, run = diff(root), infx(root, "diff", "--base", "HEAD")
    assert (len(result["changed"]), result["added"]) == (6, [])
    assert result["not-compared"] == ["demo/agentx-tp8-c64", "twin/agentx-tp8-c64"]
    assert (run.code, "The base revision does not compile" in run.out, "unknown key typo" in run.out) == (
        0,
        True,
        True,
    )


def test_deleted_recipe_that_a_row_still_names_fails_and_is_not_called_removed(root):
    (root / RECIPE).unlink()
    run = infx(root, "diff", "--base", "HEAD", "--format", "json")
    assert (run.code, json.loads(run.out)["removed"], "does not exist" in run.err) == (1, [], True)


def test_project_that_is_new_since_the_base_is_all_added(tmp_path):
    project(commit(tmp_path) / "new")
    assert diff(tmp_path / "new")["added"] == ["demo/8k1k-tp8-c4"]


@pytest.mark.parametrize("revision", ["nowhere", "--output=x"])
def test_unknown_revision(root, revision):
    run = infx(root, "diff", f"--base={revision}")
    assert (run.code, f"git has no revision {revision}" in run.err) == (1, True)


def test_two_folders_give_the_same_changes_as_two_revisions(root):
    infx(root, "generate", "--output-dir", "old")
    edit(root / MASTER, "engine:1", "engine:2")
    infx(root, "generate", "--output-dir", "new")
    folders, revisions = json.loads(infx(root, "diff", "old", "new", "--format", "json").out), diff(root)
    for result in (folders, revisions):
        assert [(g["path"], g["new"], len(g["points"])) for g in result["groups"]] == [
            ("model.container", "engine:2", 4),
            ("matrix.image", "engine:2", 4),
        ]


def test_generate_check(root, snapshot):
    assert infx(root, "generate", "--check").code == 1
    infx(root, "generate")
    assert infx(root, "generate", "--check") == (0, "generated is up to date: 8 recipes.\n", "")
    edit(root / SHARED, "600", "1800")
    before = contents(root)
    assert str(infx(root.parent, "-C", "sub", "generate", "--check")) == snapshot
    assert contents(root) == before


def test_generate_check_of_some_keys_ignores_the_others_and_never_advises_deleting_them(root):
    infx(root, "generate")
    assert infx(root, "generate", "--check", "--config-key", "demo").code == 0
    edit(root / SHARED, "600", "1800")
    assert infx(root, "generate", "--check", "--config-key", "demo").out.endswith(
        "infx generate --output-dir generated\n"
    )


def test_damaged_manifest_is_named(root):
    infx(root, "generate")
    write(root, {"generated/manifest.json": "<<<<<<< HEAD\n"})
    assert ["merge conflict" in infx(root, "generate", *check).err for check in ([], ["--check"])] == [
        True,
        True,
    ]


def test_generate_check_sees_a_missing_file(root):
    infx(root, "generate")
    (root / "generated/demo/agentx-tp8-c1.yaml").unlink()
    assert infx(root, "generate", "--check").code == 1


HOSTILE = "</code><script>alert(1)</script> | `x` ``` @all\n# heading"


def test_values_stay_text_in_html(root):
    class Page(HTMLParser):
        def __init__(self):
            super().__init__()
            self.tags, self.text = [], ""

        def handle_starttag(self, tag, attrs):
            self.tags.append(tag)
            assert not {"src", "href"} & dict(attrs).keys()

        def handle_data(self, data):
            self.text += data

    edit(root / SHARED, "600", json.dumps(HOSTILE))
    page = Page()
    page.feed(infx(root, "diff", "--base", "HEAD", "--format", "html").out)
    assert (page.tags.count("script"), json.dumps(HOSTILE) in page.text) == (1, True)


def test_values_stay_text_in_markdown(root):
    edit(root / SHARED, "600", json.dumps(HOSTILE))
    assert (
        f"`600` → ```` {json.dumps(HOSTILE)} ````\n"
        in infx(root, "diff", "--base", "HEAD", "--format", "markdown").out
    )


def test_long_comment_fits_and_says_what_it_cut(root):
    edit(root / RECIPE, "watchdog-timeout: 900", "watchdog-timeout: 901")
    edit(
        root / SHARED,
        "      loader",
        "".join(f"      flag-{n}: {'é' * 60}\n" for n in range(700)) + "      loader",
    )
    comment = infx(root, "diff", "--base", "HEAD", "--format", "markdown").out
    assert 50_000 < len(comment.encode()) < 65_536
    assert "`900` → `901`" in comment
    assert f"{700 - comment.count('flag-')} of the 701 edits are left out" in comment


SLOW_ROW = "conc-list: [2], srt-recipe: recipe.yaml:override_slow, num-nodes: 1, worker: *w}"


def entry(keys="[demo, twin]", extra=""):
    return f"- config-keys: {keys}\n  description: [x]\n  pr-link: x\n{extra}"


@pytest.mark.parametrize(
    ("changelog", "missing", "message"),
    [
        (OLD_ENTRY + entry(), [], None),
        (OLD_ENTRY + "\n" + entry("['*']", "  scenario-type: [agentic-coding]\n"), [], None),
        (OLD_ENTRY, ["demo", "twin"], "no new entry"),
        (OLD_ENTRY + entry("[demo]"), ["twin"], "twin changes in agentic-coding"),
        (OLD_ENTRY + entry(extra="  scenario-type: [fixed-seq-len]\n"), ["demo", "twin"], "no new entry"),
        (OLD_ENTRY + entry(extra="  evals-only: true\n"), ["demo", "twin"], "no new entry"),
        (OLD_ENTRY + entry(extra="  append-only: true\n"), ["demo", "twin"], "no new entry"),
        (OLD_ENTRY + entry("[demo, twin, 'dem?']"), [], "no config key matches dem?"),
        (OLD_ENTRY + entry(extra="  no-evals: true\n  eval-min-prefill-ep: 2\n"), [], "no-evals excludes"),
        (OLD_ENTRY + entry(extra="  pr_link: x\n"), ["demo", "twin"], "unknown key pr_link"),
        (OLD_ENTRY.replace("long-gone", "demo, twin"), ["demo", "twin"], "old changelog entry is edited"),
        (OLD_ENTRY + "  no-evals: true\n", ["demo", "twin"], "extend an old entry"),
        (entry() + OLD_ENTRY, ["demo", "twin"], "append new entries at the end"),
    ],
)
def test_changelog_gate(root, changelog, missing, message):
    edit(root / RECIPE, "900", "901")
    write(root, {CHANGELOG: changelog})
    run = infx(root, "diff", "--base", "HEAD", "--format", "json", "--require-changelog")
    assert (run.code, json.loads(run.out)["missing-from-changelog"]) == (int(bool(message)), missing)
    assert message in run.err if message else not run.err
    assert infx(root, "diff", "--base", "HEAD").code == 0


def test_printed_entry_satisfies_the_gate(root):
    edit(root / RECIPE, "900", '"a: b # c"')
    printed = infx(root, "diff", "--base", "HEAD", "--require-changelog").out.split("\n\n")
    write(
        root, {CHANGELOG: OLD_ENTRY + next(block for block in printed if block.startswith("- config-keys"))}
    )
    assert infx(root, "diff", "--base", "HEAD", "--require-changelog").code == 0


def test_dropping_concurrencies_needs_no_entry(root):
    edit(root / MASTER, "[4, 8]", "[4]")
    edit(root / MASTER, "[1, 2]", "[1]")
    assert diff(root)["missing-from-changelog"] == []


@pytest.mark.parametrize(
    ("edits", "message"),
    [
        ([("[4, 8]", "[4, 8, 16]"), ("[1, 2]", "[1, 2, 4]")], None),
        ([("[4, 8]", "[4, 8, 16]"), ("engine:1", "engine:2")], "no new entry"),
        ([("[4, 8]", "[4, 16]")], "cannot drop jobs"),
        ([("[1, 2]", "[1, 4]")], "cannot drop jobs"),
        ([], "no new job"),
        (
            [
                (
                    "      - {conc-list: [64]",
                    "      - {spec-decoding: mtp, " + SLOW_ROW + "\n      - {conc-list: [64]",
                )
            ],
            "no new entry",
        ),
    ],
)
def test_append_only_may_only_extend_curves(root, edits, message):
    for change in edits:
        edit(root / MASTER, *change)
    write(root, {CHANGELOG: OLD_ENTRY + entry(extra="  append-only: true\n")})
    run = infx(root, "diff", "--base", "HEAD", "--require-changelog")
    assert (run.code, message in run.err) == (1, True) if message else run.code == 0


def test_refused_changelog_shows_in_the_comment_and_the_json(root):
    write(root, {CHANGELOG: OLD_ENTRY + entry("[nobody]")})
    comment = infx(root, "diff", "--base", "HEAD", "--require-changelog", "--format", "markdown").out
    assert "no config key matches nobody" in comment
    assert [each["line"] for each in diff(root)["changelog-errors"]] == [4]


@pytest.mark.parametrize(
    "edits",
    [
        [("[4, 8]", "[4, 8, 16]"), ("{tp: 8, ep: 1", "{tp: 8, ep: 8")],
        [("[4, 8]", "[16]"), ("[1, 2]", "[3, 5]"), ("[64]", "[128]")],
        [("demo: &demo", "renamed: &demo"), ("twin:", "double:")],
    ],
    ids=["labels and concurrencies", "all concurrencies", "config keys"],
)
def test_new_ids_hide_no_change(root, edits):
    for change in edits:
        edit(root / MASTER, *change)
    edit(root / RECIPE, "0.8", "0.3")
    result = diff(root)
    (group,) = [each for each in result["groups"] if each["path"].endswith("mem-fraction-static")]
    assert (len(group["points"]), result["missing-from-changelog"] != []) == (8, True)


def origins(root):
    return {(g["origin"]["file"], g["origin"]["line"], g["origin"]["deleted"]) for g in diff(root)["groups"]}


def test_comment_in_a_bundle_does_not_take_the_blame_from_the_row(root):
    edit(root / MASTER, "override_slow", "override_usual")
    edit(root / RECIPE, "schema: 2", "schema: 2  # a note")
    assert origins(root) == {(MASTER, 22, False)}


def test_ids_that_move_between_rows_are_blamed_on_the_concurrencies(root):
    edit(root / MASTER, "[1, 2], srt", "[1, 64], srt")
    edit(
        root / MASTER,
        "[64], srt-recipe: recipe.yaml:override_slow",
        "[2], srt-recipe: recipe.yaml:override_slow",
    )
    assert origins(root) == {(MASTER, 21, False), (MASTER, 22, False)}


def test_item_of_a_block_list_is_blamed_and_not_its_heading(tmp_path):
    commit(project(tmp_path, row={"worker": {}, "conc-list": [4, 8]}))
    edit(tmp_path / MASTER, "- 8\n", "- 16\n")
    assert origins(tmp_path) == {(MASTER, 17, False)}
    edit(tmp_path / MASTER, "        - 16\n", "")
    assert origins(tmp_path) == {(MASTER, 17, True)}


@pytest.mark.parametrize("key", ["zip_override_c", "zip_override_c[x]"])
def test_renumbered_zip_variants_are_blamed_on_the_list_and_need_no_rerun(tmp_path, key):
    base = textwrap.indent((project(tmp_path, row={"conc-list": [2, 4]}) / RECIPE).read_text(), "  ")
    commit(
        write(
            tmp_path,
            {RECIPE: f"{key}:\n  benchmark:\n    env:\n      CONC: ['2', '4']\nbase:\n{base}"},
        )
    )
    edit(tmp_path / RECIPE, "'2', ", "")
    edit(tmp_path / MASTER, "        - 2\n", "")
    assert (origins(tmp_path), diff(tmp_path)["missing-from-changelog"]) == ({(RECIPE, 4, False)}, [])


def test_renaming_an_entry_changes_no_recipe(root):
    edit(root / MASTER, "twin:", "double:")
    assert infx(root, "diff", "--base", "HEAD").out.startswith(
        "None of 8 jobs changed; none added, none removed, 4 renamed."
    )


GB200 = "recipes/dsr1/sglang/gb200-fp8/8k1k.yaml"
NVIDIA = "recipes/nvidia-master.yaml"


@pytest.mark.parametrize(
    ("file", "old", "new"),
    [
        (NVIDIA, "model: deepseek-ai/DeepSeek-V4-Pro", "model: acme/Other"),
        (NVIDIA, "kv-p2p-transfer: nixl", "kv-p2p-transfer: mooncake"),
        (NVIDIA, "isl: 8192", "isl: 1024"),
        (NVIDIA, "power: true", None),
        (NVIDIA, "dram-utilization: 0.8", "dram-utilization: 0.5"),
        ("clusters/gb300-nv.yaml", "available-cpu-dram-mib: 860160", "available-cpu-dram-mib: 760160"),
        ("clusters/gb300-nv.yaml", "rdma-gid-index: 3", "rdma-gid-index: 5"),
        ("clusters/gb300-nv.yaml", "require: true", None),
        (GB200, "<<: *both", None),
        ("recipes/dsv4/sglang/b300-fp4/agentic.yaml", "override_tp:", "override_plain:"),
    ],
)
def test_the_edited_line_is_blamed_for_all_that_follows_from_it(tmp_path, file, old, new):
    root = commit(copy_of_repository(tmp_path))
    lines = (root / file).read_text().splitlines(keepends=True)
    index = next(
        index for index, line in enumerate(lines) if old in line and not line.lstrip().startswith("#")
    )
    lines[index] = lines[index].replace(old, new) if new else ""
    (root / file).write_text("".join(lines))
    assert origins(root) == {(file, index + 1, new is None)}


def outputs(root):
    """What generate and bind write for each point, read back as srtctl and a workflow would."""
    shutil.rmtree(root / "out", ignore_errors=True)
    opened = Project.open(root)
    settings = {point.id: opened.bind(point).srtslurm() for point in opened.generate(root / "out")}
    return {
        record["id"]: canonical(
            [
                record | {"fingerprint": None},
                settings[record["id"]],
                yaml.load((root / "out" / record["file"]).read_bytes(), yaml.CSafeLoader),
            ]
        )
        for record in json.loads((root / "out/manifest.json").read_text())["recipes"]
    }


def mutate(value, chance):
    """Change, retype, delete or add one value somewhere."""
    holders = [value]
    for holder in holders:
        children = holder.values() if isinstance(holder, dict) else holder
        holders += [child for child in children if child and isinstance(child, dict | list)]
    holder = chance.choice(holders)
    key = chance.choice(list(holder) if isinstance(holder, dict) else range(len(holder)))
    old, action = holder[key], chance.randrange(4)
    if action == 0:
        del holder[key]
    elif action == 1 and isinstance(holder, dict):
        holder["ADDED"] = "1"
    elif type(old) is int:
        holder[key] = chance.choice([old * 2, float(old)])
    else:
        holder[key] = f"{old}x" if isinstance(old, str) else None


def test_diff_names_exactly_the_points_whose_output_differs(tmp_path):
    shared = {"fragments/shared.yaml": "environment: {A: '1'}\nroles: {agg: {args: {page-size: 64}}}\n"}
    recipe = {"fragments": ["shared"], "roles": {"agg": {"args": {"max-bs": "${{ point.conc * 2 }}"}}}}
    root = commit(project(tmp_path, row={"conc-list": [4, 8]}, recipe=recipe, files=shared))
    before, chance, tried, visible = outputs(root), random.Random(4), 0, 0
    sources = [root / file for file in (MASTER, RECIPE, CLUSTER, *shared)]
    while tried < 15:
        path = chance.choice(sources)
        original, value = path.read_bytes(), json.loads(json.dumps(yaml.safe_load(path.read_bytes())))
        mutate(value, chance)
        path.write_text(dump(value))
        try:
            after = outputs(root)
        except CompileError:
            pass
        else:
            result = diff(root)
            assert set(result["changed"]) == {
                id for id in before.keys() & after.keys() if before[id] != after[id]
            }
            assert (set(result["added"]), set(result["removed"])) == (
                after.keys() - before,
                before.keys() - after,
            )
            tried, visible = tried + 1, visible + (before != after)
        path.write_bytes(original)
    assert visible > 7
