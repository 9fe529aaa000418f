"""Deciding where each renamed flag or variable is rewritten.

A key may be written in several layers of one job, and each of those sites may be shared with other jobs. A
site is renamed only if every job that has it wants the new name, or reads both names alike. Where one cannot
be, a bumped job gets the new name in its own base or variant, beside a null that hides the old one.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import Any

from ...catalog.flags.successors import changes_meaning
from ...compile.job import Job
from ...model.diagnostics import Diagnostic, fault, reaching, see
from ...model.recipe import is_passed
from ...model.tree import KeyPath, Node
from ...model.values import grouped
from .places import Block, KeySite, Sharing
from .readers import Consumer, Flags, Respelling, readers_of


@dataclass(eq=False)
class KeyUse:
    """One job's use of a key that some job wants renamed."""

    job: Job
    parent: KeyPath
    """The mapping of flags or variables that holds the key."""
    nodes: dict[int, Node]
    """The key in each layer that has it, by the layer's index."""
    wants: bool
    accepts: bool
    """Whether the new name would mean the same to this job."""
    clashes: bool = False
    """Whether the job should get the new name, but sets that too."""

    @cached_property
    def sites(self) -> set[KeySite]:
        return set(map(KeySite.of, self.nodes.values()))


@dataclass
class RenamePlan:
    rename: Respelling
    uses: list[KeyUse]
    sites: set[KeySite] = field(default_factory=set)
    """The keys to rename where they stand."""
    additions: dict[tuple[str, KeyPath], Any] = field(default_factory=dict)
    """The values to write, by file and path."""
    left: list[Diagnostic] = field(default_factory=list)
    """The uses that should get the new name and cannot be given it."""

    def leave(self, use: KeyUse, reason: str, fix: str = "") -> None:
        message = f"{self.rename.old} should become {self.rename.written}, but {reason}"
        fix = fix or f"write {self.rename.written} where only the bumped jobs get it"
        winner = use.nodes[max(use.nodes)]
        self.left += reaching([fault("bump", message, winner, key=True, fix=fix)], use.job.point.id)


def plan_renames(sharing: Sharing, images: Mapping[Job, str]) -> list[RenamePlan]:
    """`images` has the image that each selected job is to run."""
    renames = {
        rename
        for job, image in images.items()
        for (_, key), readers in _keys(job, sharing.blocks[job], image).items()
        for reader in readers
        if (rename := reader.rename_of(key))
    }
    uses: dict[Respelling, list[KeyUse]] = defaultdict(list)
    for job, blocks in sharing.blocks.items() if renames else ():
        keys = _keys(job, blocks, images.get(job, job.image.value), {rename.old for rename in renames})
        for (_, key), readers in keys.items():
            for rename in (rename for rename in renames if rename.old == key):
                uses[rename].append(_use(blocks, readers, rename, is_bumped=job in images))
    return [_planned(rename, uses[rename], sharing) for rename in sorted(renames)]


def changed_meanings(images: Mapping[Job, str]) -> Iterator[Diagnostic]:
    """Flags that the new image would still take, but as the abbreviation of another."""
    for job, image in images.items():
        for reader in (reader for reader in readers_of(job, image) if isinstance(reader, Flags)):
            for key, node in job.tree.entries_at(*reader.parent).items():
                other = changes_meaning(reader.move, reader.name(str(key)))
                if other and is_passed(node.value) and not reader.rename_of(key):
                    message = f"{key} is no flag of {image}, which would read it as {other}"
                    related, fix = [see("image", job.image)], f"write {other} if that is meant, or delete it"
                    diagnostic = fault("bump", message, node, key=True, related=related, fix=fix)
                    yield from reaching([diagnostic], job.point.id)


def _keys(
    job: Job, blocks: list[Block], image: str, among: set[str] | None = None
) -> dict[tuple[KeyPath, str], list[Consumer]]:
    """Each flag and variable in any layer, even one that a higher layer deletes, with what reads it."""
    readers: dict[tuple[KeyPath, str], list[Consumer]] = defaultdict(list)
    for reader in readers_of(job, image):
        for key in dict.fromkeys(key for block in blocks for key in block.tree.entries_at(*reader.parent)):
            if isinstance(key, str) and (among is None or key in among):
                readers[reader.parent, key].append(reader)
    return readers


def _use(blocks: list[Block], readers: list[Consumer], rename: Respelling, *, is_bumped: bool) -> KeyUse:
    """How one job stands to a rename: whether it wants the new name, could take it, or already sets it."""
    job, parent = readers[0].job, readers[0].parent
    layers = enumerate(block.tree.get(*parent, rename.old) for block in blocks)
    nodes = {index: node for index, node in layers if node}
    wanting = [reader for reader in readers if is_bumped and reader.rename_of(rename.old) == rename]

    if any(reader.has(rename.new) for reader in readers):
        if is_passed(job.tree.read(*parent, rename.old)):
            return KeyUse(job, parent, nodes, wants=False, accepts=False, clashes=bool(wanting))
        # As an earlier bump leaves a job: the new name, and a null that hides the old one in a lower layer.
        lower = {
            index: node for index, node in nodes.items() if not blocks[index].tree.get(*parent, rename.new)
        }
        return KeyUse(job, parent, lower, wants=False, accepts=True)

    accepts = all(_can_rewrite(node, rename) for node in nodes.values()) and all(
        reader in wanting or reader.reads_alike(rename) for reader in readers
    )
    return KeyUse(job, parent, nodes, wants=accepts and bool(wanting), accepts=accepts)


def _can_rewrite(node: Node, rename: Respelling) -> bool:
    """A switch becomes a value only where it is plainly on, or deleted."""
    return not rename.value or node.value is True or node.value is None


def _planned(rename: Respelling, uses: list[KeyUse], sharing: Sharing) -> RenamePlan:
    """Decide which sites to rename in place, and which jobs need the new name in a block of their own."""
    wanting = {(use.job, use.parent) for use in uses if use.wants}
    blocked = {
        site for use in uses for site in use.sites if not use.accepts or sharing.is_unjudged(site.file)
    }

    @cache
    def wants_in(parent: KeyPath) -> Callable[[Job], bool]:
        return lambda job: (job, parent) in wanting

    def own_block(use: KeyUse) -> Block | None:
        """The lowest block that can take the new name for this use, and reaches no job that must not."""
        for index, block in sharing.own_blocks(use.job, wants_in(use.parent)):
            is_free = index not in use.nodes or KeySite.of(use.nodes[index]) not in blocked
            # Only in a variant can a variable be null.
            can_hide = block.kind == "variant" or not rename.old.isupper()
            if index >= max(use.nodes) and is_free and can_hide:
                return block
        return None

    # A job that cannot have all its sites renamed, and has no block of its own, must have none renamed.
    while spread := [
        use
        for use in uses
        if use.sites & blocked and use.sites - blocked and not (use.wants and own_block(use))
    ]:
        blocked.update(*(use.sites for use in spread))

    plan = RenamePlan(rename, uses)
    for use in (use for use in uses if use.wants):
        plan.sites |= use.sites - blocked
        if use.sites & blocked and (block := own_block(use)):
            plan.additions |= _additions(use, block, rename)
        elif use.sites & blocked:
            plan.leave(use, "jobs whose image does not take that name share it")
    for use in (use for use in uses if use.clashes):
        plan.leave(use, f"the job also sets {rename.new}", "keep one of the two")
    while spread := [use for use in uses if use.sites & plan.sites and use.sites - blocked - plan.sites]:
        plan.sites.update(*(use.sites - blocked for use in spread))
    plan.sites |= set(_idle_sites(plan, sharing))
    return plan


def _additions(use: KeyUse, block: Block, rename: Respelling) -> dict[tuple[str, KeyPath], Any]:
    """The values that give a block the new name, and a null that hides the old name in lower layers."""
    parent = (*block.path, *use.parent)
    additions: dict[tuple[str, KeyPath], Any] = {}
    if not block.tree.get(*use.parent, rename.old):  # otherwise renaming that key gives the new one
        value = use.nodes[max(use.nodes)].plain
        value = rename.value if rename.value and value else value
        is_zipped = isinstance(value, list) and block.is_zip
        additions[block.file, (*parent, rename.new)] = [value] if is_zipped else value
    return additions | {(block.file, (*parent, rename.old)): None}


def _idle_sites(plan: RenamePlan, sharing: Sharing) -> Iterator[KeySite]:
    """The old name in variants that no job takes. It is renamed too, if it is for every job of the file."""
    taken = {site for use in plan.uses for site in use.sites}
    for file, uses in grouped(plan.uses, lambda use: use.job.composition.recipe.file).items():
        if all(use.sites <= plan.sites for use in uses):
            parents = {use.parent for use in uses}
            for key, block in uses[0].job.composition.recipe.blocks.items():
                nodes = (block.get(*parent, plan.rename.old) for parent in parents)
                has_new_name = any(block.get(*parent, plan.rename.new) for parent in parents)
                if not sharing.is_used(file, (key,)) and not has_new_name:
                    yield from {
                        KeySite.of(node) for node in nodes if node and _can_rewrite(node, plan.rename)
                    } - taken
