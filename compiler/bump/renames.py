"""Deciding where each renamed flag or variable is rewritten.

A key may be written in several layers of one job, and each of those sites may be shared with other jobs. A
site is renamed only if every job that has it wants the new name, or reads both names alike. Where one cannot
be, a bumped job gets the new name in its own base or variant, beside a null that hides the old one.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ..diagnostics import Diagnostic, fault, reaching, see
from ..job import Job
from ..model.image import same_image
from ..model.recipe import Role, is_passed
from ..model.tree import KeyPath, Node
from .places import Block, Sharing, Site
from .successors import changes_meaning, flag_successor, means_the_same, variable_successor


class Rename(NamedTuple):
    """Two keys, as a recipe spells them."""

    old: str
    new: str


@dataclass(eq=False)
class Use:
    """One job's use of a key that some job wants renamed."""

    job: Job
    parent: KeyPath
    """The mapping of flags or variables that holds the key."""
    nodes: dict[int, Node]
    """The key in each layer that has it, by the layer's index."""
    wants: bool
    accepts: bool
    """Whether the new name would mean the same to this job."""

    @property
    def sites(self) -> set[Site]:
        return set(map(Site.of, self.nodes.values()))


@dataclass
class RenamePlan:
    rename: Rename
    uses: list[Use]
    sites: set[Site] = field(default_factory=set)
    """The keys to rename where they stand."""
    additions: dict[tuple[str, KeyPath], Any] = field(default_factory=dict)
    """The values to write, by file and path."""
    left: list[Use] = field(default_factory=list)
    """The uses that want the new name and cannot be given it."""

    def leftovers(self, reason: str) -> Iterator[Diagnostic]:
        for use in self.left:
            message = f"{self.rename.old} should become {self.rename.new}, but {reason}"
            fix = f"write {self.rename.new} where only the bumped jobs get it"
            winner = use.nodes[max(use.nodes)]
            yield from reaching([fault("bump", message, winner, key=True, fix=fix)], use.job.point.id)


def plan_renames(sharing: Sharing, images: Mapping[Job, str]) -> list[RenamePlan]:
    """`images` has the image that each selected job is to run."""
    renames = {
        Rename(key, new)
        for job, image in images.items()
        for role, parent, key in _keys(job, sharing.blocks[job])
        if (new := _successor(job, role, parent, key, image))
    }
    uses: dict[Rename, list[Use]] = defaultdict(list)
    for job, blocks in sharing.blocks.items() if renames else ():
        readers: dict[tuple[KeyPath, str], list[Role]] = defaultdict(list)
        for role, parent, key in _keys(job, blocks):
            readers[parent, key].append(role)
        for (parent, key), roles in readers.items():
            for rename in (rename for rename in renames if rename.old == key):
                uses[rename].append(_use(job, blocks, roles, parent, rename, images.get(job)))
    return [_planned(rename, uses[rename], sharing) for rename in sorted(renames)]


def changed_meanings(images: Mapping[Job, str]) -> Iterator[Diagnostic]:
    """Flags that the new image would still take, but as the abbreviation of another."""
    for job, image in images.items():
        for role in job.recipe.roles.values():
            old, new = _images_of(job, role, image)
            for key, node in role.args.items():
                name, catalog = role.flag_name(key), job.workspace.catalog
                other = changes_meaning(catalog, role.engine.name, name, old, new)
                if (
                    other
                    and is_passed(node.value)
                    and not _successor(job, role, role.paths["args"], key, image)
                ):
                    message = f"{key} is no flag of {new}, which would read it as {other}"
                    related, fix = [see("image", job.image)], f"write {other} if that is meant, or delete it"
                    diagnostic = fault("bump", message, node, key=True, related=related, fix=fix)
                    yield from reaching([diagnostic], job.point.id)


def _keys(job: Job, blocks: list[Block]) -> Iterator[tuple[Role, KeyPath, str]]:
    """Each flag and variable that a role has in any layer, even one that a higher layer deletes."""
    for role in job.recipe.roles.values():
        for parent in (role.paths["args"], role.paths["env"], ("environment",)):
            keys = dict.fromkeys(key for block in blocks for key in block.tree.entries_at(*parent))
            yield from ((role, parent, key) for key in keys if isinstance(key, str))


def _images_of(job: Job, role: Role, image: str) -> tuple[str, str]:
    """The role's image before and after. One with another image than its job's keeps it."""
    old = job.image_of(role).value
    return old, image if follows_job(job, role) else old


def follows_job(job: Job, role: Role) -> bool:
    return role.container is None or same_image(role.container.value, job.image.value)


def _successor(job: Job, role: Role, parent: KeyPath, key: str, image: str) -> str | None:
    catalog, engine = job.workspace.catalog, role.engine.name
    old_image, new_image = _images_of(job, role, image)
    if parent != role.paths["args"]:
        return variable_successor(catalog, engine, key, new_image)
    if role.engine.passing.file:
        return None
    new = flag_successor(catalog, engine, role.flag_name(key), old_image, new_image)
    return new.replace("-", "_") if new and "_" in key and "-" not in key else new


def _use(
    job: Job, blocks: list[Block], roles: list[Role], parent: KeyPath, rename: Rename, image: str | None
) -> Use:
    def wants(role: Role) -> bool:
        return image is not None and _successor(job, role, parent, rename.old, image) == rename.new

    def accepts(role: Role) -> bool:
        is_flag = parent == role.paths["args"]
        if not is_flag and not rename.old.startswith(tuple(role.engine.builds.variables)):
            return True  # another engine's variable
        names = map(role.flag_name, rename) if is_flag else rename
        own_image = _images_of(job, role, image or job.image.value)[1]
        return means_the_same(job.workspace.catalog, role.engine.name, own_image, *names)

    layers = enumerate(block.tree.get(*parent, rename.old) for block in blocks)
    nodes = {index: node for index, node in layers if node}
    is_accepted = all(wants(role) or accepts(role) for role in roles)
    return Use(job, parent, nodes, wants=is_accepted and any(map(wants, roles)), accepts=is_accepted)


def _planned(rename: Rename, uses: list[Use], sharing: Sharing) -> RenamePlan:
    wanting = {(use.job, use.parent) for use in uses if use.wants}
    blocked = {site for use in uses for site in use.sites if not use.accepts or site.file in sharing.unjudged}

    def own_block(use: Use) -> Block | None:
        """The lowest block that can take the new name for this use, and reaches no job that must not."""
        for index, block in sharing.own_blocks(use.job, lambda job: (job, use.parent) in wanting):
            is_free = index not in use.nodes or Site.of(use.nodes[index]) not in blocked
            can_hide = (
                block.kind == "variant" or not rename.old.isupper()
            )  # elsewhere a variable cannot be null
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
            plan.left.append(use)
    while spread := [use for use in uses if use.sites & plan.sites and use.sites - blocked - plan.sites]:
        plan.sites.update(*(use.sites - blocked for use in spread))
    plan.sites |= set(_idle_sites(plan, sharing))
    return plan


def _additions(use: Use, block: Block, rename: Rename) -> dict[tuple[str, KeyPath], Any]:
    parent = (*block.path, *use.parent)
    additions: dict[tuple[str, KeyPath], Any] = {}
    if not block.tree.get(*use.parent, rename.old):  # otherwise renaming that key gives the new one
        value = use.nodes[max(use.nodes)].plain
        is_zipped = isinstance(value, list) and block.is_zip
        additions[block.file, (*parent, rename.new)] = [value] if is_zipped else value
    return additions | {(block.file, (*parent, rename.old)): None}


def _idle_sites(plan: RenamePlan, sharing: Sharing) -> Iterator[Site]:
    """The key in variants that no job takes, where it is renamed for every job of their file."""
    by_file: dict[str, list[Use]] = defaultdict(list)
    for use in plan.uses:
        by_file[use.job.composition.recipe.file].append(use)
    taken = {site for use in plan.uses for site in use.sites}
    for file, uses in by_file.items():
        if all(use.sites <= plan.sites for use in uses):
            for key, block in uses[0].job.composition.recipe.blocks.items():
                nodes = (block.get(*parent, plan.rename.old) for parent in {use.parent for use in uses})
                if not sharing.is_used(file, (key,)):
                    yield from {Site.of(node) for node in nodes if node} - taken
