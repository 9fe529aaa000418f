"""What srtctl's output folder says of a submission. The folder is named by Slurm's id, which is reused."""

from __future__ import annotations

import os
from collections.abc import Sequence
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

from ..compile.launch.facts import RECIPE
from ..model.secrets import without_secrets
from ..results.folder import closing_state, edges
from .record import Submission, reporting
from .slurm import State

_SHOWN_LINES = 20
_TAIL_BYTES = 16_384
_RECIPE_LINE = b"Config: "
"""Each attempt starts its log with this, and the path of the recipe that was submitted."""


class Ending(NamedTuple):
    """How a log ends."""

    state: State | None = None
    """What Slurm's or srtctl's closing words say, if it has any."""
    mark: str = ""
    """Changes when another attempt writes the log. Empty if nothing is written."""


def log_path(outputs: str | None, job_id: str) -> Path | None:
    return Path(outputs, job_id, f"logs/sweep_{job_id}.log") if outputs else None


def is_own_log(log: Path, submission: Submission) -> bool | None:
    """Whether the log's last attempt is of this submission. None if the log does not say."""
    if submission.tag in str(log):
        return True
    is_own = None
    with suppress(OSError), log.open("rb") as stream:
        for line in stream:
            if line.startswith(_RECIPE_LINE):
                is_own = submission.tag.encode() in line
    return is_own


def ending(log: Path | None) -> Ending:
    text = "\n".join(last_lines(log))
    if not text:
        return Ending()
    return Ending(closing_state(text), sha256(text.encode()).hexdigest()[:16])


def last_lines(path: Path | None, secrets: Sequence[str] = ()) -> list[str]:
    """The end of a log, which may be huge, or not there. These secrets and all named ones are hidden."""
    with suppress(OSError):
        if path:
            head, tail = edges(path, _TAIL_BYTES)
            lines = list(filter(str.strip, (tail or head).decode(errors="replace").splitlines()))
            return [without_secrets(line.rstrip(), secrets) for line in lines[-_SHOWN_LINES:]]
    return []


def has_recipe(outputs: Path, job_folder: Path) -> bool:
    """Whether srtctl has copied the recipe to where the job reads it, which it does after sbatch."""
    copy = outputs / "config.yaml"
    try:
        return copy.read_bytes() == (job_folder / RECIPE).read_bytes()
    except OSError:
        return os.path.lexists(copy)


def id_from_outputs(submission: Submission) -> str | None:
    """srtctl names a job's output folder by its id. Only a folder of this job's own can tell it."""
    if submission.outputs and submission.tag in submission.outputs:
        folder = Path(submission.outputs)
        with reporting(folder), suppress(FileNotFoundError):
            return min((path.name for path in folder.iterdir() if path.name.isdecimal()), default=None)
    return None
