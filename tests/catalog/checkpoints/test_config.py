"""From a config to a record, and from a name to a shipped record."""

import pytest

from infx_recipes.catalog.checkpoints.gpus import known_gpu
from infx_recipes.catalog.checkpoints.record import Model, decode, encode, file_name
from infx_recipes.catalog.checkpoints.shipped import NAMES, known_model, shipped_files, shipped_record
from infx_recipes.catalog.make.models.checkpoint import from_folder
from infx_recipes.catalog.make.models.config import derive
from infx_recipes.catalog.make.models.spellings import SPELLINGS
from infx_recipes.data import FOLDER
from infx_recipes.files.read.schema import SchemaChecker, schema
from support import CORPUS, needs_corpus, tree

DENSE = {
    "architectures": ["DemoForCausalLM"],
    "num_hidden_layers": 10,
    "hidden_size": 64,
    "intermediate_size": 256,
    "num_attention_heads": 8,
    "num_key_value_heads": 2,
    "hidden_act": "silu",
    "max_position_embeddings": 4096,
}
SPARSE = DENSE | {"n_routed_experts": 16, "moe_intermediate_size": 32}
EXPERT = 3 * 64 * 32
FP8 = {"quant_method": "fp8", "weight_block_size": [128, 128]}
BLOCKS = {"num_bits": 8, "type": "float", "strategy": "block", "block_structure": [128, 128]}


def parameters_of(model):
    return {part.part: part.parameters for part in model.weights}


def test_a_dense_model_counts_its_feed_forward_and_attention_matrices():
    model = derive("acme/Demo", DENSE)
    assert parameters_of(model) == {
        "dense": 10 * 3 * 64 * 256,
        "attention": 10 * 2 * 64 * 64,
        "kv": 10 * 2 * 64 * 16,
    }
    assert (model.heads, model.kv_heads, model.experts, model.bits, model.positions) == (8, 2, 0, 16, 4096)


@pytest.mark.parametrize(
    ("more", "parameters"),
    [
        ({}, 10 * 16 * EXPERT),
        ({"first_k_dense_replace": 3}, 7 * 16 * EXPERT),
        ({"moe_layer_freq": [0, 0, 1, 1, 1, 1, 1, 1, 1, 1]}, 8 * 16 * EXPERT),
        ({"interleave_moe_layer_step": 2}, 5 * 16 * EXPERT),
        ({"routed_expert_hidden_size": 32}, 10 * 16 * EXPERT // 2),
        ({"hybrid_override_pattern": "MEM*EMEMEM", "mlp_hidden_act": "relu2"}, 4 * 16 * 2 * 64 * 32),
    ],
)
def test_a_mixture_counts_only_the_experts_of_its_sparse_layers(more, parameters):
    assert parameters_of(derive("acme/Demo", SPARSE | more))["experts"] == parameters


NVFP4 = {"quant_method": "modelopt", "quant_algo": "NVFP4"}
MIXED = {"quant_algo": "MIXED", "layers": {"a": {"quant_algo": "FP8"}, "b": {"quant_algo": "NVFP4"}}}


@pytest.mark.parametrize(
    ("quantization", "experts", "attention", "head"),
    [
        (FP8, 8, 8, 16),
        (FP8 | {"expert_dtype": "fp4"}, 4.25, 8, 16),
        (NVFP4, 4.5, 4.5, 4.5),
        (NVFP4 | {"ignore": ["lm_head", "re:.*self_attn.*"]}, 4.5, 16, 16),
        (NVFP4 | {"ignore": ["model.layers.0.self_attn*", "model.layers.10.self_attn*"]}, 4.5, 5.65, 4.5),
        (NVFP4 | {"ignore": ["model.layers.*.self_attn.q_proj"]}, 4.5, 10.25, 4.5),
        (
            NVFP4 | {"ignore": ["mtp.layers.0.self_attn*", "visual.*", r"re:layers\.[0-2]\.self_attn"]},
            4.5,
            4.5,
            4.5,
        ),
        (MIXED | {"ignore": ["*.self_attn.*"]}, 4.5, 8, 4.5),
        ({"quant_method": "gptq", "bits": 4, "group_size": 128, "lm_head": True}, 4.125, 4.125, 4.125),
    ],
)
def test_a_part_is_wide_only_where_the_config_leaves_it_out(quantization, experts, attention, head):
    config = SPARSE | {"vocab_size": 100, "tie_word_embeddings": False, "quantization_config": quantization}
    bits = {part.part: part.bits for part in derive("acme/Demo", config).weights}
    assert (bits["experts"], bits["attention"], bits["head"], bits["embedding"]) == (
        experts,
        attention,
        head,
        16,
    )


@pytest.mark.parametrize(
    ("more", "layers"),
    [
        ({"layer_types": ["conv"] * 8 + ["full_attention", "sliding_attention"]}, 2),
        ({"full_attention_interval": 5}, 2),
        ({"attn_layer_period": 8}, 0),
        ({"attn_type_list": [1] * 10}, 10),
        ({"attn_type_list": [0, 1] * 5}, 0),
    ],
)
def test_attention_is_counted_only_in_the_layers_that_plainly_have_it(more, layers):
    assert parameters_of(derive("acme/Demo", DENSE | more)).get("attention", 0) == layers * 2 * 64 * 64


def test_a_record_with_one_count_of_parameters_still_bounds_the_weights():
    model = decode({"version": 1, "name": "acme/Demo", "experts": 8, "parameters": 2**30, "bits": 8})
    assert [(part.part, part.gib) for part in model.weights] == [("experts", 1)]


def test_a_multimodal_model_has_its_own_architecture_and_its_language_models_sizes():
    config = {"architectures": ["Seeing"], "text_config": DENSE, "vision_config": {"num_attention_heads": 3}}
    model = derive("acme/Demo", config)
    assert (model.architecture, model.heads, model.layers) == ("Seeing", 8, 10)


def groups(weights, **more):
    return {"quant_method": "compressed-tensors", "config_groups": {"a": {"weights": weights} | more}}


@pytest.mark.parametrize(
    ("quantization", "expected"),
    [
        (FP8, ("fp8", 8, 128)),
        ({"quant_method": "fp8"}, ("fp8", 8, 0)),
        ({"quant_method": "awq", "bits": 4}, ("int4", 4, 0)),
        ({"quant_method": "awq", "bits": 4, "group_size": 64}, ("int4", 4, 64)),
        (groups(BLOCKS, targets=["Linear"]), ("fp8", 8, 128)),
        (groups(BLOCKS, targets=["re:.*self_attn.*"]), ("fp8", 8, 0)),
        ({"quant_method": "gptq", "bits": 3}, ("int3", 3, 0)),
        (groups({"num_bits": 8, "type": "int"}, input_activations={"num_bits": 4}), ("int8", 8, 0)),
        (groups({"num_bits": 4, "type": "float", "group_size": 16}), ("nvfp4", 4, 0)),
        ({"quant_method": "quark", "global_quant_config": {"weight": {"dtype": "fp4"}}}, ("mxfp4", 4, 0)),
        (
            {"quant_algo": "MIXED", "layers": {"a": {"quant_algo": "FP8"}, "b": {"quant_algo": "NVFP4"}}},
            ("nvfp4", 4, 0),
        ),
        ({"quant_method": "novel"}, ("novel", 0, 0)),
    ],
)
def test_the_format_is_the_narrowest_that_weights_have(quantization, expected):
    model = derive("acme/Demo", DENSE | {"quantization_config": quantization})
    assert (model.quantization, model.bits, model.block) == expected


@pytest.mark.parametrize(
    ("more", "spared", "blocked"),
    [
        ({}, ["lm_head", "model.layers.3.mlp.gate", "visual.blocks.0.mlp"], ("dense", "experts", "shared")),
        ({}, ["model.layers.3.mlp.shared_experts.up_proj"], ("dense", "experts")),
        ({}, ["model.layers.0.mlp.down_proj"], ("experts", "shared")),
        ({}, ["re:.*lm_head", "re:.*mlp.gate$"], ("dense", "experts", "shared")),
        ({}, ["re:model.layers.[0-2].*"], ()),
        ({"expert_dtype": "fp4"}, [], ("dense", "shared")),
    ],
)
def test_a_part_in_another_format_has_no_blocks(more, spared, blocked):
    config = SPARSE | {"first_k_dense_replace": 1, "n_shared_experts": 1} | more
    config["quantization_config"] = FP8 | {"modules_to_not_convert": spared}
    assert derive("acme/Demo", config).blocked == blocked


@pytest.mark.parametrize(
    "odd", [None, "8", -1, 1.5, True, [], [{}], {"a": [1]}, 10**40, float("nan")], ids=repr
)
def test_any_value_under_any_key_still_gives_a_valid_record(odd):
    keys = [key for keys in SPELLINGS.content.sizes.values() for key in keys]
    keys += ["architectures", "hidden_act", "text_config", "rope_scaling", "quantization_config"]
    configs = [SPARSE | {key: odd} for key in keys]
    configs += [
        SPARSE | {"rope_scaling": {"factor": odd}, "quantization_config": FP8 | {"weight_block_size": odd}}
    ]
    checker = SchemaChecker()
    for record in {derive("acme/Demo", config) for config in configs}:
        assert checker.check("model", tree(encode(record).decode())) == []


@pytest.mark.parametrize(
    ("name", "architecture", "billions", "bits"),
    [
        ("deepseek-ai/DeepSeek-R1-0528", "DeepseekV3ForCausalLM", 653.9, 8),
        ("deepseek-r1-fp4", "DeepseekV3ForCausalLM", 653.9, 4),
        ("deepseek-ai/DeepSeek-V4-Pro-0813", "DeepseekV4ForCausalLM", 1547.4, 4),
        ("sgl-project/DeepSeek-V4-Pro-FP8", "DeepseekV4ForCausalLM", 1547.4, 4),
        ("Qwen/Qwen3.5-397B-A17B-FP8", "Qwen3_5MoeForConditionalGeneration", 386.5, 8),
        ("Qwen/Qwen3.6-27B", "Qwen3_5ForConditionalGeneration", 17.1, 16),
        ("zai-org/GLM-5.1-FP8", "GlmMoeDsaForCausalLM", 724.8, 8),
        ("amd/GLM-5.2-MXFP4", "GlmMoeDsaForCausalLM", 724.8, 4),
        ("moonshotai/Kimi-K2.6", "KimiK25ForConditionalGeneration", 1014.7, 4),
        ("moonshotai/Kimi-K3", "KimiK3ForConditionalGeneration", 2722.7, 4),
        ("MiniMaxAI/MiniMax-M3-MXFP8", "MiniMaxM3SparseForConditionalGeneration", 413.1, 8),
    ],
)
def test_a_name_reaches_its_familys_record(name, architecture, billions, bits):
    model = known_model(name)
    assert (model.architecture, round(max(parameters_of(model).values()) / 1e9, 1), model.bits) == (
        architecture,
        billions,
        bits,
    )


@pytest.mark.parametrize(
    ("name", "block", "positions"),
    [
        ("deepseek-ai/DeepSeek-R1-0528", 128, 163840),
        ("nvidia/DeepSeek-R1-0528-NVFP4-v2", 0, 163840),
        ("Qwen/Qwen3-32B", 0, 40960),
        ("acme/Qwen3-32B-FP8", 0, 40960),
        ("Qwen/Qwen3-32B-2512-FP8", 128, 0),
        ("zai-org/GLM-5.1-FP8", 128, 0),
    ],
)
def test_a_relative_keeps_only_what_its_name_vouches_for(name, block, positions):
    assert (known_model(name).block, known_model(name).positions) == (block, positions)


@pytest.mark.parametrize(
    "name", ["deepseek-ai/DeepSeek-R1-Distill-Qwen-32B", "moonshotai/Kimi-K3-GPTQ", "", ".."]
)
def test_any_other_name_is_unknown(name):
    assert known_model(name) is None


def test_the_shipped_records_follow_the_schema_and_every_family_has_one():
    assert set(schema("model")["properties"]) == {
        "version",
        "parameters",
        *(field.replace("_", "-") for field in Model._fields if field != "has_only_sizes"),
    }
    checker = SchemaChecker()
    for file in shipped_files():
        assert file_name(shipped_record(file).name) == file
        assert checker.check("model", tree((FOLDER / "models" / file).read_text())) == []
    for family in NAMES.content.families:
        assert known_model(family.names[0]).name == family.record


@needs_corpus
def test_the_shipped_records_are_what_the_published_configs_give():
    folders = [*CORPUS.glob("models/*/*"), *CORPUS.glob("runs/models/*/*")]
    assert len(folders) == 35
    for folder in folders:
        name = f"{folder.parent.name}/{folder.name}"
        assert shipped_record(file_name(name)) == from_folder(name, folder)


@pytest.mark.parametrize(
    ("label", "expected"),
    [
        ("H200", ("hopper", 90, True)),
        ("cluster:gb300-east", ("blackwell", 103, True)),
        ("mi355x", ("cdna4", None, False)),
    ],
)
def test_a_gpu_has_a_generation(label, expected):
    gpu = known_gpu(label)
    assert (gpu.generation, gpu.capability, gpu.cuda) == expected


@pytest.mark.parametrize(
    ("config", "window", "features"),
    [
        ({"model_type": "gpt_oss", "sliding_window": 128}, 128, ("sinks",)),
        ({"sliding_window": 4096, "use_sliding_window": False}, 0, ()),
        ({"sliding_window": 4096, "layer_types": ["full_attention"]}, 0, ()),
        ({"torch_dtype": "bfloat16", "num_nextn_predict_layers": 1}, 0, ("bfloat16", "mtp")),
        ({"index_topk_freq": 4}, 0, ("shared-index",)),
        ({"index_topk_freq": 1}, 0, ()),
        (
            {"vision_config": {"depth": 1}, "text_config": {"num_nextn_predict_layers": 0}},
            0,
            ("vision", "no-mtp"),
        ),
    ],
)
def test_features_are_what_the_config_plainly_shows(config, window, features):
    model = derive("example", config)
    assert (model.window, model.features) == (window, features)
