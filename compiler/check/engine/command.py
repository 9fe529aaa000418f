"""The command of `--engine`, and what `{image}` in it stands for."""

from __future__ import annotations

import re
import shlex
from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import cached_property
from os.path import expanduser
from pathlib import Path

from ...compile.launch.containers import enroot_reference
from ...model.diagnostics import failure
from .arguments import NotAsked

IMAGE = "{image}"
_PYXIS_OPTION = "--container-image"
_PLAIN_NAME = re.compile(r"[\w./][\w./@%+=:,#-]*", re.ASCII)
"""What a shell leaves as it is, within quotes of either kind or none."""

EngineProgress = Callable[[int, int], object]
"""Is told how many of how many distinct workers have been answered."""


@dataclass(frozen=True)
class EngineCommand:
    """How to reach the engine. Only a caller gives one: no file of a project does."""

    text: str
    root: Path
    """The project's folder."""
    models: Path | None = None
    progress: EngineProgress | None = None
    only: Collection[str] | None = None
    """The ids of the jobs to ask about, where more than those are checked."""

    def __post_init__(self) -> None:
        if not self._words:
            raise failure("environment", "--engine is empty", fix="give a command that starts a Python")
        if self.models and not self.models.is_dir():
            raise failure("path", f"--models names {self.models}, which is no folder")

    @cached_property
    def _words(self) -> list[str]:
        try:
            words = shlex.split(self.text)
        except ValueError as error:
            raise failure("environment", f"--engine cannot be split into words: {error}") from None
        return [*map(expanduser, words[:1]), *words[1:]]  # within quotes, the user's shell has left a ~ alone

    @property
    def runs_the_image(self) -> bool:
        return IMAGE in self.text

    def words(self, image: str, container: str) -> tuple[str, ...]:
        """The command for one image. Pyxis gets `container`, as it does from srtctl, and others the name."""
        if not self.runs_the_image:
            return tuple(self._words)
        if _PYXIS_OPTION in self.text:
            name = enroot_reference(container)
        else:
            name = image.removeprefix("docker://").replace("#", "/", 1)
        if name.startswith("-"):
            raise NotAsked(f"the image {name} would be read as an option")
        if self._passes_a_shell and not _PLAIN_NAME.fullmatch(name):
            raise NotAsked(f"a shell would read the image {name} as more than a name")
        return tuple(word.replace(IMAGE, name) for word in self._words)

    @property
    def _passes_a_shell(self) -> bool:
        """A word with spaces is a script, as for `sh -c`, and ssh joins all its words into one."""
        return any(
            Path(word).name == "ssh" or (IMAGE in word and len(word.split()) > 1) for word in self._words
        )
