"""For `try_records.py`: putting workers to the engine and to `check`."""

from __future__ import annotations

import json
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import yaml

from infx_recipes.catalog.checkpoints.record import Model
from infx_recipes.catalog.flags.store import Catalog
from infx_recipes.catalog.make.models.checkpoint import from_folder
from infx_recipes.check.engine.ask import ask
from infx_recipes.check.engine.command import EngineCommand
from infx_recipes.check.engine.probe.protocol import Answer, not_judged
from infx_recipes.check.refusals.example import example_recipe
from infx_recipes.check.run import check
from infx_recipes.cli.engine import EngineProgressLine
from infx_recipes.compile.build import build_jobs
from infx_recipes.compile.workspace import Workspace, open_folder
from infx_recipes.model.diagnostics import errors_in

Case = Mapping[str, Any]
"""A worker in the form of a record's example. Its `model` is the name of one of the bench's models."""

_IMAGES = {"sglang": "lmsysorg/sglang:v{}", "vllm": "vllm/vllm-openai:v{}"}
_GPUS_PER_NODE = 8
_PARTNERS = {"prefill": "decode", "decode": "prefill"}
_OF_LATER_STAGES = ("memory-floor",)
"""Rules whose errors stop a job for another reason than the engine's."""


class Bench:
    """One release of an engine, and the models that it is tried with."""

    def __init__(self, engine: str, release: str, command: str, models: Path) -> None:
        self.engine = engine
        self.release = release
        self.image = _IMAGES[engine].format(release)
        self.catalog = Catalog()
        self.table = self.catalog.match(engine, self.image).candidates[-1]
        self._command = command
        self._models = models

    @cached_property
    def models(self) -> dict[str, Model]:
        """By name, the smallest first."""
        folders = {path.parent.relative_to(self._models).as_posix(): path.parent for path in self._configs()}
        models = [from_folder(name, folder) for name, folder in folders.items()]
        models.sort(key=lambda model: sum(part.parameters for part in model.weights))
        return {model.name: model for model in models}

    def _configs(self) -> list[Path]:
        return sorted(self._models.glob("*/*/config.json"))

    def respelt(self, case: Case) -> Case:
        """SGLang 1.0 has one flag for attention DP, where most examples and workers have two."""
        args = dict(case.get("args", {}))
        if "removed" in self.table.flags.get("enable-dp-attention", {}) and args.pop(
            "enable-dp-attention", None
        ):
            sizes = [args.pop(name) for name in ("dp", "dp-size", "data-parallel-size") if name in args]
            args["attn-dp-size"] = sizes[-1] if sizes else 1
        return {**case, "args": args}

    def answers(self, cases: Sequence[Case]) -> list[Answer]:
        answers = [not_judged("srtctl would not load it") for _ in cases]
        with self._project(cases) as (root, workspace):
            command = EngineCommand(self._command, root, self._models, EngineProgressLine())
            for job, worker, answer in ask(command, build_jobs(workspace, (), iter).jobs):
                number = int(job.point.config_key)
                if worker.role.name == cases[number].get("role", "agg"):
                    answers[number] = answer
        if other := {answer["version"].partition("+")[0] for answer in answers} - {"", self.release}:
            sys.exit(f"the command runs {self.engine} {other.pop()}, not {self.release}")
        return answers

    def with_errors(self, cases: Sequence[Case]) -> set[int]:
        """The numbers of the cases in whose own role `check` finds an error."""
        numbers = set()
        with self._project(cases) as (root, workspace):
            for error in errors_in(check(workspace).diagnostics):
                number = int(Path(error.file).stem)
                before = (root / error.file).read_text().splitlines()[: error.line]
                partner = _PARTNERS.get(cases[number].get("role", "agg"))
                if error.rule not in _OF_LATER_STAGES and f"  {partner}:" not in before:
                    numbers.add(number)
        return numbers

    @contextmanager
    def _project(self, cases: Sequence[Case]) -> Iterator[tuple[Path, Workspace]]:
        with TemporaryDirectory() as folder:
            for number, case in enumerate(cases):
                values = json.loads(json.dumps(self._recipe(case)))  # shares nothing, so needs no anchors
                Path(folder, f"{number}.yaml").write_text(yaml.dump(values, sort_keys=False))
            yield open_folder(folder, (), None, None)

    def _recipe(self, case: Case) -> dict[str, Any]:
        """A whole recipe. A role that needs a partner gets a bare one, which is written last."""
        own = case.get("role", "agg")
        variables = {name: str(value) for name, value in case.get("env", {}).items()}
        roles = {own: {**case, "env": variables}} | ({_PARTNERS[own]: {}} if own in _PARTNERS else {})
        recipe = example_recipe(self.engine, case, roles)
        recipe["frontend"]["enable_multiple_frontends"] = False
        recipe["resources"]["gpu_type"] = case.get("gpu", "h200")
        for name, role in roles.items():
            nodes = -(-role.get("gpus", _GPUS_PER_NODE) // _GPUS_PER_NODE)
            if "roles" in recipe:
                recipe["roles"][name]["nodes"] = nodes
            else:
                recipe["resources"][f"{name}_nodes"] = nodes
        model = {"path": f"hf:{case['model']}", "container": self.image, "precision": "fp8"}
        return {"name": "case", "model": model} | recipe


def described(answer: Answer) -> str:
    place = f" at {answer['site']}" if answer["site"] else ""
    return f"{answer['outcome']} ({answer['stage']}{place}) {' '.join(answer['text'].split())[:240]}".strip()
