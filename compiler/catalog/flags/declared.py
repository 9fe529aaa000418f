"""What an engine's source says that its models and kernels can do, in the form that a table stores.

Only what the source certainly lacks is kept, so whatever could not be read is never held against a job.
"""

from typing import Literal, TypedDict

CUDA, ROCM = "cuda", "rocm"
DEVICES = {
    "sm80": (CUDA, 8, 0),
    "sm89": (CUDA, 8, 9),
    "sm90": (CUDA, 9, 0),
    "sm100": (CUDA, 10, 0),
    "sm103": (CUDA, 10, 3),
    "sm120": (CUDA, 12, 0),
    "cdna3": (ROCM, 9, 4),
    "cdna4": (ROCM, 9, 5),
}
"""The kinds of GPU that the source is read for, each with its platform and the capability that it reports."""

AttentionKind = Literal[
    "latent", "plain", "sparse", "dense", "sinks", "window", "connector", "batch-invariance"
]


class ModelGroup(TypedDict):
    """Registered architectures that lack the same things."""

    names: list[str]
    lacks: dict[str, list[str]]
    """By platform: `pipeline`, `lora`, `replayssm`, `hc-sp`, and `backend-choice` for a model that names
    its attention backend itself."""


class AttentionLimits(TypedDict):
    """What one attention backend cannot do on some kinds of GPU."""

    devices: list[str]
    lacks: list[str]
    """`device` if it does not run there at all. Otherwise some of `AttentionKind`."""
    caches: list[str]
    """The cache types that it may take. Empty if they are not known."""
    block_unit: int
    """Every block size that it takes is a multiple of this."""


class Declarations(TypedDict, total=False):
    models: list[ModelGroup]
    drafts: dict[str, dict[str, list[str]]]
    """By method of speculation, and by the target's model type or architecture, the architectures that its
    draft may have. The empty name stands for a draft in a checkpoint of its own."""
    draft_has_pipeline: bool
    """Whether a draft is cut into as many pipeline stages as its target."""
    attention: dict[str, list[AttentionLimits]]
    default_attention: dict[str, list[str]]
    """By platform, the backends among which the engine chooses."""
    models_attention: dict[str, list[str]]
    """By platform, the backends that live with a model, which chooses among them itself."""
    experts: dict[str, dict[str, list[str]]]
    """By the format of the experts' weights, each MoE backend that takes it, and the devices it lacks."""


SHAPE = {
    "models": [{"names": [str], "lacks": {str: [str]}}],
    "drafts": {str: {str: [str]}},
    "draft_has_pipeline": bool,
    "attention": {str: [{"devices": [str], "lacks": [str], "caches": [str], "block_unit": int}]},
    "default_attention": {str: [str]},
    "models_attention": {str: [str]},
    "experts": {str: {str: [str]}},
}
"""`Declarations`, for the test of a table that a project stores."""
