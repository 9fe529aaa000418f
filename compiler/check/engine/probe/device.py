"""Making a machine without a GPU answer like a node of NVIDIA GPUs."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from types import ModuleType, SimpleNamespace
from typing import Any

from .protocol import Machine
from .stand_ins import after_import

_DRIVER = "580.95.05"
_CUDA = "13.0"
_CUDA_NUMBER = 13000
_UUID = "GPU-0"
_OPTIONAL_FOR_TRANSFORMERS = ("torchvision", "torchaudio", "torchcodec", "timm", "torchao", "cv2", "datasets")
_NVIDIA_SMI = """#!/bin/sh
case "$*" in
  *memory.total*) answer={memory_mib};;
  *driver_version*) answer={driver};;
  *name*) answer='{name}';;
  *) exit 1;;
esac
for gpu in {gpus}; do echo "$answer"; done
"""


def import_libraries() -> None:
    """Let torch and transformers look for real devices and packages, before anything is pretended."""
    with suppress(ImportError):  # importing the engine will say what is missing
        import torch._dynamo  # noqa: F401
        from transformers.utils import import_utils

        for package in _OPTIONAL_FOR_TRANSFORMERS:
            if is_available := getattr(import_utils, f"is_{package}_available", None):
                is_available()  # it remembers the answer


def pretend(machine: Machine, scratch: Path) -> None:
    after_import("torch", partial(_answer_torch, machine))
    for module in ("pynvml", "vllm.third_party.pynvml"):
        after_import(module, partial(_answer_nvml, machine))
    tool = Path(tempfile.mkdtemp(dir=scratch), "nvidia-smi")
    gpus = " ".join(map(str, range(machine["gpus"])))
    tool.write_text(
        _NVIDIA_SMI.format(memory_mib=machine["memory_mib"], driver=_DRIVER, name=_name(machine), gpus=gpus)
    )
    tool.chmod(0o755)
    os.environ["PATH"] = f"{tool.parent}{os.pathsep}{os.environ.get('PATH', os.defpath)}"
    os.environ.pop("CUDA_VISIBLE_DEVICES", None)  # Slurm sets it for a step without GPUs


def give_answers(owner: object, answers: Mapping[str, Any]) -> None:
    """Replace functions by ones that return a fixed value."""
    for name, answer in answers.items():
        setattr(owner, name, _returning(answer))


def _returning(answer: Any) -> Callable[..., Any]:
    return lambda *_, **__: answer


def _name(machine: Machine) -> str:
    return f"NVIDIA {machine['gpu'].upper()}"


def _answer_torch(machine: Machine, torch: ModuleType) -> None:
    major, minor = divmod(machine["capability"], 10)
    memory = machine["memory_mib"] * 2**20
    properties = SimpleNamespace(
        name=_name(machine),
        major=major,
        minor=minor,
        total_memory=memory,
        uuid=_UUID,
        is_integrated=False,
        gcnArchName="",
        # The rest only size kernels and buffers. They are an H100's.
        multi_processor_count=132,
        max_threads_per_multi_processor=2048,
        shared_memory_per_block_optin=232448,
        shared_memory_per_multiprocessor=233472,
        warp_size=32,
        L2_cache_size=50 * 2**20,
    )
    answers = {
        "is_available": True,
        "_is_compiled": True,
        "device_count": machine["gpus"],
        "_device_count_nvml": machine["gpus"],
        "current_device": 0,
        "get_device_name": _name(machine),
        "get_device_capability": (major, minor),
        "get_device_properties": properties,
        "mem_get_info": (memory, memory),
        "is_bf16_supported": True,
        "is_current_stream_capturing": False,
        "set_device": None,
        "synchronize": None,
        "empty_cache": None,
    }
    give_answers(torch.cuda, answers)
    torch.version.cuda = torch.version.cuda or _CUDA


def _answer_nvml(machine: Machine, nvml: ModuleType) -> None:
    memory = machine["memory_mib"] * 2**20
    answers = {
        "nvmlInit": None,
        "nvmlShutdown": None,
        "nvmlDeviceGetCount": machine["gpus"],
        "nvmlDeviceGetHandleByIndex": 0,
        "nvmlDeviceGetName": _name(machine),
        "nvmlDeviceGetUUID": _UUID,
        "nvmlDeviceGetCudaComputeCapability": divmod(machine["capability"], 10),
        "nvmlDeviceGetMemoryInfo": SimpleNamespace(total=memory, free=memory, used=0),
        "nvmlDeviceGetP2PStatus": 0,
        "nvmlSystemGetDriverVersion": _DRIVER,
        "nvmlSystemGetCudaDriverVersion": _CUDA_NUMBER,
        "nvmlSystemGetCudaDriverVersion_v2": _CUDA_NUMBER,
    }
    give_answers(nvml, answers)
