"""From a job's worker to the question that the probe gets."""

from __future__ import annotations

import json
import re
from contextlib import suppress
from functools import cached_property
from hashlib import sha256
from os.path import expandvars
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

from ...catalog.checkpoints.gpus import Gpu
from ...catalog.checkpoints.store import HUB_PREFIX, is_hub_name
from ...catalog.flags.frontends import match_frontend
from ...catalog.flags.programs import DYNAMO
from ...compile.job import Job
from ...compile.launch.srtslurm import job_settings
from ...model.diagnostics import CompileError
from ...model.secrets import is_secret
from ...model.speculation import speculation
from ..views.worker import Worker
from .arguments import MOUNTED_MODEL, Flags, NotAsked, as_words, model_word, worker_flags
from .configs import ModelConfigs
from .probe.protocol import ENGINES, Machine, Question, StandInFolder
from .variables import worker_variables

_LARGEST_NODE = 1024


class Inquiry(NamedTuple):
    """One question, with what goes along with it."""

    question: Question
    folders: dict[str, StandInFolder]
    lacking: str
    """Why a model's configs are missing, if they are. The engine's parser can still refuse the worker."""


class JobQuestions:
    def __init__(self, job: Job, root: Path, configs: ModelConfigs) -> None:
        self._job = job
        self._root = root
        self._configs = configs

    def about(self, worker: Worker, gpu: Gpu | None) -> Inquiry:
        """Raises `NotAsked` for a worker that the probe cannot judge."""
        role = worker.role
        if role.engine.name not in ENGINES:
            raise NotAsked(f"the probe does not serve {role.engine.title}")
        machine = self._machine(gpu)
        arguments = as_words(self._for_engine(worker, worker_flags(role, self._model_path)))
        variables = {name: value for name, value in worker_variables(worker).items() if not is_secret(name)}
        folders, lacking = {}, ""
        for word in self._models_of(worker):
            try:
                folder = StandInFolder(path=_stand_in_path(word), files=self._configs_of(word))
            except NotAsked as reason:
                lacking = lacking or str(reason)
                continue
            folders[sha256(json.dumps(folder).encode()).hexdigest()] = folder
            arguments = [_with_path(argument, word, folder["path"]) for argument in arguments]
        question = Question(
            engine=role.engine.name,
            machine=machine,
            has_server=role.has_server,
            arguments=arguments,
            variables=variables,
            folders=list(folders),
            has_configs=not lacking,
        )
        return Inquiry(question, folders, lacking)

    def container(self, worker: Worker) -> str:
        """What srtctl hands to Pyxis: the staged file, where the cluster has one."""
        written = worker.role.container or self._job.tree.nearest("model", "container")
        return self._resolved("containers", str(written.value))

    def _machine(self, gpu: Gpu | None) -> Machine:
        if gpu is None:
            raise NotAsked("the type of GPU is not known")
        if gpu.capability is None:
            raise NotAsked(f"the probe cannot pretend to be an {gpu.name.upper()}")
        size = self._job.recipe.gpus_per_node
        if not self._job.knows_node_size or not 0 < size <= _LARGEST_NODE:
            raise NotAsked("the number of GPUs in a node is not known")
        return Machine(gpu=gpu.name, capability=gpu.capability, memory_mib=round(gpu.gib * 1024), gpus=size)

    def _for_engine(self, worker: Worker, flags: Flags) -> Flags:
        """Without the flags, and the values, that a Dynamo worker takes for itself."""
        recipe, engine = worker.role.recipe, worker.role.engine
        if not recipe.has_dynamo_workers:
            return flags
        dynamo, _ = match_frontend(self._job.workspace.catalog, DYNAMO, recipe, worker.image)
        taken = {name for table in dynamo.candidates for name in table.workers.get(engine.name, ())}
        return [
            (name, value)
            for name, value in flags
            if name.partition("=")[0] not in taken
            and not name.startswith("dyn-")
            and value not in engine.builds.wrapper_choices.get(name, ())
        ]

    def _models_of(self, worker: Worker) -> list[str]:
        """The model and any draft model, as the arguments name them."""
        words = [model_word(self._model_path)]
        with suppress(CompileError):  # the engine will say what is wrong with it
            draft = speculation(worker.role)
            if draft and "/" in draft.draft_model:
                words.append(draft.draft_model)
        return list(dict.fromkeys(words))

    def _configs_of(self, word: str) -> dict[str, str]:
        if word != model_word(self._model_path):
            return self._configs.find([word], self._on_this_machine(word))
        written = str(self._job.tree.read("model", "path"))
        names = [name.removeprefix(HUB_PREFIX) for name in (str(self._job.model.value), written)]
        staged = self._root / self._model_path if word == MOUNTED_MODEL else None
        return self._configs.find(names, staged)

    def _on_this_machine(self, path: str) -> Path | None:
        """The folder that the job's mounts put at a path in its container."""
        mounts = dict(self._settings.get("default_mounts") or {})
        mounts |= self._job.tree.read("container_mounts", default={})
        for mount in self._job.tree.read("extra_mount", default=[]):
            host, _, target = str(mount).partition(":")
            mounts[host] = target
        if not self._model_path.startswith(HUB_PREFIX):
            mounts[self._model_path] = MOUNTED_MODEL
        for host, target in sorted(mounts.items(), key=lambda mount: -len(str(mount[1]))):
            if target and PurePosixPath(path).is_relative_to(str(target)):
                return self._root / expandvars(str(host)) / PurePosixPath(path).relative_to(str(target))
        return None

    @cached_property
    def _model_path(self) -> str:
        return self._resolved("model_paths", str(self._job.tree.read("model", "path")))

    def _resolved(self, table: str, name: str) -> str:
        return expandvars(str((self._settings.get(table) or {}).get(name) or name))

    @cached_property
    def _settings(self) -> dict[str, Any]:
        """The job's `srtslurm.yaml`. A job that has none yet, for want of one cluster, has no aliases."""
        with suppress(CompileError):
            return dict(job_settings(self._job, self._root)[0].plain or {})
        return {}


def _stand_in_path(word: str) -> str:
    """The relative folder that stands for a model. A name on the Hub is one already."""
    return word if is_hub_name(word) else "./" + re.sub(r"[^\w.-]+|\.\.", "_", word.strip("/"))[-200:]


def _with_path(argument: str, word: str, path: str) -> str:
    """The argument with a model's path replaced, where that is all of it or a string in its JSON."""
    return path if argument == word else argument.replace(json.dumps(word), json.dumps(path))
