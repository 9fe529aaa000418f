"""Time each infx command and library call as a whole process, and compare it with related work.

PROJECT, which may be a folder of plain recipes, takes the place of the made-up inputs. srtctl and Slurm
are stand-ins, so nothing is submitted, and nothing is downloaded.
"""

import compileall
import os
import pickle
import shlex
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from fnmatch import fnmatchcase
from functools import cache, partial
from pathlib import Path
from statistics import median, mode
from tempfile import TemporaryDirectory
from typing import NamedTuple

import click
import synthetic
import synthetic_jobs
import synthetic_shapes
from synthetic import edit_recipes, multiply

import infx_recipes
from infx_recipes.compile.build import build_jobs
from infx_recipes.compile.workspace import open_folder

SCRIPTS = Path(__file__).parent
PROGRAMS = {
    "infx": Path(sys.executable).with_name("infx"),
    "python": sys.executable,
    "scripts": SCRIPTS,
}
OFFLINE = {"HF_HUB_OFFLINE": "1", "PIP_NO_INDEX": "1", "GIT_ALLOW_PROTOCOL": "file"}
LOADER = "srtctl's loader"


class Row(NamedTuple):
    """A piece of work. The `{names}` in its command are those of `PROGRAMS` and `Inputs`."""

    name: str
    command: str
    against: str | None = None
    """The row whose time this one's is divided by."""
    grows: bool = True
    """Whether it is also timed on a larger input."""


def call(name: str, code: str, values: str, against: str) -> Row:
    """A library call. Its code has the words of `values` as `given`."""
    program = f"import sys; from infx_recipes import Project, Sweep; given = sys.argv[1:]; {code}"
    return Row(f"Project.{name}", f"{{python}} -c {shlex.quote(program)} {values}", against)


def method(name: str, code: str, values: str, against: str, project: str = "{project}") -> Row:
    """As `call`, with the `project` open."""
    return call(name, f"project = Project.open(given.pop()); {code}", f"{values} {project}", against)


SUBMIT = "{infx} -C {project} submit --force {place} --max-nodes 72 --canary"
PLAN = "project.plan(given[0], Sweep(cluster=given[1]), max_nodes=72, canary=True)"

ON_NOTHING = [
    Row("python", "{python} -c pass", grows=False),
    *(
        Row(words, f"{{infx}} {words}", "python", grows=False)
        for words in ("--help", "check --help", "submit --help", "status --help", "rule", "catalog list")
    ),
    Row(
        "completion", "env _INFX_COMPLETE=bash_complete COMP_WORDS='infx ge' COMP_CWORD=1 {infx}", grows=False
    ),
    Row("catalog show", "{infx} catalog show sglang tp-size", "python", grows=False),
    Row("init", "{infx} init {out}", "python", grows=False),
]
ON_MASTERS = [
    Row("floor", "{python} {scripts}/floor.py {floor} {out}"),
    Row("generate", "{infx} -C {project} generate --output-dir {out}", "floor"),
    Row("bind", "{infx} -C {project} bind {id} --output-dir {out}", "floor"),
    Row("bind --from-env", "env {variables} {infx} -C {project} bind --from-env --output-dir {out}", "floor"),
    Row("generate --check", "{infx} -C {generated} generate --check", "generate"),
    Row("check", "{infx} -C {project} check", "generate"),
    Row("check --fix", "{infx} -C {copy} check --fix", "check"),
    Row("diff of one recipe", "{infx} -C {one_edited} diff --base HEAD", "generate"),
    Row("diff of every recipe", "{infx} -C {all_edited} diff --base HEAD", "generate"),
    Row("explain", "{infx} -C {project} explain {id}", "generate"),
    Row("explain of a value", "{infx} -C {project} explain {id} model.path", "generate"),
    Row("graph", "{infx} -C {project} graph", "generate"),
    Row("matrix", "{infx} -C {project} matrix", "generate"),
    Row("submit --dry-run", SUBMIT + " --dry-run --run-dir {out}", "check"),
    Row("submit", SUBMIT + " --yes --run-dir {out}", "submit --dry-run"),
    Row("submit again", SUBMIT + " --yes --run-dir {run}", "submit --dry-run"),
    Row("status", "{infx} status {run}", "generate"),
    Row("results", "{infx} results {run}", "status"),
    Row("cancel", "{infx} cancel {run}", "status"),
    Row("catalog run", "{infx} -C {copy} catalog run {run}", "results"),
    Row("catalog sync --dry-run", "{infx} -C {project} catalog sync --dry-run", "generate"),
    Row("bump", "{infx} -C {copy} bump {image}", "generate"),
    Row("schemas", "{infx} -C {copy} schemas"),
    method("points", "project.points()", "", "matrix"),
    method("generate", "project.generate(*given)", "{out}", "generate"),
    method("bind", "project.bind(project.point(*given)).to_yaml()", "{id}", "bind"),
    method(
        "bind_environment",
        "project.bind_environment(dict(each.split('=', 1) for each in given)).to_yaml()",
        "{variables}",
        "bind --from-env",
    ),
    method("check", "project.check()", "", "check"),
    method("diff", "project.diff('HEAD').as_json()", "", "diff of one recipe", "{one_edited}"),
    method("explain", "project.explain(*given)", "{id}", "explain"),
    method("matrix", "project.matrix()", "", "matrix"),
    method("plan", PLAN, "{out} {cluster}", "submit --dry-run"),
    method("submit", f"project.submit({PLAN}, force=True)", "{out} {cluster}", "submit"),
    call("status", "Project.status(*given)", "{run}", "status"),
    call("results", "Project.results(*given).as_json()", "{run}", "results"),
    call("cancel", "Project.cancel(*given)", "{run}", "cancel"),
]
ON_PLAIN = [
    Row(LOADER, "{srtctl} {scripts}/srtctl_loader.py {recipe_list}", grows=False),
    Row("check", "{infx} check {project}", LOADER),
    Row("check of one file", "{infx} check {one_recipe}", grows=False),
    Row("generate", "{infx} -C {project} generate --output-dir {out}", LOADER),
    Row("matrix", "{infx} -C {project} matrix", "generate"),
    Row("diff of every recipe", "{infx} -C {all_edited} diff --base HEAD", "generate"),
    Row("submit --dry-run", SUBMIT + " --dry-run --run-dir {out}", "check"),
    method("check", "project.check()", "", "check"),
]
ON_SHAPES = [
    Row("generate", "{infx} -C {project} generate --output-dir {out}"),
    Row("check", "{infx} -C {project} check", "generate"),
    Row("diff", "{infx} -C {all_edited} diff --base HEAD", "generate"),
    Row("explain", "{infx} -C {project} explain {id}", "generate"),
    Row("submit --dry-run", SUBMIT + " --dry-run --run-dir {out}", "check"),
]
REWRITES = [
    Row("add", "{infx} -C {starter} add {project} --runner h200 --skip-errors"),
    method("add", "project.add(*given, runner='h200', skip_errors=True)", "{project}", "add", "{starter}"),
    Row("migrate --factor", "{infx} -C {project} migrate --factor --output-dir {out}"),
]
ON_AN_OLD_TREE = [Row("migrate", "{infx} -C {project} migrate --output-dir {out}"), REWRITES[-1]]
ON_SOURCES = [
    Row("catalog sync", "{infx} -C {copy} catalog sync --repository sglang={project}/.engine"),
    Row(
        "catalog add", "{infx} catalog add {project}/.engine --commit v9.0.0 --output-dir {out}", grows=False
    ),
    Row("catalog model", "{infx} catalog model a/b --from {project}/.model --output-dir {out}", grows=False),
]
ON_JOBS = [
    Row("results", "{infx} results {project}"),
    Row("results --against", "{infx} results {project} --against {project}", "results"),
    call("results", "Project.results(*given).as_json()", "{project}", "results"),
]
ON_A_LOG = [
    Row(
        "a loop", """{python} -c 'import sys\nfor line in open(sys.argv[1], "rb"): pass' {log}""", grows=False
    ),
    Row("results", "{infx} results {project}", "a loop", grows=False),
]

Maker = Callable[[Path, int], Path]
"""Writes an input into a folder, at so many times its usual size."""


def at_one_size(rows: list[Row]) -> list[Row]:
    return [row._replace(grows=False) for row in rows]


def groups(project: Path | None) -> Iterator[tuple[str, Maker, list[Row]]]:
    if project and open_folder(project)[1].is_plain:
        yield "plain", partial(multiply, project), ON_PLAIN
        yield "no sweeps", partial(synthetic.without_sweeps, project), ON_PLAIN[:2]
        yield (
            "many, no sweeps",
            lambda root, _: synthetic.without_sweeps(project, root, 10),
            at_one_size(ON_PLAIN[:2]),
        )
        yield "written out", partial(synthetic.written_out, project), at_one_size(ON_PLAIN[:2])
        return
    if project:
        yield "fleet", partial(multiply, project), ON_MASTERS
        return
    yield "start", lambda folder, _: folder, ON_NOTHING
    yield "starter", synthetic.make_starter, at_one_size(ON_MASTERS)
    yield "fleet", synthetic.make_fleet, ON_MASTERS
    yield "plain", synthetic.make_plain, ON_PLAIN
    yield "no sweeps", partial(synthetic.make_plain, has_sweeps=False), ON_PLAIN[:2]
    yield "recipes", synthetic_shapes.some_recipes, REWRITES
    yield "an old tree", synthetic.make_old_tree, ON_AN_OLD_TREE
    yield "nightly images", synthetic_shapes.nightly_images, ON_SOURCES
    for name, make in synthetic_shapes.SHAPES.items():
        yield name, make, ON_SHAPES
    yield "jobs", lambda folder, times: synthetic_jobs.make_jobs(folder, 500 * times), ON_JOBS
    for name, lines in synthetic_jobs.LOGS.items():
        yield (
            f"200 MB of {name}",
            lambda folder, _, lines=lines: synthetic_jobs.make_log(folder, lines),
            ON_A_LOG,
        )


class Inputs:
    """One input at one size, and what the commands need of it. Each part is made when it is first named."""

    def __init__(self, scratch: Path, make: Maker, times: int, srtctl: str | None) -> None:
        self._scratch = scratch
        self._make = partial(make, scratch / "project", times)
        self._parts: dict[str, object] = PROGRAMS | {"srtctl": srtctl}
        self._build = cache(self._built)

    def __getitem__(self, name: str) -> str:
        """As words of a shell command. The folders that a command changes are made afresh each time."""
        if name not in self._parts or name in ("out", "copy", "starter"):
            self._parts[name] = getattr(self, name)()
        part = self._parts[name]
        return shlex.join(map(str, part if isinstance(part, list) else [part]))

    def project(self) -> Path:
        if "project" not in self._parts:
            self._scratch.mkdir()
            self._parts["project"] = self._make()
        return self._parts["project"]

    def _built(self):
        workspace = open_folder(self.project())[1]
        build = build_jobs(workspace)
        if build.failed:
            raise click.ClickException("the project does not compile; see infx generate")
        return workspace, build.jobs, build.jobs[len(build.jobs) // 2]

    def _recipes(self) -> list[str]:
        return list(dict.fromkeys(job.composition.recipe.file for job in self._build()[1]))

    def out(self) -> Path:
        self.project()
        shutil.rmtree(self._scratch / "out", ignore_errors=True)
        return self._scratch / "out"

    def copy(self) -> Path:
        return shutil.copytree(self.project(), self.out())

    def generated(self) -> Path:
        root = shutil.copytree(self.project(), self._scratch / "generated")
        infx_recipes.Project.open(root).generate(root / "generated")
        return root

    def starter(self) -> Path:
        return synthetic.make_starter(self.out(), 1)

    def run(self) -> Path:
        """The jobs of the largest cluster, submitted and ended."""
        run(SUBMIT.format_map(self) + f" --yes --run-dir {self._scratch}/run")
        return self._scratch / "run"

    def id(self) -> str:
        return self._build()[2].point.id

    def variables(self) -> list[str]:
        """Without the workflow's PYTHON* variables: they turn bytecode caching off."""
        environment = self._build()[2].point.environment()
        return [f"{name}={value}" for name, value in environment.items() if not name.startswith("PYTHON")]

    def cluster(self) -> str:
        """The one with the most jobs."""
        return mode(cluster.id for job in self._build()[1] for cluster in job.clusters)

    def place(self) -> list[str]:
        """Plain recipes have no cluster to choose."""
        return [] if self._build()[0].is_plain else ["--cluster", self.cluster()]

    def image(self) -> str:
        has_sglang = any(job.recipe.generating_engine.name == "sglang" for job in self._build()[1])
        return "lmsysorg/sglang:v0.5.20-cu130" if has_sglang else "another-tag"

    def floor(self) -> Path:
        workspace, jobs, _ = self._build()
        files = [str(self.project() / document.file) for document in workspace.reader.documents]
        path = self._scratch / "floor.pickle"
        path.write_bytes(pickle.dumps((files, [job.tree.plain for job in jobs])))
        return path

    def one_edited(self) -> Path:
        return edit_recipes(self.project(), self._scratch / "one", [self._build()[2].composition.recipe.file])

    def all_edited(self) -> Path:
        return edit_recipes(self.project(), self._scratch / "all", self._recipes())

    def one_recipe(self) -> Path:
        return self.project() / self._build()[2].composition.recipe.file

    def recipe_list(self) -> Path:
        path = self._scratch / "recipes.txt"
        path.write_text("\n".join(str(self.project() / file) for file in self._recipes()), "utf-8")
        return path

    def log(self) -> Path:
        return next(self.project().rglob("*_w0.out"))


class Timing(NamedTuple):
    wall: float
    cpu: float
    """With that of its children."""
    exit_code: int


def run(command: str) -> Timing:
    start = time.perf_counter()
    with subprocess.Popen(shlex.split(command), stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as process:
        said = process.stderr.read().decode()
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode not in (0, 1) or "Traceback" in said:  # findings give 1, and the table shows it
        raise click.ClickException(f"{command} failed:\n{said}")
    return Timing(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, process.returncode)


def measure(rows: list[Row], inputs: Inputs, rounds: int, seconds: float) -> dict[str, Timing]:
    """The median of each row. They run in alternation, each until it has had its rounds or its seconds."""
    runs: dict[str, list[Timing]] = {row.name: [] for row in rows}
    for _ in range(rounds):
        for row in rows:
            if sum(timing.wall for timing in runs[row.name]) < seconds:
                runs[row.name].append(run(row.command.format_map(inputs)))
    return {name: Timing(*map(median, zip(*timings, strict=True))) for name, timings in runs.items()}


def line(row: Row, usual: dict[str, Timing], large: dict[str, Timing], clock: str) -> str:
    def ratio(timing: Timing, other: Timing) -> float:
        return getattr(timing, clock) / getattr(other, clock)

    own = usual[row.name]
    growth = f"{ratio(large[row.name], own):.1f} x" if row.name in large else ""
    text = f"  {row.name:<26}{own.wall * 1000:8.0f}{own.cpu * 1000:8.0f}{growth:>10}"
    if row.against in usual:
        share = ratio(own, usual[row.against])
        text += f"  {1 / share:.1f} times as fast as" if row.against == LOADER else f"  {share:.2f} x"
        text += f" {row.against}"
    return text + ("  (exit 1)" if own.exit_code or large.get(row.name, own).exit_code else "")


@click.command(help=__doc__)
@click.argument("project", required=False, type=click.Path(exists=True, path_type=Path))
@click.option("--only", multiple=True, metavar="GLOB", help="Such rows, as 'fleet: check'. Repeatable.")
@click.option("--rounds", default=5, show_default=True, help="The most runs of a row.")
@click.option("--seconds", default=2.0, show_default=True, help="A row that has run so long is not repeated.")
@click.option("--times", default=10, show_default=True, help="The size of the larger input; 1 for none.")
@click.option("--clock", type=click.Choice(["wall", "cpu"]), default="wall", help="Which time is compared.")
@click.option("--srtctl", metavar="PYTHON", help="Compare plain recipes with this interpreter's srtctl.")
def main(
    project: Path | None,
    only: tuple[str, ...],
    rounds: int,
    seconds: float,
    times: int,
    clock: str,
    srtctl: str | None,
) -> None:
    compileall.compile_dir(Path(infx_recipes.__file__).parent, quiet=1)  # as pip does for a wheel
    stand_ins = click.get_current_context().with_resource(TemporaryDirectory())
    os.environ |= OFFLINE | {"PATH": f"{synthetic_jobs.make_stand_ins(Path(stand_ins))}:{os.environ['PATH']}"}
    print(f"{'':<28}{'wall ms':>8}{'CPU ms':>8}{f'{times} x input':>12}")
    for group, make, every_row in groups(project):
        rows = [row for row in every_row if srtctl or row.name != LOADER]
        rows = [row for row in rows if any(fnmatchcase(f"{group}: {row.name}", glob) for glob in only or "*")]
        if not rows:
            continue
        with TemporaryDirectory() as scratch:
            usual = measure(rows, Inputs(Path(scratch, "usual"), make, 1, srtctl), rounds, seconds)
            growing = [row for row in rows if row.grows and times > 1]
            large = measure(growing, Inputs(Path(scratch, "large"), make, times, srtctl), rounds, seconds)
        print(group, *(line(row, usual, large, clock) for row in rows), sep="\n", flush=True)


if __name__ == "__main__":
    main()
