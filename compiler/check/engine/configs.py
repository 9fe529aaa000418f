"""Finding a model's configs on this machine. They are all that the engine gets of a checkpoint."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from ...catalog.checkpoints.store import is_hub_name
from ...catalog.make.models.checkpoint import CONFIG, QUANTIZATION_FILES, is_there, read_config
from ...model.diagnostics import CompileError
from .arguments import NotAsked

_FILES = (
    CONFIG,
    *QUANTIZATION_FILES,
    "generation_config.json",
    "preprocessor_config.json",
    "processor_config.json",
    "video_preprocessor_config.json",
)


class ModelConfigs:
    """Reads each folder once. `models` is the folder of `--models`."""

    def __init__(self, models: Path | None) -> None:
        self._models = models
        self._read: dict[Path, dict[str, str]] = {}

    def find(self, names: Sequence[str], staged: Path | None) -> dict[str, str]:
        """The text of each config, by its file's name. Raises `NotAsked` if there are none to be had.

        `names` are the model's name on the Hub or its alias, and `staged` is its checkpoint's folder.
        """
        for folder in self._places(names, staged):
            if folder not in self._read:
                self._read[folder] = _configs_in(folder)
            if self._read[folder]:
                return self._read[folder]
        if named := next(filter(_is_relative_name, names), None):
            raise NotAsked(
                f"no {CONFIG} was found for {named}; put it in {named} under the folder of --models"
            )
        raise NotAsked(f"this machine has no {CONFIG} of {staged or names[0]}")

    def _places(self, names: Sequence[str], staged: Path | None) -> Iterator[Path]:
        if self._models:
            yield from (self._models / name for name in names if _is_relative_name(name))
        if staged:
            yield staged
        for name in filter(is_hub_name, names):
            yield from _snapshots(name)


def _is_relative_name(name: str) -> bool:
    return is_hub_name(name) or is_hub_name(f"alias/{name}")


def _snapshots(name: str) -> list[Path]:
    """The Hugging Face cache's copy of a model: that of its main branch, or else its only one."""
    caches = os.environ.get("XDG_CACHE_HOME") or "~/.cache"
    home = os.environ.get("HF_HOME") or f"{caches}/huggingface"
    cache = os.environ.get("HF_HUB_CACHE") or os.environ.get("HUGGINGFACE_HUB_CACHE") or f"{home}/hub"
    repository = Path(os.path.expanduser(cache), f"models--{name.replace('/', '--')}")  # noqa: PTH111 - never raises
    try:
        return [repository / "snapshots" / os.fsdecode((repository / "refs" / "main").read_bytes()).strip()]
    except (FileNotFoundError, NotADirectoryError):  # a download by commit leaves no branch
        snapshots = list(repository.glob("snapshots/*"))
        return snapshots if len(snapshots) == 1 else []
    except OSError as error:
        raise NotAsked(f"{repository} cannot be read: {error.strerror}") from None


def _configs_in(folder: Path) -> dict[str, str]:
    """Empty if the folder holds no model."""
    try:
        present = [name for name in _FILES if is_there(folder / name)] if is_there(folder / CONFIG) else []
        return {name: json.dumps(read_config(folder / name)) for name in present}
    except CompileError as error:
        fault = error.diagnostics[0]
        raise NotAsked(f"{fault.file}: {fault.message}".removeprefix(": ")) from None
