"""Where a job's values are written, and which of those places only some jobs share."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from ...compile.graph import Vertex
from ...compile.job import Job
from ...compile.load.selectors import ZIP
from ...model.tree import KeyPath, Node


class Block(NamedTuple):
    """One layer of a job as its file has it. A zip group is one block, with its lists whole."""

    file: str
    path: KeyPath
    """Where it starts in the file."""
    tree: Node
    kind: str
    """`fragment`, `recipe` or `variant`."""

    @property
    def name(self) -> tuple[str, KeyPath]:
        return self.file, self.path

    @property
    def is_zip(self) -> bool:
        return self.kind == "variant" and self.path[0].startswith(ZIP)


class KeySite(NamedTuple):
    """A key in a file. Anchors and merge keys can bring one site into many blocks."""

    file: str
    line: int
    column: int

    @classmethod
    def of(cls, node: Node) -> KeySite:
        return cls(node.source.file, node.key_line, node.key_column)


def blocks_of(job: Job) -> list[Block]:
    """The job's layers, lowest first."""
    return [_block(job, *layer) for layer in job.composition.layers]


def _block(job: Job, vertex: Vertex, tree: Node) -> Block:
    recipe, variant = job.composition.recipe, job.composition.variant
    if vertex.kind == "variant":
        return Block(recipe.file, (variant.key,), recipe.blocks[variant.key], vertex.kind)
    is_base = vertex.kind == "recipe" and recipe.is_bundle
    return Block(vertex.file, ("base",) if is_base else (), tree, vertex.kind)


class Sharing:
    """Which jobs lie over each block."""

    def __init__(self, jobs: Iterable[Job], is_unjudged: Callable[[str], bool] = lambda _: False) -> None:
        self.is_unjudged = is_unjudged
        """Whether something that does not compile may read a file. No edit to it can be proved."""
        self._agreements: dict[tuple[tuple[str, KeyPath], Callable[[Job], bool]], bool] = {}
        self._users: dict[tuple[str, KeyPath], list[Job]] = defaultdict(list)
        self.blocks = {job: blocks_of(job) for job in jobs}
        for job, blocks in self.blocks.items():
            for block in blocks:
                self._users[block.name].append(job)

    def is_used(self, file: str, path: KeyPath) -> bool:
        return (file, path) in self._users

    def own_blocks(self, job: Job, agrees: Callable[[Job], bool]) -> Iterator[tuple[int, Block]]:
        """The job's base and variant, by their index in its layers, where every job over them `agrees`.

        Thousands of jobs may lie over one block, so each `agrees` is put to them only once.
        """
        for index, block in enumerate(self.blocks[job]):
            if block.kind != "fragment" and not self.is_unjudged(block.file):
                if (block.name, agrees) not in self._agreements:
                    self._agreements[block.name, agrees] = all(map(agrees, self._users[block.name]))
                if self._agreements[block.name, agrees]:
                    yield index, block
