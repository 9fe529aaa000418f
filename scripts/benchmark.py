"""Time whole infx processes against the floor, in alternation, and report median ratios."""

import compileall
import os
import pickle
import shutil
import subprocess
import sys
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import NamedTuple

import click
import yaml
from synthetic import make_fleet, make_plain, multiply, save
from synthetic_jobs import make_failed_job, make_jobs

import infx_recipes
from infx_recipes import CompileError, Project
from infx_recipes.compile.build import build_jobs
from infx_recipes.compile.workspace import open_folder

INFX = str(Path(sys.executable).with_name("infx"))
SGLANG_IMAGE = "lmsysorg/sglang:v0.5.20-cu130"
LOADER = "srtctl's loader"


class Work(NamedTuple):
    command: list[str | Path]
    against: str | None = None
    """The work whose time this one's is divided by."""
    env: dict[str, str] | None = None
    edits: Path | None = None
    """A project that the command changes. Each run gets a fresh copy of it, as its output folder."""


def run(work: Work, out: Path) -> tuple[float, float]:
    """Seconds of wall time, and peak memory in MB, which is never below this process's own."""
    shutil.rmtree(out, ignore_errors=True)
    if work.edits:
        shutil.copytree(work.edits, out)
    start = time.perf_counter()
    process = subprocess.Popen(
        work.command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, env=os.environ | (work.env or {})
    )
    assert process.stderr is not None
    said = process.stderr.read()
    _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - start
    has_found_something = "check" in work.command or b"left for you to decide" in said
    if status and not has_found_something:
        raise click.ClickException(f"{work.command} failed:\n{said.decode()}")
    return seconds, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


def plan(project: Path, scratch: Path, times: int) -> dict[str, Work]:
    root, workspace = open_folder(project)
    build = build_jobs(workspace)
    if build.failed:
        raise click.ClickException("the project does not compile; see infx generate")
    inputs = [str(root / document.file) for document in workspace.reader.documents]
    (scratch / "job.pickle").write_bytes(
        pickle.dumps((inputs, [each.recipe.tree.plain for each in build.jobs]))
    )
    middle = build.jobs[len(build.jobs) // 2]
    print(f"{len(build.jobs)} points from {len(inputs)} files")

    out = scratch / "out"
    # The workflow's PYTHON* variables turn bytecode caching off, and that would time Python's compiler.
    job = {name: value for name, value in middle.point.environment().items() if not name.startswith("PYTHON")}
    infx: list[str | Path] = [INFX, "-C", root]
    completion = {"_INFX_COMPLETE": "bash_complete", "COMP_WORDS": "infx ge", "COMP_CWORD": "1"}
    one = _edited(multiply(root, scratch / "one", 1), [middle.composition.recipe.file])
    every = _edited(
        multiply(root, scratch / "every", 1), list({e.composition.recipe.file for e in build.jobs})
    )
    has_sglang = any(each.recipe.generating_engine.name == "sglang" for each in build.jobs)
    image = SGLANG_IMAGE if has_sglang else "another-tag"
    bump: list[str | Path] = [INFX, "-C", out, "bump", image]
    works = {
        "python": Work([sys.executable, "-c", ""]),
        "--help": Work([INFX, "--help"]),
        "completion": Work([INFX], env=completion),
        "floor": Work([sys.executable, Path(__file__).with_name("floor.py"), scratch / "job.pickle", out]),
        "generate": Work([*infx, "generate", "--output-dir", out], "floor"),
        "bind POINT": Work([*infx, "bind", middle.point.id, "--output-dir", out], "floor"),
        "bind --from-env": Work([*infx, "bind", "--from-env", "--output-dir", out], "floor", job),
        "check": Work([*infx, "check"], "generate"),
        "diff, one recipe edited": Work([INFX, "-C", one, "diff", "--base", "HEAD"], "generate"),
        "diff, every recipe edited": Work([INFX, "-C", every, "diff", "--base", "HEAD"], "generate"),
        "bump": Work(bump, "generate", edits=multiply(root, scratch / "bumped", 1)),
    }
    try:
        Project.open(root).bind(middle.point).srtslurm()
    except CompileError:
        print(f"bind is left out: the project lacks the cluster facts for {middle.point.id}")
        works = {name: work for name, work in works.items() if not name.startswith("bind")}
    if times > 1:
        large = multiply(root, scratch / "large", times)
        works[f"generate, {times} times the project"] = Work(
            [INFX, "-C", large, "generate", "--output-dir", out], "generate"
        )
        works[f"bump, {times} times the project"] = Work(bump, "bump", edits=large)
    return works


def plan_plain(project: Path, scratch: Path, srtctl: str | None) -> dict[str, Work]:
    """A folder of plain recipes. `check` is compared with the loader of srtctl's Python, if there is one."""
    root, workspace = open_folder(project)
    jobs = build_jobs(workspace).jobs
    files = list(dict.fromkeys(str(root / job.composition.recipe.file) for job in jobs))
    print(f"{len(jobs)} plain jobs from {len(files)} files")
    works = {}
    if srtctl:
        (scratch / "recipes.txt").write_text("\n".join(files), "utf-8")
        loader = Path(__file__).with_name("srtctl_loader.py")
        works[LOADER] = Work([srtctl, loader, scratch / "recipes.txt"])
    against = LOADER if srtctl else None
    return works | {
        "check, plain": Work([INFX, "check", root], against),
        "check, one plain file": Work([INFX, "check", files[len(files) // 2]]),
        "generate, plain": Work([INFX, "-C", root, "generate", "--output-dir", scratch / "out"], against),
    }


def plan_results(scratch: Path) -> dict[str, Work]:
    """A failed job's huge log, against a loop over its lines; and folders of many jobs."""
    log = make_failed_job(scratch / "failed/1", 200)
    few, many = (make_jobs(scratch / f"jobs-{count}", count) for count in (500, 5000))
    loop = "import sys\nfor line in open(sys.argv[1], 'rb'): pass"
    return {
        "a loop over 200 MB": Work([sys.executable, "-c", loop, log]),
        "results, a log of 200 MB": Work([INFX, "results", scratch / "failed"], "a loop over 200 MB"),
        "results, 500 jobs": Work([INFX, "results", few]),
        "results, 5,000 jobs": Work([INFX, "results", many], "results, 500 jobs"),
        "results --against, 500 jobs": Work([INFX, "results", few, "--against", few], "results, 500 jobs"),
    }


def _edited(root: Path, recipes: list[str]) -> Path:
    """Commit the project, then change a value in each of these recipes."""
    identity = ["-c", "user.name=benchmark", "-c", "user.email=benchmark@example.com"]
    for arguments in (["init"], ["add", "."], ["commit", "--message", "base"]):
        subprocess.run(["git", "-C", root, *identity, *arguments], check=True, capture_output=True)
    for path in (root / recipe for recipe in recipes):
        recipe = yaml.load(path.read_bytes(), yaml.CSafeLoader)
        recipe.get("base", recipe).setdefault("environment", {})["EDITED"] = path.name
        save(path, recipe)
    return root


@click.command(help=__doc__)
@click.argument("project", required=False, type=click.Path(exists=True, path_type=Path))
@click.option("--rounds", default=9, show_default=True)
@click.option(
    "--times", default=10, show_default=True, help="How many copies make the large project; 1 for none."
)
@click.option("--srtctl", metavar="PYTHON", help="Compare plain recipes with this interpreter's srtctl.")
def main(project: Path | None, rounds: int, times: int, srtctl: str | None) -> None:
    compileall.compile_dir(Path(infx_recipes.__file__).parent, quiet=1)  # as pip does for a wheel
    with TemporaryDirectory() as folder:
        scratch = Path(folder)
        if project is None:
            works = plan(make_fleet(scratch / "synthetic"), scratch, times)
            works |= plan_plain(make_plain(scratch / "plain"), scratch, srtctl)
            works |= plan_results(scratch)
        elif open_folder(project)[1].is_plain:
            works = plan_plain(project, scratch, srtctl)
        else:
            works = plan(project, scratch, times)
        results = [
            {name: run(work, scratch / "out") for name, work in works.items()} for _ in range(rounds + 1)
        ][1:]
    for name, work in works.items():
        seconds, memory = (median(each[name][part] for each in results) for part in (0, 1))
        line = f"{name:<32} {seconds * 1000:7.0f} ms  within {memory:4.0f} MB"
        if work.against:
            line += (
                f"  {median(each[name][0] / each[work.against][0] for each in results):5.2f} x {work.against}"
            )
        print(line)


if __name__ == "__main__":
    main()
