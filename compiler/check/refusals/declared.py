"""Holding what a worker asks for against what its engine's tables declare.

The section `demands` in an engine's file of terms says which settings ask for what. A finding is made only
if every build that the image may hold objects.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import Any, NamedTuple

from ...catalog.checkpoints.gpus import Gpu
from ...catalog.checkpoints.record import Model
from ...catalog.flags.abilities import (
    AttentionNeeds,
    attention_lack,
    drafts_of,
    expert_format,
    expert_lack,
    model_lacks,
)
from ...catalog.flags.declared import DEVICES
from ...catalog.flags.history import releases_where
from ...catalog.flags.store import Catalog
from ...catalog.flags.table import Table
from ...model.diagnostics import Severity, series
from ...model.tree import Node
from ..views.values import UNKNOWN
from ..views.worker import Worker
from .conditions import holds, value_of
from .store import Demands, engine_facts, vocabulary

_ABILITIES = {
    "pipeline": "pipeline parallelism",
    "lora": "LoRA adapters",
    "replayssm": "ReplaySSM",
    "hc-sp": "sequence parallelism of hyper-connections",
}
_WITHOUT_STAGES = "delete {} and multiply the TP size by it"
_ATTENTION_LACKS = {
    "device": "has no kernels for {gpu}",
    "latent": "cannot serve this model's latent attention (MLA)",
    "plain": "serves only models with latent attention (MLA)",
    "sparse": "cannot serve this model's sparse attention",
    "dense": "serves only models with sparse attention",
    "sinks": "lacks this model's attention sinks on {gpu}",
    "window": "lacks this model's sliding window",
    "connector": "cannot work with a KV connector",
    "batch-invariance": "cannot give batch-invariant results",
    "cache": "does not take kv-cache-dtype {cache} on {gpu}",
    "block": "does not take block-size {block}",
}


class Shortfall(NamedTuple):
    """Something that a worker asks for, and its engine lacks."""

    message: str
    fix: str
    lines: list[Node]
    """The settings that ask for it, the most telling one first."""
    severity: Severity = "error"
    values: tuple[object, ...] = ()
    """As `Diagnostic.values`."""


class DeclaredJudge:
    """Each of `tests` reads only the settings that it needs, so that the jobs of a sweep share the rest."""

    def __init__(self, worker: Worker, catalog: Catalog) -> None:
        self._worker = worker
        self._catalog = catalog
        self._demands: Demands = engine_facts(worker.role.engine.name).demands
        self._tables = worker.match.candidates

    @property
    def tests(self) -> dict[str, Callable[[], Iterator[Shortfall]]]:
        if not self._tables or not all(table.declared for table in self._tables):
            return {}
        return {
            "architecture": self._architecture,
            "abilities": self._abilities,
            "draft": self._draft,
            "attention": self._attention,
            "experts": self._experts,
        }

    def _value(self, text: str) -> Any:
        """An expression's value. Most need a setting that is not stated, which is quick to see."""
        if not text:
            return None
        triggers = vocabulary(self._worker.role.engine.name).parse(text).triggers
        return None if triggers and triggers.isdisjoint(self._worker.stated) else value_of(self._worker, text)

    def _lines(self, *texts: str) -> list[Node]:
        parse = vocabulary(self._worker.role.engine.name).parse
        settings = [setting for text in texts if text for setting in parse(text).inputs]
        lines = (self._worker.line_of(kind, name) for kind, name, _ in settings)
        return list(dict.fromkeys(filter(None, lines)))

    @property
    def _model(self) -> Model | None:
        """The model, if the engine will load it with its own class for the architecture."""
        model = self._worker.model
        return model if model and model.architecture and not self._value(self._demands.other_class) else None

    @property
    def _gpu(self) -> Gpu | None:
        """The job's GPU, if all that it may get are one of the devices that tables know."""
        gpus = self._worker.around.gpus
        devices = {gpu and _device(gpu) for gpu in gpus}
        return next(iter(gpus)) if len(devices) == 1 and devices <= DEVICES.keys() else None

    @property
    def _title(self) -> str:
        return self._tables[0].title if len(self._tables) == 1 else self._worker.role.engine.title

    def _all_lack(self, architectures: Callable[[Table], list[str]], ability: str) -> bool:
        """Whether the ability is lacking in every build that has these classes, and on the job's platform."""
        gpu = self._gpu
        platforms = {DEVICES[_device(gpu)][0]} if gpu else {platform for platform, _, _ in DEVICES.values()}
        lacks = [
            model_lacks(table, name)
            for table in self._tables
            for name in architectures(table)
            if model_lacks(table, name) is not None
        ]
        return bool(lacks) and all(
            lacking and ability in lacking.get(platform, ()) for lacking in lacks for platform in platforms
        )

    def _architecture(self) -> Iterator[Shortfall]:
        model = self._model
        if not model or not self._worker.match.tables:
            return
        if not _none_registers(self._tables, model.architecture):
            return
        releases = self._catalog.releases(self._tables[0].engine)
        registering = (model_lacks(table, model.architecture) is not None for table in releases)
        if having := releases_where(releases, registering):
            yield Shortfall(
                f"{self._title} has no class for the architecture {model.architecture}, "
                "so it starts only if Transformers can stand in",
                f"use an image of a release that has it: {having}",
                [self._worker.image],
                "warning",
            )

    def _abilities(self) -> Iterator[Shortfall]:
        for ability, condition in self._demands.abilities.items():
            if not self._value(condition) or not (model := self._model):
                continue
            if self._all_lack(lambda _: [model.architecture], ability):
                subject = f"{self._title}'s class for {model.architecture}"
                fix = _WITHOUT_STAGES if ability == "pipeline" else "delete {}"
                yield Shortfall(
                    f"{subject} does not support {_ABILITIES[ability]}",
                    fix.format(self._flag(condition)),
                    self._lines(condition),
                )

    def _flag(self, text: str) -> str:
        """The name of the first setting of an expression that the recipe has."""
        settings = vocabulary(self._worker.role.engine.name).parse(text).inputs
        return next(
            (name for kind, name, _ in settings if self._worker.line_of(kind, name)), settings[0].name
        )

    def _draft(self) -> Iterator[Shortfall]:
        method = self._value(self._demands.draft_method)
        if not isinstance(method, str) or not (model := self._model):
            return
        draft = self._value(self._demands.draft_model)
        if draft is UNKNOWN:
            return
        target = None if draft else model
        if method == "mtp" and target and all(_lacks_mtp(table, target) for table in self._tables):
            message = f"{self._title} has no draft class for the method mtp with {model.architecture}"
            fix = "use another method, such as eagle3 with a draft model"
            yield Shortfall(message, fix, self._lines(self._demands.draft_method))
        condition = self._demands.abilities.get("pipeline", "")
        if (
            all(table.declared.get("draft_has_pipeline") for table in self._tables)
            and self._value(condition)
            and self._all_lack(lambda table: drafts_of(table, method, target), "pipeline")
        ):
            message = (
                f"{self._title} gives the draft the target's {self._flag(condition)}, "
                f"and its class for the method {method} does not support pipeline parallelism"
            )
            fix = f"{_WITHOUT_STAGES.format(self._flag(condition))}, or do not speculate"
            yield Shortfall(message, fix, self._lines(condition, self._demands.draft_method))

    def _attention(self) -> Iterator[Shortfall]:
        demands, gpu, model = self._demands, self._gpu, self._model
        if gpu is None:
            return
        chosen = {text: self._value(text) for text in demands.attention}
        named = {name: text for text, name in chosen.items() if isinstance(name, str)}
        if named and self._may_choose(model, gpu):
            return
        if not named and (UNKNOWN in chosen.values() or not model or not model.attention):
            return  # some backend serves plain attention on every GPU
        needs = self._needs(gpu)
        for name, text in named.items() or [("", "")]:
            lacks = _attention_lacks(self._tables, name, needs)
            if lacks:
                yield self._attention_shortfall(name, text, lacks[-1], needs, gpu)

    def _may_choose(self, model: Model | None, gpu: Gpu) -> bool:
        """Whether the model may name its own backend, and pass over the flag."""
        platform = DEVICES[_device(gpu)][0]
        lacks = (model_lacks(table, model.architecture) or {} for table in self._tables) if model else ()
        return any("backend-choice" in lacking.get(platform, ()) for lacking in lacks)

    def _needs(self, gpu: Gpu) -> AttentionNeeds:
        demands = self._demands
        kinds = frozenset(kind for kind, text in demands.kinds.items() if holds(self._worker, text) is True)
        cache, block = self._value(demands.cache), self._value(demands.block)
        return AttentionNeeds(
            _device(gpu),
            kinds,
            cache if isinstance(cache, str) else "",
            block if type(block) is int else 0,
            self._value(demands.own_backends) is not False,
        )

    def _attention_shortfall(
        self, name: str, text: str, lack: str, needs: AttentionNeeds, gpu: Gpu
    ) -> Shortfall:
        demands, newest = self._demands, self._tables[-1]
        phrase = _ATTENTION_LACKS[lack].format(gpu=gpu.name, cache=needs.cache, block=needs.block)
        cause = {"cache": demands.cache, "block": demands.block}.get(lack, "")
        if not name:
            message = f"{self._title} has no attention backend that serves this model on {gpu.name}"
            message += "" if lack == "device" else f": the one that comes nearest {phrase}"
            fix = (
                f"change {self._flag(cause)}"
                if cause
                else "run this model on another kind of GPU, such as Hopper"
            )
            return Shortfall(message, fix, self._lines(cause) or [self._worker.image])
        defaults = newest.declared.get("default_attention", {}).get(DEVICES[needs.device][0], ())
        able = [other for other in defaults if other in newest.declared["attention"]]
        able = [other for other in able if not attention_lack(newest, other, needs)]
        fix = f"delete {self._flag(text)}, so that the engine chooses"
        if cause and defaults and not able:
            fix = f"change {self._flag(cause)}"
        elif able and self._worker.model:
            fix += f"; nothing is declared against {series(able, 'or')}"
        # A model without a record may be one that passes over the flag.
        severity: Severity = "error" if self._worker.model else "warning"
        message = f"in {self._title}, the attention backend {name} {phrase}"
        decisive = {"device": gpu.name, "cache": needs.cache, "block": needs.block}.get(lack)
        return Shortfall(
            message, fix, self._lines(text, cause), severity, (name, decisive) if decisive else ()
        )

    def _experts(self) -> Iterator[Shortfall]:
        backend = self._value(self._demands.experts)
        if not isinstance(backend, str) or not (model := self._model) or not (stored := expert_format(model)):
            return
        gpu = self._gpu
        device = _device(gpu) if gpu else ""
        lacks = [expert_lack(table, stored, backend, device) for table in self._tables]
        if all(lacks):
            flag, weights = self._flag(self._demands.experts), "unquantized" if stored == "none" else stored
            place = f" on {gpu.name}" if gpu and lacks[-1] == "device" else ""
            message = f"in {self._title}, {flag} {backend} has no kernel for {weights} experts{place}"
            fix = f"delete {flag}, so that the engine chooses"
            # Where only a file beside the config names the format, the engine may not take it up.
            severity: Severity = "error" if stored == "none" or model.quant_method else "warning"
            yield Shortfall(message, fix, self._lines(self._demands.experts), severity)


def _device(gpu: Gpu) -> str:
    return f"sm{gpu.capability}" if gpu.capability else gpu.generation


def _none_registers(tables: tuple[Table, ...], architecture: str) -> bool:
    return all("models" in table.declared and model_lacks(table, architecture) is None for table in tables)


def _lacks_mtp(table: Table, model: Model) -> bool:
    """Whether the engine has the model, and the code that finds MTP layers never names it.

    That code may know a multimodal model by its inner config, which a record does not keep.
    """
    targets = table.declared.get("drafts", {}).get("mtp")
    if not targets or not model.model_type or model.has_only_sizes or "vision" in model.features:
        return False
    is_named = any(target in model.model_type or target in model.architecture for target in targets)
    return not is_named and model_lacks(table, model.architecture) is not None


@lru_cache(maxsize=1024)
def _attention_lacks(tables: tuple[Table, ...], name: str, needs: AttentionNeeds) -> list[str]:
    """What each build holds against a backend. Empty unless all hold something against it."""
    lacks = [attention_lack(table, name, needs) for table in tables]
    return lacks if all(lacks) else []
