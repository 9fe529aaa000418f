"""What each image name of a recipe stands for on a cluster: a staged file or a registry reference."""

from __future__ import annotations

import re
import shlex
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


class _HelperImages(NamedTuple):
    nginx: str
    dcgm_exporter: str


_IMAGES = DataFile("images", _HelperImages)


def pyxis_spelling(image: str) -> str:
    """The image as Pyxis wants it, with `#` after a registry's host. A file stays as it is."""
    image = image.removeprefix(_SCHEME)
    host, slash, path = image.partition("/")
    is_host = "." in host or ":" in host or host == "localhost"
    if slash and is_host and "#" not in image and not is_file(image):
        return f"{host}#{path}"
    return image


def enroot_reference(image: str) -> str:
    """As `pyxis_spelling`, with a digest in the place of the tag.

    Before release 4, enroot reads the text before an `@` as a user's name.
    """
    spelling = pyxis_spelling(image)
    name, _, digest = spelling.partition("@")
    if is_file(spelling) or not digest.startswith("sha256:"):
        return spelling
    registry, _, repository = name.rpartition("#")
    repository = repository.partition(":")[0]
    if registry in ("", "docker.io", _HUB):
        registry = _HUB
        repository = repository if "/" in repository else f"library/{repository}"
    return f"{registry}#{repository}:{digest}"


def containers(site: Site) -> dict[str, str]:
    image = site.point.read("image")
    location = _engine_location(site)
    names = (*site.srt.read("container-aliases", default=()), image, pyxis_spelling(image))
    table = dict.fromkeys(names, _staged(site, site.point.image, location))
    table |= _nginx(site, table)
    table |= _exporter(site)
    if prefill := site.setting("PREFILL_IMAGE"):
        table[prefill.value] = _staged(site, prefill, location)
    for node in _other_images(site):
        if node.value not in table and enroot_reference(node.value) != pyxis_spelling(node.value):
            table[node.value] = enroot_reference(node.value)
        elif node.value not in table and is_alias(node.value) and not is_file(node.value):
            message = (
                f"cluster {site.cluster.id} has no alias {node.value}, so srun looks for it on Docker Hub"
            )
            site.warn(message, node, "write the image's full name, or add it to container-aliases")
    return table


def _other_images(site: Site) -> list[Node]:
    """The images that a recipe names beside the row's."""
    tree = site.recipe.tree
    nodes = [role.container for role in site.recipe.roles.values()]
    nodes += [tree.get(block, "container_image") for block in ("frontend", "benchmark")]
    return [node for node in nodes if node and node.value and isinstance(node.value, str)]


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
    names = [own.value] if own and site.edition > 1 else []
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
