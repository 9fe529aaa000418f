"""`infx catalog model`: a model's record, from its own config."""

from __future__ import annotations

from pathlib import Path

import click

from ..catalog.checkpoints.record import FOLDER as RECORDS
from ..catalog.checkpoints.record import LARGEST, Model, encode, file_name
from ..catalog.checkpoints.shipped import shipped_files, shipped_record
from ..catalog.checkpoints.store import HUB_PREFIX, Models
from ..catalog.make.models.checkpoint import from_folder
from ..catalog.make.sources import project_folder
from ..files.read.files import Files, Reader
from ..files.read.schema import SchemaChecker
from ..files.write.own import write_own_file
from ..model.diagnostics import Diagnostic, collecting, failure, printable
from .common import FOLDER, print_columns

_LONGEST_FILE_NAME = 200
"""Leaves room for the names of the draft and the lock beside the file."""


@click.command()
@click.argument("name")
@click.option(
    "--from",
    "checkpoint",
    metavar="DIR",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="Read this checkpoint folder, and not the Hub.",
)
@click.option("--output-dir", type=FOLDER, help="Write here, and not to the project's catalog/models.")
@click.pass_obj
def model(folder: Path, name: str, checkpoint: Path | None, output_dir: Path | None) -> None:
    """Record a model's sizes and format from its config.json, for the checks.

    NAME is the model as a master or recipe names it, such as Qwen/Qwen3-8B. No weights are downloaded.
    """
    name = name.removeprefix(HUB_PREFIX)
    if not name.strip("/. ") or not name.isprintable() or len(file_name(name)) > _LONGEST_FILE_NAME:
        raise click.BadParameter("give a model's name, such as Qwen/Qwen3-8B", param_hint="NAME")
    target = output_dir or _project_records(folder)
    record = from_folder(name, checkpoint) if checkpoint else _from_hub(name)
    click.echo(printable(f"Wrote {_write(target, record)}:"))
    print_columns([[f"  {subject}", text] for subject, text in _summary(record) if text])


def add_from_hub(folder: Path, name: str) -> Path:
    """Write a Hub model's record into the project in `folder`. Raises `CompileError` if that fails."""
    return _write(_project_records(folder), _from_hub(name))


def _from_hub(name: str) -> Model:
    from ..catalog.make.models.hub import from_hub

    record, gap = from_hub(name)
    if gap:
        click.echo(printable(f"note: {gap}"), err=True)
    return record


def record_rows(files: Files, faults: list[Diagnostic]) -> list[dict[str, object]]:
    """What `catalog list` says of each record. A project's record hides the shipped one of its name."""
    store = Models(Reader(files), SchemaChecker())
    records = {file: (shipped_record(file), "infx") for file in shipped_files()}
    for path in files.names(RECORDS):
        with collecting(faults):
            if own := store.read(path):
                records[path.removeprefix(f"{RECORDS}/")] = own, "project"
    return [
        {
            "model": record.name,
            "layers": record.layers,
            "heads": record.heads,
            "experts": record.experts,
            "context": record.positions,
            "quantization": record.quantization,
            "from": origin,
        }
        for _, (record, origin) in sorted(records.items())
    ]


def _project_records(folder: Path) -> Path:
    return project_folder(folder, RECORDS)


def _write(target: Path, record: Model) -> Path:
    sizes = [*record, *(part.parameters for part in record.weights)]
    if not all(0 <= size <= LARGEST for size in sizes if isinstance(size, int)):
        raise failure("catalog", f"the checkpoint of {record.name} states sizes that no model has")
    path = target / file_name(record.name)
    write_own_file(path, encode(record))
    return path


def _summary(record: Model) -> list[tuple[str, str]]:
    """What a user can compare with the model's card. A line without text is left out."""
    unknown = "not known, so not checked"
    heads = (
        f"{record.heads}, with {record.kv_heads} for KV" if record.kv_heads else str(record.heads or unknown)
    )
    scaling = f", with {record.rope_type} scaling by {record.rope_factor:g}" if record.rope_factor else ""
    blocks = f", in blocks of {record.block}" if record.block else ""
    if record.tensor_bytes:
        weights = f"{record.tensor_bytes / 2**30:.2f} GiB, from the safetensors headers"
    elif record.weights:
        weights = f"at least {sum(part.gib for part in record.weights):.2f} GiB, from the config alone"
    else:
        weights = unknown
    return [
        ("architecture", record.architecture or unknown),
        ("layers", str(record.layers or unknown)),
        ("heads", heads),
        ("experts", f"{record.experts}, each {record.expert_width} wide" if record.experts else ""),
        ("context", f"{record.positions}{scaling}" if record.positions else unknown),
        ("quantization", f"{record.quantization}{blocks}"),
        ("weights", weights),
    ]
