"""Reading Dynamo, ATOM, the routers and config classes, with small stand-ins for how each declares itself."""

import pytest

from infx_recipes.catalog.flags.table import decode, encode
from infx_recipes.catalog.make.extract import extract
from support import RECIPE, findings, infx, project, write

DYNAMO = {
    "ai_dynamo-9.0.0.dist-info/METADATA": """
        Version: 9.0.0
        Requires-Dist: vllm[extra]==0.35.0; extra == 'vllm'
        Requires-Dist: tensorrt-llm==2.0.0rc1; extra == 'trtllm'
    """,
    "dynamo/common/groups.py": """
        SIZES = {"page_size": 1, "pool_size": 2}

        class LoudAction(argparse.BooleanOptionalAction):
            pass

        class SharedArgGroup:
            def add_arguments(self, parser):
                add_argument(parser, flag_name="--mode", obsolete_flag="--style", choices=["a", "b"])
                if self.at_front:
                    add_negatable_bool_argument(parser, flag_name="--greet")
                    add_argument(parser, flag_name="--loud", action=LoudAction)
                    for name, default in SIZES.items():
                        flag = name.replace("_", "-")
                        parser.add_argument("--my-" + flag, type=int)

        def add_depth(group):
            add_argument(group, flag_name="--depth", arg_type=int, deprecated=Deprecated("x"))
    """,
    "dynamo/frontend/main.py": """
        from dynamo.common.groups import SharedArgGroup

        def parse_args():
            SharedArgGroup(at_front=True).add_arguments(parser)
            sglang_parser.add_argument("--chat-template")
    """,
    "dynamo/vllm/args.py": """
        from ..common.groups import SharedArgGroup, add_depth

        def parse_args():
            SharedArgGroup(at_front=False).add_arguments(parser)
            add_depth(parser)
    """,
    "dynamo/sglang/args.py": """
        DYNAMO_ARGS = {"x": {"flags": ["--listed"], "action": "store_true"}}

        async def parse_args(args):
            for info in DYNAMO_ARGS.values():
                parser.add_argument(*info["flags"], **kwargs)
    """,
}

TRTLLM = {
    "tensorrt_llm/version.py": '__version__ = "9.3.0rc2"',
    "tensorrt_llm/llmapi/utils.py": """
        class StrictBaseModel(BaseModel):
            class Config:
                extra = "forbid"
    """,
    "tensorrt_llm/llmapi/llm_args.py": """
        from .utils import StrictBaseModel

        _FORMER = {"old_len": "max_draft_len"}

        class Mirror(ABC):
            pass

        class Cache(StrictBaseModel, Mirror):
            share: Optional[float] = Field(default=0.9)
            reuse: bool = True
            blocks: PositiveInt = Field(default=1, validation_alias=AliasChoices("blocks", "pages"))
            _private: int = PrivateAttr()

        class Loose(BaseModel):
            anything: int = 0

        class Draft(StrictBaseModel):
            max_draft_len: Optional[int] = None

        class Mtp(Draft):
            decoding_type: Literal["MTP"] = Field(default="MTP")

            @model_validator(mode="before")
            def rename(cls, data):
                return {_FORMER.get(key, key): value for key, value in data.items()}

        class Gram(Draft):
            width: int = 2
            decoding_type: Literal["NGram"] = "NGram"

            @model_validator(mode="before")
            def refuse(cls, data):
                if isinstance(data, dict) and "breadth" in data:
                    raise ValueError("it is now called width")
                return data

        class Sparse(StrictBaseModel):
            @classmethod
            def from_dict(cls, data):
                kinds = {"topk": Top, "topk2": SecondTop, "window": Window}
                return kinds.get(data.get("algorithm").lower())(**data)

        class Top(Sparse):
            algorithm: ClassVar[str] = "top_k"
            count: int = 1

        class SecondTop(Top):
            algorithm: ClassVar[str] = "top_k_2"

        class Window(Sparse):
            algorithm: ClassVar[str] = "window"

        class MirrorMeta(EnumMeta):
            "It adds no method."

        class Policy(StrEnum, metaclass=MirrorMeta):
            FULL = "FULL"

        Speculation: TypeAlias = Annotated[Union[Mtp, Gram], Field(discriminator="decoding_type")]

        class BaseLlmArgs(StrictBaseModel):
            tensor_parallel_size: int = 1
            load_format: Literal["auto"] = "auto"
            kv_cache_config: Cache = Field(default_factory=Cache)
            speculative_config: Optional[Speculation] = None

        class TorchLlmArgs(BaseLlmArgs):
            load_format: Union[str, Format] = "auto"
            strategy: Optional[Literal["AUTO", "NCCL"]] = None
            sparse: Optional[Union[Top, Window]] = None
            policy: Policy = Policy.FULL
            loose: Loose = None
            either: Union[Cache, dict] = None

        TorchLlmArgs.model_rebuild()

        def update(llm_args_dict):
            llm_args_dict.pop("hf_revision")
    """,
}


def test_dynamo_has_a_parser_for_its_frontend_and_for_each_worker(tmp_path):
    table = extract(write(tmp_path, DYNAMO))
    assert (table.release, table.pins) == ("9.0.0", {"vllm": "0.35.0", "trtllm": "2.0.0rc1"})
    shared = {
        "mode": {"values": "1", "choices": ["a", "b"]},
        "style": {"values": "1", "choices": ["a", "b"], "sets": "mode", "deprecated": "--mode"},
    }
    switches = {name: {"values": "0"} for name in ("greet", "no-greet", "loud", "no-loud")}
    sizes = {name: {"values": "1", "type": "int"} for name in ("my-page-size", "my-pool-size")}
    assert table.flags == shared | switches | sizes
    assert table.workers == {
        "vllm": shared | {"depth": {"values": "1", "type": "int", "deprecated": ""}},
        "sglang": {"listed": {"values": "0"}},
    }
    assert vars(decode(table.file_name, encode(table))) == vars(table)


def test_a_flag_whose_name_cannot_be_read_keeps_unknown_flags_from_being_errors(tmp_path):
    source = {
        "source/vllm_router/router_args.py": 'p.add_argument(f"--{prefix}policy")\np.add_argument(name())'
    }
    recipe = {"engine": "vllm", "frontend": {"type": "vllm-router", "args": {"mystery": 1}}}
    entry = {"image": "vllm/vllm-openai:v0.27.1", "framework": "vllm"}
    project(tmp_path, entry=entry, recipe=recipe, files=source)
    run = infx(tmp_path, "catalog", "add", "source", "--image", entry["image"])
    assert "1 flag in router_args.py could not be read" in run.out
    assert [each["severity"] for each in findings(tmp_path, rule="frontend-flag")] == ["warning"]


@pytest.mark.parametrize(
    ("parser", "names"),
    [("ArgumentParser", ["kv_dtype", "port"]), ("FlexibleArgumentParser", ["kv-dtype", "kv_dtype", "port"])],
)
def test_atom_takes_both_spellings_only_with_its_own_parser(tmp_path, parser, names):
    files = {
        "atom/model_engine/arg_utils.py": 'parser.add_argument("--kv_dtype", "-k")',
        "atom/entrypoints/openai/api_server.py": f'parser = {parser}()\nparser.add_argument("--port")',
    }
    assert sorted(extract(write(tmp_path, files), release="9.0.0").flags) == names


def test_vllm_pairs_enable_with_disable_only_where_its_parser_does(tmp_path):
    files = {
        "vllm/engine/arg_utils.py": """
            parser.add_argument("--enable-x", action=argparse.BooleanOptionalAction)
            parser.add_argument("--disable-y", action="store_true")
        """
    }
    assert sorted(extract(write(tmp_path, files), release="9.0.0").flags) == [
        "disable-y",
        "enable-x",
        "no-enable-x",
    ]
    write(tmp_path, {"vllm/utils/argparse_utils.py": "class EnableDisableAction: pass"})
    flags = extract(tmp_path, release="9.0.0").flags
    assert (flags["disable-x"], "enable-y" in flags) == ({"values": "0", "sets": "no-enable-x"}, False)


@pytest.mark.parametrize(
    ("order", "call"), [("old_name, new_name", '"A", "B"'), ("new_name, old_name", '"B", "A"')]
)
def test_sglang_variables_that_are_copied_unchanged_are_renamed(tmp_path, order, call):
    files = {
        "sglang/srt/server_args.py": 'parser.add_argument("--a")',
        "sglang/srt/environ.py": f"""
            class Envs:
                D = EnvBoolWithAlias(True, deprecated_name="C")

            def _print_deprecated_env({order}): pass

            _print_deprecated_env({call})
            OLD = {{
                "E": _DeprecatedEnv(replacement="F"),
                "G": _DeprecatedEnv(replacement="H", transform=seconds),
                "DISABLE_I": _DeprecatedEnv(replacement="ENABLE_I"),
            }}
        """,
    }
    assert extract(write(tmp_path, files), release="9.0.0").renamed_variables == {
        "A": "B",
        "C": "D",
        "E": "F",
    }


def trtllm_findings(root, args, tag="9.3.0rc2"):
    sizes = {"tensor_parallel_size": 8, "tensor-parallel-size": None, "served-model-name": None}
    project(
        root,
        entry={"image": f"nvcr.io/nvidia/tensorrt-llm/release:{tag}", "framework": "dynamo-trt"},
        row={"worker": {}},
        recipe={"engine": "trtllm", "roles": {"agg": {"args": sizes | args}}},
        files={f"source/{name}": text for name, text in TRTLLM.items()},
    )
    assert "trtllm-9.3.0rc2.json.gz" in infx(root, "catalog", "add", "source").out
    return findings(root, rule="engine-flag")


@pytest.mark.parametrize(
    "args",
    [
        {"kv_cache_config": {"share": "0.5", "reuse": "no", "pages": 2.0}, "strategy": "NCCL"},
        {"speculative_config": {"decoding_type": "MTP", "old_len": 3}},
        {"speculative_config": {"decoding_type": "NGram", "width": 3, "max_draft_len": 1}},
        {"loose": {"new": 1}, "either": {"new": 1}, "load_format": "other", "hf_revision": "main"},
        {"sparse": {"algorithm": "TopK", "count": 2}, "policy": "FULL"},
        {"sparse": {"algorithm": "topk2", "count": 2}},
        {"backend": "_autodeploy", "compile_backend": "torch-opt"},
    ],
)
def test_trtllm_keys_that_its_classes_take(tmp_path, args):
    assert trtllm_findings(tmp_path, args) == []


@pytest.mark.parametrize(
    ("args", "line", "message"),
    [
        ({"stratgy": False}, "stratgy", "stratgy is not a key of TensorRT-LLM 9.3.0rc2"),
        ({"strat": "AUTO"}, "strat", "strat is not a key"),
        ({"strategy": "nccl"}, "strategy", 'strategy does not take "nccl"'),
        ({"kv_cache_config": {"reuse": True, "shar": 1}}, "shar", "shar is not a key of kv_cache_config"),
        ({"kv_cache_config": {"blocks": 1.5}}, "blocks", "kv_cache_config.blocks takes an integer"),
        ({"speculative_config": {"decoding_type": "MTP", "width": 3}}, "width", "width is not a key"),
        ({"speculative_config": {"decoding_type": "mtp"}}, "decoding_type", 'does not take "mtp"'),
        ({"speculative_config": {"decoding_type": "NGram", "breadth": 3}}, "breadth", "breadth is not a key"),
        ({"sparse": {"algorithm": "top_k"}}, "algorithm", 'does not take "top_k"'),
        ({"sparse": {"algorithm": "window", "count": 1}}, "count", "count is not a key"),
        ({"policy": "full"}, "policy", 'policy does not take "full"'),
    ],
)
def test_trtllm_keys_that_its_classes_refuse_are_errors_at_their_own_line(tmp_path, args, line, message):
    (found,) = trtllm_findings(tmp_path, args)
    assert (found["severity"], message in found["message"]) == ("error", True)
    assert f"{line}:" in (tmp_path / RECIPE).read_text().splitlines()[found["line"] - 1]


def test_another_trtllm_release_is_judged_by_its_neighbour(tmp_path):
    assert [each["severity"] for each in trtllm_findings(tmp_path, {"stratgy": 1}, "9.3.0rc3")] == ["warning"]
