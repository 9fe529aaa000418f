"""Shipped YAML as plain values, in about a third of the time that `yaml.load` takes.

Every command reads some of these files, and `check` reads hundreds of refusal records. They hold one document
each, without tags. A test compares the result with `yaml.load`'s for every file.
"""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

import yaml

CORE_TAG = "tag:yaml.org,2002:"
_RESOLVER = yaml.resolver.Resolver()
_CONSTRUCTOR = yaml.constructor.SafeConstructor()


def tag_of(text: str) -> str:
    """What YAML 1.1 takes an unquoted scalar for."""
    tag: str = _RESOLVER.resolve(yaml.ScalarNode, text, (True, False))
    return tag


def scalar_with(tag: str, text: str) -> Any:
    return _CONSTRUCTOR.yaml_constructors[tag](_CONSTRUCTOR, yaml.ScalarNode(tag, text))


@lru_cache(maxsize=8192)
def _unquoted(text: str) -> Any:
    tag = tag_of(text)
    return text if tag == CORE_TAG + "str" or text == "<<" else scalar_with(tag, text)


def values_in(data: bytes) -> Any:
    next_event: Callable[[], Any] = yaml.CSafeLoader(data).get_event
    anchored: dict[str, Any] = {}

    def items() -> list[Any]:
        """The values up to the end of the open list, mapping or document. Keys and values alternate."""
        values: list[Any] = []
        while True:
            event = next_event()
            kind = type(event)
            if kind is yaml.ScalarEvent:
                value = event.value if event.style else _unquoted(event.value)
            elif kind is yaml.SequenceStartEvent:
                value = items()
            elif kind is yaml.MappingStartEvent:
                entries = items()
                value = dict(zip(entries[::2], entries[1::2], strict=True))
                if "<<" in value:
                    value = value.pop("<<") | value
            elif kind is yaml.AliasEvent:
                value = anchored[event.anchor]
            else:
                return values
            if event.anchor:
                anchored[event.anchor] = value
            values.append(value)

    next_event(), next_event()  # the starts of the stream and of its document
    return items()[0]
