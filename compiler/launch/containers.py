"""What each image name of a recipe stands for on a cluster: a staged file or a registry reference."""

from __future__ import annotations

import re
import shlex
from os.path import isfile
from posixpath import expanduser, join
from typing import Any

from ..data import facts
from .site import Site

_NGINX = "nginx"
_EXPORTER = "dcgm-exporter"


def pyxis_spelling(image: str) -> str:
    """The image as Pyxis wants it, with `#` after a registry's host."""
    host, slash, path = image.partition("/")
    if "#" not in image and slash and ("." in host or ":" in host or host == "localhost"):
        return f"{host}#{path}"
    return image


def containers(site: Site) -> dict[str, str]:
    point, srt = site.point, site.srt
    image = point.read("image")
    location = _engine_location(site)
    names = (*srt.read("container-aliases", default=()), image, pyxis_spelling(image))
    found = dict.fromkeys(names, _staged(site, image, location))
    if aliases := srt.read("nginx-aliases"):
        nginx = facts("images")[_NGINX]
        found |= dict.fromkeys(aliases, _helper(site, _NGINX, nginx) if point.multinode else nginx)
    if point.power:
        own = srt.read("extra", "default_gpu_exporter", "container_image")
        found[_EXPORTER] = _helper(site, _EXPORTER, str(own or facts("images")[_EXPORTER]))
    if prefill := site.setting("PREFILL_IMAGE"):
        found[prefill.value] = _staged(site, prefill.value, location)
    return found


def _engine_location(site: Site) -> dict[str, Any]:
    point = site.point
    framework = site.slurm.get("squash", "framework-dirs", point.read("framework"))
    if framework is None or not point.multinode:
        return {}
    location: dict[str, Any] = framework.read(
        "model-prefixes", point.read("model-prefix"), default=framework.plain
    )
    return location


def _helper(site: Site, name: str, image: str) -> str:
    return _staged(site, image, site.slurm.read("squash", "helper-dirs", name, default={}))


def _staged(site: Site, image: str, location: dict[str, Any]) -> str:
    squash = site.slurm.get("squash")
    if squash is None:
        return pyxis_spelling(image)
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
        return path if shared and isfile(path) else pyxis_spelling(image)  # noqa: PTH113 - never raises
    if shared and not isfile(path):  # noqa: PTH113
        command = shlex.join(["enroot", "import", "-o", path, f"docker://{pyxis_spelling(image)}"])
        site.warn(
            f"{image} is not staged where this machine can see it", squash["dir"], f"stage it with: {command}"
        )
    return path
