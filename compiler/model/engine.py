"""What infx knows about an inference engine. Each is one file, `data/engines/<name>.yaml`.

A file's keys are the fields of `Engine` and of its parts, with `-` for `_`. A key that is no field is an
error, so a misspelling cannot turn a check off. What a file leaves out is not known, and is not checked.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property, lru_cache
from typing import Any, Literal, NamedTuple

from ..data import DataFolder

Feature = Literal[
    "colocation",  # prefill and decode may be packed onto the same nodes
    "data-parallel-launch",  # srtctl starts the data-parallel ranks, so it reads their number
    "extra-args",  # a role may have `extra_args`
    "grpc-mode",  # the `grpc-mode` argument changes how srtctl starts a worker
    "het-jobs",  # heterogeneous Slurm jobs
    "kv-events",  # a role may have `kv_events`
    "moriio",  # the MoRI-IO connector
    "mpi-launch",  # one MPI step starts a worker on all its nodes, and takes its variables unformatted
    "name-from-path",  # without a served name, the last part of the model's path is served
    "name-per-role",  # each role's served-model-name reaches its own workers
    "no-torch-profiling",
    "nsys-config",  # srtctl writes `profiler-config` under nsys
    "one-node",  # a worker cannot span nodes
    "sidecar",  # Dynamo may run beside the engine's own server
    "store-config",  # the Mooncake store takes a `store_config`
]


class Passing(NamedTuple):
    """How srtctl hands a role's arguments to the engine."""

    folds: bool = False
    """Whether it turns `_` into `-` in a flag's name."""
    consumed: Sequence[str] = ()
    """The keys that it keeps for itself."""
    repeats: bool = False
    """Whether it repeats a flag for each item of a list."""
    file: str = ""
    """The file that it writes, for an engine whose keys are not flags."""


class Parallelism(NamedTuple):
    """How the engine's `settings` add up to GPUs, and to a row's labels."""

    width: Sequence[str] = ()
    """The sizes whose product is a worker's GPUs."""
    takes_all_gpus: bool = False
    """Whether srtctl tells the engine to use all of a worker's GPUs, in place of a `width`."""
    row_tp: Sequence[str] = ()
    """The sizes whose product a row calls `tp`."""
    dp_inside_tp: bool = False
    """Whether DP attention divides the TP group, and so adds no GPUs."""
    may_raise_ep: str = ""
    """An argument that can make EP equal TP, unless it is `none`. `check` knows when it does."""
    sizes_in: Sequence[str] = ()
    """Arguments that name a file of further arguments, which hides the sizes."""
    selects_by: Sequence[str] = ()
    """What a single-node variant is chosen by, of `dp-attention`, `tp`, `ep`, `dp` and `dcp`."""
    must_state: Sequence[str] = ()
    """The sizes that a single-node variant must write out, since their defaults are not known."""


class Limits(NamedTuple):
    context: str = ""
    """The argument that limits a request's length."""
    slots: str = ""
    """The argument that limits the requests in a batch."""
    split: Sequence[str] = ()
    """The limits that the engine divides among its attention ranks."""


class LabelledKeys(NamedTuple):
    """The arguments behind a row's `precision` and `kv-offloading`."""

    quantization: str = ""
    kv_offload: Mapping[str, str] = {}
    """Each argument that can move the KV cache off the GPUs, with a pattern for the values that do."""


class SpeculationKeys(NamedTuple):
    """The arguments that set speculative decoding up."""

    length: str
    method: Sequence[str] = ()
    model: Sequence[str] = ()
    config: str = ""
    """The argument that holds the other keys, where they are nested."""
    switch: Mapping[str, str] = {}
    """Switches that turn a method on, and that method."""
    length_by_method: Mapping[str, str] = {}
    sampling_by_method: Mapping[str, str] = {}


class AcceptanceKeys(NamedTuple):
    """How an acceptance length is forced: by a `variable`, an `argument` or the speculation `config`."""

    variable: str = ""
    offset: int = 0
    """What to add to the length for the variable."""
    env: Mapping[str, str] = {}
    """The variables that go with it."""
    argument: str = ""
    config: Mapping[str, str] = {}
    roles: Sequence[str] = ("prefill", "decode", "agg")
    since: int = 1
    until: int | None = None
    """The first and the last edition that can force a length on this engine."""
    forced_args: Mapping[str, Any] = {}
    """Arguments that go with a forced length. Null removes one."""
    real_args: Mapping[str, Mapping[str, Any]] = {}
    """By method, the arguments of a role that speculates without a forced length."""
    chain_methods: Sequence[str] = ()
    """The methods whose length can be forced only if they draft one chain of tokens, and not a tree."""
    refused_args: Sequence[str] = ()
    """Arguments that would set speculation up in a way that hides it."""


class IdentityKeys(NamedTuple):
    """What edition 2 reads beyond `SpeculationKeys`, to name the method and to choose its golden curve."""

    method_by_argument: Mapping[str, Mapping[str, str]] = {}
    """Arguments whose value decides the method."""
    sampling_by_argument: Mapping[str, Mapping[str, str]] = {}
    """Arguments whose value replaces the way in which a method samples its drafts."""
    draft_tokens: str = ""
    """The argument that counts the draft's tokens and the one that the target model adds."""
    length_from_draft_tokens: Sequence[str] = ()
    """The methods whose draft length is that count less one."""
    top_k: str = ""
    verifier: str = ""
    """The key that chooses how drafts are verified. Where it is not set, the verifier is `standard`."""
    verifier_names: Mapping[str, str] = {}
    """The verifier behind each of that key's values, where the two differ."""
    draft_cache_type: str = ""
    adaptive: str = ""
    """The switch under which the draft length varies, so that no acceptance length is forced."""


class Memory(NamedTuple):
    """How the engine divides a GPU's memory."""

    fraction: Sequence[str] = ()
    """The argument that caps the weights and the KV cache together. With none, the cap is 1."""
    sharing: Sequence[str] = ()
    """The sizes whose product is the GPUs that share one copy of the weights. With none, all do."""
    unknown: Sequence[str] = ()
    """Patterns of the arguments that move, shrink or resize the weights or the cache."""
    footprint_depends_on: Sequence[str] = ()
    """Patterns of the other arguments that change what the weights take, beside the parallel sizes."""


class Builds(NamedTuple):
    """How an image's name shows which build is inside, and how that build reads its arguments."""

    repository: str = ""
    """A pattern for the last part of the image's repository. Empty for an engine without flag tables."""
    tag_prefix: str = "v"
    """A pattern for what stands before the version in a release's tag."""
    prereleases: bool = False
    """Whether a version with `rcN` or `.devN` names one published build, and so may have a table."""
    dated: bool = False
    """Whether a date in the tag is the day of a build of the main branch."""
    runtime: str = ""
    """The last part of the repository of Dynamo's image of this engine."""
    read: Sequence[str] = ()
    """The oldest and the newest release whose source was read for the records and the engine rules."""
    package: str = ""
    """The name of its wheels on the Python package index."""
    git: str = ""
    """The address of its git repository."""
    dotted_keys: bool = False
    """Whether `a.b` sets a part of the flag `a`."""
    variables: Sequence[str] = ()
    """The prefixes of the engine's own variables."""
    registries: Mapping[str, Mapping[str, Sequence[str]]] = {}
    """Flags that name a parser of the HTTP server, each with two lists. The engine looks the name up only if
    every argument under `with` is set. Any argument or variable under `unless` may add parsers that the table
    does not list."""
    only_with: Mapping[str, str] = {}
    """Arguments that choose another parser than the table's, unless they have this value."""
    unreleased: Sequence[str] = ()
    """Flags that builds from source have, and no published release does yet."""
    unreleased_choices: Mapping[str, Sequence[str]] = {}
    """Likewise, values of flags."""
    wrapper: Sequence[str] = ()
    """Flags that a Dynamo worker takes although no parser lists them."""
    wrapper_choices: Mapping[str, Sequence[str]] = {}
    """Values that a Dynamo worker adds to the engine's choices."""


class SrtctlSupport(NamedTuple):
    """What srtctl allows with this engine."""

    options: Mapping[int, Sequence[str]] = {}
    """By recipe layout, the keys that may stand beside the engine's `type`."""
    features: Sequence[Feature] = ()
    reserved_args: Sequence[str] = ()
    """Arguments that srtctl writes itself, and refuses in a recipe once the job starts."""
    only_frontend: str = ""
    only_connector: str = ""
    mooncake_transfer: str = ""
    """The argument that must name Mooncake when the job has a Mooncake master."""


@dataclass(frozen=True, eq=False, repr=False)
class Engine:
    name: str
    title: str
    frameworks: Sequence[str] = ()
    """The values of a master's `framework` that mean this engine."""
    image_words: Sequence[str] = ()
    """Words in an image's name that show that it holds this engine."""
    mounts_workspace: bool = False
    """Whether its jobs run scripts from the project."""
    settings: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """Every full name of the argument behind each size or switch."""
    agree: Sequence[Sequence[str]] = ()
    """What prefill and decode must have in common, as paths into their arguments."""
    passing: Passing = field(default_factory=Passing)
    parallelism: Parallelism = field(default_factory=Parallelism)
    limits: Limits = field(default_factory=Limits)
    labelled: LabelledKeys = field(default_factory=LabelledKeys)
    builds: Builds = field(default_factory=Builds)
    srtctl: SrtctlSupport = field(default_factory=SrtctlSupport)
    speculation: SpeculationKeys | None = None
    acceptance: AcceptanceKeys | None = None
    identity: IdentityKeys = field(default_factory=IdentityKeys)
    memory: Memory | None = None

    def __str__(self) -> str:
        return self.name

    def has(self, feature: Feature) -> bool:
        return feature in self.srtctl.features

    @cached_property
    def alias_groups(self) -> list[Sequence[str]]:
        """The full names of each argument that compiling reads: the sizes, and those of speculation."""
        groups = list(self.settings.values())
        if (keys := self.speculation) and keys.config:
            groups.append([keys.config])
        elif keys:
            names = (keys.length, *keys.switch, *keys.length_by_method.values())
            groups += [keys.method, keys.model, *([name] for name in names)]
        return groups

    @cached_property
    def described_names(self) -> frozenset[str]:
        return frozenset(name for group in self.alias_groups for name in group)

    @cached_property
    def abbreviations(self) -> frozenset[str]:
        """The keys that may be short for one of `described_names`. Only a flag table can tell."""
        return self._prefixes(self.described_names)

    @cached_property
    def size_abbreviations(self) -> frozenset[str]:
        return self._prefixes(frozenset(name for group in self.settings.values() for name in group))

    def _prefixes(self, names: frozenset[str]) -> frozenset[str]:
        if self.passing.file:
            return frozenset()
        return frozenset(name[:length] for name in names for length in range(1, len(name))) - names


_ENGINES = DataFolder("engines/*", Engine)


@cache
def engines() -> dict[str, Engine]:
    """Every described engine, by name. It reads all their files, which a launcher should not wait for."""
    return {name: file.content for name, file in _ENGINES.files.items()}


@lru_cache(maxsize=64)
def engine_named(name: str) -> Engine:
    """The engine's description, or an empty one for an engine that infx does not know."""
    return _ENGINES.files[name].content if name in _ENGINES.files else Engine(name, name)


def engine_of(framework: str) -> Engine | None:
    """The engine that a master's `framework` means."""
    likely_first = sorted(_ENGINES.files, key=lambda name: name not in framework)
    return next(
        (engine for engine in map(engine_named, likely_first) if framework in engine.frameworks), None
    )


def engines_with(feature: Feature) -> list[str]:
    return [name for name, engine in engines().items() if engine.has(feature)]
