"""A project's own records, under `refusals/`. A faulty one is reported, and the others still apply."""

from __future__ import annotations

from collections.abc import Iterator

from ...catalog.flags.table import Table, release_order
from ...compile.workspace import Workspace
from ...data.records import read_as
from ...files.read.layout import REFUSALS
from ...model.diagnostics import Diagnostic, collecting, fault, raise_errors, see, suggest
from ...model.engine import engines
from ...model.tree import Node, drop
from .example import refuses_example
from .expression import ConditionError
from .record import PLACEHOLDER, Record, RecordFields
from .store import all_shipped, vocabulary

RULE = "refusal-record"


class OwnRecords:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._places: dict[str, Node] = {}
        self.records: dict[str, Record] = {}
        self.ignored: set[str] = set()
        """The shipped records that do not hold for this project's images."""
        self.faults: list[Diagnostic] = []
        with collecting(self.faults):
            for path in workspace.files.names(REFUSALS, recursive=True):
                with collecting(self.faults):
                    self._read(path)

    def _read(self, path: str) -> None:
        document = self._workspace.reader.mapping(path, "refusals")
        if document is None:
            self.faults.append(Diagnostic(RULE, f"cannot read {path}: it links to no file", file=path))
            return
        root = document.root
        self.faults += [repeat.diagnostic("error") for repeat in document.repeats]
        heading = root
        for name in root.entries_at("refusals"):
            heading = drop(heading, ["refusals", name])
        raise_errors(self._workspace.checker.check("refusals", heading))
        engine = root.read("engine")
        if engine not in engines():
            raise_errors(
                [fault(RULE, f"there is no engine {engine}", root["engine"], fix=suggest(engine, engines()))]
            )
        for name, node in root.entries_at("ignore").items():
            if name not in all_shipped():
                message = f"infx ships no record {name}"
                fix = suggest(name, all_shipped())
                self.faults.append(fault(RULE, message, node, key=True, fix=fix, severity="warning"))
            self.ignored.add(name)
        for name, node in root.entries_at("refusals").items():
            with collecting(self.faults):
                self._add(str(name), engine, node, path)

    def _add(self, name: str, engine: str, node: Node, path: str) -> None:
        if name in self._places:
            related = [see("first", self._places[name])]
            raise_errors(
                [fault(RULE, f"there are two records named {name}", node, key=True, related=related)]
            )
        self._places[name] = node
        raise_errors(self._workspace.checker.check("refusals#/$defs/record", node))
        raise_errors([*_expression_faults(engine, node), *_range_faults(node)])
        record = Record(name, engine, read_as(RecordFields, node.plain, name), vocabulary(engine), path)
        raise_errors(list(_short_flags(record, self._workspace.catalog.releases(engine), node["when"])))
        if not refuses_example(record, self._workspace.catalog):
            fix = "compare the names in when with the example's; no comparison holds for an unstated flag"
            raise_errors([fault(RULE, f"{name} does not fire on its own example", node["example"], fix=fix)])
        self.records[name] = record


def _expression_faults(engine: str, record: Node) -> Iterator[Diagnostic]:
    expressions = [(node.value, node) for node in [*record.items_at("when"), record.get("at")] if node]
    expressions += [(text, record["reason"]) for text in PLACEHOLDER.findall(record["reason"].value)]
    for text, node in expressions:
        try:
            vocabulary(engine).parse(text)
        except ConditionError as error:
            yield fault(RULE, error.message, node, fix=error.fix)


def _short_flags(record: Record, tables: list[Table], when: Node) -> Iterator[Diagnostic]:
    """A condition on `--tp` would pass its example, and miss each recipe that writes `tp-size`."""
    for name in dict.fromkeys(
        setting.name.partition(".")[0] for setting in record.inputs if setting.kind == "flag"
    ):
        if any(name in table.flags for table in tables):
            continue
        meanings = (table.flag(name.replace("_", "-")) for table in reversed(tables))
        if full := next(filter(None, meanings), None):
            fix = f"write --{full}, which also stands for its aliases and prefixes"
            yield fault(RULE, f"--{name} is not the full name of a flag", when, fix=fix)


def _range_faults(record: Node) -> Iterator[Diagnostic]:
    first, after = record.read("releases", "from"), record.read("releases", "before")
    if first and after and release_order(first) >= release_order(after):
        fix = "before names the first release that no longer refuses"
        yield fault(RULE, f"no release is from {first} and before {after}", record["releases"], fix=fix)
