"""The environment that infx runs git in."""

from __future__ import annotations

import os

_LOCATING = ("GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE", "GIT_PREFIX")


def git_environment() -> dict[str, str]:
    """The user's variables, except those that point git at one repository. Messages are in English.

    git sets such variables for a hook, and they beat `git -C`. With them, infx would read from the hook's
    repository, or fetch into it, whichever one it named.
    """
    inherited = {name: value for name, value in os.environ.items() if name not in _LOCATING}
    return inherited | {"LC_ALL": "C"}
