"""Job folders as srtctl and the clients leave them. The figures are made up."""

import json

from support import dump, infx, over, write

RECIPE = {
    "schema": 2,
    "name": "demo",
    "model": {"path": "hf:acme/Demo", "container": "lmsysorg/sglang:v0.5.17", "precision": "fp8"},
    "resources": {"gpu_type": "h200", "gpus_per_node": 8},
    "roles": {
        "agg": {"nodes": 1, "workers": 1, "gpus": 4, "args": {"tp-size": 4, "mem-fraction-static": 0.9}}
    },
    "benchmark": {"type": "sa-bench", "isl": 1024, "osl": 128, "concurrencies": [4]},
}
BAR = "=" * 42
WORKER = "node1_agg_w0.out"


def sweep_log(state="completed", body=""):
    verdict = "✓ Sweep completed successfully" if state == "completed" else "✗ Sweep failed (exit code: 1)"
    end = f"{BAR}\n{verdict}\nEnd: Fri May 29 15:30:00 UTC 2026\n{BAR}\n" if state else ""
    return f"Start: Fri May 29 15:00:00 UTC 2026\n{body}\n{end}"


def measurement(conc=4, total=4000.0, tpot=20.0, **changes):
    """What a fixed-sequence client writes."""
    values = {
        "model_id": "acme/Demo",
        "num_prompts": 100,
        "request_rate": "inf",
        "max_concurrency": conc,
        "completed": 100,
        "output_throughput": total / 10,
        "total_token_throughput": total,
        "median_ttft_ms": 250.0,
        "median_tpot_ms": tpot,
        "p90_tpot_ms": tpot * 2,
    }
    return json.dumps(values | changes)


def result_file(conc=4):
    return f"sa-bench_isl_1024_osl_128/results_concurrency_{conc}_gpus_8.json"


def job_folder(folder, logs=None, *, state="completed", recipe=None, sweep=""):
    """`logs` are the files under `logs/`, and `recipe` is laid over a small one."""
    files = {f"logs/{name}": text for name, text in (logs or {}).items()}
    files |= {
        "config.yaml": dump(over(RECIPE, recipe or {})),
        f"logs/sweep_{folder.name}.log": sweep_log(state, sweep),
    }
    write(folder, files)
    return folder


def results(root, *arguments):
    run = infx(root, "results", *arguments, "--format=json")
    assert run.code == 0, run
    return json.loads(run.out)
