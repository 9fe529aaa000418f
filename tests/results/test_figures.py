import json
import os
import shutil
import subprocess
import sys

import pytest
from results_support import job_folder, measurement, result_file, results

from infx_recipes import Project
from support import CORPUS, infx, needs_corpus, write

AGENTX = {
    "benchmark": {"type": "custom", "isl": None, "osl": None, "concurrencies": None, "env": {"CONC": "2"}}
}
ARTIFACTS = "agentic/aiperf_artifacts"


def only_result(root, logs, **options):
    report = results(root, job_folder(root / "7", logs, **options))
    ((job,), (result,)) = report["jobs"], report["results"]
    return job, result


def request(start, phase="profiling", between=10.0, **more):
    metrics = {"input_sequence_length": 900, "output_sequence_length": 100, "inter_token_latency": between}
    metadata = {
        "request_start_ns": start * 10**9,
        "request_end_ns": (start + 1) * 10**9,
        "benchmark_phase": phase,
    }
    return json.dumps(
        {"metadata": metadata, "metrics": {k: {"value": v} for k, v in metrics.items()}, **more}
    )


def aggregate(conc=2, total=8000.0, succeeded=100):
    throughput = {"total": {"tokens_per_second": total}, "output": {"tokens_per_second": 80.0}}
    metrics = {"throughput": throughput, "latency": {"intvty": {"p50": 50.0, "p90": 30.0}}}
    counts = {"num_requests_total": 120, "num_requests_successful": succeeded}
    accounting = {"request_accounting": {"records_warmup_dropped": 20}}
    return json.dumps({"conc": conc, **counts, **accounting, "request_metrics": metrics})


def test_a_result_is_known_by_its_content_and_counted_over_the_recipes_gpus(tmp_path):
    job, result = only_result(tmp_path, {"any/name.json": measurement(), "other.json": '{"runs": []}'})
    figures = ("tput_per_gpu", "output_tput_per_gpu", "median_intvty", "p90_intvty", "median_ttft")
    assert [result[name] for name in figures] == [1000, 100, 50, 25, 0.25]
    assert (result["job"], result["conc"], result["valid"], result["against"]) == ("7", 4, True, None)
    assert (job["state"], job["cause"], job["gpu_hours"]) == ("completed", None, 4)


def test_files_that_only_resemble_results_fail_no_job(tmp_path):
    nested = json.dumps({"outcome": {"status": "passed"}} | json.loads(measurement()))
    others = {
        "slices.json": '{"timeslices": [{"request_count": {"unit": "requests", "avg": 1}}]}',
        "settings.json": '{"num_prompts": 8, "max_concurrency": 4}',
        "r.pytorch.json": f"[{measurement()}]",
        "broken.json": '{"runs": [',
    }
    job, result = only_result(tmp_path, {"r.json": nested} | others)
    assert (job["state"], result["tput_per_gpu"]) == ("completed", 1000)


def test_output_counts_over_the_decode_gpus_and_input_over_the_prefill(tmp_path):
    roles = {
        "agg": None,
        "prefill": {"nodes": 1, "workers": 1, "gpus": 2},
        "decode": {"nodes": 1, "workers": 2},
    }
    _, result = only_result(tmp_path, {result_file(): measurement()}, recipe={"roles": roles})
    assert [result[f"{kind}tput_per_gpu"] for kind in ("", "output_", "input_")] == [400, 50, 1800]


def test_a_variant_is_read_from_the_recipe_that_ran(tmp_path):
    folder = job_folder(tmp_path / "7", {result_file(): measurement()})
    (folder / "config.yaml").rename(folder / "config_tp4.yaml")
    write(folder, {"config.yaml": "base: {name: bundle}\n"})
    assert results(tmp_path, folder)["results"][0]["tput_per_gpu"] == 1000


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        (measurement(completed=95), None),
        ("\ufeff" + measurement().replace(", ", ",\r\n"), None),
        (measurement(completed=94), "94 of 100 requests succeeded, and 5% may fail"),
        (measurement(completed=0, total=0.0, tpot=0.0), "0 of 100 requests succeeded, and 5% may fail"),
        (measurement(completed=0, num_prompts=None), "no request succeeded"),
        (measurement(output_throughput=0), "no token was generated"),
        (measurement(total=float("nan")), "the file has no throughput"),
        (measurement()[:-20], "the file is cut short, or is not JSON"),
        ("", "the file is cut short, or is not JSON"),
    ],
)
def test_an_invalid_result_fails_its_job(tmp_path, text, problem):
    job, result = only_result(tmp_path, {result_file(): text})
    assert (result["conc"], result["valid"], result["problem"]) == (4, not problem, problem)
    assert (job["state"], job["cause"] and job["cause"]["kind"]) == (
        ("failed", "invalid-result") if problem else ("completed", None)
    )


def test_a_large_file_is_read_at_its_ends_and_generated_text_is_no_figure(tmp_path):
    values = list(json.loads(measurement()).items())
    texts = ['{"completed": 0, "median_tpot_ms": 1}'] * 20_000
    text = json.dumps(dict([*values[:-3], ("generated_texts", texts), *values[-3:]]))
    assert only_result(tmp_path, {"r.json": text})[1]["median_intvty"] == 50
    cut = text[: text.rindex('1}"') + 2]
    assert only_result(tmp_path, {"r.json": cut})[1]["problem"] == "the file is cut short, or is not JSON"


@pytest.mark.parametrize(
    ("logs", "state", "expected"),
    [
        ({result_file(): measurement()}, "completed", ("failed", "no result at concurrency 8, 16")),
        ({result_file(): measurement()}, None, ("unknown", None)),
        ({}, "completed", ("completed", None)),
    ],
)
def test_only_an_ended_job_with_some_results_fails_for_the_missing(tmp_path, logs, state, expected):
    job_folder(tmp_path / "7", logs, state=state, recipe={"benchmark": {"concurrencies": "4x8x16"}})
    (job,) = results(tmp_path, ".")["jobs"]
    assert (job["state"], job["cause"] and job["cause"]["text"]) == expected
    assert ("Jobs with no result file" in infx(tmp_path, "results", ".").out) == (not logs)


def test_agentx_requests_count_without_warmup_and_errors_and_p90_is_the_slow_tail(tmp_path):
    lines = [
        request(0, "warmup"),
        *(request(10 + n, between=10.0 + n) for n in range(11)),
        request(99, error={"a": 1}),
    ]
    _, result = only_result(tmp_path, {f"{ARTIFACTS}/profile_export.jsonl": "\n".join(lines)}, recipe=AGENTX)
    assert (result["conc"], result["valid"], result["tput_per_gpu"]) == (2, True, 250)
    assert result["p90_intvty"] == pytest.approx(1000 / 19)


def test_requests_that_were_cut_between_two_lines_yield_to_the_summary(tmp_path):
    totals = {"request_count": 2, "total_isl": 700, "total_osl": 100, "benchmark_duration": 2}
    summary = json.dumps({name: {"avg": value} for name, value in totals.items()})
    logs = {
        f"{ARTIFACTS}/profile_export.jsonl": request(0),
        f"{ARTIFACTS}/profile_export_aiperf.json": summary,
    }
    _, result = only_result(tmp_path, logs, recipe=AGENTX)
    assert (result["succeeded"], result["tput_per_gpu"]) == (2, 100)


def test_a_link_repeats_no_job_and_no_result(tmp_path):
    folder = job_folder(tmp_path / "7", {result_file(): measurement()})
    (tmp_path / "latest").symlink_to("7")
    (folder / "logs/results").symlink_to(result_file().partition("/")[0])
    assert [result["job"] for result in results(tmp_path, ".")["results"]] == ["7"]


@pytest.mark.parametrize(("succeeded", "is_valid"), [(90, True), (89, False)])
def test_the_aggregate_comes_before_aiperfs_files_and_a_tenth_may_fail(tmp_path, succeeded, is_valid):
    logs = {f"{ARTIFACTS}/profile_export.jsonl": request(0), "mine.json": aggregate(succeeded=succeeded)}
    _, result = only_result(tmp_path, logs, recipe=AGENTX)
    assert (result["valid"], result["tput_per_gpu"], result["p90_intvty"]) == (is_valid, 2000, 30)


def shared_job(root, id, **env):
    env = {"CONC": "2", "RESULT_DIR": "/work/LOGS", **env}
    recipe = {"benchmark": AGENTX["benchmark"] | {"env": env}, "extra_mount": [f"{root}/shared:/work"]}
    return job_folder(root / "outputs" / id, recipe=recipe)


def test_in_a_shared_folder_a_job_gets_only_its_own_files(tmp_path):
    files = {"a_conc2.json": aggregate(total=4.0), "b.json": aggregate(total=8.0), "c.json": aggregate()}
    write(tmp_path / "shared/LOGS", files)
    os.utime(tmp_path / "shared/LOGS/c.json", (0, 0))  # an earlier run's, under the same name
    for id, name in zip("123", "abc", strict=True):
        shared_job(tmp_path, id, RESULT_FILENAME=name)
    found = results(tmp_path, "outputs")["results"]
    assert [(result["job"], result["tput_per_gpu"]) for result in found] == [("1", 1), ("2", 2)]


def test_a_shared_file_that_fits_two_jobs_is_given_to_neither(tmp_path):
    write(tmp_path / "shared/LOGS", {"aiperf_artifacts/profile_export.jsonl": request(0)})
    shared_job(tmp_path, "1")
    assert len(results(tmp_path, "outputs")["results"]) == 1
    shared_job(tmp_path, "2")
    report = Project.results(tmp_path / "outputs")
    assert (report.results, "several jobs could have" in report.warnings[0].message) == ([], True)


def test_a_folder_without_jobs_is_an_error_and_a_damaged_recipe_a_warning(tmp_path):
    assert "no run and no job's folder" in infx(tmp_path, "results", ".").err
    assert infx(tmp_path, "results", "absent").code == 1
    write(job_folder(tmp_path / "7", {result_file(): measurement()}), {"config.yaml": "a: [\n"})
    run = infx(tmp_path, "results", "7")
    assert (run.code, "7/config.yaml:" in run.err, "no figures per GPU" in run.err) == (0, True, True)


@needs_corpus
def test_real_fixed_sequence_results_give_inferencexs_figures(tmp_path):
    runs = CORPUS / "runs"
    pairs = []
    for job in sorted((runs / "jobs").iterdir()):
        expected = sorted(json.loads((job / "expected.json").read_text()), key=lambda row: row["conc"])
        pairs += zip(results(tmp_path, job)["results"], expected, strict=True)
    for file in (runs / "results/single-node").glob("*.expected.json"):
        expected = json.loads(file.read_text())
        logs = {"r.json": file.with_name(file.name.replace(".expected", "")).read_text()}
        pairs.append(
            (only_result(tmp_path, logs, recipe={"roles": {"agg": {"gpus": expected["tp"]}}})[1], expected)
        )
    assert len(pairs) == 18
    for result, expected in pairs:
        figures = {name: value for name, value in expected.items() if isinstance(value, float)}
        assert {name: result[name] for name in figures} == pytest.approx(figures, rel=1e-12)


@needs_corpus
@pytest.mark.parametrize("file", ["expected.json", "profile_export_aiperf.json", "profile_export.jsonl"])
def test_each_real_agentx_file_gives_inferencexs_figures(tmp_path, file):
    for source in (CORPUS / "runs/results/agentx").glob(f"*/{file}"):
        expected = json.loads(source.with_name("expected.json").read_text())
        metrics = expected["request_metrics"]
        shutil.rmtree(tmp_path / "7", ignore_errors=True)
        _, result = only_result(
            tmp_path, {f"conc_{expected['conc']}/{file}": source.read_text()}, recipe=AGENTX
        )
        rates = metrics["throughput"]["per_gpu"]
        figures = {"tput_per_gpu": rates["total_tput_tps"], "output_tput_per_gpu": rates["output_tput_tps"]}
        for name in ("ttft", "e2el", "itl", "intvty"):
            stated = metrics["latency"][name]
            figures |= {
                f"median_{name}": stated["p50"],
                f"p90_{name}": stated["p90"],
                f"mean_{name}": stated["mean"],
            }
        assert {name: result[name] for name in figures} == pytest.approx(figures, abs=1e-5)
        assert (result["conc"], result["valid"]) == (expected["conc"], True)


@pytest.mark.parametrize(
    ("start", "end"),
    [
        ("Fri May 29 12:45:00 PM UTC 2026", "Fri May 29 01:15:00 PM UTC 2026"),
        ("Fri 29 May 2026 11:45:00 PM PDT", "Sat 30 May 2026 12:15:00 AM PDT"),
        ("Fri  1 May 15:00:00 BST 2026", "Fri  1 May 15:30:00 BST 2026"),
        ("Fri May 29 09:00:00 +08 2026\nStart: Fri May 29 15:00:00 +08 2026", "Fri May 29 15:30:00 +08 2026"),
    ],
)
def test_gpu_hours_are_the_last_attempts_in_any_english_locale(tmp_path, start, end):
    job_folder(tmp_path / "7")
    log = f"Start: {start}\n✓ Sweep completed successfully\nEnd: {end}\n"
    write(tmp_path, {"7/logs/sweep_7.log": log})
    assert results(tmp_path, "7")["jobs"][0]["gpu_hours"] == 4


def test_reading_a_run_does_not_load_the_compiler():
    imports = ", ".join(
        f"infx_recipes.{name}" for name in ("cli.status", "cli.results", "cli.cancel", "submit.cancel")
    )
    script = f"import sys, {imports}; sys.exit('infx_recipes.compile.job' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
