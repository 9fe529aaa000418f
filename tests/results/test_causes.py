import json
import tracemalloc
from itertools import permutations

import pytest
from results_support import WORKER, job_folder, measurement, result_file, results, sweep_log

from infx_recipes import Project
from infx_recipes.results import logs
from infx_recipes.results.signatures import shipped_language
from support import CORPUS, infx, needs_corpus, write

OOM = "torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2.00 GiB."
NO_ROOM = "RuntimeError: Not enough memory. Please try to increase --mem-fraction-static."
TRACEBACK = 'Traceback (most recent call last):\n  File "a.py", line 1, in f\n    g()'
DYING = f"[2026-05-29 15:01:00 TP0] Scheduler hit an exception: {TRACEBACK}"
READY = "The server is fired up and ready to roll!"
UNHEALTHY = "2026-05-29 15:09:00 [ERROR] Server did not become healthy"
TIME_LIMIT = "slurmstepd: error: *** JOB 7 ON node1 CANCELLED AT 2026-05-29T15:30:00 DUE TO TIME LIMIT ***"
REFUSED = "ValueError: This model's maximum context length is 4096 tokens."


def cause(root, files, sweep=UNHEALTHY, **options):
    files = {WORKER: files} if isinstance(files, str) else files
    return results(root, job_folder(root / "7", files, state="failed", sweep=sweep, **options))["jobs"][0][
        "cause"
    ]


# In each case the line that ends with an arrow is the cause.
@pytest.mark.parametrize("block_bytes", [2**21, 40])
@pytest.mark.parametrize(
    ("kind", "lines"),
    [
        (
            "gpu-oom",
            [DYING, f"{OOM} <-", "Received sigquit from a child process.", "OSError: Address already in use"],
        ),
        ("gpu-oom", [TRACEBACK, "ImportError: no deep_ep", "Load weight begin.", DYING, f"{OOM} <-"]),
        ("gpu-oom", [READY, REFUSED, "Decode batch, #running-req: 1", f"{OOM} <-", "Decode batch"]),
        (
            "gpu-oom",
            [
                "[TRT-LLM] [W] Autotuner: CUDA out of memory",
                f"[TRT-LLM] [E] Failed to initialize executor: {OOM} <-",
            ],
        ),
        (
            "graph-oom",
            [DYING, OOM, TRACEBACK, "Exception: Capture cuda graph failed: CUDA out of memory. <-"],
        ),
        (
            "no-kv-cache",
            [DYING, '  File "b.py", line 2', f'    raise RuntimeError("{NO_ROOM[14:]}")', f"{NO_ROOM} <-"],
        ),
        ("exception", ["[15:00:00] Mixed chunk is not supported for this model.", "ValueError: odd <-"]),
        ("missing-module", [TRACEBACK, "ModuleNotFoundError: No module named 'dynamo' <-"]),
        (
            "exception",
            [
                DYING,
                "AssertionError: odd <-",
                "Load weight end.",
                "RuntimeError: NCCL error: remote process exited",
            ],
        ),
        (
            "exception",
            [TRACEBACK, "KeyError: 'a'", READY, "500 Internal Server Error", DYING, "KeyError: 'b' <-"],
        ),
        (
            "exception",
            ["\x1b[33mWARNING\x1b[0m KeyError: 'a'", "loading  50%\rZeroDivisionError: by zero <-"],
        ),
        ("exception", [TRACEBACK, "KeyError: 'a' <-", "Decode batch"]),
        (
            "rpc-timeout",
            [DYING, "TimeoutError: RPC call to execute_model timed out. <-", "EngineDeadError: see above"],
        ),
        ("exception", [DYING, "triton.runtime.errors.OutOfResources: out of resource: shared memory <-"]),
        ("exception", ["Connecting...Failed", TRACEBACK, "subprocess.TimeoutExpired: ninja <-"]),
        ("gpu-oom", ["NCCL WARN Cuda failure 2 'out of memory' <-", "RuntimeError: NCCL error: unhandled"]),
        ("engine-died", ["Load weight begin.", "Rank 0 scheduler is dead. <-"]),
    ],
)
def test_the_first_cause_and_not_its_consequence_or_a_harmless_line(
    tmp_path, monkeypatch, block_bytes, kind, lines
):
    monkeypatch.setattr(logs, "_BLOCK_BYTES", block_bytes)
    text = "\n".join(lines)
    found = cause(tmp_path, text)
    assert (found["kind"], found["line"]) == (kind, text[: text.index("<-")].count("\n") + 1)
    assert found["text"].endswith("<-") and found["log"].endswith(WORKER)


@pytest.mark.parametrize(
    "cause_line",
    ["KeyError: 'a'", "INFO relayed: ERROR KeyError: 'a'", "INFO 50%\rKeyError: 'a'", "KeyError: INFO"],
)
def test_lines_that_only_mention_exceptions_are_not_each_examined(tmp_path, monkeypatch, cause_line):
    examined, is_report = [], logs._Search._is_report
    monkeypatch.setattr(logs._Search, "_is_report", lambda *given: examined.append(1) or is_report(*given))
    monkeypatch.setattr(logs, "_BLOCK_BYTES", 50_000)
    names = ["".join(letters) for letters in permutations("ghijklm")]
    lines = [f"\x1b[33mWARNING\x1b[0m {name} failed: {name}Error: retrying" for name in names]
    lines[::2] = [f"{name}: {REFUSED}" for name in names[::2]]
    assert cause(tmp_path, "\n".join([*lines, cause_line]))["line"] == len(lines) + 1
    assert len(examined) < len(lines) / 4


def test_pydantics_message_is_on_a_later_line(tmp_path):
    found = cause(
        tmp_path, "ValidationError: 1 validation error for Args\ntp_size\n  Value error, tp_size is odd\n"
    )
    assert (found["line"], [change["path"] for change in found["changes"]]) == (3, ["roles.agg.args.tp-size"])


def test_the_worker_that_failed_first_comes_before_other_workers_the_client_and_the_sweep_log(tmp_path):
    files = {
        "a_agg_w0.out": "[2026-05-29 15:05:00] crash\nCUDA error: an illegal memory access was encountered",
        "b_agg_w1.out": f"{DYING}\n{OOM}",
        "benchmark.out": "2026-05-29 15:00:00 PermissionError: cache\nConnectionError: refused",
    }
    found = cause(tmp_path, files, f"2026-05-29 15:02:00 [ERROR]   {OOM}")
    assert (found["log"].rpartition("/")[2], found["role"], found["retry"]) == ("b_agg_w1.out", "agg", "no")


def test_a_worker_that_died_in_silence_explains_more_than_the_clients_exception(tmp_path):
    files = {WORKER: f"{REFUSED}\nRank 0 scheduler is dead.", "benchmark.out": "ConnectionError: refused"}
    assert cause(tmp_path, files)["kind"] == "engine-died"


def test_without_the_workers_logs_their_copy_in_the_sweep_log_counts(tmp_path):
    copied = ["[INFO] Cleanup", "[ERROR] FAILURE DETAILS", "[ERROR]   KeyError: 'a'"]
    assert cause(tmp_path, {}, "\n".join([UNHEALTHY, *copied]))["text"].endswith("KeyError: 'a'")


def test_a_recipes_secret_is_hidden_wherever_a_log_repeats_it(tmp_path):
    recipe = {"environment": {"API_KEY": "made-up-value"}}
    assert (
        cause(tmp_path, "ValueError: bad made-up-value", recipe=recipe)["text"]
        == f"ValueError: bad {'*' * 13}"
    )


def test_what_a_server_survived_or_printed_when_stopped_is_no_cause(tmp_path):
    stopped = TIME_LIMIT.replace("JOB 7", "STEP 7.1")
    worker = "\n".join(["Permission denied", OOM, READY, REFUSED, stopped, "asyncio.CancelledError: stop"])
    job_folder(tmp_path / "7", {WORKER: worker}, state=None, sweep=TIME_LIMIT)
    (job,) = results(tmp_path, "7")["jobs"]
    assert (job["state"], job["cause"]["kind"]) == ("failed", "time-limit")


@pytest.mark.parametrize(
    ("log", "state"),
    [
        (sweep_log("failed") + "The cluster's epilog has a word to say.\n", "failed"),
        ("✓ Sweep completed successfully\n", "completed"),
        (f"{TIME_LIMIT.replace('TIME LIMIT', 'NODE FAILURE')}\n{sweep_log()}", "completed"),
        (sweep_log("failed") + sweep_log(None), "unknown"),
        (TIME_LIMIT.replace("TIME LIMIT", "JOB REQUEUE") + sweep_log("failed").partition("\n")[2], "unknown"),
        (TIME_LIMIT.replace("DUE TO TIME LIMIT ", ""), "cancelled"),
        (TIME_LIMIT + "\n[ERROR] one of the last lines of a worker" * 1000, "failed"),
    ],
    ids=["epilog", "bare", "requeued", "running-again", "to-be-requeued", "cancelled", "long-cleanup"],
)
def test_the_state_in_a_log_is_that_of_its_last_attempt(tmp_path, log, state):
    job_folder(tmp_path / "7")
    write(tmp_path, {"7/logs/sweep_7.log": log})
    assert results(tmp_path, "7")["jobs"][0]["state"] == state


def test_refused_requests_explain_only_an_invalid_result(tmp_path):
    worker = {
        WORKER: f"{READY}\n{REFUSED}\nDecode batch",
        "benchmark.out": "UserWarning: All requests failed.",
    }
    job_folder(tmp_path / "1", worker | {result_file(): measurement()})
    job_folder(tmp_path / "2", worker | {result_file(): measurement(completed=0)})
    first, second = results(tmp_path, ".")["jobs"]
    assert (first["cause"], second["cause"]["kind"]) == (None, "context-exceeded")


def test_the_text_groups_jobs_and_gives_opposite_fixes_for_the_two_memory_failures(tmp_path, snapshot):
    for id, line in enumerate([OOM, NO_ROOM, OOM, "OSError: [Errno 98] Address already in use"], 1):
        job_folder(tmp_path / str(id), {WORKER: line}, state="failed")
    assert infx(tmp_path, "results", ".").out == snapshot


def test_a_line_is_short_printable_and_without_secrets(tmp_path):
    cause(tmp_path, f"{'x' * 9000} HF_TOKEN=abcdef123456 \x1b]0;title\x07{OOM}{'y' * 9000}")
    for form in ("text", "json", "markdown"):
        out = infx(tmp_path, "results", "7", "--format", form).out
        assert "CUDA out of memory" in out and len(out) < 2000
        assert "abcdef" not in out and "\x1b" not in out


def test_a_project_adds_signatures_and_a_faulty_one_is_a_warning(tmp_path):
    signature = (
        "signatures:\n  xid:\n    says: ['Xid * 79']\n    retry: no\n    means: A GPU fell off the bus.\n"
    )
    write(tmp_path, {"infx.yaml": signature + "    change: {env.A: set}\n"})
    found = cause(tmp_path, f"Xid (PCI) 13\nXid (PCI) 79\n{OOM}")
    assert (found["kind"], found["line"], found["retry"]) == ("xid", 2, "no")
    assert found["changes"][0]["path"] == "roles.agg.env.A"
    write(tmp_path, {"infx.yaml": signature.replace("says", "say")})
    run = infx(tmp_path, "results", "7")
    assert (run.code, "infx.yaml:3:5" in run.err, "gpu-oom" in run.out) == (0, True, True)


def test_every_shipped_phrase_gives_its_own_signature(tmp_path):
    language = shipped_language()
    for name, signature in language.signatures.items():
        assert signature.refines in ("", *language.signatures)
        for phrase in signature.says:
            (tmp_path / "log").write_text(phrase.replace("*", " 1 "))
            assert logs.clues_in(tmp_path / "log", language).found[0].signature.name == name, phrase


def test_a_log_is_never_held_whole(tmp_path, monkeypatch):
    monkeypatch.setattr(logs, "_BLOCK_BYTES", 2**16)
    cause(tmp_path, OOM)
    job_folder(
        tmp_path / "7",
        {WORKER: "Decode batch, #running-req: 12\n" * 50_000 + "x" * 2**22 + OOM},
        state="failed",
    )
    tracemalloc.start()
    (job,) = Project.results(tmp_path / "7").jobs
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (job.cause.line, peak < 2**21) == (50_001, True)


@needs_corpus
def test_each_real_log_gives_its_line_and_a_served_one_hides_no_later_cause(tmp_path):
    folder = CORPUS / "runs/logs"
    for name, expected in json.loads((folder / "expected.json").read_text()).items():
        text = (folder / name).read_bytes().decode()
        if expected.get("served"):
            assert cause(tmp_path, f"{text}\n{TRACEBACK}\nKeyError: 'last'")["text"] == "KeyError: 'last'", (
                name
            )
        else:
            assert cause(tmp_path, text)["line"] == expected["line"], name
