"""What `diff` sees beyond the bound recipe, and which of it needs a changelog entry."""

import json

import pytest
import yaml

from support import CLUSTER, MASTER, RECIPE, commit, dump, edit, infx, over, project, write

CHANGELOG = "perf-changelog.yaml"
NATIVE_POWER = {"fragments/telemetry-native.yaml": "telemetry: {enabled: true}\n"}
SITE = """
env: {NCCL_PROTO: Simple}
slurm:
  account: team
  squash: {dir: /images}
  srt-slurm: {default-time-limit: "1:00:00", single-node-models: staged, mounts: {/data: /inside}}
"""


def diff(root):
    return json.loads(infx(root, "diff", "--base", "HEAD", "--format", "json").out)


def gate(root):
    return infx(root, "diff", "--base", "HEAD", "--require-changelog")


def line_of(path, text):
    return next(number for number, line in enumerate(path.read_text().splitlines(), 1) if text in line)


CLUSTER_EDITS = {
    "model_paths": ("dir: demo", "dir: other", True),
    "containers": ("/images", "/pictures", True),
    "default_mounts": ("/inside", "/elsewhere", True),
    "network_interface": ("eth0", "eth1", True),
    "default_account": ("team", "guests", False),
    "default_partition": ("batch", "debug", False),
    "default_time_limit": ("1:00:00", "2:00:00", False),
}


@pytest.mark.parametrize("key", CLUSTER_EDITS)
def test_cluster_edit_is_shown_and_needs_an_entry_if_it_may_move_a_result(tmp_path, key):
    old, new, is_measured = CLUSTER_EDITS[key]
    edit(commit(project(tmp_path, cluster=SITE)) / CLUSTER, old, new)
    result = diff(tmp_path)
    assert {group["path"].split(".")[1] for group in result["groups"]} == {key}
    assert result["changed"] == ["demo/8k1k-tp8-c4"]
    assert [bool(result[name]) for name in ("missing-from-changelog", "to-rerun", "cost")] == [
        is_measured
    ] * 3


@pytest.mark.parametrize(
    ("old", "path"), [("Simple", "submit.env.NCCL_PROTO"), ("cores", "submit.set.srun_options.cpu-bind")]
)
def test_what_submit_sh_takes_from_the_cluster_needs_an_entry(tmp_path, old, path):
    cluster = over(yaml.safe_load(SITE), {"slurm": {"srun-args": ["--cpu-bind=cores"]}})
    project(
        tmp_path, row={"gpus-per-worker": 8}, cluster=cluster, settings={"edition": 2}, files=NATIVE_POWER
    )
    edit(commit(tmp_path) / CLUSTER, old, "other")
    result = diff(tmp_path)
    assert [
        (group["path"].replace('"', ""), group["old"], group["origin"]["line"]) for group in result["groups"]
    ] == [(path, old, line_of(tmp_path / CLUSTER, "other"))]
    assert result["missing-from-changelog"] == ["demo"]


def test_edition_is_a_change_of_every_job(tmp_path):
    commit(project(tmp_path, row={"gpus-per-worker": 8}, settings={"edition": 1}, files=NATIVE_POWER))
    groups = diff(write(tmp_path, {"infx.yaml": "edition: 2\n"}))["groups"]
    assert ("edition", 1, 2) in [(group["path"], group["old"], group["new"]) for group in groups]


def test_time_limit_of_a_recipe_needs_an_entry_like_its_other_values(tmp_path):
    edit(commit(project(tmp_path, recipe={"slurm": {"time_limit": "1:00:00"}})) / RECIPE, "1:00", "2:00")
    assert diff(tmp_path)["missing-from-changelog"] == ["demo"]


def test_several_cluster_edits_are_each_blamed_on_their_own_line(tmp_path):
    commit(project(tmp_path, cluster=SITE))
    for old, new, _ in CLUSTER_EDITS.values():
        edit(tmp_path / CLUSTER, old, new)
    assert {group["path"].split(".")[1]: group["origin"]["line"] for group in diff(tmp_path)["groups"]} == {
        key: line_of(tmp_path / CLUSTER, new) for key, (_, new, _) in CLUSTER_EDITS.items()
    }


def test_checkpoint_is_compared_on_a_cluster_that_lacks_a_partition_or_shares_its_label(tmp_path):
    project(
        tmp_path, entry={"runner": "h200"}, cluster=over(yaml.safe_load(SITE), {"slurm": {"account": None}})
    )
    edit(tmp_path / CLUSTER, "  partition: batch\n", "")
    commit(write(tmp_path, {"clusters/twin.yaml": (tmp_path / CLUSTER).read_text()}))
    edit(tmp_path / "clusters/twin.yaml", "dir: demo", "dir: other")
    assert diff(tmp_path)["missing-from-changelog"] == ["demo"]
    (tmp_path / "clusters/twin.yaml").rename(tmp_path / "clusters/renamed.yaml")
    assert [(group["path"], group["origin"]["file"]) for group in diff(tmp_path)["groups"]] == [
        ("clusters", "clusters/renamed.yaml")
    ]


def test_cluster_whose_job_file_can_no_longer_be_made_does_not_pass(tmp_path):
    edit(commit(project(tmp_path, cluster=SITE)) / CLUSTER, "root: models", "root: nowhere")
    run = gate(tmp_path)
    assert (run.code, "srtslurm.yaml cannot be made" in run.out, "no volume nowhere" in run.out) == (
        1,
        True,
        True,
    )


def test_eval_recipe_edit_is_shown_once_and_needs_no_entry(tmp_path):
    project(tmp_path, row={"worker": {}, "eval-srt-recipe": "eval.yaml"})
    commit(write(tmp_path, {"recipes/demo/eval.yaml": (tmp_path / RECIPE).read_text()}))
    edit(tmp_path / "recipes/demo/eval.yaml", "acme/Demo", "other")
    result = diff(tmp_path)
    assert [(group["path"], group["origin"]["file"]) for group in result["groups"]] == [
        ("eval.roles.agg.args.served-model-name", "recipes/demo/eval.yaml")
    ]
    assert result["missing-from-changelog"] == []
    edit(tmp_path / MASTER, "v0.5.15", "v0.5.16")
    assert "eval.model.container" not in gate(tmp_path).out
    edit(tmp_path / "recipes/demo/eval.yaml", "engine:", "enigne:")
    assert "unknown key enigne" in gate(tmp_path).out


def printed_entry(root):
    return next(block for block in gate(root).out.split("\n\n") if block.startswith("- config-keys")) + "\n"


@pytest.mark.parametrize("row", [{}, {"worker": {}}], ids=["single-node", "multi-node"])
@pytest.mark.parametrize(
    ("concurrencies", "image", "append_only"),
    [([4, 8], "a:1", True), ([8], "a:1", None), ([4, 8], "a:2", None)],
)
def test_printed_entry_is_append_only_for_added_concurrencies_alone(
    tmp_path, row, concurrencies, image, append_only
):
    commit(project(tmp_path, row=row, entry={"image": "a:1"}))
    project(tmp_path, row=row | {"conc-list": concurrencies}, entry={"image": image})
    (entry,) = yaml.safe_load(text := printed_entry(tmp_path))
    assert (entry.get("append-only"), entry["pr-link"]) == (append_only, "XXX")
    assert gate(write(tmp_path, {CHANGELOG: text})).code == 0


def entry(keys, **fields):
    fields = {name.replace("_", "-"): value for name, value in fields.items()}
    return dump([{"config-keys": keys, "description": ["x"], "pr-link": "x"} | fields])


def add_entry(root, key, changes=None):
    demo = yaml.safe_load((root / MASTER).read_text())["demo"]
    return write(root, {f"recipes/{key}-master.yaml": dump({key: over(demo, changes)})})


@pytest.mark.parametrize(
    ("changelog", "message"),
    [
        (entry(["old"], retired=True), None),
        (entry(["old"]), "no config key matches old"),
        (entry(["demo"], retired=True), "demo is retired, but still exists"),
        (entry(["never"], retired=True), "cannot be retired"),
        (entry(["old"], retired=True, no_evals=True), "retired excludes no-evals"),
        (entry(["old"], retired=True, scenario_type=["fixed-seq-len"]), "retired excludes scenario-type"),
    ],
)
def test_retired_keys_were_at_the_base_and_are_gone(tmp_path, changelog, message):
    commit(add_entry(project(tmp_path), "old"))
    run = gate(write(tmp_path, {"recipes/old-master.yaml": None, CHANGELOG: changelog}))
    assert (run.code, message in run.err) == (1, True) if message else (run.code, run.err) == (0, "")


VIDEO = """
scenarios:
  fixed-seq-len: null
  video-generation:
  - {spec: clip.yaml, set: small, search-space: [{gpus: 8, conc-list: [1], srt-recipe: video.yaml}]}
"""


@pytest.mark.parametrize(
    ("file", "old"), [("recipes/film-master.yaml", "small"), ("recipes/demo/video.yaml", "film")]
)
def test_video_entry_is_covered_only_by_an_entry_that_lists_its_scenario(tmp_path, file, old):
    commit(add_entry(project(tmp_path, files={"recipes/demo/video.yaml": "name: film\n"}), "film", VIDEO))
    assert gate(tmp_path).code == 0
    edit(tmp_path / file, old, "large")
    suggested = printed_entry(tmp_path)
    assert "film has only video-generation" in gate(write(tmp_path, {CHANGELOG: entry(["film"])})).err
    by_pattern = gate(write(tmp_path, {CHANGELOG: entry(["*"])}))
    assert (by_pattern.code, "has only" in by_pattern.err) == (1, False)
    assert gate(write(tmp_path, {CHANGELOG: suggested})).code == 0


@pytest.mark.parametrize(
    ("fields", "code"), [({}, 0), ({"all_evals": True}, 1), ({"evals_only": True}, 1)], ids=str
)
def test_entry_that_runs_only_evals_covers_no_change(tmp_path, fields, code):
    commit(project(tmp_path, files={CHANGELOG: ""}))
    edit(tmp_path / MASTER, "v0.5.15", "v0.5.16")
    write(tmp_path, {CHANGELOG: entry(["demo"], **fields)})
    assert gate(tmp_path).code == code
