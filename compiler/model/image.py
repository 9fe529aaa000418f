"""The one reader of container image names."""

from __future__ import annotations

from typing import NamedTuple

_HUB_HOSTS = ("index.docker.io/", "registry-1.docker.io/")


class Image(NamedTuple):
    repository: str
    """The repository with its registry, unless that is Docker Hub. Empty for a bare tag."""
    tag: str
    digest: str


def normalise(image: str) -> str:
    """One spelling for `registry#path` and `registry/path`, with or without the default registry.

    Stored flag tables are named after this text, so it must not change.
    """
    return image.strip().removeprefix("docker://").replace("#", "/", 1).removeprefix("docker.io/")


def parse_image(image: str) -> Image:
    name, _, digest = normalise(image).partition("@")
    for prefix in (*_HUB_HOSTS, "library/"):
        name = name.removeprefix(prefix)
    repository, _, tag = name.rpartition(":")
    return Image(name, "", digest) if "/" in tag else Image(repository, tag, digest)


def same_image(one: str, other: str) -> bool:
    """Whether two names differ at most in how they spell the registry."""
    return parse_image(one) == parse_image(other)


def is_bare_word(image: str) -> bool:
    """Whether `image` has no registry, repository or path in it, so that it is only a tag or an alias."""
    return not any(mark in image for mark in ":/#")


def is_alias(image: str) -> bool:
    """Whether `image` is a bare word for `srtslurm.yaml` to resolve, and not a path or a registry's name."""
    return is_bare_word(image) and "$" not in image


def is_file(image: str) -> bool:
    """Whether `image` names a squashed image on disk."""
    return image.startswith(("/", ".", "$")) or image.endswith(".sqsh")
