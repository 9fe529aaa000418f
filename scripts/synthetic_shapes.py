"""Projects of odd shapes for the benchmark. Each is large in one way, and grows in that way with `times`."""

import json
import subprocess
from pathlib import Path
from typing import Any

from synthetic import CLUSTER, commit, make_starter, save

from infx_recipes import Project
from infx_recipes.check.baseline import write_baseline


def _recipe(number: int, **args: Any) -> dict[str, Any]:
    return {
        "name": f"job{number}",
        "model": {
            "path": "hf:Qwen/Qwen3-32B-FP8",
            "container": "lmsysorg/sglang:v0.5.17",
            "precision": "fp8",
        },
        "resources": {"gpu_type": "h200", "gpus_per_node": 8, "agg_nodes": 1, "agg_workers": 1},
        "frontend": {"type": "sglang"},
        "backend": {"type": "sglang", **_arguments({"tp-size": 8, "random-seed": number, **args})},
        "benchmark": {"type": "sa-bench", "isl": 1024, "osl": 1024, "concurrencies": [number + 1]},
    }


def _arguments(args: dict[str, Any]) -> dict[str, Any]:
    return {"sglang_config": {"aggregated": args}}


def _recipes(root: Path, count: int, **args: Any) -> Path:
    for number in range(count):
        save(root / f"group{number % 20}/{number}.yaml", _recipe(number, **args))
    return root


def some_recipes(root: Path, times: int) -> Path:
    return _recipes(root, 30 * times, **{"mem-fraction-static": 0.8, "chunked-prefill-size": 8192})


def nightly_images(root: Path, times: int) -> Path:
    """Each recipe runs another commit of the repository in `.engine`. `.model` is a checkpoint."""
    source = root / ".engine/python/sglang/srt/server_args.py"
    source.parent.mkdir(parents=True)
    for number in range(3 * times):
        flags = (f'parser.add_argument("--flag-{number + index}", type=int)\n' for index in range(400))
        source.write_text("".join(flags), "utf-8")
        recipe = _recipe(number)
        recipe["model"]["container"] = f"lmsysorg/sglang:nightly-dev-20260707-{commit(root / '.engine')[:8]}"
        save(root / f"{number}.yaml", recipe)
    subprocess.run(["git", "-C", root / ".engine", "tag", "v9.0.0"], check=True)
    config = {"architectures": ["LlamaForCausalLM"], "num_hidden_layers": 32, "num_attention_heads": 32}
    (root / ".model").mkdir()
    (root / ".model/config.json").write_text(json.dumps(config | {"hidden_size": 4096}), "utf-8")
    return root


def huge_recipe(root: Path, times: int) -> Path:
    environment = {f"SETTING_{number}": str(number) for number in range(5_000 * times)}
    save(root / "huge.yaml", _recipe(0) | {"environment": environment})
    return root


def huge_bundle(root: Path, times: int) -> Path:
    variants = {
        f"override_{number}": {"backend": _arguments({"max-running-requests": number + 1})}
        for number in range(200 * times)
    }
    save(root / "bundle.yaml", {"base": _recipe(0), **variants})
    return root


def tiny_files(root: Path, times: int) -> Path:
    return _recipes(root, 300 * times)


def deep_fragments(root: Path, times: int) -> Path:
    """Each recipe lies over one long chain."""
    depth = 19 * times
    for number in range(depth):
        below = {"fragments": [f"level{number + 1}"]} if number + 1 < depth else {}
        save(root / f"fragments/level{number}.yaml", below | {"environment": {f"LEVEL_{number}": "1"}})
    for number in range(30):
        save(root / f"{number}.yaml", _recipe(number) | {"fragments": ["level0"]})
    return root


def many_clusters(root: Path, times: int) -> Path:
    """All have the label of the starter's rows."""
    make_starter(root, 1)
    for number in range(100 * times):
        save(root / f"clusters/lab{number}.yaml", CLUSTER | {"labels": ["h200"], "gpu": "h200"})
    return root


def many_findings(root: Path, times: int) -> Path:
    """One bundle, with two misspelt flags and a wrong size in each variant."""
    slips = {"tp-size": 16, "mem-fraction-statc": 0.8, "disable-radix-cach": True}
    variants = {f"override_{number}": {"backend": _arguments(dict(slips))} for number in range(150 * times)}
    save(root / "bundle.yaml", {"base": _recipe(0), **variants})
    return root


def many_waivers(root: Path, times: int) -> Path:
    """One for each recipe, by its key or by its file."""
    _recipes(root, 150 * times, **{"tp-size": 16})
    waivers = [
        {
            "rule": "worker-gpus",
            "reason": "known",
            ("file", "config-key")[number % 2]: str(file.relative_to(root)),
        }
        for number, file in enumerate(sorted(root.rglob("*.yaml")))
    ]
    save(root / "infx.yaml", {"waivers": waivers})
    return root


def large_baseline(root: Path, times: int) -> Path:
    """It records every finding of one file, and half of them in other words."""
    write_baseline(root, Project.open(many_findings(root, times)).check())
    baseline = json.loads((root / "infx-baseline.json").read_text("utf-8"))
    for record in baseline["findings"][::2]:
        record["message"] = f"once: {record['message']}"
    (root / "infx-baseline.json").write_text(json.dumps(baseline), "utf-8")
    return root


SHAPES = {
    "one huge recipe": huge_recipe,
    "one huge bundle": huge_bundle,
    "tiny files": tiny_files,
    "deep fragments": deep_fragments,
    "many clusters": many_clusters,
    "many findings": many_findings,
    "many waivers": many_waivers,
    "a large baseline": large_baseline,
}
