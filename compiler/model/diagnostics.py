"""The one diagnostic type, the exception that carries it, and its text form."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple

from .point import key_of
from .secrets import without_quoted_secrets, without_secrets
from .tree import Node

Severity = Literal["error", "warning", "note"]
SEVERITIES: tuple[Severity, ...] = ("error", "warning", "note")
_EXCERPT_WIDTH = 120


class Related(NamedTuple):
    """Another line that has a part in a diagnostic, such as the other side of a conflict."""

    label: str
    file: str
    line: int
    column: int
    text: str


@dataclass(frozen=True)
class Diagnostic:
    """One fault. `file` is relative to the project; `line` and `column` count from 1, or are 0.

    `end_line` and `end_column` are just past the text at fault, or are 0.
    """

    rule: str
    message: str
    severity: Severity = "error"
    file: str = ""
    line: int = 0
    column: int = 0
    excerpt: str = ""
    related: tuple[Related, ...] = ()
    fix: str = ""
    points: tuple[str, ...] = ()
    end_line: int = 0
    end_column: int = 0
    subject: str = ""
    """The key or name at fault, for code that acts on it. The message is for people."""
    values: tuple[str, ...] = ()
    """The parts of the message that come from the input, and so tell this fault from another of its rule.

    Give them where the message also has figures that infx works out, which a later release may refine.
    """
    stops_job: bool = True
    """Whether, as an error, it keeps a job from compiling. A pinned key and a rule's finding do not."""
    sweep_extent: str = ""
    """The end of the message, where that says which jobs of a sweep have the fault."""

    def __hash__(self) -> int:
        return hash((self.message, self.file, self.line))

    def changed(self, **fields: Any) -> Diagnostic:
        """As `replace`, in a fifth of its time. A large report copies each of its findings several times."""
        copy = object.__new__(Diagnostic)
        vars(copy).update(vars(self), **fields)
        return copy

    def __str__(self) -> str:
        lines = [f"{self.severity}[{self.rule}]: {self.message}"]
        if self.file:
            lines.append(f"  {position(self.file, self.line, self.column)}")
        if self.excerpt.strip():
            start = max(0, self.column - _EXCERPT_WIDTH + 20)
            lines.append(f"  {self.line} | {self.excerpt[start : start + _EXCERPT_WIDTH]}")
            lines.append(f"  {' ' * len(str(self.line))} | {' ' * (self.column - 1 - start)}^")
        rows = self.details()
        width = max((len(label) for label, _ in rows), default=0)
        lines += [f"  {label:<{width}}  {text}" for label, text in rows]
        return "\n".join(printable(line.rstrip()) for line in lines)

    def details(self) -> list[tuple[str, str]]:
        """The labelled lines that follow the message: related lines, reach and fix."""
        rows = [
            (other.label, f"{position(other.file, other.line, other.column)}  {other.text}".strip())
            for other in self.related
        ]
        if self.points:
            rows.append(("reaches", _reach(self.points)))
        for number, text in enumerate(self.fix.splitlines()):
            rows.append(("" if number else "fix", text))
        return rows


class CompileError(Exception):
    """The input has faults. `diagnostics` holds all that were found, each once, in file order."""

    def __init__(self, diagnostics: Iterable[Diagnostic]) -> None:
        self.diagnostics = collate(diagnostics)
        super().__init__(self.diagnostics)

    def __str__(self) -> str:
        return "\n\n".join(map(str, self.diagnostics))


def locate(node: Node, *, key: bool = False) -> tuple[str, int, int]:
    """Where to point for a node: at a scalar itself, but at the key of a mapping or list."""
    if _points_at_key(node, key):
        return node.source.file, node.key_line, node.key_column
    return node.source.file, node.line, node.column


def locate_end(node: Node, *, key: bool = False) -> tuple[int, int]:
    """The line and column just past what `locate` points at. With no end mark, the end of its line."""
    if _points_at_key(node, key):
        if node.key_end:
            return node.key_line, node.key_end
    elif node.end:
        return node.end
    _, line, column = locate(node, key=key)
    return (line, max(column, len(node.source.line(line)) + 1)) if line else (0, 0)


def _points_at_key(node: Node, key: bool) -> bool:
    return bool(node.key_line) and (key or node.is_map or node.is_list)


def position(file: str, line: int, column: int) -> str:
    return f"{file}:{line}:{column}" if line else file


def fault(
    rule: str,
    message: str,
    at: Node | None = None,
    *,
    key: bool = False,
    related: Iterable[Related] = (),
    fix: str = "",
    severity: Severity = "error",
    subject: str = "",
    values: Iterable[object] = (),
    stops_job: bool = True,
) -> Diagnostic:
    """Make a diagnostic that points at a node, or with `key` at the node's key. It shows no secret."""
    file, line, column = locate(at, key=key) if at else ("", 0, 0)
    end_line, end_column = locate_end(at, key=key) if at else (0, 0)
    censored = at.source.censored if at else without_secrets
    return Diagnostic(
        rule,
        without_quoted_secrets(censored(message)),
        severity,
        file,
        line,
        column,
        excerpt=at.source.excerpt(line) if at else "",
        related=tuple(related),
        fix=censored(fix),
        end_line=end_line,
        end_column=end_column,
        subject=subject,
        values=tuple(censored(str(value)) for value in values),
        stops_job=stops_job,
    )


def failure(
    rule: str,
    message: str,
    at: Node | None = None,
    *,
    key: bool = False,
    related: Iterable[Related] = (),
    fix: str = "",
) -> CompileError:
    """As `fault`, but wrapped in a `CompileError` for the caller to raise."""
    return CompileError([fault(rule, message, at, key=key, related=related, fix=fix)])


def see(label: str, node: Node, text: str | None = None) -> Related:
    """Make a related place for a diagnostic. Without `text` it quotes the node's line."""
    file, line, column = locate(node, key=True)
    if text is None:
        text = node.source.excerpt(line).strip()
        text = text if len(text) <= _EXCERPT_WIDTH else text[: _EXCERPT_WIDTH - 3] + "..."
    return Related(label, file, line, column, node.source.censored(text))


def collate(diagnostics: Iterable[Diagnostic]) -> list[Diagnostic]:
    """Sort by position, and report each fault once with all the points that it reaches."""
    by_identity: dict[tuple[Any, ...], tuple[Diagnostic, dict[str, None]]] = {}
    for diagnostic in diagnostics:
        place = (diagnostic.file, diagnostic.line, diagnostic.column)
        identity = (*place, diagnostic.rule, diagnostic.message, diagnostic.severity)
        _, points = by_identity.setdefault(identity, (diagnostic, {}))
        points.update(dict.fromkeys(diagnostic.points))  # a set that keeps its order
    merged = [(first, tuple(points)) for _, (first, points) in sorted(by_identity.items())]
    return [first if first.points == points else first.changed(points=points) for first, points in merged]


def reaching(diagnostics: Iterable[Diagnostic], *points: str) -> list[Diagnostic]:
    """Copies of the diagnostics that name these points as the ones that they affect."""
    return [diagnostic.changed(points=points) for diagnostic in diagnostics]


def errors_in(diagnostics: Iterable[Diagnostic]) -> list[Diagnostic]:
    return [diagnostic for diagnostic in diagnostics if diagnostic.severity == "error"]


def as_warnings(diagnostics: Iterable[Diagnostic]) -> list[Diagnostic]:
    return [replace(diagnostic, severity="warning") for diagnostic in diagnostics]


def stoppers_in(diagnostics: Iterable[Diagnostic]) -> list[Diagnostic]:
    """The errors that keep a job from compiling."""
    return [error for error in errors_in(diagnostics) if error.stops_job]


def raise_errors(diagnostics: Iterable[Diagnostic]) -> None:
    """Raise if any diagnostic is an error; warnings travel with the errors."""
    all_diagnostics = list(diagnostics)
    if errors_in(all_diagnostics):
        raise CompileError(all_diagnostics)


@contextmanager
def collecting(into: list[Diagnostic]) -> Iterator[None]:
    """If the block raises `CompileError`, add its faults to `into` and carry on after the block.

    That is how one run reports many faults.
    """
    try:
        yield
    except CompileError as error:
        into.extend(error.diagnostics)


def closest(word: object, choices: Iterable[object], count: int = 1, cutoff: float = 0.6) -> list[str]:
    """The choices spelt most like `word`, ignoring case and `_` against `-`."""
    from difflib import get_close_matches

    def fold(text: object) -> str:
        return str(text)[:200].lower().replace("_", "-")

    folded = {fold(choice): str(choice) for choice in choices}
    return [folded[match] for match in get_close_matches(fold(word), folded, count, cutoff)]


def did_you_mean(word: object, choices: Iterable[object], cutoff: float = 0.6) -> str:
    """A fix that names the choice spelt most like `word`. Empty if none is as alike as `cutoff`."""
    near = closest(word, choices, cutoff=cutoff)
    return f"did you mean {near[0]}?" if near else ""


def suggest(word: object, choices: Iterable[object]) -> str:
    """A fix that names the nearest choice, or all of them when there are few."""
    names = [str(choice) for choice in choices]
    if fix := did_you_mean(word, names):
        return fix
    if len(names) > 8:
        return f"none of the {len(names)} choices is spelt like it"
    return f"choose from {', '.join(names)}" if names else ""


def plural(count: int, noun: str) -> str:
    if count == 1:
        return f"1 {noun}"
    return f"{count} {noun[:-1]}ies" if noun.endswith("ry") else f"{count} {noun}s"


def series(items: Iterable[object], conjunction: str) -> str:
    """`a`, `a or b`, `a, b or c`."""
    *first, last = map(str, items)
    return f"{', '.join(first)} {conjunction} {last}" if first else last


def printable(text: str) -> str:
    """One line of someone's text, with nothing in it that a terminal or a YAML comment would obey."""
    if text.isprintable():
        return text
    spaced = text.replace("\t", " ")
    return "".join(character if character.isprintable() else ascii(character)[1:-1] for character in spaced)


def _reach(points: Sequence[str]) -> str:
    if len(points) == 1:
        return points[0]
    keys = list(dict.fromkeys(map(key_of, points)))
    more = f" and {len(keys) - 2} more" if len(keys) > 3 else ""
    return f"{len(points)} jobs of {', '.join(keys[:2] if more else keys)}{more}"
