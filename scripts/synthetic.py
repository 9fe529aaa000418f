"""Projects to measure with: a made-up fleet, and any project several times over."""

import random
import re
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

import yaml

from infx_recipes.compile.build import build_jobs
from infx_recipes.compile.workspace import open_folder
from infx_recipes.files.read.layout import NATIVE
from infx_recipes.rewrite.starter import standard_fragments

ENTRIES, ROWS = 66, 6
CLUSTER = {
    "gpus-per-node": 8,
    "slurm": {"partition": "batch", "exclusive": True, "srt-slurm": {"network-interface": ""}},
}


def save(path: Path, value: Any) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(yaml.dump(value, Dumper=yaml.CSafeDumper, sort_keys=False), "utf-8")


def make_starter(root: Path, times: int) -> Path:
    assert times == 1
    subprocess.run([sys.executable, "-m", "infx_recipes", "init", root], check=True, capture_output=True)
    return root


def make_fleet(root: Path, times: int = 1) -> Path:
    """A native project shaped like a real fleet: a recipe of about 150 lines for each disaggregated row."""
    chance = random.Random(0)
    master = {}
    for number in range(ENTRIES * times):
        rows = []
        for workers in range(1, ROWS + 1):
            side = {"tp": 8, "ep": 1, "dp-attn": False}
            rows.append(
                {
                    "conc-list": [2**workers],
                    "srt-recipe": f"1p{workers}d.yaml",
                    "prefill": {"num-worker": 1, **side},
                    "decode": {"num-worker": workers, **side},
                }
            )
            roles = {"prefill": _role(chance, 1), "decode": _role(chance, workers)}
            recipe = {
                "schema": 2,
                "name": f"m{number}-{workers}",
                "resources": {"gpus_per_node": 8},
                "roles": roles,
            }
            save(root / f"recipes/model{number}/1p{workers}d.yaml", recipe | {"engine": "trtllm"})
        master[f"model{number}"] = {
            "image": f"example/engine:{number}",
            "model": f"example/model{number}",
            "model-prefix": f"model{number}",
            "precision": "fp8",
            "framework": "dynamo-trt",
            "runner": "cluster:lab",
            "multinode": True,
            "disagg": True,
            "kv-p2p-transfer": "nixl",
            "srt-recipe-dir": f"model{number}",
            "scenarios": {"fixed-seq-len": [{"isl": 8192, "osl": 1024, "search-space": rows}]},
        }
    save(root / NATIVE.masters / "synthetic-master.yaml", master)
    save(root / "clusters/lab.yaml", CLUSTER)
    for name, text in standard_fragments().items():
        save(root / name, yaml.safe_load(text))
    return root


def make_old_tree(root: Path, times: int) -> Path:
    """That fleet as InferenceX once wrote it: each row names a whole recipe in a setting."""
    new = make_fleet(root.with_name("new"), times)
    master = yaml.load((new / NATIVE.masters / "synthetic-master.yaml").read_bytes(), yaml.CSafeLoader)
    for job in build_jobs(open_folder(new)[1]).jobs:
        name = job.composition.recipe.file.removeprefix("recipes/")
        save(root / "benchmarks/multi_node/srt-slurm-recipes" / name, job.tree.plain)
    for entry in master.values():
        folder = entry.pop("srt-recipe-dir")
        for row in entry["scenarios"]["fixed-seq-len"][0]["search-space"]:
            row["prefill"]["additional-settings"] = [f"CONFIG_FILE=recipes/{folder}/{row.pop('srt-recipe')}"]
    save(root / "configs/lab-master.yaml", master)
    hardware = {"cluster:lab": {"gpus-per-node": 8}}
    save(root / "configs/runners.yaml", {"labels": {"cluster:lab": ["lab_0"]}, "hardware": hardware})
    return root


def commit(root: Path) -> str:
    """Put a folder into git, and return the commit."""
    git = ["git", "-C", root, "-c", "user.name=benchmark", "-c", "user.email=benchmark@example.com"]
    for arguments in (["init"], ["add", "."], ["commit", "--message", "base"], ["rev-parse", "HEAD"]):
        said = subprocess.run([*git, *arguments], check=True, capture_output=True, text=True).stdout
    return said.strip()


def _role(chance: random.Random, workers: int) -> dict[str, Any]:
    env = {f"SETTING_{number}": str(chance.randrange(2)) for number in chance.sample(range(60), 25)}
    args = {f"option_{number}": 2 ** chance.randrange(12) for number in chance.sample(range(90), 40)}
    return {"nodes": workers, "workers": workers, "env": env, "args": {"tensor_parallel_size": 8, **args}}


def make_plain(root: Path, times: int, *, has_sweeps: bool = True) -> Path:
    """Recipes with no master, shaped like a real collection: a sixth are sweeps, which give most jobs."""
    chance = random.Random(0)
    for number in range(ENTRIES * ROWS * times):
        role = _role(chance, 1)
        recipe = {
            "name": f"m{number}",
            "model": {
                "path": f"hf:example/model{number}",
                "container": "example/engine:1",
                "precision": "fp8",
            },
            "resources": {"gpu_type": "b200", "gpus_per_node": 8, "agg_nodes": 1, "agg_workers": 1},
            "backend": {
                "type": "trtllm",
                "aggregated_environment": role["env"],
                "trtllm_config": {"aggregated": role["args"]},
            },
            "benchmark": {"type": "sa-bench", "isl": 8192, "osl": 1024, "concurrencies": [4, 16, 64]},
        }
        if has_sweeps and number % ROWS == 0:
            role["args"] |= {
                "tensor_parallel_size": "{tp}",
                "pipeline_parallel_size": "{pp}",
                "moe_expert_parallel_size": "{ep}",
            }
            recipe["sweep"] = {"tp": [1, 2, 4, 8], "pp": [1, 2, 4], "ep": [1, 2, 4, 8]}
        save(root / f"model{number // ROWS}/{number}.yaml", recipe)
    return root


def multiply(project: Path, root: Path, times: int) -> Path:
    """`project` with `times` copies of every entry and recipe. Each copy's variables and names differ."""
    source, workspace = open_folder(project)
    shutil.copytree(source, root, ignore=_not_yaml, copy_function=shutil.copyfile)
    for folder in (root, *(path for path in root.rglob("*") if path.is_dir())):
        folder.chmod(0o755)
    build_jobs(workspace)
    layout = workspace.layout
    for document in workspace.reader.documents:
        for copy in range(1, times):
            value = _distinct(document.root.plain, copy)
            if workspace.is_plain and document.root.layer == "recipe":
                save(root / f"copy{copy}" / document.file, value)
            elif document.root.layer == "master":
                for entry in (entry for entry in value.values() if "srt-recipe-dir" in entry):
                    entry["srt-recipe-dir"] = f"copy{copy}/{entry['srt-recipe-dir']}"
                renamed = {f"{key}-copy{copy}": entry for key, entry in value.items()}
                save(root / layout.masters / f"copy{copy}-{Path(document.file).name}", renamed)
            elif document.root.layer == "recipe":
                top = layout.recipes(multinode=document.file.startswith(layout.multi_node))
                save(root / top / f"copy{copy}" / Path(document.file).relative_to(top), value)
    return root


def without_sweeps(project: Path, root: Path, times: int) -> Path:
    """As `multiply`, for those plain recipes that have no sweep."""
    for path in list(multiply(project, root, times).rglob("*.yaml")):
        if re.search(rb"^sweep:", path.read_bytes(), re.MULTILINE):
            path.unlink()
    return root


def written_out(project: Path, root: Path, times: int) -> Path:
    """The jobs of a folder of plain recipes, each as a file of its own."""
    assert times == 1
    source, workspace = open_folder(project)
    for job in build_jobs(workspace).jobs:
        save(root / f"{job.point.id}.yaml", job.tree.plain)
    if workspace.srtslurm:
        shutil.copyfile(source / workspace.srtslurm_path, root / "srtslurm.yaml")
    return root


def edit_recipes(project: Path, root: Path, recipes: list[str]) -> Path:
    """A copy of `project` in git, in which each of these recipes has changed since the commit."""
    commit(shutil.copytree(project, root))
    for path in (root / recipe for recipe in recipes):
        recipe = yaml.load(path.read_bytes(), yaml.CSafeLoader)
        recipe.get("base", recipe).setdefault("environment", {})["EDITED"] = path.name
        save(path, recipe)
    return root


def _not_yaml(folder: str, names: list[str]) -> list[str]:
    return [n for n in names if n.startswith(".") or not (n.endswith(".yaml") or Path(folder, n).is_dir())]


def _distinct(value: Any, copy: int, key: Any = "") -> Any:
    if isinstance(value, list):
        return [_distinct(item, copy) for item in value]
    if not isinstance(value, dict):
        return value
    found = {name: _distinct(child, copy, name) for name, child in value.items()}
    return found | {"COPY": str(copy)} if str(key).endswith(("env", "environment")) else found
