"""Finding a model's configs on this machine. They are all that the engine gets of a checkpoint."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from ...catalog.checkpoints.store import is_hub_name
from ...catalog.make.models.checkpoint import CONFIG, QUANTIZATION_FILES
from ...model.limits import FILE_BYTES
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
    if commit := _bytes_of(repository / "refs" / "main"):
        return [repository / "snapshots" / os.fsdecode(commit).strip()]
    snapshots = list(repository.glob("snapshots/*"))
    return snapshots if len(snapshots) == 1 else []


def _configs_in(folder: Path) -> dict[str, str]:
    """Empty if the folder holds no model."""
    configs = {}
    for name in _FILES:
        data = _bytes_of(folder / name)
        if data is None and name == CONFIG:
            break
        if data is not None:
            try:
                configs[name] = json.dumps(json.loads(data))
            except (ValueError, RecursionError):
                raise NotAsked(f"{folder / name} is not JSON") from None
    return configs


def _bytes_of(path: Path) -> bytes | None:
    """None if there is no such file."""
    try:
        if not path.is_file():
            return None
        if path.stat().st_size > FILE_BYTES:
            raise NotAsked(f"{path} is larger than {FILE_BYTES // 2**20} MiB")
        return path.read_bytes()
    except OSError as error:
        raise NotAsked(f"{path} cannot be read: {error.strerror}") from None
