"""Building a model without storage or peers: one process on torch's meta device stands for a whole worker."""

from __future__ import annotations

import inspect
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from unittest.mock import MagicMock

from .device import give_answers
from .stand_ins import StandIn


def gpus_as_meta() -> Any:
    """A context in which whatever is meant for a GPU goes to the meta device."""
    import torch

    def is_gpu(value: object) -> bool:
        return isinstance(value, (str, torch.device)) and str(value).startswith("cuda")

    class ToMeta(torch.overrides.TorchFunctionMode):  # type: ignore[misc]
        def __torch_function__(self, function: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
            options = {name: value for name, value in (kwargs or {}).items() if name != "pin_memory"}
            if is_gpu(options.get("device")) or type(options.get("device")) is int:
                options["device"] = "meta"
            if function is torch.Tensor.cuda:
                return args[0].to("meta")
            if function is torch.Tensor.to:
                args = ["meta" if is_gpu(argument) else argument for argument in args]
            return function(*args, **options)

    return ToMeta()


@contextmanager
def without_storage(dtype: Any) -> Iterator[None]:
    import torch

    torch.set_default_dtype(dtype)
    with gpus_as_meta(), torch.device("meta"):
        yield


def be_first_rank(ranks: int, coordinator: Any) -> None:
    """Join a world of `ranks` whose other members do not exist. `coordinator` is the class of a group."""
    import torch
    from torch.testing._internal.distributed.fake_pg import FakeStore

    torch.distributed.init_process_group("fake", rank=0, world_size=ranks, store=FakeStore())
    new_group = torch.distributed.new_group
    torch.distributed.new_group = lambda ranks=None, *_, **__: new_group(ranks, backend="fake")
    _turn_communicators_off(coordinator)

    give_answers(torch.cuda, dict.fromkeys(("Stream", "Event", "current_stream", "set_stream"), MagicMock()))
    give_answers(torch, {"Event": MagicMock()})
    give_answers(torch.accelerator, dict.fromkeys(("current_device_index", "empty_cache", "synchronize"), 0))
    # A kernel package is asked for the size of its scratch buffer, which does not matter here.
    give_answers(StandIn, {"__index__": 1, "__lt__": False, "__gt__": False})


def _turn_communicators_off(coordinator: Any) -> None:
    initialise = coordinator.__init__

    def without_communicators(*arguments: Any, **options: Any) -> None:
        given = inspect.signature(initialise).bind(*arguments, **options).arguments
        initialise(**{name: False if name.startswith("use_") else value for name, value in given.items()})

    coordinator.__init__ = without_communicators
