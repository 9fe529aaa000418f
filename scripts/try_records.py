"""Test what infx knows of an engine against one release of that engine, which COMMAND starts.

It puts each shipped record's example, and a near miss, to the engine. A record is confirmed if the engine
refuses the one and accepts the other. It then makes seeded changes to real workers, and lists what the
engine refuses and `check` does not. It exits with 1 if there is something to read.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

import click
from engine_trials import Bench
from record_trials import RecordTrial, try_all_records
from worker_changes import missed_refusals

from infx_recipes.catalog.flags.table import release_order
from infx_recipes.check.refusals.store import SHIPPED, shipped
from infx_recipes.model.diagnostics import plural

FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)


@click.command(help=__doc__)
@click.argument("engine", type=click.Choice(["sglang", "vllm"]))
@click.argument("release")
@click.argument("command")
@click.option("--models", type=FOLDER, required=True, help="Configs of real models, laid out by Hub name.")
@click.option(
    "--workers", type=FOLDER, multiple=True, help="A project whose workers are changed. Repeatable."
)
@click.option("--changes", default=200, show_default=True, help="How many changes to try.")
@click.option("--seed", default=0, show_default=True)
@click.option("--record", "pattern", default="", metavar="REGEX", help="Try only the records of these names.")
@click.option("--all", "is_all", is_flag=True, help="List every record, with the engine's words.")
@click.option("--write", is_flag=True, help="Store in each record whether this release confirmed it.")
def main(
    engine: str,
    release: str,
    command: str,
    models: Path,
    workers: tuple[Path, ...],
    changes: int,
    seed: int,
    pattern: str,
    is_all: bool,
    write: bool,
) -> None:
    bench = Bench(engine, release, command, models)
    records = [
        each for each in shipped(engine).values() if each.is_in(release) and re.search(pattern, each.name)
    ]
    trials = try_all_records(bench, records)
    doubts = [trial for trial in trials if needs_reading(trial)]
    for trial in trials if is_all else doubts:
        print(
            f"{trial.outcome}: {trial.record.name}\n  record  {' '.join(trial.record.fields.reason.split())}"
        )
        print("".join(f"  {line}\n" for line in trial.details), end="")
    tally = ", ".join(
        f"{count} {outcome}" for outcome, count in Counter(each.outcome for each in trials).items()
    )
    print(
        f"{plural(len(trials), 'record')} of {engine} {release}: {tally}. {len(doubts)} to read.", flush=True
    )
    if write:
        store_confirmations(engine, release, trials)

    missed = missed_refusals(bench, workers, changes, seed) if workers else None
    if missed:
        for site, (example, count) in missed.by_site.items():
            print(f"missed {count} at {site}\n  {example}")
        print(
            f"Of {missed.tried} changes the engine refuses {missed.refused}; check reports {missed.caught}."
        )
    raise SystemExit(int(bool(doubts or (missed and missed.by_site))))


def needs_reading(trial: RecordTrial) -> bool:
    """Whether the engine accepts what it refused in another release. Other refusals may just come later."""
    return trial.outcome == "accepted" and bool(trial.record.fields.confirmed)


def store_confirmations(engine: str, release: str, trials: Iterable[RecordTrial]) -> None:
    """Rewrite each record's `confirmed` line, which stands before its example."""
    lines = {}
    for trial in trials:
        releases = set(trial.record.fields.confirmed) - {release}
        releases |= {release} if trial.outcome == "confirmed" else set()
        ordered = sorted(releases, key=release_order)
        lines[trial.record.name] = f"    confirmed: [{', '.join(ordered)}]\n" if ordered else ""
    for path in (SHIPPED / engine).glob("*.yaml"):
        name, kept = "", []
        for line in path.read_text(encoding="utf-8").splitlines(keepends=True):
            if heading := re.fullmatch(r"  ([\w-]+):\n", line):
                name = heading[1]
            if name in lines and line.startswith("    example:"):
                kept.append(lines[name])
            if not (name in lines and line.startswith("    confirmed:")):
                kept.append(line)
        path.write_text("".join(kept), encoding="utf-8")


if __name__ == "__main__":
    main()
