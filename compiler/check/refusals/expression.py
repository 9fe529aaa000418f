"""The conditions of a record: a small part of Python's expressions, with `--flag` and `$VARIABLE` added.

Python's parser reads the text, and the tree becomes plain functions. The text itself is never executed.
"""

import ast
import operator
import re
from collections.abc import Callable, Mapping
from functools import cache
from typing import Any, Literal, NamedTuple

from ...catalog.flags.table import release_numbers
from ...model import limits
from ...model.diagnostics import suggest
from ..views.values import UNKNOWN
from ..views.worker import Worker
from .facts import FACTS
from .values import FUNCTIONS, NUMBERS, strict

Evaluate = Callable[[Worker, str], Any]
"""A value for a worker, supposing that its image holds this release. The release may be empty."""

VERSION = r"\d{1,6}\.\d{1,6}\.\d{1,6}"


def _product(left: float, right: float) -> Any:
    """No engine takes a number past the bound, and working with one could take any time."""
    product = left * right
    return product if abs(product) <= limits.EXPRESSION_NUMBER else UNKNOWN


_SETTING = re.compile(r"""('[^']*'|"[^"]*")|--([A-Za-z][\w-]*(?:\.\w+)*)|\$([A-Za-z_]\w*)""")
_WORDS = {"true": True, "false": False, "unknown": UNKNOWN}
_ON_NUMBERS: dict[type, Callable[[Any, Any], Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: _product,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}
"""Python would also apply these to text and lists."""
_OPERATORS = _ON_NUMBERS | {
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.In: lambda item, within: item in within,
    ast.NotIn: lambda item, within: item not in within,
}


class ConditionError(Exception):
    def __init__(self, message: str, fix: str = "") -> None:
        self.message = message
        self.fix = fix


class Input(NamedTuple):
    """A setting that an expression reads."""

    kind: Literal["flag", "variable", "option", "image"]
    name: str
    on_prefill: bool = False


class Expression(NamedTuple):
    evaluate: Evaluate
    inputs: tuple[Input, ...] = ()
    """In the order in which they are written, through the terms too."""
    triggers: frozenset[str] | None = None
    """Flags and `$VARIABLES`. Unless one of them is stated, the value is missing, false or unknown."""
    needs_trigger: bool = False
    """Whether the value is then missing or unknown, so that no comparison with it can hold."""
    turns: frozenset[str] = frozenset()
    """The releases at which the value may change."""


def _combined(
    evaluate: Evaluate,
    *parts: Expression,
    triggers: frozenset[str] | None = None,
    needs_trigger: bool = False,
) -> Expression:
    inputs: tuple[Input, ...] = ()
    turns: frozenset[str] = frozenset()
    for part in parts:
        inputs += part.inputs
        turns |= part.turns
    return Expression(evaluate, tuple(dict.fromkeys(inputs)), triggers, needs_trigger, turns)


def _needing(evaluate: Evaluate, *parts: Expression) -> Expression:
    """An expression that has no value if one of its parts has none."""
    for part in parts:
        if part.needs_trigger:
            return _combined(evaluate, *parts, triggers=part.triggers, needs_trigger=True)
    return _combined(evaluate, *parts)


def _applied(function: Callable[..., Any], *parts: Expression) -> Expression:
    steps = [part.evaluate for part in parts]
    return _needing(lambda worker, release: function(*[step(worker, release) for step in steps]), *parts)


def _operation(sign: type, first: Expression, second: Expression) -> Expression:
    """Arithmetic or a comparison. Most of a check's time goes here, so it stops at the first gap."""
    function, takes_any = _OPERATORS[sign], sign not in _ON_NUMBERS
    read_left, read_right = first.evaluate, second.evaluate

    def evaluate(worker: Worker, release: str) -> Any:
        left = read_left(worker, release)
        if left is None or left is UNKNOWN:
            return UNKNOWN
        right = read_right(worker, release)
        if right is None or right is UNKNOWN:
            return UNKNOWN
        if not (takes_any or (type(left) in NUMBERS and type(right) in NUMBERS)):
            return UNKNOWN
        try:
            return function(left, right)
        except (TypeError, ArithmeticError):
            return UNKNOWN

    return _needing(evaluate, first, second)


def conjunction(parts: list[Expression]) -> Expression:
    """False if one part is false, and otherwise unknown if one is unknown."""
    steps = [part.evaluate for part in parts]

    def evaluate(worker: Worker, release: str) -> Any:
        result: Any = True
        for step in steps:
            value = step(worker, release)
            if value is UNKNOWN:
                result = UNKNOWN
            elif not value:
                return False
        return result

    triggers = next((part.triggers for part in parts if part.triggers), None)
    return _combined(evaluate, *parts, triggers=triggers)


def _alternatives(parts: list[Expression]) -> Expression:
    """The first value that is true, so that `or` also gives a default, though not for an unknown value."""
    steps = [part.evaluate for part in parts]

    def evaluate(worker: Worker, release: str) -> Any:
        passed_unknown, value = False, None
        for step in steps:
            value = step(worker, release)
            if value is UNKNOWN:
                passed_unknown = True
            elif value:
                return UNKNOWN if passed_unknown and value is not True else value
        return UNKNOWN if passed_unknown else value

    if not all(part.triggers for part in parts):
        return _combined(evaluate, *parts)
    triggers = frozenset(name for part in parts for name in part.triggers or ())
    return _combined(evaluate, *parts, triggers=triggers, needs_trigger=parts[-1].needs_trigger)


def _negation(part: Expression) -> Expression:
    def evaluate(worker: Worker, release: str) -> Any:
        value = part.evaluate(worker, release)
        return value if value is UNKNOWN else not value

    return _combined(evaluate, part)


def _choice(test: Expression, then: Expression, otherwise: Expression) -> Expression:
    def evaluate(worker: Worker, release: str) -> Any:
        value = test.evaluate(worker, release)
        return value if value is UNKNOWN else (then if value else otherwise).evaluate(worker, release)

    return _combined(evaluate, then, otherwise, test)


def _on_prefill(part: Expression) -> Expression:
    def evaluate(worker: Worker, release: str) -> Any:
        return part.evaluate(worker.prefill, release) if worker.prefill else UNKNOWN

    inputs = tuple(setting._replace(on_prefill=True) for setting in part.inputs)
    return Expression(evaluate, inputs, turns=part.turns)


@cache
def is_since(release: str, first: str) -> bool:
    """Whether a release is `first` or later. Its candidates and post releases count as the release."""
    return release_numbers(release) >= release_numbers(first)


def _since(first: str) -> Expression:
    return Expression(
        lambda _, release: is_since(release, first) if release else UNKNOWN, turns=frozenset([first])
    )


def _remembered(name: str, part: Expression) -> Expression:
    """A term or a fact is worked out once for a worker, however many records use it."""
    work_out, turns = part.evaluate, part.turns

    def evaluate(worker: Worker, release: str) -> Any:
        key, terms = (name, release) if turns else name, worker.terms
        if key not in terms:
            terms[key] = work_out(worker, release)
        return terms[key]

    return part._replace(evaluate=evaluate)


def _as_call(match: re.Match[str]) -> str:
    quoted, flag, variable = match.groups()
    return quoted or (f" _flag('{flag}')" if flag else f" _variable('{variable}')")


class Vocabulary:
    """Reads the expressions about one engine, which may use its terms."""

    def __init__(self, terms: Mapping[str, str]) -> None:
        self.terms = terms
        self._parsed: dict[str, Expression] = {}
        self._terms: dict[str, Expression] = {}

    def parse(self, text: str) -> Expression:
        """Raises `ConditionError` for a text that is no expression, or that names something unknown."""
        if text not in self._parsed:
            if len(text) > limits.EXPRESSION_TEXT:
                raise ConditionError(f"this is longer than {limits.EXPRESSION_TEXT:,} characters")
            try:
                source = _SETTING.sub(_as_call, " ".join(text.split()))
                self._parsed[text] = self._read(ast.parse(source.strip(), mode="eval").body)
            except (SyntaxError, ValueError, RecursionError, MemoryError):  # the last two: deep nesting
                fix = "write a flag as --name, a variable as $NAME, text in quotes and equality as =="
                raise ConditionError("this is not an expression", fix) from None
        return self._parsed[text]

    def terms_in(self, text: str) -> dict[str, str]:
        """The terms that a text uses, and those that they use, each with its meaning."""
        used: dict[str, str] = {}
        for name in re.findall(r"(?<![\w.])\w+", _SETTING.sub("", text)):
            if name in self.terms and name not in used:
                used |= {name: self.terms[name]} | self.terms_in(self.terms[name])
        return used

    def _read(self, node: ast.expr) -> Expression:
        match node:
            case ast.Call(func=ast.Name(id=name), args=arguments, keywords=[]):
                return self._call(name, arguments)
            case ast.Name(id=name):
                return self._named(name)
            case ast.Constant(value=int() as number) if number > limits.EXPRESSION_NUMBER:
                raise ConditionError(f"a number here is larger than {limits.EXPRESSION_NUMBER:,}")
            case ast.Constant(value=str() | int() | float() as value):
                return Expression(lambda _worker, _release: value)
            case ast.UnaryOp(op=ast.USub(), operand=ast.Constant(value=int() | float() as number)):
                return Expression(lambda _worker, _release: -number)
            case ast.List(elts=items) | ast.Tuple(elts=items) if all(
                isinstance(item, ast.Constant) for item in items
            ):
                constants = [ast.literal_eval(item) for item in items]
                return Expression(lambda _worker, _release: constants)
            case ast.List(elts=items):
                return _applied(strict(lambda *values: list(values)), *map(self._read, items))
            case ast.Attribute(value=ast.Name(id=owner), attr=name):
                return self._named(f"{owner}.{name}")
            case ast.UnaryOp(op=ast.Not(), operand=operand):
                return _negation(self._read(operand))
            case ast.BoolOp(op=joiner, values=values):
                parts = [self._read(value) for value in values]
                return conjunction(parts) if isinstance(joiner, ast.And) else _alternatives(parts)
            case ast.BinOp(left=left, op=sign, right=right) if type(sign) in _OPERATORS:
                return _operation(type(sign), self._read(left), self._read(right))
            case ast.Compare(left=left, ops=[relation], comparators=[right]) if type(relation) in _OPERATORS:
                return _operation(type(relation), self._read(left), self._read(right))
            case ast.IfExp(test=test, body=then, orelse=otherwise):
                return _choice(self._read(test), self._read(then), self._read(otherwise))
        fix = "use and, or, not, if and else, one comparison at a time, in, and + - * // %"
        raise ConditionError("this uses an operator that a record cannot have", fix)

    def _named(self, name: str) -> Expression:
        if name in _WORDS:
            return Expression(lambda _worker, _release: _WORDS[name])
        if name in FACTS:
            fact = FACTS[name]
            inputs = (Input("image", name),) if name == "image" else ()
            return _remembered(name, Expression(lambda worker, _: fact(worker), inputs))
        if name.startswith("option."):
            option = name.removeprefix("option.")
            return Expression(lambda worker, _: worker.option(option), (Input("option", option),))
        if name not in self.terms:
            fix = suggest(name, [*FACTS, *self.terms]) + "\nwrite a flag as --name, and text in quotes"
            raise ConditionError(f"{name} is not a fact or a term", fix)
        if name not in self._terms:
            self._terms[name] = _remembered(name, self.parse(self.terms[name]))
        return self._terms[name]

    def _call(self, name: str, arguments: list[ast.expr]) -> Expression:
        match name, arguments:
            case "_flag", [ast.Constant(value=str() as flag)]:
                triggers = frozenset([flag.partition(".")[0]])
                return Expression(lambda worker, _: worker.flag(flag), (Input("flag", flag),), triggers, True)
            case "_variable", [ast.Constant(value=str() as variable)]:
                inputs, triggers = (Input("variable", variable),), frozenset([f"${variable}"])
                return Expression(lambda worker, _: worker.variable(variable), inputs, triggers, True)
            case "prefill", [argument]:
                return _on_prefill(self._read(argument))
            case "since", [ast.Constant(value=str() as version)] if re.fullmatch(VERSION, version):
                return _since(version)
            case "since" | "prefill", _:
                raise ConditionError(
                    f"{name} takes one value", "write since('0.5.13') or prefill(--page-size)"
                )
        if name not in FUNCTIONS:
            raise ConditionError(
                f"there is no function {name}", suggest(name, [*FUNCTIONS, "prefill", "since"])
            )
        function, counts = FUNCTIONS[name]
        if len(arguments) not in counts:
            raise ConditionError(f"{name} cannot have {len(arguments)} arguments")
        result = _applied(function, *map(self._read, arguments))
        return result._replace(needs_trigger=False) if name in ("stated", "certainly") else result
