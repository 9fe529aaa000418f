"""Node counts and packing, as srt-slurm works them out."""

import random

import pytest

from infx_recipes.model.recipe import Recipe
from infx_recipes.model.topology import nodes
from support import tree

TOGETHER = "engine: {type: vllm, allow_prefill_decode_colocation: true"
DEDICATED = "frontend: {placement: {node: dedicated}}\nbenchmark: {placement: {node: dedicated}"


def recipe(extra="", spread=False, **roles):
    """A recipe on 8-GPU nodes. Each role is (nodes, workers, gpus)."""
    listed = ", ".join(
        f"{name}: {{nodes: {n}, workers: {w}, gpus: {g}}}" for name, (n, w, g) in roles.items()
    )
    resources = f"resources: {{gpus_per_node: 8, spread_workers: {spread}}}"
    return Recipe(tree(f"schema: 2\n{resources}\nroles: {{{listed}}}\n{extra}"))


@pytest.mark.parametrize(
    ("given", "engine", "job", "needed"),
    [
        (recipe(), 0, 1, 0),
        (recipe(agg=("null", 1, "null")), 1, 1, 1),
        (recipe(agg=(1, 3, 8)), 1, 1, 3),
        (recipe(agg=(2, 1, 12)), 2, 2, 2),
        (recipe(agg=(2, 5, 3)), 2, 2, 3),
        (recipe(agg=(1, 2, 2), spread=True), 1, 1, 2),
        (recipe(agg=(1, 10**12, 1)), 1, 1, 10**12 // 8),
        (recipe(prefill=(1, 1, 4), decode=(1, 1, 4)), 2, 2, 2),
        (recipe(prefill=(1, 1, 4), decode=("colocate", 1, 4)), 1, 1, 1),
        (recipe(prefill=(1, 1, 4), decode=(1, 3, 4)), 2, 2, 3),
        (recipe(TOGETHER + "}", prefill=(1, 1, 4), decode=(1, 1, 4)), 1, 1, 1),
        (recipe(TOGETHER + "}", prefill=(1, 1, 4), decode=(2, 3, 4)), 3, 3, 3),
        (
            recipe(
                TOGETHER + ", allow_prefill_decode_colocation_across_nodes: true}",
                prefill=(1, 1, 4),
                decode=(2, 3, 4),
            ),
            2,
            2,
            2,
        ),
        (recipe("engine: trtllm", agg=(3, 2, 12)), 3, 3, 3),
        (recipe(DEDICATED + "}", agg=(1, 1, 8)), 1, 2, 1),
        (recipe(DEDICATED + ", colocate_with_frontend: false}", agg=(1, 1, 8)), 1, 3, 1),
        (recipe("services: [{nodes: 2}, {nodes: 4, enabled: false}]", agg=(1, 1, 8)), 1, 3, 1),
    ],
)
def test_nodes_given_asked_for_and_needed(given, engine, job, needed):
    assert nodes.engine_nodes(given) == engine
    assert nodes.job_nodes(given) == job
    assert nodes.nodes_needed(given) == needed
    assert nodes.fits(given) == (needed <= engine)


def test_older_decode_on_no_nodes_takes_prefills_size_and_shares_its_node():
    sizes = "prefill_nodes: 1, prefill_workers: 1, gpus_per_prefill: 2, decode_nodes: 0, decode_workers: 1"
    older = Recipe(tree(f"resources: {{{sizes}}}"))
    assert (nodes.worker_gpus(older), nodes.nodes_needed(older)) == (4, 1)


def test_packing_agrees_with_placing_one_worker_at_a_time():
    generator = random.Random(7)
    for _ in range(200):
        sides = [(generator.randint(1, 5), generator.choice([1, 2, 3, 4, 6, 8, 12])) for _ in range(2)]
        used = []
        for gpus in [gpus for workers, gpus in sides for _ in range(workers)]:
            if gpus >= 8:
                used += [8] * nodes.whole_nodes(gpus, 8)
            elif used and used[-1] + gpus <= 8:
                used[-1] += gpus
            else:
                used.append(gpus)
        given = recipe(prefill=(1, *sides[0]), decode=("colocate", *sides[1]))
        assert nodes.nodes_needed(given) == len(used), sides
