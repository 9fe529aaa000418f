"""`infx migrate --factor` on a folder of recipes with no master."""

import pytest
import yaml

from infx_recipes import Project
from infx_recipes.model.values import canonical
from infx_recipes.rewrite.migrate import factor
from support import contents, edit, infx, write

RECIPE = """\
# Tuned for NAME.
name: NAME
model: {path: demo, container: "acme/sglang:v1", precision: fp8}
resources: {gpu_type: h200, gpus_per_node: 8, agg_nodes: 1, agg_workers: 1}
backend:
  aggregated_environment:
    ALLOW_DEV: "yes"
    LOG_LEVEL: info
    NOTE: "${{ left alone }}"
  sglang_config:
    aggregated:
      trust-remote-code: true
      page-size: 64
      stream-interval: "{interval}"
      max-running-requests: 32  # the most that fits
benchmark: {type: sa-bench, isl: 1024, osl: 1024, concurrencies: "4x8"}
"""
SWEEP = "sweep:\n  interval: [1, 10]\n"
VARIANTS = "override_small:\n  backend: {sglang_config: {aggregated: {page-size: null}}}\noverride_same: {}\n"


@pytest.fixture
def old(tmp_path):
    base = "".join(f"  {line}\n" for line in RECIPE.replace("NAME", "bundle").splitlines())
    files = {
        "h200/one.yaml": RECIPE.replace("NAME", "one"),
        "h200/swept.yml": RECIPE.replace("NAME", "swept") + SWEEP,
        "bundle.yaml": f"base:\n{base}{VARIANTS}",
        "ci.yaml": "steps: [lint]\n",
        "setup.sh": "true\n",
    }
    return write(tmp_path / "team/old", files)


def jobs(root):
    project = Project.open(root)
    return {point.id: canonical(project.bind(point).recipe) for point in project.points()}


def migrate(old, *options):
    new = old.parent.parent / "new"
    return infx(old, "migrate", "--output-dir", new, *options), new


def test_recipes_name_a_fragment_and_give_the_jobs_that_they_gave(old):
    before = contents(old)
    run, new = migrate(old, "--factor")
    assert "Factored 3 of 3 recipes, 5 jobs" in run.out
    assert (jobs(new), contents(old)) == (jobs(old), before)
    text = (new / "h200/one.yaml").read_text()
    assert text.startswith("# Tuned for one.\nname: one\nfragments: [models/demo-fp8-h200-sglang-agg]\n")
    assert "max-running-requests: 32  # the most that fits" in text
    fragment = yaml.safe_load((new / "fragments/models/demo-fp8-h200-sglang-agg.yaml").read_text())
    # Not what a variant changes, nor what a sweep fills in.
    assert fragment["backend"]["sglang_config"] == {"aggregated": {"trust-remote-code": True}}


def test_other_files_are_copied_or_listed(old):
    write(old.parent, {"srtslurm.yaml": "model_paths: {demo: /models/demo}\n"})
    broken = RECIPE.replace("agg_workers", "agg_wrokers")
    run, new = migrate(write(old, {"broken.yaml": broken}), "--factor")
    assert "Factored 3 of 4 recipes" in run.out
    assert (new / "broken.yaml").read_text() == broken
    assert (new / "ci.yaml").is_file() and (new / "srtslurm.yaml").is_file()
    report = (new / "MIGRATION.md").read_text()
    assert "`broken.yaml:4`" in report and "- `setup.sh`" in report


def test_relative_path_to_a_checkout_still_leads_to_it(old):
    write(old, {"infx.yaml": "srtctl:\n  checkout: ../srt-slurm  # ours\n", "../srt-slurm/README": "srtctl"})
    _, new = migrate(old, "--factor")
    assert (new / "infx.yaml").read_text() == "srtctl:\n  checkout: ../team/srt-slurm  # ours\n"


def test_repeated_key_that_rewriting_drops_is_reported(old):
    edit(old / "h200/one.yaml", "      page-size: 64", "      page-size: 16\n      page-size: 64")
    assert "page-size: 64 replaced 16" in (migrate(old, "--factor")[1] / "MIGRATION.md").read_text()


def test_a_changed_value_fails_the_proof_and_writes_nothing(old, monkeypatch):
    real = factor.text_of
    monkeypatch.setattr(factor, "text_of", lambda file: real(file).replace('"yes"', '"no"'))
    run, new = migrate(old, "--factor")
    assert (run.code, new.exists()) == (1, False)
    assert 'ALLOW_DEV: "yes" -> "no"' in run.err


def test_without_factor_there_is_nothing_to_do(old):
    run, new = migrate(old)
    assert (run.code, new.exists(), "add --factor" in run.err) == (1, False, True)
