"""The command line. Each command is the module of its name, which is imported only when it is called."""

from __future__ import annotations

from importlib import import_module
from pathlib import Path
from typing import Any

import click

_BY_TASK = {
    "Check recipes": {
        "check": "Find what would stop a job, or mislabel its result.",
        "rule": "Explain a rule of `check`, or list the rules.",
        "catalog": "Manage the tables of engine flags, and the records of models.",
    },
    "Compile and review": {
        "generate": "Write one complete recipe for each job, and a manifest.",
        "diff": "Show what changed in the jobs, grouped by cause.",
        "explain": "Show where a job's values came from.",
        "graph": "Draw what the entries depend on, or list the jobs that FILE reaches.",
    },
    "Run jobs": {
        "matrix": "List the jobs, and what they cost.",
        "bind": "Write one job's recipe.yaml, srtslurm.yaml and submit.sh.",
        "submit": "Check the selected jobs, show their cost, and submit them through srtctl.",
        "status": "Show the state and log of each job of a run.",
        "results": "Show what jobs measured, why they failed, and what changed since another run.",
        "cancel": "Cancel the pending and running jobs of a run, and no others.",
    },
    "Rewrite a project": {
        "add": "Take recipes into the project, each job as a row of a master.",
        "bump": "Move the selected entries to another image, and rename flags to suit it.",
        "migrate": "Convert an older project to infx's layout, or share what its recipes repeat.",
    },
    "Set up": {
        "init": "Start a small working project in DIR.",
        "lsp": "Serve findings, completion and hover to an editor, as a language server on stdio.",
        "schemas": "Copy the JSON Schemas to .infx/schemas, and print the editor settings that use them.",
    },
}
_STAND_INS = [
    click.Command(name, short_help=summary) for task in _BY_TASK.values() for name, summary in task.items()
]
"""What help, completion and "did you mean" list, so that they do not wait for the compiler."""


class _Commands(click.Group):
    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        name, _, rest = super().resolve_command(ctx, args)
        return name, getattr(import_module(f".{name}", __name__), name) if name else None, rest

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, self.commands))
        for task, commands in _BY_TASK.items():
            with formatter.section(task):
                formatter.write_dl([(f"{name:<{width}}", summary) for name, summary in commands.items()])

    def invoke(self, ctx: click.Context) -> Any:
        from ..model.diagnostics import CompileError
        from .common import report

        try:
            return super().invoke(ctx)
        except CompileError as error:
            report(error.diagnostics)
            ctx.exit(1)
        except KeyboardInterrupt:
            ctx.exit(130)


@click.group(
    cls=_Commands,
    commands=_STAND_INS,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.option(
    "-C",
    "folder",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    default=".",
    metavar="DIR",
    help="The project. Default: the working directory.",
)
@click.version_option(package_name="infx-recipes", prog_name="infx")
@click.pass_context
def cli(ctx: click.Context, folder: Path) -> None:
    """Check, compile and submit srt-slurm recipes.

    Start with `infx check FOLDER` on recipes that you have, or `infx init DIR` for a new project.
    """
    ctx.obj = folder
