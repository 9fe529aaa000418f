"""`infx catalog model`, and how the checks then find its record."""

import json
import sys
from threading import Event
from unittest.mock import Mock

import pytest
import yaml

from support import findings, infx, project

SMALL = "HuggingFaceTB/SmolLM2-135M-Instruct"
RECORD = "catalog/models/acme--demo.yaml"
CONFIG = {
    "architectures": ["DemoForCausalLM"],
    "num_hidden_layers": 2,
    "hidden_size": 96,
    "intermediate_size": 256,
    "num_attention_heads": 12,
    "hidden_act": "silu",
    "tie_word_embeddings": False,
}
PLAIN = """name: demo
model: {path: "%s", container: "lmsysorg/sglang:v0.5.17", precision: fp8}
resources: {gpu_type: h200, gpus_per_node: 8, agg_nodes: 1, agg_workers: 1, gpus_per_agg: %d}
backend: {sglang_config: {aggregated: {tp-size: %d, mem-fraction-static: 0.5}}}
"""


@pytest.fixture
def checkpoint(tmp_path):
    folder = tmp_path / "checkpoint"
    folder.mkdir()
    (folder / "config.json").write_text(json.dumps(CONFIG))
    return folder


@pytest.fixture
def root(tmp_path):
    return project(tmp_path / "project")


def add(root, checkpoint, name="acme/Demo"):
    return infx(root, "catalog", "model", name, "--from", checkpoint)


def stored(root, path=RECORD):
    return yaml.safe_load((root / path).read_text())


def write_header(path, tensors):
    """A safetensors file's header alone, from each tensor's type and bytes."""
    entries = {
        name: {"dtype": dtype, "data_offsets": [7, 7 + size]} for name, (dtype, size) in tensors.items()
    }
    header = json.dumps(entries | {"__metadata__": {"format": "pt"}}).encode()
    path.write_bytes(len(header).to_bytes(8, "little") + header)


def test_a_record_turns_the_checks_on(root, checkpoint):
    assert "startup-refusal: the model has no record" in infx(root, "check", "--notes").out
    run = add(root, checkpoint, "hf:ACME/demo")
    assert (run.code, "DemoForCausalLM" in run.out, stored(root)["version"]) == (0, True, 1)
    (found,) = findings(root, rule="model-shape")
    assert found["message"].endswith("acme/Demo has 12 attention heads")


def test_a_projects_record_replaces_the_shipped_one(tmp_path, checkpoint):
    root = project(tmp_path / "project", entry={"model": "Qwen/Qwen3-32B-FP8"})
    assert findings(root, rule="model-shape") == []
    add(root, checkpoint, "Qwen/Qwen3-32B-FP8")
    assert len(findings(root, rule="model-shape")) == 1


def test_modelopts_file_gives_the_format(root, checkpoint):
    (checkpoint / "hf_quant_config.json").write_text('{"quantization": {"quant_algo": "NVFP4"}}')
    add(root, checkpoint)
    assert (stored(root)["quantization"], stored(root)["bits"]) == ("nvfp4", 4)


def test_only_the_language_models_tensors_count_and_they_set_the_memory_floor(tmp_path, checkpoint):
    gib = 2**30
    held = {"model.layers.1.mlp.up_proj.weight": ("BF16", 500 * gib), "lm_head.weight": ("F32", 200 * gib)}
    others = ["model.layers.2.mlp.up_proj.weight", "mtp.layers.0.fc.weight", "visual.blocks.0.attn.weight"]
    write_header(checkpoint / "a.safetensors", held)
    (checkpoint / "model.safetensors.index.json").write_text(
        json.dumps({"weight_map": {"a": "a.safetensors", "b": "b.safetensors"}})
    )
    root = project(tmp_path / "project", recipe={"roles": {"agg": {"args": {"mem-fraction-static": 0.5}}}})
    assert "from the config alone" in add(root, checkpoint).out

    write_header(checkpoint / "b.safetensors", dict.fromkeys(others, ("BF16", gib)))
    assert "600.00 GiB, from the safetensors headers" in add(root, checkpoint).out
    (found,) = findings(root, rule="memory-floor")
    assert "floor 0.5342: acme/Demo takes at least 75.0 GiB a GPU, on 8 H200" in found["message"]


def test_git_lfs_pointers_are_no_tensors(root, checkpoint):
    (checkpoint / "model.safetensors").write_text("version https://git-lfs.github.com/spec/v1\n")
    assert "from the config alone" in add(root, checkpoint).out


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_config_saved_on_windows_gives_the_same_record(root, checkpoint, encoding):
    add(root, checkpoint)
    clean = stored(root)
    (checkpoint / "config.json").write_text(json.dumps(CONFIG, indent=1), encoding, newline="\r\n")
    assert (add(root, checkpoint).code, stored(root)) == (0, clean)


@pytest.mark.parametrize(
    ("file", "contents", "words"),
    [
        ("config.json", b'{\n"a": 1,\n"b"}', "config.json:3:4"),
        ("config.json", b"[]", "not a JSON object"),
        ("config.json", b'{"a": "\xe9"}', "Unicode"),
        ("config.json", b'{"name": "a tokenizer"}', "no language model's config"),
        (
            "config.json",
            json.dumps(CONFIG | dict.fromkeys(["hidden_size", "intermediate_size"], 10**8)).encode(),
            "no model has",
        ),
        ("config.json", None, "cannot use"),
        ("hf_quant_config.json", b"", "not JSON"),
        ("hf_quant_config.json", None, "cannot use"),
        ("model.safetensors", b"\xff" * 20, "no safetensors header"),
        ("model.safetensors.index.json", b"{}", "no weight_map"),
        ("config.json", b'{"a": [' + b"0," * 1_000_000 + b"0]}", "more than 1,000,000 values"),
        ("config.json", b'{"a": ' * 200 + b"0" + b"}" * 200, "nested more than 100"),
        ("config.json", b"[" * 5000, "nested more than 100"),
    ],
    ids=range(13),
)
def test_a_bad_checkpoint_is_refused_and_the_record_kept(root, checkpoint, file, contents, words):
    """Contents of None stand for a link to nothing."""
    add(root, checkpoint)
    before = stored(root)
    (checkpoint / file).unlink(missing_ok=True)
    if contents is None:
        (checkpoint / file).symlink_to("gone")
    else:
        (checkpoint / file).write_bytes(contents)
    run = add(root, checkpoint)
    assert (run.code, words in run.err, stored(root)) == (1, True, before)


def test_a_folder_without_a_config_is_named(root, tmp_path):
    assert "has no config.json" in add(root, tmp_path).err


def test_no_name_leads_out_of_the_catalog(root, checkpoint):
    assert add(root, checkpoint, "../../x").code == 0
    assert [path.parent for path in root.parent.rglob("*x.yaml")] == [root / "catalog/models"]
    assert [add(root, checkpoint, name).code for name in ("", "..", "a\nb", "x" * 300)] == [2] * 4


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        ("version: 1\nname: acme/Demo\nheads: many\n", 3, "heads"),
        ("version: 2\nname: acme/Demo\n", 1, "the only version"),
        ("version: 1\nname: acme/Demo\nhaeds: 8\n", 3, "haeds"),
        ("", 1, "empty"),
        (None, 1, "cannot read"),
    ],
)
def test_a_corrupt_record_is_an_error_and_not_an_unknown_model(root, text, line, words):
    (root / RECORD).parent.mkdir(parents=True)
    if text is None:
        (root / RECORD).symlink_to("gone.yaml")
    else:
        (root / RECORD).write_text(text)
    (found,) = [each for each in findings(root) if each["severity"] == "error"]
    assert (found["file"], found["line"], words in found["message"]) == (RECORD, line, True)
    assert infx(root, "generate", "--output-dir", "out").code == 0


def plain_rules(root, path, tp):
    (root / "recipes").mkdir(parents=True, exist_ok=True)
    (root / "recipes/demo.yaml").write_text(PLAIN % (path, tp, tp))
    return [each["rule"] for each in findings(root) if each["severity"] == "error"]


@pytest.mark.parametrize(
    ("path", "tp", "rules"),
    [
        ("hf:deepseek-ai/DeepSeek-R1", 8, ["memory-floor"]),
        ("/models/DeepSeek-R1", 8, []),
        ("models/DeepSeek-R1", 8, []),
        ("/models/DeepSeek-R1", 6, ["model-shape"]),
        ("dsr1", 6, ["model-shape"]),
        ("qwen3.5", 6, []),
        ("/models/deepseek_r1_fp8", 8, ["memory-floor"]),
        ("/models/deepseek-ai/DeepSeek-R1/", 8, ["memory-floor"]),
        ("/models/deepseek-ai_DeepSeek-R1", 8, ["memory-floor"]),
        ("/models/deepseek-ai-DeepSeek-R1", 8, ["memory-floor"]),
        ("/hub/models--deepseek-ai--DeepSeek-R1/snapshots/56d4cbb", 8, ["memory-floor"]),
        ("/models/amd__DeepSeek-R1-0528-Quark-MXFP4", 6, ["model-shape"]),
        ("/models/deepseek_ai_deepseek_r1/main", 8, ["memory-floor"]),
        ("/models/deepseek-ai.DeepSeek-V3-0324", 8, ["memory-floor"]),
        ("/models/Qwen3_5-397B-A17B", 6, ["model-shape"]),
        ("/models/glm52-fp8", 6, ["model-shape", "memory-floor"]),
        ("/models/pruned_DeepSeek-R1", 6, []),
        ("/models/deepseek-ai_DeepSeek-R1-Distill-Qwen-32B", 6, []),
    ],
)
def test_a_plain_recipes_folder_vouches_for_a_format_only_with_a_publisher_or_suffix(
    tmp_path, path, tp, rules
):
    assert plain_rules(tmp_path, path, tp) == rules


def test_a_folder_named_after_the_publisher_too_finds_the_projects_record(tmp_path, checkpoint):
    root = tmp_path / "project"
    assert plain_rules(root, "/models/acme_Demo", 8) == []
    assert add(root, checkpoint).code == 0
    assert plain_rules(root, "/models/acme_Demo", 8) == ["model-shape"]


@pytest.mark.parametrize(("file", "words"), [("config.json", "16 MiB"), ("model.safetensors", "200 MiB")])
def test_a_file_past_its_bound_is_refused_unread(root, checkpoint, file, words):
    with (checkpoint / file).open("wb") as stream:
        stream.write((2**29).to_bytes(8, "little"))
        stream.truncate(2**30)
    assert f"larger than {words}" in add(root, checkpoint).err


def test_an_alias_can_have_a_record(tmp_path, checkpoint):
    root = tmp_path / "project"
    assert plain_rules(root, "tuned", 8) == []
    assert add(root, checkpoint, "tuned").code == 0
    assert plain_rules(root, "tuned", 8) == ["model-shape"]


def test_the_hub_needs_its_extra_and_a_hub_name(root, monkeypatch):
    monkeypatch.setitem(sys.modules, "huggingface_hub", None)
    assert "infx-recipes[hub]" in infx(root, "catalog", "model", SMALL).err
    assert "no name on the Hub" in infx(root, "catalog", "model", "dsr1").err


def test_a_failure_of_the_hub_writes_nothing(root, monkeypatch):
    hub = pytest.importorskip("huggingface_hub", reason="the hub extra is not installed")

    def refuse(*_, **__):
        raise ConnectionError("no route")

    monkeypatch.setattr(hub.HfApi, "model_info", refuse)
    run = infx(root, "catalog", "model", SMALL)
    assert (run.code, "from the Hub: no route" in run.err, (root / "catalog").exists()) == (1, True, False)


@pytest.mark.parametrize(("refusals", "tensor_bytes"), [(2, 2**20), (9, None)])
def test_a_busy_hub_is_asked_again_and_never_loses_the_config(
    root, checkpoint, monkeypatch, refusals, tensor_bytes
):
    hub = pytest.importorskip("huggingface_hub", reason="the hub extra is not installed")
    busy = OSError("429 Too Many Requests")
    busy.response = Mock(status_code=429, headers={"Retry-After": "0"})
    header = Mock(tensors={"model.layers.0.mlp.up_proj.weight": Mock(dtype="BF16", data_offsets=(0, 2**20))})
    api = Mock()
    api.model_info.return_value.siblings = [
        Mock(rfilename="config.json"),
        Mock(rfilename="model.safetensors"),
    ]
    api.hf_hub_download.return_value = checkpoint / "config.json"
    api.parse_safetensors_file_metadata.side_effect = [busy] * refusals + [header]
    monkeypatch.setattr(hub, "HfApi", lambda: api)
    run = infx(root, "catalog", "model", "acme/Demo")
    assert (run.code, stored(root)["heads"], stored(root).get("tensor-bytes")) == (0, 12, tensor_bytes)
    assert ("tensors were not read: 429" in run.err) == (tensor_bytes is None)


def test_a_header_that_never_comes_is_not_waited_for(root, checkpoint, monkeypatch):
    hub = pytest.importorskip("huggingface_hub", reason="the hub extra is not installed")
    api, over = Mock(), Event()
    api.model_info.return_value.siblings = [
        Mock(rfilename="config.json"),
        Mock(rfilename="model.safetensors"),
    ]
    api.hf_hub_download.return_value = checkpoint / "config.json"
    api.parse_safetensors_file_metadata.side_effect = lambda *_, **__: over.wait(60)
    monkeypatch.setattr(hub, "HfApi", lambda: api)
    monkeypatch.setattr("infx_recipes.catalog.make.models.hub.HEADER_SECONDS", 0.05)
    run = infx(root, "catalog", "model", "acme/Demo")
    over.set()
    assert (run.code, stored(root)["heads"]) == (0, 12)
    assert "tensors were not read: no answer in 0.05 seconds" in run.err


def test_the_hub_gives_real_tensor_sizes(root):
    hub = pytest.importorskip("huggingface_hub", reason="the hub extra is not installed")
    try:
        hub.model_info(SMALL, timeout=10)
    except Exception as error:
        pytest.skip(f"the Hub does not serve {SMALL}: {type(error).__name__}")
    assert infx(root, "catalog", "model", SMALL).code == 0
    record = stored(root, "catalog/models/huggingfacetb--smollm2-135m-instruct.yaml")
    assert (record["layers"], record["heads"], record["kv-heads"]) == (30, 9, 3)
    assert record["tensor-bytes"] == 2 * 134_515_008


def test_list_shows_the_projects_records_beside_the_shipped_ones(tmp_path):
    records = {"catalog/models/acme--own.yaml": "{version: 1, name: acme/Own, heads: 12}"}
    project(tmp_path, files=records)
    assert "acme/Own" in infx(tmp_path, "catalog", "list").out
    rows = json.loads(infx(tmp_path, "catalog", "list", "--models", "--format", "json").out)
    listed = {row["model"]: (row["heads"], row["from"]) for row in rows}
    assert (listed["acme/Own"], listed["Qwen/Qwen3-32B-FP8"]) == ((12, "project"), (64, "infx"))
