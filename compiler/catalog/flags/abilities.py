"""Questions to what one build declares. Where its table is silent, nothing is lacking."""

from __future__ import annotations

from functools import lru_cache
from typing import NamedTuple

from ..checkpoints.record import Model
from .declared import DEVICES
from .table import Table

_KINDS_OF_MODEL = ("latent", "plain", "sparse", "dense")
_READ_BY_ORACLES = {
    "none": ("",),
    "fp8": ("fp8", "modelopt", "compressed-tensors", ""),
    "mxfp8": ("modelopt", "compressed-tensors"),
    "nvfp4": ("modelopt", "fp8", "compressed-tensors", ""),
    "int4": ("compressed-tensors",),
    "mxfp4": ("mxfp4", "fp8"),
}
"""For each format, the values of `quant_method` under which the engine's list of MoE backends decides."""


class AttentionNeeds(NamedTuple):
    device: str
    kinds: frozenset[str]
    """In the words of `AttentionLimits.lacks`."""
    cache: str = ""
    block: int = 0
    has_own_backends: bool = False


@lru_cache(maxsize=4096)
def model_lacks(table: Table, architecture: str) -> dict[str, list[str]] | None:
    """What an architecture's class lacks, by platform. None if the build does not register it."""
    groups = table.declared.get("models", ())
    return next((group["lacks"] for group in groups if architecture in group["names"]), None)


def drafts_of(table: Table, method: str, target: Model | None) -> list[str]:
    """The architectures that a draft may have: one inside the target's checkpoint, or else any."""
    drafts = table.declared.get("drafts", {}).get(method, {})
    if target is None:
        return drafts.get("", [])
    return drafts.get(target.model_type) or drafts.get(target.architecture, [])


def attention_lack(table: Table, backend: str, needs: AttentionNeeds) -> str:
    """The first need that a backend does not meet. Without a name, one that stops every default."""
    if backend:
        return next(iter(_unmet(table, backend, needs)), "")
    platform = DEVICES[needs.device][0]
    defaults = table.declared.get("default_attention", {}).get(platform, [])
    if needs.has_own_backends:
        defaults = defaults + table.declared.get("models_attention", {}).get(platform, [])
    # Of a backend that could not be read, only the name tells whether it serves latent attention.
    unmet = [
        _unmet(table, name, needs)
        for name in defaults
        if name in table.declared.get("attention", ()) or "MLA" in name or "latent" not in needs.kinds
    ]
    if not unmet or not all(unmet):
        return ""
    fitting = [lacks[0] for lacks in unmet if lacks[0] not in (*_KINDS_OF_MODEL, "device")]
    return fitting[0] if fitting else "device"


def _unmet(table: Table, backend: str, needs: AttentionNeeds) -> list[str]:
    for limits in table.declared.get("attention", {}).get(backend, ()):
        if needs.device in limits["devices"]:
            unmet = [lack for lack in limits["lacks"] if lack == "device" or lack in needs.kinds]
            unmet.sort(key=lambda lack: lack not in _KINDS_OF_MODEL)
            if limits["caches"] and _is_value(table, "kv-cache-dtype", needs.cache):
                unmet += [] if needs.cache in limits["caches"] else ["cache"]
            return unmet + (["block"] if needs.block % max(limits["block_unit"], 1) else [])
    return []


def _is_value(table: Table, name: str, value: str) -> bool:
    """Whether a flag takes a value at all. If it does not, the rule for flags says so."""
    flag = table.flags.get(name, {})
    return bool(value) and value in flag.get("choices", flag.get("names", ()))


def expert_format(model: Model) -> str:
    """The format of a model's routed experts, if it is one whose MoE backends a table lists."""
    stored = "mxfp4" if model.quantization == "fp8" and model.bits == 4 else model.quantization
    return stored if model.experts and model.quant_method in _READ_BY_ORACLES.get(stored, ()) else ""


def expert_lack(table: Table, stored: str, backend: str, device: str) -> str:
    """`format` or `device`, if a MoE backend has no kernel for experts in that format, or on that device."""
    backends = table.declared.get("experts", {}).get(stored)
    if not backends or not _is_value(table, "moe-backend", backend):
        return ""
    if backend not in backends:
        return "format"
    return "device" if device in backends[backend] else ""
