"""The command line. Commands import the compiler when they run, so that help and completion are instant."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import click

from . import bump, catalog, check, compile, migrate, review, start, submit
from .common import report


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        from ..diagnostics import CompileError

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
    """Compile master rows, recipes and shared fragments into srt-slurm recipes."""
    ctx.obj = folder


for _command in (
    compile.generate,
    compile.matrix,
    compile.bind,
    submit.submit,
    submit.status,
    submit.cancel,
    start.init,
    migrate.migrate,
    start.schemas,
    check.check,
    check.rule,
    bump.bump,
    review.diff,
    review.explain,
    review.graph,
    catalog.catalog,
):
    cli.add_command(_command)
