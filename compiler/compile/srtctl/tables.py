"""`data/srtctl.yaml`, which says what each table holds."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from ...data import DataFile


class FrontendNeeds(NamedTuple):
    engine: str | Mapping[str, str]
    single: bool = False


class ServiceLimits(NamedTuple):
    node: str
    starts: Sequence[str]
    without: Sequence[str]


class SrtctlTables(NamedTuple):
    benchmark_keys: Mapping[str, Sequence[str]]
    benchmark_defaults: Mapping[str, Any]
    older_types: Mapping[str, Sequence[str]]
    varying_keys: Mapping[str, Mapping[str, str | None]]
    varying_values: Mapping[str, Mapping[str, Sequence[Any]]]
    telemetry_benchmarks: Mapping[int, Sequence[str]]
    service_options: Mapping[str, Sequence[str]]
    service_limits: Mapping[str, ServiceLimits]
    infrastructure_services: Sequence[str]
    frontends: Mapping[int, Mapping[str, FrontendNeeds]]
    reserved_frontend_args: Mapping[str, Sequence[str]]
    env_placeholders: Sequence[str]
    path_placeholders: Sequence[str]
    default_dynamo: str


SRTCTL = DataFile("srtctl", SrtctlTables)
