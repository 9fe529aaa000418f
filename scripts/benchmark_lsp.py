"""Time `infx lsp` from an edit to its findings, against a whole `infx check`, and watch its memory."""

import compileall
import subprocess
import sys
import time
from pathlib import Path
from statistics import median, quantiles
from tempfile import TemporaryDirectory

import click
from lsp_client import Editor
from synthetic import make_fleet

import infx_recipes
from infx_recipes.compile.build import build_jobs
from infx_recipes.compile.workspace import open_folder

RECIPES = 20
"""How many recipes, evenly spread over the project, are edited in turn."""
RUN = 100
"""After so many edits, typing pauses until the whole project has been checked."""


def whole_check(root: Path) -> float:
    start = time.perf_counter()
    subprocess.run(
        [sys.executable, "-m", "infx_recipes", "-C", root, "check"], capture_output=True, check=False
    )
    return time.perf_counter() - start


def megabytes(editor: Editor) -> float:
    command = ["ps", "-o", "rss=", "-p", str(editor.process.pid)]
    return int(subprocess.run(command, capture_output=True, check=True).stdout) / 1024


def measure(project: Path, edits: int) -> None:
    root, workspace = open_folder(project)
    jobs = build_jobs(workspace).jobs
    files = sorted({root / job.composition.recipe.file for job in jobs})
    texts = {path: path.read_text("utf-8") for path in files[:: -(-len(files) // RECIPES)]}
    print(f"{len(jobs)} points; {edits} edits of {len(texts)} recipes")

    editor = Editor(root)
    for path in texts:
        editor.open(path)
    checks, waits, busy_waits, memory = [], [], [], []
    for number in range(1, edits + 1):
        path, is_last_of_run = list(texts)[number % len(texts)], number % RUN == 0
        if is_last_of_run:
            # The server starts its whole check after 0.75 s. Each run meets that at a later moment.
            time.sleep(0.8 + 0.8 * number / edits)
        start = time.perf_counter()
        editor.change(path, f"# edit {number}\n" * (1 + number % 3) + texts[path])  # every finding moves
        (busy_waits if is_last_of_run else waits).append(time.perf_counter() - start)
        if is_last_of_run:
            time.sleep(1 + (checks[-1] if checks else whole_check(root)))  # the server's own check ends
            memory.append(megabytes(editor))
            checks.append(whole_check(root))
    editor.quit()

    check = median(checks)
    print(f"{'check':<40} {check * 1000:6.0f} ms")
    for name, seconds in (
        ("median", median(waits)),
        ("95th percentile", quantiles(waits, n=20)[-1]),
        ("during a whole check", median(busy_waits)),
        ("the slowest of all", max(waits + busy_waits)),
    ):
        print(f"{'edit to findings, ' + name:<40} {seconds * 1000:6.0f} ms  {seconds / check:5.3f} x check")
    print(f"MB after each {RUN} edits:", *(f"{size:.0f}" for size in memory))


@click.command(help=__doc__)
@click.argument("project", required=False, type=click.Path(exists=True, path_type=Path))
@click.option("--edits", default=1000, show_default=True, type=click.IntRange(RUN))
def main(project: Path | None, edits: int) -> None:
    compileall.compile_dir(Path(infx_recipes.__file__).parent, quiet=1)  # as pip does for a wheel
    with TemporaryDirectory() as folder:
        measure(project or make_fleet(Path(folder, "synthetic")), edits)


if __name__ == "__main__":
    main()
