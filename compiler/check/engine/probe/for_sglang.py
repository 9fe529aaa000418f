"""The steps of SGLang's start-up, as `sglang.launch_server` takes them."""

from __future__ import annotations

from importlib import import_module
from importlib.util import find_spec
from typing import Any

from .protocol import Question


class SglangDriver:
    def __init__(self) -> None:
        import sglang.srt.server_args

        self.package = sglang
        if find_spec("sglang.srt.plugins"):  # an image's plugins may add flags and values
            import_module("sglang.srt.plugins").load_plugins()

    def resolve(self, question: Question) -> Any:
        arguments = self.package.srt.server_args.prepare_server_args(question["arguments"])
        if hasattr(arguments, "resolve_once"):  # older releases resolve as they parse
            arguments.resolve_once()
        arguments.check_server_args()
        return arguments

    def build(self, arguments: Any) -> None:
        from sglang.srt import runtime_context
        from sglang.srt.configs.load_config import LoadConfig
        from sglang.srt.configs.model_config import ModelConfig
        from sglang.srt.distributed import bootstrap, parallel_state
        from sglang.srt.layers.moe.utils import initialize_moe_config
        from sglang.srt.layers.quantization.fp4_utils import initialize_fp4_gemm_config
        from sglang.srt.layers.quantization.fp8_utils import initialize_fp8_gemm_config
        from sglang.srt.model_loader import loader

        from . import meta

        first_rank = runtime_context.SpawnRanks(world_rank=0, gpu_id=0)
        runtime_context.publish(arguments, role="scheduler", ranks=first_rank)
        sizes = runtime_context.get_parallel()
        meta.be_first_rank(sizes.tp_size * sizes.pp_size, parallel_state.GroupCoordinator)
        with meta.gpus_as_meta():
            bootstrap._init_parallel_groups(
                backend="fake", dist_init_method="", server_args=arguments, gpu_id=0
            )
        model, load = ModelConfig.from_server_args(arguments), LoadConfig()
        initialize_moe_config()
        initialize_fp8_gemm_config()
        initialize_fp4_gemm_config()
        with meta.without_storage(model.dtype):
            bootstrap.init_layer_runtime(model_config=model)
            loader._initialize_model(model, load, loader._get_quantization_config(model, load))


def load() -> SglangDriver:
    return SglangDriver()
