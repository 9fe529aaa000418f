"""Storing once what many models, or many devices, have in common. It keeps a table quick to open."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping

from ....flags.declared import AttentionLimits, ModelGroup


def grouped(models: Mapping[str, dict[str, list[str]]]) -> list[ModelGroup]:
    """What each architecture lacks by platform, with alike architectures together."""
    groups: dict[str, list[str]] = defaultdict(list)
    for name in sorted(models):
        groups[repr(models[name])].append(name)
    return [{"names": names, "lacks": models[names[0]]} for names in groups.values()]


def by_device(limits: Mapping[str, AttentionLimits]) -> list[AttentionLimits]:
    """A backend's limits on each device, with alike devices together."""
    groups: dict[str, AttentionLimits] = {}
    for device, own in limits.items():
        groups.setdefault(repr(own), own | {"devices": []})["devices"].append(device)
    return list(groups.values())
