"""Names for the overrides of a bundle."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from pathlib import PurePosixPath

from ...compile.resolve.names import base_name
from ...model.point import Point

_NAME = re.compile(r"[\w-]+", re.ASCII)
_WORD = re.compile(r"[A-Za-z0-9]+")


def override_names(
    users: Mapping[str, Sequence[Point]], in_ids: Mapping[str, Collection[str]]
) -> dict[str, str]:
    """A name for each recipe file, made of the words in its path that its siblings' paths lack.

    `users` gives each file's points. `in_ids` gives what their ids take from the file's name: the override
    must keep that name, or the ids would change. A file that can have no name of its own is left out.
    """
    words = {path: _WORD.findall(path.rpartition(".")[0]) for path in users}
    common = set.intersection(*map(set, words.values()))
    options = {}
    for path, points in users.items():
        own = [word for word in dict.fromkeys(words[path]) if word not in common]
        stem = _WORD.findall(PurePosixPath(path).stem)
        told = [word for word in own if word not in stem] + [word for word in stem if word not in common]
        shape = _WORD.findall(base_name(points[0].fields.plain))
        # A bare number at the end is a concurrency or a serial number, and gives way to what it stood for.
        lead = told[:-1] if told and told[-1].isdigit() else told
        first = [*lead, shape[-1]] if lead != told and len(points) == 1 else told
        choices = (first, lead + shape[1:], words[path])
        options[path] = ["-".join(choice) for choice in choices if _is_telling(choice)]
        if in_ids[path]:
            name = PurePosixPath(path).stem
            options[path] = [name] if set(in_ids[path]) == {name} and _NAME.fullmatch(name) else []
    wanted = Counter(name for candidates in options.values() for name in set(candidates))
    unique = {
        path: [name for name in candidates if wanted[name] == 1] for path, candidates in options.items()
    }
    return {path: names[0] for path, names in unique.items() if names}


def common_words(paths: Sequence[str], *, but: str) -> list[str]:
    """The words that all the files' names have, and that `but` does not."""
    first, *others = (_WORD.findall(PurePosixPath(path).stem) for path in paths)
    known = _WORD.findall(but)
    return [word for word in first if word not in known and all(word in words for words in others)]


def _is_telling(words: list[str]) -> bool:
    return bool(words) and not words[-1].isdigit()


def name_in_id(point: Point) -> str | None:
    """What a point's id takes from its recipe's name, to tell it from another point of the same shape."""
    return point.id.partition("/")[2].removeprefix(base_name(point.fields.plain)).removeprefix("-") or None
