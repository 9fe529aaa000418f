"""`python -m infx_recipes` is `infx`."""

from .cli import main

main()
