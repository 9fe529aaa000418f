"""Finding each job's result files, in its own folder and wherever its mounts put them.

A mounted folder is shared between jobs. A file there is a job's only if it was written while the job ran, is
for one of its concurrencies, is not named for another job, and fits no other job.
"""

from __future__ import annotations

import os
import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import get_args

from ..compile.launch.facts import WORKSPACE
from ..model.diagnostics import Diagnostic
from .clients import Form, Reading, read_result
from .folder import JobFolder

_DEPTH = 5
_SLACK_SECONDS = 10
_CONC_IN_NAME = re.compile(r"(?:\b|_)conc(?:urrency)?_?(\d{1,9})")
_SUMMARY, _REQUESTS = "profile_export_aiperf.json", "profile_export.jsonl"
_SA_BENCH_NAME = re.compile(r"results_concurrency_\d+_gpus_\w+\.json")

Listings = dict[tuple[Path, int], list[tuple[float, Path]]]
"""The files of each shared folder down to a depth, in the order in which they were written."""


def readings_of(jobs: Sequence[JobFolder]) -> list[list[Reading]]:
    """For each job, one reading for each thing that it measured."""
    listings: Listings = {}
    shared = [list(_shared_readings(job, listings)) for job in jobs]
    claims = Counter(reading.file for readings in shared for reading in readings)
    found = []
    for job, readings in zip(jobs, shared, strict=True):
        own = _read(job, _files(job, job.path, _DEPTH), job.path) if job.path else []
        best = _best([*own, *(reading for reading in readings if claims[reading.file] == 1)])
        measured = {reading.conc for reading in best}
        for reading in readings:
            if claims[reading.file] > 1 and reading.conc not in measured:
                _leave_out(job, reading.file, "several jobs could have written it")
        found.append(best)
    return found


def _files(job: JobFolder, folder: Path, depth: int) -> list[Path]:
    files = []
    for name in job.listing(folder):
        if name.endswith((".json", ".jsonl")):
            files.append(folder / name)
        elif depth and not name.startswith((".", "warmup")) and not name.endswith((".out", ".log", ".yaml")):
            files += _files(job, folder / name, depth - 1)
    return files


def _read(job: JobFolder, files: Sequence[Path], top: Path) -> list[Reading]:
    """aiperf's requests are many, so they are read only where nothing better tells of their concurrency."""
    readings: list[Reading] = []
    for file in sorted(files, key=lambda file: file.suffix == ".jsonl"):
        in_name = _CONC_IN_NAME.findall(str(file).removeprefix(str(top)))
        conc = int(in_name[-1]) if in_name else None
        conc = conc or (job.concurrencies[0] if len(job.concurrencies) == 1 else None)
        summary = None
        if file.suffix == ".jsonl":
            summary = next((other for other in readings if other.file == file.with_name(_SUMMARY)), None)
            conc = summary.conc if summary else conc
            if any(other.form == "aggregate" and other.conc == conc for other in readings):
                continue
        try:
            reading = read_result(file, _promised_form(job, file))
        except OSError as error:
            job.cannot_read(file, error)
            continue
        if reading:
            reading.conc = reading.conc or conc
            if reading.form == "requests" and not reading.damage:
                if summary and (reading.succeeded or 0) < (summary.succeeded or 0):
                    continue  # it was cut between two lines, and the summary has the whole run
                reading.damage = summary.damage if summary else _unfinished(job)
            readings.append(reading)
    return readings


def _unfinished(job: JobFolder) -> str:
    """aiperf writes its requests as they end, and its summary last."""
    return "" if job.logged_state == "completed" else "the client did not finish"


def _promised_form(job: JobFolder, file: Path) -> Form | None:
    if file.name == _SUMMARY:
        return "summary"
    if _SA_BENCH_NAME.fullmatch(file.name):
        return "fixed-sequence"
    if _is_named_for(job, file):
        return "fixed-sequence" if any(job.lengths) else "aggregate"
    return None


def _result_name(job: JobFolder) -> str | None:
    return job.variable("RESULT_FILENAME") or (job.provenance.result_name if job.provenance else None)


def _is_named_for(job: JobFolder, file: Path) -> bool:
    return _result_name(job) in (file.stem, re.sub(r"_conc\d+$", "", file.stem))


def _best(readings: list[Reading]) -> list[Reading]:
    """AgentX tells of one measurement in up to three files, and a link may repeat any. Keep the best."""
    fixed = (reading for reading in reversed(readings) if reading.form == "fixed-sequence")
    kept = list({os.path.realpath(reading.file): reading for reading in fixed}.values())
    agentic = [reading for reading in readings if reading.form != "fixed-sequence"]
    agentic.sort(key=lambda reading: (reading.conc is None, get_args(Form).index(reading.form)))
    for reading in agentic:
        if not any(_is_same_measurement(reading, other) for other in kept):
            kept.append(reading)
    return sorted(kept, key=lambda reading: (reading.conc or 0, reading.file))


def _is_same_measurement(reading: Reading, other: Reading) -> bool:
    if reading.form == other.form:
        return reading.conc == other.conc and (
            reading.form == "aggregate" or reading.succeeded == other.succeeded
        )
    if reading.conc is None:
        return reading.file.parent == other.file.parent or reading.succeeded == other.succeeded
    return reading.conc == other.conc


def _shared_readings(job: JobFolder, listings: Listings) -> Iterator[Reading]:
    if job.logged_state == "failed" and not any(log.name == "benchmark.out" for log in job.logs):
        return  # its client never started
    places = {job.variable("RESULT_DIR"): _DEPTH}
    if not any(job.lengths):
        places.setdefault(job.variable("AGENTIC_OUTPUT_DIR") or WORKSPACE, 0)  # for InferenceX's aggregate
    seen = set()
    for inside, depth in places.items():
        folder = _on_host(job, inside) if inside and job.sweep_log else None
        if folder is None:
            continue
        if (folder, depth) not in listings:
            listings[folder, depth] = sorted(_dated(_files(job, folder, depth)))
        listing, (start, end) = listings[folder, depth], _lifetime(job)
        written = listing[bisect_left(listing, (start,)) : bisect_left(listing, (end,))]
        files = [file for _, file in written if file not in seen and _may_be_own(job, file, depth)]
        seen.update(files)
        if listing and depth and not written and job.logged_state == "completed":
            _leave_out(job, folder, f"none was written while job {job.path and job.path.name} ran")
        for reading in _read(job, files, folder):
            if not job.concurrencies or reading.conc in job.concurrencies:
                yield reading


def _may_be_own(job: JobFolder, file: Path, depth: int) -> bool:
    if _result_name(job) is None:
        return bool(depth or job.variable("AGENTIC_OUTPUT_DIR") or job.variable("RESULT_DIR"))
    is_anonymous = file.name in (_SUMMARY, _REQUESTS) or _SA_BENCH_NAME.fullmatch(file.name)
    return bool(is_anonymous) or _is_named_for(job, file)


def _on_host(job: JobFolder, inside: str) -> Path | None:
    """Where a folder of the container is. None if that is within the job's folder, or is not known."""
    path = PurePosixPath(inside)
    if path.is_relative_to("/logs"):
        return None
    for mount in (path, *path.parents):
        if (host := job.mounts.get(str(mount))) and job.path:
            folder = Path(os.path.expanduser(host), path.relative_to(mount))  # noqa: PTH111 - never raises
            return None if folder.is_relative_to(job.path) else folder
    if inside != WORKSPACE:
        _leave_out(job, inside, "no mount that the job's files name leads there")
    return None


def _lifetime(job: JobFolder) -> tuple[float, float]:
    """When the job ran, by the file system's clock. Without dates in its log, from when it was submitted."""
    assert job.path and job.sweep_log
    times = [time for time, _ in _dated([job.sweep_log, job.path / "config.yaml", job.path])]
    if not times:
        return 0, 0
    start = min(times) if job.logged_seconds is None else times[0] - job.logged_seconds
    has_ended = job.logged_state != "unknown"
    end = times[0] if has_ended else max((time for time, _ in _dated(job.logs)), default=start)
    return start - _SLACK_SECONDS, end + _SLACK_SECONDS


def _dated(files: Sequence[Path]) -> Iterator[tuple[float, Path]]:
    for file in files:
        with suppress(OSError):  # another job may delete its files at any time
            yield file.stat().st_mtime, file


def _leave_out(job: JobFolder, place: object, reason: str) -> None:
    job.faults.append(Diagnostic("file", f"results in {place} are left out: {reason}", "warning"))
