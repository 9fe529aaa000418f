"""Reading a project's edition from `infx.yaml`, and refusing additions that clash with what is built in."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from ...files.read.files import Reader, whole_file
from ...files.read.layout import SETTINGS, Layout
from ...files.read.schema import SchemaChecker, schema
from ...model import limits
from ...model.diagnostics import Diagnostic, failure, fault, raise_errors, see, suggest
from ...model.edition import Edition, editions, first_edition
from ...model.fields import FIELDS, variable_name
from ...model.recipe import ROLES
from ...model.tree import KeyPath, Node
from ...model.values import dotted, parse_path
from ...model.variables import RESERVED_NAMES
from ..compose.names import unknown_names
from ..load.recipes import FRAGMENTS
from .own_keys import EVERY_ROLE, removes
from .ownership import ENV, TABLE, owned_keys, paths_overlap

_KEYS = ("edition", "row-fields", "bind", "installers")
_OTHER_NAMES = {"concurrencies", "agentic", "search-space", "dram-utilization"}
_OTHER_NAMES |= {"id", "config-key", "env", "allocation"}
"""What expressions, scenarios and the matrix call things that are no field of a job."""


def read_edition(reader: Reader, checker: SchemaChecker, layout: Layout) -> Edition:
    """The project's edition, with the row fields, bound keys and installers that `infx.yaml` adds.

    Only those settings are checked here, so that a fault in another does not stop the masters from being
    read.
    """
    document = reader.load(SETTINGS, "settings")
    stated = document.root.entries if document else {}
    settings = whole_file(SETTINGS).holding({key: stated[key] for key in _KEYS if key in stated})
    for key, most in (("bind", limits.BIND_RULES), ("row-fields", limits.ROW_FIELDS)):
        if len(settings.items_at(key)) > most:
            raise failure("limit", f"{key} has more than {most} items", settings[key])
    if settings.entries:
        raise_errors(checker.check("settings", settings))
    edition = _stated(settings["edition"]) if settings.get("edition") else _marked(reader, layout)
    fields, bindings = settings.items_at("row-fields"), settings.items_at("bind")
    if not (fields or bindings or settings.get("installers")):
        return edition
    raise_errors([*_field_faults(fields), *_key_faults(bindings, edition)])
    names = list(dict.fromkeys(field.value for field in fields))
    edition = replace(edition, row_fields=names, bindings=bindings, installers=settings.get("installers"))
    raise_errors([each for rule in bindings for each in _value_faults(rule, edition)])
    return edition


def _stated(number: Node) -> Edition:
    if number.value not in editions():
        fix = f"this infx knows the editions {', '.join(map(str, editions()))}"
        raise failure("settings", f"there is no edition {number.value}", number, fix=fix)
    return editions()[number.value]


def _marked(reader: Reader, layout: Layout) -> Edition:
    """The edition that the project's shared fragments show: the latest that brought one of them in."""
    present, chosen = reader.files.names(layout.fragments), first_edition()
    for edition in editions().values():
        if edition.marked_by != chosen.marked_by and layout.fragment(edition.marked_by) in present:
            chosen = edition
    return chosen


def _field_faults(fields: list[Node]) -> Iterator[Diagnostic]:
    """Report each of the project's `row-fields` whose name, or whose variable's name, is already in use."""
    if not fields:
        return
    built_in_fields = _OTHER_NAMES | {field.name for field in FIELDS}
    for part in ("entry", "single-fixed", "single-agentic", "multi-fixed", "multi-agentic"):
        built_in_fields |= schema(f"master#/$defs/{part}")["properties"].keys()
    taken_variables = RESERVED_NAMES | {owned.path[-1] for owned in TABLE if owned.path[:-1] == ENV}
    for field in fields:
        if field.value in built_in_fields:
            yield fault("settings", f"{field.value} is a field that infx has already", field, fix="delete it")
        elif (name := variable_name(field.value)) in taken_variables:
            message = f"a job would get {field.value} as the variable {name}, which has another meaning"
            yield fault("settings", message, field, fix="choose another name")


def _value_faults(rule: Node, edition: Edition) -> Iterator[Diagnostic]:
    """Report a `bind` rule that does not say what to do, or that reads a name which no job has."""
    if ("value" in rule.entries) == ("remove" in rule.entries):
        yield fault("settings", "a bind rule has either a value or remove: true", rule["key"])
    elif not removes(rule):
        yield from unknown_names(rule["value"], edition)


def _key_faults(bindings: list[Node], edition: Edition) -> Iterator[Diagnostic]:
    """Report each `bind` key that is malformed, or that overlaps a built-in key or an earlier one."""
    earlier: dict[KeyPath, Node] = {}
    for key in (binding["key"] for binding in bindings):
        path = parse_path(key.value)
        if path is None or not all(isinstance(step, str) for step in path):
            message = "a bound key is a dotted path without list indexes, such as benchmark.env.DATASET"
            yield fault("settings", message, key)
        elif len(path) > limits.NESTING:
            yield fault("limit", f"a bound key is nested at most {limits.NESTING} deep", key)
        elif path[0] in ("schema", FRAGMENTS):
            yield fault("settings", f"{path[0]} decides how a recipe is read, so it cannot be bound", key)
        elif EVERY_ROLE in (path[:1] + path[2:] if path[0] == "roles" else path):
            yield fault("settings", "* stands only for a role's name, as in roles.*.env.DATASET", key)
        elif path[0] == "roles" and path[1:] and path[1] not in (EVERY_ROLE, *ROLES):
            yield fault("settings", f"no recipe has a role {path[1]}", key, fix=suggest(str(path[1]), ROLES))
        elif clash := next((owned for owned in owned_keys(edition) if owned.overlaps(path)), None):
            message = f"a project cannot bind {key.value}: {dotted(clash.path)} is a built-in key"
            yield fault("settings", message, key, fix="delete this binding")
        elif rivals := [
            rival for other, rival in earlier.items() if other != path and paths_overlap(other, path)
        ]:
            message = f"{key.value} overlaps {rivals[0].value}, so one rule would overwrite the other"
            fix = "bind each value under its own key"
            yield fault("settings", message, key, related=[see("other", rivals[0])], fix=fix)
        else:
            earlier.setdefault(path, key)
