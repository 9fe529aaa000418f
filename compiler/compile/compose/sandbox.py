"""Jinja expressions with bounded work: data lookups, arithmetic and a few filters, and nothing else."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import cache, lru_cache, wraps
from typing import Any

from jinja2 import StrictUndefined, TemplateError, Undefined, nodes
from jinja2.filters import do_round
from jinja2.parser import Parser
from jinja2.sandbox import ImmutableSandboxedEnvironment

from ...model import limits
from ...model.values import as_text

_SYNTAX = (
    *(nodes.Const, nodes.Name, nodes.Getattr, nodes.Getitem, nodes.List, nodes.Tuple, nodes.Dict, nodes.Pair),
    *(nodes.BinExpr, nodes.UnaryExpr, nodes.Compare, nodes.Operand, nodes.CondExpr, nodes.Concat),
    *(nodes.Filter, nodes.Test, nodes.Call, nodes.Keyword),
)
_JINJA_FILTERS = ("abs", "default", "first", "last", "length", "list", "lower", "max", "min", "sum", "upper")
_JINJA_TESTS = ("defined", "undefined", "none", "even", "odd")


class ExpressionError(Exception):
    """The expression is refused or fails. The message is for its author."""


class Scope(dict[str, Any]):
    """A mapping that an expression can read, which explains a name that it lacks."""

    def __init__(self, values: Mapping[str, Any], explain: Callable[[str], str]) -> None:
        super().__init__(values)
        self.explain = explain


def evaluate(source: str, names: Mapping[str, Any]) -> Any:
    """Evaluate one expression with these names. Any failure is raised as `ExpressionError`."""
    with _as_expression_errors():
        return _bounded(_compile(source.strip())(**names))


@lru_cache(maxsize=256)
def paths_read(source: str) -> list[tuple[str, ...]]:
    """The names that an expression reads, each as far as it is spelt out, as in `point.prefill.tp`."""
    with _as_expression_errors():
        _compile(source.strip())
        return list(_paths(Parser(_sandbox(), source.strip(), state="variable").parse_expression()))


def _paths(node: nodes.Node, after: tuple[str, ...] = ()) -> Iterator[tuple[str, ...]]:
    if isinstance(node, nodes.Name):
        if node.name not in _sandbox().globals:
            yield (node.name, *after)
    elif isinstance(node, nodes.Getattr):
        yield from _paths(node.node, (node.attr, *after))
    elif isinstance(node, nodes.Getitem) and isinstance(node.arg, nodes.Const):
        yield from _paths(node.node, (str(node.arg.value), *after))
    else:
        for child in node.iter_child_nodes():
            yield from _paths(child)


@contextmanager
def _as_expression_errors() -> Iterator[None]:
    try:
        yield
    except (RecursionError, SyntaxError, MemoryError):
        raise ExpressionError("it is nested too deeply") from None
    except (TemplateError, ArithmeticError, AttributeError, LookupError, TypeError, ValueError) as error:
        raise ExpressionError(str(error)) from None


@lru_cache(maxsize=4096)
def _compile(source: str) -> Callable[..., Any]:
    if len(source) > limits.EXPRESSION_CHARACTERS:
        raise ExpressionError(f"it is longer than {limits.EXPRESSION_CHARACTERS:,} characters")
    sandbox = _sandbox()
    tree = Parser(sandbox, source, state="variable").parse_expression()
    for node in (tree, *tree.find_all(nodes.Node)):
        if not isinstance(node, _SYNTAX):
            raise ExpressionError(f"{type(node).__name__.lower()} syntax is not allowed")
        if isinstance(node, nodes.Call) and getattr(node.node, "name", None) not in sandbox.globals:
            raise ExpressionError(f"only {', '.join(sandbox.globals)} can be called")
        if isinstance(node, nodes.Name) and node.name == "self":
            raise ExpressionError("'self' is undefined")
    return sandbox.compile_expression(source, undefined_to_none=False)


def _bounded(value: Any) -> Any:
    """Return a value as plain data. Raises if it is undefined, too large or of another type."""
    if isinstance(value, Undefined):
        value._fail_with_undefined_error()
    if isinstance(value, list | tuple | dict):
        if len(value) > limits.EXPRESSION_ITEMS:
            raise ExpressionError(f"a list in it has more than {limits.EXPRESSION_ITEMS:,} items")
        if isinstance(value, dict):
            return {_bounded(key): _bounded(child) for key, child in value.items()}
        return [_bounded(item) for item in value]
    if isinstance(value, str):
        if len(value.encode()) > limits.EXPRESSION_TEXT:
            raise ExpressionError(f"text in it is longer than {limits.EXPRESSION_TEXT:,} bytes")
    elif isinstance(value, int | float):
        if not abs(value) <= limits.EXPRESSION_NUMBER:
            raise ExpressionError("a number in it is beyond 2**63")
    elif value is not None:
        raise ExpressionError("its result is not a number, text, a list or a mapping")
    return value


def _range(*bounds: int) -> list[int]:
    return list(range(*map(_bounded, bounds))[: limits.EXPRESSION_ITEMS + 1])


def _join(items: Any, separator: str = "") -> str:
    if len(items) * len(separator) > limits.EXPRESSION_TEXT:
        raise ExpressionError(f"text in it is longer than {limits.EXPRESSION_TEXT:,} bytes")
    return separator.join(map(as_text, items))


def _round(value: float, precision: int = 0, method: str = "common") -> float:
    return do_round(value, max(-18, min(precision, 18)), method)  # type: ignore[arg-type]


class _Sandbox(ImmutableSandboxedEnvironment):
    intercepted_binops = frozenset(("+", "-", "*", "/", "//", "%", "**"))

    def call_binop(self, context: Any, operator: str, left: Any, right: Any) -> Any:
        left, right = _bounded(left), _bounded(right)
        if operator != "+" and not all(isinstance(side, int | float) for side in (left, right)):
            hint = "; for a list such as point.conc, try | max" if isinstance(left, list) else ""
            raise ExpressionError(f"{operator} takes two numbers{hint}")
        if operator == "**" and abs(right) > 64:
            raise ExpressionError("an exponent in it is beyond 64")
        return _bounded(super().call_binop(context, operator, left, right))

    def call(self, context: Any, function: Any, /, *arguments: Any, **keywords: Any) -> Any:
        return _bounded(function(*arguments, **keywords))

    def getattr(self, obj: Any, attribute: str) -> Any:
        return self.getitem(obj, attribute)

    def getitem(self, obj: Any, argument: Any) -> Any:
        """Keys and indexes only: no Python attribute is ever reached."""
        try:
            return obj[argument.replace("-", "_") if isinstance(obj, Scope) else argument]
        except (LookupError, TypeError):
            hint = obj.explain(argument) if isinstance(obj, Scope) else f"{argument!r} is undefined"
            return self.undefined(hint)


def _checked(function: Callable[..., Any]) -> Callable[..., Any]:
    """Wrap a filter so that its result is held to the limits."""

    @wraps(function)
    def checked(*arguments: Any, **keywords: Any) -> Any:
        return _bounded(function(*arguments, **keywords))

    return checked


@cache
def _sandbox() -> _Sandbox:
    sandbox = _Sandbox(undefined=StrictUndefined, optimized=False)
    filters: dict[str, Callable[..., Any]] = {name: sandbox.filters[name] for name in _JINJA_FILTERS}
    filters |= {"string": as_text, "join": _join, "round": _round}
    # Jinja's own `int` and `float` give 0 for a bad value. These raise.
    filters |= {"int": lambda value: int(value), "float": lambda value: float(value)}
    filters["tojson"] = lambda value: json.dumps(_bounded(value))
    sandbox.filters = {name: _checked(function) for name, function in filters.items()}
    sandbox.tests = {name: sandbox.tests[name] for name in _JINJA_TESTS}
    sandbox.globals = {"min": min, "max": max, "range": _range}
    return sandbox
