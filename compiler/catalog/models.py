"""The former home of `models.gpus.known_gpu`."""

from ..models.gpus import known_gpu

__all__ = ["known_gpu"]
