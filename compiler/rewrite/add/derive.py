"""The entry and the row that describe what one job of a recipe runs."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from ...compile.compose.layers import NATIVE_CLIENTS
from ...compile.load.clusters import PREFIX
from ...compile.load.master_rules import is_on
from ...compile.plain.points import workload_of
from ...compile.workspace import Workspace
from ...data import DataFile
from ...files.read.layout import NATIVE
from ...model.cluster import Cluster, node_size, sole_cluster
from ...model.diagnostics import failure
from ...model.engine import engine_of
from ...model.point import AGENTIC, FIXED, Kind, RowPoint, kind_of, width
from ...model.recipe import Recipe, Role
from ...model.speculation import speculation
from ...model.topology.agree import server_mismatches
from ...model.topology.nodes import job_nodes
from ...model.topology.shape import role_shape, used_gpus
from ...model.tree import Node
from ...model.values import as_bool
from .aliases import HUB, IMAGES, MODELS, Aliases
from .given import Given
from .sources import RULE, SourceFile, SourceJob

TRANSFER = "kv-p2p-transfer"
_DEFAULT_SIZES = {"pp": 1, "dcp-size": 1, "pcp-size": 1}


class _Transfer(NamedTuple):
    at: Sequence[str]
    default: str = ""


class _Labels(NamedTuple):
    agentic_client: str
    own_draft_methods: Sequence[str]
    short_names: Mapping[str, str]
    transfers: Sequence[str]
    transfer_arguments: Mapping[str, _Transfer]


_LABELS = DataFile("labels", _Labels)


@dataclass(eq=False)
class NewRow:
    source: SourceFile
    job: SourceJob
    recipe: Recipe
    """The job as its engine reads it."""
    entry: dict[str, Any]
    """The fields that all rows of an entry share, but for its folder."""
    scenario: dict[str, Any]
    fields: dict[str, Any]
    """The row's own, but for its recipe."""
    staged: dict[tuple[str, str], str]
    """What the job's `srtslurm.yaml` must resolve, by table and name, for it to run the same files."""
    unresolved: dict[str, str]
    """Its aliases that no table has, by the field of the entry that is taken for each."""
    key: str = ""
    reference: str = ""
    """Its copy of the recipe, from the project's root, with any selector."""

    @property
    def scenario_type(self) -> str:
        return FIXED if "isl" in self.scenario else AGENTIC

    @property
    def kind(self) -> Kind:
        return kind_of(multinode=self.entry["multinode"], agentic=self.scenario_type == AGENTIC)

    @property
    def loads(self) -> list[tuple[int, ...]]:
        """The concurrencies of each job that the row gives."""
        levels = self.fields["conc-list"]
        return [tuple(levels)] if self.kind == "MF" else [(level,) for level in levels]


class Deriver:
    """`joined` is the entry that `--config-key` names, if it exists. It tells what a recipe does not."""

    def __init__(
        self, workspace: Workspace, runner: str, clusters: list[Cluster], given: Given, joined: Node | None
    ) -> None:
        self._workspace = workspace
        self._runner = runner
        self._clusters = clusters
        self._given = given
        self._joined = joined or workspace.settings.giving({})
        entries = workspace.masters.entries.values()
        self._prefixes = {str(entry.read("model")): entry.read("model-prefix") for entry in entries}

    def row(self, source: SourceFile, job: SourceJob) -> NewRow:
        tree, given, joined = job.tree, self._given, self._joined
        aliases = Aliases(source.srtslurm, self._clusters)
        model, image = aliases.model(Recipe(tree)), aliases.image(tree)
        precision = tree.read("model", "precision")
        _require_workers(Recipe(tree))
        with given.asking():
            path, container = tree["model"]["path"], tree["model"]["container"]
            checkpoint = f"{path.value} in {precision}"  # people use one alias for several precisions
            hub_name = given.name("model", model.name, path, joined.read("model"), checkpoint)
            fallback = joined.read("image") or image.file
            image_name = given.name("image", image.name, container, fallback, container.value)
            synonyms = self._workspace.catalog.synonyms(str(image_name or ""))
            recipe = Recipe(tree, node_size(self._clusters), synonyms)
            scenario, fields = self._workload(recipe)
            transfer = recipe.disaggregated and given.fact(
                TRANSFER, _transfer(recipe), recipe.working[0].at("args"), joined.read(TRANSFER)
            )

        prefix = joined.read("model-prefix") or self._prefixes.get(hub_name) or short_name(hub_name)
        cluster = sole_cluster(self._clusters)
        entry = {
            "image": image_name,
            "model": hub_name,
            "model-prefix": given.fact("model-prefix", None, tree, prefix),
            "precision": precision,
            "framework": self._framework(recipe),
            "runner": PREFIX + cluster.id if cluster and "isl" not in scenario else self._runner,
        }
        entry["multinode"] = not self._is_single_node(recipe, entry["framework"], fields["conc-list"])
        if transfer:
            entry |= {"disagg": True, TRANSFER: transfer}
        fields |= _speculation(recipe) | self._workers(recipe, multinode=entry["multinode"])

        staged = {(IMAGES, alias): target for alias, target in aliases.helper_images(tree).items()}
        if model.file:
            staged[MODELS, HUB + hub_name] = model.file
        if image.file and image.file != image_name:
            staged[IMAGES, image_name] = image.file
        return NewRow(source, job, recipe, entry, scenario, fields, staged, aliases.unresolved(tree))

    def _workload(self, recipe: Recipe) -> tuple[dict[str, Any], dict[str, Any]]:
        """The scenario's fields, and the row's that are about the load."""
        tree, given = recipe.tree, self._given
        at, stated = tree.nearest("benchmark"), workload_of(tree)
        if tree.get("benchmark", "type") and recipe.client not in ("custom", *NATIVE_CLIENTS):
            message = f"a row measures speed at a concurrency, and the {recipe.client} client does not"
            fix = "run it as a plain recipe; one that scores accuracy can be a row's eval-srt-recipe"
            raise failure(RULE, message, at["type"], fix=fix)
        if recipe.client in NATIVE_CLIENTS and None in recipe.concurrencies:
            raise failure(RULE, "a concurrency is not a whole number", at["concurrencies"])
        fields = {"conc-list": given.fact("conc", [node.value for node in stated.concurrencies], at)}
        is_agentic = _LABELS.content.agentic_client in str(tree.read("benchmark", "command"))
        if not is_agentic or stated.isl or given.has("isl"):
            lengths = {"isl": stated.isl, "osl": stated.osl}
            return {name: given.fact(name, node and node.value, at) for name, node in lengths.items()}, fields

        env = tree.read("benchmark", "env", default={})
        own = "none" if env.get("KV_OFFLOADING") == "none" else env.get("KV_OFFLOAD_BACKEND")
        backend = given.fact("kv-offload-backend", own, at)
        if backend == "none":
            return {}, fields | {"kv-offloading": "none"}
        fields |= {"kv-offloading": "dram", "kv-offload-backend": {"name": backend}}
        if self._workspace.edition.sizes_from_row:
            return {}, fields
        return {"dram-utilization": given.fact("dram-utilization", None, at)}, fields

    def _framework(self, recipe: Recipe) -> str:
        """The label of the engine as it is run: under Dynamo, disaggregated without it, or alone."""
        engine, own = recipe.generating_engine, str(self._joined.read("framework"))
        if (
            engine_of(own) in (engine, None)
            and ("dynamo" in own) == recipe.has_dynamo_workers
            and self._joined.value
        ):
            return own
        word = "dynamo" if recipe.has_dynamo_workers else "disagg" if recipe.disaggregated else ""
        labels = [label for label in engine.frameworks if word in label]
        return next(iter([*labels, *engine.frameworks]), engine.name)

    def _is_single_node(self, recipe: Recipe, framework: str, levels: list[int]) -> bool:
        """Whether a single-node row describes the job. Such a row has a job for each concurrency."""
        tree, joined = recipe.tree, self._joined
        env = tree.read("benchmark", "env", default={})
        is_usual = not recipe.has_dynamo_workers or "CONC" in env
        is_usual = not as_bool(env["IS_MULTINODE"]) if "IS_MULTINODE" in env else is_usual
        wants = not is_on(joined, "multinode") if joined.value else is_usual
        takes_one_level = recipe.client != "custom" or "CONC_LIST" not in env
        if not (wants and takes_one_level and job_nodes(recipe) == 1 and len(set(levels)) == len(levels)):
            return False
        if recipe.is_on("telemetry", "enabled") and not self._workspace.edition.power_by_default:
            return False
        labels = _DEFAULT_SIZES | self._sizes(recipe.working[0]) | {"framework": framework}
        row = RowPoint("", "", tree.giving(labels), "SF", edition=self._workspace.edition)
        return not any(server_mismatches(recipe, row))

    def _workers(self, recipe: Recipe, *, multinode: bool) -> dict[str, Any]:
        if not multinode:
            return self._sizes(recipe.working[0])
        fields: dict[str, Any] = {"power": True} if recipe.is_on("telemetry", "enabled") else {}
        for role in recipe.working:
            block = "worker" if role.name == "agg" else role.name
            fields[block] = {"num-worker": role.workers} | self._sizes(role)
        if "worker" in fields and not self._workspace.edition.sizes_from_row:
            fields["num-nodes"] = job_nodes(recipe)
        return fields

    def _sizes(self, role: Role) -> dict[str, Any]:
        shape = role_shape(role)
        sizes: dict[str, Any] = {"tp": shape.tp, "ep": shape.ep, "dp-attn": shape.dp_attention}
        pcp = role.size("pcp") if "pcp" in role.engine.parallelism.width else 1
        others = {"pp": shape.pp, "dcp-size": shape.dcp, "pcp-size": pcp}
        sizes |= {name: size for name, size in others.items() if size != _DEFAULT_SIZES[name]}
        # Replicas inside one worker have no field. Results are divided by the row's GPUs, so those must
        # count them: in gpus-per-worker, which InferenceX's first form lacks, or else in tp, as for vLLM.
        used, counted = used_gpus(role), width(_DEFAULT_SIZES | sizes)
        can_state_gpus = used == role.gpus and self._workspace.layout == NATIVE
        if self._workspace.edition.sizes_from_row or (used != counted and can_state_gpus):
            sizes["gpus-per-worker"] = role.gpus
        elif used and used % counted == 0:
            sizes["tp"] *= used // counted
        return sizes


def _require_workers(recipe: Recipe) -> None:
    if sorted(role.name for role in recipe.working) not in (["agg"], ["decode", "prefill"]):
        at = recipe.tree.get("roles") or recipe.tree.nearest("resources")
        raise failure(RULE, "a row needs agg workers, or both prefill and decode workers", at, key=True)


def _speculation(recipe: Recipe) -> dict[str, str]:
    spec = next(filter(None, map(speculation, reversed(recipe.working))), None)
    if spec is None:
        return {}
    is_own = not spec.draft_model or any(word in spec.method for word in _LABELS.content.own_draft_methods)
    return {"spec-decoding": "mtp" if is_own else "draft_model"}


def _transfer(recipe: Recipe) -> str | None:
    """The transport that the prefill workers' arguments name."""
    role, labels = recipe.roles["prefill"], _LABELS.content
    where = labels.transfer_arguments.get(role.engine.name)
    if where is None:
        return None
    argument = role.arg(where.at[0])
    stated = argument and argument.read(*where.at[1:]) if where.at[1:] else argument and argument.plain
    text = json.dumps(stated or role.option("connector") or where.default, default=str).lower()
    return next((name for name in labels.transfers if name in text), None)


def short_name(model: str) -> str:
    """A model's family, version and variant, as InferenceX writes them: `dsr1`, `qwen3.8next`, `gptoss`."""
    publisher, _, name = model.lower().rpartition("/")
    words = re.findall(r"[a-z0-9.]+", name)
    if words[:1] == [publisher] and "".join(words[1:2]).isalpha():
        words = words[1:]
    short = ""
    for word in words:
        is_size = re.fullmatch(r"[0-9.x]+[bm]", word)
        if short and (is_size or (re.search("[0-9]", short) and not word.isalpha())):
            break
        short += _LABELS.content.short_names.get(word, word)
    return short or "model"
