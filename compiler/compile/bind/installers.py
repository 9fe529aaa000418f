"""Giving an installer script the version of the component that the row names."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Literal, NamedTuple

from ...data import DataFile
from ...data.records import read_as
from ...model.diagnostics import Diagnostic, failure, fault, see
from ...model.point import RowPoint
from ...model.tree import KeyPath, Node
from .context import Binding, Placed

VARIABLES = {"router": "ROUTER_VERSION", "kv-offload-backend": "KV_OFFLOAD_BACKEND_VERSION"}
"""The variable that holds the version of each of the row's components."""


class Installer(NamedTuple):
    field: Literal["router", "kv-offload-backend"]
    name: str
    optional: bool = False


class Installers(NamedTuple):
    scripts: Mapping[str, Installer]
    pip_routers: Sequence[str]


_INSTALLERS = DataFile("installers", Installers)


def versions(field: str, binding: Binding) -> Iterator[Placed]:
    """Place the version of the row's component `field` wherever the recipe runs a script that installs it."""
    point = binding.point
    own = point.edition.installers.plain if point.edition.installers else {}
    own_scripts = {str(script): read_as(Installer, fields, script) for script, fields in own.items()}
    for script, installer in {**_INSTALLERS.content.scripts, **own_scripts}.items():
        if installer.field == field:
            for env_path, caller in callers(binding.recipe.tree, script):
                if version := _version(point, installer, caller, script):
                    yield (*env_path, VARIABLES[field]), version


def callers(recipe: Node, script: str) -> Iterator[tuple[KeyPath, Node]]:
    """Each line that runs the script, with the path of the variables that the script then has."""
    if recipe.read("setup_script") == script:
        yield ("environment",), recipe["setup_script"]
    for index, service in enumerate(recipe.items_at("services")):
        if f"/configs/{script}" in str(service.read("preamble", default="")):
            yield ("services", index, "env"), service["preamble"]


def _version(point: RowPoint, installer: Installer, caller: Node, subject: str) -> Node | None:
    """The row's version of what `installer` installs. The row must name it, unless it is optional."""
    field, name = installer.field, installer.name
    version = point.fields.get(field, "version")
    if version and point.read(field, "name") == name:
        return version
    if installer.optional:
        return None
    raise failure(
        "installer",
        f"{subject} installs {name}, so the row needs a {field} of that name with a version",
        caller,
        related=[see("row", point.fields.nearest(field))],
        fix=f'give the row {field}: {{name: {name}, version: "..."}}',
    )


def pip_faults(binding: Binding) -> Iterator[Diagnostic]:
    """Report a router that SETUP_PIP_PACKAGES installs at another version than the row's."""
    recipe, point = binding.recipe, binding.point
    role_paths = [role.paths["env"] for role in recipe.roles.values()]
    for env_path in [("environment",), ("frontend", "env"), *role_paths]:
        packages = recipe.tree.get(*env_path, "SETUP_PIP_PACKAGES")
        if packages is None:
            continue
        for word in str(packages.value).split():
            package = re.split(r"[^\w.-]", word)[0]
            router = re.sub(r"[-_.]+", "-", package).lower()
            if router in _INSTALLERS.content.pip_routers:
                version = _version(point, Installer("router", router), packages, "SETUP_PIP_PACKAGES")
                if version and word != f"{package}=={version.value}":
                    message = f"SETUP_PIP_PACKAGES installs {word}, but the row's router is {version.value}"
                    fix = f"write {package}==${{{{ point.router.version }}}}"
                    yield fault("installer", message, packages, related=[see("row", version)], fix=fix)
