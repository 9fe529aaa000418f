"""Reading tables out of engine sources, with small stand-ins for each way the engines declare flags."""

import gzip
import io
import json
import struct
import tarfile
import textwrap
import zipfile

import pytest

from infx_recipes.catalog.flags.table import decode, encode
from infx_recipes.catalog.make import archive
from infx_recipes.catalog.make.extract import extract
from infx_recipes.model.diagnostics import CompileError
from support import write

SERVER_ARGS = "sglang/srt/server_args.py"

CALLS = {
    SERVER_ARGS: """
        raise SystemExit("this file must never run")
        FRUIT = ["fig", "plum"]
        GROWN = ["one"]
        GROWN.extend(plugins())

        def add_cli_args(parser):
            parser.add_argument("--width", "--w-size", "-w", type=int)
            parser.add_argument("--fruit", type=str, choices=["auto"] + FRUIT)
            parser.add_argument("--grown", choices=GROWN)
            parser.add_argument("--parser", choices=list(registry()))
            parser.add_argument("--cased", type=str.lower, choices=FRUIT)
            parser.add_argument("--loud", action="store_true")
            parser.add_argument("--tidy", action=argparse.BooleanOptionalAction)
            parser.add_argument("--sizes", type=int, nargs="+")
            parser.add_argument("--old", action=DeprecatedAliasStoreAction, new_flag="--width", dest="width")
            parser.add_argument("--fig", action="store_const", const="fig", dest="fruit")
            parser.add_argument("--gone", action=DeprecatedAction, error_message="use " "--loud")
    """,
    "sglang/srt/environ.py": """
        class Envs:
            SGLANG_LISTED = EnvBool(False)

        for key in os.environ:
            os.environ[key.replace("SGL_", "SGLANG_", 1)] = os.environ[key]
    """,
    "sglang/srt/elsewhere.py": 'os.getenv("SGLANG_READ_DIRECTLY")',
}

FIELDS = """
    from typing import Literal
    Mode = Literal["fast", "slow"]

    class ServerArgs:
        plain: int = 0
        label: A[Optional[str], "help"] = None
        loud: A[bool, "help", NS("x")] = False
        inner: A[int, NS("x")] = 0
        hidden: A[int, Arg(help="", no_cli=True)] = 0
        w_size: A[int, Arg(help="", cli_name="--width", aliases=["--w"])] = 1
        mode: A[Mode | None, "help"] = None
        sizes: A[Optional[List[int]], "help"] = None
        extras: A[List[str], Arg(type_parser=json_list)] = None
        tidy: A[bool, Arg(action=argparse.BooleanOptionalAction)] = True
"""

FIELD_FLAGS = {
    "label": {"values": "1"},
    "loud": {"values": "0"},
    "width": {"values": "1", "type": "int", "sets": "w-size"},
    "w": {"values": "1", "type": "int", "sets": "w-size"},
    "mode": {"values": "1", "choices": ["fast", "slow"]},
    "sizes": {"values": "+"},
    "extras": {"values": "1"},
    "tidy": {"values": "0"},
    "no-tidy": {"values": "0"},
}

VLLM = {
    "vllm/engine/arg_utils.py": """
        from vllm.config import PoolConfig

        def add_cli_args(parser):
            pool_kwargs = get_kwargs(PoolConfig)
            parser.add_argument("--depth", "-d", **pool_kwargs["depth"])
            parser.add_argument("--warm", **{**pool_kwargs["warm"], "default": None})
            parser.add_argument("--shape", **pool_kwargs["shape"])
            parser.add_argument("--plugin", **pool_kwargs["plugin"])
            parser.add_argument("--lanes", **pool_kwargs["lanes"])
            parser.add_argument("--mystery", **elsewhere())
            tile_kwargs = pool_kwargs["tile"]
            tile_kwargs["type"] = lambda s: s.lower().replace("-", "_")
            parser.add_argument("--tile", **tile_kwargs)
            parser.add_argument("--quiet", action="store_true")
    """,
    "vllm/config/__init__.py": "from .pool import PoolConfig",
    "vllm/config/pool.py": """
        if TYPE_CHECKING:
            Plugin = Literal["only"]
        else:
            Plugin = str
        Round = Literal["oval"]

        class PoolConfig:
            depth: SkipValidation[int] = 1
            warm: bool | None = None
            shape: Literal["square", Round] | None = None
            plugin: Plugin | None = None
            lanes: list[int] | None = None
            tile: Literal["sea_green"] = "sea_green"
    """,
    "vllm/envs.py": 'environment_variables: dict = {"VLLM_LISTED": lambda: os.getenv("VLLM_FORMER")}',
}


def dedented(files):
    return {name: textwrap.dedent(text) if isinstance(text, str) else text for name, text in files.items()}


def wheel(folder, files, name="sglang-9.1.0-py3-none-any.whl", compression=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(folder / name, "w") as packed:
        for member, text in dedented(files).items():
            packed.writestr(zipfile.ZipInfo(member, (2027, 3, 4, 5, 6, 8)), text, compression)
    return folder / name


def sdist(folder, files, top="sglang-9.1.0"):
    with tarfile.open(folder / f"{top}.tar.gz", "w:gz") as packed:
        for member, text in dedented(files).items():
            info = tarfile.TarInfo(f"{top}/{member}")
            info.size, info.mtime = len(text.encode()), 1804136768
            packed.addfile(info, io.BytesIO(text.encode()))
    return folder / f"{top}.tar.gz"


def refusal(source, **options):
    with pytest.raises(CompileError) as caught:
        extract(source, **options)
    (diagnostic,) = caught.value.diagnostics
    assert diagnostic.file.startswith(str(source))
    return diagnostic


def test_flags_registered_by_calls(tmp_path):
    table = extract(wheel(tmp_path, CALLS))
    assert (table.engine, table.release, table.built) == ("sglang", "9.1.0", "2027-03-04")
    assert table.flags == {
        "width": {"values": "1", "type": "int"},
        "w-size": {"values": "1", "type": "int", "sets": "width"},
        "fruit": {"values": "1", "choices": ["auto", "fig", "plum"]},
        "grown": {"values": "1"},
        "parser": {"values": "1"},
        "cased": {"values": "1"},
        "loud": {"values": "0"},
        "tidy": {"values": "0"},
        "no-tidy": {"values": "0"},
        "sizes": {"values": "+", "type": "int"},
        "old": {"values": "1", "deprecated": "--width", "sets": "width"},
        "fig": {"values": "0"},
        "gone": {"values": "0", "removed": "use --loud"},
    }


def test_variables_read_outside_the_registry_or_under_the_old_prefix_count(tmp_path):
    table = extract(wheel(tmp_path, CALLS))
    assert table.variables == {"SGLANG_LISTED": True, "SGLANG_READ_DIRECTLY": False}
    assert table.reads("SGL_LISTED")
    assert not table.reads("SGLANG_OTHER")


def test_flags_declared_as_fields(tmp_path):
    assert extract(wheel(tmp_path, {SERVER_ARGS: FIELDS})).flags == FIELD_FLAGS


def test_fields_in_groups_with_removed_flags_choices_and_variables(tmp_path):
    files = {
        SERVER_ARGS: """
            from sglang.srt.arg_groups.choices import FRUIT
            REMOVED_FLAGS = {"--gone": "use --loud"}
            parser.add_argument("--fruit", choices=FRUIT, type=reject_removed_choice("fruit"))
        """,
        "sglang/srt/arg_groups/fields/pool.py": FIELDS,
        "sglang/srt/arg_groups/choices.py": 'FRUIT = ["fig"]\nREMOVED_CHOICES = {"fruit": {"date": "fig"}}',
        "sglang/srt/environ.py": """
            class Envs:
                SGLANG_LISTED = EnvBool(False)
            REMOVED_ENVS: Dict[str, str] = {"SGLANG_GONE": "unset it"}
        """,
        "sglang/srt/configs/model_config.py": 'MORE = ("B",)\nmultimodal_model_archs = ["A", *MORE, *more()]',
    }
    table = extract(wheel(tmp_path, files))
    assert table.flags == FIELD_FLAGS | {
        "gone": {"removed": "use --loud"},
        "fruit": {"values": "1", "choices": ["fig"], "removed_choices": {"date": "fig"}},
    }
    refusals = [table.refusal(name) for name in ("SGLANG_GONE", "SGL_LISTED", "SGL_OTHER", "SGLANG_LISTED")]
    assert refusals == ["unset it", "use SGLANG_LISTED", None, None]
    assert table.architectures == {"multimodal": ["A", "B"]}


@pytest.mark.parametrize("folder", ["openai", "common"])
def test_vllm_flags_take_their_types_from_config_classes(tmp_path, folder):
    server = {f"vllm/entrypoints/{folder}/cli_args.py": "class BaseFrontendArgs:\n  auto_tool: bool = False"}
    table = extract(sdist(tmp_path, VLLM | server, "vllm-0.40.0"))
    assert table.flags == {
        "depth": {"values": "1", "type": "size"},
        "warm": {"values": "0"},
        "no-warm": {"values": "0"},
        "shape": {"values": "1", "choices": ["", "None", "oval", "square"]},
        "plugin": {"values": "1"},
        "lanes": {"values": "+"},
        "mystery": {},
        "tile": {"values": "1", "choices": ["sea_green"], "type": "folded"},
        "quiet": {"values": "0"},
        "auto-tool": {"values": "0", "server": True},
        "no-auto-tool": {"values": "0", "server": True},
    }
    assert table.variables == {"VLLM_LISTED": True, "VLLM_FORMER": False}


@pytest.mark.parametrize(
    ("files", "module", "name"),
    [(CALLS, SERVER_ARGS, "sglang-9.1.0"), (VLLM, "vllm/engine/arg_utils.py", "vllm-0.40.0")],
)
def test_a_flag_whose_name_is_worked_out_counts_as_unread(tmp_path, files, module, name):
    loop = "for name in tuned():\n    parser.add_argument(f'--{name}')\n"
    table = extract(sdist(tmp_path, files | {module: dedented(files)[module] + loop}, name))
    assert table.unread == {module.partition("/")[2]: 1}


@pytest.mark.parametrize(("later", "names"), [("", ["a"]), ("_TOOL_PARSERS_TO_REGISTER['b'] = 2", None)])
def test_a_registry_that_is_added_to_is_left_open(tmp_path, later, names):
    files = {
        "vllm/engine/arg_utils.py": "parser.add_argument('--tool-call-parser')",
        "vllm/tool_parsers/__init__.py": f"_TOOL_PARSERS_TO_REGISTER = {{'a': 1}}\n{later}",
    }
    assert extract(sdist(tmp_path, files, "vllm-0.40.0")).flags["tool-call-parser"].get("names") == names


def test_wheel_and_sdist_give_the_same_bytes_whatever_their_order(tmp_path):
    stored = encode(extract(wheel(tmp_path, CALLS)))
    assert encode(extract(sdist(tmp_path, dict(reversed(CALLS.items()))))) == stored
    assert vars(decode("sglang-9.1.0.json.gz", stored)) == vars(extract(wheel(tmp_path, CALLS)))


@pytest.mark.parametrize("inside", ["", "python", "python/sglang"])
def test_a_checkout_can_be_named_at_any_level(tmp_path, inside):
    write(tmp_path / "python", CALLS | {"sglang/version.py": '__version__ = "9.2.0"'})
    table = extract(tmp_path / inside)
    assert (table.release, table.built, len(table.flags)) == ("9.2.0", "", 13)


def test_metadata_wins_over_the_file_name(tmp_path):
    files = CALLS | {"sglang-9.3.0.dist-info/METADATA": "Metadata-Version: 2.4\nVersion: 9.3.0.post1\n"}
    assert extract(wheel(tmp_path, files)).release == "9.3.0.post1"


def test_a_folder_named_for_a_local_build_is_no_release(tmp_path):
    assert "--image" in refusal(write(tmp_path / "sglang-9.2.1+gabc", CALLS)).fix
    assert "--image" in refusal(write(tmp_path / "sglang-9.2.1-patched", CALLS)).fix
    assert extract(write(tmp_path / "sglang-9.2.1", CALLS)).release == "9.2.1"


@pytest.mark.parametrize("version", ["9.2.1.dev7+gabc", "9.2.1+g1234abc", "9.2.1rc1"])
def test_a_development_build_must_be_pinned_or_named(tmp_path, version):
    write(tmp_path, CALLS | {"sglang/_version.py": f"__version__ = version = '{version}'"})
    assert "--image" in refusal(tmp_path).fix
    assert extract(tmp_path, release="9.2.1").file_name == "sglang-9.2.1.json.gz"
    assert extract(tmp_path, image="acme.example#team/sglang:dev").image == "acme.example/team/sglang:dev"


def test_links_in_a_folder_are_not_followed(tmp_path):
    write(tmp_path, {"secret.py": "SGLANG_SECRET"})
    write(tmp_path / "source", CALLS)
    (tmp_path / "source/sglang/link.py").symlink_to(tmp_path / "secret.py")
    (tmp_path / "source/sglang/loop").symlink_to(tmp_path)
    assert "SGLANG_SECRET" not in extract(tmp_path / "source", release="1.2.3").variables


@pytest.mark.parametrize(
    ("source", "limit"),
    [
        ("#" * (5 * archive.MB), "4 MB a file"),
        ("#" * (2 * archive.MB), "limit of 1 MB"),
        ("a=1\n" * 90_000, "250,000 tokens"),
        ("x = " + "[" * 200_000, "nested deeper"),
        ("x = " + "-" * 200_000 + "1", "nested deeper"),
        ("x = 1" + "+1" * 20_000, "nested deeper"),
        ("A = B\nB = A\np.add_argument('--a', choices=A)", "nested deeper"),
        (
            "A0 = ['a']\n"
            + "".join(f"A{n + 1} = A{n} + A{n}\n" for n in range(60))
            + "p.add_argument('--a', choices=A60)",
            "constants expand",
        ),
    ],
    ids=["huge", "large", "dense", "brackets", "signs", "sums", "cycle", "doubling"],
)
def test_runaway_source_is_refused(tmp_path, source, limit):
    found = refusal(wheel(tmp_path, {SERVER_ARGS: source}))
    assert found.rule == "limit"
    assert limit in found.message


def test_zip_bomb_is_refused_before_it_expands(tmp_path):
    assert "50 times its size" in refusal(wheel(tmp_path, CALLS | {"zeros": bytes(40 * archive.MB)})).message


def test_zip_member_that_understates_its_size_is_not_expanded(tmp_path):
    packed = wheel(tmp_path, {SERVER_ARGS: bytes(8 * archive.MB)})
    packed.write_bytes(packed.read_bytes().replace(struct.pack("<I", 8 * archive.MB), struct.pack("<I", 9)))
    assert "CRC" in refusal(packed).message


def test_compression_that_cannot_be_metered_is_refused(tmp_path):
    assert "deflate" in refusal(wheel(tmp_path, CALLS, compression=zipfile.ZIP_BZIP2)).message


@pytest.mark.parametrize("kind", [tarfile.REGTYPE, tarfile.XHDTYPE, tarfile.GNUTYPE_LONGNAME])
def test_tar_bomb_is_refused_from_its_header(tmp_path, kind):
    info = tarfile.TarInfo("sglang-9.1.0/zeros")
    info.size, info.type = 7 * 2**30, kind
    (tmp_path / "bomb.tar.gz").write_bytes(gzip.compress(info.tobuf() + bytes(4096)))
    assert refusal(tmp_path / "bomb.tar.gz").rule == "limit"


@pytest.mark.parametrize("pack", [wheel, sdist, write])
def test_endless_members_are_refused(tmp_path, monkeypatch, pack):
    monkeypatch.setattr(archive, "MEMBERS", 20)
    assert (
        "limit of 20 files"
        in refusal(pack(tmp_path, CALLS | {f"sglang/{n}.txt": "" for n in range(21)})).message
    )


@pytest.mark.parametrize("pack", [wheel, sdist])
def test_a_damaged_archive_gives_a_table_or_a_diagnostic(tmp_path, pack):
    packed = pack(tmp_path, CALLS)
    whole = packed.read_bytes()
    flags = extract(packed).flags
    refused = 0
    for at in range(0, len(whole), 7):
        for damaged in (whole[:at], whole[:at] + bytes([whole[at] ^ 0xFF]) + whole[at + 1 :]):
            packed.write_bytes(damaged)
            try:
                assert extract(packed).flags == flags
            except CompileError:
                refused += 1
    assert refused > len(whole) // 7


def test_sources_that_are_not_an_engine(tmp_path):
    assert "no sglang/srt/server_args.py or" in refusal(wheel(tmp_path, {"other/a.py": ""})).message
    assert "found no flags" in refusal(wheel(tmp_path, {SERVER_ARGS: "x = 1"})).message
    assert "No such file" in refusal(tmp_path / "absent.whl").message
    broken = refusal(wheel(tmp_path, {SERVER_ARGS: "x = 1\ndef (:"}))
    assert (broken.file.endswith(SERVER_ARGS), broken.line) == (True, 2)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda stored: [], "has no version"),
        (lambda stored: stored | {"version": 4}, "format version 4"),
        (lambda stored: stored | {"flags": []}, "flags is missing or malformed"),
        (lambda stored: stored | {"flags": {"a": {"choices": [1]}}}, 'flag "a" is malformed'),
        (lambda stored: stored | {"release": "9.9.9"}, "does not match its contents"),
        (lambda stored: stored | {"image": " " * 17 * 2**20}, "more than 16 MB"),
    ],
)
def test_a_corrupt_stored_table_is_named(tmp_path, change, message):
    stored = json.loads(gzip.decompress(encode(extract(wheel(tmp_path, CALLS)))))
    with pytest.raises(CompileError, match=message) as caught:
        decode("catalog/sglang-9.1.0.json.gz", gzip.compress(json.dumps(change(stored)).encode(), 1))
    assert caught.value.diagnostics[0].file == "catalog/sglang-9.1.0.json.gz"
