"""What a container image's name proves about the engine inside it."""

from __future__ import annotations

import re

from ..data import facts
from ..model.engine import engine_named
from ..model.image import Image
from .table import RELEASE

_DATE = re.compile(r"(?:^|[-_.])(20\d\d)-?(0[1-9]|1[0-2])-?(0[1-9]|[12]\d|3[01])(?:$|[-_.])")


def release_of(image: Image, engine: str) -> str:
    """The engine's exact release, if the tag is one. A version inside a longer tag proves nothing."""
    release = re.fullmatch(rf"v({RELEASE})(?:-(?:{facts('checks')['platform-suffix']}))*", image.tag)
    return release[1] if release and _holds(image, engine) else ""


def date_of(image: Image, engine: str) -> str:
    """The ISO date of a nightly build."""
    date = _DATE.search(image.tag)
    return (
        "-".join(date.groups())
        if date and engine_named(engine).builds.dated and _holds(image, engine)
        else ""
    )


def _holds(image: Image, engine: str) -> bool:
    """Whether the tag counts the engine's versions, and not those of something built on it."""
    pattern = engine_named(engine).builds.repository
    return not image.repository or bool(re.fullmatch(pattern, image.repository.rpartition("/")[2]))
