"""`lsp`: help while typing."""

from __future__ import annotations

from importlib.util import find_spec

import click


@click.command()
@click.option("--stdio", is_flag=True, hidden=True, expose_value=False)  # some editors always pass it
def lsp() -> None:
    """Serve findings, completion and hover to an editor, as a language server on stdio."""
    if find_spec("pygls") is None:
        raise click.ClickException("infx lsp needs the lsp extra: pip install 'infx-recipes[lsp]'")
    from ..lsp.server import serve

    serve()
