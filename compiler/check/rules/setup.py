"""What a recipe asks the job to install, and the sizes in it that the row replaces."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import lru_cache

from ...compile.bind.installers import VARIABLES, callers
from ...compile.bind.ownership import binds_versions
from ...compile.bind.resources import role_sizes
from ...compile.job import Job
from ...compile.workspace import Workspace
from ...files.read.layout import INFERENCEX_CHECKOUT, Layout
from ...model.diagnostics import see, suggest
from ...model.point import RowPoint
from ...model.tree import KeyPath
from ...model.values import as_int, dotted, show
from ..rule import Finding, NotChecked, error, row_rule, warning

_SRTCTL_SCRIPTS = f"{INFERENCEX_CHECKOUT}/configs"


@row_rule(
    "setup-script",
    evals=True,
    reason="""A job stops if its setup_script is in neither the recipes' configs/ folder nor that of the
    srt-slurm checkout, or in the patches/ folder of either. A project with neither folder is not checked.
    With only one of them the script may be in the other, so this is then a warning.""",
    fix="correct the name, or add the script",
    example="""
    recipe: {setup_script: instal.sh}
    files:
      recipes/configs/install.sh: "pip install demo"
    """,
)
def setup_script(job: Job, row: RowPoint) -> Iterator[Finding]:
    script = job.tree.get("setup_script")
    if script is None or not script.value:
        return
    folders = job.workspace.shared(_scripts_by_folder)
    present = [folder for folder, names in folders.items() if names]
    known = {name for names in folders.values() for name in names}
    if present and script.value not in known:
        report = error if len(present) == len(folders) else warning
        message = f"there is no {script.value} in {' or '.join(present)}"
        yield report(message, script, fix=suggest(script.value, sorted(known)))


def script_folders(layout: Layout) -> tuple[str, str]:
    return f"{layout.multi_node}/configs", _SRTCTL_SCRIPTS


def _scripts_by_folder(workspace: Workspace) -> dict[str, dict[str, str]]:
    """The files of each folder of scripts, by the names through which a recipe can reach them."""
    folders = {}
    for folder in script_folders(workspace.layout):
        paths = workspace.files.names(folder, recursive=True, suffixes=("",))
        names = {path.removeprefix(f"{folder}/"): path for path in paths}
        folders[folder] = {name.removeprefix("patches/"): path for name, path in names.items()} | names
    return folders


@row_rule(
    "installer-version",
    evals=True,
    reason="""A script that reads ROUTER_VERSION or KV_OFFLOAD_BACKEND_VERSION gets it only if infx knows the
    script as an installer. Otherwise it stops, or installs another version than the result is credited to.
    It is a warning where the script has a default, or the row names no such component.""",
    fix="add the script under installers in infx.yaml",
    example="""
    entry: {router: {name: new-router, version: "1.2.3"}}
    recipe: {setup_script: new-router.sh}
    files:
      recipes/configs/new-router.sh: pip install "new-router==${ROUTER_VERSION}"
    """,
)
def installer_version(job: Job, row: RowPoint) -> Iterator[Finding]:
    if not job.setup_script and not job.tree.items_at("services"):
        return
    ours, theirs = job.workspace.shared(_scripts_by_folder).values()
    for script, path in (theirs | ours).items():
        for env_path, caller in callers(job.tree, script):
            try:
                text = (job.workspace.files.read(path) or b"").decode(errors="replace")
            except OSError:
                yield NotChecked(f"{path} cannot be read")
                continue
            for field, has_default in _versions_read(text).items():
                name, version = VARIABLES[field], row.fields.get(field, "version")
                if _is_given(name, env_path, job, row) or (has_default and not version):
                    continue
                report = error if version and not has_default else warning
                yield report(
                    f"{path} reads {name}, which the job does not set",
                    caller,
                    related=[see("row", version)] if version else [],
                    fix=_installer_fix(script, field, env_path, row),
                )


@lru_cache(maxsize=64)
def _versions_read(script: str) -> dict[str, bool]:
    """The components whose version a shell script takes from the job, and whether it can do without."""
    code, found = re.sub(r"(?m)(^|\s)#.*", "", script), {}
    for field, name in VARIABLES.items():
        use = rf"\$\{{?{name}\b"
        fallbacks = re.findall(rf"{use}(:?[-=+])?", code)
        sets_it_itself = re.search(rf"(?m)(^|[\s;]){name}=(?!.*{use})", code)
        if fallbacks and not sets_it_itself:
            found[field] = any(fallbacks) and not re.search(rf"{use}:?\?", code)
    return found


def _is_given(name: str, env_path: KeyPath, job: Job, row: RowPoint) -> bool:
    """Whether a script has the variable. A setup script runs in the workers, so their variables count."""
    places = [env_path]
    if env_path == ("environment",):
        places += [("frontend", "env"), *(role.paths["env"] for role in job.recipe.roles.values())]
    return name in row.settings or any(job.tree.get(*place, name) for place in places)


def _installer_fix(script: str, field: str, env_path: KeyPath, row: RowPoint) -> str:
    if not row.fields.get(field, "version"):
        return f"give the row a {field} with a name and a version"
    if binds_versions(row.edition):
        return (
            f"add to infx.yaml: installers: {{{script}: {{field: {field}, name: {row.read(field, 'name')}}}}}"
        )
    value = f"${{{{ point.{field.replace('-', '_')}.version }}}}"
    return f"set {dotted((*env_path, VARIABLES[field]))}: {value}"


@row_rule(
    "replaced-size",
    reason="""A row with gpus-per-worker gives each role its workers and gpus. A recipe that states other
    numbers was tuned for a shape that does not run.""",
    fix="delete the role's workers and gpus, or correct the row",
    example="""
    row: {worker: {num-worker: 2, gpus-per-worker: 8}, num-nodes: 2}
    recipe: {roles: {agg: {nodes: 2}}}
    """,
)
def replaced_size(job: Job, row: RowPoint) -> Iterator[Finding]:
    for name in role_sizes(row):
        for size in ("workers", "gpus"):
            from_row = job.recipe.roles[name].at(size)
            stated = from_row.replaced
            if stated and stated.value is not None and as_int(stated.value) != from_row.value:
                message = (
                    f"the {name} role's {size} is {show(stated.plain)}, but the row makes it {from_row.value}"
                )
                yield warning(message, stated, related=[see("row", from_row)])
