"""Making a model's record from a checkpoint: a folder, or a repository on the Hub. No weights are read."""

from __future__ import annotations

import json
import re
import stat
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from ....model import limits
from ....model.diagnostics import CompileError, Diagnostic, failure
from ...checkpoints.record import Model
from .config import derive, language_config
from .sizes import Config
from .spellings import SPELLINGS

CONFIG = "config.json"
QUANTIZATION_FILES = ("hf_quant_config.json", "quantize_config.json", "quant_config.json")
"""Where ModelOpt, GPTQ and AWQ describe their format, if not in the config."""
INDEX = "model.safetensors.index.json"
SINGLE_FILE = "model.safetensors"
_TOO_DEEP = f"its JSON is nested more than {limits.NESTING} levels deep"


class Tensor(NamedTuple):
    dtype: str
    size: int
    """In bytes."""


def from_folder(name: str, folder: Path) -> Model:
    """The record of a checkpoint folder. It has no tensor sizes unless every safetensors file is there."""
    if not is_there(folder / CONFIG):
        fix = "give the folder that holds it; in a Hub cache, that is snapshots/<commit>"
        raise failure("catalog", f"{folder} has no {CONFIG}", fix=fix)
    described = [folder / file for file in QUANTIZATION_FILES if is_there(folder / file)]
    return from_files(name, folder / CONFIG, described, _tensors_in(folder))


def from_files(name: str, config_file: Path, described: list[Path], tensors: Mapping[str, Tensor]) -> Model:
    """The record from a config and tensor sizes. `described` are the checkpoint's `QUANTIZATION_FILES`."""
    config = read_config(config_file)
    model = derive(name, config, read_config(described[0]) if described else None)
    if not model.layers and not model.heads:
        raise _unusable(
            config_file, "it states neither layers nor heads, so it is no language model's config"
        )
    return model._replace(tensor_bytes=_loaded_bytes(model, config, tensors))


def _loaded_bytes(model: Model, config: Config, tensors: Mapping[str, Tensor]) -> int:
    """What any server must hold of these tensors: no vision tower or draft layer, and none above 16 bits."""
    known = SPELLINGS.content
    is_tied = language_config(config).get("tie_word_embeddings", config.get("tie_word_embeddings", True))
    total = 0
    for name, tensor in tensors.items():
        if re.search(known.not_language, name):
            continue
        if layer := re.search(known.layer_tensors, name):
            is_held = int(layer[1]) < model.layers and not re.search(known.buffers, name)
        else:
            is_output = bool(re.search(known.output_tensors, name))
            is_held = bool(re.search(known.outer_tensors, name)) or (is_output and not is_tied)
        if is_held:
            total += tensor.size // 2 if tensor.dtype == "F32" else tensor.size
    return total


def shards_in(index: Path) -> set[str]:
    """The files that a safetensors index names."""
    shards = _read_json(index, limits.CHECKPOINT_LIST_BYTES, limits.TENSORS).get("weight_map")
    if not isinstance(shards, dict):
        raise _unusable(index, "it has no weight_map")
    return set(map(str, shards.values()))


def _tensors_in(folder: Path) -> dict[str, Tensor]:
    files = shards_in(folder / INDEX) if is_there(folder / INDEX) else {SINGLE_FILE}
    if not all(is_there(folder / file) for file in files):
        return {}
    tensors: dict[str, Tensor] = {}
    for file in files:
        header = _read_header(folder / file)
        if header is None:
            return {}
        tensors |= header
        if len(tensors) > limits.TENSORS:
            raise _unusable(folder, f"it has more than {limits.TENSORS:,} tensors")
    return tensors


def _read_header(path: Path) -> dict[str, Tensor] | None:
    """The tensors of a safetensors file, from the JSON header that follows its 8-byte length."""
    try:
        with _opened(path) as stream:
            start = stream.read(8)
            if start == b"version ":  # a clone without Git LFS holds pointers in place of the weights
                return None
            length = int.from_bytes(start, "little")
            if length > path.stat().st_size:
                raise _unusable(path, "it has no safetensors header")
            header = _parse(path, stream, length, limits.CHECKPOINT_LIST_BYTES, limits.TENSORS)
        return {
            name: Tensor(entry["dtype"], int(entry["data_offsets"][1] - entry["data_offsets"][0]))
            for name, entry in header.items()
            if name != "__metadata__"
        }
    except (ValueError, LookupError, TypeError, AttributeError, OverflowError):
        raise _unusable(path, "it has no safetensors header") from None


def is_there(path: Path) -> bool:
    """Whether a path exists. A broken link counts, so that reading it fails and is reported."""
    try:
        path.lstat()
    except (FileNotFoundError, NotADirectoryError):
        return False
    except (OSError, ValueError) as error:
        raise _unusable(path, getattr(error, "strerror", None) or str(error)) from None
    return True


@contextmanager
def _opened(path: Path) -> Iterator[BinaryIO]:
    try:
        if not stat.S_ISREG(path.stat().st_mode):
            raise _unusable(path, "it is not a regular file")
        with path.open("rb") as stream:
            yield stream
    except OSError as error:
        raise _unusable(path, error.strerror or str(error)) from None


def _parse(path: Path, stream: BinaryIO, length: int, most_bytes: int, most_values: int) -> Any:
    """The JSON in a file's next bytes. Its values are counted first, since parsed they take far more room."""
    if length > most_bytes:
        raise _unusable(path, f"its JSON is larger than {most_bytes // 2**20} MiB")
    try:
        data = stream.read(length)
        if sum(map(data.count, (b",", b"[", b"{"))) > most_values:
            raise _unusable(path, f"its JSON has more than {most_values:,} values")
        return json.loads(data)
    except RecursionError:
        raise _unusable(path, _TOO_DEEP) from None
    except MemoryError:
        raise _unusable(path, "its JSON does not fit in memory") from None


def read_config(path: Path) -> Config:
    """A JSON object, within the limits on size and nesting."""
    config = _read_json(path)
    level: list[Any] = [config]
    for _ in range(limits.NESTING):
        parts = (part.values() if isinstance(part, dict) else part for part in level)
        level = [value for values in parts for value in values if isinstance(value, dict | list)]
    if level:
        raise _unusable(path, _TOO_DEEP)
    return config


def _read_json(path: Path, most_bytes: int = limits.FILE_BYTES, most_values: int = limits.VALUES) -> Config:
    try:
        with _opened(path) as stream:
            contents = _parse(path, stream, path.stat().st_size, most_bytes, most_values)
    except json.JSONDecodeError as error:
        message = f"the file is not JSON: {error.msg}"
        raise CompileError(
            [Diagnostic("catalog", message, "error", str(path), error.lineno, error.colno)]
        ) from None
    except UnicodeError:
        raise _unusable(path, "it is not JSON in a Unicode encoding") from None
    except ValueError:
        raise _unusable(path, "it holds a number with thousands of digits") from None
    if not isinstance(contents, dict):
        raise _unusable(path, "it is not a JSON object")
    return contents


def _unusable(path: Path, reason: str) -> CompileError:
    return failure("catalog", f"cannot use {path}: {reason}")
