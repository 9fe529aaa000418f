"""Seeded properties of the merge, the reader and the emitter."""

import datetime
import json
import random

import pytest
import yaml
from ruamel.yaml import YAML

from infx_recipes.files.write.text import Emitter
from infx_recipes.model.tree import merge
from infx_recipes.model.values import canonical, dotted, parse_path
from support import tree

TRICKY = [
    *["on", "off", "yes", "No", "y", "n", "true", "null", "~", "None", "=", "<<", "1e5", "1e-05", "1.0e5"],
    *[".5", "+.inf", ".nan", "0755", "089", "0o17", "0x16", "0b1", "1_000", "_1", "-_", "4:00:00"],
    *["04:00:00", "1-00:00:00", "2026-01-02", "1.10", "8x16", "a:b", "a#b", "@x", "`x", "%x", "!x"],
    *["&x", "*x", "|x", ">x", "?", "-", "---", "...", "[a]", "{a}", "é", "日本", "😀"],
    *[
        "",
        " ",
        " a",
        "a ",
        "a: b",
        "a #b",
        "- a",
        "'",
        '"',
        "\\",
        "\t",
        "\n",
        "a\n",
        "a\nb",
        "a\n\nb\n",
        "a\n\n",
        " a\nb",
    ],
    *[
        "a\n  b\n# c",
        "a \nb",
        "\r\n",
        "\x85",
        "\u2028",
        "\ufeff",
        "\x00",
        "\x1b[0m",
        "${{ x }}",
        "k" * 200,
        "word " * 60,
    ],
]
SCALARS = [
    *TRICKY,
    None,
    True,
    False,
    0,
    -1,
    10**20,
    0.1,
    1e-05,
    1e20,
    8.0,
    float("inf"),
    datetime.date(2026, 1, 2),
]


def any_value(chance, scalars, keys, depth=3):
    kind = chance.randrange(5) if depth else 0
    if kind < 2:
        return chance.choice(scalars)
    if kind == 2:
        return [any_value(chance, scalars, keys, depth - 1) for _ in range(chance.randrange(3))]
    return any_mapping(chance, scalars, keys, depth - 1)


def any_mapping(chance, scalars, keys, depth=3):
    return {chance.choice(keys): any_value(chance, scalars, keys, depth) for _ in range(chance.randrange(5))}


def read_by_all(text):
    return [yaml.safe_load(text), YAML(typ="safe", pure=True).load(text), tree(text).plain]


@pytest.mark.parametrize("seed", range(4))
def test_every_reader_gets_back_what_was_emitted(seed):
    chance, emitter = random.Random(seed), Emitter()
    for _ in range(60):
        value = {"top": any_mapping(chance, SCALARS, [*TRICKY, 3])}
        assert [repr(each) for each in read_by_all(emitter.mapping(value))] == [repr(value)] * 3


def test_every_tricky_scalar_survives_as_key_and_value():
    value = {"values": dict(enumerate(SCALARS)), "keys": dict.fromkeys(TRICKY, 1), "list": SCALARS}
    assert [repr(each) for each in read_by_all(Emitter().mapping(value))] == [repr(value)] * 3


def plain_merge(lower, upper, null_deletes):
    if not (isinstance(lower, dict) and isinstance(upper, dict)):
        return upper
    merged = lower | {key: plain_merge(lower.get(key), value, null_deletes) for key, value in upper.items()}
    return {key: value for key, value in merged.items() if not (null_deletes and upper.get(key, 0) is None)}


@pytest.mark.parametrize("null_deletes", [False, True])
def test_merge(null_deletes):
    chance = random.Random(1)
    for _ in range(300):
        low, high = (any_mapping(chance, [None, 1, "1", True], "abc") for _ in range(2))
        lower, upper = tree(json.dumps(low), "low"), tree(json.dumps(high), "high")
        merged = merge(lower, upper, null_deletes=null_deletes)
        assert repr(merged.plain) == repr(plain_merge(low, high, null_deletes))
        assert (lower.plain, upper.plain) == (low, high)
        if not null_deletes:
            assert canonical(merge(merged, upper).plain) == canonical(merged.plain)
        for path, node in merged.walk():
            if not node.is_map and all(type(step) is str for step in path):
                sources = [side.source.file for side in (upper, lower) if side.get(*path)]
                assert [each.source.file for each in node.history()] == sources


@pytest.mark.parametrize(
    "text",
    [
        "a: &a {x: 1, y: 2}\nb: &b {y: 3, z: 4}\nc: {z: 5, <<: [*a, *b]}",
        "a: [0755, 0x16, 1_000, 089, 4:00:00, 04:00:00, 1e5, 1.0e+5]",
        "a: [on, y, ~, 2026-01-02, !!str 1, !!float 1]",
        "a: 1\nb: 2\na: 3",
        "? a\n&k b: *k\nc: {image: a/b:tag}\n",
    ],
)
def test_reader_agrees_with_pyyaml(text):
    assert repr(tree(text).plain) == repr(yaml.load(text, yaml.CSafeLoader))


@pytest.mark.parametrize("path", [("a",), ("a", 0, 1, "b"), ("args", "a.b", "c"), ("a-b", "x[0]")])
def test_dotted_paths_read_back(path):
    assert parse_path(dotted(path)) == path
