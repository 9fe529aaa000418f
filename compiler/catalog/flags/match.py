"""Which builds of an engine or a frontend a job may run."""

from typing import Literal, NamedTuple

from .table import Table


class Match(NamedTuple):
    """The tables that stand for an image.

    | Kind | The image | `tables` |
    |---|---|---|
    | `exact` | names a release, or has a table pinned to it | that one |
    | `runtime` | is a Dynamo runtime, whose wheel asks for one release | that one |
    | `nightly` | has a date, or is a development build | the release before it, and those just after |
    | `missing` | names a release that has no table | none |
    | `unmapped` | says nothing of what it holds | none |
    """

    kind: Literal["exact", "runtime", "nightly", "missing", "unmapped"]
    tables: tuple[Table, ...] = ()
    reason: str = ""
    """Why there are no `tables`."""
    stand_ins: tuple[Table, ...] = ()
    """The neighbours of a missing release, or of a pinned build that is no release; else every release."""
    missing_release: str = ""

    @property
    def certain(self) -> bool:
        """Whether what holds for this match is an error. For any other, it is a warning at most."""
        return self.kind == "exact"

    @property
    def candidates(self) -> tuple[Table, ...]:
        """The tables to judge by, oldest first. Only what holds in all of them holds for the image."""
        return self.tables or self.stand_ins

    @property
    def releases(self) -> tuple[str, ...]:
        """The releases that the image may hold, or lie between, oldest first."""
        if self.missing_release:
            return (self.missing_release,)
        return tuple([table.release for table in self.stand_ins or self.tables])
