"""Making a model's record from a checkpoint: a folder, or a repository on the Hub. No weights are read."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from ....model.diagnostics import CompileError, Diagnostic, failure
from ...checkpoints.record import Model
from .config import Config, derive, language_config
from .spellings import SPELLINGS

CONFIG = "config.json"
QUANTIZATION_FILES = ("hf_quant_config.json", "quantize_config.json", "quant_config.json")
"""Where ModelOpt, GPTQ and AWQ describe their format, if not in the config."""
INDEX = "model.safetensors.index.json"
SINGLE_FILE = "model.safetensors"
_HEADER_BYTES = 100_000_000
"""The limit of the safetensors format."""


class Tensor(NamedTuple):
    dtype: str
    size: int
    """In bytes."""


def from_folder(name: str, folder: Path) -> Model:
    """The record of a checkpoint folder. It has no tensor sizes unless every safetensors file is there."""
    if not _is_there(folder / CONFIG):
        fix = "give the folder that holds it; in a Hub cache, that is snapshots/<commit>"
        raise failure("catalog", f"{folder} has no {CONFIG}", fix=fix)
    described = [folder / file for file in QUANTIZATION_FILES if _is_there(folder / file)]
    return from_files(name, folder / CONFIG, described, _tensors_in(folder))


def from_files(name: str, config_file: Path, described: list[Path], tensors: Mapping[str, Tensor]) -> Model:
    """The record from a config and tensor sizes. `described` are the checkpoint's `QUANTIZATION_FILES`."""
    config = _read_json(config_file)
    model = derive(name, config, _read_json(described[0]) if described else None)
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


def _tensors_in(folder: Path) -> dict[str, Tensor]:
    files = {SINGLE_FILE}
    if _is_there(folder / INDEX):
        shards = _read_json(folder / INDEX).get("weight_map")
        if not isinstance(shards, dict):
            raise _unusable(folder / INDEX, "it has no weight_map")
        files = set(map(str, shards.values()))
    if not all(_is_there(folder / file) for file in files):
        return {}
    return {name: tensor for file in files for name, tensor in _read_header(folder / file).items()}


def _read_header(path: Path) -> dict[str, Tensor]:
    """The tensors of a safetensors file, from the JSON header that follows its 8-byte length."""
    try:
        with path.open("rb") as stream:
            start = stream.read(8)
            if start == b"version ":  # a clone without Git LFS holds pointers in place of the weights
                return {}
            header = json.loads(stream.read(min(int.from_bytes(start, "little"), _HEADER_BYTES)))
        return {
            name: Tensor(entry["dtype"], int(entry["data_offsets"][1] - entry["data_offsets"][0]))
            for name, entry in header.items()
            if name != "__metadata__"
        }
    except OSError as error:
        raise _unusable(path, error.strerror or str(error)) from None
    except (ValueError, LookupError, TypeError, AttributeError, OverflowError, RecursionError):
        raise _unusable(path, "it has no safetensors header") from None


def _is_there(path: Path) -> bool:
    """Whether a path exists. A broken link counts, so that reading it fails and is reported."""
    try:
        path.lstat()
    except (FileNotFoundError, NotADirectoryError):
        return False
    except (OSError, ValueError) as error:
        raise _unusable(path, getattr(error, "strerror", None) or str(error)) from None
    return True


def _read_json(path: Path) -> dict[str, Any]:
    try:
        contents = json.loads(path.read_bytes())
    except OSError as error:
        raise _unusable(path, error.strerror or str(error)) from None
    except json.JSONDecodeError as error:
        message = f"the file is not JSON: {error.msg}"
        raise CompileError(
            [Diagnostic("catalog", message, "error", str(path), error.lineno, error.colno)]
        ) from None
    except (ValueError, RecursionError):
        raise _unusable(path, "it is not JSON in a Unicode encoding") from None
    if not isinstance(contents, dict):
        raise _unusable(path, "it is not a JSON object")
    return contents


def _unusable(path: Path, reason: str) -> CompileError:
    return failure("catalog", f"cannot use {path}: {reason}")
