"""Making a model's record from the Hugging Face Hub. This is the only module here that uses the network."""

from __future__ import annotations

import time
from collections.abc import Callable
from functools import partial
from multiprocessing import TimeoutError as NoAnswer
from multiprocessing.pool import ThreadPool
from pathlib import Path
from typing import Any, TypeVar

from ....model.diagnostics import failure
from ...checkpoints.record import Model
from ...checkpoints.store import is_hub_name
from .checkpoint import CONFIG, INDEX, QUANTIZATION_FILES, SINGLE_FILE, Tensor, from_files, shards_in

_FROM_FOLDER = "give a checkpoint's folder with infx catalog model NAME --from DIR"
_BUSY = (429, 500, 502, 503, 504)
_PAUSES = (1, 2, 4)
"""The seconds before each further try, unless the Hub asks for others."""
_LONGEST_PAUSE = 20
_AT_ONCE = 8
HEADER_SECONDS = 120
"""The longest wait for one more header. Older releases of the library would wait for ever."""

T = TypeVar("T")


def from_hub(name: str) -> tuple[Model, str]:
    """The record from one commit's configs and safetensors headers, and what it lacks if a header is refused.

    Raises `CompileError` if the configs cannot be had.
    """
    if not is_hub_name(name):
        raise failure("catalog", f"{name} is no name on the Hub, such as publisher/model", fix=_FROM_FOLDER)
    try:
        import huggingface_hub
    except ImportError:
        fix = f"pip install 'infx-recipes[hub]', or {_FROM_FOLDER}"
        raise failure("catalog", "reading from the Hub needs huggingface_hub", fix=fix) from None

    api = huggingface_hub.HfApi()
    try:
        repository = _patiently(partial(api.model_info, name, timeout=30))
        files = {file.rfilename for file in repository.siblings or ()}
        paths = {
            file: _download(api, name, repository.sha, file)
            for file in (CONFIG, *QUANTIZATION_FILES)
            if file in files
        }
    except Exception as error:  # its errors, and those of the HTTP library under it, share no other base
        fix = f"check the name and the connection, and set HF_TOKEN for a gated model; or {_FROM_FOLDER}"
        raise failure("catalog", f"cannot read {name} from the Hub: {_reason(error)}", fix=fix) from None
    if CONFIG not in paths:
        raise failure("catalog", f"{name} has no {CONFIG} on the Hub")
    tensors, gap = {}, ""
    try:
        tensors = _tensors(api, name, repository.sha, files)
    except Exception as error:
        gap = f"the record of {name} is from its config alone, as its tensors were not read: {_reason(error)}"
    return from_files(name, paths.pop(CONFIG), list(paths.values()), tensors), gap


def _tensors(api: Any, name: str, commit: str | None, files: set[str]) -> dict[str, Tensor]:
    """The tensors of all the shards. The library's own call for this gives up at the first refusal."""

    def header(shard: str) -> Any:
        return _patiently(partial(api.parse_safetensors_file_metadata, name, shard, revision=commit))

    shards = shards_in(_download(api, name, commit, INDEX)) if INDEX in files else files & {SINGLE_FILE}
    with ThreadPool(_AT_ONCE) as pool:  # unlike an executor's, its threads are not waited for
        arriving = pool.imap(header, shards)
        try:
            headers = [arriving.next(HEADER_SECONDS) for _ in shards]
        except NoAnswer:
            raise TimeoutError(f"no answer in {HEADER_SECONDS} seconds") from None
    return {
        tensor: Tensor(entry.dtype, entry.data_offsets[1] - entry.data_offsets[0])
        for shard in headers
        for tensor, entry in shard.tensors.items()
    }


def _download(api: Any, name: str, commit: str | None, file: str) -> Path:
    return Path(_patiently(partial(api.hf_hub_download, name, file, revision=commit)))


def _patiently(request: Callable[[], T]) -> T:
    """The answer to a request, which is made again while the Hub says that it is busy."""
    for pause in _PAUSES:
        try:
            return request()
        except Exception as error:
            response = getattr(error, "response", None)
            if response is None or response.status_code not in _BUSY:
                raise
            asked = response.headers.get("Retry-After", "")
            time.sleep(min(int(asked), _LONGEST_PAUSE) if asked.isdecimal() else pause)
    return request()


def _reason(error: Exception) -> str:
    return " ".join(str(error).split()) or type(error).__name__
