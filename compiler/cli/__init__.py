"""The command line. Commands import the compiler when they run, so that help and completion are instant."""

from __future__ import annotations

from itertools import chain
from pathlib import Path
from typing import Any

import click

from . import bump, catalog, check, compile, lsp, migrate, review, start, submit
from .common import report

_BY_TASK: dict[str, tuple[click.Command, ...]] = {
    "Check recipes": (check.check, check.rule, catalog.catalog),
    "Compile and review": (compile.generate, review.diff, review.explain, review.graph),
    "Run jobs": (compile.matrix, compile.bind, submit.submit, submit.status, submit.cancel),
    "Rewrite a project": (bump.bump, migrate.migrate),
    "Set up": (start.init, lsp.lsp, start.schemas),
}


class _Commands(click.Group):
    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, self.commands))
        for task, commands in _BY_TASK.items():
            with formatter.section(task):
                formatter.write_dl(
                    [(f"{command.name:<{width}}", command.get_short_help_str(200)) for command in commands]
                )

    def invoke(self, ctx: click.Context) -> Any:
        from ..model.diagnostics import CompileError

        try:
            return super().invoke(ctx)
        except CompileError as error:
            report(error.diagnostics)
            ctx.exit(1)
        except KeyboardInterrupt:
            ctx.exit(130)


@click.group(
    cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100}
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


for _command in chain(*_BY_TASK.values()):
    cli.add_command(_command)
