"""What each image name of a recipe stands for on a cluster: a staged file or a registry reference."""

from __future__ import annotations

import re
import shlex
from collections.abc import Iterator
from pathlib import Path
from posixpath import expanduser, join
from stat import S_ISREG
from typing import Any, NamedTuple

from ...data import DataFile
from ...model.image import is_alias, is_file
from ...model.tree import Node
from .site import Site

_NGINX = "nginx"
_EXPORTER = "dcgm-exporter"
_SCHEME = "docker://"
_HUB = "registry-1.docker.io"
_HUB_NAMES = (_HUB, "docker.io", "index.docker.io", "registry.hub.docker.com")
_IMAGE_KEYS = ("container", "container_image", "image", "nginx_container")
_NO_IMAGES = ("args", "env", "environment", "identity", "options")
"""The blocks in which such a key is not an image that srtctl starts."""


class _HelperImages(NamedTuple):
    nginx: str
    dcgm_exporter: str


_IMAGES = DataFile("images", _HelperImages)


def _with_hash(image: str) -> str:
    """The image with `#` after a registry's host. A file stays as it is."""
    image = image.removeprefix(_SCHEME)
    host, slash, path = image.partition("/")
    is_host = "." in host or ":" in host or host == "localhost"
    if slash and is_host and "#" not in image and not is_file(image):
        return f"{host}#{path}"
    return image


def enroot_reference(image: str) -> str:
    """The spelling of an image that enroot 3 and 4 both import. Every image that Pyxis gets comes from here.

    enroot takes a registry's name literally, and Docker Hub's usual names are not its registry. Before
    release 4, it reads the text before an `@` as a user's name, so a digest takes the place of the tag.
    """
    spelling = _with_hash(image)
    if is_file(spelling):
        return spelling
    name, _, digest = spelling.partition("@")
    if not digest.startswith("sha256:"):
        name, digest = spelling, ""
    registry, _, repository = name.rpartition("#")
    if digest:
        repository = f"{repository.partition(':')[0]}:{digest}"
    if registry in _HUB_NAMES or (digest and not registry):
        registry = _HUB
        repository = repository if "/" in repository else f"library/{repository}"
    return f"{registry}#{repository}" if registry else repository


def respellings(*trees: Node) -> dict[str, str]:
    """Aliases that give Pyxis each image of these trees in enroot's spelling, where that is another."""
    names = [node.value for tree in trees for node in images_in(tree)]
    return {name: enroot_reference(name) for name in names if enroot_reference(name) != name}


def containers(site: Site) -> dict[str, str]:
    image = site.point.read("image")
    location = _engine_location(site)
    names = (*site.srt.read("container-aliases", default=()), image, _with_hash(image))
    table = dict.fromkeys(names, _staged(site, site.point.image, location))
    table |= _nginx(site, table)
    table |= _exporter(site)
    if prefill := site.setting("PREFILL_IMAGE"):
        table[prefill.value] = _staged(site, prefill, location)
    own = site.srt.read("extra", "containers", default={})
    table |= {alias: enroot_reference(target) for alias, target in own.items()}
    for node in images_in(site.recipe.tree):
        if node.value not in table and is_alias(node.value) and not is_file(node.value):
            message = (
                f"cluster {site.cluster.id} has no alias {node.value}, so srun looks for it on Docker Hub"
            )
            site.warn(message, node, "write the image's full name, or add it to container-aliases")
    others = respellings(site.recipe.tree, site.srt.get("extra") or site.srt.giving({}))
    return table | {name: spelling for name, spelling in others.items() if name not in table}


def images_in(tree: Node) -> Iterator[Node]:
    """The images that a recipe or an `srtslurm.yaml` names: its workers', services', frontend's and so on."""
    for key, node in tree.entries.items() or enumerate(tree.items):
        if key in _IMAGE_KEYS and node.value and isinstance(node.value, str):
            yield node
        elif key not in _NO_IMAGES:
            yield from images_in(node)


def _nginx(site: Site, taken: dict[str, str]) -> dict[str, str]:
    """A bare word in `nginx_container` means nginx, whether or not the cluster lists that alias."""
    aliases = list(site.srt.read("nginx-aliases", default=()))
    named = site.recipe.tree.read("frontend", "nginx_container")
    if named and is_alias(named) and not is_file(named) and named not in taken:
        aliases.append(named)
    if not aliases:
        return {}
    nginx = site.srt.giving(_IMAGES.content.nginx)
    return dict.fromkeys(aliases, _helper(site, _NGINX, nginx) if site.point.multinode else nginx.value)


def _exporter(site: Site) -> dict[str, str]:
    """The GPU exporter, under its alias and, in edition 2, under the name that the cluster gives it."""
    if not site.has_telemetry:
        return {}
    own = site.srt.get("extra", "default_gpu_exporter", "container_image")
    own = own if own and isinstance(own.value, str) else None
    names = [own.value] if own and site.point.edition.power_by_default else []
    is_named = site.recipe.tree.read("telemetry", "dcgm_exporter", "container_image") == _EXPORTER
    if site.point.multinode or is_named:
        names.append(_EXPORTER)
    if not names:
        return {}
    return dict.fromkeys(
        names, _helper(site, _EXPORTER, own or site.srt.giving(_IMAGES.content.dcgm_exporter))
    )


def _engine_location(site: Site) -> dict[str, Any]:
    point = site.point
    framework = site.slurm.get("squash", "framework-dirs", point.read("framework"))
    if framework is None or not point.multinode:
        return {}
    location: dict[str, Any] = framework.read(
        "model-prefixes", point.read("model-prefix"), default=framework.plain
    )
    return location


def _helper(site: Site, name: str, image: Node) -> str:
    return _staged(site, image, site.slurm.read("squash", "helper-dirs", name, default={}))


def _staged(site: Site, named: Node, location: dict[str, Any]) -> str:
    image: str = named.value.removeprefix(_SCHEME)
    if is_file(image):
        if not image.startswith(("/", "$")):
            message = f"the running job looks for {image} in srtctl's own folder, not in the project"
            site.warn(message, named, "give the file's absolute path")
        return image
    reference = enroot_reference(image)
    squash = site.slurm.get("squash")
    if squash is None:
        return reference
    settings = squash.plain | location
    style = settings.get("key-style", "underscore")
    key = re.sub(r"^nvcr\.io[/#]", "", image) if style == "plus-strip-nvcr" else image
    path = join(
        expanduser(str(settings["dir"])),
        re.sub("[/:@#]", "_" if style == "underscore" else "+", key) + ".sqsh",
    )

    shared = settings.get("visibility") != "node-local"
    if not settings.get(
        "multi-node-import" if site.point.multinode else "single-node-import", site.point.multinode
    ):
        return path if shared and _is_staged(site, path, squash["dir"]) else reference
    if shared and _is_staged(site, path, squash["dir"]) is False:
        command = shlex.join(["enroot", "import", "-o", path, _SCHEME + reference])
        site.warn(
            f"{image} is not staged where this machine can see it", squash["dir"], f"stage it with: {command}"
        )
    return path


def _is_staged(site: Site, path: str, named_by: Node) -> bool | None:
    """None, with a warning, where the folder cannot be read."""
    try:
        return S_ISREG(Path(path).stat().st_mode)
    except (FileNotFoundError, NotADirectoryError, ValueError):
        return False
    except OSError as error:
        site.warn(f"cannot tell whether {path} exists: {error.strerror}", named_by)
        return None
