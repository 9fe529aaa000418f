"""`scripts/try_records.py`, against the stand-in engine, and what it leaves in the shipped records."""

import importlib
import re

import pytest
from click.testing import CliRunner
from plain_support import recipe

from engine_support import STAND_IN, models_folder
from infx_recipes.check.refusals.record import Record, RecordFields
from infx_recipes.check.refusals.store import all_shipped, vocabulary
from support import REPOSITORY, infx, write

MODEL = {
    "architectures": ["LlamaForCausalLM"],
    "num_hidden_layers": 2,
    "num_attention_heads": 8,
    "hidden_size": 64,
}
FILE = """
refusals:
  right:
    confirmed: [0.5.9]
    example: {}
  wrong:
    confirmed: [0.5.15]
    example: {}
  untouched:
    confirmed: [0.5.15]
    example: {}
"""


def record(name, when, args, confirmed=()):
    fields = RecordFields([when], "reason", "fix", {"args": args}, confirmed=confirmed)
    return Record(name, "sglang", fields, vocabulary("sglang"))


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(REPOSITORY / "scripts")
    script = importlib.import_module("try_records")
    models = models_folder(tmp_path / "models", {"meta-llama/Meta-Llama-3.1-8B": MODEL})
    monkeypatch.setattr(script, "SHIPPED", write(tmp_path, {"sglang/records.yaml": FILE}))

    def run(records, *options):
        monkeypatch.setattr(script, "shipped", lambda _: {each.name: each for each in records})
        arguments = ["sglang", "0.5.15", STAND_IN, "--models", models, *options]
        return CliRunner().invoke(script.main, list(map(str, arguments)), catch_exceptions=False)

    return run


def test_record_is_confirmed_or_listed_and_its_file_says_so(run, tmp_path):
    records = [
        record("right", "--page-size == 48", {"page-size": 48}, ["0.5.9"]),
        record("wrong", "--page-size == 24", {"page-size": 24}, ["0.5.15"]),
        record("by-chance", "--ep-size == 2", {"ep-size": 2, "page-size": 48}),
    ]
    result = run(records, "--write")
    assert result.exit_code == 1
    assert result.stdout.startswith("accepted: wrong\n")
    assert result.stdout.endswith(
        "3 records of sglang 0.5.15: 1 confirmed, 1 accepted, 1 unclear. 1 to read.\n"
    )
    expected = FILE.lstrip().replace("[0.5.9]", "[0.5.9, 0.5.15]").replace("    confirmed: [0.5.15]\n", "", 1)
    assert (tmp_path / "sglang/records.yaml").read_text() == expected


def test_refusal_that_check_misses_is_listed_once(run, tmp_path):
    worker = recipe({"page-size": 48}, model={"path": "hf:meta-llama/Meta-Llama-3.1-8B"})
    result = run([], "--workers", write(tmp_path / "project", {"a.yaml": worker}), "--changes", 15)
    assert result.exit_code == 1
    assert (
        len(re.findall(r"missed \d+ at srt/server_args.py:\d+\n.*must be a power of two", result.stdout)) == 1
    )


def test_records_are_confirmed_only_by_releases_that_they_hold_for():
    records = all_shipped().values()
    assert [each.name for each in records if not all(map(each.is_in, each.fields.confirmed))] == []


def test_rule_says_whether_the_engine_confirmed_a_record(tmp_path):
    assert "confirmed:\n    - 0." in infx(tmp_path, "rule", "vllm-tokens-below-sequences").out
    assert "has not confirmed it" in infx(tmp_path, "rule", "vllm-nixl-dtype").out
