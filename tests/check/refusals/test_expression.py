"""What a condition means, above all where a value is missing or unknown."""

import pytest

from infx_recipes.catalog.flags.store import Catalog
from infx_recipes.check.refusals.example import example_worker
from infx_recipes.check.refusals.expression import ConditionError, Vocabulary
from infx_recipes.check.views.values import UNKNOWN

CATALOG = Catalog()
WORDS = Vocabulary({"tp": "--tensor-parallel-size or 1", "twice": "tp * 2"})
ARGS = {
    "tensor_parallel_size": "8",
    "enforce-eager": True,
    "async-scheduling": False,
    "no-enable-prefix-caching": True,
    "seed": 0,
    "kv-cache-dtype": "fp8",
    "compilation-config": '{"cudagraph_capture_sizes": [1, 2, 64], "pass_config": {"enable_sp": false}}',
    "attention-config.backend": "FLASHINFER",
    "kernel-config": "{broken",
}


def value(text, release="0.27.1", **changes):
    example = {
        "image": "v0.27.1",
        "args": ARGS,
        "env": {"OFF": "0", "SIZE": "512", "WORD": "False"},
    } | changes
    return WORDS.parse(text).evaluate(example_worker("vllm", example, CATALOG), release)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("twice - 1", 15),
        ("--tensor-parallel-size % 3", 2),
        ("--max-num-seqs", None),
        ("--max-num-seqs or 256", 256),
        ("not --max-num-seqs", True),
        ("--max-num-seqs != 1", UNKNOWN),
        ("not --max-num-seqs > 1", UNKNOWN),
        ("--max-num-seqs not in [1, 2]", UNKNOWN),
        ("--async-scheduling", None),
        ("--enable-prefix-caching", None),
        ("--no-enable-prefix-caching", True),
        ("stated(--seed)", True),
        ("not $OFF and not $WORD", True),
        ("$SIZE // 2", 256),
        ("'fp' in --kv-cache-dtype", True),
        ("'--kv-cache-dtype $SIZE'", "--kv-cache-dtype $SIZE"),
        ("max(up_to(--compilation-config.cudagraph_capture_sizes, 32))", 2),
        ("stated(--compilation-config.pass_config.enable_sp)", True),
        ("--compilation-config.mode.deeper", None),
        ("--attention-config.backend", "FLASHINFER"),
        ("stated(--attention-config)", True),
        ("not --kernel-config.moe_backend", UNKNOWN),
        ("model.moe or 1", UNKNOWN),
        ("model.moe or tp > 1", True),
        ("model.moe and tp > 8", False),
        ("1 if model.moe else 2", UNKNOWN),
        ("certainly(model.moe)", False),
        ("tp // --seed", UNKNOWN),
        ("--kv-cache-dtype * 1000000000000", UNKNOWN),
        ("--kv-cache-dtype > 1", UNKNOWN),
        ("prefill(tp)", UNKNOWN),
        ("gpu.generation", "hopper"),
    ],
)
def test_value(text, expected):
    assert (type(value(text)), value(text)) == (type(expected), expected)


def test_file_of_further_flags_makes_every_unstated_one_unknown():
    args = {"config": "/more.yaml", "enable-eplb": True}
    assert value("--enable-eplb", args=args) is True
    assert value("not --enable-expert-parallel", args=args) is UNKNOWN


@pytest.mark.parametrize(
    ("release", "expected"), [("0.9.9", False), ("0.24.0rc1", True), ("0.24.0.post1", True), ("", UNKNOWN)]
)
def test_since(release, expected):
    assert value("since('0.24.0')", release) is expected


@pytest.mark.parametrize(
    ("text", "triggers"),
    [
        ("--a.b > 1", {"a"}),
        ("role == 'agg' and $B", {"$B"}),
        ("(--a or --b) == 1", {"a", "b"}),
        ("(--a or 1) == 1", None),
        ("--a or role", None),
        ("not --a", None),
        ("stated(--a) == False", None),
        ("(--a and --b) == False", None),
    ],
)
def test_triggers_are_only_settings_that_the_condition_cannot_do_without(text, triggers):
    assert WORDS.parse(text).triggers == triggers


@pytest.mark.parametrize(
    "text",
    [
        "--a = 1",
        "1 < --a < 3",
        "2 ** 99",
        "tp.__class__",
        "open('x')",
        "[x for x in tp]",
        "max()",
        "since(tp)",
        "(" * 400,
        "\0",
    ],
)
def test_anything_else_is_refused(text):
    with pytest.raises(ConditionError):
        WORDS.parse(text)
