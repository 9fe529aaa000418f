"""`check --image`: which points take the previewed image."""

from __future__ import annotations

from collections.abc import Iterator

from ..data import facts
from ..diagnostics import Diagnostic, fault
from ..model.point import Point
from ..model.recipe import engine_of
from ..model.tree import Node


def image_for(point: Point, preview: str | None) -> Node:
    """A bare tag takes the row's repository. A full name replaces only images of the same engine."""
    own = point.fields["image"]
    if preview is None or not _previews(preview, point):
        return own
    if _is_tag(preview):
        return own.giving(f"{own.value.partition('@')[0].rsplit(':', 1)[0]}:{preview}")
    return own.giving(preview)


def _is_tag(image: str) -> bool:
    return not any(mark in image for mark in ":/#")


def _engines_named(image: str) -> list[str]:
    known = facts("checks")["engines"]
    named = [name for name in known if any(word in image.lower() for word in known[name]["image-words"])]
    return [] if _is_tag(image) else named


def _previews(image: str, point: Point) -> bool:
    named = _engines_named(image)
    return not named or engine_of(point.read("framework")) in named


def idle_preview(points: list[Point], image: str | None) -> Iterator[Diagnostic]:
    if image and points and not any(_previews(image, point) for point in points):
        message = f"no selected point runs {' or '.join(_engines_named(image))}, so none would take {image}"
        yield fault("point", message, fix="select entries of that engine, or give --image one for these")
