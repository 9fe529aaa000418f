"""What the tests share: small projects, the command line and the optional corpus."""

import contextlib
import json
import shutil
import subprocess
import textwrap
from pathlib import Path
from typing import NamedTuple

import pytest
import yaml
from click.testing import CliRunner

from infx_recipes import CompileError, Project
from infx_recipes.cli import cli
from infx_recipes.files.read.parse import parse

REPOSITORY = Path(__file__).resolve().parent.parent
CORPUS = REPOSITORY.parent / "shared" / "corpus"

needs_corpus = pytest.mark.skipif(
    not CORPUS.is_dir(), reason="the corpus of real InferenceX files is not beside this repository"
)

MASTER = "recipes/demo-master.yaml"
RECIPE = "recipes/demo/recipe.yaml"
CLUSTER = "clusters/lab.yaml"

_ENTRY = """
image: lmsysorg/sglang:v0.5.15-cu130
model: acme/Demo
model-prefix: demo
precision: fp8
framework: sglang
runner: cluster:lab
multinode: false
srt-recipe-dir: demo
"""
_CLUSTER = """
gpus-per-node: 8
available-cpu-dram-mib: 2000000
gpu: h200
labels: [h200]
lanes: [{power: [{}]}]
models: {entries: {Demo: {root: models, dir: demo}}}
slurm:
  partition: batch
  exclusive: true
  volumes: {models: {path: /models}, hf-hub-cache: {path: /cache/hub}}
  srt-slurm: {network-interface: eth0, power-exporter-port: 9401}
"""
_FRAGMENTS = {
    "fragments/agentic.yaml": "benchmark: {type: custom, command: bash agentic.sh}\n",
    "fragments/fixed-sequence-single.yaml": "benchmark: {type: custom, command: bash single.sh}\n",
    "fragments/fixed-sequence-multi.yaml": "benchmark: {type: custom, command: bash multi.sh}\n",
    "fragments/telemetry-dcgm.yaml": "telemetry: {dcgm_exporter: {container_image: dcgm-exporter}}\n",
}


def tree(text, file="recipe.yaml", layer="recipe"):
    """A located tree from YAML text."""
    return parse(file, textwrap.dedent(text).lstrip("\n").encode(), layer).root


def write(root, files):
    """Write `{path: text}` under `root`. None deletes a file."""
    for name, text in files.items():
        path = root / name
        if text is None:
            path.unlink(missing_ok=True)
            continue
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(text).lstrip("\n"), encoding="utf-8")
    return root


def edit(path, old, new, count=1):
    text = path.read_text(encoding="utf-8")
    assert old in text, f"{old!r} is not in {path}"
    path.write_text(text.replace(old, new, count), encoding="utf-8")


def over(base, changes):
    """`base` with `changes`, a mapping or its YAML, merged in. None deletes a key."""
    if isinstance(changes, str):
        changes = yaml.safe_load(textwrap.dedent(changes))
    result = dict(base)
    for key, value in (changes or {}).items():
        if value is None:
            result.pop(key, None)
        elif isinstance(value, dict) and isinstance(result.get(key), dict):
            result[key] = over(result[key], value)
        else:
            result[key] = value
    return result


def dump(value):
    return yaml.dump(json.loads(json.dumps(value)), Dumper=yaml.CSafeDumper, sort_keys=False)


def project(
    root, *, entry=None, scenario=None, row=None, recipe=None, cluster=None, settings=None, files=None
):
    """Write a sound project of one entry, `demo`, with one row, and with these changes to its parts.

    The row is single-node SGLang at TP 8 and concurrency 4. With `worker` it is aggregated, and with
    `prefill` or `decode` disaggregated, each with one TP 8 worker on a node of its own. With
    `kv-offloading` it is AgentX.
    """
    row = yaml.safe_load(textwrap.dedent(row)) if isinstance(row, str) else row or {}
    worker = {"num-worker": 1, "tp": 8, "ep": 1, "dp-attn": False}
    args = {"served-model-name": "acme/Demo", "tensor-parallel-size": 8}
    role = {"nodes": 1, "workers": 1, "gpus": 8, "args": args}
    base_entry, base_row = yaml.safe_load(_ENTRY), {"conc-list": [4], "srt-recipe": "recipe.yaml"}
    base_recipe = {
        "schema": 2,
        "name": "demo",
        "resources": {"gpu_type": "h200", "gpus_per_node": 8},
        "frontend": {"type": "dynamo"},
        "engine": "sglang",
        "roles": {"agg": role},
    }
    if "prefill" in row or "decode" in row:
        base_entry |= {
            "multinode": True,
            "disagg": True,
            "framework": "dynamo-sglang",
            "kv-p2p-transfer": "nixl",
        }
        base_row |= {"prefill": worker, "decode": worker}
        base_recipe["roles"] = {"prefill": role, "decode": role}
    elif "worker" in row:
        base_entry |= {"multinode": True, "framework": "dynamo-sglang"}
        base_row |= {"worker": worker, "num-nodes": 1}
    else:
        base_row["tp"] = 8
        base_recipe["frontend"] = {"type": "sglang", "enable_multiple_frontends": False}
    name, base_scenario = "fixed-seq-len", {"isl": 8192, "osl": 1024}
    if "kv-offloading" in row:
        name, base_scenario = "agentic-coding", {"dram-utilization": 0.8}
    base_entry["scenarios"] = {
        name: [over(base_scenario | {"search-space": [over(base_row, row)]}, scenario)]
    }

    write(root, _FRAGMENTS)
    write(root, {MASTER: dump({"demo": over(base_entry, entry)}), RECIPE: dump(over(base_recipe, recipe))})
    write(root, {CLUSTER: dump(over(yaml.safe_load(_CLUSTER), cluster))})
    if settings:
        write(root, {"infx.yaml": dump(over({}, settings))})
    return write(root, files or {})


def bound(root, **options):
    """The bound recipe of a project's first point."""
    opened = Project.open(root)
    return opened.bind(opened.points()[0], **options)


def errors(root):
    """The errors of compiling a whole project; none if it compiles."""
    try:
        Project.open(root).generate(root / "generated")
    except CompileError as error:
        return [each for each in error.diagnostics if each.severity == "error"]
    return []


class Run(NamedTuple):
    code: int
    out: str
    err: str

    def __str__(self):
        return f"exit {self.code}\n--- stdout\n{self.out}--- stderr\n{self.err}"


def infx(root, *arguments, env=None):
    """Run the command line in `root`. A traceback fails the test."""
    with contextlib.chdir(root):
        result = CliRunner().invoke(
            cli, list(map(str, arguments)), env=env, catch_exceptions=False, prog_name="infx"
        )
    return Run(result.exit_code, result.stdout, result.stderr)


def findings(root, *options, rule=None):
    """The diagnostics of `infx check` as JSON gives them, notes included; with `rule`, only that rule's."""
    run = infx(root, "check", "--format", "json", "--notes", *options)
    return [each for each in json.loads(run.out)["diagnostics"] if rule in (None, each["rule"])]


def git(root, *arguments):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"]
    return subprocess.run(["git", "-C", root, *identity, *arguments], check=True, capture_output=True).stdout


def commit(root):
    """Commit everything under `root`, making a repository there if need be."""
    for arguments in (["init"], ["add", "--all"], ["commit", "--allow-empty", "--message", "test"]):
        git(root, *arguments)
    return root


def copy_of_repository(root):
    """This repository's own project, somewhere that it can be edited."""
    for folder in ("recipes", "fragments", "clusters"):
        shutil.copytree(REPOSITORY / folder, root / folder, ignore=shutil.ignore_patterns("__*"))
    shutil.copy(REPOSITORY / "infx.yaml", root)
    return root


def contents(folder):
    return {
        str(path.relative_to(folder)): path.read_bytes()
        for path in sorted(folder.rglob("*"))
        if path.is_file()
    }


def generated(root):
    """What is in the output folder, less the manifest's digests, which earlier releases did not write."""
    files = contents(root / "generated")
    manifest = json.loads(files["manifest.json"])
    manifest.pop("digests", None)
    return files | {"manifest.json": json.dumps(manifest)}
