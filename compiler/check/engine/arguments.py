"""The arguments that srtctl gives the first process of a role's first worker.

Addresses are loopback, and ports are the first of srtctl's ranges. Tests compare it with srtctl 1.0.68.
"""

from __future__ import annotations

import json
from collections.abc import Mapping
from math import prod
from posixpath import basename
from typing import Any

from ...model.recipe import LONG_NAMES, Role, is_passed
from ...model.values import as_int

MOUNTED_MODEL = "/model"
"""Where srtctl mounts a checkpoint that is not taken from the Hub."""
LEADER = "127.0.0.1"

_KV_EVENTS_ENDPOINT = "tcp://*:5200"
_DP_LEADER = {"data-parallel-address": LEADER, "data-parallel-rpc-port": 8400}
_SET_FOR_VLLM_SERVE = ("headless", "host", "port", "master-addr", "nnodes", "node-rank")
_SET_FOR_EACH_NODE = ("data-parallel-size-local", "data-parallel-start-rank", "data-parallel-hybrid-lb")
_CONNECTORS = {
    "nixl": {"kv_connector": "NixlConnector", "kv_role": "kv_both"},
    "lmcache": {"kv_connector": "LMCacheConnectorV1", "kv_role": "kv_both"},
    "kvbm": {
        "kv_connector": "DynamoConnector",
        "kv_connector_module_path": "kvbm.vllm_integration.connector",
        "kv_role": "kv_both",
    },
}

Flags = list[tuple[str, Any]]
"""Names and values, in the order of the command line."""


class NotAsked(Exception):
    """A worker cannot be put to the engine. The text says why."""


def worker_flags(role: Role, model_path: str) -> Flags:
    """The flags after the program's name. `model_path` is the recipe's, with any alias resolved.

    The model has no name where it is `vllm serve`'s positional argument. The flags that srtctl gives
    to Dynamo's worker, which never reach the engine, are left out.
    """
    if role.recipe.has_dynamo_workers and role.has_server:
        raise NotAsked("the command line of a worker with a Dynamo sidecar is not known")
    if role.recipe.frontend not in ("dynamo", role.engine.name, f"{role.engine.name}-router"):
        raise NotAsked(f"the command line of a worker behind {role.recipe.frontend} is not known")
    model = model_word(model_path)
    name = _served_name(role) or basename(model_path.removeprefix("hf:").rstrip("/"))
    if role.engine.name == "sglang":
        return _sglang(role, model, name)
    return _vllm_serve(role, model, name) if role.has_server else _dynamo_vllm(role, model, name)


def model_word(model_path: str) -> str:
    return model_path.removeprefix("hf:") if model_path.startswith("hf:") else MOUNTED_MODEL


def as_words(flags: Flags) -> list[str]:
    """True is a bare flag, a list follows its flag item by item, and a mapping is written as Python does."""
    words = []
    for name, value in flags:
        if is_passed(value):
            words += [f"--{name}"] if name else []
            words += [] if value is True else map(str, value if isinstance(value, list) else [value])
    return words


def nodes_of(role: Role) -> int:
    return max(1, -(-role.gpus // role.recipe.gpus_per_node))


def local_gpus(role: Role) -> list[str]:
    """The numbers of the GPUs that the process gets."""
    if role.engine.name == "vllm" and _has_process_per_gpu(role):
        return ["0"]
    return [str(number) for number in range(min(role.gpus, role.recipe.gpus_per_node))]


def takes_device_ids(role: Role) -> bool:
    """Whether a flag chooses the GPUs, and not a variable."""
    return role.engine.name == "vllm" and not role.recipe.is_on(
        *role.engine_path, visible_devices_option(role)
    )


def visible_devices_option(role: Role) -> str:
    return "set_visible_devices" if role.recipe.schema == 2 else "set_cuda_visible_devices"


def _sglang(role: Role, model: str, name: str) -> Flags:
    recipe = role.recipe
    is_public = recipe.schema == 2 and recipe.frontend == "sglang"
    supplied: dict[str, Any] = {"model-path": model, "served-model-name": name, "host": "0.0.0.0"}
    supplied |= {"port": 8000 if is_public else 6100, "nccl-port": 17500}
    if role.name != "agg":
        supplied["disaggregation-mode"] = role.name
    if role.name == "prefill":
        supplied["disaggregation-bootstrap-port"] = 7200
    if nodes_of(role) > 1:
        supplied |= {"dist-init-addr": f"{LEADER}:8300", "nnodes": nodes_of(role), "node-rank": 0}
    supplied["kv-events-config"] = _kv_events(role, {})
    if recipe.schema == 2:
        supplied["enable-metrics"] = "enable-metrics" not in role.keys
        supplied["skip-server-warmup"] = role.name != "agg" and not recipe.has_dynamo_workers
    return [*supplied.items(), *_own_flags(role, *role.engine.passing.consumed)]


def _vllm_serve(role: Role, model: str, name: str) -> Flags:
    is_routed = role.recipe.frontend != "vllm"
    supplied: dict[str, Any] = {"": model, "host": "0.0.0.0", "port": 6100 if is_routed else 8000}
    dropped = ["connector", *_SET_FOR_VLLM_SERVE]
    if nodes_of(role) > 1:
        ranks = _data_parallel_nodes(role) if is_routed and _is_data_parallel(role) else _several_nodes(role)
        supplied |= ranks
        dropped += ranks
    supplied["device-ids"] = takes_device_ids(role) and ",".join(local_gpus(role))
    later = {"served-model-name": name, **_profiler(role)}
    if role.recipe.schema == 2:
        later |= _transfer(role, has_default=role.name != "agg")
    return [*supplied.items(), *_own_flags(role, *dropped, **later)]


def _dynamo_vllm(role: Role, model: str, name: str) -> Flags:
    supplied: dict[str, Any] = {"model": model, "served-model-name": name}
    dropped, later = ["connector"], _profiler(role)
    if role.recipe.schema == 2:
        later |= _transfer(role, has_default=True)
    else:
        supplied["kv-transfer-config"] = _connector(role, has_default=True)
    supplied["device-ids"] = takes_device_ids(role) and ",".join(local_gpus(role))
    if _has_process_per_gpu(role):
        supplied |= {"data-parallel-rank": 0, **_DP_LEADER}
        dropped += ["data-parallel-rpc-port"]
    elif _is_data_parallel(role):
        supplied |= _data_parallel_nodes(role)
        dropped += ["data-parallel-rpc-port", "headless", *_SET_FOR_EACH_NODE]
    elif nodes_of(role) > 1:
        supplied |= _several_nodes(role)
    supplied["kv-events-config"] = _kv_events(role, {"enable_kv_cache_events": True})
    return [*supplied.items(), *_own_flags(role, *dropped, **later)]


def _own_flags(role: Role, *dropped: str, **replaced: Any) -> Flags:
    """The recipe's flags, sorted by their keys as written. srtctl drops some, and writes some among them."""
    values = {str(key): node.plain for key, node in role.args.items()}
    kept = {key: value for key, value in values.items() if role.flag_name(key) not in (*dropped, *replaced)}
    return [(role.flag_name(key), value) for key, value in sorted((kept | replaced).items())]


def _stated(role: Role, name: str) -> Any:
    """The value under a flag's full name. srtctl knows no aliases."""
    return role.args[role.keys[name]].plain if name in role.keys else None


def _served_name(role: Role) -> Any:
    roles = [role] if role.engine.name == "vllm" and role.has_server else []
    roles += [role.recipe.roles[name] for name in ("prefill", "agg", "decode") if name in role.recipe.roles]
    return next(filter(None, (_stated(each, "served-model-name") for each in roles)), None)


def _several_nodes(role: Role) -> dict[str, Any]:
    return {"master-addr": LEADER, "nnodes": nodes_of(role), "node-rank": 0}


def _is_data_parallel(role: Role) -> bool:
    """srtctl 1.0.68 takes a size of 1 for data parallelism too."""
    size = _stated(role, "data-parallel-size")
    return size is not None and (role.recipe.schema == 1 or as_int(size) != 1)


def _has_process_per_gpu(role: Role) -> bool:
    return not role.has_server and _is_data_parallel(role) and role.option("dp_launch_mode") == "per_gpu"


def _data_parallel_nodes(role: Role) -> dict[str, Any]:
    """One process on each node runs the replicas that fit there, or its part of a larger one."""
    sizes = ["tensor", "pipeline", *(["prefill-context"] if role.recipe.schema == 2 else [])]
    replica = prod(as_int(_stated(role, f"{size}-parallel-size")) or 1 for size in sizes)
    local = len(local_gpus(role))
    if replica > local:
        port = _stated(role, "data-parallel-rpc-port")
        return _several_nodes(role) | _DP_LEADER | ({"data-parallel-rpc-port": port} if port else {})
    ranks = {"data-parallel-size-local": local // replica, "data-parallel-start-rank": 0}
    return {**ranks, **_DP_LEADER, "data-parallel-hybrid-lb": True}


def _transfer(role: Role, *, has_default: bool) -> dict[str, Any]:
    """In srtctl 2.x a recipe's own `kv-transfer-config` replaces the connector's, and may be a mapping."""
    own = _stated(role, "kv-transfer-config")
    text = json.dumps(own) if isinstance(own, dict) else own
    return {"kv-transfer-config": text or _connector(role, has_default=has_default)}


def _connector(role: Role, *, has_default: bool) -> str | None:
    name = _stated(role, "connector")
    if name is None and has_default:
        option = role.recipe.tree.get(*role.engine_path, "connector")
        name = option.value if option else "nixl"
    if not name or name in ("null", "none"):
        return None
    if preset := _CONNECTORS.get(str(name).lower()):
        return json.dumps(preset)
    if role.recipe.schema == 2 and "{" not in str(name):
        raise NotAsked(f"what srtctl 2.x passes for the connector {name} is not known")
    return str(name)


def _kv_events(role: Role, defaults: Mapping[str, Any]) -> str | None:
    if role.recipe.schema == 2:
        wanted = role.recipe.tree.read("roles", role.name, "kv_events")
    elif isinstance(by_role := role.option("kv_events_config"), dict):
        wanted = by_role.get(LONG_NAMES[role.name])
    else:
        wanted = by_role is True and role.name != "agg"
    if wanted is not True and not isinstance(wanted, dict):
        return None
    own = wanted if isinstance(wanted, dict) else {}
    settings = {"publisher": "zmq", "topic": "kv-events", **defaults, **own, "endpoint": _KV_EVENTS_ENDPOINT}
    return json.dumps(settings, default=str)


def _profiler(role: Role) -> dict[str, Any]:
    """What makes vLLM start and stop Nsight Systems at the recipe's steps."""
    tree = role.recipe.tree
    start, stop = (
        as_int(tree.read("profiling", LONG_NAMES[role.name], key)) for key in ("start_step", "stop_step")
    )
    if tree.read("profiling", "type") != "nsys" or start is None or stop is None:
        return {}
    steps = {"profiler": "cuda", "delay_iterations": start, "max_iterations": max(stop - start, 0)}
    return {"profiler-config": json.dumps(steps)}
