"""Reading what an engine declares of its models and kernels, from small stand-ins and the shipped tables."""

import gzip
import json
from itertools import pairwise

import pytest

from infx_recipes.catalog.checkpoints.record import Model
from infx_recipes.catalog.flags.abilities import (
    AttentionNeeds,
    attention_lack,
    drafts_of,
    expert_lack,
    model_lacks,
)
from infx_recipes.catalog.flags.store import Catalog
from infx_recipes.catalog.flags.table import decode, encode, tabled_engines
from infx_recipes.catalog.make.extract import extract
from infx_recipes.model.diagnostics import CompileError
from support import write

VLLM = {
    "vllm/engine/arg_utils.py": """
        from vllm.config.cache import CacheConfig

        cache_kwargs = get_kwargs(CacheConfig)
        parser.add_argument("--kv-cache-dtype", **cache_kwargs["cache_dtype"])
        parser.add_argument("--share", **cache_kwargs["share"])
        parser.add_argument("--limits", **cache_kwargs["limits"])
        parser.add_argument("--moe-backend", choices=["auto", "new", "old", "absent", "skipped"])
    """,
    "vllm/config/kinds.py": 'CacheDType = Literal["auto", "fp8", "fp4"]',
    "vllm/config/cache.py": """
        from .kinds import *

        class CacheConfig:
            cache_dtype: CacheDType = "auto"
            share: float = Field(default=0.9, gt=0, le=1)
            limits: dict[str, int] | None = None
    """,
    "vllm/config/speculative.py": """
        class SpeculativeConfig:
            def hf_config_override(config):
                if config.model_type in ("plain", "plain2"):
                    config.model_type = "plain_mtp"
                if config.model_type == "plain_mtp":
                    config.update({"architectures": ["PlainMTP"]})

            def create_draft_parallel_config(target):
                return ParallelConfig(pipeline_parallel_size=target.pipeline_parallel_size)

            def check(self):
                raise NotImplementedError("Unsupported speculative method")
    """,
    "vllm/model_executor/models/registry.py": """
        _TEXT = {
            "Plain": ("plain", "Plain"),
            "Forgetful": ("plain", "Forgetful"),
            "Borrowed": ("plain", "Borrowed"),
            "Split": ("vllm.models.split", "Split"),
            "Spoilt": ("spoilt", "Spoilt"),
        }
        _DRAFTS = {"PlainMTP": ("plain", "Draft")}
        _VLLM_MODELS = {**_TEXT, **_DRAFTS}
    """,
    "vllm/model_executor/models/interfaces.py": """
        class SupportsPP(Protocol):
            supports_pp: ClassVar[bool] = True
    """,
    "vllm/model_executor/models/plain.py": """
        from elsewhere import Base
        from .interfaces import SupportsPP

        class Plain(nn.Module, SupportsPP):
            def forward(
                self, ids, intermediate_tensors=None
            ) -> Tensor:
                return ids

        class Forgetful(Plain):
            def forward(self, ids):
                return ids

        class Borrowed(Base):
            pass

        class Draft(nn.Module):
            pass
    """,
    "vllm/model_executor/models/spoilt.py": "class Spoilt(:",
    "vllm/models/split/__init__.py": """
        def __getattr__(name):
            if current_platform.is_rocm():
                from .amd.model import Split
            else:
                from .nvidia.model import Split
    """,
    "vllm/models/split/amd/model.py": """
        class Split(nn.Module):
            def __init__(self):
                self.attention = Attention(attn_backend=OwnBackend)
    """,
    "vllm/models/split/nvidia/model.py": """
        from vllm.model_executor.models.plain import Plain

        class Split(Plain):
            pass
    """,
    "vllm/v1/attention/backend.py": """
        class AttentionBackend(ABC):
            caches = ["auto"]

            @classmethod
            def supports_kv_cache_dtype(cls, kv_cache_dtype):
                return kv_cache_dtype in cls.caches

            @classmethod
            def supports_sink(cls):
                return False

            @classmethod
            def is_mla(cls):
                return False

            @classmethod
            def validate_configuration(cls, has_sink):
                return has_sink and not cls.supports_sink()
    """,
    "vllm/v1/attention/backends/registry.py": """
        class AttentionBackendEnum(Enum):
            NEW = "vllm.v1.attention.backends.all.New"
            SHY = "vllm.v1.attention.backends.all.Shy"
    """,
    "vllm/v1/attention/backends/all.py": """
        from vllm.v1.attention.backend import AttentionBackend

        class New(AttentionBackend):
            caches = ["auto", "fp8", "fp4"]

            @staticmethod
            def get_supported_kernel_block_sizes():
                if something_unread():
                    return [96]
                return [MultipleOf(64)]

            @classmethod
            def supports_compute_capability(cls, capability):
                return capability >= DeviceCapability(9, 0) and current_platform.is_cuda()

            @classmethod
            def supports_combination(cls, kv_cache_dtype, device_capability):
                if kv_cache_dtype == "fp4" and device_capability.major != 10:
                    return f"not on {device_capability}"
                return None

        class Shy(AttentionBackend):
            @classmethod
            def supports_sink(cls):
                return has_kernel_package()

            @classmethod
            def supports_compute_capability(cls, capability):
                for known in KNOWN:
                    if known == capability:
                        return True
                return False

            @classmethod
            def supports_kv_cache_dtype(cls, kv_cache_dtype):
                return kv_cache_dtype.startswith("fp8") or super().supports_kv_cache_dtype(kv_cache_dtype)
    """,
    "vllm/platforms/cuda.py": """
        def _get_backend_priorities():
            return [AttentionBackendEnum.NEW]
    """,
    "vllm/model_executor/layers/fused_moe/kernels.py": """
        class NewExperts:
            @staticmethod
            def _supports_current_device():
                return current_platform.is_device_capability_family(100) and has_kernel_package()
    """,
    "vllm/model_executor/layers/fused_moe/oracle/fp8.py": """
        class Backend(Enum):
            NEW = 1
            OLD = 2

        def backend_to_kernel_cls(backend):
            if backend == Backend.NEW:
                from ..kernels import NewExperts
                return [NewExperts]
            return load_somehow()

        def map_backend(runner_backend):
            mapping = {"new": Backend.NEW, "old": Backend.OLD}

        def select(runner_backend):
            if runner_backend not in ["auto", "skipped"]:
                map_backend(runner_backend)
    """,
}

SGLANG = {
    "sglang/srt/server_args.py": 'parser.add_argument("--speculative-algorithm")',
    "sglang/srt/speculative/spec_info.py": "class SpeculativeAlgorithm(Enum):\n    EAGLE = auto()",
    "sglang/srt/models/pair.py": """
        class Staged(nn.Module):
            def forward(self, ids, pp_proxy_tensors=None):
                return ids

        class Whole(Staged):
            def forward(self, ids, **others):
                return ids

        EntryClass = [Staged, Whole]
    """,
    "sglang/srt/layers/attention/attention_registry.py": """
        @register_attention_backend("early")
        def create_early(runner):
            major, minor = get_device_capability()
            assert (major == 8 and not runner.use_mla_backend) or major == 9
            return Early(runner)
    """,
}


@pytest.fixture(scope="module")
def vllm(tmp_path_factory):
    return extract(write(tmp_path_factory.mktemp("vllm"), VLLM), release="9.0.0")


@pytest.mark.parametrize(
    ("architecture", "on_cuda", "on_rocm"),
    [
        ("Plain", [], []),
        ("Forgetful", ["pipeline"], ["pipeline"]),
        ("PlainMTP", ["pipeline"], ["pipeline"]),
        ("Split", [], ["pipeline", "backend-choice"]),
        ("Borrowed", [], []),  # its base was not read
        ("Spoilt", [], []),
    ],
)
def test_a_class_lacks_only_what_its_source_shows(vllm, architecture, on_cuda, on_rocm):
    assert model_lacks(vllm, architecture) == {"cuda": on_cuda, "rocm": on_rocm}


def test_a_draft_is_found_through_the_model_type_that_replaces_the_targets(vllm):
    assert drafts_of(vllm, "mtp", Model("m", model_type="plain2")) == ["PlainMTP"]
    assert drafts_of(vllm, "mtp", Model("m", model_type="other")) == []
    assert vllm.declared["draft_has_pipeline"]
    assert model_lacks(vllm, "Unregistered") is None


@pytest.mark.parametrize(
    ("backend", "device", "kinds", "cache", "block", "lack"),
    [
        ("NEW", "sm90", [], "fp8", 32, ""),
        ("NEW", "sm89", [], "", 0, "device"),
        ("NEW", "cdna3", [], "", 0, "device"),
        ("NEW", "sm90", [], "fp4", 0, "cache"),
        ("NEW", "sm103", [], "fp4", 0, ""),
        ("NEW", "sm90", [], "misspelt", 0, ""),
        ("NEW", "sm90", [], "", 16, "block"),
        ("NEW", "sm90", ["sinks"], "", 0, "sinks"),
        ("NEW", "sm90", ["latent"], "", 0, "latent"),
        ("SHY", "sm80", ["sinks"], "fp8", 3, ""),
        ("SHY", "sm80", [], "fp4", 0, "cache"),
        ("", "sm89", [], "", 0, "device"),
        ("", "sm90", [], "fp4", 0, "cache"),
        ("", "cdna3", [], "", 0, ""),
    ],
)
def test_an_attention_backend_lacks_only_what_is_certain(vllm, backend, device, kinds, cache, block, lack):
    assert attention_lack(vllm, backend, AttentionNeeds(device, frozenset(kinds), cache, block)) == lack


@pytest.mark.parametrize(
    ("backend", "device", "lack"),
    [
        ("new", "sm103", ""),
        ("new", "sm90", "device"),
        ("old", "cdna4", ""),
        ("absent", "sm100", "format"),
        ("skipped", "sm100", ""),
    ],
)
def test_moe_backends_are_read_by_format_and_device(vllm, backend, device, lack):
    assert expert_lack(vllm, "fp8", backend, device) == lack
    assert expert_lack(vllm, "nvfp4", backend, device) == ""


def test_flags_keep_their_bounds_and_form(vllm):
    assert vllm.flags["kv-cache-dtype"]["choices"] == ["auto", "fp4", "fp8"]
    assert vllm.flags["share"]["bounds"] == {"gt": 0, "le": 1}
    assert vllm.flags["limits"]["type"] == "json"


def test_sglang_declares_pipelines_by_a_parameter_and_backends_by_guards(tmp_path):
    table = extract(write(tmp_path, SGLANG), release="9.0.0")
    assert [model_lacks(table, name)["cuda"] for name in ("Staged", "Whole")] == [[], ["pipeline"]]
    lacks = [
        attention_lack(table, "early", AttentionNeeds(device, frozenset(["latent"])))
        for device in ("sm80", "sm90", "sm100")
    ]
    assert lacks == ["latent", "", "device"]
    assert table.flags["speculative-algorithm"]["names"] == ["EAGLE", "NEXTN"]


def test_constants_that_multiply_each_other_meet_a_limit(tmp_path):
    lists = "".join(f"{name} = [{f'{inner}, ' * 200}]\n" for name, inner in ("AB", "BC", "CD"))
    factory = '@register_attention_backend("x")\ndef create(runner):\n    return A\n'
    write(tmp_path, SGLANG | {"sglang/srt/layers/attention/attention_registry.py": lists + factory})
    with pytest.raises(CompileError, match="limit of 200,000 steps"):
        extract(tmp_path, release="9.0.0")


def test_declarations_are_stored_and_their_shape_is_tested(vllm):
    assert decode(vllm.file_name, encode(vllm)).declared == vllm.declared
    stored = json.loads(gzip.decompress(encode(vllm)))
    del stored["declared"]["attention"]["NEW"][0]["block_unit"]
    with pytest.raises(CompileError, match="in declared is malformed"):
        decode(vllm.file_name, gzip.compress(json.dumps(stored).encode()))


def test_tensorrt_llm_is_read_from_its_schema_where_it_has_one(tmp_path):
    def closed(**keys):
        return {"type": "object", "additionalProperties": False, "properties": keys}

    draft = {"oneOf": [{"$ref": "#/$defs/Mtp"}, {"$ref": "#/$defs/Gram"}]}
    schema = closed(
        backend={"const": "pytorch", "status": "deprecated"},
        share={"anyOf": [{"type": "number", "exclusiveMinimum": 0}, {"type": "null"}]},
        draft={"anyOf": [draft, {"type": "null"}]},
        loose={"anyOf": [{"$ref": "#/$defs/Mtp"}, {"type": "object"}]},
        policy={"$ref": "#/$defs/Policy", "status": "deprecated"},
    ) | {
        "$defs": {
            "Mtp": closed(kind={"const": "MTP"}),
            "Gram": closed(kind={"const": "NGram"}),
            "Policy": {"enum": ["b", "a"], "type": "string"},
        }
    }
    path = "tensorrt_llm/schemas/trtllm-serve-config.schema.json"
    write(tmp_path, {"tensorrt_llm/llmapi/llm_args.py": "", path: json.dumps(schema)})
    table = extract(tmp_path, release="9.0.0")
    assert table.flags == {
        "backend": {},
        "share": {"type": "float", "bounds": {"gt": 0}},
        "draft": {"configs": ["Mtp", "Gram"]},
        "loose": {},
        "policy": {"choices": ["a", "b"], "deprecated": ""},
    }
    assert table.configs["Gram"] == {"kind": {"choices": ["NGram"]}}

    for text in ("[", "[]", '{"properties": {"a": {"$ref": "#/$defs/A"}}, "$defs": {"A": {"$ref": "A"}}}'):
        write(tmp_path, {path: text})
        with pytest.raises(CompileError):
            extract(tmp_path, release="9.0.0")


def test_tensorrt_llm_keeps_the_keys_that_its_server_renames_or_takes_out(tmp_path):
    files = {
        "tensorrt_llm/llmapi/llm_args.py": """
            SERVE_CONFIG_ALIASES = {"old_size": "size"}

            class TorchLlmArgs(StrictBaseModel):
                size: int = 1
        """,
        "tensorrt_llm/commands/serve.py": '_pop_switch(llm_args, "own_switch")\nlog(llm_args, "other")',
    }
    table = extract(write(tmp_path, files), release="9.0.0")
    assert sorted(table.flags) == ["backend", "old_size", "own_switch", "size"]


OPENED = {
    ("vllm", "WeightTransferConfig", "backend"),
    ("vllm", "PoolerConfig", "task"),
    ("vllm", "AttentionConfig", "indexer_kv_dtype"),
}
"""Keys whose annotation came to take any text, with no list that the engine then holds them to."""


@pytest.mark.parametrize("engine", tabled_engines())
def test_no_flag_loses_its_values_from_one_release_to_the_next(engine):
    def limited(table):
        groups = {"": table.flags, **table.configs, **table.workers}
        return {
            (engine, group, name): bool(flag.keys() & {"choices", "names", "configs"})
            for group, flags in groups.items()
            for name, flag in flags.items()
            if not flag.keys() & {"removed", "deprecated"}
        }

    for (_, before), (release, after) in pairwise(
        (table.release, limited(table)) for table in Catalog().releases(engine)
    ):
        lost = {key for key, has_values in after.items() if before.get(key) and not has_values}
        assert lost <= OPENED, release


@pytest.mark.parametrize("engine", ["sglang", "vllm"])
def test_no_release_loses_what_it_declares(engine):
    for table in Catalog().releases(engine):
        declared = table.declared
        assert model_lacks(table, "DeepseekV3ForCausalLM") is not None, table.release
        assert sum("pipeline" in group["lacks"]["cuda"] for group in declared["models"]), table.release
        backend = {"sglang": "fa3", "vllm": "CUTLASS_MLA"}[engine]
        assert attention_lack(table, backend, AttentionNeeds("sm120", frozenset())), table.release
        if engine == "vllm":
            assert declared["default_attention"].keys() == {"cuda", "rocm"}, table.release
            for stored in ("none", "fp8", "nvfp4", "mxfp4"):
                assert expert_lack(table, stored, "flashinfer_trtllm", "sm90") == "device", table.release
