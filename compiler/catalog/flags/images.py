"""What a container image's name proves about the engine inside it."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from ...data import DataFile
from ...model.image import Image, parse_image
from .programs import program_named
from .table import release_pattern

_DATE = re.compile(r"(?:^|[-_.])(20\d\d)-?(0[1-9]|1[0-2])-?(0[1-9]|[12]\d|3[01])(?:\d{4})?(?:$|[-_.])")
"""A day, which may go on with its hour and minute."""
_COMMIT = re.compile(r"(?:^|[-_.+])g?([0-9a-f]{7,40})$")
_SQUASHED = re.compile(r"(?:.*/)?([^/]{1,255}?)(?:[-+_@]sha256[-+_:][0-9a-f]+)?\.(?:sqsh|sqfs|squashfs)")
_SEPARATORS = re.compile(r"(?:[-+:#]|(?<!x86)_|\.(?=[a-z])(?!post|dev|rc))+")


class _MovingTags(NamedTuple):
    words: Sequence[str]
    platforms: str


class _TagWords(NamedTuple):
    moving: _MovingTags
    platform_suffix: str
    publishers: str
    other_builds: str


TAGS = DataFile("tags", _TagWords)


@lru_cache(maxsize=1024)
def image_named(name: str, engine: str) -> Image:
    """An image's name taken apart. For a squashed file, that of the image that the file is named after.

    enroot and `infx bind` write `+` or `_` for each `/` and `:`. People write any mark, or no publisher.
    """
    file = _SQUASHED.fullmatch(name)
    if file is None:
        return parse_image(name)
    builds, stem = program_named(engine).builds, file[1].lower()
    known = "|".join(filter(None, [builds.runtime, builds.repository, re.escape(engine)]))
    pattern = rf"((?:.*?-)??(?:(?:{known})-)*)(?P<repository>{known})(?:[-.]|(?=v?\d))(?P<tag>.+)"
    parts = re.fullmatch(pattern, _SEPARATORS.sub("-", stem))
    if parts is None:
        return Image(name, "", "")
    before, repository = parts[1], parts["repository"]
    tag = re.sub(r"^(v?\d)-(\d+)-(\d+)", r"\1.\2.\3", parts["tag"]).replace("-post", ".post")
    if repository == builds.runtime:  # Dynamo's, whose version the tag gives
        return Image(repository, tag.removeprefix("v"), "")
    has_publisher = re.fullmatch(rf"((.*-)?({TAGS.content.publishers}|{known})-)?", before)
    is_imported = re.search(rf"[+_]{repository}[+_]", stem)
    if re.search(TAGS.content.other_builds, before) or not (has_publisher or is_imported):
        return Image(name, "", "")
    is_bare = builds.tag_prefix == "v" and re.match(r"\d+\.", tag)
    return Image("", f"v{tag}" if is_bare else tag, "")


def repository_name(image: Image) -> str:
    return image.repository.rpartition("/")[2]


def release_of(image: Image, engine: str) -> str:
    """The engine's exact release, if the tag is one. A version inside a longer tag proves nothing."""
    prefix, platform = program_named(engine).builds.tag_prefix, TAGS.content.platform_suffix
    release = re.fullmatch(rf"{prefix}({release_pattern(engine)})(?:-(?:{platform}))*", image.tag)
    return release[1] if release and holds(image, engine) else ""


def date_of(image: Image, engine: str) -> str:
    """The ISO date in the tag."""
    date = _DATE.search(image.tag)
    return "-".join(date.groups()) if date and holds(image, engine) else ""


def commit_of(image: Image) -> str:
    """The git commit at the end of the tag, which may be abbreviated."""
    commit = _COMMIT.search(image.tag)
    return commit[1] if commit and not _DATE.fullmatch(commit[1]) else ""


def holds(image: Image, engine: str) -> bool:
    """Whether an image is the engine's own, so that its tag gives the engine's version.

    An image of something built on the engine has version numbers of its own. A bare tag counts as the
    engine's.
    """
    pattern = program_named(engine).builds.repository
    return not image.repository or bool(re.fullmatch(pattern, repository_name(image)))
