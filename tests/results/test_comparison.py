import csv
import io
import re

import pytest
from results_support import WORKER, job_folder, measurement, result_file, results

from infx_recipes.model.provenance import Provenance
from infx_recipes.results import chart
from infx_recipes.results.folder import JobFolder
from infx_recipes.results.jobs import KnownJob
from infx_recipes.results.report import compared, gather
from support import infx

HOSTILE = "=1+1 | </code><script>$x^$ `"


def curve(folder, points, **recipe):
    logs = {result_file(conc): measurement(conc, *figures) for conc, figures in points.items()}
    return job_folder(folder, logs, recipe={"benchmark": {"concurrencies": list(points)}, **recipe})


@pytest.fixture
def two_runs(tmp_path):
    curve(tmp_path / "old/1", {4: (1000, 10), 8: (2000, 20), 16: (3000, 30), 32: (4000, 40), 64: (5000, 50)})
    changed = {"roles": {"agg": {"args": {"mem-fraction-static": 0.8}, "env": {"HF_TOKEN": "abcdef123456"}}}}
    curve(
        tmp_path / "new/2",
        {4: (1010, 10), 8: (2200, 19), 16: (2100, 30), 32: (4400, 44), 128: (6000, 60)},
        **changed,
    )
    job_folder(tmp_path / "new/3", {WORKER: f"KeyError: {HOSTILE}"}, state="failed", recipe={"name": HOSTILE})
    return tmp_path


def test_each_result_gets_its_partner_a_verdict_and_its_place_on_the_frontier(two_runs):
    report = results(two_runs, "new", "--against", "old")
    assert [
        (r["conc"], r["against"] and r["against"]["job"], r["verdict"], r["pareto"])
        for r in report["results"]
    ] == [
        (4, "1", "same", True),
        (8, "1", "faster", True),
        (16, "1", "slower", False),
        (32, "1", "mixed", True),
        (128, None, None, True),
    ]
    assert [result["conc"] for result in report["unmatched"]] == [64]


@pytest.mark.parametrize("form", ["text", "markdown"])
def test_the_report_leads_with_the_answer(two_runs, snapshot, form):
    assert infx(two_runs, "results", "new", "--against", "old", "--format", form).out == snapshot


def test_an_invalid_result_wins_nothing_and_a_valid_rerun_is_the_partner(tmp_path):
    for id, completed in (("9", 100), ("10", 100), ("11", 50)):
        job_folder(
            tmp_path / "old" / id, {result_file(): measurement(total=1.0 + int(id), completed=completed)}
        )
    job_folder(tmp_path / "new/12", {result_file(): measurement(total=9000.0, completed=50)})
    (result,) = results(tmp_path, "new", "--against", "old")["results"]
    assert (result["against"]["job"], result["verdict"], result["pareto"]) == ("10", None, False)


def test_other_lengths_and_other_models_are_not_compared(tmp_path):
    curve(tmp_path / "old/1", {4: (1000, 10)})
    job_folder(tmp_path / "new/2", {"r.json": measurement()}, recipe={"benchmark": {"isl": 8192}})
    curve(tmp_path / "new/3", {4: (10, 90)}, name="other", model={"path": "hf:acme/Large"})
    found = results(tmp_path, "new", "--against", "old")["results"]
    assert [(result["against"], result["pareto"]) for result in found] == [(None, True)] * 2


def test_text_in_the_csv_stays_text(two_runs):
    out = infx(two_runs, "results", "new", "--against", "old", "--format=csv").out
    rows = list(csv.DictReader(io.StringIO(out)))
    assert (len(rows), float(rows[2]["change.tput_per_gpu"])) == (6, pytest.approx(-0.3))
    assert (rows[-1]["name"], rows[-1]["state"], rows[-1]["cause"]) == (f"'{HOSTILE}", "failed", "exception")


def test_the_page_is_one_file_with_both_frontiers(two_runs):
    pytest.importorskip("matplotlib")
    (two_runs / "new").rename(two_runs / "$x^$<b>")
    page = infx(two_runs, "results", "$x^$<b>", "--against", "old", "--format=html").out
    assert page.count("<svg") == 1
    assert ">This run: $x^$&lt;b&gt;</text>" in page and ">Against: old</text>" in page
    assert not re.search(r"""https?:|<script|<b>|src=|href="[^#]|url\([^#]|abcdef""", page)


def test_without_matplotlib_the_message_names_the_extra(two_runs, monkeypatch):
    monkeypatch.setattr(chart, "find_spec", lambda name: None)
    run = infx(two_runs, "results", "new", "--format=html")
    assert (run.code, run.out, "infx-recipes[plot]" in run.err) == (1, "", True)


@pytest.mark.parametrize("ids", [("demo/a+c4", "demo/a"), ("demo/a", "demo/a+c4")])
def test_a_job_that_ran_only_some_of_its_concurrencies_is_the_same_job(tmp_path, ids):
    stored = Provenance("demo/a", {}, "", "", 8, None, False, [], "", "", {})
    folder = JobFolder(curve(tmp_path / "1", {4: (1000, 10)}), provenance=stored)
    runs = [gather(tmp_path, [KnownJob(id, "completed", folder)], None, is_run=True) for id in ids]
    assert compared(*runs).results[0].against.job.id == ids[1]
