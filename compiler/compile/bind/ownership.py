"""The one table of keys that the row owns.

An owned key takes its value from the master row or the cluster, so a recipe may not set it. The table drives
the binder, the rejection of pins and of `--set`, the editor schema and RECIPES.md. Each entry says since and
until which edition it holds, and a project's own `bind` rules are further entries.
"""

from collections.abc import Callable, Iterable
from functools import lru_cache, partial
from typing import NamedTuple

from ...model.cluster import matching
from ...model.edition import Edition, first_edition
from ...model.point import AGENTX, FIXED_LENGTH, KINDS, MULTI_NODE, SINGLE_NODE, Kind, Kinds, RowPoint
from ...model.tree import KeyPath, Node
from ...model.values import parse_path
from . import identity, installers, power, resources
from .context import Binding, Placed
from .own_keys import EVERY_ROLE, own_values, owns_key

ENV = ("benchmark", "env")


class Owned(NamedTuple):
    """One entry of the table: a key, the kinds of point that it concerns, and how to compute its value."""

    path: tuple[str, ...]
    """The key's path in a recipe. A `*` stands for a role's name."""
    owned_for: Kinds
    """The kinds of point whose recipes and fragments may not set it."""
    bound_for: Kinds = ()
    """The kinds of point whose recipes the binder writes it into. Other jobs get it from the workflow."""
    value: Callable[[Binding], Node | None] = lambda _: None
    """Computes the bound value, or None if this point does not get the key."""
    about: str = ""
    """What is written, in words, for RECIPES.md and `explain`."""
    field: str = ""
    """The field of the row that decides it, if one does."""
    since: int = 1
    until: int | None = None
    """The first and the last edition that have it."""
    places: Callable[[Binding], Iterable[Placed]] | None = None
    """Computes paths as well as values. It replaces `value` for a key whose place depends on the recipe."""
    before_selection: bool = False
    """Whether every candidate variant gets it, before one is chosen."""
    in_any_env: bool = False
    """Whether its name is a pin in every mapping called `env` or `environment`."""
    rule: Node | None = None
    """The rule in `infx.yaml`, for a key of the project's own."""

    def writes(self, binding: Binding) -> Iterable[Placed]:
        """The paths and values that this entry writes for one point."""
        if self.places:
            return self.places(binding)
        node = self.value(binding)
        return [(self.path, node)] if node else []

    def overlaps(self, path: KeyPath) -> bool:
        """Whether `path` is this key, or lies above or below it."""
        if self.in_any_env and path[-1] == self.path[-1] and path[-2:-1] in (("env",), ("environment",)):
            return True
        return paths_overlap(self.path, path)


def paths_overlap(one: KeyPath, other: KeyPath) -> bool:
    """Whether two paths are equal or one lies below the other, with `*` as any role."""
    return all(
        ours == theirs or EVERY_ROLE in (ours, theirs) for ours, theirs in zip(one, other, strict=False)
    )


def concerns(rule: Node, path: KeyPath) -> bool:
    """Whether one of the project's `bind` rules may have decided the value at `path`. `_` counts as `-`."""
    key = parse_path(rule.read("key").replace("_", "-")) or ()
    return paths_overlap(key, tuple(str(step).replace("_", "-") for step in path))


def _env(
    name: str,
    owned_for: Kinds,
    bound_for: Kinds,
    value: Callable[[Binding], Node | None],
    about: str,
    field: str = "",
    *,
    since: int = 1,
    until: int | None = None,
) -> Owned:
    """An entry for a variable of the benchmark client. srt-slurm's own clients get no variables."""
    return Owned(
        (*ENV, name),
        owned_for,
        bound_for,
        lambda binding: None if binding.native_client else value(binding),
        about,
        field,
        since,
        until,
    )


def _reserved(kinds: Kinds, names: str, *, since: int = 1) -> list[Owned]:
    """Entries for variables that the workflow sets: a recipe may not, and the binder does not write them."""
    return [Owned((*ENV, name), kinds, since=since) for name in names.split()]


_PER_ROLE = "NUM_WORKERS TP PP_SIZE DCP_SIZE PCP_SIZE EP DP_ATTN HARDWARE"

_SECOND_EDITION = (
    Owned(
        ("telemetry", "required"),
        SINGLE_NODE,
        KINDS,
        power.required,
        "true with `require-power` or `power: true`, else false; only with telemetry",
        "require-power",
    ),
    Owned(
        ("telemetry", "cpu_power_exporter"),
        KINDS,
        KINDS,
        power.cpu_exporter,
        "the cluster's `cpu-power-exporter`, with telemetry",
    ),
    _env(
        "REQUIRE_POWER",
        KINDS,
        (*SINGLE_NODE, "MA"),
        power.client_requires,
        "`1` with `require-power`, else `0`; on a single-node job only with telemetry",
        "require-power",
    ),
    _env("ENABLE_AGENTX_POWER", AGENTX, AGENTX, power.client_measures, "`1` with telemetry, else `0`"),
    _env("SPEC_ALGORITHM", KINDS, KINDS, identity.algorithm, "the method, if the generating role speculates"),
    _env("SPEC_DRAFT_MODEL", KINDS, KINDS, identity.draft_model, "that role's draft model, or `native`"),
    *(
        Owned(
            ("environment", variable),
            KINDS,
            KINDS,
            about=f"the `{field}`'s version, for a script that installs it",
            field=field,
            places=partial(installers.versions, field),
            in_any_env=True,
        )
        for field, variable in installers.VARIABLES.items()
    ),
    Owned(
        ("resources", "gpus_per_node"), (), KINDS, resources.gpus_per_node, "the cluster's, if it is absent"
    ),
    Owned(
        ("roles", "*", "srun_options", "mem"),
        (),
        KINDS,
        about="the share of the cluster's `available-cpu-dram-mib` that a worker's GPUs on one node have",
        places=resources.memory_limits,
    ),
    _env("INFERENCEX_WORKER_MEMORY_MIB", (), KINDS, resources.total_memory, "the sum of all those limits"),
    Owned(
        (*ENV, "INFERENCEX_DECODE_MEMORY_MIB"),
        (),
        KINDS,
        about="the sum of the decode role's limits",
        places=resources.decode_memory,
    ),
)

TABLE = (
    *(
        Owned(("roles", "*", key), (), KINDS, about=about, places=places, before_selection=True)
        for key, places, about in (
            ("workers", resources.workers, "the `num-worker`, or 1, if the row has `gpus-per-worker`"),
            ("gpus", resources.gpus, "the `gpus-per-worker`, if the row has it"),
        )
    ),
    Owned(
        ("model", "path"),
        KINDS,
        KINDS,
        lambda binding: binding.text("model", "hf:"),
        "`hf:` and the `model`",
        "model",
    ),
    Owned(
        ("model", "container"), KINDS, KINDS, lambda binding: binding.text("image"), "the `image`", "image"
    ),
    Owned(
        ("model", "precision"),
        KINDS,
        KINDS,
        lambda binding: binding.text("precision"),
        "the `precision`",
        "precision",
    ),
    Owned(
        ("identity", "model", "repo"),
        KINDS,
        KINDS,
        lambda binding: binding.text("model") if binding.has_mapping("identity", "model") else None,
        "the `model`, if the recipe has an `identity.model` mapping",
        "model",
    ),
    Owned(
        ("identity", "container", "image"),
        KINDS,
        KINDS,
        lambda binding: binding.registry_image() if binding.has_mapping("identity", "container") else None,
        "the `image` with its first `#` as `/`, if the recipe has an `identity.container` mapping",
        "image",
    ),
    Owned(
        ("telemetry", "enabled"),
        KINDS,
        MULTI_NODE,
        power.enabled,
        "true, with `power: true`",
        "power",
        until=1,
    ),
    Owned(("telemetry", "enabled"), KINDS, KINDS, power.enabled, "true, with telemetry", "power", since=2),
    Owned(
        ("telemetry", "dcgm_exporter", "port"),
        KINDS,
        MULTI_NODE,
        power.exporter_port,
        "the cluster's `power-exporter-port`, with the DCGM fragment",
        "power",
    ),
    Owned(
        ("benchmark", "concurrencies"),
        KINDS,
        KINDS,
        lambda binding: binding.concurrencies() if binding.point.telemetry or binding.native_client else None,
        "the job's list, with telemetry or one of srt-slurm's own clients",
        "conc",
    ),
    *(
        Owned(
            ("benchmark", length),
            KINDS,
            FIXED_LENGTH,
            Binding.native_length(length),
            "the scenario's, with one of srt-slurm's own clients",
            length,
        )
        for length in ("isl", "osl")
    ),
    _env("ISL", FIXED_LENGTH, FIXED_LENGTH, lambda binding: binding.text("isl"), "the scenario's", "isl"),
    _env("OSL", FIXED_LENGTH, FIXED_LENGTH, lambda binding: binding.text("osl"), "the scenario's", "osl"),
    _env("MODEL", KINDS, SINGLE_NODE, lambda binding: binding.text("model"), "the `model`", "model"),
    _env("CONC", KINDS, SINGLE_NODE, lambda binding: binding.text("conc"), "the job's concurrency", "conc"),
    _env(
        "RANDOM_RANGE_RATIO",
        FIXED_LENGTH,
        ("SF",),
        lambda binding: binding.job_variable("RANDOM_RANGE_RATIO"),
        "`0.8`",
    ),
    _env(
        "USE_CHAT_TEMPLATE",
        FIXED_LENGTH,
        ("SF",),
        Binding.chat_template,
        "`true` if the recipe speculates, else `false`",
    ),
    _env(
        "IS_MULTINODE",
        ("MA",),
        ("MA",),
        lambda binding: binding.constant("true"),
        "`true`, for aggregated rows too",
    ),
    _env(
        "ENABLE_AGENTX_POWER",
        ("MA",),
        ("MA",),
        lambda binding: power.lane_switch(binding, "agentx", "adapter"),
        "`1` if the cluster's power rule has `agentx` or `adapter`, else `0`",
        "power",
        until=1,
    ),
    _env(
        "REQUIRE_POWER",
        KINDS,
        ("MA",),
        power.lane_requires,
        "`1` if the cluster's power rule, the row's `require-power` or the job requires it, else `0`",
        "power",
        until=1,
    ),
    _env(
        "RESULT_DIR",
        AGENTX,
        ("MA",),
        Binding.result_dir,
        "the lane's `agentic-result-dir`, else `/logs/agentic`",
    ),
    _env(
        "AIPERF_DATASET_MMAP_CACHE_DIR",
        ("MA",),
        ("MA",),
        lambda binding: binding.mounted(["aiperf-cache"], "/aiperf_mmap_cache"),
        "where volume `aiperf-cache` is mounted, else `/aiperf_mmap_cache`",
    ),
    _env(
        "HF_HUB_CACHE",
        AGENTX,
        ("MA",),
        lambda binding: (
            None
            if binding.recipe.tree.get(*ENV, "HF_HOME")
            else binding.mounted(["hf-hub-cache", "shared-hf-hub-cache"], "/hf_hub_cache")
        ),
        "the mount of `hf-hub-cache` or `shared-hf-hub-cache`, else `/hf_hub_cache`; not beside `HF_HOME`",
    ),
    *(owned._replace(since=2) for owned in _SECOND_EDITION),
    *_reserved(SINGLE_NODE, "SPEC_DECODING", since=2),
    *_reserved(KINDS, "CONC_LIST IMAGE MODEL_PREFIX FRAMEWORK PRECISION DISAGG DURATION MAX_MODEL_LEN POWER"),
    *_reserved(KINDS, "KV_OFFLOAD_BACKEND KV_OFFLOAD_BACKEND_METADATA ROUTER_METADATA KV_P2P_TRANSFER"),
    *_reserved(KINDS, "IS_AGENTIC SCENARIO_TYPE RUN_EVAL EVAL_ONLY RUNNER_TYPE EXP_NAME RECIPE_FINGERPRINT"),
    *_reserved(AGENTX, "AGENTIC_OUTPUT_DIR HUGGINGFACE_HUB_CACHE"),
    *_reserved(SINGLE_NODE, "TP EP_SIZE PP_SIZE DCP_SIZE PCP_SIZE DP_ATTENTION GPU_COUNT"),
    *_reserved(MULTI_NODE, "SPEC_DECODING KV_OFFLOADING TOTAL_CPU_DRAM_GB PREFILL_DWDP_SIZE"),
    *_reserved(
        MULTI_NODE, " ".join(f"{role}_{name}" for role in ("PREFILL", "DECODE") for name in _PER_ROLE.split())
    ),
)

LABEL = (*ENV, "CONC")
"""The owned key that a single-node variant may carry, to say which point it is for."""
TELEMETRY_SWITCHES = (("telemetry", "enabled"), ("telemetry", "required"))
"""The owned keys that a telemetry fragment may set."""


@lru_cache(maxsize=8)
def owned_keys(edition: Edition) -> tuple[Owned, ...]:
    """The table's entries for one edition, and then the project's own."""
    built_in = (owned for owned in TABLE if edition.has(owned))
    return (*built_in, *map(_own_key, edition.bindings))


def _own_key(rule: Node) -> Owned:
    path = parse_path(rule.read("key")) or ()
    about = f"what {rule.source.file}:{rule.line} gives"
    places = partial(own_values, rule, path)
    refused_for = KINDS if owns_key(rule) else ()
    return Owned(path, refused_for, KINDS, about=about, places=places, before_selection=True, rule=rule)


@lru_cache(maxsize=32)
def _built_in_keys(edition: Edition, kind: Kind) -> tuple[Owned, ...]:
    keys = owned_keys(edition)
    return tuple(owned for owned in keys if not owned.rule and kind in owned.owned_for + owned.bound_for)


def project_keys(point: RowPoint) -> tuple[Owned, ...]:
    """The project's own keys that apply to a point. Of several rules for one key, the first holds."""
    if not point.edition.bindings:
        return ()
    first: dict[KeyPath, Owned] = {}
    for owned in owned_keys(point.edition):
        if owned.rule and any(matching([owned.rule], point)):
            first.setdefault(owned.path, owned)
    return tuple(first.values())


def keys_of(point: RowPoint) -> tuple[Owned, ...]:
    """Every entry that concerns a point, as a key that it gets or as one that its recipe may not set."""
    return _built_in_keys(point.edition, point.kind) + project_keys(point)


def owned_for(kind: Kind | None, edition: Edition | None = None) -> list[Owned]:
    """The built-in keys that the recipes of a kind of point may not set. None is any kind.

    The default edition is 1.
    """
    built_in = (owned for owned in owned_keys(edition or first_edition()) if not owned.rule)
    if kind is None:
        return [owned for owned in built_in if owned.owned_for]
    return [owned for owned in built_in if kind in owned.owned_for]


def binds_versions(edition: Edition) -> bool:
    """Whether the edition gives installer scripts the versions of the row's components."""
    return any(owned.path[-1] in installers.VARIABLES.values() for owned in owned_for(None, edition))
