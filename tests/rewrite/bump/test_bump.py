"""`infx bump`, and `check --fix-deprecated`."""

import json
import os
import textwrap

import pytest
import yaml

from infx_recipes import Project
from infx_recipes.catalog.flags.store import Catalog
from infx_recipes.catalog.flags.successors import Move, Successor, flag_successor, variable_successor
from support import MASTER, RECIPE, commit, contents, edit, git, infx, project, write

OLD, NEW = "cuda-graph-max-bs", "cuda-graph-max-bs-decode"
CATALOG = Catalog()
CHANGELOG = "perf-changelog.yaml"
FRAGMENT = "fragments/tuning.yaml"
TUNING = f"roles:\n  agg:\n    args:\n      {OLD}: 64  # measured\n"


def image(release):
    return f"lmsysorg/sglang:v{release}-cu130"


def move(old, new, program="sglang"):
    return Move(CATALOG, program, CATALOG.match_release(program, old), CATALOG.match_release(program, new))


def plain_recipe(container, args=None, **sections):
    return {
        "name": "demo",
        "model": {"path": "hf:acme/Demo", "container": container, "precision": "fp8"},
        "resources": {"gpu_type": "h200", "gpus_per_node": 8, "agg_nodes": 1, "agg_workers": 1},
        "backend": {"sglang_config": {"aggregated": {"tp-size": 8} | (args or {})}},
    } | sections


def fleet(root, other="0.5.12", own_recipe=True, **parts):
    """Entries `demo`, on 0.5.15, and `other`. Both lie over one fragment that has the old flag."""
    project(
        root, recipe={"fragments": ["tuning"]}, files={FRAGMENT: TUNING} | parts.pop("files", {}), **parts
    )
    entry = (root / MASTER).read_text().replace("demo:", "other:", 1).replace("0.5.15", other)
    if own_recipe:
        write(root, {"recipes/demo/other.yaml": (root / RECIPE).read_text()})
        entry = entry.replace("recipe.yaml", "other.yaml")
    return write(root, {"recipes/other-master.yaml": entry})


def passed(root, key):
    """The image of an entry's job, and the graph flags that reach its engine."""
    opened = Project.open(root)
    recipe = opened.bind(opened.points(key)[0]).recipe
    args = recipe["roles"]["agg"]["args"]
    return recipe["model"]["container"], {k: v for k, v in args.items() if "graph" in k and v is not None}


@pytest.mark.parametrize(
    ("name", "old", "new", "successor"),
    [
        (OLD, "0.5.8", "0.5.20", NEW),
        (OLD, "0.5.8", "1.0.1", NEW),
        (OLD, "0.5.15", "0.5.15", NEW),
        (OLD, "0.5.8", "0.5.12", None),
        ("stream-output", "0.5.9", "0.5.20", "incremental-streaming-output"),
        ("cuda-graph-max", "0.5.8", "0.5.20", NEW),
        (OLD, "0.5.8", "1.0.9", NEW),  # a release that has no table yet
        (NEW, "0.5.20", "0.5.12", OLD),
        ("disable-piecewise-cuda-graph", "0.5.12", "0.5.20", "cuda-graph-backend-prefill disabled"),
        ("enforce-piecewise-cuda-graph", "0.5.12", "1.0.1", None),  # the value that it became is gone
        ("disable-cuda-graph", "0.5.12", "1.0.1", None),  # it became two flags
        ("nsa-prefill-cp-mode", "0.5.12", "0.5.20", None),  # its values changed
        ("enable-dp-attention", "0.5.20", "1.0.1", None),
        ("tp-size", "0.5.8", "1.0.1", None),
    ],
)
def test_successor_is_named_only_when_certain(name, old, new, successor):
    assert flag_successor(move(old, new), name) == (successor and Successor(*successor.split()))


def test_vllm_switch_goes_back_to_the_negation_that_it_stands_for():
    assert flag_successor(move("0.35.0", "0.30.0", "vllm"), "disable-dbo") == Successor("no-enable-dbo")


@pytest.mark.parametrize(
    ("name", "old", "successor"),
    [
        ("SGLANG_EPLB_ROCM_P2P_BATCH_CHUNK_SIZE", "0.5.15", "SGLANG_EPLB_P2P_BATCH_CHUNK_SIZE"),
        ("SGLANG_NSA_FUSE_TOPK", "0.5.12", "SGLANG_DSA_FUSE_TOPK"),
        ("SGLANG_NSA_FUSE_TOPK", "0.5.22", None),  # it did nothing there, and would begin to
        ("SGLANG_USE_CUDA_IPC_TRANSPORT", "0.5.15", None),
        ("SGL_DISABLE_TP_MEMORY_INBALANCE_CHECK", "0.5.15", None),
    ],
)
def test_variable_is_renamed_only_if_a_release_copied_it_or_its_advice_is_a_name(name, old, successor):
    assert variable_successor(move(old, "1.0.1"), name) == (successor and Successor(successor))


def test_bump_changes_the_image_and_the_key_and_no_other_byte(tmp_path):
    before = contents(fleet(tmp_path))
    run = infx(tmp_path, "bump", image("0.5.20"))
    assert (run.code, f"Renamed {OLD} to {NEW} in 1 place" in run.out, "Cost on lab" in run.out) == (
        0,
        True,
        True,
    )
    for old, new in (("0.5.15", "0.5.20"), ("0.5.12", "0.5.20"), (OLD, NEW)):
        before = {file: data.replace(old.encode(), new.encode()) for file, data in before.items()}
    assert contents(tmp_path) == before
    assert infx(tmp_path, "bump", image("0.5.20")).out == "Nothing to change.\n"


def test_dry_run_writes_nothing(tmp_path):
    before = contents(fleet(tmp_path))
    assert "Would edit 3 files" in infx(tmp_path, "bump", "v0.5.20-cu130", "--dry-run").out
    assert contents(tmp_path) == before


def test_shared_line_is_edited_if_the_others_read_both_names_alike(tmp_path):
    assert infx(fleet(tmp_path, other="0.5.16"), "bump", image("0.5.20"), "--config-key", "demo").code == 0
    assert passed(tmp_path, "other") == (image("0.5.16"), {NEW: 64})


@pytest.mark.parametrize("selection", [("--config-key", "demo"), ("--config-file", MASTER)])
def test_otherwise_the_new_name_goes_where_only_the_bumped_jobs_get_it(tmp_path, selection):
    assert infx(fleet(tmp_path), "bump", image("0.5.20"), *selection).code == 0
    assert passed(tmp_path, "demo") == (image("0.5.20"), {NEW: 64})
    assert passed(tmp_path, "other") == (image("0.5.12"), {OLD: 64})
    assert (tmp_path / FRAGMENT).read_text() == TUNING


def test_own_value_over_a_shared_one_keeps_winning(tmp_path):
    edit(fleet(tmp_path) / RECIPE, "    args:\n", f"    args:\n      {OLD}: 8\n")
    assert infx(tmp_path, "bump", image("0.5.20"), "--config-key", "demo").code == 0
    assert passed(tmp_path, "demo")[1] == {NEW: 8}


def test_with_no_such_place_the_line_is_listed(tmp_path):
    run = infx(fleet(tmp_path, own_recipe=False), "bump", image("0.5.20"), "--config-key", "demo")
    assert (run.code, run.err.count("error["), f"{FRAGMENT}:4:7" in run.err) == (1, 1, True)
    assert passed(tmp_path, "other") == (image("0.5.12"), {OLD: 64})


def test_file_that_a_broken_entry_may_reach_is_not_edited(tmp_path):
    edit(fleet(tmp_path, other="0.5.16") / "recipes/demo/other.yaml", "engine:", "enigne:")
    assert infx(tmp_path, "bump", image("0.5.20"), "--config-key", "demo").code == 0
    assert ((tmp_path / FRAGMENT).read_text(), passed(tmp_path, "demo")[1]) == (TUNING, {NEW: 64})


def test_second_entry_can_follow_the_first(tmp_path):
    infx(fleet(tmp_path), "bump", image("0.5.20"), "--config-key", "demo")
    assert infx(tmp_path, "bump", image("0.5.20"), "--config-key", "other").code == 0
    assert (tmp_path / FRAGMENT).read_text() == TUNING.replace(OLD, NEW)
    assert passed(tmp_path, "demo") == passed(tmp_path, "other") == (image("0.5.20"), {NEW: 64})


def test_flag_without_a_certain_successor_is_explained_once_on_every_run(tmp_path):
    fleet(tmp_path)
    for file in (RECIPE, "recipes/demo/other.yaml"):
        edit(tmp_path / file, "    args:\n", "    args:\n      disable-cuda-graph: true\n")
    for _ in range(2):
        run = infx(tmp_path, "bump", image("1.0.1"))
        assert (run.code, run.err.count("error["), "2 lines left" in run.err) == (1, 1, True)


def test_switch_becomes_the_value_that_the_engine_names(tmp_path):
    edit(fleet(tmp_path) / FRAGMENT, f"{OLD}: 64", "disable-piecewise-cuda-graph: true")
    assert infx(tmp_path, "bump", image("0.5.20")).code == 0
    assert (tmp_path / FRAGMENT).read_text().endswith("  cuda-graph-backend-prefill: disabled  # measured\n")


def test_job_with_both_names_is_listed_and_holds_no_other_back(tmp_path):
    edit(fleet(tmp_path) / RECIPE, "    args:\n", f"    args:\n      {NEW}: 2\n")
    run = infx(tmp_path, "bump", image("0.5.20"))
    assert (run.code, f"also sets {NEW}" in run.err) == (1, True)
    assert (passed(tmp_path, "demo")[1], passed(tmp_path, "other")[1]) == ({OLD: 64, NEW: 2}, {NEW: 64})


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ("sha256:" + "a" * 64, "a digest alone"),
        ("lmsysorg/sglang:v0.5.20-rocm700-mi35x", "another vendor's GPUs"),
        ("v0.5.20", "cannot be meant for all of"),
    ],
)
def test_image_that_cannot_be_meant_is_refused(tmp_path, given, words):
    edit(fleet(tmp_path) / MASTER, "lmsysorg/", "registry.example/team/")
    before, run = contents(tmp_path), infx(tmp_path, "bump", given)
    assert (run.code, words in run.err, contents(tmp_path)) == (1, True, before)


def test_tag_may_carry_a_digest(tmp_path):
    digest = "@sha256:" + "a" * 64
    infx(fleet(tmp_path), "bump", "v0.5.20-cu130" + digest)
    assert passed(tmp_path, "demo") == (image("0.5.20") + digest, {NEW: 64})


@pytest.mark.parametrize(("own", "after"), [("0.5.15", "0.5.20"), ("0.5.12", "0.5.12")])
def test_roles_container_follows_only_if_it_was_the_entrys_image(tmp_path, own, after):
    project(tmp_path, recipe={"roles": {"agg": {"container": image(own)}}})
    edit(tmp_path / MASTER, image("0.5.15"), image("0.5.15") + "@sha256:" + "a" * 64)
    assert infx(tmp_path, "bump", image("0.5.20")).code == 0
    assert image(after) in (tmp_path / RECIPE).read_text()


def test_read_only_file_stops_the_run_before_any_write(tmp_path, monkeypatch):
    before = contents(fleet(tmp_path))
    monkeypatch.setattr(os, "access", lambda path, _: not str(path).endswith("other-master.yaml"))
    run = infx(tmp_path, "bump", image("0.5.20"))
    assert (run.code, "read-only" in run.err, contents(tmp_path)) == (1, True, before)


def test_linked_recipe_keeps_working_for_the_entry_that_is_not_bumped(tmp_path):
    edit(fleet(tmp_path) / RECIPE, "    args:\n", f"    args:\n      {OLD}: 8\n")
    (tmp_path / "recipes/demo/other.yaml").unlink()
    (tmp_path / "recipes/demo/other.yaml").symlink_to("recipe.yaml")
    assert infx(tmp_path, "bump", image("0.5.20"), "--config-key", "demo").code == 1
    assert passed(tmp_path, "other") == (image("0.5.12"), {OLD: 8})


@pytest.mark.parametrize("selected", ["demo", "twin"])
@pytest.mark.parametrize("twin", ["twin: {<<: *entry}", "twin:\n  <<: *entry\n  image: *image"])
def test_entry_that_shares_the_image_line_keeps_its_image(tmp_path, selected, twin):
    text = (project(tmp_path) / MASTER).read_text().replace("demo:", "demo: &entry", 1)
    write(tmp_path, {MASTER: text.replace("image: ", "image: &image ") + twin})
    assert infx(tmp_path, "bump", image("0.5.20"), "--config-key", selected).code == 0
    images = {point.config_key: point.matrix["image"] for point in Project.open(tmp_path).points()}
    assert images == {"demo": image("0.5.15"), "twin": image("0.5.15")} | {selected: image("0.5.20")}


def test_bundle_is_renamed_in_its_zip_groups_nulls_and_idle_variants(tmp_path):
    base = (project(tmp_path, row={"srt-recipe": "recipe.yaml:zip_override_a[1]"}) / RECIPE).read_text()
    blocks = "".join(
        f"{name}: {{roles: {{agg: {{args: {{'{OLD}': {value}}}}}}}}}\n"
        for name, value in (("zip_override_a", [1, 2]), ("override_idle", "null"))
    )
    text = "\ufeff" + ("base:\n" + textwrap.indent(base, "  ") + blocks).replace("\n", "\r\n")
    (tmp_path / RECIPE).write_bytes(text.encode())
    assert infx(tmp_path, "bump", image("0.5.20")).code == 0
    assert (tmp_path / RECIPE).read_bytes() == text.replace(OLD, NEW).encode()


@pytest.mark.parametrize("changelog", ["[]\n", "- {config-keys: [demo], description: [First], pr-link: x}"])
def test_changelog_entry_passes_the_gate(tmp_path, changelog):
    commit(fleet(tmp_path, other="0.5.16", files={"perf-changelog.yaml": changelog}))
    infx(tmp_path, "bump", image("0.5.20"), "--config-key", "demo")
    entry = yaml.safe_load((tmp_path / "perf-changelog.yaml").read_text())[-1]
    assert (entry["config-keys"], entry["pr-link"]) == (["demo", "other"], "XXX")
    assert infx(tmp_path, "diff", "--base", "HEAD", "--require-changelog").code == 0


@pytest.fixture
def logged(tmp_path):
    """Two entries on 0.5.15, and a changelog with one entry, all committed."""
    first = "- {config-keys: [demo], description: [First], pr-link: x}\n"
    commit(fleet(tmp_path, other="0.5.15", files={CHANGELOG: first}))
    return tmp_path


def new_entries(root):
    assert infx(root, "diff", "--base", "HEAD", "--require-changelog").code == 0
    return yaml.safe_load((root / CHANGELOG).read_text())[1:]


def test_further_bumps_before_a_commit_leave_one_entry_for_what_ships(logged):
    infx(logged, "bump", image("0.5.18"), "--config-key", "demo")
    edit(logged / CHANGELOG, "XXX", "https://example.com/pull/2")
    infx(logged, "bump", image("0.5.20"))
    assert new_entries(logged) == [
        {
            "config-keys": ["demo", "other"],
            "description": [f"Update the image to {image('0.5.20')}", f"Rename {OLD} to {NEW}"],
            "pr-link": "https://example.com/pull/2",
        }
    ]


def test_bump_that_is_taken_back_leaves_no_entry(tmp_path):
    commit(project(tmp_path, files={CHANGELOG: "[]\n"}))
    infx(tmp_path, "bump", image("0.5.20"))
    infx(tmp_path, "bump", image("0.5.15"))
    assert git(tmp_path, "status", "--porcelain") == b""


def test_committed_entry_is_never_rewritten(logged):
    infx(logged, "bump", image("0.5.18"))
    commit(logged)
    infx(logged, "bump", image("0.5.20"))
    assert [entry["description"][0][-12:] for entry in new_entries(logged)] == [
        "0.5.18-cu130",
        "0.5.20-cu130",
    ]


@pytest.mark.parametrize(("old", "new"), [("XXX", "XXX  # mine"), ("  - Rename", "  - Faster\n  - Rename")])
def test_entry_that_a_person_has_corrected_is_kept_and_listed(logged, old, new):
    infx(logged, "bump", image("0.5.18"))
    edit(logged / CHANGELOG, old, new)
    mine = (logged / CHANGELOG).read_text()
    run = infx(logged, "bump", image("0.5.20"))
    assert (run.code, "announces an image that the bump replaces" in run.err) == (1, True)
    assert (logged / CHANGELOG).read_text().startswith(mine)


@pytest.mark.parametrize(
    ("old", "new", "is_older"),
    [
        ("v0.5.15", "v0.5.9", True),
        ("v0.5.9", "v0.5.15", False),
        ("v0.5.15.post1", "v0.5.15", True),
        ("nightly-dev-20260805-211ee642", "nightly-dev-20260701-0123abcd", True),
        ("nightly-dev-20260805-211ee642", "v0.5.9", True),
        ("v0.5.9", "nightly-dev-20260805-211ee642", False),
        ("v0.5.15", "dev", False),
    ],
)
def test_move_to_an_older_build_is_said(tmp_path, old, new, is_older):
    edit(project(tmp_path) / MASTER, "v0.5.15-cu130", old)
    assert ("moves 1 job to an older build" in infx(tmp_path, "bump", new).err) == is_older


def test_plain_recipe_takes_the_image_itself(tmp_path):
    text = json.dumps(plain_recipe(image("0.5.15"), {"cuda_graph_max_bs": 4}))
    write(tmp_path, {"a.yaml": text, "b.yaml": text})
    assert infx(tmp_path, "bump", image("0.5.20"), "--config-key", "a*").code == 0
    renamed = text.replace("0.5.15", "0.5.20").replace("max_bs", "max_bs_decode")
    assert [(tmp_path / name).read_text() for name in ("a.yaml", "b.yaml")] == [renamed, text]


@pytest.mark.parametrize("containers", [1, 3])
def test_each_image_of_a_zip_group_is_set_where_it_stands(tmp_path, containers):
    group = {"name": ["a", "b", "c"], "model": {"container": [image("0.5.15")] * containers}}
    text = json.dumps({"base": plain_recipe(image("0.5.12")), "zip_override_a": group})
    assert infx(write(tmp_path, {"a.yaml": text}), "bump", image("0.5.20")).code == 0
    assert (tmp_path / "a.yaml").read_text() == text.replace("0.5.15", "0.5.20")


def test_plain_recipes_that_cannot_be_bumped_are_listed_and_the_rest_is_done(tmp_path):
    recipes = {
        "good": plain_recipe(image("0.5.15")),
        "broken": plain_recipe(image("0.5.15"), benchmrak={}),
        "swept": plain_recipe("lmsysorg/sglang:{tag}", sweep={"tag": ["v0.5.15", "v0.5.16"]}),
    }
    write(tmp_path, {f"{name}.yaml": json.dumps(recipe) for name, recipe in recipes.items()})
    run = infx(tmp_path, "bump", image("0.5.20"))
    assert (run.code, "broken.yaml:1" in run.err, "swept.yaml:1" in run.err) == (1, True, True)
    assert [name for name in recipes if "0.5.20" in (tmp_path / f"{name}.yaml").read_text()] == ["good"]


def test_alias_frontend_and_identity_follow_the_image(tmp_path):
    def recipe(container, release):
        identity = {"container": {"image": image(release)}, "frameworks": {"sglang": release}}
        return json.dumps(plain_recipe(container, identity=identity, frontend={"container_image": container}))

    site = {"containers": {"ours": "/images/ours.sqsh"}}
    write(tmp_path, {"a.yaml": recipe("ours", "0.5.15"), "srtslurm.yaml": json.dumps(site)})
    write(tmp_path, {"infx.yaml": "allow-keys: [frontend.container_image]\n"})
    assert "is an alias" in infx(tmp_path, "bump", "ours").err
    assert infx(tmp_path, "bump", image("0.5.20")).code == 0
    assert (tmp_path / "a.yaml").read_text() == recipe(image("0.5.20"), "0.5.20")


def test_dynamo_runtime_renames_the_frontends_flags_and_is_not_left_in_silence(tmp_path):
    runtime = "nvcr.io/nvidia/ai-dynamo/sglang-runtime:"
    sections = {"dynamo": {"install": False}, "frontend": {"type": "dynamo", "args": {"no-kv-events": True}}}
    text = json.dumps(plain_recipe(runtime + "0.9.1", **sections))
    assert infx(write(tmp_path, {"a.yaml": text}), "bump", "1.4.2").code == 0
    assert (tmp_path / "a.yaml").read_text() == text.replace("0.9.1", "1.4.2").replace(
        "no-kv", "no-router-kv"
    )
    assert "is not a Dynamo runtime" in infx(tmp_path, "bump", image("0.5.20")).err


def test_check_renames_deprecated_flags_only_when_asked(tmp_path):
    infx(fleet(tmp_path, other="0.5.16"), "check", "--fix")
    assert (tmp_path / FRAGMENT).read_text() == TUNING
    assert infx(tmp_path, "check", "--fix-deprecated").code == 0
    assert passed(tmp_path, "demo") == (image("0.5.15"), {NEW: 64})
