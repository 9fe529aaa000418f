"""From what a user names, or what can be downloaded, to tables in the project's catalog folder."""

from __future__ import annotations

import os
import re
import sys
import tempfile
from pathlib import Path

from ...files.read.files import whole_file
from ...files.read.root import find_root
from ...model.diagnostics import failure
from ...model.image import parse_image
from ..flags.images import commit_of
from ..flags.programs import program_named
from ..flags.store import FOLDER
from ..flags.table import Table
from .extract import extract, extract_commit, extract_image
from .trees import run

_GIT_ADDRESS = re.compile(r"(?:https?|ssh|git|file)://.+|[\w.-]+@[\w.-]+:.+")
_WHEEL_PLATFORMS = ["manylinux1_x86_64", "manylinux2014_x86_64"]
_WHEEL_PLATFORMS += [f"manylinux_2_{glibc}_x86_64" for glibc in range(17, 43)]
"""Only a wheel's Python files are read, so the Linux one serves on any machine."""


def tables_of(
    source: str, commit: str = "", *, engine: str = "", image: str = "", release: str = ""
) -> list[Table]:
    """The tables of whatever `catalog add` is given."""
    path = Path(source)
    is_remote = _GIT_ADDRESS.fullmatch(source)
    is_repository = is_remote or any(os.access(path / name, os.R_OK) for name in (".git", "HEAD"))
    if not commit and is_repository:
        commit = commit_of(parse_image(image))
    if commit:
        return [extract_commit(source, commit, engine=engine, image=image, release=release)]
    if is_remote:
        fix = "give --commit, or an --image whose tag ends with the commit"
        raise failure("catalog", "which commit of the repository is meant?", whole_file(source), fix=fix)
    if path.suffix in (".sqsh", ".squashfs"):
        image = image or ("" if release else os.path.normpath(path.absolute()))
        return extract_image(path, engine=engine, image=image, release=release)
    return [extract(path, engine=engine, image=image, release=release)]


def published_table(engine: str, release: str) -> Table:
    """The table of a release's wheel, which pip downloads from its configured index.

    It takes wheels only, because pip would run an sdist's setup.py.
    """
    requirement = f"{program_named(engine).builds.package}=={release}"
    options = ["--quiet", "--no-deps", "--only-binary=:all:", "--python-version=3.12", "--no-input"]
    options += ["--disable-pip-version-check", *(f"--platform={platform}" for platform in _WHEEL_PLATFORMS)]
    with tempfile.TemporaryDirectory() as folder:
        # -P, so that a pip.py in the project is not what runs
        command = [sys.executable, "-P", "-m", "pip", "download", *options, "--dest", folder, requirement]
        run(command, requirement, program="pip")
        (wheel,) = Path(folder).glob("*.whl")
        return extract(wheel, engine=engine, release=release)


def project_folder(start: Path, folder: str = FOLDER) -> Path:
    """Where to write tables or records in the project that `start` is in. No link may lead outside it."""
    root = find_root(start)
    if not Path(os.path.realpath(root / folder)).is_relative_to(os.path.realpath(root)):
        raise failure("file", f"{folder} leads outside the project", whole_file(folder))
    return root / folder
