"""Reading names and constants out of a Python package's syntax trees. None of it is run."""

from __future__ import annotations

import ast
import re
import warnings
from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from typing import Any

from ....model.diagnostics import CompileError, failure
from ....model.tree import Node, Source
from ..archive import MB

MODULE_BYTES = 1 * MB
MODULE_TOKENS = 250_000
PARSED_TOKENS = 1_000_000
"""Words and symbols in all the modules that are parsed: the parser's time goes with these."""
CONSTANT_ITEMS = 1_000_000
"""The items and characters that working out all of a package's constants may produce."""

Definition = tuple["Module", ast.ClassDef]
"""A class, with the module that defines it."""


class Package:
    """The modules of one package, by their paths inside it, each parsed when first needed."""

    def __init__(
        self, name: str, files: dict[str, bytes], location: str, *, is_lenient: bool = False
    ) -> None:
        self.name = name
        self._is_lenient = is_lenient
        self.ancestries: dict[ast.ClassDef, list[Definition]] = {}
        self.files = files
        self.location = location
        self._modules: dict[str, Module] = {}
        self.unread: Counter[str] = Counter()
        """By module, the flags whose names could not be worked out."""
        self._parsed = 0
        self._work = 0

    def modules(self, *paths: str) -> list[Module]:
        """Those of these modules that exist. Their sizes are checked before any is parsed."""
        new = [path for path in paths if path in self.files and path not in self._modules]
        for path in new:
            self._measure(path)
        self._modules.update({path: Module(self, path, self._parse(path)) for path in new})
        return [self._modules[path] for path in paths if path in self.files]

    def lenient(self, files: dict[str, bytes] | None = None) -> Package:
        """A copy with limits of its own, in which a module that cannot be parsed counts as empty."""
        return Package(self.name, files or self.files, self.location, is_lenient=True)

    def spend(self, work: int, path: str) -> None:
        """Count work towards the limit, which stops constants that are defined so as to grow without end."""
        self._work += work
        if self._work > CONSTANT_ITEMS:
            raise self.refuse(f"constants expand past the limit of {CONSTANT_ITEMS:,} items", path)

    def refuse(self, message: str, path: str = "") -> CompileError:
        return failure("limit", message, self._at(path))

    def unreadable(self, message: str, path: str) -> CompileError:
        return failure("catalog", message, self._at(path))

    def too_deep(self, path: str = "") -> CompileError:
        return self.refuse("the source is nested deeper than the limit of Python's parser", path)

    def _measure(self, path: str) -> None:
        if len(self.files[path]) > MODULE_BYTES:
            raise self.refuse(f"the module is larger than the limit of {MODULE_BYTES // MB} MB", path)
        tokens = len(re.findall(rb"\w+|\S", self.files[path]))
        self._parsed += tokens
        if tokens > MODULE_TOKENS:
            raise self.refuse(f"the module has more than the limit of {MODULE_TOKENS:,} tokens", path)
        if self._parsed > PARSED_TOKENS:
            raise self.refuse(f"the modules to parse pass the limit of {PARSED_TOKENS:,} tokens", path)

    def _parse(self, path: str) -> ast.Module:
        try:
            with warnings.catch_warnings(action="ignore"):
                return ast.parse(self.files[path])
        except (RecursionError, MemoryError):
            raise self.too_deep(path) from None
        except (SyntaxError, ValueError) as error:
            reason = getattr(error, "msg", str(error))
            if reason.startswith("too many"):
                raise self.too_deep(path) from None
            if self._is_lenient:
                return ast.Module([], [])
            at = self._at(path, getattr(error, "lineno", None) or 1)
            raise failure("catalog", f"this Python cannot parse the module: {reason}", at) from None

    def _at(self, path: str, line: int = 1) -> Node:
        return Node(None, Source(f"{self.location}/{path}".rstrip("/")), "", line, 1)


class Module:
    def __init__(self, package: Package, path: str, tree: ast.Module) -> None:
        self.package = package
        self.path = path
        self.tree = tree

    @cached_property
    def nodes(self) -> list[ast.AST]:
        return list(ast.walk(self.tree))

    @cached_property
    def classes(self) -> list[ast.ClassDef]:
        return [statement for statement in self.tree.body if isinstance(statement, ast.ClassDef)]

    @cached_property
    def _names(self) -> dict[str, ast.AST | None]:
        """What defines each top-level name; None for one that importing the module changes again."""
        names: dict[str, ast.AST | None] = {}
        for statement in _run_on_import(self.tree.body):
            for name, definition in _definitions(statement):
                if definition is None and isinstance(names.get(name), ast.ClassDef):
                    continue  # calling a class's method, such as `model_rebuild`, leaves its fields alone
                names[name] = None if name in names else definition
        return names

    def lookup(self, name: str) -> tuple[Module, ast.AST] | None:
        """A top-level name's value, class or function, followed through imports from the same package."""
        module, seen = self, set()
        while isinstance(definition := module._definition(name), ast.ImportFrom):
            seen.add((module.path, name))
            name = _imported_name(definition, name)
            target = module._imported(definition)
            if target is None or (target.path, name) in seen:
                return None
            module = target
        return (module, definition) if definition else None

    def class_named(self, name: str) -> Definition | None:
        return as_class(self.lookup(name))

    def definition_of(self, name: str) -> ast.AST | None:
        """As `lookup`, where the module that has it does not matter."""
        return found[1] if (found := self.lookup(name)) else None

    def follow(self, statement: ast.ImportFrom, name: str) -> tuple[Module, ast.AST] | None:
        """What one import, wherever it stands, binds to a name."""
        target = self._imported(statement)
        return target.lookup(_imported_name(statement, name)) if target else None

    def _definition(self, name: str) -> ast.AST | None:
        """The statement that binds a name. It may be an import of everything that another module has."""
        if name in self._names:
            return self._names[name]
        sources = ((statement, self._imported(statement)) for statement in self._star_imports)
        return next((statement for statement, source in sources if source and name in source._names), None)

    @cached_property
    def _star_imports(self) -> list[ast.ImportFrom]:
        imports = [statement for statement in self.tree.body if isinstance(statement, ast.ImportFrom)]
        return [statement for statement in imports if statement.names[0].name == "*"]

    def _imported(self, statement: ast.ImportFrom) -> Module | None:
        parts = statement.module.split(".") if statement.module else []
        if statement.level:
            parts = self.path.split("/")[: -statement.level] + parts
        elif parts.pop(0) != self.package.name:
            return None
        paths = ("/".join(parts) + ".py", "/".join([*parts, "__init__.py"]))
        return next(iter(self.package.modules(*paths)), None)

    def constant(self, node: ast.AST | None, local: dict[str, Any] | None = None) -> Any:
        """The value of an expression made of literals and their names; None if it needs running."""
        value = self._evaluate(node, local or {})
        self.package.spend(len(value) + 1 if isinstance(value, str | list | dict) else 1, self.path)
        return value

    def _evaluate(self, node: ast.AST | None, local: dict[str, Any]) -> Any:
        match node:
            case ast.Constant(value=str() | int() | float() as value):
                return value
            case ast.Name(id=name) if name in local:
                return local[name]
            case ast.Name(id=name) if definition := self.lookup(name):
                return definition[0].constant(definition[1])
            case ast.List(elts=items) | ast.Tuple(elts=items) | ast.Set(elts=items):
                values = [element for item in items for element in self.items(item, local)]
                return None if None in values else values
            case ast.Attribute(ast.Name(owner), name):
                return self._class_constant(owner, name)
            case ast.Call(ast.Name("list" | "tuple"), [inner]):
                values = self.constant(inner, local)
                return values if isinstance(values, list) else None
            case ast.Call(ast.Attribute(inner, "replace"), [ast.Constant("_"), ast.Constant("-")]):
                return self.text(inner, local).replace("_", "-") or None
            case ast.Dict(keys=keys, values=items):
                pairs = [
                    (self.constant(key_node), self.constant(value_node))
                    for key_node, value_node in zip(keys, items, strict=True)
                ]
                return {key: value for key, value in pairs if isinstance(key, str)}
            case ast.BinOp(op=ast.Add()):
                left, right = self.constant(node.left, local), self.constant(node.right, local)
                return left + right if type(left) is type(right) and type(left) in (str, list) else None
            case ast.JoinedStr(values=parts):
                texts = [self.constant(part, local) for part in parts]
                return "".join(texts) if all(isinstance(text, str) for text in texts) else None
            case ast.FormattedValue(value=inner):
                return self.constant(inner, local)
        return None

    def _class_constant(self, owner: str, name: str) -> Any:
        """The value of `Owner.NAME`, in a class without bases. An enum's members are not their values."""
        match self.lookup(owner):
            case (module, ast.ClassDef(bases=[]) as definition):
                earlier: dict[str, Any] = {}
                for key, value in class_constants(definition).items():
                    earlier[key] = module.constant(value, earlier)
                return earlier.get(name)
        return None

    def items(self, item: ast.expr, local: dict[str, Any] | None = None) -> list[Any]:
        """What one element of a list display adds to the list."""
        if not isinstance(item, ast.Starred):
            return [self.constant(item, local)]
        values = self.constant(item.value, local)
        return values if isinstance(values, list) else [None]

    def text(self, node: ast.AST | None, local: dict[str, Any] | None = None) -> str:
        value = self.constant(node, local)
        return value if isinstance(value, str) else ""

    def texts(self, node: ast.AST | None) -> list[str]:
        """A list of strings or integers, as the command line spells them; nothing if any is unknown."""
        values = self.constant(node)
        if isinstance(values, list) and all(type(value) in (str, int) for value in values):
            return [str(value) for value in values if type(value) is str or value.bit_length() < 64]
        return []

    def advice(self, name: str) -> dict[str, str]:
        """A top-level mapping of names to sentences."""
        return sentences(self.constant(ast.Name(name)))


def as_class(found: tuple[Module, ast.AST] | None) -> Definition | None:
    return (found[0], found[1]) if found and isinstance(found[1], ast.ClassDef) else None


def methods(definition: ast.ClassDef) -> dict[str, ast.FunctionDef]:
    return {method.name: method for method in definition.body if isinstance(method, ast.FunctionDef)}


def _imported_name(statement: ast.ImportFrom, name: str) -> str:
    """What a name that an import binds is called where it comes from."""
    return next((alias.name for alias in statement.names if alias.asname == name), name)


def sentences(value: Any) -> dict[str, str]:
    entries = value.items() if isinstance(value, dict) else ()
    return {key: text if isinstance(text, str) else "" for key, text in entries}


def _run_on_import(body: list[ast.stmt]) -> Iterator[ast.stmt]:
    for statement in body:
        if not isinstance(statement, ast.If):
            yield statement
            continue
        if last_name(statement.test) != "TYPE_CHECKING":
            yield from _run_on_import(statement.body)
        yield from _run_on_import(statement.orelse)


def _definitions(statement: ast.stmt) -> Iterator[tuple[str, ast.AST | None]]:
    match statement:
        case ast.Assign(targets=[ast.Name(id=name)]) | ast.AnnAssign(target=ast.Name(id=name)):
            yield name, statement.value
        case ast.ClassDef(name=name) | ast.FunctionDef(name=name) | ast.AsyncFunctionDef(name=name):
            yield name, statement
        case ast.ImportFrom(names=aliases):
            yield from ((alias.asname or alias.name, statement) for alias in aliases)
        case (
            ast.AugAssign(target=ast.Name(id=name))
            | ast.Assign(targets=[ast.Subscript(value=ast.Name(id=name))])
            | ast.Expr(value=ast.Call(func=ast.Attribute(value=ast.Name(id=name))))
        ):
            yield name, None


def last_name(node: ast.AST | None) -> str:
    """`b` for `b`, `a.b` and `a.b(...)`."""
    match node:
        case ast.Name(id=name) | ast.Attribute(attr=name):
            return name
        case ast.Call(func=function):
            return last_name(function)
    return ""


def keywords(call: ast.Call) -> dict[str, ast.expr]:
    return {keyword.arg: keyword.value for keyword in call.keywords if keyword.arg}


def entries(node: ast.AST | None) -> dict[str, ast.expr]:
    """The values of a dict display under its literal keys."""
    pairs = zip(node.keys, node.values, strict=True) if isinstance(node, ast.Dict) else ()
    return {
        key.value: value
        for key, value in pairs
        if isinstance(key, ast.Constant) and isinstance(key.value, str)
    }


def literal_keys(node: ast.AST | None) -> list[str] | None:
    """The keys of a dict display. None for anything else, or if any key is not written out as a string."""
    keys = list(entries(node))
    return keys if isinstance(node, ast.Dict) and len(keys) == len(node.keys) else None


def class_fields(definition: ast.ClassDef) -> dict[str, ast.expr]:
    """The annotation of each field."""
    return {
        statement.target.id: statement.annotation
        for statement in definition.body
        if isinstance(statement, ast.AnnAssign) and isinstance(statement.target, ast.Name)
    }


def class_constants(definition: ast.ClassDef) -> dict[str, ast.expr]:
    """The value of each name that the body of a class assigns."""
    values = {}
    for statement in definition.body:
        match statement:
            case ast.Assign([ast.Name(name)], value) | ast.AnnAssign(
                ast.Name(name), value=ast.expr() as value
            ):
                values[name] = value
    return values


def strings_in(node: ast.AST) -> list[str]:
    """Every string literal in a piece of code."""
    constants = (part.value for part in ast.walk(node) if isinstance(part, ast.Constant))
    return [value for value in constants if isinstance(value, str)]


def subscript(node: ast.AST | None) -> tuple[str, list[ast.expr]]:
    """`("list", [int])` for `list[int]`, and `("int", [])` for `int`."""
    if not isinstance(node, ast.Subscript):
        return last_name(node), []
    return last_name(node.value), node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]
