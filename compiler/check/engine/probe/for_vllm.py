"""The steps of vLLM's start-up, as `vllm serve` takes them."""

from __future__ import annotations

from typing import Any

from .device import give_answers
from .protocol import Question
from .stand_ins import after_import, stand_in


class VllmDriver:
    def __init__(self) -> None:
        import vllm
        from vllm.engine.arg_utils import AsyncEngineArgs
        from vllm.entrypoints.cli import serve

        self.package = vllm
        self._serve = serve.ServeSubcommand()
        self._server_parser = serve.FlexibleArgumentParser()
        self._serve.subparser_init(self._server_parser.add_subparsers(dest="subparser"))
        self._engine_parser = AsyncEngineArgs.add_cli_args(serve.FlexibleArgumentParser())

    def resolve(self, question: Question) -> Any:
        from vllm.engine.arg_utils import AsyncEngineArgs
        from vllm.usage.usage_lib import UsageContext

        if question["has_server"]:
            arguments = self._server_parser.parse_args(["serve", *question["arguments"]])
            self._serve.validate(arguments)
            arguments.model = arguments.model_tag or arguments.model
        else:
            arguments = self._engine_parser.parse_args(question["arguments"])
        engine_arguments = AsyncEngineArgs.from_cli_args(arguments)
        return engine_arguments.create_engine_config(usage_context=UsageContext.OPENAI_API_SERVER)

    def build(self, config: Any) -> None:
        import torch
        from vllm.config import set_current_vllm_config
        from vllm.distributed import parallel_state
        from vllm.model_executor.model_loader.utils import initialize_model
        from vllm.v1.worker.workspace import init_workspace_manager

        from . import meta

        sizes = config.parallel_config
        with set_current_vllm_config(config):
            meta.be_first_rank(sizes.world_size_across_dp, parallel_state.GroupCoordinator)
            ranks = list(range(sizes.world_size_across_dp))
            parallel_state._WORLD = parallel_state.init_world_group(ranks, 0, "fake")
            parallel_state._NODE_COUNT = sizes.nnodes
            parallel_state.ensure_model_parallel_initialized(
                sizes.tensor_parallel_size,
                sizes.pipeline_parallel_size,
                sizes.prefill_context_parallel_size,
                sizes.decode_context_parallel_size,
            )
            init_workspace_manager(torch.device("meta"))
            with meta.without_storage(config.model_config.dtype):
                initialize_model(config)


def load() -> VllmDriver:
    _stand_in_for_operators()
    after_import(
        "vllm.distributed.device_communicators.cuda_wrapper",
        lambda module: setattr(module, "CudaRTLibrary", stand_in("CudaRTLibrary")),
    )
    driver = VllmDriver()

    import vllm.config
    from vllm.model_executor.models import registry

    registry._run_in_subprocess = lambda inspect: inspect()  # a new interpreter would find no GPU
    if hasattr(vllm.config, "ReasoningConfig"):
        give_answers(vllm.config.ReasoningConfig, {"initialize_token_ids": None})  # it needs the tokenizer
    return driver


def _stand_in_for_operators() -> None:
    """Let each compiled operator exist by name. Those that say what a GPU supports say yes."""
    import torch

    namespace_class = torch._ops._OpNamespace
    look_up, register_fake = namespace_class.__getattr__, torch.library.register_fake
    seen: set[str] = set()

    def operator(namespace: Any, name: str) -> Any:
        if not namespace.name.endswith("_C") or name.startswith("__"):
            return look_up(namespace, name)
        if "support" in name:
            return lambda *_: True
        if name == "get_workspace_size":
            return lambda *_: 1
        full_name = f"{namespace.name}::{name}"
        if full_name not in seen:
            seen.add(full_name)  # defining an operator looks it up again
            if not torch._C._jit_get_operation(full_name)[0]:
                torch.library.define(full_name, "(Tensor x) -> Tensor")
                torch.library.define(f"{full_name}.out", "(Tensor x, int y) -> Tensor")
        return look_up(namespace, name)

    def register_unless_compiled(name: Any, *arguments: Any, **options: Any) -> Any:
        if isinstance(name, str) and "_C::" in name:
            return lambda function: function
        return register_fake(name, *arguments, **options)

    namespace_class.__getattr__ = operator
    torch.library.register_fake = register_unless_compiled
