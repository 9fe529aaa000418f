"""Data-parallel vLLM workers that srtctl v1.0.68 loads, and then fails to place. It gave each verdict."""

import pytest
from plain_support import values as sound

from support import dump, findings, over, write


@pytest.mark.parametrize(
    ("dp", "tp", "mode", "words"),
    [
        ("4", 2, "per_gpu", "a size in quotes"),
        (4, "2", "per_node", "a size in quotes"),
        (4, 3, "per_node", "12 GPUs, in replicas of 3, on nodes of 4"),
        (3, 2, "per_node", "6 GPUs, in replicas of 2, on nodes of 4"),
        (4, 3, "per_gpu", None),
        (2, 8, "per_node", None),
    ],
)
def test_layout_of_ranks(tmp_path, dp, tp, mode, words):
    gpus, sizes = int(dp) * int(tp), {"data-parallel-size": dp, "tensor-parallel-size": tp}
    backend = {"type": "vllm", "sglang_config": None, "vllm_config": {"aggregated": sizes}}
    values = {
        "model": {"container": "vllm/vllm-openai:v0.27.1"},
        "resources": {"gpus_per_node": 4, "agg_nodes": -(-gpus // 4), "gpus_per_agg": gpus},
        "frontend": {"type": "dynamo"},
        "backend": backend | {"dp_launch_mode": mode},
    }
    write(tmp_path, {"demo.yaml": dump(over(over({}, sound()), values))})
    found = [each["message"] for each in findings(tmp_path, rule="worker-gpus")]
    assert [words in message for message in found] == ([True] if words else [])
