"""`data/acceptance.yaml`, which says what each table holds."""

from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase
from typing import NamedTuple

from ...data import DataFile
from ...model.point import RowPoint
from ...model.speculation import Speculation


class CurveRule(NamedTuple):
    """A shipped rule for choosing a curve, or one under `curves` in `infx.yaml`."""

    curve: str | None
    model_prefix: Sequence[str] | None = None
    framework: Sequence[str] | None = None
    method: Sequence[str] | None = None
    sampling: Sequence[str] | None = None
    draft_model: str = "*"

    def matches(self, point: RowPoint, spec: Speculation | None) -> bool:
        """Whether every condition holds. Without `spec`, none about the speculation does."""
        conditions = (
            (self.model_prefix, point.read("model-prefix")),
            (self.framework, point.framework),
            (self.method, spec.method if spec else None),
            (self.sampling, spec.sampling if spec else None),
        )
        is_draft = fnmatchcase(spec.draft_model.lower() if spec else "", self.draft_model)
        return is_draft and all(wanted is None or value in wanted for wanted, value in conditions)


class AlgorithmRule(NamedTuple):
    method: Sequence[str]
    algorithm: str
    model_prefix: Sequence[str] | None = None


class ModelRule(NamedTuple):
    """What holds on one engine for the models whose prefix matches a pattern."""

    model_prefix: str
    engine: str
    removed_when_forced: Sequence[str] = ()
    chain_methods: Sequence[str] = ()


class AcceptanceFacts(NamedTuple):
    curves: Sequence[CurveRule]
    algorithms: Sequence[AlgorithmRule]
    cache_types: Mapping[str, str | None]
    models: Sequence[ModelRule]


ACCEPTANCE = DataFile("acceptance", AcceptanceFacts)
