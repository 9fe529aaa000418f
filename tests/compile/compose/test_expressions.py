"""`${{ }}`, `@dram.*` and `@fabric.*`."""

import pytest

from support import bound, errors, project

DRAM = {"kv-offloading": "dram", "kv-offload-backend": {"name": "hicache"}}
FABRIC = {"slurm": {"srt-slurm": {"fabric": {"rdma-devices": ["mlx5_0", "mlx5_1"], "rdma-gid-index": 3}}}}


def with_value(root, text, **parts):
    parts = {"row": DRAM | {"worker": {"tp": 4}}, "cluster": FABRIC} | parts
    return project(root, recipe={"roles": {"agg": {"args": {"value": text}}}}, **parts)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("${{ point.conc * 2 }}", 8),
        ("${{ point.conc > 2 }}", True),
        ("${{ point.conc / 8 }}", 0.5),
        (
            "${{ min(point.conc, 2) }}-${{ point.prefill.num_worker }}-${{ point.prefill.dp_attn }}",
            "2-1-false",
        ),
        ("${{ range(1, point.conc + 1) | list }}", [1, 2, 3, 4]),
        ("${{ [1, 2] | join('x') }}", "1x2"),
        ("${{ (dram.total_gb / 3) | round | int }}", 279),
        ("${{ point.isl | default(7) }}", 7),
        ("${{ cluster.id }} ${{ cluster.gpus_per_node }} ${{ fabric.rdma_gid_index }}", "lab 8 3"),
        ('{"size": ${{ dram.per_gpu_gb }}}', '{"size": 209}'),
        ("${{ '${{' }}", "${{"),
        ("{{ x }} {port} ${HOME} {% y %}", "{{ x }} {port} ${HOME} {% y %}"),
        ("@dram.total-gb", 838),
        ("@dram.per-gpu-bytes", 209_500_000_000),
        ('{"bytes": "@dram.total-bytes", "keep":  1}', '{"bytes": 838000000000, "keep":  1}'),
        ("@fabric.rdma-devices", "mlx5_0,mlx5_1"),
        (["@fabric.rdma-gid-index"], ["3"]),
    ],
)
def test_value(tmp_path, text, expected):
    value = bound(with_value(tmp_path, text)).recipe["roles"]["agg"]["args"]["value"]
    assert (value, type(value)) == (expected, type(expected))


def test_result_is_text_where_srt_slurm_wants_text(tmp_path):
    service = {"name": "store", "command": ["run"], "args": ["@dram.total-gb"]}
    recipe = {"environment": {"N": "${{ point.conc }}", "ON": "${{ true }}"}, "services": [service]}
    result = bound(project(tmp_path, row=DRAM, recipe=recipe))
    assert result.recipe["environment"] == {"N": "4", "ON": "true"}
    assert result.recipe["services"][0]["args"] == ["1677"]
    assert result.origin("environment.N").replaced[0].value == "${{ point.conc }}"


def test_text_from_a_master_is_never_evaluated(tmp_path):
    model = "acme/${{ 1 + 1 }}@dram.total-gb"
    recipe = bound(with_value(tmp_path, "${{ point.model }}", entry={"model": model})).recipe
    assert (recipe["roles"]["agg"]["args"]["value"], recipe["model"]["path"]) == (model, f"hf:{model}")


def test_one_recipe_serves_several_shapes(tmp_path):
    role = {"gpus": "${{ point.tp }}", "args": {"tensor-parallel-size": "${{ point.tp }}"}}
    assert (
        bound(project(tmp_path, row={"tp": 2}, recipe={"roles": {"agg": role}})).recipe["roles"]["agg"][
            "gpus"
        ]
        == 2
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("${{ point.cnoc }}", "point.cnoc is undefined; did you mean conc?"),
        ("${{ [nothing] }}", "'nothing' is undefined"),
        ("${{ 1 if false }}", "no else"),
        ("${{ 1 + }}", "unexpected"),
        ("${{ 1 }", "not closed"),
        ("${{ 1 // 0 }}", "by zero"),
        ("${{ 'a' | int }}", "invalid literal"),
        ("a ${{ [1] }}", "must give a number or text"),
        ("${{ point.concurrencies * 2 }}", "takes two numbers"),
        ("${{ 9 ** 9 ** 9 }}", "beyond 2**63"),
        ("${{ 9 ** (9 ** 9) }}", "exponent"),
        ("${{ point.router.name }}", "the row does not set it"),
        ("${{ (2 ** 60) ** 60 }}", "beyond 2**63"),
        ("${{ 'a' * 10 ** 10 }}", "takes two numbers"),
        ("${{ '%9999999999d' % 1 }}", "takes two numbers"),
        ("${{ range(10 ** 15) }}", "more than 4,096 items"),
        ("${{ range(4000) | join(range(4000) | join) }}", "longer than 65,536"),
        ("${{ 'a' | center(9999999999) }}", "No filter named 'center'"),
        ("${{ " + "(" * 400 + "1" + ")" * 400 + " }}", "nested too deeply"),
        ("${{ " + "1+" * 600 + "1 }}", "longer than 1,000"),
        ("${{ ''.__class__.__mro__ }}", "undefined"),
        ("${{ point.items() }}", "can be called"),
        ("${{ lipsum(9) }}", "can be called"),
        ("${{ self }}", "undefined"),
        ("${{ min }}", "not a number, text"),
        ("size=@dram.total-gb", "must be the whole value"),
        ("@dram.total", "there is no @dram.total"),
        ("@fabric.rdma-tc", "does not set"),
    ],
)
def test_refusal(tmp_path, text, message):
    (error,) = errors(with_value(tmp_path, text))
    assert message in error.message
    assert (error.file, error.excerpt.split(":")[0].strip()) == ("recipes/demo/recipe.yaml", "value")


def test_dram_needs_a_budget(tmp_path):
    (error,) = errors(with_value(tmp_path, "@dram.total-gb", row={}))
    assert "no DRAM budget" in error.message


def test_fabric_must_agree_across_a_label(tmp_path):
    other = "{gpus-per-node: 8, labels: [h200], slurm: {srt-slurm: {fabric: {rdma-gid-index: 5}}}}"
    with_value(
        tmp_path, "@fabric.rdma-gid-index", row={}, entry={"runner": "h200"}, files={"clusters/b.yaml": other}
    )
    assert "differs between" in errors(tmp_path)[0].message
    assert bound(tmp_path, cluster="b").recipe["roles"]["agg"]["args"]["value"] == "5"
