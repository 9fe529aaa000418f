"""Finished jobs for the benchmark, and a srtctl that leaves such. Every figure and line is made up."""

import json
import random
from collections.abc import Sequence
from pathlib import Path
from string import ascii_lowercase

from synthetic import save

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
LOGS = {
    "progress": _LINES,
    "harmless errors": [
        "TP0] WARNING request {} was retried after {word}Error: the peer {word} sent {} of {} bytes"
    ],
}
_SRTCTL = r"""#!/bin/sh
outputs=$PWD
while [ $# -gt 0 ]; do [ "$1" != -o ] || outputs=$2; shift; done
logs=$outputs/$$/logs
mkdir -p "$logs"
printf 'Config: %s\nSweep completed successfully\n' "$PWD" >"$logs/sweep_$$.log"
for conc in ${CONC_LIST:-$CONC}; do
  echo "{\"max_concurrency\": $conc, \"num_prompts\": 9, \"completed\": 9, \"median_tpot_ms\": $conc,
    \"output_throughput\": $$, \"total_token_throughput\": ${$}0}" >"$logs/$conc.json"
done
echo "{\"status\": \"submitted\", \"slurm_job_id\": \"$$\", \"output_dir\": \"$outputs/$$\"}"
"""


def make_jobs(folder: Path, count: int) -> Path:
    """One job in ten has failed, with a worker's log of 200 kB."""
    log = _worker_lines(2_000, _LINES) + _FAILURE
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


def make_stand_ins(folder: Path) -> Path:
    """A folder for PATH. Each job ends as it is submitted, and Slurm has then forgotten it."""
    for name in ("srtctl", "squeue", "sacct", "scontrol", "scancel"):
        (folder / name).write_text(_SRTCTL if name == "srtctl" else "#!/bin/sh\n", "utf-8")
        (folder / name).chmod(0o755)
    return folder


def make_log(folder: Path, kinds: Sequence[str]) -> Path:
    """A job whose worker's log of 200 MB has the cause in its last lines."""
    lines = _worker_lines(50_000, kinds)
    with (_job(folder, 0, has_failed=True) / "node1_agg_w0.out").open("w", encoding="utf-8") as stream:
        stream.writelines([lines] * (200 * 10**6 // len(lines) + 1) + [_FAILURE])
    return folder


def _worker_lines(count: int, kinds: Sequence[str]) -> str:
    chance = random.Random(0)
    return "".join(
        f"[2026-05-29 15:10:{line % 60:02} {chance.choice(kinds)}\n".format(
            *chance.sample(range(10**5), 4), word="".join(chance.sample(ascii_lowercase, 9))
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
