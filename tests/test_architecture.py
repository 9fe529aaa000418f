"""The tree shows the design, and docs/architecture.md describes that tree."""

import re

from support import REPOSITORY

COMPILER = REPOSITORY / "compiler"
PAGE = (REPOSITORY / "docs/architecture.md").read_text("utf-8")


def test_page_names_every_folder_and_only_places_that_exist():
    named = set(re.findall(r"`([a-z_]+/[\w./]*)`", PAGE))
    assert [
        place for place in named if not ((COMPILER / place).exists() or (REPOSITORY / place).exists())
    ] == []
    assert {f"{path.parent.name}/" for path in COMPILER.glob("*/__init__.py")} <= named
