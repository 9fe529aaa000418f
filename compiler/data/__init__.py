"""Facts about engines and models, templates, and the starter project."""

from functools import cache
from pathlib import Path
from typing import Any

import yaml

FOLDER = Path(__file__).parent


@cache
def facts(name: str) -> Any:
    """The contents of `<name>.yaml` in this folder. Callers share it and must not change it."""
    return yaml.load((FOLDER / f"{name}.yaml").read_bytes(), yaml.CSafeLoader)
