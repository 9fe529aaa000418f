"""What points are called: their ids, and InferenceX's experiment names."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import partial
from hashlib import sha256
from pathlib import PurePosixPath
from typing import Any

from ...model.edition import Edition
from ...model.fields import ROLE_BLOCKS, own_worker_fields
from ...model.values import as_text, canonical
from ..load.recipes import split_reference

MatrixFields = Mapping[str, Any]

_LENGTHS = {(1024, 1024): "1k1k", (8192, 1024): "8k1k"}
_LISTED_CONCURRENCIES = 4
_NOT_IDENTIFYING = {"image", "model", "model-prefix", "precision", "framework", "runner"}
_NOT_IDENTIFYING |= {"exp-name", "total-cpu-dram-gb", "node-count"}


def experiment_name(point: MatrixFields) -> str:
    """The `exp-name` that InferenceX gives the point. Several points may share one."""
    prefix = point["model-prefix"]
    if "isl" in point:
        return f"{prefix}_{_lengths(point, '_')}"
    backend = point.get("kv-offload-backend")
    offload = f"_kvdram-{backend['name']}" if backend else ""
    if "prefill" in point:
        return f"{prefix}_p{_tag(point['prefill'])}_d{_tag(point['decode'])}_conc{point['conc'][0]}{offload}"
    spec = "" if point["spec-decoding"] == "none" else f"_spec-{point['spec-decoding']}"
    return f"{prefix}_tp{point['tp']}_conc{point['conc']}{offload or '_kvnone'}{spec}"


def point_names(points: Sequence[MatrixFields], edition: Edition) -> list[str]:
    """A name for each point of one entry, such as `8k1k-1p-tp8-7d-tp8-c4x8`.

    Points that would share a name add their recipe's, their DRAM budget, the project's own fields,
    or a digest of their other fields. Only identical points still share one.
    """
    names = [base_name(point) for point in points]
    for tell_apart in (
        _recipe_name,
        _dram_budget,
        partial(_own_values, edition),
        partial(_digest, settings=False),
        _digest,
    ):
        indexes_by_name = defaultdict(list)
        for index, name in enumerate(names):
            indexes_by_name[name.lower()].append(index)
        for indexes in (group for group in indexes_by_name.values() if len(group) > 1):
            suffixes = [tell_apart(points[index]) for index in indexes]
            if len(set(suffixes)) > 1:  # a suffix that all share would tell none apart
                for index, suffix in zip(indexes, suffixes, strict=True):
                    names[index] += f"-{suffix}"
    return names


def base_name(point: MatrixFields) -> str:
    """A point's name before any suffix: workload, topology, speculation, offloading and concurrency."""
    parts = [
        _lengths(point, "x") if "isl" in point else "agentx",
        _topology(point),
        {"none": "", "draft_model": "draft"}.get(point["spec-decoding"], point["spec-decoding"]),
        safe_name(point.get("kv-offload-backend", {}).get("name", "")),
        _concurrency(point["conc"]),
    ]
    return "-".join(filter(None, parts))


def _lengths(point: MatrixFields, joint: str) -> str:
    return _LENGTHS.get((point["isl"], point["osl"]), f"{point['isl']}{joint}{point['osl']}")


def _tag(worker: MatrixFields) -> str:
    """One worker block as an experiment name writes it, such as `2x8ep8dpa`."""
    ep = "" if worker["ep"] == 1 else f"ep{worker['ep']}"
    dwdp = f"dwdp{worker['dwdp-size']}" if worker.get("dwdp-size", 1) > 1 else ""
    return f"{worker['num-worker']}x{worker['tp']}{ep}{'dpa' if worker['dp-attn'] else ''}{dwdp}"


def _topology(point: MatrixFields) -> str:
    if "tp" in point:
        return _shape(point)
    prefill, decode = point.get("prefill", {}), point.get("decode", {})
    if not {"num-worker", "tp"} <= prefill.keys() & decode.keys():
        return ""  # a job's variables need not describe the workers
    if decode["num-worker"]:
        return f"{prefill['num-worker']}p-{_shape(prefill)}-{decode['num-worker']}d-{_shape(decode)}"
    return _shape(prefill) if prefill["num-worker"] == 1 else f"{prefill['num-worker']}x{_shape(prefill)}"


def _shape(worker: MatrixFields) -> str:
    """One worker's sizes as an id writes them, such as `tp4`, `tep8` or `dep16`."""
    tp, ep, dp_attention = worker["tp"], worker.get("ep", 1), worker.get("dp-attn")
    if ep == tp > 1:
        shape = f"dep{tp}" if dp_attention else f"tep{tp}"
    else:
        shape = f"tp{tp}"
        if ep > 1:
            shape += f"ep{ep}"
        if dp_attention:
            shape += "dpa"
    for key in ("pp", "dcp-size", "pcp-size", "dwdp-size"):
        if worker.get(key, 1) > 1:
            shape += f"{key.removesuffix('-size')}{worker[key]}"
    return shape


def _concurrency(conc: int | list[int]) -> str:
    values = sorted(set(conc)) if isinstance(conc, list) else [conc]
    if len(values) > _LISTED_CONCURRENCIES:
        return f"c{values[0]}to{values[-1]}"
    return "c" + "x".join(map(str, values))


def _recipe_name(point: MatrixFields) -> str:
    path, selector = split_reference(point["srt-recipe"])
    variant = re.sub(r"^(zip_)?override_|^base$", "", selector or "")
    return safe_name(variant or PurePosixPath(path).stem)


def _dram_budget(point: MatrixFields) -> str:
    return f"{point.get('total-cpu-dram-gb', 0)}gb"


def _own_values(edition: Edition, point: MatrixFields) -> str:
    values = [point[field] for field in edition.row_fields if field in point]
    for block in (point[role] for role in ROLE_BLOCKS if role in point):
        if block["num-worker"]:
            values += [block[field] for field in own_worker_fields(edition) if field in block]
    return safe_name("-".join(map(as_text, values))) or "default"


def _digest(point: MatrixFields, *, settings: bool = True) -> str:
    """A short hash of the fields that identify a point.

    `additional-settings` may name an image, and a new image should not rename a point. So the caller first
    tries without `settings`.
    """
    identifying = {key: value for key, value in point.items() if key not in _NOT_IDENTIFYING}
    if not settings:
        for role in identifying.keys() & {"prefill", "decode"}:
            identifying[role] = point[role] | {"additional-settings": None}
    return sha256(canonical(identifying).encode()).hexdigest()[:8]


def safe_name(text: str) -> str:
    return re.sub(r"[^A-Za-z0-9_.]+", "-", text).strip("-")[:80]
