"""Patterns for config keys, files, variants and the fields of a selection."""

from __future__ import annotations

from collections.abc import Collection
from fnmatch import fnmatchcase


def is_glob(pattern: str) -> bool:
    return "*" in pattern or "?" in pattern


def selects(pattern: str, name: str) -> bool:
    """A pattern with `*` or `?` is a glob. Any other is a literal name, which may hold brackets."""
    return fnmatchcase(name, pattern) if is_glob(pattern) else name == pattern


def selects_any(pattern: str, names: Collection[str]) -> bool:
    return any(fnmatchcase(name, pattern) for name in names) if is_glob(pattern) else pattern in names


def selected(pattern: str, names: Collection[str]) -> list[str]:
    if is_glob(pattern):
        return [name for name in names if fnmatchcase(name, pattern)]
    return [pattern] if pattern in names else []


def selected_keys(pattern: str, keys: Collection[str]) -> list[str]:
    """As `selected`, for config keys. That of a plain recipe may also be given as its file."""
    candidates = keys if is_glob(pattern) else dict.fromkeys([pattern, key_of_file(pattern)])
    return [
        key
        for key in candidates
        if key in keys and (selects(pattern, key) or selects(pattern, file_of_key(key)))
    ]


def keys_matching(patterns: Collection[str], keys: Collection[str]) -> set[str]:
    """Those that any of the patterns selects; with no pattern, all."""
    return {key for pattern in patterns for key in selected_keys(pattern, keys)} if patterns else set(keys)


def selected_in_changelog(pattern: str, keys: Collection[str]) -> list[str]:
    """InferenceX reads the changelog too, and there only `*` is special."""
    if "*" in pattern:
        return selected(pattern.replace("[", "[[]").replace("?", "[?]"), keys)
    return [pattern] if pattern in keys else []


def key_of_file(path: str) -> str:
    """A plain recipe's config key."""
    return path.removesuffix(".yaml")


def file_of_key(key: str) -> str:
    return key if key.endswith(".yml") else f"{key}.yaml"
