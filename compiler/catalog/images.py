"""What a container image's name proves about the engine inside it."""

from __future__ import annotations

import re
from typing import NamedTuple

from ..data import facts
from .table import RELEASE, about

_DATE = re.compile(r"(?:^|[-_.])(20\d\d)-?(0[1-9]|1[0-2])-?(0[1-9]|[12]\d|3[01])(?:$|[-_.])")


class Image(NamedTuple):
    repository: str
    """Empty for a bare tag."""
    tag: str
    digest: str

    def release(self, engine: str) -> str:
        """The engine's exact release, if the tag is one. A version inside a longer tag proves nothing."""
        found = re.fullmatch(rf"v({RELEASE})(?:-(?:{facts('engine-builds')['platform-suffix']}))*", self.tag)
        return found[1] if found and self._holds(engine) else ""

    def date(self, engine: str) -> str:
        """The ISO date of a nightly build."""
        found = _DATE.search(self.tag)
        dated = about(engine)["dated"]
        return "-".join(found.groups()) if found and dated and self._holds(engine) else ""

    def _holds(self, engine: str) -> bool:
        """Whether the tag counts the engine's versions, and not those of something built on it."""
        pattern = about(engine)["repository"]
        return not self.repository or bool(re.fullmatch(pattern, self.repository.rpartition("/")[2]))


def normalise(image: str) -> str:
    """One spelling for `registry#path` and `registry/path`, with or without the default registry."""
    return image.strip().removeprefix("docker://").replace("#", "/", 1).removeprefix("docker.io/")


def parse_image(image: str) -> Image:
    name, _, digest = normalise(image).partition("@")
    repository, _, tag = name.rpartition(":")
    return Image(name, "", digest) if "/" in tag else Image(repository, tag, digest)
