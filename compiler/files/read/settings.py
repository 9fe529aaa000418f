"""`infx.yaml`, the project's optional settings."""

from ...model.diagnostics import raise_errors
from ...model.tree import Node
from .files import Reader, whole_file
from .layout import SETTINGS
from .schema import SchemaChecker


def load_settings(reader: Reader, checker: SchemaChecker) -> Node:
    """The checked settings; an empty mapping if the file is absent or holds only comments."""
    document = reader.load(SETTINGS, "settings")
    if document is None or document.root.value is None:
        return whole_file(SETTINGS).giving({})
    raise_errors(checker.check("settings", document.root))
    return document.root
