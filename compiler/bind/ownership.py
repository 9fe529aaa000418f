"""The one table of keys that the row owns.

It drives the binder, the rejection of pins and of `--set`, the editor schema and RECIPES.md.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from ..model.tree import Node
from .context import Binding

ENV = ("benchmark", "env")
_ALL = "SF MF SA MA"


class Owned(NamedTuple):
    path: tuple[str, ...]
    owned_for: str
    """The kinds of point whose recipes and fragments may not set it."""
    bound_for: str = ""
    """The kinds of point that get it. For the others, the workflow gives it to the job."""
    value: Callable[[Binding], Node | None] = lambda _: None
    """The bound value, or None if this point does not get it."""
    about: str = ""
    field: str = ""
    """The field of the row that decides it, if one does."""


def _env(
    name: str,
    owned_for: str,
    bound_for: str,
    value: Callable[[Binding], Node | None],
    about: str,
    field: str = "",
) -> Owned:
    """A variable of the benchmark client. srt-slurm's own clients take none."""
    return Owned(
        (*ENV, name), owned_for, bound_for, lambda b: None if b.native_client else value(b), about, field
    )


def _reserved(kinds: str, names: str) -> list[Owned]:
    return [Owned((*ENV, name), kinds) for name in names.split()]


_PER_ROLE = "NUM_WORKERS TP PP_SIZE DCP_SIZE PCP_SIZE EP DP_ATTN HARDWARE"

OWNED = (
    Owned(("model", "path"), _ALL, _ALL, lambda b: b.text("model", "hf:"), "`hf:` and the `model`", "model"),
    Owned(("model", "container"), _ALL, _ALL, lambda b: b.text("image"), "the `image`", "image"),
    Owned(("model", "precision"), _ALL, _ALL, lambda b: b.text("precision"), "the `precision`", "precision"),
    Owned(
        ("identity", "model", "repo"),
        _ALL,
        _ALL,
        lambda b: b.text("model") if b.has_mapping("identity", "model") else None,
        "the `model`, if the recipe has an `identity.model` mapping",
        "model",
    ),
    Owned(
        ("identity", "container", "image"),
        _ALL,
        _ALL,
        lambda b: b.registry_image() if b.has_mapping("identity", "container") else None,
        "the `image` with its first `#` as `/`, if the recipe has an `identity.container` mapping",
        "image",
    ),
    Owned(
        ("telemetry", "enabled"),
        _ALL,
        "MF MA",
        lambda b: b.point.fields.get("power"),
        "true, with `power: true`",
        "power",
    ),
    Owned(
        ("telemetry", "dcgm_exporter", "port"),
        _ALL,
        "MF MA",
        Binding.exporter_port,
        "the cluster's `power-exporter-port`, with `power: true`",
        "power",
    ),
    Owned(
        ("benchmark", "concurrencies"),
        _ALL,
        "SF MF MA",
        lambda b: b.concurrencies() if b.point.power or b.native_client else None,
        "the point's list, with `power: true` or one of srt-slurm's own clients",
        "conc",
    ),
    *(
        Owned(
            ("benchmark", length),
            _ALL,
            "SF MF",
            Binding.native_length(length),
            "the scenario's, with one of srt-slurm's own clients",
            length,
        )
        for length in ("isl", "osl")
    ),
    _env("ISL", "SF MF", "SF MF", lambda b: b.text("isl"), "the scenario's", "isl"),
    _env("OSL", "SF MF", "SF MF", lambda b: b.text("osl"), "the scenario's", "osl"),
    _env("MODEL", _ALL, "SF SA", lambda b: b.text("model"), "the `model`", "model"),
    _env("CONC", _ALL, "SF SA", lambda b: b.text("conc"), "the point's concurrency", "conc"),
    _env("RANDOM_RANGE_RATIO", "SF MF", "SF", lambda b: b.job("RANDOM_RANGE_RATIO"), "`0.8`"),
    _env(
        "USE_CHAT_TEMPLATE",
        "SF MF",
        "SF",
        Binding.chat_template,
        "`true` if the recipe speculates, else `false`",
    ),
    _env("IS_MULTINODE", "MA", "MA", lambda b: b.constant("true"), "`true`, for aggregated rows too"),
    _env(
        "ENABLE_AGENTX_POWER",
        "MA",
        "MA",
        lambda b: b.power_bit("agentx", "adapter"),
        "`1` if the cluster's power rule has `agentx` or `adapter`, else `0`",
        "power",
    ),
    _env(
        "REQUIRE_POWER",
        _ALL,
        "MA",
        Binding.require_power,
        "`1` if the cluster's power rule, the row's `require-power` or the job requires it, else `0`",
        "power",
    ),
    _env(
        "RESULT_DIR",
        "SA MA",
        "MA",
        Binding.result_dir,
        "the lane's `agentic-result-dir`, else `/logs/agentic`",
    ),
    _env(
        "AIPERF_DATASET_MMAP_CACHE_DIR",
        "MA",
        "MA",
        lambda b: b.mounted(["aiperf-cache"], "/aiperf_mmap_cache"),
        "where volume `aiperf-cache` is mounted, else `/aiperf_mmap_cache`",
    ),
    _env(
        "HF_HUB_CACHE",
        "SA MA",
        "MA",
        lambda b: (
            None
            if b.recipe.tree.get(*ENV, "HF_HOME")
            else b.mounted(["hf-hub-cache", "shared-hf-hub-cache"], "/hf_hub_cache")
        ),
        "the mount of `hf-hub-cache` or `shared-hf-hub-cache`, else `/hf_hub_cache`; not beside `HF_HOME`",
    ),
    *_reserved(_ALL, "CONC_LIST IMAGE MODEL_PREFIX FRAMEWORK PRECISION DISAGG DURATION MAX_MODEL_LEN POWER"),
    *_reserved(_ALL, "KV_OFFLOAD_BACKEND KV_OFFLOAD_BACKEND_METADATA ROUTER_METADATA KV_P2P_TRANSFER"),
    *_reserved(_ALL, "IS_AGENTIC SCENARIO_TYPE RUN_EVAL EVAL_ONLY RUNNER_TYPE EXP_NAME RECIPE_FINGERPRINT"),
    *_reserved("SA MA", "AGENTIC_OUTPUT_DIR HUGGINGFACE_HUB_CACHE"),
    *_reserved("SF SA", "TP EP_SIZE PP_SIZE DCP_SIZE PCP_SIZE DP_ATTENTION GPU_COUNT"),
    *_reserved("MF MA", "SPEC_DECODING KV_OFFLOADING TOTAL_CPU_DRAM_GB PREFILL_DWDP_SIZE"),
    *_reserved(
        "MF MA", " ".join(f"{role}_{name}" for role in ("PREFILL", "DECODE") for name in _PER_ROLE.split())
    ),
)

LABEL = (*ENV, "CONC")
"""The owned key that a single-node variant may carry, to say which point it is for."""
TELEMETRY_SWITCH = ("telemetry", "enabled")
"""The owned key that the telemetry fragment may set."""


def owned_for(kind: str) -> list[Owned]:
    return [each for each in OWNED if kind in each.owned_for]
