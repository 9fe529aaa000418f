"""What the user's `srtslurm.yaml` adds to a recipe: aliases and defaults."""

from __future__ import annotations

from dataclasses import replace

from ...files.read.files import whole_file
from ...files.read.layout import SRTSLURM
from ...model.diagnostics import CompileError, Diagnostic, collecting, errors_in
from ...model.recipe import schema_of
from ...model.tree import KeyPath, Node, put
from ..workspace import Workspace

_HUB = "hf:"
_DEFAULTS: dict[str, KeyPath] = {
    "default_account": ("slurm", "account"),
    "default_partition": ("slurm", "partition"),
    "default_time_limit": ("slurm", "time_limit"),
    "default_health_check": ("health_check",),
    "use_het_jobs": ("resources", "het_jobs"),
}
_SCHEMA_2_DEFAULTS: dict[str, KeyPath] = {
    "gpus_per_node": ("resources", "gpus_per_node"),
    "default_gpu_type": ("resources", "gpu_type"),
}


class UserSettings:
    """The file is optional. Without it, or if it cannot be read, there are no aliases and no defaults."""

    def __init__(self, workspace: Workspace) -> None:
        self.diagnostics: list[Diagnostic] = []
        self._names: dict[tuple[Node, Node | None], tuple[Node, Node]] = {}
        self._root = whole_file(SRTSLURM).giving({})
        with collecting(self.diagnostics):
            self._root = workspace.srtslurm or self._root
            if workspace.srtslurm_path != SRTSLURM and not workspace.has_file(workspace.srtslurm_path):
                message = f"there is no {workspace.srtslurm_path}, so no aliases or defaults apply"
                self.diagnostics.append(Diagnostic("file", message, "warning"))
        for fault in errors_in(_faults(workspace, self._root)):
            message = f"{fault.message}; srtctl ignores the whole file if it refuses one key"
            self.diagnostics.append(replace(fault, message=message, severity="warning"))
        self.files = [self._root.source.file] if self._root.value else []
        refused = {(fault.line, fault.column) for fault in self.diagnostics}
        self._usable = {
            key: node
            for key, node in self._root.entries.items()
            if node.value is not None and not any(_is_at(part, refused) for _, part in node.walk())
        }

    def with_defaults(self, tree: Node) -> Node:
        """The recipe as srtctl loads it, but for its aliases."""
        if not self._usable:
            return tree
        paths = _DEFAULTS | (_SCHEMA_2_DEFAULTS if schema_of(tree) == 2 else {})
        defaults = [(path, self._usable[key]) for key, path in paths.items() if key in self._usable]
        if directives := self._usable.get("default_sbatch_directives"):
            defaults += [(("sbatch_directives", key), node) for key, node in directives.entries.items()]
        for path, node in defaults:
            if tree.get(*path) is None and tree.nearest(*path).is_map:
                tree = put(tree, path, node)
        return tree

    def names(self, tree: Node) -> tuple[Node, Node]:
        """The recipe's model and image. The points of a sweep mostly share the blocks that give them."""
        blocks = (tree.get("model") or tree, tree.get("identity"))
        if blocks not in self._names:
            self._names[blocks] = self._model(tree), self._image(tree)
        return self._names[blocks]

    def _model(self, tree: Node) -> Node:
        """The model's Hub name, from its path, the path's alias or `identity`; failing that, its folder."""
        written = tree.nearest("model", "path")
        resolved = self._resolved("model_paths", written)
        for node in (resolved, written):
            if str(node.value).startswith(_HUB):
                return node.giving(node.value.removeprefix(_HUB))
        return _text_at(tree, "identity", "model", "repo") or resolved

    def _image(self, tree: Node) -> Node:
        """The image's name, from the container, its alias or `identity`; failing that, its file."""
        written = tree.nearest("model", "container")
        resolved = self._resolved("containers", written)
        for node in (resolved, written):
            if ":" in str(node.value) and not str(node.value).startswith(("/", "./")):
                return node
        return _text_at(tree, "identity", "container", "image") or resolved

    def _resolved(self, table: str, written: Node) -> Node:
        is_text = type(written.value) is str
        return (_text_at(self._root, table, written.value) if is_text else None) or written


def _faults(workspace: Workspace, root: Node) -> list[Diagnostic]:
    try:
        return workspace.judge.cluster_file(root).faults if root.value else []
    except CompileError:  # a fault of the settings or the checkout, which every job reports
        return workspace.checker.check("srtslurm-v2", root)


def _is_at(node: Node, positions: set[tuple[int, int]]) -> bool:
    return (node.line, node.column) in positions or (node.key_line, node.key_column) in positions


def _text_at(tree: Node, *path: str) -> Node | None:
    node = tree.get(*path)
    return node if node and node.value and type(node.value) is str else None
