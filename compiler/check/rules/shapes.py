"""Whether a worker's parallel sizes divide its model."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ...catalog.checkpoints.record import Model
from ...compile.job import Job
from ...model.diagnostics import Related, plural, see, series
from ...model.recipe import Role
from ...model.topology.shape import used_gpus
from ...model.tree import Node
from ...model.values import as_int, as_text, show
from ..refusals.conditions import holds, value_of
from ..rule import Finding, NotChecked, recipe_rule
from ..views.lines import UNKNOWN_SHAPE
from ..views.values import UNKNOWN
from ..views.weights import overflows
from ..views.worker import Worker, job_workers

_PARTS = {"experts": "each routed expert", "shared": "the shared expert", "dense": "each dense layer"}
_SUGGESTED_SIZES = 72
"""The largest size that a fix lists: the GPUs of one NVL72 rack."""


class _Ranks(NamedTuple):
    """Among how many ranks the engine divides each part of the model."""

    attention: int
    """The ranks that split the heads. 0 where the sizes contradict each other, which other rules report."""
    experts: int
    """The expert-parallel ranks. Each holds some of the routed experts. 0 where the engine may choose."""
    expert_columns: int
    """The ranks that share one group of experts. Each holds a slice of every expert in the group."""


class _Split(NamedTuple):
    """A model, as one worker divides it."""

    worker: Worker
    model: Model
    ranks: _Ranks
    is_trial: bool = False
    """Whether it only tries a size that a fix may suggest, and so needs no fix of its own."""

    @property
    def role(self) -> Role:
        return self.worker.role

    @property
    def name(self) -> str:
        return self.worker.model_name

    def refusal(self, message: str, at: Node, fix: str, related: Iterable[Related] = ()) -> Finding:
        return self.worker.refusal(message, at, fix, [*related, see("model", self.worker.around.model_line)])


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
    for worker in job_workers(job).values():
        gpus = used_gpus(worker.role)
        if gpus == 1:
            continue
        if not worker.sharding.heads:
            yield NotChecked(f"how {worker.role.engine} loads a model is not known")
        elif isinstance(worker.loaded, NotChecked):
            yield worker.loaded
        elif gpus is None:
            yield UNKNOWN_SHAPE
        elif name := worker.active(worker.sharding.unknown):
            yield NotChecked(f"with {name}, the engine chooses parallel sizes itself")
        else:
            yield from _misfits(_Split(worker, worker.loaded, _ranks(worker)))


def _misfits(split: _Split) -> Iterator[Finding]:
    for check in (_heads, _experts, _blocks, _layers):
        yield from check(split)


def _other_tp(split: _Split) -> str:
    """Advice that lists the TP sizes with which, all else equal, the model divides and its weights fit."""
    if split.is_trial:
        return ""
    sizes = [size for size in _divisors(split.model.heads * split.role.size("dp")) if _suits(split, size)]
    if not sizes:
        return "choose other parallel sizes together: with the others as they are, no TP size suits the model"
    return f"make TP {series(map(str, sizes), 'or')}, and give each worker the GPUs for it"


def _suits(split: _Split, tp: int) -> bool:
    role = split.role
    names = role.engine.settings.get("tp")
    stated = next((name for name in names if role.arg(name)), names[0]) if names else None
    worker = split.worker.with_value(role.arg_path(stated) if stated else role.paths["gpus"], tp)
    ranks = _ranks(worker)
    if not ranks.attention or (ranks.experts and not ranks.expert_columns) or overflows(worker):
        return False
    trial = _Split(worker, split.model, ranks, is_trial=True)
    return all(isinstance(finding, NotChecked) for finding in _misfits(trial))


def _ranks(worker: Worker) -> _Ranks:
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
    ep = (as_int(value_of(worker, "ep")) or 0) if "ep" in role.engine.settings else 1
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


def _divisors(count: int) -> list[int]:
    return [size for size in range(1, _SUGGESTED_SIZES + 1) if count % size == 0]


def _heads(split: _Split) -> Iterator[Finding]:
    """Report attention heads that do not divide among their ranks, or do not suit the decode context size."""
    role, model, ranks, checks = split.role, split.model, split.ranks.attention, split.worker.sharding.heads
    if ranks < 1:
        return
    if misfit := _misfit_heads(split, ranks):
        message = f"{_stated(role, 'tp')} splits attention over {ranks} ranks, but {split.name} has {misfit}"
        at = _line(role, "tp")
        related = _other_lines(role, at, "dp", "attention-dp", "pcp") if ranks != _size(role, "tp") else []
        yield split.refusal(message, at, _other_tp(split), related)
    elif "spare-ranks" in checks and model.kv_heads and role.size("dcp") > 1 and role.size("pcp") == 1:
        copies, group = max(ranks // model.kv_heads, 1), model.heads // model.kv_heads
        if role.size("dcp") > copies or group % role.size("dcp"):
            message = (
                f"{_stated(role, 'dcp')} needs that many ranks, with equal shares of its query heads, for "
                f"each KV head, but {split.name} has {plural(model.kv_heads, 'KV head')} for TP {ranks}"
            )
            sizes = [size for size in _divisors(group) if size <= copies]
            at = _line(role, "dcp")
            yield split.refusal(
                message, at, f"make it {series(map(str, sizes), 'or')}", _other_lines(role, at, "tp")
            )


def _misfit_heads(split: _Split, ranks: int) -> str:
    """The first count of heads that does not suit so many ranks, in words; empty if all do."""
    model, checks = split.model, split.worker.sharding.heads
    if model.heads % ranks:
        return f"{model.heads} attention heads"
    if "kv-heads" in checks and model.kv_heads % ranks and ranks % model.kv_heads:
        return f"{model.kv_heads} KV heads"
    if "linear-heads" in checks and model.linear_heads % ranks:
        return f"{model.linear_heads} linear-attention heads"
    if "linear-heads" in checks and model.linear_key_heads % ranks:
        return f"{model.linear_key_heads} linear-attention key heads"
    return ""


def _experts(split: _Split) -> Iterator[Finding]:
    """Report routed and redundant experts that together do not divide among the expert-parallel ranks."""
    role, routed, ranks = split.role, split.model.experts, split.ranks.experts
    rule = split.worker.sharding.experts
    if rule is None or not routed or ranks < 2 or not holds(split.worker, rule.even):
        return
    setting = rule.redundant
    line = split.worker.line_of("flag", setting)
    redundant = split.worker.count(setting) if line else 0
    if redundant is None:
        yield NotChecked("the redundant experts are not a plain number")
    elif (routed + redundant) % ranks:
        experts = f"the {routed} routed experts of {split.name}"
        if redundant:
            experts += f" and the {redundant} of {setting}"
        fix = f"choose an EP that divides {routed + redundant}, or make {setting} {-routed % ranks}"
        if "expert-parallel" in role.engine.settings and not split.worker.flag("enable-eplb"):
            fix += " and add enable-eplb"
        size_line = _expert_size_line(role, ranks)
        at = line if line and redundant else size_line
        related = [] if at is size_line else [see("EP", size_line)]
        yield split.refusal(f"{experts} do not divide among {ranks} expert-parallel ranks", at, fix, related)


def _expert_size_line(role: Role, ranks: int) -> Node:
    """The line that decides the number of expert-parallel ranks."""
    if role.size("ep") == ranks:
        return _line(role, "ep")
    return _line(role, "dp" if role.size("tp") == 1 else "tp")


def _blocks(split: _Split) -> Iterator[Finding]:
    """Report the first feed-forward part whose shard is not a whole number of FP8 blocks or AWQ groups."""
    role, model = split.role, split.model
    method, blocks = ("awq", "AWQ groups") if model.quantization.startswith("int") else ("fp8", "FP8 blocks")
    if not model.block or method not in str(split.worker.flag("quantization") or method):
        return
    widths = {"experts": model.expert_width, "shared": model.shared_width, "dense": model.dense_width}
    for part, condition in split.worker.sharding.blocks.items():
        width, slices = widths[part], _slices(split, part)
        if part not in model.blocked or slices < 2 or width % (slices * model.block) == 0:
            continue
        refuses = holds(split.worker, condition)
        if refuses is False:
            continue
        if refuses is UNKNOWN or not split.worker.is_on_cuda:
            yield NotChecked(f"the engine may pad a shard to whole {blocks}")
            continue
        size = "tp" if role.size("tp") > 1 else "dp"
        message = (
            f"{_stated(role, size)} cuts the {width} columns of {_PARTS[part]} of {split.name} into "
            f"{slices} shards, which are not whole {blocks} of {model.block}"
        )
        fix = _other_tp(split)
        if part == "experts":
            fix += "; or use expert parallelism"
        yield split.refusal(message, _line(role, size), fix)
        return


def _slices(split: _Split, part: str) -> int:
    """Into how many shards the engine cuts a part's columns; 1 where it may keep them whole."""
    role, ranks = split.role, split.ranks
    if part == "experts":
        return ranks.expert_columns
    if "expert-parallel" in role.engine.settings:
        is_sequence_parallel = role.switch("expert-parallel") and role.size("dp") > 1
        return 1 if is_sequence_parallel else role.size("tp")
    may_be_fused = part == "shared" and ranks.experts == 1 and "experts" in split.model.blocked
    return 1 if may_be_fused else role.size("tp")


def _layers(split: _Split) -> Iterator[Finding]:
    """Report pipeline stages, or a stated partition of layers, that do not fit the model's layers."""
    role, layers, rule = split.role, split.model.layers, split.worker.sharding.layers
    stages = role.size("pp")
    if rule is None or not layers or stages < 2:
        return
    at, name = _line(role, "pp"), rule.partition
    if rule.fill and stages > layers:
        message = f"{_stated(role, 'pp')} makes more stages than the {layers} layers of {split.name}"
        yield split.refusal(message, at, f"use at most {layers} stages")
    elif (partition := split.worker.env.get(name)) and partition.value is not None:
        counts = [as_int(count) for count in as_text(partition.value).split(",")]
        if None in counts or len(counts) != stages or sum(filter(None, counts)) != layers:
            message = (
                f"{name} is {show(partition.plain)}, but it must divide the {layers} layers of {split.name} "
                f"among {stages} stages"
            )
            fix = f"list {stages} numbers that add up to {layers}, or delete it"
            yield split.refusal(message, partition, fix, [see("PP", at)])
