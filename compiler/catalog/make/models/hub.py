"""Making a model's record from the Hugging Face Hub. This is the only module here that uses the network."""

from __future__ import annotations

from pathlib import Path

from ....model.diagnostics import failure
from ...checkpoints.record import Model
from ...checkpoints.store import is_hub_name
from .checkpoint import CONFIG, INDEX, QUANTIZATION_FILES, SINGLE_FILE, Tensor, from_files

_FROM_FOLDER = "give a checkpoint's folder with infx catalog model NAME --from DIR"


def from_hub(name: str) -> Model:
    """Downloads the configs and the safetensors headers of one commit. Raises `CompileError` if it cannot."""
    if not is_hub_name(name):
        raise failure("catalog", f"{name} is no name on the Hub, such as publisher/model", fix=_FROM_FOLDER)
    try:
        import huggingface_hub
    except ImportError:
        fix = f"pip install 'infx-recipes[hub]', or {_FROM_FOLDER}"
        raise failure("catalog", "reading from the Hub needs huggingface_hub", fix=fix) from None

    api = huggingface_hub.HfApi()
    tensors: dict[str, Tensor] = {}
    try:
        repository = api.model_info(name, timeout=30)
        files = {file.rfilename for file in repository.siblings or ()}
        paths = {
            file: Path(api.hf_hub_download(name, file, revision=repository.sha))
            for file in (CONFIG, *QUANTIZATION_FILES)
            if file in files
        }
        if CONFIG in files and files & {INDEX, SINGLE_FILE}:
            for header in api.get_safetensors_metadata(name, revision=repository.sha).files_metadata.values():
                for tensor, entry in header.tensors.items():
                    tensors[tensor] = Tensor(entry.dtype, entry.data_offsets[1] - entry.data_offsets[0])
    except Exception as error:  # its errors, and those of the HTTP library under it, share no other base
        reason = " ".join(str(error).split()) or type(error).__name__
        fix = f"check the name and the connection, and set HF_TOKEN for a gated model; or {_FROM_FOLDER}"
        raise failure("catalog", f"cannot read {name} from the Hub: {reason}", fix=fix) from None
    if CONFIG not in paths:
        raise failure("catalog", f"{name} has no {CONFIG} on the Hub")
    return from_files(name, paths.pop(CONFIG), list(paths.values()), tensors)
