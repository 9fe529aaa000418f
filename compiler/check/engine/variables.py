"""The variables that srtctl gives that same process, but for those that only Dynamo or a profiler reads."""

from __future__ import annotations

from contextlib import suppress

from ...compile.srtctl.services import mooncake_master
from ...model.recipe import Role
from ...model.values import as_text
from ..views.worker import Worker
from .arguments import LEADER, local_gpus, nodes_of, takes_device_ids


class _Placeholders(dict[str, object]):
    """srtctl leaves alone a name in braces that it does not know."""

    def __missing__(self, name: str) -> str:
        return f"{{{name}}}"


def worker_variables(worker: Worker) -> dict[str, str]:
    role = worker.role
    variables = {str(name): _filled(as_text(node.value)) for name, node in worker.env.items()}
    gpus = local_gpus(role)
    if len(gpus) < role.recipe.gpus_per_node and not takes_device_ids(role):
        variables["CUDA_VISIBLE_DEVICES"] = ",".join(gpus)
    if role.engine.name == "vllm":
        variables |= {"VLLM_NIXL_SIDE_CHANNEL_HOST": LEADER, "VLLM_NIXL_SIDE_CHANNEL_PORT": "5400"}
        variables["VLLM_PORT"] = "20000"
        if nodes_of(role) > 1:  # srtctl unsets the recipe's too
            del variables["VLLM_PORT"]
    return variables | _mooncake(role)


def _filled(value: str) -> str:
    with suppress(ValueError, LookupError, AttributeError, TypeError):  # srtctl's fault, and not the engine's
        return value.format_map(_Placeholders(node="localhost", node_id=0))
    return value


def _mooncake(role: Role) -> dict[str, str]:
    """How a worker finds the job's Mooncake store, if it has one."""
    if not mooncake_master(role.recipe):
        return {}
    variables = {
        "MOONCAKE_LOCAL_HOSTNAME": LEADER,
        **role.option("mooncake_kv_store", {}).get("env", {}),
        "MOONCAKE_MASTER": f"{LEADER}:8700",
        "MOONCAKE_TE_META_DATA_SERVER": f"http://{LEADER}:8701/metadata",
    }
    if role.engine.name == "vllm":
        variables["MOONCAKE_CONFIG_PATH"] = "/logs/mooncake_store_config.json"
    return variables
