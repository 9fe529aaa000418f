"""Build a program's real argument parser, and compare it with the program's flag table.

    python scripts/compare_parser.py SOURCE TABLE

SOURCE is the wheel, or the folder around the package, that TABLE was made from. Unlike `infx catalog`, this
RUNS that source, so give it only releases that you trust. It needs pydantic, msgspec, regex, PyYAML and
packaging, and not infx. Every other import, PyTorch included, is answered by a stand-in.

It exits with 1 if the table would refuse what the parser takes, or has a flag or key that the parser lacks.
Where the table only knows less than the parser, it says so and exits with 0.
"""

from __future__ import annotations

import argparse
import asyncio
import contextlib
import dataclasses
import enum
import gzip
import importlib.abc
import importlib.machinery
import inspect
import json
import logging
import re
import sys
import tempfile
import types
import typing
import warnings
import zipfile
from collections.abc import Callable, Iterator
from importlib import import_module
from pathlib import Path
from typing import Any
from unittest.mock import patch

Actions = dict[str, argparse.Action]
Difference = tuple[bool, str]
"""Whether it is a fault of the table, and what it is."""

# The parts of each package that hold its parser. Its kernels, models and servers are stood in for.
REAL_MODULES = {
    "sglang": (
        "sglang.srt.server_args", "sglang.srt.arg_groups", "sglang.srt.environ", "sglang.srt.function_call",
        "sglang.srt.parser", "sglang.srt.configs.unlimited_ocr_v2", "sglang.srt.utils.msgspec_utils",
        "sglang.srt.model_executor.cuda_graph_config",
    ),
    "vllm": (
        "vllm.engine.arg_utils", "vllm.config", "vllm.envs", "vllm.utils.argparse_utils", "vllm.version",
        "vllm.entrypoints.openai.cli_args", "vllm.entrypoints.launchers.cli_args",
        "vllm.entrypoints.common.cli_args", "vllm.entrypoints.constants",
        "vllm.v1.attention.backends.registry", "vllm.v1.attention.backends.mla.prefill.registry",
    ),
    "dynamo": (
        "dynamo.frontend.main", "dynamo.frontend.frontend_args", "dynamo.common.configuration",
        "dynamo.common.config_dump", "dynamo.common.constants", "dynamo.common.utils.namespace",
        "dynamo.vllm.args", "dynamo.vllm.backend_args", "dynamo.vllm.constants", "dynamo.sglang.args",
        "dynamo.sglang.backend_args", "dynamo.sglang._compat",
    ),
    "atom": ("atom.model_engine.arg_utils", "atom.utils.arg_parser", "atom.entrypoints.openai.api_server",
             "atom.entrypoints.openai_server"),
    "sglang-router": ("sglang_router.router_args",),
    "vllm-router": ("vllm_router.router_args",),
}  # fmt: skip


class StandInType(type):
    """A class that can be called, indexed, subclassed, annotated with and used as a decorator."""

    def __getattr__(cls, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return stand_in(name)

    def __call__(cls, *arguments: Any, **options: Any) -> Any:
        if "_is_stand_in" not in vars(cls):  # a real class that derives from one
            return super().__call__(*arguments, **options)
        decorates = len(arguments) == 1 and (
            inspect.isfunction(arguments[0]) or inspect.isclass(arguments[0])
        )
        return arguments[0] if decorates else cls

    def __getitem__(cls, item: Any) -> Any:
        return cls

    def __iter__(cls) -> Iterator[Any]:
        return iter(())

    def __instancecheck__(cls, value: Any) -> bool:
        return isinstance(value, StandInType) or super().__instancecheck__(value)

    def __add__(cls, other: Any) -> Any:
        return other

    __radd__ = __add__

    def __enter__(cls) -> None:
        pass

    def __exit__(cls, *_: Any) -> None:
        pass

    def __bool__(cls) -> bool:
        return False

    def __get_pydantic_core_schema__(cls, *_: Any) -> Any:
        return {"type": "any"}


def stand_in(name: str) -> Any:
    return StandInType(name, (), {"_is_stand_in": True})


class StandInModule(types.ModuleType):
    def __getattr__(self, name: str) -> Any:
        if name == "__version__":
            return "99.0.0"
        if name.startswith("__"):
            raise AttributeError(name)
        if is_real(full_name := f"{self.__name__}.{name}") and has_source(full_name):
            return import_module(full_name)
        setattr(self, name, written_constant(self.__name__, name) or stand_in(name))
        return getattr(self, name)


def written_constant(module: str, name: str) -> Any:
    """A string, list or `Literal` that a module which is not run defines. Choices are often kept so."""
    path = Source.root / module.replace(".", "/")
    for file in filter(Path.is_file, (path.with_suffix(".py"), path / "__init__.py", path / "types.py")):
        pattern = rf'^{name}(?:: \w+)? = ("[^"\n]*"|(?:Literal)?\[[^][()]*\])$'
        if written := re.search(pattern, file.read_text(), re.MULTILINE):
            names = {name: written_constant(module, name) for name in re.findall(r"[A-Z]\w+", written[1])}
            with contextlib.suppress(NameError):
                return eval(written[1], {**names, "Literal": typing.Literal})
    return None


class Importer(importlib.abc.MetaPathFinder, importlib.abc.Loader):
    """Stands in for the package's other modules, or as a last resort for what the package imports."""

    def __init__(self, *, last_resort: bool) -> None:
        self.last_resort = last_resort

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        if self.last_resort:
            is_wanted = imported_by_source() or isinstance(
                sys.modules.get(name.rpartition(".")[0]), StandInModule
            )
        else:
            is_wanted = has_source(name.partition(".")[0]) and not is_real(name)
        return importlib.machinery.ModuleSpec(name, self, is_package=True) if is_wanted else None

    def create_module(self, spec: Any) -> types.ModuleType:
        return StandInModule(spec.name)

    def exec_module(self, module: types.ModuleType) -> None:
        module.__path__ = [str(Source.root / module.__name__.replace(".", "/"))]


class Source:
    root = Path()
    real: tuple[str, ...] = ()


def is_real(name: str) -> bool:
    return any(f"{name}.".startswith(f"{real}.") for real in Source.real)


def has_source(name: str) -> bool:
    path = Source.root / name.replace(".", "/")
    return path.is_dir() or path.with_suffix(".py").is_file()


def imported_by_source() -> bool:
    """Whether the import comes from the package. A library's optional imports must still fail."""
    frame = sys._getframe(2)
    while "importlib" in frame.f_code.co_filename and frame.f_back:
        frame = frame.f_back
    return frame.f_code.co_filename.startswith(str(Source.root))


class ParsingEndedError(Exception):
    """Stops a program once it has shown its parsers."""


def parsers_of(start: Callable[[], Any]) -> list[argparse.ArgumentParser]:
    """The parsers that a program gives its command line to, up to the first that would refuse the rest."""
    parsers: list[argparse.ArgumentParser] = []
    parse_known = argparse.ArgumentParser.parse_known_args

    def record(parser: argparse.ArgumentParser, *_: Any, **__: Any) -> Any:
        parsers.append(parser)
        return parse_known(parser, [])

    def stop(parser: argparse.ArgumentParser, *_: Any, **__: Any) -> Any:
        parsers.append(parser)
        raise ParsingEndedError

    with patch.multiple(argparse.ArgumentParser, parse_known_args=record, parse_args=stop):
        try:
            if inspect.iscoroutine(result := start()):
                asyncio.run(result)
        except Exception:  # what follows parsing meets the stand-ins
            if not parsers:
                raise
    return parsers


def actions_of(*parsers: argparse.ArgumentParser) -> Actions:
    pairs = (pair for parser in parsers for pair in parser._option_string_actions.items())
    return {name[2:]: action for name, action in pairs if name.startswith("--") and name != "--help"}


def real_flags(program: str) -> dict[str, Actions]:
    """The program's actions under `flags`, and those of each of Dynamo's workers under its engine."""
    parser = argparse.ArgumentParser()
    if program == "sglang":
        import_module("sglang.srt.server_args").ServerArgs.add_cli_args(parser)
    elif program == "vllm":
        import_module("vllm.platforms").current_platform.device_type = "cuda"
        parser = import_module("vllm.utils.argparse_utils").FlexibleArgumentParser()
        (path,) = [
            each
            for each in Source.root.glob("vllm/entrypoints/*/cli_args.py")
            if "def make_arg_parser" in each.read_text()
        ]
        import_module(f"vllm.entrypoints.{path.parent.name}.cli_args").make_arg_parser(parser)
    elif program == "atom":
        name = "openai.api_server" if has_source("atom.entrypoints.openai.api_server") else "openai_server"
        (parser,) = parsers_of(import_module(f"atom.entrypoints.{name}").main)
    elif program == "dynamo":
        return dynamo_flags()
    else:
        import_module(f"{program.replace('-', '_')}.router_args").RouterArgs.add_cli_args(parser)
    return {"flags": actions_of(parser)}


def dynamo_flags() -> dict[str, Actions]:
    """Before 1.0 the vLLM worker adds its flags to vLLM's parser class, so that class must be a parser."""
    for name in ("vllm.utils", "vllm.utils.argparse_utils"):
        sys.modules[name] = StandInModule(name)
        vars(sys.modules[name]).update(FlexibleArgumentParser=argparse.ArgumentParser, __path__=[])
    vllm, sglang = import_module("dynamo.vllm.args"), import_module("dynamo.sglang.args")
    vllm.AsyncEngineArgs.add_cli_args = lambda parser, **_: parser
    sglang._reserve_disaggregation_bootstrap_port = lambda: 0
    sglang_actions = actions_of(*parsers_of(lambda: sglang.parse_args([])))
    if restore := getattr(sglang, "add_sglang_cli_compat", None):
        # It gives SGLang's parser an old flag back, if that parser has the flag that replaced it.
        parser = argparse.ArgumentParser()
        parser.add_argument("--cuda-graph-backend-prefill")
        successors = actions_of(parser)
        restore(parser)
        sglang_actions |= {name: each for name, each in actions_of(parser).items() if name not in successors}
    return {
        "flags": actions_of(*parsers_of(import_module("dynamo.frontend.main").parse_args)),
        "vllm": actions_of(*parsers_of(vllm.parse_args)),
        "sglang": sglang_actions,
    }


def compare_flags(flags: dict[str, Any], actions: Actions) -> Iterator[Difference]:
    for name in sorted(actions.keys() - flags.keys()):
        yield True, f"{name} is missing from the table"
    for name in sorted(flags.keys() - actions.keys()):
        yield True, f"{name} is not in the parser"
    for name in sorted(flags.keys() & actions.keys()):
        if "removed" not in flags[name]:
            yield from ((fault, f"{name} {text}") for fault, text in compare_flag(flags[name], actions[name]))


def compare_flag(flag: dict[str, Any], action: argparse.Action) -> Iterator[Difference]:
    count, stated = "1" if action.nargs is None else str(action.nargs), flag.get("values", "*")
    if stated != count:
        is_lenient = stated == "*" or (stated == "+" and count not in "0?*")
        yield not is_lenient, f"takes {count} values, not {stated}"
    choices = {str(choice) for choice in action.choices or ()}
    if "choices" not in flag:
        if choices:
            yield False, "has choices that the table does not know"
    elif action.choices is None:
        yield True, "has no choices in the parser"
    elif lacking := choices - set(flag["choices"]):
        yield True, f"also takes {sorted(lacking)}"
    elif choices and (surplus := set(flag["choices"]) - choices - {""}):
        yield False, f"does not take {sorted(surplus)}"
    refused = {
        "int": ("1.5", "8k"),
        "count": ("1.5", "8k", "auto"),
        "size": ("1.5",),
        "float": ("8k",),
        "number": ("8k",),
    }
    for word in refused.get(flag.get("type", ""), ()):
        if converts(action, word):
            yield True, f"also takes {word}"


def converts(action: argparse.Action, word: str) -> bool:
    try:
        (action.type or str)(word)
    except (ValueError, argparse.ArgumentTypeError):
        return False
    return True


def compare_configs(configs: dict[str, dict[str, Any]]) -> Iterator[Difference]:
    """Each config class of the table against the real one's fields, and against what their types list."""
    modules = [module for name, module in list(sys.modules.items()) if is_real(name)]
    classes = {
        name: value
        for module in modules
        for name, value in vars(module).items()
        if dataclasses.is_dataclass(value)
    }
    for name, keys in configs.items():
        if name not in classes:
            yield False, f"{name} is outside the modules that were run"
            continue
        if classes[name].__pydantic_config__.get("extra") != "forbid":
            yield True, f"{name} takes any key"
        fields = classes[name].__pydantic_fields__
        for key in sorted(fields.keys() - keys.keys()):
            if not key.startswith("_"):
                yield True, f"{name}.{key} is missing from the table"
        for key in sorted(keys.keys() - fields.keys()):
            yield bool(keys[key]), f"{name}.{key} is not a field"
        for key in sorted(keys.keys() & fields.keys()):
            listed = set(listed_values(fields[key].annotation, by_name=keys[key].get("type") == "upper"))
            if "choices" in keys[key] and (lacking := listed - set(keys[key]["choices"])):
                yield True, f"{name}.{key} also takes {sorted(lacking)}"


def listed_values(annotation: Any, *, by_name: bool) -> Iterator[str]:
    if isinstance(annotation, enum.EnumMeta):
        yield from (name if by_name else str(member.value) for name, member in annotation.__members__.items())
    elif typing.get_origin(annotation) is typing.Literal:
        yield from (str(value) for value in typing.get_args(annotation) if value is not None)
    else:
        for member in typing.get_args(annotation):
            yield from listed_values(member, by_name=by_name)


def compare(table: dict[str, Any], root: Path) -> list[Difference]:
    Source.root, Source.real = root, REAL_MODULES[table["engine"]]
    sys.path.insert(0, str(root))
    sys.meta_path = [Importer(last_resort=False), *sys.meta_path, Importer(last_resort=True)]
    differences = []
    for part, actions in real_flags(table["engine"]).items():
        flags, label = (
            (table["flags"], "") if part == "flags" else (table["workers"][part], f"{part} worker: ")
        )
        differences += [(fault, label + text) for fault, text in compare_flags(flags, actions)]
    return [*differences, *compare_configs(table.get("configs", {}))]


def main() -> int:
    options = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    options.add_argument("source", type=Path)
    options.add_argument("table", type=Path)
    arguments = options.parse_args()
    table = json.loads(gzip.decompress(arguments.table.read_bytes()))
    if table["engine"] not in REAL_MODULES:
        options.error(f"it cannot build the parser of {table['engine']}")
    sys.argv[1:] = []
    sys.dont_write_bytecode = True
    warnings.simplefilter("ignore")
    logging.disable()
    with tempfile.TemporaryDirectory() as folder:
        root = arguments.source.resolve()
        if root.is_file():
            with zipfile.ZipFile(root) as wheel:
                root = Path(folder)
                wheel.extractall(
                    root, [name for name in wheel.namelist() if name.endswith((".py", "METADATA"))]
                )
        differences = compare(table, root)
    for is_fault, text in differences:
        print(f"{'WRONG' if is_fault else 'lenient'}: {text}")
    faults = sum(is_fault for is_fault, _ in differences)
    print(f"{arguments.table.name}: {faults} wrong, {len(differences) - faults} lenient")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
