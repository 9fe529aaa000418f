"""What a small function of the source would return on one kind of GPU. It is read, and never run.

Whatever depends on more than constants, the arguments and the GPU is `OPEN`. Where a test is open, both
branches are followed, so a function has a list of outcomes, and only what holds for all of them is certain.
"""

from __future__ import annotations

import ast
import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ....flags.declared import CUDA, DEVICES, ROCM
from ..ancestry import ancestry
from ..syntax import Definition, Module, class_constants, last_name, methods

OPEN: Any = object()
RAISES: Any = object()
STEPS = 200_000
"""The expressions that may be worked out for one kind of GPU."""
_DEEPEST_CALL = 4
_COMPARISONS: dict[type, Callable[[Any, Any], Any]] = {
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Is: operator.eq,
    ast.IsNot: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.In: lambda item, within: item in within,
    ast.NotIn: lambda item, within: item not in within,
}


class ComputeCapability(NamedTuple):
    major: int
    minor: int


@dataclass(frozen=True)
class Holder:
    """An object of which only some attributes are known."""

    attributes: tuple[tuple[str, Any], ...]


@dataclass(frozen=True)
class SourceClass:
    module: Module
    definition: ast.ClassDef


@dataclass(frozen=True)
class EnumMember:
    name: str


@dataclass
class _Frame:
    """One call in progress."""

    module: Module
    names: dict[str, Any] = field(default_factory=dict)
    depth: int = 0
    outcomes: list[Any] = field(default_factory=list)
    later: Sequence[Definition] = ()
    """The classes in which `super()` looks."""


def is_never(outcomes: list[Any]) -> bool:
    """Whether a question is certainly answered with no."""
    return bool(outcomes) and all(outcome is not OPEN and not outcome for outcome in outcomes)


def sole(outcomes: list[Any]) -> Any:
    """The value that a function certainly returns, if it returns at all."""
    values = [outcome for outcome in outcomes if outcome is not RAISES]
    return values[0] if values and all(value == values[0] for value in values) else OPEN


def _device_questions(device: str) -> dict[str, Callable[..., Any]]:
    """The functions through which the engines ask about the GPU, by their last name."""
    platform, major, minor = DEVICES[device]
    own = ComputeCapability(major, minor)

    def stated(capability: Any) -> tuple[int, ...]:
        return divmod(capability, 10) if isinstance(capability, int) else tuple(capability)

    answers = {
        "is_cuda": platform == CUDA,
        "is_rocm": platform == ROCM,
        "is_hip": platform == ROCM,
        "is_cuda_alike": True,
        "on_mi3xx": platform == ROCM,
        "on_gfx942": device == "cdna3",
        "on_gfx950": device == "cdna4",
        "get_device_capability": own,
        **dict.fromkeys(("is_xpu", "is_cpu", "is_tpu", "is_npu", "is_musa"), False),
    }

    def always(answer: Any) -> Callable[..., Any]:
        return lambda: answer

    return {name: always(answer) for name, answer in answers.items()} | {
        "is_device_capability": lambda capability: own == stated(capability),
        "has_device_capability": lambda capability: own >= stated(capability),
        "is_device_capability_family": lambda capability: major == capability // 10,
        "DeviceCapability": ComputeCapability,
        "MultipleOf": lambda base: base,
        **dict.fromkeys(("list", "tuple", "frozenset"), lambda items: items),
    }


class Supposition:
    """Works out calls, supposing that the engine runs on one of `DEVICES`."""

    def __init__(self, device: str) -> None:
        self.capability = ComputeCapability(*DEVICES[device][1:])
        self._questions = _device_questions(device)
        self._known: dict[tuple[Any, ...], list[Any]] = {}
        self._steps = 0

    def method(self, owner: SourceClass, name: str, **arguments: Any) -> list[Any]:
        """The outcomes of a class's method, given the arguments that are known."""
        return self._method(owner, ancestry(owner.module, owner.definition), name, [], arguments, 0)

    def function(self, module: Module, definition: ast.FunctionDef, *arguments: Any) -> list[Any]:
        return self._call(_Frame(module), definition, list(arguments), {})

    def value(self, module: Module, node: ast.expr) -> Any:
        return self._value(node, _Frame(module))

    def _method(
        self,
        owner: SourceClass,
        family: Sequence[Definition],
        name: str,
        values: list[Any],
        named: dict[str, Any],
        depth: int,
    ) -> list[Any]:
        for place, (module, definition) in enumerate(family):
            if method := methods(definition).get(name):
                is_static = "staticmethod" in map(last_name, method.decorator_list)
                frame = _Frame(module, depth=depth, later=family[place + 1 :])
                return self._call(frame, method, values if is_static else [owner, *values], named)
        return [OPEN]

    def _call(
        self, frame: _Frame, function: ast.FunctionDef, values: list[Any], named: dict[str, Any]
    ) -> list[Any]:
        if frame.depth > _DEEPEST_CALL:
            return [OPEN]
        parameters = [parameter.arg for parameter in (*function.args.args, *function.args.kwonlyargs)]
        given = dict(zip(parameters, values, strict=False)) | named
        frame.names = {name: given.get(name, OPEN) for name in parameters}
        key = (function, *frame.names.values())
        if key not in self._known:
            frame.module.package.spend(len(function.body), frame.module.path)
            if self._block(function.body, frame):
                frame.outcomes.append(None)
            self._known[key] = frame.outcomes
        return self._known[key]

    def _block(self, statements: list[ast.stmt], frame: _Frame) -> bool:
        """Follow some statements, and say whether their end may be reached."""
        return all(self._statement(statement, frame) for statement in statements)

    def _statement(self, statement: ast.stmt, frame: _Frame) -> bool:
        match statement:
            case ast.Return(value):
                frame.outcomes.append(self._value(value, frame) if value else None)
                return False
            case ast.Raise():
                frame.outcomes.append(RAISES)
                return False
            case ast.Assert(test) if is_never([self._value(test, frame)]):
                frame.outcomes.append(RAISES)
                return False
            case ast.If():
                return self._branches(statement, frame)
            case ast.Assign([ast.Name(name)], value) | ast.AnnAssign(ast.Name(name), _, ast.expr() as value):
                frame.names[name] = self._value(value, frame)
            case ast.Assign([ast.Tuple([ast.Name(first), ast.Name(second)])], value):
                pair = self._value(value, frame)
                is_pair = isinstance(pair, tuple) and len(pair) == 2
                frame.names[first], frame.names[second] = pair if is_pair else (OPEN, OPEN)
            case ast.ImportFrom(names=aliases):
                frame.names |= {alias.asname or alias.name: statement for alias in aliases}
            case ast.Assert() | ast.Expr(ast.Constant()):
                pass
            case _:
                self._pass_over(statement, frame)
        return True

    def _pass_over(self, statement: ast.stmt, frame: _Frame) -> None:
        """A loop, a `try` or a call may return anything, and change whatever it assigns or calls upon."""
        for node in ast.walk(statement):
            match node:
                case ast.Return():
                    frame.outcomes.append(OPEN)
                case ast.Name(name, ast.Store()) | ast.Subscript(ast.Name(name), ctx=ast.Store()):
                    frame.names[name] = OPEN
                case ast.Call(ast.Attribute(ast.Name(name))) if isinstance(frame.names.get(name), tuple):
                    frame.names[name] = OPEN

    def _branches(self, statement: ast.If, frame: _Frame) -> bool:
        test = self._value(statement.test, frame)
        if test is not OPEN:
            return self._block(statement.body if test else statement.orelse, frame)
        before, ends = frame.names, []
        for branch in (statement.body, statement.orelse):
            frame.names = dict(before)
            if self._block(branch, frame):
                ends.append(frame.names)
        frame.names = {name: sole([end.get(name, OPEN) for end in ends]) for end in ends for name in end}
        return bool(ends)

    def _value(self, node: ast.AST, frame: _Frame) -> Any:
        self._steps += 1
        if self._steps > STEPS:
            message = f"working out what the source supports takes more than the limit of {STEPS:,} steps"
            raise frame.module.package.refuse(message, frame.module.path)
        match node:
            case ast.Constant(value):
                return value
            case ast.JoinedStr([ast.Constant(), *_]):
                return _SOME_TEXT
            case ast.Name(name):
                return self._named(name, frame)
            case ast.List(items) | ast.Tuple(items) | ast.Set(items):
                values = tuple(self._value(item, frame) for item in items)
                return OPEN if OPEN in values else values
            case ast.Attribute(owner, name):
                return self._attribute(self._value(owner, frame), name, frame)
            case ast.Subscript(whole, ast.Constant(int(place))):
                parts = self._value(whole, frame)
                return parts[place] if isinstance(parts, tuple) and place < len(parts) else OPEN
            case ast.UnaryOp(ast.Not(), operand):
                value = self._value(operand, frame)
                return value if value is OPEN else not value
            case ast.BoolOp(joiner, operands):
                return self._joined(isinstance(joiner, ast.Or), operands, frame)
            case ast.Compare(left, [relation], [right]):
                sides = self._value(left, frame), self._value(right, frame)
                return _applied(_COMPARISONS[type(relation)], *sides)
            case ast.BinOp(left, ast.Mod(), right):
                return _applied(_remainder, self._value(left, frame), self._value(right, frame))
            case ast.Call():
                return self._result(node, frame)
        return OPEN

    def _joined(self, decisive: bool, operands: list[ast.expr], frame: _Frame) -> Any:
        """`or`, which a true operand decides, or `and`, which a false one does."""
        is_open, value = False, OPEN
        for operand in operands:
            value = self._value(operand, frame)
            if value is OPEN:
                is_open = True
            elif bool(value) == decisive:
                return OPEN if is_open and not isinstance(value, bool) else value
        return OPEN if is_open else value

    def _declaration(self, name: str, frame: _Frame) -> tuple[Module, ast.AST] | None:
        if isinstance(statement := frame.names.get(name), ast.ImportFrom):
            return frame.module.follow(statement, name)
        return None if name in frame.names else frame.module.lookup(name)

    def _named(self, name: str, frame: _Frame) -> Any:
        if name in frame.names and not isinstance(frame.names[name], ast.ImportFrom):
            return frame.names[name]
        if name == "current_platform" or frame.depth > _DEEPEST_CALL:
            return OPEN  # its methods are known by their names
        match self._declaration(name, frame):
            case (module, ast.ClassDef() as definition):
                return SourceClass(module, definition)
            case (module, ast.expr() as value):
                return self._value(value, _Frame(module, depth=frame.depth + 1))
        return OPEN

    def _attribute(self, owner: Any, name: str, frame: _Frame) -> Any:
        match owner:
            case ComputeCapability() if name in owner._fields:
                return getattr(owner, name)
            case Holder(attributes):
                return dict(attributes).get(name, OPEN)
            case SourceClass(_, definition) if "Enum" in map(last_name, definition.bases):
                return EnumMember(name)
            case SourceClass(module, definition) if frame.depth <= _DEEPEST_CALL:
                for home, ancestor in ancestry(module, definition):
                    if value := class_constants(ancestor).get(name):
                        return self._value(value, _Frame(home, depth=frame.depth + 1))
        return OPEN

    def _result(self, call: ast.Call, frame: _Frame) -> Any:
        if any(isinstance(argument, ast.Starred) for argument in call.args):
            return OPEN
        name, depth = last_name(call.func), frame.depth + 1
        values = [self._value(argument, frame) for argument in call.args]
        named = {keyword.arg: self._value(keyword.value, frame) for keyword in call.keywords if keyword.arg}
        if name in self._questions:
            return OPEN if named else _applied(self._questions[name], *values)
        match call.func:
            case ast.Attribute(ast.Call(ast.Name("super"))) if owner := frame.names.get("cls"):
                return sole(self._method(owner, frame.later, name, values, named, depth))
            case ast.Attribute(inner, "startswith" | "endswith"):
                return _applied(getattr(str, name), self._value(inner, frame), *values)
            case ast.Attribute(ast.Name("cls")) if isinstance(owner := frame.names.get("cls"), SourceClass):
                family = ancestry(owner.module, owner.definition)
                return sole(self._method(owner, family, name, values, named, depth))
            case ast.Name() if "support" in name or name.startswith("is_"):  # a question, and no work
                match self._declaration(name, frame):
                    case (module, ast.FunctionDef() as function):
                        return sole(self._call(_Frame(module, depth=depth), function, values, named))
        return OPEN


_SOME_TEXT = Holder(())
"""A formatted string. It is true, and nothing else is known of it."""


def _remainder(number: Any, divisor: Any) -> Any:
    return number % divisor if type(number) is int and type(divisor) is int and divisor else OPEN


def _applied(function: Callable[..., Any], *values: Any) -> Any:
    if any(value is OPEN or isinstance(value, Holder) for value in values):
        return OPEN
    try:
        return function(*values)
    except TypeError:
        return OPEN
