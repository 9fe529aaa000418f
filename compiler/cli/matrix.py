"""`matrix`."""

from __future__ import annotations

import json
from typing import Any

import click

from ..model.diagnostics import plural
from ..submit.sweep import Sweep
from .common import Selection, format_option, print_columns, progress, report
from .sweep import paths_argument, sweeping

_GITHUB_JOBS = 256


@click.command()
@paths_argument
@format_option("table", "json")
@click.option("--env", is_flag=True, help="With JSON, add each job's variables as `env`.")
@sweeping
def matrix(selection: Selection, sweep: Sweep, form: str, env: bool) -> None:
    """List the jobs, and what they cost.

    Each job has an id that other commands take. NODES is the row's node-count, and ALLOCATION is what srtctl
    asks Slurm for. The JSON is a list that a workflow matrix can take. A PATH selects as for `infx check`.
    """
    if env and form != "json":
        raise click.UsageError("--env needs --format json")
    result = selection.project().matrix(sweep, env=env, progress=progress)
    report(result.warnings)
    if form == "json":
        click.echo(json.dumps(result.rows))
    else:
        heading = ("ID", "RUNNER", "NODES", "CONCURRENCY", "ALLOCATION")
        print_columns([heading, *map(_cells, result.names, result.rows)])
        click.echo()
    if len(result.rows) > _GITHUB_JOBS:
        shards = -(-len(result.rows) // _GITHUB_JOBS) * (sweep.shard[1] if sweep.shard else 1)
        limit = f"a GitHub matrix takes at most {_GITHUB_JOBS} jobs, and these are {len(result.rows)}"
        click.echo(f"warning: {limit}; split them with --shard 1/{shards} and so on", err=True)
    click.echo("\n".join(map(str, result.cost)) or "Cost: no jobs", err=form == "json")


def _cells(name: str, row: dict[str, Any]) -> tuple[str, ...]:
    conc = row.get("conc", row.get("conc-list"))
    concurrencies = conc if isinstance(conc, list) else [conc]
    size = row["allocation"]
    asked = f"{plural(size['nodes'], 'node')}, {plural(size['gpus'], 'GPU')}" if size else "unknown"
    return (
        name,
        row.get("runner", "-"),
        str(row.get("node-count", 1)),
        " ".join(map(str, concurrencies)),
        asked,
    )
