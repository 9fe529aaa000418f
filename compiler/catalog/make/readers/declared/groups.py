"""Storing once what many models, or many devices, have in common. It keeps a table quick to open."""

from __future__ import annotations

from collections.abc import Mapping

from .....model.values import grouped
from ....flags.declared import AttentionLimits, ModelGroup


def by_lacks(models: Mapping[str, dict[str, list[str]]]) -> list[ModelGroup]:
    """What each architecture lacks by platform, with alike architectures together."""
    groups = grouped(sorted(models), lambda name: repr(models[name]))
    return [{"names": names, "lacks": models[names[0]]} for names in groups.values()]


def by_device(limits: Mapping[str, AttentionLimits]) -> list[AttentionLimits]:
    """A backend's limits on each device, with alike devices together."""
    groups = grouped(limits, lambda device: repr(limits[device]))
    return [limits[devices[0]] | {"devices": devices} for devices in groups.values()]
