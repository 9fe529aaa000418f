"""The output folder of `generate`: a file for each point, and `manifest.json`."""

from __future__ import annotations

import json
import os
import shutil
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from ..compiled import Compiled
from ..diagnostics import CompileError, failure
from .atomic import replacing_folder

MANIFEST = "manifest.json"
MANIFEST_VERSION = 1


def file_of(point_id: str) -> str:
    return f"{point_id}.yaml"


def manifest_record(compiled: Compiled) -> dict[str, Any]:
    point = compiled.point
    return {
        "id": point.id,
        "file": file_of(point.id),
        "config-key": point.config_key,
        "variant": compiled.composition.variant.name,
        "cluster": compiled.cluster and compiled.cluster.id,
        "matrix": point.fields.plain,
        "fingerprint": compiled.fingerprint,
    }


def folder_contents(recipes: Iterable[tuple[Compiled, str]]) -> dict[str, str]:
    """Each file of the output folder, from the compiled points and their text."""
    contents, records = {}, []
    for compiled, text in recipes:
        contents[file_of(compiled.point.id)] = text
        records.append(manifest_record(compiled))
    return contents | {
        MANIFEST: json.dumps({"version": MANIFEST_VERSION, "recipes": records}, indent=2) + "\n"
    }


def read_manifest(folder: Path) -> list[dict[str, Any]] | None:
    """The records of a folder that `generate` wrote, or None for any other folder."""
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
        records: list[dict[str, Any]] = manifest["recipes"]
        if manifest["version"] == MANIFEST_VERSION and all(
            each["file"] == file_of(each["id"]) for each in records
        ):
            return records
    except (OSError, ValueError, LookupError, TypeError, RecursionError):
        pass
    return None


def not_generated(folder: Path) -> CompileError:
    if os.path.lexists(folder / MANIFEST):
        message = (
            f"{folder / MANIFEST} is damaged, or is not from this release of infx generate or an earlier one"
        )
        return failure(
            "output", message, fix="after a merge conflict, restore either side's copy and run infx generate"
        )
    message = f"{folder} has no {MANIFEST}, so infx generate did not write it"
    return failure("output", message, fix="generate into a new or empty folder")


def write_folder(folder: Path, contents: Mapping[str, str]) -> None:
    """Replace what an earlier `generate` wrote in `folder`, and keep anything else that is there."""
    folder = Path(os.path.realpath(folder))
    with replacing_folder(folder) as draft:
        added = _added_by_others(folder)
        if clash := next((name for name in added if name in contents), None):
            message = f"{folder / clash} was not written by infx, and a recipe now needs its name"
            raise failure("output", message, fix="move it away")
        write_files(draft, contents)
        for name in added:
            (draft / name).parent.mkdir(parents=True, exist_ok=True)
            if (folder / name).is_dir() and not (folder / name).is_symlink():
                (draft / name).mkdir(exist_ok=True)
            else:
                os.link(folder / name, draft / name, follow_symlinks=False)
        for part in {parent for name in added for parent in (Path(name), *Path(name).parents)}:
            if (folder / part).is_dir() and not (folder / part).is_symlink():
                shutil.copymode(folder / part, draft / part)


def write_files(folder: Path, contents: Mapping[str, str]) -> None:
    """Write new files into a folder that nobody else is using yet."""
    for parent in {name.rpartition("/")[0] for name in contents}:
        (folder / parent).mkdir(parents=True, exist_ok=True)
    for name, text in contents.items():
        with open(f"{folder}/{name}", "xb") as stream:  # noqa: PTH123 - a Path a file costs more than the write
            stream.write(text.encode())


def _added_by_others(folder: Path) -> list[str]:
    """The files, links and empty folders in `folder` that its manifest does not list."""
    if not folder.exists():
        return []
    if not folder.is_dir():
        raise failure("output", f"{folder} is a file, not a folder")
    if Path.cwd().is_relative_to(folder):
        fix = "run infx from outside it, or name a subfolder"
        raise failure(
            "output", f"{folder} is replaced as a whole, and it holds the working directory", fix=fix
        )
    records = read_manifest(folder)
    if records is None and any(folder.iterdir()):
        raise not_generated(folder)
    ours = {MANIFEST, *(record["file"] for record in records or ())}
    ours |= {name.rpartition("/")[0] for name in ours} | {""}
    added = []
    for parent, folders, files in os.walk(folder, onerror=_raise):
        prefix = f"{parent}/".removeprefix(f"{folder}/")
        added += [prefix + name for name in folders if Path(parent, name).is_symlink()]
        names = [prefix + name for name in files] if files or folders else [prefix.removesuffix("/")]
        added += [name for name in names if name not in ours]
    return added


def _raise(error: OSError) -> None:
    raise error
