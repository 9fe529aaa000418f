"""What the tests share: small projects, the command line and the optional corpus."""

import textwrap
from pathlib import Path

import pytest

from infx_recipes.load.parse import parse

REPOSITORY = Path(__file__).resolve().parent.parent
CORPUS = REPOSITORY.parent / "shared" / "corpus"

needs_corpus = pytest.mark.skipif(
    not CORPUS.is_dir(), reason="the corpus of real InferenceX files is not beside this repository"
)


def tree(text, file="recipe.yaml", layer="recipe"):
    """A located tree from YAML text."""
    return parse(file, textwrap.dedent(text).lstrip("\n").encode(), layer).root


def write(root, files):
    """Write `{path: text}` under `root`. None deletes a file."""
    for name, text in files.items():
        path = root / name
        if text is None:
            path.unlink(missing_ok=True)
            continue
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(text).lstrip("\n"), encoding="utf-8")
    return root
