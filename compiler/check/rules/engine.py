"""What the engine itself refuses, under `check --engine`. `check/engine/` has the work."""

from __future__ import annotations

from collections.abc import Iterator

from ..rule import Finding, Fleet, project_rule

RULE = "engine-refusal"


@project_rule(
    RULE,
    reason="""With --engine, SGLang or vLLM itself handles each worker's arguments on a CPU and builds its
    first rank, and this is what it refused. It is an error where that engine is the image's own, or of the
    image's release, and otherwise a warning. An engine stops at its first objection: there may be more.""",
    fix="change the setting that the engine names",
    example="""
    recipe: {roles: {agg: {args: {page-size: 48}}}}
    """,
)
def engine_refusal(fleet: Fleet) -> Iterator[Finding]:
    yield from fleet.engine_findings
