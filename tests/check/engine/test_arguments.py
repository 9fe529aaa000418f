"""A worker is put to the engine with the arguments and variables that srtctl gives it."""

import json
import os
import re
import shlex
import subprocess
from pathlib import Path

import pytest

from infx_recipes import Project
from infx_recipes.check.engine.arguments import NotAsked, as_words, worker_flags
from infx_recipes.check.engine.variables import worker_variables
from infx_recipes.check.views.worker import job_workers
from infx_recipes.compile.build import build_jobs
from support import dump, over, write

_OF_DYNAMO = re.compile(r"DYN_.*|HEAD_NODE_IP|ETCD_ENDPOINTS|NATS_SERVER|OTEL_.*|PROFIL.*|TLLM_.*")
_ARGUMENTS = {
    "z_last": [1, 2],
    "off": False,
    "on": True,
    "unset": None,
    "map": {"a": 1},
    "port": 1,
    "zero": 0,
}
_MOONCAKE = {"disaggregation-transfer-backend": "mooncake"}
_STORE = {"kv-transfer-config": '{"kv_connector": "MooncakeStoreConnector"}'}
_NSYS = {"type": "nsys", "aggregated": {"start_step": 5, "stop_step": 8}}


def older(engine, frontend, roles, backend=None, **changes):
    """A recipe for srtctl 1.x. `roles` maps each role to its GPUs and arguments."""
    resources = {"gpu_type": "gb200", "gpus_per_node": 4}
    for name, (gpus, _) in roles.items():
        resources |= {f"{name}_nodes": -(-gpus // 4), f"{name}_workers": 1, f"gpus_per_{name}": gpus}
    config = {name.replace("agg", "aggregated"): args for name, (_, args) in roles.items()}
    values = {
        "name": "demo",
        "model": {"path": "hf:acme/Demo", "container": "acme/engine:1", "precision": "fp8"},
        "resources": resources,
        "frontend": {"type": frontend, "enable_multiple_frontends": False},
        "backend": {"type": engine, f"{engine}_config": config, **(backend or {})},
    }
    return dump(over(values, changes))


def data_parallel(gpus, tp=1):
    sizes = {"data-parallel-size": gpus // tp, "tensor_parallel_size": tp}
    return gpus, sizes | {"data-parallel-rpc-port": 9, "data-parallel-size-local": 9}


RECIPES = {
    "sglang-values": older(
        "sglang",
        "sglang",
        {"agg": (2, _ARGUMENTS | {"model_path": "x", "nccl-port": 1})},
        {"aggregated_environment": {"A": "{node}-{node_id}-{other}", "B": "role"}},
        environment={"B": "recipe"},
        model={"path": "/models/demo"},
    ),
    "sglang-disaggregated": older(
        "sglang",
        "dynamo",
        {
            "prefill": (4, {"served-model-name": "first"} | _MOONCAKE),
            "decode": (8, {"served-model-name": "second"} | _MOONCAKE),
        },
        {"kv_events_config": True, "mooncake_kv_store": {"env": {"MOONCAKE_PROTOCOL": "rdma"}}},
    ),
    "vllm-serve": older("vllm", "vllm", {"agg": (8, _ARGUMENTS | {"connector": "nixl"})}, profiling=_NSYS),
    "vllm-by-variable": older("vllm", "vllm", {"agg": (2, {})}, {"set_cuda_visible_devices": True}),
    "vllm-data-parallel": older(
        "vllm",
        "dynamo",
        {"prefill": data_parallel(8, tp=2), "decode": data_parallel(16, tp=8)},
        {"kv_events_config": {"prefill": {"topic": "own"}}},
    ),
    "vllm-process-per-gpu": older(
        "vllm", "dynamo", {"agg": data_parallel(8)}, {"dp_launch_mode": "per_gpu", "connector": "none"}
    ),
    "vllm-connectors": older(
        "vllm",
        "dynamo",
        {"prefill": (8, {"connector": "kvbm"}), "decode": (4, _STORE)},
        {"mooncake_kv_store": {}},
    ),
}


def workers_in(root):
    jobs = build_jobs(Project.open(root)._workspace, (), iter).jobs
    return {(job.point.config_key, name): each for job in jobs for name, each in job_workers(job).items()}


def words_of(worker):
    return as_words(worker_flags(worker.role, worker.role.recipe.tree.read("model", "path")))


def without_ports(text):
    """The ports of a role depend on the workers before it."""
    return re.sub(r"(?i)(port[ =]|tcp://\*:)\d{4,5}", r"\1N", text)


def for_the_engine(command):
    """srtctl's command, without the program and the flags that it gives to Dynamo's worker."""
    start = command.index("serve") + 1 if "serve" in command else command.index("-m") + 2
    own = "request-plane|dump-config-to" + "|disaggregation-mode" * ("dynamo.vllm" in command)
    return re.sub(rf" --({own}) \S+", "", shlex.join(command[start:]))


def listed(variables):
    return sorted(
        without_ports(f"{name}={value}") for name, value in variables.items() if not _OF_DYNAMO.match(name)
    )


def test_command_lines(tmp_path, snapshot):
    workers = workers_in(write(tmp_path, {f"{name}.yaml": text for name, text in RECIPES.items()}))
    assert {" ".join(key): shlex.join(words_of(worker)) for key, worker in workers.items()} == snapshot


@pytest.mark.skipif(
    "SRTCTL_PYTHON" not in os.environ, reason="SRTCTL_PYTHON names no interpreter with srtctl 1.0.68"
)
def test_real_srtctl_gives_the_same_arguments_and_variables(tmp_path):
    files = {f"{name}.yaml": text for name, text in RECIPES.items()}
    workers = workers_in(write(tmp_path, files))
    command = [os.environ["SRTCTL_PYTHON"], Path(__file__).with_name("srtctl_commands.py"), *files]
    real = json.loads(subprocess.run(command, cwd=tmp_path, stdout=subprocess.PIPE, check=True).stdout)
    assert len(workers) == sum(map(len, real.values())) == 10
    for (name, role), worker in workers.items():
        started = real[f"{name}.yaml"][role]
        assert without_ports(shlex.join(words_of(worker))) == without_ports(
            for_the_engine(started["command"])
        )
        assert listed(worker_variables(worker)) == listed(started["variables"])


def newer(root, engine, frontend, roles, **changes):
    values = {
        "schema": 2,
        "name": "demo",
        "model": {"path": "hf:acme/Demo", "container": "acme/engine:1", "precision": "fp8"},
        "resources": {"gpu_type": "gb200", "gpus_per_node": 4},
        "frontend": {"type": frontend, "enable_multiple_frontends": False},
        "engine": engine,
        "roles": {name: {"nodes": 2, "workers": 1, "args": args} for name, args in roles.items()},
    }
    workers = workers_in(write(root, {"demo.yaml": dump(over(values, changes))}))
    return {role: shlex.join(words_of(worker)) for (_, role), worker in workers.items()}


def test_srtctl_2_adds_metrics_and_skips_the_warmup_behind_a_router(tmp_path):
    lines = newer(tmp_path, "sglang", "sglang-router", {"prefill": {}, "decode": {"enable-metrics": False}})
    assert lines["prefill"].endswith("--enable-metrics --skip-server-warmup")
    assert lines["decode"].endswith("--node-rank 0 --skip-server-warmup")


def test_srtctl_2_gives_routed_vllm_workers_one_connector_and_their_nodes_ranks(tmp_path):
    sizes = {"data-parallel-size": 8}
    roles = {"prefill": sizes, "decode": sizes | {"kv-transfer-config": {"kv_role": "kv_consumer"}}}
    lines = newer(tmp_path, "vllm", "vllm-router", roles)
    assert "--data-parallel-size-local 4 " in lines["prefill"]
    assert "NixlConnector" in lines["prefill"]
    assert re.findall("--kv-transfer-config '(.*?)'", lines["decode"]) == ['{"kv_role": "kv_consumer"}']


def test_srtctl_2_gives_no_ranks_to_a_single_replica(tmp_path):
    sizes = {"data-parallel-size": 1, "tensor-parallel-size": 8}
    assert "--data-parallel-address" not in newer(tmp_path, "vllm", "dynamo", {"agg": sizes})["agg"]


@pytest.mark.parametrize(
    ("engine", "changes", "reason"),
    [
        ({"type": "vllm", "connector": "lmcache-mp"}, {}, "the connector lmcache-mp"),
        ("sglang", {"dynamo": {"sidecar": True}}, "a Dynamo sidecar"),
    ],
)
def test_command_line_that_is_not_known_is_not_guessed(tmp_path, engine, changes, reason):
    with pytest.raises(NotAsked, match=reason):
        newer(tmp_path, engine, "dynamo", {"agg": {}}, **changes)
