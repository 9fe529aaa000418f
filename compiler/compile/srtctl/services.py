"""Load checks on services, and on the Mooncake master in either layout."""

from ...model.diagnostics import series, suggest
from ...model.engine import engines_with
from ...model.recipe import Recipe, Role
from ...model.tree import KeyPath, Node
from .refusal import CLIENT, LoadRefusal, Refusals
from .tables import SRTCTL

_OLDER_MASTER = ("backend", "mooncake_kv_store")


def _enabled(recipe: Recipe, *types: str) -> dict[KeyPath, Node]:
    """The enabled services by path; only those of `types`, if any are given."""
    return {
        ("services", index): service
        for index, service in enumerate(recipe.tree.items_at("services"))
        if recipe.is_on("services", index, "enabled", default=True) and (not types or _type(service) in types)
    }


def _type(service: Node) -> str:
    return str(service.read("type", default="generic"))


def declarations(recipe: Recipe) -> Refusals:
    named: dict[str, KeyPath] = {}
    for index, service in enumerate(recipe.tree.items_at("services")):
        name, path = service.read("name"), ("services", index, "name")
        if named.setdefault(name, path) != path:
            yield LoadRefusal(f"two services are named {name}", path, named[name], fix="rename one")
    if not named:
        return
    for at, service in _enabled(recipe).items():
        yield from _keys(recipe, at, service)
        yield from _placement(recipe, at, service)
        yield from _limits_of_type(at, service)
    yield from _discovery(recipe)
    yield from _mooncake_services(recipe)


def _keys(recipe: Recipe, at: KeyPath, service: Node) -> Refusals:
    kind, name = _type(service), service.read("name")
    if kind == "generic" and not service.read("command"):
        yield LoadRefusal(
            f"the generic service {name} has no command", at, fix="add command, or set its type"
        )
    known = SRTCTL.content.service_options.get(kind)
    for key in service.entries_at("options"):
        if known is not None and key not in known:
            fix = suggest(key, known) or "delete it"
            yield LoadRefusal(
                f"a {kind} service has no option {key}", (*at, "options", key), fix=fix, may_be_new=True
            )
    if (readiness := service.read("readiness")) is not None:
        probes = [key for key in ("port", "tcp", "http", "log", "file") if readiness.get(key) is not None]
        if len(probes) != 1:
            message = f"readiness needs exactly one of port, tcp, http, log and file, but has {len(probes)}"
            yield LoadRefusal(message, (*at, "readiness"), fix="keep one probe, or delete readiness")
    if recipe.is_on(*at, "terminal") and recipe.client != "manual":
        message = f"a terminal service needs benchmark type manual, not {recipe.client}"
        yield LoadRefusal(message, (*at, "terminal"), CLIENT, fix="delete terminal")


def _placement(recipe: Recipe, at: KeyPath, service: Node) -> Refusals:
    kind, node = _type(service), (*at, "placement", "node")
    infrastructure = SRTCTL.content.infrastructure_services
    if kind not in infrastructure:
        only = f"is only for {series(infrastructure, 'or')} services, not {kind}"
        if service.read("placement", "node") == "dedicated":
            yield LoadRefusal(f"a dedicated node {only}", node, fix="give it nodes, with placement workers")
        if service.read("external") is not None:
            yield LoadRefusal(f"external {only}", (*at, "external"), fix="delete it")
    # A typed service with no placement takes its type's own, which is not known here.
    placed = kind == "generic" or service.read("placement") is not None
    if service.read("nodes") and placed and service.read("placement", "node") != "workers":
        message = "a service that owns nodes must be placed on workers"
        yield LoadRefusal(message, (*at, "nodes"), node, fix="set placement: {node: workers}")
    pools = [each.read("name") for each in recipe.services if each.read("nodes")]
    if (pool := service.read("placement", "pool")) is not None and pool not in pools:
        fix = suggest(pool, pools) or "give that service nodes"
        yield LoadRefusal(f"no service named {pool} owns nodes", (*at, "placement", "pool"), fix=fix)


def _limits_of_type(at: KeyPath, service: Node) -> Refusals:
    kind, named = _type(service), (*at, "type")
    limits = SRTCTL.content.service_limits.get(kind)
    if limits is None:
        return
    if service.read("placement", "node") not in (None, limits.node):
        message = f"the {kind} service must run on {limits.node}"
        yield LoadRefusal(message, (*at, "placement", "node"), named, fix="delete its placement")
    if service.read("start") not in (None, *limits.starts):
        message = f"the {kind} service must start as {series(limits.starts, 'or')}"
        yield LoadRefusal(message, (*at, "start"), named, fix="delete start")
    for key in filter(service.read, limits.without):
        yield LoadRefusal(f"the {kind} service takes no {key}", (*at, key), named, fix="delete it")


def _discovery(recipe: Recipe) -> Refusals:
    sides = {
        service.read("placement", "node") == "dedicated": at
        for at, service in _enabled(recipe, "etcd", "nats").items()
        if service.read("external") is None
    }
    if len(sides) > 1:
        message = "etcd and nats share a node, but only one of them is dedicated"
        yield LoadRefusal(message, (*sides[True], "placement", "node"), sides[False], fix="place both alike")


def _mooncake_services(recipe: Recipe) -> Refusals:
    masters = list(_enabled(recipe, "mooncake-master"))
    if len(masters) > 1:
        yield LoadRefusal("a job can have only one mooncake-master", *reversed(masters), fix="keep one")
    if not masters:
        for at in _enabled(recipe, "mooncake-store"):
            yield LoadRefusal(
                "a mooncake-store needs a master", at, fix="add a service of type mooncake-master"
            )


def mooncake_master(recipe: Recipe) -> KeyPath | None:
    if recipe.schema == 1:
        return None if recipe.tree.read(*_OLDER_MASTER) is None else _OLDER_MASTER
    return next(iter(_enabled(recipe, "mooncake-master")), None)


def mooncake_store_config(recipe: Recipe) -> Refusals:
    path = (*_OLDER_MASTER, "store_config")
    if (
        not recipe.engine.has("store-config")
        and recipe.engine.srtctl.mooncake_transfer
        and recipe.tree.get(*path)
    ):
        owner = series(engines_with("store-config"), "or")
        message = f"mooncake_kv_store.store_config belongs to {owner}, but the engine is {recipe.engine}"
        yield LoadRefusal(message, path, ("backend", "type"), fix="delete it")


def mooncake_transfer(recipe: Recipe) -> Refusals:
    master = mooncake_master(recipe)
    flag = recipe.engine.srtctl.mooncake_transfer
    if not (master and flag and recipe.disaggregated and recipe.shares_engine):
        return
    if not any(_names_mooncake(role, flag) for role in recipe.roles.values()):
        yield LoadRefusal(
            "there is a Mooncake master, but neither prefill nor decode transfers through Mooncake",
            master,
            *(role.arg_path(flag) for role in recipe.roles.values()),
            fix=f"name Mooncake in the roles' {flag}, or delete the master",
        )


def _names_mooncake(role: Role, flag: str) -> bool:
    node = role.arg(flag)
    if node is None:
        return False
    is_json = flag.endswith("-config")
    return "mooncake" in str(node.plain).lower() if is_json else node.value == "mooncake"
