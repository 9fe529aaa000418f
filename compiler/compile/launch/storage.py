"""Where a job finds its checkpoint, and what it mounts."""

from __future__ import annotations

from posixpath import expanduser, join

from ...model.cluster import matching
from ...model.diagnostics import failure, suggest
from ...model.tree import Node
from ...model.variables import SINGLE_NODE_HUB_CACHE
from .facts import WORKSPACE
from .site import Site
from .time_limits import single_node_rule

_HUB_CACHE = "hf-hub-cache"


def model_paths(site: Site) -> dict[str, str]:
    """The aliases that the cluster spells out, and the row's model."""
    own: dict[str, str] = site.srt.read("extra", "model_paths", default={})
    hub_id = f"hf:{site.point.read('model')}"
    if site.point.multinode and (stated := site.setting("MODEL_PATH")):
        return own | {hub_id: stated.value}
    return own if hub_id in own else own | _served(site, hub_id)


def _served(site: Site, hub_id: str) -> dict[str, str]:
    point = site.point
    wants_staged = point.multinode or site.srt.read("single-node-models") == "staged"
    if wants_staged and (path := _checkpoint(site)):
        return {hub_id: path}
    return {} if point.multinode else {hub_id: hub_id}


def _checkpoint(site: Site) -> str | None:
    record, model = site.cluster.record, site.point.fields["model"]
    entries = record.entries_at("models", "entries")
    if rule := next(matching(record.items_at("checkpoints"), site.point), None):
        name = rule["entry"].value
        if name is None:
            return None
        if name not in entries:
            raise failure(
                "cluster", f"models.entries has no {name}", rule["entry"], fix=suggest(name, entries)
            )
        staged = [entries[name]]
    else:
        name = model.value.rpartition("/")[2]
        staged = [entry for key, entry in entries.items() if key.partition("@")[0] == name]
    if not staged:
        message = f"cluster {site.cluster.id} stages no checkpoint {name}, so the job serves hf:{model.value}"
        site.warn(message, model, f"add {name} under models.entries in {site.cluster.sources[0]}")
        return None
    entry = next((copy for copy in staged if _is_node_local(site, copy["root"])), staged[0])
    return join(site.volume_path(entry.read("root"), entry["root"]), str(entry.read("dir")))


def _is_node_local(site: Site, volume: Node) -> bool:
    return bool(site.cluster.volume(volume.value, volume).read("visibility") == "node-local")


def mounts(site: Site) -> dict[str, str]:
    """Host path to container path."""
    point, srt = site.point, site.srt
    wanted = [(site.volume_path(name, target), target) for name, target in site.cluster.mounts(point)]
    own = len(srt.entries_at("volume-mounts"))
    wanted[own:own] = [
        *((expanduser(host), target) for host, target in srt.entries_at("mounts").items()),
        *((str(site.root / path), target) for path, target in srt.entries_at("workspace-mounts").items()),
    ]
    if not point.multinode:
        wanted += _hub_cache(site)
    elif any(role.engine.mounts_workspace for role in site.recipe.roles.values()):
        wanted.append((str(site.root), point.fields["framework"].giving(WORKSPACE)))

    targets: dict[str, str] = {}
    for host, target in wanted:
        # A mapping has each host path once; a trailing slash lets it have a second target.
        free = [
            key for key in (host, f"{host.rstrip('/')}/") if targets.get(key, target.value) == target.value
        ]
        if not free:
            raise failure("cluster", f"{host} is mounted at more than two places", target)
        targets[free[0]] = target.value
    return targets


def _hub_cache(site: Site) -> list[tuple[str, Node]]:
    volume = single_node_rule(site.point, site.cluster, "hub-cache-volume")
    if volume is None and not site.slurm.get("volumes", _HUB_CACHE):
        message = f"cluster {site.cluster.id} has no volume {_HUB_CACHE}, so the job has no Hub cache"
        site.warn(message, site.slurm.nearest("volumes"))
        return []
    volume = volume or site.slurm["volumes"][_HUB_CACHE].giving(_HUB_CACHE)
    return [(site.volume_path(volume.value, volume), volume.giving(SINGLE_NODE_HUB_CACHE))]
