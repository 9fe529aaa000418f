"""Where Dynamo declares the flags of its frontend and of its workers.

Each has a `parse_args` that hands its parser to helper functions and to `*ArgGroup` classes, which the
programs share. So a program's flags are those that are registered on the way from its `parse_args`.
"""

from __future__ import annotations

import ast
from typing import Any

from ...flags.table import Flag
from .options import declared
from .syntax import Module, Package, entries, keywords, last_name, methods

MARKER = "frontend/main.py"
_WORKERS = {"sglang": "sglang/args.py", "vllm": "vllm/args.py"}
_NEGATABLE = "add_negatable_bool_argument"
_CHAT_PROCESSOR_PARSER = "sglang_parser"
"""A second parser of the frontend, which runs only if the recipe chooses SGLang's chat processor."""


def read(package: Package) -> dict[str, Any]:
    workers = {engine: _flags(package, path) for engine, path in _WORKERS.items()}
    return {
        "flags": _flags(package, MARKER),
        "workers": {engine: flags for engine, flags in workers.items() if flags},
    }


def _flags(package: Package, path: str) -> dict[str, Flag]:
    walk = _Walk()
    for module in package.modules(path):
        if definition := module.lookup("parse_args"):
            walk.enter(*definition, {})
            walk.listed(module)
    return walk.flags


class _Walk:
    def __init__(self) -> None:
        self.flags: dict[str, Flag] = {}
        self._entered: set[ast.AST] = set()

    def enter(self, module: Module, function: ast.AST | None, known: dict[str, Any]) -> None:
        """`known` holds the values of local names, and of the options that a group was made with."""
        if isinstance(function, ast.FunctionDef | ast.AsyncFunctionDef) and function not in self._entered:
            self._entered.add(function)
            self._statements(module, function.body, known)

    def listed(self, module: Module) -> None:
        """Before 1.0, the SGLang worker kept its flags in a mapping."""
        for options in map(entries, entries(module.definition_of("DYNAMO_ARGS")).values()):
            self.flags |= declared(module, module.texts(options.get("flags")), options)

    def _statements(self, module: Module, body: list[ast.stmt], known: dict[str, Any]) -> None:
        for statement in body:
            module.package.spend(1, module.path)
            match statement:
                case ast.If(test=ast.Attribute(ast.Name("self"), option)) if known.get(option) is False:
                    self._statements(module, statement.orelse, known)
                case ast.If():
                    self._statements(module, [*statement.body, *statement.orelse], known)
                case ast.For() if rounds := _rounds(module, statement, known):
                    for names in rounds:
                        self._statements(module, statement.body, known | names)
                case ast.Assign([ast.Name(name)], value) if constant := module.constant(value, known):
                    known[name] = constant
                case _:
                    for node in ast.walk(statement):
                        if isinstance(node, ast.Call):
                            self._call(module, node, known)

    def _call(self, module: Module, call: ast.Call, known: dict[str, Any]) -> None:
        name, options = last_name(call), keywords(call)
        if name in ("add_argument", _NEGATABLE):
            if "flag_name" in options:
                self.flags |= _through_helper(module, name, options, known)
            elif last_name(getattr(call.func, "value", None)) != _CHAT_PROCESSOR_PARSER:
                names = [
                    module.text(argument, known)
                    for argument in call.args
                    if not isinstance(argument, ast.Starred)
                ]
                self.flags |= declared(module, names, options)  # `listed` reads the starred ones
        elif name.endswith("ArgGroup") and (group := module.class_named(name)):
            made_with = {key: module.constant(value) for key, value in options.items()}
            self.enter(group[0], methods(group[1]).get("add_arguments"), made_with)
        elif _may_register(call) and (definition := module.lookup(name)):
            self.enter(*definition, {})


def _may_register(call: ast.Call) -> bool:
    name = call.func.id.lstrip("_") if isinstance(call.func, ast.Name) else ""
    return name.startswith(("add_", "parse_", "register_"))


def _rounds(module: Module, loop: ast.For, known: dict[str, Any]) -> list[dict[str, Any]]:
    """The loop's variables in each round, if it runs over constants."""
    match loop.iter:
        case ast.Call(ast.Attribute(mapping, "items")) if isinstance(pairs := module.constant(mapping), dict):
            items: Any = [list(pair) for pair in pairs.items()]
        case _:
            items = module.constant(loop.iter, known)
    if not isinstance(items, list):
        return []
    if not isinstance(loop.target, ast.Tuple):
        return [{last_name(loop.target): item} for item in items]
    names = [last_name(target) for target in loop.target.elts]
    return [dict(zip(names, item, strict=False)) for item in items if isinstance(item, list)]


def _through_helper(
    module: Module, helper: str, options: dict[str, ast.expr], known: dict[str, Any]
) -> dict[str, Flag]:
    """The flags of Dynamo's own `add_argument`, which passes its other options on to argparse."""
    name, obsolete = (module.text(options.get(key), known) for key in ("flag_name", "obsolete_flag"))
    options = dict(options)
    if helper == _NEGATABLE:
        options["action"] = ast.Name("BooleanOptionalAction")
    options["type"] = options.get("arg_type", ast.Name("str"))  # it overrides any `type`
    if isinstance(options.get("deprecated"), ast.Call):
        options["deprecated"] = ast.Constant(True)
    flags = declared(module, [name, obsolete] if obsolete else [name], options)
    for prefix in ("", "no-"):
        if (spelling := prefix + obsolete[2:]) in flags:
            flags[spelling] = flags[spelling] | {"deprecated": f"--{prefix}{name[2:]}"}
    return flags
