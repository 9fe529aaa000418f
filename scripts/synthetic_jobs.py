"""Folders of finished jobs for the benchmark, as srtctl leaves them. Every figure and line is made up."""

import json
import os
import random
import shutil
from pathlib import Path

from synthetic import save

from infx_recipes.submit.record import PlannedJob, RunRecord, RunRequest

CONCURRENCIES = (4, 16, 64, 256)
_FAILURE = """[2026-05-29 15:20:00 TP0] Scheduler hit an exception: Traceback (most recent call last):
  File "scheduler.py", line 1, in run
torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2.00 GiB.
"""
_LINES = (
    "TP0] Decode batch, #running-req: {}, #token: {}, token usage: 0.{}, gen throughput (token/s): {}.5",
    "TP0] Prefill batch, #new-seq: {}, #new-token: {}, #cached-token: {}, #queue-req: {}",
    'INFO:     10.0.0.{}:{} - "POST /v1/completions HTTP/1.1" 200 OK, request {:x}{:x}',
)


def make_jobs(folder: Path, count: int) -> Path:
    """One job in ten has failed, with a worker's log of 200 kB."""
    log = _worker_lines(2_000) + _FAILURE
    for number in range(count):
        logs = _job(folder / str(1000 + number), number, has_failed=number % 10 == 9)
        if number % 10 == 9:
            (logs / "node1_agg_w0.out").write_text(log, "utf-8")
            continue
        for conc in CONCURRENCIES:
            values = {"num_prompts": 10 * conc, "max_concurrency": conc, "completed": 10 * conc}
            values |= {"output_throughput": 50 * conc + number, "total_token_throughput": 450 * conc + number}
            for statistic in ("mean", "median", "std", "p90", "p99", "p99.9"):
                values |= {f"{statistic}_{name}_ms": 10 + conc for name in ("ttft", "tpot", "itl", "e2el")}
            (logs / f"results_concurrency_{conc}_gpus_8.json").write_text(json.dumps(values), "utf-8")
    return folder


def make_run(folder: Path, count: int) -> Path:
    """A run of such jobs, which Slurm has forgotten. `bin/` beside it has Slurm commands that say nothing."""
    record = RunRecord.create(folder / "run", "lab")
    outputs = make_jobs(record.folder / "outputs", count)
    jobs = [PlannedJob(f"entry/{number}", f"entry/{number}", {}, nodes=1) for number in range(count)]
    record.add_request(RunRequest(jobs, max_nodes=None, runner_config=None))
    for number, job in enumerate(jobs):
        submission = {"id": job.id, "tag": f"infx-{number:012x}", "folder": "jobs", "outputs": str(outputs)}
        submission |= {"nodes": 1, "minutes": 60, "slots": [], "recipe": "", "time": 0, "user": os.getuid()}
        submission["process"] = {"host": "login", "view": "", "pid": 1, "started": 0}
        notes = {
            "slurm-job-id": 1000 + number,
            "end": "FAILED" if number % 10 == 9 else "COMPLETED",
            "exit": 0,
        }
        record.notes(number + 1).mkdir(parents=True)
        for name, value in (notes | {"submission.json": json.dumps(submission)}).items():
            (record.notes(number + 1) / name).write_text(f"{value}\n", "utf-8")
    (record.folder / "jobs").mkdir()
    shutil.copyfile(outputs / "1000/config.yaml", record.folder / "jobs/recipe.yaml")
    (folder / "bin").mkdir()
    for name in ("squeue", "sacct", "scontrol", "scancel"):
        (folder / "bin" / name).write_text("#!/bin/sh\n", "utf-8")
        (folder / "bin" / name).chmod(0o755)
    return folder


def make_failed_job(folder: Path, megabytes: int) -> Path:
    """Returns its worker's log, which has the cause in its last lines."""
    log = _job(folder, 0, has_failed=True) / "node1_agg_w0.out"
    lines = _worker_lines(50_000)
    with log.open("w", encoding="utf-8") as stream:
        for _ in range(megabytes * 10**6 // len(lines) + 1):
            stream.write(lines)
        stream.write(_FAILURE)
    return log


def _worker_lines(count: int) -> str:
    numbers = random.Random(0)
    return "".join(
        f"[2026-05-29 15:10:{line % 60:02} {numbers.choice(_LINES)}\n".format(
            *numbers.sample(range(10**5), 4)
        )
        for line in range(count)
    )


def _job(folder: Path, number: int, *, has_failed: bool) -> Path:
    arguments = {"tp-size": 8, "mem-fraction-static": 0.9} | {f"flag-{index}": index for index in range(20)}
    recipe = {
        "schema": 2,
        "name": f"job-{number}",
        "model": {"path": f"hf:acme/Model-{number % 5}", "container": "lmsysorg/sglang:v0.5.20"},
        "resources": {"gpu_type": "h200", "gpus_per_node": 8},
        "roles": {"agg": {"nodes": 1, "workers": 1, "args": arguments}},
        "benchmark": {"type": "sa-bench", "isl": 8192, "osl": 1024, "concurrencies": list(CONCURRENCIES)},
    }
    (folder / "logs").mkdir(parents=True)
    save(folder / "config.yaml", recipe)
    verdict = "✗ Sweep failed (exit code: 1)" if has_failed else "✓ Sweep completed successfully"
    banner = f"Start: Fri May 29 15:00:00 UTC 2026\n{verdict}\nEnd: Fri May 29 15:30:00 UTC 2026\n====\n"
    (folder / f"logs/sweep_{folder.name}.log").write_text(banner, "utf-8")
    return folder / "logs"
