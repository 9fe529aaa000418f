"""Whether a worker's parallel sizes divide its model."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

from ...compile.job import Job
from ...model.diagnostics import Related, plural, see
from ...model.recipe import Role
from ...model.topology.shape import used_gpus
from ...model.tree import Node
from ...model.values import as_int, as_text, show
from ..rule import Finding, NotChecked, recipe_rule
from ..views.lines import UNKNOWN_SHAPE
from ..views.loaded import Loaded, json_mapping, loaded_by, reaches
from ..views.workers import active_argument, is_active

_PARTS = {"experts": "each routed expert", "shared": "the shared expert", "dense": "each dense layer"}
_SUGGESTED_SIZES = 72
"""The largest size that a fix lists: the GPUs of one NVL72 rack."""


class _Ranks(NamedTuple):
    """Among how many ranks the engine divides each part of the model."""

    attention: int
    """The ranks that split the heads. 0 where the sizes contradict each other, which other rules report."""
    experts: int
    """The expert-parallel ranks. Each holds some of the routed experts."""
    expert_columns: int
    """The ranks that share one group of experts. Each holds a slice of every expert in the group."""


@recipe_rule(
    "model-shape",
    reason="""An engine stops while it builds a model that its parallel sizes do not divide: attention heads
    among the TP ranks, experts among the EP ranks, FP8 blocks and AWQ groups within a shard, and layers among
    pipeline stages. The sizes come from the model's record. This is an error on an exact release, and a
    warning on any other image.""",
    fix="choose parallel sizes that divide the model",
    example="""
    entry: {model: Qwen/Qwen3.5-27B, image: "lmsysorg/sglang:v0.5.17"}
    row: {worker: {tp: 6}}
    recipe: {roles: {agg: {gpus: 6, args: {tensor-parallel-size: 6}}}}
    """,
)
def model_shape(job: Job) -> Iterator[Finding]:
    for role in job.recipe.working:
        gpus = used_gpus(role)
        if gpus == 1:
            continue
        worker = loaded_by(job, role)
        if isinstance(worker, NotChecked):
            yield worker
        elif gpus is None:
            yield UNKNOWN_SHAPE
        elif name := active_argument(role, worker.engine["unknown"]):
            yield NotChecked(f"with {name}, the engine chooses parallel sizes itself")
        else:
            ranks = _ranks(worker)
            yield from _heads(worker, ranks.attention)
            yield from _experts(worker, ranks.experts)
            yield from _blocks(worker, ranks)
            yield from _layers(worker)


def _ranks(worker: Loaded) -> _Ranks:
    role = worker.role
    tp = _size(role, "tp")
    if role.engine.parallelism.takes_all_gpus:
        return _Ranks(1 if role.dp_attention else tp, 1, 1)
    if "expert-parallel" in role.engine.settings:  # DP adds GPUs, and the experts span them all
        group = tp * role.size("dp") * role.size("pcp")
        return _Ranks(tp, group, 1) if role.switch("expert-parallel") else _Ranks(tp, 1, group)
    if role.engine.parallelism.dp_inside_tp:
        dp = role.size("dp") if role.switch("dp-attention") else 1
        attention = _share(tp, max(dp, role.size("attention-dp")) * role.size("pcp"))
    else:
        attention = 1 if role.dp_attention else tp
    follows_tp = worker.sets_any(worker.engine.get("experts", {}).get("ep-is-tp-with", {}))
    ep = tp if follows_tp else max(role.size("ep"), 1)
    return _Ranks(attention, ep, _share(tp, ep))


def _share(total: int, groups: int) -> int:
    """The size of each group, or 0 if they are not equal."""
    return total // groups if groups > 0 and total % groups == 0 else 0


def _size(role: Role, size: str) -> int:
    """A parallel size. For some engines, srtctl makes all of a worker's GPUs its TP."""
    return role.gpus if size == "tp" and role.engine.parallelism.takes_all_gpus else role.size(size)


def _line(role: Role, size: str) -> Node:
    """The line that sets a parallel size, or else the nearest place to point at."""
    return role.setting(size) or role.at("gpus" if role.engine.parallelism.takes_all_gpus else "args")


def _stated(role: Role, size: str) -> str:
    """A size as the recipe spells it, such as `tp-size 8`."""
    node = role.setting(size)
    keys = (key for key, value in role.args.items() if value is node)
    return f"{next(keys, size.upper())} {_size(role, size)}"


def _other_lines(role: Role, at: Node, *sizes: str) -> list[Related]:
    """The lines that set these other sizes above 1, as related places for a finding at `at`."""
    nodes = {size: role.setting(size) for size in sizes if role.size(size) > 1}
    return [see(size.upper(), node) for size, node in nodes.items() if node and node is not at]


def _either(sizes: list[int]) -> str:
    *others, last = map(str, sizes)
    return f"{', '.join(others)} or {last}" if others else last


def _divisors(count: int) -> list[int]:
    return [size for size in range(1, _SUGGESTED_SIZES + 1) if count % size == 0]


def _heads(worker: Loaded, ranks: int) -> Iterator[Finding]:
    """Report attention heads that do not divide among `ranks`, or do not suit the decode context size."""
    role, model, checks = worker.role, worker.model, worker.engine["heads"]
    if ranks < 1:
        return
    if misfit := _misfit_heads(worker, ranks):
        sizes = [size for size in _divisors(model.heads) if not _misfit_heads(worker, size)]
        message = f"{_stated(role, 'tp')} splits attention over {ranks} ranks, but {worker.name} has {misfit}"
        at = _line(role, "tp")
        related = _other_lines(role, at, "dp", "attention-dp", "pcp") if ranks != _size(role, "tp") else []
        yield worker.refusal(message, at, f"split attention over {_either(sizes)} ranks", related)
    elif "spare-ranks" in checks and model.kv_heads and role.size("dcp") > 1 and role.size("pcp") == 1:
        copies, group = max(ranks // model.kv_heads, 1), model.heads // model.kv_heads
        if role.size("dcp") > copies or group % role.size("dcp"):
            message = (
                f"{_stated(role, 'dcp')} needs that many ranks, with equal shares of its query heads, for "
                f"each KV head, but {worker.name} has {plural(model.kv_heads, 'KV head')} for TP {ranks}"
            )
            sizes = [size for size in _divisors(group) if size <= copies]
            at = _line(role, "dcp")
            yield worker.refusal(message, at, f"make it {_either(sizes)}", _other_lines(role, at, "tp"))


def _misfit_heads(worker: Loaded, ranks: int) -> str:
    """The first count of heads that does not suit so many ranks, in words; empty if all do."""
    model, checks = worker.model, worker.engine["heads"]
    if model.heads % ranks:
        return f"{model.heads} attention heads"
    if "kv-heads" in checks and model.kv_heads % ranks and ranks % model.kv_heads:
        return f"{model.kv_heads} KV heads"
    if "linear-heads" in checks and model.linear_heads % ranks:
        return f"{model.linear_heads} linear-attention heads"
    return ""


def _experts(worker: Loaded, ranks: int) -> Iterator[Finding]:
    """Report routed and redundant experts that together do not divide among the expert-parallel `ranks`."""
    role, routed, rule = worker.role, worker.model.experts, worker.engine.get("experts")
    if rule is None or not routed or ranks < 2:
        return
    if "even-with" in rule and not worker.sets_any(rule["even-with"]):
        return
    redundant, line = _redundant(role, *rule["redundant"])
    if redundant is None:
        yield NotChecked("the redundant experts are not a plain number")
    elif (routed + redundant) % ranks:
        setting = ".".join(rule["redundant"])
        experts = f"the {routed} routed experts of {worker.name}"
        if redundant:
            experts += f" and the {redundant} of {setting}"
        fix = f"choose an EP that divides {routed + redundant}, or make {setting} {-routed % ranks}"
        size_line = _expert_size_line(role, ranks)
        at = line if line and redundant else size_line
        related = [] if at is size_line else [see("EP", size_line)]
        yield worker.refusal(f"{experts} do not divide among {ranks} expert-parallel ranks", at, fix, related)


def _expert_size_line(role: Role, ranks: int) -> Node:
    """The line that decides the number of expert-parallel ranks."""
    if role.size("ep") == ranks:
        return _line(role, "ep")
    return _line(role, "dp" if role.size("tp") == 1 else "tp")


def _redundant(role: Role, argument: str, key: str = "") -> tuple[int | None, Node | None]:
    """The copies of experts that a role adds, or None if they cannot be read; and the line that adds them."""
    node = role.arg(role.flag_name(f"{argument}.{key}") if key else argument)
    if node:
        return as_int(node.value), node
    node = role.arg(argument)
    if node is None:
        return 0, None
    config = json_mapping(node)
    if config is None:
        return None, node
    return as_int(config.get(key, 0)), node


def _blocks(worker: Loaded, ranks: _Ranks) -> Iterator[Finding]:
    """Report the first feed-forward part whose shard is not a whole number of FP8 blocks or AWQ groups."""
    role, model = worker.role, worker.model
    method, blocks = ("awq", "AWQ groups") if model.quantization.startswith("int") else ("fp8", "FP8 blocks")
    quantization = role.arg("quantization")
    if not model.block or (
        quantization and is_active(quantization) and method not in str(quantization.value)
    ):
        return
    widths = {"experts": model.expert_width, "shared": model.shared_width, "dense": model.dense_width}
    for part, rule in worker.engine.get("blocks", {}).items():
        width, slices = widths[part], _slices(worker, part, ranks)
        if part not in model.blocked or slices < 2 or width % (slices * model.block) == 0:
            continue
        if worker.sets_any(rule.get("unless", {})):
            continue
        refusing = [reaches(rule, release) for release in worker.releases]
        if not any(refusing):
            continue
        if not all(refusing) or _may_be_padded(worker, rule):
            yield NotChecked(f"the engine may pad a shard to whole {blocks}")
            continue
        size = "tp" if role.size("tp") > 1 else "dp"
        message = (
            f"{_stated(role, size)} cuts the {width} columns of {_PARTS[part]} of {worker.name} into "
            f"{slices} shards, which are not whole {blocks} of {model.block}"
        )
        fix = f"cut them into {_either(_divisors(max(width // model.block, 1)))} shards"
        if part == "experts":
            fix += ", or use expert parallelism"
        yield worker.refusal(message, _line(role, size), fix)
        return


def _slices(worker: Loaded, part: str, ranks: _Ranks) -> int:
    """Into how many shards the engine cuts a part's columns; 1 where it may keep them whole."""
    role = worker.role
    if part == "experts":
        return ranks.expert_columns
    if "expert-parallel" in role.engine.settings:
        is_sequence_parallel = role.switch("expert-parallel") and role.size("dp") > 1
        return 1 if is_sequence_parallel else role.size("tp")
    may_be_fused = part == "shared" and ranks.experts == 1 and "experts" in worker.model.blocked
    return 1 if may_be_fused else role.size("tp")


def _may_be_padded(worker: Loaded, rule: dict[str, Any]) -> bool:
    """Whether the job may get kernels that pad a shard: AMD's, or those that the engine picks for its GPU."""
    for argument, generations in rule.get("chosen-unless", {}).items():
        node = worker.role.arg(argument)
        is_chosen = node is None or node.value == "auto"
        if is_chosen and not all(gpu and gpu.generation in generations for gpu in worker.gpus):
            return True
    return not worker.is_on_cuda


def _layers(worker: Loaded) -> Iterator[Finding]:
    """Report pipeline stages, or a stated partition of layers, that do not fit the model's layers."""
    role, layers, rule = worker.role, worker.model.layers, worker.engine.get("layers")
    stages = role.size("pp")
    if rule is None or not layers or stages < 2:
        return
    at, name = _line(role, "pp"), rule["partition"]
    if rule.get("fill") and stages > layers:
        message = f"{_stated(role, 'pp')} makes more stages than the {layers} layers of {worker.name}"
        yield worker.refusal(message, at, f"use at most {layers} stages")
    elif (partition := worker.variable(name)) and partition.value is not None:
        counts = [as_int(count) for count in as_text(partition.value).split(",")]
        if None in counts or len(counts) != stages or sum(filter(None, counts)) != layers:
            message = (
                f"{name} is {show(partition.plain)}, but it must divide the {layers} layers of {worker.name} "
                f"among {stages} stages"
            )
            fix = f"list {stages} numbers that add up to {layers}, or delete it"
            yield worker.refusal(message, partition, fix, [see("PP", at)])
