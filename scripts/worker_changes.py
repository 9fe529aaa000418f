"""For `try_records.py`: seeded changes of real workers, to find the refusals that `check` misses."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path
from random import Random
from typing import Any, NamedTuple

from engine_trials import Bench, Case, described

from infx_recipes.catalog.flags.parser import objection
from infx_recipes.catalog.flags.table import Table
from infx_recipes.check.views.worker import job_workers
from infx_recipes.compile.build import build_jobs
from infx_recipes.compile.workspace import open_folder
from infx_recipes.model.recipe import is_passed

_CHANGES_OF_A_WORKER = 20


class Missed(NamedTuple):
    tried: int
    refused: int
    caught: int
    by_site: dict[str, tuple[str, int]]
    """For each line of the engine whose refusals `check` missed, one of them in words, and how many."""


def missed_refusals(bench: Bench, projects: Sequence[Path], count: int, seed: int) -> Missed:
    real = {repr(case): case for project in projects for case in _real_workers(bench, project)}
    faulty = bench.with_errors(list(real.values()))  # the engine would stop at those faults, whatever changed
    workers = [case for number, case in enumerate(real.values()) if number not in faulty]
    if not workers:
        raise SystemExit(f"these projects have no sound {bench.engine} worker of a model in --models")
    used = list({repr(pair): pair for case in workers for pair in case["args"].items()}.values())
    random, changes = Random(seed), []
    by_model = [[case for case in workers if case["model"] == name] for name in bench.models]
    while len(changes) < count:
        worker = random.choice(random.choice(list(filter(None, by_model))))
        for _ in range(min(_CHANGES_OF_A_WORKER, count - len(changes))):
            name, value = _change(random, worker["args"], used, bench.table)
            text = f"{name} {'deleted' if value is None else value}"
            changes.append((text, {**worker, "args": worker["args"] | {name: value}}))

    cases = [case for _, case in changes]
    answers, caught = bench.answers(cases), bench.with_errors(cases)
    refused = [number for number, answer in enumerate(answers) if answer["outcome"] == "refused"]
    by_site: dict[str, tuple[str, int]] = {}
    for number in refused:
        if number not in caught:
            (text, case), answer = changes[number], answers[number]
            example = f"{case['model']}, {case['gpu']}, {case['role']}, {text}: {described(answer)}"
            site = answer["site"] or answer["text"][:60]
            first, earlier = by_site.get(site, (example, 0))
            by_site[site] = (first, earlier + 1)
    return Missed(len(cases), len(refused), len(caught.intersection(refused)), by_site)


def _real_workers(bench: Bench, project: Path) -> Iterator[Case]:
    """A project's workers on NVIDIA GPUs, without the flags that this release's parser would not take."""
    _, workspace = open_folder(project, (), None, None)
    for job in build_jobs(workspace, (), iter).jobs:
        for worker in job_workers(job).values():
            role, model = worker.role, worker.around.model
            if role.engine.name != bench.engine or not worker.is_on_cuda or not model:
                continue
            if model.name in bench.models:
                values = {name: role.args[key].plain for name, key in role.keys.items()}
                values = bench.respelt({"args": values})["args"]
                yield {
                    "model": model.name,
                    "gpu": next(gpu.name for gpu in worker.around.gpus if gpu),
                    "role": role.name,
                    "gpus": role.gpus,
                    "args": {
                        name: value for name, value in values.items() if _is_taken(bench.table, name, value)
                    },
                    "env": {name: node.value for name, node in worker.env.items()},
                }


def _is_taken(table: Table, name: str, value: Any) -> bool:
    problem = objection(table, name, value, server=False)
    return is_passed(value) and not (problem and problem.stops)


def _change(
    random: Random, args: dict[str, Any], used: list[tuple[str, Any]], table: Table
) -> tuple[str, Any]:
    """One flag and its new value: deleted, resized, another choice, another worker's, or any at all."""
    listed = [(name, choice) for name, flag in table.flags.items() for choice in flag.get("choices", ())]
    switches = [(name, True) for name, flag in table.flags.items() if flag.get("values") == "0"]
    numbers = [(name, value) for name, value in args.items() if type(value) is int]
    kinds = [
        [(name, None) for name in args],
        [(name, number) for name, value in numbers for number in (value * 2, value // 2, value + 1)],
        [(name, choice) for name, choice in listed if name in args],
        used,
        listed + switches,
    ]
    return random.choice(random.choice(list(filter(None, kinds))))
