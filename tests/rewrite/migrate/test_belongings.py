"""`migrate` carries all that changes a job or a finding, and makes nothing more readable."""

import json
import os

import pytest
import yaml

from support import MASTER, RECIPE, edit, findings, infx, project, write

REFUSAL = """\
version: 1
engine: sglang
refusals:
  small-pages:
    when: [--page-size < 8]
    reason: our nodes hang
    fix: raise it
    example: {args: {page-size: 1}}
"""
PLAIN = """\
name: NAME
model: {path: weights, container: "lmsysorg/sglang:v0.5.15", precision: fp8}
resources: {gpu_type: h200, gpus_per_node: 8, agg_nodes: 1, agg_workers: 1}
backend:
  aggregated_environment: {A: "1", B: "1", C: "1", D: "1", E: "1"}
  sglang_config: {aggregated: {tp-size: 8, page-size: 4}}
benchmark: {type: sa-bench, isl: 1024, osl: 1024, concurrencies: [4]}
"""
OLD_RECIPES = "benchmarks/single_node/srt-slurm-recipes"
SMALL_PAGES = {"roles": {"agg": {"args": {"page-size": 4}}}}


@pytest.fixture(autouse=True)
def open_umask():
    before = os.umask(0o022)
    yield
    os.umask(before)


@pytest.fixture
def plain(tmp_path):
    files = {f"{name}.yaml": PLAIN.replace("NAME", name) for name in "abcd"}
    return write(tmp_path / "team/old", files | {"refusals/ours.yaml": REFUSAL})


@pytest.fixture
def rows(tmp_path):
    return project(tmp_path / "team/old", recipe=SMALL_PAGES, files={"refusals/ours.yaml": REFUSAL})


@pytest.fixture
def inferencex(rows):
    """The same project in InferenceX's layout."""
    cluster = yaml.safe_load((rows / "clusters/lab.yaml").read_text())
    runners = {"labels": {"cluster:lab": ["lab_0"]}, "clusters": {"lab": cluster}}
    write(rows, {"configs/runners.yaml": json.dumps(runners), "clusters/lab.yaml": None})
    (rows / MASTER).rename(rows / "configs/demo-master.yaml")
    (rows / "fragments").rename(rows / "configs/srt-recipes")
    (rows / OLD_RECIPES).parent.mkdir(parents=True)
    (rows / "recipes").rename(rows / OLD_RECIPES)
    return rows


def migrated(old):
    new = old.parent.parent / "new"
    run = infx(old, "migrate", "--factor", "--output-dir", new)
    assert run.code == 0, run
    return new


def refused(root):
    return sorted(id for each in findings(root, rule="startup-refusal") for id in each["points"])


def readable(root):
    files = (path for path in root.rglob("*") if path.is_file())
    return {path.relative_to(root).as_posix() for path in files if path.stat().st_mode & 0o044}


@pytest.mark.parametrize("kind", ["plain", "rows", "inferencex"])
def test_refusal_records_come_along_and_so_does_the_baseline_that_hides_them(request, kind):
    old = request.getfixturevalue(kind)
    before = refused(old)
    infx(old, "check", "--update-baseline")
    new = migrated(old)
    assert (refused(new), "no longer needed" in infx(new, "check").out) == ([], False)
    (new / "infx-baseline.json").unlink()
    assert refused(new) == before != []


def test_waiver_follows_its_folder(inferencex):
    waiver = f"waivers:\n- {{rule: startup-refusal, file: {OLD_RECIPES}/demo/*, reason: known}}  # ours\n"
    new = migrated(write(inferencex, {"infx.yaml": waiver}))
    assert (new / "infx.yaml").read_text() == waiver.replace(OLD_RECIPES, "recipes")
    assert (refused(new), (new / "infx-baseline.json").exists()) == ([], False)


def test_waived_line_that_moves_to_a_fragment_stays_hidden(plain):
    waiver = "waivers:\n- {rule: startup-refusal, file: '?.yaml', reason: known}\n"
    new = migrated(write(plain, {"infx.yaml": waiver}))
    assert (refused(new), "page-size" in (new / "a.yaml").read_text()) == ([], False)


def test_waiver_of_a_recipe_that_joins_a_bundle_hides_no_more_than_it_did(rows):
    master = yaml.safe_load((rows / MASTER).read_text())
    space = master["demo"]["scenarios"]["fixed-seq-len"][0]["search-space"]
    space.append(space[0] | {"srt-recipe": "twin.yaml", "conc-list": [8]})
    waiver = "waivers:\n- {rule: startup-refusal, file: recipes/demo/twin.yaml, reason: known}\n"
    twin = (rows / RECIPE).read_text().replace("page-size: 4", "page-size: 2")
    write(rows, {MASTER: json.dumps(master), "recipes/demo/twin.yaml": twin, "infx.yaml": waiver})
    new = migrated(rows)
    assert refused(new) == refused(rows) == ["demo/8k1k-tp8-c4"]
    assert ((new / "recipes/demo/twin.yaml").exists(), findings(new, rule="unused-setting")) == (False, [])


def test_finding_that_was_shown_for_one_recipe_is_not_hidden_with_the_others(plain):
    infx(plain, "check", "--update-baseline")
    new = migrated(write(plain, {"e.yaml": PLAIN}))
    assert set(refused(new)) >= set(refused(plain)) != set()


def test_scripts_and_mounts_come_along(inferencex):
    srt = {"host-setup": {"script": "tools/tune.sh"}, "workspace-mounts": {"data": "/data", "../big": "/big"}}
    runners = json.loads((inferencex / "configs/runners.yaml").read_text())
    runners["clusters"]["lab"].setdefault("slurm", {}).setdefault("srt-slurm", {}).update(srt)
    scripts = [
        "tools/tune.sh",
        "data/set.json",
        "benchmarks/single_node/srt_fixed_sequence.sh",
        "benchmarks/lib.sh",
    ]
    setup = "benchmarks/multi_node/srt-slurm-recipes/configs/install.sh"
    write(inferencex, dict.fromkeys([*scripts, setup, "../big/a", "docs/a.md"], "true\n"))
    write(inferencex, {"configs/runners.yaml": json.dumps(runners)})
    edit(
        inferencex / "configs/srt-recipes/fixed-sequence-single.yaml",
        "single.sh",
        f"/infmax-workspace/{scripts[2]}",
    )
    (inferencex / "tools/tune.sh").chmod(0o755)
    (inferencex / "tools/link.sh").symlink_to("tune.sh")
    new = migrated(inferencex)
    assert all((new / path).is_file() for path in (*scripts, "recipes/configs/install.sh"))
    assert (os.access(new / "tools/tune.sh", os.X_OK), str((new / "tools/link.sh").readlink())) == (
        True,
        "tune.sh",
    )
    assert ((new / OLD_RECIPES).exists(), (new / "docs").exists()) == (False, False)
    mounts = yaml.safe_load((new / "clusters/lab.yaml").read_text())["slurm"]["srt-slurm"]["workspace-mounts"]
    assert mounts == {"data": "/data", "../team/big": "/big"}


def test_relative_paths_of_plain_recipes_lead_to_where_they_led(plain):
    site = "model_paths: {weights: ./models/demo}\noutput_dir: outputs\n"
    write(
        plain, {"../srtslurm.yaml": site, "data/a": "", "infx.yaml": "srtctl: {command: ./env/bin/srtctl}\n"}
    )
    for name in "abcd":
        edit(
            plain / f"{name}.yaml",
            "resources:",
            "container_mounts: {./data: /data}\nextra_mount: ['data:/more']\nresources:",
        )
    edit(plain / "a.yaml", "path: weights", "path: ../own")
    new = migrated(plain)

    def job(root):
        folder = root.parent / f"{root.name}-job"
        assert infx(root, "bind", "a", "--output-dir", folder).code == 0
        return [yaml.safe_load((folder / name).read_text()) for name in ("recipe.yaml", "srtslurm.yaml")]

    assert job(new) == job(plain)
    assert (new / "infx.yaml").read_text() == "srtctl: {command: ../team/old/env/bin/srtctl}\n"


@pytest.mark.parametrize(
    ("kind", "private", "hidden"),
    [
        ("rows", "clusters/lab.yaml", {"clusters/lab.yaml"}),
        ("rows", "refusals", {"refusals/ours.yaml"}),
        ("inferencex", "configs/runners.yaml", {"clusters/lab.yaml"}),
        ("plain", "../srtslurm.yaml", {"srtslurm.yaml"}),
        ("plain", "a.yaml", {"a.yaml", "fragments/models/weights-fp8-h200-sglang-agg.yaml"}),
    ],
)
def test_copy_is_never_more_readable_than_its_source(request, kind, private, hidden):
    old = write(request.getfixturevalue(kind), {"../srtslurm.yaml": "default_account: ours\n"})
    (old / private).chmod(0o700 if (old / private).is_dir() else 0o600)
    new = migrated(old)
    everything = {path.relative_to(new).as_posix() for path in new.rglob("*") if path.is_file()}
    assert everything - readable(new) - {"MIGRATION.md"} == hidden


def test_project_in_a_private_folder_gives_private_files(rows):
    rows.parent.chmod(0o700)
    assert readable(migrated(rows)) == set()


def test_report_says_a_thing_once_with_a_count(plain):
    for name in "abc":
        edit(plain / f"{name}.yaml", "page-size: 4", "page-size: 2, page-size: 4")
    report = (migrated(plain) / "MIGRATION.md").read_text()
    assert "- `page-size: 4 replaced 2 (line 6)`, 3 times\n  - at `a.yaml:6`\n  - at `b.yaml:6`" in report
