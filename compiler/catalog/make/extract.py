"""From the source of an engine or a frontend to its table."""

from __future__ import annotations

import re
from collections.abc import Iterable
from pathlib import Path

from ...files.read.files import whole_file
from ...model.diagnostics import failure
from ...model.image import normalise
from ..flags.programs import program_named
from ..flags.table import PRERELEASE, Table, release_pattern
from .archive import Budget, Member, read_archive, reading
from .readers import READERS
from .readers.syntax import Package
from .trees import SourceFolder, SquashedImage, Tree, commit_in

MENTIONS = 200_000
_FIRST_TRUE_DATE = "2023"
"""Reproducible builds stamp their files with a fixed date, older than any engine."""
_STATED_VERSION = re.compile(
    rb"""^(?:Version: *|(?:__version__|version) *= *(?:version *= *)?["'])([0-9][\w.+!-]{0,100})""",
    re.MULTILINE,
)
_PIN = re.compile(rf"^Requires-Dist: (sglang|vllm|tensorrt-llm)(?:\[.*\])?==({PRERELEASE})\b", re.MULTILINE)
_INSTALLED = re.compile(r"(?:site|dist)-packages/[^/]+/$")


def extract(source: Path, *, engine: str = "", image: str = "", release: str = "") -> Table:
    """The table of a wheel, an sdist or a folder. `release` replaces the version that the source states."""
    name = str(source)
    with reading(name):
        if source.is_dir():
            tree = SourceFolder(source)
            engine, root = _outermost(name, tree.sizes, engine)
            members = _package_files(tree, engine, root)
        else:
            members = read_archive(source)
            engine, root = _outermost(name, [member.name for member in members], engine)
    release = release or _stated_version(members, engine, root) or _named_version(source, engine)
    return _table(name, members, engine, root, image, release)


def extract_commit(
    repository: str, revision: str, *, engine: str = "", image: str = "", release: str = ""
) -> Table:
    """The table of one commit. The version in its files is only the last release's, so a tag must name it."""
    with commit_in(repository, revision) as commit:
        engine, root = _outermost(commit.name, commit.sizes, engine)
        members = _package_files(commit, engine, root)
    if not release and (tag := re.fullmatch(f"v?({release_pattern(engine)})", revision)):
        release = tag[1]
    return _table(commit.name, members, engine, root, image, release)


def extract_image(source: Path, *, engine: str = "", image: str = "", release: str = "") -> list[Table]:
    """A table for each engine and frontend in a squashed image."""
    with reading(str(source)):
        tree = SquashedImage(source)
        roots: dict[str, str] = {}
        packages = _packages(tree.name, tree.sizes, engine)
        for program, root in sorted(packages, key=lambda package: not _INSTALLED.search(package[1])):
            roots.setdefault(program, root)  # an installed copy runs, and a checkout beside it does not
        if release and len(roots) > 1:
            message = f"the image holds {', '.join(roots)}, and a release is one program's"
            raise failure("catalog", message, whole_file(tree.name), fix="choose it with --engine")
        tables = []
        for program, root in roots.items():
            members = _package_files(tree, program, root)
            version = release or _stated_version(members, program, root)
            tables.append(_table(tree.name, members, program, root, image, version))
    return tables


def _packages(source: str, paths: Iterable[str], engine: str) -> list[tuple[str, str]]:
    """Each program among the files, or only `engine`, with the folder of its package. Outermost first."""
    readers = {name: reader for name, reader in READERS.items() if engine in ("", name)}
    markers = tuple(reader.marker for reader in readers.values())
    packages = [
        (name, path.removesuffix(reader.marker))
        for path in paths
        if path.endswith(markers)
        for name, reader in readers.items()
        if f"/{path}".endswith(f"/{reader.package}/{reader.marker}")
        or (path == reader.marker and (markers.count(path) == 1 or Path(source).name == reader.package))
    ]
    if not packages:
        wanted = " or ".join(f"{reader.package}/{reader.marker}" for reader in readers.values())
        message = f"this is not the source of an engine that infx can read: it has no {wanted}"
        raise failure("catalog", message, whole_file(source))
    return sorted(packages, key=lambda package: (package[1].count("/"), package))


def _outermost(source: str, paths: Iterable[str], engine: str) -> tuple[str, str]:
    """The program that a source is of. A checkout may vendor another, further down."""
    packages = _packages(source, paths, engine)
    depth = packages[0][1].count("/")
    rivals = sorted({name for name, root in packages if root.count("/") == depth})
    if len(rivals) > 1:
        message = f"the source holds {', '.join(rivals)}"
        raise failure("catalog", message, whole_file(source), fix="choose one with --engine")
    return packages[0]


def _package_files(tree: Tree, engine: str, root: str) -> list[Member]:
    """The package's source, and the files that may state its version. Kernels matter only for variables."""
    versions = re.compile("|".join(_version_places(engine, root)))
    budget = Budget(tree.name)
    suffix = "" if READERS[engine].variable else (".py", ".json")
    paths = [
        path
        for path, size in sorted(tree.sizes.items())
        if ((path.startswith(root) and path.endswith(suffix)) or versions.fullmatch(path))
        and budget.wants(path, size)
    ]
    return [Member(path, data, tree.date) for path, data in zip(paths, tree.read(paths), strict=True)]


def _table(source: str, members: list[Member], engine: str, root: str, image: str, release: str) -> Table:
    reader = READERS[engine]
    inside = [member for member in members if member.name.startswith(root)]
    files = {member.name.removeprefix(root): member.data for member in inside}
    package = Package(reader.package, files, f"{source}/{root}".rstrip("/"))
    try:
        fields = reader.read(package)
    except RecursionError:
        raise package.too_deep() from None
    if not fields["flags"]:
        message = f"found no flags in {root}{reader.marker}: they are declared in an unknown way"
        raise failure("catalog", message, whole_file(source))
    if reader.variable:
        mentions = dict.fromkeys(_mentions(package, reader.variable), False)
        fields["variables"] = mentions | fields.get("variables", {})
    fields["unread"] = dict(package.unread)
    if "workers" in fields:
        fields["pins"] = _pins(members)
    if image:
        release = release.partition("+")[0]  # the release that a local build started from
    elif not re.fullmatch(release_pattern(engine), release):
        message = f"{release} is not a release's version" if release else "the source states no version"
        fix = "pin the table to its image with --image, or name the release with --release"
        raise failure("catalog", message, whole_file(source), fix=fix)
    built = max(member.date for member in inside)
    return Table(engine, release, built if built > _FIRST_TRUE_DATE else "", normalise(image), **fields)


def _mentions(package: Package, variable: re.Pattern[bytes]) -> set[str]:
    """Every variable named anywhere in the package, since engines read many outside their registries."""
    names: set[bytes] = set()
    count = 0
    for path, data in package.files.items():
        mentions = variable.findall(data)
        count += len(mentions)
        if count > MENTIONS:
            raise package.refuse(
                f"the source names variables more than the limit of {MENTIONS:,} times", path
            )
        names.update(mentions)
    return {name.decode() for name in names}


def _pins(members: list[Member]) -> dict[str, str]:
    """The engine releases that a wheel asks for."""
    metadata = "\n".join(
        member.data.decode(errors="replace") for member in members if "METADATA" in member.name
    )
    return {name.replace("tensorrt-llm", "trtllm"): release for name, release in _PIN.findall(metadata)}


def _distribution(engine: str) -> str:
    """The name that a wheel's file and its metadata folder start with."""
    return program_named(engine).builds.package.replace("-", "_") or READERS[engine].package


def _version_places(engine: str, root: str) -> list[str]:
    """Patterns for the files that may state the version, the most trusted first."""
    beside = re.escape(root.removesuffix(f"{READERS[engine].package}/"))
    metadata = rf"{_distribution(engine)}-[^/]*\.dist-info/METADATA"
    return [
        beside + metadata,
        rf"{beside}PKG-INFO",
        rf"{re.escape(root)}_?version\.py",
        rf"{beside}pyproject\.toml",
        rf".*-packages/{metadata}",  # of an editable install
    ]


def _stated_version(members: list[Member], engine: str, root: str) -> str:
    for place in map(re.compile, _version_places(engine, root)):
        for member in members:
            if place.fullmatch(member.name) and (stated := _STATED_VERSION.search(member.data)):
                return stated[1].decode()
    return ""


def _named_version(source: Path, engine: str) -> str:
    pattern = rf"{_distribution(engine)}-({release_pattern(engine)})(?:-.*\.whl|\.tar\.gz|\.tgz|\.zip)?"
    named = re.fullmatch(pattern, source.resolve().name)
    return named[1] if named else ""
