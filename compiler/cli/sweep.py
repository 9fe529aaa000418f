"""The options that choose a sweep's jobs, which `matrix`, `submit` and `cancel` share."""

from __future__ import annotations

import re
from dataclasses import fields
from functools import wraps
from typing import Any

import click

from ..submit.sweep import Sweep
from .common import Command, Selection, selecting

_COUNT = click.IntRange(min=1)


_EVAL_FLAGS = {"evals": "default", "evals_only": "only", "all_evals": "all", "no_evals": None}


def _shard(ctx: click.Context, parameter: click.Parameter, text: str | None) -> tuple[int, int] | None:
    if text is None:
        return None
    match = re.fullmatch(r"([0-9]{1,9})/([0-9]{1,9})", text)
    if match is None:
        raise click.BadParameter("write it as I/N, such as 1/2")
    return int(match[1]), int(match[2])


def _filter(*names: str, about: str, **settings: Any) -> Command:
    return click.option(*names, multiple=True, help=f"{about} Repeatable.", **settings)


def _variations(ctx: click.Context, parameter: click.Parameter, texts: tuple[str, ...]) -> tuple[str, ...]:
    try:
        Sweep(vary=texts)
    except ValueError as error:
        raise click.UsageError(str(error)) from None
    return texts


vary_option = _filter(
    "--vary",
    metavar="PATH=A,B",
    callback=_variations,
    about="Try these values of a recipe's key, with a job for each combination.",
)
paths_argument = click.argument("paths", nargs=-1, metavar="[PATH]...", type=click.Path(readable=False))

_OPTIONS = (
    click.option("--base", metavar="REV", help="Only the jobs that infx diff says need a run."),
    _filter("--point", "points", metavar="JOB", about="Only this job: its id, a part of it, or a glob."),
    click.option("--cluster", metavar="ID", help="Only the jobs that can run on this cluster."),
    _filter("--runner", "--runner-type", "runners", metavar="LABEL", about="Only this label or cluster."),
    _filter("--framework", "frameworks", metavar="NAME", about="Only this framework."),
    _filter("--precision", "precisions", metavar="NAME", about="Only this precision."),
    _filter("--model-prefix", "model_prefixes", metavar="NAME", about="Only this model-prefix."),
    _filter(
        "--scenario",
        "--scenario-type",
        "scenarios",
        type=click.Choice(["fixed-seq-len", "agentic-coding", "video-generation"]),
        about="Only this scenario.",
    ),
    _filter("--seq-lens", "lengths", metavar="8k1k", about="Only these lengths; also as 8192/1024."),
    click.option(
        "--multi-node/--single-node",
        "multinode",
        default=None,
        help="Only multi-node jobs, or only single-node ones.",
    ),
    _filter("--conc", "concurrencies", type=_COUNT, metavar="N", about="Only this concurrency."),
    click.option("--min-conc", type=_COUNT, metavar="N", help="No concurrency below this."),
    click.option("--max-conc", type=_COUNT, metavar="N", help="No concurrency above this."),
    click.option("--evals", is_flag=True, help="Run InferenceX's default evals too."),
    click.option("--evals-only", is_flag=True, help="Run the default evals, and no benchmark."),
    click.option("--all-evals", is_flag=True, help="Run every possible eval, and no benchmark."),
    click.option("--no-evals", is_flag=True, help="Run no eval. This is the default."),
    click.option(
        "--trim-conc", is_flag=True, help="Of jobs that differ only in concurrency, keep the lowest."
    ),
    click.option(
        "--smoke", is_flag=True, help="As --trim-conc, with the default evals as jobs of their own."
    ),
    click.option(
        "--shard",
        metavar="I/N",
        callback=_shard,
        help="Only every Nth job, starting at the Ith. A GitHub matrix takes 256.",
    ),
    vary_option,
)


def sweeping(command: Command) -> Command:
    """Add the selection options. The command's first arguments are the `Selection` and the `Sweep`."""

    @wraps(command)
    def swept(selection: Selection, **options: Any) -> Any:
        flags = [flag for flag in _EVAL_FLAGS if options.pop(flag)]
        if len(flags) + options["smoke"] > 1:
            raise click.UsageError(
                "give only one of --evals, --evals-only, --all-evals, --no-evals and --smoke"
            )
        values = {field.name: options.pop(field.name) for field in fields(Sweep) if field.name in options}
        values["evals"] = _EVAL_FLAGS[flags[0]] if flags else None
        if values.get("paths"):
            selection, values["paths"] = selection.around(values["paths"])
            values["paths"] = values["paths"] or ["."]  # the whole project is a selection too
        try:
            sweep = Sweep(config_keys=selection.keys, **values)
        except ValueError as error:
            raise click.UsageError(str(error)) from None
        return command(selection, sweep, **options)

    for option in reversed(_OPTIONS):
        option(swept)
    return selecting(swept)
