"""YAML text to a located tree, as YAML 1.1 reads it.

The tree is built from libyaml's events without recursion, so the limits apply before deep nesting
or an alias can cost anything.
"""

import re
from functools import lru_cache
from typing import Any, NamedTuple

import yaml
from yaml import (
    AliasEvent,
    MappingEndEvent,
    MappingStartEvent,
    ScalarEvent,
    SequenceEndEvent,
    SequenceStartEvent,
)

from ...data.values import CORE_TAG, scalar_with, tag_of
from ...model import limits
from ...model.diagnostics import CompileError, Diagnostic, Severity, failure, fault, see
from ...model.tree import Node, Source
from ...model.values import same, show

_SCALAR_TAGS = {CORE_TAG + name for name in ("str", "int", "float", "bool", "null", "timestamp")}
_BLOCK = re.compile(r"base$|(zip_)?override_")
_NO_KEY: Any = object()
_MERGE: Any = object()
_UNREADABLE = (ValueError, LookupError, AttributeError, OverflowError)
"""What PyYAML raises for a scalar that only looks like a number or a date."""


class Repeat(NamedTuple):
    """A key that one mapping names twice."""

    key: Any
    lost: Node
    kept: Node
    top_level: bool

    @property
    def differs(self) -> bool:
        return not same(self.lost.plain, self.kept.plain)

    def diagnostic(self, severity: Severity = "warning") -> Diagnostic:
        return fault(
            "duplicate-key",
            f"{self.key} is set twice; "
            + (f"the last wins and {show(self.lost.plain)} is lost" if self.differs else "the values agree"),
            self.kept,
            key=True,
            related=[see("first", self.lost)],
            fix="delete one of the two",
            severity=severity,
        )


class Document:
    """One parsed file. The root of an empty file holds None."""

    def __init__(self, root: Node, repeats: list[Repeat]) -> None:
        self.root = root
        self.repeats = repeats

    @property
    def file(self) -> str:
        return self.root.source.file


def decode(file: str, data: bytes) -> Source:
    try:
        return Source(file, data.decode("utf-8-sig"))
    except UnicodeDecodeError as error:
        at = Node(None, Source(file), "", error.object.count(b"\n", 0, error.start) + 1, 1)
        raise failure("yaml", "the file is not UTF-8 text", at, fix="save it as UTF-8") from None


def parse(file: str, data: bytes, layer: str) -> Document:
    """Parse a file. Values get the layer `layer`, but those of a recipe's blocks get the block's name."""
    source = decode(file, data)
    try:
        return _Builder(source, layer).build()
    except yaml.YAMLError as error:
        raise _syntax_error(source, error) from None


def _syntax_error(source: Source, error: yaml.YAMLError) -> CompileError:
    """Turn libyaml's error into ours, with a fix where the cause is a common slip."""
    if isinstance(error, yaml.reader.ReaderError):
        line = source.text.encode().count(b"\n", 0, error.position) + 1
        return failure("yaml", f"not valid YAML: {error.reason}", Node(None, source, "", line, 1))
    assert isinstance(error, yaml.MarkedYAMLError)
    assert error.problem_mark is not None
    at = Node(None, source, "", error.problem_mark.line + 1, error.problem_mark.column + 1)
    if "nesting depth" in str(error.problem):  # libyaml looks ahead, and may meet its own limit first
        return _too_deep(at)
    text = source.line(at.line)
    if "\t" in text[: len(text) - len(text.lstrip())] or text[at.column - 1 : at.column] == "\t":
        return failure("yaml", "a tab indents this line, and YAML allows only spaces", at, fix="use spaces")
    related = []
    if error.context_mark is not None and error.context_mark.line + 1 != at.line:
        start = Node(None, source, "", error.context_mark.line + 1, error.context_mark.column + 1)
        related.append(see("started", start))
    fix = ""
    if re.search(r"^(<{7}|={7}|>{7})", source.text, re.MULTILINE):
        fix = "resolve the merge conflict in this file"
    elif any("\xa0" in source.line(number) for number in (at.line, at.line - 1)):
        fix = "replace the no-break space (U+00A0) here with an ordinary one"
    elif "${{" in text or text[at.column - 1 : at.column] == "@":
        fix = "put the value in quotes"
    message = f"not valid YAML: {error.problem} {error.context or ''}".strip()
    return failure("yaml", message, at, related=related, fix=fix)


def _merged(value: Node, earlier: list[Node]) -> list[Node]:
    """The mappings that a `<<` key merges in, lowest first. `earlier` are those of any previous `<<`."""
    if earlier:
        message = "a mapping has two << keys, and releases of PyYAML read that differently"
        raise failure("yaml", message, value, key=True, fix="write one: <<: [*first, *second]")
    mappings = value.items[::-1] if value.is_list else [value]
    if not all(mapping.is_map for mapping in mappings):
        raise failure("yaml", "<< takes a mapping, or a list of mappings", value, key=True)
    return mappings


def _too_deep(at: Node) -> CompileError:
    return failure("limit", f"values are nested more than {limits.NESTING} levels deep", at)


@lru_cache(maxsize=8192)
def _scalar(text: str, tag: str | None = None) -> Any:
    """The value of an unquoted or tagged scalar."""
    tag = tag or tag_of(text)
    if tag == CORE_TAG + "str":
        return text
    if tag == CORE_TAG + "merge":
        return _MERGE
    if tag not in _SCALAR_TAGS or len(text) > limits.NUMBER_CHARACTERS:
        raise ValueError(text)
    return scalar_with(tag, text)


class _Open:
    """A mapping or list whose end has not been read yet."""

    __slots__ = ("anchor", "before", "depth", "is_map", "key", "key_event", "merged", "node")

    def __init__(self, node: Node, anchor: str | None, before: tuple[int, int]) -> None:
        self.node = node
        self.is_map = type(node.value) is dict
        self.anchor = anchor
        self.before = before
        """The counts of values and characters when it opened."""
        self.depth = 1
        self.key = _NO_KEY
        self.key_event: Any = None
        self.merged: list[Node] = []


class _Anchor(NamedTuple):
    """An anchored value, and what each alias of it adds to the file."""

    node: Node
    values: int
    characters: int
    depth: int


class _Builder:
    """Builds one file's tree from libyaml's events."""

    def __init__(self, source: Source, layer: str) -> None:
        self.source = source
        self.layer = layer
        self.repeats: list[Repeat] = []
        self.anchors: dict[str, _Anchor | None] = {}  # None until its value ends

    def build(self) -> Document:
        """Read every event. Each completed value is added to `top`, the innermost open mapping or list.

        This is one long loop because it runs for every scalar of every file, where calls would cost time.
        """
        source, layer = self.source, self.layer
        next_event: Any = yaml.CSafeLoader(source.text).get_event
        top = _Open(Node([], source, layer), None, (0, 0))  # holds the documents
        parents: list[_Open] = []
        values = characters = 0
        for event in iter(next_event, None):
            kind: Any = type(event)
            if kind is ScalarEvent:
                text = event.value
                characters += len(text)
                if event.style or event.tag:
                    value, text = self._value(event), None
                else:
                    try:
                        value = _scalar(text)
                    except _UNREADABLE:
                        raise self._bad_scalar(event) from None
                if top.key is _NO_KEY and top.is_map and event.anchor is None:
                    top.key, top.key_event = value, event
                    if len(parents) == 1 and self.layer == "recipe":
                        layer = value if _BLOCK.match(str(value)) else self.layer
                    continue
                value = text if value is _MERGE else value
                mark, end = event.start_mark, event.end_mark
                node = Node(value, source, layer, mark.line + 1, mark.column + 1, 0, 0, text, None, end)
                values += 1
                if event.anchor is not None:
                    self.anchors[event.anchor] = _Anchor(node, 1, len(event.value), 0)
            elif kind is MappingStartEvent or kind is SequenceStartEvent:
                is_map, mark = kind is MappingStartEvent, event.start_mark
                node = Node({} if is_map else [], source, layer, mark.line + 1, mark.column + 1)
                if event.tag and event.tag not in ("!", CORE_TAG + ("map" if is_map else "seq")):
                    raise self._bad_tag(event)
                if len(parents) >= limits.NESTING:
                    raise _too_deep(self._at(event.start_mark))
                if event.anchor is not None:
                    self.anchors[event.anchor] = None
                parents.append(top)
                top = _Open(node, event.anchor, (values, characters))
                values += 1
                continue
            elif kind is MappingEndEvent or kind is SequenceEndEvent:
                closed, top = top, parents.pop()
                node = self._close(closed, event, values, characters)
                if closed.depth >= top.depth:
                    top.depth = closed.depth + 1
            elif kind is AliasEvent:
                anchor = self._anchor(event)
                node = anchor.node.holding(anchor.node.value)
                values, characters = values + anchor.values, characters + anchor.characters
                top.depth = max(top.depth, anchor.depth + 1)
                if len(parents) + anchor.depth > limits.NESTING:
                    raise _too_deep(self._at(event.start_mark))
                if characters > limits.FILE_BYTES:
                    message = (
                        f"the file is larger than {limits.FILE_BYTES // 2**20} MB once its aliases expand"
                    )
                    raise failure("limit", message, self._at(event.start_mark))
            else:
                continue

            if values > limits.VALUES:
                message = f"the file holds more than {limits.VALUES:,} values once its aliases expand"
                raise failure("limit", message, self._at(event.start_mark))
            children = top.node.value
            if not top.is_map:
                children.append(node)
            elif top.key is _NO_KEY:
                if node.is_map or node.is_list:
                    fix = "put text that starts with { or [ in quotes; write an expression as ${{ ... }}"
                    raise failure("yaml", "a mapping or list is used as a key", node, fix=fix)
                top.key, top.key_event = node.value, event
            else:
                key, top.key = top.key, _NO_KEY
                key_start = top.key_event.start_mark
                node.key_line, node.key_column = key_start.line + 1, key_start.column + 1
                node.key_end_mark = top.key_event.end_mark
                if key is _MERGE:
                    top.merged = _merged(node, top.merged)
                    continue
                if key in children:
                    self.repeats.append(Repeat(key, children[key], node, len(parents) == 1))
                children[key] = node

        documents = top.node.items
        if len(documents) > 1:
            message = "the file holds a second YAML document, and srtctl reads only files with one"
            raise failure("yaml", message, documents[1], fix="delete the --- line above it")
        return Document(documents[0] if documents else Node(None, source, layer, 1, 1), self.repeats)

    def _value(self, event: Any) -> Any:
        """The value of a quoted or tagged scalar."""
        tag = event.tag
        if tag is None or tag == "!":
            if event.style:
                return event.value
            tag = None
        elif tag not in _SCALAR_TAGS:
            raise self._bad_tag(event)
        try:
            return _scalar(event.value, tag)
        except _UNREADABLE:
            raise self._bad_scalar(event) from None

    def _close(self, closed: _Open, event: Any, values: int, characters: int) -> Node:
        """Finish a mapping or list: set its end, apply its `<<` key, and record its anchor."""
        node = closed.node
        if event.end_mark.index > event.start_mark.index:  # a closing bracket
            node.end_mark = event.end_mark
        elif closed.is_map:
            first = next(iter(node.value.values()), None)
            node.end_mark = first and first.key_end_mark
        elif node.value[-1].line >= node.line:  # an alias has the position of its anchor
            node.end_mark = node.value[-1].end_mark
        if closed.merged:
            inherited: dict[Any, Node] = {}
            for other in closed.merged:
                inherited.update(other.value)
            node.value = inherited | node.value
        if closed.anchor is not None:
            size = (values - closed.before[0], characters - closed.before[1])
            self.anchors[closed.anchor] = _Anchor(node, *size, closed.depth)
        return node

    def _anchor(self, event: Any) -> _Anchor:
        at = self._at(event.start_mark)
        if event.anchor not in self.anchors:
            raise failure("yaml", f"no anchor &{event.anchor} is defined above this alias", at)
        target = self.anchors[event.anchor]
        if target is None:
            raise failure("yaml", f"the alias *{event.anchor} is recursive: it is inside its own anchor", at)
        return target

    def _at(self, mark: Any) -> Node:
        return Node(None, self.source, self.layer, mark.line + 1, mark.column + 1)

    def _bad_scalar(self, event: Any) -> CompileError:
        message = f"YAML takes {show(event.value, 40)} for a number, date or marker, and cannot read it"
        return failure("yaml", message, self._at(event.start_mark), fix="put it in quotes")

    def _bad_tag(self, event: Any) -> CompileError:
        message = f"the tag {event.tag.replace(CORE_TAG, '!!')} is not allowed: only plain data is"
        return failure("yaml", message, self._at(event.start_mark))
