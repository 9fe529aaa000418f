"""Taking out of a whole recipe what the row, the lane and the telemetry fragment now give."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache, reduce
from itertools import pairwise

from yaml import YAMLError

from ...compile.bind.ownership import owned_for
from ...compile.bind.pins import recipe_pins
from ...compile.compose.evaluate import has_substitutions
from ...compile.compose.layers import NATIVE_CLIENTS
from ...compile.load.recipes import FRAGMENTS, RecipeFile
from ...compile.load.selectors import ZIP
from ...compile.resolve.expand import kind
from ...compile.srtctl.telemetry import power
from ...compile.workspace import Workspace
from ...files.read.layout import LANES, NATIVE
from ...files.read.parse import parse
from ...files.read.schema import allow_key
from ...files.write.edit import delete_keys
from ...files.write.outline import Place
from ...files.write.writer import text_of
from ...files.write.written import Written, as_written, fresh
from ...model.diagnostics import CompileError, did_you_mean
from ...model.edition import Edition
from ...model.point import DCGM_TELEMETRY, Kind
from ...model.recipe import Recipe
from ...model.tree import KeyPath, Node, drop, put
from ...model.values import grouped, same
from ..starter import standard_fragments
from .old import OldEntry, OldRow, Original

PROVIDER = ("telemetry", "provider")
JOIN_TIMEOUT = ("telemetry", "collector_join_timeout_seconds")
_LIKENESS_OF_A_SLIP = 0.75
_SPECIAL = re.compile(r"\$\{\{|@(?=dram\.|fabric\.)")
CLIENT = (("benchmark", "type"), ("benchmark", "command"))


def read(text: str) -> Written:
    return as_written(parse("", text.encode(), "").root)


def plain_text(root: Node) -> str:
    """A file's text without its byte-order mark, and with one kind of line ending."""
    return root.source.text.replace("\r\n", "\n")


def lane_fragments(entries: Iterable[OldEntry]) -> dict[str, str]:
    """The standard fragments, with the client and the telemetry that these recipes really use."""
    fragments = standard_fragments()
    commands: dict[str, Counter[str]] = {}
    measured: list[Original] = []
    for row in (row for entry in entries if entry.whole for row in entry.rows):
        for original in row.references["srt-recipe"].originals:
            command = original.view.tree.read("benchmark", "command")
            if original.view.client == "custom" and type(command) is str and not has_substitutions(command):
                commands.setdefault(NATIVE.fragment(LANES[kind(row.row)]), Counter())[command] += 1
            measured += [original] if original.measures_power and kind(row.row)[0] == "M" else []
    for path, counts in commands.items():
        fragments[path] = text_of(read(fragments[path]).put(CLIENT[1], Written(counts.most_common(1)[0][0])))
    if measured:
        fragments[NATIVE.fragment(DCGM_TELEMETRY)] = text_of(_literal(_common_telemetry(measured)))
    return fragments


def _common_telemetry(measured: list[Original]) -> Written:
    first, *others = (original.view.tree for original in measured)
    gone = {*refused_telemetry(first), *(owned.path for owned in owned_for("MF"))}
    common = fresh({"telemetry": {}})
    for path, leaf in fresh({"telemetry": first.read("telemetry")}).leaves():
        if not {path, path[:2]} & gone and all(same(other.read(*path), leaf.plain) for other in others):
            common = common.put(path, leaf)
    return common.under(["# For rows with `power: true`. infx switches it on and adds the exporter's port."])


def refused_telemetry(tree: Node) -> list[KeyPath]:
    """What srtctl now refuses: any provider, and a collector's timeout that is too short."""
    join, request = tree.read(*JOIN_TIMEOUT), tree.read("telemetry", "request_timeout_seconds", default=2)
    is_short = type(join) in (int, float) and type(request) in (int, float) and join <= 4 * request + 2
    return [PROVIDER, JOIN_TIMEOUT] if is_short else [PROVIDER]


def converted(
    recipe: RecipeFile,
    kinds: Collection[Kind],
    fragments: Mapping[str, Written],
    edition: Edition | None = None,
) -> str:
    """The text of a whole recipe as a fragment for these kinds of point. The default edition is 1."""
    # Comments and layout are costly to read, and matter only if the file has to be written anew.
    wanted = _as_fragment(fresh(recipe.root.plain), recipe, kinds, fragments, edition)
    return _by_deletion(recipe, wanted) or text_of(
        _as_fragment(as_written(recipe.root), recipe, kinds, fragments, edition)
    )


def _as_fragment(
    file: Written,
    recipe: RecipeFile,
    kinds: Collection[Kind],
    fragments: Mapping[str, Written],
    edition: Edition | None,
) -> Written:
    base: KeyPath = ("base",) if recipe.is_bundle else ()
    pins = {pin.path: None for point_kind in kinds for pin in recipe_pins(recipe, point_kind, edition)}
    pins_by_block = grouped(pins, lambda path: path[: len(base)])
    keeps_power, telemetry = _keeps_power(recipe, kinds), fragments[NATIVE.fragment(DCGM_TELEMETRY)]
    blocks = {}
    for block in (base, *((key,) for key in recipe.blocks)):
        paths = [path[len(block) :] for path in pins_by_block.get(block, ())]
        paths += _telemetry(recipe, block, telemetry) if keeps_power else [("telemetry",)]
        paths += _client(recipe, kinds, fragments) if block == base else []
        blocks[block] = reduce(_without, paths, file.entries[block[0]] if block else file)
    file = file.holding(file.entries | {key: blocks[key,] for (key,) in blocks}) if base else blocks[()]
    if _has_own_client(recipe, kinds):
        file = file.put((*base, *CLIENT[1]), Written(None, above=("# Not the lane's command.",)))
    for key in recipe.blocks:
        file = _keeping_length(file, recipe, key) if key.startswith(ZIP) else file
    return _literal(file)


def _literal(value: Written) -> Written:
    """srtctl took `${{` and `@dram.` as text, so each becomes an expression that gives that text."""
    if not has_substitutions(repr(value.plain)):
        return value
    if value.is_map:
        return value.holding({key: _literal(child) for key, child in value.entries.items()})
    if value.items:
        return value.holding([_literal(item) for item in value.items])
    return value.holding(_SPECIAL.sub(r"${{ '\g<0>' }}", value.value))


def _without(block: Written, path: KeyPath) -> Written:
    """A block without the key at `path`. If the path passes through a zip group's list, every item stays."""
    at = next((at for at, step in enumerate(path) if type(step) is int), None)
    if at is None or (axis := block.get(*path[:at])) is None:
        return block.drop(path, prune=path[0] != "identity")  # there the mapping asks for the value
    items = [item.drop(path[at + 1 :], prune=path[0] != "identity") for item in axis.items]
    return block.put(path[:at], axis.holding(items))


def _has_own_client(recipe: RecipeFile, kinds: Collection[Kind]) -> bool:
    """Whether its client takes no command, and would get the lane's."""
    shielded = NATIVE_CLIENTS if set(kinds) <= {"SF", "MF"} else ()
    is_own = recipe.base.read(*CLIENT[0], default="custom") not in ("custom", *shielded)
    return is_own and not recipe.base.get(*CLIENT[1])


def _client(recipe: RecipeFile, kinds: Collection[Kind], fragments: Mapping[str, Written]) -> list[KeyPath]:
    """The paths of the client's type and command, if the lanes' fragments give the same values."""
    if any(block.get(*CLIENT[0]) for block in recipe.blocks.values()):
        return []
    lanes = [fragments[NATIVE.fragment(LANES[point_kind])] for point_kind in kinds]
    given = all(_gives(lane, recipe.base, path) for lane in lanes for path in CLIENT)
    return list(CLIENT) if given else []


def _keeps_power(recipe: RecipeFile, kinds: Collection[Kind]) -> bool:
    if set(kinds) <= {"SF", "SA"}:  # no single-node row can ask for power
        return False
    variants = recipe.variants(None if recipe.blocks or not recipe.is_bundle else "base", recipe.root)
    is_on = any(Original(recipe, variant).measures_power for variant in variants)
    return is_on or bool(recipe.base.read("telemetry", "enabled"))


def _telemetry(recipe: RecipeFile, block: KeyPath, fragment: Written) -> list[KeyPath]:
    """The paths under `telemetry` to take out of one block: those that are refused, or now shared."""
    own = recipe.root.nearest(*block)
    paths = refused_telemetry(own)
    if own is recipe.base:
        paths += [path for path, _ in fragment.leaves() if _gives(fragment, own, path)]
    return paths


def _gives(fragment: Written, block: Node, path: KeyPath) -> bool:
    given, own = fragment.get(*path), block.get(*path)
    return given is not None and own is not None and same(given.plain, own.plain)


def _keeping_length(file: Written, recipe: RecipeFile, key: str) -> Written:
    """Keep a zip group's length. If only a deleted key's list gave it, a list of names now does."""
    count = sum(selector.startswith(f"{key}[") for selector in recipe.selectors)
    group = file.entries[key]
    if any(len(leaf.items) == count for _, leaf in group.leaves()):
        return file
    stem = f"{recipe.base.read('name', default='unnamed')}_{key.removeprefix(ZIP)}"
    own = group.entries.get("name", Written(None))
    names = own.plain * count if own.items else [f"{stem}_{index}" for index in range(count)]
    return file.put((key, "name"), replace(fresh(names), above=own.remarks))


def _by_deletion(recipe: RecipeFile, wanted: Written) -> str | None:
    """The recipe's own text with keys deleted, which keeps its layout.

    None if deleting does not give `wanted`, as when a key must be added or an anchor would be lost.
    """
    places = {*_missing(recipe.root, wanted)}
    places |= {(repeat.lost.key_line, repeat.lost.key_column) for repeat in recipe.document.repeats}
    with suppress(YAMLError, CompileError):
        text = _without_keys(recipe.root, places)
        text = re.sub(r"\n{3,}", "\n\n", text).strip("\n") + "\n"
        if same(parse("", text.encode(), "").root.plain, wanted.plain):
            return text
    return None


def _without_keys(root: Node, places: Collection[Place]) -> str:
    """A file's text without the keys at `places`.

    `delete_keys` is slow, so it is given only the top-level entries that lose something.
    """
    text = plain_text(root)
    lines = text.splitlines(keepends=True)
    starts = sorted({node.key_line for node in root.entries.values() if node.key_column == 1})
    if len(starts) < len(root.entries):  # in brackets, indented or merged
        return delete_keys(text, places)
    parts = []
    for start, end in pairwise([1, *starts[1:], len(lines) + 1]):
        part = "".join(lines[start - 1 : end - 1])
        if own := frozenset((line - start + 1, column) for line, column in places if start <= line < end):
            part = _part_without_keys(part, own)
        parts.append(part)
    return "".join(parts)


@lru_cache(maxsize=256)
def _part_without_keys(part: str, places: frozenset[Place]) -> str:
    """`delete_keys` for one top-level entry. A placeholder keeps an emptied part from becoming `{}`."""
    placeholder = "_: 0\n"
    return delete_keys(part.removesuffix("\n") + "\n" + placeholder, places).removesuffix(placeholder)


def _missing(node: Node, wanted: Written) -> Iterator[Place]:
    for key, child in node.entries.items():
        if key in wanted.entries:
            yield from _missing(child, wanted.entries[key])
        else:
            yield child.key_line, child.key_column


def unknown_keys(original: Original, workspace: Workspace) -> Iterator[tuple[str, Node, str]]:
    """The keys that a released srtctl does not know: as the settings spell each, where, and any near miss."""
    tree, checkout = original.view.tree, workspace.judge.checkout
    misfits = workspace.checker.misfits(f"recipe-v{original.view.schema}", tree)
    if misfits and checkout and checkout.setting and (published := checkout.validator("recipe")):
        refused = {misfit.path for misfit in published.misfits(tree)}  # the project's srtctl has the others
        misfits = [misfit for misfit in misfits if misfit.path in refused or original.view.schema == 1]
    for misfit in misfits:
        path = misfit.path
        is_kept = path != PROVIDER and (path[:1] != ("telemetry",) or original.measures_power)
        if misfit.is_unknown_key and is_kept and path != (FRAGMENTS,):
            fix = did_you_mean(path[-1], misfit.choices, cutoff=_LIKENESS_OF_A_SLIP)
            yield allow_key(path), misfit.node, fix


def refused_beside_telemetry(row: OldRow) -> Iterator[str]:
    """The keys of a row with power that only a patched srtctl takes beside telemetry, such as its client."""
    for reference in row.references.values() if row.original.measures_power else ():
        tree = drop(reference.originals[0].view.tree, ["observability"])
        tree = put(tree, ["telemetry"], tree.giving({"enabled": True, "dcgm_exporter": {}}))
        for path in (refusal.paths[0] for refusal in power(Recipe(tree))):
            if path[0] != "telemetry" and path != ("benchmark", "concurrencies"):
                yield allow_key(path)
