"""Small plain recipes, for the tests of projects that have no master."""

import json

from support import dump, infx, over

_RECIPE = """
name: demo
model: {path: "hf:acme/Demo", container: "lmsysorg/sglang:v0.5.15-cu130", precision: fp8}
resources: {gpu_type: h200, gpus_per_node: 8, agg_nodes: 1, agg_workers: 1}
frontend: {type: sglang}
backend: {type: sglang, sglang_config: {aggregated: {tp-size: 8}}}
benchmark: {type: sa-bench, isl: 1024, osl: 1024, concurrencies: [4, 8]}
"""


def values(args=None, **changes):
    """A sound recipe of one SGLang worker on 8 GPUs, with more engine arguments and other changes."""
    return over(over(over({}, _RECIPE), changes), arguments(args or {}))


def arguments(args):
    return {"backend": {"sglang_config": {"aggregated": args}}}


def recipe(args=None, **changes):
    return dump(values(args, **changes))


def bundle(base=None, **blocks):
    return dump({"base": base or values(), **blocks})


def matrix(root, *options):
    return json.loads(infx(root, "matrix", "--format", "json", *options).out)


def checked(root, *options):
    """How many points `infx check` says that it checked."""
    run = infx(root, "check", *options)
    assert "Checked " in run.out, run
    return int(run.out.rpartition("Checked ")[2].split()[0])
