"""A change's cause is a line that was edited, and one edit counts once."""

import difflib
import json
import random
import re

import pytest

from infx_recipes import CompileError
from infx_recipes.compile.build import build_jobs
from infx_recipes.compile.workspace import open_folder
from infx_recipes.files.read.files import Edited
from infx_recipes.review.comparison import between_workspaces
from infx_recipes.review.summary import summarize
from support import CLUSTER, MASTER, RECIPE, REPOSITORY, commit, dump, edit, infx, project, write

ENTRIES = ["dsv4-fp4-b300-*", "dsr1-fp8-gb200-*", "kimik3-fp4-gb300-*"]
ARGS = "      tensor-parallel-size: 8\n"


def slip(lines, chance):
    """The lines with one of them deleted, or with its key or a value changed."""
    index = chance.choice([index for index, line in enumerate(lines) if re.search(r"^[^#]*: \S|^ *- ", line)])
    line = lines[index]
    choices = [[], [re.sub(r"(?<=\w): ", "x: ", line, count=1)], [line + "x"]]
    for number in re.finditer(r"\b\d+\b", line):
        choices += [[f"{line[: number.start()]}{int(number[0]) * 2}{line[number.end() :]}"]] * 2
    return lines[:index] + chance.choice(choices) + lines[index + 1 :]


def text_diff(file, old, new):
    """The edited lines in the form of a group's origin."""
    for action, *bounds in difflib.SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
        if action != "equal":
            yield from ((file, index + 1, True) for index in range(*bounds[:2]))
            yield from ((file, index + 1, False) for index in range(*bounds[2:]))


@pytest.mark.parametrize("count", [1, 3])
def test_causes_are_among_the_edited_lines_and_no_more_than_the_edits(count):
    root, before = open_folder(REPOSITORY)
    build_jobs(before, ENTRIES)
    texts = {document.file: document.root.source.lines for document in before.reader.documents}
    chance, visible = random.Random(count), 0
    while visible < 3:
        slipped = {file: slip(texts[file], chance) for file in chance.sample(sorted(texts), count)}
        files = Edited(
            before.files, {file: "\n".join([*lines, ""]).encode() for file, lines in slipped.items()}
        )
        try:
            diff = between_workspaces(root, before, before.revised(files), ENTRIES).diff
        except CompileError:
            continue
        edited = {line for file, lines in slipped.items() for line in text_diff(file, texts[file], lines)}
        assert {group.cause.whole_line for group in diff.groups} <= edited
        assert sum(len(section.edits) for section in summarize(diff).sections) <= count
        visible += bool(diff.groups)


def groups(root):
    return json.loads(infx(root, "diff", "--base", "HEAD", "--format", "json").out)["groups"]


def origins(root):
    """Each changed path with the text of the line that is blamed."""
    return {
        group["path"]: (root / group["origin"]["file"])
        .read_text()
        .splitlines()[group["origin"]["line"] - 1]
        .strip()
        for group in groups(root)
    }


def test_reference_is_blamed_when_it_comes_or_goes_and_the_cluster_when_that_changes(tmp_path):
    commit(project(tmp_path, cluster="slurm: {srt-slurm: {fabric: {rdma-devices: [mlx5_0]}}}"))
    line = "      device: '@fabric.rdma-devices'\n"
    edit(tmp_path / RECIPE, ARGS, ARGS + line)
    assert origins(tmp_path) == {"roles.agg.args.device": line.strip()}
    edit(commit(tmp_path) / CLUSTER, "mlx5_0", "mlx5_1")
    assert origins(tmp_path) == {"roles.agg.args.device": "- mlx5_1"}
    edit(tmp_path / RECIPE, line, "")
    assert [(group["origin"]["file"], group["origin"]["deleted"]) for group in groups(tmp_path)] == [
        (RECIPE, True)
    ]


def test_expressions_are_blamed_on_their_own_inputs(tmp_path):
    args = {"a": "${{ point.model }}", "b": "${{ point.precision }}", "c": "${{ cluster.gpu }}"}
    commit(project(tmp_path, recipe={"roles": {"agg": {"args": args}}}))
    edit(tmp_path / MASTER, "acme/Demo", "acme/Other")
    edit(tmp_path / MASTER, "fp8", "fp4")
    edit(tmp_path / CLUSTER, "gpu: h200", "gpu: b200")
    blamed = origins(tmp_path)
    assert [blamed[f"roles.agg.args.{key}"] for key in args] == [
        "model: acme/Other",
        "precision: fp4",
        "gpu: b200",
    ]


def test_line_inside_a_block_scalar_is_blamed(tmp_path):
    edit(project(tmp_path) / RECIPE, ARGS, ARGS + "      template: |\n        one\n        two\n")
    edit(commit(tmp_path) / RECIPE, "two", "three")
    assert origins(tmp_path) == {"roles.agg.args.template": "three"}


def test_item_added_to_a_shared_list_is_one_edit_that_names_the_points_not_reached(tmp_path):
    fragment = "roles:\n  agg:\n    args:\n      sizes:\n      - 1\n"
    project(tmp_path, recipe={"fragments": ["shared"]}, files={"fragments/shared.yaml": fragment})
    own = (tmp_path / RECIPE).read_text().replace(ARGS, ARGS + "      sizes: [8]\n")
    other = (tmp_path / MASTER).read_text().replace("demo:", "other:", 1).replace("recipe.yaml", "own.yaml")
    commit(write(tmp_path, {"recipes/demo/own.yaml": own, "recipes/other-master.yaml": other}))
    write(tmp_path, {"fragments/shared.yaml": fragment + "      - 2\n"})
    assert [(group["origin"]["line"], group["not-reached"]) for group in groups(tmp_path)] == [
        (6, ["other/8k1k-tp8-c4"])
    ]


def test_settings_that_bind_a_key_are_blamed(tmp_path):
    rule = {"key": "benchmark.env.DATASET", "value": "a", "when": {"agentic": False}}
    commit(project(tmp_path, settings={"bind": [rule]}))
    edit(tmp_path / MASTER, "v0.5.15", "v0.5.16")
    edit(tmp_path / "infx.yaml", "value: a", "value: b")
    assert origins(tmp_path)["benchmark.env.DATASET"] == "value: b"
    edit(
        tmp_path / "infx.yaml",
        "value: b\n  when:\n    agentic: false",
        "value: a\n  when:\n    agentic: true",
    )
    assert origins(tmp_path)["benchmark.env.DATASET"] == "agentic: true"


def test_edition_is_blamed_for_all_that_it_binds_otherwise(tmp_path):
    files = {"fragments/telemetry-native.yaml": dump({"telemetry": {"enabled": True}})}
    commit(project(tmp_path, row={"gpus-per-worker": 8}, settings={"edition": 1}, files=files))
    edit(tmp_path / "infx.yaml", "1", "2")
    assert set(origins(tmp_path).values()) == {"edition: 2"}


@pytest.fixture
def fleet(tmp_path):
    """Three entries, each with an image and a recipe of its own, in which a flag has another value."""
    master, recipe = ((project(tmp_path) / file).read_text() for file in (MASTER, RECIPE))
    write(tmp_path, {MASTER: None, RECIPE: None})
    for number in "123":
        entry = master.replace("demo:", f"e{number}:", 1).replace("recipe.yaml", f"{number}.yaml")
        write(tmp_path, {f"recipes/{number}-master.yaml": entry.replace("v0.5.15", f"v0.5.1{number}")})
        write(
            tmp_path, {f"recipes/demo/{number}.yaml": recipe.replace(ARGS, f"{ARGS}      max-bs: {number}\n")}
        )
    return commit(tmp_path)


def test_bump_with_a_renamed_flag_is_two_edits(fleet, snapshot):
    for number in "123":
        edit(fleet / f"recipes/{number}-master.yaml", f"v0.5.1{number}", "v0.5.20")
        edit(fleet / f"recipes/demo/{number}.yaml", "max-bs", "decode-batch")
    assert infx(fleet, "diff", "--base", "HEAD").out == snapshot


def test_flag_that_is_replaced_by_one_with_another_value_is_no_rename(fleet):
    edit(fleet / "recipes/demo/1.yaml", "max-bs: 1", "decode-batch: 9")
    out = infx(fleet, "diff", "--base", "HEAD").out
    assert (out.startswith("1 edit changes"), "renamed" in out, "(unset) -> 9" in out) == (True, False, True)


def test_change_that_either_of_two_edits_may_have_made_is_blamed_on_neither(tmp_path):
    hidden_input = {"environment": {"WIDTH": "${{ point['t' ~ 'p'] }}"}}
    commit(project(tmp_path, recipe=hidden_input))
    edit(tmp_path / MASTER, "tp: 8", "tp: 4")
    edit(tmp_path / RECIPE, "tensor-parallel-size: 8", "tensor-parallel-size: 4")
    edit(tmp_path / RECIPE, "gpus: 8", "gpus: 4")
    assert [group["path"] for group in groups(tmp_path) if "cause-found" in group] == ["environment.WIDTH"]
    assert re.search(r"cause not found\n +environment.WIDTH", infx(tmp_path, "diff", "--base", "HEAD").out)
